//! Changes to the program itself, made to a workload so that they can be simulated.

use stagesim_model::{
    ByLevel, Demands, IdVec, JobTarget, Locations, Parent, PerPartition, Rdd, RddId, ShuffleId, Workload, limits,
};

/// Gives every partition the same part of the RDD's total cost and data.
pub(super) fn even_out(rdd: &mut Rdd) {
    for amounts in [&mut rdd.cost].into_iter().chain(sizes(&mut rdd.demands)) {
        if let PerPartition::Each(each) = amounts {
            let total: u128 = each.iter().copied().map(u128::from).sum();
            *amounts = PerPartition::Same(total.div_ceil(each.len() as u128) as u64);
        }
    }
}

fn sizes(demands: &mut Option<Box<Demands>>) -> impl Iterator<Item = &mut PerPartition<u64>> {
    demands.iter_mut().flat_map(|demands| {
        let Demands { disk_bytes, network_bytes, memory_bytes, cached_bytes, .. } = &mut **demands;
        [disk_bytes, network_bytes, memory_bytes, cached_bytes]
    })
}

/// Into how many equal pieces to cut each partition of each RDD.
pub(super) struct Splits(IdVec<RddId, u32>);

impl Splits {
    /// RDDs whose partitions line up must be cut alike, so the first wish for any of them holds for all. Those tied to
    /// a barrier, or so large that cutting them would pass the limit on partitions, stay whole.
    pub(super) fn plan(workload: &Workload, wishes: impl Iterator<Item = (RddId, u32)>) -> Self {
        let ties = ties(workload);
        let mut pieces = workload.rdds.map(|_| 0);
        let mut room = limits::PARTITIONS as u64;
        for (start, wish) in wishes {
            let (mut group, mut stack) = (Vec::new(), vec![start]);
            while let Some(rdd) = stack.pop() {
                if pieces[rdd] == 0 {
                    pieces[rdd] = 1;
                    group.push(rdd);
                    stack.extend(&ties[rdd]);
                }
            }
            let size: u64 = group.iter().map(|rdd| u64::from(workload.rdds[*rdd].partitions) * u64::from(wish)).sum();
            if size <= room && !group.iter().any(|rdd| workload.rdds[*rdd].barrier) {
                room -= size;
                group.iter().for_each(|rdd| pieces[*rdd] = wish);
            }
        }
        Self(pieces)
    }

    pub(super) fn pieces(&self, rdd: RddId) -> u32 {
        self.0[rdd].max(1)
    }

    pub(super) fn apply(&self, workload: &mut Workload) {
        for id in workload.rdds.ids().filter(|id| self.pieces(*id) > 1) {
            let rdd = &mut workload.rdds[id];
            split(rdd, self.pieces(id));
            for parent in &rdd.parents {
                if let Parent::Shuffle(shuffle) = parent {
                    workload.shuffles[*shuffle].partitions = rdd.partitions;
                }
            }
        }
        for job in workload.jobs.iter_mut() {
            if let JobTarget::Result { rdd, partitions: Some(some) } = &mut job.target {
                let pieces = self.pieces(*rdd);
                *some = some.iter().flat_map(|partition| partition * pieces..(partition + 1) * pieces).collect();
            }
        }
    }
}

/// For each RDD, those next to it that have the same partitions: through a pipeline, or as readers of one shuffle.
fn ties(workload: &Workload) -> IdVec<RddId, Vec<RddId>> {
    let mut ties = workload.rdds.map(|_| Vec::new());
    let mut first_readers: IdVec<ShuffleId, Option<RddId>> = workload.shuffles.map(|_| None);
    for (id, rdd) in workload.rdds.entries() {
        for parent in &rdd.parents {
            let other = match *parent {
                Parent::Narrow(rdd) | Parent::Union { rdd, .. } => rdd,
                Parent::Shuffle(shuffle) => *first_readers[shuffle].get_or_insert(id),
            };
            ties[id].push(other);
            ties[other].push(id);
        }
    }
    ties
}

/// Work and data are shared out among the pieces. Bad luck stays with the first piece.
fn split(rdd: &mut Rdd, pieces: u32) {
    let whole = rdd.partitions;
    let each = || (0..whole).flat_map(|partition| (0..pieces).map(move |piece| (partition, piece)));
    let share = |values: &mut PerPartition<u64>| {
        let part = |value: u64| value.div_ceil(pieces.into());
        *values = match values {
            PerPartition::Same(value) => PerPartition::Same(part(*value)),
            _ => PerPartition::Each(each().map(|(partition, _)| part(values.at(partition))).collect()),
        };
    };
    let penalties = rdd.locality_penalty.iter_mut().flat_map(|levels| {
        let ByLevel { process_local, node_local, rack_local, any } = &mut **levels;
        [process_local, node_local, rack_local, any]
    });
    let optional = rdd.output_bytes.iter_mut().chain(&mut rdd.fail_after).chain(sizes(&mut rdd.demands));
    [&mut rdd.cost, &mut rdd.records].into_iter().chain(optional).chain(penalties).for_each(share);
    rdd.failures = on_first_piece(&rdd.failures, each());
    rdd.stall = on_first_piece(&rdd.stall, each());
    if !rdd.locations.is_empty() {
        let mut locations = Locations::default();
        each().for_each(|(partition, _)| locations.push(rdd.locations.at(partition).iter().copied()));
        rdd.locations = locations;
    }
    for parent in &mut rdd.parents {
        if let Parent::Union { start, .. } = parent {
            *start *= pieces;
        }
    }
    rdd.partitions *= pieces;
}

fn on_first_piece<T: Copy + Default + PartialEq>(
    values: &PerPartition<T>,
    pieces: impl Iterator<Item = (u32, u32)>,
) -> PerPartition<T> {
    if *values == PerPartition::default() {
        return PerPartition::default();
    }
    PerPartition::Each(
        pieces.map(|(partition, piece)| if piece == 0 { values.at(partition) } else { T::default() }).collect(),
    )
}
