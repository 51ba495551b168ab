//! `capacity-scheduler.xml` and `yarn-site.xml`.

use stagesim_input::{YarnFiles, read_capacity_scheduler};
use stagesim_model::shared::{
    Calculator, MappedBy, OrderingPolicy, Preemption, Queue, QueueMapping, QueueSize, Resources, Yarn,
};

/// A property for each `key = value` line, each on a line of its own after the first two. A key that does not start
/// with `yarn.` is one of the capacity scheduler.
fn xml(lines: &str) -> String {
    let properties = lines.lines().map(str::trim).filter(|line| !line.is_empty()).map(|line| {
        let (key, value) = line.split_once(" =").unwrap();
        let prefix = if key.starts_with("yarn.") { "" } else { "yarn.scheduler.capacity." };
        format!("  <property><name>{prefix}{key}</name><value>{}</value></property>\n", value.trim())
    });
    format!("<?xml version=\"1.0\"?>\n<configuration>\n{}</configuration>\n", properties.collect::<String>())
}

#[track_caller]
fn read(text: &str) -> YarnFiles {
    YarnFiles::from_bytes("test", text.as_bytes()).unwrap_or_else(|errors| panic!("{errors}"))
}

#[track_caller]
fn mistakes(text: &str) -> String {
    YarnFiles::from_bytes("test", text.as_bytes()).map(drop).expect_err("it has a mistake").messages().join("\n")
}

fn queue<'a>(yarn: &'a Yarn, name: &str) -> &'a Queue {
    &yarn.queues[yarn.find(name).unwrap()]
}

/// The keys and values that Hadoop ships.
const STOCK: &str = "
    maximum-applications = 10000
    maximum-am-resource-percent = 0.1
    resource-calculator = org.apache.hadoop.yarn.util.resource.DefaultResourceCalculator
    root.queues = default
    root.default.capacity = 100
    root.default.user-limit-factor = 1
    root.default.maximum-capacity = 100
    root.default.state = RUNNING
    root.default.acl_submit_applications = *
    root.default.acl_administer_queue = *
    root.default.acl_application_max_priority = *
    root.default.maximum-application-lifetime = -1
    root.default.default-application-lifetime = -1
    node-locality-delay = 40
    rack-locality-additional-delay = -1
    queue-mappings =
    queue-mappings-override.enable = false
    per-node-heartbeat.maximum-offswitch-assignments = 1
    application.fail-fast = false
    workflow-priority-mappings =
    workflow-priority-mappings-override.enable = false";

