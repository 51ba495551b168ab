//! `survey`, on folders of logs that are small enough to work by hand.

use std::fs;
use std::process::Stdio;

use serde_json::{Value, json};

use super::*;

const HOUR: u64 = 3_600_000;

/// An application on a standalone cluster with executors of 2 cores. It waits an hour, runs one job, and stops.
#[derive(Clone)]
pub(super) struct App {
    pub name: &'static str,
    pub user: &'static str,
    pub day: u64,
    pub executors: u64,
    pub tasks: u64,
    pub task_ms: u64,
    pub fails: bool,
}

/// Its 4 tasks leave half of its 8 cores idle. With the driver, it holds 9 cores for 2 hours.
pub(super) const ETL: App =
    App { name: "etl", user: "ana", day: 0, executors: 4, tasks: 4, task_ms: HOUR, fails: false };

impl App {
    pub(super) fn log(&self) -> String {
        let start = 1_700_000_000_000 + self.day * 24 * HOUR;
        let (submit, slots) = (start + HOUR, self.executors * 2);
        let end = submit + self.tasks.div_ceil(slots) * self.task_ms;
        let stage = json!({"Stage ID": 0, "Stage Name": "count at Etl.scala:1", "Number of Tasks": self.tasks,
            "Parent IDs": [], "Submission Time": submit, "Completion Time": end});
        let properties = json!({"spark.master": "spark://m:7077", "spark.cores.max": slots.to_string(),
            "spark.executor.cores": "2", "spark.executor.memory": "4g", "spark.driver.memory": "2g"});
        let mut events = vec![
            ("LogStart", json!({"Spark Version": "2.4.8"})),
            ("EnvironmentUpdate", json!({"Spark Properties": properties})),
            (
                "ApplicationStart",
                json!({"App Name": self.name, "App ID": format!("app-{}", self.day), "Timestamp": start, "User": self.user}),
            ),
        ];
        events.extend((0..self.executors).map(|id| {
            let info = json!({"Host": format!("host{id}"), "Total Cores": 2});
            ("ExecutorAdded", json!({"Timestamp": start, "Executor ID": id.to_string(), "Executor Info": info}))
        }));
        if self.tasks > 0 {
            events.push((
                "JobStart",
                json!({"Job ID": 0, "Submission Time": submit, "Stage Infos": [stage], "Stage IDs": [0]}),
            ));
            events.push(("StageSubmitted", json!({"Stage Info": stage})));
            events.extend((0..self.tasks).map(|index| {
                let (launch, executor) = (submit + index / slots * self.task_ms, index % self.executors);
                let info = json!({"Task ID": index, "Index": index, "Launch Time": launch, "Executor ID": executor.to_string(),
                    "Host": format!("host{executor}"), "Locality": "PROCESS_LOCAL", "Finish Time": launch + self.task_ms});
                ("TaskEnd", json!({"Stage ID": 0, "Task Type": "ResultTask", "Task End Reason": {"Reason": "Success"}, "Task Info": info}))
            }));
            events.push(("StageCompleted", json!({"Stage Info": stage})));
            let result = json!({"Result": if self.fails { "JobFailed" } else { "JobSucceeded" }});
            events.push(("JobEnd", json!({"Job ID": 0, "Completion Time": end, "Job Result": result})));
        }
        events.push(("ApplicationEnd", json!({"Timestamp": end})));
        let line =
            |(kind, rest): &(&str, Value)| format!("{{\"Event\":\"SparkListener{kind}\",{}\n", &rest.to_string()[1..]);
        events.iter().map(line).collect()
    }
}

fn history(apps: &[App]) -> Scratch {
    let logs = Scratch::new();
    for (index, app) in apps.iter().enumerate() {
        logs.write(&format!("app-{index:03}"), &app.log());
    }
    logs
}

fn command(logs: &Scratch, out: &Scratch, flags: &str) -> Command {
    let mut command = out.receiving(&format!("survey --core-price 0.5 {flags}"));
    command.arg(logs.path(""));
    command
}

#[track_caller]
fn survey(logs: &Scratch, flags: &str) -> (Scratch, String) {
    let out = Scratch::new();
    let text = succeeded(&mut command(logs, &out, flags));
    (out, text)
}

