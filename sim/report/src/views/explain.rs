//! The report of `explain`.

use stagesim_engine::{Decline, JobId};
use stagesim_model::Problem;
use stagesim_model::units::show_duration;
use stagesim_session::ExplainResult;
use stagesim_study::{Activity, Causes, Explanation, JobExplanation, Running, TaskExplanation};

use super::failures::Failures;
use super::gallery::Gallery;
use super::replay::ReplayWords;
use super::{Printable, causes, tables};
use crate::document::{Block, Cell, Document, Section, Table};
use crate::files::summary::Summary;
use crate::output::RUN_TABLES;
use crate::{Output, Run, files, terminal};

/// Of a critical path, and of the offers that a task declined.
const MOST_ROWS: usize = 30;

/// "3 s queued behind other jobs, 1 s running tasks". Small causes are left out, to keep the row short.
pub(super) fn in_brief(causes: &Causes) -> Cell {
    const LEAST_SHARE: f64 = 0.02;
    let main = causes.ranked().into_iter().filter(|(cause, _)| causes.share(*cause) >= LEAST_SHARE).take(3);
    let parts = main.map(|(cause, ms)| format!("{} {}", show_duration(ms), cause.words()));
    Cell::words(parts.collect::<Vec<_>>().join(", "))
}

fn answer(ExplainResult { origin, run, explanation }: &ExplainResult) -> Vec<String> {
    let mut answer = Failures::of(origin, run).sentences();
    let is_focused = explanation.query.is_some()
        || explanation.task.is_some()
        || (explanation.jobs.len() == 1 && run.trace.jobs.len() > 1);
    // One job's own headline says whether it failed.
    answer.insert(if is_focused { 0 } else { answer.len() }, explanation.headline.clone());
    answer.extend(origin.replay.as_ref().map(ReplayWords::trust));
    answer.extend(explanation.task.iter().flat_map(|task| task.details.clone()));
    answer.extend(origin.replay.as_ref().and_then(ReplayWords::application));
    answer.extend(super::not_in_spark(&stagesim_study::modes_not_in_spark(&run.model)));
    answer
}

/// Its id, name and pool.
pub(super) fn job_cells(run: &Run, id: JobId) -> Vec<Cell> {
    vec![Cell::link("job", run.shown_job_id(id)), Cell::name(run.shown_job_name(id)), Cell::name(run.job(id).pool())]
}

fn slowest_jobs<'a>(run: &Run, jobs: &[JobExplanation]) -> Section<'a> {
    let rows = jobs
        .iter()
        .map(|job| [job_cells(run, job.job), vec![Cell::duration(job.causes.total()), in_brief(&job.causes)]].concat());
    let mut table = Table::new(["Job", "Name", "Pool", "Time", "Mostly spent"], rows);
    table.note = Some("For one job's critical path, add --job ID.".into());
    Section::new("Slowest jobs", [Block::Table(table)])
}

fn critical_path<'a>(run: &Run, job: &JobExplanation) -> Section<'a> {
    let (path, start) = (&job.path, run.trace.jobs[job.job].submit);
    let longest = tables::largest(0..path.len(), MOST_ROWS, |index| path[index].to - path[index].from);
    let rows = longest.into_iter().map(|index| {
        let step = &path[index];
        let stage = step.task_set.map(|set| run.trace.task_sets[set].stage);
        vec![
            Cell::duration(step.from.saturating_sub(start)),
            Cell::duration(step.to - step.from),
            stage.map_or(Cell::blank(), |stage| Cell::link("stage", run.shown_stage_id(stage).into())),
            Cell::name(stage.map_or("", |stage| tables::stage_name(run, stage))),
            step.task.map_or(Cell::blank(), |task| Cell::link("task", task.0.into())),
            in_brief(&step.causes),
        ]
    });
    let table = Table::new(["From", "Time", "Stage", "Name", "Last task", "Mostly spent"], rows);
    let title = format!("Critical path of job {}", crate::text::name(&run.job_label(job.job)));
    let mut table = table.part_of(path.len(), "the longest steps", "--json");
    if run.model.recording.is_some() {
        let ids = "These task ids are the simulation's, not the Spark UI's. Use them with --task.";
        table.note = Some(table.note.map_or(ids.into(), |note| format!("{note} {ids}")));
    }
    Section::new(title, [Block::Table(table)])
}

fn behind<'a>(run: &Run, job: &JobExplanation) -> Section<'a> {
    let rows =
        job.behind_jobs.iter().take(8).map(|(other, ms)| [job_cells(run, *other), vec![Cell::duration(*ms)]].concat());
    let table =
        Table::new(["Job", "Name", "Pool", "Time"], rows).part_of(job.behind_jobs.len(), "the largest", "--json");
    Section::new("Queued behind", [Block::Table(table)])
}

