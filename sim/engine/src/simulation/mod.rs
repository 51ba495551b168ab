//! The loop: it owns the clock, delivers the messages of the three parts, and writes the trace.

mod agenda;
mod recorder;
mod shared;

use std::sync::Arc;

use stagesim_model::units::show_duration;
use stagesim_model::{Model, Ms, Problem, limits};

use self::agenda::Agenda;
pub use self::shared::*;
use crate::application::{Application, Policies, Progress};
use crate::cluster_manager::ClusterManager;
use crate::execution::Execution;
use crate::messages::{DriverTimer, ExecutionRequest, Message, Outbox, TaskDescription, Tick, Timer};
use crate::options::Options;
use crate::prefetch::prefetch;
use crate::rounds::{Rounds, Window};
use crate::trace::{JobId, Outcome, TaskId, Trace};

/// How much work may go into offer rounds that launch nothing, with no other event between them, before the run counts
/// as stuck.
const RETRY_BUDGET: u64 = 1_000_000;
/// An endless job's task that has run so long was never meant to end. A fast executor or less data shortens its work.
const AS_GOOD_AS_ENDLESS: Ms = limits::ENDLESS / 1000;
/// Room is made for at most so many attempts in advance: shared and skipped stages can make the estimate far too high.
const MOST_RESERVED: u64 = 5_000_000;

/// How many coming task ends are listed at a time.
const LOOKAHEAD: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Until {
    EventHandled,
    /// The same, for an application that lives on after its last job.
    LateEventHandled,
    End,
}

/// A run of a checked model, one event at a time. A clone goes on by itself, on any thread.
#[derive(Clone)]
pub struct Simulation {
    now: Ms,
    agenda: Agenda,
    outbox: Outbox,
    application: Application,
    cluster_manager: ClusterManager,
    execution: Execution,
    trace: Trace,
    /// The time of the last event that was no revive tick.
    last_event: Ms,
    limit_passed: Option<Problem>,
    /// The attempts that will probably end next, the first one last.
    upcoming: Vec<TaskId>,
    /// No later event is taken, since other applications may act before it.
    horizon: Ms,
}

impl Simulation {
    pub fn new(model: Arc<Model>, policies: &Policies, options: Options) -> Result<Self, Problem> {
        Self::with_executors_from(ClusterManager::new, model, policies, options)
    }

    fn with_executors_from(
        manager: fn(Arc<Model>, &mut Outbox) -> ClusterManager,
        model: Arc<Model>,
        policies: &Policies,
        options: Options,
    ) -> Result<Self, Problem> {
        let mut outbox = Outbox::default();
        let mut simulation = Self {
            now: 0,
            agenda: Agenda::new(Application::tick_intervals(&model)),
            cluster_manager: manager(Arc::clone(&model), &mut outbox),
            application: Application::new(Arc::clone(&model), policies, options, &mut outbox)?,
            execution: Execution::new(Arc::clone(&model)),
            outbox,
            trace: Trace::default(),
            last_event: 0,
            limit_passed: None,
            upcoming: Vec::new(),
            horizon: Ms::MAX,
        };
        let attempts = model.workload.task_estimate().min(MOST_RESERVED) as usize;
        simulation.trace.tasks.reserve(attempts);
        simulation.application.reserve(attempts);
        simulation.deliver();
        Ok(simulation)
    }

    pub fn now(&self) -> Ms {
        self.now
    }

    /// What has happened so far. A running attempt has its planned finish, and an unfinished job its submission's.
    pub fn trace(&self) -> &Trace {
        &self.trace
    }

    pub fn has_ended(&self, job: JobId) -> bool {
        self.application.has_ended(job)
    }

    /// Takes the remaining steps.
    pub fn finish(mut self) -> Result<Trace, Problem> {
        self.run(Until::End)?;
        self.stop();
        Ok(self.trace)
    }

    fn stop(&mut self) {
        self.application.stop(self.now, &mut self.outbox);
        self.deliver();
    }

    /// Handles the next event in full. In an [`Episode`](crate::episode::Episode) it stops where the agent must choose.
    /// False if the run is over: every job has ended, and nothing runs.
    pub fn step(&mut self) -> Result<bool, Problem> {
        self.run(Until::EventHandled)
    }

    pub(crate) fn application(&self) -> &Application {
        &self.application
    }

    pub(crate) fn application_mut(&mut self) -> &mut Application {
        &mut self.application
    }

    /// Records the offer rounds of a window, which changes no decision. Call it before the first step.
    pub fn watch_offers(&mut self, window: Window) {
        self.application.watch_offers(window);
    }

    /// Whether more rounds may be recorded.
    pub fn is_watching(&self) -> bool {
        self.application.is_watching()
    }

    /// Ends the recording.
    pub fn take_rounds(&mut self) -> Rounds {
        self.application.take_rounds()
    }

    /// False if the run is over, or has reached its horizon.
    fn run(&mut self, until: Until) -> Result<bool, Problem> {
        let mut is_within_event = !self.application.choices().is_empty();
        loop {
            if !is_within_event {
                if let Some(problem) = &self.limit_passed {
                    return Err(problem.clone());
                }
                if self.application.is_done() && until != Until::LateEventHandled {
                    return Ok(false);
                }
                is_within_event = self.begin_event()?;
                if !is_within_event && self.limit_passed.is_none() {
                    return Ok(false);
                }
            }
            while is_within_event {
                let progress = self.application.proceed(self.now, &mut self.outbox);
                self.deliver();
                if progress == Progress::AwaitsChoice {
                    return Ok(true);
                }
                is_within_event = progress == Progress::AwaitsReply;
            }
            if matches!(until, Until::EventHandled | Until::LateEventHandled) {
                return Ok(true);
            }
        }
    }

