//! The cluster manager: which of the listed places hold an executor, and from when. It knows no stages or tasks.
//!
//! An application that has its cluster to itself gets whatever it asks for. On a shared cluster, `leases` passes its
//! requests on, and fills places with the containers that come back.

mod leases;

pub(crate) mod shared;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use stagesim_model::{IdVec, Model, Ms, PlaceId};

use self::leases::Leases;
pub(crate) use self::leases::{Lease, News};
use crate::messages::{
    ApplicationInput, ClusterRequest, ClusterTimer, ExecutorInfo, Machine, Message, Outbox, ProfileKey, Timer,
};
use crate::trace::{Departure, ExecutorId};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Status {
    /// Its `joins` has not come yet.
    #[default]
    Closed,
    Vacant,
    Starting,
    Filled,
    Gone,
}

#[derive(Clone, Default)]
struct Place {
    status: Status,
    /// One that drains outlasts its place.
    executor: Option<ExecutorId>,
    executors_so_far: u32,
}

/// The places of one resource profile.
#[derive(Clone, Default)]
struct Supply {
    vacant: BTreeSet<PlaceId>,
    /// Starting or live.
    provided: u32,
    requested: u32,
}

#[derive(Clone)]
pub(crate) struct ClusterManager {
    model: Arc<Model>,
    places: IdVec<PlaceId, Place>,
    place_of: IdVec<ExecutorId, PlaceId>,
    /// Without dynamic allocation there are none, and every place is filled as it opens.
    supplies: Option<BTreeMap<ProfileKey, Supply>>,
    /// Present on a shared cluster, in the place of `supplies`.
    leases: Option<Leases>,
}

impl ClusterManager {
    pub(crate) fn new(model: Arc<Model>, outbox: &mut Outbox) -> Self {
        let joins = model.cluster.executors.entries().map(|(id, spec)| set_timer(spec.joins, ClusterTimer::Join(id)));
        outbox.queue.extend(joins);
        Self { supplies: model.is_dynamic().then(BTreeMap::new), ..Self::empty(model, outbox) }
    }

    /// With nothing that would fill a place.
    fn empty(model: Arc<Model>, outbox: &mut Outbox) -> Self {
        for (place, spec) in model.cluster.executors.entries() {
            outbox.queue.extend(spec.leaves.map(|time| set_timer(time, ClusterTimer::Leave(place))));
        }
        let places = model.cluster.executors.map(|_| Place::default());
        Self { places, place_of: IdVec::new(), supplies: None, leases: None, model }
    }

    pub(crate) fn receive(&mut self, request: ClusterRequest, now: Ms, outbox: &mut Outbox) {
        match request {
            ClusterRequest::TotalExecutors(profile, total) => {
                if let Some(supplies) = &mut self.supplies {
                    supplies.entry(profile).or_default().requested = total;
                    self.start_executors(profile, now, outbox);
                }
                self.tell(News::Wants(profile, total));
            }
            ClusterRequest::Release(id) => outbox.push_back(set_timer(now, ClusterTimer::Release(self.place_of[id]))),
            ClusterRequest::Drained(id) => self.remove_executor(self.place_of[id], Departure::Drained, outbox),
        }
    }

    pub(crate) fn timer_fired(&mut self, timer: ClusterTimer, now: Ms, outbox: &mut Outbox) {
        match timer {
            ClusterTimer::Join(place) => match self.places[place].status {
                Status::Gone => {}
                _ if self.leases.is_some() => self.join_if_leased(place, now, outbox),
                Status::Closed if self.supplies.is_some() => self.set_status(place, Status::Vacant, now, outbox),
                _ => {
                    let spec = &self.model.cluster.executors[place];
                    let machine = Machine { id: spec.host, capacity: self.model.cluster.hosts[spec.host].capacity };
                    self.add_executor(place, spec.cores, machine, outbox);
                }
            },
            ClusterTimer::Leave(place) => {
                self.tell(News::Closed(place));
                let spec = &self.model.cluster.executors[place];
                match self.places[place].executor.filter(|_| spec.drains) {
                    Some(id) => outbox.push_back(Message::ToApplication(ApplicationInput::Decommission(id))),
                    None if spec.crashes => self.remove_executor(place, Departure::Crashed, outbox),
                    None => self.remove_executor(place, Departure::Lost, outbox),
                }
                self.set_status(place, Status::Gone, now, outbox);
            }
            ClusterTimer::Release(place) if self.places[place].executor.is_some() => {
                self.remove_executor(place, Departure::Released, outbox);
                self.set_status(place, Status::Vacant, now, outbox);
            }
            ClusterTimer::Release(_) => {}
            ClusterTimer::Revoke(place) => self.remove_executor(place, Departure::Lost, outbox),
        }
    }

    fn add_executor(&mut self, place: PlaceId, cores: u32, machine: Machine, outbox: &mut Outbox) {
        let (spec, state) = (&self.model.cluster.executors[place], &mut self.places[place]);
        debug_assert!(state.executor.is_none(), "a place holds one executor at a time");
        let (id, nth) = (self.place_of.push(place), state.executors_so_far + 1);
        *state = Place { status: Status::Filled, executor: Some(id), executors_so_far: nth };
        let name = if nth == 1 { spec.id.clone() } else { format!("{}.{nth}", spec.id) };
        let (gpus, profile) = (self.model.gpus_of(spec), ProfileKey::of(spec.profile));
        let executor = ExecutorInfo { id, name, place, host: spec.host, cores, gpus, profile, machine };
        outbox.push_back(Message::ExecutorAdded(Box::new(executor)));
    }

    fn remove_executor(&mut self, place: PlaceId, how: Departure, outbox: &mut Outbox) {
        self.end_lease(place);
        outbox.queue.extend(self.places[place].executor.take().map(|id| Message::ExecutorRemoved(id, how)));
    }

    fn set_status(&mut self, place: PlaceId, status: Status, now: Ms, outbox: &mut Outbox) {
        let before = std::mem::replace(&mut self.places[place].status, status);
        let Some(supplies) = &mut self.supplies else { return };
        let profile = ProfileKey::of(self.model.cluster.executors[place].profile);
        let supply = supplies.entry(profile).or_default();
        supply.provided -= u32::from(matches!(before, Status::Starting | Status::Filled));
        if status == Status::Vacant {
            supply.vacant.insert(place);
        } else {
            supply.vacant.remove(&place);
        }
        self.start_executors(profile, now, outbox);
    }

    fn start_executors(&mut self, profile: ProfileKey, now: Ms, outbox: &mut Outbox) {
        let Some(supply) = self.supplies.as_mut().and_then(|supplies| supplies.get_mut(&profile)) else { return };
        while supply.provided < supply.requested
            && let Some(place) = supply.vacant.pop_first()
        {
            supply.provided += 1;
            self.places[place].status = Status::Starting;
            outbox.push_back(set_timer(now + self.model.costs.executor_startup, ClusterTimer::Join(place)));
        }
    }
}

fn set_timer(time: Ms, timer: ClusterTimer) -> Message {
    Message::SetTimer(time, Timer::Cluster(timer))
}
