//! Tasks that spill, and a cache that does not fit.

use stagesim_engine::TaskSetId;
use stagesim_model::units::{show_size, spark_size};
use stagesim_model::{Change, Heap, Key, Master, RddId, limits};

use super::{Case, Remedy, Suspicion, cluster, partitions};
use crate::explain::{Activities, Activity, by_task_set, keeps_recorded_times};
use crate::jobs::stage_name;
use crate::words::percent;
use crate::{Cause, Causes};

/// Below this share of the time, what more executors gain is their cores' doing, and not their memory's.
const LEAST_SHARE: f64 = 0.1;
/// Memory is a cliff: twice as much may change nothing where four times cures all.
const FACTORS: [u32; 3] = [2, 4, 8];

/// One suspicion for each kind of cure, since which is the easiest to get is for the owner to say.
pub(super) fn suspicions(case: &Case) -> Vec<Suspicion> {
    let Some(heap) = heap(case) else { return Vec::new() };
    let by_set = by_task_set(case.setup, case.model, case.trace);
    // The share of the time in focus that it takes, and the stage where it takes most.
    let cost = |activity: Activity| {
        // A stage's tasks also wait for each other's cores, for as long as those run.
        let lost = |(set, causes): &(TaskSetId, Causes)| {
            by_set[*set].scaled_to(causes[Cause::Running] + causes[Cause::OwnTasks])
        };
        let all: Activities = case.critical.iter().map(lost).sum();
        let (worst, _) = case.critical.iter().max_by_key(|critical| lost(critical)[activity])?;
        let share = all[activity] as f64 / case.causes.total().max(1) as f64;
        (share >= LEAST_SHARE).then(|| (percent(share), case.trace.stages[case.trace.task_sets[*worst].stage].rdd))
    };
    let has = format!("with a heap of {}", show_size(heap.total));
    let mut found = Vec::new();
    let mut suspect = |topic, finding: &String, remedies| {
        found.push(Suspicion { topic, finding: finding.clone(), remedies, is_slip: false })
    };
    if let Some((share, rdd)) = cost(Activity::Spill) {
        let stage = stage_name(case.model, rdd);
        let finding = format!("tasks spill {has}: that takes {share} of the time, most of all in {stage}");
        suspect("spill", &finding, more_memory(case, heap));
        suspect("spill", &finding, smaller_partitions(case, rdd));
    }
    if let Some((share, _)) = cost(Activity::Recompute) {
        let finding =
            format!("the cache does not fit {has}: {share} of the time goes to {}", Activity::Recompute.words());
        suspect("cache", &finding, more_memory(case, heap));
        suspect("cache", &finding, cluster::more_executors(case, &FACTORS[..2]));
    }
    found
}

/// `None` if memory has no limit, or a log does not show it.
pub(super) fn heap(case: &Case) -> Option<Heap> {
    match &case.setup.spec.log {
        Some(log) if keeps_recorded_times(case.setup, case.model) => log.estimates.heap(&case.model.conf),
        _ => Heap::of(&case.model.conf),
    }
}

fn more_memory(case: &Case, heap: Heap) -> Vec<Remedy> {
    let sizes = FACTORS.map(|factor| (heap.total * u64::from(factor)).next_multiple_of(1 << 30));
    let remedy = |size: String| {
        // In local mode the driver is the executor, and only stagesim goes by the executor's key.
        let words = (case.setup.spec.master(case.setup.changes) == Master::Local)
            .then(|| format!("--driver-memory {size} (to stagesim, {}={size})", Key::ExecutorMemory.name()));
        Remedy { words, ..Remedy::settings(vec![Change::set(Key::ExecutorMemory, size)]) }
    };
    sizes.into_iter().filter(|size| *size <= limits::BYTES).map(spark_size).map(remedy).collect()
}

/// None for a hot key, which would spill as before.
fn smaller_partitions(case: &Case, rdd: RddId) -> Vec<Remedy> {
    let now = u64::from(case.model.workload.rdds[rdd].partitions);
    let factors = FACTORS.into_iter().filter(|_| !partitions::has_hot_key(case, rdd));
    factors.filter_map(|factor| partitions::by_settings(case, rdd, now * u64::from(factor))).collect()
}
