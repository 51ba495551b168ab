//! What a task's end means for its stage (`handleTaskCompletion`).

use stagesim_model::{Ms, ShuffleId};

use super::DagScheduler;
use super::submit::StageAction;
use crate::application::context::{Context, ListenerEvent, TaskAttempt};
use crate::application::task_scheduler::TaskScheduler;
use crate::messages::DriverTimer;
use crate::trace::{JobFailure, Outcome, StageId, TaskId, TaskSetOutcome, Trigger};

/// Failed stages wait this long, so that one resubmission answers a burst of failures (`RESUBMIT_TIMEOUT`).
const RESUBMIT_DELAY: Ms = 200;

impl DagScheduler {
    #[inline(always)]
    pub(crate) fn task_succeeded(&mut self, task: TaskAttempt, scheduler: &mut TaskScheduler, cx: &mut Context) {
        (self.trigger, self.cause) = (Some(Trigger::Task(task.id)), Some(task.id));
        cx.announce(|| ListenerEvent::TaskEnded(task, Outcome::Success));
        let TaskAttempt { stage: (stage, attempt), partition, executor, .. } = task;
        let Some(state) = self.stages[stage].as_deref_mut() else { return };
        if attempt < state.latest_attempt {
            self.completed_by_earlier_attempt = Some((stage, partition));
        }
        let is_news = state.set_pending(partition, false);
        if is_news && scheduler.pools.counts_work() {
            state.jobs.iter().for_each(|job| scheduler.pools.add_work(*job, -state.mean_work_ms));
        }
        let is_last = state.pending_count == 0;
        if let Some(shuffle) = state.spec.shuffle {
            self.map_outputs.register(shuffle, partition, executor, cx);
        }
        if scheduler.pools.keeps_ledger() {
            scheduler.pools.note_success(stage, task.id, state.unfinished_tasks(&self.map_outputs), cx.now);
        }
        if state.spec.shuffle.is_some() {
            if is_last && state.is_running && !state.is_merging {
                self.maps_done(stage, task.id, scheduler, cx);
            }
        } else if is_last && is_news {
            self.result_done(stage, scheduler, cx);
        }
    }

    fn maps_done(&mut self, stage: StageId, task: TaskId, scheduler: &mut TaskScheduler, cx: &mut Context) {
        match cx.model.costs.merge_delay {
            0 => self.advance(StageAction::Complete(stage), scheduler, cx),
            delay => {
                self.stage_mut(stage).is_merging = true;
                cx.set_timer(cx.now + delay, DriverTimer::Merged(stage, task));
            }
        }
    }

    pub(super) fn merges_finalized(&mut self, stage: StageId, scheduler: &mut TaskScheduler, cx: &mut Context) {
        if self.stages[stage].as_ref().is_some_and(|state| state.is_merging) {
            self.advance(StageAction::Complete(stage), scheduler, cx);
        }
    }

    fn result_done(&mut self, stage: StageId, scheduler: &mut TaskScheduler, cx: &mut Context) {
        self.finish_attempt(stage, true, cx);
        for job in self.stage_mut(stage).last_of.clone() {
            self.stop_stages_of(job, scheduler, cx);
            self.kill_stage(stage, TaskSetOutcome::Success, scheduler, cx);
            self.end_job(job, None, cx);
        }
    }

    /// The task scheduler retries an ordinary failure by itself.
    #[inline(never)]
    pub(super) fn task_failed(
        &mut self,
        task: TaskAttempt,
        outcome: Outcome,
        missing_input: Option<ShuffleId>,
        scheduler: &mut TaskScheduler,
        cx: &mut Context,
    ) {
        self.cause = Some(task.id);
        cx.announce(|| ListenerEvent::TaskEnded(task, outcome));
        match (self.stage_if_current(task), missing_input) {
            (Some(_), Some(input)) => self.fetch_failed(task, input, scheduler, cx),
            (Some(stage), None) if self.stage(stage).spec.barrier => self.barrier_failed(stage, task.id, scheduler, cx),
            _ => {}
        }
    }

    pub(super) fn output_lost(&mut self, task: TaskAttempt, scheduler: &mut TaskScheduler, cx: &mut Context) {
        cx.announce(|| ListenerEvent::TaskEnded(task, Outcome::Lost));
        if let Some(state) = &mut self.stages[task.stage.0] {
            state.set_pending(task.partition, true);
        }
        if let Some(stage) = self.stage_if_current(task).filter(|stage| self.stage(*stage).spec.barrier) {
            self.barrier_failed(stage, task.id, scheduler, cx);
        }
    }

    /// The task's stage, unless a later attempt of it has begun or no job needs it.
    fn stage_if_current(&self, TaskAttempt { stage: (stage, attempt), .. }: TaskAttempt) -> Option<StageId> {
        self.stages[stage].as_ref().filter(|state| state.latest_attempt == attempt).map(|_| stage)
    }

    fn fetch_failed(&mut self, task: TaskAttempt, input: ShuffleId, scheduler: &mut TaskScheduler, cx: &mut Context) {
        let (stage, map_stage) = (task.stage.0, self.stage_of[input]);
        let out_of_attempts = self.count_failed_attempt(stage);
        if self.stage_mut(stage).is_running {
            self.finish_attempt(stage, false, cx);
        }
        // A barrier stage cannot run in part.
        if self.shapes.is_barrier(cx.model.workload.shuffles[input].rdd) {
            self.map_outputs.forget_shuffle(input, cx);
        }
        if self.stage(stage).spec.barrier {
            self.discard_barrier_output(stage, scheduler, cx);
        }
        if out_of_attempts {
            self.abort_stage(stage, JobFailure::StageAttempts(stage), scheduler, cx);
        } else {
            self.resubmit_soon(stage, task.id, cx);
            self.failed_stages.extend(map_stage);
        }
    }

    fn barrier_failed(&mut self, stage: StageId, task: TaskId, scheduler: &mut TaskScheduler, cx: &mut Context) {
        self.kill_stage(stage, TaskSetOutcome::Failed, scheduler, cx);
        self.finish_attempt(stage, false, cx);
        if self.count_failed_attempt(stage) {
            return self.abort_stage(stage, JobFailure::StageAttempts(stage), scheduler, cx);
        }
        self.discard_barrier_output(stage, scheduler, cx);
        self.resubmit_soon(stage, task, cx);
    }

    /// Results that were handed over cannot be taken back, so a barrier result stage fails its job.
    fn discard_barrier_output(&mut self, stage: StageId, scheduler: &mut TaskScheduler, cx: &mut Context) {
        match self.stage(stage).spec.shuffle {
            Some(shuffle) => self.map_outputs.forget_shuffle(shuffle, cx),
            None => self.abort_stage(stage, JobFailure::BarrierFailed(stage), scheduler, cx),
        }
    }

    /// True if the stage may not be tried again.
    fn count_failed_attempt(&mut self, stage: StageId) -> bool {
        let (in_a_row, in_all) = (self.max_consecutive_attempts, self.max_attempts);
        let state = self.stage_mut(stage);
        state.failed_attempts.insert(state.latest_attempt);
        state.failed_attempts.len() >= in_a_row as usize || state.next_attempt >= in_all
    }

    fn resubmit_soon(&mut self, stage: StageId, task: TaskId, cx: &mut Context) {
        if self.failed_stages.insert(stage) {
            cx.set_timer(cx.now + RESUBMIT_DELAY, DriverTimer::Resubmit(task));
        }
    }
}
