//! What a policy may see.

use stagesim_model::random::{Stream, name_key};
use stagesim_model::{Id, Job, Ms, Parameter};

use super::tree::{Node, Pool, Tree};
use crate::trace::JobId;

/// A task set or a pool, as the policy of the pool that holds it sees it.
pub struct Child<'a> {
    pub(super) tree: &'a Tree,
    pub(super) node: &'a Node,
}

impl<'a> Child<'a> {
    /// The pool's name, or `None` for a task set.
    pub fn pool_name(&self) -> Option<&'a str> {
        self.pool().map(|pool| pool.name.as_str())
    }

    /// Its running task attempts; for a pool, those of everything in it.
    pub fn running_tasks(&self) -> u32 {
        self.tree.watched.running.set(true);
        self.node.running_tasks
    }

    /// The cores that those attempts hold, rounded up to a whole number.
    pub fn running_cores(&self) -> u64 {
        self.tree.watched.running.set(true);
        self.node.running_cores.rounded_up()
    }

    /// The same unrounded, for tasks that hold a fraction of a core.
    pub fn running_cpus(&self) -> f64 {
        self.tree.watched.running.set(true);
        self.node.running_cores.amount()
    }

    /// A pool's weight. A task set's is 1.
    pub fn weight(&self) -> u32 {
        self.node.weight
    }

    /// A pool's `minShare`. A task set's is 0.
    pub fn min_share(&self) -> u32 {
        self.node.min_share
    }

    /// The child's own value of a parameter, such as a pool's cap. A task set has the default.
    pub fn parameter(&self, parameter: &Parameter) -> f64 {
        self.value_in(self.pool(), parameter)
    }

    /// The value that the pool being ordered gives a parameter, for one that tunes the policy itself.
    pub fn parent_parameter(&self, parameter: &Parameter) -> f64 {
        self.value_in(Some(&self.tree.pools[self.node.parent.index()]), parameter)
    }

    /// A task set's job, or the jobs of the task sets in a pool, oldest first.
    pub fn jobs(&self) -> impl Iterator<Item = Claimant<'a>> + use<'a> {
        let (tree, mut own) = (self.tree, self.node.job);
        let mut members = if own.is_some() { None } else { self.pool().map(|pool| pool.jobs.keys()) };
        std::iter::from_fn(move || own.take().or_else(|| members.as_mut()?.next().copied()))
            .map(move |id| Claimant { tree, id })
    }

    /// The cores of all executors that are there now.
    pub fn live_cores(&self) -> u64 {
        self.tree.watched.cores.set(true);
        self.tree.live_cores
    }

    /// The simulated time. A policy that reads it is asked again at every instant, which is slower.
    pub fn now_ms(&self) -> Ms {
        self.tree.watched.time.set(true);
        self.tree.now
    }

    fn pool(&self) -> Option<&'a Pool> {
        self.tree.pools.get(self.node.id.index())
    }

    fn value_in(&self, pool: Option<&Pool>, parameter: &Parameter) -> f64 {
        let own = pool.into_iter().flat_map(|pool| &pool.parameters);
        let given = own.chain(&self.tree.default_parameters).find(|(name, _)| *name == parameter.name());
        given.map_or(parameter.default_value(), |(_, value)| *value)
    }
}

/// A job that wants cores.
pub struct Claimant<'a> {
    tree: &'a Tree,
    id: JobId,
}

impl<'a> Claimant<'a> {
    /// Spark's job id: jobs count from 0 in the order of submission.
    pub fn id(&self) -> u32 {
        self.id.0
    }

    /// Its name in the scenario.
    pub fn name(&self) -> &'a str {
        &self.spec().name
    }

    /// When it was submitted.
    pub fn submitted_ms(&self) -> Ms {
        self.tree.jobs[self.id].submitted
    }

    /// The instant by which it should end, if it has a `deadline`.
    pub fn deadline_ms(&self) -> Option<Ms> {
        self.spec().deadline.map(|span| self.submitted_ms() + span)
    }

    /// The work of its unfinished tasks, in all the stages that it needs, each task at its stage's mean cost.
    pub fn remaining_work_ms(&self) -> f64 {
        self.tree.watched.work.set(true);
        self.tree.jobs[self.id].work_left.max(0.0)
    }

    /// A draw from the standard normal distribution that the seed and the job's name fix.
    pub fn noise(&self) -> f64 {
        let draw = || Stream::new(self.tree.model.seed, "policy noise", [name_key(self.name()), 0]).normal();
        *self.tree.jobs[self.id].noise.get_or_init(draw)
    }

    fn spec(&self) -> &'a Job {
        &self.tree.model.workload.jobs[self.tree.jobs[self.id].spec]
    }
}
