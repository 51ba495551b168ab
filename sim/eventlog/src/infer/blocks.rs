//! Racks, and the host of each block, from the order in which hosts took tasks.
//!
//! A host takes the tasks whose blocks it holds in order, and others only when none of those is left. So each launch
//! shows that the host, or its rack, holds none of the waiting blocks that it passed over.

use std::collections::{BTreeMap, BTreeSet};

use stagesim_model::{Cluster, Host, HostId, Id, IdVec, Locality, Locations, RackId};

use super::preferences::Preference;
use super::stage::{Attempt, PerStage, Stage};
use crate::facts::ExecutorNo;

/// Stands for the hosts that hold data and ran no executor.
const UNSEEN: &str = "other hosts";

pub(super) struct Placement {
    /// The racks, if the log shows any, and the hosts in them. It has no executors.
    pub cluster: Cluster,
    /// Empty for a stage that reads no blocks.
    pub locations: PerStage<Locations>,
    /// How many blocks have a host that was guessed.
    pub guessed: u64,
}

pub(super) fn locate(
    stages: &PerStage<Stage>,
    preferences: &PerStage<Preference>,
    known: IdVec<HostId, Host>,
    hosts: &IdVec<ExecutorNo, HostId>,
) -> Placement {
    let mut cluster = Cluster { hosts: known, ..Cluster::default() };
    let reads_blocks = |preference: &Preference| matches!(preference, Preference::Blocks | Preference::EvictedCache);
    let readers: Vec<&Stage> = stages
        .iter()
        .zip(preferences)
        .filter(|(_, preference)| reads_blocks(preference))
        .map(|(stage, _)| stage)
        .collect();
    if stages.iter().flat_map(|stage| &stage.attempts).any(|attempt| attempt.locality == Locality::RackLocal) {
        assign_racks(&readers, hosts, &mut cluster);
    }
    let holders: BTreeSet<HostId> = readers.iter().flat_map(|stage| local_hosts(stage, hosts)).collect();
    let holders = Vec::from_iter(holders);
    let mut locator = Locator { hosts, unseen: BTreeMap::new(), cluster: &mut cluster, turn: 0, guessed: 0 };
    let locations = stages.iter().zip(preferences).map(|(stage, preference)| {
        if !reads_blocks(preference) {
            return Locations::default();
        }
        let own = Vec::from_iter(local_hosts(stage, hosts));
        locator.locations(stage, if own.is_empty() { &holders } else { &own }, *preference == Preference::EvictedCache)
    });
    Placement { locations: locations.collect(), guessed: locator.guessed, cluster }
}

fn local_hosts(stage: &Stage, hosts: &IdVec<ExecutorNo, HostId>) -> BTreeSet<HostId> {
    stage
        .attempts
        .iter()
        .filter(|attempt| attempt.locality == Locality::NodeLocal)
        .map(|attempt| hosts[attempt.executor])
        .collect()
}

/// For each host or rack, the partition below which it has passed over every block that still waits.
struct PassedOver {
    level: Locality,
    below: Vec<u32>,
}

impl PassedOver {
    fn new(level: Locality, count: usize) -> Self {
        Self { level, below: vec![0; count] }
    }

    fn note(&mut self, place: impl Id, attempt: &Attempt) {
        let below = &mut self.below[place.index()];
        if attempt.locality > self.level {
            *below = u32::MAX;
        } else if attempt.locality == self.level {
            *below = attempt.partition.max(*below);
        }
    }

    fn rules_out(&self, place: impl Id, attempt: &Attempt) -> bool {
        attempt.partition < self.below[place.index()]
    }
}

