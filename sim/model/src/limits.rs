//! Sizes past which a run is refused. They keep one run within 4 GB and time within 53 bits.

use crate::Ms;

/// Partitions of one RDD.
pub const PARTITIONS: u32 = 10_000_000;
/// Partitions of all RDDs together.
pub const TOTAL_PARTITIONS: u64 = 50_000_000;
/// Task attempts of one run.
pub const TASKS: u64 = 20_000_000;
/// Stages of one run, skipped ones included.
pub const STAGES: u64 = 5_000_000;
pub const JOBS: u32 = 1_000_000;
pub const EXECUTORS: u32 = 100_000;
pub const HOSTS: u32 = 100_000;
/// Cores of one executor.
pub const CORES: u32 = 100_000;
/// GPUs of one executor.
pub const GPUS: u32 = 1_000;
/// Any instant or duration: about 31,000 years, so epoch timestamps fit.
pub const TIME: Ms = 1_000_000_000_000_000;
pub const RDDS: usize = 1_000_000;
/// The memory that a workload takes once its templates and distributions are spelled out.
pub const WORKLOAD_BYTES: u64 = 1 << 30;
/// How many times slower than the others an executor, host or straggler can be.
pub const SLOWDOWN: f64 = 1e6;
/// Any size: a pebibyte.
pub const BYTES: u64 = 1 << 50;
/// The memory of one host of a shared cluster: 64 TiB, so that all hosts together fit 63 bits.
pub const HOST_MEMORY: u64 = 1 << 46;
/// Applications on a shared cluster.
pub const APPLICATIONS: u32 = 100_000;
/// YARN's queues, or Kubernetes' namespaces.
pub const QUEUES: usize = 1_000;
/// The factor by which input data can grow or shrink.
pub const SCALE: f64 = 10_000.0;
/// The work of a task that never ends by itself: about thirty years.
pub const ENDLESS: Ms = TIME / 1000;
