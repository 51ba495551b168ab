//! What `expand` and `import` write answers every question as its source does.

use std::path::Path;
use std::sync::Arc;

use stagesim_engine::{Catalogue, Policies};
use stagesim_input::{Scenario, write_json, write_toml};
use stagesim_model::{Change, PerPartition, RddId};
use stagesim_spec::log::LogKnowledge;
use stagesim_spec::{Spec, resolve};

use crate::{EVERYTHING, HEAD, ONE_JOB, mistakes, policies, read};

fn settings(text: &str) -> Vec<Change> {
    let pairs = text.split_whitespace().map(|pair| pair.split_once('=').unwrap());
    pairs.map(|(key, value)| Change::parse(key, value).unwrap()).collect()
}

/// Equal models give equal tasks.
fn assert_alike(source: &Spec, built_in: &[Change], seed: u64) {
    let policies = Policies::default();
    let policies = policies.infos();
    let dynamic = "spark.dynamicAllocation";
    let mut questions: Vec<Vec<Change>> = [
        "",
        "executors=1",
        "executors=40 cores=3",
        "cores=8",
        "spark.executor.instances=3",
        &format!("{dynamic}.enabled=false"),
        &format!("{dynamic}.enabled=true {dynamic}.maxExecutors=2 {dynamic}.executorIdleTimeout=5s"),
    ]
    .map(settings)
    .into();
    questions.extend(source.question.variants.iter().map(|variant| variant.changes.clone()));
    questions.extend(source.question.grid.iter().flatten().map(|change| vec![change.clone()]));

    let expanded = source.expanded(built_in, seed, policies).unwrap();
    for text in [write_json(&expanded).unwrap(), write_toml(&expanded).unwrap()] {
        let back = Scenario::from_bytes("expansion", text.as_bytes(), policies).unwrap_or_else(|bad| panic!("{bad}"));
        assert_eq!(back.warnings().messages(), [""; 0]);
        assert_eq!((back.spec().seed(), &back.spec().question), (seed, &source.question));
        for question in &questions {
            let expected = resolve(source, &[built_in, question].concat(), seed, policies);
            assert!(resolve(back.spec(), question, seed, policies) == expected, "{question:?} of\n{text}");
        }
    }
}

#[test]
fn every_shipped_scenario_and_its_expansion_are_alike() {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../scenarios")).unwrap();
    let files =
        folder.map(|entry| entry.unwrap().path()).filter(|path| path.extension().is_some_and(|end| end == "toml"));
    let files: Vec<_> = files.filter(|path| !stagesim_input::is_shared_scenario_file(path)).collect();
    assert!(files.len() > 10);
    for file in files {
        assert_alike(Scenario::read(&file, Policies::default().infos()).unwrap().spec(), &[], 3);
    }
}

#[test]
fn every_key_survives_with_any_seed_and_built_in_settings() {
    let source = read(EVERYTHING);
    assert_alike(source.spec(), &[], 7);
    assert_alike(source.spec(), &settings("spark.locality.wait=9s pool.inner.min_share=3"), 8);
    for faults in [
        "slow_hosts = { rate = 0.5, slowdown = 1.1 }",
        "slow_hosts = { hosts = ['host4', 'host2'], slowdown = 3 }",
        "executor_losses = { per_hour = 0.7 }",
        "losses = [{ at = 5, executor = '2', replace_after = 1 }, { at = 9, host = 'host1' }]",
    ] {
        assert_alike(read(format!("{HEAD}faults.{faults}{ONE_JOB}")).spec(), &[], 1);
    }
}

#[test]
fn pools_from_a_file_are_written_out() {
    let pools = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../scenarios/pools.xml");
    let (pools, variant) = (pools.display(), "{ name = 'w', pools = [{ name = 'p', weight = 2 }] }");
    let source = read(format!(
        "{HEAD}variants = [{{ name = 'v', pools = '{pools}' }}, {variant}]\nvary.pools = ['{pools}']{ONE_JOB}"
    ));
    assert_alike(source.spec(), &[], 0);
    let moved = write_toml(source.spec()).unwrap().replace("pools.xml", "gone.xml");
    assert_eq!(read(moved).spec().question.grid[0].len(), 1);
}

#[test]
fn the_listed_executors_show_the_faults_and_count_if_they_are_edited() {
    let source = read(format!("{HEAD}faults.losses = {{ at = 500, executor = '2' }}{ONE_JOB}"));
    let edited = read(write_toml(source.spec()).unwrap().replace("leaves = 500", "leaves = 700"));
    assert!(edited.warnings().to_string().contains("no longer lead to the listed executors"));
    assert_eq!(resolve(edited.spec(), &[], 0, &policies()).unwrap().cluster.executors.to_vec()[1].leaves, Some(700));
}

#[test]
fn a_plain_scenario_gets_no_keys_beyond_the_explicit_form() {
    let written: serde_json::Value =
        serde_json::from_str(&write_json(read(format!("{HEAD}{ONE_JOB}")).spec()).unwrap()).unwrap();
    assert_eq!(
        written.as_object().unwrap().keys().collect::<Vec<_>>(),
        ["executors", "hosts", "jobs", "rdds", "version"]
    );
}

fn with_log() -> Spec {
    let mut spec = read(format!("{HEAD}{}", ONE_JOB.replace("= 2", "= 1000"))).spec().clone();
    let mut log = LogKnowledge::default();
    let recording = Arc::make_mut(&mut log.recording);
    recording.application.name = "\"a\" \u{9b}名".into();
    recording.jobs.push(serde_json::from_str(r#"{"id":18446744073709551615,"submit":0,"finish":7}"#).unwrap());
    log.estimates.jvm_share = 0.1 + 0.2;
    log.fleet.stalls = vec![(RddId(0), PerPartition::Each((0..1000).collect()))];
    spec.log = Some(log.into());
    spec
}

#[test]
fn what_a_log_told_reads_back_exactly_from_few_short_lines() {
    let spec = with_log();
    for text in [write_json(&spec).unwrap(), write_toml(&spec).unwrap()] {
        assert_eq!(read(&text).spec().log, spec.log);
        assert!(text.lines().count() < 250 && text.lines().all(|line| line.len() < 200), "{text}");
    }
}

#[test]
fn mistakes_in_the_log_table_come_at_once_with_their_lines() {
    let spec = with_log();
    for text in [write_json(&spec).unwrap(), write_toml(&spec).unwrap()] {
        let text = text.replace("any_came_early", "any_came_earlie").replace("0.30000000000000004", "\"slow\"");
        let line = |part| text.lines().position(|line| line.contains(part)).unwrap() + 1;
        let expected = [
            format!("test:{}: `jvm_share`: `slow` is not a number; write one such as 4 or 0.75", line("\"slow\"")),
            format!("test:{}: unknown key `any_came_earlie`; did you mean `any_came_early`?", line("any_came_earlie")),
        ];
        assert_eq!(mistakes(&text), expected.join("\n"));
    }
}

#[test]
fn a_log_table_that_no_longer_fits_is_refused() {
    let text = write_toml(&with_log()).unwrap() + &ONE_JOB.replace("'j'", "'added'");
    assert!(mistakes(text).contains("[log] describes other jobs"));
}
