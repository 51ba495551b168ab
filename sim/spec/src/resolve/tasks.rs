//! A log's tasks under other resources: their work, divided anew, and what it demands of hosts and memory.
//!
//! A plain replay keeps each task's recorded time, with whatever slowed it down. Here those causes are taken out, and
//! the engine puts them back as far as the new cluster has them.

use std::collections::BTreeMap;
use std::sync::Arc;

use stagesim_model::{ByLevel, Cluster, Demands, Heap, Id, Key, Model, Ms, PerPartition, Problem, RddId, limits};

use super::fleet::peak;
use super::partitions::{self, Planning};
use super::stage::{Cpu, Reworking, SPILL_DOUBT};
use crate::doubt::{Doubt, Leaning};
use crate::log::conf::set;
use crate::log::{Estimates, Unknowns};

/// What a question changes, beyond the model's own settings and cluster.
#[derive(Clone, Copy)]
pub(super) struct Question {
    pub scale: f64,
    pub host_cores: Option<u32>,
    pub leaning: Leaning,
}

/// `model` is `recorded` on its new cluster and with its new settings.
pub(super) fn rework(
    model: &mut Model,
    recorded: &Model,
    estimates: &Estimates,
    question: Question,
) -> Result<(), Problem> {
    let (before, after) = (Size::of(&recorded.cluster), Size::of(&model.cluster));
    let leaning = question.leaning;
    let known_cores = question.host_cores.or(estimates.host_cores);
    // Where nothing tells, a host may have no more cores than the log's tasks used, or fewer: two threads share one.
    let host_cores = known_cores.or_else(|| {
        let slots = before.cores_on_a_host;
        leaning
            .on(Doubt::HostCores)
            .filter(|_| after.cores_on_a_host != slots)
            .map(|up| if up { slots } else { (2 * slots).div_ceil(3) })
    });
    let network = estimates.network.map(|rate| (rate as f64 * leaning.factor(Doubt::Network, 1.15)) as u64);
    for host in model.cluster.hosts.iter_mut() {
        (host.capacity.cores, host.capacity.network) = (host_cores, network);
    }
    set_memory(model, recorded, estimates, leaning);
    model.costs.launch_delay_us = estimates.launch_delay_us.into();

    let slots_on_a_host = f64::from(model.demand(None).slots(after.cores_on_a_host, limits::GPUS));
    let plannings = (
        &Planning { conf: &recorded.conf, cores: before.cores, scale: 1.0 },
        &Planning { conf: &model.conf, cores: after.cores, scale: question.scale },
    );
    let (workload, old) = (Arc::make_mut(&mut model.workload), &recorded.workload.rdds);
    let mut tasks = 0;
    for stage in &estimates.stages {
        let [first, _, last] = stage.rdds;
        let growth = |rdd: RddId| f64::from(workload.rdds[rdd].partitions) / f64::from(old[rdd].partitions);
        let partitions = partitions::count(stage, old[last].partitions, plannings, growth);
        tasks += u64::from(partitions);
        if tasks > limits::TASKS {
            let cause = format!("with these settings the log is past the limit of {} tasks", limits::TASKS);
            return Err(Problem::new(cause, "use a smaller scale or fewer partitions"));
        }
        let reworking = Reworking {
            stage,
            partitions,
            scale: if stage.grows { question.scale } else { 1.0 },
            cpu: host_cores.map(|cores| Cpu::of(stage, cores, estimates.jvm_share, leaning)),
            between_hosts: after.share_between_hosts() / before.share_between_hosts().max(f64::EPSILON),
            hosts: after.hosts.max(1) as f64,
            slots_on_a_host,
            coalesced_size: plannings.0.coalesced_size(stage.shuffle_bytes),
            leaning,
        };
        reworking.apply(&mut (*workload.rdds)[first.index()..=last.index()]);
    }
    for (rdd, was) in workload.rdds.iter().zip(old).filter(|(rdd, was)| rdd.partitions != was.partitions) {
        for shuffle in was.parents.iter().filter_map(|parent| parent.shuffle()) {
            workload.shuffles[shuffle].partitions = rdd.partitions;
        }
    }
    Ok(())
}

