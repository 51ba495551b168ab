//! Executors as they came and went, and what a change of cluster means.

use serde_json::json;
use stagesim_engine::Outcome;
use stagesim_model::{Model, Ms};

use crate::writer::{Task, Writer, map, queued, result, task, two_jobs};
use crate::{assumes, busy, model, read, run};

fn lives(model: &Model) -> Vec<(Ms, Option<Ms>)> {
    model.cluster.executors.iter().map(|executor| (executor.joins, executor.leaves)).collect()
}

#[test]
fn executors_are_added_on_hosts_as_full_as_the_recorded_ones() {
    let log = read(two_jobs().text().replace("h1", "h0"));
    let model = model(&log, "executors=5");
    let hosts: Vec<&str> =
        model.cluster.executors.iter().map(|executor| &*model.cluster.hosts[executor.host].name).collect();
    assert_eq!(hosts, ["h0", "h0", "h0+1", "h0+1", "h0+2"]);
    assert_eq!(["executors=1", "executors=4", "cores=1"].map(|settings| busy(&log, settings)), [7000, 2500, 7000]);
    assert!(assumes(&log, "cores=1", "physical cores") && !assumes(&log, "", "physical cores"));
}

#[test]
fn slots_follow_a_tasks_cores() {
    let mut log = Writer::new("3.5.0", json!({"spark.task.cpus": "4"})).with(1, 4);
    log.job(&[result(0, queued(0, &[0], 4, |_, _| 1000))]);
    let log = read(log.text());
    assert_eq!((busy(&log, ""), busy(&log, "spark.task.cpus=1")), (4000, 1000));
}

