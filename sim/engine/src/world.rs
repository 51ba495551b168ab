//! The state that the DAG scheduler, the task scheduler and the backend all work on.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use stagesim_model::{IdVec, Key, Model, Ms, Problem, ShuffleId, limits};

use crate::agenda::{Agenda, Event};
use crate::allocation::{self, Heard};
use crate::backend::{Executors, Profiles};
use crate::dag::DagEvent;
use crate::data::{Cache, MapOutputs};
use crate::{Note, Outcome, TaskId, Trace};

pub(crate) struct World<'m> {
    pub model: &'m Model,
    pub now: Ms,
    pub agenda: Agenda,
    pub trace: Trace,
    /// What the engine alone needs to know of each of the trace's attempts.
    pub attempts: IdVec<TaskId, AttemptState>,
    /// The shuffle that each fetch failure names.
    pub missing_inputs: FxHashMap<TaskId, ShuffleId>,
    pub executors: Executors,
    pub profiles: Profiles,
    pub cache: Cache,
    pub outputs: MapOutputs,
    pub dag_events: VecDeque<DagEvent>,
    /// Spark's listener bus. Only dynamic allocation listens.
    pub bus: Option<Vec<Heard>>,
    /// Set when the run passes a limit. It stops after the current event.
    pub refusal: Option<Problem>,
}

#[derive(Clone, Copy)]
pub(crate) struct AttemptState {
    /// The task's position in its task set.
    pub index: u32,
    /// The task's attempt before this one in the same task set, or the attempt itself if there is none.
    pub previous: TaskId,
    /// How it will end, unless its executor leaves first.
    pub fate: Outcome,
    /// Another copy succeeded while it ran.
    pub beaten: bool,
}

impl<'m> World<'m> {
    pub(crate) fn new(model: &'m Model) -> Self {
        let conf = &model.conf;
        let profiles = Profiles::new(model);
        let executors_go = model.is_dynamic() || model.cluster.executors.iter().any(|spec| spec.leaves.is_some());
        Self {
            model,
            now: 0,
            agenda: Agenda::new([
                conf.time(Key::SpeculationInterval),
                conf.time(Key::ReviveInterval),
                allocation::INTERVAL,
            ]),
            trace: Trace::default(),
            attempts: IdVec::new(),
            missing_inputs: FxHashMap::default(),
            executors: Executors::new(&model.cluster, profiles.fewest_cpus()),
            profiles,
            cache: Cache::new(&model.workload),
            outputs: MapOutputs::new(model, executors_go),
            dag_events: VecDeque::new(),
            bus: model.is_dynamic().then(Vec::new),
            refusal: None,
        }
    }

    /// Spares the copies of growing. Shared and skipped stages can make the estimate far too high, so it is capped.
    pub(crate) fn reserve_attempts(&mut self) {
        const MOST: u64 = 5_000_000;
        let tasks = self.model.workload.task_estimate().min(MOST) as usize;
        self.trace.tasks.reserve(tasks);
        self.attempts.reserve(tasks);
    }

    pub(crate) fn plan_in(&mut self, delay: Ms, event: Event) {
        self.agenda.plan(self.now + delay, event);
    }

    #[inline]
    pub(crate) fn is_running(&self, task: TaskId) -> bool {
        self.trace.tasks[task].outcome == Outcome::Running
    }

    /// The attempt ends at this instant, as a task end.
    pub(crate) fn kill(&mut self, task: TaskId) {
        if self.is_running(task) {
            self.attempts[task].fate = Outcome::Killed;
            self.trace.tasks[task].finish = self.now;
            self.agenda.plan_task_end(self.now, task);
        }
    }

    /// `latest` and the same task's earlier attempts in its task set.
    pub(crate) fn attempts_back_from(&self, latest: TaskId) -> impl Iterator<Item = TaskId> {
        std::iter::successors(Some(latest), |task| Some(self.attempts[*task].previous).filter(|before| before != task))
    }

    #[inline]
    pub(crate) fn announce(&mut self, heard: Heard) {
        if let Some(bus) = &mut self.bus {
            bus.push(heard);
        }
    }

    /// What the task scheduler announces passes through the DAG scheduler's queue first.
    #[inline]
    pub(crate) fn relay(&mut self, heard: Heard) {
        if self.bus.is_some() {
            self.dag_events.push_back(DagEvent::Relay(heard));
        }
    }

    pub(crate) fn note(&mut self, note: Note) {
        self.trace.notes.push((self.now, note));
    }

    pub(crate) fn refuse_more_tasks(&mut self) {
        self.refuse("tasks", limits::TASKS, "use fewer partitions, jobs or retries");
    }

    #[cold]
    pub(crate) fn refuse(&mut self, what: &str, limit: u64, fix: &str) {
        self.refusal.get_or_insert_with(|| Problem::new(format!("the run passes the limit of {limit} {what}"), fix));
    }
}
