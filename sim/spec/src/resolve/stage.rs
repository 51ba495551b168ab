//! One stage of a log under other resources: its work divided anew, and what each task then demands.

use stagesim_model::{Demands, Id, Locations, Ms, PerPartition, Rdd, RddId, RunningTime, limits};

use super::partitions::Division;
use crate::doubt::{Doubt, Leaning};
use crate::log::{BUSY_ALONE, Estimates, Partitioning, StageEstimate};

/// From this load on, a host's cores count as all taken: the rest is lost between tasks.
const SATURATED: f64 = 0.8;

/// What the waves after the first lose to warm-up in all, for each unit that the first loses.
const LATER_WARM_UP: f64 = 0.5;

/// Disks and row widths differ so much that spilling may be this many times faster or slower.
pub(super) const SPILL_DOUBT: f64 = 3.0;

/// How a stage's tasks use a host's cores.
#[derive(Clone, Copy)]
pub(super) struct Cpu {
    /// The share of its recorded work that a task takes alone.
    alone: f64,
    /// The cores that it then keeps busy.
    cores: f64,
    /// The same, as a share of its host's.
    share_of_host: f64,
}

impl Cpu {
    pub(super) fn of(stage: &StageEstimate, host_cores: u32, jvm_share: f64, leaning: Leaning) -> Self {
        let jvm_share = jvm_share * leaning.factor(Doubt::HostCores, 2.0);
        let (for_each, with_jvm) = (f64::from(host_cores) / stage.crowd.max(1.0), 1.0 + jvm_share);
        // Without its CPU time, a task is taken to compute.
        let seen = stage.cpu.unwrap_or(BUSY_ALONE.min(for_each / with_jvm));
        let taking = |alone: f64, cores: f64| Self { alone, cores, share_of_host: cores / f64::from(host_cores) };
        if seen * with_jvm < SATURATED * for_each {
            return taking(1.0, seen * with_jvm);
        }
        // It had its share of the host and no more, so that share is what it takes, the JVM's threads included.
        // Tasks that take turns on a core also evict each other's data from its caches, which no metric shows.
        let thrashing = if for_each < 0.75 { leaning.factor(Doubt::HostCores, 1.4) } else { 1.0 };
        let alone = (seen / BUSY_ALONE / thrashing).clamp(f64::EPSILON, 1.0);
        taking(alone, for_each / alone)
    }
}

pub(super) struct Reworking<'a> {
    pub stage: &'a StageEstimate,
    pub partitions: u32,
    pub scale: f64,
    pub cpu: Option<Cpu>,
    /// The factor by which the share of a shuffle that crosses the network changes.
    pub between_hosts: f64,
    pub hosts: f64,
    pub slots_on_a_host: f64,
    /// Of the recorded run.
    pub coalesced_size: Option<f64>,
    pub leaning: Leaning,
}

