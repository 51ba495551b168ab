//! The task scheduler, after Spark's `TaskSchedulerImpl`: it matches task sets with free cores.

mod barrier;
mod delay;
mod exclusion;
mod health;
mod offers;
mod parking;
mod pending;
mod place_lists;
mod results;
mod round;
mod speculation;
mod stall;
mod task;
mod task_set;
mod turn;
mod unschedulable;

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use stagesim_model::{IdVec, Key, Model, Ms, Problem};

use self::delay::{Delay, Waits};
use self::exclusion::ExclusionRules;
use self::health::Health;
use self::offers::Lineup;
use self::parking::Parking;
use self::round::Outlook;
use self::speculation::{Speculation, SpeculationRules};
use self::task_set::{Life, TaskSet};
pub(crate) use self::task_set::{NewTaskSet, TaskSetSpec};
use self::turn::Booking;
use crate::backend::{GpuClaim, Launcher, Site};
use crate::lookahead::prefetch;
use crate::pools::{NodeId, Pools, Standing};
use crate::world::World;
use crate::{Declines, ExecutorId, Policies, StageId, TaskId, TaskSetId, TaskSetOutcome, TaskSetRun};

/// `None` once a task set is finished.
type TaskSets = IdVec<TaskSetId, Option<Box<TaskSet>>>;

struct Rules {
    waits: Waits,
    legacy_reset: bool,
    max_failures: u32,
    speculation: Option<SpeculationRules>,
    exclusion: Option<ExclusionRules>,
    declines: Declines,
}

impl Rules {
    /// Such a task set is offered every slot at every tick, as in Spark. That makes it the plain version
    /// that tests hold the shortcuts against.
    #[inline]
    fn lists_declines(&self, id: TaskSetId) -> bool {
        self.declines == Declines::All || self.declines == Declines::Of(id)
    }
}

pub(crate) struct TaskScheduler<'m> {
    rules: Rules,
    pub pools: Pools<'m>,
    sets: TaskSets,
    live: BTreeSet<(StageId, TaskSetId)>,
    launcher: Launcher,
    running: u64,
    gpu_claims: FxHashMap<TaskId, GpuClaim>,

    parking: Parking,
    outlook: Outlook,
    /// The task sets that the next speculation checks must look at.
    watch_list: Vec<TaskSetId>,
    /// What a policy last held back, to say so if the run gets stuck.
    last_held: Option<NodeId>,

    health: Option<Health>,
    /// Some task has failed under exclusion.
    has_exclusions: bool,
    give_up_at: FxHashMap<TaskSetId, Ms>,

    // Buffers of the current round.
    lineup: Lineup,
    interested: Vec<TaskSetId>,
    reserved: Vec<Booking>,
}

impl<'m> TaskScheduler<'m> {
    pub(crate) fn new(model: &'m Model, policies: &'m Policies, declines: Declines) -> Result<Self, Problem> {
        let conf = &model.conf;
        Ok(Self {
            rules: Rules {
                waits: Waits::new(conf),
                legacy_reset: conf.flag(Key::LegacyLocalityReset),
                max_failures: conf.count(Key::TaskMaxFailures),
                speculation: SpeculationRules::new(conf),
                exclusion: ExclusionRules::new(conf),
                declines,
            },
            pools: Pools::new(model, policies)?,
            sets: IdVec::new(),
            live: BTreeSet::new(),
            launcher: Launcher::default(),
            running: 0,
            gpu_claims: FxHashMap::default(),
            parking: Parking::new(&model.cluster),
            outlook: Outlook::default(),
            watch_list: Vec::new(),
            last_held: None,
            health: Health::new(conf),
            has_exclusions: false,
            give_up_at: FxHashMap::default(),
            lineup: Lineup::default(),
            interested: Vec::new(),
            reserved: Vec::new(),
        })
    }

    #[inline]
    pub(crate) fn running_tasks(&self) -> u64 {
        self.running
    }

    #[inline]
    pub(crate) fn live_task_sets(&self) -> usize {
        self.live.len()
    }

    #[inline]
    pub(crate) fn prefetch_task_set(&self, id: TaskSetId, executor: ExecutorId) {
        self.sets[id].as_deref().map(prefetch);
        self.pools.prefetch_node(id);
        self.launcher.prefetch_pace(executor);
    }

