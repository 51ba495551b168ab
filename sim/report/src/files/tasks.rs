//! `tasks.csv`. It is nearly all of the bytes of a run, so what rows share is formatted once, and the rest by `itoa`.

use std::io::{self, Write};

use super::CHUNK;
use super::rows::{Rows, Sheet, fields};
use super::tables::{LOG_IDS, for_log};
use crate::Run;

const HEADER: &str =
    "task_id,job_id,stage_id,stage_attempt,partition,executor,locality,speculative,launch_ms,finish_ms,outcome";

pub(crate) fn write(run: &Run, out: &mut impl Write) -> io::Result<()> {
    let trace = &run.trace;
    let ends = trace.task_sets.map(|set| match (run.log_job_id(set.job), run.log_stage_id(set.stage)) {
        (Some(job), Some(stage)) => format!(",{job},{stage}\n"),
        (Some(job), None) => format!(",{job},\n"),
        (None, _) => "\n".into(),
    });
    let sets = trace.task_sets.map(|set| format!(",{},{},{},", set.job, set.stage, set.attempt));
    let executors = trace.executors.iter().map(|executor| between_commas(&executor.name));
    let executors = executors.collect::<io::Result<Vec<_>>>()?;
    let mut digits = itoa::Buffer::new();
    let mut text = Vec::with_capacity(2 * CHUNK);
    writeln!(text, "{}", Vec::from_iter([HEADER].into_iter().chain(for_log(run, LOG_IDS))).join(","))?;
    for (id, task) in trace.tasks.entries() {
        text.extend_from_slice(digits.format(id.0).as_bytes());
        text.extend_from_slice(sets[task.task_set].as_bytes());
        text.extend_from_slice(digits.format(task.partition).as_bytes());
        text.extend_from_slice(&executors[task.executor.0 as usize]);
        text.extend_from_slice(task.locality.name().as_bytes());
        text.extend_from_slice(if task.speculative { b",true," } else { b",false," });
        text.extend_from_slice(digits.format(task.launch).as_bytes());
        text.push(b',');
        text.extend_from_slice(digits.format(task.finish).as_bytes());
        text.push(b',');
        text.extend_from_slice(task.outcome.name().as_bytes());
        text.extend_from_slice(ends[task.task_set].as_bytes());
        if text.len() >= CHUNK {
            out.write_all(&text)?;
            text.clear();
        }
    }
    out.write_all(&text)
}

/// The same rows by the plain rule, for a sheet that keeps their types.
pub(super) fn typed(run: &Run, out: impl Sheet) -> io::Result<()> {
    let trace = &run.trace;
    let log_ids = trace.task_sets.map(|set| fields![run.log_job_id(set.job), run.log_stage_id(set.stage)]);
    let mut rows = Rows::with_header(out, HEADER.split(',').chain(for_log(run, LOG_IDS)))?;
    for (id, task) in trace.tasks.entries() {
        let (set, executor) = (&trace.task_sets[task.task_set], &trace.executors[task.executor].name);
        let what = fields![id.0, set.job.0, set.stage.0, set.attempt, task.partition, executor];
        let how = fields![task.locality.name(), task.speculative, task.launch, task.finish, task.outcome.name()];
        rows.push(what.into_iter().chain(how).chain(for_log(run, log_ids[task.task_set])))?;
    }
    rows.finish()
}

/// A name as a cell in the middle of a row, with the comma on each side.
fn between_commas(name: &str) -> io::Result<Vec<u8>> {
    if name.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        return Ok(format!(",{name},").into());
    }
    let mut text = Vec::new();
    let mut rows = Rows::new(&mut text);
    rows.push(fields!["", name, ""])?;
    rows.finish()?;
    text.pop();
    Ok(text)
}
