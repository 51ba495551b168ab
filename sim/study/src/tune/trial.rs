//! Runs candidates on a set of seeds, and scores them.

use std::cmp::Ordering;
use std::ops::Range;

use stagesim_engine::Catalogue;
use stagesim_model::{Change, Expectation, Measure, Metric, Model, Problem};
use stagesim_spec::Spec;

use crate::metrics::peak;
use crate::stats::{Batch, Sample};
use crate::workers::Workers;
use crate::{Metrics, Setup, Slowdowns, settings};

/// With no goal, how much longer the run may take.
pub(super) const TOLERANCE: f64 = 0.05;

/// What the search is after.
pub(super) struct Aim {
    /// `None` is the fewest executors that keep the mean makespan within [`TOLERANCE`].
    pub(super) goal: Option<Measure>,
    pub(super) constraints: Vec<Expectation>,
    /// All that is measured of a run, each once.
    pub(super) measures: Vec<Measure>,
}

impl Aim {
    pub(super) fn new(goal: Option<Measure>, constraints: Vec<Expectation>) -> Self {
        let goal = goal.or_else(|| (!constraints.is_empty()).then(|| Measure::overall(Metric::CoreHours)));
        let always = [Metric::Makespan, Metric::MeanJob, Metric::CoreHours, Metric::FailedJobs].map(Measure::overall);
        let mut measures = Vec::new();
        for measure in goal.iter().cloned().chain(constraints.iter().map(Expectation::measure)).chain(always) {
            if !measures.contains(&measure) {
                measures.push(measure);
            }
        }
        Self { goal, constraints, measures }
    }

    /// The first duration among the goal, the constraints and the makespan.
    pub(super) fn time(&self) -> &Measure {
        self.measures.iter().find(|measure| measure.metric.is_duration()).expect("the makespan is always measured")
    }
}

/// One candidate's runs.
#[derive(Clone)]
pub(super) struct Trial<'a> {
    aim: &'a Aim,
    pub(super) changes: Vec<Change>,
    /// The most that were there at once, on the first seed.
    pub(super) executors: u32,
    pub(super) total_cores: u64,
    /// How many of its changes differ from the input.
    novelty: usize,
    /// By measure, then by seed.
    values: Vec<Vec<Batch>>,
}

/// Less is better, field by field.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(super) struct Score {
    /// Failed jobs beyond the input's own: a job that fails ends early, which must not pass for speed.
    failures: f64,
    /// How far it is from meeting the constraints, or 0.
    shortfall: f64,
    pub(super) goal: f64,
    core_hours: f64,
    novelty: usize,
}

impl Score {
    pub(super) const CANNOT_RUN: Self =
        Self { failures: f64::MAX, shortfall: 0.0, goal: 0.0, core_hours: 0.0, novelty: 0 };

    pub(super) fn is_feasible(&self) -> bool {
        self.failures == 0.0 && self.shortfall == 0.0
    }

    pub(super) fn order(&self, other: &Self) -> Ordering {
        self.partial_cmp(other).expect("no score is NaN")
    }
}

impl Trial<'_> {
    pub(super) fn sample(&self, measure: &Measure) -> Sample<'_> {
        Sample(&self.values[self.aim.measures.iter().position(|known| known == measure).expect("it is measured")])
    }

    pub(super) fn mean(&self, metric: Metric) -> f64 {
        self.sample(&Measure::overall(metric)).mean().unwrap_or(0.0)
    }

    /// The constraint's measure on each seed that gave it a value.
    pub(super) fn values_of(&self, constraint: &Expectation) -> impl Iterator<Item = f64> {
        self.sample(&constraint.measure()).0.chunks(1).filter_map(|seed| Sample(seed).mean())
    }

    /// For each constraint, how far its worst seed is past the bound, as a fraction of it. Below 0 there is room.
    fn excesses(&self, current: &Self) -> Vec<f64> {
        if self.aim.goal.is_none() {
            return vec![self.mean(Metric::Makespan) / current.mean(Metric::Makespan).max(1.0) - (1.0 + TOLERANCE)];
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
        let goal = self.aim.goal.as_ref().map_or(self.executors.into(), |goal| {
            let sign = if goal.metric.more_is_better() { -1.0 } else { 1.0 };
            self.sample(goal).mean().map_or(f64::MAX, |mean| sign * mean)
        });
        Score {
            failures: (self.mean(Metric::FailedJobs) - current.mean(Metric::FailedJobs)).max(0.0),
            shortfall: self.excesses(current).into_iter().filter(|excess| *excess > 0.0).sum(),
            goal,
            core_hours: self.mean(Metric::CoreHours),
            novelty: self.novelty,
        }
    }
}

