//! Many applications on one cluster: `share`, and the other commands on a shared scenario.

use std::collections::BTreeMap;
use std::fs;
use std::process::{Command, Stdio};

use insta::assert_snapshot;
use serde_json::Value;

use crate::{LOG, Scratch, in_project, json, refused, stagesim, succeeded};

const NIGHT: &str = "scenarios/nightly-batch.toml";
const AD_HOC: &str = "scenarios/adhoc-queue.toml";
/// Two applications of [`folder`] on one host, which holds one executor.
const PAIR: &str = "share long.toml short.toml --hosts 1 --host-cores 4";
/// The same two side by side on YARN, where ten hosts hold twenty executors.
const QUEUED: &str =
    "share long.toml short.toml --hosts 10 --host-cores 8 --host-memory 64g --queue a,b -c executors=20";

/// With `long.toml` and `short.toml`: 80 and 20 tasks of a second, each on one executor of four cores.
fn folder() -> Scratch {
    let folder = Scratch::new();
    for (name, tasks) in [("long.toml", 80), ("short.toml", 20)] {
        let job = format!("{{ name = 'job', stages = [{{ partitions = {tasks}, cost = '1s' }}] }}");
        folder.write(name, &format!("version = 1\ncluster = {{ executors = 1, cores = 4 }}\njobs = [{job}]\n"));
    }
    fs::copy(in_project(LOG), folder.path("log.zstd")).unwrap();
    folder
}

impl Scratch {
    fn command(&self, line: &str) -> Command {
        let mut command = stagesim(line);
        command.current_dir(self.path(""));
        command
    }

    #[track_caller]
    fn summary(&self, line: &str) -> Value {
        serde_json::from_str(&succeeded(self.command(line).arg("--json"))).unwrap()
    }

    /// The rows of `applications.csv`.
    #[track_caller]
    fn applications(&self, line: &str) -> Vec<BTreeMap<String, String>> {
        succeeded(&mut self.command(&format!("{line} --format csv --out out")));
        self.rows("out/applications.csv")
    }
}

fn cells(rows: &[BTreeMap<String, String>], columns: &str) -> Vec<String> {
    let line = |row: &BTreeMap<String, String>| Vec::from_iter(columns.split(' ').map(|it| row[it].as_str())).join(" ");
    rows.iter().map(line).collect()
}

fn finishes(summary: &Value) -> Vec<u64> {
    summary["applications"].as_array().unwrap().iter().map(|it| it["finish_ms"].as_u64().unwrap()).collect()
}

fn answer(summary: &Value) -> &str {
    summary["answer"].as_str().unwrap()
}

#[test]
fn the_second_application_waits_for_the_host_and_the_rows_keep_the_order_given() {
    let folder = folder();
    let rows = folder.applications(
        "share short.toml long.toml --hosts 1 --host-cores 4 --at 2000,0 --deadline 24s --core-price 900",
    );
    assert!(folder.read("out/applications.csv").starts_with("file,submit_ms,finish_ms,"));
    assert_eq!(
        cells(&rows, "file submit_ms finish_ms wait_ms alone_ms slowdown cost deadline slack_ms"),
        ["short.toml 2000 25000 18000 5000 4.6 5 missed -1000", "long.toml 0 20000 0 20000 1 20 met 4000"]
    );
    assert_eq!(crate::names_in(&folder.path("out")), ["applications.csv", "cluster.csv", "summary.json"]);
}

#[test]
fn times_are_milliseconds_durations_or_times_of_day() {
    let folder = folder();
    let times = |flags: &str| cells(&folder.applications(&format!("{PAIR} {flags}")), "submit_ms deadline_ms");
    assert_eq!(times("--at 0,90000 --deadline 2min,+10s"), ["0 120000", "90000 100000"]);
    assert_eq!(times("--at 00:30,23:30 --deadline 01:00"), ["3600000 5400000", "0 5400000"]);
    assert_eq!(times("--starts 23:00 --at short=23:01 --deadline long=1h"), ["0 3600000", "60000 "]);
    assert_eq!(times("--after long=short"), ["5000 ", "0 "]);
}

