//! Submitting stages, parents first.

use rustc_hash::FxHashSet;
use stagesim_model::{JobTarget, Parent, RddId, ShuffleId, Workload, limits};

use super::DagScheduler;
use crate::application::block_manager_master::BlockManagerMaster;
use crate::application::context::{Context, ListenerEvent};
use crate::application::task_scheduler::TaskScheduler;
use crate::application::task_set_manager::{TaskSet, TaskSetSpec};
use crate::trace::{JobFailure, JobId, StageId, Trigger};

/// Spark's recursion, spelled out for lineages that are thousands of shuffles deep.
pub(super) enum StageAction {
    Submit(StageId),
    /// Its missing parents have been submitted.
    Wait(StageId),
    /// A map stage has no task left to run.
    Complete(StageId),
}

impl DagScheduler {
    #[inline(never)]
    pub(super) fn advance(&mut self, first: StageAction, scheduler: &mut TaskScheduler, cx: &mut Context) {
        let mut steps = vec![first];
        while let Some(step) = steps.pop() {
            let (StageAction::Submit(stage) | StageAction::Wait(stage) | StageAction::Complete(stage)) = step;
            let Some(state) = &mut self.stages[stage] else { continue };
            match step {
                StageAction::Submit(_) => self.submit(stage, &mut steps, scheduler, cx),
                StageAction::Wait(_) => state.is_waiting = true,
                StageAction::Complete(_) => self.complete_map_stage(stage, &mut steps, cx),
            }
        }
    }

    pub(super) fn resubmit_failed_stages(&mut self, scheduler: &mut TaskScheduler, cx: &mut Context) {
        let mut stages: Vec<_> = std::mem::take(&mut self.failed_stages).into_iter().collect();
        stages.sort_by_key(|stage| self.stages[*stage].as_ref().map(|state| state.spec.first_job));
        stages.into_iter().for_each(|stage| self.advance(StageAction::Submit(stage), scheduler, cx));
    }

    fn submit(
        &mut self,
        stage: StageId,
        steps: &mut Vec<StageAction>,
        scheduler: &mut TaskScheduler,
        cx: &mut Context,
    ) {
        let Some(state) = &self.stages[stage] else { return };
        let Some(&job) = state.jobs.iter().find(|job| self.active_jobs.contains_key(job)) else {
            return self.abort_stage(stage, JobFailure::Cancelled, scheduler, cx);
        };
        if state.is_waiting || state.is_running || self.failed_stages.contains(&stage) {
            return;
        }
        if state.next_attempt >= self.max_attempts {
            return self.abort_stage(stage, JobFailure::StageAttempts(stage), scheduler, cx);
        }
        if scheduler.pools.keeps_ledger() {
            self.show_stage(stage, &mut scheduler.pools, cx);
        }
        let missing = self.missing_parents(stage, cx);
        if !missing.is_empty() {
            steps.push(StageAction::Wait(stage));
            steps.extend(missing.into_iter().rev().map(StageAction::Submit));
        } else if !self.submit_missing_tasks(stage, job, scheduler, cx) {
            steps.push(StageAction::Complete(stage));
        }
    }

    /// By id. A parent that is passed over for its output starts at attempt 1 if it must run later, as in Spark.
    fn missing_parents(&mut self, stage: StageId, cx: &Context) -> Vec<StageId> {
        let mut missing = Vec::new();
        for shuffle in Reads::of(self.stage(stage).spec.rdd, &cx.model.workload, &self.blocks).shuffles {
            let Some(parent) = self.stage_of[shuffle] else { continue };
            let (is_complete, state) = (self.map_outputs.is_complete(shuffle), self.stage_mut(parent));
            if is_complete && !state.is_merging {
                state.next_attempt = state.next_attempt.max(1);
            } else {
                missing.push(parent);
            }
        }
        missing.sort_unstable();
        missing.dedup();
        missing
    }

