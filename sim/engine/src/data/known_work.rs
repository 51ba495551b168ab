//! The work of a stage's tasks, worked out for all of them at once where nothing that happens later can change it.
//!
//! That is the common case, and it spares each launch a walk through RDDs that lie all over memory.

use stagesim_model::{Locality, Ms, Parent, PerPartition, RddId, Workload};

/// Stands for work that must be measured at launch.
pub(crate) const UNKNOWN_WORK: u32 = u32::MAX;

#[derive(Default)]
pub(crate) struct KnownWork {
    /// By a task's position in its task set. Empty if the stage holds a cache or a union, or its tasks have mishaps.
    pub ms: Vec<u32>,
    /// By level: whether some RDD charges for being read at it.
    pub has_penalty: [bool; 5],
}

impl KnownWork {
    /// `pipeline` has parents first, and ends with the stage's RDD.
    pub(crate) fn of(pipeline: &[RddId], partitions: &[u32], workload: &Workload) -> Self {
        let mut known = Self::default();
        let rdds = || pipeline.iter().map(|id| &workload.rdds[*id]);
        let has_union = rdds().flat_map(|rdd| &rdd.parents).any(|parent| matches!(parent, Parent::Union { .. }));
        if has_union || rdds().any(|rdd| rdd.cache) || rdds().next_back().is_some_and(|last| last.has_mishaps()) {
            return known;
        }
        known.ms = vec![0; partitions.len()];
        let mut paths: Vec<Ms> = (1..=pipeline.len()).map(|nth| Ms::from(nth == pipeline.len())).collect();
        for (position, rdd) in rdds().enumerate().rev() {
            for parent in rdd.parents.iter().filter_map(|parent| parent.pipelined()) {
                let at = pipeline.binary_search(&parent).expect("a narrow parent is in the pipeline");
                paths[at] = paths[at].saturating_add(paths[position]);
            }
            if rdd.cost != PerPartition::Same(0) {
                for (sum, partition) in known.ms.iter_mut().zip(partitions) {
                    let work = rdd.cost.at(*partition).saturating_mul(paths[position]);
                    *sum = sum.saturating_add(u32::try_from(work).unwrap_or(UNKNOWN_WORK));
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
    use stagesim_model::{Model, Rdd};

    use super::*;
    use crate::data::{Block, Work};
    use crate::world::World;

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
            let model = Model { workload: Workload { rdds: rdds.collect(), ..Workload::default() }.into(), ..Model::default() };
            let (world, workload) = (World::new(&model), &model.workload);
            let (last, partitions) = (RddId(workload.rdds.len() as u32 - 1), [2, 0]);
            let measure = |partition| Work::default().measure(Block { rdd: last, partition }, Locality::Any, &world).0 as u32;
            prop_assert_eq!(KnownWork::of(&workload.pipeline(last), &partitions, workload).ms, partitions.map(measure));
        }
    }
}
