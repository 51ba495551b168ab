//! Speculation: finding the slow tasks of a task set (`TaskSetManager.checkSpeculatableTasks`).
//!
//! Spark looks at every running task at every check. Here a task set works out when its first task will turn slow,
//! and is looked at again only then, or after one of its tasks starts or ends.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use stagesim_model::{Cluster, Conf, Key, Locality, Ms};

use super::TaskScheduler;
use super::pending::Pending;
use super::place_lists::Verdict;
use super::task_set::{Life, NewTaskSet, TaskSet};
use crate::agenda::Tick;
use crate::allocation::Heard;
use crate::backend::Site;
use crate::world::World;
use crate::{Attempt, Note, TaskId, TaskSetId};

const NEVER: Ms = Ms::MAX;

pub(super) struct SpeculationRules {
    quantile: f64,
    multiplier: f64,
    min_runtime: Ms,
    duration_threshold: Option<Ms>,
    /// The share of the mean rate that spares a task, and the multiple of the slow mark past which nothing does.
    efficiency: Option<(f64, f64)>,
}

impl SpeculationRules {
    pub(super) fn new(conf: &Conf) -> Option<Self> {
        conf.flag(Key::Speculation).then(|| Self {
            quantile: conf.number(Key::SpeculationQuantile),
            multiplier: conf.number(Key::SpeculationMultiplier),
            min_runtime: conf.time(Key::SpeculationMinRuntime),
            duration_threshold: conf.optional_time(Key::SpeculationThreshold).filter(|ms| *ms > 0),
            efficiency: conf
                .flag(Key::Efficiency)
                .then(|| (conf.number(Key::EfficiencyRate), conf.number(Key::EfficiencyLongRun))),
        })
    }
}

#[derive(Default)]
pub(super) struct Speculation {
    successes_needed: usize,
    /// Applies until then, to a stage that fits one executor.
    early_threshold: Option<Ms>,
    /// The successful durations, halved so that the median is the least of the longer half.
    shorter: BinaryHeap<Ms>,
    longer: BinaryHeap<Reverse<Ms>>,
    records_done: u64,
    time_done: Ms,
    /// By id, with some that have ended since.
    running: Vec<TaskId>,
    copies: Option<Pending>,
    speculatable: u32,
    /// `Some` while it is on the scheduler's watch list.
    next_check: Option<Ms>,
}

impl Speculation {
    pub(super) fn new(new: &NewTaskSet, rules: &SpeculationRules, world: &World) -> Option<Box<Self>> {
        let (spec, tasks) = (&new.spec, new.partitions.len());
        if spec.is_barrier || (tasks == 1 && rules.duration_threshold.is_none()) {
            return None;
        }
        let fits_one_executor = || {
            let knows_cores = world.model.conf.is_set(Key::ExecutorCores);
            tasks == 1
                || (knows_cores
                    && tasks <= world.profiles.tasks_per_executor(spec.need.profile, None, world.model) as usize)
        };
        Some(Box::new(Self {
            successes_needed: ((rules.quantile * tasks as f64) as usize).max(1),
            early_threshold: rules.duration_threshold.filter(|_| fits_one_executor()),
            ..Self::default()
        }))
    }

    pub(super) fn has_entries(&self) -> bool {
        self.copies.as_ref().is_some_and(|copies| !copies.all().is_empty())
    }

    pub(super) fn wants_copies(&self) -> bool {
        self.speculatable > 0
    }

    pub(super) fn take(
        &mut self,
        site: Site,
        worst: Locality,
        cluster: &Cluster,
        judge: impl Fn(u32) -> Verdict + Copy,
    ) -> Option<(u32, Locality)> {
        self.copies.as_mut()?.take(site, worst, cluster, judge)
    }

    pub(super) fn copy_launched(&mut self, was_speculatable: bool) {
        self.speculatable -= u32::from(was_speculatable);
    }

    pub(super) fn task_launched(&mut self, task: TaskId) {
        self.running.push(task);
    }

