//! The times of a log's SQL executions in a simulation.
//!
//! A query spans its jobs, and keeps the driver's recorded time before the first of them and after the last.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use stagesim_engine::JobId;
use stagesim_model::{Id, IdVec, JobIndex, Measure, Metric, Model, Ms, RecordedJob, RecordedQuery, Recording, Scope};

use super::{JobFigures, Metrics};

#[derive(Clone, Debug, PartialEq)]
pub struct QueryFigures {
    /// Below 0 if it came before the first job.
    pub submit: i64,
    pub finish: i64,
    pub failed: bool,
    /// With those of the executions within it, in the order of submission.
    pub jobs: Vec<JobId>,
    /// Whether it is in the medians and percentiles: it ended, ran a job, and is no part of another execution.
    pub counts: bool,
}

impl QueryFigures {
    pub fn duration(&self) -> Ms {
        self.finish.max(self.submit).abs_diff(self.submit)
    }
}

/// One for each query of the recording.
pub(super) fn simulated(model: &Model, jobs: &IdVec<JobId, JobFigures>) -> Vec<QueryFigures> {
    let Some(recording) = model.recording.as_ref().filter(|log| !log.queries.is_empty()) else { return Vec::new() };
    let ids: FxHashMap<JobIndex, JobId> = jobs.entries().map(|(id, job)| (job.spec, id)).collect();
    let both = |id: &JobId| (&jobs[*id], &recording.jobs[jobs[*id].spec.index()]);
    let queries = recording.queries.iter().zip(recording.jobs_by_query()).map(|(query, own)| {
        let mut own: Vec<JobId> = own.iter().filter_map(|job| ids.get(job).copied()).collect();
        own.sort_unstable();
        let pairs = || own.iter().map(both);
        let first = |time: fn((&JobFigures, &RecordedJob)) -> Ms| pairs().map(time).min().unwrap_or(0);
        let last = |time: fn((&JobFigures, &RecordedJob)) -> Ms| pairs().map(time).max().unwrap_or(0);
        QueryFigures {
            submit: query.submit.saturating_add(lag(first(|(run, _)| run.submit), first(|(_, log)| log.submit))),
            finish: query.finish.saturating_add(lag(last(|(run, _)| run.finish), last(|(_, log)| log.finish))),
            // Adaptive execution cancels jobs that it no longer needs, so only a new failure fails the query.
            failed: query.failed || pairs().any(|(run, log)| run.failed && log.failure.is_none()),
            counts: !own.is_empty()
                && !query.unfinished
                && query.root.and_then(|id| recording.find_query(id)).is_none(),
            jobs: own,
        }
    });
    let mut queries: Vec<QueryFigures> = queries.collect();
    move_jobless(recording, jobs, &mut queries);
    queries
}

fn lag(simulated: Ms, recorded: Ms) -> i64 {
    (simulated as i64).saturating_sub_unsigned(recorded)
}

/// An execution without jobs keeps its distance from what its user did last: a job's submission, or one's end.
fn move_jobless(recording: &Recording, jobs: &[JobFigures], queries: &mut [QueryFigures]) {
    let mut lags: BTreeMap<(Option<&str>, i64), i64> = BTreeMap::new();
    for (run, log) in jobs.iter().map(|run| (run, &recording.jobs[run.spec.index()])) {
        let user = log.labels.user.as_deref();
        lags.insert((user, log.submit as i64), lag(run.submit, log.submit));
        lags.insert((user, log.finish as i64), lag(run.finish, log.finish));
    }
    for (query, figures) in recording.queries.iter().zip(queries).filter(|(_, figures)| figures.jobs.is_empty()) {
        let user = query.user.as_deref();
        let lag = lags.range((user, i64::MIN)..=(user, query.submit)).next_back().map_or(0, |(_, lag)| *lag);
        (figures.submit, figures.finish) = (query.submit.saturating_add(lag), query.finish.saturating_add(lag));
    }
}

/// The times of some queries, in a simulation or in a log.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct QueryTimes(Vec<Ms>);

