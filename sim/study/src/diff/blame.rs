//! Divides a change in time among its reasons.
//!
//! A stage's time is idle time, plus a tail (its longest task less its median one), plus the rest. The rest is a product:
//! data, times task time for each unit of data, over the tasks that ran at once. Each factor gets a part of the change in
//! proportion to the logarithm of its own.

use stagesim_model::{Key, Ms, StageRun};

use super::pairs::{Action, Stage};
use super::{SettingDiff, StageDiff, loss};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    Data,
    Settings,
    Skew,
    Waiting,
    Driver,
    Plan,
    Unexplained,
}

impl Reason {
    pub const ALL: [Self; 7] =
        [Self::Data, Self::Settings, Self::Skew, Self::Waiting, Self::Driver, Self::Plan, Self::Unexplained];

    pub fn name(self) -> &'static str {
        match self {
            Self::Data => "data",
            Self::Settings => "settings",
            Self::Skew => "skew",
            Self::Waiting => "waiting",
            Self::Driver => "driver",
            Self::Plan => "plan",
            Self::Unexplained => "unexplained",
        }
    }

    pub(super) fn sentence(self) -> &'static str {
        match self {
            Self::Data => "The main reason is more data.",
            Self::Settings => "The main reason is the change in settings or cores.",
            Self::Skew => "The main reason is skew: the longest tasks grew more than the others.",
            Self::Waiting => "The main reason is waiting for cores.",
            Self::Driver => "The main reason is the driver's time between stages.",
            Self::Plan => "The main reason is a change of plan: other stages ran.",
            Self::Unexplained => "Mostly, tasks took longer for the same data, and the logs do not show why.",
        }
    }
}

/// Milliseconds lost to each reason. A gain is below 0.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Reasons([f64; Reason::ALL.len()]);

impl Reasons {
    /// Those that make a millisecond's difference, in the order of [`Reason::ALL`].
    pub fn entries(&self) -> impl Iterator<Item = (Reason, i64)> + use<> {
        Reason::ALL.into_iter().zip(self.0.map(|ms| ms.round() as i64)).filter(|(_, ms)| *ms != 0)
    }

    /// The one that lost the most time.
    pub fn main(&self) -> Option<Reason> {
        self.entries().filter(|(_, ms)| *ms > 0).max_by_key(|(_, ms)| *ms).map(|(reason, _)| reason)
    }

    pub(super) fn add(&mut self, other: &Self, weight: f64) {
        self.0.iter_mut().zip(other.0).for_each(|(own, more)| *own += more * weight);
    }

    fn charge(&mut self, reason: Reason, ms: f64) {
        self.0[reason as usize] += ms;
    }
}

/// The kinds of setting in which the logs differ. A setting is blamed only for what it can do.
#[derive(Clone, Copy)]
pub(super) struct Changed {
    partitioning: bool,
    memory: bool,
    locality: bool,
    speculation: bool,
    task_size: bool,
}

impl Changed {
    pub(super) fn of(settings: &[SettingDiff]) -> Self {
        let has = |prefix: &str| settings.iter().any(|setting| setting.key.starts_with(prefix));
        Self {
            partitioning: Key::PARTITIONING.iter().any(|key| has(key.name())),
            memory: Key::MEMORY.iter().any(|key| has(key.name())),
            locality: has(Key::LocalityWait.name()),
            speculation: has(Key::Speculation.name()),
            task_size: has(Key::TaskCpus.name()) || has(Key::TaskGpus.name()),
        }
    }
}

fn log_ratio([old, new]: [f64; 2]) -> f64 {
    libm::log(new.max(1.0) / old.max(1.0))
}

/// A tenth more or less of cores or of a stage's data is nothing to speak of.
fn differs(values: [u64; 2]) -> bool {
    log_ratio(values.map(|value| value as f64)).abs() > 0.1
}

pub(super) fn of_stage(stages: [&Stage; 2], changed: Changed) -> Reasons {
    let runs @ [old, new] = stages.map(|stage| stage.run);
    let active = stages.map(|stage| stage.time().saturating_sub(stage.run.idle));
    let tail = [0, 1].map(|side| runs[side].longest_task.saturating_sub(runs[side].median_task).min(active[side]));
    // A tail that grows as the other tasks do is no new skew, nor is one that they leave behind by getting shorter.
    let grown = tail[0] as f64 * (new.median_task as f64 / old.median_task.max(1) as f64);
    let skew = (tail[1] as f64 - grown).min(loss(runs.map(|run| run.longest_task))).min(loss(tail)).max(0.0);
    let rest = [active[0] as f64, active[1] as f64 - skew];
    let work = [old.task_time as f64, new.task_time as f64 - skew];
    let measure = |of: fn(StageRun) -> u64| Some(runs.map(of)).filter(|sizes| !sizes.contains(&0));
    let data = measure(|run| run.records).or(measure(|run| run.bytes)).unwrap_or_default();

    let (whole, work, data_grew) = (log_ratio(rest), log_ratio(work), log_ratio(data.map(|size| size as f64)));
    let unit = if whole == 0.0 { rest[0] } else { (rest[1] - rest[0]) / whole };
    // More data is blamed for no more than the work grew, since part of a task's time is fixed.
    let for_data = data_grew.clamp(work.min(0.0), work.max(0.0));
    let is_recut = old.tasks != new.tasks && changed.partitioning;
    let settings_if = |applies: bool, otherwise| if applies { Reason::Settings } else { otherwise };
    let spills_more = new.spilled_bytes > old.spilled_bytes;
    let data_if = |applies: bool| if applies && differs(data) { Reason::Data } else { Reason::Unexplained };
    let width = match differs(stages.map(|stage| stage.cores)) || is_recut || changed.task_size || changed.locality {
        true => Reason::Settings,
        false if stages.iter().any(|stage| stage.has_company) => Reason::Waiting,
        false => data_if(old.tasks != new.tasks),
    };
    let mut reasons = Reasons::default();
    reasons.charge(Reason::Waiting, loss(stages.map(Stage::time)) - loss(active));
    reasons.charge(settings_if(changed.speculation || is_recut, Reason::Skew), skew);
    reasons.charge(Reason::Data, unit * for_data);
    let is_set_slower = is_recut || changed.locality || (spills_more && changed.memory);
    reasons.charge(settings_if(is_set_slower, data_if(spills_more)), unit * (work - for_data));
    reasons.charge(width, rest[1] - rest[0] - unit * work);
    reasons
}

/// Stages can overlap, so theirs are scaled to the change in the time in which any of them was active.
pub(super) fn of_action(actions: [&Action; 2], stages: &[StageDiff], changed: Changed) -> Reasons {
    let mut of_stages = Reasons::default();
    stages.iter().for_each(|stage| of_stages.add(&stage.reasons, 1.0));
    let all = actions.map(|action| action.stages.iter().map(Stage::time).fold(0, Ms::saturating_add));
    let unpaired = loss(all) - stages.iter().map(|stage| loss(stage.times())).sum::<f64>();
    of_stages.charge(if changed.partitioning { Reason::Settings } else { Reason::Plan }, unpaired);

    let in_driver = loss(actions.map(Action::driver_time));
    let in_stages = loss(actions.map(|action| action.time)) - in_driver;
    let weight = if loss(all) * in_stages > 0.0 { (in_stages / loss(all)).min(1.0) } else { 0.0 };
    let mut reasons = Reasons::default();
    reasons.add(&of_stages, weight);
    reasons.charge(Reason::Driver, in_driver);
    // The stages took no longer than that, so fewer of them ran side by side.
    reasons.charge(Reason::Waiting, in_stages - loss(all) * weight);
    reasons
}