/// The doubts that apply to recorded times as well.
pub(super) fn lean(model: &mut Model, unknowns: &Unknowns, estimates: &Estimates, leaning: Leaning) {
    if leaning.on(Doubt::Stragglers) == Some(true) && unknowns.beaten_tasks > 0 {
        for rdd in Arc::make_mut(&mut model.workload).rdds.iter_mut() {
            rdd.stall = rdd.stall.map(|stall| stall.saturating_mul(4).min(limits::TIME));
        }
    }
    if leaning.on(Doubt::RemoteRead) == Some(true) && !unknowns.remote_price_measured {
        let rdds = &mut Arc::make_mut(&mut model.workload).rdds;
        for [first, working, last] in estimates.stages.iter().map(|stage| stage.rdds) {
            let reads_cache =
                rdds[working].parents.iter().filter_map(|parent| parent.pipelined()).any(|parent| parent < first);
            // Where the recorded tasks all ran remotely, the price is in their time.
            if unknowns.ran_locally && (reads_cache || !rdds[working].locations.is_empty()) {
                let half = rdds[working].cost.map(|cost| cost / 2);
                rdds[last].locality_penalty =
                    Some(Box::new(ByLevel { rack_local: half.clone(), any: half, ..ByLevel::default() }));
            }
        }
    }
}

/// A cluster at its largest.
struct Size {
    cores: u64,
    hosts: usize,
    cores_on_a_host: u32,
}

impl Size {
    fn of(cluster: &Cluster) -> Self {
        let mut hosts: BTreeMap<_, u32> = BTreeMap::new();
        for executor in peak(cluster.executors.iter()) {
            let cores = hosts.entry(executor.host).or_default();
            *cores = cores.saturating_add(executor.cores);
        }
        let cores = hosts.values().copied();
        Self {
            cores: cores.clone().map(u64::from).sum(),
            hosts: hosts.len(),
            cores_on_a_host: cores.max().unwrap_or(1),
        }
    }

    /// The share of a shuffle that a reader fetches from other hosts.
    fn share_between_hosts(&self) -> f64 {
        1.0 - 1.0 / self.hosts.max(1) as f64
    }
}

/// The JVM keeps a part of the heap to itself, so the log's own figure corrects Spark's formula.
fn set_memory(model: &mut Model, recorded: &Model, estimates: &Estimates, leaning: Leaning) {
    if let Some(was) = estimates.heap(&recorded.conf) {
        if model.conf.optional_bytes(Key::ExecutorMemory) == recorded.conf.optional_bytes(Key::ExecutorMemory) {
            set(&mut model.conf, Key::ExecutorMemory, was.total >> 20);
        }
        let share = was.unified as f64 / was.total.saturating_sub(Heap::RESERVED).max(1) as f64;
        let change =
            model.conf.number(Key::MemoryFraction) / recorded.conf.number(Key::MemoryFraction).max(f64::EPSILON);
        set(&mut model.conf, Key::MemoryFraction, (share * change).min(1.0));
    }
    let rate = estimates.spill_rate.unwrap_or(Heap::SPILL_RATE) as f64 * leaning.factor(Doubt::SpillRate, SPILL_DOUBT);
    model.costs.spill_rate = Some((rate as u64).max(1));
}

/// Makes all that a stage takes so many times as long.
pub(super) fn slow_down(model: &mut Model, factor: f64) {
    let longer = |time: Ms| ((time as f64 * factor).round() as Ms).min(limits::TIME);
    for rdd in Arc::make_mut(&mut model.workload).rdds.iter_mut() {
        (rdd.cost, rdd.warm_up, rdd.stage_delay) =
            (rdd.cost.map(longer), longer(rdd.warm_up), rdd.stage_delay.map(longer));
    }
    let slower = |rate: u64| ((rate as f64 / factor) as u64).max(1);
    model.cluster.hosts.iter_mut().for_each(|host| host.capacity.network = host.capacity.network.map(slower));
    model.costs.spill_rate = model.costs.spill_rate.map(slower);
}

/// A scenario with so many times the data: each partition has that much more.
pub(super) fn scale(model: &mut Model, factor: f64) {
    let scaled = |amounts: &PerPartition<u64>, most: u64| {
        amounts.map(|amount| ((amount as f64 * factor).round() as u64).min(most))
    };
    for rdd in Arc::make_mut(&mut model.workload).rdds.iter_mut() {
        rdd.cost = scaled(&rdd.cost, limits::TIME);
        if let Some(ByLevel { process_local, node_local, rack_local, any }) = rdd.locality_penalty.as_deref_mut() {
            [process_local, node_local, rack_local, any]
                .into_iter()
                .for_each(|time| *time = scaled(time, limits::TIME));
        }
        if let Some(Demands { disk_bytes, network_bytes, memory_bytes, cached_bytes, .. }) = rdd.demands.as_deref_mut()
        {
            for bytes in [disk_bytes, network_bytes, memory_bytes, cached_bytes] {
                *bytes = scaled(bytes, limits::BYTES);
            }
        }
    }
}
