//! Rules that go by Spark's release, by its master and by why an executor went, on the inputs in `tests/cases`.

use std::fs;
use std::path::Path;

use stagesim::{Error, Policies, Scenario};

const BLACKLIST: &str = "spark.blacklist.enabled";
const EXCLUDE: &str = "spark.excludeOnFailure.enabled";

/// The case, with each piece of text replaced.
fn edited(case: &str, edits: &[(&str, &str)]) -> Result<Scenario, Error> {
    let mut text = fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases").join(case)).unwrap();
    for (old, new) in edits {
        assert!(text.contains(old), "{case} has no {old}");
        text = text.replace(old, new);
    }
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(case), text).unwrap();
    Scenario::open(folder.path().join(case), &Policies::default())
}

fn case(name: &str) -> Scenario {
    edited(name, &[]).unwrap()
}

/// When its first job ends, and whether it fails.
fn end(scenario: &Scenario) -> (u64, bool) {
    let run = scenario.run().unwrap();
    let job = run.jobs().next().unwrap();
    (job.finish_ms.unwrap(), job.failed)
}

#[track_caller]
fn assert_warns(scenario: &Scenario, words: &[&str]) {
    let warnings = scenario.warnings().join("\n");
    assert!(words.iter().all(|word| warnings.contains(word)), "{warnings}");
}

/// `blacklist.json` under that release, with that key in the place of its own.
fn excluding(version: &str, key: &str) -> Scenario {
    let head = format!(r#""version":1,"spark_version":"{version}""#);
    edited("blacklist.json", &[(r#""version":1"#, &head), (BLACKLIST, key)]).unwrap()
}

#[test]
fn spark_4_3_ignores_the_blacklist_keys() {
    let scenario = case("blacklist.json");
    assert_eq!(end(&scenario), (2000, false));
    assert_warns(&scenario, &["Spark 4.3 no longer reads it", EXCLUDE]);
}

#[test]
fn an_older_release_reads_its_own_keys() {
    assert_eq!(end(&excluding("4.0", BLACKLIST)), (121_000, true));
    assert_eq!(end(&excluding("2.4", BLACKLIST)), (121_000, true));
    // Until 2.4 a task that could run nowhere did not wait for a new executor.
    assert_eq!(end(&excluding("2.3", BLACKLIST)), (1000, true));
    let too_new = excluding("2.4", EXCLUDE);
    assert_eq!(end(&too_new), (2000, false));
    assert_warns(&too_new, &["Spark 2.4 does not have it", BLACKLIST]);
}

#[test]
fn an_override_goes_by_the_release_too() {
    let old = excluding("2.4", "spark.speculation");
    assert_eq!(end(&old.with(BLACKLIST, "true").unwrap()), (121_000, true));
    let too_new = old.with(EXCLUDE, "true").unwrap();
    assert_eq!(end(&too_new), (2000, false));
    assert_warns(&too_new, &["Spark 2.4 does not have it", BLACKLIST]);
}

#[test]
fn a_log_is_told_of_a_key_that_its_release_did_not_read() {
    let log = edited("local-exclusion.log", &[("4.3.0", "2.4.8")]).unwrap();
    assert_warns(&log, &["the log's `spark.excludeOnFailure.enabled` is ignored", BLACKLIST]);
}

#[test]
fn local_mode_checks_exclusion_against_the_configured_limit() {
    for master in ["local[4]", "local[*]"] {
        let log = edited("local-exclusion.log", &[("local[4]", master)]).unwrap();
        let (finish, failed) = end(&log);
        assert!(!failed && finish.abs_diff(6192) < 100, "{finish}");
        let refusal = log.with("spark.task.maxFailures", "2").err().unwrap().to_string();
        assert!(refusal.contains("Spark refuses exclusion"), "{refusal}");
    }
}

#[test]
fn local_mode_has_its_own_limit_on_failures() {
    let with_master = |master: &str| {
        let setting = format!(r#""spark.master":"{master}""#);
        end(&edited("blacklist.json", &[(r#""spark.blacklist.enabled":"true""#, &setting)]).unwrap())
    };
    assert_eq!([with_master("local[1]"), with_master("local[1,2]")], [(1000, true), (2000, false)]);
}

#[test]
fn crashes_count_towards_max_failures_and_other_losses_do_not() {
    assert_eq!(end(&case("crash.json")), (14_500, false));
    assert_eq!(end(&edited("crash.json", &[("leaves", "crashes")]).unwrap()), (4000, true));
}

#[test]
fn a_crash_is_not_blamed_on_a_task_that_is_still_being_sent() {
    let sent_after = |delay: u32| {
        let model = format!(r#""fixed","launch_delay":{delay}"#);
        end(&edited("crash.json", &[("leaves", "crashes"), (r#""fixed""#, &model)]).unwrap())
    };
    assert_eq!([sent_after(500), sent_after(501)], [(4000, true), (15_001, false)]);
}

#[test]
fn an_executor_cannot_both_crash_and_leave() {
    let refusal = edited("crash.json", &[(r#""leaves":1000"#, r#""leaves":1000,"crashes":900"#)]).unwrap_err();
    assert!(refusal.to_string().contains("executor `1` cannot both crash and leave"), "{refusal}");
}

#[test]
fn a_log_with_half_a_core_for_each_task_replays() {
    let log = case("half-cpu.log");
    assert!(end(&log).0.abs_diff(2372) < 50 && log.warnings().is_empty(), "{:?} {:?}", end(&log), log.warnings());
}

#[test]
fn fractions_of_a_core_divide_as_decimals() {
    let scenario = edited("crash.json", &[(r#""partitions":1,"cost":10000"#, r#""partitions":12,"cost":10"#)]).unwrap();
    let at_once = |cpus| {
        let run = scenario.with("spark.task.cpus", cpus).unwrap().run().unwrap();
        run.tasks().filter(|task| task.launch_ms == 0).count()
    };
    assert_eq!(["0.1", "0.333333333", "0.333333334", "0.7", "1e-9"].map(at_once), [10, 3, 2, 1, 12]);
}

#[test]
fn a_fraction_that_spark_would_refuse_is_refused() {
    let refusal = |version, cpus| excluding(version, EXCLUDE).with("spark.task.cpus", cpus).unwrap_err().to_string();
    assert!(refusal("4.3", "0.3333333333").contains("nine decimal places"));
    assert!(refusal("4.2", "0.5").contains("fractions of a core came with Spark 4.3"));
}

#[test]
fn costs_that_the_harness_refuses_add_up() {
    assert_eq!(end(&case("harness-ignores.json")), (700 + 1000 + 5000 + 300, false));
}
