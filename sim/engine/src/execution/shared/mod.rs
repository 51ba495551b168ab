//! The second form of execution, for models with demands: tasks share their host's cores, disk and network and their
//! executor's memory, so a task's end moves when its neighbours come and go.
//!
//! A host whose tasks have changed gets its new pace once, when the instant is over. Only its next event is queued.

mod caching;
mod contention;
mod memory_store;
mod task;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use stagesim_model::{Capacity, Heap, HostId, Id, IdVec, Key, Model, Ms, RunningTime, limits};

pub(crate) use self::contention::{ByResource, Load, prices};
use self::memory_store::MemoryStores;
pub(super) use self::task::FixedPlan;
use self::task::{Needs, Overheads, Task};
use super::{storage::Storage, wheel::Wheel, work::Work};
use crate::messages::{ApplicationInput, Machine, Message, Outbox, Record, TaskDescription};
use crate::trace::{ExecutorId, TaskId, TaskSetId, Usage};

const NEVER: Ms = Ms::MAX;

#[derive(Clone, Default)]
pub(super) struct SharedExecution {
    model: Arc<Model>,
    heap: Option<Heap>,
    reports_progress: bool,
    now: Ms,
    /// By [`Machine`], up to the last that had an executor.
    hosts: IdVec<HostId, Host>,
    executors: IdVec<ExecutorId, Executor>,
    stores: MemoryStores,
    /// Each attempt's task set, and its executor while it waits or works there.
    attempts: IdVec<TaskId, (TaskSetId, Option<ExecutorId>)>,
    totals: IdVec<TaskSetId, Totals>,
    /// An entry counts only while it is its host's `next_event`.
    events: BinaryHeap<Reverse<(Ms, HostId)>>,
    /// The hosts that need a new pace.
    changed: Vec<HostId>,
    // Buffers.
    loads: Vec<Load>,
    walker: Work,
}

#[derive(Clone)]
struct Host {
    capacity: Capacity,
    executors: Vec<ExecutorId>,
    /// Its tasks' progress is counted up to then.
    counted_to: Ms,
    /// When the next of its tasks starts to work, or ends.
    next_event: Ms,
    has_changed: bool,
}

#[derive(Clone)]
struct Executor {
    host: HostId,
    /// For the driver to send them, or for a warm-up.
    waiting: Vec<Task>,
    working: Vec<Task>,
    execution_memory: u64,
}

/// Of one task set. Times are rounded only at its end.
#[derive(Clone, Default)]
struct Totals {
    lost: Overheads,
    recompute: f64,
    usage: Usage,
}

/// The parts of execution that both forms use.
pub(super) struct Surroundings<'a> {
    pub storage: &'a mut Storage,
    pub outbox: &'a mut Outbox,
}

impl SharedExecution {
    /// `None` if no RDD has demands.
    pub(super) fn new(model: &Arc<Model>) -> Option<Box<Self>> {
        model.workload.rdds.iter().any(|rdd| rdd.demands.is_some()).then(|| {
            Box::new(Self {
                model: Arc::clone(model),
                heap: Heap::of(&model.conf),
                reports_progress: model.conf.flag(Key::Speculation),
                ..Self::default()
            })
        })
    }

    pub(super) fn executor_added(&mut self, Machine { id: host, capacity }: Machine) {
        while self.hosts.next_id() <= host {
            self.hosts.push(Host {
                capacity,
                executors: Vec::new(),
                counted_to: 0,
                next_event: NEVER,
                has_changed: false,
            });
        }
        self.hosts[host].capacity = capacity;
        let id = self.executors.push(Executor { host, waiting: Vec::new(), working: Vec::new(), execution_memory: 0 });
        self.hosts[host].executors.push(id);
        self.stores.add_executor();
    }

    /// Its tasks stop at once, before the application has heard of their loss.
    pub(super) fn executor_removed(&mut self, id: ExecutorId, now: Ms, around: &mut Surroundings) {
        self.move_clock(now, around);
        let host = self.executors[id].host;
        self.change(host);
        self.hosts[host].executors.retain(|other| *other != id);
        let Executor { waiting, working, .. } = &mut self.executors[id];
        [waiting, working].map(std::mem::take).iter().flatten().for_each(|task| self.retire(task, id));
        self.stores.remove_executor(id, around.storage.blocks_on(id));
    }

