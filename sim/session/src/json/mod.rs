//! Results as the keys of `summary.json`, and the parts that they share. A released key keeps its name and its place.

mod explain;
mod plan;
mod queries;
mod run;

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};
use stagesim_model::{Change, Measure, RunTimes};
use stagesim_study::{Causes, Checked, Figures, rounded};

use crate::{Fit, Replay};

#[derive(Serialize)]
struct Log<'a> {
    spark_version: &'a str,
    recorded: JobTimes,
    replayed: JobTimes,
    assumptions: &'a [String],
    application: &'a str,
    replay_fit: Fit,
}

impl Serialize for Replay {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let log = Log {
            spark_version: &self.recording.application.spark_version,
            recorded: self.recorded.into(),
            replayed: self.replayed.into(),
            assumptions: &self.assumptions,
            application: &self.recording.application.name,
            replay_fit: self.fit(),
        };
        log.serialize(serializer)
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
pub struct Expectation<'a> {
    met: bool,
    value: Option<Number>,
    text: &'a str,
}

pub fn expectations(checked: &[Checked]) -> Vec<Expectation<'_>> {
    checked.iter().map(|one| Expectation { met: one.met, value: one.value.map(Number), text: &one.sentence }).collect()
}

/// Written as an integer if it is whole.
#[derive(Clone, Copy)]
pub struct Number(pub f64);

impl Serialize for Number {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let whole = self.0 as i64;
        if whole as f64 == self.0 { serializer.serialize_i64(whole) } else { serializer.serialize_f64(self.0) }
    }
}

/// An object whose keys keep their order.
pub struct Ordered<T>(pub Vec<(&'static str, T)>);

impl<T: Serialize> Serialize for Ordered<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, value)| (key, value)))
    }
}

/// Leaves out a metric that has no value.
pub fn figures(figures: &Figures) -> Ordered<Number> {
    Ordered(Figures::columns().zip(figures.cells()).filter_map(|(key, value)| Some((key, Number(value?)))).collect())
}

pub fn causes(causes: &Causes) -> Ordered<u64> {
    Ordered(causes.entries().map(|(cause, ms)| (cause.name(), ms)).collect())
}

pub type Settings = BTreeMap<String, String>;

pub fn settings(changes: &[Change]) -> Settings {
    changes.iter().map(|change| (change.key(), change.value())).collect()
}

/// A mean over seeds, and half the width of its 95% confidence interval.
#[derive(Serialize)]
pub struct Estimate {
    mean: Number,
    margin: Option<Number>,
}

impl From<stagesim_study::Estimate> for Estimate {
    fn from(estimate: stagesim_study::Estimate) -> Self {
        Self { mean: Number(rounded(estimate.mean)), margin: estimate.margin.map(rounded).map(Number) }
    }
}

/// As a flag takes it: `makespan`, `pool.bi.p95`.
pub fn measure(Measure { metric, scope }: &Measure) -> String {
    scope.owner().map_or(metric.name().into(), |(kind, name)| format!("{kind}.{name}.{}", metric.name()))
}
