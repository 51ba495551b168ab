//! `[workload]`: jobs from TPC-H or from Alibaba's trace.

use std::fs::File;
use std::path::Path;

use stagesim_model::{Cluster, Ms, Problem, limits};
use stagesim_spec::plan::{Mix, Pace, RecordedJob};

use super::keys;
use crate::diagnostics::Severity;
use crate::document::{Table, Value};
use crate::workloads::alibaba::{self, OnRead, Selection};
use crate::workloads::tpch;

/// How many of a trace's jobs are taken, unless `count` says.
pub(super) const TRACE_COUNT: u32 = 1_000;
/// The cores of the trace's machines.
const MACHINE_CORES: u64 = 96;

/// Where a trace's jobs come from.
pub(super) enum Trace<'a> {
    Unread(OnRead<'a>),
    Read(Selection),
}

pub(super) fn read(table: &Table<'_>, cluster: &Cluster, trace: Trace) -> Option<Mix> {
    let is_tpch = keys::SOURCES[table.get("source")?.choice("workload", keys::SOURCES)?] == "tpch";
    let count = table.read("count", |count| count.whole(1, limits::JOBS));
    let (recorded, draws) = if is_tpch {
        table.allow_only("TPC-H", &["source", "queries", "sizes", "count", "arrivals", "load", "pool_per_job"]);
        (queries(table, count).into(), count)
    } else {
        table.allow_only("a trace", &["source", "file", "from", "count", "arrivals", "load", "pool_per_job"]);
        let selection = match trace {
            Trace::Read(selection) => selection,
            Trace::Unread(on_read) => {
                let (file, from) = (table.require("file")?, table.read("from", Value::duration).unwrap_or(0));
                let path = file.document.folder().join(&*file.text()?);
                file.accept(select(&path, from, count.unwrap_or(TRACE_COUNT), on_read))?
            }
        };
        selection.warnings.into_iter().for_each(|problem| table.value.note(Severity::Warning, || problem));
        (selection.jobs, None)
    };
    let pool_per_job = table.read("pool_per_job", Value::flag).unwrap_or(false);
    Some(Mix { node: table.value.id, recorded, draws, pace: pace(table, cluster, is_tpch)?, pool_per_job })
}

fn queries(table: &Table<'_>, count: Option<u32>) -> Vec<RecordedJob> {
    for (key, list) in ["queries", "sizes"].into_iter().filter_map(|key| Some((key, table.get(key)?))) {
        if list.is_empty_list() {
            list.error(format!("`{key}` is empty"), "list at least one, or leave the key out");
        }
    }
    let queries: Vec<_> = table.items("queries").filter_map(|query| query.whole(1, tpch::QUERIES)).collect();
    let recorded = tpch::sizes();
    let size = |value: Value<'_>| {
        let size = value.whole(1, u32::MAX)?;
        let fix = format!("choose from {recorded:?}; `--scale` multiplies the times of all tasks");
        let unknown = Problem::new(format!("TPC-H was not recorded at scale factor {size}"), fix);
        value.accept(recorded.contains(&size).then_some(size).ok_or(unknown))
    };
    let jobs = tpch::jobs(&queries, &table.items("sizes").filter_map(size).collect::<Vec<_>>());
    // Checked here, since the draws would take the memory before the plan could refuse them.
    let most = limits::TASKS * jobs.len() as u64 / jobs.iter().map(RecordedJob::tasks).sum::<u64>();
    if let Some(value) = table.get("count").filter(|_| count.is_some_and(|count| u64::from(count) > most)) {
        value.error(
            format!("so many queries are past the limit of {} tasks", limits::TASKS),
            format!("use at most {most}"),
        );
    }
    jobs
}

fn pace(table: &Table<'_>, cluster: &Cluster, is_tpch: bool) -> Option<Pace> {
    let kinds = if is_tpch { &keys::PACES[..2] } else { keys::PACES };
    let kind = match (table.get("arrivals"), table.get("load")) {
        (Some(kind), _) => kinds[kind.choice("kind of arrivals", kinds)?],
        (None, Some(_)) => "poisson",
        (None, None) if is_tpch => "batch",
        (None, None) => "recorded",
    };
    if kind == "poisson" {
        let cores: f64 = cluster.executors.iter().map(|executor| f64::from(executor.cores)).sum();
        let load = table.require("load")?;
        let share = load.share()?;
        if share < 0.01 {
            load.error("the load is under 1%", "give the share of the cores that the jobs keep busy, such as 0.8");
        }
        return Some(Pace::Poisson { busy_cores: share * cores.max(1.0) });
    }
    if let Some(load) = table.get("load") {
        load.error(format!("{kind} arrivals have no `load`"), "remove it, or write `arrivals = \"poisson\"`");
    }
    Some(if kind == "batch" { Pace::Batch } else { Pace::Recorded })
}

pub(super) fn select(path: &Path, from: Ms, count: u32, on_read: OnRead) -> Result<Selection, Problem> {
    let name = &path.display().to_string();
    let unreadable =
        |cause: String| Problem::new(format!("cannot read `{name}`: {cause}"), "give the path of batch_task.csv");
    let facts = path.metadata().map_err(|error| unreadable(error.to_string()))?;
    if !facts.is_file() {
        return Err(unreadable("it is not a file".into()));
    }
    let table = alibaba::Table { name, bytes: facts.len(), open: &|| Ok(Box::new(File::open(path)?)) };
    alibaba::select(&table, from, count, on_read)
}

/// The scenario that a trace stands for when it is given by itself, and what that assumes.
pub(super) fn scenario_of(selection: &Selection) -> (String, Problem) {
    let executors = selection.peak.div_ceil(MACHINE_CORES).min(limits::EXECUTORS.into());
    let text = format!(
        "version = 1\ncluster = {{ executors = {executors}, cores = {MACHINE_CORES} }}\n\
         conf = {{ spark.shuffle.reduceLocality.enabled = false }}\nworkload = {{ source = \"alibaba\" }}\n"
    );
    let cause = format!(
        "the trace names no cluster, so it runs on {} of {MACHINE_CORES} cores, which hold its recorded peak",
        stagesim_model::text::counted(executors, "executor")
    );
    (
        text,
        Problem::new(
            cause,
            "--executors and --cores choose another; each instance takes one core, whatever its `plan_cpu`",
        ),
    )
}
