//! A scenario's cluster with another number of executors.

use std::collections::BTreeSet;

use stagesim_model::{Cluster, Executor, Host, HostId, RackId};

/// Makes the cluster `count` executors large, spread over hosts as it is now.
///
/// Shrinking keeps the first executors. Growing fills each host up to the most executors that any has now,
/// the hosts in use first, and then adds hosts to the racks in turn.
pub(super) fn resize(cluster: &mut Cluster, count: usize) {
    if count <= cluster.executors.len() {
        cluster.executors = cluster.executors.iter().take(count).cloned().collect();
        return;
    }
    let patterns = cluster.executors.to_vec();
    let mut load = cluster.hosts.map(|_| 0);
    patterns.iter().for_each(|executor| load[executor.host] += 1);
    let per_host = load.iter().copied().max().unwrap_or(0);
    let mut by_use: Vec<HostId> = cluster.hosts.ids().collect();
    by_use.sort_by_key(|host| load[*host] == 0);
    let mut vacancies = by_use.into_iter().flat_map(|host| std::iter::repeat_n(host, per_host - load[host]));

    let mut ids = unused_names("", patterns.iter().map(|executor| executor.id.clone()).collect());
    let mut host_names = unused_names("host", cluster.hosts.iter().map(|host| host.name.clone()).collect());
    let mut on_new_hosts = 0;
    for pattern in patterns.iter().cycle().take(count - patterns.len()) {
        let host = vacancies.next().unwrap_or_else(|| {
            if on_new_hosts % per_host == 0 {
                let rack = cluster.hosts.len().checked_rem(cluster.racks.len()).map(|rack| RackId(rack as u32));
                let capacity = cluster.hosts[pattern.host].capacity;
                cluster.hosts.push(Host { name: host_names(), rack, capacity });
            }
            on_new_hosts += 1;
            HostId(cluster.hosts.len() as u32 - 1)
        });
        // A new executor is as large as the others and comes with them, but shares none of their bad luck.
        let Executor { cores, gpus, profile, joins, warm_up, .. } = *pattern;
        cluster.executors.push(Executor { gpus, profile, joins, warm_up, ..Executor::new(ids(), host, cores) });
    }
}

/// Numbered names that carry on after those taken.
fn unused_names(prefix: &str, taken: BTreeSet<String>) -> impl FnMut() -> String {
    let mut number = taken.len();
    move || loop {
        number += 1;
        let name = format!("{prefix}{number}");
        if !taken.contains(&name) {
            return name;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn growing_fills_hosts_in_use_then_spare_ones_then_new_ones() {
        let mut cluster = Cluster::default();
        for name in ["data", "a", "b"] {
            cluster.hosts.push(Host::new(name.into(), None));
        }
        for (id, host) in [("1", 1), ("2", 1), ("4", 2)] {
            cluster.executors.push(Executor::new(id.into(), HostId(host), 4));
        }
        resize(&mut cluster, 9);
        let placed: Vec<_> =
            cluster.executors.iter().map(|e| format!("{}@{}", e.id, cluster.hosts[e.host].name)).collect();
        assert_eq!(placed, ["1@a", "2@a", "4@b", "5@b", "6@data", "7@data", "8@host4", "9@host4", "10@host5"]);
    }
}
