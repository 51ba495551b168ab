//! `tune` and `compare` on logs of programs that compute: they promise only what the range allows.

use serde_json::Value;

use crate::{SMALL, json, refused, stagesim, succeeded};

const CACHES: &str = "tests/event_logs/computed/caches-base-1.zstd --seeds 1";
const CACHE_MISSES: &str = "tests/event_logs/computed/caches-tight-3.zstd --seeds 1";
const SORT_LOG: &str = "tests/event_logs/computed/spills-base-3.zstd";
const HOT_KEY: &str = "tests/event_logs/computed/hotkey-static200-1.zstd --seeds 1";
const KEEP: &str = "--keep mode,pools,locality,speculation,allocation";

fn sorting(command: &str) -> Value {
    json(&format!("{command} {SORT_LOG} --seeds 1"))
}

#[track_caller]
fn assert_says(answer: &Value, words: &str) {
    let text = format!("{} {}", answer["answer"], answer["details"]);
    assert!(text.contains(words), "{text}");
}

fn executors(tuning: &Value) -> u64 {
    let chosen = tuning["curve"].as_array().unwrap().iter().find(|point| point["chosen"] == true);
    chosen.unwrap()["executors"].as_u64().unwrap()
}

#[test]
fn a_bound_on_time_is_met_by_the_high_end_of_the_range_that_run_gives() {
    let run = |executors: u64| json(&format!("run {SORT_LOG} --executors {executors}"));
    let high = |run: &Value| run["range"]["makespan_ms"][1].as_u64().unwrap();
    // The present executor meets it by the middle of its range alone.
    let bound = high(&run(1)) - 500;
    assert!(run(1)["makespan_ms"].as_u64().unwrap() < bound);

    let tuning = sorting(&format!("tune --require makespan<={bound}ms --vary executors=1..4"));
    assert_eq!((&tuning["meets_constraints"], executors(&tuning)), (&true.into(), 2));
    assert_eq!(tuning["range"]["busy_ms"], run(2)["range"]["busy_ms"]);
    assert!(high(&tuning) <= bound);
    assert_eq!([&tuning["current"]["meets_constraints"], &tuning["curve"][0]["meets_constraints"]], [false, false]);
    assert_says(&tuning, ", likely ");
    assert_says(&tuning, "which the current settings miss");
}

#[test]
fn a_deadline_that_only_the_middle_meets_gets_nothing_to_paste() {
    let time = json(&format!("run {SORT_LOG}"))["app_time_ms"].as_f64().unwrap();
    let tuning = sorting(&format!("tune --deadline {}ms --vary spark.locality.wait=0,3s", time + 500.0));
    assert_eq!((&tuning["meets_constraints"], &tuning["spark_submit_flags"]), (&false.into(), &"".into()));
    assert_says(&tuning, "the range of application time reaches");
}

#[test]
fn less_memory_is_not_advised_where_the_cache_may_stop_fitting() {
    // Even a run that loses its cache meets the deadline.
    let tuning =
        json(&format!("tune {CACHES} --executors 4 -c spark.executor.memory=700m --deadline 1h --vary executors=1..4"));
    assert!(executors(&tuning) > 1, "{tuning}");
    assert_says(&tuning, "the cache may stop fitting");
}

#[test]
fn memory_is_searched_only_where_it_is_short_and_is_said_not_to_be_free() {
    let tune = |log: &str, more: &str| json(&format!("tune {log} --goal makespan {KEEP},executors,cores{more}"));
    let tuning = tune(CACHE_MISSES, ",partitions");
    // The cache fits in twice the memory, and four times gains too little more.
    assert_eq!(tuning["spark_submit_flags"], "--conf spark.executor.memory=1200m");
    assert_says(&tuning, "Core-hours do not count memory");
    assert_eq!(tune(CACHE_MISSES, ",partitions,memory")["candidates"], 1);
    assert_eq!(tune(CACHES, ",partitions")["candidates"], 1);
}

#[test]
fn partitions_are_searched_and_a_gain_within_the_doubt_is_left_out() {
    let tune = |more: &str| json(&format!("tune {HOT_KEY} --goal makespan {KEEP},executors,cores,memory{more}"));
    let tuning = tune("");
    assert!(tuning["candidates"].as_u64() > Some(1));
    assert!(tuning["spark_defaults"].get("spark.sql.shuffle.partitions").is_none(), "{tuning}");
    assert_says(&tuning, "estimates. That was spark.sql.shuffle.partitions=8.");
    assert_eq!(tune(",partitions")["candidates"], 1);
}

#[test]
fn tasks_that_compute_gain_by_more_cores_only_if_the_host_is_known_to_have_them() {
    let tune = |more: &str| sorting(&format!("tune --goal makespan --vary cores=2,4 {more}"));
    let unknown = tune("");
    assert_eq!(unknown["spark_submit_flags"], "");
    assert_says(&unknown, "give --host-cores");
    assert_eq!(tune("--host-cores 8")["spark_defaults"]["spark.executor.cores"], "4");
}

#[test]
fn settings_that_are_likely_to_run_out_of_memory_are_not_recommended() {
    let tuning =
        sorting("tune --scale 16 --goal makespan --vary spark.executor.memory=450m,460m -c spark.executor.memory=450m");
    assert_eq!((&tuning["meets_constraints"], &tuning["spark_submit_flags"]), (&false.into(), &"".into()));
    assert_says(&tuning, "likely to run out of memory");
}

#[test]
fn a_comparison_gives_the_range_of_its_winner() {
    let comparison = json(&format!("compare {CACHE_MISSES} --vary spark.executor.memory=600m..2400m:x4"));
    assert_says(&comparison, "executor.memory=2400m wins");
    let log = CACHE_MISSES.split(' ').next().unwrap();
    let run = json(&format!("run {log} -c spark.executor.memory=2400m"));
    assert_eq!(comparison["range"]["makespan_ms"], run["range"]["makespan_ms"]);
    assert_says(&comparison, ", likely ");
    assert!(json(&format!("compare {SMALL} --vary scale=1..4:x2")).get("range").is_none());
}

#[test]
fn a_lead_within_the_doubt_wins_nothing() {
    let compare = format!("compare {SORT_LOG} --seeds 1 --vary cores=2,4");
    let text = succeeded(&mut stagesim(&compare));
    assert!(text.starts_with("No clear winner") && text.contains("uncertainty") && !text.contains(" best "), "{text}");
    assert_eq!(json(&format!("{compare} --vary host-cores=8"))["variants"][0]["ties_with_best"], false);
}

#[test]
fn a_variant_with_a_memory_risk_is_marked_and_cannot_win() {
    let compare = "compare --scale 16 --vary spark.executor.memory=450m";
    let comparison = sorting(&format!("{compare},3g"));
    let [starved, fed] = [0, 1].map(|index| &comparison["variants"][index]);
    assert_eq!((&comparison["best"], &starved["rank"]), (&1.into(), &Value::Null));
    assert!(starved["memory_risk"].is_string() && fed.get("memory_risk").is_none());

    let hopeless = sorting(&format!("{compare},460m"));
    assert!(hopeless["best"].is_null() && hopeless.get("range").is_none());
    assert_says(&hopeless, "No winner");
}

#[test]
fn a_partition_key_that_governs_no_stage_cannot_be_varied() {
    let message =
        refused(&mut stagesim(&format!("compare {} --vary spark.sql.shuffle.partitions=2..8:x2", crate::LOG)));
    assert!(message.contains("varying it would only repeat one run"), "{message}");
}
