//! Queries, pool rules, gates and diffs.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::{LOG, Scratch, json, refused, stagesim, succeeded, warnings};

const THRIFT: &str = "scenarios/thrift.zstd";
const RULES: &str = "--conf spark.scheduler.mode=FAIR --pool-rules bi:user=dashboard";
const SECRET: &str = "WHERE card = 'private'";

/// One statement of one job and stage, on a Thrift server. It plans for 300 ms, and commits for 200 ms.
#[derive(Clone)]
struct Statement {
    user: &'static str,
    sent: u64,
    /// From the job's start to its first task.
    wait: u64,
    /// The time and the records of each task.
    tasks: Vec<(u64, u64)>,
}

fn statement(user: &'static str, sent: u64, tasks: &[(u64, u64)]) -> Statement {
    Statement { user, sent, wait: 0, tasks: tasks.to_vec() }
}

/// Tasks go in order to the first free core of one executor.
fn server_log(folder: &Scratch, name: &str, cores: usize, statements: &[Statement]) -> PathBuf {
    const EPOCH: u64 = 1_700_000_000_000;
    const SQL: &str = "org.apache.spark.sql.execution.ui.SparkListenerSQLExecution";
    let mut events = vec![
        json!({"Event": "SparkListenerLogStart", "Spark Version": "3.5.3"}),
        json!({"Event": "SparkListenerEnvironmentUpdate", "Spark Properties": {"spark.master": "yarn"}}),
        json!({"Event": "SparkListenerExecutorAdded", "Timestamp": EPOCH - 1, "Executor ID": "1",
            "Executor Info": {"Host": "h", "Total Cores": cores}}),
    ];
    let mut free = vec![0; cores];
    for (id, Statement { user, sent, wait, tasks }) in statements.iter().enumerate() {
        let (sent, submit, group) = (EPOCH + sent, EPOCH + sent + 300, format!("statement-{id}"));
        let mut stage =
            json!({"Stage ID": id, "Stage Name": "run", "Number of Tasks": tasks.len(), "Submission Time": submit});
        events.extend([
            json!({"Event": "org.apache.spark.sql.hive.thriftserver.ui.SparkListenerThriftServerOperationStart",
                "sessionId": user, "userName": user, "groupId": group, "startTime": sent, "statement": SECRET}),
            json!({"Event": format!("{SQL}Start"), "executionId": id, "description": SECRET, "time": sent}),
            json!({"Event": "SparkListenerJobStart", "Job ID": id, "Submission Time": submit, "Stage Infos": [stage],
                "Properties": {"spark.sql.execution.id": id.to_string(), "spark.jobGroup.id": group,
                    "spark.job.description": SECRET, "token": SECRET}}),
        ]);
        let mut end = submit;
        for (index, (time, records)) in tasks.iter().enumerate() {
            let core = free.iter_mut().min().unwrap();
            let launch = (submit + wait).max(*core);
            (*core, end) = (launch + time, end.max(launch + time));
            events.push(
                json!({"Event": "SparkListenerTaskEnd", "Stage ID": id, "Task End Reason": {"Reason": "Success"},
                "Task Info": {"Task ID": 1000 * id + index, "Index": index, "Launch Time": launch, "Finish Time": *core,
                    "Executor ID": "1", "Host": "h"},
                "Task Metrics": {"Executor Run Time": time, "Input Metrics": {"Records Read": records}}}),
            );
        }
        stage["Completion Time"] = end.into();
        events.extend([
            json!({"Event": "SparkListenerStageCompleted", "Stage Info": stage}),
            json!({"Event": "SparkListenerJobEnd", "Job ID": id, "Completion Time": end}),
            json!({"Event": format!("{SQL}End"), "executionId": id, "time": end + 200}),
        ]);
    }
    folder.write(name, &events.iter().map(|event| format!("{event}\n")).collect::<String>())
}

