//! What follows when attempts end: by themselves, by a kill, or with their executor.

use super::TaskScheduler;
use super::exclusion::Exclusions;
use super::task_set::{Life, TaskSet};
use crate::dag::DagEvent;
use crate::world::World;
use crate::{ExecutorId, JobFailure, Outcome, StageId, TaskId, TaskSetId, TaskSetOutcome};

impl TaskScheduler<'_> {
    /// The end is recorded, then the executor is offered alone, and only then is the result handled.
    /// True if the attempt succeeded, which the caller passes on to the DAG scheduler.
    #[inline(always)]
    pub(crate) fn task_ended(&mut self, task: TaskId, world: &mut World) -> bool {
        let outcome = world.attempts[task].fate;
        let (id, executor) = self.close(task, outcome, world);
        if world.executors.accepts(executor) {
            self.offer(executor, world);
        }
        if outcome == Outcome::Success {
            self.handle_success(id, task, world);
        } else if self.handle_failure(id, task, world) {
            self.revive(world);
        }
        outcome == Outcome::Success
    }

    #[inline(always)]
    fn close(&mut self, task: TaskId, outcome: Outcome, world: &mut World) -> (TaskSetId, ExecutorId) {
        let attempt = &mut world.trace.tasks[task];
        (attempt.finish, attempt.outcome) = (world.now, outcome);
        let (id, executor) = (attempt.task_set, attempt.executor);
        self.launcher.ended(task, world);
        let demand = live(&mut self.sets, id).spec.need.demand;
        world.executors.free_cores(executor, demand.cpus);
        if demand.gpus.0 > 0 {
            world.executors.free_gpus(executor, demand.gpus, &self.gpu_claims.remove(&task).unwrap_or_default());
        }
        self.pools.task_ended(id, demand.cpus);
        self.running -= 1;
        (id, executor)
    }

    #[inline(always)]
    fn handle_success(&mut self, id: TaskSetId, task: TaskId, world: &mut World) {
        let (set, state) = (live(&mut self.sets, id), world.attempts[task]);
        set.running -= 1;
        if let Some(speculation) = &mut set.speculation {
            let attempt = &world.trace.tasks[task];
            let records = world.model.workload.rdds[set.spec.rdd].records.at(attempt.partition);
            speculation.task_succeeded(attempt.finish - attempt.launch, records);
            set.watch(&mut self.watch_list, world);
        }
        let latest = set.task(state.index).latest_attempt().unwrap_or(task);
        if latest != task || state.previous != task {
            kill_other_copies(latest, world);
        }
        set.record_success(state.index);
        if set.all_succeeded() || set.life == Life::Zombie {
            self.retire(id, TaskSetOutcome::Success, world);
        }
    }

    /// True if the task now waits for another slot.
    #[inline(never)]
    fn handle_failure(&mut self, id: TaskSetId, task: TaskId, world: &mut World) -> bool {
        let (set, index, attempt) = (live(&mut self.sets, id), world.attempts[task].index, world.trace.tasks[task]);
        set.running -= 1;
        set.update(index, |task| task.copies = task.copies.saturating_sub(1));
        set.watch(&mut self.watch_list, world);
        world.dag_events.push_back(DagEvent::Failed(task));
        if attempt.outcome == Outcome::FetchFailed {
            // The task is not at fault, and a later attempt of the stage will run it.
            set.update(index, |task| task.succeeded = true);
        }
        if attempt.outcome == Outcome::FetchFailed || set.spec.is_barrier || set.life == Life::Zombie {
            self.retire(id, TaskSetOutcome::Failed, world);
            return false;
        }
        if attempt.outcome == Outcome::Failed {
            if let Some(rules) = self.rules.exclusion {
                let exclusions = set.exclusions.get_or_insert_with(|| Box::new(Exclusions::new(rules)));
                exclusions.record_failure(id, index, world.executors.site(attempt.executor), world);
                self.has_exclusions = true;
            }
            if set.record_failure(index) >= self.rules.max_failures {
                let stage = set.spec.stage;
                world.dag_events.push_back(DagEvent::Abort(JobFailure::TaskFailures(stage), stage, Some(task)));
                self.retire(id, TaskSetOutcome::Aborted, world);
                return false;
            }
        }
        if set.task(index).succeeded {
            return false;
        }
        set.queue_again(index, &world.model.cluster);
        self.reconsider(id);
        true
    }

    pub(super) fn abort(&mut self, id: TaskSetId, why: fn(StageId) -> JobFailure, world: &mut World) {
        let stage = world.trace.task_sets[id].stage;
        world.dag_events.push_back(DagEvent::Abort(why(stage), stage, None));
        self.retire(id, TaskSetOutcome::Aborted, world);
    }

    /// An earlier attempt of the stage has completed the partition, so the current one need not.
    pub(crate) fn partition_completed(&mut self, stage: StageId, partition: u32, world: &mut World) {
        for id in self.task_sets_of(stage) {
            let set = live(&mut self.sets, id);
            let Some(index) = set.index_of(partition).filter(|_| set.life != Life::Zombie) else { continue };
            set.record_success(index);
            if set.all_succeeded() {
                self.retire(id, TaskSetOutcome::Success, world);
            } else {
                self.reconsider(id);
            }
        }
    }

    /// Kills the running tasks of all the stage's attempts (`killAllTaskAttempts`).
    pub(crate) fn kill_stage(&mut self, stage: StageId, outcome: TaskSetOutcome, world: &mut World) {
        for id in self.task_sets_of(stage) {
            for task in live(&mut self.sets, id).attempts(world, |task| world.is_running(task)) {
                world.kill(task);
            }
            self.retire(id, outcome, world);
        }
    }

    /// Its running tasks are lost. If its map output is too, the tasks that wrote it run again.
    pub(crate) fn executor_lost(&mut self, executor: ExecutorId, loses_output: bool, world: &mut World) {
        let was_busy = !world.executors.is_idle(executor);
        for id in self.live_sets() {
            let set = live(&mut self.sets, id);
            let reruns_maps = loses_output && set.spec.is_map && set.life != Life::Zombie;
            let is_there = |task| world.trace.tasks[task].executor == executor;
            let attempts =
                if reruns_maps || (was_busy && set.running > 0) { set.attempts(world, is_there) } else { Vec::new() };
            let (running, ended): (Vec<_>, Vec<_>) = attempts.into_iter().partition(|task| world.is_running(*task));
            ended.into_iter().filter(|_| reruns_maps).for_each(|task| run_again(set, task, world));
            set.watch(&mut self.watch_list, world);
            for task in running {
                self.close(task, Outcome::Lost, world);
                self.handle_failure(id, task, world);
            }
            self.recompute_levels(id, world);
        }
        if let Some(health) = &mut self.health {
            health.executor_removed(executor);
        }
    }
}

#[cold]
fn kill_other_copies(latest: TaskId, world: &mut World) {
    for other in world.attempts_back_from(latest).filter(|other| world.is_running(*other)).collect::<Vec<_>>() {
        world.attempts[other].beaten = true;
        world.kill(other);
    }
}

/// Spark does this for any ended attempt on the lost executor whose task has succeeded, there or elsewhere.
fn run_again(set: &mut TaskSet, task: TaskId, world: &mut World) {
    let state = world.attempts[task];
    if set.task(state.index).succeeded && !state.beaten {
        set.update(state.index, |task| (task.succeeded, task.copies) = (false, task.copies.saturating_sub(1)));
        set.queue_again(state.index, &world.model.cluster);
        world.dag_events.push_back(DagEvent::OutputLost(task));
    }
}

#[inline]
fn live(sets: &mut super::TaskSets, id: TaskSetId) -> &mut TaskSet {
    sets[id].as_mut().expect("a task set lives until its last attempt is handled")
}