/// As few racks as the launches allow: two hosts part when one passed over a block that was in the other's rack.
fn assign_racks(readers: &[&Stage], hosts: &IdVec<ExecutorNo, HostId>, cluster: &mut Cluster) {
    // Pairs of hosts to look at, which bounds the time that a huge cluster takes.
    let mut budget: usize = 2_000_000;
    let count = cluster.hosts.len();
    let mut apart = cluster.hosts.map(|_| BTreeSet::new());
    // Where no task ever left its rack, nothing speaks for a second one.
    for stage in readers.iter().filter(|stage| stage.attempts.iter().any(|attempt| attempt.locality == Locality::Any)) {
        let mut passed = PassedOver::new(Locality::RackLocal, count);
        for attempt in stage.first_attempts() {
            let host = hosts[attempt.executor];
            if matches!(attempt.locality, Locality::NodeLocal | Locality::RackLocal) && budget >= count {
                budget -= count;
                for other in cluster.hosts.ids().filter(|other| *other != host && passed.rules_out(*other, attempt)) {
                    apart[host.max(other)].insert(host.min(other));
                }
            }
            passed.note(host, attempt);
        }
    }
    for host in cluster.hosts.ids() {
        let taken: BTreeSet<RackId> = apart[host].iter().filter_map(|other| cluster.hosts[*other].rack).collect();
        let free = cluster.racks.ids().find(|rack| !taken.contains(rack));
        let rack = free.unwrap_or_else(|| cluster.racks.push(format!("rack{}", cluster.racks.len() + 1)));
        cluster.hosts[host].rack = Some(rack);
    }
}

struct Locator<'a> {
    hosts: &'a IdVec<ExecutorNo, HostId>,
    cluster: &'a mut Cluster,
    /// The stand-in host of each rack, and the one outside them all.
    unseen: BTreeMap<Option<RackId>, HostId>,
    /// Spreads guesses over the hosts that fit.
    turn: usize,
    guessed: u64,
}

impl Locator<'_> {
    /// `holders` are the hosts that are known to hold blocks.
    fn locations(&mut self, stage: &Stage, holders: &[HostId], reads_cache: bool) -> Locations {
        const TRIES: usize = 64;
        let mut by_host = PassedOver::new(Locality::NodeLocal, self.cluster.hosts.len());
        let mut by_rack = PassedOver::new(Locality::RackLocal, self.cluster.racks.len());
        let mut found: Vec<Option<Option<HostId>>> = vec![None; stage.partitions as usize];
        for attempt in stage.first_attempts() {
            let host = self.hosts[attempt.executor];
            let rack = self.cluster.hosts[host].rack;
            by_host.note(host, attempt);
            rack.inspect(|rack| by_rack.note(*rack, attempt));
            found[attempt.partition as usize] = Some(if attempt.is_remote() {
                let wanted_rack = rack.filter(|_| attempt.locality == Locality::RackLocal);
                let fits = |holder: &HostId| {
                    let its_rack = self.cluster.hosts[*holder].rack;
                    let rack_fits = match wanted_rack {
                        Some(_) => its_rack == wanted_rack,
                        None => its_rack.is_none_or(|rack| !by_rack.rules_out(rack, attempt)),
                    };
                    rack_fits && !by_host.rules_out(*holder, attempt)
                };
                let in_turn = (0..holders.len().min(TRIES)).map(|step| holders[(self.turn + step) % holders.len()]);
                let holder = in_turn.into_iter().find(fits);
                (self.turn, self.guessed) = (self.turn + 1, self.guessed + 1);
                Some(holder.unwrap_or_else(|| self.unseen(wanted_rack)))
            } else {
                (attempt.locality == Locality::NodeLocal || reads_cache).then_some(host)
            });
        }
        // A task that the log lacks is like the one before it.
        let mut last = found.iter().flatten().next().copied().flatten();
        let mut locations = Locations::default();
        for host in found {
            last = host.unwrap_or(last);
            locations.push(last);
        }
        locations
    }

    fn unseen(&mut self, rack: Option<RackId>) -> HostId {
        let Cluster { racks, hosts, .. } = self.cluster;
        *self.unseen.entry(rack).or_insert_with(|| {
            let name = rack.map_or(UNSEEN.to_owned(), |rack| format!("{UNSEEN} in {}", racks[rack]));
            // A task set waits at the rack level for as long as any of its tasks has a rack, with executors or not.
            let rack = rack.or_else(|| (!racks.is_empty()).then(|| racks.push("other racks".into())));
            hosts.push(Host::new(name, rack))
        })
    }
}