    /// An attempt without a plan only holds its core, as one does that cannot fetch its input.
    pub(super) fn launch(&mut self, launch: &TaskDescription, plan: Option<FixedPlan>, storage: &Storage) {
        let now = self.now;
        self.attempts.push((launch.task_set, plan.map(|_| launch.executor)));
        while self.totals.next_id() <= launch.task_set {
            self.totals.push(Totals::default());
        }
        let Some(plan) = plan else { return };
        let needs = Needs::measure(launch, &self.model, storage, &mut self.stores, &mut self.walker);
        self.totals[launch.task_set].usage.cache_misses += needs.cache_misses;
        let host = self.executors[launch.executor].host;
        let mut task = Task::new(launch, now, plan, needs, self.hosts[host].capacity);
        if self.reports_progress {
            task.records = self.model.workload.rdds[launch.block.rdd].records.at(launch.block.partition);
        }
        if plan.start > now {
            self.executors[launch.executor].waiting.push(task);
            self.schedule(host, plan.start.min(self.hosts[host].next_event));
        } else {
            self.change(host);
            self.executors[launch.executor].working.push(task);
        }
    }

    /// The attempt has ended, with its work done or not.
    pub(super) fn task_ended(&mut self, id: TaskId, now: Ms, around: &mut Surroundings) {
        self.move_clock(now, around);
        let Some(executor) = self.attempts[id].1 else { return };
        self.change(self.executors[executor].host);
        let Executor { waiting, working, .. } = &mut self.executors[executor];
        let take = |tasks: &mut Vec<Task>| tasks.iter().position(|task| task.id == id).map(|at| tasks.swap_remove(at));
        let task = take(working).or_else(|| take(waiting)).expect("the attempt is on its executor");
        self.retire(&task, executor);
    }

    pub(super) fn task_set_done(&self, id: TaskSetId, outbox: &mut Outbox) {
        if id < self.totals.next_id() {
            let Totals { lost, recompute, usage } = self.totals[id];
            let [gc, spill, fetch, contention, recompute, spilled_bytes] =
                [lost.gc, lost.spill, lost.fetch, lost.contention, recompute, lost.spilled_bytes].map(nearest);
            let time = RunningTime { compute: 0, gc, spill, fetch, recompute, contention };
            outbox.push_back(Message::Record(Record::Usage(id, Box::new(Usage { time, spilled_bytes, ..usage }))));
        }
    }

    /// Runs until some attempts have done their work, and puts those in `ends`. It stops at `last_time`, and at the
    /// first end that is there already.
    pub(super) fn run(&mut self, last_time: Ms, ends: &mut Wheel, around: &mut Surroundings) {
        loop {
            let until = last_time.min(ends.first_time());
            let first = self.first_time();
            if until.min(first) > self.now && !self.changed.is_empty() {
                self.set_paces(around);
            } else if first > until || first == NEVER {
                return;
            } else if let Some(Reverse((time, host))) = self.events.pop()
                && self.hosts[host].next_event == time
            {
                self.now = time;
                self.end_and_start_tasks(host, ends);
            }
        }
    }

    /// Comes before a launch looks at the cache, since the last instant's tasks may have yet to evict from it.
    pub(super) fn move_clock(&mut self, now: Ms, around: &mut Surroundings) {
        if now > self.now {
            self.set_paces(around);
            self.now = now;
        }
    }

    fn schedule(&mut self, host: HostId, time: Ms) {
        if std::mem::replace(&mut self.hosts[host].next_event, time) != time && time != NEVER {
            self.events.push(Reverse((time, host)));
        }
    }

    /// Comes before any change to what runs or is stored on the host.
    fn change(&mut self, id: HostId) {
        let host = &mut self.hosts[id];
        if !std::mem::replace(&mut host.has_changed, true) {
            self.changed.push(id);
            let elapsed = (self.now - std::mem::replace(&mut host.counted_to, self.now)) as f64;
            for executor in &host.executors {
                self.executors[*executor].working.iter_mut().for_each(|task| task.advance(elapsed));
            }
        }
    }

