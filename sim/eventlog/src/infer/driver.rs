//! The driver's time within a job: before each stage's first task, and after the job's last.

use stagesim_model::{Conf, IdVec, JobIndex, Key, Locality, Ms};

use super::jobs::Job;
use super::stage::{PerStage, Stage, StageIndex};
use super::stats::median;

/// Serializing and broadcasting a stage's code takes no longer than this, but for a rare huge one.
const LONGEST_SENDING: Ms = 1000;

/// Each stage's delay, from when its inputs were ready until its tasks could be launched. `first_free` is since when
/// the slot of its first task had been free.
pub(super) fn delays(
    stages: &PerStage<Stage>,
    first_free: &PerStage<Ms>,
    jobs: &IdVec<JobIndex, Job>,
    conf: &Conf,
) -> PerStage<Ms> {
    let waits = Key::LEVEL_WAITS.map(|key| conf.time(key));
    let shortest_wait = waits.into_iter().filter(|wait| *wait > 0).min().unwrap_or(Ms::MAX);
    // A stage is stamped as submitted before its code is sent out. The rest shows only if a slot stood free.
    let sending = stages.iter().zip(first_free).map(|(stage, free)| {
        let first = stage.attempts.first()?;
        let time = first.launch.saturating_sub(stage.submitted);
        (*free <= stage.submitted && (time < shortest_wait || first.locality == Locality::ProcessLocal)).then_some(time)
    });
    let sending: PerStage<Option<Ms>> = sending.collect();
    // It stands in where a stage waited for a slot, so an executor that was slow to start must not be in it.
    let usual = median(sending.iter().flatten().copied().filter(|time| *time <= LONGEST_SENDING)).unwrap_or(0);
    let done = stages.map(|stage| {
        [
            last_success(stage),
            stage.first_attempts().filter(|attempt| attempt.succeeded()).map(|attempt| attempt.finish).max(),
        ]
    });

    let mut by_submission: Vec<StageIndex> = stages.ids().collect();
    by_submission.sort_by_key(|id| stages[*id].submitted);
    // The driver prepares one stage at a time.
    let (mut delays, mut driver_free) = (stages.map(|_| 0), 0);
    for id in by_submission {
        let stage = &stages[id];
        // An input that was computed again afterwards had been ready before.
        let inputs_done = stage.parents.iter().filter_map(|input| {
            let [last, first_attempt] = done[*input];
            last.filter(|time| *time <= stage.submitted).or(first_attempt)
        });
        let ready = inputs_done.fold(jobs[stage.job].submit, Ms::max).min(stage.submitted);
        let launched = stage.attempts.first().map_or(Ms::MAX, |attempt| attempt.launch);
        let prepared = (stage.submitted + sending[id].unwrap_or(usual)).min(launched);
        delays[id] = prepared.saturating_sub(ready.max(driver_free));
        driver_free = driver_free.max(prepared);
    }
    delays
}

/// The time from the job's last task to its end.
pub(super) fn wrap_up(job: &Job, last: Option<&Stage>) -> Ms {
    let done = match last {
        None => job.submit,
        Some(_) if job.failure.is_some() || job.unfinished => job.end,
        Some(stage) => last_success(stage).unwrap_or(job.end),
    };
    job.end.saturating_sub(done.max(job.submit))
}

/// When the stage's last task succeeded. If some ends were dropped, the stage's own end is the nearest thing.
fn last_success(stage: &Stage) -> Option<Ms> {
    let last = stage.successes().map(|attempt| attempt.finish).max();
    if stage.lacks_tasks() { stage.completed.or(last) } else { last }
}

/// The driver's time to send one task, in microseconds: its best pace while it filled many free slots in a row.
pub(super) fn launch_delay_us(stages: &PerStage<Stage>) -> Option<u64> {
    const BURST: usize = 32;
    // Any slower, and the tasks waited for slots and not for the driver.
    const SLOWEST_US: u64 = 5000;
    let bursts = stages.iter().flat_map(|stage| stage.attempts.windows(BURST).step_by(BURST));
    bursts
        .map(|burst| (burst[BURST - 1].launch - burst[0].launch) * 1000 / (BURST as u64 - 1))
        .min()
        .filter(|time| *time <= SLOWEST_US)
}
