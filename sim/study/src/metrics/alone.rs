//! Each job's time with the cluster to itself.
//!
//! One more simulation runs the jobs one after another, in the order of their submission. Unlike a simulation of each
//! job apart, it costs no more than the run did, and a job still finds the cache and map output of those before it.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use stagesim_engine::{Catalogue, JobId, Options, Policies, Trace, simulate};
use stagesim_model::{FIFO, IdVec, Job, JobIndex, Key, Model, Ms, ShuffleId, Workload};

use crate::causes::Paths;
use crate::jobs::is_unfinished;
use crate::settings;

/// By job id. Empty if it takes a simulation and that is not allowed or cannot finish.
pub(super) fn times(model: &Model, trace: &Trace, policies: &Policies, may_simulate: bool) -> Vec<Option<Ms>> {
    let mut disturbed = overlapping(trace.jobs.iter().map(|job| (job.submit, job.finish)));
    if !settings::modes_not_in_spark(model).is_empty() {
        // Such a policy may hold a job back on an empty cluster.
        disturbed.fill(true);
    }
    let mut times: IdVec<JobId, _> =
        trace.jobs.map(|job| (job.failure.is_none() && !is_unfinished(model, job)).then_some(job.finish - job.submit));
    if !disturbed.contains(&true) {
        return times.to_vec();
    }
    let order: IdVec<JobIndex, JobId> = trace.jobs.ids().filter(|id| times[*id].is_some()).collect();
    let Some(serial) = may_simulate.then(|| one_by_one(model, trace, &order, policies)).flatten() else {
        return Vec::new();
    };
    let shared = shared_stage_times(trace, &serial);
    for run in serial.jobs.iter().filter(|run| disturbed[order[run.spec].0 as usize]) {
        let id = order[run.spec];
        times[id] = run.failure.is_none().then(|| run.finish - run.submit + shared[id]);
    }
    times.to_vec()
}

/// For spans in the order of their starts, whether each shares some time with another.
pub(super) fn overlapping(spans: impl Iterator<Item = (Ms, Ms)>) -> Vec<bool> {
    let mut overlaps = Vec::new();
    let (mut latest_end, mut latest) = (0, 0);
    for (index, (start, end)) in spans.enumerate() {
        overlaps.push(start < latest_end.min(end));
        overlaps[latest] |= overlaps[index];
        if end > latest_end {
            (latest_end, latest) = (end, index);
        }
    }
    overlaps
}

fn one_by_one(model: &Model, trace: &Trace, order: &IdVec<JobIndex, JobId>, policies: &Policies) -> Option<Trace> {
    let Workload { rdds, shuffles, profiles, jobs, .. } = &*model.workload;
    let jobs = order.entries().map(|(index, id)| {
        let (run, job) = (&trace.jobs[*id], &jobs[trace.jobs[*id].spec]);
        let after = index.0.checked_sub(1).map(JobIndex).into_iter().collect();
        Job { at: run.submit, after, wrap_up: job.wrap_up, ..Job::new(String::new(), job.target.clone()) }
    });
    let (rdds, shuffles, profiles) = (rdds.clone(), shuffles.clone(), profiles.clone());
    let workload = Arc::new(Workload { rdds, shuffles, profiles, jobs: jobs.collect(), cancellations: Vec::new() });
    let mut serial = Model { workload, pools: Vec::new(), ..model.clone() };
    let _ = serial.conf.set(Key::Mode.name(), FIFO, policies.infos()).ok()?;
    simulate(&serial, policies, Options::default()).ok().or_else(|| {
        // One by one, the jobs outlasted the executors.
        serial.cluster.executors.iter_mut().for_each(|executor| executor.leaves = None);
        simulate(&serial, policies, Options::default()).ok()
    })
}

/// A job that waited for a stage of an earlier job skips it in the serial run. Alone it would have had to run it.
fn shared_stage_times(trace: &Trace, serial: &Trace) -> IdVec<JobId, Ms> {
    let mut alone: FxHashMap<ShuffleId, Ms> = FxHashMap::default();
    for set in &serial.task_sets {
        if let Some(shuffle) = serial.stages[set.stage].shuffle {
            alone.entry(shuffle).or_insert(set.finished - set.created);
        }
    }
    let paths = Paths::new(trace);
    let times = trace.jobs.entries().map(|(id, job)| {
        let mut sets: Vec<_> = paths.of(id).iter().filter_map(|leg| leg.task_set).collect();
        sets.dedup();
        let borrowed = sets.into_iter().map(|set| &trace.task_sets[set]).filter(|set| set.job != id);
        let times = borrowed.filter_map(|set| {
            let waited = set.finished.saturating_sub(set.created.max(job.submit)) as f64;
            let whole = *alone.get(&trace.stages[set.stage].shuffle?)? as f64;
            Some((whole * waited / (set.finished - set.created).max(1) as f64).round() as Ms)
        });
        times.sum()
    });
    times.collect()
}

#[cfg(test)]
mod tests {
    use super::overlapping;

    #[test]
    fn spans_that_only_touch_do_not_overlap() {
        let spans = [(0, 10), (10, 50), (12, 12), (20, 30), (40, 60), (60, 70)];
        assert_eq!(overlapping(spans.into_iter()), [false, true, false, true, true, false]);
    }
}
