//! What a log says, before anything is inferred from it. Times are those of the driver's clock.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;
pub(crate) use stagesim_model::TaskEnd as End;
use stagesim_model::random::name_key;
use stagesim_model::{IdVec, Locality, Ms, Profile, StorageLevel, ids};

ids! {
    /// An executor, in the order in which the log first mentions it.
    pub(crate) ExecutorNo;
    /// Spark's stage id.
    pub(crate) StageNo;
    /// Spark's RDD id.
    pub(crate) RddNo;
}

#[derive(Debug, Default)]
pub(crate) struct Facts {
    pub name: String,
    /// Like the next two, empty if the log does not say.
    pub id: String,
    pub attempt: String,
    pub user: String,
    pub version: Option<String>,
    pub is_databricks: bool,
    /// The few that bear on scheduling. No other is ever stored.
    pub properties: BTreeMap<String, String>,
    /// When the driver was up, and could ask for executors.
    pub driver_started: Option<Ms>,
    pub has_environment: bool,
    pub application_started: Option<Ms>,
    pub application_ended: Option<Ms>,
    /// The latest time in the log.
    pub last_event: Ms,
    /// The bytes that an executor's tasks and cached partitions share.
    pub unified_memory: Option<u64>,
    pub executors: IdVec<ExecutorNo, Executor>,
    /// By Spark's id, without the default one.
    pub profiles: BTreeMap<u32, Profile>,
    /// By Spark's id.
    pub jobs: BTreeMap<u64, Job>,
    /// The SQL executions, by Spark's id.
    pub queries: BTreeMap<u64, Query>,
    /// What clients sent to a server, by the job group or the tag that marks the jobs of each.
    pub statements: FxHashMap<Arc<str>, Statement>,
    pub is_thrift_server: bool,
    /// Every stage that the log names, skipped ones too.
    pub outlines: FxHashMap<StageNo, Outline>,
    /// The stages that were submitted.
    pub stages: BTreeMap<StageNo, Stage>,
    /// The RDDs of stages that hold a persisted one.
    pub rdds: FxHashMap<RddNo, Rdd>,
    /// The bytes of cached partitions, where the log has block updates.
    pub blocks: BTreeMap<(RddNo, u32), u64>,
    /// The file scans of SQL plans, by the id of each of their accumulators.
    pub scans: FxHashMap<u64, Scan>,
    /// What the driver counted for those scans, by accumulator.
    pub driver_counts: FxHashMap<u64, u64>,
}

#[derive(Debug, Default)]
pub(crate) struct Executor {
    pub id: String,
    pub host: String,
    /// `None` if the log does not show it being added.
    pub cores: Option<u32>,
    pub gpus: Option<u32>,
    pub profile: u32,
    pub added: Option<Ms>,
    pub removed: Option<Ms>,
    /// Tasks or map output went with it.
    pub lost: bool,
    /// Spark counted its loss against its tasks.
    pub crashed: bool,
    /// Of the tasks that failed to fetch from it, the earliest launch and the earliest end.
    pub unreachable: Option<(Ms, Ms)>,
}

#[derive(Debug, Default)]
pub(crate) struct Job {
    pub submitted: Option<Ms>,
    pub ended: Option<Ms>,
    /// The first line of Spark's reason.
    pub failure: Option<String>,
    /// The call site of its last stage.
    pub name: String,
    pub stages: Vec<StageNo>,
    pub origin: Origin,
}

/// What the submitting thread had set.
#[derive(Clone, Debug, Default)]
pub(crate) struct Origin {
    pub pool: Option<String>,
    pub group: Option<Arc<str>>,
    pub tags: Vec<Arc<str>>,
    /// The SQL execution's id.
    pub query: Option<u64>,
    /// Its local properties, which can hold private values.
    pub properties: Vec<(Arc<str>, Arc<str>)>,
}

#[derive(Debug, Default)]
pub(crate) struct Query {
    pub started: Option<Ms>,
    pub ended: Option<Ms>,
    /// The execution that it ran within.
    pub root: Option<u64>,
    /// Older releases do not say.
    pub failed: Option<bool>,
    pub description: Option<Arc<str>>,
    pub group: Option<Arc<str>>,
    pub tags: Vec<Arc<str>>,
}

#[derive(Debug)]
pub(crate) struct Statement {
    pub user: Option<Arc<str>>,
    pub session: Arc<str>,
    pub started: Option<Ms>,
}

