//! Every key of the scenario format. The reader, its suggestions, the writer and the JSON Schema all come from here.
//!
//! A line such as `? "joins" => joins: Time, "when it arrives";` is all that a field of the model needs. A key without
//! `=>` refers to other entries, and has code in its section's reader and in `write`. A field that is a struct has a
//! section of its own under `records!`, or else serde's derives and a mention in `stored::derived!`.
//!
//! These sections are not structs with serde's derives, which stop at a missing key and take three lines for each field.

use schemars::SchemaGenerator;
use stagesim_model::limits::{CORES, GPUS};
use stagesim_model::{
    Capacity, Costs, Cpus, Demands, Executor, Host, HostId, Job, JobTarget, Profile, Rdd, RddId, StorageLevel,
};
use stagesim_spec::log::LogKnowledge;
use stagesim_spec::plan::RandomLosses;

use super::amounts::{BANDWIDTH, MICROSECONDS};
use super::stored::{Fields, Record, Stored};
use crate::document::Shape::{self, *};
use crate::document::{self, Field, Section};
use crate::limits::SLOWDOWN;

pub(super) const OFFER_ORDERS: &[&str] = &["shuffled", "fixed"];
pub(super) const ARRIVAL_KINDS: &[&str] = &["periodic", "poisson", "closed"];
pub(super) const SOURCES: &[&str] = &["tpch", "alibaba"];
pub(super) const PACES: &[&str] = &["batch", "poisson", "recorded"];
pub(super) const DISTRIBUTIONS: &[&str] =
    &["constant", "uniform", "exponential", "lognormal", "pareto", "empirical", "skewed"];

/// What people write for an RDD's parents. Only they know which of the three kinds they mean.
pub(super) const PARENT_WORDS: &[&str] =
    &["parent", "parents", "input", "inputs", "deps", "dependencies", "depends_on", "after", "from", "join"];

const NAMES: Shape = Several(&Text);
const AMOUNTS: Shape = Several(&Amount);
const DRAWN: Shape = Either(&[Time, Table(&DISTRIBUTION)]);
const SOME_HOSTS: Shape = Either(&[Count, List(&Text)]);
const FACTOR: Shape = Number(1.0, SLOWDOWN);

/// Where a key belongs that stands in the wrong table.
pub(super) fn advice(key: &str) -> Option<&'static str> {
    if key.starts_with("spark.") {
        return Some("Spark's keys go under [conf]");
    }
    let is_top_level = SCENARIO.fields.iter().any(|field| field.key == key);
    is_top_level.then_some("it belongs at the top of the file, above the first [section]")
}

fn advice_in(section: &Section, key: &str) -> Option<&'static str> {
    const KINDS: &str = "say how it reads its parents: `shuffle` for a join or an aggregation, `narrow` for a map or a \
        filter, or `union` to lay them end to end";
    if section.id == RDD.id && PARENT_WORDS.contains(&key) { Some(KINDS) } else { advice(key) }
}

/// `!` marks a required key, `?` an optional one, and `+` one that is optional but always written.
/// Words after `|` are what people mistake the key for.
macro_rules! sections {
    (@is ! !) => { true };
    (@is ? ?) => { true };
    (@is $mark:tt $other:tt) => { false };
    ($($name:ident $id:literal $noun:literal open=$open:literal {
        $($mark:tt $key:literal $(| $other:literal)*: $shape:expr, $meaning:literal;)*
    })*) => {$(
        pub(in crate::scenario) static $name: Section = Section { id: $id, noun: $noun, open: $open, advice: advice_in, fields: &[$(Field {
            key: $key,
            mistaken_as: &[$($other),*],
            required: sections!(@is $mark !),
            shape: $shape,
            meaning: $meaning,
        }),*] };
    )*};
}

