//! `events.jsonl`: the trace as one JSON object for each event, in the order of time.

use std::io::{self, Write};

use serde::Serialize;
use stagesim_engine::{ExecutorId, JobId, Note, TaskId, TaskSetId, Trace};
use stagesim_model::Ms;

use super::task_events::TaskEvents;
use super::{CHUNK, VERSION, spelling};
use crate::Run;

#[derive(Serialize)]
struct Line<'a> {
    time_ms: Ms,
    #[serde(flatten)]
    event: Event<'a>,
}

#[derive(Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
#[rustfmt::skip]
enum Event<'a> {
    TraceStarted { version: u32, seed: u64 },
    ExecutorJoined { executor: &'a str, host: &'a str, cores: u32 },
    ExecutorLeft { executor: &'a str, reason: &'a str },
    JobSubmitted { job_id: u32, name: &'a str, pool: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")] log_job_id: Option<u64> },
    JobFinished { job_id: u32, outcome: &'a str },
    StageSubmitted { stage_id: u32, stage_attempt: u32, job_id: u32, tasks: u32,
        #[serde(skip_serializing_if = "Option::is_none")] log_stage_id: Option<u32> },
    StageFinished { stage_id: u32, stage_attempt: u32, outcome: &'a str },
    TaskSpeculatable { task_id: u32 },
    ExecutorTarget { executors: u32 },
    ExecutorExcluded { executor: &'a str, stage_id: Option<u32> },
    HostExcluded { host: &'a str, stage_id: Option<u32> },
    OfferDeclined { stage_id: u32, stage_attempt: u32, executor: &'a str, allowed: &'a str, waited_ms: Ms, wait_ms: Ms },
}

/// Where in the trace an event is. Those of one instant are written in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Entry {
    Join(ExecutorId),
    TaskEnd(TaskId),
    Leave(ExecutorId),
    StageEnd(TaskSetId),
    JobEnd(JobId),
    JobStart(JobId),
    StageStart(TaskSetId),
    Note(u32),
    Launch(TaskId),
    Decline(u32),
}

pub(crate) fn write(run: &Run, out: &mut impl Write) -> io::Result<()> {
    let Run { model, trace, .. } = run;
    let first = Line { time_ms: 0, event: Event::TraceStarted { version: VERSION, seed: model.seed } };
    let (tasks, mut text) = (TaskEvents::new(trace)?, serde_json::to_vec(&first)?);
    for (time_ms, _, entry) in entries(trace) {
        text.push(b'\n');
        if text.len() >= CHUNK {
            out.write_all(&text)?;
            text.clear();
        }
        match entry {
            Entry::Launch(id) => tasks.launched(id, &mut text),
            Entry::TaskEnd(id) => tasks.finished(id, &mut text),
            _ => serde_json::to_writer(&mut text, &Line { time_ms, event: event(run, entry) })?,
        }
    }
    text.push(b'\n');
    out.write_all(&text)
}

/// Roughly how many bytes [`write`] gives, from the usual length of each kind of line.
pub(crate) fn size(trace: &Trace) -> usize {
    const PER_TASK: usize = 255;
    const PER_STAGE_OR_JOB: usize = 200;
    const PER_DECLINE: usize = 150;
    trace.tasks.len() * PER_TASK
        + (trace.task_sets.len() + trace.jobs.len()) * PER_STAGE_OR_JOB
        + trace.declines.len() * PER_DECLINE
}

/// The flag puts the end of what took no time after its start.
fn entries(trace: &Trace) -> impl Iterator<Item = (Ms, bool, Entry)> {
    let mut entries = Vec::new();
    let mut span = |from: Ms, start: Entry, to: Option<Ms>, end: Entry| {
        entries.push((from, false, start));
        entries.extend(to.map(|to| (to, to == from, end)));
    };
    for (id, executor) in trace.executors.entries() {
        span(executor.joined, Entry::Join(id), executor.left.map(|left| left.0), Entry::Leave(id));
    }
    for (id, job) in trace.jobs.entries() {
        span(job.submit, Entry::JobStart(id), Some(job.finish), Entry::JobEnd(id));
    }
    for (id, set) in trace.task_sets.entries() {
        span(set.submitted.min(set.finished), Entry::StageStart(id), Some(set.finished), Entry::StageEnd(id));
    }
    entries.extend(trace.notes.iter().zip(0..).map(|(note, index)| (note.0, false, Entry::Note(index))));
    entries.extend(trace.declines.iter().zip(0..).map(|(offer, index)| (offer.time, false, Entry::Decline(index))));
    entries.sort_unstable();
    let mut ends: Vec<_> =
        trace.tasks.entries().map(|(id, task)| (task.finish, task.finish == task.launch, id)).collect();
    ends.sort_unstable_by_key(|&(time, is_instant, id)| {
        u128::from(time) << 64 | u128::from(is_instant) << 32 | u128::from(id.0)
    });
    let ends = ends.into_iter().map(|(time, is_instant, id)| (time, is_instant, Entry::TaskEnd(id)));
    let launches = trace.tasks.entries().map(|(id, task)| (task.launch, false, Entry::Launch(id)));
    merged(merged(launches, ends), entries.into_iter())
}

/// Of two rising sequences.
fn merged<T: Ord>(first: impl Iterator<Item = T>, second: impl Iterator<Item = T>) -> impl Iterator<Item = T> {
    let (mut first, mut second) = (first.peekable(), second.peekable());
    std::iter::from_fn(move || {
        first.next_if(|one| second.peek().is_none_or(|other| one < other)).or_else(|| second.next())
    })
}

fn event(run: &Run, entry: Entry) -> Event<'_> {
    let Run { model, trace, .. } = run;
    let name = |id: ExecutorId| trace.executors[id].name.as_str();
    let stage = |id: TaskSetId| (trace.task_sets[id].stage.0, trace.task_sets[id].attempt);
    match entry {
        Entry::Join(id) => {
            let host = &model.cluster.hosts[trace.executors[id].host].name;
            Event::ExecutorJoined { executor: name(id), host, cores: trace.executors[id].cores }
        }
        Entry::Leave(id) => {
            Event::ExecutorLeft { executor: name(id), reason: spelling::departure(&trace.executors[id]) }
        }
        Entry::JobStart(id) => {
            let job = run.job(id);
            Event::JobSubmitted { job_id: id.0, name: &job.name, pool: job.pool(), log_job_id: run.log_job_id(id) }
        }
        Entry::JobEnd(id) => Event::JobFinished { job_id: id.0, outcome: spelling::job_outcome(&trace.jobs[id]) },
        Entry::StageStart(id) => {
            let (set, (stage_id, stage_attempt)) = (&trace.task_sets[id], stage(id));
            Event::StageSubmitted {
                stage_id,
                stage_attempt,
                job_id: set.job.0,
                tasks: set.tasks,
                log_stage_id: run.log_stage_id(set.stage),
            }
        }
        Entry::StageEnd(id) => {
            let (stage_id, stage_attempt) = stage(id);
            Event::StageFinished { stage_id, stage_attempt, outcome: spelling::stage_outcome(&trace.task_sets[id]) }
        }
        Entry::Launch(_) | Entry::TaskEnd(_) => unreachable!("`TaskEvents` writes these"),
        Entry::Note(index) => match trace.notes[index as usize].1 {
            Note::ExecutorTarget(executors) => Event::ExecutorTarget { executors },
            Note::Speculatable(task) => Event::TaskSpeculatable { task_id: task.0 },
            Note::ExecutorExcluded(id, set) => {
                Event::ExecutorExcluded { executor: name(id), stage_id: set.map(|set| stage(set).0) }
            }
            Note::HostExcluded(host, set) => {
                Event::HostExcluded { host: &model.cluster.hosts[host].name, stage_id: set.map(|set| stage(set).0) }
            }
        },
        Entry::Decline(index) => {
            let offer = trace.declines[index as usize];
            let (stage_id, stage_attempt) = stage(offer.task_set);
            let (executor, allowed) = (name(offer.executor), offer.allowed.name());
            Event::OfferDeclined {
                stage_id,
                stage_attempt,
                executor,
                allowed,
                waited_ms: offer.waited,
                wait_ms: offer.wait,
            }
        }
    }
}
