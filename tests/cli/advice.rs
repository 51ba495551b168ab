//! What `tune` and `explain` recommend is right for that cluster, and Spark would obey it.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::{FIRST, SMALL, Scratch, in_project, json, refused, stagesim, succeeded};

/// A file of `tests/cases` with some of its text replaced.
struct Case {
    folder: Scratch,
    path: String,
}

fn case(name: &str, edits: &[(&str, &str)]) -> Case {
    let mut text = std::fs::read_to_string(in_project(&format!("tests/cases/{name}"))).unwrap();
    for (from, to) in edits {
        assert!(text.contains(from), "{from}");
        text = text.replace(from, to);
    }
    let folder = Scratch::new();
    Case { path: folder.write(name, &text).display().to_string(), folder }
}

impl Case {
    /// The answer of `tune`, once its file has been seen to give the run that it promised.
    #[track_caller]
    fn tune(&self, flags: &str) -> Value {
        let out = self.folder.path("out").display().to_string();
        let tuned = json(&format!("tune {} {flags} --out {out} --format csv", self.path));
        if tuned["meets_constraints"] == true {
            let run = json(&format!("run {} --properties-file {out}/spark-defaults.conf", self.path));
            for (measure, key) in [("makespan", "makespan_ms"), ("app_core_hours", "app_core_hours")] {
                let (promised, got) = (figure(&tuned, measure, "after"), run[key].as_f64().unwrap());
                assert!((promised - got).abs() <= promised * 1e-3, "{measure}: {promised} promised, {got} got");
            }
        }
        tuned
    }

    fn json(&self, command: &str) -> Value {
        json(&format!("{command} {}", self.path))
    }

    fn defaults(&self) -> String {
        self.folder.read("out/spark-defaults.conf")
    }
}

fn figure(tuned: &Value, measure: &str, when: &str) -> f64 {
    let rows = tuned["confirmed"].as_array().unwrap();
    rows.iter().find(|row| row["measure"] == measure).unwrap()[when]["mean"].as_f64().unwrap()
}

/// The lines to paste, each as `key=value` without `spark.`.
fn pasted(tuned: &Value) -> Vec<String> {
    let lines: BTreeMap<String, String> = serde_json::from_value(tuned["spark_defaults"].clone()).unwrap();
    lines.iter().map(|(key, value)| format!("{}={value}", key.strip_prefix("spark.").unwrap())).collect()
}

fn answer(result: &Value) -> &str {
    result["answer"].as_str().unwrap()
}

#[track_caller]
fn warnings(line: &str) -> String {
    let output = stagesim(line).output().unwrap();
    assert!(output.status.success(), "{line}");
    String::from_utf8(output.stderr).unwrap()
}

#[track_caller]
fn says(text: &str, words: &str) {
    assert!(text.contains(words), "no `{words}` in:\n{text}");
}

const STANDALONE: &str = "spark://m:7077";
const MODE: &str = r#""spark.scheduler.mode":"FIFO""#;
const END: &str = r#""Timestamp":1700000006100"#;

