//! What passes between the applications and the cluster's manager.

use stagesim_model::Id;
use stagesim_model::shared::{AppId, Role};

use super::{ContainerEnd, Ending, NEVER, SharedSimulation, Stage};
use crate::cluster_manager::shared::{Grant, Notice};

/// When containers change hands, so many of the applications that merely wait are asked again for the cause, in turn.
/// Asking all would take time by the square of their number. The length of a wait is exact either way.
const MOST_ASKED_AGAIN: usize = 32;

impl SharedSimulation {
    pub(super) fn give_back(&mut self, application: AppId, grants: &[Grant]) {
        for grant in grants {
            self.ledger.ended(grant, ContainerEnd::GivenBack, self.now);
            self.neighbours.move_out(grant.host, application);
            self.manager.release(self.now, grant.id);
        }
        self.ask(application);
    }

    /// Tells the manager what the application wants now.
    pub(super) fn ask(&mut self, application: AppId) {
        let (manager, now) = (&mut self.manager, self.now);
        if let Some(tenant) = self.stages[application].tenant() {
            tenant.requests.ask(|shape, total| manager.want(now, application, shape, total));
        }
        self.wake_manager(application);
        self.plan_turn(application);
    }

    /// It acts before any application has its next turn.
    pub(super) fn wake_manager(&mut self, application: AppId) {
        self.touched.push(application);
        self.manager_due = self.now;
    }

    pub(super) fn hand_out_containers(&mut self) {
        let mut notices = Vec::new();
        self.manager.advance(self.now, &mut notices);
        self.manager_due = self.manager.next_timer().unwrap_or(NEVER);
        for notice in notices {
            match notice {
                Notice::HostAdded(host) => {
                    let cluster = &self.model.cluster;
                    let is_scaled = cluster.hosts.get(host.index()).is_none_or(|listed| !listed.is_scheduled());
                    let startup = cluster.autoscaler.as_ref().filter(|_| is_scaled).map_or(0, |it| it.startup);
                    self.ledger.host_added(host, self.now.saturating_sub(startup), self.now);
                }
                Notice::HostRemoved(host) => self.ledger.host_removed(host, self.now),
                Notice::Admitted { app, driver } => self.start(app, driver),
                Notice::Rejected { app, why } => self.end(app, Ending::Refused(why)),
                Notice::Granted(grant) => self.granted(grant),
                Notice::Preempted(grant) => self.taken_away(grant, ContainerEnd::Preempted),
                Notice::Lost(grant) => self.taken_away(grant, ContainerEnd::HostLeft),
            }
        }
    }

    fn granted(&mut self, grant: Grant) {
        let Role::Executor(shape) = grant.role else { unreachable!("a driver comes with its admission") };
        // One that has ended since gave back all that it held, this container too.
        let Some(tenant) = self.stages[grant.app].tenant() else { return };
        let (application, capacity) = (&self.model.applications[grant.app], self.neighbours.capacities[grant.host]);
        let Some(place) = tenant.fill(application, (grant, shape), capacity, self.now) else {
            return self.give_back(grant.app, &[grant]);
        };
        if tenant.has_demands() {
            self.neighbours.move_in(grant.host, grant.app);
        }
        self.ledger.granted(&grant, Some(place), self.now);
        self.touched.push(grant.app);
        self.plan_turn(grant.app);
    }

    /// Its tasks are lost through no fault of theirs, so Spark does not count them as failures.
    fn taken_away(&mut self, grant: Grant, how: ContainerEnd) {
        let place = self.ledger.ended(&grant, how, self.now);
        let Some(tenant) = self.stages[grant.app].tenant() else { return };
        if grant.role == Role::Driver {
            self.end(grant.app, Ending::DriverLost(grant.host));
        } else if let Some(place) = place {
            tenant.revoke(place, self.now);
            self.neighbours.move_out(grant.host, grant.app);
            self.ask(grant.app);
        }
    }

    /// For when an instant is over.
    pub(super) fn note_waits(&mut self) {
        let mut asked = std::mem::take(&mut self.touched);
        for other in self.ledger.waiting_after(self.last_asked).take(MOST_ASKED_AGAIN) {
            asked.push(other);
            self.last_asked = other;
        }
        asked.sort_unstable();
        asked.dedup();
        for application in asked {
            let (wait, had_executors) = match &self.stages[application] {
                Stage::Submitted => (self.manager.why(application), false),
                Stage::Running(tenant) => (self.manager.why(application), tenant.requests.holds_any()),
                Stage::Planned(_) | Stage::Stopping | Stage::Over => (None, false),
            };
            self.ledger.waits(application, wait, had_executors, self.now);
        }
    }
}
