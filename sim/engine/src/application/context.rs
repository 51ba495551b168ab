//! What every call inside the application gets: the model, the time, and the queues that it can post to.

use std::collections::VecDeque;

use stagesim_model::{Model, Ms, ShuffleId, limits};

use crate::messages::{DriverTimer, ExecutionRequest, Message, Outbox, ProfileKey, Record, Tick, Timer};
use crate::trace::{ExecutorId, JobFailure, JobId, Note, Outcome, StageId, TaskId};

/// A stage, and Spark's number for one attempt of it.
pub(super) type StageAttempt = (StageId, u32);

/// An attempt as events name it. Its task set may be gone by the time that they are handled.
#[derive(Clone, Copy)]
pub(super) struct TaskAttempt {
    pub id: TaskId,
    pub stage: StageAttempt,
    /// The task's position in its task set.
    pub index: u32,
    pub partition: u32,
    pub executor: ExecutorId,
    pub speculative: bool,
}

/// What waits in the DAG scheduler's queue (`DAGSchedulerEvent`).
#[derive(Clone)]
pub(super) enum DagEvent {
    JobSubmitted(JobId),
    CancelJob(JobId),
    /// A position in the workload's cancellations.
    CancelGroup(u32),
    Succeeded(TaskAttempt),
    /// With the shuffle that a fetch failure names.
    Failed(TaskAttempt, Outcome, Option<ShuffleId>),
    /// A map task must run again, because its executor left (Spark's `Resubmitted`).
    OutputLost(TaskAttempt),
    /// The task scheduler gave up on the stage, perhaps after this attempt.
    Abort(JobFailure, StageId, Option<TaskId>),
    ExecutorLost(ExecutorId),
    Resubmit(TaskId),
    Merged(StageId, TaskId),
    Relay(Box<ListenerEvent>),
}

/// An event on the listener bus (`SparkListenerEvent`).
#[derive(Clone)]
pub(super) enum ListenerEvent {
    /// With its map stages.
    JobStarted(JobId, Vec<(StageId, ShuffleId)>),
    JobEnded(JobId),
    /// With its number of tasks.
    StageSubmitted(StageAttempt, u32, ProfileKey),
    StageCompleted(StageAttempt),
    TaskStarted(TaskAttempt),
    /// A map task whose output is lost ends a second time.
    TaskEnded(TaskAttempt, Outcome),
    SpeculativeTaskSubmitted(TaskAttempt),
    Unschedulable(StageAttempt, bool),
    ExecutorAdded(ExecutorId, ProfileKey),
    ExecutorRemoved(ExecutorId, ProfileKey),
}

#[derive(Clone)]
pub(super) struct Queues {
    pub dag_events: VecDeque<DagEvent>,
    /// Only dynamic allocation listens, so without it there is no bus.
    pub listener_bus: Option<Vec<ListenerEvent>>,
}

pub(super) struct Context<'a> {
    pub model: &'a Model,
    pub now: Ms,
    pub queues: &'a mut Queues,
    pub outbox: &'a mut Outbox,
}

impl Context<'_> {
    #[inline(always)]
    pub(super) fn post(&mut self, event: DagEvent) {
        self.queues.dag_events.push_back(event);
    }

    pub(super) fn announce(&mut self, event: impl FnOnce() -> ListenerEvent) {
        if let Some(bus) = &mut self.queues.listener_bus {
            bus.push(event());
        }
    }

    /// What the task scheduler announces passes through the DAG scheduler's queue first.
    pub(super) fn relay(&mut self, event: impl FnOnce() -> ListenerEvent) {
        if self.queues.listener_bus.is_some() {
            self.post(DagEvent::Relay(Box::new(event())));
        }
    }

    #[inline(always)]
    pub(super) fn send(&mut self, message: Message) {
        self.outbox.push_back(message);
    }

    pub(super) fn tell_execution(&mut self, request: ExecutionRequest) {
        self.send(Message::ToExecution(request));
    }

    pub(super) fn set_timer(&mut self, time: Ms, timer: DriverTimer) {
        self.send(Message::SetTimer(time, Timer::Driver(timer)));
    }

    pub(super) fn want_tick(&mut self, tick: Tick, earliest: Ms) {
        self.send(Message::WantTick(tick, earliest));
    }

    pub(super) fn record(&mut self, record: Record) {
        self.send(Message::Record(record));
    }

    pub(super) fn note(&mut self, note: Note) {
        self.record(Record::Note(note));
    }

    pub(super) fn refuse_more_tasks(&mut self) {
        self.send(Message::limit_passed(limits::TASKS, "tasks", "use fewer partitions, jobs or retries"));
    }
}
