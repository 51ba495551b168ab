//! One application from its driver's start to its end: a simulation of its own, set to the cluster's clock.

use std::sync::Arc;

use stagesim_model::shared::SharedApplication;
use stagesim_model::{Capacity, HostId, IdVec, Ms, PlaceId, Problem, limits};

use super::super::{AS_GOOD_AS_ENDLESS, Simulation, Until};
use super::NEVER;
use super::requests::Requests;
use crate::application::Policies;
use crate::cluster_manager::shared::Grant;
use crate::cluster_manager::{ClusterManager, Lease, News};
use crate::execution::{ByResource, Load};
use crate::messages::Machine;
use crate::options::Options;
use crate::trace::Trace;

/// About a millisecond of work, after which whoever runs the cluster may want to look up.
const MOST_EVENTS_IN_A_TURN: u32 = 1 << 12;

pub(super) struct Tenant {
    simulation: Simulation,
    /// The instant from which its simulation counts.
    pub zero: Ms,
    tail: Ms,
    /// A grant makes no difference to it for at least so long.
    pub least_startup: Ms,
    pub requests: Requests,
    containers: IdVec<PlaceId, Option<Grant>>,
    /// Known once its last job has ended.
    pub finish: Option<Ms>,
    /// From when it cannot go on, and why.
    failure: Option<(Ms, Problem)>,
}

/// What a turn leaves for the cluster to do.
pub(super) enum Turn {
    Nothing,
    /// It may want other numbers of containers, and gives these back.
    Asks(Vec<Grant>),
    Finished,
    Failed(Problem),
}

impl Tenant {
    pub(super) fn new(application: &SharedApplication, start: Ms, policies: &Policies) -> Result<Self, Problem> {
        let model = Arc::clone(&application.model);
        let mut simulation =
            Simulation::with_executors_from(ClusterManager::leasing, model, policies, Options::default())?;
        simulation.application.expect_losses();
        let mut tenant = Self {
            simulation,
            zero: start + application.lead,
            tail: application.tail,
            least_startup: least_startup(application),
            requests: Requests::new(application, start),
            containers: application.requests.map(|_| None),
            finish: None,
            failure: None,
        };
        tenant.notice_end();
        Ok(tenant)
    }

    /// The time of its last event.
    pub(super) fn clock(&self) -> Ms {
        self.zero + self.simulation.now
    }

    /// When it next needs a turn. `Ms::MAX` if only the cluster can give it something to do.
    pub(super) fn next_turn(&self) -> Ms {
        let Simulation { agenda, application, execution, cluster_manager, now, .. } = &self.simulation;
        if let Some((time, _)) = self.failure {
            return time;
        }
        let is_endless = |end: &Ms| end - now >= AS_GOOD_AS_ENDLESS && application.explain_endless_wait().is_some();
        let task_end = Some(execution.first_time().max(*now)).filter(|end| !is_endless(end)).unwrap_or(NEVER);
        let own = if cluster_manager.has_news() { *now } else { agenda.first_time().min(task_end) };
        self.zero.saturating_add(own).min(self.requests.next_opening()).min(self.finish.unwrap_or(NEVER))
    }

    /// Does one thing that is due `now`, or else takes its own events up to `horizon`. It stops at the first that
    /// concerns the cluster, and keeps that for the turn at its time.
    pub(super) fn take_turn(&mut self, now: Ms, horizon: Ms) -> Turn {
        if self.requests.next_opening() <= now {
            self.requests.open_until(now);
            return Turn::Asks(Vec::new());
        }
        if let Some((_, problem)) = self.failure.take() {
            return Turn::Failed(problem);
        }
        if self.simulation.cluster_manager.has_news() {
            debug_assert_eq!(self.clock(), now, "news is read at its time");
            return Turn::Asks(self.read_news());
        }
        if self.finish.is_some_and(|finish| finish <= now) {
            return Turn::Finished;
        }
        let last = self.requests.next_opening().min(self.finish.unwrap_or(NEVER)) - 1;
        self.simulation.horizon = horizon.min(last) - self.zero;
        match self.take_events() {
            Ok(()) => self.notice_end(),
            // One that leaps past the limit of time does not hold its containers until then.
            Err(problem) if self.simulation.now > limits::TIME => return Turn::Failed(problem),
            Err(problem) => self.failure = Some((now.max(self.clock()), problem)),
        }
        let has_news_now = self.simulation.cluster_manager.has_news() && self.clock() == now;
        if has_news_now { Turn::Asks(self.read_news()) } else { Turn::Nothing }
    }

