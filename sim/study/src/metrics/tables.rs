//! Figures for each stage attempt and each executor.

use stagesim_engine::{ExecutorId, ExecutorRun, Outcome, TaskSetId, Trace};
use stagesim_model::{IdVec, Ms};

use super::figures::{ratio, rounded};
use super::{Metrics, Work, tally};

/// One attempt of a stage. Its times and outcome are in the trace's task set.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StageFigures {
    pub work: Work,
    pub first_launch: Option<Ms>,
    /// Of the successful attempts.
    pub median_task: Option<Ms>,
    pub longest_task: Option<Ms>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ExecutorFigures {
    pub work: Work,
    /// Of its cores, over its stay within the makespan.
    pub utilization: Option<f64>,
}

impl Metrics {
    pub fn stages(&self, trace: &Trace) -> IdVec<TaskSetId, StageFigures> {
        let mut first_launch = trace.task_sets.map(|_| None);
        let mut times = self.task_sets.map(|work| Vec::with_capacity(work.attempts as usize));
        for attempt in &trace.tasks {
            first_launch[attempt.task_set].get_or_insert(attempt.launch);
            if attempt.outcome == Outcome::Success {
                times[attempt.task_set].push(attempt.finish - attempt.launch);
            }
        }
        let figures = self.task_sets.entries().map(|(id, work)| {
            let times = &mut times[id];
            let middle = times.len().checked_sub(1).map(|last| last / 2);
            let median_task = middle.map(|middle| *times.select_nth_unstable(middle).1);
            let longest_task = times.iter().copied().max();
            StageFigures { work: *work, first_launch: first_launch[id], median_task, longest_task }
        });
        figures.collect()
    }

    pub fn executors(&self, trace: &Trace) -> IdVec<ExecutorId, ExecutorFigures> {
        let work = tally(trace, self.end, trace.executors.len(), |attempt| attempt.executor);
        let figures = trace.executors.iter().zip(&work).map(|(executor, work)| {
            let core_ms = core_ms(executor, self.start, self.end);
            ExecutorFigures { work: *work, utilization: ratio(work.busy_core_ms, core_ms).map(rounded) }
        });
        figures.collect()
    }
}

pub(super) fn core_ms(executor: &ExecutorRun, start: Ms, end: Ms) -> f64 {
    let left = executor.left.map_or(end, |(time, _)| time.min(end));
    left.saturating_sub(executor.joined.max(start)) as f64 * f64::from(executor.cores)
}

/// The largest sum of `amount` over the executors that were there at once.
pub(crate) fn peak(trace: &Trace, amount: fn(&ExecutorRun) -> u32) -> u64 {
    let mut changes = Vec::new();
    for executor in &trace.executors {
        changes.push((executor.joined, i64::from(amount(executor))));
        changes.extend(executor.left.map(|(time, _)| (time, -i64::from(amount(executor)))));
    }
    changes.sort_unstable();
    changes.iter().fold((0, 0), |(now, peak), (_, change)| (now + change, peak.max(now + change))).1 as u64
}
