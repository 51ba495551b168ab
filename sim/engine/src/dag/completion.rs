//! What a task's end means for its stage (`handleTaskCompletion`).

use stagesim_model::Ms;

use super::DagScheduler;
use super::submit::Step;
use crate::agenda::{DriverTimer, Event};
use crate::allocation::Heard;
use crate::scheduler::TaskScheduler;
use crate::world::World;
use crate::{JobFailure, Outcome, StageId, TaskId, TaskSetOutcome, Trigger};

/// Failed stages wait this long, so that one resubmission answers a burst of failures (`RESUBMIT_TIMEOUT`).
const RESUBMIT_DELAY: Ms = 200;

impl DagScheduler {
    #[inline(always)]
    pub(crate) fn task_succeeded(&mut self, task: TaskId, scheduler: &mut TaskScheduler, world: &mut World) {
        (self.trigger, self.cause) = (Trigger::Task(task), Some(task));
        world.announce(Heard::TaskEnded(task, Outcome::Success));
        let attempt = &world.trace.tasks[task];
        let (partition, executor, run) =
            (attempt.partition, attempt.executor, &world.trace.task_sets[attempt.task_set]);
        let stage = run.stage;
        let Some(state) = self.stages[stage].as_deref_mut() else { return };
        if run.attempt < state.latest_attempt {
            self.outbox.completed.push((stage, partition));
        }
        let is_news = state.set_pending(partition, false);
        if is_news && scheduler.pools.counts_work() {
            state.jobs.iter().for_each(|job| scheduler.pools.add_work(*job, -state.mean_work_ms));
        }
        let is_last = state.pending_count == 0;
        if let Some(shuffle) = state.shuffle {
            world.outputs.register(shuffle, partition, executor);
            if is_last && state.is_running && !state.is_merging {
                self.maps_done(stage, task, scheduler, world);
            }
        } else if is_last && is_news {
            self.result_done(stage, scheduler, world);
        }
    }

    fn maps_done(&mut self, stage: StageId, task: TaskId, scheduler: &mut TaskScheduler, world: &mut World) {
        match world.model.costs.merge_delay {
            0 => self.advance(Step::Complete(stage), scheduler, world),
            delay => {
                self.state(stage).is_merging = true;
                world.plan_in(delay, Event::Driver(DriverTimer::Merged(stage, task)));
            }
        }
    }

    pub(super) fn merges_finalized(&mut self, stage: StageId, scheduler: &mut TaskScheduler, world: &mut World) {
        if self.stages[stage].as_ref().is_some_and(|state| state.is_merging) {
            self.advance(Step::Complete(stage), scheduler, world);
        }
    }

    fn result_done(&mut self, stage: StageId, scheduler: &mut TaskScheduler, world: &mut World) {
        self.finish_attempt(stage, true, world);
        for job in self.state(stage).last_of.clone() {
            self.stop_stages_of(job, scheduler, world);
            self.kill_stage(stage, TaskSetOutcome::Success, scheduler, world);
            self.end_job(job, None, world);
        }
    }

    /// The task scheduler retries an ordinary failure by itself.
    pub(super) fn task_failed(&mut self, task: TaskId, scheduler: &mut TaskScheduler, world: &mut World) {
        let outcome = world.trace.tasks[task].outcome;
        world.announce(Heard::TaskEnded(task, outcome));
        match self.stage_if_current(task, world) {
            Some(stage) if outcome == Outcome::FetchFailed => self.fetch_failed(stage, task, scheduler, world),
            Some(stage) if world.trace.stages[stage].barrier => self.barrier_failed(stage, task, scheduler, world),
            _ => {}
        }
    }

    pub(super) fn output_lost(&mut self, task: TaskId, scheduler: &mut TaskScheduler, world: &mut World) {
        world.announce(Heard::TaskEnded(task, Outcome::Lost));
        let attempt = &world.trace.tasks[task];
        if let Some(state) = &mut self.stages[world.trace.task_sets[attempt.task_set].stage] {
            state.set_pending(attempt.partition, true);
        }
        if let Some(stage) = self.stage_if_current(task, world).filter(|stage| world.trace.stages[*stage].barrier) {
            self.barrier_failed(stage, task, scheduler, world);
        }
    }

    /// The task's stage, unless a later attempt of it has begun or no job needs it.
    fn stage_if_current(&self, task: TaskId, world: &World) -> Option<StageId> {
        let run = &world.trace.task_sets[world.trace.tasks[task].task_set];
        self.stages[run.stage].as_ref().filter(|state| state.latest_attempt == run.attempt).map(|_| run.stage)
    }

    fn fetch_failed(&mut self, stage: StageId, task: TaskId, scheduler: &mut TaskScheduler, world: &mut World) {
        let input = world.missing_inputs[&task];
        let map_stage = self.stage_of[input];
        let out_of_attempts = self.count_failed_attempt(stage);
        if self.state(stage).is_running {
            self.finish_attempt(stage, false, world);
        }
        // A barrier stage cannot run in part.
        if self.shapes.is_barrier(world.model.workload.shuffles[input].rdd) {
            world.outputs.forget_shuffle(input);
        }
        if world.trace.stages[stage].barrier {
            self.discard_barrier_output(stage, scheduler, world);
        }
        if out_of_attempts {
            self.abort_stage(stage, JobFailure::StageAttempts(stage), scheduler, world);
        } else {
            self.resubmit_soon(stage, task, world);
            self.failed_stages.extend(map_stage);
        }
    }

    fn barrier_failed(&mut self, stage: StageId, task: TaskId, scheduler: &mut TaskScheduler, world: &mut World) {
        self.kill_stage(stage, TaskSetOutcome::Failed, scheduler, world);
        self.finish_attempt(stage, false, world);
        if self.count_failed_attempt(stage) {
            return self.abort_stage(stage, JobFailure::StageAttempts(stage), scheduler, world);
        }
        self.discard_barrier_output(stage, scheduler, world);
        self.resubmit_soon(stage, task, world);
    }

    /// Results that were handed over cannot be taken back, so a barrier result stage fails its job.
    fn discard_barrier_output(&mut self, stage: StageId, scheduler: &mut TaskScheduler, world: &mut World) {
        match world.trace.stages[stage].shuffle {
            Some(shuffle) => world.outputs.forget_shuffle(shuffle),
            None => self.abort_stage(stage, JobFailure::BarrierFailed(stage), scheduler, world),
        }
    }

    /// True if the stage may not be tried again.
    fn count_failed_attempt(&mut self, stage: StageId) -> bool {
        let (in_a_row, in_all) = (self.max_consecutive_attempts, self.max_attempts);
        let state = self.state(stage);
        state.failed_attempts.insert(state.latest_attempt);
        state.failed_attempts.len() >= in_a_row as usize || state.next_attempt >= in_all
    }

    fn resubmit_soon(&mut self, stage: StageId, task: TaskId, world: &mut World) {
        if self.failed_stages.insert(stage) {
            world.plan_in(RESUBMIT_DELAY, Event::Driver(DriverTimer::Resubmit(task)));
        }
    }
}
