//! What a log's tasks asked of their machines, as far as it shows. With these, a task's time can follow a setting.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use stagesim_model::{Conf, Heap, Key, Ms, PerPartition, RddId, RunningTime, StorageLevel};

/// The share of its time that a computing task spends on a CPU when it has one to itself.
pub const BUSY_ALONE: f64 = 0.9;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Estimates {
    /// In the order of their RDDs.
    pub stages: Vec<StageEstimate>,
    /// The physical cores of a host, if its tasks were seen to compete for them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host_cores: Option<u32>,
    /// The CPU time of the JVM's own threads, for each unit of the tasks'.
    pub jvm_share: f64,
    /// Python workers did some of the work, and no metric shows their CPU time.
    pub runs_python: bool,
    /// The bytes that a host fetches in a second, if tasks were seen to wait for that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub network: Option<u64>,
    /// The bytes that an executor's tasks and cached partitions share.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unified_memory: Option<u64>,
    /// Bytes a second, if spilling was seen to be faster than is usual.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub spill_rate: Option<u64>,
    /// The driver's time to send one task, in microseconds, or 0 if it never had many to send at once.
    pub launch_delay_us: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StageEstimate {
    /// The positions, in `rdds`, of its first RDD, of the one that bears its cost, and of its last.
    pub rdds: [RddId; 3],
    pub partitioning: Partitioning,
    /// Whether it has more to do when there is more input.
    pub grows: bool,
    /// Each task's time without warm-up, garbage collection, spill, recomputing and waiting for the network.
    pub work: PerPartition<Ms>,
    /// The part of that which any task takes, however little data it has: on average, and for one more task.
    pub overhead: [Ms; 2],
    /// How many tasks paid its warm-up.
    pub first_wave: u32,
    /// The share of its work that was on a CPU, if the log tells.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cpu: Option<f64>,
    /// How many tasks ran on a host at once, as its own tasks saw it.
    pub crowd: f64,
    /// The time in garbage collection for each unit of work, when the heap is half full.
    pub gc: f64,
    /// The execution memory that its tasks need in all.
    pub memory_bytes: u64,
    pub shuffle_bytes: u64,
    /// What it fetched from other hosts, if that held it up, in bytes at the pace of `network`.
    pub network_bytes: u64,
    /// The RDDs that it is the first to cache.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub caches: Vec<CacheEstimate>,
    /// Where its tasks' time went in the recorded run.
    pub recorded: RunningTime,
}

/// What decides how many partitions a stage has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Partitioning {
    /// The program does.
    Given,
    /// The blocks of its input do.
    Blocks,
    /// Spark SQL cuts and packs these files.
    Files { count: u64, bytes: u64 },
    /// `spark.sql.shuffle.partitions` and adaptive execution.
    SqlShuffle,
    /// `spark.default.parallelism`. While that is unset, a shuffle has as many partitions as the RDD before it.
    Parallelism { unset_follows: Option<RddId> },
    /// The cached RDD that it reads.
    Cache(RddId),
}

impl Partitioning {
    pub fn follows(self, key: Key) -> bool {
        match self {
            Self::Files { .. } => matches!(key, Key::MaxPartitionBytes | Key::DefaultParallelism),
            Self::SqlShuffle => Key::PARTITIONING.contains(&key) && key != Key::MaxPartitionBytes,
            Self::Parallelism { .. } => key == Key::DefaultParallelism,
            Self::Given | Self::Blocks | Self::Cache(_) => false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CacheEstimate {
    pub rdd: RddId,
    /// Of all partitions, in memory.
    pub bytes: u64,
    /// If not, it is taken to be as large as what was read to compute it.
    pub measured: bool,
    pub storage: StorageLevel,
}

impl Estimates {
    /// The recorded executors' heap. Where the log does not give its size, its unified memory does.
    pub fn heap(&self, conf: &Conf) -> Option<Heap> {
        const SMALLEST: u64 = 450 << 20;
        let Some(unified) = self.unified_memory else { return Heap::of(conf) };
        let implied = ((unified as f64 / conf.number(Key::MemoryFraction)) as u64).saturating_add(Heap::RESERVED);
        // In local mode the heap is the driver's, whatever spark.executor.memory says.
        let given = conf.optional_bytes(Key::ExecutorMemory).filter(|total| *total > unified);
        let total = given.unwrap_or(implied).clamp(SMALLEST, stagesim_model::limits::BYTES);
        Some(Heap { total, unified, protected: (unified as f64 * conf.number(Key::StorageFraction)) as u64 })
    }

    /// Whether its tasks may have kept cores busy. Where a log has no CPU time, only garbage tells work from sleep.
    pub fn shows_computing(&self) -> bool {
        self.runs_python || self.stages.iter().any(|stage| stage.cpu.is_some() || stage.recorded.gc > 0)
    }

    /// The stage that ends in this RDD.
    pub fn stage(&self, last: RddId) -> Option<&StageEstimate> {
        Some(&self.stages[self.stages.binary_search_by_key(&last, |stage| stage.rdds[2]).ok()?])
    }
}
