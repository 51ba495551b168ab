//! Submitting stages, parents first.

use rustc_hash::FxHashSet;
use stagesim_model::{JobTarget, Parent, RddId, ShuffleId, limits};

use super::DagScheduler;
use crate::allocation::Heard;
use crate::data::{KnownWork, Preferences};
use crate::scheduler::{NewTaskSet, TaskScheduler, TaskSetSpec};
use crate::world::World;
use crate::{JobFailure, JobId, StageId};

/// Spark's recursion, spelled out for lineages that are thousands of shuffles deep.
pub(super) enum Step {
    Submit(StageId),
    /// Its missing parents have been submitted.
    Wait(StageId),
    /// A map stage has no task left to run.
    Complete(StageId),
}

impl DagScheduler {
    pub(super) fn advance(&mut self, first: Step, scheduler: &mut TaskScheduler, world: &mut World) {
        let mut steps = vec![first];
        while let Some(step) = steps.pop() {
            let (Step::Submit(stage) | Step::Wait(stage) | Step::Complete(stage)) = step;
            let Some(state) = &mut self.stages[stage] else { continue };
            match step {
                Step::Submit(_) => self.submit(stage, &mut steps, scheduler, world),
                Step::Wait(_) => state.is_waiting = true,
                Step::Complete(_) => self.complete_map_stage(stage, &mut steps, world),
            }
        }
    }

    pub(super) fn resubmit_failed_stages(&mut self, scheduler: &mut TaskScheduler, world: &mut World) {
        let mut stages: Vec<_> = std::mem::take(&mut self.failed_stages).into_iter().collect();
        stages.sort_by_key(|stage| world.trace.stages[*stage].first_job);
        stages.into_iter().for_each(|stage| self.advance(Step::Submit(stage), scheduler, world));
    }

    fn submit(&mut self, stage: StageId, steps: &mut Vec<Step>, scheduler: &mut TaskScheduler, world: &mut World) {
        let Some(state) = &self.stages[stage] else { return };
        let Some(&job) = state.jobs.iter().find(|job| self.active_jobs.contains(job)) else {
            return self.abort_stage(stage, JobFailure::Cancelled, scheduler, world);
        };
        if state.is_waiting || state.is_running || self.failed_stages.contains(&stage) {
            return;
        }
        if state.next_attempt >= self.max_attempts {
            return self.abort_stage(stage, JobFailure::StageAttempts(stage), scheduler, world);
        }
        let missing = self.missing_parents(stage, world);
        if !missing.is_empty() {
            steps.push(Step::Wait(stage));
            steps.extend(missing.into_iter().rev().map(Step::Submit));
        } else if !self.make_task_set(stage, job, world) {
            steps.push(Step::Complete(stage));
        }
    }

    /// By id. A parent that is passed over for its output starts at attempt 1 if it must run later, as in Spark.
    fn missing_parents(&mut self, stage: StageId, world: &World) -> Vec<StageId> {
        let mut missing = Vec::new();
        for shuffle in Reads::of(world.trace.stages[stage].rdd, world).shuffles {
            let Some(parent) = self.stage_of[shuffle] else { continue };
            let state = self.state(parent);
            if world.outputs.is_complete(shuffle) && !state.is_merging {
                state.next_attempt = state.next_attempt.max(1);
            } else {
                missing.push(parent);
            }
        }
        missing.sort_unstable();
        missing.dedup();
        missing
    }