fn column(out: &Scratch, name: &str) -> Vec<String> {
    out.rows("applications.csv").iter().map(|row| row[name].clone()).collect()
}

/// What it says of how many files it reads.
fn survey_again(logs: &Scratch, out: &Scratch, flags: &str) -> String {
    let done = command(logs, out, flags).output().unwrap();
    assert!(done.status.success(), "{done:?}");
    String::from_utf8(done.stderr).unwrap()
}

#[test]
fn cost_and_saving_are_those_worked_by_hand() {
    let (out, text) = survey(&history(&[ETL]), "");
    assert!(out.read("applications.csv").starts_with("file,status,core_hours,cost,tuned_cost,"));
    let row = &out.rows("applications.csv")[0];
    let cells = ["status", "core_hours", "cost", "settings", "main_cause"].map(|name| row[name].as_str());
    assert_eq!(cells, ["ok", "18", "9", "spark.cores.max=4", "idle_before_jobs"]);
    // Of 18 core-hours, tasks take 4 and the driver 2. With two executors, 5 cores are held for 2 hours.
    let [idle, low, tuned, high] =
        ["idle_share", "tuned_cost_low", "tuned_cost", "tuned_cost_high"].map(|name| row[name].parse::<f64>().unwrap());
    assert!((idle - 12.0 / 18.0).abs() < 1e-5 && (tuned - 5.0).abs() < 0.01, "{row:?}");
    assert!(low < tuned && tuned < high && high < 9.0, "{row:?}");
    assert!(text.starts_with("1 run of 1 application cost 9, and 67% of that paid for idle cores.\n"), "{text}");
    assert!(text.contains("--conf spark.cores.max=4\n"), "{text}");
}

#[test]
fn the_pasted_settings_give_the_promised_cost() {
    let logs = Scratch::new();
    fs::copy(in_project("tests/cases/thrift.zstd"), logs.path("log")).unwrap();
    let summary: Value = serde_json::from_str(&survey(&logs, "--json").1).unwrap();
    let advice = &summary["largest_savings"][0];
    let cost =
        |flags: &str| json(&format!("run tests/cases/thrift.zstd --core-price 0.5 {flags}"))["cost"].as_f64().unwrap();
    let (before, after) = (cost(""), cost(advice["flags"].as_str().unwrap()));
    assert!((before / summary["cost"].as_f64().unwrap() - 1.0).abs() < 0.02, "{before} {summary}");
    assert!(((before - after) / advice["saving"].as_f64().unwrap() - 1.0).abs() < 0.05, "{after} {advice}");
}

#[test]
fn every_layout_is_one_row_and_a_damaged_log_stops_nothing() {
    let logs = history(&[ETL]);
    let log = App { day: 1, ..ETL }.log();
    let (head, tail) = log.split_at(log.find("{\"Event\":\"SparkListenerJobStart").unwrap());
    fs::create_dir_all(logs.path("2026/eventlog_v2_app-1")).unwrap();
    for (name, text) in [("events_1_app-1", head), ("events_2_app-1", tail), ("appstatus_app-1", "")] {
        logs.write(&format!("2026/eventlog_v2_app-1/{name}"), text);
    }
    let running = App { day: 2, ..ETL }.log();
    logs.write("app-2.inprogress", &running[..running.rfind("{\"Event").unwrap()]);
    logs.write("app-3", "");
    fs::write(logs.path("app-4.zstd"), &fs::read(in_project(LOG)).unwrap()[..40]).unwrap();
    fs::copy(in_project(LOG), logs.path("app-5_2.zstd")).unwrap();
    logs.write("app-6", &App { name: "shell", day: 6, tasks: 0, ..ETL }.log());
    logs.write("README.txt", "Logs of last week.\n");
    logs.write(".app-000.crc", "crc");

    let (out, text) = survey(&logs, "");
    let files =
        ["2026/eventlog_v2_app-1", "app-000", "app-2.inprogress", "app-3", "app-4.zstd", "app-5_2.zstd", "app-6"];
    assert_eq!(column(&out, "file"), files);
    let (status, cost, why) = (column(&out, "status"), column(&out, "cost"), column(&out, "no_advice"));
    assert_eq!([0, 1, 2, 5, 6].map(|row| status[row].as_str()), ["ok"; 5]);
    assert!(status[3].contains("no Spark event log") && status[4].contains("cut short"), "{status:?}");
    assert_eq!([0, 1, 2, 3, 4, 6].map(|row| cost[row].as_str()), ["9", "9", "9", "", "", "4.5"]);
    assert_eq!([&why[2], &why[6]], ["it is still running, or was killed", "it ran no job"]);
    assert!(text.contains("leaves out 2 logs") && text.contains("1 file with no Spark events: README.txt."), "{text}");
}

