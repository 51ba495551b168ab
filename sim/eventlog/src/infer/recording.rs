//! What the log recorded, on the simulation's clock.

use stagesim_model::{
    Application, IdVec, JobIndex, Master, Ms, RecordedExecutor, RecordedJob, RecordedStage, RecordedTask, Recording,
    StageRun, limits,
};

use super::executors::Lives;
use super::jobs::Job;
use super::queries;
use super::stage::{PerStage, Stage};
use super::stats::median;
use super::workload::StageRdds;
use crate::conf::MASTER;
use crate::facts::{ExecutorNo, Facts};

/// `zero` is the first job's submission and `end` the last one's end.
pub(super) fn of(
    facts: &Facts,
    jobs: &IdVec<JobIndex, Job>,
    (stages, rdds): (&PerStage<Stage>, &PerStage<StageRdds>),
    lives: &Lives,
    (zero, end): (Ms, Ms),
    dynamic: bool,
) -> Recording {
    let since = |time: Ms| time.saturating_sub(zero);
    let (mut executors, mut hosts) = (Vec::new(), Vec::new());
    let mut positions: IdVec<ExecutorNo, u32> = IdVec::new();
    for (executor, life) in facts.executors.iter().zip(lives) {
        positions.push(executors.len() as u32);
        hosts.extend(life.map(|_| executor.host.clone()));
        executors.extend(life.map(|life| {
            let added = executor.added.unwrap_or(life.joins.max(facts.application_started.unwrap_or(zero)));
            RecordedExecutor {
                id: executor.id.clone(),
                cores: life.cores,
                joined: since(added),
                early: zero.min(executor.removed.unwrap_or(zero)).saturating_sub(added),
                left: executor.removed.map(|removed| since(removed.max(added))),
            }
        }));
    }
    let mut tasks = Vec::with_capacity(stages.iter().map(|stage| stage.attempts.len()).sum());
    for (stage, position) in stages.iter().zip(0..) {
        tasks.extend(stage.attempts.iter().map(|attempt| RecordedTask {
            id: attempt.id,
            job: stage.job,
            stage: position,
            stage_attempt: attempt.stage_attempt,
            partition: attempt.partition,
            executor: positions[attempt.executor],
            launch: since(attempt.launch),
            finish: since(attempt.finish),
            locality: attempt.locality,
            speculative: attempt.speculative,
            end: attempt.end,
        }));
    }
    let job = |job: &Job| RecordedJob {
        id: job.id,
        submit: since(job.stamped),
        finish: since(job.end.max(job.stamped)),
        failure: job.failure.clone(),
        unfinished: job.unfinished,
        labels: queries::labels(facts, job),
    };
    let stage = |(stage, rdds): (&Stage, &StageRdds)| {
        let commonest = stage.logged.task_failures.iter().max_by_key(|(_, count)| **count);
        let task_failure = commonest.map(|(reason, _)| reason.clone()).filter(|reason| !reason.is_empty());
        RecordedStage { id: stage.id.0, rdd: rdds.last, task_failure, run: stage_run(stage, zero) }
    };
    let application = Application {
        name: facts.name.clone(),
        spark_version: facts.version.clone().unwrap_or_default(),
        master: master(facts),
        dynamic,
        before_jobs: facts.application_started.map_or(0, |start| zero.saturating_sub(start)),
        after_jobs: facts.application_ended.unwrap_or(facts.last_event).saturating_sub(end),
        thrift_server: facts.is_thrift_server,
        footprint: crate::usage::footprint(facts),
    };
    Recording {
        application,
        jobs: jobs.iter().map(job).collect(),
        stages: stages.iter().zip(rdds).map(stage).collect(),
        executors,
        queries: queries::recorded(facts, jobs, zero),
        tasks,
        hosts,
    }
}

fn stage_run(stage: &Stage, zero: Ms) -> Option<StageRun> {
    let (finish, times) = (stage.completed?, stage.successes().map(|attempt| attempt.finish - attempt.launch));
    let (mut idle, mut covered) = (0, stage.submitted);
    for attempt in &stage.attempts {
        idle += attempt.launch.min(finish).saturating_sub(covered);
        covered = covered.max(attempt.finish);
    }
    Some(StageRun {
        job: stage.job.0,
        shape: stage.logged.shape,
        submit: stage.submitted.saturating_sub(zero),
        finish: finish.max(stage.submitted).saturating_sub(zero),
        idle,
        tasks: stage.partitions,
        task_time: times.clone().fold(0, Ms::saturating_add).min(limits::TIME),
        median_task: median(times.clone())?,
        longest_task: times.max()?,
        records: stage.total(|attempt| attempt.metrics.records()).min(limits::BYTES),
        bytes: stage.total(|attempt| attempt.metrics.bytes()).min(limits::BYTES),
        spilled_bytes: stage.total(|attempt| attempt.metrics.spilled_bytes).min(limits::BYTES),
    })
}

pub(crate) fn master(facts: &Facts) -> Master {
    const PREFIXES: [(&str, Master); 6] = [
        ("local-cluster", Master::Standalone),
        ("local", Master::Local),
        ("spark://", Master::Standalone),
        ("yarn", Master::Yarn),
        ("k8s://", Master::Kubernetes),
        ("mesos://", Master::Mesos),
    ];
    let url = facts.property(MASTER).unwrap_or("");
    match PREFIXES.into_iter().find(|(prefix, _)| url.starts_with(prefix)) {
        _ if facts.is_databricks => Master::Databricks,
        Some((_, master)) => master,
        // The master can be redacted, but only local mode runs tasks in the driver.
        None if facts.executors.iter().any(|executor| executor.id == "driver") => Master::Local,
        None => Master::Unknown,
    }
}
