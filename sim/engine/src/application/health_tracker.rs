//! Executors and hosts that the whole application avoids for a while (Spark's `HealthTracker`).

use std::collections::BTreeMap;

use stagesim_model::{Conf, HostId, Key, Ms};

use super::context::Context;
use super::scheduler_backend::{Executors, Site};
use super::task_set_manager::exclude_list::TaskSetExcludelist;
use crate::trace::{ExecutorId, Note};

#[derive(Clone, Default)]
pub(super) struct HealthTracker {
    timeout: Ms,
    tasks_per_executor: usize,
    executors_per_host: usize,
    /// When each remembered failure happened.
    failures: BTreeMap<ExecutorId, Vec<Ms>>,
    /// Each with the last instant of its exclusion.
    executors: BTreeMap<ExecutorId, (HostId, Ms)>,
    hosts: BTreeMap<HostId, Ms>,
    next_expiry: Option<Ms>,
}

impl HealthTracker {
    pub(super) fn new(conf: &Conf) -> Option<Self> {
        conf.flag(Key::ExclusionInApplication).then(|| Self {
            timeout: conf.time(Key::ExclusionTimeout),
            tasks_per_executor: conf.count(Key::ApplicationFailuresPerExecutor) as usize,
            executors_per_host: conf.count(Key::ApplicationExecutorsPerNode) as usize,
            ..Self::default()
        })
    }

    /// Failures count against an executor only once their task set has succeeded, which shows that the tasks were sound.
    pub(super) fn task_set_succeeded(&mut self, list: &TaskSetExcludelist, executors: &Executors, cx: &mut Context) {
        let until = cx.now + self.timeout;
        for (executor, times) in list.failure_times() {
            let failures = self.failures.entry(executor).or_default();
            failures.extend(times);
            failures.retain(|time| time + self.timeout >= cx.now);
            if failures.len() < self.tasks_per_executor || self.executors.contains_key(&executor) {
                continue;
            }
            let host = executors.site(executor).host;
            self.failures.remove(&executor);
            self.executors.insert(executor, (host, until));
            self.next_expiry.get_or_insert(until + 1);
            cx.note(Note::ExecutorExcluded(executor, None));
            let on_host = self.executors.values().filter(|(other, _)| *other == host).count();
            if on_host >= self.executors_per_host && !self.hosts.contains_key(&host) {
                self.hosts.insert(host, until);
                cx.note(Note::HostExcluded(host, None));
            }
        }
    }

    pub(super) fn executor_removed(&mut self, executor: ExecutorId) {
        self.failures.remove(&executor);
    }

    /// Spark does this at the start of each offer round, and at no other time.
    pub(super) fn expire(&mut self, now: Ms) {
        if self.next_expiry.is_some_and(|time| time <= now) {
            self.executors.retain(|_, (_, until)| *until >= now);
            self.hosts.retain(|_, until| *until >= now);
            let ends = self.executors.values().map(|(_, until)| until).chain(self.hosts.values());
            self.next_expiry = ends.min().map(|until| until + 1);
        }
    }

    pub(super) fn next_expiry(&self) -> Option<Ms> {
        self.next_expiry
    }

    pub(super) fn excludes(&self, site: Site) -> bool {
        self.executors.contains_key(&site.executor) || self.hosts.contains_key(&site.host)
    }
}
