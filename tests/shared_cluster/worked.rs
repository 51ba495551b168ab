//! Small clusters whose every instant can be worked out by hand.

use serde_json::{Value, json};
use stagesim_engine::{Catalogue, Ending, Outcome, Policies};
use stagesim_model::shared::*;
use stagesim_model::{HostId, Ms, Prices};
use stagesim_spec::resolve_shared;
use stagesim_spec::shared::{ApplicationSpec, Deadline, SharedSpec};
use stagesim_study::share::{SharedRun, Status};

use crate::{GB, conf, run, share};

const FIRST: AppId = AppId(0);
const SECOND: AppId = AppId(1);
const THIRD: AppId = AppId(2);
const IN_CLUSTER: (&str, &str) = ("spark.submit.deployMode", "cluster");

/// One job of tasks that take ten seconds, on executors of two cores.
fn scenario(executors: u32, tasks: u32) -> Value {
    json!({
        "version": 1,
        "cluster": { "executors": executors, "cores": 2 },
        "rdds": [{ "name": "work", "partitions": tasks, "cost": 10_000 }],
        "jobs": [{ "name": "job", "rdd": "work" }],
    })
}

fn of(name: &str, at: Ms, scenario: &Value) -> ApplicationSpec {
    let read = stagesim_input::Scenario::from_bytes(name, scenario.to_string().as_bytes(), Policies::default().infos());
    let spec = read.unwrap_or_else(|errors| panic!("{errors}")).spec().clone();
    ApplicationSpec { at, ..ApplicationSpec::new(name.into(), String::new(), spec) }
}

fn plain(name: &str, at: Ms, executors: u32, tasks: u32) -> ApplicationSpec {
    of(name, at, &scenario(executors, tasks))
}

fn hosts(count: u32, cores: u32) -> SharedCluster {
    SharedCluster::uniform(count, cores, Some(16 * GB))
}

fn finishes(run: &SharedRun) -> Vec<Option<Ms>> {
    run.applications.iter().map(|application| application.finish).collect()
}

fn why(run: &SharedRun, application: AppId) -> &str {
    &run.applications[application].why.as_ref().unwrap().cause
}

#[test]
fn the_second_waits_for_the_first_which_is_named() {
    let deadline = Some(Deadline::Within(20_000));
    let applications = vec![plain("a", 0, 2, 8), plain("b", 5000, 2, 4)];
    let run = run(&SharedSpec {
        cluster: hosts(1, 4),
        applications: applications.into_iter().map(|it| ApplicationSpec { deadline, ..it }).collect(),
        prices: Some(Prices::Rates { core: 360.0, gb: 0.0 }),
        ..SharedSpec::default()
    });
    let [a, b] = [FIRST, SECOND].map(|id| &run.applications[id]);
    assert_eq!(finishes(&run), [Some(20_000), Some(30_000)]);
    assert_eq!((b.wait, b.short, b.alone, b.slowdown()), (15_000, 0, Some(10_000), Some(2.5)));
    assert_eq!((a.met_deadline(), b.met_deadline()), (Some(true), Some(false)));
    assert_eq!((a.core_ms, a.cost, b.cost, run.cost()), (80_000.0, Some(8.0), Some(4.0), Some(12.0)));
    let holders: Vec<_> = run.holders(SECOND).iter().map(|it| (it.application, it.mean_cores)).collect();
    assert_eq!(holders, [(FIRST, 4.0)]);
    assert!(run.wait_causes(SECOND)[0].words.starts_with("no host has room for an executor of 2 cores"));
    assert_eq!(run.cores_by_application()[SECOND], [(20_000, 4.0), (30_000, 0.0)]);
    assert_eq!(run.cores_by_queue()["default"], [(0, 4.0), (30_000, 0.0)]);
    assert_eq!((run.utilization(), run.host_ms()), (Some(1.0), 30_000.0));
}

#[test]
fn a_partial_grant_is_filled_later_by_an_executor_that_must_start_and_warm_up() {
    let mut second = scenario(2, 6);
    second["model"] = json!({ "executor_startup": 1000, "executor_warm_up": 500 });
    let run = share(hosts(1, 4), [plain("a", 0, 1, 2), of("b", 0, &second)]);
    // Its first executor does two waves by 21.5 s. The second is granted at 10 s, and does one from 11.5 s.
    assert_eq!(finishes(&run), [Some(10_000), Some(21_500)]);
    assert_eq!((run.applications[SECOND].wait, run.applications[SECOND].short), (0, 10_000));
}

