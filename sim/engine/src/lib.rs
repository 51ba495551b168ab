//! Spark's scheduler on a virtual clock. It reads no file, clock or environment, and prints nothing.
//!
//! The parts have Spark's names and make Spark's decisions, though not with its data structures.

mod agenda;
mod allocation;
mod backend;
mod dag;
mod data;
mod driver;
mod lookahead;
mod policy;
mod pools;
mod scheduler;
mod simulation;
mod trace;
mod world;

pub use policy::{Catalogue, Policies, Policy, Rank};
pub use pools::{Child, Claimant};
pub use simulation::Simulation;
pub use stagesim_model::Parameter;
use stagesim_model::{Model, Problem};
pub use trace::*;

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub declines: Declines,
}

/// Which offers declined for locality the trace lists. Listing them slows the run and changes no decision.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Declines {
    #[default]
    None,
    Of(TaskSetId),
    All,
}

/// Runs a checked model to its end. The error says why it can never finish, or which limit it passed.
pub fn simulate(model: &Model, policies: &Policies, options: Options) -> Result<Trace, Problem> {
    Simulation::new(model, policies, options)?.finish()
}

#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
