//! The release's scenario files and stored results open, whole.

use std::fs;
use std::path::Path;

use serde_json::Value;
use stagesim_model::random::name_key;

use crate::{Answers, names_in, recorded, released, stagesim};

/// The columns of `tasks.csv` in the release.
const TASK_COLUMNS: usize = 11;

#[track_caller]
fn json(line: &str, out: &Path) -> Value {
    let output = stagesim(&format!("{line} --json"), out);
    assert!(matches!(output.status.code(), Some(0 | 1)), "{line}: {}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn every_scenario_of_the_release_gives_the_same_tasks() {
    let scenarios = names_in(&released("scenarios")).into_iter().filter(|name| !name.ends_with(".xml"));
    let answer = |name: String| {
        let out = tempfile::tempdir().unwrap();
        let summary = json(&format!("run scenarios/{name} --format csv --out OUT"), out.path());
        let mut tasks = csv::Reader::from_path(out.path().join("tasks.csv")).unwrap();
        let rows = tasks.records().map(|row| Vec::from_iter(row.unwrap().iter().take(TASK_COLUMNS)).join(",") + "\n");
        let facts = [
            ("makespan_ms", summary["makespan_ms"].to_string()),
            ("tasks", summary["tasks"].to_string()),
            ("expectations", summary["expectations"].as_array().unwrap().len().to_string()),
            ("checksum of tasks.csv", format!("{:016x}", name_key(&rows.collect::<String>()))),
        ];
        (name, facts.map(|(fact, value)| (fact.to_owned(), value)).into())
    };
    let now: Answers = scenarios.map(answer).collect();
    let promised = recorded("scenarios.json", &now);
    assert!(promised.keys().eq(now.keys()));
    promised.iter().for_each(|(name, facts)| assert_eq!(&now[name], facts, "{name}"));
}

#[test]
fn the_settings_that_the_release_tuned_give_the_run_that_it_promised() {
    let stored: Value = serde_json::from_slice(&fs::read(released("results/tune/summary.json")).unwrap()).unwrap();
    let settings = "--properties-file results/tune/spark-defaults.conf --pools results/tune/fairscheduler.xml";
    let run = json(&format!("run scenarios/small.toml {settings}"), Path::new(""));
    assert_eq!(stored["confirmed"][0]["measure"], "pool.bi.max");
    assert_eq!(run["pools"]["bi"]["max_job_ms"], stored["confirmed"][0]["after"]["mean"]);
}

/// A folder is read for what may be replaced in it: the list of its files, and the checksums of `tune`'s settings.
#[test]
fn a_report_of_the_release_makes_way_for_a_new_one() {
    for (stored, line) in [
        ("results/run", "compare scenarios/small.toml --vary cores=1,2"),
        ("results/tune", "tune scenarios/small.toml --deadline 3s --vary executors=1..3"),
    ] {
        let [used, fresh] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        for name in names_in(&released(stored)) {
            fs::copy(released(stored).join(&name), used.path().join(name)).unwrap();
        }
        for out in [&used, &fresh] {
            json(&format!("{line} --format csv --out OUT"), out.path());
        }
        assert_eq!(names_in(used.path()), names_in(fresh.path()), "{stored}");
    }
}
