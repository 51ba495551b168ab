//! How many tasks wait or run, as Spark's `ExecutorAllocationListener` counts them.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;

use crate::application::context::{ListenerEvent, StageAttempt, TaskAttempt};
use crate::messages::ProfileKey;
use crate::trace::Outcome;

type Tasks = FxHashSet<u32>;

/// One stage attempt. Spark tells an absent count from an empty one, and events can arrive after the stage's end.
#[derive(Clone, Default)]
struct Counts {
    /// `None` if it was forgotten, and then named by a later event. It counts for no profile then.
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
#[derive(Clone, Default)]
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

#[derive(Clone, Default)]
pub(super) struct ExecutorAllocationListener {
    attempts: BTreeMap<StageAttempt, Counts>,
    totals: Totals,
    unschedulable: BTreeSet<StageAttempt>,
}

impl ExecutorAllocationListener {
    /// `Some(true)` if the event starts or continues a backlog, `Some(false)` if it ends one.
    pub(super) fn on_event(&mut self, event: &ListenerEvent) -> Option<bool> {
        match *event {
            ListenerEvent::StageSubmitted(stage, tasks, profile) => {
                self.change(stage, |counts| (counts.profile, counts.tasks) = (Some(profile), Some(tasks)));
                Some(true)
            }
            ListenerEvent::StageCompleted(stage) => {
                self.change(stage, |counts| {
                    *counts = Counts { profile: counts.profile, running: counts.running, ..Counts::default() };
                });
                (self.totals.attempts_under_way == 0).then_some(false)
            }
            ListenerEvent::TaskStarted(TaskAttempt { stage, index, speculative, .. }) => {
                self.change(stage, |counts| {
                    counts.running += 1;
                    if speculative {
                        counts.copies_started.get_or_insert_default().insert(index);
                        remove(&mut counts.copies_wanted, index);
                    } else {
                        counts.started.get_or_insert_default().insert(index);
                    }
                });
                (!self.has_waiting()).then_some(false)
            }
            ListenerEvent::TaskEnded(TaskAttempt { stage, index, speculative, .. }, outcome) => {
                let runs_again = !matches!(outcome, Outcome::Success | Outcome::Killed);
                let starts_backlog = runs_again && !self.has_waiting();
                self.change(stage, |counts| {
                    counts.running = counts.running.saturating_sub(1);
                    if speculative {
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
            ListenerEvent::SpeculativeTaskSubmitted(TaskAttempt { stage, index, .. }) => {
                self.change(stage, |counts| _ = counts.copies_wanted.get_or_insert_default().insert(index));
                Some(true)
            }
            ListenerEvent::Unschedulable(stage, true) => {
                self.unschedulable.insert(stage);
                Some(true)
            }
            ListenerEvent::Unschedulable(stage, false) => {
                self.unschedulable.remove(&stage);
                None
            }
            _ => None,
        }
    }

    fn change(&mut self, key: StageAttempt, change: impl FnOnce(&mut Counts)) {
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
