//! The event loop: task ends, and one `match` of everything else that can move the simulation.

use stagesim_model::units::show_duration;
use stagesim_model::{Model, Ms, PlaceId, Problem, limits};

use crate::agenda::{DriverTimer, Event, Tick};
use crate::allocation::{Allocation, Heard};
use crate::backend::Places;
use crate::dag::{DagEvent, DagScheduler};
use crate::driver::Driver;
use crate::lookahead::look_ahead;
use crate::scheduler::TaskScheduler;
use crate::world::World;
use crate::{Departure, ExecutorId, JobId, Options, Policies, TaskId, Trace};

/// How much work may go into offer rounds that only repeat in hope, with no event between them.
const RETRY_BUDGET: u64 = 1_000_000;

/// A run of a checked model, one event at a time.
pub struct Simulation<'m> {
    world: World<'m>,
    driver: Driver,
    dag: DagScheduler,
    scheduler: TaskScheduler<'m>,
    places: Places,
    allocation: Option<Allocation>,
    /// The time of the last event that was no revive tick.
    last_event: Ms,
}

impl<'m> Simulation<'m> {
    pub fn new(model: &'m Model, policies: &'m Policies, options: Options) -> Result<Self, Problem> {
        let scheduler = TaskScheduler::new(model, policies, options.declines)?;
        let mut world = World::new(model);
        let mut places = Places::new(&mut world);
        let allocation = model.is_dynamic().then(|| Allocation::new(&mut places, &mut world));
        Ok(Self {
            driver: Driver::new(&mut world),
            dag: DagScheduler::new(model),
            scheduler,
            places,
            allocation,
            last_event: 0,
            world,
        })
    }

    pub fn now(&self) -> Ms {
        self.world.now
    }

    /// What has happened so far. A running attempt has its planned finish, and an unfinished job its submission's.
    pub fn trace(&self) -> &Trace {
        &self.world.trace
    }

    pub fn has_ended(&self, job: JobId) -> bool {
        self.driver.has_ended(job)
    }

    /// Takes the remaining steps.
    pub fn finish(mut self) -> Result<Trace, Problem> {
        self.world.reserve_attempts();
        while self.step()? {}
        self.scheduler.stop(&mut self.world);
        Ok(self.world.trace)
    }

    /// Handles the next event in full. False if the run is over: every job has ended, and nothing runs.
    #[inline(always)]
    pub fn step(&mut self) -> Result<bool, Problem> {
        if let Some(refusal) = &self.world.refusal {
            return Err(refusal.clone());
        }
        if self.driver.is_done() && self.scheduler.running_tasks() == 0 {
            return Ok(false);
        }
        // Nearly every event is a task end, so those have a short way of their own.
        while let Some((time, task)) = self.world.agenda.pop_task_end() {
            if self.world.is_running(task) {
                self.check_hope()?;
                self.world.now = time;
                look_ahead(&self.dag, &self.scheduler, &mut self.world);
                self.end_task(task);
                self.wind_up(false);
                return Ok(true);
            }
        }
        self.take_other_event().map(|()| true)
    }

    #[inline]
    fn check_hope(&self) -> Result<(), Problem> {
        if self.scheduler.hopeful_retries() <= RETRY_BUDGET { Ok(()) } else { Err(self.explain_stall()) }
    }

    #[inline(never)]
    fn take_other_event(&mut self) -> Result<(), Problem> {
        let (time, event) = self.world.agenda.pop_other().ok_or_else(|| self.explain_stall())?;
        self.check_hope()?;
        self.world.now = time;
        if time > limits::TIME {
            self.world.refuse("ms of simulated time", limits::TIME, "shorten the waits, gaps or delays");
        } else {
            self.handle(event);
            self.wind_up(event == Event::Tick(Tick::Revive));
        }
        Ok(())
    }

    #[inline(always)]
    fn wind_up(&mut self, was_revive_tick: bool) {
        if !self.world.dag_events.is_empty() {
            self.settle();
        }
        if !was_revive_tick {
            self.last_event = self.world.now;
            self.scheduler.expect_tick(&mut self.world);
        }
        if let Some(allocation) = &mut self.allocation {
            allocation.listen(&mut self.places, &mut self.world);
        }
    }

    fn handle(&mut self, event: Event) {
        let world = &mut self.world;
        match event {
            Event::Join(place) => self.join(place),
            Event::Leave(place) => self.leave(place),
            Event::Release(place) => {
                if let Some(executor) = world.executors.in_place(place) {
                    self.remove(executor, Departure::Released);
                    self.places.vacate(place, &mut self.world);
                }
            }
            Event::Driver(DriverTimer::Resubmit(task)) => world.dag_events.push_back(DagEvent::Resubmit(task)),
            Event::Driver(DriverTimer::RetryBarrierJob(job)) => {
                world.dag_events.extend(self.dag.is_deferred(job).then_some(DagEvent::JobSubmitted(job)));
            }
            Event::Driver(DriverTimer::Prepared(set)) => self.scheduler.admit(set, world),
            Event::Driver(DriverTimer::Merged(stage, task)) => {
                world.dag_events.push_back(DagEvent::Merged(stage, task))
            }
            Event::Driver(DriverTimer::WrappedUp(job)) => self.driver.end(job, world),
            Event::Submit(spec) => {
                self.scheduler.pools.add_job(spec, world.now);
                self.driver.submit(spec, world);
            }
            Event::Cancel(position) => self.driver.cancel(position, world),
            Event::Timeout(job) => world.dag_events.push_back(DagEvent::CancelJob(job)),
            Event::Tick(Tick::Speculate) => self.scheduler.check_speculation(world),
            Event::Tick(Tick::Revive) => self.scheduler.revive_tick(world),
            Event::GiveUp(set) => self.scheduler.give_up(set, world),
            Event::Tick(Tick::Allocate) => {
                if let Some(allocation) = &mut self.allocation {
                    allocation.tick(&mut self.places, world);
                }
            }
        }
    }

