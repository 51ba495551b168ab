//! What an event log tells beyond the workload and the cluster of its plain replay.

mod assumptions;
mod calibration;
pub mod conf;
mod estimates;

use std::collections::BTreeMap;
use std::sync::Arc;

pub(crate) use assumptions::assumptions;
pub use calibration::{Correction, MOST_REFERENCES, Position, Reference};
pub use estimates::{BUSY_ALONE, CacheEstimate, Estimates, Partitioning, StageEstimate};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use stagesim_model::{Id, Model, Ms, PerPartition, Problem, RddId, Recording};

/// What the event log behind a scenario recorded, and what was estimated from it. `stagesim import` writes it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LogKnowledge {
    pub recording: Arc<Recording>,
    pub fleet: Fleet,
    pub unknowns: Unknowns,
    pub estimates: Estimates,
    /// How far off this log is about other runs of its program.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub references: Vec<Reference>,
}

/// What is known of the recorded cluster beyond the model's executors.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Fleet {
    /// `spark.executor.instances`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instances: Option<u32>,
    /// The Spark keys that only a shared cluster reads, such as the deploy mode and the queue.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub submitted_with: BTreeMap<String, String>,
    /// Whether any executor was up before the first job.
    pub any_came_early: bool,
    /// When executors asked for at the application's start would have come.
    pub first_request_met: Ms,
    /// It had a shuffle service, which the replay goes without.
    pub lost_shuffle_service: bool,
    /// The stalls that remain when the recorded executors' faults are taken out.
    pub stalls: Vec<(RddId, PerPartition<Ms>)>,
    /// RDDs whose locations are those of map output or cached partitions on the recorded executors.
    pub placed_readers: Vec<RddId>,
}

/// What inference had to guess, or do without.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Unknowns {
    pub had_allocation_file: bool,
    pub reads_blocks: bool,
    pub reads_caches: bool,
    /// Whether any task ran where its block or cached partition was.
    pub ran_locally: bool,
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
        let (workload, Self { recording, fleet, estimates, .. }) = (&model.workload, self);
        let rdd = |id: &RddId| workload.rdds.get(id.index());
        let fits = |id: &RddId, values: &PerPartition<Ms>| rdd(id).is_some_and(|rdd| values.fits(rdd.partitions));
        let is_sound = |stage: &StageEstimate| {
            let [first, _, last] = stage.rdds;
            let earlier = match stage.partitioning {
                Partitioning::Cache(rdd) | Partitioning::Parallelism { unset_follows: Some(rdd) } => rdd < first,
                _ => true,
            };
            let is_alike =
                |own: u32| rdd(&RddId(own)).map(|own| own.partitions) == rdd(&last).map(|last| last.partitions);
            stage.rdds.is_sorted()
                && fits(&last, &stage.work)
                && (first.0..last.0).all(is_alike)
                && stage.caches.iter().all(|cache| (first..=last).contains(&cache.rdd))
                && earlier
                && [stage.cpu.unwrap_or(0.0), stage.crowd, stage.gc].iter().all(|value| (0.0..1e9).contains(value))
        };
        let differs = if recording.jobs.len() != workload.jobs.len() {
            "jobs"
        } else if !fleet.stalls.iter().all(|(id, stalls)| fits(id, stalls))
            || fleet.placed_readers.iter().any(|id| rdd(id).is_none())
            || !estimates.stages.iter().all(is_sound)
            || !estimates.stages.is_sorted_by(|a, b| a.rdds[2] < b.rdds[0])
        {
            "RDDs"
        } else if !(0.0..=1.0).contains(&estimates.jvm_share)
            || [estimates.network, estimates.host_cores.map(u64::from)].contains(&Some(0))
        {
            "hosts"
        } else if self.references.len() > MOST_REFERENCES
            || self
                .references
                .iter()
                .any(|other| other.position.iter().chain([&other.error]).any(|value| value.abs() > 50.0))
        {
            "runs"
        } else {
            return Ok(());
        };
        let cause = format!("[log] describes other {differs} than the scenario has");
        Err(Problem::new(cause, "remove [log] to use the rest as a plain scenario, or import the log again"))
    }
}