    /// Moves the clock to the next event, and tells the part that it concerns. False if it lies past the horizon,
    /// or past the limit of time.
    fn begin_event(&mut self) -> Result<bool, Problem> {
        if self.application.fruitless_retries() > RETRY_BUDGET {
            return Err(self.explain_stall());
        }
        let last_time = self.agenda.last_time_for_task_ends().map(|last| last.min(self.horizon));
        if let Some((time, result)) = last_time.and_then(|last| self.execution.end_next_task(last, &mut self.outbox)) {
            debug_assert!(time >= self.now, "the clock never goes back");
            if time - self.trace.tasks[result.task].launch >= AS_GOOD_AS_ENDLESS
                && self.application.explain_endless_wait().is_some()
            {
                return Err(self.limit_passed.insert(self.explain_stall()).clone());
            }
            (self.now, self.last_event) = (time, time);
            self.agenda.task_ended(time);
            self.deliver_queue();
            recorder::task_ended(&mut self.trace, time, result.task, result.outcome);
            self.application.task_ended(result);
            if self.application.outgrows_cache() {
                self.prefetch();
            }
            return Ok(true);
        }
        self.fire_timer()
    }

    #[inline(never)]
    fn prefetch(&mut self) {
        if self.upcoming.len() < 4 {
            self.upcoming.clear();
            self.upcoming.extend(self.execution.upcoming_ends::<LOOKAHEAD>().iter().flatten().rev());
        }
        let Some(&[fourth, third, second, first]) = self.upcoming.last_chunk() else { return };
        self.upcoming.pop();
        prefetch(&self.trace.tasks[fourth]);
        let attempt = &self.trace.tasks[third];
        prefetch(&self.trace.task_sets[attempt.task_set].usage.time.compute);
        self.execution.prefetch(third, attempt.executor);
        self.application.prefetch([first, second, third, fourth]);
    }

    #[inline(never)]
    fn fire_timer(&mut self) -> Result<bool, Problem> {
        self.deliver();
        if self.agenda.first_time() > self.horizon {
            return Ok(false);
        }
        // An application may wait for ever. The run is stuck when nothing is left that could end the wait.
        let (time, timer) = self.agenda.pop().ok_or_else(|| self.explain_stall())?;
        self.now = time;
        if timer != Timer::Driver(DriverTimer::Tick(Tick::Revive)) {
            self.last_event = time;
        }
        match timer {
            _ if time > limits::TIME => {
                let fix = "shorten the waits, gaps or delays";
                self.outbox.push_back(Message::limit_passed(limits::TIME, "ms of simulated time", fix));
            }
            Timer::Cluster(timer) => self.cluster_manager.timer_fired(timer, time, &mut self.outbox),
            Timer::Driver(timer) => self.application.timer_fired(timer, time, &mut self.outbox),
        }
        self.deliver();
        Ok(time <= limits::TIME)
    }

    #[inline(always)]
    fn deliver(&mut self) {
        if let Some(task) = self.outbox.first_launch.take() {
            self.launch(&task);
        }
        self.deliver_queue();
    }

    #[inline(always)]
    fn deliver_queue(&mut self) {
        while let Some(message) = self.outbox.queue.pop_front() {
            self.route(message);
        }
    }

    fn launch(&mut self, task: &TaskDescription) {
        let plan = self.execution.launch(task, self.now, &mut self.outbox);
        recorder::task_launched(&mut self.trace, self.now, task, plan);
    }

    #[inline(never)]
    fn route(&mut self, message: Message) {
        let (now, outbox, trace) = (self.now, &mut self.outbox, &mut self.trace);
        match message {
            Message::ToApplication(input) => self.application.receive(input),
            Message::ToClusterManager(request) => self.cluster_manager.receive(request, now, outbox),
            Message::ToExecution(request) => {
                if let ExecutionRequest::Lost(task) = request {
                    recorder::task_ended(trace, now, task, Outcome::Lost);
                }
                self.execution.receive(request, now, outbox);
            }
            Message::LaunchTask(task) => self.launch(&task),
            Message::ExecutorAdded(executor) => {
                self.execution.executor_added(&executor);
                self.application.executor_added(&executor, now, outbox);
                recorder::executor_added(trace, now, *executor);
            }
            Message::ExecutorRemoved(executor, how) => {
                self.execution.executor_removed(executor, now, outbox);
                let first_launching = self.execution.first_launching(now);
                self.application.executor_removed(executor, how, first_launching, now, outbox);
                trace.executors[executor].left = Some((now, how));
            }
            Message::SetTimer(time, timer) => self.agenda.set(time, timer),
            Message::WantTick(tick, earliest) => self.agenda.want_tick(tick, earliest),
            Message::Record(record) => recorder::decision(trace, now, record),
            Message::LimitPassed(problem) => _ = self.limit_passed.get_or_insert(*problem),
        }
    }

    #[cold]
    fn explain_stall(&self) -> Problem {
        let Problem { cause, fix } = self.application.explain_wait();
        Problem::new(format!("the run can never finish: at {}, {cause}", show_duration(self.last_event)), fix)
    }
}
