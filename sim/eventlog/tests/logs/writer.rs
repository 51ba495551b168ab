//! Writes event logs as Spark does. Times count from the first job's submission, as the simulation's do.

use serde_json::{Value, json};

pub(crate) const EPOCH: i64 = 1_700_000_000_000;

#[derive(Clone)]
pub(crate) struct Task {
    pub index: u32,
    /// Executor `n` is on host `hn`.
    pub executor: u32,
    pub launch: i64,
    pub time: i64,
    /// Of `time`, the part outside the task's own code.
    pub overhead: i64,
    pub locality: &'static str,
    pub reason: &'static str,
    pub speculative: bool,
    pub stage_attempt: u32,
    /// Beside its run time.
    pub metrics: Value,
}

pub(crate) fn task(index: u32, executor: u32, launch: i64, time: i64) -> Task {
    let (locality, reason) = ("PROCESS_LOCAL", "Success");
    Task {
        index,
        executor,
        launch,
        time,
        overhead: 0,
        locality,
        reason,
        speculative: false,
        stage_attempt: 0,
        metrics: json!({}),
    }
}

impl Task {
    pub(crate) fn at(self, locality: &'static str) -> Self {
        Self { locality, ..self }
    }

    /// Adds to its metrics.
    pub(crate) fn with(mut self, metrics: Value) -> Self {
        metrics.as_object().unwrap().iter().for_each(|(key, value)| self.metrics[key] = value.clone());
        self
    }

    pub(crate) fn reading(self, records: u64, bytes: u64) -> Self {
        self.with(json!({"Input Metrics": {"Records Read": records, "Bytes Read": bytes}}))
    }

    pub(crate) fn fetching(self, records: u64, bytes: u64, wait: i64) -> Self {
        self.with(json!({"Shuffle Read Metrics": {"Total Records Read": records, "Remote Bytes Read": bytes, "Fetch Wait Time": wait}}))
    }

    pub(crate) fn ending(self, reason: &'static str) -> Self {
        Self { reason, ..self }
    }
}

/// Tasks that go in order to whichever slot is free first. `slots` lists an executor once for each of its cores.
pub(crate) fn queued(start: i64, slots: &[u32], count: u32, time: impl Fn(u32, u32) -> i64) -> Vec<Task> {
    let mut free = vec![start; slots.len()];
    let launch = |index| {
        let slot = (0..slots.len()).min_by_key(|slot| free[*slot]).unwrap();
        let task = task(index, slots[slot], free[slot], time(index, slots[slot]));
        free[slot] += task.time;
        task
    };
    (0..count).map(launch).collect()
}

#[derive(Clone, Default)]
pub(crate) struct Stage {
    pub id: u32,
    pub parents: Vec<u32>,
    /// Its pipeline, each RDD the child of the one before it, and whether each is persisted.
    pub rdds: Vec<(u32, bool)>,
    /// The class of its RDDs.
    pub kind: &'static str,
    pub partitions: u32,
    pub writes_shuffle: bool,
    /// None makes it a skipped stage.
    pub tasks: Vec<Task>,
}

/// A result stage whose one RDD has ten times its id.
pub(crate) fn result(id: u32, tasks: Vec<Task>) -> Stage {
    let partitions = tasks.iter().map(|task| task.index + 1).max().unwrap();
    Stage { id, rdds: vec![(10 * id, false)], partitions, tasks, ..Stage::default() }
}

pub(crate) fn map(id: u32, tasks: Vec<Task>) -> Stage {
    Stage { writes_shuffle: true, ..result(id, tasks) }
}

impl Stage {
    pub(crate) fn after(self, parents: &[u32]) -> Self {
        Self { parents: parents.to_vec(), ..self }
    }

    pub(crate) fn of(self, kind: &'static str) -> Self {
        Self { kind, ..self }
    }

    /// The same shuffle as a later job lists it.
    pub(crate) fn skipped_as(&self, id: u32) -> Self {
        Self { id, tasks: Vec::new(), ..self.clone() }
    }

    fn info(&self, all: &[Stage]) -> Value {
        let parents = all.iter().filter(|stage| self.parents.contains(&stage.id));
        let mut below: Vec<u32> = parents.map(|stage| stage.rdds.last().unwrap().0).collect();
        let rdd = |&(id, persisted): &(u32, bool)| {
            json!({"RDD ID": id, "Name": self.kind, "Parent IDs": std::mem::replace(&mut below, vec![id]),
                "Storage Level": {"Use Memory": persisted}, "Number of Partitions": self.partitions})
        };
        json!({"Stage ID": self.id, "Stage Attempt ID": 0, "Stage Name": "count at Report.scala:7",
            "Number of Tasks": self.partitions, "Parent IDs": self.parents, "RDD Info": Value::from_iter(self.rdds.iter().map(rdd))})
    }
}

#[derive(Default)]
pub(crate) struct Writer {
    pub lines: Vec<String>,
    jobs: u32,
    tasks: u32,
}

