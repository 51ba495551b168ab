//! How the trace's states are spelled, the same in every file.

use stagesim_engine::{Departure, ExecutorRun, JobRun, TaskSetOutcome, TaskSetRun};

pub(crate) fn job_outcome(job: &JobRun) -> &'static str {
    if job.failure.is_some() { "failed" } else { "success" }
}

pub(crate) fn stage_outcome(set: &TaskSetRun) -> &'static str {
    match set.outcome {
        TaskSetOutcome::Success => "success",
        TaskSetOutcome::Failed => "failed",
        TaskSetOutcome::Aborted => "aborted",
    }
}

/// Empty for an executor that stayed.
pub(crate) fn departure(executor: &ExecutorRun) -> &'static str {
    match executor.left {
        None => "",
        Some((_, Departure::Lost)) => "lost",
        Some((_, Departure::Crashed)) => "crashed",
        Some((_, Departure::Drained)) => "drained",
        Some((_, Departure::Released)) => "released",
    }
}
