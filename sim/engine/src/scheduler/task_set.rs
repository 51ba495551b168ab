//! The tasks of one stage attempt, after Spark's `TaskSetManager`.

use rustc_hash::FxHashMap;
use stagesim_model::{Cluster, Locality, Ms, OfferOrder, RddId};

use super::delay::{Delay, Levels, Waits};
use super::exclusion::Exclusions;
use super::pending::Pending;
use super::place_lists::Verdict;
use super::speculation::Speculation;
use super::task::Task;
use crate::backend::{Need, Recipe, Site};
use crate::data::{KnownWork, Preferences};
use crate::lookahead::prefetch;
use crate::world::World;
use crate::{ExecutorId, JobId, StageId, TaskId, TaskSetId, Trigger};

/// What the DAG scheduler hands over.
pub(crate) struct NewTaskSet {
    pub spec: TaskSetSpec,
    pub attempt: u32,
    pub job: JobId,
    pub trigger: Trigger,
    /// A task's index is its position here.
    pub partitions: Vec<u32>,
    pub preferences: Preferences,
    pub work: KnownWork,
}

/// What all its tasks have in common.
pub(crate) struct TaskSetSpec {
    pub stage: StageId,
    pub rdd: RddId,
    pub is_map: bool,
    pub is_barrier: bool,
    pub need: Need,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Life {
    /// The driver is still broadcasting its binary.
    Preparing,
    Active,
    /// It launches nothing more, but its running attempts count until they end.
    Zombie,
}

/// A task that accepts an offer.
#[derive(Clone, Copy)]
pub(super) struct Pick {
    pub index: u32,
    pub locality: Locality,
    pub speculative: bool,
}

/// In this order, because under FAIR each offer may go to another task set: what a turn reads lies together.
#[repr(C)]
pub(super) struct TaskSet {
    pub id: TaskSetId,
    waiting: u32,
    succeeded: u32,
    pub running: u32,
    pub life: Life,
    /// Turns in a row in which it declined and launched nothing.
    pub idle_turns: u8,
    has_failures: bool,
    pub spec: TaskSetSpec,
    tasks: Vec<Task>,
    /// Which tasks wait and are not reserved. Most entries of the lists are out of date, and this tells so cheaply.
    is_wanted: Vec<bool>,
    pub speculation: Option<Box<Speculation>>,
    /// From the first failure on, if exclusion is enabled.
    pub exclusions: Option<Box<Exclusions>>,
    pub recipe: Recipe,
    pub delay: Delay,
    pub pending: Pending,
    rare: Box<Rare>,
}

/// What only failures and speculation need.
struct Rare {
    preferences: Preferences,
    failures: FxHashMap<u32, u32>,
    /// Tasks by partition, made when an earlier attempt of the stage first completes one.
    index_of: FxHashMap<u32, u32>,
}

impl TaskSet {
    pub(super) fn new(id: TaskSetId, new: NewTaskSet, speculation: Option<Box<Speculation>>, world: &World) -> Self {
        let NewTaskSet { spec, partitions, preferences, work, .. } = new;
        let (count, cluster) = (partitions.len() as u32, &world.model.cluster);
        let mut pending = Pending::full(count, &preferences, cluster);
        if spec.is_barrier {
            // A reserved task leaves its host's list while it still waits, so the racks' lists cannot be made later.
            pending.fill_racks(cluster);
        }
        let mut tasks: Vec<_> = partitions.into_iter().map(|partition| Task { partition, ..Task::UNTRIED }).collect();
        tasks.iter_mut().zip(work.ms).for_each(|(task, ms)| task.known_work = ms);
        Self {
            id,
            recipe: Recipe::new(spec.rdd, work.has_penalty, world),
            tasks,
            is_wanted: vec![true; count as usize],
            spec,
            life: Life::Preparing,
            delay: Delay::new(Levels::matching(|_| true), Waits::default(), 0),
            pending,
            waiting: count,
            succeeded: 0,
            running: 0,
            idle_turns: 0,
            has_failures: false,
            speculation,
            exclusions: None,
            rare: Box::new(Rare { preferences, failures: FxHashMap::default(), index_of: FxHashMap::default() }),
        }
    }

