//! The lines of `events.jsonl` for launches and ends. They are nearly all of it, so they are put together from parts.

use std::io;

use stagesim_engine::{ExecutorId, TaskId, TaskSetId, Trace};
use stagesim_model::IdVec;

pub(super) struct TaskEvents<'a> {
    trace: &'a Trace,
    sets: IdVec<TaskSetId, String>,
    executors: IdVec<ExecutorId, String>,
}

impl<'a> TaskEvents<'a> {
    pub(super) fn new(trace: &'a Trace) -> io::Result<Self> {
        let sets = trace
            .task_sets
            .map(|set| format!(r#","stage_id":{},"stage_attempt":{},"partition":"#, set.stage, set.attempt));
        let executors = trace
            .executors
            .iter()
            .map(|executor| Ok(format!(r#","executor":{},"locality":""#, serde_json::to_string(&executor.name)?)));
        Ok(Self { trace, sets, executors: executors.collect::<io::Result<_>>()? })
    }

    pub(super) fn launched(&self, id: TaskId, text: &mut Vec<u8>) {
        let task = &self.trace.tasks[id];
        number(r#"{"time_ms":"#, task.launch, text);
        number(r#","event":"task_launched","task_id":"#, id.0, text);
        number(&self.sets[task.task_set], task.partition, text);
        text.extend_from_slice(self.executors[task.executor].as_bytes());
        text.extend_from_slice(task.locality.name().as_bytes());
        text.extend_from_slice(if task.speculative {
            br#"","speculative":true}"#
        } else {
            br#"","speculative":false}"#
        });
    }

    pub(super) fn finished(&self, id: TaskId, text: &mut Vec<u8>) {
        let task = &self.trace.tasks[id];
        number(r#"{"time_ms":"#, task.finish, text);
        number(r#","event":"task_finished","task_id":"#, id.0, text);
        text.extend_from_slice(br#","outcome":""#);
        text.extend_from_slice(task.outcome.name().as_bytes());
        text.extend_from_slice(br#""}"#);
    }
}

#[inline]
fn number(before: &str, value: impl itoa::Integer, text: &mut Vec<u8>) {
    text.extend_from_slice(before.as_bytes());
    text.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
}