#[test]
fn each_further_copy_of_an_application_has_draws_of_its_own() {
    let mut drawn = scenario(1, 2);
    drawn["rdds"][0]["cost"] = json!({ "dist": "lognormal", "median": "10s", "sigma": 0.5 });
    let ends = finishes(&share(hosts(2, 4), ["a", "b#1", "b#2", "b#3"].map(|name| of(name, 0, &drawn))));
    assert!(ends[0] == ends[1] && ends[1] != ends[2] && ends[2] != ends[3], "{ends:?}");
}

#[test]
fn cores_max_leaves_room_for_the_next() {
    let mut limited = scenario(4, 4);
    limited["conf"] = json!({ "spark.cores.max": 2 });
    let run = share(hosts(1, 4), [of("a", 0, &limited), plain("b", 0, 1, 2)]);
    assert_eq!(finishes(&run), [Some(20_000), Some(10_000)]);
    assert_eq!(run.applications[FIRST].short, 0);
}

#[test]
fn dynamic_allocation_gives_an_idle_executor_to_the_next() {
    let mut elastic = scenario(2, 4);
    elastic["rdds"][0]["cost"] = json!([60_000, 1000, 1000, 1000]);
    elastic["conf"] = json!({
        "spark.dynamicAllocation.enabled": true,
        "spark.dynamicAllocation.initialExecutors": 2,
        "spark.dynamicAllocation.executorIdleTimeout": "5s",
    });
    let run = share(hosts(1, 4), [of("a", 0, &elastic), plain("b", 100, 1, 2)]);
    assert_eq!(finishes(&run), [Some(60_000), Some(16_000)]);
}

#[test]
fn a_follower_comes_after_failed_jobs_but_not_after_an_application_that_never_starts() {
    let mut failing = scenario(1, 1);
    failing["rdds"][0]["failures"] = json!([4]);
    let huge = ApplicationSpec { settings: conf(&[("spark.executor.memory", "64g")]), ..plain("huge", 0, 1, 1) };
    let after = |name, before: usize| ApplicationSpec { after: vec![before], gap: 2000, ..plain(name, 0, 1, 1) };
    let run = share(hosts(1, 4), [of("a", 0, &failing), huge, after("c", 0), after("d", 1), after("e", 3)]);
    let statuses: Vec<Status> = run.applications.iter().map(|application| application.status).collect();
    use Status::*;
    assert_eq!(statuses, [JobsFailed, NeverStarted, Ok, NotSubmitted, NotSubmitted]);
    assert_eq!(finishes(&run), [Some(40_000), None, Some(52_000), None, None]);
    assert!(why(&run, SECOND).starts_with("no host is large enough for an executor of 2 cores and 64"));
    assert!(why(&run, AppId(4)).contains("comes after `d`"));
}

#[test]
fn applications_that_come_after_each_other_are_refused() {
    let after = |name, before: usize| ApplicationSpec { after: vec![before], ..plain(name, 0, 1, 1) };
    let spec =
        SharedSpec { cluster: hosts(1, 4), applications: vec![after("a", 1), after("b", 0)], ..SharedSpec::default() };
    assert!(resolve_shared(&spec, 0, &[], None).unwrap_err().cause.contains("in a circle"));
}

#[test]
fn drivers_that_fill_the_cluster_are_reported_and_an_earlier_application_keeps_its_result() {
    let in_cluster = |name| ApplicationSpec { settings: conf(&[IN_CLUSTER]), ..plain(name, 1000, 1, 1) };
    let run = share(hosts(1, 4), [plain("a", 0, 2, 4), in_cluster("b"), in_cluster("c"), in_cluster("d")]);
    assert_eq!(finishes(&run), [Some(10_000), None, None, None]);
    assert!(matches!(run.trace.applications[THIRD].ending, Ending::Deadlocked(_)));
    assert!(why(&run, THIRD).contains("3 drivers that all wait for executors (`b`, `c`, `d`)"), "{}", why(&run, THIRD));
}

