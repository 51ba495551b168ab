//! Spark's `TaskSchedulerImpl`: it matches task sets with free cores.
//!
//! This file has the life of a task set, `offers` the offer rounds, `results` the ends of attempts,
//! `unschedulable` the task sets that cannot run, and `watch` the record of rounds.

mod lineup;
mod offers;
mod parking;
mod results;
mod steering;
mod unschedulable;
mod watch;

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use stagesim_model::{IdVec, Key, Model, Ms, Problem};

use self::lineup::{Lineup, Offer};
use self::parking::Parking;
use self::steering::Steering;
use self::watch::Watch;
use super::context::Context;
use super::health_tracker::HealthTracker;
use super::policy::Policies;
use super::pools::Pools;
use super::pools::tree::{NodeId, Standing};
use super::resource_profile_manager::ResourceProfileManager;
use super::scheduler_backend::{Executors, GpuClaim};
use super::task_set_manager::delay::{Delay, Waits};
use super::task_set_manager::exclude_list::ExclusionRules;
use super::task_set_manager::speculation::{Speculation, SpeculationRules};
use super::task_set_manager::task::{TaskInfo, TaskInfos};
use super::task_set_manager::{Life, Pick, TaskSet, TaskSetManager};
use crate::messages::{ExecutionRequest, ExecutorInfo, Record, TaskResult, Tick};
use crate::options::Declines;
use crate::prefetch::prefetch;
use crate::rounds::RoundCause;
use crate::trace::{ExecutorId, StageId, TaskId, TaskSetId, TaskSetOutcome, TaskSetRun, Usage};

#[derive(Clone, Default)]
struct Rules {
    waits: Waits,
    legacy_reset: bool,
    max_failures: u32,
    speculation: Option<SpeculationRules>,
    exclusion: Option<ExclusionRules>,
    declines: Declines,
}

/// A task with the resources that it has taken.
#[derive(Clone)]
struct Booking {
    pick: Pick,
    executor: ExecutorId,
    gpus: Option<GpuClaim>,
}

#[derive(Clone, Default)]
pub(super) struct TaskScheduler {
    rules: Rules,
    pub profiles: ResourceProfileManager,
    pub executors: Executors,
    pub pools: Pools,
    /// `None` once a task set is finished.
    sets: IdVec<TaskSetId, Option<Box<TaskSetManager>>>,
    pub live: BTreeSet<(StageId, TaskSetId)>,
    pub attempts: TaskInfos,
    pub running_tasks: u64,
    gpu_claims: FxHashMap<TaskId, GpuClaim>,
    parking: Parking,
    lineup: Lineup,
    /// The slots of a barrier stage's tasks in its turn. They launch only if all get one.
    reserved: Vec<Booking>,
    /// The task sets that the next speculation checks must look at.
    watch_list: Vec<TaskSetId>,
    declines_listed: u64,
    watch: Option<Box<Watch>>,
    /// Only if an agent decides.
    steering: Option<Box<Steering>>,

    // What the current event has left to do.
    due_offer: Option<Offer>,
    /// What last asked for a round of all executors, ticks aside.
    revived_by: RoundCause,
    pub unhandled_result: Option<TaskResult>,
    pub drained: Option<ExecutorId>,
    is_revive_tick: bool,
    /// The very next revive tick has been asked for.
    awaits_next_tick: bool,

    /// The first instant at which the last round could go otherwise, if no event comes before it.
    round_changes_at: Ms,
    pub fruitless_retries: u64,
    /// What a policy last held back, to say so if the run gets stuck.
    last_held: Option<NodeId>,

    health: Option<HealthTracker>,
    /// Some task has failed under exclusion.
    has_exclusions: bool,
    abort_at: FxHashMap<TaskSetId, (Ms, StageId)>,
}

