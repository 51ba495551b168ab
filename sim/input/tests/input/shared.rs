//! Scenarios of many applications on one cluster.

use std::path::Path;

use stagesim_input::{Diagnostics, SharedScenario, is_shared_scenario};
use stagesim_model::shared::{
    Autoscaler, Calculator, Manager, Namespace, OrderingPolicy, QueueSize, Resources, Scoring, Standalone,
};
use stagesim_model::{Change, Key, Ms, Problem};
use stagesim_spec::Spec;
use stagesim_spec::shared::{Deadline, SharedSpec};

use crate::{HEAD, ONE_JOB, policies};

/// Uses every part of the format that goes with YARN.
pub(crate) const EVERYTHING: &str = include_str!("shared-everything.toml");
const HOSTS: &str = "version = 1\ncluster = { hosts = 2, cores = 4, memory = '16g' }\n";
const ONE: &str = "\n[[applications]]\nname = 'a'\nexecutors = 1\ncores = 1\nstages = { partitions = 1, cost = 1 }\n";
const MINUTE: Ms = 60_000;
const HOUR: Ms = 60 * MINUTE;

/// Every file but `missing` is a small scenario.
fn open(path: &Path) -> Result<Spec, Diagnostics> {
    if path.ends_with("missing") {
        return Err(Problem::new("cannot read `missing`", "check the path").into());
    }
    Ok(crate::read(format!("{HEAD}{ONE_JOB}")).spec().clone())
}

pub(crate) fn try_read(text: impl AsRef<[u8]>) -> Result<SharedScenario, Diagnostics> {
    SharedScenario::from_bytes("test", text.as_ref(), &policies(), &mut open)
}

#[track_caller]
fn read(text: impl AsRef<[u8]>) -> SharedScenario {
    try_read(text).unwrap_or_else(|errors| panic!("{errors}"))
}

#[track_caller]
fn spec(text: impl AsRef<[u8]>) -> SharedSpec {
    let read = read(text);
    assert_eq!(read.warnings.messages(), [""; 0]);
    read.spec
}

#[track_caller]
fn mistakes(text: impl AsRef<[u8]>) -> String {
    try_read(text).map(drop).expect_err("the scenario has a mistake").messages().join("\n")
}

#[test]
fn hosts_come_by_count_and_in_groups() {
    let cluster = spec(EVERYTHING).cluster;
    let hosts: Vec<_> =
        cluster.hosts.iter().map(|host| (&*host.name, host.rack.as_deref().unwrap(), host.cores)).collect();
    assert_eq!(hosts[2..], [("host3", "rack1", 8), ("host4", "rack2", 8), ("spot1", "far", 16), ("spot2", "far", 16)]);
    let spot = cluster.hosts.last().unwrap();
    assert_eq!((spot.memory, spot.joins, spot.leaves), (Some(64 << 30), HOUR, Some(3 * HOUR)));
    let autoscaler = Autoscaler { min_hosts: 2, max_hosts: 10, startup: 2 * MINUTE, idle_timeout: 5 * MINUTE };
    assert_eq!(cluster.autoscaler, Some(autoscaler));
}

#[test]
fn inline_queues_are_hadoops_keys() {
    let Manager::Yarn(yarn) = spec(EVERYTHING).cluster.manager else { panic!("the manager is YARN") };
    let paths: Vec<String> = yarn.queues.ids().map(|queue| yarn.path(queue)).collect();
    assert_eq!(paths, ["root", "root.prod", "root.adhoc", "root.prod.etl", "root.prod.reports"]);
    let [etl, adhoc] = ["etl", "adhoc"].map(|name| &yarn.queues[yarn.find(name).unwrap()]);
    assert_eq!((etl.capacity, etl.is_preemptable), (QueueSize::Weight(3.0), false));
    assert_eq!((etl.max_applications, etl.max_parallel_applications), (Some(50), Some(5)));
    assert_eq!((adhoc.maximum, adhoc.ordering), (QueueSize::Percent(60.0), OrderingPolicy::Fair));
    assert_eq!((adhoc.user_limit_factor, adhoc.minimum_user_limit_percent), (Some(2.0), 25.0));
    assert_eq!((yarn.calculator, yarn.minimum_allocation), (Calculator::Dominant, Resources::new(1, 512 << 20)));
    assert_eq!(yarn.maximum_allocation, Some(Resources::new(8, 16 << 30)));
    let preemption = yarn.preemption.unwrap();
    assert_eq!((preemption.interval, preemption.wait_before_kill, preemption.total_per_round), (5000, MINUTE, 0.5));
}

