//! What `explain` finds in logs of programs that really compute.

use serde_json::Value;

use crate::{json, stagesim, warnings};

fn explain(log_and_flags: &str) -> Value {
    json(&format!("explain tests/event_logs/computed/{log_and_flags}"))
}

fn advice<'a>(explained: &'a Value, topic: &str) -> Vec<&'a Value> {
    explained["advice"].as_array().unwrap().iter().filter(|advice| advice["topic"] == topic).collect()
}

fn more_memory<'a>(explained: &'a Value, topic: &str) -> &'a Value {
    advice(explained, topic).into_iter().find(|it| it["settings"]["spark.executor.memory"].is_string()).unwrap()
}

#[test]
fn the_parts_of_running_time_sum_to_that_cause() {
    for flags in ["", "--job 2", "--conf spark.executor.memory=500m"] {
        let explained = explain(&format!("caches-tight-3.zstd {flags}"));
        let parts = explained["running_ms"].as_object().unwrap();
        assert_eq!(parts.values().map(|ms| ms.as_u64().unwrap()).sum::<u64>(), explained["causes_ms"]["running"]);
        assert!(explained["task_time_ms"]["recompute"].as_u64() > Some(0), "{flags}");
    }
}

#[test]
fn a_cache_that_does_not_fit_is_not_taken_for_skew() {
    // With 3 GB it really took 30 s, not 108 s.
    let explained = explain("caches-tight-3.zstd");
    assert!((20e3..45e3).contains(&more_memory(&explained, "cache")["after"].as_f64().unwrap()));
    assert!(advice(&explained, "skew").is_empty());
    assert!(advice(&explain("caches-base-1.zstd"), "cache").is_empty());
}

#[test]
fn the_range_of_a_cure_for_spill_holds_the_real_rerun_and_not_the_present_time() {
    let explained = explain("spills-tight-3.zstd");
    let cure = more_memory(&explained, "spill");
    let [low, high] = [0, 1].map(|end| cure["range_ms"][end].as_f64().unwrap());
    assert!(low < 20_986.0 && 20_986.0 < high && high < cure["before"].as_f64().unwrap(), "{cure}");
}

#[test]
fn a_hot_key_is_told_and_gets_no_more_partitions() {
    // With 200 partitions it really took longer.
    let explained = explain("hotkey-base-1.zstd");
    assert!(advice(&explained, "skew")[0]["finding"].as_str().unwrap().contains("More partitions do not split a key"));
    assert!(!explained["advice"].to_string().contains("shuffle.partitions"));
}

#[test]
fn too_few_partitions_are_cured_by_the_key_that_decides_them() {
    let explained = explain("spills-base-3.zstd --executors 16 --conf spark.sql.shuffle.partitions=2");
    let cures = advice(&explained, "few_partitions");
    assert!(cures.iter().any(|it| it["settings"]["spark.sql.shuffle.partitions"] == "32"), "{cures:?}");
}

#[test]
fn a_key_that_governs_nothing_gets_a_warning_from_every_command() {
    for command in ["run", "explain", "plan", "expand", "tune", "compare --vary cores=1,2"] {
        let line = format!("{command} tests/cases/tune-local.log --conf spark.sql.shuffle.partitions=7");
        let warnings = warnings(&mut stagesim(&line));
        assert!(warnings.contains("`spark.sql.shuffle.partitions` is ignored"), "{command}: {warnings}");
    }
}
