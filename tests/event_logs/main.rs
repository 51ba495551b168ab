//! The command line on the recorded log that ships in `scenarios/`.

mod cases;
mod overlaps;

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::Value;

const LOG: &str = "scenarios/mixed-base.zstd";

/// Runs a command with `--out`, and returns its standard output.
fn stagesim(args: &[&str], out: &Path, stdin: impl Into<Stdio>) -> String {
    let output =
        Command::new(env!("CARGO_BIN_EXE_stagesim")).args(args).arg("--out").arg(out).stdin(stdin).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// One of the files that `run` writes.
fn run(input: &str, flags: &[&str], file: &str) -> String {
    let out = tempfile::tempdir().unwrap();
    stagesim(&[&["run", input, "--format", "csv"], flags].concat(), out.path(), File::open(LOG).unwrap());
    fs::read_to_string(out.path().join(file)).unwrap()
}

fn summary(input: &str, flags: &[&str]) -> Value {
    serde_json::from_str(&run(input, flags, "summary.json")).unwrap()
}

#[test]
fn the_summary_has_the_recorded_figures_from_a_file_or_standard_input() {
    for input in [LOG, "-"] {
        let recorded = &summary(input, &[])["recorded"];
        assert_eq!((&recorded["jobs"], &recorded["makespan_ms"]), (&11.into(), &27_356.into()));
    }
}

#[test]
fn predictions_are_near_the_real_reruns() {
    let fair = ["--conf", "spark.scheduler.mode=FAIR", "--pools", "scenarios/pools.xml"];
    for (flags, real_ms) in [(&[][..], 27_356.0), (&fair, 30_578.0), (&["--executors", "2"], 53_449.0)] {
        let predicted_ms = summary(LOG, flags)["makespan_ms"].as_f64().unwrap();
        assert!((predicted_ms / real_ms - 1.0).abs() < 0.05, "{flags:?}: {predicted_ms}");
    }
}

#[test]
fn the_imported_scenario_runs_task_for_task_as_the_log_does() {
    let folder = tempfile::tempdir().unwrap();
    let scenario = folder.path().join("imported.toml");
    for flags in [&[][..], &["--executors", "6", "--conf", "spark.dynamicAllocation.enabled=true"]] {
        stagesim(&[&["import", LOG], flags].concat(), &scenario, Stdio::null());
        let [imported, logged] = [run(scenario.to_str().unwrap(), &[], "tasks.csv"), run(LOG, flags, "tasks.csv")];
        assert_eq!(imported.lines().count(), logged.lines().count());
        // A log's rows end in the ids of the Spark UI.
        imported.lines().zip(logged.lines()).for_each(|(row, of_log)| assert!(of_log.starts_with(row), "{row}"));
    }
}

#[test]
fn a_stripped_scenario_has_no_name_from_the_log() {
    let import = |flags: &[&str]| stagesim(&[&["import", LOG], flags].concat(), Path::new("-"), Stdio::null());
    let (named, stripped) = (import(&[]), import(&["--strip-names"]));
    for name in ["Workloads.scala", "127.0.0.11", "reports"] {
        assert!(named.contains(name) && !stripped.contains(name), "{name}");
    }
}

fn busy_and_range(input: &str, flags: &[&str]) -> [f64; 3] {
    let summary = summary(input, flags);
    [&summary["range"]["busy_ms"][0], &summary["busy_ms"], &summary["range"]["busy_ms"][1]]
        .map(|ms| ms.as_f64().unwrap())
}

#[test]
fn a_range_holds_the_real_rerun_and_widens_with_the_distance_from_the_log() {
    let [near, far] = ["2", "32"].map(|executors| busy_and_range(LOG, &["--executors", executors, "--scale", "1"]));
    assert!((near[0]..near[2]).contains(&53_039.0), "{near:?}");
    assert!(far[0] < far[1] && far[1] < far[2] && far[2] / far[0] > near[2] / near[0], "{far:?}");
}

#[test]
fn another_log_of_the_program_corrects_the_prediction_and_narrows_its_range() {
    let [base, tight, other] = ["caches-base-1", "caches-tight-3", "spills-base-3"]
        .map(|name| format!("tests/event_logs/computed/{name}.zstd"));
    let question = ["--conf", "spark.executor.memory=600m"];
    let alone = busy_and_range(&base, &question);
    let calibrated = busy_and_range(&base, &[&question[..], &["--calibrate", &tight]].concat());
    let error = |[_, busy, _]: [f64; 3]| (busy / 104_221.0 - 1.0).abs();
    assert!(error(calibrated) < error(alone) / 3.0, "{alone:?} {calibrated:?}");
    assert!(calibrated[2] / calibrated[0] < alone[2] / alone[0]);

    let refusal =
        Command::new(env!("CARGO_BIN_EXE_stagesim")).args(["run", &base, "--calibrate", &other]).output().unwrap();
    assert!(String::from_utf8_lossy(&refusal.stderr).contains("another program"));
}