#[test]
fn times_of_day_run_across_midnight_and_copies_take_turns() {
    let applications = spec(EVERYTHING).applications;
    let rows: Vec<_> =
        applications.iter().map(|it| (&*it.name, it.at / MINUTE, it.user.as_deref(), it.deadline)).collect();
    let within = Some(Deadline::Within(15 * MINUTE));
    assert_eq!(
        rows,
        [
            ("ingest", 30, Some("batch"), Some(Deadline::At(8 * HOUR))),
            ("query#1", 110, Some("ann"), within),
            ("query#2", 120, Some("bob"), within),
            ("query#3", 130, Some("ann"), within),
            ("report", 0, None, None),
        ]
    );
    assert_eq!((&applications[4].after[..], applications[4].gap), (&[0, 1, 2, 3][..], MINUTE));
}

#[test]
fn a_list_of_times_of_day_can_span_nights_and_each_copy_has_its_own_deadline() {
    let spec = spec(format!("starts = 22:00:00\n{HOSTS}{ONE}at = ['23:00', '02:00', '23:00']\ndeadline = '06:00'"));
    let times: Vec<_> = spec.applications.iter().map(|it| (it.at / HOUR, it.deadline.unwrap().due(0) / HOUR)).collect();
    assert_eq!(times, [(1, 8), (4, 8), (25, 32)]);
}

#[test]
fn an_applications_own_settings_follow_the_common_ones() {
    let applications = spec(EVERYTHING).applications;
    let settings: Vec<String> =
        applications[0].settings.iter().map(|it| format!("{}={}", it.key(), it.value())).collect();
    assert_eq!(
        settings[..3],
        ["spark.submit.deployMode=cluster", "spark.executor.memory=4g", "spark.executor.memory=8g"]
    );
    assert_eq!(applications[0].settings[3..5], [Change::Executors(6), Change::Cores(4)]);
    assert_eq!(applications[0].spec.model.workload.jobs.first().unwrap().name, "j");

    let report = &applications[4].spec.model;
    assert_eq!(report.cluster.executors.iter().map(|executor| executor.cores).collect::<Vec<_>>(), [4; 5]);
    assert_eq!(report.conf.text(Key::DeployMode).as_deref(), Some("cluster"));
    assert_eq!((report.conf.count(Key::PodBatchSize), report.costs.executor_startup, report.seed), (5, 3000, 7));
}

#[test]
fn the_sections_say_which_manager_it_is() {
    let text =
        "kubernetes.scoring = 'MostAllocated'\nnamespaces = { name = 'ml', cores = 7.5, memory = '8Gi', pods = 3 }";
    let Manager::Kubernetes(read) = spec(format!("{HOSTS}{text}{ONE}")).cluster.manager else {
        panic!("the manager is Kubernetes")
    };
    let quota = Namespace { name: "ml".into(), cores: Some(7.5), memory: Some(8 << 30), pods: Some(3) };
    assert_eq!((read.scoring, read.namespaces), (Scoring::MostAllocated, vec![quota]));

    let text = format!("{HOSTS}[conf]\nspark.deploy.defaultCores = 6\nspark.deploy.spreadOut = false{ONE}");
    assert_eq!(
        spec(text).cluster.manager,
        Manager::Standalone(Standalone { default_cores: Some(6), spread_out: false })
    );
}

#[test]
fn inline_queues_override_those_of_a_file_beside_the_scenario() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("queues.xml"), crate::yarn::nested()).unwrap();
    let path = folder.path().join("night.toml");
    let text = format!("{HOSTS}yarn.files = 'queues.xml'\nqueues = {{ name = 'adhoc', maximum_capacity = 35 }}{ONE}");
    std::fs::write(&path, text).unwrap();
    let spec = SharedScenario::read(&path, &policies(), &mut open).unwrap().spec;
    let Manager::Yarn(yarn) = spec.cluster.manager else { panic!("the manager is YARN") };
    let adhoc = &yarn.queues[yarn.find("adhoc").unwrap()];
    assert_eq!((adhoc.capacity, adhoc.maximum), (QueueSize::Percent(30.0), QueueSize::Percent(35.0)));
    assert_eq!(spec.scheduler_file.as_deref(), Some(&*crate::yarn::nested()));
}

