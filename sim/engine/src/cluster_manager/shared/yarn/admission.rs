//! Which applications the capacity scheduler refuses, and when it lets one ask for its application master.

use std::collections::BTreeMap;

use stagesim_model::shared::{Obstacle, QueueId, Resources, Role, Wait, Yarn};

use super::limits::{Limits, rounded_up, share_of};
use super::{CapacityScheduler, Member, Stage};
use crate::cluster_manager::shared::ledger::{Ledger, Request, Turn};

impl CapacityScheduler {
    /// Finds the application's queue and rounds its requests, unless it is refused.
    pub(super) fn accept(&self, ledger: &mut Ledger, turn: Turn) -> Result<QueueId, Wait> {
        let (yarn, app) = (&self.settings, &ledger.apps[turn]);
        let first = app.driver_request().or(app.first_executor_request());
        let first = first.unwrap_or(Request { role: Role::Driver, asks: Resources::NONE, count: 1 });
        let name = yarn.place(&app.submission);
        let leaf = yarn.find(name).filter(|queue| self.children[*queue].is_empty());
        let leaf = leaf.ok_or_else(|| first.stopped_by(Obstacle::UnknownQueue { queue: name.into() }))?;
        if let Some(obstacle) = self.refusal(ledger, leaf, &app.submission.user) {
            return Err(first.stopped_by(obstacle));
        }

        let allowed = [yarn.queues[leaf].maximum_allocation, yarn.maximum_allocation].into_iter().flatten();
        let maximum = allowed.fold(ledger.hosts.largest(), |least, allowed| least.zip(allowed, u64::min));
        let executors = (0..app.executors.len()).map(|shape| app.request(shape, 1));
        if let Some(request) = executors.chain(app.driver_request()).find(|request| !request.asks.fits_in(maximum)) {
            return Err(request.stopped_by(Obstacle::AboveMaximumAllocation { maximum }));
        }
        let step = ledger.hosts.counted(yarn.minimum_allocation);
        let app = &mut ledger.apps[turn];
        for asks in app.executors.iter_mut().map(|executors| &mut executors.shape.asks).chain(&mut app.driver) {
            *asks = rounded_up(asks.zip(step, u64::max), step).zip(maximum, u64::min);
        }
        Ok(leaf)
    }

    fn refusal(&self, ledger: &Ledger, leaf: QueueId, user: &str) -> Option<Obstacle> {
        let (yarn, queue) = (&self.settings, &self.settings.queues[leaf]);
        if let Some(stopped) = yarn.lineage(leaf).find(|queue| yarn.queues[*queue].is_stopped) {
            return Some(Obstacle::QueueStopped { queue: self.names[stopped].clone() });
        }
        let most = queue.max_applications.unwrap_or_else(|| {
            let limits = Limits::new(yarn, &self.children, ledger.hosts.possible_total());
            // The slack keeps 70% of 10,000 from coming out as 6,999.
            (f64::from(yarn.max_applications) * share_of(limits.queues[leaf].guaranteed, limits.total) + 1e-3) as u32
        });
        let users_part =
            queue.user_limit_factor.map_or(1.0, |factor| factor * queue.minimum_user_limit_percent / 100.0);
        let users_count = self.queues[leaf].users.get(user).map_or(0, |user| user.applications);
        let counts = [
            (Yarn::ROOT, self.queues[Yarn::ROOT].applications, yarn.max_applications),
            (leaf, self.queues[leaf].applications, most),
            (leaf, users_count, (f64::from(most) * users_part) as u32),
        ];
        let (queue, _, limit) = counts.into_iter().find(|(_, count, limit)| count >= limit)?;
        Some(Obstacle::TooManyApplications { queue: self.names[queue].clone(), limit })
    }

    /// `activateApplications`. As in YARN, it runs when an application comes or goes, or the cluster's size changes.
    pub(super) fn activate(&mut self, ledger: &mut Ledger) {
        while let Some(turn) = self.next_runnable() {
            self.set_stage(ledger, turn, Stage::Runnable);
        }
        for leaf in self.queues.ids() {
            let mut from = Turn(0);
            while let Some(&turn) = self.queues[leaf].waiting(Stage::Runnable, from) {
                from = Turn(turn.0 + 1);
                let (state, driver) = (&self.queues[leaf], ledger.apps[turn].driver);
                if self.masters_limit(ledger, turn).is_none() {
                    if driver.is_none() {
                        ledger.admit(turn, None);
                    }
                    self.set_stage(ledger, turn, Stage::Active);
                } else if state.users.len() == 1 && driver == state.least_master {
                    // No later one could do better.
                    break;
                }
            }
        }
    }

    /// The oldest application that `max-parallel-apps` held back, and now lets go.
    fn next_runnable(&self) -> Option<Turn> {
        let first_of_each = self.queues.iter().filter_map(|queue| queue.waiting(Stage::Accepted, Turn(0)).copied());
        first_of_each.filter(|turn| self.parallel_limit(*turn).is_none()).min()
    }

    /// Why an application is not active yet.
    pub(super) fn activation_limit(&self, ledger: &Ledger, turn: Turn) -> Option<Obstacle> {
        let Member { stage, leaf, .. } = self.members[&turn];
        match stage {
            Stage::Accepted => {
                let (queue, limit) = self.parallel_limit(turn)?;
                Some(Obstacle::ParallelApplications { queue: self.names[queue].clone(), limit })
            }
            Stage::Runnable => {
                // The limit moves with other queues' use, and may be higher by now than when it was applied.
                let limit = self.masters_limit(ledger, turn).unwrap_or(self.queues[leaf].masters);
                Some(Obstacle::ApplicationMasterLimit { queue: self.names[leaf].clone(), limit })
            }
            Stage::Active => None,
        }
    }

    fn parallel_limit(&self, turn: Turn) -> Option<(QueueId, u32)> {
        self.settings.lineage(self.members[&turn].leaf).find_map(|queue| {
            let limit = self.settings.queues[queue].max_parallel_applications?;
            (self.queues[queue].runnable >= limit).then_some((queue, limit))
        })
    }

    /// The limit that its application master would pass. A queue's first one is always let in.
    fn masters_limit(&self, ledger: &Ledger, turn: Turn) -> Option<Resources> {
        let (app, leaf) = (&ledger.apps[turn], self.members[&turn].leaf);
        let (queue, state) = (&self.settings.queues[leaf], &self.queues[leaf]);
        if state.masters == Resources::NONE {
            return None;
        }
        let asks = ledger.hosts.counted(app.driver?);
        let of_queue = self.limits.of_masters(leaf, queue, state.crowd.used + self.headroom(leaf, &BTreeMap::new()));
        let of_user = self.limits.of_users_masters(leaf, queue, state.crowd.asking_users);
        let checks = [(state.masters, of_queue), (state.users[&app.submission.user].masters, of_user)];
        checks.into_iter().find(|(held, limit)| !(*held + asks).fits_in(*limit)).map(|(_, limit)| limit)
    }
}
