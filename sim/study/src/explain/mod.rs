//! Why a run, a job or a task took as long as it did.

mod query;
mod result;
mod running;
mod task;

use std::collections::BTreeMap;

pub use query::{QueryExplanation, query_path};
pub use result::{Explanation, Focus, JobExplanation, PathStage, TaskExplanation};
pub use running::{Activities, Activity, Running};
pub(crate) use running::{by_task_set, keeps_recorded_times};
use stagesim_engine::{JobId, TaskId, Trace};
use stagesim_model::text::counted;
use stagesim_model::units::show_duration;
use stagesim_model::{IdVec, Model, Ms, Problem};

use crate::causes::{Leg, Paths, blame, resolve};
use crate::jobs::{is_unfinished, job_name, why_failed};
use crate::words::{clipped, list, percent};
use crate::{Advice, Cause, Causes, Setup, advice, causes, find_job};

/// How many jobs the explanation of a whole run looks at one by one.
const SLOWEST: usize = 3;

/// Explains the setup's run, or one job or task of it, and simulates what might help.
pub fn explain(setup: &Setup, model: &Model, trace: &Trace, focus: &Focus) -> Result<Explanation, Problem> {
    if let Some(id) = focus.query {
        return query::explain(setup, model, trace, id);
    }
    let task = focus.task.map(|id| task::explain(setup, model, trace, TaskId(id))).transpose()?;
    let of_task = task.as_ref().map(|task| trace.task_sets[trace.tasks[task.task].task_set].job);
    let job = focus.job.as_deref().map(|name| find_job(model, trace, name)).transpose()?.or(of_task);
    let mut explanation = match job {
        Some(job) => {
            let jobs = explain_jobs(model, trace, &[job]);
            let headline = task.as_ref().map_or(&jobs[0].headline, |task| &task.headline).clone();
            Explanation {
                headline,
                causes: jobs[0].causes,
                running: None,
                jobs,
                task,
                query: None,
                advice: Vec::new(),
                no_advice: None,
            }
        }
        None => explain_run(model, trace, &causes(model, trace)),
    };
    explanation.headline.extend(task_failure(model, trace, &explanation));
    let (advice, tried) = advice::advise(setup, model, trace, job, None, explanation.causes)?;
    let running = Running::new(setup, model, trace, job.as_ref().map(std::slice::from_ref));
    Ok(Explanation { running: Some(running), no_advice: no_advice(&advice, tried), advice, ..explanation })
}

fn no_advice(advice: &[Advice], tried: usize) -> Option<String> {
    advice.is_empty().then(|| match tried {
        0 => "No advice: nothing here points to a scheduling setting.".into(),
        1 => "No advice: the one change that was simulated gains too little to mention.".into(),
        _ => format!("No advice: {} were simulated, and none gains enough to mention.", counted(tried, "change")),
    })
}

/// What Spark said of the tasks whose failures cost the jobs in focus the most, if they cost much and did not end a job.
fn task_failure(model: &Model, trace: &Trace, explanation: &Explanation) -> Option<String> {
    main_causes(explanation.causes).find(|(cause, _)| *cause == Cause::Retries)?;
    let path = explanation.jobs.iter().filter(|job| trace.jobs[job.job].failure.is_none()).flat_map(|job| &job.path);
    let reasons = path.filter(|stage| stage.causes[Cause::Retries] > 0).filter_map(|stage| {
        let recorded = model.log_stage(trace.stages[trace.task_sets[stage.task_set?].stage].rdd)?;
        Some((stage.causes[Cause::Retries], recorded.id, recorded.task_failure.as_deref()?))
    });
    let (_, stage, reason) = reasons.max()?;
    Some(format!(" Tasks of stage {stage} failed with \"{}\".", clipped(reason, 300)))
}

/// The causes of a whole run and of its slowest jobs, with no further simulation and so no advice.
pub fn explain_run(model: &Model, trace: &Trace, causes: &IdVec<JobId, Causes>) -> Explanation {
    let mut slowest: Vec<JobId> = trace.jobs.ids().filter(|id| !is_unfinished(model, &trace.jobs[*id])).collect();
    if slowest.is_empty() {
        slowest.extend(trace.jobs.ids());
    }
    let counted: Vec<Causes> = slowest.iter().map(|job| causes[*job]).collect();
    slowest.sort_by_key(|job| std::cmp::Reverse(causes[*job].total()));
    slowest.truncate(SLOWEST);
    let jobs = explain_jobs(model, trace, &slowest);
    let total: Causes = counted.iter().copied().sum();
    let headline = if let [only] = &jobs[..] { only.headline.clone() } else { causes_headline(&counted) };
    Explanation {
        headline,
        causes: total,
        running: None,
        jobs,
        task: None,
        query: None,
        advice: Vec::new(),
        no_advice: None,
    }
}

/// Where the time of all jobs went, in one sentence.
pub fn causes_headline(causes: &[Causes]) -> String {
    let total: Causes = causes.iter().copied().sum();
    let mean = show_duration((total.total() as f64 / causes.len() as f64).round() as Ms);
    let parts = list(main_causes(total).enumerate().map(|(index, (cause, _))| {
        let whole = if index == 0 { " of that" } else { "" };
        format!("{}{whole} {}", percent(total.share(cause)), cause.words())
    }));
    match causes.len() {
        _ if parts.is_empty() => "No job took any time.".into(),
        1 => format!("The job took {mean}, and spent {parts}."),
        _ => format!("The average job took {mean}, and spent {parts}."),
    }
}

