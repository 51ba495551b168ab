//! What can keep a task set from a free core: a policy that does not admit it, its job's cap, or an agent's limit.

use stagesim_model::{Cpus, Id};

use super::Pools;
use super::ledger::NO_LIMIT;
use super::tree::{NodeId, ROOT};
use super::view::{Child, Claimant};
use crate::application::policy::InputsRead;
use crate::trace::TaskSetId;

impl Pools {
    /// The task set itself, or the pool above it, that may not start one more task.
    #[inline(always)]
    pub(crate) fn held_back(&self, set: TaskSetId, cpus: Cpus) -> Option<NodeId> {
        if self.inputs_read < InputsRead::Work {
            return None;
        }
        if self.keeps_ledger() && self.is_at_limit(set, cpus) {
            return Some(self.node_of(set));
        }
        self.held_by_policy(set, cpus)
    }

    pub(crate) fn held_by_policy(&self, set: TaskSetId, cpus: Cpus) -> Option<NodeId> {
        let mut node = &self.tree.nodes[self.node_of(set)];
        if self.cap_reached(set, cpus).is_some() {
            return Some(node.id);
        }
        while node.id != ROOT {
            if !self.policies.of(node.parent).admits_cpus(&Child { tree: &self.tree, node }, cpus.amount()) {
                return Some(node.id);
            }
            node = &self.tree.nodes[node.parent];
        }
        None
    }

    pub(crate) fn policy_over(&self, id: NodeId) -> &str {
        self.policies.of(self.tree.nodes[id].parent).name()
    }

    /// The cap of the task set's job and the policy that set it, if so many more cores would pass it.
    pub(crate) fn cap_reached(&self, set: TaskSetId, cpus: Cpus) -> Option<(Cpus, &str)> {
        let set = self.tree.ledger.sets.get(set.index())?;
        let ((cap, pool), held) = (set.cap, self.tree.ledger.jobs[set.job].running_cores);
        (held.0 + cpus.0 > cap.0).then(|| (cap, self.policies.of(pool).name()))
    }

    /// Asks the policies of all pools above a task set. The lowest cap holds.
    #[inline(never)]
    pub(super) fn settle_cap(&mut self, id: NodeId) {
        let Some(job) = self.tree.nodes[id].job else { return };
        let (mut cap, mut pool, mut asked) = ((NO_LIMIT, ROOT), id, None);
        while pool != ROOT {
            pool = self.tree.nodes[pool].parent;
            let policy = self.policies.of(pool);
            if asked.replace(policy).is_none_or(|last| !std::ptr::addr_eq(last, policy))
                && let Some(cores) = policy.max_cores(&Claimant { tree: &self.tree, id: job })
            {
                cap = cap.min((Cpus::new(cores), pool));
            }
        }
        let set = self.tree.set_of(id);
        self.tree.ledger.sets[set].cap = cap;
    }

    pub(crate) fn is_at_limit(&self, set: TaskSetId, cpus: Cpus) -> bool {
        self.tree.nodes[self.node_of(set)].running_cores.0 + cpus.0 > self.tree.ledger.sets[set].limit.0
    }

    /// Lets the task set hold so many cores, and at least `least_more` beyond what it holds.
    pub(crate) fn set_limit(&mut self, set: TaskSetId, cores: Cpus, least_more: Cpus) {
        let least = self.tree.nodes[self.node_of(set)].running_cores.0.saturating_add(least_more.0);
        self.tree.ledger.sets[set].limit = cores.max(Cpus(least));
    }
}