#[test]
fn a_stage_keeps_its_resource_profile() {
    let mut log = Writer::on(1, 4);
    log.event(
        "ResourceProfileAdded",
        json!({"Resource Profile Id": 1, "Task Resource Requests": {"cpus": {"Amount": 2.0}}}),
    );
    log.job(&[result(0, queued(0, &[0, 0], 4, |_, _| 1000))]);
    let log = read(log.text().replace(r#""Stage Name""#, r#""Resource Profile Id":1,"Stage Name""#));
    assert_eq!((busy(&log, ""), busy(&log, "cores=8")), (2000, 1000));
}

/// One executor from the start. A second is asked for at 1 s, comes at 5 s, and is released before the second job.
pub(crate) fn elastic() -> Writer {
    let properties = json!({"spark.dynamicAllocation.enabled": "true", "spark.dynamicAllocation.minExecutors": "1",
        "spark.dynamicAllocation.executorIdleTimeout": "10s"});
    let mut log = Writer::new("4.0.0", properties).with(1, 1);
    log.add(1, 1, 5000);
    log.job(&[result(0, vec![task(0, 0, 0, 5000), task(1, 0, 5000, 5000), task(2, 1, 5000, 5000)])]);
    log.remove(1, 20_000);
    log.job(&[result(1, vec![task(0, 0, 30_000, 500)])]);
    log
}

#[test]
fn a_replay_of_dynamic_allocation_has_the_recorded_executors() {
    let log = read(elastic().text());
    assert_eq!((lives(&model(&log, "")), busy(&log, "")), (vec![(0, None), (5000, Some(20_000))], 10_500));
    assert!(assumes(&log, "spark.locality.wait=0", "come and go at their recorded times"));
}

#[test]
fn a_fixed_cluster_is_there_from_start_to_end() {
    let log = read(elastic().text());
    assert_eq!(lives(&model(&log, "spark.dynamicAllocation.enabled=false")), [(0, None); 2]);
    assert_eq!(busy(&log, "executors=3"), 5500);
}

#[test]
fn changed_allocation_is_simulated_with_the_recorded_start_up_time() {
    let log = read(elastic().text());
    assert_eq!(busy(&log, "spark.dynamicAllocation.enabled=true"), 10_500);
    // The second executor is asked for at 3 s, and runs the third task from 7 s.
    assert_eq!(busy(&log, "spark.dynamicAllocation.schedulerBacklogTimeout=3s"), 12_500);
    assert_eq!(busy(&log, "spark.dynamicAllocation.maxExecutors=1"), 15_500);
    assert_eq!(busy(&log, "spark.dynamicAllocation.minExecutors=3"), 5500);
    assert!(assumes(&log, "cores=2", "up to 2 executors, each 4 s after the request"));
}

#[test]
fn a_fixed_cluster_made_elastic_starts_executors_as_slowly_as_its_first() {
    let mut log = Writer::on(2, 1);
    log.job(&[result(0, queued(0, &[0, 1], 2, |_, _| 10_000))]);
    // They took 4 s from the application's start, and the backlog must last 1 s.
    assert_eq!(
        busy(&read(log.text()), "spark.dynamicAllocation.enabled=true spark.dynamicAllocation.minExecutors=1"),
        15_000
    );
}

/// Executor 0 dies at 2 s, between two waves of reducers. The next tries to fetch from it for 5 s.
pub(crate) fn lost_executor() -> Writer {
    let again = |task| Task { stage_attempt: 1, ..task };
    let mut maps = queued(0, &[0, 1], 2, |_, _| 1000);
    maps.push(again(task(0, 1, 7200, 1000)));
    let mut reducers =
        vec![task(0, 0, 1000, 900), task(1, 1, 1000, 1001), task(2, 0, 1900, 4000).ending("ExecutorLostFailure")];
    reducers.extend([
        task(3, 1, 2001, 5000).ending("FetchFailed"),
        again(task(0, 1, 8200, 700)),
        again(task(1, 1, 8900, 800)),
    ]);
    let mut log = Writer::on(2, 1);
    log.job(&[map(0, maps), result(1, reducers).after(&[0])]);
    log.remove(0, 5900);
    log
}

#[test]
fn a_lost_executor_takes_its_map_output_and_the_time_spent_fetching_it() {
    let log = read(lost_executor().text());
    assert_eq!((lives(&model(&log, "")), model(&log, "").costs.fetch_retry), (vec![(0, Some(2001)), (0, None)], 5000));
    let trace = run(&log, "");
    let failed = trace.tasks.iter().find(|task| task.outcome == Outcome::FetchFailed).unwrap();
    assert_eq!(failed.finish - failed.launch, 5000);
    // Without the loss: 1 s of mapping, then reducers of 0.9 s + 0.7 s beside 1.001 s + 0.8 s.
    assert_eq!(busy(&log, "executors=2"), 2801);
}

#[test]
fn a_loss_that_spark_blamed_on_the_application_counts_against_its_tasks() {
    let fails = |caused_by_app: bool| {
        let reason = format!(r#""ExecutorLostFailure","Exit Caused By App":{caused_by_app}"#);
        let log = read(lost_executor().text().replace(r#""ExecutorLostFailure""#, &reason));
        ["", "spark.task.maxFailures=1"]
            .map(|settings| run(&log, settings).jobs.iter().any(|job| job.failure.is_some()))
    };
    assert_eq!([fails(false), fails(true)], [[false, false], [false, true]]);
}

#[test]
fn executor_instances_sizes_a_fixed_cluster_and_starts_a_dynamic_one() {
    assert_eq!(model(&read(two_jobs().text()), "spark.executor.instances=3").cluster.executors.len(), 3);
    let log = read(elastic().text());
    assert!(model(&log, "spark.executor.instances=3").is_dynamic());
    assert_eq!(busy(&log, "spark.executor.instances=3"), 5500);
}

#[test]
fn a_shuffle_service_that_died_with_its_host_saves_nothing() {
    let with_service = r#""Spark Properties":{"spark.shuffle.service.enabled":"true"}"#;
    let log = read(lost_executor().text().replace(r#""Spark Properties":{}"#, with_service));
    assert_eq!(run(&log, ""), run(&read(lost_executor().text()), ""));
    assert!(model(&log, "executors=3").conf.flag(stagesim_model::Key::ShuffleService));
}

#[test]
fn an_executor_that_a_backlog_passed_by_had_stopped() {
    let mut log = Writer::on(2, 1);
    log.job(&[result(0, queued(0, &[0, 1], 2, |_, _| 1000))]);
    log.job(&[result(1, queued(3000, &[0], 4, |_, _| 1000))]);
    let log = read(log.text());
    assert_eq!((lives(&model(&log, "")), busy(&log, "")), (vec![(0, None), (0, Some(2000))], 5000));
}

#[test]
fn a_comparison_assumes_what_any_of_its_variants_does() {
    let both = "spark.dynamicAllocation.enabled=true spark.dynamicAllocation.enabled=false";
    let log = read(elastic().text());
    assert!(assumes(&log, both, "cluster manager grants") && assumes(&log, both, "all stay to the end"));
}
