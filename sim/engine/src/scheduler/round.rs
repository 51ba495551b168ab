//! An offer round (`TaskSchedulerImpl.resourceOffers`): task sets take their turns in the pools' order.

use stagesim_model::Ms;

use super::TaskScheduler;
use super::offers::Offer;
use super::turn::Turn;
use crate::agenda::Tick;
use crate::pools::Standing;
use crate::world::World;
use crate::{ExecutorId, TaskSetId};

/// What a round says about the next one, if no event comes between them.
#[derive(Default)]
pub(super) struct Outlook {
    /// The first instant at which it could go otherwise.
    changes_at: Option<Ms>,
    /// Work done in rounds that only repeat in hope, since the last event.
    retries: u64,
}

impl Outlook {
    pub(super) fn may_change_at(&mut self, time: Ms) {
        self.changes_at = Some(self.changes_at.map_or(time, |known| known.min(time)));
    }

    /// Nothing tells when another round would go better, so each tick must try.
    pub(super) fn retry(&mut self, work: u64) {
        self.may_change_at(0);
        self.retries += work;
    }
}

impl Offer {
    #[inline]
    pub(super) fn has_room(self, world: &World) -> bool {
        match self {
            Self::One(executor) => world.executors.has_room(executor),
            Self::All => world.executors.count_with_room() > 0,
        }
    }
}

impl TaskScheduler<'_> {
    // The round is inlined into these two, so that each is compiled for its own kind of offer.
    #[inline(always)]
    pub(crate) fn offer(&mut self, executor: ExecutorId, world: &mut World) {
        self.round(Offer::One(executor), world);
    }

    #[inline(never)]
    pub(crate) fn revive(&mut self, world: &mut World) {
        self.round(Offer::All, world);
    }

    /// A full round, and then the next tick that could decide anything.
    pub(crate) fn revive_tick(&mut self, world: &mut World) {
        let launched_before = world.trace.tasks.len();
        self.outlook.changes_at = None;
        self.revive(world);
        let launched = (world.trace.tasks.len() > launched_before).then_some(world.now);
        let parked = self.parking.next_deadline().filter(|_| Offer::All.has_room(world));
        let expiry = self.health.as_ref().and_then(|health| health.next_expiry());
        if let Some(time) = [launched, self.outlook.changes_at, parked, expiry].into_iter().flatten().min() {
            world.agenda.want_tick(Tick::Revive, time);
        }
    }

    /// After any event but a revive tick, the next tick may have something to do.
    #[inline]
    pub(crate) fn expect_tick(&mut self, world: &mut World) {
        self.outlook.retries = 0;
        if Offer::All.has_room(world) || self.has_exclusions {
            world.agenda.want_tick(Tick::Revive, world.now);
        }
    }

    pub(crate) fn hopeful_retries(&self) -> u64 {
        self.outlook.retries
    }

    #[inline(always)]
    fn round(&mut self, offer: Offer, world: &mut World) {
        if let Some(health) = &mut self.health {
            health.expire(world.now);
        }
        // Without room a turn changes nothing, except that it may find a task set excluded everywhere.
        if !offer.has_room(world) && !self.has_exclusions {
            return;
        }
        while let Some(id) = self.parking.pop_due(world.now) {
            self.reconsider(id);
        }
        self.pools.rank(world.now, world.executors.live_cores());
        self.interested.clear();
        match offer {
            Offer::One(executor) => self.parking.interested_in(executor, &world.executors, &mut self.interested),
            Offer::All => self.lineup.begin(world),
        }
        while let Some(id) = self.next_in_turn() {
            let turn = self.take_turn(id, offer, world);
            self.after_turn(id, &turn, offer, world);
            if !offer.has_room(world) && !self.has_exclusions {
                break;
            }
            self.pools.pass_over(turn.held.filter(|_| !self.has_exclusions).unwrap_or(self.pools.node_of(id)));
        }
    }

    /// The earlier of the first open task set and the first parked one that wants this offer.
    #[inline(always)]
    fn next_in_turn(&mut self) -> Option<TaskSetId> {
        let open = self.pools.first();
        if self.interested.is_empty() { open } else { self.earlier_of_parked_and(open) }
    }

    #[inline(never)]
    fn earlier_of_parked_and(&mut self, open: Option<TaskSetId>) -> Option<TaskSetId> {
        let parked = self.interested.iter().enumerate().min_by(|a, b| self.pools.compare(*a.1, *b.1));
        match parked {
            Some((at, id)) if open.is_none_or(|open| self.pools.compare(*id, open).is_lt()) => {
                Some(self.interested.swap_remove(at))
            }
            _ => open,
        }
    }

    #[inline(always)]
    fn after_turn(&mut self, id: TaskSetId, turn: &Turn, offer: Offer, world: &mut World) {
        if self.has_exclusions && !turn.skipped {
            self.check_schedulable(id, turn.best_launched.is_some(), world);
        }
        let Some(set) = self.sets[id].as_deref() else { return };
        if turn.held.is_some() {
            world.trace.task_sets[id].held = true;
            self.last_held = turn.held;
            if self.pools.watches_time() {
                self.outlook.retry(1);
            }
        }
        if self.pools.standing(id) == Standing::Parked || turn.declined || !set.is_schedulable() {
            self.park_or_wake(id, turn, offer, world);
        }
    }
}