    /// Empties the DAG scheduler's queue. What an event leaves to do is done before the next is taken.
    #[inline(never)]
    fn settle(&mut self) {
        while let Some(event) = self.world.dag_events.pop_front() {
            self.dag.handle(event, &mut self.scheduler, &mut self.world);
            if !self.dag.outbox.is_empty() {
                self.empty_outbox(matches!(event, DagEvent::JobSubmitted(_)));
            }
        }
    }

    #[inline(never)]
    fn empty_outbox(&mut self, is_new_job: bool) {
        let (outbox, world) = (&mut self.dag.outbox, &mut self.world);
        for (job, failure, by) in outbox.ended_jobs.drain(..) {
            self.driver.job_done(job, failure, by, world);
        }
        if !is_new_job {
            outbox.task_sets.sort_by_key(|set| set.spec.stage);
        }
        for new in outbox.task_sets.drain(..) {
            let delay = world.model.workload.rdds[new.spec.rdd].stage_delay.unwrap_or(world.model.costs.stage_delay);
            let set = self.scheduler.prepare(new, world);
            match self.driver.prepare_stage(delay, world.now) {
                Some(time) => world.agenda.plan(time, Event::Driver(DriverTimer::Prepared(set))),
                None => self.scheduler.admit(set, world),
            }
        }
        for (stage, partition) in outbox.completed.drain(..) {
            self.scheduler.partition_completed(stage, partition, world);
        }
    }

    #[inline(always)]
    fn end_task(&mut self, task: TaskId) {
        if self.scheduler.task_ended(task, &mut self.world) {
            self.pass_on_success(task);
        }
        let executor = self.world.trace.tasks[task].executor;
        if !self.world.executors.accepts(executor) && self.world.executors.is_idle(executor) {
            self.settle();
            self.remove(executor, Departure::Drained);
        }
    }

    /// With nothing ahead of it, a success need not go through the DAG scheduler's queue.
    #[inline(always)]
    fn pass_on_success(&mut self, task: TaskId) {
        if !self.world.dag_events.is_empty() {
            return self.world.dag_events.push_back(DagEvent::Succeeded(task));
        }
        self.dag.task_succeeded(task, &mut self.scheduler, &mut self.world);
        if !self.dag.outbox.is_empty() {
            self.empty_outbox(false);
        }
    }

    fn join(&mut self, place: PlaceId) {
        if let Some(executor) = self.places.arrive(place, &mut self.world) {
            self.world.announce(Heard::ExecutorAdded(executor));
            self.scheduler.executor_joined(executor, &mut self.world);
        }
    }

    fn leave(&mut self, place: PlaceId) {
        let executors = &mut self.world.executors;
        match (executors.in_place(place), self.world.model.cluster.executors[place].drains) {
            (Some(executor), false) => self.remove(executor, Departure::Lost),
            (Some(executor), true) if executors.is_idle(executor) => self.remove(executor, Departure::Drained),
            (Some(executor), true) => executors.stop_accepting(executor),
            (None, _) => {}
        }
        self.places.close(place, &mut self.world);
    }

    fn remove(&mut self, executor: ExecutorId, how: Departure) {
        let world = &mut self.world;
        world.trace.executors[executor].left = Some((world.now, how));
        world.executors.remove(executor);
        world.cache.remove_executor(executor);
        let loses_output = how != Departure::Drained && world.outputs.can_be_lost();
        self.scheduler.executor_lost(executor, loses_output, world);
        if loses_output {
            world.outputs.strand(executor);
            world.dag_events.push_back(DagEvent::ExecutorLost(executor));
        }
        self.scheduler.revive(world);
        world.announce(Heard::ExecutorRemoved(executor));
    }

    #[cold]
    fn explain_stall(&self) -> Problem {
        let world = &self.world;
        let Problem { cause, fix } = self.scheduler.explain_stall(world).unwrap_or_else(|| {
            let job = self.dag.oldest_active_job().map(|job| &world.model.workload.jobs[world.trace.jobs[job].spec]);
            let name = job.map_or("", |job| &job.name);
            Problem::new(
                format!(
                    "job `{name}` waits for a stage that was aborted for another job, and Spark never submits it again"
                ),
                "give the job a `timeout`, or remove the failures",
            )
        });
        Problem::new(format!("the run can never finish: at {}, {cause}", show_duration(self.last_event)), fix)
    }
}
