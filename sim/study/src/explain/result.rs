//! What `explain` finds.

use stagesim_engine::{Decline, JobId, TaskId, TaskSetId};
use stagesim_model::Ms;

use super::QueryExplanation;
use crate::{Advice, Causes, Running};

/// What to explain. With none, the whole run.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Focus {
    /// A job's name, or else its id: for a log, the one in the Spark UI.
    pub job: Option<String>,
    pub task: Option<u32>,
    /// The id of a SQL execution.
    pub query: Option<u64>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Explanation {
    pub headline: String,
    /// Summed over the jobs in focus.
    pub causes: Causes,
    /// The cause `running` in detail. `None` where nothing but the causes was asked for.
    pub running: Option<Running>,
    /// The job in focus, or the few slowest of the run.
    pub jobs: Vec<JobExplanation>,
    pub task: Option<TaskExplanation>,
    /// With this, `jobs` are those on its critical path.
    pub query: Option<QueryExplanation>,
    /// The largest gain first.
    pub advice: Vec<Advice>,
    /// What to say in place of advice when there is none.
    pub no_advice: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct JobExplanation {
    pub job: JobId,
    pub headline: String,
    pub causes: Causes,
    /// Its critical path, in the order of time. The stages cover the job's span without gaps.
    pub path: Vec<PathStage>,
    /// Whose tasks held the cores during `other_jobs`, most first. Each list sums to that cause.
    pub behind_jobs: Vec<(JobId, Ms)>,
    pub behind_pools: Vec<(String, Ms)>,
}

/// The part of a critical path that lies in one attempt of a stage.
#[derive(Clone, Debug, PartialEq)]
pub struct PathStage {
    /// `None` for time outside any stage.
    pub task_set: Option<TaskSetId>,
    /// The attempt that ended the stage.
    pub task: Option<TaskId>,
    pub from: Ms,
    pub to: Ms,
    pub causes: Causes,
}

#[derive(Clone, Debug, PartialEq)]
pub struct TaskExplanation {
    pub task: TaskId,
    pub headline: String,
    pub details: Vec<String>,
    /// From when it could have started, to its end.
    pub causes: Causes,
    /// The offers that its task set declined while it waited, in the order of time.
    pub declines: Vec<Decline>,
}
