//! The events of jobs, stages and tasks.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;
use stagesim_model::{Locality, StorageLevel, limits as model_limits};

use super::{Collector, count, parse, time};
use crate::facts::{End, Metrics, Origin, Outline, Pipeline, Rdd, RddNo, StageAttempt, StageNo, Task, shape};
use crate::read::events::{JobStart, OfQuery, RddInfo, StageChange, StageInfo, TaskEnd, TaskMetrics};

/// Reasons that differ only in a number would otherwise each be kept.
const MOST_REASONS: usize = 16;

impl Collector {
    pub(super) fn job_start(&mut self, event: JobStart) -> Option<()> {
        event.infos.iter().for_each(|info| self.outline(info));
        let origin = self.origin(event.properties);
        let job = self.facts.jobs.entry(event.id?).or_default();
        job.submitted = time(event.time);
        self.facts.last_event = self.facts.last_event.max(job.submitted.unwrap_or(0));
        job.stages =
            event.stages.into_iter().chain(event.infos.iter().filter_map(|info| info.id)).map(StageNo).collect();
        job.stages.sort_unstable();
        job.stages.dedup();
        job.stages.shrink_to_fit();
        // Spark makes the parents of a stage first.
        let last = event.infos.iter().max_by_key(|info| info.id);
        job.name = last.map_or_else(String::new, |info| info.name.call_site());
        job.origin = origin;
        Some(())
    }

    fn outline(&mut self, info: &StageInfo) {
        let Some(id) = info.id else { return };
        self.limit(info.tasks, model_limits::PARTITIONS, "tasks in one stage");
        // An RDD is younger than its parents.
        let last = info.rdds.iter().max_by_key(|rdd| rdd.id);
        self.facts.outlines.entry(StageNo(id)).or_insert_with(|| Outline {
            rdd: last.map(|rdd| RddNo(rdd.id)),
            partitions: last.map_or(info.tasks as u32, |rdd| rdd.partitions),
            tasks: info.tasks as u32,
            parents: info.parents.iter().filter(|parent| **parent < id).map(|parent| StageNo(*parent)).collect(),
        });
    }

    pub(super) fn stage_change(&mut self, StageChange { info, properties }: StageChange) -> Option<()> {
        let is_listed = self.facts.outlines.contains_key(&StageNo(info.id?));
        let origin = properties.map(|raw| match is_listed {
            true => {
                Origin { query: parse::<OfQuery>(raw.get()).and_then(|of| of.id.parse().ok()), ..Origin::default() }
            }
            false => self.origin(Some(raw)),
        });
        self.outline(&info);
        let stage = self.facts.stages.entry(StageNo(info.id?)).or_default();
        let attempt = StageAttempt { number: info.attempt, tasks: info.tasks as u32, submitted: time(info.submitted) };
        match &mut stage.first_attempt {
            Some(first) if first.number < attempt.number => {}
            Some(first) if first.number == attempt.number => first.submitted = first.submitted.or(attempt.submitted),
            first => *first = Some(attempt),
        }
        if let Some(completed) = time(info.completed) {
            stage.completed = info.failure.is_none().then_some(completed);
            stage.tasks.shrink_to_fit();
            stage.scans.extend(info.accumulables.iter().filter_map(|used| self.facts.scans.get(&(used.id as u64))));
            stage.scans.sort_unstable();
            stage.scans.dedup();
        }
        if let Some(origin) = origin {
            stage.origin = origin;
        }
        (stage.name, stage.profile) = (info.name.call_site(), info.profile);
        stage.barrier = info.rdds.iter().any(|rdd| rdd.barrier);
        stage.pipeline = pipeline(&info.rdds);
        stage.shape = shape(operators(&info.rdds));
        if stage.persisted.is_empty() {
            stage.persisted = info.rdds.iter().filter_map(|rdd| Some((RddNo(rdd.id), storage_level(rdd)?))).collect();
            if !stage.persisted.is_empty() {
                self.lineage(&info.rdds);
            }
        }
        Some(())
    }

    fn lineage(&mut self, rdds: &[RddInfo]) {
        let pipeline: FxHashSet<u32> = rdds.iter().map(|rdd| rdd.id).collect();
        for rdd in rdds {
            self.facts.rdds.entry(RddNo(rdd.id)).or_insert_with(|| {
                let (narrow, shuffled): (Vec<u32>, Vec<u32>) = rdd.parents.iter().partition(|id| pipeline.contains(id));
                let parents = narrow.iter().chain(&shuffled).map(|id| RddNo(*id)).collect();
                Rdd { partitions: rdd.partitions, parents, narrow: narrow.len() }
            });
        }
    }