/// Sections that stand for a struct of the model. The value in brackets has the default of each field.
macro_rules! records {
    ($($name:ident $id:literal $noun:literal for $record:ident($blank:expr) {
        $($mark:tt $key:literal $(| $other:literal)* $(=> $field:ident)?: $shape:expr, $meaning:literal;)*
    })*) => {$(
        sections! { $name $id $noun open=false { $($mark $key $(| $other)*: $shape, $meaning;)* } }

        impl Record for $record {
            fn from_table(table: &document::Table<'_>, partitions: u32) -> Self {
                let mut record = $blank;
                $($(if let Some(read) = table.read($key, |value| Stored::read(value, &$shape, partitions)) {
                    record.$field = read;
                })?)*
                record
            }

            fn fields(&self) -> Fields {
                let (blank, mut fields) = ($blank, Fields::new());
                $($(if !sections!(@is $mark ?) || self.$field != blank.$field {
                    fields.push(($key.into(), self.$field.write(&$shape)));
                })?)*
                fields
            }
        }

        impl Stored for $record {
            fn read(value: document::Value<'_>, _: &Shape, partitions: u32) -> Option<Self> {
                Some(Self::from_table(&value.table(&$name)?, partitions))
            }

            fn write(&self, _: &Shape) -> serde_json::Value {
                self.fields().into_iter().collect()
            }
        }
    )*};
}

pub(super) use {records, sections};

