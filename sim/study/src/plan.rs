//! The stages that a job splits into, and why.

use rustc_hash::{FxHashMap, FxHashSet};
use stagesim_engine::{JobId, JobRun, StageId, TaskSetId, TaskSetRun, Trace};
use stagesim_model::text::counted;
use stagesim_model::{IdVec, JobTarget, Model, Ms, Parent, RddId, ShuffleId};

use crate::jobs::{job_name, stage_number, why_failed};
use crate::words::{list, some_of};

#[derive(Clone, Debug, PartialEq)]
pub struct JobPlan {
    pub job: JobId,
    pub headline: String,
    /// Parents first.
    pub stages: Vec<StagePlan>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct StagePlan {
    pub stage: StageId,
    /// The RDDs that its tasks compute in one go, parents first.
    pub rdds: Vec<RddId>,
    pub parents: Vec<StageId>,
    /// The tasks of its first attempt for this job: fewer than its partitions if some output was there already.
    pub tasks_run: u32,
    pub status: StageStatus,
    /// Why the stage ends where it does.
    pub boundary: String,
    /// Why it was shared, skipped or run again.
    pub reason: Option<String>,
    /// Where its tasks prefer to run.
    pub locations: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StageStatus {
    Ran,
    /// Another job was running it, or about to, and this one waited for the same tasks.
    Shared,
    Skipped,
    /// The job failed first.
    NotReached,
}

impl StageStatus {
    /// Its spelling in files.
    pub fn name(self) -> &'static str {
        match self {
            Self::Ran => "ran",
            Self::Shared => "shared",
            Self::Skipped => "skipped",
            Self::NotReached => "not_run",
        }
    }

    pub fn did_run(self) -> bool {
        matches!(self, Self::Ran | Self::Shared)
    }
}

/// A stage of a job, without the reasons.
#[derive(Clone, Debug, PartialEq)]
pub struct StageOutline {
    pub stage: StageId,
    /// Positions in the outline. Parents that it leaves out are missing.
    pub parents: Vec<usize>,
    pub tasks_run: u32,
    /// In a job that failed, every stage that did not run counts as not reached.
    pub status: StageStatus,
}

pub struct Planner<'a> {
    model: &'a Model,
    trace: &'a Trace,
    sets: IdVec<StageId, Vec<TaskSetId>>,
    /// The first task set that wrote each shuffle.
    writers: FxHashMap<ShuffleId, &'a TaskSetRun>,
    /// When a task that computes each cached RDD first ended.
    cached_since: FxHashMap<RddId, Ms>,
    readers: IdVec<ShuffleId, Vec<RddId>>,
}

impl<'a> Planner<'a> {
    pub fn new(model: &'a Model, trace: &'a Trace) -> Self {
        let workload = &model.workload;
        let mut writers = FxHashMap::default();
        // Since when each RDD has been computed: a time passes from the end of a stage up through its pipeline.
        let mut computed = workload.rdds.map(|_| Ms::MAX);
        for set in &trace.task_sets {
            let stage = &trace.stages[set.stage];
            stage.shuffle.into_iter().for_each(|shuffle| _ = writers.entry(shuffle).or_insert(set));
        }
        for attempt in &trace.tasks {
            let since = &mut computed[trace.stages[trace.task_sets[attempt.task_set].stage].rdd];
            *since = attempt.finish.min(*since);
        }
        let mut readers = workload.shuffles.map(|_| Vec::new());
        for (id, rdd) in workload.rdds.entries().rev() {
            for parent in &rdd.parents {
                match *parent {
                    Parent::Shuffle(shuffle) => readers[shuffle].push(id),
                    Parent::Narrow(rdd) | Parent::Union { rdd, .. } => computed[rdd] = computed[rdd].min(computed[id]),
                }
            }
        }
        let cached = workload.rdds.entries().filter(|(_, rdd)| rdd.cache).map(|(id, _)| (id, computed[id]));
        Self { model, trace, sets: trace.task_sets_by_stage(), writers, cached_since: cached.collect(), readers }
    }

    pub fn plan(&self, id: JobId) -> JobPlan {
        let job = &self.trace.jobs[id];
        let ids = job.last_stage.map_or(Vec::new(), |last| self.trace.ancestry(last));
        let pipelines: Vec<_> = ids.iter().map(|id| self.model.workload.pipeline(self.trace.stages[*id].rdd)).collect();
        let in_job: FxHashSet<RddId> = pipelines.iter().flatten().copied().collect();
        let mut stages: Vec<_> =
            ids.iter().zip(pipelines).map(|(stage, rdds)| self.stage(id, *stage, rdds, &in_job)).collect();
        self.explain_the_unrun(job, &mut stages);
        JobPlan { job: id, headline: self.headline(id, &stages), stages }
    }

