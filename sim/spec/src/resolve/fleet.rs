//! What a change of cluster means for a log, whose executors came and went as recorded.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use stagesim_model::{Change, Cluster, Executor, Host, HostId, Key, Locations, Model, Ms, ProfileId, limits};

use crate::log::LogKnowledge;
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

impl LogKnowledge {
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
        let stays_dynamic = self.recording.application.dynamic && count.is_none() && !sets(Key::Dynamic);
        let peak = peak(of_profile(&base.cluster, main_profile(&base.cluster))).len() as u32;
        if conf.flag(Key::Dynamic) || (stays_dynamic && allocation_differs) {
            let tasks = base.workload.rdds.iter().map(|rdd| rdd.partitions).fold(0, u32::saturating_add);
            let most = if sets(Key::MaxExecutors) { conf.count(Key::MaxExecutors).min(tasks) } else { peak };
            let first_request = FIRST_REQUEST.into_iter().filter(|key| sets(*key)).map(|key| conf.count(key));
            return Supply::Elastic(count.unwrap_or(first_request.fold(most, u32::max)).min(limits::EXECUTORS));
        }
        let instances =
            Some(conf.count(Key::ExecutorInstances)).filter(|count| sets(Key::ExecutorInstances) && *count > 0);
        let was_fixed = !self.recording.application.dynamic
            && base.cluster.executors.iter().all(|executor| executor.leaves.is_none());
        match count.or(instances).or((self.recording.application.dynamic && sets(Key::Dynamic)).then_some(peak)) {
            Some(count) if !(was_fixed && count == peak) => Supply::Fixed(count),
            _ if resized => Supply::Resized,
            _ => Supply::Recorded,
        }
    }

    pub(super) fn supplied(&self, base: &Model, changes: &[Change]) -> Model {
        let supply = self.supply(base, changes);
        let mut model = base.clone();
        if let Supply::Fixed(count) | Supply::Elastic(count) = supply {
            self.replace_executors(&mut model, count);
        }
        match supply {
            Supply::Fixed(_) if self.recording.application.dynamic => {
                model.cluster.executors.iter_mut().for_each(|executor| executor.joins = self.fleet.first_request_met);
            }
            Supply::Elastic(_) => self.make_elastic(&mut model, base, changes),
            _ => {}
        }
        model
    }

    /// Gives the model so many executors that stay, and forgets what held only for the recorded ones.
    pub(super) fn replace_executors(&self, model: &mut Model, count: u32) {
        replicate(&mut model.cluster, count as usize);
        if self.fleet.lost_shuffle_service {
            set(&mut model.conf, Key::ShuffleService, true);
        }
        for rdd in &self.fleet.placed_readers {
            Arc::make_mut(&mut model.workload).rdds[*rdd].locations = Locations::default();
        }
        for (rdd, stall) in &self.fleet.stalls {
            if stall.fits(model.workload.rdds[*rdd].partitions) {
                Arc::make_mut(&mut model.workload).rdds[*rdd].stall = stall.clone();
            }
        }
    }

    fn make_elastic(&self, model: &mut Model, base: &Model, changes: &[Change]) {
        model.cluster.executors.iter_mut().for_each(|executor| executor.joins = 0);
        set(&mut model.conf, Key::Dynamic, true);
        let joins = || of_profile(&base.cluster, main_profile(&base.cluster)).map(|executor| executor.joins);
        if self.recording.application.dynamic && self.fleet.any_came_early {
            // The simulation starts at the first job, by when the first executors may have been released.
            set(&mut model.conf, Key::InitialExecutors, joins().filter(|joins| *joins == 0).count());
        } else if let Some(instances) = self.fleet.instances {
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

/// The resource profile that a count of executors is about: the default one, if it has any.
pub(super) fn main_profile(cluster: &Cluster) -> Option<ProfileId> {
    cluster.executors.iter().map(|executor| executor.profile).min().flatten()
}

pub(super) fn of_profile(cluster: &Cluster, profile: Option<ProfileId>) -> impl Iterator<Item = &Executor> + Clone {
    cluster.executors.iter().filter(move |executor| executor.profile == profile)
}

/// Those of the executors that were there when there were most.
pub fn peak<'a>(executors: impl Iterator<Item = &'a Executor> + Clone) -> Vec<&'a Executor> {
    let joins = executors.clone().map(|executor| (executor.joins, 1));
    let mut changes: Vec<(Ms, i64)> =
        joins.chain(executors.clone().filter_map(|executor| Some((executor.leaves?, -1)))).collect();
    changes.sort_unstable();
    let (mut count, mut most, mut when) = (0, 0, 0);
    for (time, change) in changes {
        count += change;
        if count > most {
            (most, when) = (count, time);
        }
    }
    executors.filter(|executor| executor.joins <= when && executor.leaves.is_none_or(|leaves| leaves > when)).collect()
}