impl Writer {
    pub(crate) fn new(version: &str, properties: Value) -> Self {
        let mut log = Self::default();
        log.event("LogStart", json!({"Spark Version": version}));
        log.event("EnvironmentUpdate", json!({"Spark Properties": properties}));
        log.event("ApplicationStart", json!({"App ID": "app-1", "Timestamp": EPOCH - 5000}));
        log
    }

    /// Spark 4 with default settings, and executors that are up a second before the first job.
    pub(crate) fn on(executors: u32, cores: u32) -> Self {
        Self::new("4.0.0", json!({})).with(executors, cores)
    }

    pub(crate) fn with(mut self, executors: u32, cores: u32) -> Self {
        (0..executors).for_each(|id| self.add(id, cores, -1000));
        self
    }

    pub(crate) fn event(&mut self, name: &str, fields: Value) {
        self.lines.push(format!(r#"{{"Event":"SparkListener{name}",{}"#, &fields.to_string()[1..]));
    }

    pub(crate) fn add(&mut self, id: u32, cores: u32, time: i64) {
        let info = json!({"Host": format!("h{id}"), "Total Cores": cores});
        self.event(
            "ExecutorAdded",
            json!({"Timestamp": EPOCH + time, "Executor ID": id.to_string(), "Executor Info": info}),
        );
    }

    pub(crate) fn remove(&mut self, id: u32, time: i64) {
        self.event("ExecutorRemoved", json!({"Timestamp": EPOCH + time, "Executor ID": id.to_string()}));
    }

    /// A job from its first launch to its last success.
    pub(crate) fn job(&mut self, stages: &[Stage]) {
        self.job_with(json!({}), stages);
    }

    pub(crate) fn job_with(&mut self, properties: Value, stages: &[Stage]) {
        let tasks = || stages.iter().flat_map(|stage| &stage.tasks);
        let end = tasks().filter(|task| task.reason == "Success").map(|task| task.launch + task.time).max().unwrap();
        self.job_between(tasks().map(|task| task.launch).min().unwrap(), end, "JobSucceeded", properties, stages);
    }

    pub(crate) fn job_between(&mut self, submit: i64, end: i64, result: &str, properties: Value, stages: &[Stage]) {
        let infos: Vec<Value> = stages.iter().map(|stage| stage.info(stages)).collect();
        let ids: Vec<u32> = stages.iter().map(|stage| stage.id).collect();
        let start = json!({"Job ID": self.jobs, "Submission Time": EPOCH + submit, "Stage Infos": infos, "Stage IDs": ids, "Properties": properties});
        self.event("JobStart", start);
        for (stage, mut info) in stages.iter().zip(infos).filter(|(stage, _)| !stage.tasks.is_empty()) {
            self.event("StageSubmitted", json!({"Stage Info": info, "Properties": properties}));
            stage.tasks.iter().for_each(|task| self.task_end(stage, task));
            let finish = stage.tasks.iter().map(|task| task.launch + task.time).max().unwrap();
            info["Submission Time"] = json!(EPOCH + stage.tasks[0].launch);
            info["Completion Time"] = json!(EPOCH + finish.min(end));
            if result == "JobFailed" && finish >= end {
                info["Failure Reason"] = json!("aborted");
            }
            self.event("StageCompleted", json!({"Stage Info": info}));
        }
        self.event(
            "JobEnd",
            json!({"Job ID": self.jobs, "Completion Time": EPOCH + end, "Job Result": {"Result": result}}),
        );
        self.jobs += 1;
    }

    /// A fetch failure blames executor 0.
    fn task_end(&mut self, stage: &Stage, task: &Task) {
        let info = json!({"Task ID": self.tasks, "Index": task.index, "Launch Time": EPOCH + task.launch,
            "Finish Time": EPOCH + task.launch + task.time, "Executor ID": task.executor.to_string(),
            "Host": format!("h{}", task.executor), "Locality": task.locality, "Speculative": task.speculative});
        let mut reason = json!({"Reason": task.reason});
        if task.reason == "FetchFailed" {
            reason["Block Manager Address"] = json!({"Executor ID": "0"});
        }
        let kind = if stage.writes_shuffle { "ShuffleMapTask" } else { "ResultTask" };
        self.event("TaskEnd", json!({"Stage ID": stage.id, "Stage Attempt ID": task.stage_attempt, "Task Type": kind,
            "Task End Reason": reason, "Task Info": info, "Task Metrics": task.clone().with(json!({"Executor Run Time": task.time - task.overhead})).metrics}));
        self.tasks += 1;
    }

    pub(crate) fn text(&self) -> String {
        self.lines.join("\n") + "\n"
    }
}

/// On 2 executors of 2 cores: a job of 2 s + 0.5 s, and 1 s after its end a job of 1 s that reuses its shuffle.
pub(crate) fn two_jobs() -> Writer {
    let slots = [0, 1, 0, 1];
    let scan = map(0, queued(0, &slots, 8, |_, _| 1000));
    let mut log = Writer::on(2, 2);
    log.job(&[scan.clone(), result(1, queued(2000, &slots, 4, |_, _| 500)).after(&[0])]);
    log.job(&[scan.skipped_as(2), result(3, queued(3500, &slots, 4, |_, _| 1000)).after(&[2])]);
    log
}
