//! The executors at work: how long each attempt runs, how it ends, and what it leaves in the cache. It never knows why
//! a task was placed where it was.
//!
//! An attempt's time is fixed at its launch, unless the model has demands: then `shared` decides when its work is done.
//! The rest of the engine learns of an end only from [`Execution::end_next_task`], and of blocks by message.

mod known_work;
mod shared;
mod storage;
mod wheel;
mod work;

use std::collections::VecDeque;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use stagesim_model::{HostId, IdVec, Key, Model, Ms, RddId, ShuffleId, limits};

use self::known_work::KnownWork;
pub(crate) use self::shared::{ByResource, Load, prices};
use self::shared::{FixedPlan, SharedExecution, Surroundings};
use self::storage::Storage;
use self::wheel::Wheel;
use self::work::Work;
use crate::lineage::Block;
use crate::messages::*;
use crate::prefetch::prefetch;
use crate::trace::{ExecutorId, Outcome, TaskId, TaskSetId};

#[derive(Clone, Default)]
pub(crate) struct Execution {
    model: Arc<Model>,
    executors: IdVec<ExecutorId, Executor>,
    storage: Storage,
    shared: Option<Box<SharedExecution>>,
    /// Until then, the shuffles that a submitted stage reads past no cache are all there.
    has_lost_output: bool,
    ends: Wheel,
    /// How each attempt will end. `None` once it has, which voids its entries in `ends`.
    outcomes: IdVec<TaskId, Option<Outcome>>,
    /// The shuffle that each coming fetch failure names.
    missing_inputs: FxHashMap<TaskId, ShuffleId>,
    /// What running tasks will leave in the cache.
    to_cache: FxHashMap<TaskId, (ExecutorId, Vec<Block>)>,
    work: Work,
    known_work: IdVec<RddId, Option<KnownWork>>,
    /// Launches so far, of the partitions whose first ones fail or stall.
    launches: FxHashMap<Block, u32>,
    /// When a stage's warm-up is over on each executor.
    stage_warm_at: FxHashMap<TaskSetId, FxHashMap<ExecutorId, Ms>>,
    /// When the driver has sent every task so far: the millisecond, and microseconds past it.
    all_sent_at: (Ms, u64),
    /// The latest launches, in order, with when each reaches its executor.
    in_transit: VecDeque<(TaskId, Ms)>,
    /// Only speculation looks at it.
    reports_progress: bool,
}

#[derive(Clone)]
struct Executor {
    slowdown: f64,
    warm_up: Ms,
    warm_at: Option<Ms>,
}

impl Execution {
    pub(crate) fn new(model: Arc<Model>) -> Self {
        Self {
            storage: Storage::new(&model.workload),
            shared: SharedExecution::new(&model),
            known_work: model.workload.rdds.map(|_| None),
            reports_progress: model.conf.flag(Key::Speculation),
            model,
            ..Self::default()
        }
    }

    pub(crate) fn executor_added(&mut self, executor: &ExecutorInfo) {
        let spec = &self.model.cluster.executors[executor.place];
        let warm_up = spec.warm_up.unwrap_or(self.model.costs.executor_warm_up);
        self.executors.push(Executor { slowdown: spec.slowdown, warm_up, warm_at: None });
        if let Some(shared) = &mut self.shared {
            shared.executor_added(executor.machine);
        }
    }

    pub(crate) fn executor_removed(&mut self, executor: ExecutorId, now: Ms, outbox: &mut Outbox) {
        if let Some(shared) = &mut self.shared {
            shared.executor_removed(executor, now, &mut Surroundings { storage: &mut self.storage, outbox });
        }
        self.storage.remove_executor(executor);
    }

    pub(crate) fn receive(&mut self, request: ExecutionRequest, now: Ms, outbox: &mut Outbox) {
        match request {
            ExecutionRequest::Kill(task) => {
                *self.outcomes[task].as_mut().expect("only a running attempt is killed") = Outcome::Killed;
                self.ends.push(now, now, task);
            }
            ExecutionRequest::Lost(task) => {
                self.outcomes[task] = None;
                self.to_cache.remove(&task);
            }
            ExecutionRequest::ShuffleReadable(shuffle, is_readable) => {
                self.storage.is_readable[shuffle] = is_readable;
                self.has_lost_output |= !is_readable;
            }
            ExecutionRequest::TaskSetDone(task_set) => {
                self.stage_warm_at.remove(&task_set);
                self.shared.iter().for_each(|shared| shared.task_set_done(task_set, outbox));
            }
        }
    }

