//! Random clusters under each manager, with random applications that are mostly too many for them.

use serde_json::{Value, json};
use stagesim_engine::{Catalogue, Policies};
use stagesim_model::shared::*;
use stagesim_model::{Capacity, Change};
use stagesim_spec::shared::{ApplicationSpec, SharedSpec};

use crate::generate::{self, Dice, Features};

const GB: u64 = 1 << 30;
const QUEUES: [&str; 3] = ["etl", "bi", "adhoc"];

pub(super) fn application(name: String, scenario: &Value) -> ApplicationSpec {
    let read =
        stagesim_input::Scenario::from_bytes(&name, scenario.to_string().as_bytes(), Policies::default().infos());
    ApplicationSpec::new(name, String::new(), read.unwrap_or_else(|errors| panic!("{errors}")).spec().clone())
}

pub(super) fn scenario(dice: &mut Dice, demands: bool) -> Value {
    let features = Features::draw(dice);
    // A barrier stage that faults or caps leave without a place is retried a million times before the run counts as stuck.
    let features = Features { barriers: features.barriers && !features.faults && !features.caps, ..features };
    let mut scenario = generate::scenario(dice, features);
    scenario["model"]["executor_startup"] = json!(dice.pick(&[0, 0, 700, 4000]));
    if demands {
        generate::add_demands(&mut scenario, dice);
    }
    scenario
}

pub(super) fn shared(seed: u64) -> SharedSpec {
    let dice = &mut Dice::new(seed);
    let (cluster, demands, drivers) = (cluster(dice), dice.chance(30), dice.pick(&[0, 50, 100]));
    let applications = (0..2 + dice.upto(6) as usize).map(|nth| {
        let has_demands = demands && dice.chance(70);
        let own = application(format!("app{nth}"), &scenario(dice, has_demands));
        let conf = |key: &str, value: &str| Change::Conf { key: key.into(), value: value.into() };
        let mut settings = Vec::new();
        if dice.chance(drivers) {
            settings.extend([
                conf("spark.submit.deployMode", "cluster"),
                conf("spark.driver.cores", dice.pick(&["1", "4"])),
            ]);
        }
        ApplicationSpec {
            settings,
            queue: Some(if dice.chance(3) { "nowhere" } else { dice.pick(&QUEUES) }.into()),
            user: Some(dice.pick(&["ann", "bob"]).into()),
            at: dice.upto(1) * dice.upto(40) * 1000,
            after: (0..nth).filter(|_| dice.chance(10)).collect(),
            gap: dice.upto(1) * 500,
            ..own
        }
    });
    SharedSpec { applications: applications.collect(), cluster, ..SharedSpec::default() }
}

fn cluster(dice: &mut Dice) -> SharedCluster {
    let (comes_and_goes, capacity) =
        (dice.chance(40), Capacity { cores: Some(3), disk: Some(80 << 20), network: None });
    let hosts = (0..=dice.upto(4)).map(|nth| {
        let host = SharedHost::new(format!("host{nth}"), dice.pick(&[4, 6, 8, 16]), Some(dice.pick(&[8, 16, 32]) * GB));
        let joins = if comes_and_goes && dice.chance(30) { dice.upto(20) * 1000 } else { 0 };
        let leaves = (comes_and_goes && dice.chance(60)).then(|| joins + 1000 + dice.upto(60) * 500);
        SharedHost { joins, leaves, capacity: if dice.chance(50) { capacity } else { host.capacity }, ..host }
    });
    let hosts = hosts.collect();
    let autoscaler = dice.chance(25).then(|| Autoscaler {
        min_hosts: dice.upto(1) as u32,
        max_hosts: 6,
        startup: dice.pick(&[0, 5000]),
        idle_timeout: dice.pick(&[1000, 30_000]),
    });
    let manager = match dice.upto(2) {
        0 => {
            Manager::Standalone(Standalone { default_cores: dice.pick(&[None, Some(8)]), spread_out: dice.chance(70) })
        }
        1 => Manager::Yarn(yarn(dice)),
        _ => {
            let quota = |name: &str| Namespace {
                name: name.into(),
                cores: dice.pick(&[None, Some(6.0), Some(12.0)]),
                memory: dice.pick(&[None, Some(12 * GB)]),
                pods: dice.pick(&[None, None, Some(3)]),
            };
            let namespaces = QUEUES.map(quota).into();
            Manager::Kubernetes(Kubernetes {
                namespaces,
                scoring: dice.pick(&[Scoring::LeastAllocated, Scoring::MostAllocated]),
            })
        }
    };
    SharedCluster { hosts, manager, autoscaler }
}

/// `etl` and `bi` are under `prod`, beside `adhoc`.
fn yarn(dice: &mut Dice) -> Yarn {
    let mut queue = |name: &str, parent, capacity: f64| Queue {
        capacity: QueueSize::Percent(capacity),
        maximum: QueueSize::Percent(dice.pick(&[capacity, 80.0, 100.0])),
        user_limit_factor: dice.pick(&[Some(1.0), Some(4.0), None]),
        application_master_share: dice.pick(&[0.1, 0.5, 1.0]),
        ordering: dice.pick(&[OrderingPolicy::Fifo, OrderingPolicy::Fair]),
        ..Queue::new(name.into(), Some(QueueId(parent)))
    };
    let root = Queue::new(Yarn::ROOT_NAME.into(), None);
    let queues =
        vec![root, queue("prod", 0, 70.0), queue("adhoc", 0, 30.0), queue("etl", 1, 60.0), queue("bi", 1, 40.0)];
    let preemption =
        Preemption { interval: 1000, wait_before_kill: 2000, natural_termination_factor: 1.0, ..Preemption::default() };
    Yarn {
        queues: queues.into(),
        calculator: dice.pick(&[Calculator::Memory, Calculator::Dominant]),
        preemption: dice.chance(60).then_some(preemption),
        ..Yarn::default()
    }
}
