//! A simulated run, with the figures, critical paths and causes that the study finds.

use std::collections::BTreeMap;

use stagesim_engine::{JobId, TaskId, TaskSetId};
use stagesim_model::{Id, IdVec, Metric};
use stagesim_study::{Cause, Causes, JobExplanation, causes_headline, critical_paths, explain_jobs, query_path};

use super::{attempts, cluster, name, outlines};
use crate::document::Block;
use crate::exhibit::Exhibit;
use crate::files::spelling;
use crate::records::{Columns, Records};
use crate::schedule::Schedule;
use crate::views::{causes, failures, queries, tables};
use crate::{Run, text};

/// Finding whom a job waited for looks at every other job, so only the longest get it: this many pairs of jobs.
const MOST_PAIRS: usize = 4_000_000;
const MOST_BEHIND: usize = 8;

pub(in crate::views) struct Simulated<'a> {
    pub run: &'a Run,
    pub schedule: &'a Schedule<'a>,
    /// Whether the page has other runs, so that its tables must say whose they are.
    pub has_rivals: bool,
}

fn with_causes<'a, Row>(columns: Columns<'a, Row>, of: fn(&Row) -> &Causes) {
    Cause::ALL.into_iter().fold(columns, |columns, cause| columns.number(cause.name(), |row| of(row)[cause]));
}

impl Simulated<'_> {
    /// The row of each task set of the first `jobs` jobs.
    fn stage_rows(&self, jobs: usize) -> IdVec<TaskSetId, Option<usize>> {
        let mut rows = 0..;
        self.run.trace.task_sets.iter().map(|set| (set.job.index() < jobs).then(|| rows.next()).flatten()).collect()
    }

    fn add_jobs(&self, records: &mut Records, ids: &[JobId]) {
        let Self { run, schedule, .. } = self;
        let (figures, paths) = (&run.metrics.jobs, critical_paths(&run.model, &run.trace, ids));
        let longest =
            tables::largest(ids.iter().copied(), MOST_PAIRS / figures.len().max(1), |id| figures[id].duration());
        let explained = explain_jobs(&run.model, &run.trace, &longest);
        let explained: BTreeMap<JobId, &JobExplanation> = explained.iter().map(|it| (it.job, it)).collect();
        let behind = |id: &JobId| {
            let all = explained.get(id).into_iter().flat_map(|job| &job.behind_jobs);
            all.filter(|(other, _)| other.index() < ids.len()).take(MOST_BEHIND)
        };
        let outlines = outlines::Outlines::new(run, ids, &longest);
        let logged = |id: &JobId| run.recorded_job(*id);
        records
            .table("jobs", ids)
            .number("id", |id| run.shown_job_id(*id))
            .number("spec", |id| figures[*id].spec.0)
            .words("name", |id| name(run.shown_job_name(*id)))
            .number("pool", |id| schedule.pool_of[figures[*id].spec])
            .words("user", |id| name(logged(id).and_then(|job| job.labels.user.as_deref()).unwrap_or("")))
            .number("submit", |id| figures[*id].submit)
            .number("time", |id| figures[*id].duration())
            .optional("recorded", |id| logged(id).map(|job| job.finish.saturating_sub(job.submit)))
            .optional("slowdown", |id| figures[*id].slowdown().map(|factor| (factor * 100.0).round() as i64))
            .number("tasks", |id| figures[*id].work.attempts)
            .optional("cause", |id| run.causes[*id].ranked().first().map(|(cause, _)| *cause as u8))
            .words("outcome", |id| tables::job_outcome(run, *id))
            .words("failure", |id| failures::reason(run, *id).unwrap_or_default())
            .words("logged", |id| text::clipped(logged(id).and_then(|job| job.failure.as_deref()).unwrap_or(""), 300))
            .words("headline", |id| explained.get(id).map_or(String::new(), |job| text::clipped(&job.headline, 900)))
            .words("plan", |id| outlines.headline(*id))
            .number("steps", |id| paths[*id].len())
            .number("behind", |id| behind(id).count())
            .number("nodes", |id| outlines.size(*id));

        let (rows, steps) = (self.stage_rows(ids.len()), Vec::from_iter(paths.iter().flatten()));
        let columns = records
            .table("steps", &steps)
            .optional("stage", |step| rows[step.task_set?])
            .optional("task", |step| step.task.map(|task| task.0));
        with_causes(columns, |step| &step.causes);
        let behind = Vec::from_iter(ids.iter().flat_map(behind));
        records.table("behind", &behind).number("job", |(job, _)| job.0).number("time", |(_, ms)| *ms);
        outlines.add_to(records);
    }

    fn add_stages(&self, records: &mut Records, jobs: usize) {
        let (run, trace) = (self.run, &self.run.trace);
        let figures = run.metrics.stages(trace);
        let sets = Vec::from_iter(trace.task_sets.iter().zip(&figures).filter(|(set, _)| set.job.index() < jobs));
        records
            .table("stages", &sets)
            .number("id", |(set, _)| run.shown_stage_id(set.stage))
            .number("attempt", |(set, _)| set.attempt)
            .number("rdd", |(set, _)| trace.stages[set.stage].rdd.0)
            .number("job", |(set, _)| set.job.0)
            .words("name", |(set, _)| name(tables::stage_name(run, set.stage)))
            .number("tasks", |(set, _)| set.tasks)
            .number("submit", |(set, _)| set.submitted)
            .number("time", |(set, _)| set.finished.saturating_sub(set.submitted))
            .optional("median", |(_, figures)| figures.median_task)
            .optional("longest", |(_, figures)| figures.longest_task)
            .number("unsuccessful", |(_, figures)| figures.work.unsuccessful)
            .words("outcome", |(set, _)| spelling::stage_outcome(set))
            .words("logged", |(set, _)| {
                let logged = run.model.log_stage(trace.stages[set.stage].rdd);
                text::clipped(logged.and_then(|stage| stage.task_failure.as_deref()).unwrap_or(""), 300)
            });
    }

    fn add_queries(&self, records: &mut Records, jobs: usize) {
        let run = self.run;
        let is_carried = |job: &&JobId| job.index() < jobs;
        let queries = run.metrics.query_pairs(&run.model).take(super::most_queries(jobs, self));
        let queries =
            queries.map(|(log, own)| (log, own, query_path(&run.model, &run.trace, own, |job| run.causes[job])));
        let queries = Vec::from_iter(queries);
        records
            .table("queries", &queries)
            .number("id", |(log, ..)| log.id)
            .words("user", |(log, ..)| name(log.user.as_deref().unwrap_or("")))
            .words("name", |(log, ..)| text::clipped(log.description.as_deref().unwrap_or(""), 200))
            .number("submit", |(_, own, _)| own.submit)
            .number("time", |(_, own, _)| own.duration())
            .number("recorded", |(log, ..)| log.duration())
            .words("outcome", |(log, own, _)| super::query_outcome(log.unfinished, own.failed))
            .number("members", |(_, own, _)| own.jobs.iter().filter(is_carried).count())
            .number("steps", |(.., path)| path.len());
        let members = Vec::from_iter(queries.iter().flat_map(|(_, own, _)| &own.jobs).filter(is_carried));
        records.table("members", &members).number("job", |job| job.0);
        let steps = Vec::from_iter(queries.iter().flat_map(|(.., path)| path));
        let columns = records
            .table("querySteps", &steps)
            .optional("job", |step| step.job.as_ref().filter(is_carried).map(|job| job.0))
            .number("from", |step| step.from);
        with_causes(columns, |step| &step.causes);
    }
}

