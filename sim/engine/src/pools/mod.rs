//! The tree of pools and task sets, with what runs in each.

mod build;
mod order;
mod tournament;
mod view;

use std::cell::{Cell, OnceCell};
use std::collections::BTreeMap;

use order::Ties;
use stagesim_model::{Id, IdVec, JobIndex, Model, Ms, ids};
use tournament::Tournament;
pub use view::{Child, Claimant};

use crate::lookahead::prefetch;
use crate::policy::Appetite;
use crate::{JobId, Policy, StageId, TaskSetId};

ids! {
    /// The pools, root first, and then the task sets in the order of their ids.
    pub(crate) NodeId;
}

const ROOT: NodeId = NodeId(0);

/// How a task set takes part in rounds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Standing {
    /// It is offered every free slot, in its turn.
    Open,
    /// It is ranked, but offered only the slots that it is known to want.
    Parked,
    /// It has nothing to launch.
    Idle,
    /// It never will again, and has given up its seat.
    Retired,
}

impl Standing {
    fn contends(self) -> bool {
        matches!(self, Self::Open | Self::Parked)
    }
}

/// The task sets that are open or parked. A lone one is first whatever its rank, so it is not ranked again.
#[derive(Default)]
struct Contenders {
    count: u32,
    /// The exclusive or of their nodes, which names a lone one.
    ids: u32,
}

/// One cache line: under FAIR, every task touches a few of these at random.
#[repr(align(64))]
struct Node {
    key: u128,
    running_cores: u64,
    id: NodeId,
    parent: NodeId,
    seat: u32,
    running_tasks: u32,
    weight: u32,
    min_share: u32,
    ties: Ties,
    /// `None` for a pool.
    job: Option<JobId>,
    standing: Standing,
    is_dirty: bool,
}

impl Node {
    fn new(id: NodeId, parent: NodeId, seat: u32, ties: Ties, job: Option<JobId>) -> Self {
        let (standing, is_dirty) = (Standing::Open, false);
        Self {
            key: id.0.into(),
            running_cores: 0,
            id,
            parent,
            seat,
            running_tasks: 0,
            weight: 1,
            min_share: 0,
            ties,
            job,
            standing,
            is_dirty,
        }
    }
}

struct Pool<'m> {
    name: &'m str,
    policy: &'m dyn Policy,
    parameters: Vec<(&'static str, f64)>,
    order: Tournament,
    /// The jobs of the task sets below it, with how many each has.
    jobs: BTreeMap<JobId, u32>,
}

struct JobState {
    spec: JobIndex,
    submitted: Ms,
    work_left: f64,
    noise: OnceCell<f64>,
    task_sets: Vec<NodeId>,
}

/// What policies have read so far. Only a change in that needs children to be ranked again.
#[derive(Default)]
struct Watched {
    running: Cell<bool>,
    time: Cell<bool>,
    cores: Cell<bool>,
    work: Cell<bool>,
}

pub(crate) struct Pools<'m> {
    model: &'m Model,
    nodes: IdVec<NodeId, Node>,
    pools: Vec<Pool<'m>>,
    by_name: BTreeMap<&'m str, NodeId>,
    default_parameters: Vec<(&'static str, f64)>,
    jobs: IdVec<JobId, JobState>,
    dirty: Vec<NodeId>,
    contenders: Contenders,
    appetite: Appetite,
    watched: Watched,
    now: Ms,
    live_cores: u64,
}

impl<'m> Pools<'m> {
    pub(crate) fn add_job(&mut self, spec: JobIndex, submitted: Ms) {
        self.jobs.push(JobState { spec, submitted, work_left: 0.0, noise: OnceCell::new(), task_sets: Vec::new() });
    }

    /// Whether [`Self::add_work`] can matter.
    #[inline]
    pub(crate) fn counts_work(&self) -> bool {
        self.appetite == Appetite::Anything
    }

    pub(crate) fn add_work(&mut self, job: JobId, ms: f64) {
        self.jobs[job].work_left += ms;
        if self.watched.work.get() {
            self.touch_all_of(job);
        }
    }

    fn touch_all_of(&mut self, job: JobId) {
        (0..self.jobs[job].task_sets.len()).for_each(|nth| self.touch(self.jobs[job].task_sets[nth]));
    }

