//! The events that bear on scheduling, and the fields of them that do. serde skips the rest without building it.

use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;
use stagesim_model::random::name_key;

use super::text::Text;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    LogStart,
    Environment,
    ApplicationStart,
    ApplicationEnd,
    BlockManagerAdded,
    ExecutorAdded,
    ExecutorRemoved,
    ProfileAdded,
    JobStart,
    JobEnd,
    Stage,
    TaskEnd,
    BlockUpdated,
    QueryStart,
    QueryEnd,
    StatementStart,
    SqlPlan,
    DriverCounts,
    Other,
}

impl Kind {
    /// From the first key, which is where Spark puts it. The rest of the line is not looked at.
    pub(super) fn at_start(line: &[u8]) -> Option<Self> {
        const LONGEST_START: usize = 512;
        let mut rest = &line[..line.len().min(LONGEST_START)];
        for token in [&b"{"[..], br#""Event""#, b":", b"\""] {
            rest = rest.trim_ascii_start().strip_prefix(token)?;
        }
        Some(Self::named(&rest[..memchr::memchr(b'"', rest)?]))
    }

    /// From any key, for a log that some tool has written again.
    pub(super) fn anywhere(line: &[u8]) -> Option<Self> {
        #[derive(Deserialize)]
        struct Named<'a> {
            #[serde(rename = "Event", borrow)]
            event: Text<'a>,
        }
        let named: Named = serde_json::from_slice(line.starts_with(b"{").then_some(line)?).ok()?;
        Some(Self::named(named.event.as_bytes()))
    }

    fn named(name: &[u8]) -> Self {
        let name = name.strip_prefix(b"org.apache.spark.sql.execution.ui.").unwrap_or(name);
        match name.strip_prefix(b"SparkListener").unwrap_or(name) {
            b"BlockUpdated" => Self::BlockUpdated,
            b"SQLExecutionStart" => Self::QueryStart,
            b"SQLExecutionEnd" => Self::QueryEnd,
            b"org.apache.spark.sql.hive.thriftserver.ui.SparkListenerThriftServerOperationStart"
            | b"org.apache.spark.sql.connect.service.SparkListenerConnectOperationStarted" => Self::StatementStart,
            b"SQLAdaptiveExecutionUpdate" => Self::SqlPlan,
            b"DriverAccumUpdates" => Self::DriverCounts,
            b"TaskEnd" => Self::TaskEnd,
            b"StageSubmitted" | b"StageCompleted" => Self::Stage,
            b"JobStart" => Self::JobStart,
            b"JobEnd" => Self::JobEnd,
            b"ExecutorAdded" => Self::ExecutorAdded,
            b"ExecutorRemoved" => Self::ExecutorRemoved,
            b"BlockManagerAdded" => Self::BlockManagerAdded,
            b"ResourceProfileAdded" => Self::ProfileAdded,
            b"ApplicationStart" => Self::ApplicationStart,
            b"ApplicationEnd" => Self::ApplicationEnd,
            b"EnvironmentUpdate" => Self::Environment,
            b"LogStart" | b"DBCEventLoggingListenerMetadata" => Self::LogStart,
            _ => Self::Other,
        }
    }
}

