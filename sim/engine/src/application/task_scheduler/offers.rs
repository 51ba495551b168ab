//! An offer round (`resourceOffers`). Task sets take their turns in the pools' order. In its turn a task set goes level
//! by level, and takes one task for each executor until it takes none.
//!
//! A round that is `WATCHED` is recorded. It is compiled apart, so that the others pay nothing for that.

use stagesim_model::{Locality, Ms, limits};

use super::lineup::Offer;
use super::{Booking, TaskScheduler};
use crate::application::context::{Context, ListenerEvent};
use crate::application::pools::tree::{NodeId, Standing};
use crate::application::scheduler_backend::Site;
use crate::application::task_set_manager::{Pick, TaskSetManager};
use crate::lineage::Block;
use crate::messages::{Message, Record, TaskDescription, Tick};
use crate::trace::{Decline, ExecutorId, TaskSetId};

/// A task set that wants most executors is cheaper to leave open, so a few declined ones do not park it.
const IDLE_TURNS_TO_PARK: u8 = 3;

#[derive(Default)]
struct Turn {
    best_launched: Option<Locality>,
    /// It turned down a slot that fits while it had entries (Spark's "delay schedule reject").
    declined: bool,
    /// What a policy held back, which ended the turn.
    held: Option<NodeId>,
    /// Every executor with room declined at this level. Lists only shrink, so they would again.
    fruitless_up_to: Option<Locality>,
}

impl TaskScheduler {
    pub(crate) fn is_offer_due(&self) -> bool {
        self.due_offer.is_some()
    }

    pub(crate) fn revive_tick(&mut self) {
        (self.is_revive_tick, self.awaits_next_tick, self.round_changes_at) = (true, false, Ms::MAX);
        self.ask_for_round(Offer::All);
    }

    /// After any event but a revive tick, the next tick may have something to do.
    pub(crate) fn event_handled(&mut self, cx: &mut Context) {
        self.pools.start_waits(cx.now);
        if !std::mem::take(&mut self.is_revive_tick) {
            self.fruitless_retries = 0;
            if !self.awaits_next_tick && self.can_decide(Offer::All) {
                self.awaits_next_tick = true;
                cx.want_tick(Tick::Revive, cx.now);
            }
        }
    }

    /// Holds the round that is due. After that of a tick, it asks for the next tick that could decide anything.
    #[inline(always)]
    pub(crate) fn make_offers(&mut self, cx: &mut Context) {
        let (offer, launched_before) = (self.due_offer.take().expect("a round is due"), self.attempts.len());
        if let Some(health) = &mut self.health {
            health.expire(cx.now);
        }
        // The round is inlined twice, so that each copy is compiled for its own kind of offer.
        match offer {
            _ if self.watch.is_some() && self.hold_watched_round(offer, cx) => {}
            _ if !self.can_decide(offer) => {}
            Offer::One(executor) => self.round::<false>(Offer::One(executor), cx),
            Offer::All => self.full_round(cx),
        }
        self.end_round(launched_before, cx);
    }

    #[inline(always)]
    pub(super) fn end_round(&mut self, launched_before: usize, cx: &mut Context) {
        if self.is_revive_tick {
            let launched = (self.attempts.len() > launched_before).then_some(cx.now);
            let parked = self.parking.next_deadline().filter(|_| Offer::All.has_room(&self.executors));
            let expiry = self.health.as_ref().and_then(|health| health.next_expiry());
            cx.want_tick(
                Tick::Revive,
                [launched, parked, expiry].into_iter().flatten().fold(self.round_changes_at, Ms::min),
            );
        }
    }

    /// Without room a turn changes nothing, except that it may find a task set excluded everywhere.
    pub(super) fn can_decide(&self, offer: Offer) -> bool {
        offer.has_room(&self.executors) || self.has_exclusions
    }

    #[inline(never)]
    fn full_round(&mut self, cx: &mut Context) {
        self.round::<false>(Offer::All, cx);
    }

    pub(super) fn begin_lineup(&mut self, now: Ms) {
        self.lineup.begin([now, self.attempts.len() as u64]);
    }