#[test]
fn a_file_is_opened_once_and_its_fault_has_the_line_that_names_it() {
    let mut opened = 0;
    let text = format!("{HOSTS}applications = [{{ name = 'a', file = 'x', count = 3 }}, {{ name = 'b', file = 'x' }}]");
    let mut counting = |path: &Path| {
        opened += 1;
        open(path)
    };
    let read = SharedScenario::from_bytes("test", text.as_bytes(), &policies(), &mut counting).unwrap();
    assert_eq!((read.spec.applications.len(), opened), (4, 1));
    assert_eq!(mistakes(text.replace("'x'", "'missing'")), "test:3: cannot read `missing`; check the path");
}

#[test]
fn what_the_manager_ignores_gets_a_warning() {
    let conf = "conf = { 'spark.yarn.queue' = 'q', 'spark.deploy.defaultCores' = 2, 'spark.driver.memroy' = '2g' }";
    insta::assert_snapshot!(read(format!("{HOSTS}{ONE}queue = 'q'\n{conf}")).warnings.messages().join("\n"));
}

#[test]
fn mistakes_of_every_kind_come_at_once() {
    insta::assert_snapshot!(mistakes(include_str!("shared-mistaken.toml")));
}

#[test]
fn a_queue_that_cannot_be_read_is_not_missed_by_its_applications() {
    let text = |capacity| format!("{HOSTS}queues = {{ name = 'prod', capacity = {capacity} }}{ONE}queue = 'prdo'");
    assert!(
        mistakes(text(100).replace("capacity = 100", "capacity = 100, maximum_capacity = ''")).contains("is empty")
    );
    assert_eq!(mistakes(text(100)), "test:9: `queue`: unknown leaf queue `prdo`; did you mean `prod`?");
    assert_eq!(
        mistakes(text(90)),
        "test:3: the capacities of the queues under `root` add up to 90%; make them add up to 100, or use weights such as 3w"
    );
}

#[test]
fn a_few_lines_cannot_ask_for_unbounded_memory() {
    let large = ONE.replace("executors = 1", "executors = 100000");
    assert!(mistakes(format!("{HOSTS}{large}count = 100000")).contains("past the limit of 5000000"));
    let follower = ONE.replace("'a'", "'b'");
    assert!(
        mistakes(format!("{HOSTS}{ONE}count = 3000{follower}count = 3000\nafter = 'a'")).contains("past the limit")
    );
    assert!(mistakes(format!("{HOSTS}{ONE}count = 100000{follower}")).contains("limit of 100000 applications"));
}

#[test]
fn it_is_told_from_the_scenario_of_one_application() {
    let json = toml::from_str::<serde_json::Value>(EVERYTHING).unwrap().to_string();
    assert_eq!(spec(&json).applications.len(), 5);
    for text in [EVERYTHING, &json, "[[applications]]\nname = ", "version = 1\r[[applications]]\r"] {
        assert!(is_shared_scenario(text.as_bytes()), "{text}");
    }
    assert!(!is_shared_scenario(format!("question = '''\napplications = 2'''\n{HEAD}{ONE_JOB}").as_bytes()));
    assert!(crate::mistakes(EVERYTHING).ends_with("run it with `stagesim share`"));
}

#[test]
fn a_scenario_keeps_the_keys_of_a_shared_cluster_and_warns_only_when_it_runs_alone() {
    let scenario = crate::read(format!("{HEAD}conf = {{ 'spark.yarn.queue' = 'etl' }}{ONE_JOB}"));
    assert_eq!(scenario.spec().model.conf.text(Key::YarnQueue).as_deref(), Some("etl"));
    assert_eq!((scenario.warnings().messages().len(), scenario.warnings_when_shared().messages().len()), (1, 0));
    // The last release opened these, with a warning.
    for conf in ["'spark.driver.memory' = 'auto'", "'spark.driver.core' = 1"] {
        let scenario = crate::read(format!("{HEAD}conf = {{ {conf} }}{ONE_JOB}"));
        assert_eq!(scenario.warnings_when_shared().messages().len(), 1);
    }
}
