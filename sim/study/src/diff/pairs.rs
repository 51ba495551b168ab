//! Which query or stage of one log is which of the other. Ids shift between runs, so they go by what they do.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use stagesim_model::{Id, Model, Ms, RecordedQuery, Recording, RunTimes, StageRun};

/// A query, or a job outside any.
pub(super) struct Action<'a> {
    /// Its user, and its description or call site without the numbers.
    pub key: (Option<Arc<str>>, Result<u32, String>),
    /// Of its last job.
    pub call_site: &'a str,
    pub query: Option<&'a RecordedQuery>,
    pub time: Ms,
    /// Those of one job by id, and those of a query's jobs, which come in no fixed order, by their records.
    pub stages: Vec<Stage<'a>>,
}

pub(super) struct Stage<'a> {
    pub id: u32,
    pub name: &'a str,
    pub run: StageRun,
    /// The cluster's, halfway through it.
    pub cores: u64,
    /// Whether another stage ran beside it.
    pub has_company: bool,
}

impl Stage<'_> {
    pub(super) fn time(&self) -> Ms {
        self.run.finish.saturating_sub(self.run.submit)
    }
}

impl Action<'_> {
    /// The time in which none of its stages was active.
    pub(super) fn driver_time(&self) -> Ms {
        self.time
            .saturating_sub(RunTimes::of(self.stages.iter().map(|stage| (stage.run.submit, stage.run.finish))).busy)
    }
}

/// Those that ended, in the order of their first jobs.
pub(super) fn actions<'a>(model: &'a Model, log: &'a Recording) -> Vec<Action<'a>> {
    let (mut actions, mut of_query, mut of_job) = (Vec::new(), BTreeMap::new(), Vec::new());
    for (job, spec) in log.jobs.iter().zip(&model.workload.jobs) {
        let position = log.root_query(&job.labels);
        let query = position.map(|position| &log.queries[position]);
        let ended = !query.map_or(job.unfinished, |query| query.unfinished);
        let action = ended.then(|| position.map_or(actions.len(), |at| *of_query.entry(at).or_insert(actions.len())));
        if action == Some(actions.len()) {
            let call_site = || spec.template().replace(|c: char| c.is_ascii_digit(), "");
            let key = (job.labels.user.clone(), query.map(|query| query.shape).ok_or_else(call_site));
            let time = query.map_or(job.finish.saturating_sub(job.submit), RecordedQuery::duration);
            actions.push(Action { key, call_site: "", query, time, stages: Vec::new() });
        }
        action.into_iter().for_each(|action| actions[action].call_site = spec.template());
        of_job.push(action);
    }
    for stage in stages(model, log) {
        if let Some(Some(action)) = of_job.get(stage.run.job as usize) {
            actions[*action].stages.push(stage);
        }
    }
    for action in actions.iter_mut().filter(|action| action.query.is_some()) {
        action.stages.sort_by_key(|stage| std::cmp::Reverse(stage.run.records));
    }
    actions
}

fn stages<'a>(model: &'a Model, log: &'a Recording) -> impl Iterator<Item = Stage<'a>> {
    let sorted = |time: fn(StageRun) -> Ms| {
        let mut times = Vec::from_iter(log.stages.iter().filter_map(|stage| stage.run.map(time)));
        times.sort_unstable();
        times
    };
    let (starts, ends) = (sorted(|run| run.submit), sorted(|run| run.finish));
    let mut cores: BTreeMap<Ms, i64> = BTreeMap::new();
    for executor in &log.executors {
        *cores.entry(executor.joined).or_default() += i64::from(executor.cores);
        executor.left.into_iter().for_each(|left| *cores.entry(left).or_default() -= i64::from(executor.cores));
    }
    cores.values_mut().fold(0, |before, change| {
        *change += before;
        *change
    });
    log.stages.iter().filter_map(move |stage| {
        let (run, name) = (stage.run?, &model.workload.rdds.get(stage.rdd.index())?.name);
        let started = starts.partition_point(|start| *start < run.finish);
        Some(Stage {
            id: stage.id,
            name: name.strip_prefix(&format!("stage {}: ", stage.id)).unwrap_or(name),
            run,
            cores: cores.range(..=run.submit.midpoint(run.finish)).next_back().map_or(0, |(_, now)| now.unsigned_abs()),
            has_company: started > ends.partition_point(|end| *end <= run.submit) + 1,
        })
    })
}

/// The first of a key with the other side's first of that key, the second with the second, and so on. Those with the same
/// call site go first, since threads can take turns in any order; the rest may have moved to other lines.
pub(super) fn paired<'t, T, K: Ord>(sides: [&'t [T]; 2], key: impl Fn(&'t T) -> (K, &'t str)) -> Vec<[&'t T; 2]> {
    let ([mut old, mut new], mut pairs) = (sides.map(Vec::from_iter), Vec::new());
    for is_exact in [true, false] {
        let key = |one| match key(one) {
            (key, call_site) if is_exact => (key, call_site),
            (key, _) => (key, ""),
        };
        let mut waiting: BTreeMap<_, VecDeque<usize>> = BTreeMap::new();
        old.iter().enumerate().for_each(|(at, one)| waiting.entry(key(one)).or_default().push_back(at));
        new.retain(|one| {
            let partner = waiting.get_mut(&key(one)).and_then(VecDeque::pop_front);
            pairs.extend(partner.map(|at| [old[at], *one]));
            partner.is_none()
        });
        old = BTreeSet::from_iter(waiting.into_values().flatten()).into_iter().map(|at| old[at]).collect();
    }
    pairs
}
