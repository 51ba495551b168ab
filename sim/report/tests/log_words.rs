//! What the reports say of an event log. The recording is given here, so that nothing depends on the importer.

use std::fs;
use std::sync::Arc;

use stagesim_engine::{Catalogue, Options, Policies, simulate};
use stagesim_model::{Application, Model, Ms, Problem, RddId, RecordedJob, RecordedStage, Recording};
use stagesim_report::{Format, Output, PlotFormat, Printable, RunReport, graphviz};
use stagesim_session::{ExplainResult, Input, PlanResult, Replay, RunResult, Session};
use stagesim_study::{Planner, Slowdowns, explain_run, find_job};

/// Jobs 0 and 1 of the simulation take 3 s and 1 s, one after the other. They have stages 0 and 1, and 2.
const SCENARIO: &str = "
    version = 1
    conf = { 'spark.task.maxFailures' = '1' }
    cluster = { executors = 1, cores = 1 }
    rdds = [
      { name = 'stage 70: read', partitions = 1, cost = 2000 },
      { name = 'stage 71: sum', partitions = 1, cost = 1000, shuffle = ['stage 70: read'] },
      { name = 'stage 85: save', partitions = 1, cost = 1000, failures = [FAILURES] },
    ]
    jobs = [{ name = 'sum', rdd = 'stage 71: sum' }, { name = 'save', rdd = 'stage 85: save', after = ['sum'] }]
";

/// In the log they are jobs 40 and 41, and the second took `second_ms`.
fn replayed(second_ms: Ms, failure: Option<&str>, warnings: &[&str]) -> RunResult {
    let job = |id, submit, finish, failure: Option<&str>| RecordedJob {
        id,
        submit,
        finish,
        failure: failure.map(Into::into),
        unfinished: false,
        labels: Default::default(),
    };
    let stage =
        |(id, rdd)| RecordedStage { id, rdd: RddId(rdd), task_failure: failure.map(|_| "disk full".into()), run: None };
    let recording = Arc::new(Recording {
        application: Application { name: "nightly".into(), spark_version: "3.5.1".into(), ..Application::default() },
        jobs: vec![job(40, 0, 3000, None), job(41, 3000, 3000 + second_ms, failure)],
        stages: [(70, 0), (71, 1), (85, 2)].map(stage).into(),
        ..Recording::default()
    });
    let (policies, text) =
        (Policies::default(), SCENARIO.replace("FAILURES", if failure.is_some() { "1" } else { "0" }));
    let session = Session::new(Input::parse("log", &text, policies.infos()).unwrap(), policies.clone());
    let model = Arc::new(Model { recording: Some(recording.clone()), ..session.model().unwrap() });
    let trace = Arc::new(simulate(&model, &policies, Options::default()).unwrap());
    let warnings = warnings.iter().map(|cause| Problem::new(*cause, "")).collect();
    let replay = Replay::new(recording, &model, &trace, false, Vec::new(), warnings);
    let mut result = session.measure(model, trace, Slowdowns::Never, &mut |_| {}).unwrap();
    result.origin.replay = Some(replay);
    result
}

fn first_lines(report: &impl Printable) -> Vec<String> {
    let json: serde_json::Value = serde_json::from_str(&report.json()).unwrap();
    let lines = [&json["answer"]].into_iter().chain(json["details"].as_array().unwrap());
    lines.map(|line| line.as_str().unwrap().into()).collect()
}

#[test]
fn files_and_the_page_carry_the_ids_of_the_spark_ui() {
    let out = tempfile::tempdir().unwrap();
    let output = Output::for_run(out.path(), Format::All(PlotFormat::Svg), true, true).unwrap();
    RunReport::new(&replayed(1000, None, &[])).write(output).unwrap();
    let column = |file: &str, name: &str| {
        let mut reader = csv::Reader::from_path(out.path().join(file)).unwrap();
        let position = reader.headers().unwrap().iter().position(|title| title == name).unwrap();
        Vec::from_iter(reader.records().map(|row| row.unwrap()[position].to_owned())).join(" ")
    };
    for file in ["tasks.csv", "stages.csv"] {
        let ids = ["job_id", "stage_id", "log_job_id", "log_stage_id"].map(|name| column(file, name));
        assert_eq!(ids, ["0 0 1", "0 1 2", "40 40 41", "70 71 85"], "{file}");
    }
    assert_eq!([column("jobs.csv", "log_job_id"), column("causes.csv", "log_job_id")], ["40 41", "40 41"]);
    for (file, part) in [
        ("events.jsonl", r#""stage_id":2,"stage_attempt":0,"job_id":1,"tasks":1,"log_stage_id":85"#),
        ("perfetto.json", "stage 85.0"),
        ("report.html", r#"data-value="71">71</td><td>sum</td>"#),
        ("report.html", r#"data-value="41">41</td><td>save</td>"#),
    ] {
        assert!(fs::read_to_string(out.path().join(file)).unwrap().contains(part), "{file}: {part}");
    }
}

#[test]
fn explanations_and_plans_use_them_and_so_does_the_choice_of_a_job() {
    let RunResult { origin, run, .. } = replayed(1000, None, &[]);
    let first = find_job(&run.model, &run.trace, "40").unwrap();
    assert_eq!(run.job(first).name, "sum");
    assert!(find_job(&run.model, &run.trace, "0").unwrap_err().fix.ends_with("in the Spark UI, from 40 to 41"));

    let plans = vec![Planner::new(&run.model, &run.trace).plan(first)];
    let plan = PlanResult { origin, run, plans, left_out: 0 };
    assert!(plan.text().contains("Stage 71 (1 task): sum\n    reads:   stage 70\n"), "{}", plan.text());
    assert!(graphviz(&plan).contains("job 40: sum") && graphviz(&plan).contains("stage 70 (1 task)"));

    let PlanResult { origin, run, .. } = plan;
    let explanation = explain_run(&run.model, &run.trace, &run.causes);
    let text = ExplainResult { origin, run, explanation }.text();
    assert!(text.contains(" 40  sum ") && text.contains(" 41  save "), "{text}");
}

#[test]
fn a_job_that_failed_comes_first_with_spark_s_reason() {
    let result = replayed(1000, Some("Job aborted"), &[]);
    let report = RunReport::new(&result);
    assert_eq!(first_lines(&report)[0], "In the log, job 41 failed: Spark said \"Job aborted\".");
    let listed = "Job 41: a task of stage 85 reached spark.task.maxFailures (Spark said \"disk full\")";
    assert!(report.text().contains(listed), "{}", report.text());
}

#[test]
fn a_replay_that_is_far_off_says_so_straight_after_the_answer() {
    let lines = |second_ms, warnings| first_lines(&RunReport::new(&replayed(second_ms, None, warnings)));
    // The replay's 4 s are 7% under 4.3 s, 9.1% under 4.4 s and 20% under 5 s.
    let close = [
        "Replaying the log unchanged gives 4 s; it really took 4.3 s.",
        "The log comes from the application \"nightly\", on Spark 3.5.1.",
    ];
    assert_eq!(lines(1300, &[])[..2], close);
    assert!(lines(1400, &[])[1].starts_with("This answer is rough: "));
    assert_eq!(
        lines(2000, &["the log lacks 1 part"])[1],
        "This answer is doubtful: replaying the log unchanged keeps jobs running for 4 s, but they really ran for 5 s \
         (-20%). Reading the log gave warnings: the log lacks 1 part. Job 41 is furthest off: it takes 1 s, and \
         really took 2 s."
    );
}
