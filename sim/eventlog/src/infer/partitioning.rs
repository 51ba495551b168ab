//! What decided each stage's partition count, and which stages grow with the input.

use stagesim_model::{Conf, Key};
use stagesim_spec::log::Partitioning;

use super::caches::CacheUse;
use super::stage::{PerStage, Stage, StageIndex};
use super::workload::Builder;
use crate::facts::Facts;

/// A stage that passes on fewer records than this share of what it read has summed them up by a few keys.
const AGGREGATED: f64 = 0.01;

pub(super) struct Evidence<'a> {
    pub facts: &'a Facts,
    pub conf: &'a Conf,
    pub stages: &'a PerStage<Stage<'a>>,
    pub caches: &'a PerStage<CacheUse>,
    pub built: &'a Builder,
    /// Of the cluster at its largest.
    pub slots: u32,
}

/// A setting governs a stage only if the stage has the count that it gives.
pub(super) fn of(evidence: &Evidence, index: StageIndex) -> Partitioning {
    let Evidence { stages, conf, caches, .. } = evidence;
    let (stage, cache) = (&stages[index], &caches[index]);
    let (pipeline, has) = (stage.logged.pipeline, |count: f64| count == f64::from(stage.partitions));
    let reads_input = stage.total(|attempt| attempt.metrics.input_records + attempt.metrics.input_bytes) > 0;
    let parallelism = conf.optional_number(Key::DefaultParallelism);
    match cache.reads.keys().next() {
        _ if stage.whole_rdd.is_none() || stage.logged.barrier => Partitioning::Given,
        Some(rdd) => Partitioning::Cache(evidence.built.caches[rdd]),
        // A union or a coalesce mixes several rules.
        None if pipeline.is_uneven && (stage.partitions == 1 || !reads_input) => Partitioning::Given,
        None if pipeline.is_uneven => Partitioning::Blocks,
        None if pipeline.scans_files && cache.shuffles.is_empty() => files(evidence, stage),
        None if reads_input && cache.shuffles.is_empty() => Partitioning::Blocks,
        None if reads_input => Partitioning::Given,
        None if pipeline.reads_sql_shuffle && (pipeline.is_coalesced || has(conf.number(Key::ShufflePartitions))) => {
            Partitioning::SqlShuffle
        }
        None if (pipeline.reads_rdd_shuffle || pipeline.parallelizes) && parallelism.is_some_and(has) => {
            Partitioning::Parallelism { unset_follows: None }
        }
        None if parallelism.is_some() || pipeline.reads_sql_shuffle => Partitioning::Given,
        None => match cache.shuffles.iter().max_by_key(|parent| stages[**parent].partitions) {
            Some(widest) if stages[*widest].partitions == stage.partitions => {
                Partitioning::Parallelism { unset_follows: Some(evidence.built.rdds[*widest].last) }
            }
            None if pipeline.parallelizes && stage.partitions == evidence.slots => {
                Partitioning::Parallelism { unset_follows: None }
            }
            _ => Partitioning::Given,
        },
    }
}

/// The driver counts a scan's files from Spark 3.0 on. Before that, each task is taken to have read one file.
fn files(evidence: &Evidence, stage: &Stage) -> Partitioning {
    let counted = |id: &u64| evidence.facts.driver_counts.get(id).copied().filter(|count| *count > 0);
    let scans = stage.logged.scans.iter().filter_map(|scan| counted(&scan.files).zip(counted(&scan.bytes)));
    let read = (stage.partitions.into(), stage.total(|attempt| attempt.metrics.input_bytes).max(1));
    let (count, bytes) = scans.max_by_key(|(_, bytes)| *bytes).unwrap_or(read);
    Partitioning::Files { count, bytes }
}

/// A stage grows if it reads input, or a shuffle that does. In a log without any counts of data, all do.
pub(super) fn growth(stages: &PerStage<Stage>, caches: &PerStage<CacheUse>) -> PerStage<bool> {
    let data = stages.map(|stage| stage.total(|attempt| attempt.metrics.records().max(attempt.metrics.bytes().min(1))));
    let reads_input =
        stages.map(|stage| stage.total(|attempt| attempt.metrics.input_records + attempt.metrics.input_bytes) > 0);
    let makes_its_data = !reads_input.contains(&true);
    let mut grows: PerStage<bool> = PerStage::new();
    for (index, stage) in stages.entries() {
        let feeds = |parent: &StageIndex| grows[*parent] && data[index] as f64 >= AGGREGATED * data[*parent] as f64;
        let shuffles = &caches[index].shuffles;
        let is_source =
            shuffles.is_empty() && (makes_its_data || stage.total(|attempt| attempt.metrics.shuffle_written_bytes) > 0);
        let is_fed = reads_input[index] || is_source || shuffles.iter().any(feeds);
        // One that runs a few of its partitions stops when it has enough rows.
        grows.push(is_fed && (stage.whole_rdd.is_some() || makes_its_data));
    }
    grows
}
