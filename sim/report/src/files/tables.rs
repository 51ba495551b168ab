//! The CSV files of a run, but for `tasks.csv`.

use std::collections::BTreeMap;
use std::io;

use stagesim_engine::StageId;
use stagesim_model::Pool;
use stagesim_study::{Figures, Work, failure_words};

use super::rows::{Field, Rows, Sheet, fields};
use super::spelling;
use crate::Run;

const NO_NUMBER: Option<u64> = None;
const WORK: [&str; 4] = ["attempts", "unsuccessful_attempts", "speculative_attempts", "busy_core_ms"];

/// The ids in the Spark UI.
pub(super) const LOG_IDS: [&str; 2] = ["log_job_id", "log_stage_id"];

/// Columns, or their cells, that only the run of an event log has.
pub(super) fn for_log<T>(run: &Run, cells: impl IntoIterator<Item = T>) -> impl Iterator<Item = T> {
    run.model.recording.is_some().then_some(cells).into_iter().flatten()
}

fn work<'a>(work: &Work) -> [Field<'a>; 4] {
    fields![work.attempts, work.unsuccessful, work.speculative, work.busy_core_ms]
}

pub(crate) fn jobs(run: &Run, out: impl Sheet) -> io::Result<()> {
    const OWN: &str =
        "job_id,name,pool,submit_ms,finish_ms,outcome,duration_ms,alone_ms,slowdown,missed_deadline,failure";
    const RECORDED: &str = "recorded_job_id,recorded_submit_ms,recorded_finish_ms,log_job_id,recorded_failure";
    let mut rows = Rows::with_header(out, OWN.split(',').chain(WORK).chain(for_log(run, RECORDED.split(','))))?;
    for (id, job) in run.trace.jobs.entries() {
        let (spec, figures) = (run.job(id), &run.metrics.jobs[id]);
        let failure = job.failure.map(|failure| failure_words(&run.model, &run.trace, failure));
        let start = fields![id.0, &spec.name, spec.pool(), job.submit, job.finish, spelling::job_outcome(job)];
        let times =
            fields![figures.duration(), figures.alone, figures.slowdown(), figures.missed_deadline, failure.as_ref()];
        let recorded =
            run.recorded_job(id).map(|job| fields![job.id, job.submit, job.finish, job.id, job.failure.as_ref()]);
        rows.push(start.into_iter().chain(times).chain(work(&figures.work)).chain(recorded.into_iter().flatten()))?;
    }
    rows.finish()
}

pub(crate) fn stages(run: &Run, out: impl Sheet) -> io::Result<()> {
    const OWN: &str = "stage_id,stage_attempt,job_id,name,kind,parents,tasks,submit_ms,first_launch_ms,finish_ms,outcome,\
                       median_task_ms,max_task_ms";
    let (trace, figures) = (&run.trace, run.metrics.stages(&run.trace));
    let attempts = trace.task_sets_by_stage();

    let mut rows = Rows::with_header(out, OWN.split(',').chain(WORK).chain(for_log(run, LOG_IDS)))?;
    for (id, stage) in trace.stages.entries() {
        let kind = if stage.shuffle.is_some() { "shuffle_map" } else { "result" };
        let parents = stage.parents.iter().map(StageId::to_string).collect::<Vec<_>>().join(" ");
        let what = || fields![run.stage_name(id), kind, &parents];
        let log_ids = |job| for_log(run, fields![run.log_job_id(job), run.log_stage_id(id)]);
        for &attempt in &attempts[id] {
            let (set, figures) = (&trace.task_sets[attempt], &figures[attempt]);
            let times = fields![set.tasks, set.submitted, figures.first_launch, set.finished];
            let end = fields![spelling::stage_outcome(set), figures.median_task, figures.longest_task];
            let start = fields![id.0, set.attempt, set.job.0].into_iter().chain(what());
            rows.push(start.chain(times).chain(end).chain(work(&figures.work)).chain(log_ids(set.job)))?;
        }
        if attempts[id].is_empty() {
            let outcome = if trace.jobs[stage.first_job].failure.is_some() { "not_run" } else { "skipped" };
            let start = fields![id.0, NO_NUMBER, stage.first_job.0].into_iter().chain(what());
            let end = fields![0u32, NO_NUMBER, NO_NUMBER, NO_NUMBER, outcome, NO_NUMBER, NO_NUMBER];
            rows.push(start.chain(end).chain(work(&Work::default())).chain(log_ids(stage.first_job)))?;
        }
    }
    rows.finish()
}

pub(crate) fn pools(run: &Run, out: impl Sheet) -> io::Result<()> {
    let header = "pool,parent,mode,weight,min_share".split(',').chain(Figures::columns());
    let mut rows = Rows::with_header(out, header)?;
    let declared: BTreeMap<&str, &Pool> = run.model.pools.iter().map(|pool| (pool.name.as_str(), pool)).collect();
    for (name, figures) in &run.metrics.pools {
        let settings = match declared.get(name.as_str()) {
            Some(pool) => fields![name, pool.parent.as_ref(), &pool.mode, pool.weight, pool.min_share],
            None => fields![name, "", "", NO_NUMBER, NO_NUMBER],
        };
        rows.push(settings.into_iter().chain(figures.cells().map(Field::from)))?;
    }
    rows.finish()
}

pub(crate) fn executors(run: &Run, out: impl Sheet) -> io::Result<()> {
    const OWN: &str = "executor,joined_ms,left_ms,departure,host,rack,cores,utilization";
    let cluster = &run.model.cluster;
    let mut rows = Rows::with_header(out, OWN.split(',').chain(WORK))?;
    for (executor, figures) in run.trace.executors.iter().zip(&run.metrics.executors(&run.trace)) {
        let (host, left) = (&cluster.hosts[executor.host], executor.left.map(|(time, _)| time));
        let stay = fields![&executor.name, executor.joined, left, spelling::departure(executor)];
        let size = fields![&host.name, host.rack.map(|rack| &cluster.racks[rack]), executor.cores, figures.utilization];
        rows.push(stay.into_iter().chain(size).chain(work(&figures.work)))?;
    }
    rows.finish()
}

pub(crate) fn causes(run: &Run, out: impl Sheet) -> io::Result<()> {
    let mut rows = Rows::with_header(out, ["job_id", "cause", "ms"].into_iter().chain(for_log(run, ["log_job_id"])))?;
    for (job, causes) in run.causes.entries() {
        for (cause, ms) in causes.entries() {
            rows.push(fields![job.0, cause.name(), ms].into_iter().chain(for_log(run, fields![run.log_job_id(job)])))?;
        }
    }
    rows.finish()
}
