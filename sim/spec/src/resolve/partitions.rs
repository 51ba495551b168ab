//! How many partitions each of a log's stages has under other settings, and how its data divides among them.

use stagesim_model::{Conf, Key, limits};

use crate::log::{Partitioning, StageEstimate};

/// What Spark's rules for partition counts go by.
pub(super) struct Planning<'a> {
    pub conf: &'a Conf,
    /// Of the whole cluster.
    pub cores: u64,
    pub scale: f64,
}

impl Planning<'_> {
    fn parallelism(&self) -> f64 {
        self.conf.optional_number(Key::DefaultParallelism).unwrap_or(self.cores.max(2) as f64)
    }

    fn coalesces(&self) -> bool {
        self.conf.flag(Key::Adaptive) && self.conf.flag(Key::Coalesce)
    }

    /// The size up to which adaptive execution joins neighbouring partitions of a shuffle.
    pub(super) fn coalesced_size(&self, bytes: u64) -> Option<f64> {
        const SMALLEST: f64 = (1 << 20) as f64;
        let parts = if self.conf.flag(Key::ParallelismFirst) { self.parallelism() } else { 1.0 };
        let advised = self.conf.bytes(Key::AdvisorySize) as f64;
        self.coalesces().then(|| advised.min(bytes as f64 * self.scale / parts).max(SMALLEST))
    }

    fn shuffle_partitions(&self, bytes: u64) -> f64 {
        let initial = self.conf.number(Key::ShufflePartitions);
        let Some(target) = self.coalesced_size(bytes) else { return initial };
        let joined = (target / (bytes as f64 * self.scale / initial).max(1.0)).floor().max(1.0);
        // A small remainder joins the partition before it.
        (initial / joined - 0.2).ceil().max(1.0)
    }

    /// Spark cuts files at the split size, and packs what is left of them up to that size, counting each as 4 MB more.
    fn file_splits(&self, count: u64, bytes: u64) -> f64 {
        const OPEN_COST: f64 = (4 << 20) as f64;
        let files = (count as f64 * self.scale).round().max(1.0);
        let size = bytes as f64 * self.scale / files;
        let for_each_core = files * (size + OPEN_COST) / self.parallelism();
        let split = for_each_core.max(OPEN_COST).min(self.conf.bytes(Key::MaxPartitionBytes) as f64);
        let (whole, rest) = ((size / split).floor(), size % split);
        let packed = ((split + OPEN_COST) / (rest + OPEN_COST)).floor().max(1.0);
        (files * whole + if rest > 0.0 { (files / packed).ceil() } else { 0.0 }).max(1.0)
    }
}

/// The partitions of a stage that had `recorded` of them. `growth` is the factor by which an earlier RDD's changed.
pub(super) fn count(
    stage: &StageEstimate,
    recorded: u32,
    (before, after): (&Planning, &Planning),
    growth: impl Fn(stagesim_model::RddId) -> f64,
) -> u32 {
    let recorded = f64::from(recorded);
    let after = &Planning { scale: if stage.grows { after.scale } else { 1.0 }, ..*after };
    // A rule knows only mean sizes, so the recorded count corrects it.
    let corrected = |rule: &dyn Fn(&Planning) -> f64| recorded * rule(after) / rule(before);
    let count = match stage.partitioning {
        Partitioning::Given => recorded,
        Partitioning::Blocks => recorded * after.scale,
        Partitioning::Files { count, bytes } => corrected(&|planning| planning.file_splits(count, bytes)),
        Partitioning::SqlShuffle if before.coalesces() && after.coalesces() => {
            let most = after.conf.number(Key::ShufflePartitions).max(recorded);
            corrected(&|planning| planning.shuffle_partitions(stage.shuffle_bytes)).min(most)
        }
        Partitioning::SqlShuffle => after.shuffle_partitions(stage.shuffle_bytes),
        Partitioning::Parallelism { unset_follows } => {
            after.conf.optional_number(Key::DefaultParallelism).unwrap_or(recorded * unset_follows.map_or(1.0, &growth))
        }
        Partitioning::Cache(rdd) => recorded * growth(rdd),
    };
    count.round().clamp(1.0, limits::PARTITIONS.into()) as u32
}

/// How the data of some partitions divides among another number of them.
pub(super) struct Division {
    /// For each old partition, the share of it that is one hot key.
    hot: Vec<f64>,
    partitions: usize,
}

