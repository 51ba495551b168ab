//! Spark's driver. It is told the time and what happened, and answers with messages. It never knows how long a task
//! will take, and it can wait for executors for ever.

mod block_manager_master;
mod context;
mod dag_scheduler;
mod endless_jobs;
mod executor_allocation_manager;
mod health_tracker;
mod job_clock;
mod map_output_tracker;
mod policy;
mod pools;
mod resource_profile_manager;
mod scheduler_backend;
mod task_scheduler;
mod task_set_manager;
mod user_program;

use std::collections::VecDeque;
use std::sync::Arc;

use stagesim_model::{Cpus, Key, Model, Ms, Problem};

use self::context::{Context, DagEvent, ListenerEvent, Queues};
use self::dag_scheduler::DagScheduler;
use self::executor_allocation_manager::ExecutorAllocationManager;
use self::job_clock::JobClock;
use self::map_output_tracker::MapOutputTracker;
pub use self::policy::hosted::{HostedPolicy, Hosting};
pub use self::policy::{Catalogue, Policies, Policy, Rank};
use self::pools::Pools;
pub use self::pools::cluster_view::{ClusterView, ComingJob};
pub use self::pools::stage_view::StageView;
pub use self::pools::view::{Child, Claimant};
use self::task_scheduler::TaskScheduler;
use self::user_program::UserProgram;
use crate::messages::*;
use crate::options::Options;
use crate::prefetch::prefetch;
use crate::rounds::{Rounds, Window};
use crate::trace::{Departure, ExecutorId, JobId, TaskId, TaskSetId};

/// How far [`Application::proceed`] got.
#[derive(PartialEq, Eq)]
pub(crate) enum Progress {
    EventHandled,
    /// An offer round waits for an agent.
    AwaitsChoice,
    /// It goes on at the same instant, once its messages are delivered and the cluster manager has answered.
    AwaitsReply,
}

#[derive(Clone)]
pub(crate) struct Application {
    model: Arc<Model>,
    queues: Queues,
    program: UserProgram,
    dag: DagScheduler,
    scheduler: TaskScheduler,
    allocation: Option<ExecutorAllocationManager>,
}

impl Application {
    pub(crate) fn new(
        model: Arc<Model>,
        policies: &Policies,
        options: Options,
        outbox: &mut Outbox,
    ) -> Result<Self, Problem> {
        let scheduler = TaskScheduler::new(&model, policies, options.declines)?;
        let mut queues = Queues { dag_events: VecDeque::new(), listener_bus: model.is_dynamic().then(Vec::new) };
        let cx = &mut Context { model: &model, now: 0, queues: &mut queues, outbox };
        let allocation = model.is_dynamic().then(|| ExecutorAllocationManager::new(&scheduler.profiles, cx));
        let (program, dag) = (UserProgram::new(cx), DagScheduler::new(&model));
        Ok(Self { model, queues, program, dag, scheduler, allocation })
    }

    /// For before its first event: on a shared cluster, an executor may be taken away whatever the model says.
    pub(crate) fn expect_losses(&mut self) {
        self.dag.map_outputs = MapOutputTracker::new(&self.model, true);
    }

    /// By [`Tick`].
    pub(crate) fn tick_intervals(model: &Model) -> [Ms; 3] {
        let allocation = executor_allocation_manager::INTERVAL;
        [model.conf.time(Key::SpeculationInterval), model.conf.time(Key::ReviveInterval), allocation]
    }

    pub(crate) fn receive(&mut self, input: ApplicationInput) {
        match input {
            ApplicationInput::Decommission(executor) => self.scheduler.decommission(executor),
            ApplicationInput::BlockStored(block, executor) => self.dag.blocks.store(block, executor),
            ApplicationInput::BlockDropped(block, executor) => self.dag.blocks.remove(block, executor),
            ApplicationInput::TaskProgress(task, rate) => self.scheduler.task_progress(task, rate),
        }
    }

    pub(crate) fn task_ended(&mut self, result: TaskResult) {
        self.scheduler.status_update(result);
    }

