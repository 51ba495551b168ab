//! One task of a task set, over all its attempts.

use crate::TaskId;
use crate::data::UNKNOWN_WORK;

const NO_ATTEMPT: TaskId = TaskId(u32::MAX);

#[derive(Clone, Copy)]
pub(super) struct Task {
    pub latest: TaskId,
    pub partition: u32,
    pub known_work: u32,
    /// Launches that have not failed. Spark can count below zero here, and so do we.
    pub copies: i8,
    pub succeeded: bool,
    pub speculatable: bool,
    /// A barrier task that has a slot in this round, and launches if all get one.
    pub reserved: bool,
}

impl Task {
    pub(super) const UNTRIED: Self = Self {
        latest: NO_ATTEMPT,
        partition: 0,
        known_work: UNKNOWN_WORK,
        copies: 0,
        succeeded: false,
        speculatable: false,
        reserved: false,
    };

    #[inline]
    pub(super) fn waits(self) -> bool {
        (self.copies == 0) & !self.succeeded
    }

    #[inline]
    pub(super) fn latest_attempt(self) -> Option<TaskId> {
        Some(self.latest).filter(|latest| *latest != NO_ATTEMPT)
    }
}
