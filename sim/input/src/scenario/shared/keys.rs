//! Every key of a shared scenario, in the form of [`super::super::keys`].

use stagesim_model::limits::{APPLICATIONS, CORES, EXECUTORS, HOSTS, SCALE};
use stagesim_model::shared::{Autoscaler, Namespace};

use crate::document::Shape::{self, *};
use crate::document::{self, Field, Section};
use crate::scenario::keys::{
    CANCELLATION, CAPACITY, FAULTS, JOB, MODEL, POOL, PROFILE, RDD, SHUFFLE, VARIANT, records, sections,
};
use crate::scenario::stored::{Fields, Record, Stored};

pub(super) const MANAGERS: &[&str] = &["standalone", "yarn", "kubernetes"];
pub(super) const SCORINGS: &[&str] = &["LeastAllocated", "MostAllocated"];
/// The keys of an application that mean what they do at the top of any scenario.
pub(super) const WORKLOAD: &[&str] =
    &["jobs", "rdds", "shuffles", "pools", "profiles", "cancellations", "model", "faults"];

const MEMORY: Shape = Unit { kind: "a size", parse: stagesim_spec::shared::host_memory, suffix: "" };
const QUOTA: Shape = Unit { kind: "a size", parse: stagesim_model::units::cluster_bytes, suffix: "" };

fn advice_in(section: &Section, key: &str) -> Option<&'static str> {
    if key.starts_with("spark.") {
        Some("Spark's keys go under [conf], or under an application's `conf`")
    } else if key.starts_with("yarn.") {
        Some("YARN's own keys go under [yarn.conf]")
    } else if section.id == SHARED.id && (key == "stages" || WORKLOAD.contains(&key)) {
        Some("it belongs to one application, as in [[applications.jobs]]")
    } else {
        let is_top_level = SHARED.fields.iter().any(|field| field.key == key);
        is_top_level.then_some("it belongs at the top of the file, above the first [section]")
    }
}