#[test]
fn advice_holds_for_every_run_of_an_application() {
    let nightly = |name, day, tasks| App { name, day, tasks, ..ETL };
    let [small, large, full] =
        [nightly("etl-2026-03-01", 0, 2), nightly("etl-2026-03-02", 1, 4), nightly("etl-2026-03-03", 2, 8)];
    let settings = |apps: &[App]| column(&survey(&history(apps), "").0, "settings");
    assert_eq!(settings(std::slice::from_ref(&small)), ["spark.cores.max=2"]);
    assert_eq!(settings(&[small.clone(), large]), ["spark.cores.max=4"; 2]);
    assert_eq!(settings(&[small.clone(), full.clone()]), [""; 2]);
    assert_eq!(settings(&[small, App { user: "ben", ..full }]), ["spark.cores.max=2", ""]);
}

#[test]
fn a_run_whose_jobs_fail_gets_no_advice() {
    let (out, _) = survey(&history(&[App { fails: true, ..ETL }]), "");
    assert_eq!(["no_advice", "cost", "tuned_cost"].map(|name| column(&out, name).remove(0)), ["jobs failed", "9", "9"]);
}

#[test]
fn a_run_that_got_slower_is_pointed_out() {
    let days = |last| history(&[ETL, App { day: 1, ..ETL }, App { day: 2, task_ms: last, ..ETL }]);
    let (_, text) = survey(&days(2 * HOUR), "");
    assert!(text.contains("The latest run of etl got slower: its jobs took 2 h instead of the usual 1 h."), "{text}");
    assert!(!survey(&days(HOUR + HOUR / 10), "").1.contains("slower"));
}

#[test]
fn a_second_survey_reads_only_what_changed() {
    let logs = history(&[ETL, App { day: 1, ..ETL }, App { day: 2, ..ETL }]);
    let (out, _) = survey(&logs, "");
    // The same size and time, so only a survey that reads it again could tell.
    let time = fs::metadata(logs.path("app-000")).unwrap().modified().unwrap();
    let kept = logs.write("app-000", &App { user: "eve", ..ETL }.log());
    fs::File::options().write(true).open(kept).unwrap().set_modified(time).unwrap();
    logs.write("app-001", &App { day: 1, user: "bernd", ..ETL }.log());
    fs::rename(logs.path("app-002"), logs.path("app-003")).unwrap();

    assert!(survey_again(&logs, &out, "").starts_with("Reading 2 of 3 files"));
    assert_eq!(column(&out, "file"), ["app-000", "app-001", "app-003"]);
    assert_eq!(column(&out, "user"), ["ana", "bernd", "ana"]);
    // Other prices can make other settings the cheapest.
    assert_eq!(survey_again(&logs, &out, "--gb-price 1"), "");
    assert_eq!((column(&out, "user")[0].as_str(), column(&out, "cost")[0].as_str()), ("eve", "45"));
}

