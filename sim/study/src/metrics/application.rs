//! The whole life of an application. A simulation covers its jobs; a log also tells what came before and after them.

use stagesim_engine::Trace;
use stagesim_model::{Key, Model, Ms, Recording};

use super::tables::core_ms;

/// A program that ends with its last job still takes a moment to stop. Nobody waits for that, so it is left out.
const SHUTDOWN: Ms = 1_000;

#[derive(Clone, Copy)]
pub(super) struct Life {
    pub(super) time: Ms,
    /// The cores of each executor times its stay, busy or not.
    pub(super) core_ms: f64,
}

/// The jobs ran from `start` to `end`.
pub(super) fn life(model: &Model, trace: &Trace, start: Ms, end: Ms) -> Life {
    let held = |from| trace.executors.iter().map(|executor| core_ms(executor, from, end)).sum::<f64>();
    let Some(recording) = &model.recording else { return Life { time: end, core_ms: held(0) } };
    let before = recording.application.before_jobs;
    let after = Some(recording.application.after_jobs).filter(|after| *after >= SHUTDOWN).unwrap_or(0);
    let there_at = |time: Ms| {
        let is_there = move |executor: &&stagesim_engine::ExecutorRun| {
            executor.joined <= time && executor.left.is_none_or(|(left, _)| left > time)
        };
        trace.executors.iter().filter(is_there).map(|executor| f64::from(executor.cores))
    };
    let (fewest, idle_stay) = (model.conf.count(Key::MinExecutors) as usize, idle_stay(model, trace).min(after));
    let stay = |position| if position < fewest { after } else { idle_stay };
    let late: f64 = there_at(end).enumerate().map(|(position, cores)| cores * stay(position) as f64).sum();
    let early = there_at(start).sum::<f64>() * head_start(model, recording);
    Life { time: before + (end - start) + after, core_ms: early + held(start) + late }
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
