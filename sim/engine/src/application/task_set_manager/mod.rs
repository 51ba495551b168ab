//! The tasks of one stage attempt, after Spark's `TaskSetManager`.

pub(super) mod delay;
pub(super) mod exclude_list;
mod obstacles;
pub(super) mod pending;
mod place_lists;
pub(super) mod speculation;
pub(super) mod task;

use rustc_hash::FxHashMap;
use stagesim_model::{Cluster, Locality, Model, Ms, OfferOrder, RddId};

use self::delay::{Delay, Levels, Waits};
use self::exclude_list::TaskSetExcludelist;
use self::pending::{Pending, Preferences};
use self::place_lists::Verdict;
use self::speculation::Speculation;
use self::task::{Task, TaskInfo, TaskInfos};
use super::context::{Context, DagEvent, ListenerEvent, TaskAttempt};
use super::resource_profile_manager::Need;
use super::scheduler_backend::{Executors, Site};
use crate::messages::{ExecutionRequest, Tick};
use crate::prefetch::prefetch;
use crate::trace::{ExecutorId, JobId, Note, StageId, TaskId, TaskSetId, Trigger};

/// What the DAG scheduler hands over.
#[derive(Clone)]
pub(crate) struct TaskSet {
    pub spec: TaskSetSpec,
    pub trigger: Trigger,
    /// A task's index is its position here.
    pub partitions: Vec<u32>,
    pub preferences: Preferences,
}

/// What all its tasks have in common.
#[derive(Clone, Copy)]
pub(crate) struct TaskSetSpec {
    pub stage: StageId,
    pub attempt: u32,
    pub job: JobId,
    pub rdd: RddId,
    pub is_map: bool,
    pub is_barrier: bool,
    pub need: Need,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Life {
    /// The driver is still broadcasting its binary.
    Preparing,
    Active,
    /// It launches nothing more, but its running attempts count until they end.
    Zombie,
}

/// A task that accepts an offer.
#[derive(Clone, Copy)]
pub(crate) struct Pick {
    pub index: u32,
    pub locality: Locality,
    pub speculative: bool,
}

#[derive(Clone)]
pub(crate) struct TaskSetManager {
    pub id: TaskSetId,
    pub spec: TaskSetSpec,
    pub life: Life,
    tasks: Vec<Task>,
    /// By task: it waits and is not reserved. Most entries of the lists are out of date. Finding that out from `tasks`
    /// misses the cache so often that it takes 15% of the engine's time on the `shared` benchmark.
    is_wanted: Vec<bool>,
    pub waiting: u32,
    succeeded: u32,
    pub running: u32,
    preferences: Preferences,
    pub pending: Pending,
    pub delay: Delay,
    /// Turns in a row in which it declined and launched nothing.
    pub idle_turns: u8,
    pub was_held: bool,
    pub speculation: Option<Box<Speculation>>,
    /// From the first failure on, if exclusion is enabled.
    pub exclude_list: Option<Box<TaskSetExcludelist>>,
    /// By task, since it last succeeded.
    failures: FxHashMap<u32, u32>,
    /// Tasks by partition, made when an earlier attempt of the stage first completes one.
    index_of: FxHashMap<u32, u32>,
}

impl TaskSetManager {
    pub(crate) fn new(id: TaskSetId, new: TaskSet, speculation: Option<Box<Speculation>>, cluster: &Cluster) -> Self {
        let TaskSet { spec, partitions, preferences, .. } = new;
        let mut pending = Pending::full(partitions.len() as u32, &preferences, cluster);
        if spec.is_barrier {
            // A reserved task leaves its host's list while it still waits, so the racks' lists cannot be made later.
            pending.fill_racks(cluster);
        }
        Self {
            id,
            spec,
            life: Life::Preparing,
            tasks: partitions.iter().map(|&partition| Task { partition, ..Task::default() }).collect(),
            is_wanted: vec![true; partitions.len()],
            waiting: partitions.len() as u32,
            succeeded: 0,
            running: 0,
            preferences,
            pending,
            delay: Delay::new(Levels::matching(|_| true), Waits::default(), 0),
            idle_turns: 0,
            was_held: false,
            speculation,
            exclude_list: None,
            failures: FxHashMap::default(),
            index_of: FxHashMap::default(),
        }
    }

