//! The ways of writing one scenario all give one model.

use std::sync::Arc;

use stagesim_input::{write_json, write_toml};
use stagesim_model::{Bound, Change, Key, Measure, Metric, Parent, RddId, Scope};

use crate::{EVERYTHING, HEAD, ONE_JOB, mistakes, model, policies, rdd, read};

const EXPLICIT: &str = r#"{
  "version": 1,
  "conf": { "spark.scheduler.mode": "FAIR", "spark.locality.wait": "2s", "spark.speculation": "true", "spark.speculation.quantile": "0.5" },
  "hosts": [
    { "name": "Ünï 主机", "rack": "r1" }
  ],
  "executors": [
    { "id": "1", "host": "Ünï 主机", "cores": 4, "leaves": 90000 }
  ],
  "rdds": [
    { "name": "lines", "partitions": 2, "locations": [["Ünï 主机"], []], "cost": [900, 1100] },
    { "name": "upper", "partitions": 2, "narrow": ["lines"], "cost": 0 },
    { "name": "counts", "partitions": 4, "shuffle": ["upper"], "cost": 300, "cache": true }
  ],
  "jobs": [
    { "name": "count", "rdd": "counts", "at": 1766000000000 }
  ]
}
"#;

const CASUAL: &str = r#"
# A comment, and a blank line.

version = 1
hosts = [{ name = "Ünï 主机", rack = "r1" }]
executors = [{ id = 1, host = "Ünï 主机", cores = "4", leaves = "1.5min" }]
[conf]
spark.scheduler.mode = "fair"
spark.locality.wait = "2 s"
spark.speculation = true
spark.speculation.quantile = 0.5
[[rdds]]
name = "counts"
partitions = 4.0
cost = "0.3s"
shuffle = "upper"
cache = "TRUE"
[[rdds]]
name = "upper"
narrow = "lines"
[[rdds]]
name = "lines"
partitions = 2
cost = [900, 1_100]
locations = ["Ünï 主机", []]
[[jobs]]
name = "count"
rdd = "counts"
at = 1766000000000
"#;

#[test]
fn a_casual_scenario_expands_to_the_explicit_form() {
    assert_eq!(write_json(read(CASUAL).spec()).unwrap(), EXPLICIT);
    assert_eq!(model(CASUAL), model(EXPLICIT));
}

#[test]
fn explicit_toml_is_readable() {
    insta::assert_snapshot!(write_toml(read(EXPLICIT).spec()).unwrap());
}

#[test]
fn encodings_and_line_ends_make_no_difference() {
    for text in [CASUAL, EXPLICIT] {
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let little: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big: Vec<u8> = windows.encode_utf16().flat_map(u16::to_be_bytes).collect();
        for bytes in [windows.into_bytes(), little, big] {
            assert_eq!(model(bytes), model(EXPLICIT));
        }
    }
}

#[test]
fn bytes_that_are_not_utf8_earn_a_warning() {
    let scenario = read([HEAD.as_bytes(), b"# caf\xe9", ONE_JOB.as_bytes()].concat());
    assert!(scenario.warnings().to_string().starts_with("warning: test:3: bytes that are not UTF-8"));
}

#[test]
fn spark_keys_can_be_nested_tables() {
    let nested = model(format!("{HEAD}[conf.spark.locality]\nwait = 5\n{ONE_JOB}"));
    let inline = model(format!("{HEAD}conf = {{ spark.locality.wait = 5, spark.locality.wait.rack = 7 }}{ONE_JOB}"));
    assert_eq!(nested.conf.time(Key::LocalityWait), 5);
    assert_eq!((inline.conf.time(Key::LocalityWaitNode), inline.conf.time(Key::LocalityWaitRack)), (5, 7));
}

#[test]
fn a_number_that_serves_as_a_name_keeps_its_spelling() {
    let hosts = r#""hosts": [{"name": 1.10}, {"name": 1.1}, {"name": 12345678901234567890123}]"#;
    let rest = r#""executors": {"id": -1, "host": "1.10", "cores": 1}, "jobs": {"name": 0, "stages": {"partitions": 1, "cost": 1}}"#;
    let names = model(format!("{{{hosts}, {rest}}}")).cluster.hosts.map(|host| host.name.clone());
    assert_eq!(*names, ["1.10", "1.1", "12345678901234567890123"]);
}

