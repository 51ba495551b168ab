//! What the log recorded, on the simulation's clock.

use stagesim_model::{Application, IdVec, JobIndex, Ms, RecordedExecutor, RecordedJob, RecordedTask, Recording};

use super::executors::Life;
use super::jobs::Job;
use super::step::Steps;
use crate::facts::{ExecutorNo, Facts};

pub(super) fn of(
    facts: &Facts,
    jobs: &IdVec<JobIndex, Job>,
    steps: &Steps,
    lives: &IdVec<ExecutorNo, Option<Life>>,
    zero: Ms,
) -> Recording {
    let since = |time: Ms| time.saturating_sub(zero);
    let mut executors = Vec::new();
    let mut positions: IdVec<ExecutorNo, u32> = IdVec::new();
    for (executor, life) in facts.executors.iter().zip(lives) {
        positions.push(executors.len() as u32);
        executors.extend(life.map(|life| RecordedExecutor {
            id: executor.id.clone(),
            cores: life.cores,
            joined: since(executor.added.unwrap_or(life.joins)),
            early: zero.saturating_sub(executor.added.unwrap_or(life.joins)),
            left: executor.removed.map(|removed| since(removed.max(executor.added.unwrap_or(life.joins)))),
        }));
    }
    let mut tasks = Vec::with_capacity(steps.iter().map(|step| step.runs.len()).sum());
    for step in steps {
        tasks.extend(step.runs.iter().map(|run| RecordedTask {
            job: step.job,
            executor: positions[run.executor],
            launch: since(run.launch),
            finish: since(run.finish),
            locality: run.locality,
            speculative: run.speculative,
            succeeded: run.succeeded(),
        }));
    }
    Recording {
        application: Application { spark_version: facts.version.clone().unwrap_or_default(), ..Application::default() },
        stages: Vec::new(),
        jobs: jobs
            .iter()
            .map(|job| RecordedJob {
                id: job.id,
                submit: since(job.submit),
                finish: since(job.end),
                failure: job.failed.then(String::new),
                unfinished: false,
            })
            .collect(),
        executors,
        tasks,
    }
}
