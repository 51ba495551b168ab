//! The variants in order, and any two of them side by side.

use std::collections::BTreeSet;

use stagesim_engine::Catalogue;
use stagesim_model::{Change, Measure, Metric, Problem, Scope};

use super::tally::Tally;
use super::{Comparison, Sweep, VariantSummary};
use crate::outlook::{Sensitivity, replayed};
use crate::stats::Sample;
use crate::workers::Workers;
use crate::{Estimate, Loss, Outlook, Setup, Verdict};

pub(super) struct Standings<'a> {
    pub(super) sweep: &'a Sweep<'a>,
    pub(super) tallies: &'a [Tally],
    /// The pools that the tallies keep: scope 1 and on.
    pub(super) pools: &'a [String],
    pub(super) by: Measure,
    /// The variants that ran on every seed, best first, less those with a memory risk unless all have one. Never empty.
    pub(super) ranking: Vec<usize>,
    /// The variant that is the input as it stands.
    pub(super) current: Option<usize>,
    /// Those that the best beats beyond the noise, but not wherever a log's estimates lie.
    pub(super) in_doubt: BTreeSet<usize>,
}

impl<'a> Standings<'a> {
    pub(super) fn new(
        sweep: &'a Sweep,
        tallies: &'a [Tally],
        pools: &'a [String],
        natural: Metric,
    ) -> Result<Self, Problem> {
        let ran = |variant: &usize| tallies[*variant].problem.is_none();
        let mut ranking: Vec<usize> = (0..tallies.len()).filter(ran).collect();
        if let (Some(problem), true) = (&tallies[0].problem, ranking.is_empty()) {
            let cause = format!("no variant can run; under {}, {}", sweep.grid.label(0), problem.cause);
            return Err(Problem::new(cause, problem.fix.clone()));
        }
        let is_safe = |variant: &usize| tallies[*variant].memory_risk.is_none();
        if ranking.iter().any(is_safe) {
            ranking.retain(is_safe);
        }
        let current = sweep.grid.current(&sweep.current, sweep.setup.policies.infos()).filter(ran);
        let by = sweep.by.clone().unwrap_or(Measure::overall(natural));
        let mut standings = Self { sweep, tallies, pools, by, ranking: Vec::new(), current, in_doubt: BTreeSet::new() };
        // A job that fails ends early, which must not pass for speed. Of equals, the cheaper wins, then the present one.
        let keys: Vec<[f64; 4]> = (0..tallies.len())
            .map(|variant| {
                let [failed, cost] =
                    [Metric::FailedJobs, Metric::CoreHours].map(|metric| standings.mean(variant, metric));
                [failed, standings.badness(variant), cost, f64::from(current != Some(variant))]
            })
            .collect();
        ranking.sort_by(|a, b| keys[*a].partial_cmp(&keys[*b]).expect("no metric is NaN"));
        standings.ranking = ranking;
        Ok(standings)
    }

    fn settings(&self, variant: usize) -> Vec<Change> {
        [self.sweep.setup.changes, &self.sweep.changes(variant)].concat()
    }

    /// Holds the best against the others in their order until it surely beats one, and against the present settings.
    pub(super) fn weigh_doubt(&mut self, workers: &Workers) {
        let of = |variant| Sensitivity::new(&self.sweep.setup, self.settings(variant), vec![self.by.clone()]);
        let mut best = of(self.best());
        let mut is_in_doubt = |other: &usize| {
            self.score_shift(*other, self.best())
                .is_some_and(|shift| best.sure_gain(&mut of(*other), &self.by, [shift.to, shift.from], workers) <= 0.0)
        };
        let beaten = || self.ranking.iter().copied().filter(|it| !self.ties_with_best(*it) && !self.fails_more(*it));
        let mut in_doubt: BTreeSet<usize> = beaten().take_while(&mut is_in_doubt).collect();
        let unweighed = beaten().skip(in_doubt.len() + 1).find(|other| Some(*other) == self.current);
        in_doubt.extend(unweighed.filter(is_in_doubt));
        self.in_doubt = in_doubt;
    }

    /// Of the best, in the measure that ranks if that is a time.
    pub(super) fn outlook(&self) -> Result<Option<Outlook>, Problem> {
        let setup = Setup { changes: &self.settings(self.best()), ..self.sweep.setup };
        if setup.spec.log.is_none() || self.tallies[self.best()].memory_risk.is_some() {
            return Ok(None);
        }
        let time = if self.by.metric.is_duration() { self.by.clone() } else { Measure::overall(Metric::Makespan) };
        Outlook::new(&setup, &[time], replayed(&setup)?)
    }

    pub(super) fn best(&self) -> usize {
        self.ranking[0]
    }

    pub(super) fn baseline(&self) -> usize {
        self.current.or(self.ranking.iter().copied().min()).expect("some variant ran")
    }