    /// The stages nearest to the job's result, parents first: of a long history of skipped ones, only the last few.
    /// Unlike a plan it takes a bounded time, however long the lineage.
    pub fn outline(&self, id: JobId) -> Vec<StageOutline> {
        const MOST_STAGES: usize = 200;
        const MOST_SKIPPED: usize = 12;
        let job = &self.trace.jobs[id];
        let (mut found, mut skipped) = (Vec::from_iter(job.last_stage), 0);
        let mut stages = Vec::new();
        while let Some(&stage) = found.get(stages.len()) {
            let first = self.sets_during(id, stage).next();
            let status = match first {
                Some(set) if set.job == id => StageStatus::Ran,
                Some(_) => StageStatus::Shared,
                None if job.failure.is_some() => StageStatus::NotReached,
                None => StageStatus::Skipped,
            };
            skipped += usize::from(status == StageStatus::Skipped);
            if status != StageStatus::Skipped || skipped < MOST_SKIPPED {
                for parent in self.trace.stages[stage].parents.iter().take(MOST_STAGES) {
                    found.extend((found.len() < MOST_STAGES && !found.contains(parent)).then_some(*parent));
                }
            }
            stages.push(StageOutline {
                stage,
                parents: Vec::new(),
                tasks_run: first.map_or(0, |set| set.tasks),
                status,
            });
        }
        found.sort_unstable();
        stages.sort_unstable_by_key(|outline| outline.stage);
        for outline in &mut stages {
            let parents = self.trace.stages[outline.stage].parents.iter().take(MOST_STAGES);
            outline.parents = parents.filter_map(|parent| found.binary_search(parent).ok()).collect();
        }
        stages
    }

    /// The attempts of a stage that were made for a job, or that it waited for.
    fn sets_during(&self, id: JobId, stage: StageId) -> impl Iterator<Item = &TaskSetRun> {
        let job = &self.trace.jobs[id];
        let sets = self.sets[stage].iter().map(|set| &self.trace.task_sets[*set]);
        sets.filter(move |set| set.job == id || (set.finished > job.submit && set.created < job.finish))
    }

    fn name(&self, rdd: RddId) -> &str {
        &self.model.workload.rdds[rdd].name
    }

    fn job_name(&self, job: JobId) -> String {
        job_name(self.model, self.trace, job)
    }

    fn stage(&self, job_id: JobId, id: StageId, rdds: Vec<RddId>, in_job: &FxHashSet<RddId>) -> StagePlan {
        let (job, stage) = (&self.trace.jobs[job_id], &self.trace.stages[id]);
        let sets: Vec<_> = self.sets_during(job_id, id).collect();
        let (status, reason) = match sets.first() {
            None => (StageStatus::Skipped, None),
            Some(set) if set.job != job_id => (
                StageStatus::Shared,
                Some(format!("job {} needs it too and came first, so it runs once", self.job_name(set.job))),
            ),
            Some(set) if set.tasks < stage.partitions && stage.shuffle.is_some() => (
                StageStatus::Ran,
                Some(format!("only {} of its {} were missing", set.tasks, counted(stage.partitions, "output"))),
            ),
            Some(_) => (
                StageStatus::Ran,
                (sets.len() > 1).then(|| format!("it took {} after failures", counted(sets.len(), "attempt"))),
            ),
        };
        StagePlan {
            stage: id,
            parents: stage.parents.clone(),
            tasks_run: sets.first().map_or(0, |set| set.tasks),
            status,
            boundary: self.boundary(job, id, in_job),
            reason,
            locations: self.locations(&rdds, sets.first().copied()),
            rdds,
        }
    }

    fn boundary(&self, job: &JobRun, id: StageId, in_job: &FxHashSet<RddId>) -> String {
        let stage = &self.trace.stages[id];
        let last = self.name(stage.rdd);
        let text = match (stage.shuffle, &self.model.workload.jobs[job.spec].target) {
            (Some(_), _) if job.last_stage == Some(id) => {
                format!("writes the shuffle of {last}, which is all that the job needs")
            }
            (Some(shuffle), _) => {
                let readers = self.readers[shuffle].iter().rev().filter(|reader| in_job.contains(reader));
                let reducers = counted(self.model.workload.shuffles[shuffle].partitions, "partition");
                format!("shuffles {last} into {reducers} for {}", some_of(readers.map(|reader| self.name(*reader))))
            }
            (None, JobTarget::Result { partitions: Some(some), .. }) => {
                let all = counted(self.model.workload.rdds[stage.rdd].partitions, "partition");
                format!("gives the job's result, from {} of the {all} of {last}", some.len())
            }
            (None, _) => format!("gives the job's result, {last}"),
        };
        if stage.barrier { text + "; it is a barrier stage, so all of its tasks start together" } else { text }
    }

