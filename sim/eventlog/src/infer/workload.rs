//! Spells out the stages as RDDs and shuffles.
//!
//! A log times whole stages, so a stage becomes one RDD. Only what it persists, and what gives it its preferences, gets
//! RDDs of its own below that one.

use rustc_hash::FxHashMap;
use stagesim_model::{
    ByLevel, JobTarget, Locations, Ms, Parent, PerPartition, ProfileId, Rdd, RddId, Shuffle, ShuffleId, Workload,
};

use super::caches::CacheUse;
use super::costs::Cost;
use super::preferences::Preference;
use super::stage::{PerStage, Stage, StageIndex};
use crate::facts::RddNo;

/// What was inferred of one stage.
pub(super) struct Findings<'a> {
    pub stage: &'a Stage<'a>,
    pub name: String,
    pub costs: &'a [Cost],
    pub cache: &'a CacheUse,
    pub preference: Preference,
    pub locations: &'a Locations,
    pub profile: Option<ProfileId>,
    pub delay: Ms,
    pub warm_up: Ms,
}

/// The RDDs of one stage, which lie side by side.
#[derive(Clone, Copy)]
pub(super) struct StageRdds {
    pub first: RddId,
    /// The one that bears the cost.
    pub working: RddId,
    pub last: RddId,
}

#[derive(Default)]
pub(super) struct Builder {
    pub workload: Workload,
    pub rdds: PerStage<StageRdds>,
    pub caches: FxHashMap<RddNo, RddId>,
    /// The stalls of the RDDs whose tasks met an executor that hung, without that.
    pub stalls_on_any_cluster: Vec<(RddId, PerPartition<Ms>)>,
    /// The RDDs that give the readers of shuffles and caches the hosts that they were seen to prefer.
    pub placed_readers: Vec<RddId>,
    shuffles: FxHashMap<StageIndex, ShuffleId>,
    nothing: Option<RddId>,
}

impl Builder {
    /// Stages come in the order of their ids.
    pub(super) fn add(&mut self, findings: Findings) {
        let (stage, costs, first) = (findings.stage, findings.costs, self.workload.rdds.next_id());
        let mut rdd = self.bottom(&findings);
        // How the work divides is not recorded. On the first persisted RDD, a lost partition costs all of it again.
        rdd.cost = column(costs, |cost| cost.work);
        let working = self.workload.rdds.next_id();
        for number in &findings.cache.fills {
            let cache = self.workload.rdds.push(Rdd { name: format!("cached RDD {number}"), cache: true, ..rdd });
            self.caches.insert(*number, cache);
            rdd = Rdd { partitions: stage.partitions, parents: vec![Parent::Narrow(cache)], ..Rdd::default() };
        }
        let any = |value: fn(&Cost) -> u64| costs.iter().any(|cost| value(cost) > 0);
        let remote = column(costs, |cost| cost.remote_price);
        let last = self.workload.rdds.push(Rdd {
            name: findings.name,
            locality_penalty: any(|cost| cost.remote_price)
                .then(|| Box::new(ByLevel { rack_local: remote.clone(), any: remote, ..ByLevel::default() })),
            barrier: stage.logged.barrier,
            profile: findings.profile,
            output_bytes: any(|cost| cost.shuffle_bytes).then(|| column(costs, |cost| cost.shuffle_bytes.max(1))),
            failures: column(costs, |cost| cost.failures),
            fail_after: any(|cost| cost.fail_after).then(|| column(costs, |cost| cost.fail_after.max(1))),
            stall: column(costs, |cost| cost.stall + cost.hang),
            records: column(costs, |cost| cost.records),
            stage_delay: Some(findings.delay).filter(|delay| *delay > 0),
            warm_up: findings.warm_up,
            ..rdd
        });
        if any(|cost| cost.hang) {
            self.stalls_on_any_cluster.push((last, column(costs, |cost| cost.stall)));
        }
        self.rdds.push(StageRdds { first, working, last });
    }

    /// The RDD that takes the stage's inputs, so arranged that Spark's rules give it the stage's preferences.
    fn bottom(&mut self, Findings { stage, name, cache, preference, locations, .. }: &Findings) -> Rdd {
        let blank = || Rdd { partitions: stage.partitions, ..Rdd::default() };
        // Spark numbers a result stage's parents in the order of their shuffles, and a map stage's in the reverse one.
        let mut inputs = cache.shuffles.clone();
        if stage.writes_shuffle {
            inputs.reverse();
        }
        let mut shuffles: Vec<ShuffleId> = inputs.iter().map(|input| self.shuffle(*input, stage.partitions)).collect();
        let placed = || Rdd { locations: (*locations).clone(), ..blank() };
        let lead = match preference {
            Preference::Blocks if inputs.is_empty() => return placed(),
            Preference::Blocks | Preference::EvictedCache => {
                self.placed_readers.push(self.workload.rdds.next_id());
                Some(placed())
            }
            Preference::MapOutput(input) if inputs.len() > 1 => {
                shuffles.retain(|other| *other != self.shuffles[input]);
                Some(Rdd { parents: vec![Parent::Shuffle(self.shuffles[input])], ..blank() })
            }
            // The reader of a single shuffle would prefer its map output.
            Preference::None if inputs.len() == 1 => Some(blank()),
            _ => None,
        };
        let lead = lead.map(|rdd| self.workload.rdds.push(Rdd { name: format!("input of {name}"), ..rdd }));
        let narrow = lead.into_iter().chain(cache.reads.keys().map(|number| self.caches[number]));
        Rdd {
            parents: narrow.map(Parent::Narrow).chain(shuffles.into_iter().map(Parent::Shuffle)).collect(),
            ..blank()
        }
    }

    fn shuffle(&mut self, writer: StageIndex, partitions: u32) -> ShuffleId {
        let (rdd, shuffles) = (self.rdds[writer].last, &mut self.workload.shuffles);
        *self.shuffles.entry(writer).or_insert_with(|| {
            shuffles.push(Shuffle { name: Some(format!("shuffle {}", shuffles.len())), rdd, partitions })
        })
    }

    /// Call it after the last stage, so that a shuffle has the size of its first reader.
    pub(super) fn target(&mut self, last: Option<(StageIndex, &Stage)>) -> JobTarget {
        match last {
            Some((index, stage)) if stage.writes_shuffle => JobTarget::MapStage(self.shuffle(index, 1)),
            Some((index, _)) => JobTarget::Result { rdd: self.rdds[index].last, partitions: None },
            None => {
                let rdds = &mut self.workload.rdds;
                let rdd = *self
                    .nothing
                    .get_or_insert_with(|| rdds.push(Rdd { name: "nothing".into(), partitions: 1, ..Rdd::default() }));
                JobTarget::Result { rdd, partitions: Some(Vec::new()) }
            }
        }
    }
}

fn column<T: Copy + PartialEq>(costs: &[Cost], value: impl Fn(&Cost) -> T) -> PerPartition<T> {
    PerPartition::of(costs.iter().map(value).collect())
}
