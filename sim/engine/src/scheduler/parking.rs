//! Task sets that wait for particular places, kept out of the rounds that they would only decline.
//!
//! A task set is parked when it has declined every free slot, and declining again would change nothing in it.
//! From then on only an executor that one of its lists names can interest it, and that executor is offered alone
//! as soon as it has room. It is woken when its wait runs out, or when anything else about it changes.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use stagesim_model::{Cluster, HostId, IdVec, Locality, Ms, RackId};

use super::TaskScheduler;
use super::offers::Offer;
use super::task_set::TaskSet;
use super::turn::Turn;
use crate::backend::{Executors, Site};
use crate::lookahead::prefetch;
use crate::pools::Standing;
use crate::world::World;
use crate::{ExecutorId, TaskSetId};

/// A task set that wants most executors is cheaper to leave open, so a few declined ones do not park it.
const IDLE_TURNS_TO_PARK: u8 = 3;

impl TaskScheduler<'_> {
    /// After a turn in which the task set declined, ran out of tasks or was parked.
    #[inline(never)]
    pub(super) fn park_or_wake(&mut self, id: TaskSetId, turn: &Turn, offer: Offer, world: &mut World) {
        let Some(set) = self.sets[id].as_deref_mut() else { return };
        let was_parked = self.pools.standing(id) == Standing::Parked;
        let is_plain = self.rules.lists_declines(id);
        if let Some(deadline) = set.delay.deadline().filter(|_| turn.declined) {
            self.outlook.may_change_at(if is_plain { world.now } else { deadline });
        }
        let can_rest = !(is_plain || self.rules.exclusion.is_some() || set.spec.is_barrier || turn.held.is_some())
            && set.is_schedulable()
            && (self.rules.legacy_reset || !set.delay.undeclined)
            && is_settled(set, world);
        if can_rest && was_parked && set.delay.level == turn.level_before {
            if let (Offer::One(executor), true) = (offer, turn.declined) {
                self.parking.lose_interest(id, world.executors.site(executor));
            }
        } else if can_rest && turn.declined && is_ground_to_park(offer, set.idle_turns, world) {
            if was_parked {
                self.parking.wake(id);
            }
            self.parking.park(set, world);
            self.pools.set_standing(id, Standing::Parked);
        } else {
            self.reconsider(id);
        }
    }
}

/// Whether declining an offer would leave the task set as it is, until its wait runs out.
#[inline]
fn is_settled(set: &mut TaskSet, world: &World) -> bool {
    let holds_out = match set.delay.deadline() {
        Some(deadline) => world.now < deadline && set.waits_for(set.delay.level, &world.model.cluster),
        None => set.waiting() == 0 && set.pending.all().is_empty(),
    };
    holds_out && !set.wants_copies() && !(reach(set) >= Locality::NoPref && set.pending.has_unplaced_entries())
}

/// A task set may be parked only if no executor outside the offer has room.
fn is_ground_to_park(offer: Offer, idle_turns: u8, world: &World) -> bool {
    offer == Offer::All
        || (idle_turns >= IDLE_TURNS_TO_PARK && world.executors.count_with_room() == u32::from(offer.has_room(world)))
}

/// One stay of one task set. It is void once the task set's count of stays has moved on.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Ticket {
    set: TaskSetId,
    stay: u32,
}

pub(super) struct Parking {
    stays: IdVec<TaskSetId, u32>,
    by_executor: IdVec<ExecutorId, Vec<Ticket>>,
    by_host: IdVec<HostId, Vec<Ticket>>,
    by_rack: IdVec<RackId, Vec<Ticket>>,
    deadlines: BinaryHeap<Reverse<(Ms, Ticket)>>,
    parked: u32,
}

impl Parking {
    pub(super) fn new(cluster: &Cluster) -> Self {
        Self {
            stays: IdVec::new(),
            by_executor: IdVec::new(),
            by_host: cluster.hosts.map(|_| Vec::new()),
            by_rack: cluster.racks.map(|_| Vec::new()),
            deadlines: BinaryHeap::new(),
            parked: 0,
        }
    }

    pub(super) fn add_task_set(&mut self) {
        self.stays.push(0);
    }

    pub(super) fn add_executor(&mut self) {
        self.by_executor.push(Vec::new());
    }

    fn park(&mut self, set: &mut TaskSet, world: &World) {
        let ticket = Ticket { set: set.id, stay: self.stays[set.id] };
        self.parked += 1;
        let Some(deadline) = set.delay.deadline() else { return };
        self.deadlines.push(Reverse((deadline, ticket)));
        // A wider list holds all that the narrower ones do, so an executor finds the task set once at most.
        let (reach, cluster) = (reach(set), &world.model.cluster);
        if reach == Locality::ProcessLocal {
            set.pending.places_in_use(reach).for_each(|id| self.by_executor[ExecutorId(id)].push(ticket));
            return;
        }
        for host in set.pending.hosts_in_use() {
            if world.executors.any_on_host(host) && (reach < Locality::RackLocal || cluster.hosts[host].rack.is_none())
            {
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

    /// Appends the parked task sets that may want the executor.
    #[inline]
    pub(super) fn interested_in(&mut self, executor: ExecutorId, executors: &Executors, found: &mut Vec<TaskSetId>) {
        if self.parked > 0 {
            self.retain_at(executors.site(executor), |set| {
                found.push(set);
                true
            });
        }
    }

    #[inline]
    pub(super) fn prefetch_tickets(&self, site: Site) {
        if self.parked > 0 {
            self.by_host[site.host].first().map(prefetch);
            prefetch(&self.by_executor[site.executor]);
        }
    }

    /// The task set has declined the site, and its lists only shrink while it stays.
    fn lose_interest(&mut self, set: TaskSetId, site: Site) {
        self.retain_at(site, |other| other != set);
    }

    #[inline]
    fn retain_at(&mut self, site: Site, mut keep: impl FnMut(TaskSetId) -> bool) {
        let in_rack = site.rack.map(|rack| &mut self.by_rack[rack]);
        for tickets in [Some(&mut self.by_executor[site.executor]), Some(&mut self.by_host[site.host]), in_rack] {
            if let Some(tickets) = tickets.filter(|tickets| !tickets.is_empty()) {
                tickets.retain(|ticket| self.stays[ticket.set] == ticket.stay && keep(ticket.set));
            }
        }
    }
}

/// The worst level that it accepts. Spark's pass for tasks without preferences ignores the wait, and takes
/// node-local tasks too.
#[inline]
fn reach(set: &TaskSet) -> Locality {
    let ignores_wait = set.delay.levels.contains(Locality::NoPref);
    if ignores_wait { set.delay.level.max(Locality::NoPref) } else { set.delay.level }
}
