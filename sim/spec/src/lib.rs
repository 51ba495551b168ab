//! One description of a workload and its cluster, and one way to change it.
//!
//! A scenario file and an event log both become a [`Spec`]. [`resolve`] lays settings and a seed over it, and gives
//! the model that the engine runs.

mod doubt;
mod expand;
pub mod log;
mod names;
pub mod plan;
mod pool_rules;
mod refusals;
mod resolve;
pub mod shared;

use std::sync::Arc;

pub use doubt::{Doubt, Lean};
use log::LogKnowledge;
pub use names::strip_names;
use plan::{ClusterFaults, Plan};
pub use refusals::pool_mismatches;
pub use resolve::{apply, peak, resolve, resolve_leaning, resolve_shared, resolve_with_findings};
use stagesim_model::{Change, Key, Model, Problem, Question};

/// Everything that is known of a workload and its cluster. It is cheap to clone.
#[derive(Clone, Debug, Default)]
pub struct Spec {
    /// With the draws of its own seed, and before any setting or `cluster_faults`. Run what [`resolve`] gives instead.
    pub model: Model,
    /// How to draw the workload anew, if another seed gives another.
    pub plan: Option<Arc<Plan>>,
    pub cluster_faults: Arc<ClusterFaults>,
    pub question: Arc<Question>,
    /// Present if it comes from an event log, directly or through `import`.
    pub log: Option<Arc<LogKnowledge>>,
}

impl Spec {
    /// The seed that a run takes when none is given.
    pub fn seed(&self) -> u64 {
        self.model.seed
    }

    /// The spec with the workload of another seed. Drawing can be costly, so a study takes this once for each seed.
    pub fn drawn(&self, seed: u64) -> Result<Self, Problem> {
        let mut drawn = self.clone();
        drawn.model.seed = seed;
        if let Some(plan) = self.plan.as_ref().filter(|_| seed != self.seed()) {
            drawn.model.workload = Arc::new(Plan::clone(plan).expand(seed).map_err(|(_, problem)| problem)?);
        }
        Ok(drawn)
    }

    /// Whether the application has dynamic allocation, as long as no setting says otherwise.
    pub fn is_dynamic(&self) -> bool {
        self.model.is_dynamic() || self.log.as_ref().is_some_and(|log| log.recording.application.dynamic)
    }

    /// Why a key that is modelled can have no effect here, if it cannot.
    pub fn ignores(&self, key: Key) -> Option<Problem> {
        let declares_demands = || self.model.workload.rdds.iter().any(|rdd| rdd.demands.is_some());
        let reason = match &self.log {
            None if Key::PARTITIONING.contains(&key) => "a scenario's partitions are given, not planned",
            None if Key::MEMORY.contains(&key) && !declares_demands() => "no RDD says how much memory it takes",
            Some(log) if Key::MEMORY.contains(&key) && log.estimates.heap(&self.model.conf).is_none() => {
                "the log does not show how much memory its executors had"
            }
            Some(log)
                if Key::PARTITIONING.contains(&key)
                    && !log.estimates.stages.iter().any(|stage| stage.partitioning.follows(key)) =>
            {
                "it decides the partitions of no stage in this log"
            }
            _ => return None,
        };
        Some(Problem::new(format!("`{}` is ignored", key.name()), reason))
    }

    /// What a run with these settings assumes and the log could not tell, a sentence or two each.
    /// `settings` may give a key several values, as a comparison does.
    pub fn assumptions(&self, settings: &[Change]) -> Vec<String> {
        self.assumed(settings, false)
    }

    /// The same on a shared cluster, where [`resolve_shared`] says what is assumed about executors.
    pub fn assumptions_when_shared(&self, settings: &[Change]) -> Vec<String> {
        self.assumed(settings, true)
    }

    fn assumed(&self, settings: &[Change], is_shared: bool) -> Vec<String> {
        let of_log =
            self.log.iter().flat_map(|log| log::assumptions(&self.model, log, &self.as_sizes(settings), is_shared));
        self.rule_sentences(settings).into_iter().chain(of_log).collect()
    }
}
