//! The one table of Spark's keys: parsing, defaults, suggestions and the docs page all come from it.
//!
//! A row has a key's name, kind, default and meaning, and then its [`History`] if releases differ.

use super::version::{ALWAYS, History, SparkVersion, blacklist, since};
use crate::limits;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    Flag,
    Count {
        least: u32,
        most: u32,
    },
    Number {
        least: f64,
        most: f64,
    },
    /// A bare number counts in `bare_unit` milliseconds.
    Time {
        bare_unit: f64,
        least: u64,
    },
    /// A bare number counts in `bare_unit` bytes.
    Bytes {
        bare_unit: u64,
        least: u64,
    },
    /// Cores: whole, or a decimal where the release allows one.
    Cpus,
    /// A pod's request: cores, or thousandths as in `500m`.
    Quantity,
    Mode,
    /// One of these words, or any name if there are none.
    Word(&'static [&'static str]),
    /// `local[N]` or `local[N,F]`. No other master is kept, since it names a host.
    LocalMaster,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Fallback {
    Is(&'static str),
    SameAs(Key),
    Unset,
}

/// One row of the table.
#[derive(Debug)]
pub struct KeyInfo {
    pub name: &'static str,
    pub meaning: &'static str,
    pub(super) kind: Kind,
    pub(super) default: Fallback,
    pub(super) history: History,
}

use Fallback::{Is, SameAs, Unset};
use Kind::{Flag, Mode};

const INT_MAX: u32 = i32::MAX as u32;
const COUNT: Kind = Kind::Count { least: 0, most: INT_MAX };
const POSITIVE: Kind = Kind::Count { least: 1, most: INT_MAX };
const FACTOR: Kind = Kind::Number { least: 0.0, most: f64::MAX };
const FRACTION: Kind = Kind::Number { least: 0.0, most: 1.0 };
const MILLIS: Kind = Kind::Time { bare_unit: 1.0, least: 0 };
const TICK: Kind = Kind::Time { bare_unit: 1.0, least: 1 };
const SECONDS: Kind = Kind::Time { bare_unit: 1e3, least: 0 };
const POSITIVE_SECONDS: Kind = Kind::Time { bare_unit: 1e3, least: 1000 };
const BYTES: Kind = Kind::Bytes { bare_unit: 1, least: 1 };
const MEBIBYTES: Kind = Kind::Bytes { bare_unit: 1 << 20, least: 0 };
const HEAP: Kind = Kind::Bytes { bare_unit: 1 << 20, least: 1 << 20 };
const CORES: Kind = Kind::Count { least: 1, most: limits::CORES };
const OVERHEAD: Kind = Kind::Number { least: 0.0, most: 100.0 };
const NAME: Kind = Kind::Word(&[]);
const PARTITIONS: Kind = Kind::Count { least: 1, most: limits::PARTITIONS };

macro_rules! keys {
    ($($key:ident = $name:literal, $kind:expr, $default:expr, $meaning:literal $(, $history:expr)?;)*) => {
        /// A Spark key that the simulation follows.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Key { $($key),* }

        impl Key {
            const ROWS: &[Key] = &[$(Key::$key),*];
            /// Those that one application's run follows.
            pub const ALL: &[Key] = Self::ROWS.split_at(Key::DeployMode as usize).0;
            /// Those that only the manager of a shared cluster reads.
            pub const SHARING: &[Key] = Self::ROWS.split_at(Key::DeployMode as usize).1;
        }

        static TABLE: &[KeyInfo] = &[$(
            KeyInfo { name: $name, kind: $kind, default: $default, meaning: $meaning, history: [$($history,)? ALWAYS][0] }
        ),*];
    };
}

keys! {
    Mode = "spark.scheduler.mode", Mode, Is("FIFO"), "The root pool's policy. FIFO ignores pools.";
    ReviveInterval = "spark.scheduler.revive.interval", TICK, Is("1s"), "Time between offer rounds that nothing else prompts.";
    TaskCpus = "spark.task.cpus", Kind::Cpus, Is("1"), "Cores that a task holds. Since 4.3 it may be a fraction, with up to nine decimal places.";
    ExecutorCores = "spark.executor.cores", CORES, Unset, "As an override, it acts as --cores. In [conf], it is only the executor size that dynamic allocation and speculation assume.";
    MaxCores = "spark.cores.max", POSITIVE, Unset, "As an override on a standalone or Mesos master, it sets the cores of all executors together.";
    Master = "spark.master", Kind::LocalMaster, Unset, "Only `local[N,F]` counts. With one executor, F (default 1) replaces spark.task.maxFailures. As an override on a log of local mode, N sets the cores.";
    TaskGpus = "spark.task.resource.gpu.amount", Kind::Number { least: 0.0, most: limits::GPUS as f64 }, Unset, "GPUs that a task holds: whole, or a fraction of one.",
        since(3, 0);
    ExecutorGpus = "spark.executor.resource.gpu.amount", Kind::Count { least: 0, most: limits::GPUS }, Is("0"), "GPUs of an executor that does not list its own.",
        since(3, 0);
    MergeProfiles = "spark.scheduler.resource.profileMergeConflicts", Flag, Is("false"), "A stage with several profiles takes the largest of each request; otherwise its job fails.",
        since(3, 1);

    LocalityWait = "spark.locality.wait", MILLIS, Is("3s"), "How long a task set holds out for each locality level.";
    LocalityWaitProcess = "spark.locality.wait.process", MILLIS, SameAs(Key::LocalityWait), "The wait for an executor that caches the input.";
    LocalityWaitNode = "spark.locality.wait.node", MILLIS, SameAs(Key::LocalityWait), "The wait for a host that holds the input.";
    LocalityWaitRack = "spark.locality.wait.rack", MILLIS, SameAs(Key::LocalityWait), "The wait for a rack that holds the input.";
    LegacyLocalityReset = "spark.locality.wait.legacyResetOnTaskLaunch", Flag, Is("false"), "Every launch restarts the wait, even if offers were declined.",
        since(3, 1).before(3, 1, "true");
    ReduceLocality = "spark.shuffle.reduceLocality.enabled", Flag, Is("true"), "Reducers prefer the hosts of executors with a fifth of their input.",
        since(1, 5).before(1, 5, "false");

    TaskMaxFailures = "spark.task.maxFailures", POSITIVE, Is("4"), "Failures of one task that abort its stage.";
    StageMaxConsecutiveAttempts = "spark.stage.maxConsecutiveAttempts", POSITIVE, Is("4"), "Failed attempts in a row that abort a stage.",
        since(2, 2);
    StageMaxAttempts = "spark.stage.maxAttempts", POSITIVE, Is("2147483647"), "Attempts in all that a stage may have; the limit in a row counts if it is larger.",
        since(3, 5);
    ShuffleService = "spark.shuffle.service.enabled", Flag, Is("false"), "Map output outlives its executor.";

    Speculation = "spark.speculation", Flag, Is("false"), "Slow tasks get a second copy on another host.";
    SpeculationInterval = "spark.speculation.interval", TICK, Is("100ms"), "Time between checks for slow tasks.";
    SpeculationQuantile = "spark.speculation.quantile", FRACTION, Is("0.9"), "The share of a stage's tasks that must be done first.",
        ALWAYS.before(4, 0, "0.75");
    SpeculationMultiplier = "spark.speculation.multiplier", FACTOR, Is("3"), "How many times the median duration counts as slow.",
        ALWAYS.before(4, 0, "1.5");
    SpeculationMinRuntime = "spark.speculation.minTaskRuntime", MILLIS, Is("100ms"), "No shorter run counts as slow.",
        since(3, 2);
    SpeculationThreshold = "spark.speculation.task.duration.threshold", MILLIS, Unset, "A longer run counts as slow in a stage that fits one executor, whatever the quantile.",
        since(3, 0);
    Efficiency = "spark.speculation.efficiency.enabled", Flag, Is("true"), "A slow task is spared if it gets through records as fast as the others.",
        since(3, 4).before(3, 4, "false");
    EfficiencyRate = "spark.speculation.efficiency.processRateMultiplier", FRACTION, Is("0.75"), "The share of the finished tasks' rate that counts as fast enough.",
        since(3, 4);
    EfficiencyLongRun = "spark.speculation.efficiency.longRunTaskFactor", FACTOR, Is("2"), "No task is spared once it has run this many times longer than what counts as slow.",
        since(3, 4);

    Exclusion = "spark.excludeOnFailure.enabled", Flag, Is("false"), "Executors and hosts where tasks fail are avoided.",
        blacklist("spark.blacklist.enabled", 2, 1);
    ExclusionInStage = "spark.excludeOnFailure.taskAndStage.enabled", Flag, SameAs(Key::Exclusion), "Exclusion for one task or one stage.",
        since(4, 0);
    ExclusionInApplication = "spark.excludeOnFailure.application.enabled", Flag, SameAs(Key::Exclusion), "Exclusion for the whole application.",
        since(4, 0).before(2, 2, "false");
    ExclusionTimeout = "spark.excludeOnFailure.timeout", TICK, Is("1h"), "How long an application-wide exclusion, and the memory of a failure, lasts.",
        blacklist("spark.blacklist.timeout", 2, 1);
    TaskAttemptsPerExecutor = "spark.excludeOnFailure.task.maxTaskAttemptsPerExecutor", POSITIVE, Is("1"), "Failures after which a task avoids an executor.",
        blacklist("spark.blacklist.task.maxTaskAttemptsPerExecutor", 2, 1);
    TaskAttemptsPerNode = "spark.excludeOnFailure.task.maxTaskAttemptsPerNode", POSITIVE, Is("2"), "Failures after which a task avoids a host.",
        blacklist("spark.blacklist.task.maxTaskAttemptsPerNode", 2, 1);
    StageFailuresPerExecutor = "spark.excludeOnFailure.stage.maxFailedTasksPerExecutor", POSITIVE, Is("2"), "Failed tasks after which a stage avoids an executor.",
        blacklist("spark.blacklist.stage.maxFailedTasksPerExecutor", 2, 1);
    StageExecutorsPerNode = "spark.excludeOnFailure.stage.maxFailedExecutorsPerNode", POSITIVE, Is("2"), "Avoided executors after which a stage avoids their host.",
        blacklist("spark.blacklist.stage.maxFailedExecutorsPerNode", 2, 1);
    ApplicationFailuresPerExecutor = "spark.excludeOnFailure.application.maxFailedTasksPerExecutor", POSITIVE, Is("2"), "Failed tasks, in stages that succeeded, after which an executor is excluded.",
        blacklist("spark.blacklist.application.maxFailedTasksPerExecutor", 2, 2);
    ApplicationExecutorsPerNode = "spark.excludeOnFailure.application.maxFailedExecutorsPerNode", POSITIVE, Is("2"), "Excluded executors after which their host is excluded.",
        blacklist("spark.blacklist.application.maxFailedExecutorsPerNode", 2, 2);
    UnschedulableTimeout = "spark.scheduler.excludeOnFailure.unschedulableTaskSetTimeout", SECONDS, Is("120s"), "How long a task that can run nowhere waits for a new executor before its stage is aborted.",
        blacklist("spark.scheduler.blacklist.unschedulableTaskSetTimeout", 2, 4).before(2, 4, "0s");

    CancelledGroupsKept = "spark.scheduler.numCancelledJobGroupsToTrack", POSITIVE, Is("1000"), "How many cancelled groups go on turning away later jobs.",
        since(4, 0);
    BarrierCheckInterval = "spark.scheduler.barrier.maxConcurrentTasksCheck.interval", SECONDS, Is("15s"), "Time between tries of a barrier job that needs more slots than the cluster has.",
        since(2, 4);
    BarrierCheckFailures = "spark.scheduler.barrier.maxConcurrentTasksCheck.maxFailures", Kind::Count { least: 1, most: 1_000_000 }, Is("40"), "Further tries before a barrier job without enough slots fails.",
        since(2, 4);

    Dynamic = "spark.dynamicAllocation.enabled", Flag, Is("false"), "Executors are started for a backlog and released when idle.";
    MinExecutors = "spark.dynamicAllocation.minExecutors", COUNT, Is("0"), "The fewest executors to keep.";
    InitialExecutors = "spark.dynamicAllocation.initialExecutors", COUNT, SameAs(Key::MinExecutors), "Executors to ask for at the start.";
    ExecutorInstances = "spark.executor.instances", Kind::Count { least: 0, most: limits::EXECUTORS }, Is("0"), "As an override, it acts as --executors on the masters that read it. Under dynamic allocation, it only raises the initial count.";
    MaxExecutors = "spark.dynamicAllocation.maxExecutors", POSITIVE, Is("2147483647"), "The most executors to ask for.";
    AllocationRatio = "spark.dynamicAllocation.executorAllocationRatio", Kind::Number { least: 1e-6, most: 1.0 }, Is("1"), "The share of the outstanding tasks to ask slots for.",
        since(2, 4);
    BacklogTimeout = "spark.dynamicAllocation.schedulerBacklogTimeout", POSITIVE_SECONDS, Is("1s"), "How long tasks wait before the first request.";
    SustainedBacklogTimeout = "spark.dynamicAllocation.sustainedSchedulerBacklogTimeout", POSITIVE_SECONDS, SameAs(Key::BacklogTimeout), "Time between further requests, each twice the last.";
    IdleTimeout = "spark.dynamicAllocation.executorIdleTimeout", SECONDS, Is("60s"), "How long an executor idles before it is released.";
    CachedIdleTimeout = "spark.dynamicAllocation.cachedExecutorIdleTimeout", SECONDS, Unset, "How long an executor with cached partitions idles before it is released; unset keeps it.";
    ShuffleTracking = "spark.dynamicAllocation.shuffleTracking.enabled", Flag, Is("true"), "Without a shuffle service, an executor is kept for its map output.",
        since(3, 0).before(3, 4, "false");
    ShuffleTrackingTimeout = "spark.dynamicAllocation.shuffleTracking.timeout", MILLIS, Unset, "How long an executor idles for map output that no running job needs; unset keeps it.",
        since(3, 0);

    ExecutorMemory = "spark.executor.memory", Kind::Bytes { bare_unit: 1 << 20, least: 450 << 20 }, Unset, "An executor's heap, which decides what spills and what stays cached. If it is unset, memory has no limit.";
    MemoryFraction = "spark.memory.fraction", FRACTION, Is("0.6"), "The share of the heap, less 300 MB, that running tasks and cached partitions share.",
        since(1, 6).before(2, 0, "0.75");
    StorageFraction = "spark.memory.storageFraction", FRACTION, Is("0.5"), "The share of that memory from which running tasks evict no cached partition.",
        since(1, 6);

    ShufflePartitions = "spark.sql.shuffle.partitions", PARTITIONS, Is("200"), "For an event log, it sets the partitions of SQL shuffles.";
    DefaultParallelism = "spark.default.parallelism", PARTITIONS, Unset, "For an event log, it sets the partitions of RDD shuffles that name no count. The default is the cluster's cores.";
    Adaptive = "spark.sql.adaptive.enabled", Flag, Is("true"), "For an event log, it coalesces small partitions of SQL shuffles. Plans stay as recorded.",
        since(1, 6).before(3, 2, "false");
    Coalesce = "spark.sql.adaptive.coalescePartitions.enabled", Flag, Is("true"), "Whether adaptive execution coalesces.",
        since(3, 0);
    AdvisorySize = "spark.sql.adaptive.advisoryPartitionSizeInBytes", BYTES, Is("64m"), "The size that coalescing aims at.",
        since(3, 0).formerly("spark.sql.adaptive.shuffle.targetPostShuffleInputSize", 1, 6);
    ParallelismFirst = "spark.sql.adaptive.coalescePartitions.parallelismFirst", Flag, Is("true"), "Coalescing leaves a partition for each core, down to 1 MB each.",
        since(3, 2);
    MaxPartitionBytes = "spark.sql.files.maxPartitionBytes", BYTES, Is("128m"), "For an event log, it limits what one task of a SQL file scan reads.",
        since(2, 0);

    // From here on, the keys of `Key::SHARING`.
    DeployMode = "spark.submit.deployMode", Kind::Word(&["client", "cluster"]), Is("client"), "In `cluster` mode the driver takes room on a host.";
    DriverCores = "spark.driver.cores", CORES, Is("1"), "The cores of a driver in cluster mode.";
    DriverMemory = "spark.driver.memory", HEAP, Is("1g"), "The heap of a driver in cluster mode.";
    DriverOverhead = "spark.driver.memoryOverhead", MEBIBYTES, Unset, "Memory added to the driver's heap on YARN and Kubernetes. If it is unset, the overhead factor decides.",
        since(2, 3).formerly("spark.yarn.driver.memoryOverhead", 1, 1);
    DriverOverheadFactor = "spark.driver.memoryOverheadFactor", OVERHEAD, Is("0.1"), "The driver's overhead, as a share of its heap.",
        since(3, 3);
    DriverLeastOverhead = "spark.driver.minMemoryOverhead", MEBIBYTES, Is("384m"), "The least overhead that the overhead factor can give.",
        since(4, 0);
    ExecutorOverhead = "spark.executor.memoryOverhead", MEBIBYTES, Unset, "Memory added to an executor's heap on YARN and Kubernetes. If it is unset, the overhead factor decides.",
        since(2, 3).formerly("spark.yarn.executor.memoryOverhead", 1, 1);
    ExecutorOverheadFactor = "spark.executor.memoryOverheadFactor", OVERHEAD, Is("0.1"), "An executor's overhead, as a share of its heap.",
        since(3, 3);
    ExecutorLeastOverhead = "spark.executor.minMemoryOverhead", MEBIBYTES, Is("384m"), "The least overhead that the overhead factor can give.",
        since(4, 0);
    OffHeap = "spark.memory.offHeap.enabled", Flag, Is("false"), "Off-heap memory is added to an executor's container or pod.",
        since(1, 6);
    OffHeapSize = "spark.memory.offHeap.size", Kind::Bytes { bare_unit: 1, least: 0 }, Is("0"), "Added to an executor's container or pod.",
        since(1, 6);
    PythonMemory = "spark.executor.pyspark.memory", MEBIBYTES, Unset, "Added to an executor's container or pod.",
        since(2, 4);

    DefaultCores = "spark.deploy.defaultCores", POSITIVE, Unset, "On a standalone master, the limit for an application without spark.cores.max.";
    SpreadOut = "spark.deploy.spreadOutApps", Flag, Is("true"), "A standalone master spreads an application over its workers; otherwise it fills one after another.",
        since(4, 0).formerly("spark.deploy.spreadOut", 0, 6);

    YarnQueue = "spark.yarn.queue", NAME, Unset, "The queue. Unset, it is `default`.";
    YarnAmCores = "spark.yarn.am.cores", CORES, Is("1"), "The cores of the application master in client mode.";
    YarnAmMemory = "spark.yarn.am.memory", HEAP, Is("512m"), "The heap of the application master in client mode.";
    YarnAmOverhead = "spark.yarn.am.memoryOverhead", MEBIBYTES, Unset, "Memory added to the application master's heap. If it is unset, it is worked out as for a driver.";

    Namespace = "spark.kubernetes.namespace", NAME, Unset, "The namespace. Unset, it is `default`.",
        since(2, 3);
    DriverRequestCores = "spark.kubernetes.driver.request.cores", Kind::Quantity, Unset, "The cores that the driver's pod asks for, if not spark.driver.cores.",
        since(3, 0);
    ExecutorRequestCores = "spark.kubernetes.executor.request.cores", Kind::Quantity, Unset, "The cores that an executor's pod asks for, if not spark.executor.cores.",
        since(2, 4);
    PodOverheadFactor = "spark.kubernetes.memoryOverheadFactor", OVERHEAD, Is("0.1"), "Stands in for the overhead factors of driver and executor while they are unset.",
        since(2, 4);
    PodBatchSize = "spark.kubernetes.allocation.batch.size", POSITIVE, Is("20"), "Pods that the driver asks for at once.",
        since(2, 3).before(4, 0, "5").before(4, 2, "10");
    PodBatchDelay = "spark.kubernetes.allocation.batch.delay", TICK, Is("1s"), "Time between batches of pods.",
        since(2, 3);
    MaxPendingPods = "spark.kubernetes.allocation.maxPendingPods", POSITIVE, Is("2147483647"), "The most executor pods that wait for a node at once.",
        since(3, 2);
}

/// Scheduling keys that are not followed. A trailing dot stands for every key below it.
pub(super) const NOT_MODELLED: &[(&str, &str)] = &[
    (
        "spark.scheduler.allocation.file",
        "in an event log, the file is not read; a scenario, --conf or a properties file can name a local file",
    ),
    ("spark.scheduler.minRegisteredResourcesRatio", "jobs start at their own time, however many executors have joined"),
    (
        "spark.scheduler.maxRegisteredResourcesWaitingTime",
        "jobs start at their own time, however many executors have joined",
    ),
    ("spark.executor.maxNumFailures", "the application goes on, however many executors crash"),
    ("spark.excludeOnFailure.killExcludedExecutors", "an excluded executor stays, and idles"),
    ("spark.excludeOnFailure.application.fetchFailure.enabled", "a simulated fetch failure blames no executor"),
    ("spark.files.fetchFailure.unRegisterOutputOnHost", "a simulated fetch failure blames no executor"),
    ("spark.decommission.", "executors do not hand their blocks over"),
    ("spark.executor.decommission.", "executors do not hand their blocks over"),
    ("spark.storage.decommission.", "executors do not hand their blocks over"),
    ("spark.shuffle.push.", "merged blocks are not placed; `merge_delay` in [model] sets the wait for them"),
    ("spark.shuffle.service.fetch.rdd.enabled", "cached partitions go with their executor"),
    ("spark.task.reaper.", "a killed task ends at once"),
    ("spark.sql.adaptive.", "it can change a query's plan, and a log cannot tell what another plan would take"),
    (
        "spark.sql.autoBroadcastJoinThreshold",
        "it can change a query's plan, and a log cannot tell what another plan would take",
    ),
];

impl Key {
    pub fn info(self) -> &'static KeyInfo {
        &TABLE[self as usize]
    }

    pub fn name(self) -> &'static str {
        self.info().name
    }

    /// Whether it takes another key's value while it is unset.
    pub fn follows_another(self) -> bool {
        matches!(self.info().default, SameAs(_))
    }

    /// The key of [`Self::ALL`] that some release of Spark knows by this name.
    pub fn named(name: &str) -> Option<Self> {
        Self::named_among(Self::ALL, name)
    }

    /// The same among [`Self::SHARING`].
    pub fn named_for_sharing(name: &str) -> Option<Self> {
        Self::named_among(Self::SHARING, name)
    }

    pub(super) fn named_anywhere(name: &str) -> Option<Self> {
        Self::named_among(Self::ROWS, name)
    }

    fn named_among(keys: &[Self], name: &str) -> Option<Self> {
        let former = |key: &Self| key.info().history.former.map(|former| former.name);
        keys.iter().copied().find(|key| key.name() == name || former(key) == Some(name))
    }

    /// The name to give it under that release, or `None` if the release has no such key.
    pub fn name_in(self, version: SparkVersion) -> Option<&'static str> {
        self.names_in(version).next()
    }

    /// The names that the release reads. If both are set, the first wins.
    pub(super) fn names_in(self, version: SparkVersion) -> impl Iterator<Item = &'static str> {
        let History { since, former, .. } = self.info().history;
        let current = since.is_none_or(|since| since <= version).then_some(self.name());
        current.into_iter().chain(former.filter(|former| former.is_read_by(version)).map(|former| former.name))
    }
}
