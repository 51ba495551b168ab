//! What each command prints and writes, and the flags that all share.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::process::Stdio;

use insta::assert_snapshot;
use serde_json::Value;

use crate::{EVENTFUL, FIRST, LOG, SMALL, Scratch, in_project, json, refused, stagesim, succeeded};

#[test]
fn the_files_of_a_run() {
    for (name, input) in [("small", SMALL), ("eventful", EVENTFUL)] {
        let out = Scratch::report(&format!("run {input} --format csv"));
        let files: String = out.names().iter().map(|name| format!("== {name}\n{}", out.read(name))).collect();
        assert_snapshot!(format!("files_{name}"), files);
    }
}

#[test]
fn the_same_seed_gives_the_same_bytes_in_every_file_on_any_number_of_threads() {
    let drawn = "tests/promises/d6cea3d/scenarios/everything.toml";
    let outputs = |line: String| {
        let out = Scratch::new();
        let printed = out.receiving(&line).output().unwrap();
        assert!(out.path("report.html").exists(), "{line}: {}", String::from_utf8_lossy(&printed.stderr));
        (printed.stdout, out.contents())
    };
    for line in [
        format!("run {drawn} --declines --perfetto"),
        format!("run {SMALL} --format png"),
        format!("run {LOG} --cores 2"),
    ] {
        assert!(outputs(format!("{line} --seed 5")) == outputs(format!("{line} --seed 5")), "{line}");
    }
    assert!(
        outputs(format!("run {drawn} --seed 5")).1["tasks.csv"]
            != outputs(format!("run {drawn} --seed 6")).1["tasks.csv"]
    );

    for line in
        [format!("compare {LOG} --vary executors=2,3 --seeds 3"), format!("tune {LOG} --vary executors=2..5 --seeds 2")]
    {
        assert!(outputs(format!("{line} --threads 1")) == outputs(format!("{line} --threads 3")), "{line}");
    }
    assert_eq!(json(&format!("explain {FIRST} --threads 1")), json(&format!("explain {FIRST} --threads 3")));
}

#[test]
fn executors_csv_tells_each_stay_and_adds_up_the_attempts_of_tasks_csv() {
    let out = Scratch::report(&format!("run {EVENTFUL} --format csv"));
    let columns = ["executor", "host", "cores", "joined_ms", "left_ms", "departure", "utilization"];
    let stays: Vec<_> = out.rows("executors.csv").iter().map(|row| columns.map(|it| &*row[it]).join(",")).collect();
    // Of the run's 7,120 ms, the first is busy for 6,020 and the second for 6,100.
    assert_eq!(stays, ["1,h1,1,0,,,0.845506", "2,h2,1,0,,,0.856742", "3,h3,1,2500,3000,lost,0"]);

    let out = Scratch::report("run scenarios/dynamic-allocation.toml --format csv");
    let (executors, tasks) = (out.rows("executors.csv"), out.rows("tasks.csv"));
    let ms = |cell: &str| cell.parse::<u64>().unwrap();
    assert!(executors.iter().any(|executor| executor["departure"] == "released"));
    for executor in &executors {
        let own: Vec<_> = tasks.iter().filter(|task| task["executor"] == executor["executor"]).collect();
        let stay = ms(&executor["joined_ms"])..=executor["left_ms"].parse().unwrap_or(u64::MAX);
        assert!(
            own.iter().all(|task| stay.contains(&ms(&task["launch_ms"])) && stay.contains(&ms(&task["finish_ms"])))
        );
        let busy: u64 = own.iter().map(|task| ms(&task["finish_ms"]) - ms(&task["launch_ms"])).sum();
        assert_eq!([ms(&executor["attempts"]), ms(&executor["busy_core_ms"])], [own.len() as u64, busy]);
    }
    assert_eq!(executors.iter().map(|executor| ms(&executor["attempts"])).sum::<u64>(), tasks.len() as u64);
}

#[test]
fn events_list_declined_offers_only_on_request() {
    let all = Scratch::report(&format!("run {EVENTFUL} --declines")).read("events.jsonl");
    let usual = Scratch::report(&format!("run {EVENTFUL}")).read("events.jsonl");
    assert!(usual.lines().eq(all.lines().filter(|line| !line.contains("offer_declined"))));
    assert_snapshot!(all);
}

#[test]
fn no_events_leaves_out_that_file_alone_and_removes_an_earlier_one() {
    let out = Scratch::report(&format!("run {SMALL}"));
    let mut usual = out.contents();
    succeeded(&mut out.receiving(&format!("run {SMALL} --no-events")));
    let mut without = out.contents();
    assert!(usual.remove("events.jsonl").is_some());
    // It lists the files.
    assert_ne!(usual.remove("summary.json"), without.remove("summary.json"));
    assert!(usual == without);
}

#[test]
fn the_perfetto_trace_has_every_attempt_and_no_two_at_once_on_a_thread() {
    let out = Scratch::report(&format!("run {FIRST} --format csv --perfetto"));
    let trace: Value = serde_json::from_str(&out.read("perfetto.json")).unwrap();
    let slices = trace["traceEvents"].as_array().unwrap().iter().filter(|event| event["ph"] == "X");
    let spans: BTreeSet<_> = slices.map(|slice| ["tid", "ts", "dur"].map(|key| slice[key].as_u64().unwrap())).collect();
    assert_eq!(spans.len(), out.rows("tasks.csv").len());
    for (&[thread, start, length], &[next_thread, next_start, _]) in spans.iter().zip(spans.iter().skip(1)) {
        assert!(thread != next_thread || start + length <= next_start);
    }
}

