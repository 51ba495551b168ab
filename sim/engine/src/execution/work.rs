//! What computing one partition takes, given what is cached at this moment.

use std::collections::BinaryHeap;

use rustc_hash::FxHashSet;
use stagesim_model::{Locality, Ms, ShuffleId, Workload};

use super::storage::Storage;
use crate::lineage::{Block, Inputs};

/// The last measurement, in buffers that the next one reuses.
#[derive(Clone, Default)]
pub(super) struct Work {
    pub to_cache: Vec<Block>,
    pub lacks_input: bool,
    /// Partitions still to visit, each with the number of paths that lead to it.
    frontier: BinaryHeap<(Block, u64)>,
}

impl Work {
    /// The work, and the penalties of the RDDs that it reads.
    pub(super) fn measure(
        &mut self,
        last: Block,
        locality: Locality,
        workload: &Workload,
        storage: &Storage,
    ) -> (Ms, Ms) {
        self.walk(last, locality, workload, storage, |block| storage.holds(block), |_, _, _| {})
    }

    /// Parents come before their children, so taking the highest RDD first has summed all paths to a partition by the
    /// time it is visited. A ladder of diamonds thus costs its length, not its number of paths.
    ///
    /// `visit` gets each partition, the number of paths to it, and whether it is read from the cache.
    pub(super) fn walk(
        &mut self,
        last: Block,
        locality: Locality,
        workload: &Workload,
        storage: &Storage,
        is_cached: impl Fn(Block) -> bool,
        mut visit: impl FnMut(Block, u64, bool),
    ) -> (Ms, Ms) {
        let (mut work, mut penalty): (Ms, Ms) = (0, 0);
        self.lacks_input = false;
        self.to_cache.clear();
        let mut next = Some((last, 1u64));
        while let Some((block, paths)) = next {
            let rdd = &workload.rdds[block.rdd];
            if let Some(prices) = &rdd.locality_penalty {
                penalty = penalty.saturating_add(paths.saturating_mul(prices.at(locality).at(block.partition)));
            }
            let is_read = rdd.cache && is_cached(block);
            visit(block, paths, is_read);
            if !is_read {
                work = work.saturating_add(paths.saturating_mul(rdd.cost.at(block.partition)));
                if rdd.cache {
                    self.to_cache.push(block);
                }
                if !rdd.parents.is_empty() {
                    let inputs = Inputs::of(rdd, block.partition);
                    self.lacks_input |= inputs.shuffles().any(|shuffle| !storage.is_readable[shuffle]);
                    inputs.pipelined().for_each(|input| self.frontier.push((input, paths)));
                }
            }
            next = self.pop_merged();
        }
        (work, penalty)
    }

    fn pop_merged(&mut self) -> Option<(Block, u64)> {
        let (block, mut paths) = self.frontier.pop()?;
        while let Some(&(_, more)) = self.frontier.peek().filter(|(other, _)| *other == block) {
            paths = paths.saturating_add(more);
            self.frontier.pop();
        }
        Some((block, paths))
    }

    /// The first unreadable shuffle that a task meets, going depth first through its parents in their order.
    pub(super) fn first_missing_input(last: Block, workload: &Workload, storage: &Storage) -> ShuffleId {
        enum Visit {
            Compute(Block),
            Read(ShuffleId),
        }
        let (mut stack, mut seen) = (vec![Visit::Compute(last)], FxHashSet::default());
        loop {
            match stack.pop().expect("the measurement met a missing input") {
                Visit::Read(shuffle) if !storage.is_readable[shuffle] => return shuffle,
                Visit::Compute(block) if !storage.holds(block) && seen.insert(block) => {
                    let inputs = Inputs::of(&workload.rdds[block.rdd], block.partition);
                    stack
                        .extend(inputs.pipelined().map(Visit::Compute).chain(inputs.shuffles().map(Visit::Read)).rev());
                }
                _ => {}
            }
        }
    }
}
