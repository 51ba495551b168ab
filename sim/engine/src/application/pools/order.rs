//! The order of task sets in an offer round.
//!
//! Spark sorts every pool at every offer. Here each pool keeps its children in a tournament tree, and only those
//! that changed are ranked again. That happens between rounds, so that the order stands during one, as in Spark.

use std::cmp::Ordering;

use stagesim_model::{Id, Ms};

use super::Pools;
use super::tournament::ABSENT;
use super::tree::{Node, NodeId, ROOT, Standing, Ties};
use super::view::Child;
use crate::trace::{StageId, TaskSetId};

/// A sort key is 72 bits of rank, 26 that settle ties, and 30 that say whose it is.
const NODE_BITS: u32 = 30;
const TIE_BITS: u32 = 26;
pub(super) const RANK_SHIFT: u32 = TIE_BITS + NODE_BITS;

impl Ties {
    /// Pools go before task sets.
    pub(super) fn of_stage(stage: StageId) -> Self {
        let after_pools = 1 << (TIE_BITS - 1);
        Self { by_age: after_pools + stage.0, by_name: after_pools + text_order(stage.0) }
    }
}

impl Pools {
    /// Settles the order for a round.
    #[inline(always)]
    pub(crate) fn rank(&mut self, now: Ms, live_cores: u64) {
        if self.keeps_ledger() {
            self.note_round(now, live_cores);
        }
        if (self.tree.watched.time.get() && now != self.tree.now)
            || (self.tree.watched.cores.get() && live_cores != self.tree.live_cores)
        {
            self.touch_all();
        }
        (self.tree.now, self.tree.live_cores) = (now, live_cores);
        if !self.dirty.is_empty() {
            self.rank_dirty();
        }
    }

    /// A pool queues up behind the children that changed it, so that it is ranked once for all of them.
    #[inline(never)]
    fn rank_dirty(&mut self) {
        let mut next = 0;
        while let Some(&id) = self.dirty.get(next) {
            next += 1;
            let node = &self.tree.nodes[id];
            let (parent, mut key) = (node.parent, node.key);
            if node.standing.contends() {
                let rank = self.policies.of(parent).rank(&Child { tree: &self.tree, node });
                let tie = if rank.ties_by_name() { node.ties.by_name } else { node.ties.by_age };
                key = (rank.sort_key() << TIE_BITS | u128::from(tie)) << NODE_BITS | u128::from(id.0);
                if self.keeps_ledger() {
                    self.settle_cap(id);
                }
            }
            let node = &mut self.tree.nodes[id];
            (node.key, node.is_dirty) = (key, false);
            self.publish(id);
            if parent != ROOT {
                self.touch(parent);
            }
        }
        self.dirty.clear();
    }

    /// The first open task set that has not been passed over in this round.
    pub(crate) fn first(&self) -> Option<TaskSetId> {
        let mut at = 0;
        while let Some(order) = self.orders.get(at) {
            let winner = Some(order.winner()).filter(|key| *key != ABSENT)?;
            at = winner as usize & ((1 << NODE_BITS) - 1);
        }
        Some(TaskSetId::from_index(at - self.tree.pools.len()))
    }

    /// Leaves a task set, or a whole pool, out of the rest of this round.
    pub(crate) fn pass_over(&mut self, id: NodeId) {
        let Node { parent, seat, standing, .. } = self.tree.nodes[id];
        if standing != Standing::Retired {
            self.orders[parent.index()].set(seat, ABSENT);
            self.publish_upwards(parent);
            self.touch(id);
        }
    }

    /// Which of two ranked task sets comes first.
    pub(crate) fn compare(&self, a: TaskSetId, b: TaskSetId) -> Ordering {
        let (mut a, mut b) = (&self.tree.nodes[self.node_of(a)], &self.tree.nodes[self.node_of(b)]);
        // A pool has a higher id than its parent, so this climbs to two siblings.
        while a.parent != b.parent {
            if a.parent > b.parent {
                a = &self.tree.nodes[a.parent];
            } else {
                b = &self.tree.nodes[b.parent];
            }
        }
        a.key.cmp(&b.key)
    }

    pub(super) fn touch(&mut self, id: NodeId) {
        if !std::mem::replace(&mut self.tree.nodes[id].is_dirty, true) {
            self.dirty.push(id);
        }
    }

    pub(super) fn touch_all(&mut self) {
        let jobs = self.tree.pools[ROOT.index()].jobs.keys();
        let task_sets: Vec<_> = jobs.flat_map(|job| &self.tree.jobs[*job].task_sets).copied().collect();
        task_sets.into_iter().for_each(|id| self.touch(id));
    }

    /// Enters the node's key in its parent's tournament, if it is or holds an open task set.
    #[inline(always)]
    fn publish(&mut self, id: NodeId) {
        let Node { key, parent, seat, standing, .. } = self.tree.nodes[id];
        let is_open = self.orders.get(id.index()).map_or(standing == Standing::Open, |order| order.winner() != ABSENT);
        if standing != Standing::Retired {
            self.orders[parent.index()].set(seat, if is_open { key } else { ABSENT });
        }
    }

    /// Takes pools that have run empty out of their parents' tournaments.
    pub(super) fn publish_upwards(&mut self, mut id: NodeId) {
        while id != ROOT && self.orders[id.index()].winner() == ABSENT {
            self.publish(id);
            id = self.tree.nodes[id].parent;
        }
    }
}

/// A number that sorts as the digits of `stage` do as text, followed by a dot.
fn text_order(stage: u32) -> u32 {
    const DIGITS: u32 = 7;
    let length = stage.checked_ilog10().unwrap_or(0) + 1;
    let digit = |position| if position < length { stage / 10u32.pow(length - 1 - position) % 10 + 1 } else { 0 };
    (0..DIGITS).fold(0, |order, position| order * 11 + digit(position))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_order_is_that_of_spark_s_task_set_names() {
        let mut stages: Vec<u32> = (0..1200).chain([99_999, 100_000, stagesim_model::limits::STAGES as u32]).collect();
        stages.sort_by_key(|stage| format!("TaskSet_{stage}.0"));
        assert!(stages.windows(2).all(|pair| text_order(pair[0]) < text_order(pair[1])));
        assert!(text_order(9_999_999) < 1 << (TIE_BITS - 1));
    }
}
