//! Each partition's own work, and what befell its first launches.

use stagesim_model::{IdVec, JobIndex, Ms, limits};

use super::jobs::Job;
use super::stage::{Attempt, PerStage, Stage};
use super::stats::median;
use crate::facts::End;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Cost {
    pub work: Ms,
    /// The position of the attempt whose work it is, if one succeeded.
    pub attempt: Option<u32>,
    pub remote_price: Ms,
    /// What its first launch lost for no reason that the log shows.
    pub stall: Ms,
    /// What its first launch lost on an executor that hung.
    pub hang: Ms,
    pub failures: u32,
    pub fail_after: Ms,
    pub records: u64,
    pub shuffle_bytes: u64,
}

/// What an attempt's executor was like.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub slowdown: f64,
    /// It stays in the model until its removal, though it may have stopped working before.
    pub hung: bool,
    /// The model has no dead executor that a fetch could fail on.
    pub keeps_failed_fetch: bool,
}

/// What is known of one stage.
pub(super) struct Evidence<'a> {
    pub stage: &'a Stage<'a>,
    pub job: &'a Job,
    /// For each attempt.
    pub work: &'a [Ms],
    /// For each attempt.
    pub ends: &'a [(End, Ms)],
    pub remote_price: Ms,
    pub place: &'a dyn Fn(&Attempt) -> Place,
    /// How many tasks the cluster runs at once, and since when it has run any.
    pub slots: u32,
    pub slots_since: Ms,
    /// How many of its tasks never end.
    pub endless: u32,
}

/// How many tasks of each stage never end. Those are the tasks of unfinished jobs' stages in which none ended, as far as
/// the tasks that did run beside them left slots.
pub(super) fn endless_tasks(stages: &PerStage<Stage>, jobs: &IdVec<JobIndex, Job>, slots: u32) -> PerStage<u32> {
    let is_endless = |stage: &Stage| {
        jobs[stage.job].unfinished
            && stage.logged.first_attempt.is_some()
            && stage.completed.is_none()
            && stage.attempts.is_empty()
    };
    let Some(since) = stages.iter().filter(|stage| is_endless(stage)).map(|stage| stage.submitted).max() else {
        return stages.map(|_| 0);
    };
    let beside = stages.iter().flat_map(|stage| &stage.attempts).filter(|attempt| attempt.launch >= since);
    // A slot is handed on a little before its task's finish is stamped.
    let mut changes: Vec<(Ms, i64)> =
        beside.flat_map(|one| [(one.launch, 1), (one.launch + one.run_time(), -1)]).collect();
    changes.sort_unstable();
    let most = changes.iter().fold((0, 1), |(now, most), (_, change)| (now + change, most.max(now + change))).1;
    let mut room = slots.saturating_sub(most as u32);
    stages.map(|stage| {
        let taken = if is_endless(stage) { stage.partitions.min(room) } else { 0 };
        room -= taken;
        taken
    })
}

