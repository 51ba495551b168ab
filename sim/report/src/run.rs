//! What reports are made from: a measured run, and where its workload came from.

use stagesim_engine::{JobId, Policies, StageId, Trace};
use stagesim_model::{IdVec, Job, Model, Problem, Recording, RunTimes};
use stagesim_study::{Causes, Metrics, Slowdowns, causes, side_by_side};

/// One simulation with its metrics and causes.
pub struct Run<'a> {
    /// Tells it from the other runs of a report.
    pub(crate) label: String,
    pub(crate) model: &'a Model,
    pub(crate) trace: &'a Trace,
    pub(crate) metrics: Metrics,
    pub(crate) causes: IdVec<JobId, Causes>,
}

impl<'a> Run<'a> {
    pub fn new(label: &str, model: &'a Model, trace: &'a Trace, policies: &Policies, slowdowns: Slowdowns) -> Self {
        let (causes, metrics) =
            side_by_side(|| causes(model, trace), || Metrics::new(model, trace, policies, slowdowns));
        Self { label: label.into(), model, trace, metrics, causes }
    }

    pub fn metrics(&self) -> &Metrics {
        &self.metrics
    }

    pub(crate) fn job(&self, id: JobId) -> &'a Job {
        &self.model.workload.jobs[self.trace.jobs[id].spec]
    }

    pub(crate) fn stage_name(&self, id: StageId) -> &'a str {
        &self.model.workload.rdds[self.trace.stages[id].rdd].name
    }

    pub(crate) fn times(&self) -> RunTimes {
        times(self.trace)
    }
}

fn times(trace: &Trace) -> RunTimes {
    RunTimes::of(trace.jobs.iter().map(|job| (job.submit, job.finish)))
}

/// The input that a report is about.
#[derive(Default)]
pub struct Origin<'a> {
    /// Without its folder, since a report is passed around.
    pub name: &'a str,
    pub question: Option<&'a str>,
    /// Present for an event log.
    pub replay: Option<Replay<'a>>,
}

/// An event log beside its plain replay, which says how far to trust a prediction.
pub struct Replay<'a> {
    pub(crate) recording: &'a Recording,
    pub(crate) recorded: RunTimes,
    pub(crate) replayed: RunTimes,
    /// Whether the report's runs have other settings than the log.
    pub(crate) predicts: bool,
    pub(crate) assumptions: Vec<String>,
    /// What was damaged or missing in the log.
    pub(crate) warnings: &'a [Problem],
}

impl<'a> Replay<'a> {
    /// `plain` is the log's replay with nothing changed.
    pub fn new(
        recording: &'a Recording,
        plain: &Trace,
        predicts: bool,
        assumptions: Vec<String>,
        warnings: &'a [Problem],
    ) -> Self {
        Self { recording, recorded: recording.figures(), replayed: times(plain), predicts, assumptions, warnings }
    }
}
