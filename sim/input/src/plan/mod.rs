//! A checked workload with its templates and distributions still folded.

mod arrivals;
mod cluster_faults;
mod distribution;
mod expansion;
mod placement;
mod size;
mod task_faults;

pub(crate) use arrivals::{Arrivals, Process};
pub(crate) use cluster_faults::{ClusterFaults, Loss, LossTarget, RandomLosses, SlowHosts};
pub(crate) use distribution::{Distribution, Law};
pub(crate) use placement::{Bandwidth, HostSet, Placement, read_times};
use stagesim_model::{Cancellation, IdVec, Job, Profile, ProfileId, Rdd, RddId, Shuffle, ShuffleId};
pub(crate) use task_faults::{Straggle, TaskFaults};

use crate::document::NodeId;

/// Here a `JobIndex` counts entries of `jobs`, and an [`RddId`] past the shared RDDs counts the job's own.
#[derive(Clone, Debug, Default)]
pub(crate) struct Plan {
    pub(crate) rdds: Vec<RddPlan>,
    pub(crate) named_shuffles: IdVec<ShuffleId, Shuffle>,
    pub(crate) profiles: IdVec<ProfileId, Profile>,
    pub(crate) jobs: Vec<JobPlan>,
    pub(crate) cancellations: Vec<Cancellation>,
    pub(crate) bandwidth: Bandwidth,
    pub(crate) faults: TaskFaults,
}

#[derive(Clone, Debug)]
pub(crate) struct RddPlan {
    pub(crate) node: NodeId,
    /// Its `parents` are the narrow and union ones alone.
    pub(crate) rdd: Rdd,
    pub(crate) shuffled: Vec<RddId>,
    pub(crate) reads: Vec<ShuffleId>,
    pub(crate) draws: Vec<Draw>,
}

/// A part of an RDD that the seed decides.
#[derive(Clone, Debug)]
pub(crate) enum Draw {
    Cost(Distribution),
    Bytes(Distribution),
    OutputBytes(Distribution),
    Records(Distribution),
    Locations(Placement),
}

#[derive(Clone, Debug)]
pub(crate) struct JobPlan {
    pub(crate) node: NodeId,
    pub(crate) job: Job,
    /// Made afresh for each arrival.
    pub(crate) rdds: Vec<RddPlan>,
    pub(crate) arrivals: Option<Box<Arrivals>>,
}

impl Plan {
    pub(crate) fn is_random(&self) -> bool {
        let mut rdds = self.rdds.iter().chain(self.jobs.iter().flat_map(|job| &job.rdds));
        let mut arrivals = self.jobs.iter().filter_map(|job| job.arrivals.as_ref());
        self.faults.is_any() || rdds.any(|rdd| !rdd.draws.is_empty()) || arrivals.any(|arrivals| arrivals.is_random())
    }
}
