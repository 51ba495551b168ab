//! What tasks ask of the machines that they share, and what those machines have.

use crate::units::show_size;
use crate::{Conf, Key, Model, Ms, PerPartition, Problem};

/// What computing a partition of an RDD uses. An RDD without demands takes its `cost` whatever runs beside it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Demands {
    /// The cores that its work keeps busy when nothing competes: 0 for a sleep, 1 for pure computing, and more if the
    /// JVM's own threads work for it too.
    pub cpu: f64,
    pub disk_bytes: PerPartition<u64>,
    pub network_bytes: PerPartition<u64>,
    /// The execution memory that it needs in order not to spill.
    pub memory_bytes: PerPartition<u64>,
    /// The time spent in garbage collection for each unit of work, when the heap is half full.
    pub gc: f64,
    /// The size of a cached partition in memory.
    pub cached_bytes: PerPartition<u64>,
    pub storage: StorageLevel,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum StorageLevel {
    #[default]
    MemoryOnly,
    MemoryAndDisk,
    DiskOnly,
}

/// What the tasks on one host share. What is not given has no limit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Capacity {
    /// Physical cores, which can be fewer than those of its executors.
    pub cores: Option<u32>,
    /// Bytes a second.
    pub disk: Option<u64>,
    /// Bytes a second.
    pub network: Option<u64>,
}

/// Where running tasks' time went, in milliseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RunningTime {
    pub compute: Ms,
    pub gc: Ms,
    pub spill: Ms,
    /// Waiting for the network, as shuffle readers do.
    pub fetch: Ms,
    /// Computing cached partitions again, or reading them back from disk.
    pub recompute: Ms,
    /// Waiting for a host's cores or disk.
    pub contention: Ms,
}

/// An executor's heap, divided as Spark's `UnifiedMemoryManager` does. All sizes are bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Heap {
    pub total: u64,
    /// What cached partitions and running tasks share.
    pub unified: u64,
    /// Running tasks evict cached partitions only down to this.
    pub protected: u64,
}

impl Heap {
    /// What Spark keeps for itself.
    pub const RESERVED: u64 = 300 << 20;
    /// What a task spills, and later reads back, in a second, unless the model says otherwise.
    pub const SPILL_RATE: u64 = 64 << 20;
    /// What a task reads of a cached partition that was put on disk, in a second.
    pub const DISK_CACHE_RATE: u64 = 200 << 20;

    /// `None` if `spark.executor.memory` is not set, and memory then has no limit.
    pub fn of(conf: &Conf) -> Option<Self> {
        let total = conf.optional_bytes(Key::ExecutorMemory)?;
        let unified = total.saturating_sub(Self::RESERVED) as f64 * conf.number(Key::MemoryFraction);
        Some(Self { total, unified: unified as u64, protected: (unified * conf.number(Key::StorageFraction)) as u64 })
    }

    /// The execution memory that each of so many tasks can have, while cached partitions take `stored`.
    pub fn share(self, stored: u64, tasks: u32) -> u64 {
        (self.unified - stored.min(self.protected)) / u64::from(tasks.max(1))
    }

    /// What a task spills. It writes out all that it holds each time its share is full, and keeps the last part.
    pub fn spilled(need: u64, share: u64) -> u64 {
        if need <= share { 0 } else { (need - 1) / share.max(1) * share.max(1) }
    }

    /// How hard the collector works while `used` bytes of the unified memory are taken; 1 when the heap is half full.
    /// A collection takes time in proportion to what is live, and comes each time that the rest has filled.
    pub fn pressure(self, used: u64) -> f64 {
        // Spark's own share is garbage in part, so some room is always left.
        const LEAST_ROOM: f64 = 0.05;
        let live = (Self::RESERVED + used.min(self.unified)) as f64;
        live / (self.total as f64 - live).max(LEAST_ROOM * self.total as f64)
    }
}

impl Model {
    /// Why executors are likely to run out of memory, which a simulation does not do.
    ///
    /// A task that spills cannot work in less than a few pages. And it merges all of its spill files at once, each
    /// through a buffer of 1 MB that Spark does not count.
    pub fn memory_risk(&self) -> Option<Problem> {
        const LEAST_SHARE: u64 = 32 << 20;
        const SPILL_BUFFER: u64 = 1 << 20;
        let heap = Heap::of(&self.conf)?;
        let slots = self
            .cluster
            .executors
            .iter()
            .map(|executor| self.demand(None).slots(executor.cores, self.gpus_of(executor)))
            .max()?;
        self.workload.rdds.iter().find_map(|rdd| {
            let need =
                (0..rdd.partitions).map(|partition| Some(rdd.demands.as_ref()?.memory_bytes.at(partition))).max()??;
            let tasks = slots.min(rdd.partitions).max(1);
            let (share, uncounted) =
                (heap.share(0, tasks), heap.total.saturating_sub(heap.unified + Heap::RESERVED) / u64::from(tasks));
            let is_likely = need > share && (share < LEAST_SHARE || need / share * SPILL_BUFFER > uncounted);
            is_likely.then(|| {
                let (need, share) = (show_size(need), show_size(share));
                let cause = format!(
                    "executors are likely to run out of memory: a task of `{}` needs {need}, and gets {share}",
                    rdd.name
                );
                Problem::new(cause, "raise spark.executor.memory, or use more partitions or fewer cores")
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MB: u64 = 1 << 20;

    #[test]
    fn a_heap_of_1300_mb_shares_600() {
        let mut conf = Conf::default();
        assert_eq!(Heap::of(&conf), None);
        let _ = conf.set("spark.executor.memory", "1300", &[]).unwrap();
        let heap = Heap::of(&conf).unwrap();
        assert_eq!((heap.unified, heap.protected), (600 * MB, 300 * MB));
        assert_eq!([0, 100, 500].map(|stored| heap.share(stored * MB, 2) / MB), [300, 250, 150]);
        assert_eq!([100, 101, 350].map(|need| Heap::spilled(need, 100)), [0, 100, 300]);
        assert_eq!(heap.pressure(350 * MB), 1.0);
    }
}
