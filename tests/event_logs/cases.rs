//! Small logs that each stand for one way in which a replay or a prediction can go wrong.

use std::path::Path;
use std::process::{Command, Stdio};

use crate::{run, stagesim, summary};

fn case(name: &str) -> String {
    format!("tests/cases/{name}")
}

fn seconds(name: &str, flags: &[&str]) -> f64 {
    summary(&case(name), flags)["makespan_ms"].as_f64().unwrap() / 1e3
}

/// Standard output and standard error.
fn printed(args: &[&str]) -> (String, String) {
    let output = Command::new(env!("CARGO_BIN_EXE_stagesim")).args(args).output().unwrap();
    (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap())
}

#[test]
fn fifo_ranks_by_job_id_whatever_the_timestamps_say() {
    let jobs = run(&case("job-order.log"), &[], "jobs.csv");
    assert!(jobs.contains("\n1,count#1,default,100,3000,"), "{jobs}");
}

#[test]
fn sibling_stages_keep_their_order() {
    assert_eq!(seconds("sibling-stages.log", &[]), 32.0);
}

#[test]
fn launches_outrank_the_locality_wait() {
    assert_eq!(seconds("no-wait.log", &[]), 5.0);
    let (answer, warnings) = printed(&["explain", &case("no-wait.log")]);
    assert!(warnings.contains("disagrees with its locality wait") && !answer.contains("locality.wait="), "{answer}");
}

#[test]
fn the_price_of_a_remote_read_belongs_to_the_read() {
    let log = case("one-remote-read.log");
    for seed in ["0", "1", "2", "3"] {
        for row in run(&log, &["--seed", seed], "tasks.csv").lines().skip(1) {
            let cells: Vec<&str> = row.split(',').collect();
            let time = cells[9].parse::<u64>().unwrap() - cells[8].parse::<u64>().unwrap();
            assert_eq!(time, if cells[6] == "PROCESS_LOCAL" { 10_000 } else { 20_000 }, "{row}");
        }
    }
}

#[test]
fn readers_of_one_shuffle_may_run_different_numbers_of_its_partitions() {
    let (log, folder) = (case("take-after-shuffle.log"), tempfile::tempdir().unwrap());
    let imported = folder.path().join("imported.toml");
    stagesim(&["import", &log], &imported, Stdio::null());
    assert_eq!(run(imported.to_str().unwrap(), &[], "tasks.csv"), run(&log, &[], "tasks.csv"));
}

#[test]
fn a_large_partition_is_not_blamed_on_its_host() {
    assert!((229.0..=242.0).contains(&seconds("skew.log", &["--executors", "1"])));
    assert!(!printed(&["run", &case("skew.log"), "--executors", "1"]).0.contains("times slower"));
}

#[test]
fn each_resource_profile_keeps_its_executors() {
    for flags in [["--executors", "2"], ["--conf", "spark.dynamicAllocation.maxExecutors=4"]] {
        assert!((seconds("profiles.log", &flags) - 114.0).abs() <= 2.0, "{flags:?}");
    }
}

#[test]
fn under_dynamic_allocation_the_instances_are_only_the_first_request() {
    assert_eq!(seconds("dynamic-instances.log", &["--conf", "spark.executor.instances=1"]), 60.0);
}

#[test]
fn a_job_that_got_no_executor_is_said_to_have_waited() {
    let (_, error) = printed(&["run", &case("no-executor.log")]);
    assert!(error.contains("a job waited 9 min 59 s for executors that never came"), "{error}");
}

#[test]
fn a_repacked_databricks_folder_is_one_application() {
    assert_eq!(seconds("databricks-repacked", &[]), 5.0);
}

#[test]
fn a_name_has_the_scripts_file_name_and_no_folder() {
    let imported = stagesim(&["import", &case("script-path.log")], Path::new("-"), Stdio::null());
    assert!(imported.contains("collect at report.py:28") && !imported.contains("login"), "{imported}");
}

#[test]
fn jobs_that_never_end_hold_their_cores() {
    assert_eq!(seconds("receivers.log", &[]), 28.0);
    assert!(printed(&["run", &case("receivers.log")]).0.contains("The average job took 8 s"));
    let (_, error) = printed(&["run", &case("receivers.log"), "--executors", "1"]);
    assert!(error.contains("hold all 2 cores") && error.contains("never runs"), "{error}");
}
