//! Racks, hosts and executors.

use crate::{Capacity, HostId, IdVec, Ms, PlaceId, ProfileId, RackId};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cluster {
    pub racks: IdVec<RackId, String>,
    pub hosts: IdVec<HostId, Host>,
    /// Under dynamic allocation these are the places that the cluster manager can fill.
    pub executors: IdVec<PlaceId, Executor>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Host {
    pub name: String,
    pub rack: Option<RackId>,
    pub capacity: Capacity,
}

impl Host {
    /// A host on which tasks do not compete.
    pub fn new(name: String, rack: Option<RackId>) -> Self {
        Self { name, rack, capacity: Capacity::default() }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Executor {
    pub id: String,
    pub host: HostId,
    pub cores: u32,
    /// `None` takes the count from its profile, or from `spark.executor.resource.gpu.amount`.
    pub gpus: Option<u32>,
    /// `None` is Spark's default profile.
    pub profile: Option<ProfileId>,
    pub joins: Ms,
    /// Later than `joins`.
    pub leaves: Option<Ms>,
    /// At `leaves` it only stops taking tasks. It goes when they are done, and its map output stays readable.
    pub drains: bool,
    /// Its exit at `leaves` is the application's fault, so each task that it runs has failed once. Never with `drains`.
    pub crashes: bool,
    /// Multiplies the work of its tasks.
    pub slowdown: f64,
    /// Overrides [`Costs::executor_warm_up`](crate::Costs).
    pub warm_up: Option<Ms>,
}

impl Executor {
    /// A healthy executor that is there from start to end.
    pub fn new(id: String, host: HostId, cores: u32) -> Self {
        Self {
            id,
            host,
            cores,
            gpus: None,
            profile: None,
            joins: 0,
            leaves: None,
            drains: false,
            crashes: false,
            slowdown: 1.0,
            warm_up: None,
        }
    }
}
