//! What the DAG scheduler tells the pools, for policies that look at a job's work or stages.

use rustc_hash::FxHashSet;

use super::submit::Reads;
use super::{DagScheduler, StageState};
use crate::application::context::Context;
use crate::application::map_output_tracker::MapOutputTracker;
use crate::application::pools::Pools;
use crate::application::pools::ledger::StageFacts;
use crate::trace::{JobId, StageId};

impl StageState {
    pub(super) fn unfinished_tasks(&self, map_outputs: &MapOutputTracker) -> u32 {
        self.spec.shuffle.map_or(self.pending_count, |shuffle| map_outputs.missing_count(shuffle))
    }
}

impl DagScheduler {
    /// Finds the tasks that a new job needs and nobody has done.
    pub(super) fn show_job(&mut self, job: JobId, last: StageId, pools: &mut Pools, cx: &Context) {
        let (mut total, mut stack, mut seen) = (0.0, vec![last], FxHashSet::default());
        while let Some(stage) = stack.pop() {
            let (rdd, tasks) = (self.stage(stage).spec.rdd, self.stage(stage).unfinished_tasks(&self.map_outputs));
            if tasks > 0 && seen.insert(stage) {
                let reads = Reads::of(rdd, &cx.model.workload, &self.blocks);
                let mean = self.shapes.mean_work_ms(rdd, &reads.cached, &cx.model.workload);
                self.stage_mut(stage).mean_work_ms = mean;
                total += mean * f64::from(tasks);
                stack.extend(reads.shuffles.into_iter().filter_map(|shuffle| self.stage_of[shuffle]));
            }
        }
        pools.add_work(job, total);
        if pools.keeps_ledger() {
            let mut stages: Vec<_> = seen.into_iter().collect();
            stages.sort_unstable();
            stages.into_iter().for_each(|stage| self.show_stage(stage, pools, cx));
        }
    }

    /// The stage has to run, for the first time or again.
    pub(super) fn show_stage(&self, id: StageId, pools: &mut Pools, cx: &Context) {
        let state = self.stage(id);
        let jobs: Vec<_> = state.jobs.iter().copied().filter(|job| self.active_jobs.contains_key(job)).collect();
        let true_task_ms = match state.mean_work_ms {
            // It was skipped until its output was lost.
            0.0 => {
                let reads = Reads::of(state.spec.rdd, &cx.model.workload, &self.blocks);
                self.shapes.mean_work_ms(state.spec.rdd, &reads.cached, &cx.model.workload)
            }
            mean => mean,
        };
        let (spec, children, unfinished) = (&state.spec, &state.children, state.unfinished_tasks(&self.map_outputs));
        pools.note_stage(StageFacts { id, spec, children, jobs: &jobs, unfinished, true_task_ms });
    }
}
