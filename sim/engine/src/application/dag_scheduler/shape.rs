//! What a stage that ends in a given RDD is made of. It is the same for every such stage, so it is worked out once.

use std::sync::Arc;

use stagesim_model::{IdVec, Parent, PerPartition, ProfileId, RddId, ShuffleId, Workload};

pub(super) struct Shape {
    /// Parents first.
    pub pipeline: Vec<RddId>,
    /// In file order.
    pub shuffles: Vec<ShuffleId>,
    pub profiles: Vec<ProfileId>,
}

#[derive(Clone, Default)]
pub(super) struct Shapes {
    known: IdVec<RddId, Option<Arc<Shape>>>,
    /// An RDD is a barrier if any RDD of its pipeline is marked so.
    is_barrier: IdVec<RddId, bool>,
    /// The mean work of a partition if nothing is cached, for policies that go by a job's size.
    mean_work_ms: IdVec<RddId, f64>,
}

impl Shapes {
    pub(super) fn new(workload: &Workload) -> Self {
        let mut shapes =
            Self { known: workload.rdds.map(|_| None), is_barrier: IdVec::new(), mean_work_ms: IdVec::new() };
        for rdd in &workload.rdds {
            let parents = || rdd.parents.iter().filter_map(|parent| parent.pipelined());
            let own = match &rdd.cost {
                PerPartition::Same(cost) => *cost as f64 * f64::from(rdd.partitions),
                PerPartition::Each(costs) => costs.iter().map(|cost| u128::from(*cost)).sum::<u128>() as f64,
            };
            let inherited: f64 =
                parents().map(|id| shapes.mean_work_ms[id] * f64::from(workload.rdds[id].partitions)).sum();
            shapes.mean_work_ms.push((own + inherited) / f64::from(rdd.partitions));
            shapes.is_barrier.push(rdd.barrier || parents().any(|id| shapes.is_barrier[id]));
        }
        shapes
    }

    pub(super) fn of(&mut self, last: RddId, workload: &Workload) -> Arc<Shape> {
        Arc::clone(self.known[last].get_or_insert_with(|| {
            let pipeline = workload.pipeline(last);
            let rdds = || pipeline.iter().map(|id| &workload.rdds[*id]);
            let shuffles = sorted_set(rdds().flat_map(|rdd| &rdd.parents).filter_map(|parent| parent.shuffle()));
            let profiles = sorted_set(rdds().filter_map(|rdd| rdd.profile));
            Arc::new(Shape { pipeline, shuffles, profiles })
        }))
    }

    pub(super) fn is_barrier(&self, rdd: RddId) -> bool {
        self.is_barrier[rdd]
    }

    /// Leaves out the pipeline's RDDs that are wholly cached, and the work that led up to them.
    pub(super) fn mean_work_ms(&self, last: RddId, cached: &[RddId], workload: &Workload) -> f64 {
        let total = |id: RddId| self.mean_work_ms[id] * f64::from(workload.rdds[id].partitions);
        let saved: f64 = cached.iter().map(|id| total(*id)).sum();
        (total(last) - saved).max(0.0) / f64::from(workload.rdds[last].partitions)
    }

    /// Spark runs a barrier stage only if every RDD in it has one partition for each task, and one barrier parent at most.
    pub(super) fn suits_barrier(&self, shape: &Shape, tasks: u32, workload: &Workload) -> bool {
        let rdd_of = |parent: &Parent| match *parent {
            Parent::Narrow(rdd) | Parent::Union { rdd, .. } => rdd,
            Parent::Shuffle(shuffle) => workload.shuffles[shuffle].rdd,
        };
        shape.pipeline.iter().map(|id| &workload.rdds[*id]).all(|rdd| {
            rdd.partitions == tasks && rdd.parents.iter().filter(|parent| self.is_barrier[rdd_of(parent)]).count() <= 1
        })
    }
}

fn sorted_set<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut items: Vec<T> = items.collect();
    items.sort_unstable();
    items.dedup();
    items
}
