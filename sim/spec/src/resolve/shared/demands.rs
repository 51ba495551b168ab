//! What a log's tasks demand of the hosts that they share with other applications.
//!
//! A task keeps its recorded time, with whatever slowed it down then. It takes longer only while its host is asked for
//! more than it has.

use std::sync::Arc;

use stagesim_model::{Model, PerPartition, limits};

use super::size::Hosts;
use crate::log::{BUSY_ALONE, Estimates};

pub(super) fn add(model: &mut Model, estimates: &Estimates, hosts: &Hosts, said: &mut Vec<String>) {
    let limits_traffic = hosts.all.iter().any(|host| host.capacity.disk.or(host.capacity.network).is_some());
    if !hosts.can_be_overbooked && !limits_traffic {
        return;
    }
    if hosts.can_be_overbooked && estimates.stages.iter().any(|stage| stage.cpu.is_none()) {
        said.push("Its log lacks the CPU time of some tasks. They are taken to compute.".into());
    }
    let between_hosts = 1.0 - 1.0 / model.cluster.hosts.len().min(hosts.all.len()).max(1) as f64;
    for stage in &estimates.stages {
        let [_, working, last] = stage.rdds;
        let profile = model.workload.rdds[last].profile.map(|id| &model.workload.profiles[id]);
        // Whatever a task used beyond its slot was to be had beside it, and is taken to be so again.
        let slot = model.demand(profile).cpus.amount().max(1.0);
        let rdd = &mut Arc::make_mut(&mut model.workload).rdds[working];
        let total_cost: f64 = (0..rdd.partitions).map(|partition| rdd.cost.at(partition) as f64).sum();
        let by_cost = |bytes: f64| rdd.cost.map(|cost| ((bytes * cost as f64 / total_cost) as u64).min(limits::BYTES));
        let shuffled = stage.shuffle_bytes as f64;
        let (disk_bytes, network_bytes) = (by_cost(shuffled), by_cost(shuffled * between_hosts));

        let demands = rdd.demands.get_or_insert_default();
        if demands.cpu == 0.0 {
            demands.cpu = (stage.cpu.unwrap_or(BUSY_ALONE) * (1.0 + estimates.jvm_share)).min(slot);
        }
        if limits_traffic {
            demands.disk_bytes = disk_bytes;
            if demands.network_bytes == PerPartition::Same(0) {
                demands.network_bytes = network_bytes;
            }
        }
    }
}
