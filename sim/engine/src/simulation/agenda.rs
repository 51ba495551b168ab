//! The timers that are set, in a total order: by time, then by [`Phase`], then by the order within the phase.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use stagesim_model::Ms;

use crate::messages::{ClusterTimer, DriverTimer, Tick, Timer};

/// Events of one instant are taken in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Phase {
    Join,
    Leave,
    TaskEnd,
    DriverDelay,
    Submit,
    Cancel,
    Speculate,
    Revive,
    Abort,
    Allocate,
}

fn phase(timer: Timer) -> Phase {
    use DriverTimer::*;
    match timer {
        Timer::Cluster(ClusterTimer::Join(_)) => Phase::Join,
        Timer::Cluster(ClusterTimer::Leave(_) | ClusterTimer::Release(_) | ClusterTimer::Revoke(_)) => Phase::Leave,
        Timer::Driver(Resubmit(_) | RetryBarrierJob(_) | Prepared(_) | Merged(..) | WrappedUp(_)) => Phase::DriverDelay,
        Timer::Driver(Submit(_)) => Phase::Submit,
        Timer::Driver(Cancel(_) | Timeout(_)) => Phase::Cancel,
        Timer::Driver(AbortUnschedulable(_)) => Phase::Abort,
        Timer::Driver(Tick(tick)) => [Phase::Speculate, Phase::Revive, Phase::Allocate][tick as usize],
    }
}

const NEVER: Ms = Ms::MAX;

#[derive(Clone)]
pub(super) struct Agenda {
    /// The driver's delays and aborts go by the counter, in the order in which they were set. Others go by their ids.
    timers: BinaryHeap<Reverse<(Ms, Phase, u64, Timer)>>,
    timers_set: u64,
    /// The furthest point reached. A tick before it has passed, taken or not.
    reached: (Ms, Phase),
    /// Both by [`Tick`].
    intervals: [Ms; 3],
    ticks_due: [Ms; 3],
}

impl Agenda {
    pub(super) fn new(intervals: [Ms; 3]) -> Self {
        Self { timers: BinaryHeap::new(), timers_set: 0, reached: (0, Phase::Join), intervals, ticks_due: [NEVER; 3] }
    }

    pub(super) fn set(&mut self, time: Ms, timer: Timer) {
        assert!(time >= self.reached.0, "{timer:?} is set in the past");
        self.timers_set += 1;
        let count = if matches!(phase(timer), Phase::DriverDelay | Phase::Abort) { self.timers_set } else { 0 };
        self.timers.push(Reverse((time, phase(timer), count, timer)));
    }

    pub(super) fn want_tick(&mut self, tick: Tick, earliest: Ms) {
        let (interval, due) = (self.intervals[tick as usize], self.ticks_due[tick as usize]);
        if earliest.saturating_add(interval) > due {
            return;
        }
        let ((now, reached), timer) = (self.reached, Timer::Driver(DriverTimer::Tick(tick)));
        let not_passed = if reached < phase(timer) { now } else { now + 1 };
        let time = earliest.max(not_passed).max(1).checked_next_multiple_of(interval).unwrap_or(NEVER);
        if time < due {
            self.ticks_due[tick as usize] = time;
            self.set(time, timer);
        }
    }

    /// `Ms::MAX` if no timer is set.
    pub(super) fn first_time(&self) -> Ms {
        self.timers.peek().map_or(NEVER, |Reverse((time, ..))| *time)
    }

    /// A task that ends no later than this goes before the next timer.
    pub(super) fn last_time_for_task_ends(&self) -> Option<Ms> {
        let Some(Reverse((time, phase, ..))) = self.timers.peek() else { return Some(NEVER) };
        time.checked_sub(Ms::from(*phase < Phase::TaskEnd))
    }

    pub(super) fn task_ended(&mut self, time: Ms) {
        self.reached = self.reached.max((time, Phase::TaskEnd));
    }

    pub(super) fn pop(&mut self) -> Option<(Ms, Timer)> {
        let Reverse((time, phase, _, timer)) = self.timers.pop()?;
        if let Timer::Driver(DriverTimer::Tick(tick)) = timer {
            self.ticks_due[tick as usize] = NEVER;
        }
        self.reached = self.reached.max((time, phase));
        // A tick that was brought forward leaves its old entry behind. None of those is ever first.
        while let Some(&Reverse((time, _, _, Timer::Driver(DriverTimer::Tick(tick))))) = self.timers.peek()
            && self.ticks_due[tick as usize] != time
        {
            self.timers.pop();
        }
        Some((time, timer))
    }
}

#[cfg(test)]
mod tests {
    use stagesim_model::{JobIndex, PlaceId};

    use super::*;

    const REVIVE: Timer = Timer::Driver(DriverTimer::Tick(Tick::Revive));

    #[test]
    fn one_instant_goes_by_phase_then_by_id() {
        let mut agenda = Agenda::new([100, 1000, 100]);
        let [first, second] = [0, 1].map(|job| Timer::Driver(DriverTimer::Submit(JobIndex(job))));
        let leave = Timer::Cluster(ClusterTimer::Leave(PlaceId(0)));
        agenda.want_tick(Tick::Revive, 0);
        [second, first, leave].into_iter().for_each(|timer| agenda.set(1000, timer));
        for (last_task_end, timer) in [(999, leave), (1000, first), (1000, second), (1000, REVIVE)] {
            assert_eq!(agenda.last_time_for_task_ends(), Some(last_task_end));
            assert_eq!(agenda.pop(), Some((1000, timer)));
        }
    }

    #[test]
    fn a_tick_that_has_passed_is_not_taken_late() {
        let mut agenda = Agenda::new([100, 1000, 100]);
        agenda.want_tick(Tick::Allocate, 1000);
        assert_eq!(agenda.pop(), Some((1000, Timer::Driver(DriverTimer::Tick(Tick::Allocate)))));
        agenda.want_tick(Tick::Revive, 1000);
        assert_eq!(agenda.pop(), Some((2000, REVIVE)));
    }
}
