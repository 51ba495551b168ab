//! What a policy may see.

use stagesim_model::random::{Stream, name_key};
use stagesim_model::{Id, Job, Ms, Parameter};

use super::cluster_view::ClusterView;
use super::ledger::JobRecord;
use super::stage_view::StageView;
use super::tree::{Node, Pool, Tree};
use crate::trace::{JobId, StageId};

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

    /// A task set's stage, or `None` for a pool.
    pub fn stage(&self) -> Option<StageView<'a>> {
        self.node.job.and_then(|_| StageView::of_task_set(self.tree, self.tree.set_of(self.node.id)))
    }

    /// The time, the cores and the number of jobs.
    pub fn cluster(&self) -> ClusterView<'a> {
        ClusterView { tree: self.tree }
    }

    /// The cores of all executors that are there now.
    pub fn live_cores(&self) -> u64 {
        self.cluster().live_cores()
    }

    /// The simulated time. A policy that reads it is asked again at every instant, which is slower.
    pub fn now_ms(&self) -> Ms {
        self.cluster().now_ms()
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
#[derive(Clone, Copy)]
pub struct Claimant<'a> {
    pub(super) tree: &'a Tree,
    pub(super) id: JobId,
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

    /// The pool that it asks for.
    pub fn pool(&self) -> &'a str {
        self.spec().pool()
    }

    /// Who sent its statement. Only the log of a Thrift or Connect server tells.
    pub fn user(&self) -> Option<&'a str> {
        self.tree.model.recorded_job(self.tree.jobs[self.id].spec)?.labels.user.as_deref()
    }

    /// When it was submitted.
    pub fn submitted_ms(&self) -> Ms {
        self.tree.jobs[self.id].submitted
    }

    /// The instant by which it should end, if it has a `deadline`.
    pub fn deadline_ms(&self) -> Option<Ms> {
        self.spec().deadline.map(|span| self.submitted_ms() + span)
    }

    /// Its stage graph, by id, so parents come before their children. It is empty once the job has ended.
    pub fn stages(&self) -> impl Iterator<Item = StageView<'a>> + use<'a> {
        let Self { tree, id: job } = *self;
        self.record().stages.iter().filter_map(move |id| StageView::of_job(tree, job, *id))
    }

    /// The one of its stages that has this id.
    pub fn stage(&self, id: u32) -> Option<StageView<'a>> {
        StageView::of_job(self.tree, self.id, StageId(id))
    }

    /// The running attempts of the task sets that have its priority.
    pub fn running_tasks(&self) -> u32 {
        self.record().running_tasks
    }

    /// The cores that they hold, which is what a cap limits.
    pub fn running_cpus(&self) -> f64 {
        self.record().running_cores.amount()
    }

    /// The time since its last launch, or else its submission. It reads the time.
    pub fn waited_ms(&self) -> Ms {
        self.cluster().now_ms().saturating_sub(self.record().waits_since)
    }

    /// Its remaining work as far as the past can tell: the sum of [`StageView::estimated_work_ms`].
    pub fn estimated_work_ms(&self) -> f64 {
        self.stages().fold(0.0, |sum, stage| sum + stage.estimated_work_ms())
    }

    /// The time, the cores and the number of jobs.
    pub fn cluster(&self) -> ClusterView<'a> {
        ClusterView { tree: self.tree }
    }

    /// For an oracle: its unfinished tasks in all the stages that it needs, each at its stage's true mean cost.
    pub fn remaining_work_ms(&self) -> f64 {
        self.tree.watched.work.set(true);
        self.tree.jobs[self.id].work_left.max(0.0)
    }

    /// A draw from the standard normal distribution that the seed and the job's name fix.
    pub fn noise(&self) -> f64 {
        let draw = || Stream::new(self.tree.model.seed, "policy noise", [name_key(self.name()), 0]).normal();
        *self.tree.jobs[self.id].noise.get_or_init(draw)
    }

    fn record(&self) -> &'a JobRecord {
        self.tree.watched.progress.set(true);
        &self.tree.ledger.jobs[self.id]
    }

    fn spec(&self) -> &'a Job {
        &self.tree.model.workload.jobs[self.tree.jobs[self.id].spec]
    }
}
