//! Partitions, and what each is computed from.

use stagesim_model::{Parent, Rdd, RddId, ShuffleId};

/// One partition of one RDD.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Block {
    pub rdd: RddId,
    pub partition: u32,
}

/// What one partition reads, in the order of its RDD's parents.
pub(crate) struct Inputs<'m> {
    partition: u32,
    narrow: &'m [Parent],
    pub union: Option<Block>,
    shuffles: &'m [Parent],
}

impl<'m> Inputs<'m> {
    /// By binary search, since a union can have thousands of parents and a partition reads one.
    pub(crate) fn of(rdd: &'m Rdd, partition: u32) -> Self {
        let parents = &rdd.parents[..];
        let (narrow, rest) = parents.split_at(parents.partition_point(|parent| matches!(parent, Parent::Narrow(_))));
        let (unions, shuffles) = rest.split_at(rest.partition_point(|parent| matches!(parent, Parent::Union { .. })));
        let begun =
            unions.partition_point(|parent| matches!(parent, Parent::Union { start, .. } if *start <= partition));
        let union = match unions[..begun].last() {
            Some(&Parent::Union { rdd, start }) => Some(Block { rdd, partition: partition - start }),
            _ => None,
        };
        Self { partition, narrow, union, shuffles }
    }

    pub(crate) fn narrow(&self) -> impl DoubleEndedIterator<Item = Block> + use<'m> {
        let partition = self.partition;
        self.narrow.iter().filter_map(|parent| parent.pipelined()).map(move |rdd| Block { rdd, partition })
    }

    pub(crate) fn pipelined(&self) -> impl DoubleEndedIterator<Item = Block> + use<'m> {
        self.narrow().chain(self.union)
    }

    pub(crate) fn shuffles(&self) -> impl DoubleEndedIterator<Item = ShuffleId> + use<'m> {
        self.shuffles.iter().filter_map(|parent| parent.shuffle())
    }
}