sections! {
    SCENARIO "scenario" "the scenario" open=false {
        ? "version": Count, "the version of the format, 1";
        ? "question" | "description" | "title" | "name": Text, "what the scenario asks, in words";
        ? "seed": Count, "the seed of all random draws (default 0)";
        ? "seeds" | "runs" | "repeats": Count, "how many seeds a comparison takes";
        ? "rank_by" | "by" | "metric": Text, "what a comparison ranks by, such as \"pool.queries.p95\"";
        ? "spark_version" | "spark": Text, "the release of Spark whose keys and defaults apply (default \"4.3\")";
        ? "conf" | "config" | "settings": Settings, "Spark's keys and their values";
        ? "model" | "costs": Table(&MODEL), "overheads that Spark's scheduler does not decide; times are 0 by default";
        ? "cluster": Table(&CLUSTER), "equal hosts and executors, by count; executors go to hosts in turn, and hosts to racks";
        ? "hosts" | "nodes": Several(&Table(&HOST)), "hosts, one by one; a host may hold data and have no executor";
        ? "executors": Several(&Table(&EXECUTOR)), "executors, one by one; under dynamic allocation, the places that the cluster manager can fill";
        ? "profiles": Several(&Table(&PROFILE)), "resource profiles";
        ? "pools" | "queues": Several(&Table(&POOL)), "scheduler pools, as in fairscheduler.xml; without any, Spark has no allocation file";
        ? "rdds": Several(&Table(&RDD)), "RDDs that any job can read";
        ? "shuffles": Several(&Table(&SHUFFLE)), "named shuffles that several RDDs and jobs can share";
        ? "jobs" | "templates": Several(&Table(&JOB)), "the jobs to run, each under [[jobs]]";
        ? "workload": Table(&WORKLOAD), "jobs from TPC-H or from Alibaba's trace";
        ? "cancellations": Several(&Table(&CANCELLATION)), "jobs or groups to cancel";
        ? "faults" | "failures": Table(&FAULTS), "failures, stragglers, slow hosts and losses";
        ? "variants": Several(&Table(&VARIANT)), "named sets of settings to compare";
        ? "vary" | "sweep" | "grid": Settings, "settings to compare, each with a list of values";
        ? "expect" | "expectations": Several(&Either(&[Text, Table(&EXPECTATION)])), "bounds on metrics, each a text such as \"p95 < 10s\" or a table";
        ? "log": Derived(SchemaGenerator::subschema_for::<LogKnowledge>), "what `import` learned from an event log";
        ? "$schema": Text, "where an editor finds the schema";
    }
    LEVELS "levels" "a table of locality levels" open=false {
        ? "process_local" | "process": AMOUNTS, "on an executor that caches the input, or for a task without preferences";
        ? "node_local" | "node" | "local": AMOUNTS, "on a host that holds the input";
        ? "rack_local" | "rack": AMOUNTS, "in a rack that holds the input";
        ? "any" | "remote": AMOUNTS, "anywhere else";
    }
    CLUSTER "cluster" "[cluster]" open=false {
        ? "hosts" | "nodes": Count, "how many hosts, named host1, host2, ... (default one for each executor)";
        ? "racks": Count, "how many racks, named rack1, rack2, ...";
        ? "executors": Count, "how many executors in all, with ids 1, 2, ... (default one on each host)";
        ? "executors_per_host": Count, "how many executors on each host";
        ! "cores" | "cores_per_executor" | "cpus": Count, "the cores of each executor";
        ? "gpus": Count, "the GPUs of each executor";
        ? "capacity": Table(&CAPACITY), "what the tasks on each host share";
    }
    POOL "pool" "a pool" open=true {
        ! "name": Text, "the name that jobs call it by";
        ? "parent": Text, "the pool that holds it";
        ? "mode": Text, "the policy that orders its children (default \"FIFO\")";
        ? "weight": Count, "its share against its siblings under FAIR (default 1)";
        ? "min_share": Count, "Spark's minShare (default 0)";
    }
    DISTRIBUTION "distribution" "a distribution" open=false {
        ! "dist" | "distribution" | "kind" | "type": Word(DISTRIBUTIONS), "\"constant\", \"uniform\", \"exponential\", \"lognormal\", \"pareto\", \"empirical\" or \"skewed\"";
        ? "value": Amount, "a constant's value";
        ? "mean" | "average": Amount, "the mean of an exponential, log-normal or skewed distribution";
        ? "median": Amount, "a log-normal's median, instead of its mean";
        ? "sigma": Number(0.0, 10.0), "the deviation of a log-normal's logarithm, such as 0.5";
        ? "shape" | "alpha": Number(0.01, 1e3), "a Pareto's shape, such as 1.5; a smaller one has a heavier tail";
        ? "skew" | "exponent": Number(0.0, 100.0), "the Zipf exponent of skewed keys (default 1)";
        ? "values" | "samples": List(&Amount), "the values that an empirical distribution draws from";
        ? "min" | "low" | "scale": Amount, "the smallest value, which a uniform or Pareto distribution needs";
        ? "max" | "high": Amount, "the largest value, which a uniform distribution needs";
    }
    PLACEMENT "placement" "a placement" open=false {
        ? "replicas" | "replication": Count, "how many hosts hold each block (default 3)";
        ? "hosts": SOME_HOSTS, "the hosts that hold blocks, as a count or names (default all)";
        ? "hot_hosts": SOME_HOSTS, "the hosts that hold the hot blocks, as a count or names";
        ? "hot_share": Share, "the share of blocks that are hot (default 1)";
    }
    SHUFFLE "shuffle" "a shuffle" open=false {
        ! "name": Text, "the name that RDDs and jobs call it by";
        ! "rdd": Text, "the RDD on its map side";
        ! "partitions" | "reducers": Count, "how many reducers it has";
    }
    ARRIVALS "arrivals" "`arrivals`" open=false {
        ! "kind" | "type" | "process": Word(ARRIVAL_KINDS), "\"periodic\", \"poisson\", or \"closed\" for users who wait for each answer";
        ? "every" | "period" | "interval" | "mean": DRAWN, "the time between arrivals; for Poisson, its mean";
        ? "count" | "jobs": Count, "how many jobs arrive in all";
        ? "until" | "end": Amount, "the time before which jobs arrive";
        ? "users" | "clients": Count, "how many users submit jobs (default 1)";
        ? "think" | "think_time": DRAWN, "the time from the end of a user's job to the next (default 0)";
    }
    WORKLOAD "workload" "[workload]" open=false {
        ! "source" | "name" | "kind": Word(SOURCES), "\"tpch\" or \"alibaba\"";
        ? "count" | "jobs": Count, "how many jobs to take";
        ? "arrivals": Word(PACES), "\"batch\", \"poisson\" or, for a trace, \"recorded\"";
        ? "load" | "utilization": Share, "the share of the cluster's cores that Poisson arrivals keep busy, such as 0.8";
        ? "pool_per_job": Flag, "gives each job its own pool, so that FAIR shares between jobs";
        ? "queries" | "query": Several(&Count), "the TPC-H queries to draw from, by number";
        ? "sizes" | "size" | "scale": Several(&Count), "the TPC-H scale factors to draw from";
        ? "file" | "path": Text, "the path of batch_task.csv";
        ? "from" | "start": Time, "the time of the trace from which jobs are taken";
    }
    CANCELLATION "cancellation" "a cancellation" open=false {
        ! "at": Amount, "when it happens";
        ? "job": Text, "the job to cancel";
        ? "group": Text, "the job group to cancel";
        ? "future": Flag, "also cancels the group's later jobs";
    }
    FAULTS "faults" "[faults]" open=false {
        ? "task_failures" | "failures": Table(&TASK_FAILURES), "launches that fail at random";
        ? "stragglers": Table(&STRAGGLERS), "tasks whose first launch runs long, at random";
        ? "slow_hosts": Table(&SLOW_HOSTS), "hosts on which every task is slow";
        ? "executor_losses": Table(&EXECUTOR_LOSSES), "executors lost at random";
        ? "losses": Several(&Table(&LOSS)), "executors, hosts or racks lost at given times";
        ? "healthy_executors": Several(&Table(&EXECUTOR)), "the executors before these faults, written by `expand`";
    }
    TASK_FAILURES "task_failures" "`task_failures`" open=false {
        ! "rate" | "probability": Share, "the chance that a launch fails, such as 0.01";
    }
    STRAGGLERS "stragglers" "`stragglers`" open=false {
        ! "rate" | "probability": Share, "the chance that a task straggles, such as 0.02";
        ? "slowdown" | "factor": FACTOR, "multiplies a straggler's work";
        ? "delay": DRAWN, "time added to a straggler's work";
    }
    SLOW_HOSTS "slow_hosts" "`slow_hosts`" open=false {
        ? "hosts" | "count": SOME_HOSTS, "the slow hosts, as a count or names";
        ? "rate" | "probability": Share, "the chance that a host is slow";
        ! "slowdown" | "factor": FACTOR, "multiplies the work of their tasks";
    }
    LOSS "loss" "a loss" open=false {
        ! "at": Amount, "when it happens";
        ? "executor": Text, "the id of the executor that is lost";
        ? "host": Text, "the host whose executors are lost";
        ? "rack": Text, "the rack whose executors are lost";
        ? "replace_after": Amount, "the time until replacements join";
        ? "crash" | "crashes": Flag, "counts the loss as a failure of each running task";
    }
    VARIANT "variant" "a variant" open=true {
        ! "name": Text, "its name in reports";
    }
    POOLS_FILE "pools_file" "the pools of a file" open=false {
        ! "file": Text, "their name in reports";
        ! "entries": Several(&Table(&POOL)), "the pools";
    }
    EXPECTATION "expectation" "an expectation" open=false {
        ! "metric": Text, "what is measured, such as \"p95\"";
        ? "pool": Text, "measures only this pool";
        ? "job": Text, "measures only this job";
        ? "user": Text, "measures only this user of an imported log";
        ? "variant": Text, "applies only to this variant";
        ? "under" | "below" | "less_than": Amount, "the metric must be less than this";
        ? "at_most" | "max": Amount, "an inclusive upper bound";
        ? "at_least" | "min": Amount, "an inclusive lower bound";
        ? "over" | "above" | "more_than": Amount, "the metric must be more than this";
    }
}

