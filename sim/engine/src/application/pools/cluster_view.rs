//! What a policy may see of the whole application.

use rustc_hash::FxHashSet;
use stagesim_model::{Job, Ms, Workload};

use super::stage_view::task_times;
use super::tree::Tree;

/// The cluster at the start of the offer round.
#[derive(Clone, Copy)]
pub struct ClusterView<'a> {
    pub(super) tree: &'a Tree,
}

impl<'a> ClusterView<'a> {
    /// The simulated time. A policy that reads it is asked again at every instant, which is slower.
    pub fn now_ms(&self) -> Ms {
        self.tree.watched.time.set(true);
        self.tree.now
    }

    /// The cores of all executors that are there now.
    pub fn live_cores(&self) -> u64 {
        self.tree.watched.cores.set(true);
        self.tree.live_cores
    }

    /// Those of them that no task holds.
    pub fn free_cores(&self) -> f64 {
        self.tree.watched.free_cores.set(true);
        self.tree.free_cores.amount()
    }

    /// How many jobs have stages left to run.
    pub fn active_jobs(&self) -> u32 {
        self.tree.watched.jobs.set(true);
        self.tree.ledger.active_jobs
    }

    /// For an oracle: the jobs that have not been submitted, earliest first.
    pub fn coming_jobs(&self) -> Vec<ComingJob<'a>> {
        self.tree.watched.jobs.set(true);
        let (workload, submitted) = (&*self.tree.model.workload, self.tree.jobs.iter().map(|job| job.spec));
        let submitted: FxHashSet<_> = submitted.collect();
        let coming = workload.jobs.entries().filter(|(index, _)| !submitted.contains(index));
        let mut jobs: Vec<_> = coming.map(|(_, job)| ComingJob { workload, job }).collect();
        jobs.sort_by_key(ComingJob::earliest_ms);
        jobs
    }
}

/// A job that has not been submitted.
#[derive(Clone, Copy)]
pub struct ComingJob<'a> {
    workload: &'a Workload,
    job: &'a Job,
}

impl<'a> ComingJob<'a> {
    /// Its name in the scenario.
    pub fn name(&self) -> &'a str {
        &self.job.name
    }

    /// The pool that it will ask for.
    pub fn pool(&self) -> &'a str {
        self.job.pool()
    }

    /// Its `at`. A job that comes after others also waits for them to end.
    pub fn earliest_ms(&self) -> Ms {
        self.job.at
    }

    /// The cost of all partitions of all its stages, if nothing is cached or skipped.
    pub fn work_ms(&self) -> f64 {
        let workload = self.workload;
        let (mut total, mut stack, mut seen) = (0.0, vec![workload.last_rdd(self.job)], FxHashSet::default());
        while let Some(last) = stack.pop() {
            total += task_times(last, workload).into_iter().map(|ms| ms as f64).sum::<f64>();
            let parents = workload.pipeline(last).into_iter().flat_map(|id| &workload.rdds[id].parents);
            let shuffles = parents.filter_map(|parent| parent.shuffle()).filter(|shuffle| seen.insert(*shuffle));
            stack.extend(shuffles.map(|shuffle| workload.shuffles[shuffle].rdd));
        }
        total
    }
}