sections! {
    SHARED "shared" "the scenario" open=false {
        ? "version": Count, "the version of the format, 1";
        ? "question" | "description" | "title" | "name": Text, "what the scenario asks, in words";
        ? "seed": Count, "the seed of all random draws (default 0)";
        ? "seeds" | "runs" | "repeats": Count, "how many seeds a comparison takes";
        ? "rank_by" | "by" | "metric": Text, "what a comparison ranks by, such as \"finish\"";
        ? "spark_version" | "spark": Text, "the release of Spark for applications without a `file`";
        ? "starts" | "start" | "clock": Text, "the time of day at time zero, such as \"22:00\"";
        ? "conf" | "config" | "settings": Settings, "Spark's keys for every application, which override those of its `file`";
        ? "cluster": Table(&SHARED_CLUSTER), "the cluster manager, and equal hosts by count";
        ? "hosts" | "nodes" | "workers": Several(&Table(&SHARED_HOST)), "more hosts, by name";
        ? "yarn": Table(&YARN), "YARN's files, and settings that override them";
        ? "queues": Several(&Table(&QUEUE)), "YARN's queues, with short names for Hadoop's keys";
        ? "kubernetes" | "k8s": Table(&KUBERNETES), "kube-scheduler's settings";
        ? "namespaces" | "quotas": Several(&Table(&NAMESPACE)), "Kubernetes' namespaces, with their quotas";
        ? "autoscaler" | "autoscaling": Table(&AUTOSCALER), "adds hosts while containers wait, and removes idle ones";
        ! "applications" | "apps": Several(&Table(&APPLICATION)), "the applications, each under [[applications]]";
        ? "variants": Several(&Table(&VARIANT)), "named sets of settings to compare";
        ? "vary" | "sweep" | "grid": Settings, "settings to compare, each with a list of values";
        ? "expect" | "expectations": Several(&Text), "bounds on metrics, such as \"missed_deadlines < 1\"";
        ? "$schema": Text, "where an editor finds the schema";
    }
    SHARED_CLUSTER "shared_cluster" "[cluster]" open=false {
        ? "manager" | "master" | "scheduler": Word(MANAGERS), "\"standalone\", \"yarn\" or \"kubernetes\" (default the one whose sections are given, or standalone)";
        ? "hosts" | "nodes" | "workers": Whole(1, HOSTS), "how many hosts, named host1, host2, ...";
        ? "cores" | "host_cores" | "cpus" | "vcores": Whole(1, CORES), "the cores that the manager can hand out on each host";
        ? "memory" | "host_memory": MEMORY, "the memory that the manager can hand out on each host, such as \"64g\"";
        ? "racks": Whole(1, HOSTS), "how many racks, named rack1, rack2, ...";
        ? "capacity": Table(&CAPACITY), "what the tasks on each host share";
    }
    SHARED_HOST "shared_host" "a host" open=false {
        ! "name" | "id": Text, "its name in reports";
        ? "count" | "hosts": Whole(1, HOSTS), "makes so many of it, named NAME1, NAME2, ...";
        ! "cores" | "cpus" | "vcores": Whole(1, CORES), "the cores that the manager can hand out";
        ? "memory": MEMORY, "the memory that the manager can hand out, such as \"64g\"";
        ? "rack": Text, "the name of its rack";
        ? "capacity": Table(&CAPACITY), "what the tasks on it share";
        ? "joins": Time, "when it arrives";
        ? "leaves": Time, "when it is lost, with all that runs there";
    }
    YARN "yarn" "[yarn]" open=false {
        ? "files" | "file" | "capacity_scheduler": Several(&Text), "the paths of capacity-scheduler.xml and yarn-site.xml";
        ? "calculator" | "resource_calculator": Word(&["default", "dominant"]), "\"default\" counts memory alone, and \"dominant\" cores too";
        ? "minimum_allocation_mb": Count, "containers are rounded up to a multiple of these (default 1024 MB and 1 core)";
        ? "minimum_allocation_vcores": Count, "containers are rounded up to a multiple of these (default 1024 MB and 1 core)";
        ? "maximum_allocation_mb": Count, "the largest container (default the largest host, unlike Hadoop)";
        ? "maximum_allocation_vcores": Count, "the largest container (default the largest host, unlike Hadoop)";
        ? "preemption": Flag, "takes containers from queues above their capacity";
        ? "preemption_interval" | "monitoring_interval": Time, "the time between checks for preemption (default 3 s)";
        ? "wait_before_kill" | "max_wait_before_kill": Time, "the time from picking a container to killing it (default 15 s)";
        ? "conf" | "config" | "settings": Settings, "any other key of the two files, by Hadoop's name";
    }
    QUEUE "queue" "a queue" open=false {
        ! "name" | "path": Text, "its name, or its path such as \"prod.etl\"";
        ? "capacity" | "share" | "weight": Amount, "its guaranteed part of its parent: 70, \"3w\" or \"[memory=10240,vcores=12]\"";
        ? "maximum_capacity" | "max_capacity" | "maximum": Amount, "the most that it may take, in percent of its parent's maximum (default 100)";
        ? "user_limit_factor": Text, "how many times its capacity one user may take (default 1); -1 is no limit";
        ? "minimum_user_limit_percent": Amount, "the part that each user may have when others wait (default 100)";
        ? "maximum_am_resource_percent": Amount, "the share that application masters may hold (default 0.1)";
        ? "maximum_applications": Count, "how many applications it accepts, running or waiting";
        ? "max_parallel_apps": Count, "how many applications may run at once";
        ? "maximum_allocation_mb": Count, "its largest container";
        ? "maximum_allocation_vcores": Count, "its largest container";
        ? "state": Word(&["RUNNING", "STOPPED"]), "\"RUNNING\" (default), or \"STOPPED\" to refuse applications";
        ? "ordering_policy" | "ordering" | "mode": Word(&["fifo", "fair"]), "\"fifo\" (default), or \"fair\" to serve the smallest application first";
        ? "disable_preemption": Flag, "protects its containers from preemption";
    }
    KUBERNETES "kubernetes" "[kubernetes]" open=false {
        ? "scoring" | "scoring_strategy": Word(SCORINGS), "\"LeastAllocated\" (default) spreads pods, and \"MostAllocated\" packs them";
    }
    APPLICATION "application" "an application" open=false {
        ! "name": Text, "its name in reports and for other applications";
        ? "file" | "log" | "scenario" | "path": Text, "the path of its event log or scenario";
        ? "stages": Several(&Table(&RDD)), "its one job, as a chain of stages such as [{ partitions = 8, cost = \"2s\" }]";
        ? "jobs": Several(&Table(&JOB)), "its jobs, as in any scenario";
        ? "queue": Text, "its queue on YARN";
        ? "namespace": Text, "its namespace on Kubernetes";
        ? "user" | "users": Several(&Text), "who submits it; copies take a list of users in turn";
        ? "at" | "start" | "submit" | "arrival": Several(&Time), "when it is submitted; a list makes a copy for each time";
        ? "count" | "copies" | "repeat": Whole(1, APPLICATIONS), "makes so many of it, named NAME#1, NAME#2, ...";
        ? "every" | "period" | "interval": Time, "the time from one copy to the next";
        ? "after" | "depends_on": Several(&Text), "applications that must have ended first";
        ? "gap": Time, "a further wait once the applications in `after` have ended";
        ? "deadline" | "due": Time, "when it should be done, such as \"06:00\"";
        ? "within": Time, "how long after its submission it should be done";
        ? "executors": Whole(1, EXECUTORS), "how many executors it asks for; under dynamic allocation, the most";
        ? "cores" | "executor_cores": Whole(1, CORES), "the cores of each executor";
        ? "scale": Number(1.0 / SCALE, SCALE), "multiplies its input data";
        ? "conf" | "config" | "settings": Settings, "its own Spark keys, which override [conf]";
        ? "rdds": Several(&Table(&RDD)), "RDDs that any of its jobs can read";
        ? "shuffles": Several(&Table(&SHUFFLE)), "named shuffles that its RDDs and jobs can share";
        ? "pools": Several(&Table(&POOL)), "its scheduler pools, as in fairscheduler.xml";
        ? "profiles": Several(&Table(&PROFILE)), "its resource profiles";
        ? "cancellations": Several(&Table(&CANCELLATION)), "its jobs or groups to cancel";
        ? "model" | "costs": Table(&MODEL), "its costs that Spark's scheduler does not decide";
        ? "faults" | "failures": Table(&FAULTS), "its failures and stragglers";
    }
}

records! {
    NAMESPACE "namespace" "a namespace" for Namespace(Namespace::default()) {
        ! "name" => name: Text, "the name that applications call it by";
        ? "cores" | "cpu" | "requests.cpu" => cores: Number(0.0, 1e9), "the cores that its pods may ask for together";
        ? "memory" | "requests.memory" => memory: QUOTA, "the memory that its pods may ask for together";
        ? "pods" => pods: Count, "how many pods it may have";
    }
    AUTOSCALER "autoscaler" "[autoscaler]" for Autoscaler(Autoscaler::default()) {
        ? "min_hosts" | "min" => min_hosts: Whole(0, HOSTS), "the fewest hosts that it keeps (default 0)";
        ! "max_hosts" | "max" => max_hosts: Whole(1, HOSTS), "the most hosts that it may have";
        ! "startup" | "delay" => startup: Time, "from asking for a host until it takes work, such as \"2min\"";
        ? "idle_timeout" => idle_timeout: Time, "how long a host is idle before it is removed (default 10 min)";
    }
}
