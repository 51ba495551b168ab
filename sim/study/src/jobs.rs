//! Jobs as people name them, and their failures in words.

use std::collections::BTreeSet;

use stagesim_engine::{JobFailure, JobId, JobRun, StageId, Trace};
use stagesim_model::{Model, Problem};

/// The job with this name, or else this id, which for an event log is the Spark UI's.
/// Of several with one name, the slowest.
pub fn find_job(model: &Model, trace: &Trace, name: &str) -> Result<JobId, Problem> {
    let spec = |job: &JobRun| &model.workload.jobs[job.spec];
    let named = trace.jobs.entries().filter(|(_, job)| spec(job).goes_by(name));
    let slowest = named.rev().max_by_key(|(_, job)| job.finish - job.submit).map(|(id, _)| id);
    let shown = |id: &JobId| model.log_job_id(trace.jobs[*id].spec).unwrap_or(id.0.into());
    let numbered = trace.jobs.ids().find(|id| name.parse() == Ok(shown(id)));
    slowest.or(numbered).ok_or_else(|| {
        let known: BTreeSet<&str> = trace.jobs.iter().map(|job| spec(job).template()).collect();
        let Problem { cause, fix } = Problem::unknown("job", name, known);
        let ids = || trace.jobs.ids().map(|id| shown(&id));
        let range = format!("from {} to {}", ids().min().unwrap_or(0), ids().max().unwrap_or(0));
        Problem::new(
            cause,
            match model.recording {
                _ if fix.ends_with('?') => fix,
                Some(_) => format!("give the name of a job, or its id in the Spark UI, {range}"),
                None => format!("{fix}, or a job id {range}"),
            },
        )
    })
}

/// Why a job failed, to follow "it failed:".
pub fn failure_words(model: &Model, trace: &Trace, failure: JobFailure) -> String {
    let shown = |stage: StageId| model.log_stage(trace.stages[stage].rdd).map_or(stage.0, |stage| stage.id);
    match failure {
        JobFailure::TaskFailures(stage) => format!("a task of stage {} reached spark.task.maxFailures", shown(stage)),
        JobFailure::StageAttempts(stage) => format!("stage {} ran out of attempts", shown(stage)),
        JobFailure::Unschedulable(stage) => {
            format!("a task of stage {} was excluded from every executor", shown(stage))
        }
        JobFailure::BarrierFailed(stage) => format!("a task of barrier stage {} failed", shown(stage)),
        JobFailure::Cancelled => "it was cancelled".into(),
        JobFailure::Refused(reason) => reason.into(),
    }
}
