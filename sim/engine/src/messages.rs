//! All that the application, the cluster manager and execution can say to each other and to the loop.

use std::collections::VecDeque;

use stagesim_model::{Capacity, HostId, JobIndex, Locality, Ms, PlaceId, Problem, ProfileId, ShuffleId, ids};

use crate::lineage::Block;
use crate::trace::*;

/// Messages are delivered in the order in which they were sent, at the same instant.
#[derive(Clone, Default)]
pub(crate) struct Outbox {
    /// Goes before the queue. Most events send one launch and nothing else.
    pub first_launch: Option<TaskDescription>,
    pub queue: VecDeque<Message>,
}

impl Outbox {
    pub(crate) fn push_back(&mut self, message: Message) {
        self.queue.push_back(message);
    }

    pub(crate) fn launch(&mut self, task: TaskDescription) {
        if self.first_launch.is_none() && self.queue.is_empty() {
            self.first_launch = Some(task);
        } else {
            self.push_back(Message::LaunchTask(task));
        }
    }
}

#[derive(Clone)]
pub(crate) enum Message {
    ToApplication(ApplicationInput),
    ToClusterManager(ClusterRequest),
    ToExecution(ExecutionRequest),
    /// From the application to execution.
    LaunchTask(TaskDescription),
    /// From the cluster manager to both others.
    ExecutorAdded(Box<ExecutorInfo>),
    ExecutorRemoved(ExecutorId, Departure),
    SetTimer(Ms, Timer),
    /// Asks for the first such tick at or after this time that has not passed.
    WantTick(Tick, Ms),
    Record(Record),
    /// The run stops after the current event.
    LimitPassed(Box<Problem>),
}

impl Message {
    pub(crate) fn limit_passed(limit: u64, of: &str, fix: &str) -> Self {
        Self::LimitPassed(Box::new(Problem::new(format!("the run passes the limit of {limit} {of}"), fix)))
    }
}

#[derive(Clone, Copy)]
pub(crate) enum ApplicationInput {
    /// The cluster manager wants the executor back, once its tasks are done.
    Decommission(ExecutorId),
    BlockStored(Block, ExecutorId),
    /// The block was evicted, and has not gone to disk.
    BlockDropped(Block, ExecutorId),
    /// How many records a second a running task gets through, as its executor's heartbeat tells.
    TaskProgress(TaskId, f64),
}

#[derive(Clone, Copy)]
pub(crate) enum ClusterRequest {
    /// Dynamic allocation wants so many executors of the profile in all.
    TotalExecutors(ProfileKey, u32),
    /// Dynamic allocation gives the executor back.
    Release(ExecutorId),
    /// The last task of a decommissioned executor has ended.
    Drained(ExecutorId),
}

#[derive(Clone, Copy)]
pub(crate) enum ExecutionRequest {
    /// The attempt ends at this instant, as an event of its own.
    Kill(TaskId),
    /// The attempt went with its executor, so no result is to come.
    Lost(TaskId),
    /// Whether the driver can tell a task where all of the shuffle's output is.
    ShuffleReadable(ShuffleId, bool),
    /// Nothing more of the task set will be launched.
    TaskSetDone(TaskSetId),
}

#[derive(Clone, Copy)]
pub(crate) struct TaskDescription {
    pub task: TaskId,
    pub task_set: TaskSetId,
    /// What it computes.
    pub block: Block,
    pub executor: ExecutorId,
    pub locality: Locality,
    pub speculative: bool,
}

/// Execution's answer to a launch, for the trace alone. The fields are those of an [`Attempt`].
pub(crate) struct TaskPlan {
    pub finish: Ms,
    pub driver_ms: u32,
    pub remote_ms: u32,
}

/// From execution to the application.
#[derive(Clone, Copy)]
pub(crate) struct TaskResult {
    pub task: TaskId,
    pub outcome: Outcome,
    /// The shuffle that a fetch failure names.
    pub missing_input: Option<ShuffleId>,
}

#[derive(Clone)]
pub(crate) struct ExecutorInfo {
    pub id: ExecutorId,
    pub name: String,
    pub place: PlaceId,
    pub host: HostId,
    pub cores: u32,
    pub gpus: u32,
    pub profile: ProfileKey,
    pub machine: Machine,
}

/// Whose cores, disk and network an executor's tasks use: its own host's, or on a shared cluster its container's.
#[derive(Clone, Copy)]
pub(crate) struct Machine {
    pub id: HostId,
    pub capacity: Capacity,
}

ids! {
    /// The default resource profile, then the workload's, then merged ones.
    pub(crate) ProfileKey;
}

impl ProfileKey {
    pub(crate) const DEFAULT: Self = Self(0);

    pub(crate) fn of(profile: Option<ProfileId>) -> Self {
        profile.map_or(Self::DEFAULT, |id| Self(id.0 + 1))
    }
}

/// Everything that can move the simulation, but for the end of a task.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Timer {
    Cluster(ClusterTimer),
    Driver(DriverTimer),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ClusterTimer {
    /// The place opens, or the executor that was started in it is ready.
    Join(PlaceId),
    /// The place closes for good.
    Leave(PlaceId),
    /// Its executor, which the application gave back, stops.
    Release(PlaceId),
    /// Its executor, whose container a shared cluster took away, is lost.
    Revoke(PlaceId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum DriverTimer {
    /// Failed stages are submitted again, after this attempt's failure.
    Resubmit(TaskId),
    /// A barrier job checks again whether the cluster has enough slots.
    RetryBarrierJob(JobId),
    /// A task set's binary is broadcast, so it enters its pool.
    Prepared(TaskSetId),
    /// The merges of a map stage, which this attempt completed, are final.
    Merged(StageId, TaskId),
    /// A job's results are collected.
    WrappedUp(JobId),
    Submit(JobIndex),
    /// A position in the workload's cancellations.
    Cancel(u32),
    /// A job has run for its `timeout`.
    Timeout(JobId),
    Tick(Tick),
    /// A task set that can run nowhere has waited long enough for a new executor.
    AbortUnschedulable(TaskSetId),
}

/// Spark's periodic checks. They fall on multiples of their interval, but only those that can matter are taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Tick {
    Speculate,
    Revive,
    Allocate,
}

/// What the application decided, for the trace. Jobs, stages and task sets come in the order of their ids.
#[derive(Clone)]
pub(crate) enum Record {
    JobSubmitted(JobIndex),
    LastStage(JobId, StageId),
    /// With the attempt whose end decided it.
    JobDecided(JobId, Option<JobFailure>, Option<TaskId>),
    JobEnded(JobId),
    StageCreated(Box<Stage>),
    TaskSetCreated(Box<TaskSetRun>),
    TaskSetSubmitted(TaskSetId),
    TaskSetHeld(TaskSetId),
    TaskSetFinished(TaskSetId, TaskSetOutcome),
    /// From execution, once all of the task set's attempts have ended. Its `compute` is left to the recorder.
    Usage(TaskSetId, Box<Usage>),
    Note(Note),
    Decline(Box<Decline>),
}
