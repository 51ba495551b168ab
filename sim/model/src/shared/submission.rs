//! What an application asks of a cluster manager, worked out from its settings as `spark-submit` does.

use super::{Manager, Resources};
use crate::{Conf, Footprint, Key, Ms};

const MIB: u64 = 1 << 20;
/// The default of `spark.executor.memory`.
const EXECUTOR_HEAP: u64 = 1 << 30;

#[derive(Clone, Debug, PartialEq)]
pub struct Submission {
    /// The queue on YARN, and the namespace on Kubernetes.
    pub queue: Option<String>,
    pub user: String,
    /// The driver or YARN's application master. `None` if the driver runs outside the cluster.
    pub driver: Option<Resources>,
    /// The default profile's first, and then one for each resource profile that has executors of its own.
    pub executors: Vec<ExecutorShape>,
    /// `spark.cores.max`, which only a standalone master reads.
    pub max_cores: Option<u32>,
    pub batches: PodBatches,
    /// Its map output stays on a host after the executor has gone, so the autoscaler keeps that host.
    pub has_shuffle_service: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ExecutorShape {
    /// `spark.executor.cores`. Without it, a standalone executor takes what its worker has, and any other has one.
    pub cores: Option<u32>,
    /// What the manager is asked for, with overhead and before YARN's rounding.
    pub asks: Resources,
}

/// How a driver on Kubernetes asks for executors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PodBatches {
    pub size: u32,
    pub delay: Ms,
    pub max_pending: u32,
}

impl Submission {
    /// The user of an application that names none.
    pub const DEFAULT_USER: &str = "spark";

    /// `recorded` is what an event log told; a key that is set in `conf` goes before it.
    pub fn new(conf: &Conf, recorded: &Footprint, manager: &Manager) -> Self {
        let sizes = Sizes { conf, recorded, manager };
        let whole = |key| conf.optional_number(key).map(|count| count as u32);
        Self {
            queue: match manager {
                Manager::Standalone(_) => None,
                Manager::Yarn(_) => conf.text(Key::YarnQueue),
                Manager::Kubernetes(_) => conf.text(Key::Namespace),
            },
            user: Self::DEFAULT_USER.into(),
            driver: sizes.driver(),
            executors: vec![sizes.executor(whole(Key::ExecutorCores))],
            max_cores: whole(Key::MaxCores),
            batches: PodBatches {
                size: conf.count(Key::PodBatchSize),
                delay: conf.time(Key::PodBatchDelay),
                max_pending: conf.count(Key::MaxPendingPods),
            },
            has_shuffle_service: conf.flag(Key::ShuffleService),
        }
    }

    /// How many executors of the default profile Spark asks for at the start. A standalone application without
    /// dynamic allocation asks for all that it can get.
    pub fn first_request(conf: &Conf, manager: &Manager) -> u32 {
        const WITHOUT_INSTANCES: u32 = 2;
        let instances = conf.count(Key::ExecutorInstances);
        match manager {
            _ if conf.flag(Key::Dynamic) => {
                instances.max(conf.count(Key::MinExecutors)).max(conf.count(Key::InitialExecutors))
            }
            Manager::Standalone(_) => u32::MAX,
            _ if conf.is_set(Key::ExecutorInstances) => instances,
            _ => WITHOUT_INSTANCES,
        }
    }
}

impl ExecutorShape {
    /// The same executor with a resource profile's cores.
    pub fn with_cores(self, cores: u32) -> Self {
        Self { cores: Some(cores), asks: Resources::new(cores, self.asks.memory) }
    }
}

struct Sizes<'a> {
    conf: &'a Conf,
    recorded: &'a Footprint,
    manager: &'a Manager,
}

impl Sizes<'_> {
    fn driver(&self) -> Option<Resources> {
        let Self { conf, recorded, manager } = self;
        if conf.text(Key::DeployMode).as_deref() != Some("cluster") {
            let heap = conf.bytes(Key::YarnAmMemory);
            let overhead = conf.optional_bytes(Key::YarnAmOverhead);
            let overhead = self.overhead(heap, overhead, Key::DriverOverheadFactor, Key::DriverLeastOverhead);
            let master = Resources::new(conf.count(Key::YarnAmCores), heap + overhead);
            return matches!(manager, Manager::Yarn(_)).then_some(master);
        }
        let cores = self.unless_set(Key::DriverCores, recorded.driver_cores).unwrap_or(conf.count(Key::DriverCores));
        let heap = self.unless_set(Key::DriverMemory, recorded.driver_memory).unwrap_or(conf.bytes(Key::DriverMemory));
        let overhead = conf.optional_bytes(Key::DriverOverhead).or(recorded.driver_overhead);
        let overhead = self.overhead(heap, overhead, Key::DriverOverheadFactor, Key::DriverLeastOverhead);
        Some(Resources { millicores: self.millicores(cores, Key::DriverRequestCores), memory: heap + overhead })
    }

    fn executor(&self, cores: Option<u32>) -> ExecutorShape {
        let Self { conf, recorded, manager } = self;
        let heap = conf.optional_bytes(Key::ExecutorMemory).unwrap_or(EXECUTOR_HEAP);
        let overhead = conf.optional_bytes(Key::ExecutorOverhead).or(recorded.executor_overhead);
        let overhead = self.overhead(heap, overhead, Key::ExecutorOverheadFactor, Key::ExecutorLeastOverhead);
        let off_heap = if conf.flag(Key::OffHeap) { conf.bytes(Key::OffHeapSize) } else { 0 };
        let given = off_heap + conf.optional_bytes(Key::PythonMemory).unwrap_or(0);
        let extra = match manager {
            Manager::Standalone(_) => 0,
            _ if [Key::OffHeap, Key::PythonMemory].iter().any(|key| conf.is_set(*key)) => given,
            _ => recorded.executor_extra.unwrap_or(0),
        };
        let millicores = self.millicores(cores.unwrap_or(1), Key::ExecutorRequestCores);
        ExecutorShape { cores, asks: Resources { millicores, memory: heap + overhead + extra } }
    }

    /// Spark works in whole mebibytes, and drops the rest.
    fn overhead(&self, heap: u64, given: Option<u64>, factor: Key, least: Key) -> u64 {
        let conf = self.conf;
        let factor = match self.manager {
            Manager::Standalone(_) => return 0,
            Manager::Kubernetes(_) if !conf.is_set(factor) && conf.is_set(Key::PodOverheadFactor) => {
                conf.number(Key::PodOverheadFactor)
            }
            _ if factor == Key::ExecutorOverheadFactor => {
                self.unless_set(factor, self.recorded.overhead_factor).unwrap_or(conf.number(factor))
            }
            _ => conf.number(factor),
        };
        given.unwrap_or_else(|| (((heap / MIB) as f64 * factor) as u64 * MIB).max(conf.bytes(least)))
    }

    fn millicores(&self, cores: u32, request: Key) -> u64 {
        let request = self.conf.optional_number(request).filter(|_| matches!(self.manager, Manager::Kubernetes(_)));
        (request.unwrap_or(cores.into()) * 1000.0).round() as u64
    }

    fn unless_set<T>(&self, key: Key, recorded: Option<T>) -> Option<T> {
        recorded.filter(|_| !self.conf.is_set(key))
    }
}
