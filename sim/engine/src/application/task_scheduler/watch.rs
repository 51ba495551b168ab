//! Records the offer rounds of a window.
//!
//! Within it the shortcuts are off: no task set is parked, each is offered every executor with room, and every revive
//! tick is taken while a core is free and a task waits. So the record has the offers that Spark would make.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use stagesim_model::{Cpus, Locality, Ms};

use super::TaskScheduler;
use super::lineup::Offer;
use crate::application::context::Context;
use crate::application::pools::queue::Place;
use crate::application::pools::tree::NodeId;
use crate::application::task_set_manager::{Life, Pick, TaskSetManager};
use crate::messages::Tick;
use crate::rounds::*;
use crate::trace::{ExecutorId, TaskSetId};

/// Of the executors with room, and of those refused for one reason.
const MOST_EXECUTORS: usize = 32;
/// Of the task sets behind the last that had a turn.
const MOST_UNASKED: usize = 12;
const MOST_PREFERENCES: usize = 3;
/// What is looked at and not listed costs time, so this many count as one entry.
const LOOKS_PER_ENTRY: usize = 32;

#[derive(Clone)]
pub(super) struct Watch {
    window: Window,
    is_open: bool,
    /// Its `rounds` are in `kept`.
    record: Rounds,
    /// Each with its entries.
    kept: VecDeque<(Round, usize)>,
    entries: usize,

    // Of the round under way.
    turns: Vec<Turn>,
    held: Vec<NodeId>,
    looks: usize,
}

impl Watch {
    fn turn(&mut self) -> &mut Turn {
        self.turns.last_mut().expect("a turn has begun")
    }

    /// Only the answers of a task set's last pass over the executors stand.
    pub(super) fn begin_pass(&mut self) {
        self.turn().refused.clear();
    }

    fn is_over(&self) -> bool {
        self.record.to.is_some()
    }

    fn keep(&mut self, round: Round, next_task: u32) {
        let listed = |queued: &Queued| match &queued.member {
            Member::Pool(_) => 1,
            Member::TaskSet(turn) => {
                1 + turn.taken.len() + turn.refused.iter().map(|refused| refused.executors.len()).sum::<usize>()
            }
        };
        let entries = 1 + round.free.len() + round.queue.iter().map(listed).sum::<usize>();
        let (entries, now) = (entries + std::mem::take(&mut self.looks) / LOOKS_PER_ENTRY, round.time);
        self.entries += entries;
        self.kept.push_back((round, entries));
        let is_full = |watch: &Self| watch.entries > watch.window.most_entries;
        match self.window.until {
            WindowEnd::Time(_) if is_full(self) => (self.record.to, self.record.is_cut) = (Some(now), true),
            WindowEnd::Time(_) => {}
            WindowEnd::Launch(task) => {
                while is_full(self) && self.kept.len() > 1 {
                    self.entries -= self.kept.pop_front().map_or(0, |(_, entries)| entries);
                    (self.record.from, self.record.is_cut) = (self.kept[0].0.time, true);
                }
                self.record.to = (next_task > task.0).then_some(now);
            }
        }
    }
}

impl TaskScheduler {
    /// Must come before the first event.
    pub(crate) fn watch_offers(&mut self, window: Window) {
        self.watch = Some(Box::new(Watch {
            window,
            is_open: false,
            record: Rounds { from: window.from, pools: self.pools.rules(), ..Rounds::default() },
            kept: VecDeque::new(),
            entries: 0,
            turns: Vec::new(),
            held: Vec::new(),
            looks: 0,
        }));
    }

    pub(crate) fn is_watching(&self) -> bool {
        self.watch.as_ref().is_some_and(|watch| !watch.is_over())
    }

    pub(crate) fn take_rounds(&mut self) -> Rounds {
        let Some(watch) = self.watch.take() else { return Rounds::default() };
        Rounds { rounds: watch.kept.into_iter().map(|(round, _)| round).collect(), ..watch.record }
    }

    pub(super) fn watch(&mut self) -> &mut Watch {
        self.watch.as_mut().expect("rounds are watched")
    }

