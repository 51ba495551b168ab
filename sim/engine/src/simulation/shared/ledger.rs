//! The only writer of a shared cluster's trace.

use std::collections::BTreeMap;

use stagesim_model::shared::{AppId, Obstacle, Wait};
use stagesim_model::{HostId, IdVec, Ms, PlaceId};

use super::trace::{ContainerEnd, ContainerRun, HostStay, Life, SharedTrace, Waiting};
use crate::cluster_manager::shared::{Grant, GrantId};

pub(super) struct Ledger {
    pub trace: SharedTrace,
    /// Each container's position in the trace, and its place if it has an executor.
    held: IdVec<AppId, BTreeMap<GrantId, (usize, Option<PlaceId>)>>,
    /// The waits that go on. Their `to` is not known yet.
    waits: BTreeMap<AppId, Waiting>,
    /// Each host's position in the trace, while it is there.
    stays: BTreeMap<HostId, usize>,
}

impl Ledger {
    pub(super) fn new(applications: usize) -> Self {
        Self {
            trace: SharedTrace { applications: vec![Life::default(); applications].into(), ..SharedTrace::default() },
            held: vec![BTreeMap::new(); applications].into(),
            waits: BTreeMap::new(),
            stays: BTreeMap::new(),
        }
    }

    pub(super) fn host_added(&mut self, host: HostId, asked: Ms, now: Ms) {
        self.stays.insert(host, self.trace.hosts.len());
        self.trace.hosts.push(HostStay { host, asked, joined: now, left: None });
    }

    pub(super) fn host_removed(&mut self, host: HostId, now: Ms) {
        self.trace.hosts[self.stays.remove(&host).expect("only a host that is there leaves")].left = Some(now);
    }

    pub(super) fn granted(&mut self, grant: &Grant, place: Option<PlaceId>, now: Ms) {
        let Grant { id, app: application, role, host, holds, .. } = *grant;
        self.held[application].insert(id, (self.trace.containers.len(), place));
        let how = ContainerEnd::ApplicationEnded;
        self.trace.containers.push(ContainerRun { application, role, host, holds, granted: now, ended: now, how });
        if place.is_some() {
            self.trace.applications[application].first_executor.get_or_insert(now);
        }
    }

    /// The place that the container's executor had. `None` too for a container that is not on the books.
    pub(super) fn ended(&mut self, grant: &Grant, how: ContainerEnd, now: Ms) -> Option<PlaceId> {
        let (position, place) = self.held[grant.app].remove(&grant.id)?;
        let container = &mut self.trace.containers[position];
        (container.ended, container.how) = (now, how);
        place
    }

    pub(super) fn all_ended(&mut self, application: AppId, now: Ms) {
        for (position, _) in std::mem::take(&mut self.held[application]).into_values() {
            self.trace.containers[position].ended = now;
        }
    }

    /// One for each of its containers.
    pub(super) fn hosts_of(&self, application: AppId) -> impl Iterator<Item = HostId> {
        self.held[application].values().map(|(position, _)| self.trace.containers[*position].host)
    }

    /// What the application waits for from now on.
    pub(super) fn waits(&mut self, application: AppId, wait: Option<Wait>, had_executors: bool, now: Ms) {
        // One that has all that its own limit allows, or that the hosts are large enough for, waits for nobody.
        let has_all = |wait: &Wait| matches!(wait.obstacle, Obstacle::CoresMax { .. } | Obstacle::FitsNoHost);
        let wait = wait.filter(|wait| !(had_executors && has_all(wait)));
        let current = self.waits.get(&application);
        if current.map(|current| (&current.wait, current.had_executors)) == wait.as_ref().map(|it| (it, had_executors))
        {
            return;
        }
        if let Some(past) = self.waits.remove(&application).filter(|past| past.from < now) {
            self.trace.applications[application].waits.push(Waiting { to: now, ..past });
        }
        self.waits.extend(wait.map(|wait| (application, Waiting { from: now, to: now, wait, had_executors })));
    }

    /// The applications that wait, in a ring that starts after this one.
    pub(super) fn waiting_after(&self, last: AppId) -> impl Iterator<Item = AppId> {
        self.waits.range(AppId(last.0 + 1)..).chain(self.waits.range(..=last)).map(|(application, _)| *application)
    }
}