    pub(super) fn task_end(&mut self, event: TaskEnd) -> Option<()> {
        let (stage, info, metrics) = (StageNo(event.stage?), event.info?, event.metrics.unwrap_or_default());
        let executor = self.executor(&info.executor);
        let known = &mut self.facts.executors[executor];
        if known.host.is_empty() {
            known.host = info.host.name();
        }
        let end = match &*event.reason.name {
            "Success" => End::Success,
            "FetchFailed" => End::FetchFailed,
            "TaskKilled" | "TaskCommitDenied" => End::Killed,
            "ExecutorLostFailure" => End::Lost,
            // A second end of a finished task, whose output went with its executor.
            "Resubmitted" => {
                known.lost = true;
                return Some(());
            }
            "ExceptionFailure" | "TaskResultLost" | "UnknownReason" => End::Failed,
            _ => {
                self.damage.unknown_ends += 1;
                End::Failed
            }
        };
        known.lost |= end == End::Lost;
        known.crashed |= event.reason.caused_by_app == Some(true);
        let Some((launch, finish)) = time(info.launch).zip(time(info.finish)).filter(|(from, to)| from <= to) else {
            self.damage.unusable_tasks += 1;
            return Some(());
        };
        if let Some(source) = event.reason.source.as_ref().and_then(|source| self.executors.get(&*source.executor)) {
            let source = &mut self.facts.executors[*source];
            let (from, to) = source.unreachable.unwrap_or((launch, finish));
            source.unreachable = Some((from.min(launch), to.min(finish)));
        }
        let overhead = if metrics.run > 0 { (finish - launch).saturating_sub(count(metrics.run)) } else { 0 };
        metrics.blocks.iter().for_each(|block| self.block_stored(block));
        self.facts.last_event = self.facts.last_event.max(finish);
        let stage = self.facts.stages.entry(stage).or_default();
        if end == End::Failed {
            let parts = [&event.reason.class, &event.reason.description].into_iter().flatten();
            let reason = parts.map(|part| part.first_line()).collect::<Vec<_>>().join(": ");
            if stage.task_failures.len() < MOST_REASONS || stage.task_failures.contains_key(&reason) {
                *stage.task_failures.entry(reason).or_default() += 1;
            }
        }
        stage.writes_shuffle |= &*event.kind == "ShuffleMapTask";
        stage.tasks.push(Task {
            id: info.id,
            launch,
            finish,
            overhead: overhead.try_into().unwrap_or(u32::MAX),
            metrics: task_metrics(&metrics),
            executor,
            stage_attempt: event.stage_attempt,
            index: info.index,
            partition: info.partition.and_then(|partition| partition.try_into().ok()),
            locality: locality(&info.locality),
            speculative: info.speculative,
            end,
        });
        self.tasks += 1;
        self.limit(self.tasks, model_limits::TASKS, "tasks");
        Some(())
    }
}

fn task_metrics(logged: &TaskMetrics) -> Metrics {
    let ms = |time: i64| time.clamp(0, u32::MAX.into()) as u32;
    let shuffle = &logged.shuffle_read;
    Metrics {
        cpu: logged.cpu_ns.map(|time| ms(time / 1_000_000)),
        gc: ms(logged.gc),
        fetch_wait: ms(shuffle.fetch_wait),
        input_records: count(logged.input.records),
        input_bytes: count(logged.input.bytes),
        shuffle_read_records: count(shuffle.records),
        shuffle_read_bytes: count(shuffle.local_bytes) + count(shuffle.remote_bytes),
        shuffle_written_bytes: count(logged.shuffle_write.bytes),
        spilled_bytes: count(logged.spilled),
        peak_memory: count(logged.peak_memory),
        writes_output: logged.output.bytes > 0 || logged.output.records > 0,
    }
}

fn pipeline(rdds: &[RddInfo]) -> Pipeline {
    let has = |names: &[&str]| rdds.iter().any(|rdd| names.contains(&&*rdd.name));
    let in_scope = |words: &[&str]| {
        rdds.iter().flat_map(|rdd| &rdd.scope).any(|scope| words.iter().any(|word| scope.contains(word)))
    };
    Pipeline {
        scans_files: has(&["FileScanRDD"]),
        reads_sql_shuffle: has(&["ShuffledRowRDD"]),
        is_coalesced: in_scope(&["AQEShuffleRead", "CustomShuffleReader"]),
        reads_rdd_shuffle: has(&["ShuffledRDD", "CoGroupedRDD"]),
        parallelizes: has(&["ParallelCollectionRDD"]),
        runs_python: has(&["PythonRDD"]) || in_scope(&["Python", "InPandas", "InArrow"]),
        is_uneven: rdds.iter().any(|rdd| rdd.partitions != rdds[0].partitions),
    }
}

fn storage_level(rdd: &RddInfo) -> Option<StorageLevel> {
    match (rdd.storage.memory, rdd.storage.disk) {
        (true, false) => Some(StorageLevel::MemoryOnly),
        (true, true) => Some(StorageLevel::MemoryAndDisk),
        (false, true) => Some(StorageLevel::DiskOnly),
        (false, false) => None,
    }
}

fn locality(name: &str) -> Locality {
    let level = Locality::ALL.into_iter().find(|level| level.name() == name);
    level.filter(|level| *level != Locality::NoPref).unwrap_or(Locality::ProcessLocal)
}

/// The names of the stage's RDD scopes, less those that only say how it was run.
fn operators<'a>(rdds: &'a [RddInfo]) -> BTreeSet<&'a str> {
    const INCIDENTAL: [&str; 4] = ["AQEShuffleRead", "CustomShuffleReader", "Exchange", "WholeStageCodegen"];
    let scopes = rdds.iter().flat_map(|rdd| &rdd.scope);
    let names = scopes.filter_map(|scope| scope.split_once(r#""name":""#)?.1.split('"').next());
    names.filter(|name| !INCIDENTAL.iter().any(|word| name.starts_with(word))).collect()
}
