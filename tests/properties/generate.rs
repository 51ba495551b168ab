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

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Features {
    pub locality: bool,
    pub faults: bool,
    pub caps: bool,
    pub dynamic: bool,
    pub exclusion: bool,
    /// Spark refuses them under dynamic allocation, so that rules them out.
    pub barriers: bool,
    pub gpus: bool,
    pub cancellation: bool,
}

impl Features {
    pub(crate) fn draw(dice: &mut Dice) -> Self {
        let [locality, faults, caps, dynamic, exclusion, barriers, gpus, cancellation] =
            [80, 50, 20, 25, 30, 25, 20, 25].map(|percent| dice.chance(percent));
        Self { locality, faults, caps, dynamic, exclusion, barriers: barriers && !dynamic, gpus, cancellation }
    }
}

pub(crate) const HOSTS: u64 = 6;
pub(crate) const POOLS: [&str; 4] = ["a", "b", "a1", "a2"];
const MODES: [&str; 5] = ["FIFO", "FAIR", "CAPACITY", "SRW", "EDF"];

/// The first executor stays and fits any task, so only Spark's own hangs can keep a job from ending.
pub(crate) fn scenario(dice: &mut Dice, features: Features) -> Value {
    let grain = dice.pick(&[1, 100, 500]);
    let racks = dice.upto(3);
    let hosts = (0..HOSTS).map(|host| match racks {
        0 => json!({ "name": format!("h{host}") }),
        _ => json!({ "name": format!("h{host}"), "rack": format!("r{}", host % racks) }),
    });
    let rdds = rdds(dice, grain, features);
    let jobs: Vec<_> = (0..=dice.upto(11)).map(|nth| job(dice, nth, rdds.len() as u64, grain, features)).collect();
    let cancellations = (0..if features.cancellation { 3 } else { 0 }).map(|_| {
        let at = dice.upto(12_000) / grain * grain;
        match dice.chance(70) {
            true => json!({ "at": at, "job": dice.pick(&jobs)["name"] }),
            false => json!({ "at": at, "group": dice.pick(&jobs)["group"], "future": dice.chance(50) }),
        }
    });
    let cancellations: Vec<_> = cancellations.collect();
    json!({
        "version": 1,
        "conf": conf(dice, features),
        "model": { "offer_order": dice.pick(&["fixed", "shuffled"]), "locality_penalty": { "rack_local": 200, "any": 700 } },
        "hosts": hosts.collect::<Vec<_>>(),
        "executors": (0..=dice.upto(7)).map(|nth| executor(dice, nth, grain, features)).collect::<Vec<_>>(),
        "pools": POOLS.map(|name| pool(dice, name, features)),
        "rdds": rdds,
        "jobs": jobs,
        "cancellations": cancellations,
    })
}

