//! One task of a task set, and one attempt of it.

use stagesim_model::{HostId, IdVec};

use crate::application::scheduler_backend::Executors;
use crate::trace::{ExecutorId, TaskId, TaskSetId};

#[derive(Clone, Copy, Default)]
pub(crate) struct Task {
    pub latest_attempt: Option<TaskId>,
    pub partition: u32,
    /// Launches that have not failed. Spark can count below zero here, and so do we.
    pub copies: i8,
    pub succeeded: bool,
    pub speculatable: bool,
    /// A barrier task that has a slot in this round, and launches if all get one.
    pub reserved: bool,
}

impl Task {
    pub(crate) fn waits(self) -> bool {
        (self.copies == 0) & !self.succeeded
    }

    pub(crate) fn may_be_copied(self) -> bool {
        !self.succeeded && matches!(self.copies, 0 | 1)
    }

    pub(crate) fn has_run_on(self, host: HostId, infos: &TaskInfos, executors: &Executors) -> bool {
        self.attempts(infos).any(|id| executors.site(infos[id].executor).host == host)
    }

    /// The latest first.
    pub(crate) fn attempts(self, infos: &TaskInfos) -> impl Iterator<Item = TaskId> {
        std::iter::successors(self.latest_attempt, |id| Some(infos[*id].previous).filter(|before| before != id))
    }
}

pub(crate) type TaskInfos = IdVec<TaskId, TaskInfo>;

#[derive(Clone, Copy)]
pub(crate) struct TaskInfo {
    pub task_set: TaskSetId,
    /// The task's position in its task set.
    pub index: u32,
    pub executor: ExecutorId,
    /// The task's attempt before this one in the same task set, or the attempt itself if there is none.
    pub previous: TaskId,
    pub is_running: bool,
    pub speculative: bool,
    /// Another copy succeeded while it ran.
    pub killed_by_other: bool,
}
