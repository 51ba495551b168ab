//! The manager of a cluster that applications share: standalone, YARN or Kubernetes. It knows no stages or tasks.
//!
//! The caller says what has happened, and then calls [`SharedManager::advance`] to learn what follows from it. The
//! `ledger` records who holds what on which of the `hosts`; each manager is a [`Scheduler`] that decides who is next.

mod autoscaler;
mod hosts;
mod kubernetes;
mod ledger;
mod standalone;
#[cfg(test)]
mod tests;
mod yarn;

use std::collections::BTreeSet;

use stagesim_model::shared::{AppId, Manager, Obstacle, Resources, Role, SharedCluster, Submission, Wait};
use stagesim_model::{HostId, Ms};

use autoscaler::Scaler;
use hosts::Hosts;
use kubernetes::KubeScheduler;
use ledger::{Ledger, Request, Turn};
use standalone::StandaloneMaster;
use yarn::CapacityScheduler;

stagesim_model::ids! {
    /// They count up in the order of granting.
    pub(crate) GrantId;
}

/// Room on a host for one driver or executor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Grant {
    pub id: GrantId,
    pub app: AppId,
    pub host: HostId,
    pub role: Role,
    /// The cores that an executor has for tasks.
    pub cores: u32,
    pub holds: Resources,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Notice {
    HostAdded(HostId),
    HostRemoved(HostId),
    /// Its driver may start.
    Admitted {
        app: AppId,
        driver: Option<Grant>,
    },
    /// It was refused at submission, and is over.
    Rejected {
        app: AppId,
        why: Wait,
    },
    /// An executor may start.
    Granted(Grant),
    /// Its room is free again, and the executor is asked for anew.
    Preempted(Grant),
    /// The same, because its host left. An application that loses its driver gets nothing more.
    Lost(Grant),
}

/// What the three managers do differently.
trait Scheduler {
    /// Takes in an application that the ledger has just listed, or says why not.
    fn submit(&mut self, ledger: &mut Ledger, turn: Turn) -> Result<(), Wait>;

    /// Learns that what the application wants or holds has changed, or that it is over.
    fn update(&mut self, _: &Ledger, _: Turn) {}

    /// Grants all that can be granted now.
    fn schedule(&mut self, ledger: &mut Ledger);

    /// When to schedule again, even if nothing changes.
    fn next_timer(&self) -> Option<Ms> {
        None
    }

    /// The rule of this manager that holds the request back, if one does.
    fn limit(&self, ledger: &Ledger, turn: Turn, request: Request) -> Option<Obstacle>;

    /// The rule that would do so even if the application had the cluster to itself, and held only `held`.
    fn limit_alone(&self, ledger: &Ledger, turn: Turn, request: Request, held: Resources) -> Option<Obstacle>;

    /// What more hosts would help: the size of a container, and how many.
    fn unplaced(&self, ledger: &Ledger) -> Vec<(Resources, u32)>;
}

#[derive(Clone)]
enum AnyScheduler {
    Standalone(StandaloneMaster),
    Yarn(Box<CapacityScheduler>),
    Kubernetes(KubeScheduler),
}

impl AnyScheduler {
    fn get(&self) -> &dyn Scheduler {
        match self {
            Self::Standalone(scheduler) => scheduler,
            Self::Yarn(scheduler) => &**scheduler,
            Self::Kubernetes(scheduler) => scheduler,
        }
    }

