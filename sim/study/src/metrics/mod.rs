//! One set of numbers for every format.

mod alone;
mod application;
mod figures;
mod queries;
mod tables;

use std::collections::BTreeMap;

pub use figures::{Figures, LEVELS, Work, rounded};
pub(crate) use queries::user_measures;
pub use queries::{QueryFigures, QueryGroup, QueryTimes};
use stagesim_engine::{Attempt, JobId, Outcome, Policies, TaskId, TaskSetId, Trace};
use stagesim_model::{IdVec, JobIndex, Locality, Measure, Metric, Model, Ms, Scope};
pub(crate) use tables::peak;
pub use tables::{ExecutorFigures, StageFigures};

use crate::jobs::is_unfinished;
use crate::repeats::Repeats;
use crate::words;

/// Up to this many attempts, a second simulation costs a few milliseconds.
const CHEAP_ATTEMPTS: usize = 50_000;

#[derive(Clone, Debug, PartialEq)]
pub struct Metrics {
    /// The first job's submission.
    pub start: Ms,
    /// The last job's end.
    pub end: Ms,
    pub overall: Figures,
    /// The pools that jobs asked for, and those that hold them, by name. A parent counts its children's jobs.
    pub pools: BTreeMap<String, Figures>,
    pub jobs: IdVec<JobId, JobFigures>,
    /// One for each SQL execution of the log.
    pub queries: Vec<QueryFigures>,
    task_sets: IdVec<TaskSetId, Work>,
    cluster_core_ms: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct JobFigures {
    pub spec: JobIndex,
    pub submit: Ms,
    pub finish: Ms,
    pub failed: bool,
    /// It was still running where its log stops. Its tasks count as work, and its time counts nowhere.
    pub unfinished: bool,
    /// `None` without a deadline. A failed job has missed its deadline.
    pub missed_deadline: Option<bool>,
    /// Its time with the cluster to itself. `None` if it failed, or if that was not simulated.
    pub alone: Option<Ms>,
    /// The attempts of the task sets that carry its priority.
    pub work: Work,
}

impl JobFigures {
    pub fn duration(&self) -> Ms {
        self.finish - self.submit
    }

    /// Its time over its time alone.
    pub fn slowdown(&self) -> Option<f64> {
        figures::ratio(self.duration() as f64, self.alone? as f64).map(figures::rounded)
    }
}

/// When to spend a second simulation on each job's time alone, which slowdown and fairness need.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slowdowns {
    Always,
    /// In a small run, and in one whose jobs never overlap.
    IfCheap,
    Never,
}

impl Slowdowns {
    pub fn for_metrics(mut metrics: impl Iterator<Item = Metric>) -> Self {
        if metrics.any(|metric| matches!(metric, Metric::Slowdown | Metric::Fairness)) {
            Self::Always
        } else {
            Self::Never
        }
    }
}

impl Metrics {
    pub fn new(model: &Model, trace: &Trace, policies: &Policies, slowdowns: Slowdowns) -> Self {
        let start = trace.jobs.iter().map(|job| job.submit).min().unwrap_or(0);
        let finished = trace.jobs.iter().filter(|job| !is_unfinished(model, job));
        let end = finished.map(|job| job.finish).max().or(trace.jobs.iter().map(|job| job.finish).max()).unwrap_or(0);
        let task_sets = tally(trace, end, trace.task_sets.len(), |attempt| attempt.task_set);
        let mut jobs = trace.jobs.map(|job| JobFigures {
            spec: job.spec,
            submit: job.submit,
            finish: job.finish,
            failed: job.failure.is_some() && !is_unfinished(model, job),
            unfinished: is_unfinished(model, job),
            missed_deadline: (model.workload.jobs[job.spec].deadline)
                .map(|deadline| job.failure.is_some() || job.finish - job.submit > deadline),
            alone: None,
            work: Work::default(),
        });
        trace.task_sets.entries().for_each(|(id, set)| jobs[set.job].work.add(&task_sets[id]));
        if slowdowns != Slowdowns::Never {
            let may_simulate = slowdowns == Slowdowns::Always || trace.tasks.len() <= CHEAP_ATTEMPTS;
            jobs.iter_mut()
                .zip(alone::times(model, trace, policies, may_simulate))
                .for_each(|(job, ms)| job.alone = ms);
        }
        let cluster_core_ms = trace.executors.iter().map(|executor| tables::core_ms(executor, start, end)).sum();
        let overall = Figures::of(
            &jobs.iter().collect::<Vec<_>>(),
            cluster_core_ms,
            Some(application::life(model, trace, start, end)),
        );
        let pools = (by_pool(model, &jobs).into_iter())
            .map(|(name, jobs)| (name.to_owned(), Figures::of(&jobs, cluster_core_ms, None)))
            .collect();
        Self { start, end, overall, pools, queries: queries::simulated(model, &jobs), jobs, task_sets, cluster_core_ms }
    }