    fn end_and_start_tasks(&mut self, host: HostId, ends: &mut Wheel) {
        self.change(host);
        self.hosts[host].next_event = NEVER;
        let now = self.now;
        for nth in 0..self.hosts[host].executors.len() {
            let (id, mut at) = (self.hosts[host].executors[nth], 0);
            while let Some(task) = self.executors[id].working.get(at) {
                if task.finish + 0.5 < (now + 1) as f64 {
                    let task = self.executors[id].working.swap_remove(at);
                    self.retire(&task, id);
                    ends.push(now, now, task.id);
                } else {
                    at += 1;
                }
            }
            let Executor { waiting, working, .. } = &mut self.executors[id];
            working.extend(waiting.extract_if(.., |task| task.start <= now));
        }
    }

    /// For a task that has been taken off its executor.
    fn retire(&mut self, task: &Task, executor: ExecutorId) {
        self.attempts[task.id].1 = None;
        self.executors[executor].execution_memory -= task.memory_held;
        let totals = &mut self.totals[task.task_set];
        totals.lost.add(&task.lost, 1.0);
        totals.recompute += task.time_recomputing();
    }

    fn set_paces(&mut self, around: &mut Surroundings) {
        while let Some(host) = self.changed.pop() {
            let mut loads = std::mem::take(&mut self.loads);
            loads.clear();
            self.add_loads(host, &mut loads, around);
            self.set_prices(host, prices(&loads, self.hosts[host].capacity.cores.unwrap_or(1)), around.outbox);
            self.loads = loads;
        }
    }

    pub(super) fn first_time(&self) -> Ms {
        self.events.peek().map_or(NEVER, |Reverse((time, _))| *time)
    }

    pub(super) fn changed_hosts(&self) -> &[HostId] {
        &self.changed
    }

    /// For a host on which something has changed, here or in another application. False if that cannot matter here.
    pub(super) fn add_loads_at(
        &mut self,
        id: HostId,
        now: Ms,
        loads: &mut Vec<Load>,
        around: &mut Surroundings,
    ) -> bool {
        let is_working = |executor: &ExecutorId| !self.executors[*executor].working.is_empty();
        if !self.hosts.get(id.index()).is_some_and(|host| host.has_changed || host.executors.iter().any(is_working)) {
            return false;
        }
        self.move_clock(now, around);
        self.change(id);
        self.add_loads(id, loads, around);
        true
    }

    pub(super) fn set_joint_prices(&mut self, host: HostId, prices: ByResource, outbox: &mut Outbox) {
        let at = self.changed.iter().rposition(|changed| *changed == host).expect("its loads were just taken");
        self.changed.swap_remove(at);
        self.set_prices(host, prices, outbox);
    }

    fn add_loads(&mut self, host: HostId, loads: &mut Vec<Load>, around: &mut Surroundings) {
        for nth in 0..self.hosts[host].executors.len() {
            let executor = self.hosts[host].executors[nth];
            self.divide_memory(executor, around);
            loads.extend(self.executors[executor].working.iter().map(Task::load));
        }
    }

    fn set_prices(&mut self, host: HostId, prices: ByResource, outbox: &mut Outbox) {
        self.hosts[host].has_changed = false;
        let (now, mut first_start, mut first_finish) = (self.now as f64, NEVER, f64::INFINITY);
        for executor in &self.hosts[host].executors {
            let Executor { waiting, working, .. } = &mut self.executors[*executor];
            first_start = waiting.iter().map(|task| task.start).fold(first_start, Ms::min);
            for task in working {
                if task.set_pace(prices, now) && task.records > 0 {
                    let rate = task.records as f64 / ((task.finish - task.launch as f64) / 1000.0);
                    outbox.push_back(Message::ToApplication(ApplicationInput::TaskProgress(task.id, rate)));
                }
                if task.finish < first_finish {
                    first_finish = task.finish;
                }
            }
        }
        let first_finish = if first_finish.is_finite() { nearest(first_finish).min(limits::TIME + 1) } else { NEVER };
        if first_finish == limits::TIME + 1 {
            let fix = "lower the `demands`, or raise the hosts' `capacity`, the executors' memory or `spill_rate`";
            outbox.push_back(Message::limit_passed(limits::TIME, "ms of simulated time", fix));
        }
        self.schedule(host, first_start.min(first_finish).max(self.now + 1));
    }
}

fn nearest(amount: f64) -> u64 {
    (amount + 0.5) as u64
}