    /// Task sets must come in the order of their ids. One starts idle.
    pub(crate) fn add_task_set(&mut self, stage: StageId, job: JobId) {
        let name = self.model.workload.jobs[self.jobs[job].spec].pool();
        let parent = self.by_name.get(name).copied().unwrap_or(ROOT);
        let (id, seat) = (self.nodes.next_id(), self.pool_mut(parent).order.take_seat());
        let ties = Ties::of_stage(stage);
        self.nodes.push(Node { standing: Standing::Idle, ..Node::new(id, parent, seat, ties, Some(job)) });
        self.jobs[job].task_sets.push(id);
        self.for_each_pool_above(id, |pool| *pool.jobs.entry(job).or_default() += 1);
    }

    #[inline]
    pub(crate) fn standing(&self, set: TaskSetId) -> Standing {
        self.nodes[self.node_of(set)].standing
    }

    pub(crate) fn set_standing(&mut self, set: TaskSetId, standing: Standing) {
        let id = self.node_of(set);
        let before = self.nodes[id].standing;
        if before == standing || before == Standing::Retired {
            return;
        }
        self.nodes[id].standing = standing;
        self.touch(id);
        if before.contends() != standing.contends() {
            let Contenders { count, ids } = self.contenders;
            if standing.contends() && count == 1 {
                self.touch(NodeId(ids));
            }
            self.contenders =
                Contenders { count: if standing.contends() { count + 1 } else { count - 1 }, ids: ids ^ id.0 };
        }
        if let (Standing::Retired, Node { parent, seat, job: Some(job), .. }) = (standing, &self.nodes[id]) {
            let (parent, seat, job) = (*parent, *seat, *job);
            self.pool_mut(parent).order.leave_seat(seat);
            self.publish_upwards(parent);
            self.jobs[job].task_sets.retain(|other| *other != id);
            self.for_each_pool_above(id, |pool| match pool.jobs.remove(&job) {
                Some(count) if count > 1 => drop(pool.jobs.insert(job, count - 1)),
                _ => {}
            });
        }
    }

    #[inline]
    pub(crate) fn task_started(&mut self, set: TaskSetId, cpus: u32) {
        self.count_running(set, 1, cpus);
    }

    #[inline]
    pub(crate) fn task_ended(&mut self, set: TaskSetId, cpus: u32) {
        self.count_running(set, -1, cpus);
    }

    #[inline]
    fn count_running(&mut self, set: TaskSetId, tasks: i32, cpus: u32) {
        if self.appetite == Appetite::Nothing {
            return;
        }
        let mut id = self.node_of(set);
        if self.contenders.count > 1 && self.watched.running.get() {
            self.touch(id);
        }
        while id != ROOT {
            let node = &mut self.nodes[id];
            node.running_tasks = node.running_tasks.wrapping_add_signed(tasks);
            node.running_cores = node.running_cores.wrapping_add_signed(i64::from(tasks) * i64::from(cpus));
            id = node.parent;
        }
    }

    #[inline]
    pub(crate) fn prefetch_node(&self, set: TaskSetId) {
        prefetch(&self.nodes[self.node_of(set)]);
    }

    /// The task set itself, or the pool above it, that a policy keeps from starting one more task.
    #[inline]
    pub(crate) fn held_back(&self, set: TaskSetId, cpus: u32) -> Option<NodeId> {
        if self.appetite == Appetite::Anything { self.ask_policies(set, cpus) } else { None }
    }

    fn ask_policies(&self, set: TaskSetId, cpus: u32) -> Option<NodeId> {
        let mut node = &self.nodes[self.node_of(set)];
        while node.id != ROOT {
            if !self.pools[node.parent.index()].policy.admits(&Child { pools: self, node }, cpus) {
                return Some(node.id);
            }
            node = &self.nodes[node.parent];
        }
        None
    }

    pub(crate) fn policy_over(&self, id: NodeId) -> &str {
        self.pools[self.nodes[id].parent.index()].policy.name()
    }

    /// Whether time alone can change what a policy says.
    pub(crate) fn watches_time(&self) -> bool {
        self.watched.time.get()
    }

    #[inline]
    pub(crate) fn node_of(&self, set: TaskSetId) -> NodeId {
        NodeId::from_index(self.pools.len() + set.index())
    }

    #[inline]
    fn pool_mut(&mut self, id: NodeId) -> &mut Pool<'m> {
        &mut self.pools[id.index()]
    }

    fn for_each_pool_above(&mut self, mut id: NodeId, mut visit: impl FnMut(&mut Pool)) {
        while id != ROOT {
            id = self.nodes[id].parent;
            visit(self.pool_mut(id));
        }
    }
}
