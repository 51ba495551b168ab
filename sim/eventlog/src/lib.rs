//! Spark event logs, read and turned into a workload.
//!
//! `read` streams files, folders and archives into `facts`, which hold what the log says. `infer` finds the workload
//! behind them.

mod conf;
mod damage;
mod facts;
mod infer;
mod limits;
mod read;
mod usage;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use read::Input;
pub use read::history::{is_stray, list_history, may_pass, stamp};
use stagesim_model::{Ms, Problem};
use stagesim_spec::Spec;
pub use usage::Usage;

#[derive(Clone, Debug)]
pub struct Log {
    pub spec: Spec,
    /// What was damaged or missing, with counts.
    pub warnings: Vec<Problem>,
    /// When the application began, in milliseconds since 1970.
    pub started: Option<Ms>,
    /// Empty if the log does not say.
    pub user: String,
}

/// How many of an input's first bytes [`sniff`] wants.
pub const SNIFF_BYTES: usize = 64 << 10;

/// Whether an input that starts with these bytes is an event log, rather than a scenario.
pub fn sniff(head: &[u8]) -> bool {
    read::looks_like_log(head)
}

/// [`sniff`] for a file. Every folder counts as a log. A pipe counts as none, since looking would use it up.
pub fn sniff_path(path: &Path) -> bool {
    path.is_dir() || (path.is_file() && File::open(path).is_ok_and(|file| sniff(&read::first_bytes(file))))
}

/// How far the reading has come, in bytes as they are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    pub done: u64,
    /// Unknown for a stream.
    pub total: Option<u64>,
}

/// Is told how far the reading has come. An error from it ends the reading.
pub type OnProgress<'a> = &'a mut dyn FnMut(Progress) -> Result<(), Problem>;

/// Reads a file, an archive or a folder. The problem does not repeat the path.
pub fn read(path: &Path, progress: OnProgress) -> Result<Log, Problem> {
    read::facts(Input::Path(path), progress).and_then(|(facts, damage)| infer::log(&facts, damage))
}

/// As [`read`], with what the application held. That is known even of one that cannot be replayed, as when it ran no job.
pub fn read_with_usage(path: &Path, progress: OnProgress) -> Result<(Usage, Result<Log, Problem>), Problem> {
    let (facts, damage) = read::facts(Input::Path(path), progress)?;
    let log = infer::log(&facts, damage);
    Ok((usage::of(&facts, log.as_ref().ok()), log))
}

/// Reads a stream such as standard input.
pub fn read_stream(mut stream: impl Read, progress: OnProgress) -> Result<Log, Problem> {
    read::facts(Input::Stream(&mut stream), progress).and_then(|(facts, damage)| infer::log(&facts, damage))
}
