//! What tasks can read: the blocks that executors store, and the shuffles whose output is all there.

use rustc_hash::{FxHashMap, FxHashSet};
use stagesim_model::{IdVec, ShuffleId, Workload};

use crate::lineage::Block;
use crate::trace::ExecutorId;

#[derive(Clone, Default)]
pub(super) struct Storage {
    on_executor: FxHashMap<ExecutorId, FxHashSet<Block>>,
    copies: FxHashMap<Block, u32>,
    pub is_readable: IdVec<ShuffleId, bool>,
}

impl Storage {
    pub(super) fn new(workload: &Workload) -> Self {
        Self { is_readable: workload.shuffles.map(|_| false), ..Self::default() }
    }

    pub(super) fn store(&mut self, block: Block, executor: ExecutorId) {
        *self.copies.entry(block).or_default() +=
            u32::from(self.on_executor.entry(executor).or_default().insert(block));
    }

    pub(super) fn remove(&mut self, block: Block, executor: ExecutorId) {
        *self.copies.entry(block).or_default() -=
            u32::from(self.on_executor.entry(executor).or_default().remove(&block));
    }

    /// In no particular order.
    pub(super) fn blocks_on(&self, executor: ExecutorId) -> impl Iterator<Item = Block> {
        self.on_executor.get(&executor).into_iter().flatten().copied()
    }

    pub(super) fn remove_executor(&mut self, executor: ExecutorId) {
        for block in self.on_executor.remove(&executor).unwrap_or_default() {
            *self.copies.entry(block).or_default() -= 1;
        }
    }

    pub(super) fn holds(&self, block: Block) -> bool {
        self.copies.get(&block).is_some_and(|copies| *copies > 0)
    }
}
