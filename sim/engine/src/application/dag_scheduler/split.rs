//! Making a job's stages, so that each gets the id that Spark gives it.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;
use stagesim_model::{RddId, ShuffleId, limits};

use super::{DagScheduler, StageState};
use crate::application::context::Context;
use crate::application::resource_profile_manager::Need;
use crate::application::task_scheduler::TaskScheduler;
use crate::messages::{Message, Record};
use crate::trace::{JobId, Stage, StageId};

/// Why Spark makes no stages of a job.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Refusal {
    ProfileConflict,
    BarrierWhileDynamic,
    /// The only one that time can cure.
    TooFewSlots,
    BarrierShape,
    TooManyStages,
}

impl Refusal {
    pub(super) fn reason(self) -> &'static str {
        match self {
            Self::ProfileConflict => {
                "a stage has several resource profiles, and spark.scheduler.resource.profileMergeConflicts is off"
            }
            Self::BarrierWhileDynamic => "a barrier stage cannot run under dynamic allocation",
            Self::TooFewSlots => "a barrier stage has more tasks than the cluster has slots",
            Self::BarrierShape => "a barrier stage runs only some partitions, holds a union or joins two barriers",
            Self::TooManyStages => "the run has too many stages",
        }
    }
}

/// Spark's recursion, spelled out for lineages that are thousands of shuffles deep.
enum Creation {
    /// Makes the shuffle's stage if it has none, after those of its ancestors.
    WithAncestors(ShuffleId),
    /// Makes the shuffle's stage if it has none, after those of its parents.
    WithParents(ShuffleId),
    Add(ShuffleId, Need),
}

impl DagScheduler {
    pub(super) fn result_stage(
        &mut self,
        rdd: RddId,
        tasks: u32,
        job: JobId,
        scheduler: &mut TaskScheduler,
        cx: &mut Context,
    ) -> Result<StageId, Refusal> {
        let need = self.check_stage(rdd, tasks, scheduler, cx)?;
        for &shuffle in &self.shapes.of(rdd, &cx.model.workload).shuffles {
            self.map_stage(shuffle, job, scheduler, cx)?;
        }
        self.add_stage(rdd, None, tasks, need, job, cx)
    }

    /// The stage that writes the shuffle for the running jobs (`getOrCreateShuffleMapStage`).
    pub(super) fn map_stage(
        &mut self,
        shuffle: ShuffleId,
        job: JobId,
        scheduler: &mut TaskScheduler,
        cx: &mut Context,
    ) -> Result<StageId, Refusal> {
        if let Some(stage) = self.stage_of[shuffle] {
            return Ok(stage);
        }
        let workload = &cx.model.workload;
        let mut steps = vec![Creation::WithAncestors(shuffle)];
        while let Some(step) = steps.pop() {
            let (Creation::WithAncestors(next) | Creation::WithParents(next) | Creation::Add(next, _)) = step;
            if self.stage_of[next].is_some() {
                continue;
            }
            let rdd = workload.shuffles[next].rdd;
            let tasks = workload.rdds[rdd].partitions;
            match step {
                Creation::WithAncestors(_) => {
                    steps.push(Creation::WithParents(next));
                    steps.extend(self.ancestors_without_stage(rdd, cx).into_iter().map(Creation::WithParents));
                }
                Creation::WithParents(_) => {
                    steps.push(Creation::Add(next, self.check_stage(rdd, tasks, scheduler, cx)?));
                    steps.extend(
                        self.shapes.of(rdd, workload).shuffles.iter().rev().copied().map(Creation::WithAncestors),
                    );
                }
                Creation::Add(_, need) => {
                    self.stage_of[next] = Some(self.add_stage(rdd, Some(next), tasks, need, job, cx)?)
                }
            }
        }
        Ok(self.stage_of[shuffle].expect("the last step made it"))
    }

    /// In the order found. Spark makes their stages in the reverse of it.
    fn ancestors_without_stage(&mut self, rdd: RddId, cx: &Context) -> Vec<ShuffleId> {
        let workload = &cx.model.workload;
        let (mut found, mut stack, mut seen) = (Vec::new(), vec![rdd], FxHashSet::default());
        while let Some(rdd) = stack.pop() {
            if seen.insert(rdd) {
                let shape = self.shapes.of(rdd, workload);
                for &shuffle in shape.shuffles.iter().filter(|shuffle| self.stage_of[**shuffle].is_none()) {
                    found.push(shuffle);
                    stack.push(workload.shuffles[shuffle].rdd);
                }
            }
        }
        found
    }

