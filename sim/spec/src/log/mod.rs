//! What an event log tells beyond the workload and the cluster of its plain replay.

mod assumptions;
pub mod conf;

use std::sync::Arc;

pub(crate) use assumptions::assumptions;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use stagesim_model::{HostId, Id, Model, Ms, PerPartition, Problem, RddId, Recording};

/// What the event log behind a scenario recorded, and what was estimated from it. `stagesim import` writes it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LogKnowledge {
    pub recording: Arc<Recording>,
    pub fleet: Fleet,
    pub unknowns: Unknowns,
}

/// What is known of the recorded cluster beyond the model's executors.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Fleet {
    pub was_dynamic: bool,
    /// `spark.executor.instances`.
    pub instances: Option<u32>,
    /// Whether any executor was up before the first job.
    pub any_came_early: bool,
    /// When executors asked for at the application's start would have come.
    pub first_request_met: Ms,
    /// An executor's, which the replay may have as stalls instead.
    pub warm_up: Ms,
    /// It had one that the replay goes without.
    pub lost_shuffle_service: bool,
    pub slowdowns: Vec<(HostId, f64)>,
    /// The stalls that remain when the recorded executors' faults are taken out.
    pub stalls: Vec<(RddId, PerPartition<Ms>)>,
    /// RDDs whose locations are those of map output on the recorded executors.
    pub placed_readers: Vec<RddId>,
}

/// What inference had to guess, or do without.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Unknowns {
    pub had_allocation_file: bool,
    pub reads_blocks: bool,
    pub reads_caches: bool,
    /// Blocks whose task ran remotely.
    pub guessed_blocks: u64,
    pub remote_price_measured: bool,
    pub startup_measured: bool,
    /// Tasks whose speculative copy won.
    pub beaten_tasks: u64,
    pub failed_tasks: u64,
    pub exclusion_replaced: bool,
}

impl LogKnowledge {
    /// Whether it still describes the model, which someone may have edited since the import.
    pub fn check(&self, model: &Model) -> Result<(), Problem> {
        let (workload, Self { recording, fleet, .. }) = (&model.workload, self);
        let rdd = |id: &RddId| workload.rdds.get(id.index());
        let fits = |id: &RddId, values: &PerPartition<Ms>| {
            rdd(id)
                .is_some_and(|rdd| !matches!(values, PerPartition::Each(each) if each.len() != rdd.partitions as usize))
        };
        let differs = if recording.jobs.len() != workload.jobs.len() {
            "jobs"
        } else if !fleet.stalls.iter().all(|(id, stalls)| fits(id, stalls))
            || fleet.placed_readers.iter().any(|id| rdd(id).is_none())
        {
            "RDDs"
        } else if fleet.slowdowns.iter().any(|(host, _)| host.index() >= model.cluster.hosts.len()) {
            "hosts"
        } else {
            return Ok(());
        };
        let cause = format!("[log] describes other {differs} than the scenario has");
        Err(Problem::new(cause, "remove [log] to use the rest as a plain scenario, or import the log again"))
    }
}