    fn cached_at(&self, rdds: &[RddId], time: Ms) -> Option<RddId> {
        rdds.iter().rev().copied().find(|rdd| self.cached_since.get(rdd).is_some_and(|since| *since <= time))
    }

    /// In Spark's order: cache, then the source's blocks, then map output.
    fn locations(&self, rdds: &[RddId], set: Option<&TaskSetRun>) -> String {
        let Some(set) = set else { return String::new() };
        if set.preferring == 0 {
            return "no preference".into();
        }
        let with_blocks = rdds.iter().filter(|rdd| !self.model.workload.rdds[**rdd].locations.is_empty());
        let sources: Vec<&str> = with_blocks.map(|rdd| self.name(*rdd)).collect();
        let place = match self.cached_at(rdds, set.created) {
            Some(cached) => format!("the executors that cache {}", self.name(cached)),
            None if sources.is_empty() => "the hosts with the most map output".into(),
            None => format!("the hosts with the blocks of {}", some_of(sources)),
        };
        if set.preferring < set.tasks {
            format!("{place} ({} of {})", set.preferring, counted(set.tasks, "task"))
        } else {
            place
        }
    }

    /// Children first, since a stage is mostly skipped for a reason that lies below it.
    fn explain_the_unrun(&self, job: &JobRun, stages: &mut [StagePlan]) {
        let mut readers: FxHashMap<StageId, (StageId, StageStatus, Option<RddId>)> = FxHashMap::default();
        for plan in stages.iter_mut().rev() {
            if plan.status == StageStatus::Skipped {
                let writer = self.trace.stages[plan.stage].shuffle.and_then(|shuffle| self.writers.get(&shuffle));
                let (status, reason) = match (readers.get(&plan.stage), writer.filter(|set| set.finished <= job.finish))
                {
                    (Some((reader, StageStatus::Skipped, _)), _) => (
                        plan.status,
                        format!("stage {}, which reads it, is skipped", stage_number(self.model, self.trace, *reader)),
                    ),
                    (Some((_, _, Some(cached))), _) => (plan.status, format!("{} is cached", self.name(*cached))),
                    (_, Some(set)) => {
                        (plan.status, format!("job {} already wrote its shuffle output", self.job_name(set.job)))
                    }
                    _ if job.failure.is_some() => (StageStatus::NotReached, "the job failed first".into()),
                    _ => (plan.status, "nothing needs its output".into()),
                };
                (plan.status, plan.reason) = (status, Some(reason));
            }
            let cached = self.cached_at(&plan.rdds, job.submit).map(|rdd| (rdd, self.model.workload.pipeline(rdd)));
            for parent in &plan.parents {
                let read = self.trace.stages[*parent].shuffle.map(Parent::Shuffle);
                let reads = |rdd: &RddId| self.model.workload.rdds[*rdd].parents.iter().any(|edge| Some(*edge) == read);
                let behind = cached.as_ref().filter(|(_, above)| above.iter().any(reads)).map(|(rdd, _)| *rdd);
                // A reader that runs says more than one that is skipped.
                let known = readers.entry(*parent).or_insert((plan.stage, plan.status, behind));
                if known.1 == StageStatus::Skipped {
                    *known = (plan.stage, plan.status, behind);
                }
            }
        }
    }

    fn headline(&self, id: JobId, stages: &[StagePlan]) -> String {
        let (job, name) = (&self.trace.jobs[id], self.job_name(id));
        let shuffles = stages.iter().filter(|plan| job.last_stage != Some(plan.stage)).count();
        let tasks = counted(stages.iter().map(|plan| u64::from(plan.tasks_run)).sum::<u64>(), "task");
        let mut text = match stages.len() {
            0 => format!("Job {name} has no stages"),
            1 => format!("Job {name} is one stage, since it reads no shuffle, and runs {tasks}"),
            stages => {
                format!("Job {name} splits into {stages} stages at {} and runs {tasks}", counted(shuffles, "shuffle"))
            }
        };
        let kinds = [(StageStatus::Shared, "shared with another job"), (StageStatus::Skipped, "skipped")];
        let notable = kinds.into_iter().filter_map(|(status, words)| {
            let number = stages.iter().filter(|plan| plan.status == status).count();
            (number > 0)
                .then(|| format!("{} {} {words}", counted(number, "stage"), if number == 1 { "is" } else { "are" }))
        });
        let notable = list(notable);
        if !notable.is_empty() {
            text += &format!("; {notable}");
        }
        text + &why_failed(self.model, self.trace, id).map_or(".".into(), |why| format!(". It failed: {why}."))
    }
}