impl Division {
    /// `sizes` are the old partitions' records. One that is far above `usual` has a hot key, and the excess is that key's.
    pub(super) fn new(sizes: &[f64], usual: Option<f64>, partitions: u32) -> Self {
        const HOT: f64 = 2.0;
        // Below this, the counts of hashed keys differ by chance.
        const FEWEST_RECORDS: f64 = 100.0;
        let hot = |size: &f64| {
            usual.filter(|usual| *size > (HOT * usual).max(FEWEST_RECORDS)).map_or(0.0, |usual| 1.0 - usual / size)
        };
        Self { hot: sizes.iter().map(hot).collect(), partitions: partitions as usize }
    }

    /// Divides one amount for each old partition anew, and keeps their sum. A hot key stays whole, and the rest is
    /// spread by `weights`, which repeat.
    pub(super) fn apply(&self, amounts: &[f64], weights: &[f64]) -> Vec<f64> {
        if amounts.len() == self.partitions {
            return amounts.to_vec();
        }
        let spread: f64 = amounts.iter().zip(&self.hot).map(|(amount, hot)| amount * (1.0 - hot)).sum();
        let weights = weights.iter().cycle().take(self.partitions);
        let total: f64 = weights.clone().sum();
        let mut divided: Vec<f64> = weights.map(|weight| spread * weight / total).collect();
        for (partition, (amount, hot)) in amounts.iter().zip(&self.hot).enumerate() {
            divided[partition * self.partitions / amounts.len()] += amount * hot;
        }
        divided
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    const MB: u64 = 1 << 20;

    fn conf(settings: &[(Key, &str)]) -> Conf {
        let mut conf = Conf::default();
        settings.iter().for_each(|(key, value)| assert!(crate::log::conf::set(&mut conf, *key, value)));
        conf
    }

    #[test]
    fn files_are_cut_at_the_split_size_and_their_rests_are_packed() {
        let splits = |most, cores, scale| {
            Planning { conf: &conf(&[(Key::MaxPartitionBytes, most)]), cores, scale }.file_splits(4, 220 * MB)
        };
        // Two files of 55 MB fit a split of 118 MB, which is half of all with their cost of opening.
        assert_eq!([splits("128m", 2, 1.0), splits("128m", 4, 1.0), splits("128m", 2, 3.0)], [2.0, 4.0, 6.0]);
        // Each file gives five splits of 10 MB, and no two rests of 5 MB fit one.
        assert_eq!(splits("10m", 2, 1.0), 24.0);
    }

    #[test]
    fn adaptive_execution_joins_partitions_up_to_its_target() {
        let partitions = |settings: &[_], megabytes| {
            Planning { conf: &conf(settings), cores: 8, scale: 1.0 }.shuffle_partitions(megabytes * MB)
        };
        // 200 partitions of 10 MB go six to one; of 1 MB, 25 to one, which leaves one for each core.
        assert_eq!([partitions(&[], 2000), partitions(&[], 200), partitions(&[], 1)], [34.0, 8.0, 1.0]);
        assert_eq!(partitions(&[(Key::ParallelismFirst, "false")], 200), 3.0);
        assert_eq!(partitions(&[(Key::Adaptive, "false")], 200), 200.0);
    }

    #[test]
    fn a_hot_key_stays_in_one_partition() {
        let division = Division::new(&[100.0, 900.0, 100.0, 100.0], Some(100.0), 8);
        let divided = division.apply(&[10.0, 90.0, 10.0, 10.0], &[1.0]);
        assert_eq!(Vec::from_iter(divided.iter().map(|work| work.round())), [5.0, 5.0, 85.0, 5.0, 5.0, 5.0, 5.0, 5.0]);
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]
        #[test]
        fn work_is_conserved_when_it_is_divided_anew(
            old in prop::collection::vec((0.0..1e4, 0.0..1e6, 0.5..2.0), 1..50),
            usual in prop::option::of(0.0..1e4),
            partitions in 1u32..300,
        ) {
            let (sizes, work, weights): (Vec<f64>, Vec<f64>, Vec<f64>) = old.into_iter().collect();
            let divided = Division::new(&sizes, usual, partitions).apply(&work, &weights);
            prop_assert_eq!(divided.len(), partitions as usize);
            prop_assert!((divided.iter().sum::<f64>() - work.iter().sum::<f64>()).abs() < 1e-3);
        }
    }
}