    pub(crate) fn reachable_levels(&self, executors: &Executors) -> Levels {
        Levels::matching(|level| self.pending.can_reach(level, executors))
    }

    pub(crate) fn task(&self, index: u32) -> Task {
        self.tasks[index as usize]
    }

    pub(crate) fn prefetch(&self, index: u32) {
        prefetch(&self.tasks[index as usize]);
        prefetch(&self.is_wanted[index as usize]);
    }

    pub(crate) fn task_count(&self) -> usize {
        self.tasks.len()
    }

    pub(crate) fn describe(&self, id: TaskId, infos: &TaskInfos) -> TaskAttempt {
        let (TaskInfo { index, executor, speculative, .. }, stage) = (infos[id], (self.spec.stage, self.spec.attempt));
        TaskAttempt { id, stage, index, partition: self.task(index).partition, executor, speculative }
    }

    /// Every change to a task goes through here, to keep the counts.
    #[inline(always)]
    pub(crate) fn update(&mut self, index: u32, change: impl FnOnce(&mut Task)) {
        let task = &mut self.tasks[index as usize];
        let (waited, had_succeeded) = (task.waits(), task.succeeded);
        change(task);
        let (waits, succeeded) = (task.waits(), task.succeeded);
        self.is_wanted[index as usize] = waits & !task.reserved;
        self.waiting = self.waiting + u32::from(waits) - u32::from(waited);
        self.succeeded = self.succeeded + u32::from(succeeded) - u32::from(had_succeeded);
    }

    pub(crate) fn record_launch(&mut self, pick: Pick, executor: ExecutorId, infos: &mut TaskInfos) -> TaskId {
        let (id, Pick { index, speculative, .. }, task_set) = (infos.next_id(), pick, self.id);
        debug_assert!(self.life == Life::Active && !self.task(index).succeeded, "only work that is needed launches");
        let previous = self.task(index).latest_attempt.unwrap_or(id);
        self.update(index, |task| (task.latest_attempt, task.copies) = (Some(id), task.copies.saturating_add(1)));
        self.running += 1;
        infos.push(TaskInfo {
            task_set,
            index,
            executor,
            previous,
            is_running: true,
            speculative,
            killed_by_other: false,
        })
    }

    pub(crate) fn handle_successful_task(
        &mut self,
        id: TaskId,
        infos: &mut TaskInfos,
        cx: &mut Context,
    ) -> TaskAttempt {
        let (attempt, task) = (self.describe(id, infos), self.task(infos[id].index));
        self.running -= 1;
        if let Some(speculation) = &mut self.speculation {
            speculation.task_succeeded(id, cx.model.workload.rdds[self.spec.rdd].records.at(task.partition), cx.now);
        }
        if task.latest_attempt != Some(id) || infos[id].previous != id {
            for other in task.attempts(infos).filter(|other| infos[*other].is_running).collect::<Vec<_>>() {
                infos[other].killed_by_other = true;
                cx.tell_execution(ExecutionRequest::Kill(other));
            }
        }
        self.record_success(attempt.index);
        attempt
    }

    /// Spark does this for any ended attempt on a lost executor whose task has succeeded, there or elsewhere.
    pub(crate) fn output_lost(&mut self, id: TaskId, infos: &TaskInfos, cx: &mut Context) {
        let TaskInfo { index, killed_by_other, .. } = infos[id];
        if self.task(index).succeeded && !killed_by_other {
            self.update(index, |task| (task.succeeded, task.copies) = (false, task.copies.saturating_sub(1)));
            self.queue_again(index, &cx.model.cluster);
            cx.post(DagEvent::OutputLost(self.describe(id, infos)));
        }
    }

    #[inline(always)]
    pub(crate) fn record_success(&mut self, index: u32) {
        self.update(index, |task| task.succeeded = true);
        if !self.failures.is_empty() {
            self.failures.remove(&index);
        }
    }

