//! Scenario files, `spark-defaults.conf`, `fairscheduler.xml` and YARN's files, read into a spec; and a spec written out.
//!
//! `document` parses TOML or JSON into one kind of tree, and `scenario` checks that tree and notes every mistake.

mod diagnostics;
mod document;
mod file;
mod foreign;
mod instance_types;
mod limits;
mod order;
mod scenario;
mod spark;
mod workloads;
mod write;
mod xml;
mod yarn;

pub use diagnostics::Diagnostics;
pub use foreign::foreign_archive;
pub use instance_types::read_instance_types;
pub use scenario::{
    OpenApplication, Scenario, SharedScenario, is_shared_scenario, is_shared_scenario_file, json_schema,
    shared_json_schema,
};
pub use spark::Settings;
pub use workloads::alibaba::OnRead;
pub use write::{write_json, write_toml};
pub use yarn::{YarnFiles, changed_properties, edited_scheduler_file, read_capacity_scheduler};

/// The version of the scenario format that is read and written.
const FORMAT_VERSION: u32 = 1;
