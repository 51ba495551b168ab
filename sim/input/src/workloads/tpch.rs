//! The 22 TPC-H queries as real Spark ran them. `tests/event_logs/recorder/tpch.py` writes `tpch.json`.

use std::sync::LazyLock;

use serde::Deserialize;
use stagesim_model::{Ms, PerPartition};
use stagesim_spec::plan::{RecordedJob, RecordedStage};

pub(crate) const QUERIES: u32 = 22;

#[derive(Deserialize)]
struct Query {
    query: u32,
    size: u32,
    stages: Vec<Stage>,
}

#[derive(Deserialize)]
struct Stage {
    parents: Vec<u32>,
    ms: Vec<Ms>,
}

static RECORDED: LazyLock<Vec<Query>> =
    LazyLock::new(|| serde_json::from_str(include_str!("tpch.json")).expect("a test reads the recording"));

/// The scale factors that were recorded.
pub(crate) fn sizes() -> Vec<u32> {
    RECORDED.iter().filter(|recorded| recorded.query == 1).map(|recorded| recorded.size).collect()
}

/// An empty list stands for all.
pub(crate) fn jobs(queries: &[u32], sizes: &[u32]) -> Vec<RecordedJob> {
    let has = |list: &[u32], number| list.is_empty() || list.contains(&number);
    let chosen = RECORDED.iter().filter(|recorded| has(queries, recorded.query) && has(sizes, recorded.size));
    let stage = |(index, Stage { parents, ms }): (usize, &Stage)| RecordedStage {
        name: format!("stage{}", index + 1),
        parents: parents.clone(),
        tasks: ms.len() as u32,
        cost: PerPartition::Each(ms.clone()),
    };
    let job = |Query { query, size, stages }: &Query| RecordedJob {
        name: format!("q{query}-sf{size}"),
        at: 0,
        stages: stages.iter().enumerate().map(stage).collect(),
    };
    chosen.map(job).collect()
}