#[test]
fn each_master_gets_the_key_that_sizes_it() {
    // Two tasks of 5 s have four executors of two cores.
    for (master, lines) in [
        (STANDALONE, ["cores.max=2"]),
        ("mesos://m:5050", ["cores.max=2"]),
        ("yarn", ["executor.instances=1"]),
        ("k8s://https://m", ["executor.instances=1"]),
    ] {
        let tuned = case("tune-standalone.log", &[(STANDALONE, master)]).tune("");
        assert_eq!(pasted(&tuned), lines, "{master}");
        assert_eq!(tuned["spark_submit_flags"], format!("--conf spark.{}", lines[0]));
    }
    let whole_workers = case("tune-standalone.log", &[(r#","spark.executor.cores":"2""#, "")]);
    assert_eq!(pasted(&whole_workers.tune("")), ["cores.max=2", "executor.cores=2"]);
}

#[test]
fn databricks_is_sized_by_its_workers_and_by_no_spark_key() {
    let vendor = r#""DBCEventLoggingListenerMetadata","SparkContext Id":7"#;
    let log = case("tune-standalone.log", &[(r#""SparkListenerLogStart""#, vendor)]);
    let tuned = log.tune("");
    says(answer(&tuned), "Use 1 worker instead of 4. The");
    assert_eq!(pasted(&tuned), [""; 0]);
    assert_eq!(log.defaults(), "# Not in Spark: only stagesim reads what follows.\nstagesim.executors  1\n");
}

#[test]
fn local_mode_is_sized_by_its_master_and_keeps_its_retries() {
    // It lives for 6 s at the very best, and a deadline has to hold at the high end of the range.
    says(answer(&case("tune-local.log", &[]).tune("--deadline 6s")), "At best, with --master local[8]");
    let tuned = case("tune-local.log", &[]).tune("--deadline 8s");
    assert_eq!(pasted(&tuned), ["master=local[8]"]);
    assert_eq!(tuned["spark_submit_flags"], "--master 'local[8]'");
    assert_eq!(
        pasted(&case("tune-local.log", &[("local[2]", "local[2,3]")]).tune("--deadline 8s --host-cores 32")),
        ["master=local[8,3]"]
    );
}

#[test]
fn under_dynamic_allocation_a_size_is_a_maximum_or_switches_it_off() {
    // One task takes 60 s and three take 15 s, so two executors of the four will do.
    let log = case("tune-dynamic.log", &[]);
    says(&pasted(&log.tune("")).join(" "), "dynamicAllocation.");
    assert_eq!(pasted(&log.tune("--keep allocation")), ["dynamicAllocation.maxExecutors=2"]);
    assert_eq!(pasted(&log.tune("--vary executors=1..4")), ["dynamicAllocation.enabled=false", "executor.instances=2"]);

    // Spark refuses to start with more than the maximum.
    let floors = format!(r#"{MODE},"spark.executor.instances":"4","spark.dynamicAllocation.minExecutors":"3""#);
    assert_eq!(
        pasted(&case("tune-dynamic.log", &[(MODE, &floors)]).tune("--keep allocation")),
        ["dynamicAllocation.maxExecutors=2", "dynamicAllocation.minExecutors=2", "executor.instances=2"]
    );
}

#[test]
fn idle_executors_cost_and_dynamic_allocation_is_offered_where_the_release_can_start_it() {
    // The driver goes on for an hour after its only job.
    let idle = |version| case("tune-standalone.log", &[(END, r#""Timestamp":1700003606000"#), ("3.5.1", version)]);
    let run = idle("3.5.1").json("run");
    assert_eq!((&run["makespan_ms"], &run["app_time_ms"]), (&5000.into(), &3_606_000.into()));
    assert_eq!((&run["core_hours"], &run["app_core_hours"]), (&0.011111.into(), &8.013333.into()));

    let lines = |version| pasted(&idle(version).tune("")).join(" ");
    says(&lines("3.5.1"), "dynamicAllocation.enabled=true");
    assert!(!lines("3.5.1").contains("shuffleTracking"));
    says(&lines("3.2.0"), "dynamicAllocation.shuffleTracking.enabled=true");
    assert_eq!(lines("2.4.8"), "cores.max=2");
}

#[test]
fn a_deadline_covers_the_whole_application_and_a_miss_leaves_nothing_to_paste() {
    let log = case("tune-standalone.log", &[(END, r#""Timestamp":1700000066000"#)]);
    let tuned = log.tune("--deadline 30s --keep cores,locality,speculation");
    says(answer(&tuned), "application time is 66 s, and should be at most 30 s");
    assert_eq!((pasted(&tuned).len(), log.defaults().as_str()), (0, "# Nothing to recommend.\n"));
    assert!(
        !succeeded(&mut stagesim(&format!("tune {} --deadline 30s --keep cores,locality,speculation", log.path)))
            .contains("spark-defaults")
    );
}

#[test]
fn with_no_goal_it_never_costs_more() {
    for name in
        ["tune-dynamic.log", "tune-local.log", "tune-standalone.log", "profiles.log", "barrier.log", "slow-host.log"]
    {
        let tuned = json(&format!("tune tests/cases/{name}"));
        for cost in ["core_hours", "app_core_hours"] {
            assert!(figure(&tuned, cost, "after") <= figure(&tuned, cost, "before"), "{name}: {}", answer(&tuned));
        }
    }
}

#[test]
fn no_gain_is_promised_from_dropping_a_slow_host() {
    for seed in [0, 100, 200] {
        let tuned = json(&format!("tune tests/cases/slow-host.log --seed {seed}"));
        assert!(
            figure(&tuned, "makespan", "after") >= figure(&tuned, "makespan", "before") * 0.95,
            "{}",
            answer(&tuned)
        );
        says(&tuned["details"].to_string(), "Asking for fewer executors does not drop it");
    }
}

#[test]
fn resource_profiles_keep_dynamic_allocation() {
    let log = case("profiles.log", &[]);
    for flags in ["", "--goal makespan --keep locality,speculation"] {
        assert!(!pasted(&log.tune(flags)).join(" ").contains("enabled=false"));
    }
    says(&warnings(&format!("run {} --executors 2", log.path)), "resource profiles with executors of their own need");
}

#[test]
fn a_size_at_which_a_job_fails_is_no_slow_run() {
    let tuned = case("barrier.log", &[]).tune("");
    says(answer(&tuned), "Keep the 2 executors: with 1, job 0");
    says(answer(&tuned), "fails: a barrier stage has more tasks than the cluster has slots");
    says(answer(&json("tune tests/cases/barrier.log --executors 1")), "fails: a barrier stage");
}

#[test]
fn the_file_names_its_pools_and_marks_what_spark_lacks() {
    let nested = case("nested-pools.toml", &[]);
    let tuned = nested.tune("--goal job.c.max --vary pool.c.weight=1,2");
    assert_eq!(tuned["not_in_spark"][0], "<parent>");
    says(tuned["fairscheduler_xml"].as_str().unwrap(), "<parent>team</parent> <!-- not in Spark -->");
    let run = json(&format!(
        "run {} --properties-file {}",
        nested.path,
        nested.folder.path("out/spark-defaults.conf").display()
    ));
    assert_eq!(run["pools"]["c"]["max_job_ms"].as_f64(), Some(figure(&tuned, "job.c.max", "after")));
    assert!(figure(&tuned, "job.c.max", "after") < figure(&tuned, "job.c.max", "before"));
}

#[test]
fn what_spark_would_not_start_gets_a_warning_from_every_command_and_no_recommendation() {
    for name in ["dynamic-without-shuffle-support.json", "gpu-fraction.json"] {
        for command in ["run", "explain", "plan", "expand", "tune", "compare --vary cores=1,2"] {
            says(&warnings(&format!("{command} tests/cases/{name}")), "Spark would not start");
        }
    }
    let tuned = case("gpu-fraction.json", &[]).tune("--goal makespan");
    assert_eq!((&tuned["meets_constraints"], pasted(&tuned).len()), (&false.into(), 0));
    let old = case("tune-standalone.log", &[("3.5.1", "3.2.0")]);
    let compared = json(&format!("compare {} --vary spark.dynamicAllocation.enabled=false,true", old.path));
    says(compared["variants"][1]["error"].as_str().unwrap(), "Spark would not start");
}

#[test]
fn a_key_that_spark_would_ignore_has_no_effect_and_cannot_be_varied() {
    for (log, key, value, fix) in [
        ("tune-standalone.log", "spark.executor.instances", 1, "spark.cores.max"),
        ("tune-local.log", "spark.executor.instances", 4, "local[N]"),
        ("tune-local.log", "spark.task.maxFailures", 4, "local[N,F]"),
        ("barrier.log", "spark.cores.max", 2, "spark.executor.instances"),
        ("barrier.log", "spark.driver.cores", 2, "only a shared cluster reads it"),
    ] {
        let line = format!("run tests/cases/{log} -c {key}={value}");
        says(&warnings(&line), fix);
        assert_eq!(json(&line)["core_hours"], json(&format!("run tests/cases/{log}"))["core_hours"], "{line}");
        for command in ["compare", "tune"] {
            says(&refused(&mut stagesim(&format!("{command} tests/cases/{log} --vary {key}=1,2"))), "is ");
        }
    }
    says(&warnings(&format!("run {SMALL} -c spark.speculation.quantile=0.5")), "only with spark.speculation=true");
    says(&refused(&mut stagesim(&format!("compare {SMALL} --vary spark.executor.memory=1g,2g"))), "is ignored");
}

#[test]
fn pools_that_no_job_reaches_are_pointed_out() {
    let given = format!("{FIRST} --pools tests/cases/near-miss-pool.xml");
    let under_fifo = warnings(&format!("run {given}"));
    says(&under_fifo, "no job uses pool `Queries`, and `queries` is not declared");
    says(&under_fifo, "FIFO ignores pools");
    assert!(!warnings(&format!("run {given} -c spark.scheduler.mode=FAIR")).contains("ignores pools"));

    let line = "compare tests/cases/thrift.zstd --vary spark.scheduler.mode=FIFO,FAIR --pools tests/cases/unused-pools.xml --seeds 1";
    let details = json(line)["details"].to_string();
    says(&details, "No job uses pool `etl` or `short`");
    says(&details, "does not declare `default`, so Spark makes that pool FIFO");
}

#[test]
fn the_verdict_and_the_table_name_one_winner() {
    let compared = json("compare tests/cases/tune-dynamic.log --vary executors=1..4 --seeds 1");
    let best = &compared["variants"][compared["best"].as_u64().unwrap() as usize];
    assert!(answer(&compared).starts_with(best["label"].as_str().unwrap()), "{compared}");
    let draw = succeeded(&mut stagesim("compare tests/cases/barrier.log --vary spark.locality.wait=0,1s"));
    assert!(draw.starts_with("No difference") && !draw.contains("  best"), "{draw}");
}

#[test]
fn explain_advises_in_the_master_s_own_keys() {
    for (log, remedy) in
        [("tune-standalone.log", "With spark.cores.max=2 "), ("tune-local.log", "With --master local[4],")]
    {
        says(&json(&format!("explain tests/cases/{log}"))["advice"].to_string(), remedy);
    }
}

#[test]
fn jobs_and_stages_go_by_their_ids_in_the_spark_ui() {
    let ids = [
        (r#""Job ID":0"#, r#""Job ID":41"#),
        (r#""Stage ID":0"#, r#""Stage ID":70"#),
        (r#""Stage IDs":[0]"#, r#""Stage IDs":[70]"#),
    ];
    let explained = case("tune-standalone.log", &ids).json("explain");
    says(answer(&explained), "Job 41 (");
    says(&explained["advice"].to_string(), "stage 70 (");
}

#[test]
fn a_task_that_failed_every_time_gets_spark_s_reason_and_no_more_retries() {
    let limit = format!(r#"{MODE},"spark.task.maxFailures":"1""#);
    let failing = [
        (MODE, limit.as_str()),
        (r#""Reason":"Success""#, r#""Reason":"ExceptionFailure","Class Name":"java.io.IOException""#),
        (r#""Result":"JobSucceeded""#, r#""Result":"JobFailed","Exception":{"Message":"no such bucket"}"#),
    ];
    let log = case("tune-standalone.log", &failing);
    assert!(!log.json("explain")["advice"].to_string().contains("maxFailures"));
    says(answer(&log.json("tune")), "Spark said \"no such bucket\"");
}

#[test]
fn a_job_that_never_ended_counts_in_no_job_time() {
    let run = json("run tests/cases/receivers.log");
    let times = ["jobs", "makespan_ms", "mean_job_ms"];
    assert_eq!(times.map(|key| &run[key]), times.map(|key| &run["replayed"][key]));
    assert_eq!(run["failed_jobs"], 0);
}
