//! What a policy may see of a job's stage graph.

use rustc_hash::FxHashMap;
use stagesim_model::{Ms, RddId, Workload};

use super::ledger::{SetRecord, StageRecord};
use super::tree::{Node, Tree};
use super::view::Claimant;
use crate::lineage::Inputs;
use crate::trace::{JobId, StageId, TaskSetId};

/// A stage that a job has to run: finished, runnable, or waiting for its parents. Skipped stages are left out.
#[derive(Clone, Copy)]
pub struct StageView<'a> {
    tree: &'a Tree,
    id: StageId,
    job: JobId,
    record: &'a StageRecord,
    set: Option<TaskSetId>,
}

impl<'a> StageView<'a> {
    pub(super) fn of_job(tree: &'a Tree, job: JobId, id: StageId) -> Option<Self> {
        let record = tree.ledger.stage(id).filter(|record| record.jobs.contains(&job))?;
        Some(Self { tree, id, job, record, set: record.latest_set })
    }

    pub(super) fn of_task_set(tree: &'a Tree, set: TaskSetId) -> Option<Self> {
        let SetRecord { stage: id, job, .. } = *tree.ledger.sets.get(set.0 as usize)?;
        Some(Self { tree, id, job, record: tree.ledger.stage(id)?, set: Some(set) })
    }

    /// Spark's stage id.
    pub fn id(&self) -> u32 {
        self.id.0
    }

    /// The name of its last RDD.
    pub fn name(&self) -> &'a str {
        &self.tree.model.workload.rdds[self.record.rdd].name
    }

    /// The job in whose graph it is seen. Jobs that run at the same time can share a stage.
    pub fn job(&self) -> Claimant<'a> {
        Claimant { tree: self.tree, id: self.job }
    }

    /// The job's stages whose output it reads, by id.
    pub fn parents(&self) -> impl Iterator<Item = StageView<'a>> + use<'a> {
        self.relatives(&self.record.parents)
    }

    /// The job's stages that read its output, by id.
    pub fn children(&self) -> impl Iterator<Item = StageView<'a>> + use<'a> {
        self.relatives(&self.record.children)
    }

    /// All its tasks.
    pub fn tasks(&self) -> u32 {
        self.record.tasks
    }

    /// The cores that each of them holds.
    pub fn task_cpus(&self) -> f64 {
        self.record.task_cpus.amount()
    }

    /// Its tasks that have yet to succeed, the running ones included.
    pub fn unfinished_tasks(&self) -> u32 {
        self.tree.watched.progress.set(true);
        self.record.unfinished
    }

    /// The tasks that it could launch now, speculative copies included. There are none until its parents have finished.
    pub fn waiting_tasks(&self) -> u32 {
        self.set_record().map_or(0, |set| set.to_launch)
    }

    /// Its running task attempts.
    pub fn running_tasks(&self) -> u32 {
        self.node().map_or(0, |node| node.running_tasks)
    }

    /// The cores that they hold.
    pub fn running_cpus(&self) -> f64 {
        self.node().map_or(0.0, |node| node.running_cores.amount())
    }

    /// How long it has had tasks waiting and launched none. It reads the time.
    pub fn waited_ms(&self) -> Ms {
        let waiting = self.set_record().filter(|set| set.to_launch > 0);
        waiting.map_or(0, |set| self.job().cluster().now_ms().saturating_sub(set.waits_since))
    }

    /// How long a task will take, from tasks that have succeeded and nothing else. It is the first that exists of:
    ///
    /// 1. the mean duration of the stage's own tasks;
    /// 2. that of the finished stages which have as many tasks, and the same place in a job of the same name;
    /// 3. that of all finished stages;
    /// 4. one second.
    pub fn estimated_task_ms(&self) -> f64 {
        self.tree.watched.progress.set(true);
        self.tree.watched.estimates.set(true);
        self.tree.ledger.estimated_task_ms(self.record)
    }

    /// Its unfinished tasks times [`estimated_task_ms`](Self::estimated_task_ms).
    pub fn estimated_work_ms(&self) -> f64 {
        f64::from(self.record.unfinished) * self.estimated_task_ms()
    }

    /// For an oracle: the mean cost of its tasks in the scenario, without what is wholly cached.
    pub fn true_task_ms(&self) -> f64 {
        self.tree.watched.progress.set(true);
        self.record.true_task_ms
    }

    /// For an oracle: the cost of each partition in the scenario, if nothing is cached.
    pub fn true_task_times_ms(&self) -> Vec<Ms> {
        task_times(self.record.rdd, &self.tree.model.workload)
    }

    fn relatives(&self, ids: &'a [StageId]) -> impl Iterator<Item = StageView<'a>> + use<'a> {
        let Self { tree, job, .. } = *self;
        tree.watched.progress.set(true);
        ids.iter().filter_map(move |id| Self::of_job(tree, job, *id))
    }

    fn set_record(&self) -> Option<&'a SetRecord> {
        self.tree.watched.progress.set(true);
        self.set.map(|set| &self.tree.ledger.sets[set])
    }

    fn node(&self) -> Option<&'a Node> {
        self.tree.watched.progress.set(true);
        self.set.map(|set| &self.tree.nodes[self.tree.node_of(set)])
    }
}

pub(super) fn task_times(last: RddId, workload: &Workload) -> Vec<Ms> {
    let mut times: FxHashMap<RddId, Vec<Ms>> = FxHashMap::default();
    for id in workload.pipeline(last) {
        let rdd = &workload.rdds[id];
        let time = |partition| {
            let inputs = Inputs::of(rdd, partition).pipelined().map(|it| times[&it.rdd][it.partition as usize]);
            inputs.fold(rdd.cost.at(partition), Ms::saturating_add)
        };
        let all = (0..rdd.partitions).map(time).collect();
        times.insert(id, all);
    }
    times.remove(&last).unwrap_or_default()
}
