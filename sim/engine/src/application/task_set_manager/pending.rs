//! A task set's waiting tasks by locality level (Spark's `PendingTasksByLocality`).
//!
//! A task is on every list that suits it, and lists are taken from the end. A launch leaves its other entries behind,
//! to be dropped when they are met.

use stagesim_model::{Cluster, HostId, Id, Locality, Locations, RackId};

use super::place_lists::{PlaceLists, Verdict, take_from};
use crate::application::scheduler_backend::{Executors, Site};
use crate::trace::ExecutorId;

/// Where tasks would like to run, by their position in their task set. One that prefers executors prefers their hosts too.
#[derive(Clone, Default)]
pub(crate) struct Preferences {
    pub executors: Locations<ExecutorId>,
    pub hosts: Locations<HostId>,
}

#[derive(Clone, Default)]
pub(crate) struct Pending {
    by_executor: PlaceLists,
    by_host: PlaceLists,
    /// Most task sets never reach their racks, so these are filled on first use.
    by_rack: PlaceLists,
    racks_filled: bool,
    all_racked: bool,
    no_preference: Vec<u32>,
    all: Vec<u32>,
    /// By level: whether every task is on one of its lists.
    covers_all: [bool; 5],
}

impl Pending {
    /// Lists for tasks with these preferences, with no task on them yet.
    pub(crate) fn empty(preferences: &Preferences, cluster: &Cluster) -> Self {
        let by_host = PlaceLists::new(preferences.hosts.all().iter().map(|host| host.0));
        let mut racks: Vec<_> = by_host.known().map(|host| cluster.hosts[HostId(host)].rack).collect();
        racks.dedup();
        Self {
            by_executor: PlaceLists::new(preferences.executors.all().iter().map(|executor| executor.0)),
            by_rack: PlaceLists::new(racks.iter().flatten().map(|rack| rack.0)),
            by_host,
            racks_filled: true,
            all_racked: !racks.contains(&None),
            ..Self::default()
        }
    }

    /// Lists with all tasks on them, the lowest at the end.
    pub(crate) fn full(tasks: u32, preferences: &Preferences, cluster: &Cluster) -> Self {
        let mut pending = Self { all: (0..tasks).rev().collect(), ..Self::empty(preferences, cluster) };
        if preferences.hosts.is_empty() {
            pending.no_preference = pending.all.clone();
            return pending;
        }
        pending.racks_filled = false;
        fill(&mut pending.by_executor, &preferences.executors);
        fill(&mut pending.by_host, &preferences.hosts);
        if preferences.hosts.partitions_with_any() < tasks {
            pending.no_preference = (0..tasks).rev().filter(|task| preferences.hosts.at(*task).is_empty()).collect();
        }
        let all_cached = preferences.executors.partitions_with_any() == tasks;
        let all_placed = pending.no_preference.is_empty();
        pending.covers_all = [all_cached, all_placed, false, all_placed && pending.all_racked, true];
        pending
    }

    pub(crate) fn add(&mut self, task: u32, preferences: &Preferences, cluster: &Cluster) {
        self.fill_racks(cluster);
        preferences.executors.at(task).iter().for_each(|executor| self.by_executor.push(executor.0, task));
        match preferences.hosts.at(task) {
            [] => self.no_preference.push(task),
            hosts => hosts.iter().for_each(|host| self.by_host.push(host.0, task)),
        }
        for rack in preferences.hosts.at(task).iter().filter_map(|host| cluster.hosts[*host].rack) {
            self.by_rack.push(rack.0, task);
        }
        self.all.push(task);
    }

    /// A rack's list starts as its hosts' lists joined in file order. What they have lost since is out of date anyway.
    pub(crate) fn fill_racks(&mut self, cluster: &Cluster) {
        if !std::mem::replace(&mut self.racks_filled, true) {
            self.join_host_lists(cluster);
        }
    }

    #[inline(never)]
    fn join_host_lists(&mut self, cluster: &Cluster) {
        let mut joined = Vec::new();
        for (host, from_the_top) in self.by_host.in_use() {
            if let Some(rack) = cluster.hosts[HostId(host)].rack {
                let start = joined.len();
                joined.extend(from_the_top.map(|task| (rack.0, task)));
                joined[start..].reverse();
            }
        }
        self.by_rack.fill(joined.iter().map(|(rack, _)| *rack), joined.iter().copied());
    }

