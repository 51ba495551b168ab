//! The whole life of an application. A simulation covers its jobs; a log also tells what came before and after them.

use stagesim_engine::{ExecutorRun, Trace};
use stagesim_model::{Billing, Key, Model, Ms, Recording};

/// A program that ends with its last job still takes a moment to stop. Nobody waits for that, so it is left out.
const SHUTDOWN: Ms = 1_000;

#[derive(Clone, Copy)]
pub(super) struct Life {
    pub(super) time: Ms,
    /// The cores of each executor times its stay, busy or not.
    pub(super) core_ms: f64,
    /// With the driver, if there are prices.
    pub(super) cost: Option<f64>,
}

/// The jobs ran from `start` to `end`.
pub(super) fn life(model: &Model, trace: &Trace, start: Ms, end: Ms) -> Life {
    let (time, stays) = match &model.recording {
        Some(recording) => with_time_outside_jobs(model, recording, trace, start, end),
        None => (end, trace.executors.iter().map(|executor| (executor.cores, within(executor, 0, end))).collect()),
    };
    let core_ms = stays.iter().map(|(cores, [from, to])| f64::from(*cores) * (to - from)).sum();
    let born = model.recording.as_ref().map_or(0.0, |log| start as f64 - log.application.before_jobs as f64);
    let bill =
        |billing: &Billing| billing.prices.bill(&model.containers([born, born + time as f64], stays.into_iter()));
    Life { time, core_ms, cost: model.billing.as_ref().and_then(|billing| Some(bill(billing).ok()?.cost)) }
}

fn within(executor: &ExecutorRun, start: Ms, end: Ms) -> [f64; 2] {
    let (from, to) = (executor.joined.max(start), executor.left.map_or(end, |(left, _)| left.min(end)));
    [from as f64, to.max(from) as f64]
}

/// The application's time, and each executor's cores and stay.
fn with_time_outside_jobs(
    model: &Model,
    recording: &Recording,
    trace: &Trace,
    start: Ms,
    end: Ms,
) -> (Ms, Vec<(u32, [f64; 2])>) {
    let after = Some(recording.application.after_jobs).filter(|after| *after >= SHUTDOWN).unwrap_or(0);
    let (head_start, idle_stay) = (head_start(model, recording), idle_stay(model, trace).min(after));
    let mut last_stays = std::iter::repeat_n(after, model.conf.count(Key::MinExecutors) as usize);
    let stays = trace.executors.iter().map(|executor| {
        let is_there = |time: Ms| executor.joined <= time && executor.left.is_none_or(|(left, _)| left > time);
        let early = if is_there(start) { head_start } else { 0.0 };
        let late = if is_there(end) { last_stays.next().unwrap_or(idle_stay) } else { 0 };
        let [from, to] = within(executor, start, end);
        (executor.cores, [from - early, to + late as f64])
    });
    (recording.application.before_jobs + (end - start) + after, stays.collect())
}

/// How long the executors that the first job finds have been up: as in the log, or since they could have started.
fn head_start(model: &Model, recording: &Recording) -> f64 {
    let found = recording.executors.iter().filter(|executor| executor.early > 0 && executor.left != Some(0));
    match found.fold((0.0, 0.0), |(count, sum), executor| (count + 1.0, sum + executor.early as f64)) {
        (0.0, _) => recording.application.before_jobs.saturating_sub(model.costs.executor_startup) as f64,
        (count, sum) => sum / count,
    }
}

/// How long an executor stays after the last job. Cached partitions and tracked map output can keep it.
fn idle_stay(model: &Model, trace: &Trace) -> Ms {
    let conf = &model.conf;
    if !model.releases_executors() {
        return Ms::MAX;
    }
    let tracks_output = !conf.flag(Key::ShuffleService)
        && conf.flag(Key::ShuffleTracking)
        && trace.stages.iter().any(|stage| stage.shuffle.is_some());
    let caches = model.workload.rdds.iter().any(|rdd| rdd.cache);
    let timeouts =
        [(true, Key::IdleTimeout), (tracks_output, Key::ShuffleTrackingTimeout), (caches, Key::CachedIdleTimeout)];
    let in_force = timeouts.into_iter().filter(|(applies, _)| *applies);
    in_force.map(|(_, key)| conf.optional_time(key).unwrap_or(Ms::MAX)).fold(0, Ms::max)
}
