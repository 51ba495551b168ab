//! The keys about SQL executions, and those of `diff`.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};
use stagesim_model::{Metric, Ms, Scope};
use stagesim_study::{QueryExplanation, QueryTimes, Reason, Reasons};

use super::{JobTimes, Number, Ordered};
use crate::{DiffResult, Run};

#[derive(Default, Serialize)]
pub(super) struct Queries {
    #[serde(flatten)]
    overall: Option<Group>,
    pools: BTreeMap<String, Group>,
    users: BTreeMap<String, Group>,
}

#[derive(Serialize)]
struct Group {
    count: usize,
    #[serde(flatten)]
    simulated: Ordered<Number>,
    recorded: Ordered<Number>,
}

/// `None` if no query counts.
pub(super) fn queries(run: &Run) -> Option<Queries> {
    let figures = |times: &QueryTimes| {
        Ordered(Metric::OF_QUERIES.iter().filter_map(|it| Some((it.column(), Number(times.value(*it)?)))).collect())
    };
    let mut all = Queries::default();
    for found in run.metrics.query_groups(&run.model) {
        let (simulated, recorded) = (figures(&found.simulated), figures(&found.recorded));
        let group = Group { count: found.simulated.count(), simulated, recorded };
        match found.scope {
            Scope::Pool(name) => all.pools.insert(name, group),
            Scope::User(name) => all.users.insert(name, group),
            _ => all.overall.replace(group),
        };
    }
    all.overall.is_some().then_some(all)
}

#[derive(Serialize)]
pub(super) struct Walk {
    execution_id: u64,
    path: Vec<Step>,
}

#[derive(Serialize)]
struct Step {
    from_ms: Ms,
    to_ms: Ms,
    log_job_id: Option<u64>,
    causes_ms: Ordered<Ms>,
}

pub(super) fn walk(run: &Run, query: &QueryExplanation) -> Walk {
    let path = query.steps.iter().map(|step| Step {
        from_ms: step.from,
        to_ms: step.from.saturating_add(step.causes.total()),
        log_job_id: step.job.map(|job| run.shown_job_id(job)),
        causes_ms: super::causes(&step.causes),
    });
    Walk { execution_id: query.execution_id, path: path.collect() }
}

#[derive(Serialize)]
struct Both<T> {
    old: T,
    new: T,
}

fn both<T>([old, new]: [T; 2]) -> Both<T> {
    Both { old, new }
}

#[derive(Serialize)]
struct DiffJson<'a> {
    recorded: Both<JobTimes>,
    settings: BTreeMap<&'a str, Both<Option<&'a str>>>,
    queries: Vec<QueryJson<'a>>,
    stages: Vec<StageJson<'a>>,
    unpaired: Both<usize>,
}

#[derive(Serialize)]
struct QueryJson<'a> {
    execution_id: Both<u64>,
    user: Option<&'a str>,
    #[serde(flatten)]
    change: ChangeJson,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<&'a str>,
}

#[derive(Serialize)]
struct StageJson<'a> {
    log_stage_id: Both<u32>,
    name: &'a str,
    execution_id: Option<u64>,
    #[serde(flatten)]
    change: ChangeJson,
    tasks: Both<u32>,
    records: Both<u64>,
    bytes: Both<u64>,
    spilled_bytes: Both<u64>,
    median_task_ms: Both<Ms>,
    max_task_ms: Both<Ms>,
}

#[derive(Serialize)]
struct ChangeJson {
    duration_ms: Both<Ms>,
    slower: bool,
    reason: Option<&'static str>,
    reasons_ms: Ordered<i64>,
}

fn change(times: [Ms; 2], slower: bool, reasons: &Reasons) -> ChangeJson {
    let reasons_ms = Ordered(reasons.entries().map(|(reason, ms)| (reason.name(), ms)).collect());
    ChangeJson {
        duration_ms: both(times),
        slower,
        reason: reasons.main().filter(|_| slower).map(Reason::name),
        reasons_ms,
    }
}

impl Serialize for DiffResult {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let diff = &self.diff;
        let queries = diff.queries.iter().map(|query| QueryJson {
            execution_id: both(query.queries.each_ref().map(|query| query.id)),
            user: query.queries[1].user.as_deref(),
            change: change(query.times(), query.is_slower, &query.reasons),
            description: query.queries[1].description.as_deref(),
        });
        let stages = diff.stages.iter().map(|stage| StageJson {
            log_stage_id: both(stage.ids),
            name: &stage.name,
            execution_id: stage.query,
            change: change(stage.times(), stage.is_slower, &stage.reasons),
            tasks: both(stage.runs.map(|run| run.tasks)),
            records: both(stage.runs.map(|run| run.records)),
            bytes: both(stage.runs.map(|run| run.bytes)),
            spilled_bytes: both(stage.runs.map(|run| run.spilled_bytes)),
            median_task_ms: both(stage.runs.map(|run| run.median_task)),
            max_task_ms: both(stage.runs.map(|run| run.longest_task)),
        });
        let settings =
            diff.settings.iter().map(|it| (it.key.as_str(), both(it.values.each_ref().map(Option::as_deref))));
        let own = DiffJson {
            recorded: both(diff.times.map(Into::into)),
            settings: settings.collect(),
            queries: queries.collect(),
            stages: stages.collect(),
            unpaired: both(diff.unpaired),
        };
        own.serialize(serializer)
    }
}
