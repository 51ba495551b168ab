//! Where each task of a stage would like to run (`DAGScheduler.getPreferredLocs`).

use rustc_hash::{FxHashMap, FxHashSet};
use stagesim_model::{HostId, Parent, RddId, ShuffleId, Workload};

use super::DagScheduler;
use crate::application::block_manager_master::BlockManagerMaster;
use crate::application::scheduler_backend::Executors;
use crate::application::task_set_manager::pending::Preferences;
use crate::lineage::{Block, Inputs};
use crate::trace::ExecutorId;

impl DagScheduler {
    pub(super) fn preferred_locations(
        &mut self,
        rdd: RddId,
        partitions: &[u32],
        workload: &Workload,
        all: &Executors,
    ) -> Preferences {
        let (pipeline, blocks) = (&self.shapes.of(rdd, workload).pipeline, &self.blocks);
        let (by_shuffle, stack, seen) = Default::default();
        let mut search = Search { workload, blocks, by_shuffle, stack, seen };
        let (mut any_hosts, mut any_cached) = (false, false);
        for &id in pipeline {
            if let [Parent::Shuffle(shuffle)] = workload.rdds[id].parents[..] {
                let hosts = self.map_outputs.preferred_hosts(shuffle, workload, all);
                any_hosts |= !hosts.is_empty();
                search.by_shuffle.insert(shuffle, hosts);
            }
            any_hosts |= !workload.rdds[id].locations.is_empty();
            any_cached |= blocks.cached_partitions(id) > 0;
        }
        let mut preferences = Preferences::default();
        if !any_hosts && !any_cached {
            return preferences;
        }
        // The common case: a whole stage that reads one source through a chain of narrow steps.
        let is_chain = pipeline[1..].iter().all(|id| matches!(workload.rdds[*id].parents[..], [Parent::Narrow(_)]));
        let source = &workload.rdds[pipeline[0]];
        if !any_cached && is_chain && source.parents.is_empty() && partitions.iter().copied().eq(0..source.partitions) {
            preferences.hosts = source.locations.clone();
            return preferences;
        }
        for &partition in partitions {
            let (executors, hosts) = search.find(Block { rdd, partition });
            if any_cached {
                preferences.executors.push(executors.iter().copied());
            }
            let executors_hosts = executors.iter().map(|executor| all.site(*executor).host);
            preferences.hosts.push(executors_hosts.chain(hosts.iter().copied()));
        }
        preferences
    }
}

struct Search<'w> {
    workload: &'w Workload,
    blocks: &'w BlockManagerMaster,
    by_shuffle: FxHashMap<ShuffleId, Vec<HostId>>,
    /// With each block, whether it is known to have no hosts of its own.
    stack: Vec<(Block, bool)>,
    seen: FxHashSet<Block>,
}

impl<'w> Search<'w> {
    /// The first answer, depth first: the cache, then the RDD's own hosts, then its narrow and union parents.
    fn find(&mut self, last: Block) -> (&'w [ExecutorId], &[HostId]) {
        self.stack.clear();
        self.seen.clear();
        self.stack.push((last, false));
        let mut has_branched = false;
        while let Some((block, lacks_own)) = self.stack.pop() {
            if has_branched && !self.seen.insert(block) {
                continue;
            }
            let cached = self.blocks.holders(block);
            if !cached.is_empty() {
                return (cached, &[]);
            }
            if !lacks_own && !self.own_hosts(block).is_empty() {
                return (&[], self.own_hosts(block));
            }
            let inputs = Inputs::of(&self.workload.rdds[block.rdd], block.partition);
            self.stack.extend(inputs.union.map(|input| (input, true)));
            self.stack.extend(inputs.narrow().rev().map(|input| (input, false)));
            has_branched |= self.stack.len() > 1;
        }
        (&[], &[])
    }

    /// A source answers as `HadoopRDD` does, a reader of one shuffle as `ShuffledRDD`, a union as its parent.
    fn own_hosts(&self, mut block: Block) -> &[HostId] {
        loop {
            let rdd = &self.workload.rdds[block.rdd];
            match rdd.parents[..] {
                [] => return rdd.locations.at(block.partition),
                [Parent::Shuffle(shuffle)] => return &self.by_shuffle[&shuffle],
                _ => match Inputs::of(rdd, block.partition).union {
                    Some(input) => block = input,
                    None => return &[],
                },
            }
        }
    }
}