impl QueryTimes {
    fn of(times: impl Iterator<Item = Ms>) -> Self {
        let mut times: Vec<Ms> = times.collect();
        times.sort_unstable();
        Self(times)
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// `None` without queries, and for a metric that is not one of [`Metric::OF_QUERIES`].
    pub fn value(&self, metric: Metric) -> Option<f64> {
        let (count, nth) = (self.count(), |rank: usize| self.0.get(rank.wrapping_sub(1)).map(|ms| *ms as f64));
        match metric {
            Metric::MedianQuery => Some(nth(count.div_ceil(2))?.midpoint(nth(count / 2 + 1)?)),
            Metric::P95Query => nth((count * 95).div_ceil(100)),
            _ => None,
        }
    }
}

/// The queries of one scope.
#[derive(Clone, Debug, PartialEq)]
pub struct QueryGroup {
    pub scope: Scope,
    pub simulated: QueryTimes,
    pub recorded: QueryTimes,
}

impl Metrics {
    /// Each SQL execution as the log has it and as it was simulated.
    pub fn query_pairs<'a>(&'a self, model: &'a Model) -> impl Iterator<Item = (&'a RecordedQuery, &'a QueryFigures)> {
        model.recording.iter().flat_map(|log| &log.queries).zip(&self.queries)
    }

    /// The pool of the query's last job.
    pub fn query_pool<'a>(&self, model: &'a Model, query: &QueryFigures) -> Option<&'a str> {
        Some(model.workload.jobs[self.jobs[*query.jobs.last()?].spec].pool())
    }

    pub(super) fn query_value(&self, model: &Model, Measure { metric, scope }: &Measure) -> Option<f64> {
        let parent = |pool: &&str| model.pools.iter().find(|known| known.name == *pool)?.parent.as_deref();
        let is_within = |(recorded, query): &(&RecordedQuery, &QueryFigures)| match scope {
            Scope::All => true,
            Scope::User(name) => recorded.user.as_deref() == Some(name),
            Scope::Pool(name) => std::iter::successors(self.query_pool(model, query), parent).any(|pool| pool == name),
            Scope::Job(name) => query.jobs.iter().any(|job| model.workload.jobs[self.jobs[*job].spec].goes_by(name)),
        };
        let chosen = self.query_pairs(model).filter(|(_, query)| query.counts).filter(is_within);
        QueryTimes::of(chosen.map(|(_, query)| query.duration())).value(*metric)
    }

    /// Each user, each pool and then all queries. Empty if no query counts.
    pub fn query_groups(&self, model: &Model) -> Vec<QueryGroup> {
        let mut groups: BTreeMap<Scope, Vec<(Ms, Ms)>> = BTreeMap::new();
        for (recorded, query) in self.query_pairs(model).filter(|(_, query)| query.counts) {
            let user = recorded.user.as_deref().map(|user| Scope::User(user.into()));
            let pool = self.query_pool(model, query).map(|pool| Scope::Pool(pool.into()));
            for scope in [user, pool, Some(Scope::All)].into_iter().flatten() {
                groups.entry(scope).or_default().push((query.duration(), recorded.duration()));
            }
        }
        let groups = groups.into_iter().map(|(scope, times)| QueryGroup {
            scope,
            simulated: QueryTimes::of(times.iter().map(|(simulated, _)| *simulated)),
            recorded: QueryTimes::of(times.iter().map(|(_, recorded)| *recorded)),
        });
        let mut groups: Vec<QueryGroup> = groups.collect();
        groups.sort_by_key(|group| (group.scope == Scope::All, !matches!(group.scope, Scope::User(_))));
        groups
    }
}

/// The query times of the `most` users with the most queries, by name. A study watches them, since one user often pays
/// for what another gains.
pub(crate) fn user_measures(model: &Model, most: usize) -> Vec<Measure> {
    let mut queries: BTreeMap<&str, usize> = BTreeMap::new();
    if let Some(log) = &model.recording {
        let with_jobs = log.queries.iter().zip(log.jobs_by_query()).filter(|(_, jobs)| !jobs.is_empty());
        with_jobs
            .filter_map(|(query, _)| query.user.as_deref())
            .for_each(|user| *queries.entry(user).or_default() += 1);
    }
    let mut users = Vec::from_iter(queries);
    users.sort_by_key(|(_, queries)| std::cmp::Reverse(*queries));
    users.truncate(most);
    users.sort_unstable();
    let measures = |user: &str| Metric::OF_QUERIES.map(|metric| Measure { metric, scope: Scope::User(user.into()) });
    users.into_iter().flat_map(|(user, _)| measures(user)).collect()
}
