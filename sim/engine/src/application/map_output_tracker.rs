//! Which executor wrote each map output, after Spark's `MapOutputTrackerMaster`.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use stagesim_model::{HostId, IdVec, Key, Model, ShuffleId, Workload};

use super::context::Context;
use super::scheduler_backend::Executors;
use crate::messages::ExecutionRequest;
use crate::prefetch::prefetch;
use crate::trace::ExecutorId;

/// Reducers have preferences only below this many maps and reducers (`SHUFFLE_PREF_MAP_THRESHOLD`, `..REDUCE..`).
const MOST_FOR_PREFERENCES: u32 = 1000;
/// The share of a reducer's input that makes an executor's host preferred (`REDUCER_PREF_LOCS_FRACTION`).
const PREFERRED_SHARE: f64 = 0.2;

const MISSING: ExecutorId = ExecutorId(u32::MAX);

#[derive(Clone)]
struct Status {
    /// Empty until the first output.
    writers: Vec<ExecutorId>,
    maps: u32,
    missing: u32,
    /// Some output is on an executor that has left, and the DAG scheduler has not heard yet.
    stranded: bool,
}

#[derive(Clone, Default)]
pub(crate) struct MapOutputTracker {
    shuffles: IdVec<ShuffleId, Status>,
    /// Kept only if outputs can be lost. An entry is out of date if the map has been run again since.
    written_by: Option<FxHashMap<ExecutorId, Vec<(ShuffleId, u32)>>>,
    reduce_locality: bool,
}

impl MapOutputTracker {
    /// On a shared cluster any executor may be taken away.
    pub(crate) fn new(model: &Model, is_shared: bool) -> Self {
        let executors_go =
            is_shared || model.is_dynamic() || model.cluster.executors.iter().any(|spec| spec.leaves.is_some());
        let shuffles = model.workload.shuffles.map(|shuffle| {
            let maps = model.workload.rdds[shuffle.rdd].partitions;
            Status { writers: Vec::new(), maps, missing: maps, stranded: false }
        });
        let can_be_lost = executors_go && !model.conf.flag(Key::ShuffleService);
        let reduce_locality = model.conf.flag(Key::ReduceLocality);
        Self { shuffles, written_by: can_be_lost.then(FxHashMap::default), reduce_locality }
    }

    pub(crate) fn can_be_lost(&self) -> bool {
        self.written_by.is_some()
    }

    #[inline(always)]
    pub(crate) fn register(&mut self, shuffle: ShuffleId, map: u32, writer: ExecutorId, cx: &mut Context) {
        let status = &mut self.shuffles[shuffle];
        if status.writers.is_empty() {
            status.writers = vec![MISSING; status.maps as usize];
        }
        status.missing -= u32::from(std::mem::replace(&mut status.writers[map as usize], writer) == MISSING);
        if status.missing == 0 {
            cx.tell_execution(ExecutionRequest::ShuffleReadable(shuffle, !status.stranded));
        }
        if let Some(written_by) = &mut self.written_by {
            written_by.entry(writer).or_default().push((shuffle, map));
        }
    }

    pub(crate) fn prefetch(&self, shuffle: ShuffleId, map: u32) {
        self.shuffles[shuffle].writers.get(map as usize).map(prefetch);
    }

    /// From now on its outputs cannot be read, though they stay registered until [`Self::forget_executor`].
    pub(crate) fn strand(&mut self, executor: ExecutorId, cx: &mut Context) {
        let written = self.written_by.as_ref().and_then(|written_by| written_by.get(&executor));
        for &(shuffle, map) in written.into_iter().flatten() {
            let status = &mut self.shuffles[shuffle];
            if status.writers.get(map as usize) == Some(&executor) && !std::mem::replace(&mut status.stranded, true) {
                cx.tell_execution(ExecutionRequest::ShuffleReadable(shuffle, false));
            }
        }
    }

    pub(crate) fn forget_executor(&mut self, executor: ExecutorId) {
        let written = self.written_by.as_mut().and_then(|written_by| written_by.remove(&executor));
        for (shuffle, map) in written.into_iter().flatten() {
            let status = &mut self.shuffles[shuffle];
            status.stranded = false;
            if let Some(writer) = status.writers.get_mut(map as usize).filter(|writer| **writer == executor) {
                *writer = MISSING;
                status.missing += 1;
            }
        }
    }

    pub(crate) fn forget_shuffle(&mut self, shuffle: ShuffleId, cx: &mut Context) {
        cx.tell_execution(ExecutionRequest::ShuffleReadable(shuffle, false));
        let status = &mut self.shuffles[shuffle];
        status.writers.clear();
        status.missing = status.maps;
    }

    pub(crate) fn missing_count(&self, shuffle: ShuffleId) -> u32 {
        self.shuffles[shuffle].missing
    }

    pub(crate) fn is_complete(&self, shuffle: ShuffleId) -> bool {
        self.shuffles[shuffle].missing == 0
    }

    pub(crate) fn missing_maps(&self, shuffle: ShuffleId) -> Vec<u32> {
        let Status { writers, maps, .. } = &self.shuffles[shuffle];
        if writers.is_empty() {
            return (0..*maps).collect();
        }
        (0..*maps).filter(|map| writers[*map as usize] == MISSING).collect()
    }

    /// The hosts that the shuffle's reducers prefer. Each map's output is split evenly, so all prefer the same.
    pub(super) fn preferred_hosts(
        &self,
        shuffle: ShuffleId,
        workload: &Workload,
        executors: &Executors,
    ) -> Vec<HostId> {
        let (spec, status) = (&workload.shuffles[shuffle], &self.shuffles[shuffle]);
        if !self.reduce_locality || status.maps.max(spec.partitions) >= MOST_FOR_PREFERENCES {
            return Vec::new();
        }
        let sizes = workload.rdds[spec.rdd].output_bytes.as_ref();
        let size = |map| sizes.map_or(1, |sizes| as_reported((sizes.at(map) / u64::from(spec.partitions)).max(1)));
        let outputs = (0..).zip(&status.writers).filter(|(_, writer)| **writer != MISSING);
        let mut held = FxHashMap::default();
        outputs.for_each(|(map, writer)| *held.entry(*writer).or_insert(0) += size(map));
        let total: u64 = held.values().sum();
        let large = held.into_iter().filter(|(_, bytes)| *bytes as f64 / total as f64 >= PREFERRED_SHARE);
        let mut hosts: Vec<HostId> = large.map(|(writer, _)| executors.site(writer).host).collect();
        hosts.sort_unstable();
        hosts.dedup();
        hosts
    }
}

/// The driver learns a block's size as one byte, on a scale of powers of 1.1 (`MapStatus`).
fn as_reported(bytes: u64) -> u64 {
    const BASE: f64 = 1.1;
    static SIZES: LazyLock<[u64; 256]> =
        LazyLock::new(|| std::array::from_fn(|step| libm::pow(BASE, step as f64) as u64));
    static LOG_OF_BASE: LazyLock<f64> = LazyLock::new(|| libm::log(BASE));
    SIZES[(libm::log(bytes as f64) / *LOG_OF_BASE).ceil().clamp(1.0, 255.0) as usize]
}
