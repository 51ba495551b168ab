//! Advice: each suspicion that a run gives rise to is put to the test of a simulation, and told only if it holds.

mod cluster;
mod doubt;
mod edits;
mod judge;
mod locality;
mod memory;
mod partitions;
mod pools;
mod tasks;

use std::sync::Arc;

use stagesim_engine::{JobId, TaskSetId, Trace};
use stagesim_model::{Change, Key, Metric, Model, Ms, Problem, RunTimes, Workload};
use stagesim_spec::Spec;

use crate::causes::{Paths, resolve};
use crate::jobs::is_unfinished;
use crate::workers::Workers;
use crate::{Cause, Causes, Metrics, Setup, Slowdowns, run_times};

/// The least gain worth telling, and the least share of the time that makes a cause a suspect.
const WORTHWHILE: f64 = 0.02;

#[derive(Clone, Debug, PartialEq)]
pub struct Advice {
    /// A fixed name for its kind, such as `locality_wait` or `skew`.
    pub topic: &'static str,
    /// What the run shows.
    pub finding: String,
    /// What to change, and what the simulation of that gave.
    pub remedy: String,
    /// The change as `run` takes it. Empty if it is one to the program or the hosts.
    pub changes: Vec<Change>,
    /// The column name of what `before` and `after` measure.
    pub measure: String,
    pub before: f64,
    pub after: f64,
    /// For a log, where a real rerun's time is likely to fall. With `idle_executors` that is not what `after` measures.
    pub likely: Option<[Ms; 2]>,
}

/// The run under examination.
struct Case<'a> {
    setup: &'a Setup<'a>,
    base: Spec,
    model: &'a Model,
    trace: &'a Trace,
    metrics: Metrics,
    job: Option<JobId>,
    /// The position of the query in focus, of which `job` is the longest.
    query: Option<usize>,
    causes: Causes,
    /// Of a log's run with nothing changed.
    replayed: Option<RunTimes>,
    /// The task sets on the critical paths in focus, with their part of the causes.
    critical: Vec<(TaskSetId, Causes)>,
    controls: judge::Controls,
}

/// Something that may be wrong, and ways to put it right, the simplest first.
struct Suspicion {
    topic: &'static str,
    finding: String,
    remedies: Vec<Remedy>,
    /// A slip in the settings is worth telling even if mending it gains nothing in this run.
    is_slip: bool,
}

type Edit = Box<dyn Fn(&mut Model) + Send + Sync>;

struct Remedy {
    /// What follows "with", unless the changes say it all.
    words: Option<String>,
    changes: Vec<Change>,
    edit: Option<Edit>,
}

impl Remedy {
    fn settings(changes: Vec<Change>) -> Self {
        Self { words: None, changes, edit: None }
    }

    fn costs_more(&self) -> bool {
        self.changes.iter().any(|change| {
            change.executors().is_some() || matches!(change.spark_key(), Some(Key::ExecutorMemory | Key::MaxExecutors))
        })
    }

    fn to_workload(words: String, edit: impl Fn(&mut Workload) + Send + Sync + 'static) -> Self {
        let edit: Edit = Box::new(move |model| edit(Arc::make_mut(&mut model.workload)));
        Self { words: Some(words), changes: Vec::new(), edit: Some(edit) }
    }
}

/// The advice, largest gain first, and how many changes were simulated for it.
pub(crate) fn advise(
    setup: &Setup,
    model: &Model,
    trace: &Trace,
    job: Option<JobId>,
    query: Option<usize>,
    causes: Causes,
) -> Result<(Vec<Advice>, usize), Problem> {
    let metrics = Metrics::new(model, trace, setup.policies, Slowdowns::Never);
    let (base, critical) =
        (setup.spec.drawn(setup.seed)?, critical_sets(model, trace, job.as_ref().map(std::slice::from_ref)));
    let replayed = match setup.spec.log {
        None => None,
        Some(_) if setup.changes.is_empty() => Some(run_times(model, trace)),
        Some(_) => Some(crate::outlook::replayed(setup)?),
    };
    let controls = Default::default();
    let case = Case { replayed, setup, base, model, trace, metrics, job, query, causes, critical, controls };
    let finders = [locality::suspicions, pools::suspicions, tasks::suspicions, cluster::suspicions];
    let mut suspicions: Vec<Suspicion> = finders.iter().flat_map(|find| find(&case)).collect();
    // These grow with the data, so they are worth knowing even while no cure is sure to pay.
    let first_ailment = suspicions.len();
    suspicions.extend(tasks::hot_key(&case).into_iter().chain(memory::suspicions(&case)));

    let workers = Workers::new(setup.threads)?;
    let mut advice: Vec<Advice> =
        workers.map(&suspicions, |suspicion| case.judge(suspicion)).into_iter().flatten().collect();
    // More executors nearly always help, but they alone cost money.
    let rank = |advice: &Advice| (advice.topic == cluster::MORE_EXECUTORS, advice.after / advice.before.max(1.0));
    advice.sort_by(|a, b| rank(a).partial_cmp(&rank(b)).expect("no time is NaN"));
    // If more executors make the cache fit, their cores are not what helps.
    let for_cache: Vec<_> = advice.iter().filter(|it| it.topic == "cache").map(|it| it.changes.clone()).collect();
    advice.retain(|it| it.topic != cluster::MORE_EXECUTORS || !for_cache.contains(&it.changes));
    for ailment in &suspicions[first_ailment..] {
        let uncured = case.uncured(ailment).filter(|it| advice.iter().all(|told| told.finding != it.finding));
        advice.extend(uncured);
    }
    advice.extend(cluster::savings(&case));
    Ok((advice, suspicions.iter().map(|suspicion| suspicion.remedies.len()).sum()))
}

pub(crate) fn critical_sets(model: &Model, trace: &Trace, jobs: Option<&[JobId]>) -> Vec<(TaskSetId, Causes)> {
    let paths = Paths::new(trace);
    let legs: Vec<_> = trace
        .jobs
        .ids()
        .filter(|id| jobs.map_or(!is_unfinished(model, &trace.jobs[*id]), |jobs| jobs.contains(id)))
        .flat_map(|id| paths.of(id))
        .collect();
    let mut by_set = trace.task_sets.map(|_| Causes::default());
    for (leg, causes) in legs.iter().zip(resolve(model, trace, &legs)) {
        leg.task_set.into_iter().for_each(|set| by_set[set] = [by_set[set], causes].into_iter().sum());
    }
    by_set.entries().filter(|(_, causes)| causes.total() > 0).map(|(set, causes)| (set, *causes)).collect()
}

impl Case<'_> {
    fn suspects(&self, cause: Cause) -> bool {
        self.causes.share(cause) >= WORTHWHILE
    }

    /// "this job spends 7 s", or "jobs spend 12% of their time".
    fn spends(&self, cause: Cause) -> String {
        match self.job.is_some() || self.trace.jobs.len() == 1 {
            true => format!(
                "this {} spends {} {}",
                if self.query.is_some() { "query" } else { "job" },
                Metric::Makespan.show(self.causes[cause] as f64),
                cause.words()
            ),
            false => format!(
                "jobs spend {} of their time {}",
                crate::words::percent(self.causes.share(cause)),
                cause.words()
            ),
        }
    }
}
