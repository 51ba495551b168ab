//! Why one SQL execution took as long as it did.

use stagesim_engine::{JobId, Trace};
use stagesim_model::units::show_duration;
use stagesim_model::{Model, Ms, Problem};

use super::{Explanation, Running, explain_jobs, main_causes};
use crate::words::{clipped, list};
use crate::{Cause, Causes, Metrics, QueryFigures, Setup, Slowdowns, advice};

#[derive(Clone, Debug, PartialEq)]
pub struct QueryExplanation {
    pub execution_id: u64,
    /// Its critical path, in the order of time. The steps cover the query's span without gaps.
    pub steps: Vec<QueryStep>,
    /// Whose tasks held the cores during `other_jobs`, most first.
    pub behind_jobs: Vec<(JobId, Ms)>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct QueryStep {
    /// `None` for the driver's time between jobs.
    pub job: Option<JobId>,
    /// Since the query's start.
    pub from: Ms,
    pub causes: Causes,
}

pub(super) fn explain(setup: &Setup, model: &Model, trace: &Trace, id: u64) -> Result<Explanation, Problem> {
    let metrics = Metrics::new(model, trace, setup.policies, Slowdowns::Never);
    let found = metrics.query_pairs(model).enumerate().find(|(_, (recorded, _))| recorded.id == id);
    let (position, (recorded, query)) = found.ok_or_else(|| unknown(model, id))?;
    let critical = critical_jobs(model, trace, query);
    let jobs = explain_jobs(model, trace, &critical);

    let steps = query_path(model, trace, query, |id| jobs.iter().filter(|it| it.job == id).map(|it| it.causes).sum());
    let causes: Causes = steps.iter().map(|step| step.causes).sum();
    let behind_jobs = summed(jobs.iter().flat_map(|job| job.behind_jobs.iter().copied()));

    let user_of = |job: JobId| model.recorded_job(trace.jobs[job].spec)?.labels.user.as_deref();
    let behind_users = summed(behind_jobs.iter().map(|(job, ms)| (user_of(*job), *ms)));
    let parts = list(main_causes(causes).map(|(cause, ms)| match (cause, behind_users.first()) {
        (Cause::OtherJobs, Some((Some(user), theirs))) if theirs * 2 > ms => {
            format!("{} {} (mostly of user {user})", show_duration(ms), cause.words())
        }
        _ => format!("{} {}", show_duration(ms), cause.words()),
    }));
    let whose = recorded.user.as_ref().map(|user| format!(" of user {user}")).unwrap_or_default();
    let text = recorded.description.as_ref().map(|text| format!(" ({})", clipped(text, 200))).unwrap_or_default();
    let time = show_duration(query.duration());
    let took = match (recorded.unfinished, query.failed) {
        (true, _) => format!("had run for {time} where the log stops"),
        (_, true) => format!("failed after {time}"),
        _ => format!("took {time}"),
    };
    let spent = if jobs.is_empty() { ", and ran no job".into() } else { format!(": {parts}") };

    let longest = jobs.iter().max_by_key(|job| job.causes.total()).map(|job| job.job);
    let advised = longest.map(|job| advice::advise(setup, model, trace, Some(job), Some(position), causes));
    let (advice, tried) = advised.transpose()?.unwrap_or_default();
    Ok(Explanation {
        headline: format!("Query {id}{whose}{text} {took}{spent}."),
        causes,
        jobs,
        running: Some(Running::new(setup, model, trace, Some(&critical))),
        task: None,
        query: Some(QueryExplanation { execution_id: id, steps, behind_jobs }),
        no_advice: super::no_advice(&advice, tried),
        advice,
    })
}

/// A query's critical path, given the causes of its jobs.
pub fn query_path(model: &Model, trace: &Trace, query: &QueryFigures, of: impl Fn(JobId) -> Causes) -> Vec<QueryStep> {
    let (mut steps, mut reached) = (Vec::new(), 0);
    let in_driver = |from: Ms, to: Ms| {
        (from < to).then(|| QueryStep { job: None, from, causes: Causes::only(Cause::Driver, to - from) })
    };
    for job in critical_jobs(model, trace, query) {
        let (from, causes) = (trace.jobs[job].submit.saturating_sub_signed(query.submit), of(job));
        steps.extend(in_driver(reached, from));
        steps.push(QueryStep { job: Some(job), from, causes });
        reached = from.saturating_add(causes.total());
    }
    steps.extend(in_driver(reached, query.duration()));
    steps
}

/// From the job that ended last, back through whichever job of the query each one waited for longest.
fn critical_jobs(model: &Model, trace: &Trace, query: &QueryFigures) -> Vec<JobId> {
    let last_of = |jobs: &mut dyn Iterator<Item = JobId>| jobs.max_by_key(|job| trace.jobs[*job].finish);
    let awaited = |job: &JobId| {
        let after = &model.workload.jobs[trace.jobs[*job].spec].after;
        last_of(&mut query.jobs.iter().copied().filter(|other| after.contains(&trace.jobs[*other].spec)))
    };
    let mut jobs = Vec::from_iter(std::iter::successors(last_of(&mut query.jobs.iter().copied()), awaited));
    jobs.reverse();
    jobs
}

fn summed<K: Ord>(entries: impl Iterator<Item = (K, Ms)>) -> Vec<(K, Ms)> {
    let mut sums = std::collections::BTreeMap::new();
    entries.for_each(|(key, ms)| *sums.entry(key).or_default() += ms);
    super::largest_first(sums.into_iter().collect())
}

fn unknown(model: &Model, id: u64) -> Problem {
    let queries = model.recording.as_ref().map_or(&[][..], |log| &log.queries);
    let fix = match queries.first().zip(queries.last()) {
        Some((first, last)) => format!("use an execution id from {} to {}, as in queries.csv", first.id, last.id),
        None => "only the event log of a SQL or DataFrame program has queries; use --job".into(),
    };
    Problem::new(format!("unknown query `{id}`"), fix)
}
