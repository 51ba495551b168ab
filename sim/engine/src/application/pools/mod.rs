//! Spark's `Pool`s: which task set is offered free cores first.

mod agent_view;
mod build;
pub(super) mod cluster_view;
mod holds;
pub(super) mod ledger;
mod order;
pub(super) mod queue;
pub(super) mod stage_view;
mod tournament;
pub(super) mod tree;
pub(super) mod view;

use std::cell::OnceCell;
use std::collections::BTreeMap;

use stagesim_model::{Cpus, Id, JobIndex, Ms};

use self::ledger::JobRecord;
use self::tournament::Tournament;
use self::tree::{JobState, Node, NodeId, Pool, ROOT, Standing, Ties, Tree};
use super::policy::InputsRead;
use super::policy::hosted::PoliciesInUse;
use crate::prefetch::prefetch;
use crate::trace::{JobId, StageId, TaskSetId};

#[derive(Clone, Default)]
pub(crate) struct Pools {
    tree: Tree,
    /// For each pool, its policy and its children's order.
    policies: PoliciesInUse,
    orders: Vec<Tournament>,
    by_name: BTreeMap<String, NodeId>,
    dirty: Vec<NodeId>,
    inputs_read: InputsRead,
    /// Both for the next round, and only with the ledger.
    needs_ranking_anew: bool,
    newly_runnable: Vec<TaskSetId>,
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
        if self.keeps_ledger() {
            self.tree.ledger.jobs.push(JobRecord { waits_since: submitted, ..JobRecord::default() });
        }
    }

    /// Whether [`Self::add_work`] can matter.
    pub(crate) fn counts_work(&self) -> bool {
        self.inputs_read >= InputsRead::Work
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
        if self.keeps_ledger() {
            self.note_task_set(stage, job);
        }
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
        if self.keeps_ledger() {
            self.note_running(set, tasks, cpus);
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

    /// Whether time alone can change what a policy says.
    pub(crate) fn watches_time(&self) -> bool {
        self.tree.watched.time.get()
    }

    pub(crate) fn prefetch(&self, set: TaskSetId) {
        prefetch(&self.tree.nodes[self.node_of(set)]);
    }

    pub(crate) fn node_of(&self, set: TaskSetId) -> NodeId {
        self.tree.node_of(set)
    }

    fn for_each_pool_above(&mut self, mut id: NodeId, mut visit: impl FnMut(&mut Pool)) {
        while id != ROOT {
            id = self.tree.nodes[id].parent;
            visit(&mut self.tree.pools[id.index()]);
        }
    }
}
