//! Warnings of demands that nothing in the scenario limits.

use stagesim_model::{Capacity, Cluster, Conf, Heap, Problem, Rdd, StorageLevel};

use crate::diagnostics::Severity;
use crate::document::Value;

/// Which resources have a limit anywhere.
#[derive(Clone, Copy)]
pub(super) struct Limits {
    memory: bool,
    cores: bool,
    disk: bool,
    network: bool,
}

impl Limits {
    pub(super) fn of(conf: &Conf, cluster: &Cluster) -> Self {
        let any = |is_limited: fn(Capacity) -> bool| cluster.hosts.iter().any(|host| is_limited(host.capacity));
        Self {
            memory: Heap::of(conf).is_some(),
            cores: any(|host| host.cores.is_some()),
            disk: any(|host| host.disk.is_some()),
            network: any(|host| host.network.is_some()),
        }
    }
}

pub(super) fn warn_of_idle_keys(table: Value<'_>, rdd: &Rdd, limits: Limits) {
    let Some(demands) = &rdd.demands else { return };
    let unlimited = |what: &str, example: &str| {
        (format!("no host limits its {what}"), format!("add `capacity = {{ {example} }}` to [cluster] or to a host"))
    };
    for (key, _) in table.entries().into_iter().flatten() {
        let name = key.spelling().unwrap_or_default();
        let (reason, fix) = match &*name {
            "cpu" if !limits.cores => unlimited("cores", "cores = 8"),
            "disk_bytes" if !limits.disk => unlimited("disk", "disk = \"500MB/s\""),
            "network_bytes" if !limits.network => unlimited("network", "network = \"10Gbit/s\""),
            "cached_bytes" | "storage" if !rdd.cache => ("the RDD is not cached".into(), "add `cache = true`".into()),
            "cached_bytes" if demands.storage == StorageLevel::DiskOnly => continue,
            "cached_bytes" | "memory_bytes" | "gc" if !limits.memory => {
                ("memory has no limit".into(), "set spark.executor.memory under [conf]".into())
            }
            _ => continue,
        };
        key.note(Severity::Warning, || Problem::new(format!("`{name}` has no effect, since {reason}"), fix));
    }
}
