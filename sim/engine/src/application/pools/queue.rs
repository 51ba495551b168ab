//! The whole order of a round, which only the record of rounds needs: the scheduler just asks who is next.

use stagesim_model::Id;

use super::Pools;
use super::tree::{Node, NodeId, ROOT};
use crate::application::policy::{InputsRead, Rank};
use crate::rounds::PoolRule;
use crate::trace::TaskSetId;

/// A pool or a task set at its place in the order.
pub(crate) struct Place {
    pub node: NodeId,
    pub task_set: Option<TaskSetId>,
    pub depth: u32,
    pub rank: Option<(u8, f64)>,
    pub running_tasks: Option<u32>,
}

impl Pools {
    pub(crate) fn rules(&self) -> Vec<PoolRule> {
        let pools = self.tree.pools.iter().zip(&self.tree.nodes);
        let rule = pools.map(|(pool, node)| PoolRule {
            name: pool.name.clone(),
            policy: self.policies.of(node.id).name().to_uppercase(),
            weight: node.weight,
            min_share: node.min_share,
            parameters: pool.parameters.clone(),
        });
        rule.collect()
    }

    /// The pool's position among [`Self::rules`], or `None` for a task set.
    pub(crate) fn position_of(&self, id: NodeId) -> Option<u32> {
        (id.index() < self.tree.pools.len()).then_some(id.0)
    }

    /// The node, and the pools that it is in but for the root.
    pub(crate) fn ancestry(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(id), |id| Some(self.tree.nodes[*id].parent).filter(|parent| *parent != ROOT))
    }

    /// The task sets and their pools, as last ranked. Those with nothing to launch have no rank, and end their pools.
    pub(crate) fn queue(&self, sets: impl Iterator<Item = TaskSetId>) -> Vec<Place> {
        let nodes = sets.flat_map(|set| self.ancestry(self.node_of(set))).map(|id| &self.tree.nodes[id]);
        let mut nodes: Vec<&Node> = nodes.collect();
        let key = |node: &Node| if node.standing.contends() { node.key } else { u128::MAX };
        nodes.sort_unstable_by_key(|node| (node.parent, key(node), node.id));
        nodes.dedup_by_key(|node| node.id);
        let children = |pool: NodeId, depth: u32| {
            let from = nodes.partition_point(|node| node.parent < pool);
            let to = nodes.partition_point(|node| node.parent <= pool);
            nodes[from..to].iter().rev().map(move |node| (*node, depth))
        };
        let (mut stack, mut places) = (Vec::from_iter(children(ROOT, 0)), Vec::with_capacity(nodes.len()));
        while let Some((node, depth)) = stack.pop() {
            places.push(Place {
                node: node.id,
                task_set: node.id.index().checked_sub(self.tree.pools.len()).map(TaskSetId::from_index),
                depth,
                rank: node.standing.contends().then(|| Rank::from_sort_key(node.key >> super::order::RANK_SHIFT)),
                running_tasks: (self.inputs_read != InputsRead::Nothing).then_some(node.running_tasks),
            });
            stack.extend(children(node.id, depth + 1));
        }
        places
    }
}
