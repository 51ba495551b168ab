//! A job's critical path: from the attempt that ended it, back through whatever each step was waiting for.

use std::cell::OnceCell;
use std::cmp::Reverse;

use stagesim_engine::{JobFailure, JobId, Outcome, StageId, TaskId, TaskSetId, Trace, Trigger};
use stagesim_model::{IdVec, Ms};

use super::Cause;
use crate::repeats::Repeats;

/// A stretch of a critical path, never empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Leg {
    pub(crate) job: JobId,
    pub(crate) task_set: Option<TaskSetId>,
    pub(crate) task: Option<TaskId>,
    pub(crate) from: Ms,
    pub(crate) to: Ms,
    /// `None` is a wait for a core, whose causes depend on what the cluster was doing.
    pub(crate) cause: Option<Cause>,
    /// Whether it waits to try a task again.
    pub(crate) retry: bool,
}

pub(crate) struct Paths<'a> {
    trace: &'a Trace,
    repeats: Repeats,
    /// Only a job that no attempt ended needs these.
    sets_by_stage: OnceCell<IdVec<StageId, Vec<TaskSetId>>>,
    attempts_by_set: OnceCell<IdVec<TaskSetId, Vec<TaskId>>>,
}

/// Lays legs backwards in time. Stages are shared, so a path can lead to before its job began; `floor` cuts it there.
struct Walk {
    floor: Ms,
    /// The next leg, which ends at its `to`.
    next: Leg,
    legs: Vec<Leg>,
}

impl Walk {
    fn new(job: JobId, from: Ms, to: Ms) -> Self {
        let next = Leg { job, task_set: None, task: None, from, to, cause: None, retry: false };
        Self { floor: from, next, legs: Vec::new() }
    }

    fn back_to(&mut self, time: Ms, cause: impl Into<Option<Cause>>) {
        let from = time.max(self.floor);
        if from < self.next.to {
            self.legs.push(Leg { from, cause: cause.into(), ..self.next });
            self.next.to = from;
        }
    }

    fn enter(&mut self, trace: &Trace, task: TaskId) {
        (self.next.task_set, self.next.task) = (Some(trace.tasks[task].task_set), Some(task));
    }

    fn in_order(mut self) -> Vec<Leg> {
        self.legs.reverse();
        self.legs
    }
}

impl<'a> Paths<'a> {
    pub(crate) fn new(trace: &'a Trace) -> Self {
        Self { trace, repeats: Repeats::find(trace), sets_by_stage: OnceCell::new(), attempts_by_set: OnceCell::new() }
    }

    /// Legs in the order of time, which cover the job's span exactly.
    pub(crate) fn of(&self, id: JobId) -> Vec<Leg> {
        let (trace, job) = (self.trace, &self.trace.jobs[id]);
        let mut walk = Walk::new(id, job.submit, job.finish);
        let mut next = match job.ended_by {
            Some(task) => {
                let stuck = matches!(job.failure, Some(JobFailure::Unschedulable(_)));
                walk.enter(trace, task);
                walk.back_to(trace.tasks[task].finish, if stuck { Cause::Retries } else { Cause::Driver });
                Some(task)
            }
            None if job.failure.is_some() => self.interrupted(id, &mut walk),
            None => None,
        };
        while let Some(task) = next.filter(|_| walk.next.to > job.submit) {
            next = match self.back_through_attempt(task, &mut walk) {
                Some(earlier) => Some(earlier),
                None => self.back_to_trigger(trace.tasks[task].task_set, &mut walk),
            };
        }
        // Before its first stage, a job waits only for the driver, or for enough slots for a barrier stage.
        let barrier = walk.next.task_set.is_some_and(|set| trace.stages[trace.task_sets[set].stage].barrier);
        let lacked_slots = barrier || (job.last_stage.is_none() && job.failure.is_some());
        (walk.next.task_set, walk.next.task) = (None, None);
        walk.back_to(job.submit, if lacked_slots { Cause::NoExecutors } else { Cause::Driver });
        walk.in_order()
    }

    /// The legs of one attempt: its wait for a core, then its run.
    pub(crate) fn of_task(&self, task: TaskId) -> Vec<Leg> {
        let attempt = &self.trace.tasks[task];
        let mut walk = Walk::new(self.trace.task_sets[attempt.task_set].job, self.ready(task), attempt.finish);
        self.back_through_attempt(task, &mut walk);
        walk.in_order()
    }

