//! An application's places on a shared cluster: what it has to tell that cluster's manager, and the containers in them.

use std::sync::Arc;

use stagesim_model::{IdVec, Model, Ms, PlaceId};

use super::{ClusterManager, Status, set_timer};
use crate::messages::{ClusterTimer, Machine, Outbox, ProfileKey};

#[derive(Clone, Copy)]
pub(crate) enum News {
    /// Dynamic allocation wants so many executors of the profile in all.
    Wants(ProfileKey, u32),
    /// The place takes no further executor. One that drains is still there.
    Closed(PlaceId),
    /// Its container is no longer needed.
    Vacated(PlaceId),
}

/// A container, as its application sees it.
#[derive(Clone, Copy)]
pub(crate) struct Lease {
    /// When its executor can take a task.
    pub ready: Ms,
    pub cores: u32,
    pub machine: Machine,
}

#[derive(Clone)]
pub(super) struct Leases {
    of_place: IdVec<PlaceId, State>,
    news: Vec<News>,
}

#[derive(Clone, Copy)]
enum State {
    None,
    Starting(Lease),
    Running,
    /// Its executor goes at this instant. The next container may have come already.
    Revoked(Option<Lease>),
}

impl ClusterManager {
    pub(crate) fn leasing(model: Arc<Model>, outbox: &mut Outbox) -> Self {
        let leases = Leases { of_place: model.cluster.executors.map(|_| State::None), news: Vec::new() };
        Self { leases: Some(leases), ..Self::empty(model, outbox) }
    }

    #[inline]
    pub(crate) fn has_news(&self) -> bool {
        self.leases.as_ref().is_some_and(|leases| !leases.news.is_empty())
    }

    pub(crate) fn take_news(&mut self) -> Vec<News> {
        std::mem::take(&mut self.leases().news)
    }

    pub(crate) fn lease(&mut self, place: PlaceId, mut lease: Lease, now: Ms, outbox: &mut Outbox) {
        let state = &mut self.leases().of_place[place];
        *state = if let State::Revoked(_) = state {
            // Within an instant, executors join before others leave.
            lease.ready = lease.ready.max(now + 1);
            State::Revoked(Some(lease))
        } else {
            State::Starting(lease)
        };
        outbox.push_back(set_timer(lease.ready, ClusterTimer::Join(place)));
    }

    /// The place's container is gone already, so no news of it follows.
    pub(crate) fn revoke(&mut self, place: PlaceId, now: Ms, outbox: &mut Outbox) {
        let state = &mut self.leases().of_place[place];
        if let State::Running = state {
            outbox.push_back(set_timer(now, ClusterTimer::Revoke(place)));
        }
        *state = if let State::Running | State::Revoked(_) = state { State::Revoked(None) } else { State::None };
    }

    /// The timer of a lease that was revoked before its executor came is void.
    pub(super) fn join_if_leased(&mut self, place: PlaceId, now: Ms, outbox: &mut Outbox) {
        if let State::Starting(lease) = self.leases().of_place[place]
            && lease.ready == now
        {
            debug_assert!(self.places[place].status != Status::Gone, "a closed place gets no executor");
            self.leases().of_place[place] = State::Running;
            self.add_executor(place, lease.cores, lease.machine, outbox);
        }
    }

    /// For when the place's executor, if it has one, goes.
    pub(super) fn end_lease(&mut self, place: PlaceId) {
        let Some(Leases { of_place, news }) = &mut self.leases else { return };
        of_place[place] = match of_place[place] {
            State::Revoked(next) => next.map_or(State::None, State::Starting),
            State::Running => {
                news.push(News::Vacated(place));
                State::None
            }
            unchanged => unchanged,
        };
    }

    pub(super) fn tell(&mut self, item: News) {
        let Some(Leases { of_place, news }) = &mut self.leases else { return };
        news.push(item);
        if let News::Closed(place) = item
            && let State::Starting(_) | State::Revoked(Some(_)) = of_place[place]
        {
            news.push(News::Vacated(place));
            of_place[place] = if let State::Starting(_) = of_place[place] { State::None } else { State::Revoked(None) };
        }
    }

    fn leases(&mut self) -> &mut Leases {
        self.leases.as_mut().expect("the application is on a shared cluster")
    }
}
