//! What each stage's tasks asked of CPU, network and memory, and the work that is left when those waits are taken out.

use rustc_hash::FxHashMap;
use stagesim_model::{Conf, Heap, HostId, IdVec, Ms, PerPartition, RunningTime};
use stagesim_spec::log::{CacheEstimate, Estimates, Partitioning, StageEstimate};

use super::caches::{self, CacheUse};
use super::costs::Cost;
use super::driver;
use super::hosts::{self, HostUse};
use super::stage::{Attempt, PerStage, Stage, StageIndex};
use super::stats::median;
use super::warm_up::StageWarmUp;
use super::workload::{Builder, StageRdds};
use crate::facts::{ExecutorNo, Facts, RddNo};

/// Setting a task up inside its own code (readers, buffers, output files) takes longer than sending and unpacking it,
/// which is all that the log times. The whole overhead is taken to be this many times that part.
const OVERHEAD_FOR_EACH_SEEN: f64 = 2.5;
/// That part, where no stage ran long enough to show it.
const USUAL_SEEN_OVERHEAD: u32 = 20;
/// Spilling writes and reads a task's rows once more, which takes at most this much of what its own work on them does.
/// If the usual rate makes it more, the machine is faster than usual.
const MOST_SPILLING: f64 = 0.6;
/// What a byte of compressed shuffle data usually takes in memory, and what it can at most.
const UNPACKED: u64 = 3;
const MOST_UNPACKED: u64 = 10;
/// The bytes of a wide row in memory, for input whose size is not logged.
const LARGEST_ROW: u64 = 256;
/// The least of a task's time that is its own work, whatever its metrics add up to.
const LEAST_WORK: f64 = 0.1;

pub(super) struct Evidence<'a> {
    pub facts: &'a Facts,
    pub conf: &'a Conf,
    pub stages: &'a PerStage<Stage<'a>>,
    pub hosts: &'a IdVec<ExecutorNo, HostId>,
    pub caches: &'a PerStage<CacheUse>,
    pub costs: &'a PerStage<Vec<Cost>>,
    pub warm_ups: &'a PerStage<StageWarmUp>,
    pub built: &'a Builder,
    pub partitionings: &'a PerStage<Partitioning>,
    pub grows: &'a PerStage<bool>,
    /// The cluster at its largest: its executors, and the tasks that one of them runs at once.
    pub executors: u32,
    pub slots: u32,
}