/// A load of 16 s on two cores, and a short query that comes 1 s after it.
fn blocked(folder: &Scratch, user: &'static str) -> String {
    let statements = [statement("etl", 0, &[(1000, 1); 32]), statement(user, 1500, &[(500, 1)])];
    server_log(folder, "log", 2, &statements).display().to_string()
}

fn spans(out: &Scratch) -> Vec<[String; 3]> {
    let rows = out.rows("queries.csv");
    rows.iter().map(|row| ["execution_id", "submit_ms", "finish_ms"].map(|column| row[column].clone())).collect()
}

#[test]
fn the_replay_gives_the_dashboards_their_recorded_times() {
    let dashboard = &json(&format!("run {THRIFT}"))["queries"]["users"]["dashboard"];
    for (key, real) in [("median_query_ms", 19_800.0), ("p95_query_ms", 120_500.0)] {
        let [replayed, recorded] = [&dashboard[key], &dashboard["recorded"][key]].map(|ms| ms.as_f64().unwrap());
        assert!((recorded - real).abs() < 50.0 && (replayed / real - 1.0).abs() < 0.05, "{dashboard}");
    }
}

#[test]
fn a_query_keeps_the_driver_s_time_before_and_after_its_jobs() {
    let folder = Scratch::new();
    let log = blocked(&folder, "bi");
    assert_eq!(
        spans(&Scratch::report(&format!("run {log} --format csv"))),
        [["0", "-300", "16200"], ["1", "1200", "16700"]]
    );
    // In a pool of its own it gets the core that is free at 2 s.
    let pooled =
        Scratch::report(&format!("run {log} --format csv -c spark.scheduler.mode=FAIR --pool-rules a:user=bi"));
    assert_eq!(spans(&pooled)[1], ["1", "1200", "2700"]);
    assert_eq!(pooled.rows("queries.csv")[1]["pool"], "a");
}

#[test]
fn explain_walks_a_query_from_its_start_to_its_end() {
    let folder = Scratch::new();
    let log = blocked(&folder, "bi");
    let explained = json(&format!("explain {log} --query 1"));
    assert_eq!(explained["causes_ms"], json!({"running": 500, "other_jobs": 14_500, "driver": 500}));
    assert!(explained["answer"].as_str().unwrap().starts_with("Query 1 of user bi took 15.5 s: 14.5 s queued"));
    let path = explained["query"]["path"].as_array().unwrap().iter().map(|step| (&step["log_job_id"], &step["to_ms"]));
    assert_eq!(json!(Vec::from_iter(path)), json!([[null, 300], [1, 15_300], [null, 15_500]]));
    assert_eq!((&explained["advice"][0]["before"], &explained["advice"][0]["after"]), (&json!(15_500), &json!(1500)));
    assert!(refused(&mut stagesim(&format!("explain {log} --query 2"))).contains("from 0 to 1"));
}

#[test]
fn a_log_and_its_import_answer_alike_under_rules() {
    let folder = Scratch::new();
    let import = folder.write("thrift.toml", &succeeded(&mut stagesim(&format!("import {THRIFT}"))));
    let [logged, imported] =
        [THRIFT, import.to_str().unwrap()].map(|input| Scratch::report(&format!("run {input} {RULES} --format csv")));
    assert_eq!(logged.read("queries.csv"), imported.read("queries.csv"));
    assert!(logged.read("summary.json").contains("The rule user=dashboard puts 225 jobs in pool bi."));
}

#[test]
fn compare_varies_the_rules_and_shows_each_user() {
    let folder = Scratch::new();
    let (log, rules) = (blocked(&folder, "bi"), folder.write("rules", "# Dashboards first\n\na:user=b*\n"));
    let pools = folder.write("pools.xml", "<allocations><pool name='a'/></allocations>");
    let (rules, pools) = (rules.display(), pools.display());
    let flags = format!("-c spark.scheduler.mode=FAIR --pools {pools} --vary pool-rules=none,{rules} --seeds 1");
    let compared = json(&format!("compare {log} {flags} --by user.bi.query_p95"));
    let p95 = |variant: usize| &compared["variants"][variant]["users"]["user.bi.query_p95"]["mean"];
    assert_eq!([&compared["best"], p95(0), p95(1)], [1, 15_500, 1500]);
}

