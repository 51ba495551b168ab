//! Faults by rate, by host and by rack.

use stagesim_model::{Change, Model};

use crate::{HEAD, ONE_JOB, model, policies, rdd, read};

const PARTITIONS: u32 = 20_000;

fn with_tasks(faults: &str) -> Model {
    model(format!(
        "{HEAD}jobs = {{ name = 'j', rdd = 'end' }}
        rdds = [{{ name = 'in', partitions = {PARTITIONS}, cost = 30 }}, {{ name = 'end', narrow = 'in', cost = 70 }}]
        [faults]\n{faults}"
    ))
}

fn with_cluster(faults: &str) -> String {
    format!("{HEAD}[faults]\n{faults}{ONE_JOB}")
}

/// Each executor as `id joins..leaves xslowdown`.
fn lives(model: &Model) -> Vec<String> {
    let lives = model.cluster.executors.iter().map(|executor| {
        let leaves = executor.leaves.map(|at| at.to_string()).unwrap_or_default();
        format!("{} {}..{leaves} x{}", executor.id, executor.joins, executor.slowdown)
    });
    lives.collect()
}

#[test]
fn every_launch_fails_at_the_rate() {
    let model = with_tasks("task_failures = { rate = 0.2 }");
    let failed: u32 = (0..PARTITIONS).map(|partition| rdd(&model, "end").failures.at(partition)).sum();
    assert!((f64::from(failed) / f64::from(failed + PARTITIONS) - 0.2).abs() < 0.01);
    assert!(rdd(&with_tasks("task_failures = { rate = 1 }"), "end").failures.at(0) > 1000);
}

#[test]
fn a_straggler_multiplies_the_work_of_its_whole_task() {
    for straggle in ["slowdown = 5", "delay = 400"] {
        let model = with_tasks(&format!("stragglers = {{ rate = '10%', {straggle} }}"));
        let stalls = (0..PARTITIONS).map(|partition| rdd(&model, "end").stall.at(partition));
        let stalls: Vec<u64> = stalls.filter(|stall| *stall > 0).collect();
        assert!((1850..2150).contains(&stalls.len()) && stalls.iter().all(|stall| *stall == 400));
    }
}

#[test]
fn a_lost_rack_takes_its_executors_and_replacements_can_be_lost_too() {
    let losses = "losses = [{ at = 50, rack = 'rack1', replace_after = 10 }, { at = 70, host = 'host3' }]";
    let expected = ["1 0..50 x1", "2 0.. x1", "3 0..50 x1", "4 0.. x1", "1r1 60.. x1", "3r1 60..70 x1"];
    assert_eq!(lives(&model(with_cluster(losses))), expected);
}

#[test]
fn a_loss_is_a_crash_only_if_it_says_so() {
    let crashes = |faults| model(with_cluster(faults)).cluster.executors.iter().map(|e| e.crashes).collect::<Vec<_>>();
    let losses = "losses = [{ at = 5, executor = 1, crash = true, replace_after = 1 }, { at = 5, executor = 2 }]";
    assert_eq!(crashes(losses), [true, false, false, false, false]);
    assert_eq!(crashes("executor_losses = { per_hour = 2, crash = true }"), [true; 4]);
}

#[test]
fn executors_are_lost_at_the_rate() {
    let model = model(with_cluster("executor_losses = { per_hour = 2, until = '250h', replace_after = 0 }"));
    let lost = model.cluster.executors.iter().filter(|executor| executor.leaves.is_some()).count();
    assert!((1850..2150).contains(&lost));
    assert_eq!(model.cluster.executors.len(), lost + 4);
}

#[test]
fn faults_strike_the_cluster_as_it_is_after_a_resize() {
    let faults =
        "slow_hosts = { hosts = ['host2'], slowdown = 3 }\nlosses = { at = 5, executor = 1, replace_after = 1 }";
    let (scenario, two) = (read(with_cluster(faults)), [Change::Executors(2)]);
    let changed = stagesim_spec::resolve(scenario.spec(), &two, 0, &policies()).unwrap();
    assert_eq!(lives(&changed), ["1 0..5 x1", "2 0.. x3", "1r1 6.. x1"]);
    assert_eq!(scenario.checked(0, &two, &policies()), Ok(changed));
}