    fn get_mut(&mut self) -> &mut dyn Scheduler {
        match self {
            Self::Standalone(scheduler) => scheduler,
            Self::Yarn(scheduler) => &mut **scheduler,
            Self::Kubernetes(scheduler) => scheduler,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum HostEvent {
    Joins,
    Leaves,
}

#[derive(Clone)]
pub(crate) struct SharedManager {
    ledger: Ledger,
    scheduler: AnyScheduler,
    scaler: Option<Scaler>,
    host_events: BTreeSet<(Ms, HostEvent, HostId)>,
    /// Whether anything has happened since the last round of scheduling.
    has_news: bool,
}

impl SharedManager {
    /// The cluster has passed [`SharedCluster::check`].
    pub(crate) fn new(cluster: &SharedCluster) -> Self {
        let possible = cluster.possible_hosts();
        let mut hosts = Hosts::new(&possible, cluster.manager.counts_cores());
        let mut host_events = BTreeSet::new();
        for (id, host) in cluster.hosts.entries() {
            host_events.insert((host.joins, HostEvent::Joins, id));
            host_events.extend(host.leaves.map(|time| (time, HostEvent::Leaves, id)));
        }
        let scaler = cluster.autoscaler.as_ref().map(|settings| {
            let (scaler, first) = Scaler::new(settings, &possible, cluster.hosts.len(), &mut hosts);
            host_events.extend(first.into_iter().map(|host| (0, HostEvent::Joins, host)));
            scaler
        });
        let scheduler = match &cluster.manager {
            Manager::Standalone(settings) => AnyScheduler::Standalone(StandaloneMaster::new(settings, &possible)),
            Manager::Yarn(settings) => AnyScheduler::Yarn(Box::new(CapacityScheduler::new(settings, &hosts))),
            Manager::Kubernetes(settings) => AnyScheduler::Kubernetes(KubeScheduler::new(settings)),
        };
        Self { ledger: Ledger::new(hosts), scheduler, scaler, host_events, has_news: false }
    }

    /// Once for each application. It wants no executors until [`Self::want`] says so.
    pub(crate) fn submit(&mut self, now: Ms, app: AppId, submission: Submission) {
        self.hear(now);
        let turn = self.ledger.list(app, submission);
        if let Err(why) = self.scheduler.get_mut().submit(&mut self.ledger, turn) {
            self.ledger.finish(turn);
            self.ledger.notices.push(Notice::Rejected { app, why });
        }
    }

    /// Sets how many executors of a shape the application wants in all. A lower number kills none.
    pub(crate) fn want(&mut self, now: Ms, app: AppId, shape: usize, total: u32) {
        if let Some(turn) = self.ledger.turn_of(app)
            && self.ledger.want(turn, shape, total)
        {
            self.hear(now);
            self.scheduler.get_mut().update(&self.ledger, turn);
        }
    }

    /// Takes back a grant, unless it has gone already.
    pub(crate) fn release(&mut self, now: Ms, grant: GrantId) {
        self.hear(now);
        self.take_back(grant);
    }

    /// Takes back all that the application holds, or withdraws it if it still waits.
    pub(crate) fn finish(&mut self, now: Ms, app: AppId) {
        if let Some(turn) = self.ledger.turn_of(app) {
            self.hear(now);
            self.ledger.finish(turn);
            self.scheduler.get_mut().update(&self.ledger, turn);
        }
    }

    /// Does all that is due by `now`.
    pub(crate) fn advance(&mut self, now: Ms, notices: &mut Vec<Notice>) {
        self.ledger.now = now;
        while std::mem::take(&mut self.has_news) || self.next_timer().is_some_and(|time| time <= now) {
            while let Some((_, event, host)) = self.host_events.first().copied().filter(|(time, ..)| *time <= now) {
                self.host_events.pop_first();
                match event {
                    HostEvent::Joins => self.ledger.add_host(host),
                    HostEvent::Leaves => self.lose_host(host),
                }
            }
            if let Some(scaler) = &mut self.scaler {
                scaler.add_started_hosts(&mut self.ledger);
            }
            self.scheduler.get_mut().schedule(&mut self.ledger);
            if let Some(scaler) = &mut self.scaler {
                self.has_news = scaler.resize(&mut self.ledger, self.scheduler.get());
            }
        }
        notices.append(&mut self.ledger.notices);
    }

    /// When to call [`Self::advance`] next, even if nothing happens. Left alone, the timers run out.
    pub(crate) fn next_timer(&self) -> Option<Ms> {
        let host_event = self.host_events.first().map(|(time, ..)| *time);
        let scaling = self.scaler.as_ref().and_then(Scaler::next_timer);
        [host_event, scaling, self.scheduler.get().next_timer()].into_iter().flatten().min()
    }

    /// Why the application's next container is not granted. `None` if it wants no more.
    pub(crate) fn why(&self, app: AppId) -> Option<Wait> {
        let (turn, hosts) = (self.ledger.turn_of(app)?, &self.ledger.hosts);
        let request = self.ledger.apps[turn].requests().next()?;
        let obstacle = match self.scheduler.get().limit(&self.ledger, turn, request) {
            _ if !hosts.could_ever_hold(request.asks) => Obstacle::FitsNoHost,
            Some(limit) => limit,
            None if self.scaler.as_ref().is_some_and(Scaler::is_starting_hosts) => Obstacle::HostsStarting,
            None => Obstacle::NoRoom,
        };
        Some(request.stopped_by(obstacle))
    }

    /// Why its driver or its first executor would not be granted even on an empty cluster, if it would not.
    pub(crate) fn never(&self, app: AppId) -> Option<Wait> {
        let turn = self.ledger.turn_of(app)?;
        let app = &self.ledger.apps[turn];
        let driver = app.driver_request().map(|request| (request, Resources::NONE));
        let executor = app.first_executor_request().map(|request| (request, app.driver.unwrap_or_default()));
        driver.into_iter().chain(executor).find_map(|(request, held)| {
            let misfit = (!self.ledger.hosts.could_ever_hold(request.asks)).then_some(Obstacle::FitsNoHost);
            let obstacle = misfit.or_else(|| self.scheduler.get().limit_alone(&self.ledger, turn, request, held))?;
            Some(request.stopped_by(obstacle))
        })
    }

    fn hear(&mut self, now: Ms) {
        (self.ledger.now, self.has_news) = (now, true);
    }

    fn take_back(&mut self, grant: GrantId) -> Option<Grant> {
        let (turn, grant) = self.ledger.take_back(grant)?;
        self.scheduler.get_mut().update(&self.ledger, turn);
        Some(grant)
    }

    fn lose_host(&mut self, host: HostId) {
        for id in self.ledger.hosts.grants_on(host) {
            let lost = self.take_back(id).map(Notice::Lost);
            self.ledger.notices.extend(lost);
        }
        self.ledger.remove_host(host);
        self.ledger.hosts.rule_out(host);
    }
}
