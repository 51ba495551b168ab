//! What a change of cluster means for a log, whose executors came and went as recorded.

use std::collections::BTreeMap;
use std::sync::Arc;

use stagesim_model::{Change, Cluster, Executor, Host, Key, Locations, Model, Ms, limits};

use crate::log::Fleet;
use crate::log::conf::{conf_with, set, settings};

/// Where the executors of a changed run come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Supply {
    /// They come and go as recorded.
    Recorded,
    /// The same, with another number of cores.
    Resized,
    /// This many stay throughout.
    Fixed(u32),
    /// Dynamic allocation can have up to this many.
    Elastic(u32),
}

/// The keys that each give a number of executors for dynamic allocation to start with.
pub(super) const FIRST_REQUEST: [Key; 3] = [Key::MinExecutors, Key::InitialExecutors, Key::ExecutorInstances];

impl Fleet {
    pub(crate) fn supply(&self, base: &Model, changes: &[Change]) -> Supply {
        let conf = conf_with(&base.conf, changes);
        let sets = |wanted| settings(changes).any(|(key, _)| key == wanted);
        let (mut count, mut resized) = (None, false);
        for change in changes {
            match change {
                Change::Executors(executors) => count = Some(*executors),
                Change::Cores(cores) => resized = base.cluster.executors.iter().any(|other| other.cores != *cores),
                _ => {}
            }
        }
        let bears_on_allocation = |key: Key| {
            matches!(key, Key::TaskCpus | Key::ExecutorInstances) || key.name().starts_with("spark.dynamicAllocation.")
        };
        let allocation_differs = resized || settings(changes).any(|(key, _)| bears_on_allocation(key));
        let stays_dynamic = self.was_dynamic && count.is_none() && !sets(Key::Dynamic);
        let peak = peak(&base.cluster).len() as u32;
        if conf.flag(Key::Dynamic) || (stays_dynamic && allocation_differs) {
            let tasks = base.workload.rdds.iter().map(|rdd| rdd.partitions).fold(0, u32::saturating_add);
            let most = if sets(Key::MaxExecutors) { conf.count(Key::MaxExecutors).min(tasks) } else { peak };
            let first_request = FIRST_REQUEST.into_iter().filter(|key| sets(*key)).map(|key| conf.count(key));
            return Supply::Elastic(count.unwrap_or(first_request.fold(most, u32::max)).min(limits::EXECUTORS));
        }
        let instances =
            Some(conf.count(Key::ExecutorInstances)).filter(|count| sets(Key::ExecutorInstances) && *count > 0);
        let was_fixed = !self.was_dynamic && base.cluster.executors.iter().all(|executor| executor.leaves.is_none());
        match count.or(instances).or((self.was_dynamic && sets(Key::Dynamic)).then_some(peak)) {
            Some(count) if !(was_fixed && count == peak) => Supply::Fixed(count),
            _ if resized => Supply::Resized,
            _ => Supply::Recorded,
        }
    }

    pub(super) fn supplied(&self, base: &Model, changes: &[Change]) -> Model {
        let supply = self.supply(base, changes);
        let mut model = base.clone();
        if let Supply::Fixed(count) | Supply::Elastic(count) = supply {
            replicate(&mut model.cluster, count as usize);
            if self.lost_shuffle_service {
                set(&mut model.conf, Key::ShuffleService, true);
            }
            for rdd in &self.placed_readers {
                Arc::make_mut(&mut model.workload).rdds[*rdd].locations = Locations::default();
            }
        }
        if supply != Supply::Recorded {
            self.blame_executors(&mut model);
        }
        match supply {
            Supply::Fixed(_) if self.was_dynamic => {
                model.cluster.executors.iter_mut().for_each(|executor| executor.joins = self.first_request_met);
            }
            Supply::Elastic(_) => self.make_elastic(&mut model, base, changes),
            _ => {}
        }
        model
    }

    /// On another cluster, other tasks meet the slow hosts and the cold executors.
    fn blame_executors(&self, model: &mut Model) {
        model.costs.executor_warm_up = self.warm_up;
        for executor in model.cluster.executors.iter_mut() {
            executor.slowdown =
                self.slowdowns.iter().find(|(host, _)| *host == executor.host).map_or(1.0, |(_, factor)| *factor);
        }
        for (rdd, stall) in &self.stalls {
            Arc::make_mut(&mut model.workload).rdds[*rdd].stall = stall.clone();
        }
    }

    fn make_elastic(&self, model: &mut Model, base: &Model, changes: &[Change]) {
        model.cluster.executors.iter_mut().for_each(|executor| executor.joins = 0);
        set(&mut model.conf, Key::Dynamic, true);
        let joins = || base.cluster.executors.iter().map(|executor| executor.joins);
        if self.was_dynamic && self.any_came_early {
            // The simulation starts at the first job, by when the first executors may have been released.
            set(&mut model.conf, Key::InitialExecutors, joins().filter(|joins| *joins == 0).count());
        } else if let Some(instances) = self.instances {
            set(&mut model.conf, Key::ExecutorInstances, instances);
        }
        // Whoever lowers the maximum means it to hold from the start.
        let most = conf_with(&base.conf, changes).count(Key::MaxExecutors);
        for key in FIRST_REQUEST {
            if model.conf.count(key) > most {
                set(&mut model.conf, key, most);
            }
        }
        // The first executors are asked for at time 0, and the first job must not come sooner after that than it did.
        let head_start = model.costs.executor_startup.saturating_sub(joins().min().unwrap_or(0));
        if head_start > 0 {
            Arc::make_mut(&mut model.workload).jobs.iter_mut().for_each(|job| job.at += head_start);
        }
    }
}

/// The executors that were there when there were most.
pub(super) fn peak(cluster: &Cluster) -> Vec<&Executor> {
    let joins = cluster.executors.iter().map(|executor| (executor.joins, 1));
    let mut changes: Vec<(Ms, i64)> =
        joins.chain(cluster.executors.iter().filter_map(|executor| Some((executor.leaves?, -1)))).collect();
    changes.sort_unstable();
    let (mut count, mut most, mut when) = (0, 0, 0);
    for (time, change) in changes {
        count += change;
        if count > most {
            (most, when) = (count, time);
        }
    }
    cluster
        .executors
        .iter()
        .filter(|executor| executor.joins <= when && executor.leaves.is_none_or(|leaves| leaves > when))
        .collect()
}

/// Makes the cluster `count` executors that stay: the first of those at its peak, and then copies on copies of their hosts.
fn replicate(cluster: &mut Cluster, count: usize) {
    let patterns: Vec<Executor> = peak(cluster)
        .into_iter()
        .map(|executor| Executor { leaves: None, drains: false, ..executor.clone() })
        .collect();
    let mut copied_hosts = BTreeMap::new();
    let mut executors = Vec::with_capacity(count);
    for (position, pattern) in patterns.iter().cycle().take(count).enumerate() {
        let mut executor = pattern.clone();
        let copy = position / patterns.len();
        if copy > 0 {
            executor.id = format!("{}+{copy}", pattern.id);
            executor.host = *copied_hosts.entry((pattern.host, copy)).or_insert_with(|| {
                let host = &cluster.hosts[pattern.host];
                cluster.hosts.push(Host { name: format!("{}+{copy}", host.name), ..host.clone() })
            });
        }
        executors.push(executor);
    }
    cluster.executors = executors.into();
}