impl TaskScheduler {
    pub(super) fn new(model: &Arc<Model>, policies: &Policies, declines: Declines) -> Result<Self, Problem> {
        let (conf, profiles) = (&model.conf, ResourceProfileManager::new(model));
        Ok(Self {
            rules: Rules {
                waits: Waits::new(conf),
                legacy_reset: conf.flag(Key::LegacyLocalityReset),
                max_failures: model.task_max_failures(),
                speculation: SpeculationRules::new(conf),
                exclusion: ExclusionRules::new(conf),
                declines,
            },
            executors: Executors::new(&model.cluster, profiles.fewest_cpus()),
            profiles,
            pools: Pools::new(model, policies)?,
            parking: Parking::new(&model.cluster),
            health: HealthTracker::new(conf),
            ..Self::default()
        })
    }

    /// Takes over a task set, which waits for [`Self::submit_tasks`].
    #[inline(never)]
    pub(super) fn prepare(&mut self, new: TaskSet, cx: &mut Context) -> TaskSetId {
        let (id, spec, tasks) = (self.sets.next_id(), new.spec, new.partitions.len());
        cx.record(Record::TaskSetCreated(Box::new(TaskSetRun {
            stage: spec.stage,
            attempt: spec.attempt,
            job: spec.job,
            tasks: tasks as u32,
            preferring: new.preferences.hosts.partitions_with_any(),
            held: false,
            trigger: new.trigger,
            created: cx.now,
            submitted: cx.now,
            finished: cx.now,
            outcome: TaskSetOutcome::Aborted,
            usage: Usage::default(),
        })));
        self.pools.add_task_set(spec.stage, spec.job);
        self.parking.add_task_set();
        self.live.insert((spec.stage, id));
        let speculation = self.rules.speculation.filter(|_| !spec.is_barrier).and_then(|rules| {
            let slots = || self.profiles.tasks_per_executor(spec.need.profile, None, cx.model) as usize;
            Speculation::new(rules, tasks, cx.model.conf.is_set(Key::ExecutorCores) && tasks <= slots())
        });
        self.sets.push(Some(Box::new(TaskSetManager::new(id, new, speculation, &cx.model.cluster))))
    }

    /// The task set enters its pool, in the place of any earlier attempt of its stage.
    #[inline(never)]
    pub(super) fn submit_tasks(&mut self, id: TaskSetId, cx: &mut Context) {
        let Some(set) = &mut self.sets[id] else { return };
        let waits = if set.spec.is_barrier && self.rules.legacy_reset { Waits::default() } else { self.rules.waits };
        set.delay = Delay::new(set.reachable_levels(&self.executors), waits, cx.now);
        set.life = Life::Active;
        cx.record(Record::TaskSetSubmitted(id));
        let stage = set.spec.stage;
        for earlier in self.task_sets_of(stage).into_iter().filter(|other| *other < id) {
            self.retire(earlier, TaskSetOutcome::Failed, cx);
        }
        self.reconsider(id);
        self.revive_offers(RoundCause::TaskSetSubmitted(id));
    }

    pub(super) fn executor_added(&mut self, executor: &ExecutorInfo, model: &Model) {
        self.executors.add(executor, &model.cluster);
        self.parking.add_executor();
        for id in self.live_sets() {
            if self.set(id).is_schedulable() {
                self.recompute_levels(id);
            }
        }
        self.ask_for_round(Offer::One(executor.id));
    }

    pub(super) fn decommission(&mut self, executor: ExecutorId) {
        self.executors.stop_accepting(executor);
        self.drained = self.executors.is_idle(executor).then_some(executor);
    }

    pub(super) fn check_speculatable_tasks(&mut self, cx: &mut Context) {
        let mut watch_list = std::mem::take(&mut self.watch_list);
        watch_list.sort_unstable();
        for id in watch_list {
            let Some(set) = self.sets[id].as_mut().filter(|set| set.life == Life::Active) else { continue };
            let has_slow_tasks = set.find_slow_tasks(&self.attempts, cx);
            if let Some(time) = set.speculation.as_ref().and_then(|speculation| speculation.next_check) {
                self.watch_list.push(id);
                cx.want_tick(Tick::Speculate, time);
            }
            if has_slow_tasks {
                self.reconsider(id);
                self.revive_offers(RoundCause::SlowTask);
            }
        }
    }

