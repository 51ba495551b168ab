//! Why each job took as long as it did: every millisecond of its critical path gets one cause.

mod ends;
mod occupancy;
mod path;
mod waits;

use std::iter::Sum;
use std::ops::Index;

pub(crate) use path::{Leg, Paths};
use stagesim_engine::{JobId, Trace};
use stagesim_model::{IdVec, Model, Ms};
pub(crate) use waits::{blame, resolve};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    Running,
    RemoteRead,
    OwnTasks,
    OtherJobs,
    LocalityWait,
    NoExecutors,
    Retries,
    Driver,
}

impl Cause {
    pub const ALL: [Self; 8] = [
        Self::Running,
        Self::RemoteRead,
        Self::OwnTasks,
        Self::OtherJobs,
        Self::LocalityWait,
        Self::NoExecutors,
        Self::Retries,
        Self::Driver,
    ];

    /// Its spelling in `causes.csv`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::RemoteRead => "remote_read",
            Self::OwnTasks => "own_tasks",
            Self::OtherJobs => "other_jobs",
            Self::LocalityWait => "locality_wait",
            Self::NoExecutors => "no_executors",
            Self::Retries => "retries",
            Self::Driver => "driver",
        }
    }

    /// What follows "it spent 3 s".
    pub fn words(self) -> &'static str {
        match self {
            Self::Running => "running tasks",
            Self::RemoteRead => "reading remote data",
            Self::OwnTasks => "waiting for a free core",
            Self::OtherJobs => "queued behind other jobs",
            Self::LocalityWait => "waiting for locality",
            Self::NoExecutors => "waiting for executors",
            Self::Retries => "on failed and repeated work",
            Self::Driver => "in the driver",
        }
    }
}

/// Milliseconds by cause.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Causes([Ms; Cause::ALL.len()]);

impl Causes {
    pub(crate) fn only(cause: Cause, ms: Ms) -> Self {
        let mut causes = Self::default();
        causes.add(cause, ms);
        causes
    }

    /// The causes that have any time, in the order of [`Cause::ALL`].
    pub fn entries(&self) -> impl Iterator<Item = (Cause, Ms)> + use<> {
        Cause::ALL.into_iter().zip(self.0).filter(|(_, ms)| *ms > 0)
    }

    /// The same, largest first.
    pub fn ranked(&self) -> Vec<(Cause, Ms)> {
        let mut entries: Vec<_> = self.entries().collect();
        entries.sort_by_key(|(_, ms)| std::cmp::Reverse(*ms));
        entries
    }

    pub fn total(&self) -> Ms {
        self.0.into_iter().fold(0, Ms::saturating_add)
    }

    /// The cause's part of the total, from 0 to 1.
    pub fn share(&self, cause: Cause) -> f64 {
        self[cause] as f64 / self.total().max(1) as f64
    }

    fn add(&mut self, cause: Cause, ms: Ms) {
        self.0[cause as usize] = self[cause].saturating_add(ms);
    }
}

impl Index<Cause> for Causes {
    type Output = Ms;

    fn index(&self, cause: Cause) -> &Ms {
        &self.0[cause as usize]
    }
}

impl Sum for Causes {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        let mut sum = Self::default();
        parts.flat_map(|part| part.entries()).for_each(|(cause, ms)| sum.add(cause, ms));
        sum
    }
}

/// The causes of every job. Each job's sum to its duration.
pub fn causes(model: &Model, trace: &Trace) -> IdVec<JobId, Causes> {
    let paths = Paths::new(trace);
    let mut by_job = trace.jobs.map(|_| Causes::default());
    let mut waits = Vec::new();
    for leg in trace.jobs.ids().flat_map(|job| paths.of(job)) {
        match leg.cause {
            Some(cause) => by_job[leg.job].add(cause, leg.to - leg.from),
            None => waits.push(leg),
        }
    }
    for (wait, causes) in waits.iter().zip(resolve(model, trace, &waits)) {
        by_job[wait.job] = [by_job[wait.job], causes].into_iter().sum();
    }
    by_job
}
