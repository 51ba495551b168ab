//! Which executors have idled long enough to be released (Spark's `ExecutorMonitor`).

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use stagesim_model::{Conf, Key, Ms, ShuffleId};

use super::Heard;
use crate::backend::ProfileKey;
use crate::world::World;
use crate::{ExecutorId, JobId, Outcome, StageId};

const NEVER: Ms = Ms::MAX;

#[derive(Default)]
struct Activity {
    running: u32,
    idle_since: Ms,
    /// The shuffles that it has written for. They are never cleaned up: in Spark that takes a garbage collection.
    shuffles: FxHashSet<ShuffleId>,
    /// Those of them that running jobs need, among some that none does any more. Empty if it serves no running job.
    maybe_needed: Vec<ShuffleId>,
}

pub(super) struct Idleness {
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

impl Idleness {
    pub(super) fn new(conf: &Conf) -> Self {
        let tracks_shuffles = conf.flag(Key::ShuffleTracking) && !conf.flag(Key::ShuffleService);
        Self {
            idle_timeout: conf.time(Key::IdleTimeout),
            cached_timeout: conf.optional_time(Key::CachedIdleTimeout).unwrap_or(NEVER),
            shuffle_timeout: tracks_shuffles.then(|| conf.optional_time(Key::ShuffleTrackingTimeout).unwrap_or(NEVER)),
            executors: BTreeMap::new(),
            counts: BTreeMap::new(),
            next_timeout: NEVER,
            has_timed_out: false,
            map_stages_of_job: BTreeMap::new(),
            tracked_stages: FxHashMap::default(),
            users: FxHashMap::default(),
        }
    }

    pub(super) fn hear(&mut self, heard: Heard, world: &World) {
        self.next_timeout = self.next_timeout.min(match heard {
            Heard::ExecutorAdded(_) | Heard::TaskEnded(..) => world.now + self.idle_timeout,
            Heard::JobEnded(_) => world.now,
            _ => NEVER,
        });
        match heard {
            Heard::ExecutorAdded(executor) => {
                self.executors.insert(executor, Activity { idle_since: world.now, ..Activity::default() });
                *self.counts.entry(world.executors.profile(executor)).or_default() += 1;
            }
            Heard::ExecutorRemoved(executor) => {
                self.executors.remove(&executor);
                *self.counts.entry(world.executors.profile(executor)).or_default() -= 1;
            }
            Heard::TaskStarted(task) => {
                self.executors.entry(world.trace.tasks[task].executor).and_modify(|activity| activity.running += 1);
            }
            Heard::TaskEnded(task, outcome) => {
                let attempt = &world.trace.tasks[task];
                let Some(activity) = self.executors.get_mut(&attempt.executor) else { return };
                let shuffle = self.tracked_stages.get(&world.trace.task_sets[attempt.task_set].stage);
                if let (Some(shuffle), Outcome::Success) = (shuffle, outcome)
                    && activity.shuffles.insert(*shuffle)
                {
                    activity.maybe_needed.push(*shuffle);
                }
                (activity.running, activity.idle_since) = (activity.running.saturating_sub(1), world.now);
            }
            Heard::JobNeeds(job, stage) if self.shuffle_timeout.is_some() => {
                let written = world.trace.stages[stage].shuffle.map(|shuffle| (stage, shuffle));
                self.map_stages_of_job.entry(job).or_default().extend(written);
            }
            Heard::JobStarted(job) => self.job_started(job),
            Heard::JobEnded(job) => self.job_ended(job),
            _ => {}
        }
    }

    fn job_started(&mut self, job: JobId) {
        for &(stage, shuffle) in self.map_stages_of_job.get(&job).into_iter().flatten() {
            if self.users.get(&shuffle) == Some(&0) {
                let writers = self.executors.values_mut().filter(|activity| activity.shuffles.contains(&shuffle));
                writers.for_each(|activity| activity.maybe_needed.push(shuffle));
            }
            *self.users.entry(shuffle).or_default() += 1;
            self.tracked_stages.insert(stage, shuffle);
        }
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
    pub(super) fn timed_out(&mut self, world: &World) -> Vec<ExecutorId> {
        let mut found = Vec::new();
        if world.now < self.next_timeout && !self.has_timed_out {
            return found;
        }
        let mut next_timeout = NEVER;
        for (&executor, activity) in &self.executors {
            if activity.running > 0 || !activity.maybe_needed.is_empty() {
                continue;
            }
            let for_cache = if world.cache.holds_any(executor) { self.cached_timeout } else { 0 };
            let for_shuffles = self.shuffle_timeout.filter(|_| !activity.shuffles.is_empty()).unwrap_or(0);
            match activity.idle_since.saturating_add(self.idle_timeout.max(for_cache).max(for_shuffles)) {
                timeout if timeout <= world.now => found.push(executor),
                timeout => next_timeout = next_timeout.min(timeout),
            }
        }
        (self.next_timeout, self.has_timed_out) = (next_timeout, !found.is_empty());
        found.sort_by_key(|executor| &world.trace.executors[*executor].name);
        found
    }

    pub(super) fn next_timeout(&self) -> Option<Ms> {
        Some(self.next_timeout).filter(|time| *time != NEVER)
    }

    pub(super) fn count(&self, profile: ProfileKey) -> u32 {
        self.counts.get(&profile).copied().unwrap_or(0)
    }
}
