//! Sizes past which a file is refused, on top of the model's own limits.

pub(crate) use stagesim_model::limits::{RDDS, SLOWDOWN};

pub(crate) const FILE_BYTES: usize = 256 << 20;
/// The TOML parser takes up to about 75 bytes for each.
pub(crate) const TOML_TOKENS: usize = 24_000_000;
/// A properties or pools file.
pub(crate) const SETTINGS_BYTES: usize = 4 << 20;
/// Keys of a properties file or of one table of settings.
pub(crate) const SETTINGS: usize = 2_000;
/// Lists and tables within each other, elements within each other, and pools within each other.
pub(crate) const DEPTH: usize = 64;
pub(crate) const POOLS: usize = 10_000;
pub(crate) const PROFILES: usize = 10_000;
pub(crate) const REPLICAS: u32 = 100;
/// Entries of `faults.losses`.
pub(crate) const LOSSES: usize = 1_000;
/// The name of a setting, with those of the tables around it.
pub(crate) const KEY_BYTES: usize = 1_000;
/// Named variants, values of one varied key, and seeds. A sweep as a whole has a limit of its own.
pub(crate) const ALTERNATIVES: usize = 100_000;
/// The same in a shared scenario, where each can name a file.
pub(crate) const SHARED_ALTERNATIVES: usize = 1_000;
/// The executors, hosts, pools, jobs, settings and dependencies of all applications of a shared scenario together.
pub(crate) const APPLICATION_ENTRIES: u64 = 5_000_000;
/// Properties of one of YARN's files.
pub(crate) const YARN_PROPERTIES: usize = 20_000;
pub(crate) const YARN_FILES: usize = 10;
/// Alibaba's `batch_task.csv`. The published one has about 800 MB and four million jobs.
pub(crate) const TRACE_BYTES: u64 = 2 << 30;
pub(crate) const TRACE_JOBS: usize = 10_000_000;
pub(crate) const TRACE_ROW_BYTES: u64 = 1 << 20;
/// Dependencies between the tasks of the jobs that are taken from it.
pub(crate) const TRACE_LINKS: usize = 10_000_000;
