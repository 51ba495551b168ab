//! Task sets that wait for particular places, kept out of the rounds that they would only decline.
//!
//! A task set is parked when it has declined every free slot, and declining again would change nothing in it.
//! From then on only an executor that one of its lists names can interest it, and that executor is offered alone
//! as soon as it has room. It is woken when its wait runs out, or when anything else about it changes.
//!
//! Without parking, the `hotspot` benchmark takes about three times as long.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use stagesim_model::{Cluster, HostId, IdVec, Locality, Ms, RackId};

use super::lineup::Offer;
use crate::application::pools::Pools;
use crate::application::scheduler_backend::{Executors, Site};
use crate::application::task_set_manager::TaskSetManager;
use crate::prefetch::prefetch;
use crate::trace::{ExecutorId, TaskSetId};

/// One stay of one task set. It is void once the task set's count of stays has moved on.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Ticket {
    set: TaskSetId,
    stay: u32,
}

#[derive(Clone, Default)]
pub(super) struct Parking {
    stays: IdVec<TaskSetId, u32>,
    by_executor: IdVec<ExecutorId, Vec<Ticket>>,
    by_host: IdVec<HostId, Vec<Ticket>>,
    by_rack: IdVec<RackId, Vec<Ticket>>,
    deadlines: BinaryHeap<Reverse<(Ms, Ticket)>>,
    parked: u32,
    /// Those that may want the executor on offer, and have not had their turn.
    interested: Vec<TaskSetId>,
}

impl Parking {
    pub(super) fn new(cluster: &Cluster) -> Self {
        Self {
            by_host: cluster.hosts.map(|_| Vec::new()),
            by_rack: cluster.racks.map(|_| Vec::new()),
            ..Self::default()
        }
    }

    pub(super) fn add_task_set(&mut self) {
        self.stays.push(0);
    }

    pub(super) fn add_executor(&mut self) {
        self.by_executor.push(Vec::new());
    }

    pub(super) fn park(&mut self, set: &mut TaskSetManager, executors: &Executors, cluster: &Cluster) {
        let ticket = Ticket { set: set.id, stay: self.stays[set.id] };
        self.parked += 1;
        let Some(deadline) = set.delay.deadline() else { return };
        self.deadlines.push(Reverse((deadline, ticket)));
        // A wider list holds all that the narrower ones do, so an executor finds the task set once at most.
        let reach = set.reach();
        if reach == Locality::ProcessLocal {
            set.pending.places_in_use(reach).for_each(|id| self.by_executor[ExecutorId(id)].push(ticket));
            return;
        }
        for host in set.pending.hosts_in_use() {
            if executors.any_on_host(host) && (reach < Locality::RackLocal || cluster.hosts[host].rack.is_none()) {
                self.by_host[host].push(ticket);
            }
        }
        if reach == Locality::RackLocal {
            set.pending.fill_racks(cluster);
            set.pending.places_in_use(reach).for_each(|id| self.by_rack[RackId(id)].push(ticket));
        }
    }

    pub(super) fn wake(&mut self, set: TaskSetId) {
        self.stays[set] += 1;
        self.parked -= 1;
    }

    /// A parked task set whose wait, as it stood at parking, has run out.
    #[inline(always)]
    pub(super) fn pop_due(&mut self, now: Ms) -> Option<TaskSetId> {
        while let Some(&Reverse((_, ticket))) = self.deadlines.peek().filter(|Reverse((time, _))| *time <= now) {
            self.deadlines.pop();
            if self.stays[ticket.set] == ticket.stay {
                return Some(ticket.set);
            }
        }
        None
    }

    pub(super) fn next_deadline(&self) -> Option<Ms> {
        self.deadlines.peek().filter(|_| self.parked > 0).map(|Reverse((time, _))| *time)
    }

    pub(super) fn begin_round(&mut self, offer: Offer, executors: &Executors) {
        self.interested.clear();
        if let (Offer::One(executor), 1..) = (offer, self.parked) {
            self.retain_at(executors.site(executor), |set, interested| {
                interested.push(set);
                true
            });
        }
    }

    /// The earlier of the first open task set and the first parked one that wants this offer.
    #[inline(always)]
    pub(super) fn next_in_turn(&mut self, pools: &Pools) -> Option<TaskSetId> {
        let open = pools.first();
        if self.interested.is_empty() { open } else { self.first_interested_or(open, pools) }
    }

    fn first_interested_or(&mut self, open: Option<TaskSetId>, pools: &Pools) -> Option<TaskSetId> {
        match self.interested.iter().enumerate().min_by(|a, b| pools.compare(*a.1, *b.1)) {
            Some((at, id)) if open.is_none_or(|open| pools.compare(*id, open).is_lt()) => {
                Some(self.interested.swap_remove(at))
            }
            _ => open,
        }
    }

    pub(super) fn prefetch(&self, site: Site) {
        if self.parked > 0 {
            prefetch(&self.by_executor[site.executor]);
            self.by_host[site.host].first().map(prefetch);
        }
    }

    /// The task set has declined the site, and its lists only shrink while it stays.
    pub(super) fn lose_interest(&mut self, set: TaskSetId, site: Site) {
        self.retain_at(site, |other, _| other != set);
    }

    fn retain_at(&mut self, site: Site, mut keep: impl FnMut(TaskSetId, &mut Vec<TaskSetId>) -> bool) {
        let in_rack = site.rack.map(|rack| &mut self.by_rack[rack]);
        for tickets in [Some(&mut self.by_executor[site.executor]), Some(&mut self.by_host[site.host]), in_rack] {
            if let Some(tickets) = tickets.filter(|tickets| !tickets.is_empty()) {
                tickets
                    .retain(|ticket| self.stays[ticket.set] == ticket.stay && keep(ticket.set, &mut self.interested));
            }
        }
    }
}
