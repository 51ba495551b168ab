//! Which executors have idled long enough to be released (Spark's `ExecutorMonitor`).

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use stagesim_model::{Conf, Key, Ms, ShuffleId};

use crate::application::block_manager_master::BlockManagerMaster;
use crate::application::context::ListenerEvent;
use crate::application::scheduler_backend::Executors;
use crate::messages::ProfileKey;
use crate::trace::{ExecutorId, JobId, Outcome, StageId};

const NEVER: Ms = Ms::MAX;

#[derive(Clone, Default)]
struct Activity {
    running: u32,
    idle_since: Ms,
    /// The shuffles that it has written for. They are never cleaned up: in Spark that takes a garbage collection.
    shuffles: FxHashSet<ShuffleId>,
    /// Those of them that running jobs need, among some that none does any more. Empty if it serves no running job.
    maybe_needed: Vec<ShuffleId>,
}

#[derive(Clone, Default)]
pub(super) struct ExecutorMonitor {
    idle_timeout: Ms,
    cached_timeout: Ms,
    /// `None` if shuffles are not tracked.
    shuffle_timeout: Option<Ms>,
    executors: BTreeMap<ExecutorId, Activity>,
    counts: BTreeMap<ProfileKey, u32>,
    /// No further executor times out before this, so most ticks need not look at any.
    next_timeout: Ms,
    /// Some had timed out at the last look. Those that were kept may be released at any later tick.
    has_timed_out: bool,

    map_stages_of_job: BTreeMap<JobId, Vec<(StageId, ShuffleId)>>,
    tracked_stages: FxHashMap<StageId, ShuffleId>,
    /// For each shuffle ever seen, how many running jobs need it.
    users: FxHashMap<ShuffleId, u32>,
}

impl ExecutorMonitor {
    pub(super) fn new(conf: &Conf) -> Self {
        let tracks_shuffles = conf.flag(Key::ShuffleTracking) && !conf.flag(Key::ShuffleService);
        Self {
            idle_timeout: conf.time(Key::IdleTimeout),
            cached_timeout: conf.optional_time(Key::CachedIdleTimeout).unwrap_or(NEVER),
            shuffle_timeout: tracks_shuffles.then(|| conf.optional_time(Key::ShuffleTrackingTimeout).unwrap_or(NEVER)),
            next_timeout: NEVER,
            ..Self::default()
        }
    }

    pub(super) fn on_event(&mut self, event: ListenerEvent, now: Ms) {
        self.next_timeout = self.next_timeout.min(match event {
            ListenerEvent::ExecutorAdded(..) | ListenerEvent::TaskEnded(..) => now + self.idle_timeout,
            ListenerEvent::JobEnded(_) => now,
            _ => NEVER,
        });
        match event {
            ListenerEvent::ExecutorAdded(executor, profile) => {
                self.executors.insert(executor, Activity { idle_since: now, ..Activity::default() });
                *self.counts.entry(profile).or_default() += 1;
            }
            ListenerEvent::ExecutorRemoved(executor, profile) => {
                self.executors.remove(&executor);
                *self.counts.entry(profile).or_default() -= 1;
            }
            ListenerEvent::TaskStarted(task) => {
                self.executors.entry(task.executor).and_modify(|activity| activity.running += 1);
            }
            ListenerEvent::TaskEnded(task, outcome) => {
                let Some(activity) = self.executors.get_mut(&task.executor) else { return };
                let shuffle = self.tracked_stages.get(&task.stage.0);
                if let (Some(shuffle), Outcome::Success) = (shuffle, outcome)
                    && activity.shuffles.insert(*shuffle)
                {
                    activity.maybe_needed.push(*shuffle);
                }
                (activity.running, activity.idle_since) = (activity.running.saturating_sub(1), now);
            }
            ListenerEvent::JobStarted(job, stages) if self.shuffle_timeout.is_some() => self.job_started(job, stages),
            ListenerEvent::JobEnded(job) => self.job_ended(job),
            _ => {}
        }
    }

    fn job_started(&mut self, job: JobId, map_stages: Vec<(StageId, ShuffleId)>) {
        for &(stage, shuffle) in &map_stages {
            if self.users.get(&shuffle) == Some(&0) {
                let writers = self.executors.values_mut().filter(|activity| activity.shuffles.contains(&shuffle));
                writers.for_each(|activity| activity.maybe_needed.push(shuffle));
            }
            *self.users.entry(shuffle).or_default() += 1;
            self.tracked_stages.insert(stage, shuffle);
        }
        self.map_stages_of_job.insert(job, map_stages);
    }

    fn job_ended(&mut self, job: JobId) {
        let Some(map_stages) = self.map_stages_of_job.remove(&job) else { return };
        for (stage, shuffle) in map_stages {
            // Even if another job shares the stage, as in Spark.
            self.tracked_stages.remove(&stage);
            *self.users.entry(shuffle).or_default() -= 1;
        }
        for activity in self.executors.values_mut() {
            while activity.maybe_needed.pop_if(|shuffle| self.users[shuffle] == 0).is_some() {}
        }
    }

    /// By id as text, which is the order in which Spark lets them go.
    pub(super) fn timed_out(&mut self, now: Ms, executors: &Executors, blocks: &BlockManagerMaster) -> Vec<ExecutorId> {
        let mut found = Vec::new();
        if now < self.next_timeout && !self.has_timed_out {
            return found;
        }
        let mut next_timeout = NEVER;
        for (&executor, activity) in &self.executors {
            if activity.running > 0 || !activity.maybe_needed.is_empty() {
                continue;
            }
            let for_cache = if blocks.holds_any(executor) { self.cached_timeout } else { 0 };
            let for_shuffles = self.shuffle_timeout.filter(|_| !activity.shuffles.is_empty()).unwrap_or(0);
            match activity.idle_since.saturating_add(self.idle_timeout.max(for_cache).max(for_shuffles)) {
                timeout if timeout <= now => found.push(executor),
                timeout => next_timeout = next_timeout.min(timeout),
            }
        }
        (self.next_timeout, self.has_timed_out) = (next_timeout, !found.is_empty());
        found.sort_by_key(|executor| &executors.names[*executor]);
        found
    }

    pub(super) fn next_timeout(&self) -> Option<Ms> {
        Some(self.next_timeout).filter(|time| *time != NEVER)
    }

    pub(super) fn count(&self, profile: ProfileKey) -> u32 {
        self.counts.get(&profile).copied().unwrap_or(0)
    }
}
