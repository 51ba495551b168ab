//! What an event log recorded, to show beside the simulation. Times count from the simulation's zero.

use crate::{IdVec, JobIndex, Locality, Ms};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Recording {
    /// Empty if the log does not say.
    pub spark_version: String,
    /// One for each job of the workload.
    pub jobs: IdVec<JobIndex, RecordedJob>,
    pub executors: Vec<RecordedExecutor>,
    pub tasks: Vec<RecordedTask>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct RecordedJob {
    /// Spark's id in the log.
    pub id: u64,
    pub submit: Ms,
    pub finish: Ms,
    pub succeeded: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct RecordedExecutor {
    pub id: String,
    pub cores: u32,
    pub joined: Ms,
    pub left: Option<Ms>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RecordedTask {
    pub job: JobIndex,
    /// A position in [`Recording::executors`].
    pub executor: u32,
    pub launch: Ms,
    pub finish: Ms,
    pub locality: Locality,
    pub speculative: bool,
    pub succeeded: bool,
}

/// The figures by which a simulation is held against a recording.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RunTimes {
    pub jobs: u64,
    /// From the first submission to the last end.
    pub makespan: Ms,
    /// The time in which some job is running, which leaves out the driver's time between jobs.
    pub busy: Ms,
    pub mean_job: Ms,
}

impl RunTimes {
    /// Of jobs given as submission and end.
    pub fn of(jobs: impl IntoIterator<Item = (Ms, Ms)>) -> Self {
        let mut spans: Vec<(Ms, Ms)> = jobs.into_iter().collect();
        spans.sort_unstable();
        let Some(&(first, _)) = spans.first() else { return Self::default() };
        let (mut busy, mut reached, mut total) = (0, first, 0u128);
        for &(submit, finish) in &spans {
            busy += finish.saturating_sub(submit.max(reached));
            reached = reached.max(finish);
            total += u128::from(finish.saturating_sub(submit));
        }
        let count = spans.len() as u128;
        Self { jobs: count as u64, makespan: reached - first, busy, mean_job: ((total + count / 2) / count) as Ms }
    }
}

impl Recording {
    pub fn figures(&self) -> RunTimes {
        RunTimes::of(self.jobs.iter().map(|job| (job.submit, job.finish)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn busy_time_counts_overlap_once_and_gaps_not_at_all() {
        let figures = RunTimes::of([(500, 600), (100, 300), (200, 250)]);
        assert_eq!(figures, RunTimes { jobs: 3, makespan: 500, busy: 300, mean_job: 117 });
    }
}
