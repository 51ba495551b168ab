//! How long each task held its slot.
//!
//! Spark hands a slot on before it stamps the finish of the task that had it, so recorded times overlap. A busy driver
//! also leaves a slot empty for a moment. In both cases the task is taken to last until its slot's next launch.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use stagesim_model::{IdVec, Ms};

use super::stage::{PerAttempt, PerStage, Stage, StageIndex};
use crate::facts::ExecutorNo;

/// A slot that stays empty for longer, while tasks are waiting, was declined or not offered.
const LONGEST_HAND_OVER: Ms = 1000;

/// Each executor's attempts in the order of launch, as a stage and a position in it.
pub(super) type Timelines = IdVec<ExecutorNo, Vec<(StageIndex, u32)>>;

pub(super) fn timelines(stages: &PerStage<Stage>, executors: usize) -> Timelines {
    let mut timelines: Timelines = vec![Vec::new(); executors].into();
    for (id, stage) in stages.entries() {
        for (position, attempt) in stage.attempts.iter().enumerate() {
            timelines[attempt.executor].push((id, position as u32));
        }
    }
    for timeline in timelines.iter_mut() {
        timeline.sort_by_key(|(stage, position)| stages[*stage].attempts[*position as usize].launch);
    }
    timelines
}

pub(super) struct SlotTimes {
    pub held: PerAttempt<Ms>,
    /// Since when the slot of each stage's first task had been free.
    pub first_free: PerStage<Ms>,
}

/// `joined` is when an executor could first take a task, and `slots` how many of a resource profile it runs at once.
/// Unless the log `has_every_task`, a slot that seems empty may have run one that is missing.
pub(super) fn times(
    stages: &PerStage<Stage>,
    timelines: &Timelines,
    has_every_task: bool,
    joined: impl Fn(ExecutorNo) -> Ms,
    slots: impl Fn(ExecutorNo, u32) -> u32,
) -> SlotTimes {
    let mut held =
        stages.map(|stage| Vec::from_iter(stage.attempts.iter().map(|attempt| attempt.finish - attempt.launch)));
    let mut first_free = stages.map(|_| 0);
    for (executor, timeline) in timelines.entries() {
        let mut occupants: BinaryHeap<Reverse<(Ms, StageIndex, u32)>> = BinaryHeap::new();
        for of_one_stage in timeline.chunk_by(|a, b| a.0 == b.0) {
            let index = of_one_stage[0].0;
            let (stage, slots) = (&stages[index], slots(executor, stages[index].logged.profile).max(1) as usize);
            for &(_, position) in of_one_stage {
                let next = stage.attempts[position as usize];
                let mut free_since = joined(executor);
                while occupants.len() >= slots {
                    let Some(Reverse((finish, owner, place))) = occupants.pop() else { break };
                    free_since = finish;
                    let previous = stages[owner].attempts[place as usize];
                    // A launch at another level may have come when a locality wait ran out.
                    let was_due =
                        has_every_task && stage.attempts[0].launch < finish && previous.locality == next.locality;
                    if finish > next.launch || (was_due && next.launch - finish <= LONGEST_HAND_OVER) {
                        let own_code = if previous.overhead > 0 { previous.run_time() } else { 0 };
                        held[owner][place as usize] = (next.launch - previous.launch).max(own_code);
                    }
                }
                if position == 0 {
                    first_free[index] = free_since;
                }
                occupants.push(Reverse((next.finish, index, position)));
            }
        }
    }
    SlotTimes { held, first_free }
}

/// The most tasks whose own code ran at once. Only for an executor of which nothing better is known.
pub(super) fn most_at_once(stages: &PerStage<Stage>, timeline: &[(StageIndex, u32)]) -> u32 {
    let mut ends: BinaryHeap<Reverse<Ms>> = BinaryHeap::new();
    let mut most = 1;
    for (stage, position) in timeline {
        let attempt = &stages[*stage].attempts[*position as usize];
        while ends.peek().is_some_and(|end| end.0 <= attempt.launch) {
            ends.pop();
        }
        ends.push(Reverse(attempt.finish - Ms::from(attempt.overhead)));
        most = most.max(ends.len() as u32);
    }
    most
}
