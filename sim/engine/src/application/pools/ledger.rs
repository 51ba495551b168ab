//! What the driver has seen of each job and stage so far. It is kept only for a policy from outside, or for an agent.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use stagesim_model::{Cpus, Id, IdVec, Ms, RddId};

use super::Pools;
use super::tree::{NodeId, ROOT};
use crate::application::policy::InputsRead;
use crate::trace::{JobId, Stage, StageId, TaskId, TaskSetId};

/// The estimate for a task before any stage has finished.
const FIRST_GUESS_MS: f64 = 1000.0;
pub(crate) const NO_LIMIT: Cpus = Cpus(u64::MAX);

/// The durations of tasks that succeeded.
#[derive(Clone, Copy, Default)]
struct Durations {
    tasks: u64,
    total_ms: f64,
    /// Kept, since it is read far more often than it changes.
    mean_ms: Option<f64>,
}

impl Durations {
    fn add(&mut self, tasks: u64, total_ms: f64) {
        (self.tasks, self.total_ms) = (self.tasks + tasks, self.total_ms + total_ms);
        self.mean_ms = (self.tasks > 0).then(|| self.total_ms / self.tasks as f64);
    }
}

/// What the DAG scheduler knows of a stage that has to run.
pub(crate) struct StageFacts<'a> {
    pub id: StageId,
    pub spec: &'a Stage,
    pub children: &'a [StageId],
    pub jobs: &'a [JobId],
    pub unfinished: u32,
    pub true_task_ms: f64,
}

#[derive(Clone)]
pub(super) struct StageRecord {
    pub rdd: RddId,
    pub tasks: u32,
    pub task_cpus: Cpus,
    pub parents: Vec<StageId>,
    pub children: Vec<StageId>,
    /// The unfinished jobs that need it, oldest first.
    pub jobs: Vec<JobId>,
    pub unfinished: u32,
    pub true_task_ms: f64,
    pub latest_set: Option<TaskSetId>,
    durations: Durations,
    /// Its place in [`Ledger::by_kind`].
    kind: usize,
    has_finished_before: bool,
}

#[derive(Clone, Default)]
pub(super) struct JobRecord {
    /// Those that had to run, by id. Empty once the job has ended.
    pub stages: Vec<StageId>,
    pub running_tasks: u32,
    pub running_cores: Cpus,
    /// Its last launch, or else its submission.
    pub waits_since: Ms,
}

#[derive(Clone, Copy)]
pub(super) struct SetRecord {
    pub stage: StageId,
    pub job: JobId,
    /// Its waiting tasks and speculative copies.
    pub to_launch: u32,
    /// Its last launch, or when it came to have tasks to launch.
    pub waits_since: Ms,
    /// The most cores that its job may hold, and the pool whose policy says so.
    pub cap: (Cpus, NodeId),
    /// The most cores that an agent lets it hold.
    pub limit: Cpus,
}

#[derive(Clone, Default)]
pub(super) struct Ledger {
    pub jobs: IdVec<JobId, JobRecord>,
    /// `None` for a skipped stage.
    stages: Vec<Option<Box<StageRecord>>>,
    pub sets: IdVec<TaskSetId, SetRecord>,
    launched_at: IdVec<TaskId, Ms>,
    pub active_jobs: u32,
    pub running_cores: Cpus,
    pub unfinished: BTreeSet<StageId>,
    /// The task sets that have tasks to launch.
    pub runnable: BTreeSet<(StageId, TaskSetId)>,
    /// How often that has changed.
    pub runnable_changes: u64,
    /// Stages are of one kind if their jobs have one name, and they have the same place in them and as many tasks.
    kinds: FxHashMap<(String, usize, u32), usize>,
    /// Both of finished stages alone, so that a job's estimate does not change at the end of every other job's task.
    by_kind: Vec<Durations>,
    of_all: Durations,
}

impl Ledger {
    pub(super) fn stage(&self, id: StageId) -> Option<&StageRecord> {
        self.stages.get(id.index())?.as_deref()
    }

    fn stage_mut(&mut self, id: StageId) -> Option<&mut StageRecord> {
        self.stages.get_mut(id.index())?.as_deref_mut()
    }

    pub(super) fn estimated_task_ms(&self, stage: &StageRecord) -> f64 {
        let known = stage.durations.mean_ms.or(self.by_kind[stage.kind].mean_ms);
        known.or(self.of_all.mean_ms).unwrap_or(FIRST_GUESS_MS)
    }