#[test]
fn the_logs_of_a_folder_start_as_recorded_and_a_broken_one_is_named() {
    let folder = Scratch::new();
    let log = fs::read_to_string(in_project("tests/cli/inputs/take-after-shuffle.log")).unwrap();
    let later = |line: &str| {
        fn shift(value: &mut Value) {
            match value {
                Value::Number(time) if time.as_u64() > Some(1_000_000_000_000) => {
                    *value = (time.as_u64().unwrap() + 700).into()
                }
                Value::Object(fields) => fields.values_mut().for_each(shift),
                _ => {}
            }
        }
        let mut event = serde_json::from_str(line).unwrap();
        shift(&mut event);
        format!("{event}\n")
    };
    fs::create_dir(folder.path("logs")).unwrap();
    folder.write("logs/a.log", &log.lines().map(later).collect::<String>());
    folder.write("logs/b.log", &log);
    folder.write("logs/notes.txt", "no log");
    folder.write("logs/c.zstd", "no log either");
    let summary = folder.summary("share logs --hosts 8 --host-cores 8");
    let starts =
        summary["applications"].as_array().unwrap().iter().map(|it| format!("{} {}", it["file"], it["submit_ms"]));
    assert_eq!(Vec::from_iter(starts), ["\"a.log\" 700", "\"b.log\" 0"]);
    assert_eq!(summary["left_out"], serde_json::json!(["c.zstd"]));
    assert!(summary["details"].to_string().contains("may be fuller than this"));
}

#[test]
fn a_deadline_inside_the_range_of_a_log_is_neither_met_nor_missed() {
    let (folder, line) = (folder(), "share log.zstd short.toml --hosts 4 --host-cores 4 --at 0,1s");
    let log = &folder.summary(line)["applications"][0];
    let [low, middle, high] =
        [&log["finish_range_ms"][0], &log["finish_ms"], &log["finish_range_ms"][1]].map(|it| it.as_u64().unwrap());
    assert!(low < middle && middle + 1 < high);
    for (due, standing, words) in [
        (low - 1, "missed", "is missed"),
        (middle + 1, "at_risk", "too close to call"),
        (high + 1, "met", "should be met"),
    ] {
        let summary = folder.summary(&format!("{line} --deadline log={due}"));
        assert_eq!(summary["applications"][0]["deadline"], standing);
        assert!(answer(&summary).contains(words) && answer(&summary).contains("likely"), "{}", answer(&summary));
    }
}

#[test]
fn an_application_that_never_starts_opens_the_answer_with_its_cause() {
    let folder = folder();
    let rows = folder
        .applications(&format!("{PAIR} --host-memory 4g -c app.long.spark.executor.memory=8g --after short=long"));
    assert_eq!(cells(&rows, "status finish_ms"), ["never_started ", "not_submitted "]);
    assert!(rows[0]["cause"].starts_with("no host is large enough for an executor of 4 cores and 8 GB"));
    assert!(folder.read("out/summary.json").contains("`long` never starts: no host is large enough"));
}

#[test]
fn only_a_broken_bound_exits_with_1() {
    let folder = folder();
    let code = |flags: &str| folder.command(&format!("{PAIR} --deadline 21s {flags}")).output().unwrap().status.code();
    assert_eq!(["", "--require missed_deadlines<1", "--require app.short.finish<=25s"].map(code), [0, 1, 0].map(Some));
}

#[test]
fn explain_names_the_holder_and_its_advice_comes_true() {
    let folder = folder();
    let explained = folder.summary(&format!("{PAIR} --explain"));
    assert_eq!(
        answer(&explained),
        "`short` takes 25 s, and would take 5 s alone: it had no executor for 20 s, while on average `long` held 4 cores."
    );
    let advice = explained["advice"].as_array().unwrap();
    assert!(advice.len() >= 2);
    for piece in advice {
        let (key, value) = piece["settings"].as_object().unwrap().iter().next().unwrap();
        let rerun = folder.summary(&format!("{PAIR} --conf {key}={}", value.as_str().unwrap()));
        assert_eq!(rerun["applications"][1]["finish_ms"], piece["finish_ms"], "{key}");
    }
}