    #[inline]
    pub(crate) fn prefetch_task(&self, id: TaskSetId, index: u32, site: Site) {
        if let Some(set) = &self.sets[id] {
            set.prefetch_task(index);
        }
        self.parking.prefetch_tickets(site);
    }

    /// Takes over a task set, which waits for [`Self::admit`].
    pub(crate) fn prepare(&mut self, new: NewTaskSet, world: &mut World) -> TaskSetId {
        let tasks = new.partitions.len() as u32;
        let id = world.trace.task_sets.push(TaskSetRun {
            stage: new.spec.stage,
            attempt: new.attempt,
            job: new.job,
            tasks,
            preferring: new.preferences.hosts.partitions_with_any(),
            held: false,
            trigger: new.trigger,
            created: world.now,
            submitted: world.now,
            finished: world.now,
            outcome: TaskSetOutcome::Aborted,
        });
        self.pools.add_task_set(new.spec.stage, new.job);
        self.parking.add_task_set();
        self.live.insert((new.spec.stage, id));
        let speculation = self.rules.speculation.as_ref().and_then(|rules| Speculation::new(&new, rules, world));
        self.sets.push(Some(Box::new(TaskSet::new(id, new, speculation, world))))
    }

    /// The task set enters its pool, in the place of any earlier attempt of its stage (`submitTasks`).
    pub(crate) fn admit(&mut self, id: TaskSetId, world: &mut World) {
        let Some(set) = &mut self.sets[id] else { return };
        let waits = if set.spec.is_barrier && self.rules.legacy_reset { Waits::default() } else { self.rules.waits };
        set.delay = Delay::new(set.reachable_levels(world), waits, world.now);
        set.life = Life::Active;
        world.trace.task_sets[id].submitted = world.now;
        for earlier in self.task_sets_of(world.trace.task_sets[id].stage).into_iter().filter(|other| *other < id) {
            self.retire(earlier, TaskSetOutcome::Failed, world);
        }
        self.reconsider(id);
        self.revive(world);
    }

    #[inline(never)]
    pub(crate) fn executor_joined(&mut self, executor: ExecutorId, world: &mut World) {
        self.launcher.executor_joined(executor, world);
        self.parking.add_executor();
        for id in self.live_sets() {
            if self.sets[id].as_ref().is_some_and(|set| set.is_schedulable()) {
                self.recompute_levels(id, world);
            }
        }
        self.offer(executor, world);
    }

    fn recompute_levels(&mut self, id: TaskSetId, world: &World) {
        if let Some(set) = self.sets[id].as_mut().filter(|set| set.life == Life::Active) {
            set.delay.set_levels(set.reachable_levels(world));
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
    }

    /// Makes the task set a zombie if it is none yet, and finishes it if nothing of it runs (`maybeFinishTaskSet`).
    fn retire(&mut self, id: TaskSetId, outcome: TaskSetOutcome, world: &mut World) {
        let Some(set) = &mut self.sets[id] else { return };
        if std::mem::replace(&mut set.life, Life::Zombie) != Life::Zombie {
            let run = &mut world.trace.task_sets[id];
            (run.finished, run.outcome) = (world.now, outcome);
        }
        if set.running == 0 {
            if let (Some(health), Some(exclusions), true) = (&mut self.health, &set.exclusions, set.all_succeeded()) {
                health.task_set_succeeded(exclusions, world);
            }
            self.live.remove(&(set.spec.stage, id));
            self.sets[id] = None;
        }
        self.reconsider(id);
    }

    /// The run is over. Task sets of stages that no job needs any more may be left.
    pub(crate) fn stop(&mut self, world: &mut World) {
        self.live_sets().into_iter().for_each(|id| self.retire(id, TaskSetOutcome::Aborted, world));
    }

    fn is_excluded(&self, set: &TaskSet, site: Site) -> bool {
        self.health.as_ref().is_some_and(|health| health.bars(site))
            || set.exclusions.as_ref().is_some_and(|exclusions| exclusions.bars_all_tasks(site))
    }

    fn task_sets_of(&self, stage: StageId) -> Vec<TaskSetId> {
        self.live.range((stage, TaskSetId(0))..=(stage, TaskSetId(u32::MAX))).map(|(_, id)| *id).collect()
    }

    /// Oldest first.
    fn live_sets(&self) -> Vec<TaskSetId> {
        let mut ids: Vec<_> = self.live.iter().map(|(_, id)| *id).collect();
        ids.sort_unstable();
        ids
    }
}