    /// The best task for the site, no worse than `worst`, and the level that it is reported at.
    #[inline(always)]
    pub(crate) fn take(
        &mut self,
        site: Site,
        worst: Locality,
        cluster: &Cluster,
        judge: impl Fn(u32) -> Verdict + Copy,
    ) -> Option<(u32, Locality)> {
        if let Some(task) = self.by_executor.take(site.executor.0, judge) {
            return Some((task, Locality::ProcessLocal));
        }
        if worst >= Locality::NodeLocal
            && let Some(task) = self.by_host.take(site.host.0, judge)
        {
            return Some((task, Locality::NodeLocal));
        }
        if worst >= Locality::NoPref
            && let Some(task) = take_from(&mut self.no_preference, judge)
        {
            return Some((task, Locality::ProcessLocal));
        }
        if worst >= Locality::RackLocal
            && let Some(rack) = site.rack
        {
            self.fill_racks(cluster);
            if let Some(task) = self.by_rack.take(rack.0, judge) {
                return Some((task, Locality::RackLocal));
            }
        }
        if worst == Locality::Any { take_from(&mut self.all, judge).map(|task| (task, Locality::Any)) } else { None }
    }

    /// Whether every task is on a list of this level, so that any waiting task waits there.
    pub(crate) fn covers_all(&self, level: Locality) -> bool {
        self.covers_all[level as usize]
    }

    /// Whether some list of an executor, host or rack level holds a task that `waits`.
    pub(crate) fn any_waiting(&mut self, level: Locality, cluster: &Cluster, waits: impl Fn(u32) -> bool) -> bool {
        if level == Locality::RackLocal {
            self.fill_racks(cluster);
        }
        self.lists_mut(level).any(waits)
    }

    /// Spark drops a level's places from its map only when it finds all their lists spent.
    pub(crate) fn forget(&mut self, level: Locality) {
        self.racks_filled |= level == Locality::RackLocal;
        self.lists_mut(level).forget_all();
    }

    fn lists_mut(&mut self, level: Locality) -> &mut PlaceLists {
        match level {
            Locality::ProcessLocal => &mut self.by_executor,
            Locality::NodeLocal => &mut self.by_host,
            _ => &mut self.by_rack,
        }
    }

    pub(crate) fn hosts_in_use(&self) -> impl Iterator<Item = HostId> {
        self.by_host.in_use().map(|(host, _)| HostId(host))
    }

    /// The places of an executor, host or rack level whose lists have entries.
    pub(crate) fn places_in_use(&mut self, level: Locality) -> impl Iterator<Item = u32> {
        self.lists_mut(level).in_use().map(|(place, _)| place)
    }

    /// Whether some live executor could give a task this level (`computeValidLocalityLevels`).
    pub(crate) fn can_reach(&self, level: Locality, executors: &Executors) -> bool {
        match level {
            Locality::ProcessLocal => self.by_executor.known().any(|id| executors.is_alive(ExecutorId(id))),
            Locality::NodeLocal => self.by_host.known().any(|id| executors.any_on_host(HostId(id))),
            Locality::NoPref => self.has_unplaced_entries(),
            Locality::RackLocal => self.by_rack.known().any(|id| executors.any_in_rack(RackId(id))),
            Locality::Any => true,
        }
    }

    /// Whether the list of tasks without preferences has entries, out of date or not.
    pub(crate) fn has_unplaced_entries(&self) -> bool {
        !self.no_preference.is_empty()
    }

    /// The list of all tasks, with its entries that are out of date.
    pub(crate) fn all(&self) -> &[u32] {
        &self.all
    }

    /// What [`Self::take`] comes to when no task waits.
    pub(crate) fn drop_entries(&mut self, worst: Locality) {
        if worst >= Locality::NoPref {
            self.no_preference.clear();
        }
        if worst == Locality::Any {
            self.all.clear();
        }
    }
}

/// Puts every task on the lists of its places, the lowest on top.
fn fill<T: Id>(lists: &mut PlaceLists, places: &Locations<T>) {
    let number = |place: &T| place.index() as u32;
    let of_task = |task| places.at(task).iter().map(move |place| (number(place), task));
    lists.fill(places.all().iter().map(number), (0..places.partitions()).rev().flat_map(of_task));
}
