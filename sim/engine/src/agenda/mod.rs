//! What is due, in a total order: by time, then by [`Phase`], then by the order within the phase.

mod wheel;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use stagesim_model::{JobIndex, Ms, PlaceId};
use wheel::Wheel;

use crate::{JobId, StageId, TaskId, TaskSetId};

/// Everything that can move the simulation, but for the end of a task.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Event {
    Join(PlaceId),
    Leave(PlaceId),
    /// Dynamic allocation gives the place's executor back.
    Release(PlaceId),
    Driver(DriverTimer),
    Submit(JobIndex),
    /// A position in the workload's cancellations.
    Cancel(u32),
    /// A job has run for its `timeout`.
    Timeout(JobId),
    Tick(Tick),
    /// A task set that can run nowhere has waited long enough for a new executor.
    GiveUp(TaskSetId),
}

/// What the driver does after a delay. Those of one instant come in the order in which they were set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum DriverTimer {
    /// Failed stages are submitted again, after this attempt's failure.
    Resubmit(TaskId),
    /// A barrier job checks again whether the cluster has enough slots.
    RetryBarrierJob(JobId),
    /// A task set's binary is broadcast, so it enters its pool.
    Prepared(TaskSetId),
    /// The merges of a map stage, which this attempt completed, are final.
    Merged(StageId, TaskId),
    /// A job's results are collected.
    WrappedUp(JobId),
}

/// Spark's periodic checks. They fall on multiples of their interval, but only those that can matter are taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Tick {
    Speculate,
    Revive,
    Allocate,
}

/// Events of one instant are taken in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Phase {
    Join,
    Leave,
    TaskEnd,
    Driver,
    Submit,
    Cancel,
    Speculate,
    Revive,
    GiveUp,
    Allocate,
}

impl Event {
    fn phase(self) -> Phase {
        match self {
            Self::Join(_) => Phase::Join,
            Self::Leave(_) | Self::Release(_) => Phase::Leave,
            Self::Driver(_) => Phase::Driver,
            Self::Submit(_) => Phase::Submit,
            Self::Cancel(_) | Self::Timeout(_) => Phase::Cancel,
            Self::Tick(Tick::Speculate) => Phase::Speculate,
            Self::Tick(Tick::Revive) => Phase::Revive,
            Self::GiveUp(_) => Phase::GiveUp,
            Self::Tick(Tick::Allocate) => Phase::Allocate,
        }
    }
}

const NEVER: Ms = Ms::MAX;

pub(crate) struct Agenda {
    task_ends: Wheel,
    /// The counter orders timers; other events go by their ids.
    others: BinaryHeap<Reverse<(Ms, Phase, u64, Event)>>,
    timers_set: u64,
    /// The furthest point reached. A tick before it has passed, taken or not.
    reached: (Ms, Phase),
    ticks: [TickState; 3],
}

#[derive(Clone, Copy)]
struct TickState {
    interval: Ms,
    due: Ms,
}

impl Agenda {
    /// `intervals` go by [`Tick`].
    pub(crate) fn new(intervals: [Ms; 3]) -> Self {
        Self {
            task_ends: Wheel::new(),
            others: BinaryHeap::new(),
            timers_set: 0,
            reached: (0, Phase::Join),
            ticks: intervals.map(|interval| TickState { interval, due: NEVER }),
        }
    }

    #[inline]
    pub(crate) fn plan_task_end(&mut self, time: Ms, task: TaskId) {
        self.task_ends.push(self.reached.0, time, task);
    }

    #[inline]
    pub(crate) fn upcoming_task_ends<const N: usize>(&mut self) -> Option<[TaskId; N]> {
        self.task_ends.upcoming()
    }

    pub(crate) fn plan(&mut self, time: Ms, event: Event) {
        assert!(time >= self.reached.0, "{event:?} is planned in the past");
        let is_timer = matches!(event, Event::Driver(_) | Event::GiveUp(_));
        self.timers_set += 1;
        self.others.push(Reverse((time, event.phase(), if is_timer { self.timers_set } else { 0 }, event)));
    }