#[test]
fn an_interrupted_survey_keeps_its_rows_and_the_earlier_report() {
    const SLOW_LOGS: usize = 12;
    let logs = history(&[ETL]);
    let (out, _) = survey(&logs, "--format csv");
    let earlier = out.read("applications.csv");
    for copy in 0..SLOW_LOGS {
        fs::copy(in_project(LOG), logs.path(&format!("late-{copy}"))).unwrap();
    }
    let partial = out.path(".stagesim-survey.partial");
    let mut child =
        command(&logs, &out, "--format csv --threads 1").stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    while fs::read_to_string(&partial).map_or(0, |text| text.matches("\n{").count()) < 2 {
        assert!(child.try_wait().unwrap().is_none(), "it ended before it could be interrupted");
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(out.read("applications.csv"), earlier);
    let rows = fs::read_to_string(&partial).unwrap();
    let finished = rows.lines().filter(|line| line.ends_with("}}}")).count();
    // A kill can also come in the middle of a line.
    fs::write(&partial, rows + "\n{\"file\":\"late-9\",\"sta").unwrap();

    let expected = format!("Reading {} of {} files", SLOW_LOGS - finished, SLOW_LOGS + 1);
    assert!(finished > 0 && survey_again(&logs, &out, "--format csv").starts_with(&expected));
    assert!(out.contents() == survey(&logs, "--format csv").0.contents());
}

#[test]
fn shards_and_lists_merge_into_the_bytes_of_one_run() {
    let names = ["etl", "report", "load"];
    let apps = (0..9).map(|day| App {
        name: names[day as usize % 3],
        day,
        tasks: 1 + day % 5,
        task_ms: HOUR + day * 7,
        ..ETL
    });
    let logs = history(&apps.collect::<Vec<_>>());
    logs.write("app-broken", "{");
    logs.write("notes.txt", "");
    let (whole, text) = survey(&logs, "--threads 1");
    let merge = |parts: &[&Scratch], out: &Scratch| {
        let mut command = out.receiving("survey");
        command.arg("--merge").args(parts.iter().map(|part| part.path("")));
        command
    };

    let [a, b, c] = [1, 2, 3].map(|number| survey(&logs, &format!("--shard {number}/3 --format csv")).0);
    assert!([&a, &b, &c].iter().all(|shard| (1..10).contains(&shard.rows("applications.csv").len())));
    let lists = Scratch::new();
    let [first, rest] = [&logs.names()[..4], &logs.names()[4..]]
        .map(|names| survey(&logs, &format!("--files {}", lists.write("list", &names.join("\n")).display())).0);
    for parts in [&[&c, &a, &b][..], &[&rest, &first]] {
        let out = Scratch::new();
        assert_eq!(succeeded(&mut merge(parts, &out)), text);
        assert!(out.contents() == whole.contents());
    }

    let out = Scratch::new();
    assert!(refused(&mut merge(&[&a, &c], &out)).contains("shard 2/3 is missing"));
    assert!(refused(&mut merge(&[&whole, &first], &out)).contains("in an earlier part too"));
    let dearer = survey(&logs, "--shard 2/3 --gb-price 1").0;
    assert!(refused(&mut merge(&[&a, &dearer, &c], &out)).contains("other prices"));
    let journal = b.read("survey.jsonl");
    b.write("survey.jsonl", &journal[..journal.len() - 9]);
    assert!(refused(&mut merge(&[&a, &b, &c], &out)).contains("records can be read"));
}

#[test]
fn markup_and_formulas_in_names_stay_text() {
    let logs = history(&[App { name: "<img src=x onerror=alert(1)>\u{1b}[2J", user: "=cmd|'/c calc'!A1", ..ETL }]);
    logs.write("@app-1.zstd", &App { name: "+1", user: "</td><script>alert(2)</script>", ..ETL }.log());
    let (out, text) = survey(&logs, "");
    assert_eq!([&column(&out, "file")[0], &column(&out, "name")[0]], ["'@app-1.zstd", "'+1"]);
    assert_eq!(column(&out, "user")[1], "'=cmd|'/c calc'!A1");
    for file in ["report.html", "causes.svg"] {
        let page = out.read(file);
        assert!(page.contains("&lt;img src=x") && !page.contains("<img") && !page.contains("<script>alert"), "{file}");
    }
    assert!(text.contains("<img") && !text.contains('\u{1b}'));
}

#[test]
fn what_cannot_be_surveyed_is_refused_with_a_fix() {
    let (logs, out) = (Scratch::new(), Scratch::new());
    assert!(refused(&mut command(&logs, &out, "")).contains("there is no Spark event log in"));
    assert!(refused(stagesim("survey").arg(logs.path(""))).contains("needs your prices"));
    assert!(refused(&mut stagesim(&format!("survey {LOG} --core-price 1"))).contains("takes a folder"));
    assert!(refused(&mut command(&logs, &out, "--shard 0/2")).contains("from 1 to 2"));
    assert!(out.names().is_empty());
}
