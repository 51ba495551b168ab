//! What tasks can read: the blocks that executors store, and the shuffles whose output is all there.

use rustc_hash::FxHashMap;
use stagesim_model::{IdVec, ShuffleId, Workload};

use crate::lineage::Block;
use crate::trace::ExecutorId;

#[derive(Clone, Default)]
pub(super) struct Storage {
    on_executor: FxHashMap<ExecutorId, Vec<Block>>,
    copies: FxHashMap<Block, u32>,
    pub is_readable: IdVec<ShuffleId, bool>,
}

impl Storage {
    pub(super) fn new(workload: &Workload) -> Self {
        Self { is_readable: workload.shuffles.map(|_| false), ..Self::default() }
    }

    pub(super) fn store(&mut self, block: Block, executor: ExecutorId) {
        self.on_executor.entry(executor).or_default().push(block);
        *self.copies.entry(block).or_default() += 1;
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
