//! What follows when attempts end: by themselves, by a kill, or with their executor.

use super::TaskScheduler;
use super::lineup::Offer;
use crate::application::context::{Context, DagEvent, TaskAttempt};
use crate::application::task_set_manager::Life;
use crate::application::task_set_manager::exclude_list::TaskSetExcludelist;
use crate::messages::{ExecutionRequest, TaskResult};
use crate::rounds::RoundCause;
use crate::trace::{ExecutorId, JobFailure, Outcome, StageId, TaskId, TaskSetOutcome};

const LIVE: &str = "a task set lives until its last attempt is handled";

impl TaskScheduler {
    /// The slot is freed, then the executor is offered alone, and only then is the result handled.
    pub(crate) fn status_update(&mut self, result: TaskResult) {
        let executor = self.free_slot(result.task);
        if self.executors.accepts(executor) {
            self.ask_for_round(Offer::One(executor));
        } else if self.executors.is_idle(executor) {
            self.drained = Some(executor);
        }
        self.unhandled_result = Some(result);
    }

    pub(crate) fn task_progress(&mut self, task: TaskId, records_per_second: f64) {
        if let Some(speculation) = &mut self.sets[self.attempts[task].task_set].as_mut().expect(LIVE).speculation {
            speculation.task_progress(task, records_per_second);
        }
    }

    #[inline(always)]
    fn free_slot(&mut self, task: TaskId) -> ExecutorId {
        debug_assert!(self.attempts[task].is_running, "an attempt ends once");
        self.attempts[task].is_running = false;
        let info = self.attempts[task];
        let demand = self.set(info.task_set).spec.need.demand;
        let gpus = if demand.gpus.0 > 0 { self.gpu_claims.remove(&task) } else { None };
        self.executors.give_back(info.executor, demand, gpus);
        self.pools.task_ended(info.task_set, demand.cpus);
        self.running_tasks -= 1;
        info.executor
    }

    /// Returns the attempt if it succeeded, for the caller to pass on to the DAG scheduler.
    pub(crate) fn handle_result(&mut self, result: TaskResult, cx: &mut Context) -> Option<TaskAttempt> {
        if result.outcome == Outcome::Success {
            let id = self.attempts[result.task].task_set;
            let set = self.sets[id].as_mut().expect(LIVE);
            let attempt = set.handle_successful_task(result.task, &mut self.attempts, cx);
            set.watch(&mut self.watch_list, cx);
            if set.all_succeeded() || set.life == Life::Zombie {
                self.retire(id, TaskSetOutcome::Success, cx);
            }
            return Some(attempt);
        }
        if self.handle_failed_task(result, result.outcome == Outcome::Failed, cx) {
            self.revive_offers(RoundCause::TaskFailed(result.task));
        }
        None
    }

    /// True if the task now waits for another slot. A failure that `counts` goes towards `maxFailures` and exclusion.
    #[inline(never)]
    fn handle_failed_task(&mut self, result: TaskResult, counts: bool, cx: &mut Context) -> bool {
        let (TaskResult { task, outcome, missing_input }, info) = (result, self.attempts[result.task]);
        let (id, index, set) = (info.task_set, info.index, self.sets[info.task_set].as_mut().expect(LIVE));
        set.running -= 1;
        set.update(index, |task| task.copies = task.copies.saturating_sub(1));
        set.watch(&mut self.watch_list, cx);
        cx.post(DagEvent::Failed(set.describe(task, &self.attempts), outcome, missing_input));
        if outcome == Outcome::FetchFailed {
            // The task is not at fault, and a later attempt of the stage will run it.
            set.update(index, |task| task.succeeded = true);
        }
        if outcome == Outcome::FetchFailed || set.spec.is_barrier || set.life == Life::Zombie {
            self.retire(id, TaskSetOutcome::Failed, cx);
            return false;
        }
        if counts {
            if let Some(rules) = self.rules.exclusion {
                let list = set.exclude_list.get_or_insert_with(|| Box::new(TaskSetExcludelist::new(rules)));
                list.record_failure(id, index, self.executors.site(info.executor), cx);
                self.has_exclusions = true;
            }
            if set.record_failure(index) >= self.rules.max_failures {
                cx.post(DagEvent::Abort(JobFailure::TaskFailures(set.spec.stage), set.spec.stage, Some(task)));
                self.retire(id, TaskSetOutcome::Aborted, cx);
                return false;
            }
        }
        if set.task(index).succeeded {
            return false;
        }
        set.queue_again(index, &cx.model.cluster);
        self.reconsider(id);
        true
    }

    /// An earlier attempt of the stage has completed the partition, so the current one need not.
    pub(crate) fn partition_completed(&mut self, stage: StageId, partition: u32, cx: &mut Context) {
        for id in self.task_sets_of(stage) {
            let set = self.sets[id].as_mut().expect(LIVE);
            let Some(index) = set.index_of(partition).filter(|_| set.life != Life::Zombie) else { continue };
            set.record_success(index);
            if set.all_succeeded() {
                self.retire(id, TaskSetOutcome::Success, cx);
            } else {
                self.reconsider(id);
            }
        }
    }

    /// Kills the running tasks of all the stage's attempts.
    pub(crate) fn kill_all_task_attempts(&mut self, stage: StageId, outcome: TaskSetOutcome, cx: &mut Context) {
        for id in self.task_sets_of(stage) {
            let running = self.set(id).attempts(&self.attempts, |info| info.is_running);
            running.into_iter().for_each(|task| cx.tell_execution(ExecutionRequest::Kill(task)));
            self.retire(id, outcome, cx);
        }
    }

    /// Its running tasks are lost. If its map output is too, the tasks that wrote it run again.
    pub(crate) fn executor_lost(
        &mut self,
        executor: ExecutorId,
        loses_output: bool,
        is_to_blame: impl Fn(TaskId) -> bool,
        cx: &mut Context,
    ) {
        self.executors.remove(executor);
        let was_busy = !self.executors.is_idle(executor);
        let mut sets = self.live_sets();
        self.pools.sort_by_pool(&mut sets);
        for id in sets {
            let set = self.sets[id].as_mut().expect(LIVE);
            let reruns_maps = loses_output && set.spec.is_map && set.life != Life::Zombie;
            let matters = reruns_maps || (was_busy && set.running > 0);
            let there = if matters { set.attempts(&self.attempts, |info| info.executor == executor) } else { vec![] };
            let (running, ended): (Vec<_>, Vec<_>) = there.into_iter().partition(|id| self.attempts[*id].is_running);
            ended.into_iter().filter(|_| reruns_maps).for_each(|task| set.output_lost(task, &self.attempts, cx));
            set.watch(&mut self.watch_list, cx);
            for task in running {
                cx.tell_execution(ExecutionRequest::Lost(task));
                self.free_slot(task);
                self.handle_failed_task(
                    TaskResult { task, outcome: Outcome::Lost, missing_input: None },
                    is_to_blame(task),
                    cx,
                );
            }
            self.recompute_levels(id);
        }
        debug_assert!(self.executors.is_idle(executor), "no attempt outlives its executor");
        if let Some(health) = &mut self.health {
            health.executor_removed(executor);
        }
        self.revive_offers(RoundCause::ExecutorLost(executor));
    }
}