    pub(super) fn reachable_levels(&self, world: &World) -> Levels {
        Levels::matching(|level| self.pending.can_reach(level, &world.executors))
    }

    #[inline]
    pub(super) fn task(&self, index: u32) -> Task {
        self.tasks[index as usize]
    }

    pub(super) fn task_count(&self) -> usize {
        self.tasks.len()
    }

    #[inline]
    pub(super) fn prefetch_task(&self, index: u32) {
        prefetch(&self.tasks[index as usize]);
        prefetch(&self.is_wanted[index as usize]);
    }

    /// Every change to a task goes through here, to keep the counts.
    #[inline(always)]
    pub(super) fn update(&mut self, index: u32, change: impl FnOnce(&mut Task)) {
        let task = &mut self.tasks[index as usize];
        let (waited, had_succeeded) = (task.waits(), task.succeeded);
        change(task);
        let (waits, succeeded, reserved) = (task.waits(), task.succeeded, task.reserved);
        self.is_wanted[index as usize] = waits & !reserved;
        self.waiting = self.waiting + u32::from(waits) - u32::from(waited);
        self.succeeded = self.succeeded + u32::from(succeeded) - u32::from(had_succeeded);
    }

    /// Counts the launch, and returns the task's attempt before it.
    #[inline]
    pub(super) fn record_launch(&mut self, index: u32, attempt: TaskId) -> Option<TaskId> {
        let mut previous = None;
        self.update(index, |task| {
            previous = task.latest_attempt();
            (task.latest, task.copies) = (attempt, task.copies.saturating_add(1));
        });
        self.running += 1;
        previous
    }

    #[inline]
    pub(super) fn record_success(&mut self, index: u32) {
        self.update(index, |task| task.succeeded = true);
        if self.has_failures {
            self.rare.failures.remove(&index);
        }
    }

    /// How often the task has now failed since it last succeeded.
    pub(super) fn record_failure(&mut self, index: u32) -> u32 {
        self.has_failures = true;
        *self.rare.failures.entry(index).and_modify(|count| *count += 1).or_insert(1)
    }

    pub(super) fn preferences(&self) -> &Preferences {
        &self.rare.preferences
    }

    pub(super) fn queue_again(&mut self, index: u32, cluster: &Cluster) {
        if self.life != Life::Zombie {
            self.pending.add(index, &self.rare.preferences, cluster);
        }
    }

    #[inline]
    pub(super) fn all_succeeded(&self) -> bool {
        self.succeeded as usize == self.tasks.len()
    }

    pub(super) fn waiting(&self) -> u32 {
        self.waiting
    }

    pub(super) fn index_of(&mut self, partition: u32) -> Option<u32> {
        let index_of = &mut self.rare.index_of;
        if index_of.is_empty() {
            *index_of = self.tasks.iter().map(|task| task.partition).zip(0..).collect();
        }
        index_of.get(&partition).copied()
    }

    /// All its attempts that `matter`, by id.
    pub(super) fn attempts(&self, world: &World, matter: impl Fn(TaskId) -> bool) -> Vec<TaskId> {
        let latest = self.tasks.iter().filter_map(|task| task.latest_attempt());
        let mut found: Vec<_> =
            latest.flat_map(|task| world.attempts_back_from(task)).filter(|id| matter(*id)).collect();
        found.sort_unstable();
        found
    }

    /// Whether a list of all tasks has entries. As in Spark, those that are out of date count.
    #[inline]
    pub(super) fn has_entries(&self) -> bool {
        !self.pending.all().is_empty() || self.speculation.as_ref().is_some_and(|speculation| speculation.has_entries())
    }

    #[inline]
    pub(super) fn is_schedulable(&self) -> bool {
        self.life == Life::Active && self.has_entries()
    }

    #[inline]
    pub(super) fn wants_copies(&self) -> bool {
        self.speculation.as_ref().is_some_and(|speculation| speculation.wants_copies())
    }

    /// Whether it would turn down every executor alike.
    #[inline]
    pub(super) fn wants_nothing(&self) -> bool {
        self.waiting == 0 && !self.wants_copies() && self.exclusions.is_none()
    }

