//! What a log's tasks demand of cores, network and memory, and what follows on other resources.

use serde_json::json;
use stagesim_eventlog::Log;

use crate::writer::*;
use crate::{assumes, busy, model, read};

const MB: u64 = 1 << 20;

fn with_cpu(task: Task, ms: i64) -> Task {
    task.with(json!({"Executor CPU Time": ms * 1_000_000}))
}

/// 400 tasks that each compute for 9 s, and take 10 s with a core to themselves, on one host of two physical cores.
fn computing(slots: usize) -> Log {
    let time = 10_000 * slots.max(2) as i64 / 2;
    let tasks = queued(0, &vec![0; slots], 400, |_, _| time).into_iter().map(|task| with_cpu(task, 9000));
    let mut log = Writer::on(1, slots as u32);
    log.job(&[result(0, tasks.collect())]);
    read(log.text())
}

fn assert_near(found: u64, expected: u64) {
    assert!(found.abs_diff(expected) <= expected / 50, "{found} is not near {expected}");
}

#[test]
fn more_slots_than_physical_cores_gain_nothing() {
    let log = computing(2);
    assert_near(busy(&log, "cores=4 host-cores=2"), 2_000_000);
    assert_near(busy(&log, "cores=4 host-cores=4"), 1_000_000);
    assert!(assumes(&log, "cores=4", "each task is taken to have one to itself"));
}

#[test]
fn starved_tasks_show_the_physical_cores_and_speed_up_with_room() {
    let log = computing(4);
    assert!(assumes(&log, "cores=1", "2 physical cores"));
    assert_near(busy(&log, "cores=1"), 4_000_000);
    assert_near(busy(&log, "cores=8"), 2_000_000);
}

#[test]
fn without_cpu_times_a_host_that_empties_shows_its_cores() {
    // The last 20 of 420 tasks have their host almost to themselves, and are twice as fast.
    let slots: Vec<u32> = (0..80).map(|slot| slot % 10).collect();
    let mut log = Writer::on(10, 8);
    log.job(&[result(0, queued(0, &slots, 420, |index, _| if index < 400 { 200_000 } else { 100_000 }))]);
    assert!(assumes(&read(log.text()), "cores=4", "4 physical cores"));
}

#[test]
fn readers_that_wait_for_the_network_gain_from_hosts_and_not_from_cores() {
    // Each of two hosts fetches 400 MB from the other in 40 s.
    let readers =
        queued(100, &[0, 0, 1, 1], 16, |_, _| 10_000).into_iter().map(|task| task.fetching(1000, 100 * MB, 8000));
    let mut log = Writer::on(2, 2);
    log.job(&[map(0, queued(0, &[0, 1], 2, |_, _| 100)), result(1, readers.collect()).after(&[0])]);
    let log = read(log.text());
    assert!(assumes(&log, "cores=4", "at most 10 MB a second"));
    assert_near(busy(&log, "cores=4"), 40_100);
    // Four hosts each fetch three quarters of their 400 MB.
    assert_near(busy(&log, "executors=4 spark.locality.wait=0"), 30_100);
}

/// An executor with 600 MB of unified memory caches four partitions of `size`, each 10 s to compute, and reads them in
/// 1 s each. The last `missed` of them are not there, and are computed again.
pub(crate) fn caching(size: u64, missed: u32) -> Writer {
    let persisted = |id, tasks: Vec<Task>| Stage { rdds: vec![(1, true), (10 + id, false)], ..result(id, tasks) };
    let is_missed = |index: u32| index >= 4 - missed;
    let fill = queued(0, &[0], 4, |_, _| 10_000).into_iter().map(|task| task.reading(1000, 50 * MB));
    let reads =
        queued(40_000, &[0], 4, |index, _| if is_missed(index) { 11_000 } else { 1000 }).into_iter().map(|task| {
            let bytes = if is_missed(task.index) { 50 * MB } else { size };
            task.reading(1000, bytes)
        });
    let mut log = Writer::new("4.0.0", json!({"spark.executor.memory": "1300m"})).with(1, 1);
    log.job(&[persisted(0, fill.collect())]);
    log.job(&[persisted(1, reads.collect())]);
    log
}

#[test]
fn a_cache_stops_fitting_with_less_memory_or_more_data() {
    let log = read(caching(140 * MB, 0).text());
    // 300 MB hold two partitions, and the other two are computed again.
    assert_eq!(
        ["", "spark.executor.memory=2g", "spark.executor.memory=800m"].map(|settings| busy(&log, settings)),
        [44_000, 44_000, 64_000]
    );
    // Of eight partitions, four fit.
    assert_eq!(busy(&log, "scale=2"), 128_000);
}

#[test]
fn a_cache_that_did_not_fit_does_with_more_memory() {
    let log = read(caching(280 * MB, 2).text());
    assert_eq!(
        ["", "spark.executor.memory=4g", "executors=2"].map(|settings| busy(&log, settings)),
        [64_000, 44_000, 22_000]
    );
}

/// One task of 100 s on an executor with 600 MB of unified memory.
fn sorting(peak: u64, spilled: u64) -> Log {
    let metrics = json!({"Peak Execution Memory": peak, "Memory Bytes Spilled": spilled});
    let mut log = Writer::new("4.0.0", json!({"spark.executor.memory": "1300m"})).with(1, 1);
    log.job(&[result(0, vec![task(0, 0, 0, 100_000).reading(10_000_000, 200 * MB).with(metrics)])]);
    read(log.text())
}

#[test]
fn spill_comes_with_less_memory_and_goes_with_more() {
    // It needs 500 MB beside its last page, so with 192 MB it spills twice: 384 MB, at 64 MB a second.
    let fitted = sorting(564 * MB, 0);
    assert_eq!(
        ["spark.executor.memory=2g", "spark.executor.memory=620m"].map(|settings| busy(&fitted, settings)),
        [100_000, 106_000]
    );
    assert_eq!(busy(&sorting(600 * MB, 1280 * MB), "spark.executor.memory=8g"), 80_000);
}

#[test]
fn too_small_a_share_of_memory_is_a_risk() {
    let log = sorting(564 * MB, 0);
    let risk = |settings| model(&log, settings).memory_risk().map(|risk| risk.cause);
    assert_eq!(risk("spark.executor.memory=620m"), None);
    assert!(
        risk("spark.executor.memory=450m spark.memory.fraction=0.1").unwrap().contains("needs 500 MB, and gets 15 MB")
    );
}

#[test]
fn all_tasks_share_the_driver() {
    // The driver fills 40 slots at 2 ms a task, so 4,000 tasks take 8 s on any cluster.
    let wave =
        |wave: u32| (0..40).map(move |slot| task(40 * wave + slot, slot, i64::from(1000 * wave + 2 * slot), 1000));
    let mut log = Writer::on(40, 1);
    log.job(&[result(0, (0..100).flat_map(wave).collect())]);
    assert_near(busy(&read(log.text()), "executors=4000"), 9000);
}

#[test]
fn python_workers_may_compute_although_no_metric_shows_it() {
    let shows_computing = |kind| {
        let mut log = Writer::on(1, 1);
        log.job(&[result(0, vec![task(0, 0, 0, 1000)]).of(kind)]);
        read(log.text()).spec.log.unwrap().estimates.shows_computing()
    };
    assert_eq!(["PythonRDD", "MapPartitionsRDD"].map(shows_computing), [true, false]);
}
