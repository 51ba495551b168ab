//! The DAG scheduler, after Spark's `DAGScheduler`: it splits jobs into stages, and submits each when its inputs exist.

mod completion;
mod for_policies;
mod jobs;
mod preferred_locations;
mod shape;
mod split;
mod submit;

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use rustc_hash::FxHashMap;
use stagesim_model::{IdVec, JobIndex, Key, Model, Ms, ShuffleId, limits};

use self::shape::Shapes;
use super::block_manager_master::BlockManagerMaster;
use super::context::{Context, DagEvent, ListenerEvent};
use super::map_output_tracker::MapOutputTracker;
use super::resource_profile_manager::Need;
use super::task_scheduler::TaskScheduler;
use super::task_set_manager::TaskSet;
use super::user_program::UserProgram;
use crate::messages::DriverTimer;
use crate::prefetch::prefetch;
use crate::trace::{JobId, Stage, StageId, TaskId, TaskSetOutcome, Trigger};

/// A stage that some job still needs.
#[derive(Clone)]
struct StageState {
    spec: Stage,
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
    fn set_pending(&mut self, partition: u32, pending: bool) -> bool {
        let was = std::mem::replace(&mut self.pending[partition as usize], pending);
        self.pending_count = self.pending_count + u32::from(pending) - u32::from(was);
        was != pending
    }
}

#[derive(Clone, Default)]
pub(crate) struct DagScheduler {
    pub map_outputs: MapOutputTracker,
    pub blocks: BlockManagerMaster,
    jobs: IdVec<JobId, JobIndex>,
    shapes: Shapes,
    stages: IdVec<StageId, Option<Box<StageState>>>,
    stage_of: IdVec<ShuffleId, Option<StageId>>,
    stages_of_job: FxHashMap<JobId, Vec<StageId>>,
    /// Each with its last stage.
    active_jobs: BTreeMap<JobId, StageId>,
    /// Barrier jobs that wait for the cluster to grow, with their failed checks so far.
    deferred_jobs: FxHashMap<JobId, u32>,
    cancelled_groups: VecDeque<String>,
    /// To be submitted again shortly.
    failed_stages: BTreeSet<StageId>,
    tasks_made: u64,
    max_consecutive_attempts: u32,
    max_attempts: u32,
    /// What the current event goes back to.
    trigger: Option<Trigger>,
    cause: Option<TaskId>,
    /// When it has broadcast the binary of every stage so far.
    all_broadcast_at: Ms,

    // What an event leaves to do, once it is handled in full.
    new_task_sets: VecDeque<TaskSet>,
    /// Each with whether it failed.
    decided_jobs: VecDeque<(JobId, bool)>,
    completed_by_earlier_attempt: Option<(StageId, u32)>,
}

impl DagScheduler {
    pub(crate) fn new(model: &Model) -> Self {
        let max_consecutive_attempts = model.conf.count(Key::StageMaxConsecutiveAttempts);
        Self {
            map_outputs: MapOutputTracker::new(model, false),
            blocks: BlockManagerMaster::new(&model.workload),
            shapes: Shapes::new(&model.workload),
            stage_of: model.workload.shuffles.map(|_| None),
            max_consecutive_attempts,
            max_attempts: model.conf.count(Key::StageMaxAttempts).max(max_consecutive_attempts),
            ..Self::default()
        }
    }

