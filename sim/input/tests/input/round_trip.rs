//! Any model, written in explicit form and read back, is the same model.

use std::sync::Arc;

use proptest::prelude::*;
use stagesim_input::{write_json, write_toml};
use stagesim_model::random::Stream;
use stagesim_model::*;

use crate::{EVERYTHING, model, policies, read, seeded};

struct Dice(Stream);

impl Dice {
    fn below(&mut self, bound: usize) -> u32 {
        self.0.below(bound as u64) as u32
    }

    fn flag(&mut self) -> bool {
        self.below(2) == 0
    }

    fn maybe<T>(&mut self, make: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.flag().then(|| make(self))
    }

    fn some<T>(&mut self, mut make: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..self.below(3)).map(|_| make(self)).collect()
    }

    fn time(&mut self) -> Ms {
        [0, 1, 1500, 1 << 32, limits::TIME - 1][self.below(5) as usize]
    }

    fn size(&mut self) -> u64 {
        [0, 7, (1 << 53) + 1, u64::MAX][self.below(4) as usize]
    }

    fn name(&mut self) -> String {
        ["a", "a~1", "", "7", "\"\\'\n\u{7f}\u{1b}", "名 #=.", "spark.x = 1"][self.below(7) as usize].into()
    }

    fn each<T>(&mut self, partitions: u32, make: fn(&mut Self) -> T) -> PerPartition<T> {
        if self.flag() {
            PerPartition::Same(make(self))
        } else {
            PerPartition::Each((0..partitions).map(|_| make(self)).collect())
        }
    }

    fn by_level<T>(&mut self, make: impl Fn(&mut Self) -> T) -> ByLevel<T> {
        ByLevel { process_local: make(self), node_local: make(self), rack_local: make(self), any: make(self) }
    }

    fn cluster(&mut self) -> Cluster {
        let mut cluster = Cluster::default();
        for index in 0..3 {
            let rack = self.maybe(|dice| cluster.racks.push(format!("{}{index}", dice.name())));
            let host = cluster.hosts.push(Host::new(format!("{}{index}", self.name()), rack));
            let mut rate = || self.maybe(|dice| 1 + dice.time());
            cluster.hosts[host].capacity = Capacity { disk: rate(), network: rate(), cores: self.maybe(|_| 2) };
            let (joins, leaves, drains) = (self.time(), self.flag(), self.flag());
            cluster.executors.push(Executor {
                id: format!("{}{index}", self.name()),
                host,
                cores: 1 + self.below(8),
                gpus: self.maybe(|dice| dice.below(3)),
                profile: self.maybe(|_| ProfileId(0)),
                joins,
                leaves: leaves.then_some(joins + 1),
                drains,
                crashes: leaves && !drains && self.flag(),
                slowdown: self.maybe(|dice| 3.0 * dice.0.unit()).unwrap_or(1.0),
                warm_up: self.maybe(Self::time),
            });
        }
        cluster
    }

    /// Every RDD but a union has two partitions, and the named shuffle has the first as its map side.
    fn add_rdd(&mut self, workload: &mut Workload) {
        let pairs: Vec<RddId> = workload.rdds.ids().filter(|id| workload.rdds[*id].partitions == 2).collect();
        let earlier = |dice: &mut Self| pairs[dice.below(pairs.len()) as usize];
        let (mut partitions, mut parents, mut locations) = (2, Vec::new(), Locations::default());
        if pairs.is_empty() || self.below(4) == 0 {
            (0..2).for_each(|_| locations.push(self.some(|dice| HostId(dice.below(3)))));
        } else if self.below(4) == 0 {
            partitions = 60;
            parents = (0..30).map(|index| Parent::Union { rdd: earlier(self), start: 2 * index }).collect();
        } else {
            parents = self.some(|dice| Parent::Narrow(earlier(dice)));
            let shuffles =
                self.some(|dice| workload.shuffles.push(Shuffle { name: None, rdd: earlier(dice), partitions }));
            parents.extend(shuffles.into_iter().chain(self.maybe(|_| ShuffleId(0))).map(Parent::Shuffle));
        }
        workload.rdds.push(Rdd {
            demands: self.maybe(|dice| {
                Box::new(Demands {
                    cpu: dice.0.unit(),
                    disk_bytes: dice.each(partitions, Self::size),
                    network_bytes: dice.each(partitions, Self::size),
                    memory_bytes: dice.each(partitions, Self::size),
                    gc: dice.0.unit(),
                    cached_bytes: dice.each(partitions, Self::size),
                    storage: if dice.flag() { StorageLevel::DiskOnly } else { StorageLevel::MemoryOnly },
                })
            }),
            name: self.name(),
            partitions,
            parents,
            cost: self.each(partitions, Self::time),
            locations,
            cache: self.flag(),
            locality_penalty: self.maybe(|dice| Box::new(dice.by_level(|dice| dice.each(partitions, Self::time)))),
            barrier: self.flag(),
            profile: self.maybe(|_| ProfileId(0)),
            output_bytes: self.maybe(|dice| dice.each(partitions, Self::size)),
            failures: self.each(partitions, |dice| dice.size() as u32),
            fail_after: self.maybe(|dice| dice.each(partitions, Self::time)),
            stall: self.each(partitions, Self::time),
            records: self.each(partitions, Self::size),
            stage_delay: self.maybe(Self::time),
            warm_up: self.time(),
        });
    }

    fn job(&mut self, rdds: usize, index: u32) -> Job {
        let partitions = self.maybe(|dice| (0..dice.below(3)).rev().collect());
        let result = JobTarget::Result { rdd: RddId(self.below(rdds)), partitions };
        Job {
            endless: false,
            name: self.name(),
            target: if self.flag() { result } else { JobTarget::MapStage(ShuffleId(0)) },
            pool: self.maybe(Self::name),
            group: self.maybe(Self::name),
            at: self.time(),
            after: (0..index).filter(|_| self.flag()).map(JobIndex).collect(),
            gap: self.time(),
            deadline: self.maybe(Self::time),
            timeout: self.maybe(Self::time),
            wrap_up: self.time(),
        }
    }

    fn workload(&mut self) -> Workload {
        let mut workload = Workload::default();
        workload.profiles.push(Profile {
            name: self.name(),
            task_cpus: self.maybe(|dice| stagesim_model::Cpus::new(f64::from(1 + dice.below(40)) / 10.0)),
            task_gpus: self.maybe(|dice| dice.0.unit()),
            executor_cores: self.maybe(|dice| 1 + dice.below(4)),
            executor_gpus: self.maybe(|dice| dice.below(4)),
        });
        workload.shuffles.push(Shuffle { name: Some(self.name()), rdd: RddId(0), partitions: 2 });
        (0..6).for_each(|_| self.add_rdd(&mut workload));
        workload.jobs = (0..4).map(|index| self.job(6, index)).collect();
        workload.cancellations = self.some(|dice| {
            let group = CancellationTarget::Group { name: dice.name(), future: dice.flag() };
            let target = if dice.flag() { group } else { CancellationTarget::Job(JobIndex(dice.below(4))) };
            Cancellation { at: dice.time(), target }
        });
        workload
    }

    fn model(&mut self) -> Model {
        let mut conf = Conf::defaults_of(stagesim_model::SparkVersion(2 + self.below(3), self.below(4)));
        for name in Key::ALL.iter().map(|key| key.name()).chain(["stagesim.policy.max_share"]) {
            // Only the values that suit the key are kept.
            let _ = conf.set(name, ["true", "capped", "0.25", "3", "1500ms"][self.below(5) as usize], &policies());
        }
        let pools = (0..self.below(4)).map(|index| Pool {
            name: format!("p{index}"),
            parent: (0..index).find(|_| self.flag()).map(|parent| format!("p{parent}")),
            mode: policies()[self.below(3) as usize].name.clone(),
            weight: self.below(3),
            min_share: self.below(3),
            parameters: self.maybe(|_| ("max_share".into(), "0.50".into())).into_iter().collect(),
        });
        let pools = pools.collect();
        let costs = Costs {
            spill_rate: self.maybe(|dice| 1 + dice.time()),
            locality_penalty: self.by_level(Self::time),
            stage_delay: self.time(),
            launch_delay_us: self.time(),
            executor_warm_up: self.time(),
            executor_startup: self.time(),
            merge_delay: self.time(),
            fetch_retry: self.time(),
        };
        let offer_order = if self.flag() { OfferOrder::Fixed } else { OfferOrder::Shuffled };
        Model {
            billing: None,
            recording: None,
            replays_allocation: false,
            conf,
            costs,
            cluster: self.cluster(),
            pools,
            workload: Arc::new(self.workload()),
            offer_order,
            seed: self.size(),
        }
    }
}

#[track_caller]
pub(crate) fn assert_round_trips(model: &Model) {
    let spec = stagesim_spec::Spec { model: model.clone(), ..Default::default() };
    for text in [write_json(&spec).unwrap(), write_toml(&spec).unwrap()] {
        let scenario = read(&text);
        assert!(scenario.spec().model == *model, "{text}");
    }
}

proptest! {
    #![proptest_config(seeded(50))]

    #[test]
    fn random_models_round_trip(seed: u64) {
        assert_round_trips(&Dice(Stream::new(seed, "model", [0, 0])).model());
    }
}

#[test]
fn an_expanded_scenario_round_trips() {
    assert_round_trips(&model(EVERYTHING));
}