    pub(crate) fn executor_added(&mut self, executor: &ExecutorInfo, now: Ms, outbox: &mut Outbox) {
        let cx = &mut Context { model: &self.model, now, queues: &mut self.queues, outbox };
        cx.announce(|| ListenerEvent::ExecutorAdded(executor.id, executor.profile));
        self.scheduler.executor_added(executor, &self.model);
    }

    /// No executor has reported the start of the attempts from `first_launching` on.
    pub(crate) fn executor_removed(
        &mut self,
        executor: ExecutorId,
        how: Departure,
        first_launching: TaskId,
        now: Ms,
        outbox: &mut Outbox,
    ) {
        let cx = &mut Context { model: &self.model, now, queues: &mut self.queues, outbox };
        self.dag.blocks.remove_executor(executor);
        let loses_output = how != Departure::Drained && self.dag.map_outputs.can_be_lost();
        // A task that was still on its way cannot have caused a crash (`TaskInfo.launching`).
        let is_to_blame = |task| how == Departure::Crashed && task < first_launching;
        self.scheduler.executor_lost(executor, loses_output, is_to_blame, cx);
        if loses_output {
            self.dag.map_outputs.strand(executor, cx);
            cx.post(DagEvent::ExecutorLost(executor));
        }
        cx.announce(|| ListenerEvent::ExecutorRemoved(executor, self.scheduler.executors.profile(executor)));
    }

    pub(crate) fn timer_fired(&mut self, timer: DriverTimer, now: Ms, outbox: &mut Outbox) {
        let cx = &mut Context { model: &self.model, now, queues: &mut self.queues, outbox };
        match timer {
            DriverTimer::Resubmit(task) => cx.post(DagEvent::Resubmit(task)),
            DriverTimer::RetryBarrierJob(job) if self.dag.is_deferred(job) => cx.post(DagEvent::JobSubmitted(job)),
            DriverTimer::RetryBarrierJob(_) => {}
            DriverTimer::Prepared(set) => self.scheduler.submit_tasks(set, cx),
            DriverTimer::Merged(stage, task) => cx.post(DagEvent::Merged(stage, task)),
            DriverTimer::WrappedUp(job) => self.program.end(job, cx),
            DriverTimer::Submit(_) if self.program.has_stopped => {}
            DriverTimer::Submit(spec) => {
                self.scheduler.pools.add_job(spec, now);
                self.dag.submit_job(spec, cx);
                self.program.submitted(spec, cx);
            }
            DriverTimer::Cancel(position) => self.program.cancel(position, cx),
            DriverTimer::Timeout(job) => cx.post(DagEvent::CancelJob(job)),
            DriverTimer::AbortUnschedulable(set) => self.scheduler.abort_if_still_unschedulable(set, cx),
            DriverTimer::Tick(Tick::Speculate) => self.scheduler.check_speculatable_tasks(cx),
            DriverTimer::Tick(Tick::Revive) => self.scheduler.revive_tick(),
            DriverTimer::Tick(Tick::Allocate) => {
                if let Some(allocation) = &mut self.allocation {
                    allocation.schedule(&mut self.scheduler.executors, &self.dag.blocks, cx);
                }
            }
        }
    }