/// A hash of texts without their digits, which in two runs of a program are other dates, ids and line numbers.
pub(crate) fn shape<'a>(texts: impl IntoIterator<Item = &'a str>) -> u32 {
    let letters: String = texts.into_iter().flat_map(str::chars).filter(|c| !c.is_ascii_digit()).collect();
    name_key(&letters) as u32
}

#[derive(Debug)]
pub(crate) struct Outline {
    /// The last RDD of its pipeline, which ties a skipped stage to the one that did the work.
    pub rdd: Option<RddNo>,
    /// Of that RDD. A stage may run fewer.
    pub partitions: u32,
    /// As the job listed it.
    pub tasks: u32,
    pub parents: Box<[StageNo]>,
}

#[derive(Debug, Default)]
pub(crate) struct Stage {
    pub name: String,
    /// Its earliest attempt in the log.
    pub first_attempt: Option<StageAttempt>,
    /// Of its last attempt, if that succeeded.
    pub completed: Option<Ms>,

    pub writes_shuffle: bool,
    pub barrier: bool,
    pub profile: u32,
    /// The RDDs of its pipeline that were marked to be persisted.
    pub persisted: Vec<(RddNo, StorageLevel)>,
    pub pipeline: Pipeline,
    /// The [`shape`] of the names of its operators.
    pub shape: u32,
    /// The file scans that it ran.
    pub scans: Vec<Scan>,
    /// The first line of each reason why a task failed, and how often it was given.
    pub task_failures: BTreeMap<String, u32>,
    /// Of a stage that a job had listed, only its query.
    pub origin: Origin,
    pub tasks: Vec<Task>,
}

/// The kinds of RDD that a stage's tasks compute.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Pipeline {
    pub scans_files: bool,
    pub reads_sql_shuffle: bool,
    /// Adaptive execution chose its partitions.
    pub is_coalesced: bool,
    pub reads_rdd_shuffle: bool,
    pub parallelizes: bool,
    /// Python workers do its work, and their time is not in a task's CPU time.
    pub runs_python: bool,
    /// Its RDDs differ in their partitions, as around a union or a coalesce.
    pub is_uneven: bool,
}

/// The accumulators in which the driver counts a scan's files and their bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Scan {
    pub files: u64,
    pub bytes: u64,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct StageAttempt {
    pub number: u32,
    pub tasks: u32,
    pub submitted: Option<Ms>,
}

#[derive(Debug)]
pub(crate) struct Rdd {
    pub partitions: u32,
    /// Narrow parents and the map sides of shuffles alike.
    pub parents: Box<[RddNo]>,
    /// How many of `parents`, from the first, are narrow.
    pub narrow: usize,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Task {
    pub id: u64,
    pub launch: Ms,
    pub finish: Ms,
    /// Its time outside its own code: being sent, unpacked and reported. 0 if it has no metrics.
    pub overhead: u32,
    pub metrics: Metrics,
    pub executor: ExecutorNo,
    pub stage_attempt: u32,
    /// Its position in its stage attempt.
    pub index: u32,
    /// Logged from Spark 3.3 on.
    pub partition: Option<u32>,
    pub locality: Locality,
    pub speculative: bool,
    pub end: End,
}

/// Times are milliseconds. What the log lacks is 0.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Metrics {
    /// Logged from Spark 2.1 on.
    pub cpu: Option<u32>,
    pub gc: u32,
    pub fetch_wait: u32,
    /// From files and from the cache alike.
    pub input_records: u64,
    pub input_bytes: u64,
    pub shuffle_read_records: u64,
    pub shuffle_read_bytes: u64,
    pub shuffle_written_bytes: u64,
    /// As large as it was in memory.
    pub spilled_bytes: u64,
    pub peak_memory: u64,
    pub writes_output: bool,
}

impl Metrics {
    pub(crate) fn records(&self) -> u64 {
        self.input_records + self.shuffle_read_records
    }

    pub(crate) fn bytes(&self) -> u64 {
        self.input_bytes + self.shuffle_read_bytes
    }
}

impl Facts {
    pub(crate) fn property(&self, key: &str) -> Option<&str> {
        self.properties.get(key).map(|value| value.trim())
    }

    pub(crate) fn parents(&self, stage: StageNo) -> &[StageNo] {
        self.outlines.get(&stage).map_or(&[], |outline| &outline.parents)
    }
}