#[test]
fn preempted_tasks_are_no_failures() {
    let queue = |name: &str| Queue {
        capacity: QueueSize::Percent(50.0),
        user_limit_factor: None,
        ..Queue::new(name.into(), Some(Yarn::ROOT))
    };
    let eager = Preemption {
        interval: 1000,
        wait_before_kill: 1000,
        total_per_round: 1.0,
        natural_termination_factor: 1.0,
        ..Preemption::default()
    };
    let queues = vec![Queue::new("root".into(), None), queue("a"), queue("b")].into();
    let cluster = SharedCluster {
        manager: Manager::Yarn(Yarn { queues, preemption: Some(eager), ..Yarn::default() }),
        ..hosts(1, 32)
    };
    let in_queue = |name: &str, at, executors| ApplicationSpec {
        queue: Some(name.into()),
        settings: conf(&[("spark.task.maxFailures", "1")]),
        ..plain(name, at, executors, 2 * executors)
    };
    // An application master takes 1 GB and an executor 2, so the first leaves room for the second's master alone.
    let run = share(cluster, [in_queue("a", 0, 7), in_queue("b", 1000, 2)]);
    let first = &run.applications[FIRST];
    let lost = first.trace.as_ref().unwrap().tasks.iter().filter(|task| task.outcome == Outcome::Lost).count();
    assert_eq!((first.status, first.preempted, lost, first.finish), (Status::Ok, 2, 4, Some(20_000)));
    assert!(run.applications[SECOND].finish < Some(15_000));
}

#[test]
fn a_host_that_leaves_takes_tasks_and_map_output_and_one_that_joins_replaces_it() {
    let mut cluster = hosts(2, 2);
    (cluster.hosts[HostId(0)].leaves, cluster.hosts[HostId(1)].joins) = (Some(15_000), 17_000);
    let mut two_stages = scenario(1, 2);
    two_stages["rdds"]
        .as_array_mut()
        .unwrap()
        .push(json!({ "name": "sum", "partitions": 1, "cost": 10_000, "shuffle": ["work"] }));
    two_stages["jobs"][0]["rdd"] = json!("sum");
    let run = share(cluster.clone(), [of("a", 0, &two_stages)]);
    // The reducer fails to fetch after 1 ms, and the map stage is submitted again 200 ms later.
    assert_eq!((finishes(&run), run.applications[FIRST].wait), (vec![Some(37_201)], 2000));

    cluster.hosts.iter_mut().for_each(|host| host.cores = 3);
    let run = share(cluster, [ApplicationSpec { settings: conf(&[IN_CLUSTER]), ..of("a", 0, &two_stages) }]);
    assert_eq!(run.applications[FIRST].status, Status::NeverFinished);
    assert!(why(&run, FIRST).contains("its driver was taken off host `host1`"));
}

#[test]
fn an_autoscaler_adds_a_host_after_its_start_up() {
    let autoscaler = Some(Autoscaler { min_hosts: 1, max_hosts: 2, startup: 4000, idle_timeout: 1000 });
    let run = share(SharedCluster { autoscaler, ..hosts(1, 2) }, [plain("a", 0, 1, 6), plain("b", 1000, 1, 2)]);
    assert_eq!(finishes(&run), [Some(30_000), Some(15_000)]);
    assert_eq!((run.hosts(), run.host_ms()), (vec![(0, 1.0), (5000, 2.0), (16_000, 1.0)], 45_000.0));
    assert!(run.wait_causes(SECOND)[0].words.starts_with("hosts are starting"));
}

#[test]
fn tasks_of_two_applications_share_the_cores_of_their_host() {
    let mut computing = scenario(1, 2);
    computing["rdds"][0]["demands"] = json!({ "cpu": 1 });
    let mut cluster = hosts(1, 4);
    cluster.hosts[HostId(0)].capacity.cores = Some(2);
    let run = share(cluster, [of("a", 0, &computing), of("b", 4000, &computing)]);
    // The first has 6 s left when the second comes. Both go at half speed for 12 s, and then the second has 4 s left.
    assert_eq!(finishes(&run), [Some(16_000), Some(20_000)]);
    assert_eq!(run.applications[SECOND].slowdown(), Some(1.6));
}

#[test]
fn a_receiver_that_holds_the_only_cores_granted_is_reported_at_once() {
    let mut streaming = scenario(2, 2);
    streaming["rdds"]
        .as_array_mut()
        .unwrap()
        .push(json!({ "name": "stream", "partitions": 2, "cost": stagesim_model::limits::ENDLESS }));
    streaming["jobs"] =
        json!([{ "name": "receive", "rdd": "stream", "endless": true }, { "name": "batch", "rdd": "work" }]);
    let run = share(hosts(1, 2), [of("a", 0, &streaming), plain("b", 1000, 1, 2)]);
    assert!(why(&run, FIRST).contains("holds all 2 cores"), "{}", why(&run, FIRST));
    assert_eq!(finishes(&run), [None, Some(11_000)]);
}