#[test]
fn bad_rules_are_refused_and_idle_ones_warned_of() {
    let folder = Scratch::new();
    let (log, rules) = (blocked(&folder, "bi"), folder.write("rules", "a:user=bi\nb:usr=etl\n"));
    let refusal = refused(stagesim(&format!("run {log} --pool-rules")).arg(rules));
    assert!(refusal.contains("rules:2:1") && refusal.contains("did you mean `user`?"), "{refusal}");
    assert!(refused(&mut stagesim(&format!("run {} {RULES}", crate::FIRST))).contains("event log"));
    let warnings = warnings(&mut stagesim(&format!("run {log} --pool-rules a:user=ada")));
    assert!(warnings.contains("`a:user=ada` takes no job") && warnings.contains("FIFO ignores pools"), "{warnings}");
}

#[test]
fn require_sets_the_exit_code() {
    let folder = Scratch::new();
    let log = blocked(&folder, "bi");
    let code =
        |input: &str, bound: &str| stagesim(&format!("run {input} --require {bound}")).output().unwrap().status.code();
    let bounds = ["user.bi.query_p95<16s", "user.bi.query_p95<15s", "makespan<1s", "user.ada.p95<1s", "p95"];
    assert_eq!(bounds.map(|bound| code(&log, bound)), [0, 1, 1, 2, 2].map(Some));
    assert_eq!(code(LOG, "query_p95<1s"), Some(2));
}

#[test]
fn descriptions_and_properties_reach_an_output_only_when_a_flag_asks() {
    let folder = Scratch::new();
    let log = blocked(&folder, "bi");
    let tells = |line: String| succeeded(&mut stagesim(&line)).contains("private");
    for command in ["import".into(), "explain --query 1".into(), format!("diff {log} --json")] {
        assert_eq!(["", "--descriptions"].map(|flag| tells(format!("{command} {log} {flag}"))), [false, true]);
    }
    assert!(tells(format!("import {log} --keep-property token")) && !tells(format!("expand {log}")));
    for (flag, files) in [("--perfetto", &[][..]), ("--descriptions", &["queries.csv", "report.html"])] {
        let out = Scratch::report(&format!("run {log} {flag} --pool-rules a:property.token=*"));
        assert_eq!(
            Vec::from_iter(
                out.names()
                    .into_iter()
                    .filter(|name| out.read(name).contains("'private'") || out.read(name).contains("card ="))
            ),
            files
        );
    }
}

#[test]
fn markup_or_a_formula_in_a_user_name_stays_text() {
    const USER: &str = "=HYPERLINK(\"x\");<script>alert(1)</script>\\*\u{1b}[2J";
    let (folder, tuned) = (Scratch::new(), Scratch::new());
    let log = blocked(&folder, USER);
    let out = Scratch::report(&format!("run {log}"));
    assert_eq!(out.rows("queries.csv")[1]["user"], format!("'{USER}"));
    assert!(out.read("report.html").contains("&lt;script&gt;") && !out.read("report.html").contains("<script>alert"));
    for command in ["run", "explain --query 1", "compare --vary executors=1,2"] {
        assert!(!succeeded(stagesim(&format!("{command} {log}")).env("CLICOLOR_FORCE", "1")).contains("\u{1b}[2J"));
    }
    // Beside three loads, a fair share of the default pool is not enough.
    let load = |sent| statement("etl", sent, &[(1000, 1); 16]);
    let log = server_log(&folder, "busy", 4, &[load(0), load(1), load(2), statement(USER, 1500, &[(1000, 1); 8])]);
    let mut tune = tuned.receiving("tune --keep executors,cores,locality,speculation --seeds 1 --json");
    let answer = succeeded(tune.arg(&log).args(["--goal", &format!("user.{USER}.query_p95")]));
    let (answer, pool) = (serde_json::from_str::<Value>(&answer).unwrap(), "HYPERLINK_x_script_alert_1_script_2J");
    assert_eq!(answer["clients"][0]["line"], format!("SET spark.sql.thriftserver.scheduler.pool={pool};"));
    assert!(!tuned.read("report.html").contains("<script>alert"));
    let rerun = Scratch::new();
    succeeded(
        rerun.receiving("run --format csv").arg("--properties-file").args([tuned.path("spark-defaults.conf"), log]),
    );
    let (query, promised) = (&rerun.rows("queries.csv")[3], answer["confirmed"][0]["after"]["mean"].to_string());
    assert_eq!([&query["pool"], &query["duration_ms"]], [pool, &promised]);
}