/// Declares structs of `"JSON key" => field: Type`. A field that is absent has its default.
macro_rules! objects {
    ($($name:ident $(<$life:lifetime>)? { $($(#[$attribute:meta])* $key:literal => $field:ident: $kind:ty,)* })*) => {$(
        #[derive(Default, Deserialize)]
        #[serde(default)]
        pub(super) struct $name $(<$life>)? {
            $($(#[$attribute])* #[serde(rename = $key)] pub $field: $kind,)*
        }
    )*};
}

objects! {
    LogStart<'a> {
        #[serde(borrow)] "Spark Version" => version: Option<Text<'a>>,
        "Rollover Number" => rollover: Option<u64>,
        "SparkContext Id" => context: Option<i128>,
    }
    Environment<'a> {
        #[serde(borrow)] "Spark Properties" => properties: Entries<'a>,
    }
    ApplicationStart<'a> {
        #[serde(borrow)] "App ID" => id: Option<Text<'a>>,
        "App Name" => name: Text<'a>,
        "User" => user: Option<Text<'a>>,
        "App Attempt ID" => attempt: Option<Text<'a>>,
        "Timestamp" => time: Option<i64>,
    }
    ApplicationEnd {
        "Timestamp" => time: Option<i64>,
    }
    BlockUpdated<'a> {
        #[serde(borrow)] "Block Updated Info" => info: Block<'a>,
    }
    Block<'a> {
        #[serde(borrow)] "Block ID" => id: Text<'a>,
        "Memory Size" => memory: i64,
        "Status" => status: BlockStatus,
    }
    BlockStatus {
        "Memory Size" => memory: i64,
    }
    PlanMetric<'a> {
        #[serde(borrow)] "name" => name: Text<'a>,
        "accumulatorId" => id: u64,
    }
    DriverCounts {
        "accumUpdates" => counts: Vec<(u64, i64)>,
    }
    Accumulable {
        "ID" => id: i64,
    }
    BlockManagerAdded<'a> {
        "Timestamp" => time: Option<i64>,
        #[serde(borrow)] "Block Manager ID" => manager: BlockManager<'a>,
        "Maximum Memory" => memory: i64,
        "Maximum Onheap Memory" => heap_memory: Option<i64>,
    }
    ExecutorChange<'a> {
        "Timestamp" => time: Option<i64>,
        #[serde(borrow)] "Executor ID" => id: Option<Text<'a>>,
        "Executor Info" => info: ExecutorInfo<'a>,
    }
    ExecutorInfo<'a> {
        #[serde(borrow)] "Host" => host: Text<'a>,
        "Total Cores" => cores: u64,
        "Resources" => resources: Resources,
        "Resource Profile Id" => profile: u32,
    }
    Resources {
        "gpu" => gpu: Option<Resource>,
    }
    Resource {
        "addresses" => addresses: Vec<IgnoredAny>,
    }
    ProfileAdded {
        "Resource Profile Id" => id: u32,
        "Executor Resource Requests" => executor: Requests,
        "Task Resource Requests" => task: Requests,
    }
    Requests {
        "cores" => cores: Option<Request>,
        "cpus" => cpus: Option<Request>,
        "gpu" => gpu: Option<Request>,
    }
    Request {
        "Amount" => amount: f64,
    }
    JobStart<'a> {
        "Job ID" => id: Option<u64>,
        "Submission Time" => time: Option<i64>,
        #[serde(borrow)] "Stage Infos" => infos: Vec<StageInfo<'a>>,
        "Stage IDs" => stages: Vec<u32>,
        "Properties" => properties: Option<&'a RawValue>,
    }
    OfQuery<'a> {
        #[serde(borrow)] "spark.sql.execution.id" => id: Text<'a>,
    }
    QueryStart<'a> {
        "executionId" => id: Option<u64>,
        "rootExecutionId" => root: Option<u64>,
        #[serde(borrow)] "description" => description: Option<Text<'a>>,
        "time" => time: Option<i64>,
        "jobGroupId" => group: Option<Text<'a>>,
        "jobTags" => tags: Option<Vec<Text<'a>>>,
    }
    QueryEnd<'a> {
        "executionId" => id: Option<u64>,
        "time" => time: Option<i64>,
        #[serde(borrow)] "errorMessage" => error: Option<Text<'a>>,
    }
    StatementStart<'a> {
        #[serde(borrow)] "sessionId" => session: Option<Text<'a>>,
        "groupId" => group: Option<Text<'a>>,
        "jobTag" => tag: Option<Text<'a>>,
        "userName" => user: Option<Text<'a>>,
        "userId" => user_id: Option<Text<'a>>,
        #[serde(alias = "eventTime")] "startTime" => time: Option<i64>,
    }
    JobEnd<'a> {
        "Job ID" => id: Option<u64>,
        "Completion Time" => time: Option<i64>,
        #[serde(borrow)] "Job Result" => result: JobResult<'a>,
    }
    JobResult<'a> {
        #[serde(borrow)] "Result" => name: Text<'a>,
        "Exception" => exception: Exception<'a>,
    }
    Exception<'a> {
        #[serde(borrow)] "Message" => message: Option<Text<'a>>,
    }
    StageChange<'a> {
        #[serde(borrow)] "Stage Info" => info: StageInfo<'a>,
        "Properties" => properties: Option<&'a RawValue>,
    }
    StageInfo<'a> {
        "Stage ID" => id: Option<u32>,
        "Stage Attempt ID" => attempt: u32,
        #[serde(borrow)] "Stage Name" => name: Text<'a>,
        "Number of Tasks" => tasks: u64,
        "RDD Info" => rdds: Vec<RddInfo<'a>>,
        "Accumulables" => accumulables: Vec<Accumulable>,
        "Parent IDs" => parents: Vec<u32>,
        "Submission Time" => submitted: Option<i64>,
        "Completion Time" => completed: Option<i64>,
        "Failure Reason" => failure: Option<IgnoredAny>,
        "Resource Profile Id" => profile: u32,
    }
    RddInfo<'a> {
        #[serde(borrow)] "Name" => name: Text<'a>,
        "Scope" => scope: Option<Text<'a>>,
        "RDD ID" => id: u32,
        "Parent IDs" => parents: Vec<u32>,
        "Storage Level" => storage: StorageLevel,
        "Barrier" => barrier: bool,
        "Number of Partitions" => partitions: u32,
    }
    StorageLevel {
        "Use Disk" => disk: bool,
        "Use Memory" => memory: bool,
    }
    TaskEnd<'a> {
        "Stage ID" => stage: Option<u32>,
        "Stage Attempt ID" => stage_attempt: u32,
        #[serde(borrow)] "Task Type" => kind: Text<'a>,
        "Task End Reason" => reason: EndReason<'a>,
        "Task Info" => info: Option<TaskInfo<'a>>,
        "Task Metrics" => metrics: Option<TaskMetrics<'a>>,
    }
    EndReason<'a> {
        #[serde(borrow)] "Reason" => name: Text<'a>,
        "Class Name" => class: Option<Text<'a>>,
        "Description" => description: Option<Text<'a>>,
        "Exit Caused By App" => caused_by_app: Option<bool>,
        "Block Manager Address" => source: Option<BlockManager<'a>>,
    }
    BlockManager<'a> {
        #[serde(borrow)] "Executor ID" => executor: Text<'a>,
    }
    TaskInfo<'a> {
        "Task ID" => id: u64,
        "Index" => index: u32,
        "Partition ID" => partition: Option<i64>,
        "Launch Time" => launch: Option<i64>,
        "Finish Time" => finish: Option<i64>,
        #[serde(borrow)] "Executor ID" => executor: Text<'a>,
        "Host" => host: Text<'a>,
        "Locality" => locality: Text<'a>,
        "Speculative" => speculative: bool,
    }
    TaskMetrics<'a> {
        "Executor Run Time" => run: i64,
        "Executor CPU Time" => cpu_ns: Option<i64>,
        "JVM GC Time" => gc: i64,
        "Peak Execution Memory" => peak_memory: i64,
        "Memory Bytes Spilled" => spilled: i64,
        "Input Metrics" => input: Counts,
        "Output Metrics" => output: Counts,
        "Shuffle Read Metrics" => shuffle_read: ShuffleRead,
        "Shuffle Write Metrics" => shuffle_write: Counts,
        #[serde(borrow)] "Updated Blocks" => blocks: Vec<Block<'a>>,
    }
    Counts {
        #[serde(alias = "Records Written")] "Records Read" => records: i64,
        #[serde(alias = "Bytes Written", alias = "Shuffle Bytes Written")] "Bytes Read" => bytes: i64,
    }
    ShuffleRead {
        "Total Records Read" => records: i64,
        "Remote Bytes Read" => remote_bytes: i64,
        "Local Bytes Read" => local_bytes: i64,
        "Fetch Wait Time" => fetch_wait: i64,
    }
}

/// An object of properties, whose values are still as the log spells them.
#[derive(Default)]
pub(super) struct Entries<'a>(pub Vec<(Text<'a>, &'a RawValue)>);

/// Tells an entry again without keeping it.
pub(super) fn entry_key(key: &str, value: &RawValue) -> (u64, u64) {
    (name_key(key), name_key(value.get()))
}

impl<'de: 'a, 'a> Deserialize<'de> for Entries<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Entries::default())
    }
}

impl<'de> Visitor<'de> for Entries<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(entry) = map.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }
}