    fn set_unfinished(&mut self, id: StageId, tasks: u32) {
        let Some(stage) = self.stage_mut(id) else { return };
        let tasks = if stage.jobs.is_empty() { 0 } else { tasks };
        match (std::mem::replace(&mut stage.unfinished, tasks), tasks) {
            (0, 1..) => _ = self.unfinished.insert(id),
            (1.., 0) => _ = self.unfinished.remove(&id),
            _ => {}
        }
    }
}

impl Pools {
    /// Whether the methods below are to be called.
    #[inline(always)]
    pub(crate) fn keeps_ledger(&self) -> bool {
        self.inputs_read == InputsRead::Anything
    }

    /// Only before the first job.
    pub(crate) fn open_ledger(&mut self) {
        self.inputs_read = InputsRead::Anything;
    }

    /// A stage has to run: for a new job, or again. A job's stages come in the order of their ids.
    pub(crate) fn note_stage(&mut self, facts: StageFacts) {
        let StageFacts { id, spec, children, jobs, unfinished, true_task_ms } = facts;
        let Some(&first_job) = jobs.first() else { return };
        let template = self.tree.model.workload.jobs[self.tree.jobs[first_job].spec].template();
        let ledger = &mut self.tree.ledger;
        if ledger.stage(id).is_none() {
            let key = (template.to_owned(), ledger.jobs[first_job].stages.len(), spec.partitions);
            let kind = *ledger.kinds.entry(key).or_insert(ledger.by_kind.len());
            ledger.by_kind.resize(ledger.kinds.len(), Durations::default());
            ledger.stages.resize(ledger.stages.len().max(id.index() + 1), None);
            let mut parents = spec.parents.clone();
            parents.sort_unstable();
            parents.dedup();
            ledger.stages[id.index()] = Some(Box::new(StageRecord {
                rdd: spec.rdd,
                tasks: spec.partitions,
                task_cpus: spec.task_cpus,
                parents,
                children: Vec::new(),
                jobs: Vec::new(),
                unfinished: 0,
                true_task_ms,
                latest_set: None,
                durations: Durations::default(),
                kind,
                has_finished_before: false,
            }));
        }
        let stage = ledger.stage_mut(id).expect("it was just made");
        (stage.children, stage.jobs, stage.true_task_ms) = (children.to_vec(), jobs.to_vec(), true_task_ms);
        stage.children.dedup();
        for job in jobs {
            let stages = &mut ledger.jobs[*job].stages;
            if let Err(position) = stages.binary_search(&id) {
                ledger.active_jobs += u32::from(stages.is_empty());
                stages.insert(position, id);
            }
        }
        self.note_unfinished(id, unfinished);
    }

    fn note_unfinished(&mut self, stage: StageId, tasks: u32) {
        self.tree.ledger.set_unfinished(stage, tasks);
        self.touch_jobs_of(stage);
    }

    #[inline(never)]
    pub(crate) fn note_success(&mut self, id: StageId, task: TaskId, unfinished: u32, now: Ms) {
        let ledger = &mut self.tree.ledger;
        let duration = now - ledger.launched_at[task];
        let Some(stage) = ledger.stage_mut(id) else { return };
        stage.durations.add(1, duration as f64);
        if unfinished == 0 && !std::mem::replace(&mut stage.has_finished_before, true) {
            let (kind, Durations { tasks, total_ms, .. }) = (stage.kind, stage.durations);
            ledger.by_kind[kind].add(tasks, total_ms);
            ledger.of_all.add(tasks, total_ms);
            self.needs_ranking_anew |= self.tree.watched.estimates.get();
        }
        self.note_unfinished(id, unfinished);
    }

    pub(crate) fn note_job_ended(&mut self, job: JobId) {
        let ledger = &mut self.tree.ledger;
        // A job that was turned away has no record.
        let stages = ledger.jobs.get_mut(job.index()).map(|job| std::mem::take(&mut job.stages)).unwrap_or_default();
        ledger.active_jobs -= u32::from(!stages.is_empty());
        for id in stages {
            let stage = self.tree.ledger.stage_mut(id).expect("a job lists only recorded stages");
            stage.jobs.retain(|other| *other != job);
            let unfinished = stage.unfinished;
            self.note_unfinished(id, unfinished);
        }
        self.touch_job(job);
    }

