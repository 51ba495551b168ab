//! Stages, shuffles, caches and failed jobs.

use serde_json::json;
use stagesim_engine::{Options, Outcome, Policies, simulate};
use stagesim_model::{JobIndex, Locality};
use stagesim_spec::{Spec, strip_names};

use crate::writer::{Stage, Writer, map, queued, result, task, two_jobs};
use crate::{busy, locality, model, read, run, stage};

#[test]
fn a_skipped_stage_is_the_shuffle_that_an_earlier_job_wrote() {
    let log = read(two_jobs().text());
    let model = model(&log, "");
    assert_eq!(model.workload.shuffles.len(), 1);
    assert_eq!(stage(&model, 3).parents.last(), stage(&model, 1).parents.last());
    // On one core: 8 s of scanning, once, then 4 x 0.5 s and 4 x 1 s.
    assert_eq!(busy(&log, "executors=1 cores=1"), 14_000);
}

#[test]
fn a_stage_that_two_running_jobs_share_runs_once() {
    let shared = map(0, queued(0, &[0, 0], 2, |_, _| 1000));
    let mut log = Writer::on(1, 2);
    log.job(&[shared.clone(), result(1, vec![task(0, 0, 1000, 300)]).after(&[0])]);
    log.job_between(
        100,
        1500,
        "JobSucceeded",
        json!({}),
        &[shared.skipped_as(0), result(2, vec![task(0, 0, 1000, 500)]).after(&[0])],
    );
    let log = read(log.text());
    assert_eq!((run(&log, "").tasks.len(), busy(&log, "")), (4, 1500));
}

#[test]
fn the_drivers_time_around_stages_is_kept() {
    let stages = [map(0, vec![task(0, 0, 40, 1000)]), result(1, vec![task(0, 0, 1100, 1000)]).after(&[0])];
    let mut log = Writer::on(1, 1);
    log.job_between(0, 2125, "JobSucceeded", json!({}), &stages);
    let log = read(log.text());
    let model = model(&log, "");
    assert_eq!([0, 1].map(|id| stage(&model, id).stage_delay), [Some(40), Some(60)]);
    assert_eq!((model.workload.jobs[JobIndex(0)].wrap_up, busy(&log, "")), (25, 2125));
}

#[test]
fn a_job_without_stages_takes_its_recorded_time() {
    let mut log = Writer::on(1, 1);
    log.job_between(0, 7, "JobSucceeded", json!({}), &[]);
    assert_eq!(busy(&read(log.text()), ""), 7);
}

/// Caches 4 partitions in 1 s each, and then reads them in 0.1 s each.
pub(crate) fn iterations() -> Writer {
    iterations_on([0, 1])
}

fn iterations_on(readers: [u32; 2]) -> Writer {
    let mut log = Writer::on(2, 1);
    log.job(&[Stage { rdds: vec![(1, false), (2, true)], ..result(0, queued(0, &[0, 1], 4, |_, _| 1000)) }]);
    log.job(&[Stage {
        rdds: vec![(1, false), (2, true), (3, false)],
        ..result(1, queued(2000, &readers, 4, |_, _| 100))
    }]);
    log
}

#[test]
fn a_cache_is_read_where_the_simulation_put_it() {
    let log = read(iterations().text());
    assert_eq!(model(&log, "").workload.rdds.iter().filter(|rdd| rdd.cache).count(), 1);
    let trace = run(&log, "executors=4");
    let (filling, reading) = trace.tasks.split_at(4);
    for task in reading {
        let filled = filling.iter().find(|other| other.partition == task.partition).unwrap();
        assert_eq!(
            (task.executor, task.locality, task.finish - task.launch),
            (filled.executor, Locality::ProcessLocal, 100)
        );
    }
}

#[test]
fn tasks_that_ran_away_from_their_cached_partitions_show_an_eviction() {
    let placed = |order| {
        let model = model(&read(iterations_on(order).text()), "");
        model.workload.rdds.iter().any(|rdd| !rdd.locations.is_empty())
    };
    assert_eq!([placed([0, 1]), placed([1, 0])], [false, true]);
}

/// A task that fails once; one that fails until its job does; and a job that is cancelled before its second stage.
pub(crate) fn failing() -> Writer {
    let failure = |launch| task(0, 0, launch, 100).ending("ExceptionFailure");
    let mut log = Writer::on(1, 1);
    log.job(&[result(0, vec![failure(0), task(0, 0, 100, 900)])]);
    log.job_between(1000, 1400, "JobFailed", json!({}), &[result(1, [1000, 1100, 1200, 1300].map(failure).into())]);
    let cancelled = map(2, vec![task(0, 0, 2000, 500), task(1, 0, 2500, 200).ending("TaskKilled")]);
    let unreached = Stage { id: 3, rdds: vec![(30, false)], partitions: 5, ..Stage::default() }.after(&[2]);
    log.job_between(2000, 2700, "JobFailed", json!({}), &[cancelled, unreached]);
    log
}

#[test]
fn failures_and_cancellations_happen_again() {
    let log = read(failing().text());
    let trace = run(&log, "");
    let jobs: Vec<_> = trace.jobs.iter().map(|job| (job.finish, job.failure.is_some())).collect();
    assert_eq!(jobs, [(1000, false), (1400, true), (2700, true)]);
    assert_eq!(trace.tasks.iter().filter(|task| task.outcome == Outcome::Failed).count(), 5);
    assert!(run(&log, "spark.task.maxFailures=1").jobs.iter().all(|job| job.failure.is_some()));
}

#[test]
fn stripping_names_changes_no_decision() {
    let mut log = locality::two_racks();
    for (pool, id) in [("sales", 7), ("payroll", 8)] {
        log.job_with(json!({"spark.scheduler.pool": pool}), &[result(id, queued(20_000, &[0, 1], 4, |_, _| 100))]);
    }
    let log = read(log.text());
    let model = model(&log, "spark.scheduler.mode=FAIR pool.sales.weight=2");
    let mut spec = Spec { model: stagesim_model::Model { recording: None, ..model }, ..log.spec };
    let tasks = |model: &_| simulate(model, &Policies::default(), Options::default()).unwrap().tasks;
    let before = tasks(&spec.model);
    strip_names(&mut spec);
    assert_eq!(tasks(&spec.model), before);
    let everything = format!("{spec:?}");
    assert!(["sales", "payroll", "Report.scala", "h0"].iter().all(|name| !everything.contains(name)));
}

#[test]
fn an_excluded_executor_stays_out_of_its_stage_and_aborts_nothing() {
    let properties = json!({"spark.excludeOnFailure.enabled": "true", "spark.excludeOnFailure.stage.maxFailedTasksPerExecutor": "1"});
    let mut tasks = queued(0, &[0], 3, |_, _| 1000);
    tasks[1].index = 2;
    tasks[2].index = 1;
    tasks.insert(1, task(1, 1, 0, 100).ending("ExceptionFailure"));
    let mut log = Writer::new("4.0.0", properties).with(2, 1);
    log.job(&[result(0, tasks)]);
    let log = read(log.text());
    assert_eq!(busy(&log, ""), 3000);
    assert!(crate::assumes(&log, "", "Spark excluded executors"));
}