/// Gives most RDDs demands, and the hosts and executors too little for them.
pub(crate) fn add_demands(scenario: &mut Value, dice: &mut Dice) {
    scenario["conf"]["spark.executor.memory"] = json!(dice.pick(&["500m", "1g", "4g"]));
    for host in scenario["hosts"].as_array_mut().unwrap() {
        host["capacity"] = json!({ "cores": 1 + dice.upto(2), "disk": "100MB/s", "network": "50MB/s" });
    }
    for rdd in scenario["rdds"].as_array_mut().unwrap() {
        let [disk, network, memory, cached] = [(); 4].map(|()| dice.upto(1) * dice.upto(200 << 20));
        rdd["records"] = json!(dice.upto(1) * 1000);
        rdd["cache"] = json!(dice.chance(40));
        if dice.chance(80) {
            rdd["demands"] = json!({
                "cpu": dice.pick(&[0.0, 0.3, 1.0, 1.5]),
                "gc": dice.pick(&[0.0, 0.1]),
                "disk_bytes": disk,
                "network_bytes": network,
                "memory_bytes": memory,
                "cached_bytes": cached,
                "storage": dice.pick(&["MEMORY_ONLY", "MEMORY_ONLY", "MEMORY_AND_DISK", "DISK_ONLY"]),
            });
        }
    }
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
    let mut conf = json!({
        "spark.scheduler.mode": if features.caps { "CAPACITY" } else { dice.pick(&MODES) },
        "spark.task.cpus": dice.pick(&[1.0, 1.0, 1.0, 2.0, 0.75]),
        "spark.locality.wait": dice.pick(waits),
        "spark.locality.wait.rack": dice.pick(waits),
        "spark.locality.wait.legacyResetOnTaskLaunch": dice.chance(30),
        "spark.scheduler.revive.interval": dice.pick(&["250ms", "1s"]),
        "spark.speculation": features.faults && dice.chance(50),
        "spark.speculation.quantile": 0.5,
        "spark.speculation.multiplier": 1.2,
        "spark.excludeOnFailure.enabled": features.exclusion,
        "spark.excludeOnFailure.timeout": dice.pick(&["5s", "1h"]),
        "spark.excludeOnFailure.stage.maxFailedTasksPerExecutor": 1 + dice.upto(1),
        "spark.scheduler.excludeOnFailure.unschedulableTaskSetTimeout": "5s",
        "spark.scheduler.barrier.maxConcurrentTasksCheck.maxFailures": 2,
    });
    if features.dynamic {
        conf["spark.dynamicAllocation.enabled"] = json!(true);
        conf["spark.dynamicAllocation.minExecutors"] = json!(dice.upto(1));
        conf["spark.dynamicAllocation.maxExecutors"] = json!(1 + dice.upto(7));
        conf["spark.dynamicAllocation.executorIdleTimeout"] = json!(dice.pick(&["1s", "5s"]));
        conf["spark.dynamicAllocation.cachedExecutorIdleTimeout"] = json!(dice.pick(&["2s", "60s"]));
        conf["spark.shuffle.service.enabled"] = json!(dice.chance(50));
    }
    if features.gpus {
        conf["spark.executor.resource.gpu.amount"] = json!(1 + dice.upto(1));
        conf["spark.task.resource.gpu.amount"] = json!(dice.pick(&[0.5, 1.0]));
    }
    conf
}

fn executor(dice: &mut Dice, nth: u64, grain: u64, features: Features) -> Value {
    let joins = if dice.chance(20) { dice.upto(8000) / grain * grain } else { 0 };
    let (host, cores) = (format!("h{}", dice.upto(HOSTS - 1)), 2 + dice.upto(3));
    let mut executor = json!({ "id": nth.to_string(), "host": host, "cores": cores, "joins": joins });
    if features.faults && nth > 0 && dice.chance(30) {
        let goes = dice.pick(&["leaves", "leaves", "crashes"]);
        executor[goes] = json!(joins + grain + dice.upto(30_000) / grain * grain);
        executor["drains"] = json!(goes == "leaves" && dice.chance(40));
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
        let is_barrier = features.barriers && dice.chance(30);
        let (fresh, kind) = (1 + dice.upto(if is_barrier { 3 } else { 30 }), if nth == 0 { 0 } else { dice.upto(4) });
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
        rdd["barrier"] = json!(is_barrier && !matches!(kind, 1 | 2));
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

fn job(dice: &mut Dice, nth: u64, rdds: u64, grain: u64, features: Features) -> Value {
    let mut job = json!({
        "name": format!("job{nth}"),
        "rdd": format!("rdd{}", dice.upto(rdds - 1)),
        "at": dice.upto(8000) / grain * grain,
        "pool": dice.pick(&["a1", "a2", "b", "undeclared"]),
        "group": dice.pick(&["g1", "g2", "g3"]),
        "deadline": 1 + dice.upto(30_000),
    });
    if nth > 0 && dice.chance(25) {
        job["after"] = json!([format!("job{}", dice.upto(nth - 1))]);
    }
    if features.cancellation && dice.chance(20) {
        job["timeout"] = json!(grain + dice.upto(10_000) / grain * grain);
    }
    job
}