#[test]
fn compare_says_which_variants_keep_the_deadlines() {
    let (folder, line) = (folder(), format!("{PAIR} --deadline none,10s"));
    let compared = folder.summary(&format!("{line} --vary hosts=1..2 --vary app.long.at=0,1s --format csv --out out"));
    let rows = folder.rows("out/variants.csv");
    assert_eq!(cells(&rows, "hosts missed slack_ms"), ["1 1 -15000", "1 0 5000", "2 0 5000", "2 0 5000"]);
    assert!(
        answer(&compared).ends_with(". A deadline is missed with `hosts=1, app.long.at=0`."),
        "{}",
        answer(&compared)
    );
    // The cheaper variant would be late.
    assert_eq!(folder.summary(&format!("{line} --vary hosts=1,2 --by core_hours"))["best"], "hosts=2");
}

#[test]
fn tune_finds_the_fewest_hosts_and_its_file_gives_the_run_that_it_promised() {
    let folder = folder();
    // Each of the three needs a host to itself.
    let line = "share long.toml long.toml long.toml --hosts 40 --host-cores 4 --deadline 30s";
    let tuned = folder.summary(&format!("{line} --tune --out out"));
    assert!(answer(&tuned).starts_with("Use 3 hosts, 37 fewer than now"), "{}", answer(&tuned));
    let rerun = folder.summary(&format!("{line} --properties-file out/cluster.conf"));
    assert_eq!((&rerun["hosts"], finishes(&rerun)), (&3.into(), finishes(&tuned)));
    assert_eq!(folder.summary(&format!("{line} -c hosts=2"))["deadlines"]["missed"], 1);
}

#[test]
fn tune_says_so_when_nothing_meets_the_deadlines_and_writes_no_settings() {
    let folder = folder();
    let tuned = folder.summary(&format!("{PAIR} --deadline 19s --tune hosts --out out"));
    assert!(answer(&tuned).starts_with("No number of hosts up to 256 meets every deadline."), "{}", answer(&tuned));
    assert!(tuned["details"][0].as_str().unwrap().contains("`long` takes 20 s even with the cluster to itself"));
    assert!(tuned["meets_constraints"] == false && !folder.path("out/cluster.conf").exists());
}

#[test]
fn tune_writes_shares_into_the_user_s_own_file_and_a_rerun_with_it_keeps_the_promise() {
    let folder = folder();
    let property = |(key, value)| {
        format!("<property><name>yarn.scheduler.capacity.{key}</name><value>{value}</value></property>\n")
    };
    let properties = [
        ("resource-calculator", "org.apache.hadoop.yarn.util.resource.DominantResourceCalculator"),
        ("root.queues", "a,b"),
        ("root.a.capacity", "10"),
        ("root.a.maximum-capacity", "20"),
        ("root.a.acl_submit_applications", "etl &amp; co"),
        ("root.b.capacity", "90"),
    ];
    folder.write("now.xml", &format!("<configuration>\n{}</configuration>\n", properties.map(property).concat()));
    let line = format!("{QUEUED} --deadline 2500");
    assert_eq!(folder.summary(&format!("{line} --capacity-scheduler now.xml"))["deadlines"]["missed"], 1);
    let tuned = folder.summary(&format!("{line} --capacity-scheduler now.xml --tune queues --out out"));
    assert!(answer(&tuned).starts_with("Set the capacities to"), "{}", answer(&tuned));
    assert!(folder.read("out/capacity-scheduler.xml").contains(&property(properties[4])));
    for flags in ["out/capacity-scheduler.xml", "now.xml --properties-file out/cluster.conf"] {
        let rerun = folder.summary(&format!("{line} --capacity-scheduler {flags}"));
        assert_eq!((&rerun["deadlines"]["met"], finishes(&rerun)), (&2.into(), finishes(&tuned)));
    }
}

#[test]
fn where_no_shares_will_do_tune_names_what_would() {
    // A queue would need more than half of the hosts to end in two waves, and there are two such queues.
    let line = "share long.toml long.toml --hosts 8 --host-cores 8 --host-memory 64g --queue a,b -c executors=20 \
                --capacities a=50,b=50 --deadline 2s";
    let folder = folder();
    let tuned = folder.summary(&format!("{line} --tune queues --seeds 1"));
    assert!(answer(&tuned).starts_with("No division of the queues"), "{}", answer(&tuned));
    let hosts = tuned["way_out"]["hosts"].as_str().unwrap();
    assert_eq!(folder.summary(&format!("{line} -c hosts={hosts}"))["deadlines"]["met"], 2);
}

