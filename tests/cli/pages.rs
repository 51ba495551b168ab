//! The files of `plan` and `explain`, and the flag that chooses a page's offer rounds.

use std::fs;

use serde_json::json;

use crate::{EVENTFUL, LOG, SMALL, Scratch, refused, stagesim, succeeded};

const SHARED: &str = "scenarios/shared-stage.toml";

/// The texts of `plan.svg`, in the order in which they are drawn.
fn labels(out: &Scratch) -> Vec<String> {
    let svg = out.read("plan.svg");
    svg.lines().filter_map(|line| Some(line.strip_suffix("</text>")?.rsplit_once('>')?.1.into())).collect()
}

fn plan_of(scenario: serde_json::Value, flags: &str) -> Scratch {
    let folder = Scratch::new();
    Scratch::report(&format!("plan {} {flags}", folder.write("in.json", &scenario.to_string()).display()))
}

#[test]
fn a_plan_is_drawn_with_its_shared_and_skipped_stages() {
    let out = Scratch::report(&format!("plan {SHARED}"));
    assert_eq!(out.names(), ["plan.csv", "plan.svg", "report.html", "summary.json"]);
    let (labels, rows) = (labels(&out), out.rows("plan.csv"));
    let count = |text: &str| labels.iter().filter(|label| *label == text).count();
    assert_eq!(
        [count("Stage 0"), count("200 tasks, shared"), count("skipped"), count("gives the result")],
        [2, 1, 2, 3]
    );
    assert_eq!(rows.len(), labels.iter().filter(|label| label.starts_with("Stage ")).count());
    let last = ["job_id", "stage_id", "status", "tasks", "parents", "rdd"].map(|column| rows[10][column].as_str());
    assert_eq!(last, ["2", "8", "ran", "64", "6 7", "join"]);
}

#[test]
fn a_plan_s_report_replaces_an_earlier_one_and_nothing_else() {
    let out = Scratch::report(&format!("run {SMALL}"));
    succeeded(&mut out.receiving(&format!("plan {SMALL} --format png")));
    assert_eq!(out.names(), ["plan.csv", "plan.png", "report.html", "summary.json"]);
    assert!(fs::read(out.path("plan.png")).unwrap().starts_with(b"\x89PNG"));

    out.write("plan.svg", "mine");
    let before = out.contents();
    assert!(refused(&mut out.receiving(&format!("plan {SMALL}"))).contains("plan.svg is in the way"));
    refused(&mut out.receiving(&format!("plan {SMALL} --format png --job nobody")));
    refused(&mut out.receiving(&format!("explain {SMALL} --task 999")));
    assert!(out.contents() == before);
    succeeded(&mut out.receiving(&format!("plan {SMALL} --format csv")));
    assert_eq!(out.names(), ["plan.csv", "plan.svg", "summary.json"]);
    refused(&mut stagesim(&format!("plan {SMALL} --format dot --json")));
}

#[test]
fn a_deep_lineage_is_folded_around_its_ends_and_its_cache() {
    let rdd = |nth: u32| {
        let mut rdd = json!({ "name": format!("r{nth}"), "partitions": 1, "cost": 1, "cache": nth == 2500 });
        if nth > 0 {
            rdd[if nth < 2000 && nth.is_multiple_of(10) { "shuffle" } else { "narrow" }] =
                json!([format!("r{}", nth - 1)]);
        }
        rdd
    };
    let (cluster, rdds) = (json!({ "executors": 1, "cores": 1 }), Vec::from_iter((0..3000).map(rdd)));
    let jobs = json!([{ "name": "deep", "rdd": "r2999" }]);
    let labels = labels(&plan_of(json!({ "version": 1, "cluster": cluster, "rdds": rdds, "jobs": jobs }), ""));
    assert!(labels.len() < 300, "{}", labels.len());
    for label in ["r0", "r2500", "cached, 1 partition", "r2999", "Stage 199"] {
        assert!(labels.contains(&label.into()), "{label}");
    }
    let folded = labels.iter().filter_map(|label| label.strip_suffix(" stages not drawn")?.parse::<usize>().ok());
    assert_eq!(folded.sum::<usize>() + labels.iter().filter(|label| label.starts_with("Stage ")).count(), 200);
}

#[test]
fn of_many_jobs_the_picture_has_the_first_and_the_table_all() {
    let jobs = Vec::from_iter((0..1000).map(|nth| json!({ "name": format!("j{nth}"), "rdd": "r", "at": nth })));
    let (cluster, rdds) = (json!({ "executors": 1, "cores": 1 }), json!([{ "name": "r", "partitions": 1, "cost": 1 }]));
    let out = plan_of(json!({ "version": 1, "cluster": cluster, "rdds": rdds, "jobs": jobs }), "--all");
    assert!(labels(&out).contains(&"These are the first 40 of 1,000 jobs; --job draws any one.".into()));
    assert_eq!(out.rows("plan.csv").len(), 1000);
    assert!(out.read("report.html").contains("This page has the first 100 jobs"));
}

#[test]
fn an_explanation_comes_with_the_run_s_tables_and_a_page() {
    let (out, run) =
        (Scratch::report(&format!("explain {EVENTFUL} --task 3")), Scratch::report(&format!("run {EVENTFUL}")));
    assert_eq!(out.read("tasks.csv"), run.read("tasks.csv"));
    assert!(out.read("report.html").contains("<h1>Task 3 ") && out.read("report.html").contains("id=\"offers\""));
    let summary: serde_json::Value = serde_json::from_str(&out.read("summary.json")).unwrap();
    assert_eq!(summary["task"], crate::json(&format!("explain {EVENTFUL} --task 3"))["task"]);
    assert!(!Scratch::report(&format!("explain {SMALL} --format csv")).path("report.html").exists());
}

#[test]
fn a_window_changes_the_page_alone() {
    let [mut plain, mut chosen] =
        ["", "--offers 5s..6s"].map(|flag| Scratch::report(&format!("run {LOG} {flag}")).contents());
    assert!(plain.remove("report.html") != chosen.remove("report.html"));
    assert!(plain == chosen);
}

#[test]
fn a_window_with_nothing_in_it_is_refused() {
    let out = Scratch::new();
    for command in ["run", "explain", "tune", "compare --vary cores=1,2"] {
        for (window, cause) in [("task=999", "there is no task 999"), ("1h..", "past the end"), ("soon", "task=40")] {
            assert!(refused(&mut out.receiving(&format!("{command} {SMALL} --offers {window}"))).contains(cause));
        }
    }
    assert!(refused(&mut stagesim(&format!("run {SMALL} --offers 1s"))).contains("--out"));
}