    fn check_stage(
        &mut self,
        rdd: RddId,
        tasks: u32,
        scheduler: &mut TaskScheduler,
        cx: &Context,
    ) -> Result<Need, Refusal> {
        let (model, workload) = (cx.model, &cx.model.workload);
        let shape = self.shapes.of(rdd, workload);
        let profile = scheduler.profiles.for_stage(&shape.profiles, model).ok_or(Refusal::ProfileConflict)?;
        let need = scheduler.profiles.need(profile);
        if !self.shapes.is_barrier(rdd) {
            Ok(need)
        } else if model.is_dynamic() {
            Err(Refusal::BarrierWhileDynamic)
        } else if u64::from(workload.rdds[rdd].partitions) > scheduler.executors.capacity(&need) {
            Err(Refusal::TooFewSlots)
        } else if !self.shapes.suits_barrier(&shape, tasks, workload) {
            Err(Refusal::BarrierShape)
        } else {
            Ok(need)
        }
    }

    fn add_stage(
        &mut self,
        rdd: RddId,
        shuffle: Option<ShuffleId>,
        partitions: u32,
        need: Need,
        job: JobId,
        cx: &mut Context,
    ) -> Result<StageId, Refusal> {
        if self.stages.len() as u64 >= limits::STAGES {
            let fix = "use fewer jobs or shorter lineages: skipped stages count too";
            cx.send(Message::limit_passed(limits::STAGES, "stages", fix));
            return Err(Refusal::TooManyStages);
        }
        let shape = self.shapes.of(rdd, &cx.model.workload);
        let parents: Vec<StageId> = shape.shuffles.iter().filter_map(|parent| self.stage_of[*parent]).collect();
        let spec = Stage {
            rdd,
            shuffle,
            parents,
            first_job: job,
            partitions,
            barrier: self.shapes.is_barrier(rdd),
            task_cpus: need.demand.cpus,
            needs_more_than_cores: need.demand.gpus.0 > 0
                || (!need.any_executor && !cx.model.workload.profiles.is_empty()),
        };
        let id = self.stages.next_id();
        spec.parents.iter().for_each(|parent| self.stage_mut(*parent).children.push(id));
        cx.record(Record::StageCreated(Box::new(spec.clone())));
        self.stages.push(Some(Box::new(StageState {
            spec,
            need,
            jobs: Vec::new(),
            children: Vec::new(),
            last_of: Vec::new(),
            mean_work_ms: 0.0,
            is_waiting: false,
            is_running: false,
            is_merging: false,
            latest_attempt: 0,
            next_attempt: 0,
            failed_attempts: BTreeSet::new(),
            pending: Vec::new(),
            pending_count: 0,
        })));
        self.claim(id, job);
        Ok(id)
    }

    /// Notes that the job needs the stage and all its ancestors.
    pub(super) fn claim(&mut self, stage: StageId, job: JobId) {
        let mut stack = vec![stage];
        while let Some(stage) = stack.pop() {
            if let Some(state) = &mut self.stages[stage]
                && let Err(position) = state.jobs.binary_search(&job)
            {
                state.jobs.insert(position, job);
                self.stages_of_job.entry(job).or_default().push(stage);
                stack.extend(&state.spec.parents);
            }
        }
    }

    /// Forgets the job's stages that no other job needs. A later job makes new ones for the same shuffles.
    pub(super) fn release(&mut self, job: JobId) {
        for stage in self.stages_of_job.remove(&job).unwrap_or_default() {
            let state = self.stage_mut(stage);
            state.jobs.retain(|other| *other != job);
            state.last_of.retain(|other| *other != job);
            if state.jobs.is_empty() {
                self.stage(stage).spec.shuffle.inspect(|shuffle| self.stage_of[*shuffle] = None);
                self.stages[stage] = None;
                self.failed_stages.remove(&stage);
            }
        }
    }
}
