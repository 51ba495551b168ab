//! Jobs as people name them, and their failures in words.

use std::collections::BTreeSet;

use stagesim_engine::{JobFailure, JobId, JobRun, Trace};
use stagesim_model::{Model, Problem};

/// The job with this name, or else this id. Of several with one name, the slowest.
pub fn find_job(model: &Model, trace: &Trace, name: &str) -> Result<JobId, Problem> {
    let spec = |job: &JobRun| &model.workload.jobs[job.spec];
    let named = trace.jobs.entries().filter(|(_, job)| spec(job).goes_by(name));
    let slowest = named.rev().max_by_key(|(_, job)| job.finish - job.submit).map(|(id, _)| id);
    let numbered = name.parse().ok().filter(|id| (*id as usize) < trace.jobs.len()).map(JobId);
    slowest.or(numbered).ok_or_else(|| {
        let known: BTreeSet<&str> = trace.jobs.iter().map(|job| spec(job).template()).collect();
        let Problem { cause, fix } = Problem::unknown("job", name, known);
        let ids = format!("{fix}, or a job id from 0 to {}", trace.jobs.len().saturating_sub(1));
        Problem::new(cause, if fix.ends_with('?') { fix } else { ids })
    })
}

/// Why a job failed, to follow "it failed:".
pub fn failure_words(failure: JobFailure) -> String {
    match failure {
        JobFailure::TaskFailures(stage) => format!("a task of stage {stage} reached spark.task.maxFailures"),
        JobFailure::StageAttempts(stage) => format!("stage {stage} ran out of attempts"),
        JobFailure::Unschedulable(stage) => format!("a task of stage {stage} was excluded from every executor"),
        JobFailure::BarrierFailed(stage) => format!("a task of barrier stage {stage} failed"),
        JobFailure::Cancelled => "it was cancelled".into(),
        JobFailure::Refused(reason) => reason.into(),
    }
}
