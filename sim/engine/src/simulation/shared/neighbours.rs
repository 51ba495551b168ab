//! The tasks of all applications on a host share its cores, disk and network.

use std::mem::take;

use stagesim_model::shared::{AppId, SharedHost};
use stagesim_model::{Capacity, HostId, IdVec};

use super::{Ending, SharedSimulation};
use crate::execution::{Load, prices};

/// It knows only the applications whose tasks have demands.
pub(super) struct Neighbours {
    pub capacities: IdVec<HostId, Capacity>,
    /// An application is listed once for each of its executors' containers, in order.
    residents: IdVec<HostId, Vec<AppId>>,
    /// The hosts that need new prices before the clock moves, each with an application that has changed there.
    changed: Vec<(HostId, AppId)>,
    // Buffers.
    loads: Vec<Load>,
    present: Vec<AppId>,
}

impl Neighbours {
    pub(super) fn new(hosts: &IdVec<HostId, SharedHost>) -> Self {
        Self {
            capacities: hosts.map(|host| Capacity { cores: host.capacity.cores.or(Some(host.cores)), ..host.capacity }),
            residents: hosts.map(|_| Vec::new()),
            changed: Vec::new(),
            loads: Vec::new(),
            present: Vec::new(),
        }
    }

    pub(super) fn move_in(&mut self, host: HostId, application: AppId) {
        self.residents[host].push(application);
    }

    pub(super) fn move_out(&mut self, host: HostId, application: AppId) {
        if let Some(at) = self.residents[host].iter().position(|resident| *resident == application) {
            self.residents[host].remove(at);
            self.changed.push((host, application));
        }
    }

    pub(super) fn note(&mut self, hosts: &[HostId], application: AppId) {
        self.changed.extend(hosts.iter().map(|host| (*host, application)));
    }

    pub(super) fn is_settled(&self) -> bool {
        self.changed.is_empty()
    }
}

impl SharedSimulation {
    /// For when an instant is over: gives each task on a host that has changed its new pace.
    pub(super) fn settle_hosts(&mut self) {
        let Neighbours { changed, loads, present, .. } = &mut self.neighbours;
        let (mut changed, mut loads, mut present) = (take(changed), take(loads), take(present));
        let mut failed = Vec::new();
        changed.sort_unstable();
        for changes in changed.chunk_by(|a, b| a.0 == b.0) {
            let (host, now) = (changes[0].0, self.now);
            present.extend(changes.iter().map(|(_, application)| application).chain(&self.neighbours.residents[host]));
            present.sort_unstable();
            present.dedup();
            loads.clear();
            present.retain(|id| self.stages[*id].tenant().is_some_and(|it| it.add_loads(host, now, &mut loads)));
            let prices = prices(&loads, self.neighbours.capacities[host].cores.unwrap_or(1));
            for application in present.drain(..) {
                let tenant = self.stages[application].tenant().expect("it gave its loads");
                failed.extend(tenant.set_prices(host, prices).err().map(|problem| (application, problem)));
                self.plan_turn(application);
            }
        }
        changed.clear();
        (self.neighbours.changed, self.neighbours.loads, self.neighbours.present) = (changed, loads, present);
        for (application, problem) in failed {
            if self.stages[application].tenant().is_some() {
                self.end(application, Ending::Stuck(problem));
            }
        }
    }
}
