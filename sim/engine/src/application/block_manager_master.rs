//! Which executors hold which cached partitions, as Spark's `BlockManagerMaster` knows it.

use rustc_hash::{FxHashMap, FxHashSet};
use stagesim_model::{IdVec, RddId, Workload};

use crate::lineage::Block;
use crate::trace::ExecutorId;

#[derive(Clone, Default)]
pub(crate) struct BlockManagerMaster {
    holders: FxHashMap<Block, Vec<ExecutorId>>,
    on_executor: FxHashMap<ExecutorId, FxHashSet<Block>>,
    /// How many of each RDD's partitions are cached anywhere.
    cached: IdVec<RddId, u32>,
}

impl BlockManagerMaster {
    pub(crate) fn new(workload: &Workload) -> Self {
        Self { holders: FxHashMap::default(), on_executor: FxHashMap::default(), cached: workload.rdds.map(|_| 0) }
    }

    pub(crate) fn store(&mut self, block: Block, executor: ExecutorId) {
        let holders = self.holders.entry(block).or_default();
        if !holders.contains(&executor) {
            self.cached[block.rdd] += u32::from(holders.is_empty());
            holders.push(executor);
            self.on_executor.entry(executor).or_default().insert(block);
        }
    }

    pub(crate) fn remove_executor(&mut self, executor: ExecutorId) {
        for block in self.on_executor.remove(&executor).unwrap_or_default() {
            self.remove(block, executor);
        }
    }

    pub(crate) fn remove(&mut self, block: Block, executor: ExecutorId) {
        self.on_executor.entry(executor).and_modify(|blocks| _ = blocks.remove(&block));
        let holders = self.holders.entry(block).or_default();
        if let Some(position) = holders.iter().position(|holder| *holder == executor) {
            holders.remove(position);
            self.cached[block.rdd] -= u32::from(holders.is_empty());
        }
    }

    pub(crate) fn holders(&self, block: Block) -> &[ExecutorId] {
        if self.cached[block.rdd] == 0 { &[] } else { self.holders.get(&block).map_or(&[], Vec::as_slice) }
    }

    pub(crate) fn cached_partitions(&self, rdd: RddId) -> u32 {
        self.cached[rdd]
    }

    pub(crate) fn holds_any(&self, executor: ExecutorId) -> bool {
        self.on_executor.get(&executor).is_some_and(|blocks| !blocks.is_empty())
    }
}
