//! The engine's only output: what happened, by Spark's ids.

use rustc_hash::FxHashSet;
use stagesim_model::{Cpus, HostId, IdVec, JobIndex, Locality, Ms, PlaceId, RddId, RunningTime, ShuffleId, ids};

ids! {
    /// Spark's job id: jobs count in the order of submission.
    pub JobId;
    /// Spark's stage id.
    pub StageId;
    /// Spark's task id: attempts count in the order of launch.
    pub TaskId;
    /// One attempt of a stage, in the order of creation.
    pub TaskSetId;
    /// An executor that joined, in the order of joining.
    pub ExecutorId;
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Trace {
    pub jobs: IdVec<JobId, JobRun>,
    /// Skipped stages too: those are the ones that no task set belongs to.
    pub stages: IdVec<StageId, Stage>,
    pub task_sets: IdVec<TaskSetId, TaskSetRun>,
    pub tasks: IdVec<TaskId, Attempt>,
    pub executors: IdVec<ExecutorId, ExecutorRun>,
    /// Rarer decisions, in the order of time.
    pub notes: Vec<(Ms, Note)>,
    /// Empty unless [`Options::declines`](crate::Options) asks for them. In the order of time.
    pub declines: Vec<Decline>,
}

impl Trace {
    pub fn task_sets_by_stage(&self) -> IdVec<StageId, Vec<TaskSetId>> {
        let mut lists = self.stages.map(|_| Vec::new());
        self.task_sets.entries().for_each(|(id, set)| lists[set.stage].push(id));
        lists
    }

    /// The stage and all that it descends from, by id.
    pub fn ancestry(&self, last: StageId) -> Vec<StageId> {
        let mut seen: FxHashSet<StageId> = [last].into_iter().collect();
        let (mut stages, mut visited) = (vec![last], 0);
        while let Some(stage) = stages.get(visited).copied() {
            stages.extend(self.stages[stage].parents.iter().filter(|parent| seen.insert(**parent)));
            visited += 1;
        }
        stages.sort_unstable();
        stages
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct JobRun {
    pub spec: JobIndex,
    pub submit: Ms,
    pub finish: Ms,
    /// Why it failed, if it did.
    pub failure: Option<JobFailure>,
    /// `None` if it ended before it was split into stages.
    pub last_stage: Option<StageId>,
    /// The attempt whose end ended the job, well or badly. The driver's time may lie between the two.
    pub ended_by: Option<TaskId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JobFailure {
    /// A task of the stage reached `spark.task.maxFailures`.
    TaskFailures(StageId),
    /// The stage reached one of the two limits on its attempts.
    StageAttempts(StageId),
    /// A task of the stage was excluded from every executor.
    Unschedulable(StageId),
    /// A task of a barrier stage failed, and the stage cannot be run again.
    BarrierFailed(StageId),
    Cancelled,
    /// Spark refused to make stages of it, for this reason.
    Refused(&'static str),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Stage {
    /// The last RDD of its pipeline.
    pub rdd: RddId,
    /// The shuffle that it writes. `None` for a result stage.
    pub shuffle: Option<ShuffleId>,
    pub parents: Vec<StageId>,
    /// The job that it was made for. Jobs that run at the same time can share it.
    pub first_job: JobId,
    /// Its tasks, if none were skipped.
    pub partitions: u32,
    pub barrier: bool,
    /// Cores that each of its tasks holds.
    pub task_cpus: Cpus,
    /// Whether its tasks also need a GPU, or executors of a profile, so that a free core may be of no use to them.
    pub needs_more_than_cores: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct TaskSetRun {
    pub stage: StageId,
    /// Spark's stage attempt number.
    pub attempt: u32,
    /// The job that gives it its FIFO priority and its pool.
    pub job: JobId,
    pub tasks: u32,
    /// How many of them had preferred locations.
    pub preferring: u32,
    /// Whether a policy held it back at some time, or the pool above it when its turn had come.
    pub held: bool,
    /// What made the DAG scheduler create it.
    pub trigger: Trigger,
    pub created: Ms,
    /// When it entered its pool: later than `created` only by the driver's costs.
    pub submitted: Ms,
    /// When it stopped wanting cores: its last task succeeded, or it was given up. Attempts may run on.
    pub finished: Ms,
    pub outcome: TaskSetOutcome,
    pub usage: Usage,
}

/// Sums over all attempts of a task set. In a model without demands, all time is `compute` and the counts are 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// It adds up to the attempts' durations. Launch delay, warm-up, stalls and locality penalties are in `compute`.
    pub time: RunningTime,
    pub spilled_bytes: u64,
    /// Cached partitions that had been computed before, and had to be computed again.
    pub cache_misses: u64,
    /// Cached partitions that its tasks pushed out of memory, to disk or for good.
    pub evicted_blocks: u64,
    /// Cached partitions that its tasks computed, and that memory had no room for.
    pub blocks_without_room: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trigger {
    /// The job arrived, and the stage's inputs were there.
    Job(JobId),
    /// This attempt completed the stage's last missing parent, or ended an attempt of the stage that left output missing.
    Task(TaskId),
    /// Failed stages were submitted again, a short while after this attempt failed.
    Resubmission(TaskId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TaskSetOutcome {
    Success,
    /// Given up, for a fetch failure or a barrier task's failure; another attempt may follow.
    Failed,
    /// Its jobs failed or were cancelled.
    Aborted,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Attempt {
    pub launch: Ms,
    pub finish: Ms,
    pub task_set: TaskSetId,
    pub partition: u32,
    pub executor: ExecutorId,
    /// Of its planned duration, the first part: the wait for the driver to send it.
    pub driver_ms: u32,
    /// Of its planned duration, the penalties of its locality. An attempt that is cut short may not get that far.
    pub remote_ms: u32,
    pub locality: Locality,
    pub speculative: bool,
    pub outcome: Outcome,
}

/// How a task attempt ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// Seen only while a simulation is stepped.
    Running,
    /// It did its work.
    Success,
    /// It failed by itself.
    Failed,
    /// A map output that it needed was missing.
    FetchFailed,
    /// Another copy won, or its stage was given up.
    Killed,
    /// Its executor left.
    Lost,
}

impl Outcome {
    /// Its spelling in `tasks.csv`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Success => "success",
            Self::Failed => "failed",
            Self::FetchFailed => "fetch_failed",
            Self::Killed => "killed",
            Self::Lost => "lost",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct ExecutorRun {
    /// The id of its place. Later executors in the same place add `.2`, `.3` and so on.
    pub name: String,
    pub place: PlaceId,
    pub host: HostId,
    pub cores: u32,
    pub joined: Ms,
    /// `None` if it was still there when the run ended.
    pub left: Option<(Ms, Departure)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Departure {
    Lost,
    /// Lost through the application's fault, which counts against its tasks.
    Crashed,
    Drained,
    /// Dynamic allocation gave it back.
    Released,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Note {
    /// Dynamic allocation changed how many executors it wants, over all profiles.
    ExecutorTarget(u32),
    /// The task was found slow, and may get a second copy.
    Speculatable(TaskId),
    /// For one task set, or for the whole application.
    ExecutorExcluded(ExecutorId, Option<TaskSetId>),
    HostExcluded(HostId, Option<TaskSetId>),
}

/// A task set with waiting tasks turned down a free slot, because it still holds out for a better level.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Decline {
    pub time: Ms,
    pub task_set: TaskSetId,
    pub executor: ExecutorId,
    /// The worst level that it would have taken.
    pub allowed: Locality,
    /// How long it has waited at that level, and how long it will in all.
    pub waited: Ms,
    pub wait: Ms,
}