pub(crate) fn nested() -> String {
    xml("
        root.queues = prod, adhoc
        user-limit-factor = 3
        max-parallel-apps = 20
        root.prod.capacity = 70
        root.prod.queues = etl,reports
        root.prod.disable_preemption = true
        root.prod.maximum-allocation-mb = 4096
        root.prod.etl.capacity = [memory=10Gi, vcores=12]
        root.prod.etl.maximum-capacity = [memory=20480]
        root.prod.reports.capacity = [memory=2048,vcores=2,yarn.io/gpu=1]
        root.prod.reports.disable_preemption = false
        root.prod.reports.state = STOPPED
        root.adhoc.capacity = 30
        root.adhoc.maximum-capacity = -1
        root.adhoc.user-limit-factor = -1
        queue-mappings = u:ann:adhoc, u:bob:prod.etl, u:%user:%user
        yarn.resourcemanager.scheduler.monitor.enable = true
        yarn.scheduler.minimum-allocation-mb = 256")
}

#[test]
fn hadoops_stock_file_gives_the_defaults() {
    let read = read(&xml(STOCK));
    assert_eq!(read.yarn, Yarn::default());
    assert_eq!(
        read.warnings.messages(),
        ["test:16: `yarn.scheduler.capacity.node-locality-delay` and 1 more like it are ignored; \
          a container is placed at once, on the next host with room"]
    );
}

#[test]
fn a_file_in_emrs_shape_has_its_node_labels_ignored() {
    let read = read(&xml("
        maximum-am-resource-percent = 0.5
        root.queues = default
        root.default.capacity = 100
        root.accessible-node-labels = *
        root.accessible-node-labels.CORE.capacity = 100
        root.default.accessible-node-labels = *
        root.default.accessible-node-labels.CORE.capacity = 100"));
    assert_eq!(queue(&read.yarn, "default").application_master_share, 0.5);
    let [warning] = &read.warnings.messages()[..] else { panic!("{}", read.warnings) };
    assert!(warning.ends_with("CORE.capacity` and 1 more like it are ignored; all hosts are in one partition"));
}

#[test]
fn files_in_dataprocs_shape_are_read_together() {
    let scheduler = xml("
        resource-calculator = org.apache.hadoop.yarn.util.resource.DominantResourceCalculator
        root.queues = default
        root.default.capacity = 100
        root.default.ordering-policy = fair");
    let site = xml("
        yarn.resourcemanager.hostname = cluster-m
        yarn.nodemanager.aux-services = mapreduce_shuffle,spark_shuffle
        yarn.nodemanager.resource.memory-mb = 12624
        yarn.scheduler.minimum-allocation-mb = 1
        yarn.scheduler.maximum-allocation-mb = 12624
        yarn.scheduler.maximum-allocation-vcores = 32000");
    let folder = tempfile::tempdir().unwrap();
    let paths = [("capacity-scheduler.xml", &scheduler), ("yarn-site.xml", &site)].map(|(name, text)| {
        std::fs::write(folder.path().join(name), text).unwrap();
        folder.path().join(name)
    });
    let YarnFiles { yarn, scheduler_file, warnings } = read_capacity_scheduler(&paths).unwrap();
    assert_eq!((yarn.calculator, queue(&yarn, "default").ordering), (Calculator::Dominant, OrderingPolicy::Fair));
    assert_eq!(yarn.minimum_allocation, Resources::new(1, 1 << 20));
    assert_eq!(yarn.maximum_allocation, Some(Resources::new(32_000, 12_624 << 20)));
    assert_eq!(scheduler_file.as_deref(), Some(&*scheduler));
    let [warning] = &warnings.messages()[..] else { panic!("{warnings}") };
    assert!(warning.ends_with("memory-mb` is ignored; the hosts have the size that you give them"), "{warning}");
}

#[test]
fn a_queue_inherits_from_its_parent_or_from_the_global_key() {
    let YarnFiles { yarn, warnings, .. } = read(&nested());
    assert!(warnings.is_empty(), "{warnings}");
    let [etl, reports, adhoc] = ["etl", "root.prod.reports", "adhoc"].map(|name| queue(&yarn, name));
    assert_eq!([etl, reports, adhoc].map(|queue| queue.is_preemptable), [false, true, true]);
    assert_eq!([etl, adhoc].map(|queue| queue.user_limit_factor), [Some(3.0), None]);
    assert_eq!([etl, adhoc].map(|queue| queue.maximum_allocation.map(|most| most.memory)), [Some(4 << 30), None]);
    assert_eq!(etl.capacity, QueueSize::Absolute(Resources::new(12, 10 << 30)));
    assert_eq!(etl.maximum, QueueSize::Absolute(Resources { memory: 20 << 30, ..Resources::UNLIMITED }));
    assert_eq!((reports.is_stopped, adhoc.maximum), (true, QueueSize::Percent(100.0)));
    assert_eq!(yarn.preemption, Some(Preemption::default()));
    let bob = QueueMapping { by: MappedBy::User("bob".into()), queue: Some("root.prod.etl".into()) };
    assert_eq!(yarn.mappings[1..], [bob, QueueMapping { by: MappedBy::AnyUser, queue: None }]);
}

#[test]
fn what_is_ignored_is_said() {
    let read = read(&xml("
        root.queues = priority
        root.priority.capacity = 100
        root.priority.maximum-capacty = 50
        root.other.capacity = 10
        root.priority.acl_submit_applications = ann
        root.priority.maximum-application-lifetime = 3600
        root.ordering-policy = priority-utilization
        root.priority.user-settings.ann.weight = 2
        root.auto-queue-creation-v2.enabled = true
        queue-mappings = g:staff:priority, u:%user:%primary_group, u:ann:gone, u:bob:priority
        maximum-am-resource-percent = 0.5
        maximum-am-resource-percent = 20
        yarn.resourcemanager.monitor.capacity.preemption.intra-queue-preemption.enabled = true"));
    assert_eq!(read.yarn.mappings.len(), 1);
    insta::assert_snapshot!(read.warnings.messages().join("\n"));
}

#[test]
fn mistakes_have_their_lines() {
    let values = mistakes(&xml("
        root.queues = a,b,c
        root.a.capacity = lots
        root.a.queues = x y
        root.b.capacity = [memory=50%,vcores=2w]
        root.b.state = PAUSED
        root.c.capacity = [memroy=1]
        resource-calculator = Mine
        queue-mappings = ann=adhoc
        yarn.resourcemanager.monitor.capacity.preemption.total_preemption_per_round = 10
        yarn.resourcemanager.scheduler.class = org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler"));
    let sums = mistakes(&xml("
        root.queues = a,b
        root.a.capacity = 60
        root.a.queues = x,y
        root.a.x.capacity = 50
        root.a.y.capacity = 1w
        yarn.scheduler.maximum-allocation-mb = 512"));
    let others =
        ["<allocations/>", "<configuration><property>", "<!DOCTYPE a [<!ENTITY a 'b'>]><a/>", ""].map(mistakes);
    insta::assert_snapshot!([values, sums, others.join("\n")].join("\n\n"));
}

#[test]
fn an_excerpt_hides_the_values_of_other_properties() {
    let text = xml("yarn.x.password = hunter2\nroot.queues = a b").replace('\n', "");
    let shown = YarnFiles::from_bytes("test", text.as_bytes()).unwrap_err().to_string();
    assert!(shown.contains("a b") && !shown.contains("hunter2"), "{shown}");
}

#[test]
fn endless_nesting_and_too_many_queues_are_refused() {
    let deep = format!("<configuration>{}", "<a>".repeat(500_000));
    assert!(mistakes(&deep).contains("invalid XML"));
    let names: Vec<String> = (0..1001).map(|number| format!("q{number}")).collect();
    assert!(mistakes(&xml(&format!("root.queues = {}", names.join(",")))).contains("more than 1000 queues"));
}