/// `tests/spark-reference/proposal/record` has Spark schedule the log's jobs under the stored file's pools.
#[test]
fn the_pool_file_that_tune_proposes_gives_the_jobs_that_spark_does() {
    let stored =
        |name: &str| std::fs::read_to_string(crate::in_project("tests/spark-reference/proposal").join(name)).unwrap();
    let flags = "--goal user.dashboard.query_p95 --keep executors,cores,locality,speculation --format csv";
    let tuned = Scratch::report(&format!("tune {THRIFT} {flags}"));
    assert_eq!(tuned.read("fairscheduler.xml"), stored("fairscheduler.xml"));

    let mut expand = stagesim(&format!("expand {THRIFT} --properties-file"));
    let mut scenario: Value = serde_json::from_str(&succeeded(expand.arg(tuned.path("spark-defaults.conf")))).unwrap();
    scenario.as_object_mut().unwrap().remove("spark_version");
    scenario["model"] = json!({"offer_order": "fixed"});
    let out = Scratch::new();
    succeeded(out.receiving("run --format csv").arg(tuned.write("fixed.json", &scenario.to_string())));
    let row = |job: &std::collections::BTreeMap<String, String>| {
        ["job_id", "name", "submit_ms", "finish_ms", "outcome"].map(|column| job[column].as_str()).join(",")
    };
    assert_eq!(
        Vec::from_iter(out.rows("jobs.csv").iter().map(row)),
        Vec::from_iter(stored("jobs.csv").lines().skip(1))
    );
}

#[test]
fn diff_tells_data_settings_skew_and_waiting_apart() {
    let (folder, usual) = (Scratch::new(), statement("etl", 0, &[(1000, 100); 8]));
    let old = server_log(&folder, "old", 4, std::slice::from_ref(&usual));
    let skewed = [vec![(5500, 730)], vec![(350, 10); 7]].concat();
    for (cores, new, reason, lost) in [
        (4, statement("etl", 0, &[(3000, 300); 8]), "data", 4000),
        (2, usual.clone(), "settings", 2000),
        (4, statement("etl", 0, &skewed), "skew", 4500),
        (4, Statement { wait: 3000, ..usual.clone() }, "waiting", 3000),
        (4, statement("etl", 0, &[(2000, 100); 8]), "unexplained", 2000),
    ] {
        let diff = json(&format!("diff {} {}", old.display(), server_log(&folder, "new", cores, &[new]).display()));
        for one in [&diff["queries"][0], &diff["stages"][0]] {
            assert_eq!((&one["reason"], &one["reasons_ms"][reason]), (&json!(reason), &json!(lost)), "{diff}");
        }
    }
    let same = json(&format!("diff {LOG} {LOG}"));
    assert!(same["stages"].as_array().unwrap().iter().all(|stage| stage["reasons_ms"] == json!({})));
    assert!(refused(&mut stagesim(&format!("diff {LOG} {THRIFT}"))).contains("no query or job in common"));
    assert!(refused(&mut stagesim(&format!("diff {LOG} {}", crate::FIRST))).contains("is a scenario"));
}
