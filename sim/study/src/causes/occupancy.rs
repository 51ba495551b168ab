//! One pass through time that keeps clocks on the state of the cluster, and on who held its cores.
//!
//! A wait is the difference of two readings, so any number of waits costs one pass.

use stagesim_engine::{Attempt, ExecutorId, JobId, TaskSetId, Trace};
use stagesim_model::{Cpus, IdVec, Model, Ms};

use super::ends::End;

/// A quantity that accrues at two kinds of moment when some task runs: with no slot free, and with one.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Busy<T> {
    pub(super) full: T,
    pub(super) free: T,
}

/// Time so far in each state of the cluster, as a task of one size sees it.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Clocks {
    pub(super) no_executor: Ms,
    /// Executors were there, and nothing ran.
    pub(super) idle: Ms,
    pub(super) busy: Busy<Ms>,
}

/// A job or task set, which is charged for each busy moment in proportion to the cores that it holds.
#[derive(Clone, Copy, Default)]
struct Holder {
    cores: f64,
    offset: Busy<f64>,
}

impl Holder {
    fn change(&mut self, cores: f64, per_core: Busy<f64>) {
        self.cores += cores;
        self.offset.full -= cores * per_core.full;
        self.offset.free -= cores * per_core.free;
    }

    fn charge(&self, per_core: Busy<f64>) -> Busy<f64> {
        Busy {
            full: self.cores * per_core.full + self.offset.full,
            free: self.cores * per_core.free + self.offset.free,
        }
    }
}

pub(super) struct Occupancy<'a> {
    trace: &'a Trace,
    /// The cores that make a slot. Like every whole number of cores here, it is in the billionths of [`Cpus`].
    cpus: i64,
    /// What is still to come, each in the order of time.
    launches: &'a [Attempt],
    ends: &'a [End],
    executor_changes: std::vec::IntoIter<(Ms, ExecutorId, i64)>,

    now: Ms,
    owners: IdVec<TaskSetId, (JobId, i64)>,
    free_cores: IdVec<ExecutorId, i64>,
    executors: i64,
    executors_with_a_slot: i64,
    busy_cores: Cpus,

    pub(super) clocks: Clocks,
    /// What one core held all along would have been charged.
    per_core: Busy<f64>,
    jobs: IdVec<JobId, Holder>,
    task_sets: IdVec<TaskSetId, Holder>,
}

impl<'a> Occupancy<'a> {
    pub(super) fn new(model: &Model, trace: &'a Trace, ends: &'a [End], cpus: Cpus) -> Self {
        let mut changes = Vec::new();
        for (id, executor) in trace.executors.entries().filter(|(_, executor)| Cpus::whole(executor.cores) >= cpus) {
            // One that drains takes no more tasks from `leaves` on, though it stays a while.
            let leaves = model.cluster.executors[executor.place].leaves;
            let closes = leaves.into_iter().chain(executor.left.map(|(time, _)| time)).min();
            changes.push((executor.joined, id, 1));
            changes.extend(closes.map(|time| (time, id, -1)));
        }
        changes.sort_unstable();
        Self {
            trace,
            cpus: cpus.0 as i64,
            launches: &trace.tasks,
            ends,
            executor_changes: changes.into_iter(),
            now: 0,
            owners: trace.task_sets.map(|set| (set.job, trace.stages[set.stage].task_cpus.0 as i64)),
            free_cores: trace.executors.map(|_| 0),
            executors: 0,
            executors_with_a_slot: 0,
            busy_cores: Cpus(0),
            clocks: Clocks::default(),
            per_core: Busy::default(),
            jobs: trace.jobs.map(|_| Holder::default()),
            task_sets: trace.task_sets.map(|_| Holder::default()),
        }
    }

    pub(super) fn job_charge(&self, job: JobId) -> Busy<f64> {
        self.jobs[job].charge(self.per_core)
    }

    pub(super) fn task_set_charge(&self, set: TaskSetId) -> Busy<f64> {
        self.task_sets[set].charge(self.per_core)
    }

    /// `time` must not be before an earlier call's.
    pub(super) fn run_until(&mut self, time: Ms) {
        while let Some(&(at, executor, sign)) = self.executor_changes.as_slice().first().filter(|next| next.0 < time) {
            self.executor_changes.next();
            self.run_tasks_until(at);
            self.executors += sign;
            self.free(executor, sign * Cpus::whole(self.trace.executors[executor].cores).0 as i64);
        }
        self.run_tasks_until(time);
    }

    /// The order within one instant does not matter, since no time passes in it.
    fn run_tasks_until(&mut self, time: Ms) {
        loop {
            let launch = self.launches.first().map_or(Ms::MAX, |attempt| attempt.launch);
            let next = launch.min(self.ends.first().map_or(Ms::MAX, |end| end.time));
            self.tick(next.min(time));
            if next >= time {
                return;
            }
            while let [end, rest @ ..] = self.ends
                && end.time == next
            {
                self.ends = rest;
                self.hold(end.task_set, end.executor, -1);
            }
            while let [attempt, rest @ ..] = self.launches
                && attempt.launch == next
            {
                self.launches = rest;
                self.hold(attempt.task_set, attempt.executor, 1);
            }
        }
    }

    fn tick(&mut self, time: Ms) {
        let passed = time - std::mem::replace(&mut self.now, time);
        if self.executors == 0 {
            self.clocks.no_executor += passed;
        } else if self.busy_cores == Cpus(0) {
            self.clocks.idle += passed;
        } else if self.executors_with_a_slot > 0 {
            self.clocks.busy.free += passed;
            self.per_core.free += passed as f64 / self.busy_cores.amount();
        } else {
            self.clocks.busy.full += passed;
            self.per_core.full += passed as f64 / self.busy_cores.amount();
        }
    }

    fn hold(&mut self, task_set: TaskSetId, executor: ExecutorId, sign: i64) {
        let (job, cpus) = self.owners[task_set];
        let cores = sign * cpus;
        self.busy_cores.0 = self.busy_cores.0.wrapping_add_signed(cores);
        self.free(executor, -cores);
        let amount = cores as f64 / Cpus::ONE.0 as f64;
        self.jobs[job].change(amount, self.per_core);
        self.task_sets[task_set].change(amount, self.per_core);
    }

    fn free(&mut self, executor: ExecutorId, cores: i64) {
        let free = &mut self.free_cores[executor];
        self.executors_with_a_slot += i64::from(*free + cores >= self.cpus) - i64::from(*free >= self.cpus);
        *free += cores;
    }
}
