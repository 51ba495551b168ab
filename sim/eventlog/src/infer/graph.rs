//! The stage graph: which stages did work, for which job, and on whose output.

use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};
use stagesim_model::{IdVec, JobIndex, Ms, Problem, limits as model_limits};

use super::jobs::Job;
use super::stage::{Attempt, PerStage, Stage, StageIndex};
use crate::damage::Damage;
use crate::facts::{self, Facts, RddNo, StageNo, Task};
use crate::limits;

pub(super) struct Graph<'f> {
    pub stages: PerStage<Stage<'f>>,
    /// The stage that each job ends with. `None` if it had nothing to run.
    pub targets: IdVec<JobIndex, Option<StageIndex>>,
}

/// Stands for a stage of which the log has no event.
static UNLOGGED: LazyLock<facts::Stage> = LazyLock::new(facts::Stage::default);

pub(super) fn build<'f>(
    facts: &'f Facts,
    jobs: &IdVec<JobIndex, Job>,
    has_shuffle_service: bool,
    damage: &mut Damage,
) -> Result<Graph<'f>, Problem> {
    let mut owners: FxHashMap<StageNo, Vec<JobIndex>> = FxHashMap::default();
    for (index, job) in jobs.entries() {
        let submitted = job.stages.iter().filter(|stage| facts.stages.contains_key(stage));
        submitted.for_each(|stage| owners.entry(*stage).or_default().push(index));
    }
    let mut builder = Builder {
        facts,
        has_shuffle_service,
        damage,
        stages: PerStage::new(),
        of_id: FxHashMap::default(),
        producers: FxHashMap::default(),
        partitions: 0,
    };
    for (id, stage) in &facts.stages {
        // A job that never ends takes a stage only if no other needs it.
        let owner = owners.get(id).and_then(|owners| owners.iter().min_by_key(|job| jobs[**job].unfinished));
        // One that was done before its job came was done for a job that is left out.
        if let Some(&job) = owner.filter(|job| stage.completed.is_none_or(|time| time >= jobs[**job].submit)) {
            builder.add(*id, stage, job, &jobs[job])?;
        }
    }
    let targets = jobs.entries().map(|(index, job)| builder.target(index, job)).collect::<Result<_, _>>()?;
    let mut graph = Graph { stages: builder.stages, targets };
    damage.unlinked_stages = link_by_time(&mut graph);
    Ok(graph)
}

/// Before Spark 1.4 a stage does not name its parents. One that nothing reads would never run, so it becomes a parent
/// of each stage of its job that began after it was done. Returns how many there were.
fn link_by_time(Graph { stages, targets }: &mut Graph) -> u64 {
    // Bounds the time that a job of very many stages takes.
    const MOST_READERS: usize = 64;
    let mut is_read = stages.map(|_| false);
    stages
        .iter()
        .flat_map(|stage| &stage.parents)
        .chain(targets.iter().flatten())
        .for_each(|read| is_read[*read] = true);
    let mut of_job = targets.map(|_| Vec::new());
    stages.entries().for_each(|(index, stage)| of_job[stage.job].push(index));
    let mut count = 0;
    for index in is_read.ids().filter(|index| !is_read[*index]) {
        let Stage { job, completed, .. } = stages[index];
        let later = &of_job[job][of_job[job].partition_point(|other| *other <= index)..];
        let follows = |other: &&StageIndex| completed.is_some_and(|done| done <= stages[**other].submitted);
        let mut readers: Vec<StageIndex> = later.iter().take(MOST_READERS).filter(follows).copied().collect();
        readers.extend(targets[job].filter(|last| *last > index && !readers.contains(last)));
        count += u64::from(!readers.is_empty());
        for reader in readers {
            let parents = &mut stages[reader].parents;
            parents.insert(parents.partition_point(|parent| *parent < index), index);
        }
    }
    count
}

struct Builder<'f, 'd> {
    facts: &'f Facts,
    has_shuffle_service: bool,
    damage: &'d mut Damage,
    stages: PerStage<Stage<'f>>,
    of_id: FxHashMap<StageNo, StageIndex>,
    /// The stages that shuffle each RDD.
    producers: FxHashMap<RddNo, Vec<StageIndex>>,
    partitions: u64,
}