    /// Ends the attempt that is due first, if that is no later than `last_time`. Those of one instant end by id.
    pub(crate) fn end_next_task(&mut self, last_time: Ms, outbox: &mut Outbox) -> Option<(Ms, TaskResult)> {
        loop {
            if let Some(shared) = &mut self.shared {
                shared.run(last_time, &mut self.ends, &mut Surroundings { storage: &mut self.storage, outbox });
            }
            let (time, task) = self.ends.pop_until(last_time)?;
            let Some(outcome) = self.outcomes[task].take() else { continue };
            if let Some(shared) = &mut self.shared {
                shared.task_ended(task, time, &mut Surroundings { storage: &mut self.storage, outbox });
            }
            if !self.to_cache.is_empty()
                && let (Some((executor, blocks)), Outcome::Success) = (self.to_cache.remove(&task), outcome)
            {
                // Parents first, as they were computed.
                for block in blocks.into_iter().rev() {
                    let around = &mut Surroundings { storage: &mut self.storage, outbox };
                    if self.shared.as_mut().is_some_and(|shared| !shared.store(block, task, executor, around)) {
                        continue;
                    }
                    self.storage.store(block, executor);
                    outbox.push_back(Message::ToApplication(ApplicationInput::BlockStored(block, executor)));
                }
            }
            let missing_input = if outcome == Outcome::FetchFailed { self.missing_inputs.remove(&task) } else { None };
            return Some((time, TaskResult { task, outcome, missing_input }));
        }
    }

    /// No attempt ends before this. `Ms::MAX` if none runs.
    pub(crate) fn first_time(&self) -> Ms {
        self.shared.as_ref().map_or(Ms::MAX, |shared| shared.first_time()).min(self.ends.first_time())
    }

    /// Whether its tasks' times depend on what runs beside them.
    pub(crate) fn has_demands(&self) -> bool {
        self.shared.is_some()
    }

    /// The machines whose tasks have changed at this instant. Whoever runs several applications must give each of those
    /// its prices before the clock moves, or they are set as if no other application were there.
    pub(crate) fn changed_machines(&self) -> &[HostId] {
        self.shared.as_ref().map_or(&[], |shared| shared.changed_hosts())
    }

    /// Appends what its tasks on the machine demand. [`Self::set_prices`] must follow, unless it says false.
    pub(crate) fn add_loads(&mut self, machine: HostId, now: Ms, loads: &mut Vec<Load>, outbox: &mut Outbox) -> bool {
        let around = &mut Surroundings { storage: &mut self.storage, outbox };
        self.shared.as_mut().is_some_and(|shared| shared.add_loads_at(machine, now, loads, around))
    }

    pub(crate) fn set_prices(&mut self, machine: HostId, prices: ByResource, outbox: &mut Outbox) {
        if let Some(shared) = &mut self.shared {
            shared.set_joint_prices(machine, prices, outbox);
        }
    }

    pub(crate) fn upcoming_ends<const N: usize>(&self) -> Option<[TaskId; N]> {
        self.ends.upcoming()
    }

    pub(crate) fn prefetch(&self, task: TaskId, executor: ExecutorId) {
        prefetch(&self.outcomes[task]);
        prefetch(&self.executors[executor]);
    }