impl Evidence<'_> {
    pub(super) fn costs(&self) -> Vec<Cost> {
        let attempts = &self.stage.attempts;
        let mut by_partition: Vec<usize> = (0..attempts.len()).collect();
        by_partition.sort_by_key(|position| attempts[*position].partition);
        let mut found: Vec<Option<Cost>> = vec![None; self.stage.partitions as usize];
        for positions in by_partition.chunk_by(|a, b| attempts[*a].partition == attempts[*b].partition) {
            found[attempts[positions[0]].partition as usize] = self.of_finished(positions);
        }
        let mut costs = self.filled_in(&found);
        for ((attempt, work), (end, finish)) in attempts.iter().zip(self.work).zip(self.ends) {
            let cost = &mut costs[attempt.partition as usize];
            if *end == End::Failed {
                cost.failures += 1;
                cost.fail_after += finish - attempt.launch;
            } else if *end == End::Killed && cost.attempt.is_none() {
                cost.work = cost.work.max(*work);
            }
        }
        costs.iter_mut().for_each(|cost| cost.fail_after /= Ms::from(cost.failures.max(1)));
        costs
    }

    /// From all attempts of one partition, in the order of launch. `None` if none succeeded.
    fn of_finished(&self, positions: &[usize]) -> Option<Cost> {
        let (attempts, place) = (&self.stage.attempts, self.place);
        let successes = positions.iter().copied().filter(|position| attempts[*position].succeeded());
        let best = successes.min_by_key(|position| place(&attempts[*position]).slowdown > 1.0)?;
        let (winner, took) = (&attempts[best], self.work[best]);
        let price =
            if winner.is_remote() { self.remote_price.min(took - took.div_ceil(10)) } else { self.remote_price };
        let paid = |attempt: &Attempt| if attempt.is_remote() { price } else { 0 };
        let work = (((took - paid(winner)) as f64 / place(winner).slowdown).round() as Ms).max(1);

        let (first, lasted) = (&attempts[positions[0]], self.work[positions[0]]);
        let overrun = lasted.saturating_sub(paid(first) + (work as f64 * place(first).slowdown).round() as Ms);
        let (stall, hang) = match self.ends[positions[0]].0 {
            End::Lost if place(first).hung => (0, overrun),
            End::Killed if winner.speculative => (overrun, 0),
            // Preempted, say. Nothing in the model would stop it, but the time was lost.
            End::Killed => (lasted, 0),
            End::FetchFailed if place(first).keeps_failed_fetch => (lasted, 0),
            _ => (0, 0),
        };
        let (records, shuffle_bytes) = (winner.metrics.records(), winner.metrics.shuffle_written_bytes);
        let attempt = Some(best as u32);
        Some(Cost { work, attempt, remote_price: price, stall, hang, records, shuffle_bytes, ..Cost::default() })
    }

    /// Gives the partitions without a success their siblings' cost, or more where the stage's own time calls for it.
    fn filled_in(&self, found: &[Option<Cost>]) -> Vec<Cost> {
        let (stage, known) = (self.stage, || found.iter().flatten());
        let Some(first_missing) = found.iter().position(Option::is_none) else { return known().copied().collect() };
        let usual = median(known().map(|cost| cost.work));
        let start = stage.submitted.max(self.slots_since);
        let end = stage.completed.unwrap_or(self.job.end);
        let last_finish = stage.successes().map(|attempt| attempt.finish).max().unwrap_or(start);
        // Tasks are launched in order, so those after the last known one shared the rest of the stage's time.
        let trailing = found.iter().rev().take_while(|cost| cost.is_none()).count() as u32;
        let shared_out = end.saturating_sub(last_finish) / Ms::from(trailing.div_ceil(self.slots.max(1)).max(1));
        let work = match usual {
            None if self.job.unfinished => 1,
            None => shared_out,
            Some(usual) if stage.completed.is_some() && trailing > 0 => usual.max(shared_out),
            Some(usual) => usual,
        };
        let sibling = Cost {
            work,
            remote_price: self.remote_price,
            records: median(known().map(|cost| cost.records)).unwrap_or(0),
            shuffle_bytes: median(known().map(|cost| cost.shuffle_bytes)).unwrap_or(0),
            ..Cost::default()
        };
        let mut costs: Vec<Cost> = found.iter().map(|cost| cost.unwrap_or(sibling)).collect();
        let launch_after =
            known().skip(first_missing).find_map(|cost| Some(stage.attempts[cost.attempt? as usize].launch));
        let least = match (stage.completed, launch_after) {
            (None, _) if self.job.unfinished && usual.is_none() => 0,
            // All that is known of a stage that was given up is that it would have taken longer.
            (None, _) => end.saturating_sub(start) + 1,
            // The stage went on well past every known task, so a missing one did.
            (Some(_), Some(launch)) if trailing == 0 && end.saturating_sub(last_finish) > work / 10 => {
                end.saturating_sub(launch)
            }
            _ => 0,
        };
        costs[first_missing].work = work.max(least);
        costs[..self.endless as usize].iter_mut().for_each(|cost| cost.work = limits::ENDLESS);
        costs
    }
}
