//! The events that give the sizes of cached partitions and of scanned files.

use memchr::memmem;
use serde::Deserialize;
use stagesim_model::limits;

use super::{Collector, count};
use crate::facts::{RddNo, Scan};
use crate::read::events::{Block, DriverCounts, PlanMetric};

impl Collector {
    pub(super) fn block_stored(&mut self, block: &Block) {
        let partition = block.id.strip_prefix("rdd_").and_then(|rest| rest.split_once('_'));
        let key = partition.and_then(|(rdd, partition)| Some((RddNo(rdd.parse().ok()?), partition.parse().ok()?)));
        let bytes = count(block.memory.max(block.status.memory));
        if let Some(key) = key.filter(|_| bytes > 0 && (self.facts.blocks.len() as u64) < limits::TASKS) {
            self.facts.blocks.insert(key, bytes);
        }
    }

    /// Only the lists of metrics are parsed, since a plan can nest deeper than a JSON parser goes.
    pub(super) fn file_scans(&mut self, plan: &[u8]) {
        const LIST: &[u8] = br#""metrics":"#;
        const LONGEST_LIST: usize = 8 << 10;
        for found in memmem::find_iter(plan, br#""name":"size of files read""#) {
            let near = found.saturating_sub(LONGEST_LIST);
            let Some(start) = memmem::rfind(&plan[near..found], LIST) else { continue };
            let list = &plan[near + start + LIST.len()..plan.len().min(found + LONGEST_LIST)];
            let metrics =
                Vec::<PlanMetric>::deserialize(&mut serde_json::Deserializer::from_slice(list)).unwrap_or_default();
            let id = |name: &str| metrics.iter().find(|metric| &*metric.name == name).map(|metric| metric.id);
            if let Some((files, bytes)) = id("number of files read").zip(id("size of files read"))
                && (self.facts.scans.len() as u64) < limits::STAGES
            {
                self.facts.scans.extend(metrics.iter().map(|metric| (metric.id, Scan { files, bytes })));
            }
        }
    }

    pub(super) fn driver_counts(&mut self, event: DriverCounts) {
        let of_scans = event.counts.into_iter().filter(|(id, _)| self.facts.scans.contains_key(id));
        self.facts.driver_counts.extend(of_scans.map(|(id, value)| (id, value.clamp(0, limits::BYTES as i64) as u64)));
    }
}
