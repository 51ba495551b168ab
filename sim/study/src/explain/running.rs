//! What running tasks did with their time: computing, collecting garbage, spilling and so on.

use stagesim_engine::{JobId, TaskSetId, Trace};
use stagesim_model::{Change, IdVec, Model, Ms, RunningTime};

use crate::advice::critical_sets;
use crate::{Cause, Setup};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    Compute,
    Gc,
    Spill,
    Fetch,
    Recompute,
    Contention,
}

impl Activity {
    pub const ALL: [Self; 6] = [Self::Compute, Self::Gc, Self::Spill, Self::Fetch, Self::Recompute, Self::Contention];

    /// Its key in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Compute => "compute",
            Self::Gc => "gc",
            Self::Spill => "spill",
            Self::Fetch => "fetch",
            Self::Recompute => "recompute",
            Self::Contention => "contention",
        }
    }

    /// What follows "tasks spent 3 s".
    pub fn words(self) -> &'static str {
        match self {
            Self::Compute => "computing, including JVM warm-up",
            Self::Gc => "collecting garbage",
            Self::Spill => "spilling to disk",
            Self::Fetch => "waiting for shuffle data",
            Self::Recompute => "recomputing or rereading cached partitions",
            Self::Contention => "waiting for a host's CPU or disk",
        }
    }
}

/// Milliseconds by activity.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Activities([Ms; Activity::ALL.len()]);

impl std::ops::Index<Activity> for Activities {
    type Output = Ms;

    fn index(&self, activity: Activity) -> &Ms {
        &self.0[activity as usize]
    }
}

impl std::iter::Sum for Activities {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |sum, more| Self(std::array::from_fn(|at| sum.0[at].saturating_add(more.0[at]))))
    }
}

impl From<RunningTime> for Activities {
    fn from(RunningTime { compute, gc, spill, fetch, recompute, contention }: RunningTime) -> Self {
        Self([compute, gc, spill, fetch, recompute, contention])
    }
}

impl Activities {
    pub fn total(&self) -> Ms {
        self.0.into_iter().fold(0, Ms::saturating_add)
    }

    pub fn share(&self, activity: Activity) -> f64 {
        self[activity] as f64 / self.total().max(1) as f64
    }

    /// Each activity but `Compute` times `factor`, and `Compute` with what they leave of `total`.
    fn within(self, total: Ms, factor: f64) -> Self {
        let mut parts = Self::default();
        parts.0[0] = total;
        for at in 1..parts.0.len() {
            parts.0[at] = ((self.0[at] as f64 * factor).round() as Ms).min(parts.0[0]);
            parts.0[0] -= parts.0[at];
        }
        parts
    }

    /// `total`, in the same proportions.
    pub(crate) fn scaled_to(self, total: Ms) -> Self {
        self.within(total, total as f64 / self.total().max(1) as f64)
    }
}

/// Where the running time of the jobs in focus went.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Running {
    /// It sums to the cause `running`. A task on the path is taken to divide its time as its whole stage does.
    pub on_path: Activities,
    /// It sums to the durations of all task attempts.
    pub all_tasks: Activities,
    /// Whether it is read from a log's metrics, and not simulated.
    pub is_recorded: bool,
}

impl Running {
    /// `jobs` are those in focus. `None` is the whole run.
    pub(crate) fn new(setup: &Setup, model: &Model, trace: &Trace, jobs: Option<&[JobId]>) -> Self {
        let (by_set, critical) = (by_task_set(setup, model, trace), critical_sets(model, trace, jobs));
        let on_path = critical.iter().map(|(set, causes)| by_set[*set].scaled_to(causes[Cause::Running])).sum();
        // A stage that two jobs share belongs to the first, but is on the path of both.
        let mut counts = trace.task_sets.map(|set| jobs.is_none_or(|jobs| jobs.contains(&set.job)));
        critical.iter().for_each(|(set, _)| counts[*set] = true);
        let all_tasks = by_set.entries().filter(|(set, _)| counts[*set]).map(|(_, time)| *time).sum();
        Self { on_path, all_tasks, is_recorded: keeps_recorded_times(setup, model) }
    }
}

/// Whether the model is a log's, and its tasks take as long as they did there.
pub(crate) fn keeps_recorded_times(setup: &Setup, model: &Model) -> bool {
    setup.spec.log.is_some() && model.workload.rdds.iter().all(|rdd| rdd.demands.is_none())
}

pub(crate) fn by_task_set(setup: &Setup, model: &Model, trace: &Trace) -> IdVec<TaskSetId, Activities> {
    let log = setup.spec.log.as_ref().filter(|_| keeps_recorded_times(setup, model));
    let host_cores = setup.changes.iter().rev().find_map(|change| match change {
        Change::HostCores(cores) => Some(*cores),
        _ => None,
    });
    trace.task_sets.map(|set| {
        let (simulated, stage) = (Activities::from(set.usage.time), &trace.stages[set.stage]);
        let recorded = log.and_then(|log| log.estimates.recorded_time(stage.rdd, host_cores));
        recorded.map(Activities::from).map_or(simulated, |recorded| {
            // An attempt of a stage may have only some of its tasks, or be cut short.
            let of_tasks = f64::from(set.tasks) / f64::from(stage.partitions.max(1));
            let of_time = simulated.total() as f64 / recorded.total().max(1) as f64;
            recorded.within(simulated.total(), of_tasks.min(of_time))
        })
    })
}
