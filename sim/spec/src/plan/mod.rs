//! A checked workload with its templates and distributions still folded.

mod arrivals;
mod cluster_faults;
mod distribution;
mod expansion;
mod mix;
mod placement;
mod size;
mod task_faults;

pub use arrivals::{Arrivals, Process};
pub use cluster_faults::{ClusterFaults, Loss, LossTarget, RandomLosses, SlowHosts};
pub use distribution::{Distribution, Law};
pub use mix::{Mix, Pace, RecordedJob, RecordedStage};
pub use placement::{Bandwidth, HostSet, Placement, read_times};
use stagesim_model::{Cancellation, IdVec, Job, Profile, ProfileId, Rdd, RddId, Shuffle, ShuffleId};
pub use task_faults::{Straggle, TaskFaults};

/// Where an entry stands in its file, as the reader numbers it.
pub type Place = u32;

/// Here a `JobIndex` counts entries of `jobs`, and an [`RddId`] past the shared RDDs counts the job's own.
#[derive(Clone, Debug, Default)]
pub struct Plan {
    pub rdds: Vec<RddPlan>,
    pub named_shuffles: IdVec<ShuffleId, Shuffle>,
    pub profiles: IdVec<ProfileId, Profile>,
    pub jobs: Vec<JobPlan>,
    /// More jobs, which follow `jobs`.
    pub mix: Option<Mix>,
    pub cancellations: Vec<Cancellation>,
    pub bandwidth: Bandwidth,
    pub faults: TaskFaults,
}

#[derive(Clone, Debug)]
pub struct RddPlan {
    pub node: Place,
    /// Its `parents` are the narrow and union ones alone.
    pub rdd: Rdd,
    pub shuffled: Vec<RddId>,
    pub reads: Vec<ShuffleId>,
    pub draws: Vec<Draw>,
}

/// A part of an RDD that the seed decides.
#[derive(Clone, Debug)]
pub enum Draw {
    Cost(Distribution),
    Bytes(Distribution),
    OutputBytes(Distribution),
    Records(Distribution),
    Locations(Placement),
}

#[derive(Clone, Debug)]
pub struct JobPlan {
    pub node: Place,
    pub job: Job,
    /// Made afresh for each arrival.
    pub rdds: Vec<RddPlan>,
    pub arrivals: Option<Box<Arrivals>>,
}

impl Plan {
    pub fn is_random(&self) -> bool {
        let mut rdds = self.rdds.iter().chain(self.jobs.iter().flat_map(|job| &job.rdds));
        let mut arrivals = self.jobs.iter().filter_map(|job| job.arrivals.as_ref());
        self.faults.is_any()
            || self.mix.as_ref().is_some_and(Mix::is_random)
            || rdds.any(|rdd| !rdd.draws.is_empty())
            || arrivals.any(|arrivals| arrivals.is_random())
    }
}
