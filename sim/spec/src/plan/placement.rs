//! Where an input's blocks lie, and what it costs to read them from afar.

use std::sync::Arc;

use stagesim_model::random::Stream;
use stagesim_model::{ByLevel, HostId, Locations, Ms, PerPartition, limits};

/// Some of the cluster's hosts, none twice.
#[derive(Clone, Debug)]
pub enum HostSet {
    First(u32),
    Named(Arc<[HostId]>),
}

impl HostSet {
    pub(super) fn len(&self) -> usize {
        match self {
            Self::First(count) => *count as usize,
            Self::Named(hosts) => hosts.len(),
        }
    }

    pub fn at(&self, position: usize) -> HostId {
        match self {
            Self::First(_) => HostId(position as u32),
            Self::Named(hosts) => hosts[position],
        }
    }
}

#[derive(Clone, Debug)]
pub struct Placement {
    pub replicas: u32,
    pub hosts: HostSet,
    /// The hosts of the hot blocks, and the share of blocks that are hot.
    pub hot: Option<(HostSet, f64)>,
}

impl Placement {
    pub fn draw(&self, partitions: u32, stream: &mut Stream) -> Locations {
        let mut locations = Locations::default();
        let mut chosen: Vec<usize> = Vec::new();
        for _ in 0..partitions {
            let hosts = match &self.hot {
                Some((hot, share)) if stream.unit() < *share => hot,
                _ => &self.hosts,
            };
            // Floyd's sampling: distinct positions, with one draw for each.
            chosen.clear();
            for last in hosts.len().saturating_sub(self.replicas as usize)..hosts.len() {
                let drawn = stream.below(last as u64 + 1) as usize;
                chosen.push(if chosen.contains(&drawn) { last } else { drawn });
            }
            locations.push(chosen.iter().map(|position| hosts.at(*position)));
        }
        locations
    }
}

/// Bytes a second at each level. A level without one reads for free.
pub type Bandwidth = ByLevel<Option<u64>>;

pub fn read_times(bytes: &PerPartition<u64>, bandwidth: &Bandwidth) -> Box<ByLevel<PerPartition<Ms>>> {
    let at = |rate: Option<u64>| {
        let Some(rate) = rate else { return PerPartition::Same(0) };
        let time = |bytes: &u64| ((*bytes as f64 * 1e3 / rate as f64).round() as Ms).min(limits::TIME);
        match bytes {
            PerPartition::Same(bytes) => PerPartition::Same(time(bytes)),
            PerPartition::Each(sizes) => PerPartition::Each(sizes.iter().map(time).collect()),
        }
    };
    Box::new(ByLevel {
        process_local: at(bandwidth.process_local),
        node_local: at(bandwidth.node_local),
        rack_local: at(bandwidth.rack_local),
        any: at(bandwidth.any),
    })
}
