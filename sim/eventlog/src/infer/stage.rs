//! A stage that did work, with the attempts of its tasks. Estimates about them are kept apart, in tables of the same shape.

use std::ops::Deref;

use stagesim_model::{IdVec, JobIndex, Locality, Ms, ids};

use super::stats::median;
use crate::facts::{self, End, RddNo, StageNo, Task};

ids! {
    /// A position among the stages that did work. Parents come first.
    pub(super) StageIndex;
}

pub(super) type PerStage<T> = IdVec<StageIndex, T>;
/// One value for each of each stage's attempts.
pub(super) type PerAttempt<T> = PerStage<Vec<T>>;

#[derive(Debug)]
pub(super) struct Stage<'f> {
    pub id: StageNo,
    pub logged: &'f facts::Stage,
    /// The first job that needed it.
    pub job: JobIndex,
    /// The last RDD of its pipeline, if it computes all partitions of it.
    pub whole_rdd: Option<RddNo>,
    pub partitions: u32,
    /// The stages whose shuffles its pipeline can read, in ascending order.
    pub parents: Vec<StageIndex>,
    pub writes_shuffle: bool,
    pub submitted: Ms,
    /// When its output was whole, if it ever was.
    pub completed: Option<Ms>,
    /// In the order of launch.
    pub attempts: Vec<Attempt<'f>>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Attempt<'f> {
    pub task: &'f Task,
    pub partition: u32,
    /// Whether no other attempt of its task came before it, so that Spark took it from the pending lists in order.
    pub first: bool,
}

impl Deref for Attempt<'_> {
    type Target = Task;

    fn deref(&self) -> &Task {
        self.task
    }
}

impl Attempt<'_> {
    pub(super) fn succeeded(&self) -> bool {
        self.end == End::Success
    }

    pub(super) fn is_remote(&self) -> bool {
        self.locality >= Locality::RackLocal
    }

    /// The time in its own code.
    pub(super) fn run_time(&self) -> Ms {
        self.finish - self.launch - Ms::from(self.overhead)
    }
}

impl<'f> Stage<'f> {
    pub(super) fn successes(&self) -> impl Iterator<Item = &Attempt<'f>> + Clone {
        self.attempts.iter().filter(|attempt| attempt.succeeded())
    }

    pub(super) fn first_attempts(&self) -> impl Iterator<Item = &Attempt<'f>> + Clone {
        self.attempts.iter().filter(|attempt| attempt.first)
    }

    /// Whether it completed, and the log lacks the end of some of its tasks.
    pub(super) fn lacks_tasks(&self) -> bool {
        self.completed.is_some() && self.successes().count() < self.partitions as usize
    }

    /// The sum of a metric over the attempts that succeeded.
    pub(super) fn total(&self, metric: impl Fn(&Attempt<'f>) -> u64) -> u64 {
        self.successes().map(metric).fold(0, u64::saturating_add)
    }
}

/// How much data is usual for some tasks.
#[derive(Clone, Copy)]
pub(super) struct UsualSize {
    records: u64,
    bytes: u64,
}

impl UsualSize {
    pub(super) fn of<'a>(attempts: impl Iterator<Item = &'a Attempt<'a>> + Clone) -> Self {
        let usual = |size: fn(&Attempt) -> u64| median(attempts.clone().map(size)).unwrap_or(0);
        Self { records: usual(|attempt| attempt.metrics.records()), bytes: usual(|attempt| attempt.metrics.bytes()) }
    }

    pub(super) fn is_like(self, attempt: &Attempt) -> bool {
        let is_near = |own: u64, usual: u64| own.abs_diff(usual) <= usual / 10;
        is_near(attempt.metrics.records(), self.records) && is_near(attempt.metrics.bytes(), self.bytes)
    }

    /// The factor, at least 1, by which this task's records or bytes can explain a longer time.
    pub(super) fn excuse(self, attempt: &Attempt) -> f64 {
        let ratio = |own: u64, usual: u64| own as f64 / usual.max(1) as f64;
        ratio(attempt.metrics.records(), self.records).max(ratio(attempt.metrics.bytes(), self.bytes)).max(1.0)
    }
}
