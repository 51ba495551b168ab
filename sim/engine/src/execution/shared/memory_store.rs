//! Where each cached partition is, and what makes way when memory is full (Spark's `MemoryStore` and `DiskStore`).

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use stagesim_model::{IdVec, RddId, StorageLevel};

use crate::lineage::Block;
use crate::trace::ExecutorId;

#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub block: Block,
    pub bytes: u64,
    pub level: StorageLevel,
}

#[derive(Clone, Copy)]
struct Replica {
    executor: ExecutorId,
    /// Its key in the executor's memory. `None` if it is on disk.
    last_use: Option<u64>,
}

#[derive(Clone, Default)]
struct Memory {
    by_last_use: BTreeMap<u64, Entry>,
    bytes: u64,
    bytes_of: FxHashMap<RddId, u64>,
}

#[derive(Clone, Default)]
pub(super) struct MemoryStores {
    memories: IdVec<ExecutorId, Memory>,
    /// A block that was ever computed keeps its list, even if that is empty.
    replicas: FxHashMap<Block, Vec<Replica>>,
    uses: u64,
}

impl MemoryStores {
    pub(super) fn add_executor(&mut self) {
        self.memories.push(Memory::default());
    }

    pub(super) fn remove_executor(&mut self, executor: ExecutorId, blocks: impl Iterator<Item = Block>) {
        self.memories[executor] = Memory::default();
        blocks.for_each(|block| self.replicas.entry(block).or_default().retain(|it| it.executor != executor));
    }

    pub(super) fn bytes_in_memory(&self, executor: ExecutorId) -> u64 {
        self.memories[executor].bytes
    }

    pub(super) fn was_computed(&self, block: Block) -> bool {
        self.replicas.contains_key(&block)
    }

    /// Notes that the block has been computed. False if the executor has it already.
    pub(super) fn is_new_on(&mut self, executor: ExecutorId, block: Block) -> bool {
        self.replicas.entry(block).or_default().iter().all(|replica| replica.executor != executor)
    }

    /// Reads the reader's own copy, or else one in memory if there is any. True if it came from disk.
    pub(super) fn read(&mut self, block: Block, reader: ExecutorId) -> bool {
        let replicas = self.replicas.get_mut(&block).into_iter().flatten();
        let nearest = replicas.min_by_key(|replica| (replica.executor != reader, replica.last_use.is_none()));
        let Some(Replica { executor, last_use: Some(last_use) }) = nearest else { return true };
        self.uses += 1;
        let entries = &mut self.memories[*executor].by_last_use;
        let entry = entries.remove(&std::mem::replace(last_use, self.uses)).expect("the block is in memory");
        entries.insert(self.uses, entry);
        false
    }

    /// Whether the entry fits in `room` once the blocks of all other RDDs have left it.
    pub(super) fn can_fit(&self, executor: ExecutorId, entry: Entry, room: u64) -> bool {
        self.memories[executor].bytes_of.get(&entry.block.rdd).unwrap_or(&0) + entry.bytes <= room
    }

    pub(super) fn put_in_memory(&mut self, executor: ExecutorId, entry: Entry) {
        self.uses += 1;
        let memory = &mut self.memories[executor];
        memory.by_last_use.insert(self.uses, entry);
        memory.bytes += entry.bytes;
        *memory.bytes_of.entry(entry.block.rdd).or_default() += entry.bytes;
        self.replicas.entry(entry.block).or_default().push(Replica { executor, last_use: Some(self.uses) });
    }

    /// For a block that memory has no place for. False if its storage level keeps it off the disk too.
    pub(super) fn put_on_disk(&mut self, executor: ExecutorId, entry: Entry) -> bool {
        let uses_disk = entry.level != StorageLevel::MemoryOnly;
        if uses_disk {
            self.replicas.entry(entry.block).or_default().push(Replica { executor, last_use: None });
        }
        uses_disk
    }

    /// Takes the least recently used block out of memory, if more than `room` is stored (`evictBlocksToFreeSpace`).
    pub(super) fn evict(&mut self, executor: ExecutorId, room: u64, spared: Option<RddId>) -> Option<Entry> {
        let memory = Some(&mut self.memories[executor]).filter(|memory| memory.bytes > room)?;
        let can_go = |entry: &Entry| entry.bytes > 0 && Some(entry.block.rdd) != spared;
        let (&last_use, &entry) = memory.by_last_use.iter().find(|(_, entry)| can_go(entry))?;
        memory.by_last_use.remove(&last_use);
        memory.bytes -= entry.bytes;
        *memory.bytes_of.entry(entry.block.rdd).or_default() -= entry.bytes;
        self.replicas.entry(entry.block).or_default().retain(|replica| replica.executor != executor);
        Some(entry)
    }
}
