//! An event log goes through the same commands, with its recorded figures beside the simulated ones.

use std::fs::File;

use crate::{LOG, Scratch, in_project, json, refused, stagesim, succeeded};

#[test]
fn a_prediction_shows_the_error_of_the_plain_replay_and_its_assumptions() {
    let (replay, prediction) = (json(&format!("run {LOG}")), json(&format!("run {LOG} --executors 1 --cores 1")));
    assert_eq!(prediction["recorded"], replay["recorded"]);
    assert_eq!(prediction["replayed"]["makespan_ms"], replay["makespan_ms"]);
    assert!(prediction["makespan_ms"].as_u64() > replay["makespan_ms"].as_u64());

    let assumption = prediction["assumptions"].as_array().unwrap().last().unwrap().as_str().unwrap();
    for command in ["run --executors 1 --cores 1", "compare --vary executors=1,2 --cores 1 --seeds 1"] {
        let text = succeeded(&mut stagesim(&format!("{command} {LOG}")));
        assert!(text.contains("A prediction can still be wrong") && text.contains(assumption), "{text}");
    }
}

#[test]
fn a_job_that_would_fail_is_said_to_and_is_given_no_time() {
    for command in ["run", "explain"] {
        let answer = json(&format!("{command} tests/cli/inputs/barrier.log --executors 1"));
        let reason = "a barrier stage has more tasks than the cluster has slots";
        assert_eq!(answer["answer"], format!("With these settings the job would fail: {reason}."));
        let text = succeeded(&mut stagesim(&format!("{command} tests/cli/inputs/barrier.log --executors 1")));
        assert!(!text.contains("would take") && !text.contains("Predicted"), "{text}");
    }
}

/// The log's first job is number 10 in the Spark UI.
#[test]
fn a_log_s_jobs_are_chosen_by_the_ids_of_the_spark_ui() {
    for command in ["explain", "plan"] {
        let job = &json(&format!("{command} {LOG} --job 10"))["jobs"][0];
        assert_eq!([&job["job_id"], &job["log_job_id"]], [0, 10]);
        assert!(refused(&mut stagesim(&format!("{command} {LOG} --job 0"))).contains("from 10 to 20"));
    }
}

#[test]
fn a_log_reads_alike_from_standard_input() {
    let piped = succeeded(stagesim("run -").stdin(File::open(in_project(LOG)).unwrap()));
    assert_eq!(piped, succeeded(&mut stagesim(&format!("run {LOG}"))));
}

#[test]
fn an_imported_scenario_runs_as_its_log_does_with_or_without_names() {
    let replayed = Scratch::report(&format!("run {LOG} --format csv"));
    let times = |out: &Scratch| out.rows("jobs.csv").iter().map(|job| job["finish_ms"].clone()).collect::<Vec<_>>();
    let first_name = &replayed.rows("jobs.csv")[0]["name"];
    for (flag, has_names) in [("", true), ("--strip-names", false)] {
        let (scratch, out) = (Scratch::new(), Scratch::new());
        succeeded(stagesim(&format!("import {LOG} {flag} --out")).arg(scratch.path("kept.toml")));
        assert_eq!((scratch.names().len(), scratch.read("kept.toml").contains(first_name)), (1, has_names));
        succeeded(out.receiving("run --format csv").arg(scratch.path("kept.toml")));
        assert_eq!(times(&out), times(&replayed));
    }
}

#[test]
fn the_import_of_a_log_whose_stages_read_different_parts_of_one_shuffle_runs_as_the_log_does() {
    let (log, scratch, out) = ("tests/cli/inputs/take-after-shuffle.log", Scratch::new(), Scratch::new());
    let imported = scratch.write("take.toml", &succeeded(&mut stagesim(&format!("import {log}"))));
    succeeded(out.receiving("run --format csv").arg(imported));
    assert_eq!(out.read("tasks.csv"), Scratch::report(&format!("run {log} --format csv")).read("tasks.csv"));
}

#[test]
fn an_import_keeps_the_release_of_its_log() {
    let scratch = Scratch::new();
    let text = include_str!("../cases/local-exclusion.log").replace("4.3.0", "2.4.8");
    let log = scratch.write("old.log", &text.replace("excludeOnFailure", "blacklist"));
    let imported = succeeded(stagesim("import").arg(log));
    assert!(
        imported.contains("spark_version = \"2.4\"") && imported.contains("\"spark.blacklist.enabled\" = \"true\"")
    );
    let again = succeeded(stagesim("expand").arg(scratch.write("old.toml", &imported)));
    assert!(again.contains(r#""spark_version": "2.4""#) && again.contains(r#""spark.blacklist.enabled": "true""#));
}

#[test]
fn tune_writes_only_the_names_that_the_log_s_release_reads() {
    let (scratch, out) = (Scratch::new(), Scratch::new());
    let log = scratch.write("old.log", &include_str!("../cases/local-exclusion.log").replace("4.3.0", "2.4.8"));
    let given = "-c spark.blacklist.enabled=true -c spark.excludeOnFailure.timeout=5min";
    let done = out.receiving(&format!("tune {given}")).arg(log).output().unwrap();
    assert!(String::from_utf8(done.stderr).unwrap().contains("write `spark.blacklist.timeout`"));
    let written = std::fs::read_to_string(out.path("spark-defaults.conf")).unwrap();
    assert!(written.contains("spark.blacklist.enabled") && !written.contains("excludeOnFailure"), "{written}");
}
