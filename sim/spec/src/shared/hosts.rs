//! More, fewer or other hosts.

use std::collections::BTreeSet;

use stagesim_model::shared::{SharedCluster, SharedHost};
use stagesim_model::{Problem, limits, units};

use super::SharedSpec;

/// A host's memory. Less than a mebibyte is a number whose unit was forgotten.
pub fn memory(text: &str) -> Result<u64, Problem> {
    let bytes = units::cluster_bytes(text)?;
    if ((1 << 20)..=limits::HOST_MEMORY).contains(&bytes) {
        return Ok(bytes);
    }
    let fix = format!("write a size with its unit, such as 64g, of at most {}", units::show_size(limits::HOST_MEMORY));
    Err(Problem::new(format!("`{text}` is no size of a host's memory"), fix))
}

impl SharedSpec {
    /// What [`SharedChange::Hosts`](super::SharedChange) sets.
    pub fn host_count(&self) -> u32 {
        let listed = self.cluster.hosts.iter().filter(|host| !host.is_scheduled()).count() as u32;
        self.cluster.autoscaler.as_ref().map_or(listed, |autoscaler| autoscaler.max_hosts.max(listed))
    }
}

/// The last hosts go first, and new ones are like the last. Those that come or go at a given time stay as they are.
pub(super) fn resize(cluster: &mut SharedCluster, count: u32) -> Result<(), Problem> {
    let steady = cluster.hosts.iter().rfind(|host| !host.is_scheduled());
    let Some(pattern) = steady.or(cluster.hosts.last()).cloned() else {
        return Err(Problem::new("the cluster has no host to copy", "give it at least one"));
    };
    let mut seen = 0;
    let is_kept = |host: &&SharedHost| {
        seen += u32::from(!host.is_scheduled());
        host.is_scheduled() || seen <= count
    };
    let mut hosts: Vec<SharedHost> = cluster.hosts.iter().filter(is_kept).cloned().collect();
    if let Some(autoscaler) = &mut cluster.autoscaler {
        (autoscaler.min_hosts, autoscaler.max_hosts) = (autoscaler.min_hosts.min(count), count);
    } else {
        let taken: BTreeSet<&str> = cluster.hosts.iter().map(|host| host.name.as_str()).collect();
        let names = (seen + 1..).map(|number| format!("host{number}")).filter(|name| !taken.contains(name.as_str()));
        let added = names.map(|name| SharedHost { name, joins: 0, leaves: None, ..pattern.clone() });
        hosts.extend(added.take(count.saturating_sub(seen) as usize));
    }
    cluster.hosts = hosts.into();
    Ok(())
}

/// Physical cores follow, unless the manager was told another number than the host has.
pub(super) fn set_cores(cluster: &mut SharedCluster, cores: u32) {
    for host in cluster.hosts.iter_mut() {
        if host.capacity.cores == Some(host.cores) {
            host.capacity.cores = Some(cores);
        }
        host.cores = cores;
    }
}
