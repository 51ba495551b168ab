//! What a log lets a search say about memory, partitions and the cores of a host.

use std::collections::BTreeSet;

use stagesim_model::text::counted;
use stagesim_model::units::{show_size, spark_size};
use stagesim_model::{Change, Key, Master, Model, limits};
use stagesim_spec::log::Partitioning;
use stagesim_spec::{Doubt, Lean};

use super::trial::Trial;
use crate::{Setup, settings};

/// A log is short of memory if its tasks lose this share of their time to spill and a cache that does not fit.
const SHORT_OF_MEMORY: f64 = 0.01;

/// The axes of memory and partitions, each with its group.
pub(super) fn axes(setup: &Setup, model: &Model) -> Vec<(&'static str, Vec<Vec<Change>>)> {
    let (spec, conf) = (setup.spec, &model.conf);
    let Some(log) = &spec.log else { return Vec::new() };
    let stages = &log.estimates.stages;
    let lost: f64 = stages.iter().map(|stage| stage.recorded.spill as f64 + stage.recorded.recompute as f64).sum();
    let computing: f64 = stages.iter().map(|stage| stage.recorded.compute as f64).sum();
    let is_short = lost > SHORT_OF_MEMORY * computing || model.memory_risk().is_some();
    let mut axes = Vec::new();
    let mut add = |group, key: Key, values: Vec<String>| {
        if spec.ignores(key).is_none() && spec.has_key(key) {
            axes.push((group, values.into_iter().map(|value| vec![Change::set(key, value)]).collect()));
        }
    };

    // Local mode runs in the driver's heap, and on Databricks the kind of worker decides.
    let is_ours = !matches!(spec.master(setup.changes), Master::Local | Master::Databricks);
    if let Some(heap) = heap(setup, model).filter(|_| is_short && is_ours) {
        add("memory", Key::ExecutorMemory, [2, 4].map(|times| spark_size(((heap >> 20) * times) << 20)).into());
    }
    let slots = settings::slots(model).max(1);
    let counts = |now: u64| {
        let counts = [slots, 4 * slots].into_iter().chain(is_short.then_some(4 * now));
        let counts: BTreeSet<u64> = counts.map(|count| count.min(limits::PARTITIONS.into())).collect();
        Vec::from_iter(counts.iter().map(u64::to_string))
    };
    add("partitions", Key::ShufflePartitions, counts(conf.count(Key::ShufflePartitions).into()));
    if stages.iter().any(|stage| matches!(stage.partitioning, Partitioning::Parallelism { .. })) {
        let now = conf.optional_number(Key::DefaultParallelism).map_or(slots, |now| now as u64);
        add("partitions", Key::DefaultParallelism, counts(now));
    }
    // Before it had a key for coalescing, it was an experiment. Switching it off gives up better plans, which a log cannot weigh.
    if !conf.flag(Key::Adaptive) && spec.has_key(Key::Coalesce) {
        add("partitions", Key::Adaptive, vec![true.to_string()]);
    }
    axes
}

/// Whether the key decides memory or partitions, whose effect rests on estimates.
pub(super) fn is_estimated(key: &str) -> bool {
    Key::named(key).is_some_and(|key| Key::MEMORY.contains(&key) || Key::PARTITIONING.contains(&key))
}

/// An executor's heap in bytes, if the log shows it.
pub(super) fn heap(setup: &Setup, model: &Model) -> Option<u64> {
    let recorded = setup.spec.log.as_ref()?.estimates.heap(&setup.spec.model.conf)?;
    Some(model.conf.optional_bytes(Key::ExecutorMemory).unwrap_or(recorded.total))
}

fn widest(model: &Model) -> u32 {
    model.cluster.executors.iter().map(|executor| executor.cores).max().unwrap_or(0)
}

/// If `model` has larger executors than `own` on hosts of unknown size: the lean that gives a host no more cores than
/// the log used.
pub(super) fn unproven_cores(setup: &Setup, own: &Model, model: &Model) -> Option<Lean> {
    let may_compute = setup.spec.log.as_ref().is_some_and(|log| log.estimates.shows_computing());
    let is_unknown = may_compute && model.cluster.hosts.iter().all(|host| host.capacity.cores.is_none());
    (is_unknown && widest(model) > widest(own)).then_some(Lean { doubt: Doubt::HostCores, upwards: true })
}

/// What to say if the search has tried larger executors on hosts of unknown size.
pub(super) fn host_note(own: &Model) -> String {
    format!(
        "The log does not say how many cores a host has, so the search assumed that an executor cannot get more CPU than \
         its present {}. If the hosts have cores to spare, give --host-cores.",
        counted(widest(own), "core")
    )
}

/// What to say if `best` takes more memory for each core, which looks free.
pub(super) fn memory_note(best: &Trial, current: &Trial) -> Option<String> {
    let (after, before) = (best.memory?, current.memory?);
    let per_core = |memory: u64, trial: &Trial| memory / trial.total_cores.max(1);
    (per_core(after, best) > per_core(before, current)).then(|| {
        let (after, before) = (show_size(per_core(after, best)), show_size(per_core(before, current)));
        format!(
            "The executors take {after} of heap for each core, against {before} now. Core-hours do not count memory."
        )
    })
}
