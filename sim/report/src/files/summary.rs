//! The parts that `summary.json` and `--json` share among commands.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};
use stagesim_model::text::plain_json;
use stagesim_model::{Change, Measure, RunTimes, Scope};
use stagesim_study::{Causes, Checked, Figures, rounded};

use super::VERSION;
use crate::Replay;

/// What every command's JSON starts and ends with, around its own keys.
#[derive(Serialize)]
pub(crate) struct Summary<'a, T> {
    version: u32,
    command: &'static str,
    answer: String,
    details: Vec<String>,
    #[serde(flatten)]
    own: T,
    #[serde(flatten)]
    log: Option<Log<'a>>,
}

impl<'a, T: Serialize> Summary<'a, T> {
    pub(crate) fn new(command: &'static str, mut answer: Vec<String>, own: T, replay: Option<&'a Replay>) -> Self {
        let details = answer.split_off(1);
        Self { version: VERSION, command, answer: answer.remove(0), details, own, log: replay.map(Log::new) }
    }

    pub(crate) fn text(&self) -> String {
        plain_json(&serde_json::to_string_pretty(self).expect("every key is a string")) + "\n"
    }
}

#[derive(Serialize)]
struct Log<'a> {
    spark_version: &'a str,
    recorded: JobTimes,
    replayed: JobTimes,
    assumptions: &'a [String],
}

impl<'a> Log<'a> {
    fn new(replay: &'a Replay) -> Self {
        Self {
            spark_version: &replay.recording.application.spark_version,
            recorded: replay.recorded.into(),
            replayed: replay.replayed.into(),
            assumptions: &replay.assumptions,
        }
    }
}

#[derive(Serialize)]
struct JobTimes {
    jobs: u64,
    makespan_ms: u64,
    busy_ms: u64,
    mean_job_ms: u64,
}

impl From<RunTimes> for JobTimes {
    fn from(RunTimes { jobs, makespan, busy, mean_job }: RunTimes) -> Self {
        Self { jobs, makespan_ms: makespan, busy_ms: busy, mean_job_ms: mean_job }
    }
}

#[derive(Serialize)]
pub(crate) struct Expectation<'a> {
    met: bool,
    value: Option<Number>,
    text: &'a str,
}

pub(crate) fn expectations(checked: &[Checked]) -> Vec<Expectation<'_>> {
    checked.iter().map(|one| Expectation { met: one.met, value: one.value.map(Number), text: &one.sentence }).collect()
}

/// Written as an integer if it is whole.
#[derive(Clone, Copy)]
pub(crate) struct Number(pub f64);

impl Serialize for Number {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let whole = self.0 as i64;
        if whole as f64 == self.0 { serializer.serialize_i64(whole) } else { serializer.serialize_f64(self.0) }
    }
}

/// An object whose keys keep their order.
pub(crate) struct Ordered<T>(pub Vec<(&'static str, T)>);

impl<T: Serialize> Serialize for Ordered<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, value)| (key, value)))
    }
}

/// Leaves out a metric that has no value.
pub(crate) fn figures(figures: &Figures) -> Ordered<Number> {
    Ordered(Figures::columns().zip(figures.cells()).filter_map(|(key, value)| Some((key, Number(value?)))).collect())
}

pub(crate) fn causes(causes: &Causes) -> Ordered<u64> {
    Ordered(causes.entries().map(|(cause, ms)| (cause.name(), ms)).collect())
}

pub(crate) type Settings = BTreeMap<String, String>;

pub(crate) fn settings(changes: &[Change]) -> Settings {
    changes.iter().map(|change| (change.key(), change.value())).collect()
}

/// A mean over seeds, and half the width of its 95% confidence interval.
#[derive(Serialize)]
pub(crate) struct Estimate {
    mean: Number,
    margin: Option<Number>,
}

impl From<stagesim_study::Estimate> for Estimate {
    fn from(estimate: stagesim_study::Estimate) -> Self {
        Self { mean: Number(rounded(estimate.mean)), margin: estimate.margin.map(rounded).map(Number) }
    }
}

/// As a flag takes it: `makespan`, `pool.bi.p95`.
pub(crate) fn measure(Measure { metric, scope }: &Measure) -> String {
    match scope {
        Scope::All => metric.name().into(),
        Scope::Pool(name) => format!("pool.{name}.{}", metric.name()),
        Scope::Job(name) => format!("job.{name}.{}", metric.name()),
    }
}
