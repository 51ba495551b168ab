//! What became of each application.

use std::sync::Arc;

use stagesim_engine::{ContainerEnd, Ending, SharedTrace, Trace};
use stagesim_model::shared::{AppId, SharedApplication, SharedModel};
use stagesim_model::{IdVec, Model, Ms, Problem};

use super::{causes, usage};
use crate::jobs::is_unfinished;
use crate::rounded;

#[derive(Clone, Debug)]
pub struct SharedRun {
    pub model: Arc<SharedModel>,
    pub trace: SharedTrace,
    pub applications: IdVec<AppId, ApplicationResult>,
}

/// Instants are on the cluster's clock.
#[derive(Clone, Debug, PartialEq)]
pub struct ApplicationResult {
    pub name: String,
    /// The queue on YARN, the namespace on Kubernetes, and else `default`.
    pub queue: String,
    pub status: Status,
    /// Why it did not run to its end.
    pub why: Option<Problem>,
    pub submit: Option<Ms>,
    /// Only if it ran to its end.
    pub finish: Option<Ms>,
    /// The time in which it had asked for a container, and held no executor. An executor's start-up is no wait.
    pub wait: Ms,
    /// The time in which it held executors, and had asked for more.
    pub short: Ms,
    /// From its submission to its end, with the cluster to itself. `None` if that was not simulated.
    pub alone: Option<Ms>,
    /// The cores of each of its containers times its stay, the driver's too.
    pub core_ms: f64,
    pub peak_cores: f64,
    /// `None` without prices.
    pub cost: Option<f64>,
    /// `None` too if it counts from a submission that never came.
    pub deadline: Option<Ms>,
    has_deadline: bool,
    pub jobs: u64,
    pub failed_jobs: u64,
    /// Attempts.
    pub tasks: u64,
    /// Containers.
    pub preempted: u64,
    /// It counts from [`Life::zero`](stagesim_engine::Life).
    pub trace: Option<Trace>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Ok,
    /// It ran to its end, and some of its jobs failed.
    JobsFailed,
    /// It comes after an application that did not run to its end.
    NotSubmitted,
    /// It never got an executor.
    NeverStarted,
    /// It had executors, and did not run to its end.
    NeverFinished,
}

/// What is kept of an application's own trace.
#[derive(Default)]
pub(super) struct Work {
    jobs: u64,
    failed_jobs: u64,
    tasks: u64,
    trace: Option<Trace>,
}

impl Work {
    pub(super) fn of(model: &Model, trace: Trace, is_kept: bool) -> Self {
        let failed = trace.jobs.iter().filter(|job| job.failure.is_some() && !is_unfinished(model, job));
        Self {
            jobs: trace.jobs.len() as u64,
            failed_jobs: failed.count() as u64,
            tasks: trace.tasks.len() as u64,
            trace: is_kept.then_some(trace),
        }
    }
}

impl Status {
    /// Its spelling in `applications.csv`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::JobsFailed => "jobs_failed",
            Self::NotSubmitted => "not_submitted",
            Self::NeverStarted => "never_started",
            Self::NeverFinished => "never_finished",
        }
    }
}

impl ApplicationResult {
    /// From its submission to its end.
    pub fn duration(&self) -> Option<Ms> {
        Some(self.finish? - self.submit?)
    }

    /// Its time over its time alone.
    pub fn slowdown(&self) -> Option<f64> {
        Some(rounded(self.duration()? as f64 / self.alone.filter(|alone| *alone > 0)? as f64))
    }

    pub fn core_hours(&self) -> f64 {
        self.core_ms / usage::MS_PER_HOUR
    }

    /// `None` without a deadline. One that did not run to its end, or of which a job failed, has missed it.
    pub fn met_deadline(&self) -> Option<bool> {
        self.has_deadline.then(|| self.status == Status::Ok && self.finish <= self.deadline)
    }
}

impl SharedRun {
    pub(super) fn new(
        model: Arc<SharedModel>,
        trace: SharedTrace,
        mut work: IdVec<AppId, Work>,
        alone: &IdVec<AppId, Option<Ms>>,
    ) -> Self {
        let result = |(id, application): (AppId, &SharedApplication)| {
            let (life, Work { jobs, failed_jobs, tasks, trace }) =
                (&trace.applications[id], std::mem::take(&mut work[id]));
            let waited = |had_executors| {
                life.waits.iter().filter(|it| it.had_executors == had_executors).map(|it| it.to - it.from).sum()
            };
            ApplicationResult {
                name: application.name.clone(),
                queue: model.cluster.manager.queue_of(&application.submission),
                status: match life.ending {
                    Ending::Finished if failed_jobs == 0 => Status::Ok,
                    Ending::Finished => Status::JobsFailed,
                    Ending::NotSubmitted { .. } => Status::NotSubmitted,
                    _ if life.first_executor.is_none() => Status::NeverStarted,
                    _ => Status::NeverFinished,
                },
                why: None,
                submit: life.submit,
                finish: life.finish,
                wait: waited(false),
                short: waited(true),
                alone: alone[id],
                core_ms: 0.0,
                peak_cores: 0.0,
                cost: None,
                deadline: application
                    .due_at
                    .or(application.due_within.zip(life.submit).map(|(span, from)| from + span)),
                has_deadline: application.due_at.or(application.due_within).is_some(),
                jobs,
                failed_jobs,
                tasks,
                preempted: 0,
                trace,
            }
        };
        let applications = model.applications.entries().map(result).collect();
        let mut run = Self { model, trace, applications };
        let (steps, costs, whys) = (run.cores_by_application(), usage::costs(&run), causes::endings(&run));
        for container in &run.trace.containers {
            let result = &mut run.applications[container.application];
            result.core_ms += container.holds.cores() * (container.ended - container.granted) as f64;
            result.preempted += u64::from(container.how == ContainerEnd::Preempted);
        }
        for (id, why) in run.applications.ids().zip(whys) {
            let result = &mut run.applications[id];
            result.peak_cores = steps[id].iter().map(|(_, cores)| *cores).fold(0.0, f64::max);
            (result.cost, result.why) = (costs.as_ref().map(|costs| costs[id]), why);
        }
        run
    }

    /// From the first submission to the last end. `None` if no application ran to its end.
    pub fn makespan(&self) -> Option<Ms> {
        let first = self.applications.iter().filter_map(|application| application.submit).min()?;
        Some(self.applications.iter().filter_map(|application| application.finish).max()? - first)
    }
}
