//! The hosts of a shared cluster, and the room on each.
//!
//! Hosts of one size with the same room left are alike to every manager. They are kept together, so that a search
//! takes a step for each such group and not for each host.

use std::collections::{BTreeMap, BTreeSet};

use stagesim_model::shared::{Resources, SharedHost};
use stagesim_model::{HostId, IdVec, Ms};

use super::GrantId;

/// What a group of hosts has in common.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Room {
    pub free: Resources,
    pub size: Resources,
}

#[derive(Clone)]
struct Host {
    room: Room,
    is_up: bool,
    grants: BTreeSet<GrantId>,
    /// Running applications that may have left map output here.
    pins: u32,
    is_scalable: bool,
    idle_since: Option<Ms>,
}

#[derive(Clone)]
pub(super) struct Hosts {
    hosts: IdVec<HostId, Host>,
    counts_cores: bool,
    /// The hosts that are up.
    groups: BTreeMap<Room, BTreeSet<HostId>>,
    /// How many hosts of each size are up or can still come.
    possible: BTreeMap<Resources, u32>,
    /// The autoscaler's hosts that hold nothing, and since when.
    idle: BTreeSet<(Ms, HostId)>,
    total: Resources,
    /// The most cores and the most memory of any host, counted or not.
    largest: Resources,
}

impl Hosts {
    /// None of them is up yet.
    pub(super) fn new(listed: &IdVec<HostId, SharedHost>, counts_cores: bool) -> Self {
        let mut hosts = Self {
            hosts: IdVec::new(),
            counts_cores,
            groups: BTreeMap::new(),
            possible: BTreeMap::new(),
            idle: BTreeSet::new(),
            total: Resources::NONE,
            largest: listed.iter().fold(Resources::NONE, |largest, host| largest.zip(host.offers(), u64::max)),
        };
        for host in listed {
            let size = hosts.counted(host.offers());
            *hosts.possible.entry(size).or_default() += 1;
            let (room, grants) = (Room { free: size, size }, BTreeSet::new());
            hosts.hosts.push(Host { room, is_up: false, grants, pins: 0, is_scalable: false, idle_since: None });
        }
        hosts
    }

    /// The part of an amount that this manager books. Every amount that comes out of here is of this kind.
    pub(super) fn counted(&self, amount: Resources) -> Resources {
        if self.counts_cores { amount } else { Resources { millicores: 0, ..amount } }
    }

    /// The size of the hosts that are up.
    pub(super) fn total(&self) -> Resources {
        self.total
    }

    /// The same if every host came that still can.
    pub(super) fn possible_total(&self) -> Resources {
        self.possible.iter().map(|(size, count)| size.times((*count).into())).sum()
    }

    pub(super) fn largest(&self) -> Resources {
        self.largest
    }

    pub(super) fn size(&self, host: HostId) -> Resources {
        self.hosts[host].room.size
    }

    pub(super) fn could_ever_hold(&self, asks: Resources) -> bool {
        self.possible.keys().any(|size| self.counted(asks).fits_in(*size))
    }

    /// The groups with room for a container, from the most free cores to the fewest, and then by free memory.
    pub(super) fn with_room(&self, asks: Resources) -> impl Iterator<Item = (Room, &BTreeSet<HostId>)> {
        let asks = self.counted(asks);
        self.groups_from(asks).filter(move |(room, _)| asks.fits_in(room.free))
    }

    /// The same without the first `reserved` hosts in that order, whether or not those have room.
    pub(super) fn with_unreserved_room(
        &self,
        asks: Resources,
        mut reserved: usize,
    ) -> impl Iterator<Item = (Room, &BTreeSet<HostId>)> {
        let asks = self.counted(asks);
        self.groups_from(asks).filter(move |(room, hosts)| {
            let has_spare_host = hosts.len() > reserved;
            reserved = reserved.saturating_sub(hosts.len());
            has_spare_host && asks.fits_in(room.free)
        })
    }

    pub(super) fn has_room(&self, asks: Resources) -> bool {
        self.with_room(asks).next().is_some()
    }

    pub(super) fn grants_on(&self, host: HostId) -> Vec<GrantId> {
        self.hosts[host].grants.iter().copied().collect()
    }

    pub(super) fn longest_idle(&self) -> Option<(Ms, HostId)> {
        self.idle.first().copied()
    }

    pub(super) fn let_scale(&mut self, host: HostId) {
        self.hosts[host].is_scalable = true;
    }

    pub(super) fn add(&mut self, host: HostId, now: Ms) {
        self.total += self.size(host);
        self.change(host, now, |host| host.is_up = true);
    }

    pub(super) fn remove(&mut self, host: HostId, now: Ms) {
        self.total -= self.size(host);
        self.change(host, now, |host| host.is_up = false);
    }

    /// It will not come again.
    pub(super) fn rule_out(&mut self, host: HostId) {
        let size = self.size(host);
        self.possible.entry(size).and_modify(|count| *count -= 1);
        self.possible.retain(|_, count| *count > 0);
    }

    pub(super) fn book(&mut self, host: HostId, grant: GrantId, holds: Resources, now: Ms) {
        let holds = self.counted(holds);
        self.change(host, now, |host| {
            assert!(host.is_up && holds.fits_in(host.room.free), "a host is never overbooked");
            host.room.free -= holds;
            host.grants.insert(grant);
        });
    }

    pub(super) fn vacate(&mut self, host: HostId, grant: GrantId, holds: Resources, now: Ms) {
        let holds = self.counted(holds);
        self.change(host, now, |host| {
            host.room.free += holds;
            host.grants.remove(&grant);
        });
    }

    pub(super) fn pin(&mut self, host: HostId, now: Ms) {
        self.change(host, now, |host| host.pins += 1);
    }

    pub(super) fn unpin(&mut self, host: HostId, now: Ms) {
        self.change(host, now, |host| host.pins -= 1);
    }

    fn groups_from(&self, least: Resources) -> impl Iterator<Item = (Room, &BTreeSet<HostId>)> {
        self.groups.range(Room { free: least, size: Resources::NONE }..).rev().map(|(room, hosts)| (*room, hosts))
    }

    fn change(&mut self, id: HostId, now: Ms, change: impl FnOnce(&mut Host)) {
        let host = &mut self.hosts[id];
        if let Some(group) = self.groups.get_mut(&host.room)
            && group.remove(&id)
            && group.is_empty()
        {
            self.groups.remove(&host.room);
        }
        change(host);
        if host.is_up {
            self.groups.entry(host.room).or_default().insert(id);
        }
        if host.is_up && host.is_scalable && host.grants.is_empty() && host.pins == 0 {
            self.idle.insert((*host.idle_since.get_or_insert(now), id));
        } else if let Some(since) = host.idle_since.take() {
            self.idle.remove(&(since, id));
        }
    }
}
