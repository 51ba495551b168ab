//! Checks of a trace that keep their own books, and share no code with the engine.

use std::collections::{BTreeMap, BTreeSet};

use stagesim_engine::{Attempt, Departure, Note, Outcome, TaskSetOutcome, Trace};
use stagesim_model::{CancellationTarget, Key, Model, Ms, RunningTime};

/// The generator's amounts are exact in binary.
fn cpus(model: &Model) -> f64 {
    model.conf.number(Key::TaskCpus)
}

fn running_at(trace: &Trace, time: Ms) -> impl Iterator<Item = &Attempt> {
    trace.tasks.iter().filter(move |task| task.launch <= time && time < task.finish)
}

fn live_cores_at(trace: &Trace, time: Ms) -> impl Iterator<Item = u32> {
    let is_live = move |joined, left: Option<(Ms, _)>| joined <= time && left.is_none_or(|(left, _)| time < left);
    trace
        .executors
        .iter()
        .filter(move |executor| is_live(executor.joined, executor.left))
        .map(|executor| executor.cores)
}

pub(crate) fn no_core_or_gpu_is_booked_twice(model: &Model, trace: &Trace) {
    for (id, task) in trace.tasks.entries() {
        let executor = &trace.executors[task.executor];
        let beside = running_at(trace, task.launch).filter(|other| other.executor == task.executor).count() as u32;
        assert!(f64::from(beside) * cpus(model) <= executor.cores.into(), "task {id} overbooks its executor");
        let gpus = f64::from(beside) * model.conf.optional_number(Key::TaskGpus).unwrap_or(0.0);
        assert!(gpus <= model.conf.count(Key::ExecutorGpus).into(), "task {id} overbooks its executor's GPUs");
        assert!(executor.joined <= task.launch, "task {id} starts before its executor");
        assert!(executor.left.is_none_or(|(left, _)| task.finish <= left), "task {id} outlives its executor");
    }
}

pub(crate) fn barrier_tasks_start_together(trace: &Trace) {
    for (id, set) in trace.task_sets.entries().filter(|(_, set)| trace.stages[set.stage].barrier) {
        let launches: Vec<_> = trace.tasks.iter().filter(|task| task.task_set == id).map(|task| task.launch).collect();
        let all_at_once = launches.len() == set.tasks as usize && launches.iter().all(|time| *time == launches[0]);
        assert!(launches.is_empty() || all_at_once, "task set {id} launches at {launches:?}");
    }
}

pub(crate) fn excluded_executors_get_no_task(model: &Model, trace: &Trace) {
    for &(from, note) in &trace.notes {
        let Note::ExecutorExcluded(executor, set) = note else { continue };
        let until = if set.is_some() { Ms::MAX } else { from + model.conf.time(Key::ExclusionTimeout) };
        for task in trace.tasks.iter().filter(|task| from < task.launch && task.launch <= until) {
            assert!(task.executor != executor || set.is_some_and(|set| set != task.task_set), "{task:?} is excluded");
        }
    }
}

pub(crate) fn allocation_keeps_its_maximum_and_releases_only_idle_executors(model: &Model, trace: &Trace) {
    for (id, executor) in trace.executors.entries().filter(|_| model.is_dynamic()) {
        // One that drains has given up its place.
        let counts = |other: &&stagesim_engine::ExecutorRun| {
            let leaves = model.cluster.executors[other.place].leaves.into_iter().chain(other.left.map(|left| left.0));
            other.joined <= executor.joined && leaves.min().is_none_or(|time| executor.joined < time)
        };
        assert!(trace.executors.iter().filter(counts).count() <= model.conf.count(Key::MaxExecutors) as usize);
        if let Some((time, Departure::Released)) = executor.left {
            let ends = trace.tasks.iter().filter(|task| task.executor == id).map(|task| task.finish);
            let idle_since = ends.fold(executor.joined, Ms::max);
            assert!(idle_since + model.conf.time(Key::IdleTimeout) <= time, "executor {id} is released too early");
        }
    }
}