    pub(crate) fn launch(&mut self, launch: &TaskDescription, now: Ms, outbox: &mut Outbox) -> TaskPlan {
        debug_assert_eq!(launch.task, self.outcomes.next_id(), "attempts are launched in the order of their ids");
        let TaskDescription { task, block, locality, .. } = *launch;
        if let Some(shared) = &mut self.shared {
            shared.move_clock(now, &mut Surroundings { storage: &mut self.storage, outbox });
        }
        let workload = &self.model.workload;
        let known = self.known_work[block.rdd].get_or_insert_with(|| KnownWork::of(block.rdd, workload));
        let (stage_warm_up, known) = (known.warm_up, known.at(block.partition, locality));
        let known = known.filter(|_| !self.has_lost_output);
        let (work, penalty) =
            known.map_or_else(|| self.work.measure(block, locality, workload, &self.storage), |work| (work, 0));

        let sent = if self.model.costs.launch_delay_us == 0 { now } else { self.send(task, now) };
        let executor = &mut self.executors[launch.executor];
        let mut start = sent.max(*executor.warm_at.get_or_insert(sent + executor.warm_up));
        if stage_warm_up > 0 {
            let warm_at = self.stage_warm_at.entry(launch.task_set).or_default();
            start = start.max(*warm_at.entry(launch.executor).or_insert(sent + stage_warm_up));
        }
        let computing = if executor.slowdown == 1.0 { work } else { (work as f64 * executor.slowdown).round() as Ms };
        let remote = penalty.saturating_add(*self.model.costs.locality_penalty.at(locality));
        let full = (start - sent).saturating_add(computing.max(1)).saturating_add(remote);
        let (outcome, duration) = if known.is_some() { (Outcome::Success, full) } else { self.outcome(launch, full) };

        let finish = sent.saturating_add(duration);
        self.outcomes.push(Some(outcome));
        let rdd = &self.model.workload.rdds[block.rdd];
        if let Some(shared) = &mut self.shared {
            let is_timed = outcome == Outcome::FetchFailed || (outcome == Outcome::Failed && rdd.fail_after.is_some());
            let work = if is_timed { full } else { duration } - (start - sent);
            let plan = FixedPlan { start, work, slowdown: self.executors[launch.executor].slowdown, is_timed };
            shared.launch(launch, (outcome != Outcome::FetchFailed).then_some(plan), &self.storage);
            if is_timed {
                self.ends.push(now, finish, task);
            }
        } else {
            self.ends.push(now, finish, task);
        }
        if finish > limits::TIME {
            let fix =
                format!("lower the costs of `{}` and its parents: work counts once for each path to it", rdd.name);
            outbox.push_back(Message::limit_passed(limits::TIME, "ms of simulated time", &fix));
        }
        if self.reports_progress && rdd.records.at(block.partition) > 0 {
            let rate = rdd.records.at(block.partition) as f64 / ((finish - now) as f64 / 1000.0);
            outbox.push_back(Message::ToApplication(ApplicationInput::TaskProgress(task, rate)));
        }
        let capped = |ms: Ms| u32::try_from(ms).unwrap_or(u32::MAX);
        TaskPlan { finish, driver_ms: capped(sent - now), remote_ms: capped(remote) }
    }

    /// The attempts from this one on have not reached their executors yet.
    pub(crate) fn first_launching(&mut self, now: Ms) -> TaskId {
        self.forget_arrivals(now);
        self.in_transit.front().map_or(self.outcomes.next_id(), |(task, _)| *task)
    }

    fn forget_arrivals(&mut self, now: Ms) {
        while self.in_transit.pop_front_if(|(_, arrival)| *arrival <= now).is_some() {}
    }

    /// When the task reaches its executor.
    fn send(&mut self, task: TaskId, now: Ms) -> Ms {
        let (ms, us) = self.all_sent_at.max((now, 0));
        let us = us.saturating_add(self.model.costs.launch_delay_us);
        self.all_sent_at = ((ms + us / 1000).min(limits::TIME), us % 1000);
        self.forget_arrivals(now);
        self.in_transit.push_back((task, self.all_sent_at.0));
        self.all_sent_at.0
    }

    /// How a task whose work has just been measured ends, and after how long.
    #[inline(never)]
    fn outcome(&mut self, launch: &TaskDescription, full: Ms) -> (Outcome, Ms) {
        let (block, workload) = (launch.block, &self.model.workload);
        if self.work.lacks_input {
            self.missing_inputs.insert(launch.task, Work::first_missing_input(block, workload, &self.storage));
            return (Outcome::FetchFailed, self.model.costs.fetch_retry.max(1));
        }
        if !self.work.to_cache.is_empty() {
            self.to_cache.insert(launch.task, (launch.executor, self.work.to_cache.clone()));
        }
        let rdd = &workload.rdds[block.rdd];
        let (failures, stall) = (rdd.failures.at(block.partition), rdd.stall.at(block.partition));
        if failures == 0 && stall == 0 {
            return (Outcome::Success, full);
        }
        let launches = *self.launches.entry(block).and_modify(|launches| *launches += 1).or_insert(1);
        let full = if launches == 1 { full.saturating_add(stall) } else { full };
        if launches > failures {
            return (Outcome::Success, full);
        }
        (Outcome::Failed, rdd.fail_after.as_ref().map_or(full, |after| after.at(block.partition).max(1)))
    }
}
