//! Spark's scheduler on a virtual clock. It reads no file, clock or environment, and prints nothing.
//!
//! It has three parts, of which none imports another: the `application` (Spark's driver), the `cluster_manager` and
//! the `execution` of tasks. They send `messages`, which the loop in `simulation` delivers and writes the trace from.
//!
//! The application's classes have Spark's names and make Spark's decisions, though not with its data structures.

mod application;
mod cluster_manager;
pub mod episode;
mod execution;
mod lineage;
mod messages;
mod options;
mod prefetch;
pub mod rounds;
mod simulation;
mod trace;

use std::sync::Arc;

pub use application::{
    Catalogue, Child, Claimant, ClusterView, ComingJob, HostedPolicy, Hosting, Policies, Policy, Rank, StageView,
};
pub use options::{Declines, Options};
pub use simulation::{
    ContainerEnd, ContainerRun, Ending, HostStay, Life, SharedSimulation, SharedTrace, Simulation, Waiting,
};
pub use stagesim_model::Parameter;
use stagesim_model::{Model, Problem};
pub use trace::*;

/// Runs a checked model to its end. The error says why it can never finish, or which limit it passed.
pub fn simulate(model: &Model, policies: &Policies, options: Options) -> Result<Trace, Problem> {
    Simulation::new(Arc::new(model.clone()), policies, options)?.finish()
}

#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
