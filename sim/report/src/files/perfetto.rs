//! `perfetto.json`: the run in the Trace Event format. An executor is a process, and each of its cores a thread.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::json;
use stagesim_model::Ms;

use super::spelling;
use crate::Run;
use crate::schedule::Schedule;

/// Executors are the processes from 2 on.
const DRIVER: u32 = 1;

#[derive(Serialize)]
struct Slice<'a> {
    ph: &'static str,
    name: &'a str,
    cat: &'static str,
    pid: u32,
    tid: u32,
    ts: u64,
    dur: u64,
    args: Task<'a>,
}

#[derive(Serialize)]
struct Task<'a> {
    task_id: u32,
    job: &'a str,
    pool: &'a str,
    partition: u32,
    locality: &'static str,
    speculative: bool,
    outcome: &'static str,
}

pub(crate) fn write(run: &Schedule, simulated: &Run, out: &mut impl Write) -> io::Result<()> {
    let trace = &simulated.trace;
    // Perfetto counts nanoseconds in 64 bits, which a late origin could overflow.
    let micros = |time: Ms| time.saturating_sub(run.span.start) * 1000;
    let stride = run.tracks.iter().map(|track| track.lanes).max().unwrap_or(0);
    // Thread ids are kept apart from process ids, or Perfetto takes such a thread for a process's main one.
    let thread = |executor: usize, lane: u32| DRIVER + 1 + run.executors.len() as u32 + executor as u32 * stride + lane;
    let process = |executor: usize| DRIVER + 1 + executor as u32;

    let driver = json!({"ph": "M", "name": "process_name", "pid": DRIVER, "args": {"name": "jobs"}});
    write!(out, "{{\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n{driver}")?;
    for (index, executor) in run.executors.iter().enumerate() {
        let (pid, name) = (process(index), format!("executor {} on {}", executor.name, executor.host));
        next(out, &json!({"ph": "M", "name": "process_name", "pid": pid, "args": {"name": name}}))?;
        for lane in 0..run.tracks[executor.track].lanes {
            let (tid, name) = (thread(index, lane), format!("slot {lane}"));
            next(out, &json!({"ph": "M", "name": "thread_name", "pid": pid, "tid": tid, "args": {"name": name}}))?;
        }
    }
    for (id, job) in trace.jobs.entries() {
        let spec = &run.workload.jobs[job.spec];
        let args =
            json!({"job_id": simulated.shown_job_id(id), "pool": spec.pool(), "outcome": spelling::job_outcome(job)});
        for (phase, time) in [("b", job.submit), ("e", job.finish)] {
            let event = json!({
                "ph": phase, "name": spec.name, "cat": "job", "id2": {"local": format!("{:#x}", id.0)},
                "pid": DRIVER, "tid": DRIVER, "ts": micros(time), "args": args,
            });
            next(out, &event)?;
        }
    }
    let names = trace
        .task_sets
        .map(|set| format!("stage {}.{}: {}", run.stage_ids[set.stage], set.attempt, simulated.stage_name(set.stage)));
    for ((id, task), bar) in trace.tasks.entries().zip(&run.bars) {
        let (job, executor) = (&run.workload.jobs[bar.job], bar.executor as usize);
        let args = Task {
            task_id: id.0,
            job: &job.name,
            pool: job.pool(),
            partition: task.partition,
            locality: task.locality.name(),
            speculative: task.speculative,
            outcome: task.outcome.name(),
        };
        let (pid, tid, ts) = (process(executor), thread(executor, bar.lane), micros(task.launch));
        let dur = micros(task.finish) - ts;
        next(out, &Slice { ph: "X", name: &names[task.task_set], cat: "task", pid, tid, ts, dur, args })?;
    }
    writeln!(out, "\n]}}")
}

fn next(out: &mut impl Write, event: &impl Serialize) -> io::Result<()> {
    out.write_all(b",\n")?;
    Ok(serde_json::to_writer(out, event)?)
}
