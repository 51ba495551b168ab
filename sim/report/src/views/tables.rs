//! The tables of one run.

use std::cmp::Reverse;

use stagesim_engine::{JobId, StageId};
use stagesim_model::{Metric, Ms, RddId};
use stagesim_study::Figures;

use super::{column_title, failures, metric_cell};
use crate::Run;
use crate::document::{Cell, Table};
use crate::files::spelling;

/// More rows would slow the page, and no one would read them.
pub(super) const PAGE_ROWS: usize = 1000;

/// The `most` items with the greatest size, in their first order.
pub(super) fn largest<I: Ord + Copy>(ids: impl Iterator<Item = I>, most: usize, size: impl Fn(I) -> Ms) -> Vec<I> {
    let mut ids: Vec<I> = ids.collect();
    ids.sort_by_key(|id| Reverse(size(*id)));
    ids.truncate(most);
    ids.sort_unstable();
    ids
}

/// For a place beside the stage's id, which the names of an event log's RDDs start with.
pub(super) fn rdd_name(run: &Run, stage: StageId, rdd: RddId) -> &str {
    let name = &run.model.workload.rdds[rdd].name;
    run.log_stage_id(stage).and_then(|id| name.strip_prefix(&format!("stage {id}: "))).unwrap_or(name)
}

pub(super) fn stage_name(run: &Run, stage: StageId) -> &str {
    rdd_name(run, stage, run.trace.stages[stage].rdd)
}

pub(super) fn pools(run: &Run, metrics: &[Metric], most: usize) -> Table {
    let row = |name: &str, figures: &Figures| {
        let values = metrics.iter().map(|metric| metric_cell(*metric, figures.value(*metric)));
        [Cell::name(name), Cell::count(figures.jobs.into())].into_iter().chain(values).collect()
    };
    let pools = &run.metrics.pools;
    let busiest = largest(pools.keys(), most, |name| pools[name].work.busy_core_ms as Ms);
    let header = ["Pool".into(), "Jobs".into()].into_iter().chain(metrics.iter().copied().map(column_title));
    let each = busiest.into_iter().filter(|_| pools.len() > 1).map(|name| row(name, &pools[name]));
    let mut table = Table::new(header, each);
    if pools.len() > 1 {
        table = table.part_of(pools.len(), "the busiest pools", "pools.csv");
    }
    table.rows.push(row("(all)", &run.metrics.overall));
    let mut table = table.without_blank_columns();
    let meanings = [
        (Metric::Slowdown, "Slowdown is a job's time divided by its time on an idle cluster."),
        (Metric::CoreHours, "Only the total's core-hours count idle cores."),
    ];
    let is_shown = |metric: Metric| {
        table.header.contains(&column_title(metric)) && (metric != Metric::CoreHours || pools.len() > 1)
    };
    let meanings = meanings.into_iter().filter(|(metric, _)| is_shown(*metric)).map(|(_, words)| words.to_owned());
    let notes = Vec::from_iter(table.note.iter().cloned().chain(meanings));
    table.note = (!notes.is_empty()).then(|| notes.join(" "));
    table
}

pub(super) fn job_outcome(run: &Run, id: JobId) -> &'static str {
    match run.trace.jobs[id].failure {
        _ if run.recorded_job(id).is_some_and(|job| job.unfinished) => "never ended in the log",
        _ if run.job(id).endless => "ran until the others had ended",
        Some(_) => "failed",
        None if run.metrics.jobs[id].missed_deadline == Some(true) => "missed its deadline",
        None => "success",
    }
}

pub(super) fn jobs(run: &Run, most: usize) -> Table {
    let jobs = &run.metrics.jobs;
    let rows = largest(jobs.ids(), most, |id| jobs[id].duration()).into_iter().map(|id| {
        let (job, spec) = (&jobs[id], run.job(id));
        let recorded = run.recorded_job(id);
        let outcome = match (job_outcome(run, id), failures::reason(run, id)) {
            ("failed", Some(reason)) => format!("failed: {reason}"),
            (outcome, _) => outcome.into(),
        };
        vec![
            Cell::id(run.shown_job_id(id)),
            Cell::name(run.shown_job_name(id)),
            Cell::name(spec.pool()),
            Cell::duration(job.submit - run.metrics.start),
            Cell::duration(job.duration()),
            recorded.map_or(Cell::blank(), |job| Cell::duration(job.finish.saturating_sub(job.submit))),
            metric_cell(Metric::Slowdown, job.slowdown()),
            Cell::count(job.work.attempts),
            Cell::words(run.causes[id].ranked().first().map_or("", |(cause, _)| cause.words())),
            Cell::words(outcome),
            Cell::words(failures::recorded_reason(run, id).unwrap_or_default()),
        ]
    });
    let header =
        "Job,Name,Pool,Submitted,Time,Recorded,Slowdown,Tasks,Mostly spent,Outcome,Failure in the log".split(',');
    Table::new(header, rows).part_of(jobs.len(), "the longest jobs", "The jobs.csv of a run").without_blank_columns()
}

pub(super) fn stages(run: &Run, most: usize) -> Table {
    let (sets, figures) = (&run.trace.task_sets, run.metrics.stages(&run.trace));
    let time = |id| sets[id].finished.saturating_sub(sets[id].submitted);
    let rows = largest(sets.ids(), most, time).into_iter().map(|id| {
        let (set, figures) = (&sets[id], &figures[id]);
        vec![
            Cell::id(run.shown_stage_id(set.stage)),
            Cell::id(set.attempt).unless_zero(),
            Cell::name(stage_name(run, set.stage)),
            Cell::id(run.shown_job_id(set.job)),
            Cell::count(set.tasks.into()),
            Cell::duration(set.submitted - run.metrics.start),
            Cell::duration(time(id)),
            figures.median_task.map_or(Cell::blank(), Cell::duration),
            figures.longest_task.map_or(Cell::blank(), Cell::duration),
            Cell::count(figures.work.unsuccessful).unless_zero(),
            Cell::words(spelling::stage_outcome(set)),
        ]
    });
    let header = "Stage,Retry,Name,Job,Tasks,Submitted,Time,Median task,Longest task,Unsuccessful,Outcome".split(',');
    Table::new(header, rows)
        .part_of(sets.len(), "the longest stages", "The stages.csv of a run")
        .without_blank_columns()
}

pub(super) fn executors(run: &Run) -> Table {
    let (executors, figures) = (&run.trace.executors, run.metrics.executors(&run.trace));
    let since_start = |time: Ms| Cell::duration(time.saturating_sub(run.metrics.start));
    let rows = executors.iter().zip(&figures).take(PAGE_ROWS).map(|(executor, figures)| {
        vec![
            Cell::name(&executor.name),
            Cell::name(&run.model.cluster.hosts[executor.host].name),
            Cell::count(executor.cores.into()),
            since_start(executor.joined).unless_zero(),
            executor.left.map_or(Cell::blank(), |(time, _)| since_start(time)),
            Cell::words(spelling::departure(executor)),
            Cell::count(figures.work.attempts),
            Cell::count(figures.work.unsuccessful).unless_zero(),
            metric_cell(Metric::Utilization, figures.utilization),
        ]
    });
    let header = ["Executor", "Host", "Cores", "Joined", "Left", "How", "Tasks", "Unsuccessful", "Utilization"];
    let table = Table::new(header, rows).part_of(executors.len(), "the first to join", "The executors.csv of a run");
    table.without_blank_columns()
}
