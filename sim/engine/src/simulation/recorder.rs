//! The only writer of the trace.

use stagesim_model::Ms;

use crate::messages::{ExecutorInfo, Record, TaskDescription, TaskPlan};
use crate::trace::{Attempt, ExecutorRun, JobRun, Outcome, TaskId, Trace, Usage};

pub(super) fn decision(trace: &mut Trace, now: Ms, record: Record) {
    match record {
        Record::JobSubmitted(spec) => {
            trace.jobs.push(JobRun { spec, submit: now, finish: now, failure: None, last_stage: None, ended_by: None });
        }
        Record::LastStage(job, stage) => trace.jobs[job].last_stage = Some(stage),
        Record::JobDecided(job, failure, by) => (trace.jobs[job].failure, trace.jobs[job].ended_by) = (failure, by),
        Record::JobEnded(job) => trace.jobs[job].finish = now,
        Record::StageCreated(stage) => _ = trace.stages.push(*stage),
        Record::TaskSetCreated(set) => _ = trace.task_sets.push(*set),
        Record::TaskSetSubmitted(set) => trace.task_sets[set].submitted = now,
        Record::TaskSetHeld(set) => trace.task_sets[set].held = true,
        Record::TaskSetFinished(set, how) => (trace.task_sets[set].finished, trace.task_sets[set].outcome) = (now, how),
        Record::Usage(set, usage) => divide_time(&mut trace.task_sets[set].usage, *usage),
        Record::Note(note) => trace.notes.push((now, note)),
        Record::Decline(decline) => trace.declines.push(*decline),
    }
}

pub(super) fn task_launched(trace: &mut Trace, now: Ms, task: &TaskDescription, plan: TaskPlan) {
    trace.tasks.push(Attempt {
        launch: now,
        finish: plan.finish,
        task_set: task.task_set,
        partition: task.block.partition,
        executor: task.executor,
        driver_ms: plan.driver_ms,
        remote_ms: plan.remote_ms,
        locality: task.locality,
        speculative: task.speculative,
        outcome: Outcome::Running,
    });
}

pub(super) fn task_ended(trace: &mut Trace, now: Ms, task: TaskId, outcome: Outcome) {
    let attempt = &mut trace.tasks[task];
    (attempt.finish, attempt.outcome) = (now, outcome);
    let time = &mut trace.task_sets[attempt.task_set].usage.time;
    time.compute = time.compute.saturating_add(now - attempt.launch);
}

/// So far all time has counted as `compute`, which keeps what the other parts leave.
fn divide_time(usage: &mut Usage, mut parts: Usage) {
    let time = &mut parts.time;
    time.compute = usage.time.compute;
    for part in [&mut time.gc, &mut time.spill, &mut time.fetch, &mut time.recompute, &mut time.contention] {
        *part = time.compute.min(*part);
        time.compute -= *part;
    }
    *usage = parts;
}

pub(super) fn executor_added(trace: &mut Trace, now: Ms, executor: ExecutorInfo) {
    let ExecutorInfo { name, place, host, cores, .. } = executor;
    trace.executors.push(ExecutorRun { name, place, host, cores, joined: now, left: None });
}