records! {
    MODEL "model" "[model]" for Costs(Costs::default()) {
        ? "offer_order": Word(OFFER_ORDERS), "the order of executors in an offer round: \"shuffled\" (default) or \"fixed\"";
        ? "locality_penalty" => locality_penalty: Levels(&Time), "time added to every task, by its locality";
        ? "bandwidth" | "network": Levels(&BANDWIDTH), "how fast a task reads an RDD's `bytes`, by its locality";
        ? "stage_delay" => stage_delay: Time, "the driver's time to prepare a stage";
        ? "launch_delay" => launch_delay_us: MICROSECONDS, "the driver's time to send one task, such as \"250us\"";
        ? "executor_warm_up" | "warm_up" => executor_warm_up: Time, "how long after its first launch an executor starts to work";
        ? "executor_startup" | "startup" => executor_startup: Time, "the time from requesting an executor to its arrival";
        ? "fetch_retry" => fetch_retry: Time, "how long a task holds its core before it gives up on a missing input";
        ? "merge_delay" => merge_delay: Time, "the time from a map stage's last task until its output can be read";
        ? "spill_rate" => spill_rate: BANDWIDTH, "how fast a task spills and reads back (default \"64MB/s\")";
    }
    HOST "host" "a host" for Host(Host::new(String::new(), None)) {
        ! "name" | "id" => name: Text, "the name that executors and locations call it by";
        ? "rack": Text, "the name of its rack";
        ? "capacity" => capacity: Table(&CAPACITY), "what the tasks on it share; anything left out has no limit";
    }
    CAPACITY "capacity" "`capacity`" for Capacity(Capacity::default()) {
        ? "cores" => cores: Whole(1, CORES), "physical cores, which can be fewer than those of its executors";
        ? "disk" => disk: BANDWIDTH, "the bandwidth of its disks";
        ? "network" => network: BANDWIDTH, "the bandwidth of its network";
    }
    // Cores that could not be read must not also be blamed for a task that does not fit.
    EXECUTOR "executor" "an executor" for Executor(Executor::new(String::new(), HostId(0), CORES)) {
        ! "id" | "name": Text, "its id, such as \"1\"";
        ! "host" | "node": Text, "the name of its host";
        ! "cores" | "cpus" => cores: Whole(1, CORES), "how many cores it has";
        ? "gpus" => gpus: Whole(0, GPUS), "how many GPUs it has";
        ? "profile": Text, "the resource profile that it was started for";
        ? "joins" => joins: Time, "when it arrives (default 0)";
        ? "leaves" => leaves: Time, "when it is lost, with its tasks, cache and map output";
        ? "crashes": Time, "like `leaves`, but counts as a failure of each running task";
        ? "drains" => drains: Flag, "lets it finish its tasks at `leaves`, and keeps its map output";
        ? "slowdown" => slowdown: Number(0.0, SLOWDOWN), "multiplies the work of its tasks (default 1)";
        ? "warm_up" => warm_up: Time, "overrides `executor_warm_up`";
    }
    PROFILE "profile" "a profile" for Profile(Profile::default()) {
        ! "name": Text, "the name that RDDs and executors call it by";
        ? "task_cpus" => task_cpus: Number(Cpus::LEAST, CORES as f64), "cores that a task holds, which may be a fraction";
        ? "task_gpus" => task_gpus: Number(0.0, GPUS as f64), "GPUs that a task holds: whole, or a fraction of one";
        ? "executor_cores" => executor_cores: Whole(1, CORES), "cores of each of its executors";
        ? "executor_gpus" => executor_gpus: Whole(0, GPUS), "GPUs of each of its executors";
    }
    RDD "rdd" "an RDD or stage" for Rdd(Rdd::default()) {
        ? "name": Text, "the name that RDDs and jobs call it by";
        ? "label": Text, "its name in reports, which need not be unique";
        ? "partitions" | "tasks": Count, "how many partitions, and so tasks, it has";
        + "cost" | "duration" | "time" | "work" => cost: Drawn(&Time), "the time to compute a partition, such as \"2s\"";
        ? "narrow": NAMES, "parents that it reads partition by partition, as a map does";
        ? "union": NAMES, "parents whose partitions it lays end to end";
        ? "shuffle": NAMES, "parents that it reads, each through a shuffle of its own";
        ? "reads": NAMES, "named shuffles that it reads";
        ? "locations" | "placement" | "blocks": Either(&[List(&NAMES), Table(&PLACEMENT)]), "each partition's preferred hosts, or a table that places blocks at random";
        ? "cache" | "persist" => cache: Flag, "keeps each partition on the executor whose task computed it successfully";
        ? "bytes" | "size": Drawn(&Size), "the size of a partition, read at the bandwidth of the task's locality";
        ? "locality_penalty" => locality_penalty: Levels(&Several(&Time)), "the time to read a partition, by the task's locality";
        ? "output_bytes" => output_bytes: Drawn(&Size), "the size of a partition's map output (default all equal)";
        ? "barrier" => barrier: Flag, "starts all tasks of its stage together";
        ? "profile": Text, "the resource profile of its stage";
        ? "failures" => failures: Several(&Count), "how many of a partition's first launches fail";
        ? "fail_after" => fail_after: Several(&Time), "how long a failing launch runs (default its full duration)";
        ? "stall" => stall: Several(&Time), "extra time for a partition's first launch alone";
        ? "records" => records: Drawn(&Count), "the records that a task reads, for speculation's efficiency check";
        ? "stage_delay" => stage_delay: Time, "overrides `stage_delay` of [model]";
        ? "warm_up" => warm_up: Time, "how long after the stage's first launch on an executor its tasks there start to work";
        ? "demands" => demands: Table(&DEMANDS), "what computing a partition uses of its host and executor";
    }
    DEMANDS "demands" "`demands`" for Demands(Demands::default()) {
        ? "cpu" => cpu: Number(0.0, CORES as f64), "the cores that its work keeps busy: 0 for a sleep, 1 for pure computing";
        ? "disk_bytes" => disk_bytes: Several(&Size), "what a partition reads from and writes to disk";
        ? "network_bytes" => network_bytes: Several(&Size), "what a partition moves over the network";
        ? "memory_bytes" => memory_bytes: Several(&Size), "the execution memory that a partition needs in order not to spill";
        ? "gc" => gc: Number(0.0, SLOWDOWN), "garbage collection time per unit of work, with the heap half full";
        ? "cached_bytes" => cached_bytes: Several(&Size), "the size of a cached partition in memory";
        ? "storage" => storage: Derived(SchemaGenerator::subschema_for::<StorageLevel>), "\"MEMORY_ONLY\" (default), \"MEMORY_AND_DISK\" or \"DISK_ONLY\"";
    }
    JOB "job" "a job" for Job(Job::new(String::new(), JobTarget::Result { rdd: RddId(0), partitions: None })) {
        ! "name": Text, "its name in reports and for other jobs";
        ? "label": Text, "its name in reports, which need not be unique";
        ? "rdd": Text, "the RDD that it computes";
        ? "shuffle": Text, "the named shuffle that it computes, as a map-stage job";
        ? "stages": Several(&Table(&RDD)), "a chain of stages of its own, such as [{ partitions = 8, cost = \"2s\" }]";
        ? "rdds": Several(&Table(&RDD)), "a graph of RDDs of its own";
        ? "partitions": List(&Count), "the partitions to compute (default all)";
        ? "pool" | "queue" => pool: Text, "the pool that it asks for";
        ? "group" => group: Text, "its job group";
        ? "at" | "start" | "submit" => at: Time, "when it is submitted (default 0)";
        ? "after" | "depends_on" | "parents": NAMES, "jobs that must have ended first";
        ? "gap" => gap: Time, "a further wait once the jobs in `after` have ended";
        ? "arrivals": Table(&ARRIVALS), "repeats the job";
        ? "deadline" => deadline: Time, "how long after its submission it should be done";
        ? "timeout" => timeout: Time, "how long after its submission it is cancelled";
        ? "wrap_up" => wrap_up: Time, "the driver's time from its last task to its end";
        ? "endless" => endless: Flag, "runs it until all other jobs have ended, like a streaming receiver";
    }
    EXECUTOR_LOSSES "executor_losses" "`executor_losses`" for RandomLosses(RandomLosses::NONE) {
        ! "per_hour" | "rate" => per_hour: Number(0.0, 3.6e6), "the mean number of losses per executor and hour";
        + "until" => until: Time, "the time after which none is lost";
        ? "replace_after" => replace_after: Time, "the time until a replacement joins; it needs `until`";
        ? "crash" | "crashes" => crash: Flag, "counts a loss as a failure of each running task";
    }
}