    fn handle(&mut self, event: DagEvent, scheduler: &mut TaskScheduler, cx: &mut Context) {
        self.cause = None;
        match event {
            DagEvent::JobSubmitted(job) => {
                self.trigger = Some(Trigger::Job(job));
                self.start_job(job, scheduler, cx);
            }
            DagEvent::CancelJob(job) => self.cancel_job(job, scheduler, cx),
            DagEvent::CancelGroup(cancellation) => self.cancel_group(cancellation, scheduler, cx),
            DagEvent::Succeeded(task) => self.task_succeeded(task, scheduler, cx),
            DagEvent::Failed(task, outcome, input) => self.task_failed(task, outcome, input, scheduler, cx),
            DagEvent::OutputLost(task) => self.output_lost(task, scheduler, cx),
            DagEvent::Abort(why, stage, task) => {
                self.cause = task;
                self.abort_stage(stage, why, scheduler, cx);
            }
            DagEvent::ExecutorLost(executor) => self.map_outputs.forget_executor(executor),
            DagEvent::Resubmit(task) => {
                (self.trigger, self.cause) = (Some(Trigger::Resubmission(task)), Some(task));
                self.resubmit_failed_stages(scheduler, cx);
            }
            DagEvent::Merged(stage, task) => {
                (self.trigger, self.cause) = (Some(Trigger::Task(task)), Some(task));
                self.merges_finalized(stage, scheduler, cx);
            }
            DagEvent::Relay(event) => cx.announce(|| *event),
        }
    }

    pub(crate) fn has_work(&self, cx: &Context) -> bool {
        let is_clear = self.decided_jobs.is_empty() & self.new_task_sets.is_empty() & cx.queues.dag_events.is_empty();
        !is_clear | self.completed_by_earlier_attempt.is_some()
    }

    /// Does one thing that the last event left to do, or else handles the next one.
    #[inline(never)]
    pub(crate) fn work(&mut self, scheduler: &mut TaskScheduler, program: &mut UserProgram, cx: &mut Context) {
        if let Some((job, has_failed)) = self.decided_jobs.pop_front() {
            if scheduler.pools.keeps_ledger() {
                scheduler.pools.note_job_ended(job);
            }
            program.job_decided(job, has_failed, cx);
        } else if let Some(new) = self.new_task_sets.pop_front() {
            // The driver broadcasts one stage's binary at a time.
            let delay = cx.model.workload.rdds[new.spec.rdd].stage_delay.unwrap_or(cx.model.costs.stage_delay);
            self.all_broadcast_at = (self.all_broadcast_at.max(cx.now) + delay).min(limits::TIME + 1);
            match scheduler.prepare(new, cx) {
                set if self.all_broadcast_at > cx.now => {
                    cx.set_timer(self.all_broadcast_at, DriverTimer::Prepared(set))
                }
                set => scheduler.submit_tasks(set, cx),
            }
        } else if let Some((stage, partition)) = self.completed_by_earlier_attempt.take() {
            scheduler.partition_completed(stage, partition, cx);
        } else if let Some(event) = cx.queues.dag_events.pop_front() {
            self.handle(event, scheduler, cx);
        }
    }

    pub(crate) fn prefetch_stage(&self, stage: StageId) {
        self.stages[stage].as_deref().map(prefetch);
    }

    pub(crate) fn prefetch_partition(&self, stage: StageId, partition: u32) {
        if let Some(state) = &self.stages[stage] {
            state.pending.get(partition as usize).map(prefetch);
            state.spec.shuffle.inspect(|shuffle| self.map_outputs.prefetch(*shuffle, partition));
        }
    }

    fn stage(&self, stage: StageId) -> &StageState {
        self.stages[stage].as_ref().expect("the stage is still needed")
    }

    fn stage_mut(&mut self, stage: StageId) -> &mut StageState {
        self.stages[stage].as_mut().expect("the stage is still needed")
    }

    /// The stage stops running, well or badly (`markStageAsFinished`).
    fn finish_attempt(&mut self, stage: StageId, succeeded: bool, cx: &mut Context) {
        let state = self.stage_mut(stage);
        (state.is_running, state.is_merging) = (false, false);
        if succeeded {
            state.failed_attempts.clear();
        }
        cx.announce(|| ListenerEvent::StageCompleted((stage, state.latest_attempt)));
    }

    /// Also drops a task set of the stage that the current event has made.
    fn kill_stage(&mut self, stage: StageId, outcome: TaskSetOutcome, scheduler: &mut TaskScheduler, cx: &mut Context) {
        self.new_task_sets.retain(|set| set.spec.stage != stage);
        scheduler.kill_all_task_attempts(stage, outcome, cx);
    }
}