    fn take_events(&mut self) -> Result<(), Problem> {
        let until = if self.finish.is_some() { Until::LateEventHandled } else { Until::EventHandled };
        for _ in 0..MOST_EVENTS_IN_A_TURN {
            if !self.simulation.run(until)? || self.simulation.cluster_manager.has_news() {
                break;
            }
        }
        self.simulation.limit_passed.clone().map_or(Ok(()), Err)
    }

    fn notice_end(&mut self) {
        let simulation = &mut self.simulation;
        if self.finish.is_none() && simulation.application.is_done() {
            simulation.stop();
            let last_job = simulation.trace.jobs.iter().map(|job| job.finish).max().unwrap_or(0);
            self.finish = Some(self.zero + simulation.now.max(last_job + self.tail));
        }
    }

    fn read_news(&mut self) -> Vec<Grant> {
        let mut given_back = Vec::new();
        for news in self.simulation.cluster_manager.take_news() {
            match news {
                News::Wants(profile, total) => self.requests.set_target(profile, total),
                News::Closed(place) => self.requests.close(place),
                News::Vacated(place) => {
                    self.requests.vacate(place);
                    given_back.push(self.containers[place].take().expect("the place holds a container"));
                }
            }
        }
        given_back
    }

    /// Starts an executor in the container, and returns its place. `None` if it has no use for it.
    pub(super) fn fill(
        &mut self,
        application: &SharedApplication,
        (grant, shape): (Grant, usize),
        host: Capacity,
        now: Ms,
    ) -> Option<PlaceId> {
        let place = self.requests.fill(shape)?;
        self.containers[place] = Some(grant);
        let cluster = &application.model.cluster;
        let own = cluster.hosts[cluster.executors[place].host].capacity;
        let capacity = Capacity { disk: host.disk.or(own.disk), network: host.network.or(own.network), ..host };
        let ready = (now + application.requests[place].startup).saturating_sub(self.zero).min(limits::TIME + 1);
        let lease = Lease { ready, cores: grant.cores, machine: Machine { id: grant.host, capacity } };
        let Simulation { cluster_manager, outbox, .. } = &mut self.simulation;
        cluster_manager.lease(place, lease, now.saturating_sub(self.zero), outbox);
        self.simulation.deliver();
        Some(place)
    }

    /// The place's container has been taken away.
    pub(super) fn revoke(&mut self, place: PlaceId, now: Ms) {
        self.containers[place] = None;
        self.requests.vacate(place);
        let Simulation { cluster_manager, outbox, .. } = &mut self.simulation;
        cluster_manager.revoke(place, now.saturating_sub(self.zero), outbox);
        self.simulation.deliver();
    }

    pub(super) fn has_demands(&self) -> bool {
        self.simulation.execution.has_demands()
    }

    pub(super) fn changed_machines(&self) -> &[HostId] {
        self.simulation.execution.changed_machines()
    }

    /// [`Self::set_prices`] must follow, unless it says false.
    pub(super) fn add_loads(&mut self, host: HostId, now: Ms, loads: &mut Vec<Load>) -> bool {
        let Simulation { execution, outbox, .. } = &mut self.simulation;
        execution.add_loads(host, now.saturating_sub(self.zero), loads, outbox)
    }

    pub(super) fn set_prices(&mut self, host: HostId, prices: ByResource) -> Result<(), Problem> {
        self.simulation.execution.set_prices(host, prices, &mut self.simulation.outbox);
        self.simulation.deliver();
        self.simulation.limit_passed.clone().map_or(Ok(()), Err)
    }

    pub(super) fn tasks_launched(&self) -> u64 {
        self.simulation.trace.tasks.len() as u64
    }

    /// It fails at its last event, which may lie ahead of the cluster's clock.
    pub(super) fn stall(&mut self, now: Ms) {
        self.failure = Some((now.max(self.clock()), self.explain_stall()));
    }

    /// What it waits for within itself.
    pub(super) fn explain_stall(&self) -> Problem {
        self.simulation.explain_stall()
    }

    pub(super) fn into_trace(self) -> Trace {
        self.simulation.trace
    }
}

/// 0 if a place can close: the container would have to go back at once.
fn least_startup(application: &SharedApplication) -> Ms {
    let can_close = application.model.cluster.executors.iter().any(|executor| executor.leaves.is_some());
    application.requests.iter().map(|request| request.startup).min().filter(|_| !can_close).unwrap_or(0)
}
