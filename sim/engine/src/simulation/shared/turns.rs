//! When each application next has something to do. Those of one instant go in the order given.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use stagesim_model::shared::AppId;
use stagesim_model::{IdVec, Ms};

use super::NEVER;

pub(super) struct Turns {
    due: IdVec<AppId, Ms>,
    /// An entry counts only while it is its application's `due`.
    queue: BinaryHeap<Reverse<(Ms, AppId)>>,
}

impl Turns {
    pub(super) fn new(applications: usize) -> Self {
        Self { due: vec![NEVER; applications].into(), queue: BinaryHeap::new() }
    }

    pub(super) fn set(&mut self, application: AppId, time: Ms) {
        if std::mem::replace(&mut self.due[application], time) != time && time != NEVER {
            self.queue.push(Reverse((time, application)));
        }
    }

    pub(super) fn first_time(&mut self) -> Ms {
        while let Some(&Reverse((time, application))) = self.queue.peek() {
            if self.due[application] == time {
                return time;
            }
            self.queue.pop();
        }
        NEVER
    }

    /// The application that [`Self::first_time`] was of.
    pub(super) fn pop(&mut self) -> AppId {
        let Reverse((_, application)) = self.queue.pop().expect("some turn is due");
        self.due[application] = NEVER;
        application
    }
}
