//! Where the tasks of one task set may no longer run (Spark's `TaskSetExcludelist`).

use std::collections::{BTreeMap, BTreeSet};

use stagesim_model::{Conf, HostId, Key, Ms};

use crate::application::context::Context;
use crate::application::scheduler_backend::Site;
use crate::trace::{ExecutorId, Note, TaskSetId};

#[derive(Clone, Copy)]
pub(crate) struct ExclusionRules {
    /// Otherwise failures are only counted, for the application's sake.
    in_force: bool,
    attempts_per_executor: u32,
    attempts_per_host: u32,
    tasks_per_executor: u32,
    executors_per_host: u32,
}

impl ExclusionRules {
    pub(crate) fn new(conf: &Conf) -> Option<Self> {
        let in_force = conf.flag(Key::ExclusionInStage);
        (in_force || conf.flag(Key::ExclusionInApplication)).then(|| Self {
            in_force,
            attempts_per_executor: conf.count(Key::TaskAttemptsPerExecutor),
            attempts_per_host: conf.count(Key::TaskAttemptsPerNode),
            tasks_per_executor: conf.count(Key::StageFailuresPerExecutor),
            executors_per_host: conf.count(Key::StageExecutorsPerNode),
        })
    }
}

#[derive(Clone, Copy, Default)]
struct Failures {
    count: u32,
    last: Ms,
}

#[derive(Clone)]
pub(crate) struct TaskSetExcludelist {
    rules: ExclusionRules,
    on_executor: BTreeMap<ExecutorId, BTreeMap<u32, Failures>>,
    on_host: BTreeMap<(HostId, u32), u32>,
    excluded_executors: BTreeMap<HostId, BTreeSet<ExecutorId>>,
}

impl TaskSetExcludelist {
    pub(crate) fn new(rules: ExclusionRules) -> Self {
        Self { rules, on_executor: BTreeMap::new(), on_host: BTreeMap::new(), excluded_executors: BTreeMap::new() }
    }

    pub(crate) fn record_failure(&mut self, set: TaskSetId, index: u32, site: Site, cx: &mut Context) {
        let tasks = self.on_executor.entry(site.executor).or_default();
        let failures = tasks.entry(index).or_default();
        *failures = Failures { count: failures.count + 1, last: cx.now };
        *self.on_host.entry((site.host, index)).or_default() += 1;
        if !self.rules.in_force || tasks.len() < self.rules.tasks_per_executor as usize {
            return;
        }
        let excluded = self.excluded_executors.entry(site.host).or_default();
        if excluded.insert(site.executor) {
            cx.note(Note::ExecutorExcluded(site.executor, Some(set)));
            if excluded.len() == self.rules.executors_per_host as usize {
                cx.note(Note::HostExcluded(site.host, Some(set)));
            }
        }
    }

    pub(crate) fn excludes_all_tasks(&self, site: Site) -> bool {
        let excluded = self.excluded_executors.get(&site.host);
        excluded.is_some_and(|excluded| {
            excluded.contains(&site.executor) || excluded.len() >= self.rules.executors_per_host as usize
        })
    }

    pub(crate) fn has_failures_on(&self, host: HostId) -> bool {
        self.on_host.range((host, 0)..=(host, u32::MAX)).next().is_some()
    }

    pub(crate) fn excludes_task(&self, index: u32, site: Site) -> bool {
        let on_executor = self.on_executor.get(&site.executor).and_then(|tasks| tasks.get(&index));
        self.rules.in_force
            && (on_executor.is_some_and(|failures| failures.count >= self.rules.attempts_per_executor)
                || self.on_host.get(&(site.host, index)).is_some_and(|count| *count >= self.rules.attempts_per_host))
    }

    /// For each executor, when each task that failed there last did.
    pub(crate) fn failure_times(&self) -> impl Iterator<Item = (ExecutorId, impl Iterator<Item = Ms>)> {
        self.on_executor.iter().map(|(executor, tasks)| (*executor, tasks.values().map(|failures| failures.last)))
    }
}