    pub(crate) fn previous(&self, task: TaskId) -> Option<TaskId> {
        self.repeats.previous.get(&task).copied()
    }

    /// When the attempt began to want a core. A speculative copy never did: the original was running.
    pub(crate) fn ready(&self, task: TaskId) -> Ms {
        let (trace, attempt) = (self.trace, &self.trace.tasks[task]);
        let ready = match self.previous(task).map(|before| &trace.tasks[before]) {
            None => trace.task_sets[attempt.task_set].submitted,
            Some(before) if before.outcome == Outcome::Success => {
                trace.executors[before.executor].left.map_or(0, |(time, _)| time).max(before.finish)
            }
            Some(before) => before.finish,
        };
        if attempt.speculative { attempt.launch } else { ready.min(attempt.launch) }
    }

    /// Covers the attempt's run and its wait, and returns the attempt that it followed in its task set.
    fn back_through_attempt(&self, task: TaskId, walk: &mut Walk) -> Option<TaskId> {
        let attempt = &self.trace.tasks[task];
        walk.enter(self.trace, task);
        let failed = matches!(attempt.outcome, Outcome::Failed | Outcome::FetchFailed | Outcome::Lost);
        if failed || self.repeats.redone.contains(&task) {
            walk.back_to(attempt.launch, Cause::Retries);
        } else {
            let sent = attempt.launch + Ms::from(attempt.driver_ms);
            walk.back_to(sent + Ms::from(attempt.remote_ms), Cause::Running);
            walk.back_to(sent, Cause::RemoteRead);
            walk.back_to(attempt.launch, Cause::Driver);
        }
        let before = self.previous(task);
        walk.next.retry = before.is_some();
        walk.back_to(self.ready(task), None);
        // Between a success and the loss of its output, the stage went on with other tasks.
        walk.back_to(self.trace.tasks[before?].finish, Cause::Running);
        before
    }

    /// Covers the time before the task set entered its pool, and returns the attempt that brought it about.
    fn back_to_trigger(&self, id: TaskSetId, walk: &mut Walk) -> Option<TaskId> {
        let set = &self.trace.task_sets[id];
        walk.back_to(set.created, Cause::Driver);
        let (task, cause) = match set.trigger {
            Trigger::Job(_) => return None,
            Trigger::Task(task) => (task, Cause::Driver),
            Trigger::Resubmission(task) => (task, Cause::Retries),
        };
        walk.back_to(self.trace.tasks[task].finish, cause);
        Some(task)
    }

    /// For a job that was ended from outside, the path starts at the attempt that had been running longest.
    fn interrupted(&self, id: JobId, walk: &mut Walk) -> Option<TaskId> {
        let (trace, end) = (self.trace, self.trace.jobs[id].finish);
        let sets = self.task_sets_below(trace.jobs[id].last_stage?);
        let begun = sets.into_iter().filter(|set| trace.task_sets[*set].created < end);
        let set = begun.max_by_key(|set| (trace.task_sets[*set].finished.min(end), *set))?;
        let attempts = self.attempts_by_set.get_or_init(|| {
            let mut lists = trace.task_sets.map(|_| Vec::new());
            trace.tasks.entries().for_each(|(id, attempt)| lists[attempt.task_set].push(id));
            lists
        });
        let launched = attempts[set].iter().copied().filter(|task| trace.tasks[*task].launch < end);
        let last = launched.max_by_key(|task| (trace.tasks[*task].finish.min(end), Reverse(*task)));
        walk.next.task_set = Some(set);
        walk.back_to(trace.task_sets[set].finished, Cause::Driver);
        walk.back_to(last.map_or(trace.task_sets[set].submitted, |task| trace.tasks[task].finish), None);
        last.or_else(|| self.back_to_trigger(set, walk))
    }

    fn task_sets_below(&self, last: StageId) -> Vec<TaskSetId> {
        let by_stage = self.sets_by_stage.get_or_init(|| self.trace.task_sets_by_stage());
        self.trace.ancestry(last).into_iter().flat_map(|stage| by_stage[stage].iter().copied()).collect()
    }
}
