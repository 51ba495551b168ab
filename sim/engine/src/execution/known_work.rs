//! The work of a stage's tasks, worked out for all of them at once where nothing that happens later can change it.
//!
//! That is the common case, and it spares each launch a walk through RDDs that lie all over memory.
//! Without it, the `batch` benchmark takes 5% more instructions and about 10% more time.

use stagesim_model::{Locality, Ms, Parent, PerPartition, RddId, Workload};

/// Stands for work that must be measured at launch.
const UNKNOWN: u32 = u32::MAX;

#[derive(Clone, Default)]
pub(super) struct KnownWork {
    /// By partition. Empty if the stage holds a cache or a union, or its tasks fail or stall.
    ms: Vec<u32>,
    /// By level: whether some RDD charges for being read at it.
    has_penalty: [bool; 5],
    pub warm_up: Ms,
}

impl KnownWork {
    pub(super) fn at(&self, partition: u32, level: Locality) -> Option<Ms> {
        let ms = self.ms.get(partition as usize).filter(|ms| **ms != UNKNOWN && !self.has_penalty[level as usize]);
        ms.map(|ms| Ms::from(*ms))
    }

    /// For the stages that end in this RDD.
    pub(super) fn of(id: RddId, workload: &Workload) -> Self {
        let (last, pipeline) = (&workload.rdds[id], workload.pipeline(id));
        let mut known = Self { warm_up: last.warm_up, ..Self::default() };
        let rdds = || pipeline.iter().map(|id| &workload.rdds[*id]);
        let has_union = rdds().flat_map(|rdd| &rdd.parents).any(|parent| matches!(parent, Parent::Union { .. }));
        let runs_alike = matches!((&last.failures, &last.stall), (PerPartition::Same(0), PerPartition::Same(0)));
        if has_union || rdds().any(|rdd| rdd.cache) || !runs_alike {
            return known;
        }
        known.ms = vec![0; last.partitions as usize];
        let mut paths: Vec<Ms> = (1..=pipeline.len()).map(|nth| Ms::from(nth == pipeline.len())).collect();
        for (position, rdd) in rdds().enumerate().rev() {
            for parent in rdd.parents.iter().filter_map(|parent| parent.pipelined()) {
                let at = pipeline.binary_search(&parent).expect("a narrow parent is in the pipeline");
                paths[at] = paths[at].saturating_add(paths[position]);
            }
            if rdd.cost != PerPartition::Same(0) {
                for (sum, partition) in known.ms.iter_mut().zip(0..) {
                    let work = rdd.cost.at(partition).saturating_mul(paths[position]);
                    *sum = sum.saturating_add(u32::try_from(work).unwrap_or(UNKNOWN));
                }
            }
            if let Some(penalty) = &rdd.locality_penalty {
                for level in Locality::ALL {
                    known.has_penalty[level as usize] |= *penalty.at(level) != PerPartition::Same(0);
                }
            }
        }
        known
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use stagesim_model::Rdd;

    use super::*;
    use crate::execution::{storage::Storage, work::Work};
    use crate::lineage::Block;

    proptest! {
        #![proptest_config(crate::seeded(128))]
        #[test]
        fn it_is_what_each_launch_would_measure(links in prop::collection::vec((any::<u16>(), prop::collection::vec(0..5000u64, 3)), 1..14)) {
            let rdds = (0..).zip(links).map(|(id, (parents, costs))| Rdd {
                partitions: 3,
                parents: (0..id).filter(|parent| parents >> parent & 1 == 1).map(RddId).map(Parent::Narrow).collect(),
                cost: PerPartition::Each(costs),
                ..Rdd::default()
            });
            let workload = &Workload { rdds: rdds.collect(), ..Workload::default() };
            let (last, storage) = (RddId(workload.rdds.len() as u32 - 1), Storage::new(workload));
            let measure = |partition| Work::default().measure(Block { rdd: last, partition }, Locality::Any, workload, &storage).0 as u32;
            prop_assert_eq!(KnownWork::of(last, workload).ms, [0, 1, 2].map(measure));
        }
    }
}