    /// Does what the current event has left to do, the most urgent first. Spark leaves this order to its threads.
    ///
    /// An offer round is only ever asked for elsewhere, and held here. That is why a run can stop in any of them.
    pub(crate) fn proceed(&mut self, now: Ms, outbox: &mut Outbox) -> Progress {
        let cx = &mut Context { model: &self.model, now, queues: &mut self.queues, outbox };
        let (dag, scheduler) = (&mut self.dag, &mut self.scheduler);
        loop {
            if scheduler.is_offer_due() {
                if !scheduler.is_steered() {
                    scheduler.make_offers(cx);
                } else if !scheduler.make_steered_offers(cx) {
                    return Progress::AwaitsChoice;
                }
            }
            if let Some(result) = scheduler.unhandled_result.take() {
                match scheduler.handle_result(result, cx) {
                    // With nothing ahead of it, a success need not go through the DAG scheduler's queue.
                    Some(task) if cx.queues.dag_events.is_empty() => dag.task_succeeded(task, scheduler, cx),
                    task => cx.queues.dag_events.extend(task.map(DagEvent::Succeeded)),
                }
            } else if dag.has_work(cx) {
                dag.work(scheduler, &mut self.program, cx);
            }
            if !scheduler.is_offer_due() && !dag.has_work(cx) {
                break;
            }
        }
        if let Some(executor) = scheduler.drained.take() {
            cx.send(Message::ToClusterManager(ClusterRequest::Drained(executor)));
            return Progress::AwaitsReply;
        }
        scheduler.event_handled(cx);
        if let Some(allocation) = &mut self.allocation {
            allocation.listen(&scheduler.profiles, cx);
        }
        if self.program.has_only_endless_jobs_left() && self.cancel_endless_jobs(now, outbox) {
            return Progress::AwaitsReply;
        }
        Progress::EventHandled
    }

    /// The run is over.
    pub(crate) fn stop(&mut self, now: Ms, outbox: &mut Outbox) {
        self.scheduler.stop(&mut Context { model: &self.model, now, queues: &mut self.queues, outbox });
    }

    pub(crate) fn reserve(&mut self, attempts: usize) {
        self.scheduler.attempts.reserve(attempts);
    }

    /// Until then, its records stay in the processor's cache, and prefetching only costs.
    pub(crate) fn outgrows_cache(&self) -> bool {
        self.scheduler.running_tasks >= 2_000 || self.scheduler.live.len() >= 200
    }

    /// For the next four attempts to end. Each step reads what the one above it fetched at the last end.
    pub(crate) fn prefetch(&self, tasks: [TaskId; 4]) {
        let [first, second, third, fourth] = tasks.map(|task| &self.scheduler.attempts[task]);
        prefetch(fourth);
        self.scheduler.prefetch_task_set(third);
        self.scheduler.prefetch_task(second).inspect(|set| self.dag.prefetch_stage(set.spec.stage));
        if let Some(set) = self.scheduler.live_set(first.task_set) {
            self.dag.prefetch_partition(set.spec.stage, set.task(first.index).partition);
        }
    }

    /// From now on an agent decides, among at most so many task sets at a time. Only before the first event.
    pub(crate) fn steer(&mut self, most_choices: usize) {
        self.scheduler.steer(most_choices);
    }

    /// Empty unless an offer round waits for the agent.
    pub(crate) fn choices(&self) -> &[TaskSetId] {
        self.scheduler.choices()
    }

    pub(crate) fn choose(&mut self, task_set: TaskSetId, cores: Cpus) {
        self.scheduler.choose(task_set, cores);
    }

    pub(crate) fn job_clock(&self) -> JobClock {
        self.program.clock
    }

    pub(crate) fn pools(&self) -> &Pools {
        &self.scheduler.pools
    }

    pub(crate) fn watch_offers(&mut self, window: Window) {
        self.scheduler.watch_offers(window);
    }

    pub(crate) fn is_watching(&self) -> bool {
        self.scheduler.is_watching()
    }

    pub(crate) fn take_rounds(&mut self) -> Rounds {
        self.scheduler.take_rounds()
    }

    /// Every job has ended, and nothing runs.
    pub(crate) fn is_done(&self) -> bool {
        self.program.is_done() && self.scheduler.running_tasks == 0
    }

    pub(crate) fn has_ended(&self, job: JobId) -> bool {
        self.program.has_ended(job)
    }

    /// The work of offer rounds that launched nothing and must be tried again, since the last other event.
    pub(crate) fn fruitless_retries(&self) -> u64 {
        self.scheduler.fruitless_retries
    }

    /// What it waits for.
    pub(crate) fn explain_wait(&self) -> Problem {
        self.explain_endless_wait()
            .or_else(|| self.scheduler.explain_wait(&self.model))
            .unwrap_or_else(|| self.dag.explain_wait(&self.model))
    }
}
