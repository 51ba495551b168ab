//! One round of handing out containers.
//!
//! YARN keeps room for a container that is first in line and does not fit, so that small ones cannot pass it for ever.
//! It does so with reservations that last. Here what is kept is worked out anew in each round.

use std::collections::{BTreeMap, BTreeSet};

use stagesim_model::HostId;
use stagesim_model::shared::{QueueId, Resources, Yarn};

use super::limits::share_of;
use super::{CapacityScheduler, Stage};
use crate::cluster_manager::shared::hosts::Hosts;
use crate::cluster_manager::shared::ledger::{Ledger, Request, Turn};

/// What the round has found out so far.
#[derive(Default)]
struct Round {
    /// Queues that can get nothing more.
    exhausted: BTreeSet<QueueId>,
    /// The applications that found no host.
    reserving: BTreeSet<Turn>,
    /// For each of their containers, the host with the most room is kept from those behind them.
    reserved_hosts: usize,
    /// What is kept within each queue for a container that is larger than its leaf's headroom.
    blocked: BTreeMap<QueueId, Resources>,
}

impl CapacityScheduler {
    pub(super) fn allocate(&mut self, ledger: &mut Ledger) {
        let mut round = Round::default();
        while !round.exhausted.contains(&Yarn::ROOT) && !ledger.is_full() {
            let mut queue = Yarn::ROOT;
            while let Some(child) = self.neediest_child(queue, &round) {
                queue = child;
            }
            match self.next_container(ledger, queue, &mut round) {
                Some((turn, request, host)) => {
                    ledger.grant(turn, request.role, host);
                    self.next_host = HostId(host.0 + 1);
                    self.set_stage(ledger, turn, Stage::Active);
                }
                None => drop(round.exhausted.insert(queue)),
            }
        }
    }

    /// What the queue can take before it, or one above it, is at its maximum.
    pub(super) fn headroom(&self, leaf: QueueId, blocked: &BTreeMap<QueueId, Resources>) -> Resources {
        let rooms = self.settings.lineage(leaf).map(|queue| {
            let taken = self.queues[queue].crowd.used + blocked.get(&queue).copied().unwrap_or_default();
            self.limits.queues[queue].maximum - taken
        });
        rooms.fold(Resources::UNLIMITED, |least, room| least.zip(room, u64::min))
    }

    /// The child that is furthest below its capacity, among those that may still get something.
    fn neediest_child(&self, parent: QueueId, round: &Round) -> Option<QueueId> {
        let need = |queue: &QueueId| {
            let guaranteed = share_of(self.limits.queues[*queue].guaranteed, self.limits.total);
            let used = share_of(self.queues[*queue].crowd.used, self.limits.total);
            if guaranteed > 0.0 { (used / guaranteed, -guaranteed) } else { (f64::MAX, used) }
        };
        let open = self.children[parent].iter().copied();
        let open = open.filter(|queue| self.queues[*queue].asking > 0 && !round.exhausted.contains(queue));
        open.min_by(|one, other| need(one).partial_cmp(&need(other)).expect("shares are numbers"))
    }

    fn next_container(&self, ledger: &Ledger, leaf: QueueId, round: &mut Round) -> Option<(Turn, Request, HostId)> {
        let (user_limit, headroom) = (self.user_limit(leaf), self.headroom(leaf, &round.blocked));
        let mut reservable = headroom;
        for (_, turn) in &self.queues[leaf].line {
            let used = self.used_by_user_of(ledger, *turn, leaf);
            if round.reserving.contains(turn) || self.limits.exceeds(used, user_limit) {
                continue;
            }
            for request in ledger.apps[*turn].requests() {
                let asks = ledger.hosts.counted(request.asks);
                let host = asks.fits_in(headroom).then(|| self.host_for(&ledger.hosts, asks, round.reserved_hosts));
                if let Some(Some(host)) = host {
                    return Some((*turn, request, host));
                }
                // While only application masters run, no room will come free, and keeping some would stop everyone.
                if ledger.executors_held() == 0 || !ledger.hosts.could_ever_hold(asks) {
                    continue;
                }
                if host.is_none() {
                    self.settings.lineage(leaf).for_each(|queue| *round.blocked.entry(queue).or_default() += headroom);
                    return None;
                }
                let within_user_limit = asks.count_in(user_limit - used).saturating_add(1);
                let count = asks.count_in(reservable).min(within_user_limit).min(request.count.into());
                reservable -= asks.times(count);
                round.reserved_hosts += count as usize;
                round.reserving.insert(*turn);
            }
        }
        None
    }

    fn host_for(&self, hosts: &Hosts, asks: Resources, reserved: usize) -> Option<HostId> {
        let groups = hosts.with_unreserved_room(asks, reserved);
        let nearest = groups.filter_map(|(_, hosts)| hosts.range(self.next_host..).next().or(hosts.first()).copied());
        nearest.min_by_key(|host| (*host < self.next_host, *host))
    }
}