    #[inline(never)]
    pub(crate) fn note_launch(&mut self, set: TaskSetId, to_launch: u32, now: Ms) {
        let ledger = &mut self.tree.ledger;
        ledger.launched_at.push(now);
        ledger.sets[set].waits_since = now;
        ledger.jobs[ledger.sets[set].job].waits_since = now;
        self.note_tasks_to_launch(set, to_launch);
    }

    #[inline(never)]
    pub(crate) fn note_tasks_to_launch(&mut self, id: TaskSetId, tasks: u32) {
        let ledger = &mut self.tree.ledger;
        let (stage, before) = (ledger.sets[id].stage, std::mem::replace(&mut ledger.sets[id].to_launch, tasks));
        if before == 0 && tasks > 0 {
            ledger.runnable.insert((stage, id));
            self.newly_runnable.push(id);
        } else if before > 0 && tasks == 0 {
            ledger.runnable.remove(&(stage, id));
        }
        ledger.runnable_changes += u64::from((before == 0) != (tasks == 0));
        if before != tasks {
            self.touch_jobs_of(stage);
        }
    }

    pub(super) fn note_task_set(&mut self, stage: StageId, job: JobId) {
        let ledger = &mut self.tree.ledger;
        let set = SetRecord { stage, job, to_launch: 0, waits_since: 0, cap: (NO_LIMIT, ROOT), limit: NO_LIMIT };
        let id = ledger.sets.push(set);
        ledger.stage_mut(stage).expect("a stage is noted before it is submitted").latest_set = Some(id);
    }

    #[inline(never)]
    pub(super) fn note_running(&mut self, set: TaskSetId, tasks: i32, cpus: Cpus) {
        let ledger = &mut self.tree.ledger;
        let (SetRecord { stage, job, .. }, change) = (ledger.sets[set], i64::from(tasks) * cpus.0 as i64);
        let record = &mut ledger.jobs[job];
        record.running_tasks = record.running_tasks.wrapping_add_signed(tasks);
        record.running_cores.0 = record.running_cores.0.wrapping_add_signed(change);
        ledger.running_cores.0 = ledger.running_cores.0.wrapping_add_signed(change);
        self.touch_job(job);
        self.touch_jobs_of(stage);
    }

    /// For the task sets that the current event has given tasks to launch.
    #[inline(always)]
    pub(crate) fn start_waits(&mut self, now: Ms) {
        while let Some(set) = self.newly_runnable.pop() {
            self.tree.ledger.sets[set].waits_since = now;
        }
    }

    /// Brings up to date what policies see of the whole cluster, at the start of a round.
    #[inline(never)]
    pub(super) fn note_round(&mut self, now: Ms, live_cores: u64) {
        self.start_waits(now);
        let tree = &mut self.tree;
        let free_cores = Cpus((live_cores.saturating_mul(Cpus::ONE.0)).saturating_sub(tree.ledger.running_cores.0));
        let has_changed = (tree.watched.free_cores.get() && free_cores != tree.free_cores)
            || (tree.watched.jobs.get() && (tree.ledger.active_jobs, tree.jobs.len()) != tree.job_counts);
        (tree.free_cores, tree.job_counts) = (free_cores, (tree.ledger.active_jobs, tree.jobs.len()));
        if std::mem::take(&mut self.needs_ranking_anew) || has_changed {
            self.touch_all();
        }
    }

    fn touch_job(&mut self, job: JobId) {
        if self.tree.watched.progress.get() && job.index() < self.tree.jobs.len() {
            (0..self.tree.jobs[job].task_sets.len()).for_each(|nth| self.touch(self.tree.jobs[job].task_sets[nth]));
        }
    }

    fn touch_jobs_of(&mut self, id: StageId) {
        if !self.tree.watched.progress.get() {
            return;
        }
        // The job that gave its task set a priority may have ended while others still need the stage.
        if let Some(set) = self.tree.ledger.stage(id).and_then(|stage| stage.latest_set) {
            self.touch(self.node_of(set));
        }
        let mut nth = 0;
        while let Some(job) = self.tree.ledger.stage(id).and_then(|stage| stage.jobs.get(nth).copied()) {
            self.touch_job(job);
            nth += 1;
        }
    }
}