    #[inline(always)]
    pub(super) fn round<const WATCHED: bool>(&mut self, offer: Offer, cx: &mut Context) {
        while let Some(id) = self.parking.pop_due(cx.now) {
            self.reconsider(id);
        }
        self.pools.rank(cx.now, self.executors.live_cores());
        self.parking.begin_round(offer, &self.executors);
        if offer == Offer::All {
            self.begin_lineup(cx.now);
        }
        while let Some(id) = self.parking.next_in_turn(&self.pools) {
            let held = match WATCHED && !self.gives_up_round(cx.now) {
                true => self.take_turn::<true>(id, offer, cx),
                false => self.take_turn::<false>(id, offer, cx),
            };
            if !self.can_decide(offer) {
                break;
            }
            self.pools.pass_over(held.filter(|_| !self.has_exclusions).unwrap_or(self.pools.node_of(id)));
        }
    }

    /// Returns what a policy held back.
    #[inline(always)]
    pub(super) fn take_turn<const WATCHED: bool>(
        &mut self,
        id: TaskSetId,
        offer: Offer,
        cx: &mut Context,
    ) -> Option<NodeId> {
        let mut set = self.sets[id].take().expect("a ranked task set is live");
        let (level_before, mut turn) = (set.delay.level, Turn::default());
        if WATCHED {
            self.note_turn(&set, offer);
        }
        let is_skipped = set.spec.is_barrier && self.slots_on_offer(&set, offer) < set.task_count() as u64;
        let mut next_level = Some(set.delay.levels.from(Locality::ProcessLocal)).filter(|_| !is_skipped);
        while let Some(level) = next_level.filter(|_| offer.has_room(&self.executors) && turn.held.is_none()) {
            if !self.offer_each::<WATCHED>(&mut set, level, offer, &mut turn, cx) {
                next_level = set.delay.levels.after(level);
            }
        }
        if !self.rules.legacy_reset {
            set.delay.reset_after_turn(turn.best_launched, turn.declined, offer == Offer::All, cx.now);
        }
        set.idle_turns =
            if turn.best_launched.is_some() { 0 } else { set.idle_turns.saturating_add(turn.declined.into()) };
        if WATCHED {
            self.note_turn_end(&set, turn.held);
        }
        if !self.reserved.is_empty() {
            self.launch_all_or_none(&mut set, cx);
        }
        let is_schedulable = set.is_schedulable();
        self.sets[id] = Some(set);
        if self.has_exclusions && !is_skipped {
            self.abort_if_unschedulable(id, turn.best_launched.is_some(), cx);
        }
        if turn.held.is_some() || turn.declined || self.pools.standing(id) == Standing::Parked || !is_schedulable {
            self.after_turn::<WATCHED>(id, &turn, level_before, offer, cx);
        }
        turn.held
    }

