//! Spark's `Pool`s: which task set is offered free cores first.

mod build;
mod order;
pub(super) mod queue;
mod tournament;
pub(super) mod tree;
pub(super) mod view;

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use stagesim_model::{Cpus, Id, JobIndex, Ms};

use self::tournament::Tournament;
use self::tree::{JobState, Node, NodeId, Pool, ROOT, Standing, Ties, Tree};
use self::view::Child;
use super::policy::{InputsRead, Policy};
use crate::prefetch::prefetch;
use crate::trace::{JobId, StageId, TaskSetId};

#[derive(Clone, Default)]
pub(crate) struct Pools {
    tree: Tree,
    /// For each pool, its policy and its children's order.
    policies: Vec<Arc<dyn Policy>>,
    orders: Vec<Tournament>,
    by_name: BTreeMap<String, NodeId>,
    dirty: Vec<NodeId>,
    inputs_read: InputsRead,
}

impl Pools {
    pub(crate) fn add_job(&mut self, spec: JobIndex, submitted: Ms) {
        self.tree.jobs.push(JobState {
            spec,
            submitted,
            work_left: 0.0,
            noise: OnceCell::new(),
            task_sets: Vec::new(),
        });
    }

    /// Whether [`Self::add_work`] can matter.
    pub(crate) fn counts_work(&self) -> bool {
        self.inputs_read == InputsRead::Anything
    }

    pub(crate) fn add_work(&mut self, job: JobId, ms: f64) {
        self.tree.jobs[job].work_left += ms;
        if self.tree.watched.work.get() {
            (0..self.tree.jobs[job].task_sets.len()).for_each(|nth| self.touch(self.tree.jobs[job].task_sets[nth]));
        }
    }

    /// Task sets must come in the order of their ids. One starts idle.
    pub(crate) fn add_task_set(&mut self, stage: StageId, job: JobId) {
        let name = self.tree.model.workload.jobs[self.tree.jobs[job].spec].pool();
        let parent = self.by_name.get(name).copied().unwrap_or(ROOT);
        let (id, seat) = (self.tree.nodes.next_id(), self.orders[parent.index()].take_seat());
        let ties = Ties::of_stage(stage);
        self.tree.nodes.push(Node { standing: Standing::Idle, ..Node::new(id, parent, seat, ties, Some(job)) });
        self.tree.jobs[job].task_sets.push(id);
        self.for_each_pool_above(id, |pool| *pool.jobs.entry(job).or_default() += 1);
        self.tree.pools[parent.index()].made.get_or_insert(id);
    }

    /// Puts task sets, given by id, in the order in which Spark walks the tree: pool by pool.
    pub(crate) fn sort_by_pool(&self, sets: &mut [TaskSetId]) {
        sets.sort_by_key(|set| self.tree.pools[self.tree.nodes[self.node_of(*set)].parent.index()].made);
    }

    pub(crate) fn standing(&self, set: TaskSetId) -> Standing {
        self.tree.nodes[self.node_of(set)].standing
    }

    pub(crate) fn set_standing(&mut self, set: TaskSetId, standing: Standing) {
        let id = self.node_of(set);
        let before = self.tree.nodes[id].standing;
        if before == standing || before == Standing::Retired {
            return;
        }
        self.tree.nodes[id].standing = standing;
        self.touch(id);
        if let (Standing::Retired, Node { parent, seat, job: Some(job), .. }) = (standing, &self.tree.nodes[id]) {
            let (parent, seat, job) = (*parent, *seat, *job);
            self.orders[parent.index()].leave_seat(seat);
            self.publish_upwards(parent);
            self.tree.jobs[job].task_sets.retain(|other| *other != id);
            self.for_each_pool_above(id, |pool| match pool.jobs.remove(&job) {
                Some(count) if count > 1 => drop(pool.jobs.insert(job, count - 1)),
                _ => {}
            });
        }
    }

    pub(crate) fn task_started(&mut self, set: TaskSetId, cpus: Cpus) {
        self.count_running(set, 1, cpus);
    }

    #[inline(always)]
    pub(crate) fn task_ended(&mut self, set: TaskSetId, cpus: Cpus) {
        self.count_running(set, -1, cpus);
    }

    #[inline(always)]
    fn count_running(&mut self, set: TaskSetId, tasks: i32, cpus: Cpus) {
        if self.inputs_read == InputsRead::Nothing {
            return;
        }
        let mut id = self.node_of(set);
        if self.tree.watched.running.get() {
            self.touch(id);
        }
        while id != ROOT {
            let node = &mut self.tree.nodes[id];
            node.running_tasks = node.running_tasks.wrapping_add_signed(tasks);
            node.running_cores.0 = node.running_cores.0.wrapping_add_signed(i64::from(tasks) * cpus.0 as i64);
            id = node.parent;
        }
    }

    pub(crate) fn job_name(&self, job: JobId) -> &str {
        &self.tree.model.workload.jobs[self.tree.jobs[job].spec].name
    }

    /// The task set itself, or the pool above it, that a policy keeps from starting one more task.
    pub(crate) fn held_back(&self, set: TaskSetId, cpus: Cpus) -> Option<NodeId> {
        if self.inputs_read != InputsRead::Anything {
            return None;
        }
        let mut node = &self.tree.nodes[self.node_of(set)];
        while node.id != ROOT {
            if !self.policies[node.parent.index()].admits_cpus(&Child { tree: &self.tree, node }, cpus.amount()) {
                return Some(node.id);
            }
            node = &self.tree.nodes[node.parent];
        }
        None
    }

    pub(crate) fn policy_over(&self, id: NodeId) -> &str {
        self.policies[self.tree.nodes[id].parent.index()].name()
    }

    /// Whether time alone can change what a policy says.
    pub(crate) fn watches_time(&self) -> bool {
        self.tree.watched.time.get()
    }

    pub(crate) fn prefetch(&self, set: TaskSetId) {
        prefetch(&self.tree.nodes[self.node_of(set)]);
    }

    pub(crate) fn node_of(&self, set: TaskSetId) -> NodeId {
        NodeId::from_index(self.tree.pools.len() + set.index())
    }

    fn for_each_pool_above(&mut self, mut id: NodeId, mut visit: impl FnMut(&mut Pool)) {
        while id != ROOT {
            id = self.tree.nodes[id].parent;
            visit(&mut self.tree.pools[id.index()]);
        }
    }
}