pub(crate) fn no_job_outlives_its_cancellation(model: &Model, trace: &Trace) {
    for job in &trace.jobs {
        let spec = &model.workload.jobs[job.spec];
        let cancellations = model.workload.cancellations.iter().filter_map(|cancellation| {
            let applies = match &cancellation.target {
                CancellationTarget::Job(target) => *target == job.spec && job.submit <= cancellation.at,
                CancellationTarget::Group { name, future } => {
                    spec.group.as_ref() == Some(name) && (*future || job.submit <= cancellation.at)
                }
            };
            // A job that follows a cancelled one at the same instant comes too late for that cancellation.
            let is_too_late = job.submit == cancellation.at && !spec.after.is_empty();
            (applies && !is_too_late).then_some(cancellation.at.max(job.submit))
        });
        let due = cancellations.chain(spec.timeout.map(|timeout| job.submit + timeout)).min();
        assert!(due.is_none_or(|due| job.finish <= due), "job `{}` runs past {due:?}", spec.name);
    }
}

pub(crate) fn every_job_ends_with_its_work_done(model: &Model, trace: &Trace) {
    assert_eq!(trace.jobs.len(), model.workload.jobs.len());
    assert!(trace.tasks.iter().all(|task| task.outcome != Outcome::Running));
    let finishes: BTreeMap<_, _> = trace.jobs.iter().map(|job| (job.spec, job.finish)).collect();
    for job in &trace.jobs {
        let spec = &model.workload.jobs[job.spec];
        assert_eq!(job.submit, spec.after.iter().map(|before| finishes[before] + spec.gap).fold(spec.at, Ms::max));
        let is_result = |task: &&Attempt| Some(trace.task_sets[task.task_set].stage) == job.last_stage;
        let in_time =
            trace.tasks.iter().filter(is_result).filter(|t| t.outcome == Outcome::Success && t.finish <= job.finish);
        let done: BTreeSet<u32> = in_time.map(|task| task.partition).collect();
        let is_whole = done.len() as u32 == model.workload.rdds[model.workload.last_rdd(spec)].partitions;
        assert_eq!(is_whole, job.failure.is_none(), "job `{}`", spec.name);
    }
}

pub(crate) fn running_time_adds_up_to_the_attempts(trace: &Trace) {
    for (id, set) in trace.task_sets.entries() {
        let RunningTime { compute, gc, spill, fetch, recompute, contention } = set.usage.time;
        let attempts = trace.tasks.iter().filter(|task| task.task_set == id);
        let ran: Ms = attempts.map(|task| task.finish - task.launch).sum();
        assert_eq!(compute + gc + spill + fetch + recompute + contention, ran, "task set {id}");
    }
}

/// For runs without faults, caps or locality waits.
pub(crate) fn no_core_idles_while_a_task_waits(model: &Model, trace: &Trace) {
    let events = trace.tasks.iter().map(|task| task.finish).chain(trace.task_sets.iter().map(|set| set.submitted));
    for time in events.chain(trace.executors.iter().map(|executor| executor.joined)).collect::<BTreeSet<_>>() {
        assert!(trace.task_sets.iter().all(|set| set.outcome == TaskSetOutcome::Success));
        let submitted: u32 = trace.task_sets.iter().filter(|set| set.submitted <= time).map(|set| set.tasks).sum();
        let launched = trace.tasks.iter().filter(|task| task.launch <= time).count() as u32;
        let slots: u32 = live_cores_at(trace, time).map(|cores| (f64::from(cores) / cpus(model)) as u32).sum();
        assert!(submitted == launched || running_at(trace, time).count() as u32 == slots, "a slot idles at {time}");
    }
}

/// For clusters that only grow. A pool's name starts with its parent's.
pub(crate) fn caps_hold(model: &Model, trace: &Trace) {
    let pool_of = |task: &Attempt| model.workload.jobs[trace.jobs[trace.task_sets[task.task_set].job].spec].pool();
    for time in trace.tasks.iter().map(|task| task.launch).collect::<BTreeSet<_>>() {
        for pool in &model.pools {
            let fraction: f64 = pool.parameters["max_capacity"].parse().unwrap();
            let cap = fraction * f64::from(live_cores_at(trace, time).sum::<u32>()) + 1e-6;
            let tasks = running_at(trace, time).filter(|task| pool_of(task).starts_with(&pool.name)).count() as u32;
            assert!(
                tasks <= 1 || f64::from(tasks) * cpus(model) <= cap,
                "pool {} runs {tasks} tasks at {time}",
                pool.name
            );
        }
    }
}
