//! Many applications on one cluster. Each runs in a [`Simulation`](super::Simulation) of its own, and this loop gives
//! them turns in the order of time. They meet only in the cluster's manager, and on hosts that their tasks share.

mod containers;
mod ledger;
mod lives;
mod neighbours;
mod requests;
mod tenant;
mod trace;
mod turns;

use std::sync::Arc;

use stagesim_model::shared::{AppId, Manager, SharedModel};
use stagesim_model::{IdVec, Ms};

use self::ledger::Ledger;
use self::neighbours::Neighbours;
use self::tenant::{Tenant, Turn};
pub use self::trace::*;
use self::turns::Turns;
use crate::application::Policies;
use crate::cluster_manager::shared::SharedManager;
use crate::trace::Trace;

const NEVER: Ms = Ms::MAX;

enum Stage {
    /// So many of the applications that it comes after have yet to end.
    Planned(usize),
    /// It waits for its driver's container.
    Submitted,
    Running(Box<Tenant>),
    /// It has ended, and still holds its containers.
    Stopping,
    Over,
}

impl Stage {
    fn tenant(&mut self) -> Option<&mut Tenant> {
        if let Self::Running(tenant) = self { Some(tenant) } else { None }
    }
}

/// A run of many applications, one turn at a time. Only those that are running take memory.
pub struct SharedSimulation {
    model: Arc<SharedModel>,
    policies: Policies,
    now: Ms,
    stages: IdVec<AppId, Stage>,
    followers: IdVec<AppId, Vec<AppId>>,
    /// The applications that are not over.
    left: usize,
    turns: Turns,
    manager: SharedManager,
    /// When the manager next needs to act.
    manager_due: Ms,
    neighbours: Neighbours,
    ledger: Ledger,
    may_run_ahead: bool,
    /// When hosts leave, in order.
    departures: Vec<Ms>,
    /// The applications whose containers or requests have changed at this instant.
    touched: Vec<AppId>,
    /// The last of the other waiting applications to be asked for its cause.
    last_asked: AppId,
    ended: Vec<(AppId, Trace)>,
    tasks_launched: u64,
}

impl SharedSimulation {
    pub fn new(model: Arc<SharedModel>, policies: &Policies) -> Self {
        let (cluster, applications) = (&model.cluster, &model.applications);
        let (mut followers, mut turns) = (applications.map(|_| Vec::new()), Turns::new(applications.len()));
        for (id, application) in applications.entries() {
            application.after.iter().for_each(|before| followers[*before].push(id));
            if application.after.is_empty() {
                turns.set(id, application.at);
            }
        }
        let mut departures: Vec<Ms> = cluster.hosts.iter().filter_map(|host| host.leaves).collect();
        departures.sort_unstable();
        Self {
            policies: policies.clone(),
            now: 0,
            stages: applications.map(|application| Stage::Planned(application.after.len())),
            followers,
            left: applications.len(),
            turns,
            manager: SharedManager::new(cluster),
            manager_due: 0,
            neighbours: Neighbours::new(&cluster.possible_hosts()),
            ledger: Ledger::new(applications.len()),
            may_run_ahead: true,
            departures,
            touched: Vec::new(),
            last_asked: AppId(0),
            ended: Vec::new(),
            tasks_launched: 0,
            model,
        }
    }

    /// Keeps every application in step with the others. That is slower, and changes no result: it is the plain version
    /// that tests hold the shortcut against.
    pub fn in_lockstep(self) -> Self {
        Self { may_run_ahead: false, ..self }
    }

    /// Gives one application or the manager a turn. False once every application has ended or is known never to.
    pub fn step(&mut self) -> bool {
        let next = self.turns.first_time().min(self.manager_due);
        if next > self.now && !self.neighbours.is_settled() {
            self.settle_hosts();
            return true;
        }
        if next > self.now && !self.touched.is_empty() {
            self.note_waits();
        }
        if self.left == 0 {
            return false;
        }
        if next == NEVER {
            self.give_up();
            return true;
        }
        debug_assert!(next >= self.now, "the clock never goes back");
        self.now = next;
        if self.manager_due == next {
            self.hand_out_containers();
        } else {
            let application = self.turns.pop();
            self.give_turn(application);
        }
        true
    }

    /// The traces of the applications that have ended since the last call, each from its [`Life::zero`]. That of one
    /// which did not finish stops short, with attempts still running.
    pub fn take_ended(&mut self) -> impl Iterator<Item = (AppId, Trace)> {
        self.ended.drain(..)
    }

    pub fn tasks_launched(&self) -> u64 {
        self.tasks_launched
    }

    /// Takes the remaining steps.
    pub fn finish(mut self) -> SharedTrace {
        while self.step() {
            self.ended.clear();
        }
        SharedTrace { end: self.now, ..self.ledger.trace }
    }

    /// No container is taken away up to this instant, whatever the applications do.
    fn safe_until(&self) -> Ms {
        let departure = self.departures.get(self.departures.partition_point(|time| *time <= self.now));
        let check = match &self.model.cluster.manager {
            Manager::Yarn(yarn) => yarn.preemption.as_ref().map(|it| self.now.next_multiple_of(it.interval.max(1))),
            _ => None,
        };
        departure.copied().into_iter().chain(check).min().unwrap_or(NEVER).saturating_sub(1).max(self.now)
    }

    fn give_turn(&mut self, application: AppId) {
        let safe_until = self.safe_until();
        let tenant = match &mut self.stages[application] {
            Stage::Planned(_) => return self.submit(application),
            Stage::Stopping => return self.leave(application),
            Stage::Running(tenant) => tenant,
            Stage::Submitted | Stage::Over => unreachable!("only the manager can move it on"),
        };
        // It runs ahead of the others until a container could be taken away, or a granted one could have started.
        // Taking turns event by event would leave no application's records in the processor's cache.
        let before_others = self.turns.first_time().min(self.manager_due).saturating_sub(1).max(self.now);
        let before_new_executors = (self.now + tenant.least_startup).saturating_sub(1);
        let horizon = match tenant.has_demands() {
            true => self.now,
            false if !self.may_run_ahead => before_others,
            false if tenant.requests.is_met() => safe_until,
            false => safe_until.min(before_new_executors).max(before_others),
        };
        let launched_before = tenant.tasks_launched();
        let turn = tenant.take_turn(self.now, horizon);
        self.tasks_launched += tenant.tasks_launched() - launched_before;
        self.neighbours.note(tenant.changed_machines(), application);
        match turn {
            Turn::Nothing => self.plan_turn(application),
            Turn::Asks(given_back) => self.give_back(application, &given_back),
            Turn::Finished => self.end(application, Ending::Finished),
            Turn::Failed(problem) => self.end(application, Ending::Stuck(problem)),
        }
    }

    /// One that has nothing to do and nothing to wait for is stuck.
    fn plan_turn(&mut self, application: AppId) {
        let Some(tenant) = self.stages[application].tenant() else { return };
        match tenant.next_turn() {
            NEVER if tenant.requests.is_met() && tenant.changed_machines().is_empty() => {
                tenant.stall(self.now);
                self.turns.set(application, tenant.next_turn());
            }
            // The run does not end before its last event.
            NEVER if tenant.clock() > self.now => self.turns.set(application, tenant.clock()),
            time => self.turns.set(application, time),
        }
    }
}