    /// How often the task has now failed since it last succeeded.
    pub(crate) fn record_failure(&mut self, index: u32) -> u32 {
        *self.failures.entry(index).and_modify(|count| *count += 1).or_insert(1)
    }

    pub(crate) fn queue_again(&mut self, index: u32, cluster: &Cluster) {
        if self.life != Life::Zombie {
            self.pending.add(index, &self.preferences, cluster);
        }
    }

    pub(crate) fn all_succeeded(&self) -> bool {
        self.succeeded as usize == self.tasks.len()
    }

    pub(crate) fn index_of(&mut self, partition: u32) -> Option<u32> {
        let index_of = &mut self.index_of;
        if index_of.is_empty() {
            *index_of = self.tasks.iter().map(|task| task.partition).zip(0..).collect();
        }
        index_of.get(&partition).copied()
    }

    /// All its attempts that `matter`, by id.
    pub(crate) fn attempts(&self, infos: &TaskInfos, matter: impl Fn(&TaskInfo) -> bool) -> Vec<TaskId> {
        let all = self.tasks.iter().flat_map(|task| task.attempts(infos));
        let mut found: Vec<_> = all.filter(|id| matter(&infos[*id])).collect();
        found.sort_unstable();
        found
    }

    /// Whether a list of all tasks has entries. As in Spark, those that are out of date count.
    pub(crate) fn has_entries(&self) -> bool {
        let copies = || self.speculation.as_ref()?.copies.as_ref();
        !self.pending.all().is_empty() || copies().is_some_and(|copies| !copies.all().is_empty())
    }

    pub(crate) fn is_schedulable(&self) -> bool {
        self.life == Life::Active && self.has_entries()
    }

    fn wants_copies(&self) -> bool {
        self.speculation.as_ref().is_some_and(|speculation| speculation.speculatable > 0)
    }

    /// Its waiting tasks and speculative copies.
    pub(crate) fn tasks_to_launch(&self) -> u32 {
        let copies = self.speculation.as_ref().map_or(0, |speculation| speculation.speculatable);
        if self.is_schedulable() { self.waiting + copies } else { 0 }
    }

    pub(crate) fn has_tasks_to_launch(&self) -> bool {
        self.tasks_to_launch() > 0
    }

    /// Whether it would turn down every executor alike.
    pub(crate) fn wants_nothing(&self) -> bool {
        self.waiting == 0 && !self.wants_copies() && self.exclude_list.is_none()
    }

    /// Whether a task waits for an executor, host or rack level.
    fn waits_for(&mut self, level: Locality, cluster: &Cluster) -> bool {
        let tasks = &self.tasks;
        self.waiting > 0
            && ((self.pending.covers_all(level) && !self.spec.is_barrier)
                || self.pending.any_waiting(level, cluster, |index| tasks[index as usize].waits()))
    }