#[test]
fn a_shared_scenario_answers_alike_by_either_command_and_from_a_pipe() {
    for (command, flags) in [("run", ""), ("explain", "--explain"), ("tune", "--tune --seeds 1")] {
        let seeds = if command == "tune" { "--seeds 1" } else { "" };
        assert_eq!(json(&format!("{command} {NIGHT} {seeds}")), json(&format!("share {NIGHT} {flags}")), "{command}");
    }
    let piped = succeeded(stagesim("share -").stdin(Stdio::from(fs::File::open(in_project(NIGHT)).unwrap())));
    assert_eq!(piped, succeeded(&mut stagesim(&format!("run {NIGHT}"))));
    let added = json(&format!("share {NIGHT} {LOG} --at 02:00"));
    let last = added["applications"].as_array().unwrap().last().unwrap();
    assert_eq!((&last["name"], &last["submit_ms"]), (&"mixed-base".into(), &14_400_000.into()));
}

#[test]
fn the_built_in_scenarios_are_explained_and_tuned() {
    for (name, line) in [
        ("explain_night", format!("explain {NIGHT}")),
        ("tune_night", format!("tune {NIGHT} -c app.training.at=03:00 --seeds 2")),
        ("explain_ad_hoc", format!("explain {AD_HOC} --app query")),
    ] {
        assert_snapshot!(name, succeeded(&mut stagesim(&line)), &line);
    }
}

#[test]
fn every_file_is_the_same_on_any_number_of_threads() {
    let report = |threads| Scratch::report(&format!("compare {AD_HOC} --seeds 2 --threads {threads}")).contents();
    let files = report(1);
    assert!(files == report(3));
    assert!(
        ["applications.svg", "cores-by-application.svg", "cores-by-queue.svg"].iter().all(|it| files.contains_key(*it))
    );
}

#[test]
fn names_stay_text() {
    let folder = folder();
    fs::rename(folder.path("long.toml"), folder.path("=<b>.toml")).unwrap();
    succeeded(&mut folder.command("share =<b>.toml short.toml --hosts 1 --host-cores 4 --explain --out out"));
    assert_eq!(folder.rows("out/applications.csv")[0]["name"], "'=<b>");
    assert!(folder.read("out/report.html").contains("=&lt;b&gt;") && !folder.read("out/report.html").contains("=<b>"));
}

#[test]
fn wrong_input_is_refused_with_its_cause_and_a_fix() {
    let folder = folder();
    fs::copy(in_project(NIGHT), folder.path("night.toml")).unwrap();
    fs::create_dir(folder.path("empty")).unwrap();
    let flags = [
        "--at 0,1,2",
        "--at 25:00",
        "--at -5",
        "--at lung=1s",
        "--deadline 06:00",
        "--after long=short --after short=long",
        "--manager mesos",
        "--manager yarn",
        "--host-memory 64",
        "--capacities a=70,b=40",
        "--capacities a=100 --manager kubernetes",
        "--capacity-scheduler long.toml",
        "-c queue.a.capacity=50",
        "-c host=2",
        "--without long --without short",
        "--vary hosts=2",
        "--vary app.lung.at=0,1s",
        "--vary hosts=1,2 --by cost",
        "--require queue.a.p95<1s",
        "--require p59<1s",
        "--explain lung",
        "--tune",
        "--tune queues --deadline 1s",
    ];
    let lines = [
        "share long.toml",
        "share long.toml --hosts 0 --host-cores 4",
        "share missing.toml --hosts 1 --host-cores 4",
        "share empty --hosts 1 --host-cores 4",
        "share night.toml ./night.toml",
        "explain night.toml --job etl",
        "explain long.toml --app long",
        "tune night.toml --goal makespan",
        "plan night.toml",
        "expand night.toml",
        "diff night.toml night.toml",
    ];
    let lines = flags.map(|flags| format!("{PAIR} {flags}")).into_iter().chain(lines.map(String::from));
    let told = |line: String| format!("$ {}\n{}", line.replace(PAIR, "..."), refused(&mut folder.command(&line)));
    assert_snapshot!(lines.map(told).collect::<String>());
}

#[test]
fn the_manual_names_every_column() {
    let (folder, manual) = (folder(), fs::read_to_string(in_project("docs/share.md")).unwrap());
    for column in folder.applications(PAIR)[0].keys() {
        assert!(manual.contains(&format!("`{column}`")), "{column}");
    }
}
