//! What the driver and the executors take from a cluster, which is more than their heaps.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Master, limits};

/// Spark's defaults for `spark.driver.memory` and `spark.executor.memory`, and its least overhead.
const HEAP: u64 = 1 << 30;
const LEAST_OVERHEAD: u64 = 384 << 20;
const OVERHEAD_FACTOR: f64 = 0.1;

/// The cores and bytes that a driver or an executor holds, from one millisecond to another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Container {
    pub cores: u32,
    pub memory: u64,
    pub from: f64,
    pub to: f64,
}

impl Container {
    pub fn stay(&self) -> f64 {
        (self.to - self.from).max(0.0)
    }
}

/// The settings that only the cost depends on. Sizes are bytes, and what is absent has Spark's default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Footprint {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub driver_cores: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub driver_memory: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub driver_overhead: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub executor_overhead: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub overhead_factor: Option<f64>,
    /// An executor's off-heap memory and that of its Python workers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub executor_extra: Option<u64>,
}

impl Footprint {
    pub fn is_default(&self) -> bool {
        *self == Self::default()
    }

    /// In local mode there is none: the one executor is the driver.
    pub fn driver(&self, master: Master, from: f64, to: f64) -> Option<Container> {
        let memory = self.with_overhead(master, self.driver_memory, self.driver_overhead);
        (master != Master::Local).then_some(Container { cores: self.driver_cores.unwrap_or(1), memory, from, to })
    }

    /// `heap` is `spark.executor.memory`.
    pub fn executor_memory(&self, master: Master, heap: Option<u64>) -> u64 {
        if master == Master::Local {
            return self.driver_memory.unwrap_or(HEAP);
        }
        self.with_overhead(master, heap, self.executor_overhead).saturating_add(self.executor_extra.unwrap_or(0))
    }

    /// Only the masters that run containers set overhead aside.
    fn with_overhead(&self, master: Master, heap: Option<u64>, overhead: Option<u64>) -> u64 {
        let heap = heap.unwrap_or(HEAP).min(limits::BYTES);
        let usual = ((heap as f64 * self.overhead_factor.unwrap_or(OVERHEAD_FACTOR)) as u64).max(LEAST_OVERHEAD);
        let has_overhead = matches!(master, Master::Yarn | Master::Kubernetes | Master::Mesos);
        heap.saturating_add(if has_overhead { overhead.unwrap_or(usual) } else { 0 })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overhead_is_a_tenth_of_the_heap_and_at_least_384_mb_where_there_are_containers() {
        let mb = |master, heap: u64| Footprint::default().executor_memory(master, Some(heap << 20)) >> 20;
        assert_eq!([mb(Master::Yarn, 2048), mb(Master::Kubernetes, 10240)], [2432, 11264]);
        assert_eq!([mb(Master::Standalone, 2048), mb(Master::Local, 2048)], [2048, 1024]);
    }
}