/// Runs trials, and counts the runs.
pub(super) struct Lab<'a> {
    pub(super) setup: &'a Setup<'a>,
    pub(super) aim: &'a Aim,
    /// The input as it stands, on the first seed.
    pub(super) model: &'a Model,
    pub(super) workers: Workers,
    pub(super) progress: &'a mut dyn FnMut(u64),
    pub(super) runs: u64,
}

impl<'a> Lab<'a> {
    /// The spec, drawn for these seeds of the setup.
    pub(super) fn bases(&self, seeds: Range<u32>) -> Result<Vec<Spec>, Problem> {
        let setup = self.setup;
        self.workers
            .map(&seeds.collect::<Vec<_>>(), |seed| setup.spec.drawn(setup.nth_seed(*seed)))
            .into_iter()
            .collect()
    }

    /// Each candidate on each base. One that cannot run on some seed gets the reason.
    pub(super) fn try_all(&mut self, bases: &[Spec], candidates: &[Vec<Change>]) -> Vec<Result<Trial<'a>, Problem>> {
        let (setup, aim) = (self.setup, self.aim);
        let slowdowns = Slowdowns::for_metrics(aim.measures.iter().map(|measure| measure.metric));
        let run = |(candidate, base): (usize, &Spec)| {
            let outcome = setup.vary(base, &candidates[candidate]).and_then(|model| {
                let trace = setup.simulate(&model)?;
                let metrics = Metrics::new(&model, &trace, setup.policies, slowdowns);
                let values: Vec<_> = aim.measures.iter().map(|measure| metrics.value(&model, measure)).collect();
                Ok((values, peak(&trace, |_| 1) as u32, peak(&trace, |executor| executor.cores)))
            });
            (candidate, outcome)
        };
        let blank = |changes: &Vec<Change>| {
            let novelty = changes
                .iter()
                .filter(|change| !settings::is_current(self.model, change, setup.policies.infos()))
                .count();
            Ok(Trial {
                aim,
                changes: changes.clone(),
                executors: 0,
                total_cores: 0,
                novelty,
                values: vec![Vec::new(); aim.measures.len()],
            })
        };
        let mut trials: Vec<Result<Trial, Problem>> = candidates.iter().map(blank).collect();
        let runs = (0..candidates.len()).flat_map(|candidate| bases.iter().map(move |base| (candidate, base)));
        let streamed = self.workers.stream(runs, run, |(candidate, outcome)| {
            match (&mut trials[candidate], outcome) {
                (Ok(trial), Ok((values, executors, cores))) => {
                    if trial.values[0].is_empty() {
                        (trial.executors, trial.total_cores) = (executors, cores);
                    }
                    trial.values.iter_mut().zip(values).for_each(|(seeds, value)| seeds.push(Batch::of(value)));
                }
                (trial @ Ok(_), Err(problem)) => *trial = Err(problem),
                (Err(_), _) => {}
            }
            self.runs += 1;
            (self.progress)(self.runs);
            Ok(())
        });
        streamed.expect("taking a result cannot fail");
        trials
    }

    pub(super) fn try_one(&mut self, bases: &[Spec], changes: &[Change]) -> Result<Trial<'a>, Problem> {
        self.try_all(bases, &[changes.to_vec()]).remove(0)
    }
}