    /// Asks for the first tick at or after `earliest` that has not passed.
    #[inline]
    pub(crate) fn want_tick(&mut self, tick: Tick, earliest: Ms) {
        let TickState { interval, due } = self.ticks[tick as usize];
        if earliest.saturating_add(interval) <= due {
            self.bring_tick_forward(tick, earliest);
        }
    }

    fn bring_tick_forward(&mut self, tick: Tick, earliest: Ms) {
        let state = self.ticks[tick as usize];
        let (now, phase) = self.reached;
        let not_passed = if phase < Event::Tick(tick).phase() { now } else { now + 1 };
        let time = earliest.max(not_passed).max(1).checked_next_multiple_of(state.interval).unwrap_or(NEVER);
        if time < state.due {
            self.ticks[tick as usize].due = time;
            self.plan(time, Event::Tick(tick));
        }
    }

    /// A task end, unless another event comes first. It is void if the attempt has ended otherwise in the meantime.
    #[inline(always)]
    pub(crate) fn pop_task_end(&mut self) -> Option<(Ms, TaskId)> {
        let last_time = match self.others.peek() {
            Some(Reverse((time, phase, ..))) if *phase < Phase::TaskEnd => time.checked_sub(1)?,
            Some(Reverse((time, ..))) => *time,
            None => NEVER,
        };
        let (time, task) = self.task_ends.pop_until(last_time)?;
        self.reached = self.reached.max((time, Phase::TaskEnd));
        Some((time, task))
    }

    /// The next event, once [`Self::pop_task_end`] has found none before it.
    pub(crate) fn pop_other(&mut self) -> Option<(Ms, Event)> {
        let Reverse((time, phase, _, event)) = self.others.pop()?;
        if let Event::Tick(tick) = event {
            self.ticks[tick as usize].due = NEVER;
        }
        self.reached = self.reached.max((time, phase));
        self.drop_void_ticks();
        Some((time, event))
    }

    /// A tick that was brought forward leaves its old entry behind. None of those is ever first.
    fn drop_void_ticks(&mut self) {
        while let Some(&Reverse((time, _, _, Event::Tick(tick)))) = self.others.peek()
            && self.ticks[tick as usize].due != time
        {
            self.others.pop();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_instant_goes_by_phase_then_by_id() {
        let mut agenda = Agenda::new([100, 1000, 100]);
        agenda.want_tick(Tick::Revive, 0);
        agenda.plan(1000, Event::Submit(JobIndex(1)));
        agenda.plan(1000, Event::Submit(JobIndex(0)));
        agenda.plan_task_end(1000, TaskId(0));
        agenda.plan(1000, Event::Leave(PlaceId(0)));
        assert_eq!(agenda.pop_task_end(), None);
        assert_eq!(agenda.pop_other(), Some((1000, Event::Leave(PlaceId(0)))));
        assert_eq!(agenda.pop_task_end(), Some((1000, TaskId(0))));
        let rest: Vec<_> = std::iter::from_fn(|| agenda.pop_other()).map(|(_, event)| event).collect();
        assert_eq!(rest, [Event::Submit(JobIndex(0)), Event::Submit(JobIndex(1)), Event::Tick(Tick::Revive)]);
    }

    #[test]
    fn a_tick_that_has_passed_is_not_taken_late() {
        let mut agenda = Agenda::new([100, 1000, 100]);
        agenda.want_tick(Tick::Allocate, 1000);
        assert_eq!(agenda.pop_other(), Some((1000, Event::Tick(Tick::Allocate))));
        agenda.want_tick(Tick::Revive, 1000);
        assert_eq!(agenda.pop_other(), Some((2000, Event::Tick(Tick::Revive))));
    }
}
