//! The files that programs read.

pub(crate) mod applications;
pub(crate) mod columns;
pub(crate) mod events;
pub(crate) mod journal;
pub(crate) mod partial;
pub(crate) mod perfetto;
pub(crate) mod plan;
pub(crate) mod queries;
pub(crate) mod rows;
pub(crate) mod share;
pub(crate) mod spelling;
pub(crate) mod summary;
pub(crate) mod sweep;
pub(crate) mod tables;
mod task_events;
pub(crate) mod tasks;

/// Of `summary.json`, `events.jsonl` and all that `--json` prints. New keys and columns leave it as it is.
pub(crate) const VERSION: u32 = 1;

/// The largest files are put together in memory, so many bytes at a time.
const CHUNK: usize = 1 << 17;