    /// Offers each executor once, for a task no worse than `cap` (`resourceOfferSingleTaskSet`). True if any launched.
    #[inline(always)]
    fn offer_each<const WATCHED: bool>(
        &mut self,
        set: &mut TaskSetManager,
        cap: Locality,
        offer: Offer,
        turn: &mut Turn,
        cx: &mut Context,
    ) -> bool {
        let (need, cluster, is_listed) = (set.spec.need, &cx.model.cluster, self.rules.declines.lists(set.id));
        if WATCHED {
            self.watch().begin_pass();
        }
        let mut launched = false;
        // Worked out at the first offer that fits, and again after each launch: nothing else changes it.
        let mut allowed = None;
        let (mut next, mut on_its_hosts) = (0, None);
        while let Some(executor) = self.lineup.get(offer, next, &self.executors, cx.model) {
            let position = next;
            next += 1;
            let site = self.executors.site(executor);
            if !self.executors.fits(executor, &need) || (self.has_exclusions && self.is_excluded(set, site)) {
                if WATCHED && cap == Locality::Any {
                    self.note_refusal(set, executor, None);
                }
                continue;
            }
            if allowed.is_none() {
                turn.held = self.pools.held_back(set.id, need.demand.cpus);
                if turn.held.is_some() {
                    break;
                }
            }
            let worst = *allowed.get_or_insert_with(|| match cap {
                Locality::NoPref => cap,
                _ => cap.min(set.allowed_level(cx.now, cluster)),
            });
            let is_fruitless = turn.fruitless_up_to >= Some(worst);
            if !is_fruitless && let Some(pick) = set.dequeue(site, worst, cluster, &self.attempts, &self.executors) {
                if WATCHED {
                    self.note_taken(set, pick, executor);
                }
                if self.rules.legacy_reset && cap != Locality::NoPref {
                    set.delay.reset(pick.locality, cx.now);
                }
                turn.best_launched = Some(turn.best_launched.map_or(pick.locality, |best| best.min(pick.locality)));
                (launched, allowed) = (true, None);
                self.pools.task_started(set.id, need.demand.cpus);
                let booking = Booking { pick, executor, gpus: self.executors.take(executor, need.demand) };
                if set.spec.is_barrier {
                    set.update(pick.index, |task| task.reserved = true);
                    self.reserved.push(booking);
                } else {
                    self.launch(set, booking, cx);
                }
                if offer != Offer::All {
                    break;
                }
                continue;
            }
            turn.declined |= cap == Locality::Any && set.has_entries();
            if WATCHED && cap == Locality::Any {
                self.note_refusal(set, executor, Some(worst));
            }
            if is_listed || WATCHED {
                if is_listed && cap == Locality::Any && worst != Locality::Any {
                    self.list_decline(set, executor, cx);
                }
            } else if is_fruitless
                || set.wants_nothing()
                || (self.is_time_to_look(position) && set.declines_the_rest(executor, worst, &self.executors, cx.model))
            {
                break;
            } else if offer == Offer::All && self.is_long_pass(set, position) && set.wants_only_its_hosts(worst) {
                let hosts = || set.pending.hosts_in_use();
                let wanted = on_its_hosts
                    .get_or_insert_with(|| hosts().flat_map(|host| self.executors.on_host(host)).copied().collect());
                next = self.lineup.find(next, wanted, &self.executors, cx.model);
            }
        }
        if !launched && !is_listed && !WATCHED {
            turn.fruitless_up_to = turn.fruitless_up_to.max(allowed);
        }
        launched
    }

    /// A look at all preferred hosts pays only against a long lineup, and ever more rarely as the pass goes on.
    fn is_time_to_look(&self, position: usize) -> bool {
        const FIRST: usize = 16;
        position >= FIRST && position.is_power_of_two() && self.executors.count_with_room() as usize > 2 * position
    }

    /// Whether it pays to list the executors on the task set's hosts, and to offer it no others.
    fn is_long_pass(&self, set: &TaskSetManager, position: usize) -> bool {
        position >= 32 && self.executors.count_with_room() as usize > set.task_count()
    }

    pub(super) fn is_excluded(&self, set: &TaskSetManager, site: Site) -> bool {
        self.health.as_ref().is_some_and(|health| health.excludes(site))
            || set.exclude_list.as_ref().is_some_and(|list| list.excludes_all_tasks(site))
    }

    #[inline(always)]
    fn launch(&mut self, set: &mut TaskSetManager, Booking { pick, executor, gpus }: Booking, cx: &mut Context) {
        let (task, Pick { locality, speculative, .. }) = (set.record_launch(pick, executor, &mut self.attempts), pick);
        let block = Block { rdd: set.spec.rdd, partition: set.task(pick.index).partition };
        cx.outbox.launch(TaskDescription { task, task_set: set.id, block, executor, locality, speculative });
        if u64::from(task.0) == limits::TASKS {
            cx.refuse_more_tasks();
        }
        if let Some(gpus) = gpus {
            self.gpu_claims.insert(task, gpus);
        }
        if let Some(speculation) = &mut set.speculation {
            speculation.task_launched(task, cx.now);
            set.watch(&mut self.watch_list, cx);
        }
        self.running_tasks += 1;
        if self.pools.keeps_ledger() {
            self.pools.note_launch(set.id, set.tasks_to_launch(), cx.now);
        }
        cx.relay(|| ListenerEvent::TaskStarted(set.describe(task, &self.attempts)));
    }

    /// A barrier stage does not try unless they are enough for all its tasks.
    pub(super) fn slots_on_offer(&self, set: &TaskSetManager, offer: Offer) -> u64 {
        let on_offer = self.executors.live().filter(|site| {
            (offer == Offer::All || offer == Offer::One(site.executor))
                && self.executors.accepts(site.executor)
                && !self.health.as_ref().is_some_and(|health| health.excludes(*site))
        });
        let slots = on_offer.map(|site| u64::from(self.executors.free_slots(site.executor, &set.spec.need)));
        slots.sum()
    }

