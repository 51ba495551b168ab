//! How cached partitions and running tasks divide an executor's memory (Spark's `UnifiedMemoryManager`).

use stagesim_model::{Heap, RddId, StorageLevel};

use super::memory_store::Entry;
use super::{SharedExecution, Surroundings};
use crate::lineage::Block;
use crate::messages::{ApplicationInput, Message};
use crate::trace::{ExecutorId, TaskId, TaskSetId};

impl SharedExecution {
    /// Offers the executor a block that a task has computed. False if it keeps no new copy.
    pub(in crate::execution) fn store(
        &mut self,
        block: Block,
        task: TaskId,
        executor: ExecutorId,
        around: &mut Surroundings,
    ) -> bool {
        if !self.stores.is_new_on(executor, block) {
            return false;
        }
        let demands = self.model.workload.rdds[block.rdd].demands.as_deref();
        let bytes =
            demands.filter(|_| self.heap.is_some()).map_or(0, |demands| demands.cached_bytes.at(block.partition));
        let entry = Entry { block, bytes, level: demands.map(|demands| demands.storage).unwrap_or_default() };
        let room = self.heap.map_or(0, |heap| heap.unified - self.executors[executor].execution_memory);
        let task_set = self.attempts[task].0;
        if entry.level == StorageLevel::DiskOnly || !self.stores.can_fit(executor, entry, room) {
            self.totals[task_set].usage.blocks_without_room += u64::from(entry.level != StorageLevel::DiskOnly);
            return self.stores.put_on_disk(executor, entry);
        }
        self.change(self.executors[executor].host);
        while self.evict(executor, room - bytes, Some(block.rdd), task_set, around) {}
        self.stores.put_in_memory(executor, entry);
        true
    }

    /// Gives each working task its execution memory, at the cache's expense if need be.
    pub(super) fn divide_memory(&mut self, id: ExecutorId, around: &mut Surroundings) {
        let Some(heap) = self.heap else { return };
        let share = loop {
            let executor = &mut self.executors[id];
            let share = heap.share(self.stores.bytes_in_memory(id), executor.working.len() as u32);
            let mut held = 0;
            for task in &mut executor.working {
                task.memory_held = task.memory_needed.min(share);
                held += task.memory_held;
            }
            executor.execution_memory = held;
            if held + self.stores.bytes_in_memory(id) <= heap.unified {
                break share;
            }
            let largest = executor.working.iter().max_by_key(|task| (task.memory_held, task.id));
            let task_set = largest.expect("the cache alone fits").task_set;
            // The last block may take the cache below what is protected, which leaves each task a larger share.
            while self.evict(id, heap.unified - held, None, task_set, around) {}
        };
        let executor = &mut self.executors[id];
        let pressure = heap.pressure(self.stores.bytes_in_memory(id) + executor.execution_memory);
        let ms_per_byte = 1000.0 / self.model.costs.spill_rate.unwrap_or(Heap::SPILL_RATE) as f64;
        executor.working.iter_mut().for_each(|task| task.set_memory(share, pressure, ms_per_byte));
    }

    /// Evicts one block for a task of `task_set`. False if the cache fits in `room` already.
    fn evict(
        &mut self,
        executor: ExecutorId,
        room: u64,
        spared: Option<RddId>,
        task_set: TaskSetId,
        around: &mut Surroundings,
    ) -> bool {
        let Some(entry) = self.stores.evict(executor, room, spared) else { return false };
        self.totals[task_set].usage.evicted_blocks += 1;
        if !self.stores.put_on_disk(executor, entry) {
            around.storage.remove(entry.block, executor);
            around.outbox.push_back(Message::ToApplication(ApplicationInput::BlockDropped(entry.block, executor)));
        }
        true
    }
}
