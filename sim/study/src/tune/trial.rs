//! What a candidate's runs gave, and its score.

use std::cmp::Ordering;

use stagesim_model::{Change, Expectation, Measure, Metric, Model, Scope};

use crate::stats::{Batch, Sample};

/// With no goal, how much longer the jobs may take, and how much a change must save.
pub(super) const TOLERANCE: f64 = 0.05;
pub(super) const SAVING: f64 = 0.02;

/// What the search is after.
pub(super) struct Aim {
    /// `None` is the least cost that keeps the mean makespan within [`TOLERANCE`].
    pub(super) goal: Option<Measure>,
    pub(super) constraints: Vec<Expectation>,
    /// What a run costs: money if there are prices, and else core-hours.
    pub(super) cost: Metric,
    /// All that is measured of a run, each once.
    pub(super) measures: Vec<Measure>,
}

impl Aim {
    /// The `pools` and `users` are watched, since one often pays for what another gains.
    pub(super) fn new(
        goal: Option<Measure>,
        constraints: Vec<Expectation>,
        pools: Vec<String>,
        users: Vec<Measure>,
        model: &Model,
    ) -> Self {
        use Metric::{AppCoreHours, AppTime, CoreHours, FailedJobs, Makespan, MeanJob};
        let cost = if model.billing.is_some() { Metric::Cost } else { AppCoreHours };
        let goal = goal.or_else(|| (!constraints.is_empty()).then(|| Measure::overall(cost)));
        let asked = goal.iter().cloned().chain(constraints.iter().map(Expectation::measure));
        let always = [Makespan, MeanJob, CoreHours, FailedJobs, AppTime, AppCoreHours, cost].map(Measure::overall);
        let pools = pools.into_iter().map(|pool| Measure { metric: MeanJob, scope: Scope::Pool(pool) });
        let mut measures = Vec::new();
        for measure in asked.chain(users).chain(always).chain(pools) {
            if !measures.contains(&measure) {
                measures.push(measure);
            }
        }
        Self { goal, constraints, cost, measures }
    }

    pub(super) fn objective(&self) -> Measure {
        self.goal.clone().unwrap_or(Measure::overall(self.cost))
    }

    /// The first duration among the goal, the constraints and the makespan.
    pub(super) fn time(&self) -> &Measure {
        let is_asked = |measure: &&Measure| {
            !matches!(measure.scope, Scope::User(_))
                || self.goal.as_ref() == Some(measure)
                || self.constraints.iter().any(|bound| bound.measure() == **measure)
        };
        self.measures
            .iter()
            .filter(is_asked)
            .find(|measure| measure.metric.is_duration())
            .expect("the makespan is always measured")
    }
}

/// One candidate's runs.
#[derive(Clone)]
pub(super) struct Trial<'a> {
    pub(super) aim: &'a Aim,
    pub(super) changes: Vec<Change>,
    /// The most that were there at once, on the first seed.
    pub(super) executors: u32,
    pub(super) total_cores: u64,
    /// The cores that ran tasks, on average over the first seed's makespan.
    pub(super) busy_cores: f64,
    /// A job that fails, and why.
    pub(super) failure: Option<String>,
    /// Why executors are likely to run out of memory.
    pub(super) memory_risk: Option<String>,
    /// The heap of all executors, if a log shows it.
    pub(super) memory: Option<u64>,
    /// Whether its executors are larger than the log shows room for.
    pub(super) has_unproven_cores: bool,
    /// How many of its changes differ from the input.
    pub(super) novelty: usize,
    /// Whether its cluster is another than the input's.
    pub(super) is_remade: bool,
    /// Of the input's own trial: the same settings on a cluster made anew, if that is another one.
    pub(super) control: Option<Box<Self>>,
    /// By measure, then by seed.
    pub(super) values: Vec<Vec<Batch>>,
}

/// Less is better, field by field.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(super) struct Score {
    /// Failed jobs beyond the input's own: a job that fails ends early, which must not pass for speed.
    /// A risk of running out of memory counts as one.
    failures: f64,
    /// How far it is from meeting the constraints, or 0.
    shortfall: f64,
    goal: f64,
    cost: f64,
    novelty: usize,
}

impl Score {
    pub(super) const CANNOT_RUN: Self = Self { failures: f64::MAX, shortfall: 0.0, goal: 0.0, cost: 0.0, novelty: 0 };

    pub(super) fn is_feasible(&self) -> bool {
        self.failures == 0.0 && self.shortfall == 0.0
    }

    pub(super) fn order(&self, other: &Self) -> Ordering {
        self.partial_cmp(other).expect("no score is NaN")
    }
}

