//! Files in, models or messages out.

mod drawn;
mod expansions;
mod faults;
mod foreign;
mod forms;
mod fuzz;
mod graphs;
mod limits;
mod mistakes;
mod round_trip;
mod schema;
mod shared;
mod spark_files;
mod templates;
mod workloads;
mod yarn;

use proptest::test_runner::{Config, RngSeed};
use stagesim_input::{Diagnostics, Scenario};
use stagesim_model::{Model, Parameter, PolicyInfo, Rdd};

/// Opens a scenario whose point is not its cluster.
const HEAD: &str = "version = 1\ncluster = { hosts = 4, racks = 2, cores = 2 }\n";
/// Closes a scenario whose point is not its workload.
const ONE_JOB: &str = "\n[[jobs]]\nname = 'j'\nstages = [{ partitions = 2, cost = 1 }]\n";
/// Uses every part of the format.
const EVERYTHING: &str = include_str!("everything.toml");

fn policies() -> Vec<PolicyInfo> {
    let policy = |name: &str, parameters| PolicyInfo { name: name.into(), parameters, ignores_pools: name == "FIFO" };
    let capped = policy("CAPPED", vec![Parameter::fraction("max_share", 1.0)]);
    vec![policy("FIFO", Vec::new()), policy("FAIR", Vec::new()), capped]
}

fn try_read(text: impl AsRef<[u8]>) -> Result<Scenario, Diagnostics> {
    Scenario::from_bytes("test", text.as_ref(), &policies())
}

#[track_caller]
fn read(text: impl AsRef<[u8]>) -> Scenario {
    try_read(text).unwrap_or_else(|errors| panic!("{errors}"))
}

#[track_caller]
fn model(text: impl AsRef<[u8]>) -> Model {
    let scenario = read(text);
    scenario.checked(scenario.spec().seed(), &[], &policies()).unwrap_or_else(|errors| panic!("{errors}"))
}

/// One line for each mistake.
#[track_caller]
fn mistakes(text: impl AsRef<[u8]>) -> String {
    let checked = try_read(text).and_then(|scenario| scenario.checked(0, &[], &policies()));
    checked.map(drop).expect_err("the scenario has a mistake").messages().join("\n")
}

#[track_caller]
fn rdd<'m>(model: &'m Model, name: &str) -> &'m Rdd {
    model.workload.rdds.iter().find(|rdd| rdd.name == name).expect("the RDD exists")
}

/// The same cases on every run.
fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
