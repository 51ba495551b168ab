//! The driver's time within a job: before each stage's first task, and after the job's last.

use stagesim_model::{Conf, IdVec, JobIndex, Key, Locality, Ms};

use super::jobs::Job;
use super::stats::median;
use super::step::{Step, StepId, Steps};

/// Sets each step's delay, from when its inputs were ready until its tasks could be launched.
pub(super) fn set_delays(steps: &mut Steps, jobs: &IdVec<JobIndex, Job>, conf: &Conf) {
    let waits = Key::LEVEL_WAITS.map(|key| conf.time(key));
    let shortest_wait = waits.into_iter().filter(|wait| *wait > 0).min().unwrap_or(Ms::MAX);
    // A stage is stamped as submitted before its code is sent out. The rest shows only if a slot stood free.
    let sending = steps.map(|step| {
        let first = step.runs.first()?;
        let time = first.launch.saturating_sub(step.submitted);
        (step.slot_free <= step.submitted && (time < shortest_wait || first.locality == Locality::ProcessLocal))
            .then_some(time)
    });
    let usual = median(sending.iter().flatten().copied()).unwrap_or(0);
    let done = steps
        .map(|step| [last_success(step), step.first_runs().filter(|run| run.succeeded()).map(|run| run.finish).max()]);

    let mut by_submission: Vec<StepId> = steps.ids().collect();
    by_submission.sort_by_key(|id| steps[*id].submitted);
    // The driver prepares one stage at a time.
    let mut driver_free = 0;
    for id in by_submission {
        let step = &mut steps[id];
        // An input that was computed again afterwards had been ready before.
        let inputs_done = step.inputs.iter().filter_map(|input| {
            let [last, first_attempt] = done[*input];
            last.filter(|time| *time <= step.submitted).or(first_attempt)
        });
        let ready = inputs_done.fold(jobs[step.job].submit, Ms::max).min(step.submitted);
        let launched = step.runs.first().map_or(Ms::MAX, |run| run.launch);
        let prepared = (step.submitted + sending[id].unwrap_or(usual)).min(launched);
        step.delay = prepared.saturating_sub(ready.max(driver_free));
        driver_free = driver_free.max(prepared);
    }
}

/// The time from the job's last task to its end.
pub(super) fn wrap_up(job: &Job, last: Option<&Step>) -> Ms {
    let done = match last {
        None => job.submit,
        Some(_) if job.failed => job.end,
        Some(step) => last_success(step).unwrap_or(job.end),
    };
    job.end.saturating_sub(done.max(job.submit))
}

/// When the step's last task succeeded. If some ends were dropped, the stage's own end is the nearest thing.
fn last_success(step: &Step) -> Option<Ms> {
    let last = step.successes().map(|run| run.finish).max();
    if step.lacks_tasks() { step.completed.or(last) } else { last }
}
