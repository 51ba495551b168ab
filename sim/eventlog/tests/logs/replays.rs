//! A replay keeps what the log says.

use serde_json::json;

use crate::writer::*;
use crate::{busy, costs, model, read, run, stage, warnings};

#[test]
fn sibling_stages_keep_their_ids_at_any_depth() {
    for depth in 0..3 {
        let timed = |id: u32| queued(i64::from(id) * 100, &[0], 1, |_, _| 100);
        let mut stages: Vec<Stage> = (0..3).map(|id| map(id, timed(id))).collect();
        stages.push(map(3, timed(3)).after(&[0, 1, 2]));
        stages.extend((4..4 + depth).map(|id| map(id, timed(id)).after(&[id - 1])));
        stages.last_mut().unwrap().writes_shuffle = false;
        let mut log = Writer::on(1, 1);
        log.job(&stages);
        let log = read(log.text());
        let (model, trace) = (model(&log, ""), run(&log, ""));
        let ids: Vec<u32> = trace.stages.iter().map(|stage| model.log_stage(stage.rdd).unwrap().id).collect();
        assert_eq!(ids, Vec::from_iter(0..4 + depth));
    }
}

#[test]
fn stages_that_name_no_parents_are_linked_by_their_times() {
    let mut log = Writer::on(2, 1);
    let on = |executor, start, time| queued(start, &[executor], 1, |_, _| time);
    log.job(&[map(0, on(0, 0, 1000)), map(1, on(1, 0, 3000)), map(2, on(0, 3000, 500)), result(3, on(0, 3500, 200))]);
    let log = read(log.text().replace(r#""Parent IDs":[],"#, ""));
    assert_eq!((run(&log, "").tasks.len(), busy(&log, ""), busy(&log, "executors=1")), (4, 3700, 4700));
    assert_eq!(warnings(&log), ["the log does not say what reads the output of 3 stages"]);
}

#[test]
fn missing_task_events_do_not_turn_into_speed() {
    // The dropped task is the long one: first in the middle of its stage, and then last.
    for long in [2, 7] {
        let mut tasks = queued(0, &[0, 1], 8, |index, _| if index == long { 9000 } else { 1000 });
        let end = tasks[long as usize].launch + 9000;
        let mut log = Writer::on(2, 1);
        log.job(&[result(0, std::mem::take(&mut tasks))]);
        log.lines.retain(|line| !line.contains(&format!(r#""Index":{long},"#)));
        let log = read(log.text());
        assert!((busy(&log, "") as i64 - end).abs() <= 1000, "{long}: {}", busy(&log, ""));
        assert_eq!(warnings(&log), ["filled in 1 task missing from 1 stage"]);
    }
}

#[test]
fn the_wait_for_executors_is_not_also_the_drivers_time() {
    let dynamic = json!({"spark.dynamicAllocation.enabled": "true"});
    for drops_tasks in [false, true] {
        let mut log = Writer::new("4.0.0", dynamic.clone());
        log.add(0, 1, 30_000);
        log.job_between(0, 32_000, "JobSucceeded", json!({}), &[result(0, queued(30_000, &[0], 2, |_, _| 1000))]);
        log.lines.retain(|line| !(drops_tasks && line.contains("TaskEnd")));
        // Spark stamps a stage as submitted whether or not there is an executor.
        let log = read(log.text().replace(r#""Submission Time":1700000030000"#, r#""Submission Time":1700000000000"#));
        let model = model(&log, "");
        assert_eq!((stage(&model, 0).stage_delay, costs(stage(&model, 0))), (None, vec![1000; 2]));
        assert_eq!((busy(&log, ""), busy(&log, "spark.dynamicAllocation.enabled=true")), (32_000, 32_000));
    }
}

#[test]
fn a_host_is_slow_only_if_the_data_of_its_tasks_does_not_explain_them() {
    let slowdown = |records_on_host_2: u64| {
        let tasks = queued(0, &[0, 1, 2], 40, |_, executor| if executor == 2 { 3000 } else { 1000 });
        let sized = |task: Task| {
            let records = if task.executor == 2 { records_on_host_2 } else { 1000 };
            task.reading(records, 0)
        };
        let mut log = Writer::on(3, 1);
        log.job(&[result(0, tasks.into_iter().map(sized).collect())]);
        let log = read(log.text());
        // The smallest cluster still has the slow host.
        ["", "executors=1"].map(|settings| model(&log, settings).cluster.executors.last().unwrap().slowdown)
    };
    assert_eq!([slowdown(1000), slowdown(3000)], [[3.0; 2], [1.0; 2]]);
}

#[test]
fn the_application_and_its_failures_are_in_sparks_words() {
    let mut log = Writer::new("3.5.1", json!({"spark.master": "k8s://https://cluster", "spark.task.maxFailures": "1"}))
        .with(1, 1);
    log.job_between(0, 100, "JobFailed", json!({}), &[result(7, vec![task(0, 0, 0, 100).ending("ExceptionFailure")])]);
    log.event("ApplicationEnd", json!({"Timestamp": 1_700_000_002_100u64}));
    let text = (log.text().replace(r#""App ID""#, r#""App Name":"nightly","App ID""#))
        .replace(r#""JobFailed""#, r#""JobFailed","Exception":{"Message":"Job aborted: Traceback (most recent call last):\n  File x\nKeyError: 7\n\tat Frame"}"#)
        .replace(
            r#""ExceptionFailure""#,
            r#""ExceptionFailure","Class Name":"java.io.IOException","Description":"disk full""#,
        )
        .replace("at Report.scala", r"at C:\\Users\\me\\report.py");
    let log = read(text);
    let (recording, model) = (crate::recording(&log), model(&log, ""));
    let application = &recording.application;
    assert_eq!((&*application.name, application.master), ("nightly", stagesim_model::Master::Kubernetes));
    assert_eq!((application.before_jobs, application.after_jobs, recording.executors[0].early), (5000, 2000, 1000));
    assert_eq!(recording.jobs[0].failure.as_deref(), Some("Job aborted: KeyError: 7"));
    assert_eq!(
        (recording.stages[0].id, recording.stages[0].task_failure.as_deref()),
        (7, Some("java.io.IOException: disk full"))
    );
    assert_eq!(model.workload.jobs.first().unwrap().name, "count at report.py:7#0");
}

#[test]
fn a_job_that_never_ends_holds_no_more_cores_than_the_others_left_it() {
    let mut log = Writer::new("4.0.0", json!({"spark.scheduler.mode": "FAIR"})).with(1, 4);
    log.job(&[result(0, queued(0, &[0; 3], 50, |_, _| 1000))]);
    log.lines.retain(|line| !["TaskEnd", "StageCompleted", "JobEnd"].iter().any(|event| line.contains(event)));
    log.job(&[result(1, queued(5000, &[0], 3, |_, _| 1000))]);
    let log = read(log.text());
    let finish = |settings| run(&log, settings).jobs.last().unwrap().finish;
    assert_eq!([finish(""), finish("cores=6")], [8000, 6000]);
}