impl Reworking<'_> {
    /// `rdds` are the stage's own.
    pub(super) fn apply(&self, rdds: &mut [Rdd]) {
        let (stage, leaning) = (self.stage, self.leaning);
        let [first, working, last] = stage.rdds.map(|rdd| rdd.index() - stage.rdds[0].index());
        let recorded = rdds[last].partitions;
        let column =
            |values: &PerPartition<u64>| Vec::from_iter((0..recorded).map(|partition| values.at(partition) as f64));
        let mut sizes = column(&rdds[last].records);
        let records: f64 = sizes.iter().sum();
        let division = Division::new(&sizes, self.usual_size(&sizes), self.partitions);
        if records == 0.0 {
            sizes.fill(1.0);
        }
        let shares = division.apply(&sizes, &[1.0]);
        let whole: f64 = shares.iter().sum();
        let shared =
            |total: f64, most: u64| whole_numbers(shares.iter().map(|share| total * self.scale * share / whole), most);

        let (mut work, warm_up) = (column(&stage.work), rdds[last].warm_up as f64);
        // What was not spill was work.
        let unspilled = stage.recorded.spill as f64 * (1.0 - 1.0 / leaning.factor(Doubt::SpillRate, SPILL_DOUBT));
        let grown = (1.0 + unspilled / work.iter().sum::<f64>().max(1.0)).max(1.0 / SPILL_DOUBT);
        work.iter_mut().for_each(|work| *work *= grown);
        if (self.partitions, self.scale) != (recorded, 1.0) {
            // What was not warm-up was work.
            let total: f64 = work.iter().sum();
            let moved = warm_up * (leaning.factor(Doubt::WarmUp, 1.5) - 1.0) * f64::from(stage.first_wave);
            // The JVM goes on compiling after the first wave, so a stage of two or three never showed its full speed.
            let stayed_cold = self.scale != 1.0 && (2..=3).contains(&recorded.div_ceil(stage.first_wave.max(1)));
            let later = (LATER_WARM_UP * warm_up * f64::from(stage.first_wave)).min(total / 3.0);
            let moved = (moved + if stayed_cold { later } else { 0.0 }).min(total / 2.0);
            rdds[last].warm_up = (warm_up + moved / f64::from(stage.first_wave.max(1))) as Ms;
            work.iter_mut().for_each(|work| *work *= 1.0 - moved / total.max(1.0));
            work = self.divided(&work, &sizes, &division);
        }
        let alone = self.cpu.map_or(1.0, |cpu| cpu.alone);
        // The engine takes warm-up for a plain wait, so its wait for a core is reckoned here.
        let crowd = self.slots_on_a_host.min((f64::from(self.partitions) / self.hosts).ceil());
        let stretch = self.cpu.map_or(1.0, |cpu| (cpu.share_of_host * crowd).max(1.0));
        rdds[last].warm_up = (rdds[last].warm_up as f64 * alone * stretch) as Ms;
        rdds[working].cost = whole_numbers(work.iter().map(|work| work * alone), limits::TIME);
        rdds[working].demands = Some(Box::new(Demands {
            cpu: self.cpu.map_or(0.0, |cpu| cpu.cores),
            gc: stage.gc / alone,
            memory_bytes: shared(stage.memory_bytes as f64 * leaning.factor(Doubt::TaskMemory, 1.5), limits::BYTES),
            network_bytes: shared(stage.network_bytes as f64 * self.between_hosts, limits::BYTES),
            ..Demands::default()
        }));
        for cache in &stage.caches {
            // Even a measured size leaves out the room that Spark reserves while it unrolls a partition.
            let bytes = cache.bytes as f64 * leaning.factor(Doubt::CacheSize, if cache.measured { 1.3 } else { 2.5 });
            let demands = rdds[cache.rdd.index() - stage.rdds[0].index()].demands.get_or_insert_default();
            (demands.cached_bytes, demands.storage) = (shared(bytes, limits::BYTES), cache.storage);
        }
        if (self.partitions, self.scale) != (recorded, 1.0) {
            rdds[first..].iter_mut().for_each(|rdd| self.resize(rdd, &division));
            rdds[last].records = shared(records, limits::BYTES);
        }
    }

    /// The records of a partition without a hot key. `None` if its input can be cut anywhere.
    fn usual_size(&self, sizes: &[f64]) -> Option<f64> {
        let mut sorted = sizes.to_vec();
        sorted.sort_by(f64::total_cmp);
        // A coalesced partition may be as large as its target, however small the last one is.
        let coalesced = self.coalesced_size.filter(|_| self.stage.partitioning == Partitioning::SqlShuffle);
        let target =
            coalesced.map_or(0.0, |bytes| bytes * sizes.iter().sum::<f64>() / self.stage.shuffle_bytes.max(1) as f64);
        let is_cut = matches!(self.stage.partitioning, Partitioning::Blocks | Partitioning::Files { .. });
        (!is_cut).then(|| sorted[(sorted.len() - 1) / 2].max(target))
    }

    /// Each new task pays the overhead, and its share of the rest.
    fn divided(&self, work: &[f64], sizes: &[f64], division: &Division) -> Vec<f64> {
        const MOST_LUCK: f64 = 1.5;
        const GROWTH_DOUBT: f64 = 0.1;
        let total: f64 = work.iter().sum();
        let [overhead, for_one_more] = (self.stage.overhead)
            .map(|time| (time as f64 * self.leaning.factor(Doubt::TaskOverhead, 1.5)).min(total / work.len() as f64));
        let added = (1.0 - work.len() as f64 / f64::from(self.partitions)).max(0.0);
        let new_overhead = overhead + added * (for_one_more - overhead);
        let for_data: Vec<f64> = work.iter().map(|work| (work - overhead).max(0.0)).collect();
        let with_data: f64 = for_data.iter().sum::<f64>().max(f64::EPSILON);
        // Small tasks were as unequal in speed as they will be. In fewer and larger ones that evens out.
        let pace = with_data / sizes.iter().sum::<f64>();
        let luck =
            |(work, size): (&f64, &f64)| (work / (size * pace).max(f64::EPSILON)).clamp(1.0 / MOST_LUCK, MOST_LUCK);
        let is_merged = f64::from(self.partitions) < self.scale * work.len() as f64 / 2.0;
        let weights = if is_merged { vec![1.0] } else { for_data.iter().zip(sizes).map(luck).collect() };
        let exponent =
            1.0 + self.leaning.on(Doubt::Growth).map_or(0.0, |up| if up { GROWTH_DOUBT } else { -GROWTH_DOUBT });
        let growth = libm::pow(self.scale, exponent) * (total - overhead * work.len() as f64) / with_data;
        division.apply(&for_data, &weights).into_iter().map(|work| new_overhead + work * growth).collect()
    }

    /// Gives the RDD's other lists a value for each new partition.
    fn resize(&self, rdd: &mut Rdd, division: &Division) {
        let (recorded, partitions) = (std::mem::replace(&mut rdd.partitions, self.partitions), self.partitions);
        let spread = |amounts: &PerPartition<u64>, most: u64| {
            let amounts = Vec::from_iter((0..recorded).map(|partition| amounts.at(partition) as f64 * self.scale));
            whole_numbers(division.apply(&amounts, &[1.0]).into_iter(), most)
        };
        rdd.output_bytes =
            rdd.output_bytes.as_ref().map(|bytes| spread(bytes, limits::BYTES).map(|bytes| bytes.max(1)));
        if let Some(prices) = &mut rdd.locality_penalty {
            (prices.rack_local, prices.any) =
                (spread(&prices.rack_local, limits::TIME), spread(&prices.any, limits::TIME));
        }
        if !rdd.locations.is_empty() {
            let old = std::mem::take(&mut rdd.locations);
            rdd.locations = (0..partitions).fold(Locations::default(), |mut new, partition| {
                new.push(old.at(partition % recorded).iter().copied());
                new
            });
        }
        // A mishap befalls the task at its place, and is not multiplied.
        rdd.failures = in_place(&rdd.failures, recorded, partitions, 0);
        rdd.stall = in_place(&rdd.stall, recorded, partitions, 0);
        rdd.fail_after = rdd.fail_after.as_ref().map(|times| in_place(times, recorded, partitions, 1));
    }
}

fn in_place<T: Copy + PartialEq>(values: &PerPartition<T>, old: u32, new: u32, blank: T) -> PerPartition<T> {
    PerPartition::of((0..new).map(|partition| if partition < old { values.at(partition) } else { blank }).collect())
}

fn whole_numbers(amounts: impl Iterator<Item = f64>, most: u64) -> PerPartition<u64> {
    PerPartition::of(amounts.map(|amount| (amount.round() as u64).min(most)).collect())
}

impl Estimates {
    /// Where the time of the stage that ends in this RDD went in the log, with its wait for a host's cores set apart.
    pub fn recorded_time(&self, last: RddId, host_cores: Option<u32>) -> Option<RunningTime> {
        let stage = self.stage(last)?;
        let cpu = host_cores.or(self.host_cores).map(|cores| Cpu::of(stage, cores, self.jvm_share, Leaning(None)));
        let contention = (stage.recorded.compute as f64 * cpu.map_or(0.0, |cpu| 1.0 - cpu.alone)) as Ms;
        Some(RunningTime { compute: stage.recorded.compute.saturating_sub(contention), contention, ..stage.recorded })
    }
}
