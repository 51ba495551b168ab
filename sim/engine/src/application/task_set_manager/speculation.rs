//! Speculation: finding the slow tasks of a task set (`TaskSetManager.checkSpeculatableTasks`).
//!
//! Spark looks at every running task at every check. Here a task set works out when its first task will turn slow,
//! and is looked at again only then, or after one of its tasks starts or ends.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use stagesim_model::{Conf, Key, Ms};

use super::pending::Pending;
use super::task::TaskInfos;
use crate::trace::TaskId;

const NEVER: Ms = Ms::MAX;

#[derive(Clone, Copy, Default)]
pub(crate) struct SpeculationRules {
    quantile: f64,
    multiplier: f64,
    min_runtime: Ms,
    duration_threshold: Option<Ms>,
    /// The share of the mean rate that spares a task, and the multiple of the slow mark past which nothing does.
    efficiency: Option<(f64, f64)>,
}

impl SpeculationRules {
    pub(crate) fn new(conf: &Conf) -> Option<Self> {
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

#[derive(Clone, Copy)]
struct Running {
    task: TaskId,
    launch: Ms,
    records_per_second: f64,
}

#[derive(Clone, Default)]
pub(crate) struct Speculation {
    rules: SpeculationRules,
    successes_needed: usize,
    /// Applies until then, to a stage that fits one executor.
    early_threshold: Option<Ms>,
    /// The successful durations, halved so that the median is the least of the longer half.
    shorter: BinaryHeap<Ms>,
    longer: BinaryHeap<Reverse<Ms>>,
    records_done: u64,
    time_done: Ms,
    /// By id, with some that have ended since.
    running: Vec<Running>,
    pub(super) copies: Option<Pending>,
    /// How many tasks wait for a copy.
    pub(super) speculatable: u32,
    /// `Some` while it is on the scheduler's watch list.
    pub next_check: Option<Ms>,
}

impl Speculation {
    pub(crate) fn new(rules: SpeculationRules, tasks: usize, fits_one_executor: bool) -> Option<Box<Self>> {
        let successes_needed = ((rules.quantile * tasks as f64) as usize).max(1);
        let early_threshold = rules.duration_threshold.filter(|_| tasks == 1 || fits_one_executor);
        (tasks > 1 || early_threshold.is_some())
            .then(|| Box::new(Self { rules, successes_needed, early_threshold, ..Self::default() }))
    }

    pub(crate) fn task_launched(&mut self, task: TaskId, launch: Ms) {
        self.running.push(Running { task, launch, records_per_second: 0.0 });
    }

    pub(crate) fn task_progress(&mut self, task: TaskId, records_per_second: f64) {
        self.find(task).records_per_second = records_per_second;
    }

    fn find(&mut self, task: TaskId) -> &mut Running {
        let position = self.running.binary_search_by_key(&task, |running| running.task);
        &mut self.running[position.expect("the attempt ran at the last check")]
    }

    pub(super) fn task_succeeded(&mut self, task: TaskId, records: u64, now: Ms) {
        let duration = now - self.find(task).launch;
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

    pub(super) fn can_find_slow_tasks(&self) -> bool {
        self.early_threshold.is_some() || self.median().is_some()
    }

    /// The running attempts that `may_be_copied` and are slow by now. It also notes when the next one will be.
    pub(super) fn slow_tasks(
        &mut self,
        now: Ms,
        infos: &TaskInfos,
        may_be_copied: impl Fn(TaskId) -> bool,
    ) -> Vec<TaskId> {
        self.running.retain(|running| infos[running.task].is_running);
        let (mut slow, mut next_check) = (Vec::new(), NEVER);
        for running in self.running.iter().filter(|running| may_be_copied(running.task)) {
            match self.turns_slow(running) {
                time if time <= now => slow.push(running.task),
                time => next_check = next_check.min(time),
            }
        }
        self.next_check = Some(next_check).filter(|time| *time != NEVER);
        slow
    }

    /// The first instant at which the attempt counts as slow, as things stand.
    fn turns_slow(&self, running: &Running) -> Ms {
        let Some(median) = self.median() else {
            return self.early_threshold.map_or(NEVER, |threshold| running.launch + threshold + 1);
        };
        let mut mark = (self.rules.multiplier * median as f64).max(self.rules.min_runtime as f64);
        if let Some((share, long_run)) = self.rules.efficiency
            && self.records_done > 0
            && running.records_per_second >= self.records_done as f64 / (self.time_done as f64 / 1000.0) * share
        {
            mark = mark.max(long_run * mark);
        }
        running.launch.saturating_add(mark as Ms).saturating_add(1)
    }
}