    pub(super) fn task_succeeded(&mut self, duration: Ms, records: u64) {
        self.shorter.push(duration);
        self.longer.extend(self.shorter.pop().map(Reverse));
        if self.longer.len() > self.shorter.len() + 1 {
            self.shorter.extend(self.longer.pop().map(|Reverse(least)| least));
        }
        self.records_done = self.records_done.saturating_add(records);
        self.time_done = self.time_done.saturating_add(duration);
    }

    fn median(&self) -> Option<Ms> {
        let enough = self.shorter.len() + self.longer.len() >= self.successes_needed;
        self.longer.peek().filter(|_| enough).map(|Reverse(median)| *median)
    }

    /// The first instant at which the attempt counts as slow, as things stand.
    fn turns_slow(&self, attempt: &Attempt, records: u64, rules: &SpeculationRules) -> Ms {
        let Some(median) = self.median() else {
            return self.early_threshold.map_or(NEVER, |threshold| attempt.launch + threshold + 1);
        };
        let mut mark = (rules.multiplier * median as f64).max(rules.min_runtime as f64);
        let rate = |records: u64, ms: Ms| records as f64 / (ms as f64 / 1000.0);
        if let Some((share, long_run)) = rules.efficiency
            && self.records_done > 0
            && rate(records, attempt.finish - attempt.launch) >= rate(self.records_done, self.time_done) * share
        {
            mark = mark.max(long_run * mark);
        }
        attempt.launch.saturating_add(mark as Ms).saturating_add(1)
    }
}

impl TaskSet {
    /// Queues a copy of each slow task, and says whether there was one.
    fn find_slow_tasks(&mut self, rules: &SpeculationRules, world: &mut World) -> bool {
        let Some(mut speculation) = self.speculation.take() else { return false };
        let (model, mut found, mut next_check) = (world.model, false, NEVER);
        speculation.running.retain(|task| world.is_running(*task));
        for nth in 0..speculation.running.len() {
            let id = speculation.running[nth];
            let (index, attempt) = (world.attempts[id].index, &world.trace.tasks[id]);
            let task = self.task(index);
            if task.succeeded || task.copies != 1 || task.speculatable {
                continue;
            }
            let records = model.workload.rdds[self.spec.rdd].records.at(attempt.partition);
            let slow_from = speculation.turns_slow(attempt, records, rules);
            if world.now < slow_from {
                next_check = next_check.min(slow_from);
                continue;
            }
            let (preferences, cluster) = (self.preferences(), &model.cluster);
            speculation.copies.get_or_insert_with(|| Pending::empty(preferences, cluster)).add(
                index,
                preferences,
                cluster,
            );
            speculation.speculatable += 1;
            self.update(index, |task| task.speculatable = true);
            world.note(Note::Speculatable(id));
            world.relay(Heard::CopyWanted(id));
            found = true;
        }
        speculation.next_check = Some(next_check).filter(|time| *time != NEVER);
        self.speculation = Some(speculation);
        found
    }

    /// One of its tasks started or ended, so the next check must look at it.
    #[inline]
    pub(super) fn watch(&mut self, watch_list: &mut Vec<TaskSetId>, world: &mut World) {
        if let Some(speculation) = &mut self.speculation
            && (speculation.early_threshold.is_some() || speculation.median().is_some())
        {
            if speculation.next_check.replace(0).is_none() {
                watch_list.push(self.id);
            }
            world.agenda.want_tick(Tick::Speculate, world.now);
        }
    }
}

impl TaskScheduler<'_> {
    pub(crate) fn check_speculation(&mut self, world: &mut World) {
        let next_check = |set: &TaskSet| set.speculation.as_ref().and_then(|speculation| speculation.next_check);
        let mut found = false;
        let mut watch_list = std::mem::take(&mut self.watch_list);
        watch_list.sort_unstable();
        for id in watch_list {
            let (Some(set), Some(rules)) = (&mut self.sets[id], &self.rules.speculation) else { continue };
            if set.life != Life::Active {
                continue;
            }
            let has_slow_tasks = next_check(set) <= Some(world.now) && set.find_slow_tasks(rules, world);
            if let Some(time) = next_check(set) {
                self.watch_list.push(id);
                world.agenda.want_tick(Tick::Speculate, time);
            }
            if has_slow_tasks {
                self.reconsider(id);
                found = true;
            }
        }
        if found {
            self.revive(world);
        }
    }
}