    /// Ends a barrier stage's turn in which some of its tasks got a slot.
    #[inline(never)]
    fn launch_all_or_none(&mut self, set: &mut TaskSetManager, cx: &mut Context) {
        let mut bookings = std::mem::take(&mut self.reserved);
        bookings.sort_by_key(|booking| booking.pick.index);
        let all_placed = bookings.len() == set.task_count();
        for booking in bookings {
            set.update(booking.pick.index, |task| task.reserved = false);
            if all_placed {
                self.launch(set, booking, cx);
            } else {
                self.executors.give_back(booking.executor, set.spec.need.demand, booking.gpus);
                self.pools.task_ended(set.id, set.spec.need.demand.cpus);
                // Queuing them again reorders the lists, so the next round may place them otherwise.
                set.queue_again(booking.pick.index, &cx.model.cluster);
                self.retry_at_every_tick();
            }
        }
    }

    /// Nothing tells when another round would go better.
    pub(super) fn retry_at_every_tick(&mut self) {
        (self.round_changes_at, self.fruitless_retries) = (0, self.fruitless_retries + 1);
    }

    /// Notes when the task set could decide otherwise, and parks or wakes it.
    #[inline(never)]
    fn after_turn<const WATCHED: bool>(
        &mut self,
        id: TaskSetId,
        turn: &Turn,
        level_before: Locality,
        offer: Offer,
        cx: &mut Context,
    ) {
        if turn.held.is_some() && self.sets[id].is_some() && self.pools.watches_time() {
            self.retry_at_every_tick();
        }
        let Some(set) = self.sets[id].as_deref_mut() else { return };
        if turn.held.is_some() {
            self.last_held = turn.held;
            if !std::mem::replace(&mut set.was_held, true) {
                cx.record(Record::TaskSetHeld(id));
            }
        }
        let was_parked = self.pools.standing(id) == Standing::Parked;
        let is_listed = WATCHED || self.rules.declines.lists(id);
        if !was_parked && !turn.declined && set.is_schedulable() {
            return;
        }
        if let Some(deadline) = set.delay.deadline().filter(|_| turn.declined) {
            self.round_changes_at = self.round_changes_at.min(if is_listed { cx.now } else { deadline });
        }
        let can_rest = !(is_listed || self.rules.exclusion.is_some() || set.spec.is_barrier || turn.held.is_some())
            && self.steering.is_none()
            && set.is_schedulable()
            && (self.rules.legacy_reset || !set.delay.undeclined)
            && set.is_settled(cx.now, &cx.model.cluster);
        // A task set may be parked only if no executor outside the offer has room.
        let saw_all_room = || self.executors.count_with_room() == u32::from(offer.has_room(&self.executors));
        if can_rest && was_parked && set.delay.level == level_before {
            if let (Offer::One(executor), true) = (offer, turn.declined) {
                self.parking.lose_interest(id, self.executors.site(executor));
            }
        } else if can_rest
            && turn.declined
            && (offer == Offer::All || (set.idle_turns >= IDLE_TURNS_TO_PARK && saw_all_room()))
        {
            if was_parked {
                self.parking.wake(id);
            }
            self.parking.park(set, &self.executors, &cx.model.cluster);
            self.pools.set_standing(id, Standing::Parked);
        } else {
            self.reconsider(id);
        }
    }

    fn list_decline(&mut self, set: &TaskSetManager, executor: ExecutorId, cx: &mut Context) {
        let (time, delay) = (cx.now, &set.delay);
        let (allowed, waited, wait) = (delay.level, time - delay.since, delay.wait());
        if self.declines_listed < limits::TASKS {
            cx.record(Record::Decline(Box::new(Decline { time, task_set: set.id, executor, allowed, waited, wait })));
        } else if self.declines_listed == limits::TASKS {
            cx.send(Message::limit_passed(limits::TASKS, "listed offers", "run it without the declined offers"));
        }
        self.declines_listed += 1;
    }
}
