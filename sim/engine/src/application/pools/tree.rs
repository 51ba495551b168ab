//! The tree of pools and task sets with what runs in each: all that a policy can see.

use std::cell::{Cell, OnceCell};
use std::collections::BTreeMap;
use std::sync::Arc;

use stagesim_model::{Cpus, Id, IdVec, JobIndex, Model, Ms, ids};

use super::ledger::Ledger;
use crate::trace::{JobId, TaskSetId};

ids! {
    /// The pools, root first, and then the task sets in the order of their ids.
    pub(crate) NodeId;
}

pub(super) const ROOT: NodeId = NodeId(0);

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
    pub(super) fn contends(self) -> bool {
        matches!(self, Self::Open | Self::Parked)
    }
}

#[derive(Clone)]
pub(super) struct Node {
    pub key: u128,
    pub running_cores: Cpus,
    pub id: NodeId,
    pub parent: NodeId,
    pub seat: u32,
    pub running_tasks: u32,
    pub weight: u32,
    pub min_share: u32,
    pub ties: Ties,
    /// `None` for a pool.
    pub job: Option<JobId>,
    pub standing: Standing,
    pub is_dirty: bool,
}

impl Node {
    pub(super) fn new(id: NodeId, parent: NodeId, seat: u32, ties: Ties, job: Option<JobId>) -> Self {
        let (key, standing, is_dirty) = (id.0.into(), Standing::Open, false);
        let (running_cores, running_tasks, weight, min_share) = (Cpus(0), 0, 1, 0);
        Self { key, running_cores, id, parent, seat, running_tasks, weight, min_share, ties, job, standing, is_dirty }
    }
}

#[derive(Clone)]
pub(super) struct Pool {
    pub name: String,
    pub parameters: Vec<(&'static str, f64)>,
    /// The jobs of the task sets below it, with how many each has.
    pub jobs: BTreeMap<JobId, u32>,
    /// Sorts pools as Spark makes them: those of the file, the default one, then the others at their first task set.
    pub made: Option<NodeId>,
}

#[derive(Clone)]
pub(super) struct JobState {
    pub spec: JobIndex,
    pub submitted: Ms,
    pub work_left: f64,
    pub noise: OnceCell<f64>,
    pub task_sets: Vec<NodeId>,
}

/// What policies have read so far. Only a change in that needs children to be ranked again.
#[derive(Clone, Default)]
pub(super) struct Watched {
    pub running: Cell<bool>,
    pub time: Cell<bool>,
    pub cores: Cell<bool>,
    pub work: Cell<bool>,
    /// What runs, waits or has finished in a job's stages.
    pub progress: Cell<bool>,
    pub estimates: Cell<bool>,
    pub free_cores: Cell<bool>,
    /// Which jobs have come and gone.
    pub jobs: Cell<bool>,
}

impl Watched {
    pub(super) fn flags(&self) -> [&Cell<bool>; 8] {
        let Self { running, time, cores, work, progress, estimates, free_cores, jobs } = self;
        [running, time, cores, work, progress, estimates, free_cores, jobs]
    }
}

/// What settles equal ranks.
#[derive(Clone, Copy)]
pub(super) struct Ties {
    pub by_age: u32,
    pub by_name: u32,
}

#[derive(Clone, Default)]
pub(super) struct Tree {
    pub model: Arc<Model>,
    pub nodes: IdVec<NodeId, Node>,
    pub pools: Vec<Pool>,
    pub default_parameters: Vec<(&'static str, f64)>,
    pub jobs: IdVec<JobId, JobState>,
    pub watched: Watched,
    pub now: Ms,
    pub live_cores: u64,
    pub ledger: Ledger,
    /// Both at the start of the round, and only with the ledger. The jobs are the active and the submitted ones.
    pub free_cores: Cpus,
    pub job_counts: (u32, usize),
}

impl Tree {
    pub(super) fn node_of(&self, set: TaskSetId) -> NodeId {
        NodeId::from_index(self.pools.len() + set.index())
    }

    pub(super) fn set_of(&self, id: NodeId) -> TaskSetId {
        TaskSetId::from_index(id.index() - self.pools.len())
    }
}