fn declines<'a>(run: &Run, task: &TaskExplanation) -> Section<'a> {
    let (offers, trace) = (&task.declines, &run.trace);
    let is_shown = |index: &usize| *index < MOST_ROWS / 2 || index + MOST_ROWS / 2 >= offers.len();
    let rows = (0..offers.len()).filter(is_shown).map(|index| {
        let Decline { time, executor, allowed, waited, wait, .. } = offers[index];
        let (executor, timer) =
            (&trace.executors[executor], format!("{} of {}", show_duration(waited), show_duration(wait)));
        vec![
            Cell::count(time),
            Cell::name(&executor.name),
            Cell::name(&run.model.cluster.hosts[executor.host].name),
            Cell::words(allowed.name()),
            Cell::figure(timer, waited as f64),
        ]
    });
    let table = Table::new(["At (ms)", "Executor", "Host", "Holding out for", "Timer"], rows);
    Section::new("Offers declined", [Block::Table(table.part_of(offers.len(), "the first and the last", "--json"))])
}

/// Empty if tasks did nothing but their own work.
fn running<'a>(running: Option<Running>) -> Section<'a> {
    let table =
        running.filter(|running| running.all_tasks[Activity::Compute] < running.all_tasks.total()).map(|running| {
            let Running { on_path, all_tasks, is_recorded } = running;
            let mut activities: Vec<_> =
                Activity::ALL.into_iter().filter(|activity| all_tasks[*activity] > 0).collect();
            activities.sort_by_key(|activity| std::cmp::Reverse(all_tasks[*activity]));
            let rows = activities.into_iter().map(|activity| {
                vec![
                    Cell::words(activity.words()),
                    Cell::duration(on_path[activity]),
                    Cell::duration(all_tasks[activity]),
                    Cell::percent(all_tasks.share(activity)),
                ]
            });
            let mut table = Table::new(["Spent", "On the critical path", "In all tasks", "Share"], rows);
            table.note = is_recorded.then(|| {
                "The log records garbage collection and waits for shuffle data. The other parts are estimates.".into()
            });
            Block::Table(table)
        });
    Section::new("What running tasks did", table)
}

/// A finding with several cures is told once.
fn advice<'a>(explanation: &Explanation) -> Section<'a> {
    let mut findings: Vec<&str> = Vec::new();
    for advice in &explanation.advice {
        if !findings.contains(&advice.finding.as_str()) {
            findings.push(&advice.finding);
        }
    }
    let pieces = findings.into_iter().zip(1..).flat_map(|(finding, number)| {
        let cures = explanation.advice.iter().filter(move |advice| advice.finding == finding);
        [format!("{number}. {finding}")].into_iter().chain(cures.map(|advice| format!("   {}", advice.remedy)))
    });
    Section::new("Advice", pieces.chain(explanation.no_advice.clone()).map(Block::Text))
}

/// Writes the run's tables, and a page that opens with the explanation. Returns the names of the files.
pub fn write_explanation(result: &ExplainResult, mut output: Output) -> Result<Vec<String>, Problem> {
    let ExplainResult { origin, run, .. } = result;
    output.folder.write(RUN_TABLES[0], |sink| files::tasks::write(run, sink))?;
    super::run::write_tables(run, &mut output.folder)?;
    if output.is_illustrated() {
        let (runs, replay) = (std::slice::from_ref(run), origin.replay.as_ref());
        let job =
            result.explanation.jobs.iter().max_by_key(|job| job.causes.total()).map(|it| run.shown_job_id(it.job));
        Gallery { opening: document(result), plots: Vec::new(), tables: Vec::new(), runs, replay }
            .write_about(&mut output, job)?;
    }
    output.commit(&Summary::new("explain", answer(result), result, None))
}

fn document<'a>(result: &ExplainResult) -> Document<'a> {
    let ExplainResult { origin, run, explanation: Explanation { causes, jobs, task, query, .. } } = result;
    let spent = |title: &str, causes| Section::new(title, [Block::Table(causes::table(causes))]);
    let mut sections = match (task, jobs.as_slice()) {
        _ if let Some(query) = query => [spent("Where its time went", causes)]
            .into_iter()
            .chain(super::queries::walk(run, query, MOST_ROWS))
            .collect(),
        (Some(task), _) => vec![spent("Where its time went", &task.causes), declines(run, task)],
        (None, [job]) => vec![spent("Where its time went", causes), critical_path(run, job), behind(run, job)],
        (None, _) => vec![spent("Where the time went, summed over jobs", causes), slowest_jobs(run, jobs)],
    };
    sections.insert(1, running(result.explanation.running.filter(|_| task.is_none())));
    sections.push(advice(&result.explanation));
    let times = (!Failures::of(origin, run).are_predicted()).then(|| run.times());
    sections.extend(origin.replay.iter().flat_map(|replay| replay.sections(times)));
    super::document("explain", origin, answer(result), sections)
}

impl Printable for ExplainResult {
    fn text(&self) -> String {
        terminal::render(&document(self))
    }

    fn json(&self) -> String {
        Summary::new("explain", answer(self), self, None).text()
    }
}
