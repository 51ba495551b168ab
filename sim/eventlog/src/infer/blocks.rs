//! Racks, and the host of each block, from the order in which hosts took tasks.
//!
//! A host takes the tasks whose blocks it holds in order, and others only when none of those is left. So each launch
//! shows that the host, or its rack, holds none of the waiting blocks that it passed over.

use std::collections::{BTreeMap, BTreeSet};

use stagesim_model::{Cluster, Host, HostId, Id, IdVec, Locality, Locations, RackId};

use super::step::{Preference, Run, Step, Steps};
use crate::facts::ExecutorNo;

/// Stands for the hosts that hold data and ran no executor.
const UNSEEN: &str = "other hosts";

/// Puts the cluster's hosts in racks if the log shows any, and fills in the steps' locations.
/// Returns how many blocks have a host that was guessed.
pub(super) fn locate(steps: &mut Steps, hosts: &IdVec<ExecutorNo, HostId>, cluster: &mut Cluster) -> u64 {
    if steps.iter().flat_map(|step| &step.runs).any(|run| run.locality == Locality::RackLocal) {
        assign_racks(steps, hosts, cluster);
    }
    let mut holders: Vec<HostId> = readers(steps).flat_map(|step| local_hosts(step, hosts)).collect();
    holders.sort_unstable();
    holders.dedup();
    let mut locator = Locator { hosts, unseen: BTreeMap::new(), cluster, turn: 0, guessed: 0 };
    for step in steps.iter_mut().filter(|step| reads_blocks(step)) {
        let own: Vec<HostId> = local_hosts(step, hosts).into_iter().collect();
        step.preference = Preference::Blocks(locator.locations(step, if own.is_empty() { &holders } else { &own }));
    }
    locator.guessed
}

fn reads_blocks(step: &Step) -> bool {
    matches!(step.preference, Preference::Blocks(_))
}

fn readers(steps: &Steps) -> impl Iterator<Item = &Step> {
    steps.iter().filter(|step| reads_blocks(step))
}

fn local_hosts(step: &Step, hosts: &IdVec<ExecutorNo, HostId>) -> BTreeSet<HostId> {
    step.runs.iter().filter(|run| run.locality == Locality::NodeLocal).map(|run| hosts[run.executor]).collect()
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

    fn note(&mut self, place: impl Id, run: &Run) {
        let below = &mut self.below[place.index()];
        if run.locality > self.level {
            *below = u32::MAX;
        } else if run.locality == self.level {
            *below = run.partition.max(*below);
        }
    }

    fn rules_out(&self, place: impl Id, run: &Run) -> bool {
        run.partition < self.below[place.index()]
    }
}

/// As few racks as the launches allow: two hosts part when one passed over a block that was in the other's rack.
fn assign_racks(steps: &Steps, hosts: &IdVec<ExecutorNo, HostId>, cluster: &mut Cluster) {
    // Pairs of hosts to look at, which bounds the time that a huge cluster takes.
    let mut budget: usize = 2_000_000;
    let count = cluster.hosts.len();
    let mut apart = cluster.hosts.map(|_| BTreeSet::new());
    // Where no task ever left its rack, nothing speaks for a second one.
    for step in readers(steps).filter(|step| step.runs.iter().any(|run| run.locality == Locality::Any)) {
        let mut passed = PassedOver::new(Locality::RackLocal, count);
        for run in step.first_runs() {
            let host = hosts[run.executor];
            if matches!(run.locality, Locality::NodeLocal | Locality::RackLocal) && budget >= count {
                budget -= count;
                for other in cluster.hosts.ids().filter(|other| *other != host && passed.rules_out(*other, run)) {
                    apart[host.max(other)].insert(host.min(other));
                }
            }
            passed.note(host, run);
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
    fn locations(&mut self, step: &Step, holders: &[HostId]) -> Locations {
        const TRIES: usize = 64;
        let mut by_host = PassedOver::new(Locality::NodeLocal, self.cluster.hosts.len());
        let mut by_rack = PassedOver::new(Locality::RackLocal, self.cluster.racks.len());
        let mut found: Vec<Option<Option<HostId>>> = vec![None; step.partitions as usize];
        for run in step.first_runs() {
            let host = self.hosts[run.executor];
            let rack = self.cluster.hosts[host].rack;
            by_host.note(host, run);
            rack.inspect(|rack| by_rack.note(*rack, run));
            found[run.partition as usize] = Some(if run.is_remote() {
                let wanted_rack = rack.filter(|_| run.locality == Locality::RackLocal);
                let fits = |holder: &HostId| {
                    let its_rack = self.cluster.hosts[*holder].rack;
                    let rack_fits = match wanted_rack {
                        Some(_) => its_rack == wanted_rack,
                        None => its_rack.is_none_or(|rack| !by_rack.rules_out(rack, run)),
                    };
                    rack_fits && !by_host.rules_out(*holder, run)
                };
                let in_turn = (0..holders.len().min(TRIES)).map(|step| holders[(self.turn + step) % holders.len()]);
                let holder = in_turn.into_iter().find(fits);
                (self.turn, self.guessed) = (self.turn + 1, self.guessed + 1);
                Some(holder.unwrap_or_else(|| self.unseen(wanted_rack)))
            } else {
                (run.locality == Locality::NodeLocal || step.misses_cache).then_some(host)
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