#[test]
fn parents_come_in_the_documented_order() {
    let model = model(format!(
        "{HEAD}shuffles = [{{ name = 's', rdd = 'a', partitions = 3 }}]
        rdds = [
          {{ name = 'a', partitions = 1 }}, {{ name = 'b', partitions = 2 }}, {{ name = 'c', partitions = 3 }},
          {{ name = 'all', reads = 's', shuffle = ['b', 'b'], union = ['b', 'a'], narrow = 'c' }},
        ]{ONE_JOB}"
    ));
    let shuffle = |id| Parent::Shuffle(stagesim_model::ShuffleId(id));
    let union = |id, start| Parent::Union { rdd: RddId(id), start };
    let expected = [Parent::Narrow(RddId(2)), union(1, 0), union(0, 2), shuffle(1), shuffle(2), shuffle(0)];
    assert_eq!(rdd(&model, "all").parents, expected);
}

#[test]
fn a_cluster_by_count_is_spread_over_hosts_and_racks() {
    let cluster =
        model(format!("version = 1\ncluster = {{ hosts = 3, racks = 2, executors = 4, cores = 8 }}{ONE_JOB}")).cluster;
    let placed = cluster.executors.iter().map(|executor| {
        let host = &cluster.hosts[executor.host];
        format!("{} {} {}", executor.id, host.name, cluster.racks[host.rack.unwrap()])
    });
    assert_eq!(placed.collect::<Vec<_>>(), ["1 host1 rack1", "2 host2 rack2", "3 host3 rack1", "4 host1 rack1"]);
}

#[test]
fn executors_bring_their_hosts_if_none_is_listed() {
    let model = model(format!("version = 1\nexecutors = [{{ id = 1, host = 'a', cores = 1 }}]{ONE_JOB}"));
    assert_eq!(model.cluster.hosts.first().unwrap().name, "a");
}

#[test]
fn a_workload_without_draws_is_shared_between_seeds() {
    let scenario = read(EXPLICIT);
    assert!(Arc::ptr_eq(
        &scenario.checked(1, &[], &crate::policies()).unwrap().workload,
        &scenario.checked(2, &[], &crate::policies()).unwrap().workload
    ));
}

#[test]
fn a_flag_can_cure_a_task_that_fits_no_executor() {
    let text = format!("{HEAD}[conf]\nspark.task.cpus = 3{ONE_JOB}");
    assert!(mistakes(&text).starts_with("test:4: a task fits no executor"));
    assert_eq!(
        read(&text).checked(0, &[Change::Cores(3)], &policies()).unwrap().cluster.executors.first().unwrap().cores,
        3
    );
}

#[test]
fn the_question_carries_variants_grid_and_expectations() {
    let scenario = read(EVERYTHING);
    let question = &scenario.spec().question;
    let spelt = |changes: &[Change]| changes.iter().map(|c| format!("{}={}", c.key(), c.value())).collect::<Vec<_>>();
    assert_eq!(spelt(&question.variants[0].changes), ["executors=2", "pool.inner.weight=5"]);
    assert_eq!(spelt(&question.grid[0]), ["spark.locality.wait=0", "spark.locality.wait=1s"]);
    assert_eq!(question.by, Some(Measure { metric: Metric::MeanJob, scope: Scope::Job("query".into()) }));
    assert_eq!(question.expectations[0].bound, Bound::Under(3.6e6));
    let expectation = &question.expectations[1];
    assert_eq!((expectation.metric, &expectation.scope), (Metric::P95Job, &Scope::Pool("inner".into())));
    assert_eq!((expectation.variant.as_deref(), expectation.bound), (Some("small"), Bound::Under(10_000.0)));
    assert_eq!((scenario.spec().seed(), question.seeds), (7, Some(2)));
}
