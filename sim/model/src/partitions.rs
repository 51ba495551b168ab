//! What an RDD has for each of its partitions.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::HostId;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum PerPartition<T> {
    Same(T),
    /// As many as the RDD has partitions.
    Each(Vec<T>),
}

impl<T: Copy> PerPartition<T> {
    #[inline]
    pub fn at(&self, partition: u32) -> T {
        match self {
            Self::Same(value) => *value,
            Self::Each(values) => values[partition as usize],
        }
    }
}

impl<T: Copy + PartialEq> PerPartition<T> {
    /// `values` must not be empty.
    pub fn of(values: Vec<T>) -> Self {
        if values.iter().all(|value| *value == values[0]) { Self::Same(values[0]) } else { Self::Each(values) }
    }

    /// Whether it has a value for each of so many partitions, and no more.
    pub fn fits(&self, partitions: u32) -> bool {
        !matches!(self, Self::Each(values) if values.len() != partitions as usize)
    }

    pub fn map<U>(&self, change: impl Fn(T) -> U) -> PerPartition<U> {
        match self {
            Self::Same(value) => PerPartition::Same(change(*value)),
            Self::Each(values) => PerPartition::Each(values.iter().copied().map(change).collect()),
        }
    }
}

impl<T: Default> Default for PerPartition<T> {
    fn default() -> Self {
        Self::Same(T::default())
    }
}

/// A list of hosts, or of other places, for each partition, stored flat. Partitions past the end have none.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Locations<T = HostId> {
    ends: Vec<u32>,
    places: Vec<T>,
}

impl<T> Default for Locations<T> {
    fn default() -> Self {
        Self { ends: Vec::new(), places: Vec::new() }
    }
}

impl<T> Locations<T> {
    /// Appends the next partition's places.
    #[inline]
    pub fn push(&mut self, places: impl IntoIterator<Item = T>) {
        self.places.extend(places);
        self.ends.push(self.places.len() as u32);
    }

    #[inline]
    pub fn at(&self, partition: u32) -> &[T] {
        let Some(&end) = self.ends.get(partition as usize) else { return &[] };
        let start = partition.checked_sub(1).map_or(0, |before| self.ends[before as usize]);
        &self.places[start as usize..end as usize]
    }

    /// How many partitions have been pushed.
    pub fn partitions(&self) -> u32 {
        self.ends.len() as u32
    }

    /// The places of all partitions, end to end.
    pub fn all(&self) -> &[T] {
        &self.places
    }

    /// Whether no partition prefers any place.
    pub fn is_empty(&self) -> bool {
        self.places.is_empty()
    }

    pub fn partitions_with_any(&self) -> u32 {
        std::iter::once(&0).chain(&self.ends).zip(&self.ends).filter(|(start, end)| start < end).count() as u32
    }
}