    pub(super) fn score(&self, variant: usize) -> Sample<'a> {
        let tally = &self.tallies[variant];
        if self.sweep.by.is_some() { tally.score() } else { tally.metric(0, self.by.metric) }
    }

    /// The score, signed so that less is better.
    pub(super) fn badness(&self, variant: usize) -> f64 {
        let sign = if self.by.metric.more_is_better() { -1.0 } else { 1.0 };
        self.score(variant).mean().map_or(f64::INFINITY, |mean| sign * mean)
    }

    pub(super) fn mean(&self, variant: usize, metric: Metric) -> f64 {
        self.tallies[variant].metric(0, metric).mean().unwrap_or(0.0)
    }

    /// One metric of one scope under two variants.
    pub(super) fn shift(&self, from: usize, to: usize, scope: usize, metric: Metric) -> Option<Shift> {
        Shift::new(metric, self.tallies[from].metric(scope, metric), self.tallies[to].metric(scope, metric))
    }

    pub(super) fn score_shift(&self, from: usize, to: usize) -> Option<Shift> {
        Shift::new(self.by.metric, self.score(from), self.score(to))
    }

    pub(super) fn fails_more(&self, variant: usize) -> bool {
        self.mean(variant, Metric::FailedJobs) > self.mean(self.best(), Metric::FailedJobs)
    }

    pub(super) fn ties_with_best(&self, variant: usize) -> bool {
        let close = self.score_shift(variant, self.best()).map_or(variant == self.best(), |shift| !shift.is_clear());
        let tally = &self.tallies[variant];
        (close || self.in_doubt.contains(&variant))
            && !self.fails_more(variant)
            && tally.problem.is_none()
            && tally.memory_risk.is_none()
    }

    /// What the best is held against: the present settings, or else its nearest real rival.
    fn rival(&self) -> Option<usize> {
        let others = || self.ranking[1..].iter().copied();
        let beaten = || others().find(|other| !self.ties_with_best(*other));
        self.current.filter(|current| *current != self.best()).or_else(beaten).or_else(|| others().next())
    }

    fn losses(&self) -> Vec<Loss> {
        use Metric::{CoreHours, Cost, FailedJobs, Locality, Makespan, MeanJob, MissedDeadlines, P95Job, WastedWork};
        let Some(before) = self.rival().map(|rival| &self.tallies[rival]) else { return Vec::new() };
        let after = &self.tallies[self.best()];
        let overall = [FailedJobs, MissedDeadlines, Cost, CoreHours, Makespan, MeanJob, P95Job, WastedWork, Locality];
        let overall = overall.map(|metric| (0, Measure::overall(metric)));
        let pools = (1..).zip(self.pools).flat_map(|(scope, pool)| {
            [MeanJob, P95Job].map(|metric| (scope, Measure { metric, scope: Scope::Pool(pool.clone()) }))
        });
        let of_jobs = overall.into_iter().chain(pools).filter_map(|(scope, measure)| {
            let [before, after] = [before, after].map(|tally| tally.metric(scope, measure.metric));
            Loss::between(measure, before, after)
        });
        let users = self.sweep.user_measures.iter().zip(before.users().zip(after.users()));
        of_jobs.chain(users.filter_map(|(measure, (from, to))| Loss::between(measure.clone(), from, to))).collect()
    }

    pub(super) fn comparison(&self, verdict: Verdict, outlook: Option<Outlook>) -> Comparison {
        let (grid, baseline) = (&self.sweep.grid, self.baseline());
        let variants = self.tallies.iter().enumerate().map(|(variant, tally)| VariantSummary {
            label: grid.label(variant),
            position: grid.position(variant),
            problem: tally.problem.clone(),
            memory_risk: tally.memory_risk.clone(),
            not_in_spark: tally.not_in_spark.clone(),
            score: self.score(variant).estimate(),
            change: self.score(variant).change_from(self.score(baseline)),
            ties_with_best: self.ties_with_best(variant),
            overall: tally.summary(0),
            pools: (1..).zip(self.pools).map(|(scope, pool)| (pool.clone(), tally.summary(scope))).collect(),
            locality: tally.locality(),
            users: tally.users().map(|sample| sample.estimate()).collect(),
        });
        Comparison {
            verdict,
            by: self.by.clone(),
            seeds: self.sweep.seeds,
            variants: variants.collect(),
            axes: grid.axes(),
            ranking: self.ranking.clone(),
            is_lead_in_doubt: !self.in_doubt.is_empty(),
            outlook,
            baseline,
            rival: self.rival(),
            losses: self.losses(),
            user_measures: self.sweep.user_measures.clone(),
        }
    }
}

/// How one figure moves from one variant to another.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shift {
    pub(crate) metric: Metric,
    pub(crate) from: f64,
    pub(crate) to: f64,
    /// `None` if it starts from zero.
    pub(crate) change: Option<Estimate>,
    clear: bool,
}

impl Shift {
    pub(crate) fn new(metric: Metric, from: Sample, to: Sample) -> Option<Self> {
        let clear = to.minus(from)?.is_clear() || to.is_always_apart_from(from);
        Some(Self { metric, from: from.mean()?, to: to.mean()?, change: to.change_from(from), clear })
    }

    /// Whether it is beyond the noise.
    pub(crate) fn is_clear(&self) -> bool {
        self.clear
    }

    /// The relative change if it is clear, else zero. From zero, it counts as a doubling.
    pub(crate) fn clear_change(&self) -> f64 {
        if self.is_clear() { self.change.map_or(1.0, |change| change.mean) } else { 0.0 }
    }
}
