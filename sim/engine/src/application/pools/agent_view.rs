//! What an agent needs beyond a policy's view: all the stages at once.

use stagesim_model::Cpus;

use super::Pools;
use super::cluster_view::ClusterView;
use super::ledger::NO_LIMIT;
use super::stage_view::StageView;
use crate::trace::{StageId, TaskSetId};

impl Pools {
    /// The task sets that have tasks to launch, by stage.
    pub(crate) fn runnable(&self) -> impl Iterator<Item = TaskSetId> {
        self.tree.ledger.runnable.iter().map(|(_, set)| *set)
    }

    /// How often a task set has become runnable or ceased to be.
    pub(crate) fn runnable_changes(&self) -> u64 {
        self.tree.ledger.runnable_changes
    }

    /// By id.
    pub(crate) fn unfinished_stages(&self) -> impl ExactSizeIterator<Item = StageId> {
        self.tree.ledger.unfinished.iter().copied()
    }

    pub(crate) fn stage_of(&self, set: TaskSetId) -> StageId {
        self.tree.ledger.sets[set].stage
    }

    /// A stage in the graph of its oldest job, with its parents and the limit that an agent has set.
    pub(crate) fn show(&self, id: StageId) -> (StageView<'_>, &[StageId], Option<Cpus>) {
        let record = self.tree.ledger.stage(id).expect("only a recorded stage is shown");
        let view = match record.jobs.first() {
            Some(job) => StageView::of_job(&self.tree, *job, id),
            None => record.latest_set.and_then(|set| StageView::of_task_set(&self.tree, set)),
        };
        let limit = record.latest_set.map(|set| self.tree.ledger.sets[set].limit).filter(|limit| *limit != NO_LIMIT);
        (view.expect("it has a job or a task set"), &record.parents, limit)
    }

    pub(crate) fn cluster(&self) -> ClusterView<'_> {
        ClusterView { tree: &self.tree }
    }

    /// Calls `read`, and forgets what it has read: no policy need be asked again when that changes.
    pub(crate) fn unwatched<T>(&self, read: impl FnOnce() -> T) -> T {
        let watched = self.tree.watched.flags().map(|flag| flag.get());
        let result = read();
        self.tree.watched.flags().into_iter().zip(watched).for_each(|(flag, was)| flag.set(was));
        result
    }
}
