//! How an application comes to the cluster and leaves it, and what becomes of one that cannot.

use stagesim_model::shared::{AppId, Obstacle};
use stagesim_model::{Problem, limits};

use super::tenant::Tenant;
use super::{Ending, NEVER, SharedSimulation, Stage};
use crate::cluster_manager::shared::Grant;

impl SharedSimulation {
    pub(super) fn submit(&mut self, application: AppId) {
        self.stages[application] = Stage::Submitted;
        self.ledger.trace.applications[application].submit = Some(self.now);
        if self.now > limits::TIME {
            let cause = format!("it is submitted past the limit of {} ms of simulated time", limits::TIME);
            return self.end(application, Ending::Stuck(Problem::new(cause, "shorten the gaps before it")));
        }
        self.manager.submit(self.now, application, self.model.applications[application].submission.clone());
        self.wake_manager(application);
        // Left to wait, its driver would hold what others can use.
        if let Some(wait) = self.manager.never(application) {
            self.end(application, Ending::Refused(wait));
        }
    }

    pub(super) fn start(&mut self, application: AppId, driver: Option<Grant>) {
        if !matches!(self.stages[application], Stage::Submitted) {
            return;
        }
        driver.inspect(|grant| self.ledger.granted(grant, None, self.now));
        match Tenant::new(&self.model.applications[application], self.now, &self.policies) {
            Ok(tenant) => {
                let life = &mut self.ledger.trace.applications[application];
                (life.start, life.zero) = (Some(self.now), Some(tenant.zero));
                self.stages[application] = Stage::Running(Box::new(tenant));
                self.ask(application);
            }
            Err(problem) => self.end(application, Ending::Stuck(problem)),
        }
    }

    pub(super) fn end(&mut self, application: AppId, ending: Ending) {
        let (now, has_finished) = (self.now, ending == Ending::Finished);
        if let Stage::Over = self.stages[application] {
            return;
        }
        if let Stage::Running(tenant) = std::mem::replace(&mut self.stages[application], Stage::Stopping) {
            self.ended.push((application, tenant.into_trace()));
        }
        let life = &mut self.ledger.trace.applications[application];
        (life.finish, life.ending) = (has_finished.then_some(now), ending);
        self.ledger.waits(application, None, false, now);
        self.ledger.hosts_of(application).for_each(|host| self.neighbours.move_out(host, application));

        let spec = &self.model.applications[application];
        if has_finished && spec.shutdown > 0 {
            (0..spec.submission.executors.len()).for_each(|shape| self.manager.want(now, application, shape, 0));
            self.turns.set(application, now + spec.shutdown);
            self.wake_manager(application);
        } else {
            self.leave(application);
        }
        if has_finished { self.release_followers(application) } else { self.drop_followers(application) }
    }

    pub(super) fn leave(&mut self, application: AppId) {
        self.stages[application] = Stage::Over;
        self.left -= 1;
        self.turns.set(application, NEVER);
        self.ledger.all_ended(application, self.now);
        self.manager.finish(self.now, application);
        self.wake_manager(application);
    }

    fn release_followers(&mut self, application: AppId) {
        for &next in &self.followers[application] {
            if let Stage::Planned(awaited) = &mut self.stages[next] {
                *awaited -= 1;
                if *awaited == 0 {
                    let spec = &self.model.applications[next];
                    self.turns.set(next, spec.at.max(self.now + spec.gap));
                }
            }
        }
    }

    /// What it was to write is not there, so nothing that comes after it is submitted.
    fn drop_followers(&mut self, application: AppId) {
        let mut stack = vec![application];
        while let Some(after) = stack.pop() {
            for &next in &self.followers[after] {
                if let Stage::Planned(_) = self.stages[next] {
                    self.stages[next] = Stage::Over;
                    self.left -= 1;
                    self.ledger.trace.applications[next].ending = Ending::NotSubmitted { after };
                    stack.push(next);
                }
            }
        }
    }

    /// For when applications are left, and nothing is going to happen.
    pub(super) fn give_up(&mut self) {
        // One that has executors and still gets nowhere would like more of them, but it also keeps them from the others.
        let has_executors = |id: &AppId| matches!(&self.stages[*id], Stage::Running(it) if it.requests.holds_any());
        if let Some(application) = self.stages.ids().find(has_executors) {
            let problem = self.stages[application].tenant().expect("it is running").explain_stall();
            return self.end(application, Ending::Stuck(problem));
        }
        let drivers_hold = self.stages.ids().any(|application| self.ledger.hosts_of(application).next().is_some());
        let waiting = self.stages.entries().filter(|(_, stage)| matches!(stage, Stage::Submitted | Stage::Running(_)));
        let ending = |application| match (self.manager.never(application), self.manager.why(application)) {
            (Some(wait), _) => Ending::Starved(wait),
            (None, Some(wait)) if drivers_hold && wait.obstacle != Obstacle::FitsNoHost => Ending::Deadlocked(wait),
            (None, wait) => Ending::Starved(wait.expect("one that wants nothing is known to be stuck at once")),
        };
        let endings: Vec<_> = waiting.map(|(application, _)| (application, ending(application))).collect();
        assert!(!endings.is_empty(), "applications come after each other in no circle");
        endings.into_iter().for_each(|(application, ending)| self.end(application, ending));
    }
}