impl Exhibit for Simulated<'_> {
    fn schedule(&self) -> &Schedule<'_> {
        self.schedule
    }

    fn job_count(&self) -> usize {
        self.run.trace.jobs.len()
    }

    fn tables(&self, jobs: usize) -> Records {
        let mut records = cluster(self.schedule, self.job_count());
        self.add_jobs(&mut records, &Vec::from_iter(self.run.trace.jobs.ids().take(jobs)));
        self.add_stages(&mut records, jobs);
        self.add_queries(&mut records, jobs);
        records
    }

    fn tasks(&self, jobs: usize, most: usize) -> Records {
        let (trace, stage_rows) = (&self.run.trace, self.stage_rows(jobs));
        let task = |row: &usize| &trace.tasks[TaskId(*row as u32)];
        let stage = |row: &usize| stage_rows[task(row).task_set];
        let rows = Vec::from_iter((0..trace.tasks.len()).filter(|row| stage(row).is_some()).take(most));
        let mut records = Records::default();
        attempts(&mut records, self.schedule, &rows)
            .number("id", |row| *row)
            .optional("stage", stage)
            .number("attempt", |row| trace.task_sets[task(row).task_set].attempt)
            .number("partition", |row| task(row).partition);
        records
    }

    fn parts(&self) -> Vec<(&'static str, Vec<Block<'static>>)> {
        let (run, counted) = (self.run, self.run.counted_causes());
        let which = self.has_rivals.then(|| format!("Of the run “{}”, at seed {}.", run.label, run.model.seed));
        [
            ("causes", Some(causes_headline(&counted)), causes::table(&counted.into_iter().sum())),
            ("pools", None, tables::pools(run, &Metric::ALL, tables::PAGE_ROWS)),
            ("query-times", None, queries::times(run, tables::PAGE_ROWS)),
            ("executors", None, tables::executors(run)),
        ]
        .into_iter()
        .filter(|(.., table)| !table.rows.is_empty())
        .map(|(id, lead, mut table)| {
            let notes = Vec::from_iter(which.iter().cloned().chain(table.note));
            table.note = (!notes.is_empty()).then(|| notes.join(" "));
            (id, lead.map(Block::Text).into_iter().chain([Block::Table(table)]).collect())
        })
        .collect()
    }
}
