//! What an event log recorded, to show beside the simulation. Times count from the simulation's zero.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Footprint, JobIndex, JobLabels, Locality, Ms, RddId, RecordedQuery};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Recording {
    pub application: Application,
    /// One for each job of the workload, in its order.
    pub jobs: Vec<RecordedJob>,
    /// In the order of their RDDs.
    pub stages: Vec<RecordedStage>,
    pub executors: Vec<RecordedExecutor>,
    /// The SQL executions, by id.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub queries: Vec<RecordedQuery>,
    /// Only the picture of the recorded run needs them, so an imported scenario goes without.
    #[serde(skip)]
    pub tasks: Vec<RecordedTask>,
    /// The host of each of `executors`, for the same picture.
    #[serde(skip)]
    pub hosts: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Application {
    /// Empty if the log does not say, as is the version.
    pub name: String,
    pub spark_version: String,
    pub master: Master,
    /// Whether it ran with dynamic allocation. A plain replay has it off, and its executors come and go as recorded.
    pub dynamic: bool,
    /// From the application's start to its first job.
    pub before_jobs: Ms,
    /// From its last job's end to its own, or to the end of the log.
    pub after_jobs: Ms,
    /// Its clients choose their pools with a SQL statement.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub thrift_server: bool,
    #[serde(skip_serializing_if = "Footprint::is_default")]
    pub footprint: Footprint,
}

/// The kind of cluster, which decides the keys that size it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Master {
    Local,
    Standalone,
    /// A standalone master whose workers the vendor's own settings count and size.
    Databricks,
    Yarn,
    Kubernetes,
    Mesos,
    #[default]
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RecordedJob {
    /// Its id in the Spark UI.
    pub id: u64,
    pub submit: Ms,
    /// Where the log stops, if the job never ended.
    pub finish: Ms,
    /// The first line of Spark's reason, if it failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
    /// It was still running where the log stops. It holds its cores in a replay, and counts in no job time.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unfinished: bool,
    #[serde(default, skip_serializing_if = "JobLabels::is_empty")]
    pub labels: JobLabels,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RecordedStage {
    /// Its id in the Spark UI.
    pub id: u32,
    /// The position, in `rdds`, of the RDD that it ends in.
    pub rdd: RddId,
    /// The first line of the commonest reason why its tasks failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub task_failure: Option<String>,
    /// Absent if it never completed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run: Option<StageRun>,
}

/// How a stage went in the log, to hold against another log. Sizes and task times are of the attempts that succeeded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct StageRun {
    /// The position of the first job that needed it.
    pub job: u32,
    /// The same for stages of the same operators. It pairs the stages of two logs.
    pub shape: u32,
    pub submit: Ms,
    pub finish: Ms,
    /// The time between those in which none of its tasks ran.
    pub idle: Ms,
    pub tasks: u32,
    pub task_time: Ms,
    pub median_task: Ms,
    pub longest_task: Ms,
    pub records: u64,
    pub bytes: u64,
    pub spilled_bytes: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RecordedExecutor {
    pub id: String,
    pub cores: u32,
    pub joined: Ms,
    /// How long it was up before the first job.
    pub early: Ms,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub left: Option<Ms>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RecordedTask {
    /// Its id in the Spark UI.
    pub id: u64,
    pub job: JobIndex,
    /// A position in [`Recording::stages`].
    pub stage: u32,
    pub stage_attempt: u32,
    pub partition: u32,
    /// A position in [`Recording::executors`].
    pub executor: u32,
    pub launch: Ms,
    pub finish: Ms,
    pub locality: Locality,
    pub speculative: bool,
    pub end: TaskEnd,
}

/// How an attempt ended in the log.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TaskEnd {
    Success,
    /// In a way that counts against `spark.task.maxFailures`.
    Failed,
    FetchFailed,
    Killed,
    /// With its executor.
    Lost,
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
        RunTimes::of(self.jobs.iter().filter(|job| !job.unfinished).map(|job| (job.submit, job.finish)))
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