    /// The run is over. Task sets of stages that no job needs any more may be left.
    pub(super) fn stop(&mut self, cx: &mut Context) {
        self.live_sets().into_iter().for_each(|id| self.retire(id, TaskSetOutcome::Aborted, cx));
        debug_assert!(self.live.is_empty() && self.gpu_claims.is_empty(), "every attempt has been handled");
        debug_assert!(self.executors.live().all(|site| self.executors.is_idle(site.executor)), "every core is free");
    }

    pub(super) fn prefetch_task_set(&self, info: &TaskInfo) {
        self.live_set(info.task_set).map(prefetch);
        self.pools.prefetch(info.task_set);
        self.executors.prefetch(info.executor);
    }

    pub(super) fn prefetch_task(&self, info: &TaskInfo) -> Option<&TaskSetManager> {
        self.parking.prefetch(self.executors.site(info.executor));
        self.live_set(info.task_set).inspect(|set| set.prefetch(info.index))
    }

    pub(super) fn live_set(&self, id: TaskSetId) -> Option<&TaskSetManager> {
        self.sets[id].as_deref()
    }

    fn ask_for_round(&mut self, offer: Offer) {
        debug_assert!(self.due_offer.is_none_or(|due| due == offer), "a round is held before another is asked for");
        self.due_offer = Some(offer);
    }

    fn revive_offers(&mut self, cause: RoundCause) {
        self.revived_by = cause;
        self.ask_for_round(Offer::All);
    }

    fn recompute_levels(&mut self, id: TaskSetId) {
        if let Some(set) = self.sets[id].as_mut().filter(|set| set.life == Life::Active) {
            set.delay.set_levels(set.reachable_levels(&self.executors));
            self.reconsider(id);
        }
    }

    /// Something about the task set has changed, so it must be offered slots again if it has any use for them.
    fn reconsider(&mut self, id: TaskSetId) {
        if self.pools.standing(id) == Standing::Parked {
            self.parking.wake(id);
        }
        let standing = match self.sets[id].as_deref() {
            Some(set) if set.is_schedulable() => Standing::Open,
            Some(set) if set.life != Life::Zombie => Standing::Idle,
            _ => Standing::Retired,
        };
        self.pools.set_standing(id, standing);
        if self.pools.keeps_ledger() {
            self.pools.note_tasks_to_launch(id, self.live_set(id).map_or(0, TaskSetManager::tasks_to_launch));
        }
    }

    /// Makes the task set a zombie if it is none yet, and finishes it if nothing of it runs (`maybeFinishTaskSet`).
    fn retire(&mut self, id: TaskSetId, outcome: TaskSetOutcome, cx: &mut Context) {
        let Some(set) = &mut self.sets[id] else { return };
        if std::mem::replace(&mut set.life, Life::Zombie) != Life::Zombie {
            cx.record(Record::TaskSetFinished(id, outcome));
        }
        if set.running == 0 {
            if let (Some(health), Some(list), true) = (&mut self.health, &set.exclude_list, set.all_succeeded()) {
                health.task_set_succeeded(list, &self.executors, cx);
            }
            cx.tell_execution(ExecutionRequest::TaskSetDone(id));
            self.live.remove(&(set.spec.stage, id));
            self.sets[id] = None;
        }
        self.reconsider(id);
    }

    fn set(&self, id: TaskSetId) -> &TaskSetManager {
        self.sets[id].as_ref().expect("the task set is live")
    }

    fn task_sets_of(&self, stage: StageId) -> Vec<TaskSetId> {
        self.live.range((stage, TaskSetId(0))..=(stage, TaskSetId(u32::MAX))).map(|(_, id)| *id).collect()
    }

    /// Those of which some attempt runs.
    pub(super) fn running_sets(&self) -> impl Iterator<Item = &TaskSetManager> {
        self.live.iter().map(|(_, id)| self.set(*id)).filter(|set| set.running > 0)
    }

    /// Oldest first.
    fn live_sets(&self) -> Vec<TaskSetId> {
        let mut ids: Vec<_> = self.live.iter().map(|(_, id)| *id).collect();
        ids.sort_unstable();
        ids
    }
}