    /// The worst level allowed now (`getAllowedLocalityLevel`). A level is left when its wait has run out,
    /// or at once if no task waits for it.
    #[inline(always)]
    pub(crate) fn allowed_level(&mut self, now: Ms, cluster: &Cluster) -> Locality {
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

    /// The worst level that it accepts. Spark's pass for tasks without preferences ignores the wait, and takes
    /// node-local tasks too.
    pub(crate) fn reach(&self) -> Locality {
        let ignores_wait = self.delay.levels.contains(Locality::NoPref);
        if ignores_wait { self.delay.level.max(Locality::NoPref) } else { self.delay.level }
    }

    /// Whether declining an offer would leave it as it is, until its wait runs out.
    pub(crate) fn is_settled(&mut self, now: Ms, cluster: &Cluster) -> bool {
        let holds_out = match self.delay.deadline() {
            Some(deadline) => now < deadline && self.waits_for(self.delay.level, cluster),
            None => self.waiting == 0 && self.pending.all().is_empty(),
        };
        holds_out && !self.wants_copies() && !(self.reach() >= Locality::NoPref && self.pending.has_unplaced_entries())
    }

    /// Whether it would decline all that a full pass offers after `executor`, as far as its preferred hosts can tell.
    pub(crate) fn declines_the_rest(&self, after: ExecutorId, worst: Locality, all: &Executors, model: &Model) -> bool {
        let past = (model.offer_order == OfferOrder::Fixed).then_some(after);
        self.wants_only_its_hosts(worst) && !self.pending.hosts_in_use().any(|host| all.any_room_on(host, past))
    }

    pub(crate) fn wants_only_its_hosts(&self, worst: Locality) -> bool {
        worst <= Locality::NoPref
            && !self.wants_copies()
            && !(worst == Locality::NoPref && self.pending.has_unplaced_entries())
            && self.exclude_list.is_none()
    }

    /// A waiting task for the site at `worst` or better, or else a copy of a slow one (`dequeueTask`).
    #[inline(always)]
    pub(crate) fn dequeue(
        &mut self,
        site: Site,
        worst: Locality,
        cluster: &Cluster,
        infos: &TaskInfos,
        executors: &Executors,
    ) -> Option<Pick> {
        let (tasks, exclude_list) = (&self.tasks, self.exclude_list.as_deref());
        let avoids = |index| exclude_list.is_some_and(|list| list.excludes_task(index, site));
        let is_wanted = |index: u32| self.is_wanted[index as usize];
        let taken = if exclude_list.is_some() {
            self.pending.take(site, worst, cluster, |index| verdict(avoids(index), is_wanted(index)))
        } else if self.waiting > 0 {
            self.pending.take(site, worst, cluster, |index| verdict(false, is_wanted(index)))
        } else {
            self.pending.drop_entries(worst);
            None
        };
        if let Some((index, locality)) = taken {
            return Some(Pick { index, locality, speculative: false });
        }
        let speculation = self.speculation.as_mut().filter(|speculation| speculation.speculatable > 0)?;
        let (index, locality) = speculation.copies.as_mut()?.take(site, worst, cluster, |index| {
            let task = tasks[index as usize];
            verdict(avoids(index) || task.has_run_on(site.host, infos, executors), task.may_be_copied())
        })?;
        speculation.speculatable -= u32::from(std::mem::take(&mut self.tasks[index as usize].speculatable));
        Some(Pick { index, locality, speculative: true })
    }

    /// Queues a copy of each slow task, and says whether there was one (`checkSpeculatableTasks`).
    pub(crate) fn find_slow_tasks(&mut self, infos: &TaskInfos, cx: &mut Context) -> bool {
        let Some(mut speculation) = self.speculation.take_if(|it| it.next_check <= Some(cx.now)) else { return false };
        let slow = speculation.slow_tasks(cx.now, infos, |id| {
            matches!(self.task(infos[id].index), Task { succeeded: false, copies: 1, speculatable: false, .. })
        });
        for &id in &slow {
            let (index, cluster) = (infos[id].index, &cx.model.cluster);
            if std::mem::replace(&mut self.tasks[index as usize].speculatable, true) {
                continue;
            }
            let copies = speculation.copies.get_or_insert_with(|| Pending::empty(&self.preferences, cluster));
            copies.add(index, &self.preferences, cluster);
            speculation.speculatable += 1;
            cx.note(Note::Speculatable(id));
            cx.relay(|| ListenerEvent::SpeculativeTaskSubmitted(self.describe(id, infos)));
        }
        self.speculation = Some(speculation);
        !slow.is_empty()
    }

    /// One of its tasks started or ended, so the next speculation check must look at it.
    #[inline(always)]
    pub(crate) fn watch(&mut self, watch_list: &mut Vec<TaskSetId>, cx: &mut Context) {
        if let Some(speculation) = self.speculation.as_mut().filter(|it| it.can_find_slow_tasks()) {
            if speculation.next_check.replace(0).is_none() {
                watch_list.push(self.id);
            }
            cx.want_tick(Tick::Speculate, cx.now);
        }
    }
}

fn verdict(is_for_others: bool, is_wanted: bool) -> Verdict {
    match (is_for_others, is_wanted) {
        (true, _) => Verdict::Skip,
        (false, true) => Verdict::Take,
        (false, false) => Verdict::Drop,
    }
}
