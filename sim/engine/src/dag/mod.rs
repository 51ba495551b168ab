//! The DAG scheduler, after Spark's `DAGScheduler`: it splits jobs into stages, and submits each when its inputs exist.

mod completion;
mod jobs;
mod shape;
mod split;
mod submit;

use std::collections::{BTreeSet, VecDeque};

use rustc_hash::FxHashMap;
use stagesim_model::{IdVec, Key, Model, ShuffleId};

use self::shape::Shapes;
use crate::allocation::Heard;
use crate::backend::Need;
use crate::data::MapOutputs;
use crate::lookahead::prefetch;
use crate::scheduler::{NewTaskSet, TaskScheduler};
use crate::world::World;
use crate::{ExecutorId, JobFailure, JobId, StageId, TaskId, Trigger};

/// What waits in the DAG scheduler's queue.
#[derive(Clone, Copy)]
pub(crate) enum DagEvent {
    JobSubmitted(JobId),
    CancelJob(JobId),
    /// A position in the workload's cancellations.
    CancelGroup(u32),
    Succeeded(TaskId),
    Failed(TaskId),
    /// A map task must run again, because its executor left (Spark's `Resubmitted`).
    OutputLost(TaskId),
    /// The task scheduler gave up on the stage, perhaps after this attempt.
    Abort(JobFailure, StageId, Option<TaskId>),
    ExecutorLost(ExecutorId),
    Resubmit(TaskId),
    Merged(StageId, TaskId),
    Relay(Heard),
}

/// A stage that some job still needs.
struct StageState {
    shuffle: Option<ShuffleId>,
    /// Ascending.
    jobs: Vec<JobId>,
    children: Vec<StageId>,
    /// The jobs that end with it: one for a result stage, any number for a map stage.
    last_of: Vec<JobId>,
    need: Need,
    mean_work_ms: f64,
    is_waiting: bool,
    is_running: bool,
    is_merging: bool,
    latest_attempt: u32,
    next_attempt: u32,
    /// Since it last succeeded.
    failed_attempts: BTreeSet<u32>,
    /// By partition: for a result stage what its job still lacks, for a map stage what its latest attempt does.
    pending: Vec<bool>,
    pending_count: u32,
}

impl StageState {
    /// True if that changed anything.
    #[inline]
    fn set_pending(&mut self, partition: u32, pending: bool) -> bool {
        let was = std::mem::replace(&mut self.pending[partition as usize], pending);
        self.pending_count = self.pending_count + u32::from(pending) - u32::from(was);
        was != pending
    }
}

/// What an event leaves for the simulation to do, once the event is handled in full.
#[derive(Default)]
pub(crate) struct Outbox {
    pub task_sets: Vec<NewTaskSet>,
    pub ended_jobs: Vec<(JobId, Option<JobFailure>, Option<TaskId>)>,
    /// Partitions that an earlier attempt of their stage has completed.
    pub completed: Vec<(StageId, u32)>,
}

impl Outbox {
    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.task_sets.is_empty() & self.ended_jobs.is_empty() & self.completed.is_empty()
    }
}

pub(crate) struct DagScheduler {
    shapes: Shapes,
    stages: IdVec<StageId, Option<Box<StageState>>>,
    stage_of: IdVec<ShuffleId, Option<StageId>>,
    stages_of_job: FxHashMap<JobId, Vec<StageId>>,
    active_jobs: BTreeSet<JobId>,
    /// Barrier jobs that wait for the cluster to grow, with their failed checks so far.
    deferred_jobs: FxHashMap<JobId, u32>,
    cancelled_groups: VecDeque<String>,
    /// To be submitted again shortly.
    failed_stages: BTreeSet<StageId>,
    tasks_made: u64,
    max_consecutive_attempts: u32,
    max_attempts: u32,
    /// What the current event goes back to.
    trigger: Trigger,
    cause: Option<TaskId>,
    pub outbox: Outbox,
}

impl DagScheduler {
    pub(crate) fn new(model: &Model) -> Self {
        let max_consecutive_attempts = model.conf.count(Key::StageMaxConsecutiveAttempts);
        Self {
            shapes: Shapes::new(&model.workload),
            stages: IdVec::new(),
            stage_of: model.workload.shuffles.map(|_| None),
            stages_of_job: FxHashMap::default(),
            active_jobs: BTreeSet::new(),
            deferred_jobs: FxHashMap::default(),
            cancelled_groups: VecDeque::new(),
            failed_stages: BTreeSet::new(),
            tasks_made: 0,
            max_consecutive_attempts,
            max_attempts: model.conf.count(Key::StageMaxAttempts).max(max_consecutive_attempts),
            trigger: Trigger::Job(JobId(0)),
            cause: None,
            outbox: Outbox::default(),
        }
    }

    pub(crate) fn handle(&mut self, event: DagEvent, scheduler: &mut TaskScheduler, world: &mut World) {
        self.cause = None;
        match event {
            DagEvent::JobSubmitted(job) => {
                self.trigger = Trigger::Job(job);
                self.start_job(job, scheduler, world);
            }
            DagEvent::CancelJob(job) => self.cancel_job(job, scheduler, world),
            DagEvent::CancelGroup(cancellation) => self.cancel_group(cancellation, scheduler, world),
            DagEvent::Succeeded(task) => self.task_succeeded(task, scheduler, world),
            DagEvent::Failed(task) => {
                self.cause = Some(task);
                self.task_failed(task, scheduler, world);
            }
            DagEvent::OutputLost(task) => self.output_lost(task, scheduler, world),
            DagEvent::Abort(why, stage, task) => {
                self.cause = task;
                self.abort_stage(stage, why, scheduler, world);
            }
            DagEvent::ExecutorLost(executor) => world.outputs.forget_executor(executor),
            DagEvent::Resubmit(task) => {
                (self.trigger, self.cause) = (Trigger::Resubmission(task), Some(task));
                self.resubmit_failed_stages(scheduler, world);
            }
            DagEvent::Merged(stage, task) => {
                (self.trigger, self.cause) = (Trigger::Task(task), Some(task));
                self.merges_finalized(stage, scheduler, world);
            }
            DagEvent::Relay(heard) => world.announce(heard),
        }
    }

    #[inline]
    pub(crate) fn prefetch_stage(&self, stage: StageId) {
        self.stages[stage].as_deref().map(prefetch);
    }

    #[inline]
    pub(crate) fn prefetch_partition(&self, stage: StageId, partition: u32, outputs: &MapOutputs) {
        if let Some(state) = &self.stages[stage] {
            state.pending.get(partition as usize).map(prefetch);
            state.shuffle.inspect(|shuffle| outputs.prefetch_writer(*shuffle, partition));
        }
    }

    fn state(&mut self, stage: StageId) -> &mut StageState {
        self.stages[stage].as_mut().expect("the stage is still needed")
    }

    /// The stage stops running, well or badly (`markStageAsFinished`).
    fn finish_attempt(&mut self, stage: StageId, succeeded: bool, world: &mut World) {
        let state = self.state(stage);
        (state.is_running, state.is_merging) = (false, false);
        if succeeded {
            state.failed_attempts.clear();
        }
        world.announce(Heard::StageCompleted(stage, state.latest_attempt));
    }

    /// Also drops a task set of the stage that the current event has made.
    fn kill_stage(
        &mut self,
        stage: StageId,
        outcome: crate::TaskSetOutcome,
        scheduler: &mut TaskScheduler,
        world: &mut World,
    ) {
        self.outbox.task_sets.retain(|set| set.spec.stage != stage);
        scheduler.kill_stage(stage, outcome, world);
    }
}