impl<'a> Trial<'a> {
    pub(super) fn sample(&self, measure: &Measure) -> Sample<'_> {
        Sample(&self.values[self.aim.measures.iter().position(|known| known == measure).expect("it is measured")])
    }

    pub(super) fn seeds(&self) -> usize {
        self.values[0].len()
    }

    /// With the `later` seeds of the same candidate.
    pub(super) fn followed_by(mut self, later: Self) -> Self {
        self.values.iter_mut().zip(later.values).for_each(|(seeds, values)| seeds.extend(values));
        Self { failure: self.failure.or(later.failure), ..self }
    }

    /// On as many seeds as `guide`. A seed that it has not run on is taken to move it as far as it moves the guide.
    pub(super) fn extrapolated(&self, guide: &Self) -> Self {
        let (mut whole, known) = (self.clone(), self.seeds());
        for (own, guiding) in whole.values.iter_mut().zip(&guide.values) {
            let (mean, base) = (Sample(own).mean(), Sample(&guiding[..known]).mean().filter(|mean| *mean > 0.0));
            let scaled = |seed: &[Batch]| Some(Sample(seed).mean()? * (mean? / base?));
            own.extend(guiding[known..].chunks(1).map(|seed| Batch::of(scaled(seed).or(mean))));
        }
        whole
    }

    pub(super) fn mean(&self, metric: Metric) -> f64 {
        self.sample(&Measure::overall(metric)).mean().unwrap_or(0.0)
    }

    pub(super) fn cost(&self) -> f64 {
        self.mean(self.aim.cost)
    }

    /// The constraint's measure on each seed that gave it a value.
    pub(super) fn values_of(&self, constraint: &Expectation) -> impl Iterator<Item = f64> {
        self.sample(&constraint.measure()).0.chunks(1).filter_map(|seed| Sample(seed).mean())
    }

    pub(super) fn fails_more_than(&self, other: &Self) -> bool {
        self.mean(Metric::FailedJobs) > other.mean(Metric::FailedJobs)
    }

    /// What it is held against. A log's cluster that is made anew sheds its bad luck, which is no merit of a setting.
    pub(super) fn rivals<'s>(&self, current: &'s Self) -> impl Iterator<Item = &'s Self> + use<'s, 'a> {
        [current].into_iter().chain(current.control.as_deref().filter(|_| self.is_remade))
    }

    /// The input on a cluster made anew, if that is so much faster that a report must not credit a setting with it.
    pub(super) fn luckier_rival(&self, current: &Self) -> Option<Self> {
        let is_faster = |rival: &&Self| rival.mean(Metric::Makespan) < current.mean(Metric::Makespan) * (1.0 - SAVING);
        self.rivals(current).find(is_faster).cloned()
    }

    /// The fraction by which it serves the objective better than `other`, and whether that is beyond the noise.
    pub(super) fn gain_over(&self, other: &Self) -> (f64, bool) {
        let objective = self.aim.objective();
        let (own, theirs) = (self.sample(&objective), other.sample(&objective));
        let Some(difference) = own.minus(theirs) else { return (f64::from(own.mean().is_some()), true) };
        let sign = if objective.metric.more_is_better() { 1.0 } else { -1.0 };
        let gain = sign * difference.mean / theirs.mean().unwrap_or(0.0).max(f64::EPSILON);
        (gain, difference.is_clear() || own.is_always_apart_from(theirs))
    }

    /// Whether it gains more than `least` over the input, beyond the noise. With no goal, it may cost more by no measure.
    pub(super) fn is_worth_it(&self, current: &Self, least: f64) -> bool {
        let gains =
            self.rivals(current).map(|rival| self.gain_over(rival)).all(|(gain, is_clear)| gain > least && is_clear);
        let is_thrifty = self.mean(Metric::CoreHours) <= current.mean(Metric::CoreHours) && self.strain(current) <= 0.0;
        gains && !self.fails_more_than(current) && (self.aim.goal.is_some() || is_thrifty)
    }

    /// For each constraint, how far its worst seed is past the bound, as a fraction of it. Below 0 there is room.
    fn excesses(&self, current: &Self) -> Vec<f64> {
        if self.aim.goal.is_none() {
            let excess =
                |rival: &Self| self.mean(Metric::Makespan) / rival.mean(Metric::Makespan).max(1.0) - (1.0 + TOLERANCE);
            return vec![self.rivals(current).map(excess).fold(-1.0, f64::max)];
        }
        let worst = |constraint: &Expectation| {
            let (bound, limit) = (constraint.bound, constraint.bound.limit());
            let excesses = self.values_of(constraint).map(|value| {
                let distance = (value - limit).abs() / if limit > 0.0 { limit } else { 1.0 };
                if bound.holds(value) { -distance } else { distance.max(f64::EPSILON) }
            });
            excesses.reduce(f64::max).unwrap_or(1.0)
        };
        self.aim.constraints.iter().map(worst).collect()
    }

    /// The largest excess.
    pub(super) fn strain(&self, current: &Self) -> f64 {
        self.excesses(current).into_iter().fold(-1.0, f64::max)
    }

    /// `current` is the input as it stands, on the same seeds.
    pub(super) fn score(&self, current: &Self) -> Score {
        let objective = self.aim.objective();
        let sign = if objective.metric.more_is_better() { -1.0 } else { 1.0 };
        let goal = self.sample(&objective).mean().map_or(f64::MAX, |mean| sign * mean);
        Score {
            failures: (self.mean(Metric::FailedJobs) - current.mean(Metric::FailedJobs)).max(0.0)
                + f64::from(self.memory_risk.is_some()),
            shortfall: self.excesses(current).into_iter().filter(|excess| *excess > 0.0).sum(),
            goal,
            cost: self.cost(),
            novelty: self.novelty,
        }
    }
}
