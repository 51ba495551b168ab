//! `capacity-scheduler.xml` and `yarn-site.xml`. Their properties, and those that a scenario gives in their place, go
//! into one list, which `build` reads as a resource manager would.

mod build;
mod ignored;
mod properties;
mod values;
mod write;

use std::path::PathBuf;
use std::sync::Arc;

pub(crate) use properties::{Origin, Properties};
use stagesim_model::Problem;
use stagesim_model::shared::Yarn;
pub use write::{changed_properties, edited_scheduler_file};

use crate::diagnostics::Diagnostics;
use crate::file::TextFile;
use crate::limits::SETTINGS_BYTES;

/// What the keys of `capacity-scheduler.xml` start with.
pub(crate) const CAPACITY: &str = "yarn.scheduler.capacity.";
pub(crate) const PREEMPTION: &str = "yarn.resourcemanager.monitor.capacity.preemption.";
pub(crate) const MONITOR: &str = "yarn.resourcemanager.scheduler.monitor.enable";

/// YARN's settings, as its own files give them.
#[derive(Clone, Debug)]
pub struct YarnFiles {
    pub yarn: Yarn,
    /// The text of the file that lists the queues.
    pub scheduler_file: Option<Arc<str>>,
    /// What they set that is ignored.
    pub warnings: Diagnostics,
}

/// Reads `capacity-scheduler.xml`, `yarn-site.xml` or both. Of two values for one key, the later counts.
pub fn read_capacity_scheduler(paths: &[PathBuf]) -> Result<YarnFiles, Diagnostics> {
    YarnFiles::of(paths.iter().map(|path| TextFile::read(path, SETTINGS_BYTES)))
}

impl YarnFiles {
    /// As [`read_capacity_scheduler`], for one file that messages call `name`.
    pub fn from_bytes(name: &str, bytes: &[u8]) -> Result<Self, Diagnostics> {
        Self::of([TextFile::decode(name, bytes.into(), SETTINGS_BYTES)])
    }

    fn of(files: impl IntoIterator<Item = Result<TextFile, Problem>>) -> Result<Self, Diagnostics> {
        let mut properties = Properties::default();
        for file in files {
            properties.add_file(file?);
        }
        let read = properties.into_yarn(|_, _, _| {});
        if read.warnings.has_errors() { Err(read.warnings) } else { Ok(read) }
    }
}