    /// Holds and records the round if it lies in the window. Otherwise it is left to the caller.
    #[cold]
    #[inline(never)]
    pub(super) fn hold_watched_round(&mut self, offer: Offer, cx: &mut Context) -> bool {
        let watch = self.watch();
        let Window { from, until, .. } = watch.window;
        if let WindowEnd::Time(to) = until
            && cx.now > to
        {
            watch.record.to.get_or_insert(to);
        }
        if watch.is_over() {
            return false;
        }
        if cx.now < from {
            cx.want_tick(Tick::Revive, from);
            return false;
        }
        if !std::mem::replace(&mut watch.is_open, true) {
            self.live_sets().into_iter().for_each(|id| self.reconsider(id));
        }
        let is_contested = |it: &Self| {
            Offer::All.has_room(&it.executors)
                && it.live.iter().map(|(_, id)| it.set(*id)).any(|set| set.has_tasks_to_launch() && set.wants_a_slot())
        };
        // The first executors of a large cluster would fill the window before any job comes.
        let is_listed = if self.is_revive_tick { is_contested(self) } else { !self.sets.is_empty() };
        let (round, places) = self.before_round(offer, cx);
        if self.can_decide(offer) {
            self.round::<true>(offer, cx);
        }
        let (round, next_task) = (self.after_round(round, places), self.attempts.next_id().0);
        if is_listed && self.is_watching() {
            self.watch().keep(round, next_task);
        }
        if is_contested(self) {
            cx.want_tick(Tick::Revive, cx.now);
        }
        true
    }

    /// What is on offer, and each member of the queue with the turn that it has if it is not asked.
    fn before_round(&mut self, offer: Offer, cx: &Context) -> (Round, Vec<(Place, Option<Turn>)>) {
        self.pools.rank(cx.now, self.executors.live_cores());
        let active = self.live.iter().map(|(_, id)| *id).filter(|id| self.set(*id).life == Life::Active);
        let places = self.pools.queue(active).into_iter().map(|place| {
            let turn = place.task_set.map(|id| unasked(self.set(id)));
            (place, turn)
        });
        let places: Vec<_> = places.collect();

        if offer == Offer::All {
            self.begin_lineup(cx.now);
        }
        let lineup = (0..).map_while(|position| self.lineup.get(offer, position, &self.executors, cx.model));
        let with_room: Vec<ExecutorId> = lineup.filter(|executor| self.executors.has_room(*executor)).collect();
        let free = with_room.iter().take(MOST_EXECUTORS).map(|&executor| FreeExecutor {
            executor,
            cores: self.executors.free_cores(executor),
            gpus: self.executors.free_gpus(executor),
        });
        let round = Round {
            time: cx.now,
            cause: match (offer, self.unhandled_result) {
                (Offer::One(_), Some(result)) => RoundCause::TaskEnded(result.task),
                (Offer::One(executor), None) => RoundCause::ExecutorAdded(executor),
                (Offer::All, _) if self.is_revive_tick => RoundCause::ReviveTick,
                (Offer::All, _) => self.revived_by,
            },
            free: free.collect(),
            executors: with_room.len() as u32,
            cores: Cpus(with_room.iter().map(|executor| self.executors.free_cores(*executor).0).sum()),
            queue: Vec::new(),
            unlisted: 0,
        };
        self.watch().looks += places.len() + with_room.len();
        (round, places)
    }

    fn after_round(&mut self, mut round: Round, places: Vec<(Place, Option<Turn>)>) -> Round {
        let held = std::mem::take(&mut self.watch().held);
        let mut turns: FxHashMap<TaskSetId, Turn> = self.watch().turns.drain(..).map(|it| (it.task_set, it)).collect();
        let mut unasked = 0;
        for (Place { node, depth, rank, running_tasks, .. }, turn) in places {
            unasked += usize::from(turns.is_empty() && turn.is_some());
            if unasked > MOST_UNASKED {
                round.unlisted += u32::from(turn.is_some());
                continue;
            }
            let turn = turn.map(|turn| {
                turns.remove(&turn.task_set).unwrap_or_else(|| {
                    // A pool at its cap is passed over with all that it holds.
                    match self.pools.ancestry(node).find(|above| held.contains(above)) {
                        Some(pool) if turn.end == TurnEnd::NotReached => {
                            Turn { end: TurnEnd::Capped(self.pools.position_of(pool)), ..turn }
                        }
                        _ => turn,
                    }
                })
            });
            let member = turn.map_or(Member::Pool(node.0), Member::TaskSet);
            round.queue.push(Queued { depth, rank, running_tasks, member });
        }
        debug_assert!(turns.is_empty(), "only a task set of the queue has a turn");
        while round.queue.pop_if(|last| matches!(last.member, Member::Pool(_))).is_some() {}
        round
    }