/// The largest causes, up to three, less those too small to matter.
fn main_causes(causes: Causes) -> impl Iterator<Item = (Cause, Ms)> {
    causes.ranked().into_iter().take(3).filter(move |(cause, _)| causes.share(*cause) >= 0.03)
}

/// The critical path of each of the run's first jobs, in time linear in the run.
pub fn critical_paths(model: &Model, trace: &Trace, jobs: &[JobId]) -> IdVec<JobId, Vec<PathStage>> {
    let paths = Paths::new(trace);
    let legs: Vec<Leg> = jobs.iter().flat_map(|job| paths.of(*job)).collect();
    let resolved = resolve(model, trace, &legs);
    let mut rest = legs.iter().zip(&resolved).peekable();
    jobs.iter().map(|job| by_stage(std::iter::from_fn(|| rest.next_if(|(leg, _)| leg.job == *job)))).collect()
}

/// It takes time and memory for each pair of one of `jobs` and a job of the run.
pub fn explain_jobs(model: &Model, trace: &Trace, jobs: &[JobId]) -> Vec<JobExplanation> {
    let paths = Paths::new(trace);
    let legs: Vec<Leg> = jobs.iter().flat_map(|job| paths.of(*job)).collect();
    let resolved = resolve(model, trace, &legs);
    let behind_others = legs.iter().zip(&resolved).filter(|(_, causes)| causes[Cause::OtherJobs] > 0);
    let mut blamed = blame(model, trace, &behind_others.map(|(leg, _)| *leg).collect::<Vec<_>>());
    let explained = jobs.iter().map(|&job| {
        let path = by_stage(legs.iter().zip(&resolved).filter(|(leg, _)| leg.job == job));
        let causes: Causes = path.iter().map(|stage| stage.causes).sum();
        let behind_jobs = apportion(causes[Cause::OtherJobs], &blamed.remove(&job).unwrap_or_default());
        let mut pools: BTreeMap<&str, Ms> = BTreeMap::new();
        for (other, ms) in &behind_jobs {
            *pools.entry(model.workload.jobs[trace.jobs[*other].spec].pool()).or_default() += ms;
        }
        let behind_pools = largest_first(pools.into_iter().map(|(pool, ms)| (pool.to_owned(), ms)).collect());
        let explained = JobExplanation { job, headline: String::new(), causes, path, behind_jobs, behind_pools };
        JobExplanation { headline: job_headline(model, trace, &explained), ..explained }
    });
    explained.collect()
}

fn by_stage<'a>(legs: impl Iterator<Item = (&'a Leg, &'a Causes)>) -> Vec<PathStage> {
    let mut stages: Vec<PathStage> = Vec::new();
    for (&Leg { task_set, task, from, to, .. }, &causes) in legs {
        match stages.last_mut().filter(|stage| stage.task_set == task_set) {
            Some(stage) => *stage = PathStage { task, to, causes: [stage.causes, causes].into_iter().sum(), ..*stage },
            None => stages.push(PathStage { task_set, task, from, to, causes }),
        }
    }
    stages
}

/// Whole milliseconds in proportion to the weights, which sum to `total` exactly.
fn apportion(total: Ms, weights: &IdVec<JobId, f64>) -> Vec<(JobId, Ms)> {
    let sum: f64 = weights.iter().map(|weight| weight.max(0.0)).sum();
    let (mut weight_so_far, mut given) = (0.0, 0);
    let shares = weights.entries().map(|(job, weight)| {
        weight_so_far += weight.max(0.0);
        let due = (weight_so_far / sum * total as f64).round() as Ms;
        (job, due - std::mem::replace(&mut given, due))
    });
    largest_first(shares.filter(|(_, ms)| *ms > 0).collect())
}

fn largest_first<T>(mut entries: Vec<(T, Ms)>) -> Vec<(T, Ms)> {
    entries.sort_by_key(|(_, ms)| std::cmp::Reverse(*ms));
    entries
}

fn job_headline(model: &Model, trace: &Trace, explained: &JobExplanation) -> String {
    let spec = |job: JobId| &model.workload.jobs[trace.jobs[job].spec];
    let most = |ms: Ms| ms * 2 > explained.causes[Cause::OtherJobs];
    let whom = match (&explained.behind_jobs[..], &explained.behind_pools[..]) {
        ([(only, _)], _) => format!("job {}", job_name(model, trace, *only)),
        ([(first, ms), ..], _) if most(*ms) => format!("other jobs, mostly job {}", job_name(model, trace, *first)),
        (_, [(pool, _)]) if pool != spec(explained.job).pool() => format!("jobs of pool {pool}"),
        (_, [(pool, ms), _, ..]) if most(*ms) => format!("other jobs (mostly of pool {pool})"),
        _ => "other jobs".into(),
    };
    let parts = list(main_causes(explained.causes).map(|(cause, ms)| match cause {
        Cause::OtherJobs => format!("{} queued behind {whom}", show_duration(ms)),
        _ => format!("{} {}", show_duration(ms), cause.words()),
    }));
    let (name, time) = (job_name(model, trace, explained.job), show_duration(explained.causes.total()));
    let spent = match explained.causes.ranked()[..] {
        [] => String::new(),
        [(only, _)] if only != Cause::OtherJobs => format!(", all of it {}", only.words()),
        _ => format!(": {parts}"),
    };
    match why_failed(model, trace, explained.job) {
        None if is_unfinished(model, &trace.jobs[explained.job]) => {
            format!("Job {name} had run for {time} where the log stops{spent}.")
        }
        None => format!("Job {name} took {time}{spent}."),
        Some(why) => format!("Job {name} failed after {time}{spent}. {}", crate::words::sentence(&why)),
    }
}
