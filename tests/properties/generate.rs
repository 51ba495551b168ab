//! Random scenarios from a seed. Each kind of trouble is off entirely in some of them.

use serde_json::{Value, json};
use stagesim_model::random::Stream;

pub(crate) struct Dice(Stream);

impl Dice {
    pub(crate) fn new(seed: u64) -> Self {
        Self(Stream::new(seed, "test scenario", [0, 0]))
    }

    pub(crate) fn upto(&mut self, most: u64) -> u64 {
        self.0.below(most + 1)
    }

    pub(crate) fn chance(&mut self, percent: u64) -> bool {
        self.upto(99) < percent
    }

    pub(crate) fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.0.below(items.len() as u64) as usize].clone()
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Features {
    pub locality: bool,
    pub faults: bool,
    pub caps: bool,
}

pub(crate) const HOSTS: u64 = 6;
pub(crate) const POOLS: [&str; 4] = ["a", "b", "a1", "a2"];
const MODES: [&str; 5] = ["FIFO", "FAIR", "CAPACITY", "SRW", "EDF"];

/// The first executor stays and fits any task, so every job can end.
pub(crate) fn scenario(dice: &mut Dice, features: Features) -> Value {
    let grain = dice.pick(&[1, 100, 500]);
    let racks = dice.upto(3);
    let hosts = (0..HOSTS).map(|host| match racks {
        0 => json!({ "name": format!("h{host}") }),
        _ => json!({ "name": format!("h{host}"), "rack": format!("r{}", host % racks) }),
    });
    let rdds = rdds(dice, grain, features);
    let jobs: Vec<_> = (0..=dice.upto(11)).map(|nth| job(dice, nth, rdds.len() as u64, grain)).collect();
    json!({
        "version": 1,
        "conf": conf(dice, features),
        "model": { "offer_order": dice.pick(&["fixed", "shuffled"]), "locality_penalty": { "rack_local": 200, "any": 700 } },
        "hosts": hosts.collect::<Vec<_>>(),
        "executors": (0..=dice.upto(7)).map(|nth| executor(dice, nth, grain, features)).collect::<Vec<_>>(),
        "pools": POOLS.map(|name| pool(dice, name, features)),
        "rdds": rdds,
        "jobs": jobs,
    })
}

/// Puts a hundred executors, on hosts without data, among a scenario's own.
pub(crate) fn add_bystanders(scenario: &mut Value, dice: &mut Dice) {
    for nth in 0..100 {
        let host = format!("far{}", nth / 2);
        if nth % 2 == 0 {
            scenario["hosts"].as_array_mut().unwrap().push(json!({ "name": host }));
        }
        let executors = scenario["executors"].as_array_mut().unwrap();
        let position = dice.upto(executors.len() as u64) as usize;
        executors.insert(position, json!({ "id": format!("bystander{nth}"), "host": host, "cores": 2 }));
    }
}

fn conf(dice: &mut Dice, features: Features) -> Value {
    let waits: &[&str] = if features.locality { &["0", "300ms", "1s", "3s", "20s"] } else { &["0"] };
    json!({
        "spark.scheduler.mode": if features.caps { "CAPACITY" } else { dice.pick(&MODES) },
        "spark.task.cpus": dice.pick(&[1, 1, 1, 2]),
        "spark.locality.wait": dice.pick(waits),
        "spark.locality.wait.rack": dice.pick(waits),
        "spark.locality.wait.legacyResetOnTaskLaunch": dice.chance(30),
        "spark.scheduler.revive.interval": dice.pick(&["250ms", "1s"]),
        "spark.speculation": features.faults && dice.chance(50),
        "spark.speculation.quantile": 0.5,
        "spark.speculation.multiplier": 1.2,
    })
}

fn executor(dice: &mut Dice, nth: u64, grain: u64, features: Features) -> Value {
    let joins = if dice.chance(20) { dice.upto(8000) / grain * grain } else { 0 };
    let (host, cores) = (format!("h{}", dice.upto(HOSTS - 1)), 2 + dice.upto(3));
    let mut executor = json!({ "id": nth.to_string(), "host": host, "cores": cores, "joins": joins });
    if features.faults && nth > 0 && dice.chance(30) {
        executor["leaves"] = json!(joins + grain + dice.upto(30_000) / grain * grain);
    }
    if features.faults && dice.chance(20) {
        executor["slowdown"] = json!(4);
    }
    executor
}

fn pool(dice: &mut Dice, name: &str, features: Features) -> Value {
    let mode = if features.caps { "CAPACITY" } else { dice.pick(&MODES) };
    let (weight, min_share, capacity) = (1 + dice.upto(3), dice.upto(3), dice.upto(2) as f64 / 10.0);
    let mut pool =
        json!({ "name": name, "mode": mode, "weight": weight, "min_share": min_share, "capacity": capacity });
    if name.len() > 1 {
        pool["parent"] = json!(name[..1]);
    }
    if features.caps {
        pool["max_capacity"] = json!(dice.pick(&[0.25, 0.5, 0.75, 1.0]));
    }
    pool
}

fn rdds(dice: &mut Dice, grain: u64, features: Features) -> Vec<Value> {
    let mut rdds: Vec<Value> = Vec::new();
    for nth in 0..2 + dice.upto(8) {
        let (fresh, kind) = (1 + dice.upto(30), if nth == 0 { 0 } else { dice.upto(4) });
        let mut parent = || {
            let parent = dice.pick(&rdds);
            (parent["name"].clone(), parent["partitions"].as_u64().unwrap())
        };
        let mut rdd = match kind {
            0 => json!({ "partitions": fresh }),
            1 => [parent()].map(|(name, count)| json!({ "partitions": count, "narrow": [name] }))[0].clone(),
            2 => {
                [(parent(), parent())].map(|(a, b)| json!({ "partitions": a.1 + b.1, "union": [a.0, b.0] }))[0].clone()
            }
            3 => json!({ "partitions": fresh, "shuffle": [parent().0] }),
            _ => json!({ "partitions": fresh, "shuffle": [parent().0, parent().0] }),
        };
        let partitions = 0..rdd["partitions"].as_u64().unwrap();
        rdd["name"] = json!(format!("rdd{nth}"));
        rdd["cost"] = partitions.clone().map(|_| dice.upto(3000) / grain * grain).collect();
        rdd["cache"] = json!(dice.chance(20));
        if kind == 0 && features.locality {
            let mut hosts =
                || json!((dice.upto(HOSTS)..HOSTS).take(2).map(|host| format!("h{host}")).collect::<Vec<_>>());
            rdd["locations"] = partitions.clone().map(|_| hosts()).collect();
        }
        if features.faults && dice.chance(25) {
            rdd["failures"] = partitions.map(|_| dice.pick(&[0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 4])).collect();
        }
        rdds.push(rdd);
    }
    rdds
}

fn job(dice: &mut Dice, nth: u64, rdds: u64, grain: u64) -> Value {
    let mut job = json!({
        "name": format!("job{nth}"),
        "rdd": format!("rdd{}", dice.upto(rdds - 1)),
        "at": dice.upto(8000) / grain * grain,
        "pool": dice.pick(&["a1", "a2", "b", "undeclared"]),
        "deadline": 1 + dice.upto(30_000),
    });
    if nth > 0 && dice.chance(25) {
        job["after"] = json!([format!("job{}", dice.upto(nth - 1))]);
    }
    job
}
