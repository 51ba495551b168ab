//! Offer rounds in which an agent says whose turn it is, and how many cores that task set may hold.
//!
//! A turn is Spark's, so locality, exclusion and barriers work as ever. A choice stands: in later rounds the chosen task
//! sets take their turns unasked, up to their limits, and the agent is asked when they leave a core free.
//!
//! It is news when a task set becomes runnable or launches its last task. The agent is then asked at the next free core,
//! and its choice goes ahead of those from before the news. So does the choice that it makes when a recent one declines
//! a core. An agent that always chooses the oldest job, without a limit, thus gets exactly the run of FIFO.

use rustc_hash::FxHashSet;
use stagesim_model::Cpus;

use super::TaskScheduler;
use super::lineup::Offer;
use crate::application::context::Context;
use crate::trace::TaskSetId;

#[derive(Clone, Default)]
pub(super) struct Steering {
    /// How many task sets the agent can be shown.
    most_choices: usize,
    /// In the order of their turns.
    standing: Vec<TaskSetId>,
    /// How many of them, at the front, were chosen since the last news.
    recent: usize,
    /// [`Pools::runnable_changes`](crate::application::pools::Pools::runnable_changes) at the last choice.
    changes_seen: u64,
    /// What the agent is asked to choose from, by stage.
    choices: Vec<TaskSetId>,
    /// Its answer.
    chosen: Option<TaskSetId>,

    // The round under way.
    launched_before: usize,
    /// Its choices go ahead of those that are not recent.
    puts_ahead: bool,
    /// The task sets that want no more of this offer.
    served: FxHashSet<TaskSetId>,
}

impl TaskScheduler {
    /// Only before the first event.
    pub(crate) fn steer(&mut self, most_choices: usize) {
        self.pools.open_ledger();
        self.steering = Some(Box::new(Steering { most_choices, ..Steering::default() }));
    }

    pub(crate) fn is_steered(&self) -> bool {
        self.steering.is_some()
    }

    /// Empty unless a round waits for the agent.
    pub(crate) fn choices(&self) -> &[TaskSetId] {
        self.steering.as_ref().map_or(&[], |steering| &steering.choices)
    }

    /// Answers with one of the [`choices`](Self::choices). The limit is raised to let it launch at least once.
    pub(crate) fn choose(&mut self, id: TaskSetId, cores: Cpus) {
        let set = self.set(id);
        let tasks = if set.spec.is_barrier { set.task_count() as u64 } else { 1 };
        self.pools.set_limit(id, cores, Cpus(set.spec.need.demand.cpus.0.saturating_mul(tasks)));
        let steering = self.steering.as_mut().expect("only a steered run has choices");
        steering.changes_seen = self.pools.runnable_changes();
        if steering.puts_ahead && !steering.standing[..steering.recent].contains(&id) {
            steering.standing.retain(|other| *other != id);
            steering.standing.insert(steering.recent, id);
            steering.recent += 1;
        } else if !steering.standing.contains(&id) {
            steering.standing.push(id);
        }
        steering.chosen = Some(id);
    }

    /// Begins the round that is due, or goes on with it. False if it waits for the agent.
    #[inline(never)]
    pub(crate) fn make_steered_offers(&mut self, cx: &mut Context) -> bool {
        let offer = self.due_offer.expect("a round is due");
        let mut steering = self.steering.take().expect("the run is steered");
        match steering.chosen.take() {
            Some(id) => self.steered_turn(id, offer, &mut steering, cx),
            None => self.begin_steered_round(offer, &mut steering, cx),
        }
        self.list_choices(offer, &mut steering, cx);
        let is_over = steering.choices.is_empty();
        if is_over {
            self.due_offer = None;
            self.end_round(steering.launched_before, cx);
        } else {
            self.pools.rank(cx.now, self.executors.live_cores());
        }
        self.steering = Some(steering);
        is_over
    }

    fn begin_steered_round(&mut self, offer: Offer, steering: &mut Steering, cx: &mut Context) {
        steering.launched_before = self.attempts.len();
        steering.served.clear();
        if let Some(health) = &mut self.health {
            health.expire(cx.now);
        }
        self.pools.rank(cx.now, self.executors.live_cores());
        if offer == Offer::All {
            self.begin_lineup(cx.now);
        }
        steering.puts_ahead = true;
        for nth in 0.. {
            if !offer.has_room(&self.executors) {
                return;
            }
            if steering.changes_seen != self.pools.runnable_changes() {
                let mut older = steering.standing.split_off(steering.recent.min(nth));
                older.retain(|id| self.live_set(*id).is_some_and(|set| set.has_tasks_to_launch()));
                steering.recent = steering.standing.len();
                return steering.standing.append(&mut older);
            }
            if nth == steering.recent && !steering.served.is_empty() {
                return;
            }
            let Some(&id) = steering.standing.get(nth) else { break };
            let set = self.live_set(id).filter(|set| set.has_tasks_to_launch());
            if set.is_some_and(|set| !self.pools.is_at_limit(id, set.spec.need.demand.cpus)) {
                self.steered_turn(id, offer, steering, cx);
            }
        }
        steering.puts_ahead = false;
    }

    /// A task set that launched something and then met its limit can be chosen again in the round.
    fn steered_turn(&mut self, id: TaskSetId, offer: Offer, steering: &mut Steering, cx: &mut Context) {
        let launched_before = self.attempts.len();
        let could_go_on = self.take_turn::<false>(id, offer, cx).is_some() && self.attempts.len() > launched_before;
        if !could_go_on && offer.has_room(&self.executors) {
            steering.served.insert(id);
        }
    }

    fn list_choices(&mut self, offer: Offer, steering: &mut Steering, cx: &mut Context) {
        steering.choices.clear();
        if !offer.has_room(&self.executors) {
            return;
        }
        let (mut is_any_held, mut last_fit) = (false, None);
        for id in self.pools.runnable().filter(|id| !steering.served.contains(id)) {
            let set = self.sets[id].as_deref().expect("a runnable task set is live");
            let need = set.spec.need;
            if last_fit.is_none_or(|(profile, _)| profile != need.profile) {
                let mut on_offer = (0..).map_while(|nth| self.lineup.get(offer, nth, &self.executors, cx.model));
                last_fit = Some((need.profile, on_offer.any(|executor| self.executors.fits(executor, &need))));
            }
            if last_fit.is_some_and(|(_, fits)| !fits)
                || (set.spec.is_barrier && self.slots_on_offer(set, offer) < set.task_count() as u64)
            {
                continue;
            }
            match self.pools.held_by_policy(id, need.demand.cpus) {
                Some(held) => (self.last_held, is_any_held) = (Some(held), true),
                None => steering.choices.push(id),
            }
            if steering.choices.len() == steering.most_choices {
                break;
            }
        }
        if is_any_held && self.pools.watches_time() {
            self.retry_at_every_tick();
        }
    }
}