    /// `None` if no job is in its scope, or if the metric has no value.
    pub fn value(&self, model: &Model, measure: &Measure) -> Option<f64> {
        let over = |is_within: &dyn Fn(JobIndex) -> bool| {
            let jobs: Vec<_> = self.jobs.iter().filter(|job| is_within(job.spec)).collect();
            Figures::of(&jobs, self.cluster_core_ms, None).value(measure.metric).filter(|_| !jobs.is_empty())
        };
        match &measure.scope {
            _ if Metric::OF_QUERIES.contains(&measure.metric) => self.query_value(model, measure),
            Scope::All => self.overall.value(measure.metric),
            Scope::Pool(name) => self.pools.get(name)?.value(measure.metric),
            Scope::Job(name) => over(&|job| model.workload.jobs[job].goes_by(name)),
            Scope::User(name) => {
                over(&|job| model.recorded_job(job).is_some_and(|job| job.labels.user.as_deref() == Some(name)))
            }
        }
    }

    /// The run in one sentence.
    pub fn headline(&self) -> String {
        words::run_headline(&self.overall)
    }

    /// Whether jobs kept arriving for most of the run, so that its makespan says little about the scheduler.
    pub(crate) fn paced_by_arrivals(&self, model: &Model) -> bool {
        let last_arrival = model.workload.jobs.iter().map(|job| job.at).max().unwrap_or(0);
        last_arrival.saturating_sub(self.start) * 2 > self.overall.makespan
    }

    /// Whether two jobs were ever running at once.
    pub(crate) fn jobs_overlap(&self) -> bool {
        alone::overlapping(self.jobs.iter().map(|job| (job.submit, job.finish))).contains(&true)
    }
}

fn by_pool<'a>(model: &'a Model, jobs: &'a [JobFigures]) -> BTreeMap<&'a str, Vec<&'a JobFigures>> {
    let parents: BTreeMap<&str, &str> =
        model.pools.iter().filter_map(|pool| Some((pool.name.as_str(), pool.parent.as_deref()?))).collect();
    let mut pools: BTreeMap<&str, Vec<&JobFigures>> = BTreeMap::new();
    for job in jobs {
        let own = model.workload.jobs[job.spec].pool();
        for pool in std::iter::successors(Some(own), |pool| parents.get(pool).copied()) {
            pools.entry(pool).or_default().push(job);
        }
    }
    pools
}

/// Sums the attempts into `groups` groups. Core time after `end` is left out.
fn tally<I: stagesim_model::Id>(trace: &Trace, end: Ms, groups: usize, group: fn(&Attempt) -> I) -> IdVec<I, Work> {
    let cpus = trace.task_sets.map(|set| trace.stages[set.stage].task_cpus.amount());
    let core_ms =
        |attempt: &Attempt| attempt.finish.min(end).saturating_sub(attempt.launch) as f64 * cpus[attempt.task_set];
    let mut totals: IdVec<I, Work> = vec![Work::default(); groups].into();
    for attempt in &trace.tasks {
        let (work, held) = (&mut totals[group(attempt)], core_ms(attempt));
        work.attempts += 1;
        work.speculative += u64::from(attempt.speculative);
        work.busy_core_ms += held;
        work.locality.process_local += u64::from(matches!(attempt.locality, Locality::ProcessLocal | Locality::NoPref));
        work.locality.node_local += u64::from(attempt.locality == Locality::NodeLocal);
        work.locality.rack_local += u64::from(attempt.locality == Locality::RackLocal);
        work.locality.any += u64::from(attempt.locality == Locality::Any);
        if attempt.outcome != Outcome::Success {
            work.unsuccessful += 1;
            work.wasted_core_ms += held;
        }
    }
    let mut redone: Vec<TaskId> = Repeats::find(trace).redone.into_iter().collect();
    redone.sort_unstable();
    for attempt in redone.into_iter().map(|id| &trace.tasks[id]) {
        totals[group(attempt)].wasted_core_ms += core_ms(attempt);
    }
    totals
}
