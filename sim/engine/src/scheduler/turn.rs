//! One task set's turn in an offer round: level by level, it takes one task for each executor until it takes none.

use stagesim_model::{Locality, limits};

use super::TaskScheduler;
use super::offers::Offer;
use super::task_set::{Pick, TaskSet};
use crate::allocation::Heard;
use crate::backend::GpuClaim;
use crate::pools::NodeId;
use crate::world::{AttemptState, World};
use crate::{Attempt, Decline, ExecutorId, Outcome, TaskSetId};

pub(super) struct Turn {
    pub level_before: Locality,
    pub best_launched: Option<Locality>,
    /// It turned down a slot that fits while it had entries (Spark's "delay schedule reject").
    pub declined: bool,
    /// What a policy held back, which ended the turn.
    pub held: Option<NodeId>,
    /// A barrier stage that found too few slots to try.
    pub skipped: bool,
    /// Every executor with room declined at this level. Lists only shrink, so they would again.
    fruitless_up_to: Option<Locality>,
}

/// A task with the resources that it has taken.
pub(super) struct Booking {
    pub pick: Pick,
    pub executor: ExecutorId,
    pub gpus: Option<GpuClaim>,
}

impl TaskScheduler<'_> {
    #[inline(always)]
    pub(super) fn take_turn(&mut self, id: TaskSetId, offer: Offer, world: &mut World) -> Turn {
        let mut boxed = self.sets[id].take().expect("a ranked task set is live");
        let set = &mut *boxed;
        let skipped = set.spec.is_barrier && !self.has_slots_for_all(set, offer, world);
        let level_before = set.delay.level;
        let mut turn =
            Turn { level_before, best_launched: None, declined: false, held: None, skipped, fruitless_up_to: None };
        let mut next_level = Some(set.delay.levels.from(Locality::ProcessLocal)).filter(|_| !skipped);
        while let Some(level) = next_level.filter(|_| offer.has_room(world) && turn.held.is_none()) {
            if !self.pass(set, level, offer, &mut turn, world) {
                next_level = set.delay.levels.after(level);
            }
        }
        // Since Spark 3.1 the wait starts anew only if the task set has had all that was free without declining any.
        if !self.rules.legacy_reset {
            if turn.declined {
                set.delay.undeclined = false;
            } else if let Some(level) = turn.best_launched.filter(|_| offer == Offer::All || set.delay.undeclined) {
                set.delay.restart(level, world.now);
                set.delay.undeclined = true;
            }
        }
        set.idle_turns =
            if turn.best_launched.is_some() { 0 } else { set.idle_turns.saturating_add(turn.declined.into()) };
        if !self.reserved.is_empty() {
            self.launch_all_or_none(set, world);
        }
        self.sets[id] = Some(boxed);
        turn
    }

    /// Offers each executor once, for a task no worse than `cap` (`resourceOfferSingleTaskSet`). True if any launched.
    #[inline(always)]
    fn pass(&mut self, set: &mut TaskSet, cap: Locality, offer: Offer, turn: &mut Turn, world: &mut World) -> bool {
        let (need, cluster) = (set.spec.need, &world.model.cluster);
        let mut launched = false;
        // Worked out at the first offer that fits, and again after each launch: nothing else changes it.
        let mut allowed = None;
        for position in 0.. {
            let executor = match offer {
                Offer::One(executor) => Some(executor).filter(|_| position == 0),
                Offer::All => self.lineup.get(position, world),
            };
            let Some(executor) = executor else { break };
            let site = world.executors.site(executor);
            if !world.executors.fits(executor, &need) || (self.has_exclusions && self.is_excluded(set, site)) {
                continue;
            }
            let worst = match allowed {
                Some(level) => level,
                None => {
                    turn.held = self.pools.held_back(set.id, need.demand.cpus);
                    if turn.held.is_some() {
                        break;
                    }
                    *allowed.insert(if cap == Locality::NoPref {
                        cap
                    } else {
                        cap.min(set.allowed_level(world.now, cluster))
                    })
                }
            };
            let is_fruitless = turn.fruitless_up_to >= Some(worst);
            if !is_fruitless && let Some(pick) = set.dequeue(site, worst, world) {
                if self.rules.legacy_reset && cap != Locality::NoPref {
                    set.delay.restart(pick.locality, world.now);
                }
                turn.best_launched = Some(turn.best_launched.map_or(pick.locality, |best| best.min(pick.locality)));
                (launched, allowed) = (true, None);
                self.book(set, pick, executor, world);
                if offer != Offer::All {
                    break;
                }
                continue;
            }
            turn.declined |= cap == Locality::Any && set.has_entries();
            if self.rules.lists_declines(set.id) {
                if cap == Locality::Any && worst != Locality::Any {
                    list_decline(set, executor, world);
                }
            } else if is_fruitless
                || set.wants_nothing()
                || (offer == Offer::All
                    && is_time_to_look(position, world)
                    && set.declines_the_rest(executor, worst, world))
            {
                break;
            }
        }
        if !launched && !self.rules.lists_declines(set.id) {
            turn.fruitless_up_to = turn.fruitless_up_to.max(allowed);
        }
        launched
    }

    #[inline(always)]
    fn book(&mut self, set: &mut TaskSet, pick: Pick, executor: ExecutorId, world: &mut World) {
        let demand = set.spec.need.demand;
        world.executors.take_cores(executor, demand.cpus);
        self.pools.task_started(set.id, demand.cpus);
        let gpus = (demand.gpus.0 > 0).then(|| world.executors.take_gpus(executor, demand.gpus));
        let booking = Booking { pick, executor, gpus };
        if set.spec.is_barrier {
            set.update(pick.index, |task| task.reserved = true);
            self.reserved.push(booking);
        } else {
            self.launch(set, booking, world);
        }
    }

    #[inline(always)]
    pub(super) fn launch(&mut self, set: &mut TaskSet, Booking { pick, executor, gpus }: Booking, world: &mut World) {
        let (task, entry) = (world.trace.tasks.next_id(), set.task(pick.index));
        let mut attempt = Attempt {
            launch: world.now,
            finish: world.now,
            task_set: set.id,
            partition: entry.partition,
            executor,
            driver_ms: 0,
            remote_ms: 0,
            locality: pick.locality,
            speculative: pick.speculative,
            outcome: Outcome::Running,
        };
        let fate = self.launcher.plan(task, &mut attempt, entry.known_work, &mut set.recipe, world);
        world.agenda.plan_task_end(attempt.finish, task);
        world.trace.tasks.push(attempt);
        let previous = set.record_launch(pick.index, task).unwrap_or(task);
        world.attempts.push(AttemptState { index: pick.index, previous, fate, beaten: false });
        if u64::from(task.0) == limits::TASKS {
            world.refuse_more_tasks();
        }
        if let Some(claim) = gpus {
            self.gpu_claims.insert(task, claim);
        }
        if let Some(speculation) = &mut set.speculation {
            speculation.task_launched(task);
            set.watch(&mut self.watch_list, world);
        }
        self.running += 1;
        world.relay(Heard::TaskStarted(task));
    }
}

/// A look at all preferred hosts pays only against a long lineup, and ever more rarely as the pass goes on.
#[inline]
fn is_time_to_look(position: usize, world: &World) -> bool {
    const FIRST: usize = 16;
    position >= FIRST && position.is_power_of_two() && world.executors.count_with_room() as usize > 2 * position
}

#[cold]
fn list_decline(set: &TaskSet, executor: ExecutorId, world: &mut World) {
    if world.trace.declines.len() as u64 >= limits::TASKS {
        return world.refuse("listed offers", limits::TASKS, "run it without the declined offers");
    }
    let (time, delay) = (world.now, &set.delay);
    let (waited, wait) = (time - delay.since, delay.wait());
    world.trace.declines.push(Decline { time, task_set: set.id, executor, allowed: delay.level, waited, wait });
}
