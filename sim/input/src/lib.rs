//! Scenario files, `spark-defaults.conf` and `fairscheduler.xml`, read into a spec; and a spec written back out.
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
mod write;

pub use diagnostics::Diagnostics;
pub use foreign::foreign_archive;
pub use instance_types::read_instance_types;
pub use scenario::{Scenario, json_schema};
pub use spark::Settings;
pub use write::{write_json, write_toml};

/// The version of the scenario format that is read and written.
const FORMAT_VERSION: u32 = 1;
