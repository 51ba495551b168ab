//! A task's own work, apart from its circumstances.

use serde_json::json;

use crate::writer::{Task, Writer, queued, result, task};
use crate::{assumes, busy, costs, model, read, stage};

#[test]
fn overlap_at_a_slots_hand_over_is_no_work() {
    let stamped_late = |index| Task { overhead: 30, ..task(index, 0, i64::from(index) * 100, 120) };
    let mut log = Writer::on(1, 1);
    log.job(&[result(0, (0..4).map(stamped_late).collect())]);
    let log = read(log.text());
    assert_eq!((costs(stage(&model(&log, ""), 0)), busy(&log, "")), (vec![100, 100, 100, 120], 420));
}

#[test]
fn warm_up_belongs_to_the_executor_and_the_stage() {
    let first_slow = |start, extra| {
        let mut tasks = queued(start, &[0, 1], 8, |index, _| if index < 2 { 1000 + extra } else { 1000 });
        tasks[..2].iter_mut().for_each(|task| task.overhead = extra);
        tasks
    };
    let mut log = Writer::on(2, 1);
    log.job(&[result(0, first_slow(0, 600))]);
    log.job(&[result(1, first_slow(5000, 50))]);
    let log = read(log.text());
    let model = model(&log, "");
    assert_eq!((model.costs.executor_warm_up, stage(&model, 1).warm_up), (600, 50));
    assert_eq!([0, 1].map(|id| costs(stage(&model, id))), [[1000; 8]; 2]);
    // Every one of eight executors starts cold.
    assert_eq!(busy(&log, "executors=8"), 1600 + 1050);
}

/// Host h0 takes 8 s for what takes the three others 1 s.
pub(crate) fn slow_host() -> Writer {
    let mut log = Writer::on(4, 3);
    log.job(&[result(
        0,
        queued(0, &[0, 1, 2, 3].repeat(3), 30, |_, executor| if executor == 0 { 8000 } else { 1000 }),
    )]);
    log
}

#[test]
fn a_copy_of_a_slow_hosts_task_takes_the_usual_time() {
    let log = read(slow_host().text());
    assert_eq!((costs(stage(&model(&log, ""), 0)), busy(&log, "")), (vec![1000; 30], 8000));
    // 27 tasks are done at 3 s, which is the check that finds the others slow. Their copies take 1 s.
    assert_eq!(busy(&log, "spark.speculation=true spark.speculation.multiplier=1.5"), 4000);
    assert!(assumes(&log, "", "Host h0 ran tasks 8.0 times slower"));
}

#[test]
fn on_another_cluster_the_slow_host_stays_slow_and_its_copies_do_not() {
    let model = model(&read(slow_host().text()), "executors=5");
    assert_eq!(
        Vec::from_iter(model.cluster.executors.iter().map(|executor| executor.slowdown)),
        [8.0, 1.0, 1.0, 1.0, 1.0]
    );
    assert_eq!(stage(&model, 0).stall, Default::default());
}

#[test]
fn a_host_that_is_slow_over_many_tasks_gets_a_slowdown() {
    let mut log = Writer::on(3, 1);
    log.job(&[result(0, queued(0, &[0, 1, 2], 100, |_, executor| if executor == 2 { 2000 } else { 1000 }))]);
    let model = model(&read(log.text()), "");
    assert_eq!(Vec::from_iter(model.cluster.executors.iter().map(|executor| executor.slowdown)), [1.0, 1.0, 2.0]);
    assert_eq!(costs(stage(&model, 0)), [1000; 100]);
}

#[test]
fn one_huge_partition_is_not_blamed_on_its_host() {
    let mut log = Writer::on(4, 3);
    log.job(&[result(0, queued(0, &[0, 1, 2, 3].repeat(3), 30, |index, _| if index == 4 { 50_000 } else { 1000 }))]);
    let log = read(log.text());
    assert_eq!(busy(&log, "spark.speculation=true"), 50_000);
    assert!(assumes(&log, "spark.speculation=true", "taken to have more work"));
}

/// One of four tasks hangs, and is killed at 3.1 s, when a copy launched at 2.1 s has done it.
pub(crate) fn speculated() -> Writer {
    let properties =
        json!({"spark.speculation": "true", "spark.speculation.quantile": "0.75", "spark.speculation.multiplier": "2"});
    let mut tasks = queued(0, &[0, 1, 2], 3, |_, _| 1000);
    tasks.extend([task(3, 3, 0, 3100).ending("TaskKilled"), Task { speculative: true, ..task(3, 0, 2100, 1000) }]);
    let mut log = Writer::new("4.0.0", properties).with(4, 1);
    log.job(&[result(0, tasks)]);
    log
}

#[test]
fn a_straggler_that_was_beaten_lasts_at_least_until_its_kill() {
    let log = read(speculated().text());
    assert_eq!(costs(stage(&model(&log, ""), 0)), [1000; 4]);
    assert_eq!((busy(&log, ""), busy(&log, "spark.speculation=false")), (3100, 3100));
    assert!(assumes(&log, "spark.speculation=false", "how long 1 straggler had run"));
}

#[test]
fn a_cold_start_belongs_to_the_executor_and_not_to_the_task_that_met_it() {
    let mut log = Writer::on(4, 1);
    for (id, (executor, cold)) in (0..).zip([(0, 900), (0, 0), (0, 0), (1, 900), (0, 0)]) {
        log.job(&[result(id, vec![Task { overhead: cold, ..task(0, executor, i64::from(id) * 2000, 100 + cold) }])]);
    }
    let log = read(log.text());
    assert_eq!((costs(stage(&model(&log, ""), 3)), model(&log, "").costs.executor_warm_up), (vec![100], 900));
    assert_eq!(busy(&log, "executors=1"), 1400);
}

#[test]
fn the_time_lost_to_preemption_is_kept() {
    let mut log = Writer::on(1, 1);
    log.job(&[result(0, vec![task(0, 0, 0, 400).ending("TaskKilled"), task(0, 0, 400, 1000)])]);
    let log = read(log.text());
    assert_eq!((costs(stage(&model(&log, ""), 0)), busy(&log, "")), (vec![1000], 1400));
}
