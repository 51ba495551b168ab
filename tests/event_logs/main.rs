//! The command line on the recorded log that ships in `scenarios/`.

mod cases;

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
