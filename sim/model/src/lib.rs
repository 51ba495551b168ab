//! The validated workload, cluster and configuration that one simulation runs on.
//!
//! Readers build a [`Model`] whose references all resolve; [`Model::check`] then finds what only
//! the whole can show, such as a task that fits no executor.

mod change;
mod check;
mod cluster;
mod conf;
mod costs;
mod demands;
mod footprint;
mod ids;
pub mod limits;
mod locality;
mod measure;
mod metric;
mod partitions;
mod pool;
mod pool_rules;
mod prices;
mod problem;
mod queries;
mod question;
pub mod random;
mod recording;
mod resources;
pub mod shared;
pub mod text;
pub mod units;
mod workload;

use std::sync::Arc;

pub use change::{ALLOCATION_FILE, Change};
pub use check::{Finding, Subject};
pub use cluster::{Cluster, Executor, Host};
pub use conf::{Conf, Key, KeyInfo, KeyUse, SparkVersion};
pub use costs::Costs;
pub use demands::{Capacity, Demands, Heap, RunningTime, StorageLevel};
pub use footprint::{Container, Footprint};
pub use ids::*;
pub use locality::{ByLevel, Locality};
pub use measure::{Bound, Expectation, Measure, Scope};
pub use metric::Metric;
pub use partitions::{Locations, PerPartition};
pub use pool::{DEFAULT_POOL, FAIR, FIFO, Parameter, PolicyInfo, Pool};
pub use pool_rules::{PoolRule, RuleField};
pub use prices::{Bill, Billing, InstanceType, Prices};
pub use problem::{Problem, closest};
pub use queries::{JobLabels, Private, RecordedQuery};
pub use question::{Question, Variant};
pub use recording::{
    Application, Master, RecordedExecutor, RecordedJob, RecordedStage, RecordedTask, Recording, RunTimes, StageRun,
    TaskEnd,
};
pub use resources::{Cpus, Demand, GpuShare, Profile};
pub use workload::{Cancellation, CancellationTarget, Job, JobTarget, Parent, Rdd, Shuffle, Workload};

/// A span, or an instant counted from the start of the simulation, in milliseconds.
pub type Ms = u64;

/// Everything that decides the outcome of a simulation.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Model {
    pub conf: Conf,
    pub costs: Costs,
    pub cluster: Cluster,
    /// Empty means that Spark has no allocation file. A parent comes before its children.
    pub pools: Vec<Pool>,
    /// Shared, because the variants of a sweep differ in everything but this.
    pub workload: Arc<Workload>,
    pub offer_order: OfferOrder,
    pub seed: u64,
    /// What the event log behind it recorded, if there is one. The engine does not read it.
    pub recording: Option<Arc<Recording>>,
    /// Its executors come and go as dynamic allocation had them in the log. The engine does not read it.
    pub replays_allocation: bool,
    /// Present if the user gave prices. The engine does not read it.
    pub billing: Option<Billing>,
}

impl Model {
    pub fn is_dynamic(&self) -> bool {
        self.conf.flag(Key::Dynamic)
    }

    /// Whether the real application would give idle executors back.
    pub fn releases_executors(&self) -> bool {
        self.is_dynamic() || self.replays_allocation
    }

    /// The job as the event log has it.
    pub fn recorded_job(&self, job: JobIndex) -> Option<&RecordedJob> {
        self.recording.as_ref()?.jobs.get(job.index())
    }

    pub fn task_max_failures(&self) -> u32 {
        self.conf.task_max_failures(self.cluster.executors.len())
    }

    /// The job's id in the Spark UI, if it comes from an event log.
    pub fn log_job_id(&self, job: JobIndex) -> Option<u64> {
        self.recorded_job(job).map(|job| job.id)
    }

    /// The event log's stage that ends in this RDD.
    pub fn log_stage(&self, last: RddId) -> Option<&RecordedStage> {
        let stages = &self.recording.as_ref()?.stages;
        Some(&stages[stages.binary_search_by_key(&last, |stage| stage.rdd).ok()?])
    }
}

/// The order of executors within one offer round.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OfferOrder {
    /// Drawn from the seed for each round, as Spark shuffles its offers.
    #[default]
    Shuffled,
    /// File order.
    Fixed,
}