    /// Starts an attempt of the stage (`submitMissingTasks`). False if it has nothing to run.
    fn make_task_set(&mut self, stage: StageId, job: JobId, world: &mut World) -> bool {
        let workload = &world.model.workload;
        let (rdd, shuffle) = (world.trace.stages[stage].rdd, world.trace.stages[stage].shuffle);
        let state = self.state(stage);
        let partitions = match shuffle {
            Some(shuffle) => {
                let missing = world.outputs.missing_maps(shuffle);
                state.pending = vec![false; workload.rdds[rdd].partitions as usize];
                missing.iter().for_each(|partition| state.pending[*partition as usize] = true);
                state.pending_count = missing.len() as u32;
                missing
            }
            None => {
                let is_pending = |partition: &u32| state.pending[*partition as usize];
                match &workload.jobs[world.trace.jobs[job].spec].target {
                    JobTarget::Result { partitions: Some(some), .. } => {
                        some.iter().copied().filter(is_pending).collect()
                    }
                    _ if state.pending_count as usize == state.pending.len() => (0..state.pending_count).collect(),
                    _ => (0..workload.rdds[rdd].partitions).filter(is_pending).collect(),
                }
            }
        };
        let (attempt, need) = (state.next_attempt, state.need);
        (state.is_running, state.latest_attempt, state.next_attempt) = (true, attempt, attempt + 1);
        world.announce(Heard::StageSubmitted { stage, attempt, tasks: partitions.len() as u32, profile: need.profile });
        if partitions.is_empty() {
            return false;
        }
        self.tasks_made += partitions.len() as u64;
        if self.tasks_made > limits::TASKS {
            world.refuse_more_tasks();
            return true;
        }
        let shape = self.shapes.of(rdd, workload);
        let preferences = Preferences::of(rdd, &shape.pipeline, &partitions, world);
        let work = KnownWork::of(&shape.pipeline, &partitions, workload);
        let spec = TaskSetSpec { stage, rdd, is_map: shuffle.is_some(), is_barrier: self.shapes.is_barrier(rdd), need };
        let trigger = self.trigger;
        self.outbox.task_sets.push(NewTaskSet { spec, attempt, job, trigger, partitions, preferences, work });
        true
    }

    /// `processShuffleMapStageCompletion`: output may have been lost while the stage ran, and then it runs again.
    fn complete_map_stage(&mut self, stage: StageId, steps: &mut Vec<Step>, world: &mut World) {
        self.finish_attempt(stage, true, world);
        if world.trace.stages[stage].shuffle.is_some_and(|shuffle| !world.outputs.is_complete(shuffle)) {
            return steps.push(Step::Submit(stage));
        }
        let mut children = std::mem::take(&mut self.state(stage).children);
        children.retain(|child| self.stages[*child].is_some());
        self.state(stage).children.clone_from(&children);
        for job in self.state(stage).last_of.clone() {
            self.end_job(job, None, world);
        }
        children
            .retain(|child| self.stages[*child].as_mut().is_some_and(|child| std::mem::take(&mut child.is_waiting)));
        children.sort_by_key(|child| world.trace.stages[*child].first_job);
        steps.extend(children.into_iter().rev().map(Step::Submit));
    }

    /// The work of the tasks that the job needs and nobody has done, as policies see it.
    pub(super) fn estimate_work(&mut self, last: StageId, world: &World) -> f64 {
        let (mut total, mut stack, mut seen) = (0.0, vec![last], FxHashSet::default());
        while let Some(stage) = stack.pop() {
            let spec = &world.trace.stages[stage];
            let tasks = spec.shuffle.map_or(spec.partitions, |shuffle| world.outputs.missing_count(shuffle));
            if tasks > 0 && seen.insert(stage) {
                let reads = Reads::of(spec.rdd, world);
                let mean = self.shapes.mean_work_ms(spec.rdd, &reads.cached, &world.model.workload);
                self.state(stage).mean_work_ms = mean;
                total += mean * f64::from(tasks);
                stack.extend(reads.shuffles.into_iter().filter_map(|shuffle| self.stage_of[shuffle]));
            }
        }
        total
    }
}

/// Where a stage's input comes from just now. Only an RDD that is cached in full hides its parents.
#[derive(Default)]
struct Reads {
    shuffles: Vec<ShuffleId>,
    cached: Vec<RddId>,
}

impl Reads {
    fn of(last: RddId, world: &World) -> Self {
        let (mut reads, mut stack, mut seen) = (Self::default(), vec![last], FxHashSet::default());
        while let Some(id) = stack.pop() {
            let rdd = &world.model.workload.rdds[id];
            if world.cache.cached_partitions(id) == rdd.partitions {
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
