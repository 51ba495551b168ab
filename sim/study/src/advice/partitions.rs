//! How a stage's data is divided, and which of Spark's keys divide it further.

use stagesim_model::units::spark_size;
use stagesim_model::{Change, Key, RddId};
use stagesim_spec::log::Partitioning;

use super::{Case, Remedy};
use crate::settings::in_spark_terms;

/// The records of a stage's median partition and of its largest, if they are known.
pub(super) fn records(case: &Case, rdd: RddId) -> Option<[u64; 2]> {
    let rdd = &case.model.workload.rdds[rdd];
    let mut counts: Vec<u64> = (0..rdd.partitions).map(|partition| rdd.records.at(partition)).collect();
    counts.sort_unstable();
    let most = counts.last().copied().filter(|most| *most > 0)?;
    Some([counts[(counts.len() - 1) / 2], most])
}

pub(super) fn reads_shuffle(case: &Case, rdd: RddId) -> bool {
    let workload = &case.model.workload;
    workload.pipeline(rdd).iter().flat_map(|rdd| &workload.rdds[*rdd].parents).any(|parent| parent.shuffle().is_some())
}

/// Whether one partition of the stage has over twice the usual records.
pub(super) fn is_lopsided(case: &Case, rdd: RddId) -> bool {
    // Below this, the counts of hashed keys differ by chance.
    const FEWEST_RECORDS: u64 = 100;
    records(case, rdd).is_some_and(|[median, most]| most > median.saturating_mul(2).max(FEWEST_RECORDS))
}

pub(super) fn has_hot_key(case: &Case, rdd: RddId) -> bool {
    is_lopsided(case, rdd) && reads_shuffle(case, rdd)
}

/// The settings that give a log's stage about `wanted` partitions. `None` if no key decides them.
pub(super) fn by_settings(case: &Case, rdd: RddId, wanted: u64) -> Option<Remedy> {
    let (stages, conf) = (&case.setup.spec.log.as_ref()?.estimates.stages, &case.model.conf);
    let holding = |rdd: RddId| stages.get(stages.partition_point(|stage| stage.rdds[2] < rdd));
    let mut stage = holding(rdd)?;
    while let Partitioning::Cache(cached) = stage.partitioning {
        stage = holding(cached)?;
    }
    let scale = case.setup.changes.iter().rev().find_map(Change::scale).filter(|_| stage.grows).unwrap_or(1.0);
    let piece_of = |bytes: u64| spark_size(((bytes as f64 * scale) as u64 / wanted).max(1 << 20) >> 20 << 20);
    let (changes, proviso) = match stage.partitioning {
        Partitioning::SqlShuffle => {
            let count = (wanted as f64 > conf.number(Key::ShufflePartitions))
                .then(|| Change::set(Key::ShufflePartitions, wanted));
            // Adaptive execution would join them again.
            let size = (conf.flag(Key::Adaptive) && conf.flag(Key::Coalesce))
                .then(|| Change::set(Key::AdvisorySize, piece_of(stage.shuffle_bytes)));
            (count.into_iter().chain(size).collect(), "")
        }
        Partitioning::Parallelism { .. } => (vec![Change::set(Key::DefaultParallelism, wanted)], ""),
        Partitioning::Files { bytes, .. } => {
            (vec![Change::set(Key::MaxPartitionBytes, piece_of(bytes))], ", if the files can be split that finely,")
        }
        Partitioning::Given | Partitioning::Blocks | Partitioning::Cache(_) => return None,
    };
    let words = in_spark_terms(case.setup, case.model, &changes) + proviso;
    (!changes.is_empty()).then(|| Remedy { words: Some(words), ..Remedy::settings(changes) })
}
