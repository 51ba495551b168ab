//! How many tasks wait or run, as Spark's `ExecutorAllocationListener` counts them.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;

use super::Heard;
use crate::backend::ProfileKey;
use crate::world::World;
use crate::{Outcome, StageId, TaskId, TaskSetId};

type AttemptKey = (StageId, u32);
type Tasks = FxHashSet<u32>;

/// One stage attempt. Spark tells an absent count from an empty one, and events can arrive after the stage's end.
#[derive(Default)]
struct Counts {
    /// `None` if it was forgotten, and then heard of again. It counts for no profile then.
    profile: Option<ProfileKey>,
    tasks: Option<u32>,
    started: Option<Tasks>,
    running: u32,
    copies_wanted: Option<Tasks>,
    copies_started: Option<Tasks>,
}

impl Counts {
    fn waiting(&self) -> i64 {
        i64::from(self.tasks.unwrap_or(0)) - len(&self.started)
    }

    fn is_over(&self) -> bool {
        self.running == 0 && self.tasks.is_none() && self.started.is_none() && !self.tracks_copies()
    }

    fn tracks_copies(&self) -> bool {
        self.copies_wanted.is_some() || self.copies_started.is_some()
    }
}

fn len(tasks: &Option<Tasks>) -> i64 {
    tasks.as_ref().map_or(0, |tasks| tasks.len() as i64)
}

fn remove(tasks: &mut Option<Tasks>, index: u32) {
    if let Some(tasks) = tasks {
        tasks.remove(&index);
    }
}

/// Sums over all stage attempts, kept up to date since thousands may queue.
#[derive(Default)]
struct Totals {
    /// Tasks that wait or run, and copies that are wanted.
    by_profile: BTreeMap<ProfileKey, (i64, i64)>,
    attempts_with_waiting: i64,
    attempts_under_way: i64,
}

impl Totals {
    fn add(&mut self, counts: &Counts, sign: i64) {
        self.attempts_under_way += sign * i64::from(counts.tasks.is_some() || counts.tracks_copies());
        if let Some(profile) = counts.profile {
            let (tasks, copies) = self.by_profile.entry(profile).or_default();
            *tasks += sign * (counts.waiting() + i64::from(counts.running));
            *copies += sign * len(&counts.copies_wanted);
            self.attempts_with_waiting += sign * i64::from(counts.waiting() > 0 || len(&counts.copies_wanted) > 0);
        }
    }
}

#[derive(Default)]
pub(super) struct Backlog {
    attempts: BTreeMap<AttemptKey, Counts>,
    totals: Totals,
    unschedulable: BTreeSet<AttemptKey>,
}

impl Backlog {
    /// `Some(true)` if the event starts or continues a backlog, `Some(false)` if it ends one.
    pub(super) fn hear(&mut self, heard: Heard, world: &World) -> Option<bool> {
        let key_of = |set: TaskSetId| (world.trace.task_sets[set].stage, world.trace.task_sets[set].attempt);
        let locate = |task: TaskId| (key_of(world.trace.tasks[task].task_set), world.attempts[task].index);
        match heard {
            Heard::StageSubmitted { stage, attempt, tasks, profile } => {
                self.change((stage, attempt), |counts| (counts.profile, counts.tasks) = (Some(profile), Some(tasks)));
                Some(true)
            }
            Heard::StageCompleted(stage, attempt) => {
                self.change((stage, attempt), |counts| {
                    *counts = Counts { profile: counts.profile, running: counts.running, ..Counts::default() };
                });
                (self.totals.attempts_under_way == 0).then_some(false)
            }
            Heard::TaskStarted(task) => {
                let (key, index) = locate(task);
                self.change(key, |counts| {
                    counts.running += 1;
                    if world.trace.tasks[task].speculative {
                        counts.copies_started.get_or_insert_default().insert(index);
                        remove(&mut counts.copies_wanted, index);
                    } else {
                        counts.started.get_or_insert_default().insert(index);
                    }
                });
                (!self.has_waiting()).then_some(false)
            }
            Heard::TaskEnded(task, outcome) => {
                let ((key, index), is_copy) = (locate(task), world.trace.tasks[task].speculative);
                let runs_again = !matches!(outcome, Outcome::Success | Outcome::Killed);
                let starts_backlog = runs_again && !self.has_waiting();
                self.change(key, |counts| {
                    counts.running = counts.running.saturating_sub(1);
                    if is_copy {
                        remove(&mut counts.copies_started, index);
                    } else if runs_again {
                        remove(&mut counts.started, index);
                    }
                    if outcome == Outcome::Success {
                        remove(&mut counts.copies_wanted, index);
                    }
                });
                starts_backlog.then_some(true)
            }
            Heard::CopyWanted(task) => {
                let (key, index) = locate(task);
                self.change(key, |counts| _ = counts.copies_wanted.get_or_insert_default().insert(index));
                Some(true)
            }
            Heard::Unschedulable(set, true) => {
                self.unschedulable.insert(key_of(set));
                Some(true)
            }
            Heard::Unschedulable(set, false) => {
                self.unschedulable.remove(&key_of(set));
                None
            }
            _ => None,
        }
    }

    fn change(&mut self, key: AttemptKey, change: impl FnOnce(&mut Counts)) {
        let counts = self.attempts.entry(key).or_default();
        self.totals.add(counts, -1);
        change(counts);
        self.totals.add(counts, 1);
        if counts.is_over() {
            self.attempts.remove(&key);
        }
    }

    fn has_waiting(&self) -> bool {
        self.totals.attempts_with_waiting > 0
    }

    /// `maxNumExecutorsNeededPerResourceProfile`.
    pub(super) fn executors_needed(&self, profile: ProfileKey, ratio: f64, tasks_per_executor: u32, live: u32) -> i64 {
        let executors_for = |tasks: i64| (tasks as f64 * ratio / f64::from(tasks_per_executor)).ceil() as i64;
        let (tasks, copies) = self.totals.by_profile.get(&profile).copied().unwrap_or_default();
        let unschedulable = self.unschedulable.iter().filter_map(|key| self.attempts.get(key));
        let stuck = unschedulable.filter(|counts| counts.profile == Some(profile)).count() as i64;
        let mut needed = executors_for(tasks + copies);
        // A copy must run on another host, so a single executor would not do.
        if needed == 1 && copies > 0 && tasks_per_executor > 1 {
            needed = 2;
        }
        if stuck > 0 { needed.max(i64::from(live) + executors_for(stuck)) } else { needed }
    }
}