impl<'f> Builder<'f, '_> {
    fn add(&mut self, id: StageNo, logged: &'f facts::Stage, index: JobIndex, job: &Job) -> Result<(), Problem> {
        let mut tasks: Vec<&Task> = logged.tasks.iter().collect();
        tasks.sort_by_key(|task| (task.stage_attempt, task.id));
        tasks.dedup_by_key(|task| (task.stage_attempt, task.id));
        let outline = self.facts.outlines.get(&id);
        let seen = || tasks.iter().map(|task| task.index.saturating_add(1)).max().unwrap_or(0);
        let listed = logged.first_attempt.map(|attempt| attempt.tasks).or(outline.map(|outline| outline.tasks));
        let partitions = listed.unwrap_or_else(seen);
        if partitions == 0 {
            return Ok(());
        }
        let rdd = outline.and_then(|outline| outline.rdd);
        let is_whole = outline.is_some_and(|outline| outline.partitions == partitions);
        let writes_shuffle = logged.writes_shuffle || job.stages.last() != Some(&id);
        let earlier = rdd.and_then(|rdd| self.producers.get(&rdd)?.last().copied());
        if let Some(earlier) = earlier.filter(|_| writes_shuffle && !is_whole) {
            // A later job fills the holes in a shuffle under a new stage id. The engine will do the same.
            self.of_id.insert(id, earlier);
            self.stages[earlier].completed = self.stages[earlier].completed.or(logged.completed);
            self.add_attempts(earlier, &tasks, job);
            return Ok(());
        }

        limits::check(partitions.into(), model_limits::PARTITIONS, "tasks in one stage")?;
        self.partitions += u64::from(partitions);
        limits::check(self.partitions, model_limits::TASKS, "tasks")?;
        let first_launch = tasks.iter().map(|task| task.launch).min();
        let submitted = logged.first_attempt.and_then(|attempt| attempt.submitted).or(first_launch);
        let parents = self.parents(id, submitted.unwrap_or(job.end));
        let parents_done = || parents.iter().filter_map(|parent| self.stages[*parent].completed).max();
        let submitted = submitted.or_else(parents_done).unwrap_or(0).clamp(job.submit, job.end);
        let last_finish = tasks.iter().map(|task| task.finish).max();
        let succeeded = job.failure.is_none() && !job.unfinished;
        let stage = self.stages.push(Stage {
            id,
            logged,
            job: index,
            whole_rdd: rdd.filter(|_| is_whole),
            partitions,
            parents,
            writes_shuffle,
            submitted,
            completed: logged.completed.or(succeeded.then(|| last_finish.unwrap_or(job.end))),
            attempts: Vec::with_capacity(tasks.len()),
        });
        self.of_id.insert(id, stage);
        if let Some(rdd) = rdd.filter(|_| writes_shuffle) {
            self.producers.entry(rdd).or_default().push(stage);
        }
        self.add_attempts(stage, &tasks, job);
        Ok(())
    }

    /// The stage that did the work of this id. A skipped stage has an id of its own, but the RDD of the stage that did the work.
    fn resolve(&self, stage: StageNo, by: Ms) -> Option<StageIndex> {
        self.of_id.get(&stage).copied().or_else(|| {
            let producers = self.producers.get(&self.facts.outlines.get(&stage)?.rdd?)?;
            producers.iter().rev().copied().find(|stage| self.stages[*stage].completed.is_some_and(|time| time <= by))
        })
    }

    /// Looks through parents that never ran, as those of a failed job may not have.
    fn parents(&self, stage: StageNo, by: Ms) -> Vec<StageIndex> {
        let mut parents = Vec::new();
        let mut visited = FxHashSet::default();
        let mut stack = self.facts.parents(stage).to_vec();
        while let Some(parent) = stack.pop() {
            if visited.insert(parent) {
                match self.resolve(parent, by) {
                    Some(found) => parents.push(found),
                    None => stack.extend(self.facts.parents(parent)),
                }
            }
        }
        parents.sort_unstable();
        parents.dedup();
        parents
    }

    fn target(&mut self, index: JobIndex, job: &Job) -> Result<Option<StageIndex>, Problem> {
        let Some(&last) = job.stages.last() else { return Ok(None) };
        if !self.of_id.contains_key(&last) {
            if self.resolve(last, job.submit).is_some() && job.failure.is_none() {
                return Ok(None);
            }
            // The job failed before it got there, or every event of the stage was dropped.
            self.add(last, &UNLOGGED, index, job)?;
        }
        Ok(self.of_id.get(&last).copied())
    }

    /// `tasks` are sorted by stage attempt and id.
    fn add_attempts(&mut self, stage: StageIndex, tasks: &[&'f Task], job: &Job) {
        let stage = &mut self.stages[stage];
        let mut launched = vec![false; stage.partitions as usize];
        for attempt in tasks.chunk_by(|a, b| a.stage_attempt == b.stage_attempt) {
            let is_first = stage.attempts.is_empty();
            let missing = if is_first {
                Vec::new()
            } else {
                missing_partitions(stage, self.facts, self.has_shuffle_service, attempt[0].launch)
            };
            for task in attempt {
                let logged = task.partition.filter(|_| stage.whole_rdd.is_some());
                let by_position = if is_first { Some(task.index) } else { missing.get(task.index as usize).copied() };
                // A second attempt may do again what was done, and then it teaches nothing.
                let Some(partition) = logged.or(by_position) else { continue };
                if partition >= stage.partitions || task.finish < job.submit.min(stage.submitted) {
                    self.damage.unusable_tasks += 1;
                    continue;
                }
                let first =
                    is_first && !task.speculative && !std::mem::replace(&mut launched[partition as usize], true);
                stage.attempts.push(Attempt { task, partition, first });
            }
        }
        stage.attempts.sort_by_key(|attempt| attempt.launch);
    }
}

/// The partitions that a stage attempt starting at `time` has to compute. Its task indices count through them.
fn missing_partitions(stage: &Stage, facts: &Facts, has_shuffle_service: bool, time: Ms) -> Vec<u32> {
    let mut done = vec![false; stage.partitions as usize];
    for attempt in stage.successes().filter(|attempt| attempt.finish <= time) {
        let executor = &facts.executors[attempt.executor];
        let is_gone = executor.unreachable.is_some()
            || (!has_shuffle_service && executor.removed.is_some_and(|left| left <= time));
        done[attempt.partition as usize] |= !(stage.writes_shuffle && is_gone);
    }
    (0..stage.partitions).filter(|partition| !done[*partition as usize]).collect()
}