#[test]
fn plots_can_be_png() {
    let files = Scratch::report(&format!("run {SMALL} --format png")).contents();
    assert!(files["timeline.png"].starts_with(b"\x89PNG") && files.contains_key("report.html"));
    assert!(files.keys().all(|name| !name.ends_with(".svg")));
}

#[test]
fn json_is_the_summary_without_its_list_of_files() {
    let mut summary: Value =
        serde_json::from_str(&Scratch::report(&format!("run {SMALL}")).read("summary.json")).unwrap();
    summary.as_object_mut().unwrap().retain(|key, _| key != "files" && key != "generator");
    assert_eq!(json(&format!("run {SMALL}")), summary);
}

#[test]
fn explanations_and_plans() {
    for (name, line) in [
        ("explain_run", format!("explain {SMALL}")),
        ("explain_job", format!("explain {SMALL} --job short")),
        ("explain_task", format!("explain {EVENTFUL} --task 1")),
        ("explain_json", format!("explain {EVENTFUL} --task 1 --json")),
        ("plan_text", format!("plan {EVENTFUL}")),
        ("plan_dot", format!("plan {EVENTFUL} --format dot")),
        ("plan_json", format!("plan {SMALL} --job long --json")),
    ] {
        assert_snapshot!(name, succeeded(&mut stagesim(&line)), &line);
    }
}

#[test]
fn conf_beats_the_properties_file_and_idle_keys_share_one_warning() {
    let scratch = Scratch::new();
    let text = "spark.scheduler.mode FAIR\nspark.locality.wait 7s\nspark.app.name x\nspark.driver.memory 4g\nspark.ui.port 1\n";
    let mut command = stagesim(&format!("run {SMALL} --json --conf spark.locality.wait=1s --properties-file"));
    let output = command.arg(scratch.write("spark-defaults.conf", text)).output().unwrap();
    let conf = &serde_json::from_slice::<Value>(&output.stdout).unwrap()["conf"];
    assert_eq!([&conf["spark.scheduler.mode"], &conf["spark.locality.wait"]], ["FAIR", "1s"]);
    assert_eq!(
        String::from_utf8_lossy(&output.stderr),
        "warning: 3 keys are not modelled, so they are ignored: spark.app.name, spark.driver.memory, spark.ui.port\n"
    );
}

#[test]
fn an_unmet_expectation_exits_with_1_and_still_writes_the_report() {
    let (scratch, out) = (Scratch::new(), Scratch::new());
    let text = fs::read_to_string(in_project(SMALL)).unwrap()
        + "[[expect]]\nmetric = \"p95\"\npool = \"bi\"\nunder = \"2s\"\n";
    let path = scratch.write("gate.toml", &text);
    let output = out.receiving("run").arg(&path).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stdout).contains("NOT MET") && out.path("report.html").exists());
    succeeded(stagesim("run --conf spark.scheduler.mode=FAIR").arg(&path));
}

#[test]
fn an_expanded_scenario_runs_alike_from_standard_input() {
    let (scratch, out) = (Scratch::new(), Scratch::new());
    let explicit = scratch.write("explicit", &succeeded(&mut stagesim(&format!("expand {FIRST} --seed 3"))));
    succeeded(out.receiving("run - --format csv").stdin(File::open(explicit).unwrap()));
    assert_eq!(out.read("tasks.csv"), Scratch::report(&format!("run {FIRST} --seed 3 --format csv")).read("tasks.csv"));
}

#[test]
fn a_closed_pipe_is_quiet() {
    for line in [&format!("run {SMALL}"), &format!("expand {FIRST}"), "completions bash", "example", "--help"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = stagesim(line).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert_eq!((output.status.code(), String::from_utf8_lossy(&output.stderr).as_ref()), (Some(0), ""), "{line}");
    }
}

#[test]
fn no_color_beats_forced_colour() {
    let forced = |command: &mut std::process::Command| succeeded(command.env("CLICOLOR_FORCE", "1")).contains('\u{1b}');
    assert!(forced(&mut stagesim(&format!("run {SMALL}"))));
    assert!(!forced(stagesim(&format!("run {SMALL}")).env("NO_COLOR", "1")));
}

#[test]
fn the_schema_and_the_completions_know_the_product() {
    let schema: Value = serde_json::from_str(&succeeded(&mut stagesim("schema"))).unwrap();
    assert!(schema["properties"]["rdds"].is_object());
    for shell in ["bash", "zsh", "fish"] {
        assert!(succeeded(&mut stagesim(&format!("completions {shell}"))).contains("properties-file"));
    }
}

#[test]
fn show_picks_the_variants_that_are_drawn_and_refuses_others() {
    let line = format!("compare {SMALL} --vary executors=1..4 --seeds 1");
    let timeline = Scratch::report(&format!("{line} --show 1,2")).read("timeline.svg");
    assert_eq!([1, 2, 3, 4].map(|count| timeline.contains(&format!("executors={count}:"))), [false, true, true, false]);
    for (numbers, cause) in [("4", "there is no variant 4"), ("0,1,2", "one or two variants")] {
        let out = Scratch::new();
        assert!(refused(&mut out.receiving(&format!("{line} --show {numbers}"))).contains(cause));
    }
}
