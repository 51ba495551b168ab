//! Adds the hosts that pending containers would fill, and removes hosts that have idled while nothing was pending.

use std::collections::{BTreeMap, BTreeSet};

use stagesim_model::shared::{Autoscaler, Resources, SharedHost};
use stagesim_model::{HostId, Id, IdVec, Ms};

use super::Scheduler;
use super::hosts::Hosts;
use super::ledger::Ledger;

#[derive(Clone)]
pub(super) struct Scaler {
    settings: Autoscaler,
    /// The sizes of its hosts.
    sizes: BTreeSet<Resources>,
    /// How many of its hosts are up or starting.
    count: u32,
    off: BTreeSet<HostId>,
    /// With the time at which each is up.
    starting: BTreeSet<(Ms, HostId)>,
    next_removal: Option<Ms>,
}

impl Scaler {
    /// Also gives the hosts beyond the first `listed` that must be up from the start, to make the minimum.
    pub(super) fn new(
        settings: &Autoscaler,
        possible: &IdVec<HostId, SharedHost>,
        listed: usize,
        hosts: &mut Hosts,
    ) -> (Self, Vec<HostId>) {
        let own: Vec<HostId> = possible.ids().filter(|host| !possible[*host].is_scheduled()).collect();
        own.iter().for_each(|host| hosts.let_scale(*host));
        let own_listed = own.partition_point(|host| host.index() < listed);
        let count = own_listed.max(settings.min_hosts as usize);
        let scaler = Self {
            settings: settings.clone(),
            sizes: own.iter().map(|host| hosts.size(*host)).collect(),
            count: count as u32,
            off: own[count..].iter().copied().collect(),
            starting: BTreeSet::new(),
            next_removal: None,
        };
        (scaler, own[own_listed..count].to_vec())
    }

    pub(super) fn next_timer(&self) -> Option<Ms> {
        self.starting.first().map(|(time, _)| *time).into_iter().chain(self.next_removal).min()
    }

    pub(super) fn is_starting_hosts(&self) -> bool {
        !self.starting.is_empty()
    }

    pub(super) fn add_started_hosts(&mut self, ledger: &mut Ledger) {
        while let Some((_, host)) = self.starting.first().copied().filter(|(time, _)| *time <= ledger.now) {
            self.starting.pop_first();
            ledger.add_host(host);
        }
    }

    /// Follows a round of scheduling. Says whether a host has gone.
    pub(super) fn resize(&mut self, ledger: &mut Ledger, scheduler: &dyn Scheduler) -> bool {
        self.next_removal = None;
        if self.count >= self.settings.max_hosts && ledger.hosts.longest_idle().is_none() {
            return false;
        }
        let mut pending = BTreeMap::<Resources, u64>::new();
        for (asks, count) in scheduler.unplaced(ledger) {
            let asks = ledger.hosts.counted(asks);
            if count > 0 && self.sizes.iter().any(|size| asks.fits_in(*size)) {
                *pending.entry(asks).or_default() += u64::from(count);
            }
        }
        if pending.is_empty() {
            return self.remove_idle_hosts(ledger);
        }
        // A queue's limit can keep containers off an idle host. Removing it would only have it asked for again.
        self.start_hosts(ledger, pending);
        false
    }

    fn start_hosts(&mut self, ledger: &Ledger, mut pending: BTreeMap<Resources, u64>) {
        if self.count >= self.settings.max_hosts {
            return;
        }
        for (_, host) in &self.starting {
            fill(ledger.hosts.size(*host), &mut pending);
        }
        let mut from = HostId(0);
        while !pending.is_empty()
            && self.count < self.settings.max_hosts
            && let Some(&host) = self.off.range(from..).next()
        {
            from = HostId(host.0 + 1);
            if fill(ledger.hosts.size(host), &mut pending) {
                self.off.remove(&host);
                self.starting.insert((ledger.now + self.settings.startup, host));
                self.count += 1;
            }
        }
    }

    fn remove_idle_hosts(&mut self, ledger: &mut Ledger) -> bool {
        let before = self.count;
        while self.count > self.settings.min_hosts
            && let Some((since, host)) = ledger.hosts.longest_idle()
        {
            let due = since + self.settings.idle_timeout;
            if due > ledger.now {
                self.next_removal = Some(due);
                break;
            }
            ledger.remove_host(host);
            self.off.insert(host);
            self.count -= 1;
        }
        self.count < before
    }
}

/// Takes out of `pending` what an empty host would hold, the largest first. Says whether it would hold anything.
fn fill(size: Resources, pending: &mut BTreeMap<Resources, u64>) -> bool {
    let mut room = size;
    for (asks, count) in pending.iter_mut().rev() {
        let placed = asks.count_in(room).min(*count);
        room -= asks.times(placed);
        *count -= placed;
    }
    pending.retain(|_, count| *count > 0);
    room != size
}