    /// Starts an attempt of the stage. False if it has nothing to run.
    fn submit_missing_tasks(
        &mut self,
        stage: StageId,
        job: JobId,
        scheduler: &TaskScheduler,
        cx: &mut Context,
    ) -> bool {
        let workload = &cx.model.workload;
        let state = self.stages[stage].as_mut().expect("the stage is still needed");
        let (rdd, shuffle, is_barrier) = (state.spec.rdd, state.spec.shuffle, state.spec.barrier);
        let partitions = match shuffle {
            Some(shuffle) => {
                let missing = self.map_outputs.missing_maps(shuffle);
                state.pending = vec![false; workload.rdds[rdd].partitions as usize];
                missing.iter().for_each(|partition| state.pending[*partition as usize] = true);
                state.pending_count = missing.len() as u32;
                missing
            }
            None => {
                let is_pending = |partition: &u32| state.pending[*partition as usize];
                match &workload.jobs[self.jobs[job]].target {
                    JobTarget::Result { partitions: Some(some), .. } => {
                        some.iter().copied().filter(is_pending).collect()
                    }
                    _ => (0..workload.rdds[rdd].partitions).filter(is_pending).collect(),
                }
            }
        };
        let (attempt, need) = (state.next_attempt, state.need);
        (state.is_running, state.latest_attempt, state.next_attempt) = (true, attempt, attempt + 1);
        cx.announce(|| ListenerEvent::StageSubmitted((stage, attempt), partitions.len() as u32, need.profile));
        if partitions.is_empty() {
            return false;
        }
        self.tasks_made += partitions.len() as u64;
        if self.tasks_made > limits::TASKS {
            cx.refuse_more_tasks();
            return true;
        }
        let preferences = self.preferred_locations(rdd, &partitions, workload, &scheduler.executors);
        let spec = TaskSetSpec { stage, attempt, job, rdd, is_map: shuffle.is_some(), is_barrier, need };
        let trigger = self.trigger.expect("only a job, a task or a resubmission starts a stage");
        // A new job's task sets go in the order made, and others by stage.
        let goes_before = |set: &TaskSet| matches!(trigger, Trigger::Job(_)) || set.spec.stage <= stage;
        self.new_task_sets.insert(
            self.new_task_sets.partition_point(goes_before),
            TaskSet { spec, trigger, partitions, preferences },
        );
        true
    }

    /// `processShuffleMapStageCompletion`: output may have been lost while the stage ran, and then it runs again.
    fn complete_map_stage(&mut self, stage: StageId, steps: &mut Vec<StageAction>, cx: &mut Context) {
        self.finish_attempt(stage, true, cx);
        if self.stage(stage).spec.shuffle.is_some_and(|shuffle| !self.map_outputs.is_complete(shuffle)) {
            return steps.push(StageAction::Submit(stage));
        }
        let mut children = std::mem::take(&mut self.stage_mut(stage).children);
        children.retain(|child| self.stages[*child].is_some());
        self.stage_mut(stage).children.clone_from(&children);
        for job in self.stage_mut(stage).last_of.clone() {
            self.end_job(job, None, cx);
        }
        children
            .retain(|child| self.stages[*child].as_mut().is_some_and(|child| std::mem::take(&mut child.is_waiting)));
        children.sort_by_key(|child| self.stage(*child).spec.first_job);
        steps.extend(children.into_iter().rev().map(StageAction::Submit));
    }
}

/// Where a stage's input comes from just now. Only an RDD that is cached in full hides its parents.
#[derive(Default)]
pub(super) struct Reads {
    pub shuffles: Vec<ShuffleId>,
    pub cached: Vec<RddId>,
}

impl Reads {
    pub(super) fn of(last: RddId, workload: &Workload, blocks: &BlockManagerMaster) -> Self {
        let (mut reads, mut stack, mut seen) = (Self::default(), vec![last], FxHashSet::default());
        while let Some(id) = stack.pop() {
            let rdd = &workload.rdds[id];
            if blocks.cached_partitions(id) == rdd.partitions {
                reads.cached.push(id);
                continue;
            }
            for parent in &rdd.parents {
                match *parent {
                    Parent::Shuffle(shuffle) => reads.shuffles.push(shuffle),
                    Parent::Narrow(rdd) | Parent::Union { rdd, .. } => stack.extend(seen.insert(rdd).then_some(rdd)),
                }
            }
        }
        reads
    }
}
