//! What a session answers. Each result owns all that a report needs, and can be sent to another thread.

use std::sync::Arc;

use stagesim_engine::{JobId, Policies, StageId, Trace};
use stagesim_model::{IdVec, Job, Model, RecordedJob, RunTimes};
use stagesim_study::{
    Causes, Checked, Comparison, Explanation, JobPlan, Metrics, Offers, Range, Slowdowns, Tuning, causes, run_times,
    side_by_side,
};

use crate::Replay;

#[derive(Debug)]
pub struct RunResult {
    pub origin: Origin,
    pub run: Run,
    /// Where real reruns should fall, if the input is an event log.
    pub range: Option<Range>,
    pub expectations: Vec<Checked>,
}

#[derive(Debug)]
pub struct ExplainResult {
    pub origin: Origin,
    pub run: Run,
    pub explanation: Explanation,
}

#[derive(Debug)]
pub struct PlanResult {
    pub origin: Origin,
    pub run: Run,
    pub plans: Vec<JobPlan>,
    /// Jobs that were asked for and are not among the plans.
    pub left_out: usize,
}

#[derive(Debug)]
pub struct CompareResult {
    pub origin: Origin,
    pub comparison: Comparison,
    pub expectations: Vec<Checked>,
}

#[derive(Debug)]
pub struct TuneResult {
    pub origin: Origin,
    pub tuning: Tuning,
}

/// The input that a result is about.
#[derive(Debug)]
pub struct Origin {
    /// The file's, without its folder.
    pub name: String,
    pub question: Option<String>,
    /// Present for an event log, and for a scenario that was imported from one.
    pub replay: Option<Replay>,
}

/// One simulation with its metrics and causes.
#[derive(Debug)]
pub struct Run {
    /// Tells it from the other runs of a report.
    pub label: String,
    pub model: Arc<Model>,
    pub trace: Arc<Trace>,
    pub metrics: Metrics,
    pub causes: IdVec<JobId, Causes>,
    /// What it takes to repeat it. `None` if an agent made its decisions.
    pub(crate) policies: Option<Policies>,
    pub(crate) offers: Option<Offers>,
}

impl Run {
    pub(crate) fn new(
        label: &str,
        model: Arc<Model>,
        trace: Arc<Trace>,
        policies: &Policies,
        slowdowns: Slowdowns,
    ) -> Self {
        let (causes, metrics) =
            side_by_side(|| causes(&model, &trace), || Metrics::new(&model, &trace, policies, slowdowns));
        Self { label: label.into(), model, trace, metrics, causes, policies: Some(policies.clone()), offers: None }
    }

    /// Whether an agent made its decisions, in the place of the model's mode.
    pub fn is_by_agent(&self) -> bool {
        self.policies.is_none()
    }

    /// The causes of the jobs that count, which an endless one does not.
    pub fn counted_causes(&self) -> Vec<Causes> {
        self.causes.entries().filter(|(id, _)| !self.job(*id).endless).map(|(_, causes)| *causes).collect()
    }

    pub fn job(&self, id: JobId) -> &Job {
        &self.model.workload.jobs[self.trace.jobs[id].spec]
    }

    /// The job as the event log has it.
    pub fn recorded_job(&self, id: JobId) -> Option<&RecordedJob> {
        self.model.recorded_job(self.trace.jobs[id].spec)
    }

    /// The job's id in the Spark UI, if it comes from an event log.
    pub fn log_job_id(&self, id: JobId) -> Option<u64> {
        self.recorded_job(id).map(|job| job.id)
    }

    pub fn log_stage_id(&self, id: StageId) -> Option<u32> {
        self.model.log_stage(self.trace.stages[id].rdd).map(|stage| stage.id)
    }

    /// The id that people know the job by: the Spark UI's, or for a scenario the simulation's.
    pub fn shown_job_id(&self, id: JobId) -> u64 {
        self.log_job_id(id).unwrap_or(id.0.into())
    }

    /// For a place beside its id. The number that makes the name of a log's job unique is left out.
    pub fn shown_job_name(&self, id: JobId) -> &str {
        if self.log_job_id(id).is_some() { self.job(id).template() } else { &self.job(id).name }
    }

    /// For a place without its id: `etl`, or for a log `7 (count at Etl.scala:12)`.
    pub fn job_label(&self, id: JobId) -> String {
        let name = self.shown_job_name(id);
        self.log_job_id(id).map_or_else(|| name.into(), |number| format!("{number} ({name})"))
    }

    pub fn shown_stage_id(&self, id: StageId) -> u32 {
        self.log_stage_id(id).unwrap_or(id.0)
    }

    pub fn stage_name(&self, id: StageId) -> &str {
        &self.model.workload.rdds[self.trace.stages[id].rdd].name
    }

    pub fn times(&self) -> RunTimes {
        run_times(&self.model, &self.trace)
    }
}
