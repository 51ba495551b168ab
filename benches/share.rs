//! `cargo bench --bench share`: 1,000 applications and ten million tasks on one cluster, against their solo runs.
//!
//! It prints the table of docs/performance.md. Times are the process's CPU time, so it needs Linux.

use std::error::Error;
use std::hint::black_box;

use serde_json::json;
use stagesim_engine::{Catalogue, Options, Policies, simulate};
use stagesim_input::Scenario;
use stagesim_model::shared::{Calculator, Kubernetes, Manager, Preemption, Queue, QueueSize, SharedCluster, Yarn};
use stagesim_spec::shared::{ApplicationSpec, SharedSpec};
use stagesim_spec::{resolve, resolve_shared};
use stagesim_study::share::{Detail, Sharing, Status};

type Outcome<T> = Result<T, Box<dyn Error>>;

const APPLICATIONS: u64 = 1_000;
/// An application keeps 80 cores busy for four or five minutes, so this fills the cluster, with queues at times.
const ARRIVAL_MS: u64 = 6_500;
const QUEUES: [&str; 2] = ["etl", "adhoc"];
/// The contenders take turns, so that a busy spell of the machine hits all alike. Each figure is the best.
const ROUNDS: u32 = 2;

fn main() -> Outcome<()> {
    let policies = Policies::default();
    let applications: Vec<_> = (0..APPLICATIONS).map(|nth| application(nth, &policies)).collect::<Outcome<_>>()?;
    let managers = [
        ("Standalone", Manager::default()),
        ("Kubernetes", Manager::Kubernetes(Kubernetes::default())),
        ("YARN", Manager::Yarn(yarn(None))),
        ("YARN with preemption", Manager::Yarn(yarn(Some(Preemption::default())))),
    ];
    let sharing = Sharing { policies: &policies, threads: Some(1), cancel: None };
    println!("| Manager | Tasks | Waited | Solo runs | Together | With slowdowns |\n|---|---|---|---|---|---|");
    for (name, manager) in managers {
        let cluster = SharedCluster { manager, ..SharedCluster::uniform(200, 16, Some(64 << 30)) };
        let spec = SharedSpec { cluster, applications: applications.clone(), ..SharedSpec::default() };
        let share =
            |detail| Ok(sharing.run(resolve_shared(&spec, 0, policies.infos(), None)?, detail, &mut |_, _| {})?);
        let (mut best, mut tasks, mut waited) = ([f64::MAX; 3], 0, 0);
        for _ in 0..ROUNDS {
            let (solo, ()) = timed(|| solo_runs(&applications, &policies))?;
            let ((together, _), (with_slowdowns, run)) =
                (timed(|| share(Detail::CHEAP))?, timed(|| share(Detail::FULL))?);
            if run.applications.iter().any(|application| application.status != Status::Ok) {
                return Err(format!("some application did not finish under {name}").into());
            }
            tasks = run.applications.iter().map(|application| application.tasks).sum();
            waited = run.applications.iter().filter(|application| application.wait + application.short > 0).count();
            best = [best[0].min(solo), best[1].min(together), best[2].min(with_slowdowns)];
        }
        let [together, with_slowdowns] = [best[1], best[2]].map(|time| format!("{time:.1} s, {:.1}×", time / best[0]));
        println!("| {name} | {tasks} | {waited} | {:.1} s | {together} | {with_slowdowns} |", best[0]);
    }
    let status = std::fs::read_to_string("/proc/self/status")?;
    println!("{}", status.lines().find(|line| line.starts_with("VmHWM")).unwrap_or_default());
    Ok(())
}

/// Three stages of 10,000 tasks in all, on 20 executors. Every other one has dynamic allocation.
fn application(nth: u64, policies: &Policies) -> Outcome<ApplicationSpec> {
    let cost =
        |stage: u64, tasks: u64| Vec::from_iter((0..tasks).map(|task| 500 + (task * 7919 + nth * 31 + stage) % 3001));
    let scenario = json!({
        "version": 1,
        "conf": { "spark.dynamicAllocation.enabled": nth % 2 == 1, "spark.shuffle.service.enabled": true },
        "model": { "executor_startup": 3000 },
        "cluster": { "executors": 20, "cores": 4 },
        "rdds": [
            { "name": "scan", "partitions": 6000, "cost": cost(0, 6000) },
            { "name": "join", "partitions": 3000, "cost": cost(1, 3000), "shuffle": ["scan"] },
            { "name": "sum", "partitions": 1000, "cost": cost(2, 1000), "shuffle": ["join"] },
        ],
        "jobs": [{ "name": "job", "rdd": "sum" }],
    });
    let read = Scenario::from_bytes("bench", scenario.to_string().as_bytes(), policies.infos());
    let spec = read.map_err(|errors| errors.to_string())?.spec().clone();
    Ok(ApplicationSpec {
        // Ten come at once.
        at: nth / 10 * 10 * ARRIVAL_MS,
        queue: Some(QUEUES[usize::from(nth.is_multiple_of(3))].into()),
        ..ApplicationSpec::new(format!("application{nth}"), String::new(), spec)
    })
}

fn yarn(preemption: Option<Preemption>) -> Yarn {
    let queue = |name: &str| Queue {
        capacity: QueueSize::Percent(50.0),
        user_limit_factor: None,
        ..Queue::new(name.into(), Some(Yarn::ROOT))
    };
    let queues = [Queue::new(Yarn::ROOT_NAME.into(), None)].into_iter().chain(QUEUES.map(queue)).collect();
    Yarn { queues, preemption, calculator: Calculator::Dominant, ..Yarn::default() }
}

/// The engine alone, with no metric.
fn solo_runs(applications: &[ApplicationSpec], policies: &Policies) -> Outcome<()> {
    for ApplicationSpec { spec, .. } in applications {
        black_box(simulate(&resolve(spec, &[], spec.seed(), policies.infos())?, policies, Options::default())?);
    }
    Ok(())
}

/// In seconds, of all threads.
fn timed<T>(work: impl FnOnce() -> Outcome<T>) -> Outcome<(f64, T)> {
    const TICKS_A_SECOND: f64 = 100.0;
    let ticks = || -> Outcome<f64> {
        let stat = std::fs::read_to_string("/proc/self/stat")?;
        let user_and_system = stat.rsplit(')').next().unwrap_or_default().split_whitespace().skip(11).take(2);
        Ok(user_and_system.map(str::parse::<f64>).sum::<Result<f64, _>>()?)
    };
    let (before, result) = (ticks()?, work()?);
    Ok(((ticks()? - before) / TICKS_A_SECOND, result))
}