impl Evidence<'_> {
    pub(super) fn estimates(&self) -> Estimates {
        let host_use = hosts::estimate(self.stages, self.hosts);
        let mut estimates = Estimates {
            stages: Vec::new(),
            host_cores: host_use.cores,
            jvm_share: rounded(host_use.jvm_share),
            network: host_use.network,
            unified_memory: self.facts.unified_memory,
            runs_python: self.stages.iter().any(|stage| stage.logged.pipeline.runs_python),
            spill_rate: None,
            launch_delay_us: driver::launch_delay_us(self.stages).unwrap_or(0) as u32,
        };
        let heap = estimates.heap(self.conf);
        estimates.spill_rate = heap.and_then(|heap| self.spill_rate(heap));
        let spill_rate = estimates.spill_rate.unwrap_or(Heap::SPILL_RATE);
        let sizes = caches::sizes(self.stages, self.caches, self.facts);
        let overheads = self.overheads();
        let mut cached: u64 = 0;
        for (index, stage) in self.stages.entries() {
            let caches = self.filled(index, &sizes);
            let added = caches.iter().map(|cache| cache.bytes).fold(0, u64::saturating_add);
            // The cache grows while the stage runs.
            let stored = cached.saturating_add(added / 2) / u64::from(self.executors);
            cached = cached.saturating_add(added);
            let (memory_bytes, pressure) = heap.map_or((0, 1.0), |heap| self.memory(stage, heap, stored));
            let (work, recorded) = self.work(index, &host_use, spill_rate);
            let use_of_host = &host_use.of_stage[index];
            let StageRdds { first, working, last } = self.built.rdds[index];
            estimates.stages.push(StageEstimate {
                rdds: [first, working, last],
                partitioning: self.partitionings[index],
                grows: self.grows[index],
                work,
                overhead: overheads[index],
                first_wave: self.warm_ups[index].first_wave,
                cpu: use_of_host.cpu.map(rounded),
                crowd: rounded(use_of_host.crowd),
                gc: rounded(recorded.gc as f64 / (recorded.compute + recorded.recompute).max(1) as f64 / pressure),
                memory_bytes,
                shuffle_bytes: stage.total(|attempt| attempt.metrics.shuffle_read_bytes),
                network_bytes: use_of_host.network_bytes,
                caches,
                recorded,
            });
        }
        estimates
    }

    /// By the stage that spilled most, or else by the one that needs most memory. `None` is the usual rate.
    fn spill_rate(&self, heap: Heap) -> Option<u64> {
        let sizes = self.stages.iter().map(|stage| {
            (
                stage.total(|attempt| attempt.metrics.spilled_bytes),
                self.memory(stage, heap, 0).0,
                stage.total(Attempt::run_time),
            )
        });
        let (spilled, needed, time) = sizes.max()?;
        let (bytes, work) =
            if spilled > 0 { (spilled, time as f64 / (1.0 + MOST_SPILLING)) } else { (needed, time as f64) };
        Some((1e3 * bytes as f64 / (MOST_SPILLING * work).max(1.0)) as u64).filter(|rate| *rate > Heap::SPILL_RATE)
    }

    /// What a task of each stage costs on average, and what one more would. That falls as the JVM compiles Spark's code.
    fn overheads(&self) -> PerStage<[Ms; 2]> {
        const FEWEST_LATER_TASKS: u32 = 8;
        let settled = |(stage, warm_up): (&Stage, &StageWarmUp)| {
            warm_up.overheads.filter(|_| stage.partitions >= warm_up.first_wave + FEWEST_LATER_TASKS)
        };
        let settled: PerStage<Option<[u32; 2]>> = self.stages.iter().zip(self.warm_ups).map(settled).collect();
        let usual = median(settled.iter().flatten().map(|[_, last]| *last)).unwrap_or(USUAL_SEEN_OVERHEAD);
        let of_stage = |(stage, settled): (&Stage, &Option<[u32; 2]>)| {
            // A task that scans or writes carries Hadoop's whole configuration, and opens a file.
            let opens_file =
                stage.logged.pipeline.scans_files || stage.attempts.iter().any(|attempt| attempt.metrics.writes_output);
            let seen = settled.unwrap_or([usual.saturating_mul(1 + u32::from(opens_file)); 2]);
            seen.map(|seen| (OVERHEAD_FOR_EACH_SEEN * f64::from(seen)) as Ms)
        };
        self.stages.iter().zip(&settled).map(of_stage).collect()
    }

    fn filled(&self, index: StageIndex, sizes: &FxHashMap<RddNo, u64>) -> Vec<CacheEstimate> {
        let stage = &self.stages[index];
        let levels = stage.logged.persisted.iter().filter(|(rdd, _)| self.caches[index].fills.contains(rdd));
        let estimate = |(rdd, storage): &(RddNo, _)| CacheEstimate {
            rdd: self.built.caches[rdd],
            bytes: sizes.get(rdd).copied().unwrap_or_else(|| stage.total(|attempt| attempt.metrics.bytes())),
            measured: sizes.contains_key(rdd),
            storage: *storage,
        };
        levels.map(estimate).collect()
    }

    /// The execution memory that the stage's tasks need in all, and how full the heap was.
    fn memory(&self, stage: &Stage, heap: Heap, stored: u64) -> (u64, f64) {
        let at_once = self.slots.min(stage.partitions.div_ceil(self.executors));
        let share = heap.share(stored, at_once);
        // Spark hands memory out in pages, at least one to each operator, so the peak of a small task says little.
        let page = (heap.unified / u64::from(self.slots) / 16).next_power_of_two().clamp(1 << 20, 64 << 20);
        let need = |attempt: &Attempt| match attempt.metrics.spilled_bytes {
            0 => {
                let metrics = &attempt.metrics;
                let likely = metrics.peak_memory.saturating_sub(page).max(UNPACKED * metrics.shuffle_read_bytes);
                let most = (MOST_UNPACKED * metrics.bytes()).max(LARGEST_ROW * metrics.records());
                likely.min(most).min(metrics.peak_memory).min(share)
            }
            spilled => spilled.saturating_add(share / 2),
        };
        let mut total = stage.total(need);
        if stage.total(|attempt| attempt.metrics.spilled_bytes) == 0 {
            // The need is shared out by records, and the largest task did not spill either.
            let largest = stage.successes().map(|attempt| attempt.metrics.records()).max().unwrap_or(0);
            let all = stage.total(|attempt| attempt.metrics.records());
            total = total.min((share as f64 * all as f64 / largest.max(1) as f64) as u64);
        }
        let in_use = (total / u64::from(stage.partitions)).min(share) * u64::from(at_once);
        (total, heap.pressure(stored.saturating_add(in_use)))
    }

    /// Each partition's own work, and where the stage's time went.
    fn work(&self, index: StageIndex, host_use: &HostUse, spill_rate: u64) -> (PerPartition<Ms>, RunningTime) {
        let (stage, misses) = (&self.stages[index], &self.caches[index].misses);
        let waits_for_network = host_use.of_stage[index].network_bytes > 0;
        let mut times = RunningTime::default();
        let own = |cost: &Cost| {
            let Some(attempt) = cost.attempt.map(|position| stage.attempts[position as usize]) else {
                return cost.work;
            };
            let spill = attempt.metrics.spilled_bytes.saturating_mul(1000) / spill_rate;
            let parts = [attempt.metrics.gc.into(), spill, attempt.metrics.fetch_wait.into()];
            let lost = parts.iter().sum::<Ms>().max(1) as f64;
            let whole = (attempt.finish - attempt.launch).max(1) as f64;
            let kept = (1.0 - LEAST_WORK).min(lost / whole) * cost.work as f64 / lost;
            let [gc, spill, fetch] = parts.map(|part| (part as f64 * kept) as Ms);
            (times.gc, times.spill, times.fetch) = (times.gc + gc, times.spill + spill, times.fetch + fetch);
            cost.work - gc - spill - if waits_for_network { fetch } else { 0 }
        };
        let mut work: Vec<Ms> = self.costs[index].iter().map(own).collect();

        let missed = |cost: &Cost| cost.attempt.is_some_and(|position| misses.get(position as usize) == Some(&true));
        let hit = median(work.iter().zip(&self.costs[index]).filter(|(_, cost)| !missed(cost)).map(|(work, _)| *work));
        let fill = self.caches[index].filler.map(|filler| &self.costs[filler]);
        let any_missed = misses.contains(&true);
        // Where some tasks missed, others may have missed in part, which leaves no trace.
        for (partition, work) in work.iter_mut().enumerate().filter(|_| any_missed) {
            let rest = work
                .saturating_sub(fill.map_or(0, |costs| costs[partition].work))
                .max((*work as f64 * LEAST_WORK) as Ms);
            let own = hit.unwrap_or(rest).min(*work);
            times.recompute += std::mem::replace(work, own) - own;
        }
        let all = work.iter().fold(0, |sum: Ms, work| sum.saturating_add(*work));
        times.compute = all - if waits_for_network { 0 } else { times.fetch.min(all) };
        (PerPartition::of(work), times)
    }
}

/// To three decimals, which keeps an imported scenario readable.
fn rounded(value: f64) -> f64 {
    (value * 1e3).round() / 1e3
}