/// Makes the cluster `count` executors that stay, like those at its peak and as many to a host. Each other resource
/// profile keeps those that it had, up to that count.
fn replicate(cluster: &mut Cluster, count: usize) {
    let staying = |executor: &Executor| Executor { leaves: None, drains: false, crashes: false, ..executor.clone() };
    let main = main_profile(cluster);
    let patterns: Vec<Executor> = peak(of_profile(cluster, main)).into_iter().map(staying).collect();
    let others: BTreeSet<_> =
        cluster.executors.iter().map(|executor| executor.profile).filter(|other| *other != main).collect();
    let others = others.into_iter().flat_map(|profile| peak(of_profile(cluster, profile)).into_iter().take(count));
    let others: Vec<Executor> = others.map(staying).collect();

    let mut on_hosts: BTreeMap<HostId, Vec<usize>> = BTreeMap::new();
    patterns
        .iter()
        .enumerate()
        .for_each(|(position, executor)| on_hosts.entry(executor.host).or_default().push(position));
    let mut hosts: Vec<Vec<usize>> = on_hosts.into_values().collect();
    hosts.sort_unstable();
    let mut kept: Vec<usize> =
        keeping_slow_hosts(&hosts, &patterns).into_iter().flatten().copied().take(count).collect();
    kept.sort_unstable();
    let mut executors: Vec<Executor> = kept.into_iter().map(|position| patterns[position].clone()).collect();

    // Hosts with room are filled first, as far as most hosts were.
    let mut loads: Vec<usize> = hosts.iter().map(Vec::len).collect();
    loads.sort_unstable();
    let full = loads[loads.len() / 2];
    let mut room =
        hosts.iter().flat_map(|on_host| std::iter::repeat_n(&patterns[on_host[0]], full.saturating_sub(on_host.len())));
    let (mut on_new_hosts, mut new_host) = (0, HostId(0));
    for position in patterns.len()..count {
        let (pattern, copy) = (&patterns[position % patterns.len()], position / patterns.len());
        let (host, slowdown) = room.next().map_or_else(
            || {
                if on_new_hosts % full == 0 {
                    let (nth, copies) = (on_new_hosts / full, hosts.len());
                    let like = &cluster.hosts[patterns[hosts[nth % copies][0]].host];
                    new_host = cluster
                        .hosts
                        .push(Host { name: format!("{}+{}", like.name, nth / copies + 1), ..like.clone() });
                }
                on_new_hosts += 1;
                (new_host, 1.0)
            },
            |neighbour| (neighbour.host, neighbour.slowdown),
        );
        executors.push(Executor { id: format!("{}+{copy}", pattern.id), host, slowdown, ..pattern.clone() });
    }
    executors.extend(others);
    cluster.executors = executors.into();
}

/// Asking Spark for fewer executors does not rid it of slow hosts, so any first few of these have their share of them.
fn keeping_slow_hosts<'a>(hosts: &'a [Vec<usize>], executors: &[Executor]) -> Vec<&'a Vec<usize>> {
    let (slow, mut order): (Vec<_>, Vec<_>) = hosts.iter().partition(|on_host| executors[on_host[0]].slowdown > 1.0);
    for (rank, host) in slow.iter().enumerate() {
        order.insert(rank * hosts.len() / slow.len(), host);
    }
    order
}