    pub(super) fn note_turn(&mut self, set: &TaskSetManager, offer: Offer) {
        let slots = set.spec.is_barrier.then(|| self.slots_on_offer(set, offer));
        let end = match slots {
            _ if !offer.has_room(&self.executors) => unasked(set).end,
            Some(slots) if slots < set.task_count() as u64 && set.waiting > 0 => TurnEnd::BarrierLacksSlots { slots },
            _ => TurnEnd::Done,
        };
        self.watch().turns.push(Turn { end, ..unasked(set) });
    }

    /// Before the launch, and before the legacy rule resets the timer.
    pub(super) fn note_taken(&mut self, set: &TaskSetManager, pick: Pick, executor: ExecutorId) {
        let (executors, hosts) = set.preferences_of(pick.index);
        let taken = Taken {
            task: self.attempts.next_id(),
            executor,
            timer: timer(set),
            preferred_executors: executors.iter().take(MOST_PREFERENCES).copied().collect(),
            preferred_hosts: hosts.iter().take(MOST_PREFERENCES).copied().collect(),
        };
        self.watch().turn().taken.push(taken);
    }

    /// `worst` is the level that it was asked at, or `None` if the executor could not even be offered to it.
    pub(super) fn note_refusal(&mut self, set: &TaskSetManager, executor: ExecutorId, worst: Option<Locality>) {
        self.watch().looks += 1;
        if !self.executors.has_room(executor) {
            return;
        }
        let site = self.executors.site(executor);
        let reason = match (worst, self.executors.misfit(executor, &set.spec.need)) {
            _ if !set.wants_a_slot() => Refusal::NothingPending,
            (None, Some(misfit)) => misfit,
            (None, None) if self.health.as_ref().is_some_and(|it| it.excludes(site)) => Refusal::ExcludedForApplication,
            (None, None) => Refusal::ExcludedForStage,
            (Some(worst), _) => set.obstacle_at(site, &self.attempts, &self.executors).unwrap_or_else(|| {
                debug_assert!(worst < Locality::Any, "at ANY, a task without an obstacle is taken");
                Refusal::Locality(timer(set))
            }),
        };
        let all = &mut self.watch().turn().refused;
        let position = all.iter().position(|refused| refused.reason == reason).unwrap_or_else(|| {
            all.push(Refused { reason, executors: Vec::new(), count: 0 });
            all.len() - 1
        });
        let Refused { executors, count, .. } = &mut all[position];
        executors.extend((executors.len() < MOST_EXECUTORS).then_some(executor));
        *count += 1;
    }

    /// Before a barrier stage's tasks launch, which they do in the order of their indexes.
    pub(super) fn note_turn_end(&mut self, set: &TaskSetManager, held: Option<NodeId>) {
        let (first, capped) = (self.attempts.next_id(), held.map(|node| self.pools.position_of(node)));
        let indexes: Vec<u32> = self.reserved.iter().map(|booking| booking.pick.index).collect();
        let (wants_more, watch) = (set.wants_a_slot(), self.watch());
        watch.held.extend(held);
        let turn = watch.turn();
        turn.after = timer(set);
        if indexes.len() == set.task_count() {
            turn.taken.iter_mut().zip(indexes).for_each(|(taken, index)| taken.task.0 = first.0 + index);
        } else if !indexes.is_empty() {
            turn.taken.clear();
            turn.end = TurnEnd::BarrierNotPlaced { placed: indexes.len() as u32 };
        }
        if let Some(pool) = capped.filter(|_| wants_more) {
            turn.end = TurnEnd::Capped(pool);
        }
    }

    /// Whether the round under way has cost all that the window may. It is then given up, and the window ends.
    pub(super) fn gives_up_round(&mut self, now: Ms) -> bool {
        let watch = self.watch();
        if watch.looks / LOOKS_PER_ENTRY > watch.window.most_entries {
            (watch.record.to, watch.record.is_cut) = (Some(now), true);
        }
        watch.is_over()
    }
}

fn timer(set: &TaskSetManager) -> LocalityTimer {
    LocalityTimer { level: set.delay.level, since: set.delay.since, wait: set.delay.wait() }
}

fn unasked(set: &TaskSetManager) -> Turn {
    Turn {
        task_set: set.id,
        waiting: set.waiting,
        speculatable: set.speculatable(),
        before: timer(set),
        after: timer(set),
        taken: Vec::new(),
        refused: Vec::new(),
        end: if set.wants_a_slot() { TurnEnd::NotReached } else { TurnEnd::Idle },
    }
}
