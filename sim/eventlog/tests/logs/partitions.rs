//! Work that is divided anew.

use serde_json::json;
use stagesim_eventlog::Log;
use stagesim_model::Key;

use crate::writer::*;
use crate::{costs, model, read, stage};

const MB: u64 = 1 << 20;

/// A scan of two files, and a SQL shuffle of four partitions whose tasks take 1 ms for each record, and 50 ms more.
pub(crate) fn querying(records: [u64; 4]) -> Writer {
    let scan = queued(0, &[0, 1], 2, |_, _| 4050).into_iter().map(|task| task.reading(100_000, 100 * MB));
    let reduce = queued(4050, &[0, 1], 4, |index, _| 50 + records[index as usize] as i64).into_iter().map(|task| {
        let records = records[task.index as usize];
        task.fetching(records, records * MB / 50, 0)
    });
    let settings = json!({"spark.sql.shuffle.partitions": "4", "spark.sql.adaptive.enabled": "false"});
    let mut log = Writer::new("4.0.0", settings).with(2, 1);
    log.job(&[map(0, scan.collect()).of("FileScanRDD"), result(1, reduce.collect()).of("ShuffledRowRDD").after(&[0])]);
    log
}

fn query(records: [u64; 4]) -> Log {
    read(querying(records).text())
}

fn costs_of(log: &Log, id: u32, settings: &str) -> Vec<u64> {
    costs(stage(&model(log, settings), id))
}

#[test]
fn each_new_task_pays_the_overhead_and_its_share_of_the_work() {
    let log = query([1000; 4]);
    assert_eq!(costs_of(&log, 1, "spark.sql.shuffle.partitions=8"), [550; 8]);
    assert_eq!(costs_of(&log, 1, "spark.sql.shuffle.partitions=1"), [4050]);
    assert_eq!(costs_of(&log, 0, "spark.sql.shuffle.partitions=8"), [4050; 2]);
    // A task that opens a file has twice the overhead: 100 ms, and a quarter of the other 3,950.
    assert_eq!(costs_of(&log, 0, "spark.sql.files.maxPartitionBytes=25m"), [1088; 8]);
}

#[test]
fn adaptive_execution_coalesces_to_a_partition_for_each_core() {
    let log = query([1000; 4]);
    assert_eq!(costs_of(&log, 1, "spark.sql.adaptive.enabled=true"), [2050; 2]);
    assert_eq!(costs_of(&log, 1, "spark.sql.adaptive.enabled=true executors=4"), [1050; 4]);
}

#[test]
fn more_partitions_do_not_split_a_hot_key() {
    let log = query([1000, 9000, 1000, 1000]);
    assert_eq!(costs_of(&log, 1, "spark.sql.shuffle.partitions=8"), [550, 550, 8550, 550, 550, 550, 550, 550]);
}

#[test]
fn more_input_makes_more_splits_and_larger_shuffle_partitions() {
    let log = query([1000; 4]);
    assert_eq!((costs_of(&log, 0, "scale=3"), costs_of(&log, 1, "scale=3")), (vec![4050; 6], vec![3050; 4]));
}

#[test]
fn a_shuffle_of_a_few_groups_does_not_grow_with_the_input() {
    assert_eq!(costs_of(&query([100; 4]), 1, "scale=3"), [150; 4]);
}

#[test]
fn a_key_that_governs_no_stage_is_said_to_be_ignored() {
    let ignores = |log: &Log| log.spec.ignores(Key::ShufflePartitions).is_some();
    assert_eq!([ignores(&query([1000; 4])), ignores(&read(two_jobs().text()))], [false, true]);
}

#[test]
fn a_first_wave_is_paid_for_each_core_and_not_for_each_partition() {
    let time = |index: u32, _| if index < 2 { 5000 } else { 1000 };
    let computing = |task: Task| {
        let cpu = task.time * 1_000_000;
        task.reading(1000, MB).with(json!({"Executor CPU Time": cpu}))
    };
    let mut log = Writer::on(1, 2);
    log.job(&[result(0, queued(0, &[0, 0], 10, time).into_iter().map(computing).collect())]);
    let log = read(log.text());
    assert_eq!(["", "scale=2", "executors=5"].map(|settings| crate::busy(&log, settings)), [9000, 14_000, 5000]);
}