    /// Whether a task waits for an executor, host or rack level.
    #[inline]
    pub(super) fn waits_for(&mut self, level: Locality, cluster: &Cluster) -> bool {
        let tasks = &self.tasks;
        self.waiting > 0
            && ((self.pending.covers_all(level) && !self.spec.is_barrier)
                || self.pending.any_waiting(level, cluster, |index| tasks[index as usize].waits()))
    }

    /// The worst level allowed now (`getAllowedLocalityLevel`). A level is left when its wait has run out,
    /// or at once if no task waits for it.
    #[inline(always)]
    pub(super) fn allowed_level(&mut self, now: Ms, cluster: &Cluster) -> Locality {
        while let Some(deadline) = self.delay.deadline() {
            let level = self.delay.level;
            if level == Locality::NoPref {
                self.delay.relax(if self.pending.has_unplaced_entries() { deadline } else { now });
            } else if !self.waits_for(level, cluster) {
                self.pending.forget(level);
                self.delay.relax(now);
            } else if now >= deadline {
                self.delay.relax(deadline);
            } else {
                break;
            }
        }
        self.delay.level
    }

    /// A waiting task for the site at `worst` or better, or else a copy of a slow one (`dequeueTask`).
    #[inline(always)]
    pub(super) fn dequeue(&mut self, site: Site, worst: Locality, world: &World) -> Option<Pick> {
        let (is_wanted, cluster) = (&self.is_wanted[..], &world.model.cluster);
        // It is needed after two other loads, and the lowest tasks go first.
        is_wanted.first().map(prefetch);
        let taken = if self.exclusions.is_some() {
            self.take_unless_barred(site, worst, cluster)
        } else if self.waiting > 0 {
            self.pending.take(site, worst, cluster, |index| verdict(false, is_wanted[index as usize]))
        } else {
            self.pending.drop_entries(worst);
            None
        };
        if let Some((index, locality)) = taken {
            return Some(Pick { index, locality, speculative: false });
        }
        if self.wants_copies() { self.dequeue_copy(site, worst, world) } else { None }
    }

    #[inline(never)]
    fn take_unless_barred(&mut self, site: Site, worst: Locality, cluster: &Cluster) -> Option<(u32, Locality)> {
        let (is_wanted, exclusions) = (&self.is_wanted, self.exclusions.as_deref()?);
        let judge = |index| verdict(exclusions.bars_task(index, site), is_wanted[index as usize]);
        self.pending.take(site, worst, cluster, judge)
    }

    /// Whether it would decline all that a full pass offers after `executor`, as far as its preferred hosts can tell.
    pub(super) fn declines_the_rest(&self, executor: ExecutorId, worst: Locality, world: &World) -> bool {
        let past = (world.model.offer_order == OfferOrder::Fixed).then_some(executor);
        worst <= Locality::NoPref
            && !self.wants_copies()
            && !(worst == Locality::NoPref && self.pending.has_unplaced_entries())
            && self.exclusions.is_none()
            && !self.pending.hosts_in_use().any(|host| world.executors.any_room_on(host, past))
    }

    #[inline(never)]
    fn dequeue_copy(&mut self, site: Site, worst: Locality, world: &World) -> Option<Pick> {
        let (tasks, exclusions, speculation) = (&self.tasks, self.exclusions.as_deref(), self.speculation.as_mut()?);
        let avoids = |index| exclusions.is_some_and(|exclusions| exclusions.bars_task(index, site));
        let (index, locality) = speculation.take(site, worst, &world.model.cluster, |index| {
            let task = tasks[index as usize];
            let mut attempts = task.latest_attempt().into_iter().flat_map(|latest| world.attempts_back_from(latest));
            let ran_on_host = attempts.any(|id| world.executors.site(world.trace.tasks[id].executor).host == site.host);
            verdict(avoids(index) || ran_on_host, !task.succeeded && matches!(task.copies, 0 | 1))
        })?;
        speculation.copy_launched(std::mem::take(&mut self.tasks[index as usize].speculatable));
        Some(Pick { index, locality, speculative: true })
    }
}

#[inline]
fn verdict(is_for_others: bool, is_wanted: bool) -> Verdict {
    match (is_for_others, is_wanted) {
        (true, _) => Verdict::Skip,
        (false, true) => Verdict::Take,
        (false, false) => Verdict::Drop,
    }
}
