//! One attempt: what it asks for, how far it has got, and where its time went.

use stagesim_model::{Capacity, Heap, Model, Ms};

use super::contention::{ByResource, CPU, DISK, Load, NETWORK};
use super::memory_store::MemoryStores;
use crate::execution::{storage::Storage, work::Work};
use crate::messages::TaskDescription;
use crate::trace::{TaskId, TaskSetId};

/// What a task would do in the fixed form.
#[derive(Clone, Copy)]
pub(in crate::execution) struct FixedPlan {
    /// When the launch delay and the warm-up are over.
    pub start: Ms,
    pub work: Ms,
    pub slowdown: f64,
    /// It fails at a set time, however far it has got.
    pub is_timed: bool,
}

/// The sums over the partitions that a task computes or reads from the cache.
#[derive(Clone, Copy, Default)]
pub(super) struct Needs {
    core_ms: f64,
    gc_weight: f64,
    disk_bytes: f64,
    network_bytes: f64,
    memory: u64,
    /// The time to read cached partitions from disk.
    reading: f64,
    /// The work on cached partitions that were computed before, and on their lineage.
    repeated: f64,
    pub cache_misses: u64,
}

impl Needs {
    pub(super) fn measure(
        launch: &TaskDescription,
        model: &Model,
        storage: &Storage,
        stores: &mut MemoryStores,
        walker: &mut Work,
    ) -> Self {
        let (mut needs, workload) = (Self::default(), &model.workload);
        let is_cached = |block| storage.holds(block);
        let (work, _) =
            walker.walk(launch.block, launch.locality, workload, storage, is_cached, |block, paths, is_read| {
                let (rdd, partition, times) = (&workload.rdds[block.rdd], block.partition, paths as f64);
                let is_on_disk = is_read && stores.read(block, launch.executor);
                needs.cache_misses += u64::from(!is_read && rdd.cache && stores.was_computed(block));
                let Some(demands) = &rdd.demands else { return };
                if is_on_disk {
                    let bytes = times * demands.cached_bytes.at(partition) as f64;
                    needs.disk_bytes += bytes;
                    needs.reading += bytes * 1000.0 / Heap::DISK_CACHE_RATE as f64;
                } else if !is_read {
                    let cost = times * rdd.cost.at(partition) as f64;
                    needs.core_ms += cost * demands.cpu;
                    needs.gc_weight += cost * demands.gc;
                    needs.disk_bytes += times * demands.disk_bytes.at(partition) as f64;
                    needs.network_bytes += times * demands.network_bytes.at(partition) as f64;
                    needs.memory = needs.memory.saturating_add(demands.memory_bytes.at(partition));
                }
            });
        if needs.cache_misses > 0 {
            let was_computed = |block| stores.was_computed(block);
            let (fresh, _) = walker.walk(launch.block, launch.locality, workload, storage, was_computed, |_, _, _| {});
            needs.repeated = (work - fresh) as f64;
        }
        needs
    }
}

/// The parts of a task's duration that depend on its neighbours, in milliseconds, and what it spills.
#[derive(Clone, Copy, Default)]
pub(super) struct Overheads {
    pub gc: f64,
    pub spill: f64,
    pub fetch: f64,
    pub contention: f64,
    pub spilled_bytes: f64,
}

impl Overheads {
    pub(super) fn add(&mut self, other: &Self, times: f64) {
        self.gc += other.gc * times;
        self.spill += other.spill * times;
        self.fetch += other.fetch * times;
        self.contention += other.contention * times;
        self.spilled_bytes += other.spilled_bytes * times;
    }
}

#[derive(Clone)]
pub(super) struct Task {
    pub id: TaskId,
    pub task_set: TaskSetId,
    pub launch: Ms,
    pub start: Ms,
    pub records: u64,
    is_timed: bool,
    work: f64,
    /// The part of `work` that a cache in memory would have saved.
    recompute: f64,
    gc_weight: f64,
    demand: ByResource,
    pub memory_needed: u64,
    pub memory_held: u64,
    /// The share of it that is done.
    done: f64,
    /// The share that it does in a millisecond, and when it then ends.
    speed: f64,
    pub finish: f64,
    /// What the whole task would lose at its present pace.
    overheads: Overheads,
    pub lost: Overheads,
}

impl Task {
    pub(super) fn new(launch: &TaskDescription, now: Ms, plan: FixedPlan, needs: Needs, host: Capacity) -> Self {
        let ms_of = |bytes: f64, rate: Option<u64>| rate.map_or(0.0, |rate| bytes * 1000.0 / rate as f64);
        let core_ms = host.cores.map_or(0.0, |_| needs.core_ms * plan.slowdown);
        Self {
            id: launch.task,
            task_set: launch.task_set,
            launch: now,
            start: plan.start,
            records: 0,
            is_timed: plan.is_timed,
            work: plan.work.max(1) as f64 + needs.reading,
            recompute: needs.repeated * plan.slowdown + needs.reading,
            gc_weight: needs.gc_weight * plan.slowdown,
            demand: [core_ms, ms_of(needs.disk_bytes, host.disk), ms_of(needs.network_bytes, host.network)],
            memory_needed: needs.memory,
            memory_held: 0,
            done: 0.0,
            speed: 0.0,
            finish: f64::INFINITY,
            overheads: Overheads::default(),
            lost: Overheads::default(),
        }
    }

    pub(super) fn advance(&mut self, ms: f64) {
        let share = ms * self.speed;
        self.done += share;
        self.lost.add(&self.overheads, share);
    }

    pub(super) fn time_recomputing(&self) -> f64 {
        self.done * self.recompute
    }

    pub(super) fn set_memory(&mut self, share: u64, pressure: f64, spill_ms_per_byte: f64) {
        self.overheads.gc = self.gc_weight * pressure;
        self.overheads.spilled_bytes = Heap::spilled(self.memory_needed, share) as f64;
        self.overheads.spill = self.overheads.spilled_bytes * spill_ms_per_byte;
    }

    pub(super) fn load(&self) -> Load {
        Load { alone: self.work + self.overheads.gc + self.overheads.spill, demand: self.demand }
    }

    /// True if its end has moved.
    pub(super) fn set_pace(&mut self, prices: ByResource, now: f64) -> bool {
        self.overheads.fetch = prices[NETWORK] * self.demand[NETWORK];
        self.overheads.contention = prices[CPU] * self.demand[CPU] + prices[DISK] * self.demand[DISK];
        let duration = self.load().duration(prices);
        let speed = 1.0 / duration;
        let moves = std::mem::replace(&mut self.speed, speed) != speed && !self.is_timed;
        if moves {
            self.finish = now + (1.0 - self.done) * duration;
        }
        moves
    }
}
