//! Jobs and stages as people name them, and their failures in words. Those of a log go by their ids in the Spark UI.

use std::collections::BTreeSet;

use stagesim_engine::{JobFailure, JobId, JobRun, StageId, Trace};
use stagesim_model::{Model, Problem, RddId};

use crate::words::{clipped, quoted};

/// The job with this name, or else this id. Of several with one name, the slowest.
pub fn find_job(model: &Model, trace: &Trace, name: &str) -> Result<JobId, Problem> {
    let spec = |job: &JobRun| &model.workload.jobs[job.spec];
    let named = trace.jobs.entries().filter(|(_, job)| spec(job).goes_by(name));
    let slowest = named.rev().max_by_key(|(_, job)| job.finish - job.submit).map(|(id, _)| id);
    let number = |id: JobId| model.log_job_id(trace.jobs[id].spec).unwrap_or(id.0.into());
    let numbered = name.parse().ok().and_then(|wanted: u64| trace.jobs.ids().find(|id| number(*id) == wanted));
    slowest.or(numbered).ok_or_else(|| {
        let known: BTreeSet<&str> = trace.jobs.iter().map(|job| spec(job).template()).collect();
        let Problem { cause, fix } = Problem::unknown("job", name, known);
        let numbers = || trace.jobs.ids().map(number);
        let range = format!("from {} to {}", numbers().min().unwrap_or(0), numbers().max().unwrap_or(0));
        let fix = match model.recording {
            _ if fix.ends_with('?') => fix,
            Some(_) => format!("give the name of a job, or its id in the Spark UI, {range}"),
            None => format!("{fix}, or a job id {range}"),
        };
        Problem::new(cause, fix)
    })
}

/// What follows "job": `etl`, or for a log `7 (count at Etl.scala:12)`.
pub(crate) fn job_name(model: &Model, trace: &Trace, job: JobId) -> String {
    let index = trace.jobs[job].spec;
    let spec = &model.workload.jobs[index];
    model.log_job_id(index).map_or_else(|| quoted(&spec.name), |id| format!("{id} ({})", clipped(spec.template(), 60)))
}

/// The stage that ends in this RDD: `parse`, or for a log `stage 7 (count at Etl.scala:12)`.
pub(crate) fn stage_name(model: &Model, rdd: RddId) -> String {
    let name = &model.workload.rdds[rdd].name;
    let call_site = name.split_once(": ").map_or(name.as_str(), |(_, call_site)| call_site);
    model
        .log_stage(rdd)
        .map_or_else(|| quoted(name), |stage| format!("stage {} ({})", stage.id, clipped(call_site, 60)))
}

pub(crate) fn stage_number(model: &Model, trace: &Trace, stage: StageId) -> u32 {
    model.log_stage(trace.stages[stage].rdd).map_or(stage.0, |stage| stage.id)
}

/// Whether the job was still running where its log stops, so that its time means nothing.
pub(crate) fn is_unfinished(model: &Model, job: &JobRun) -> bool {
    model.workload.jobs[job.spec].endless
}

/// Why a job failed in the simulation, to follow "it failed:".
pub fn failure_words(model: &Model, trace: &Trace, failure: JobFailure) -> String {
    let number = |stage| stage_number(model, trace, stage);
    match failure {
        JobFailure::TaskFailures(stage) => format!("a task of stage {} reached spark.task.maxFailures", number(stage)),
        JobFailure::StageAttempts(stage) => format!("stage {} ran out of attempts", number(stage)),
        JobFailure::Unschedulable(stage) => {
            format!("a task of stage {} was excluded from every executor", number(stage))
        }
        JobFailure::BarrierFailed(stage) => format!("a task of barrier stage {} failed", number(stage)),
        JobFailure::Cancelled => "it was cancelled".into(),
        JobFailure::Refused(reason) => reason.into(),
    }
}

/// Why the job fails, if it does: in Spark's own words if it failed in the log too.
pub(crate) fn why_failed(model: &Model, trace: &Trace, job: JobId) -> Option<String> {
    let job = &trace.jobs[job];
    let failure = job.failure.filter(|_| !is_unfinished(model, job))?;
    let recorded = model.recorded_job(job.spec).and_then(|job| job.failure.as_deref());
    Some(match recorded.filter(|reason| !reason.is_empty()) {
        Some(reason) => format!("Spark said \"{}\"", clipped(reason, 300)),
        None => failure_words(model, trace, failure),
    })
}
