//! The report of `explain`.

use std::collections::BTreeMap;

use serde::Serialize;
use stagesim_engine::Decline;
use stagesim_model::Ms;
use stagesim_model::units::show_duration;
use stagesim_study::{Causes, Explanation, JobExplanation, TaskExplanation};

use super::{Printable, causes, tables};
use crate::document::{Block, Cell, Section, Table};
use crate::files::summary::{self, Number, Ordered, Settings, Summary};
use crate::{Origin, Run, terminal};

/// Of a critical path, and of the offers that a task declined.
const MOST_ROWS: usize = 30;

pub struct ExplainReport<'a> {
    pub origin: &'a Origin<'a>,
    pub run: &'a Run<'a>,
    pub explanation: &'a Explanation,
}

/// "other_jobs 3 s, running 1 s".
fn in_brief(causes: &Causes) -> Cell {
    let parts =
        causes.ranked().into_iter().take(3).map(|(cause, ms)| format!("{} {}", cause.name(), show_duration(ms)));
    Cell::words(parts.collect::<Vec<_>>().join(", "))
}

impl<'a> ExplainReport<'a> {
    fn answer(&self) -> Vec<String> {
        let details = self.explanation.task.iter().flat_map(|task| task.details.clone());
        let trust = self.origin.replay.as_ref().map(|replay| replay.trust());
        let policies = super::not_in_spark(&stagesim_study::modes_not_in_spark(self.run.model));
        [self.explanation.headline.clone()].into_iter().chain(details).chain(trust).chain(policies).collect()
    }

    fn slowest_jobs(&self) -> Section<'a> {
        let rows = self.explanation.jobs.iter().map(|job| {
            let spec = self.run.job(job.job);
            let time = Cell::duration(job.causes.total());
            vec![Cell::id(job.job.0), Cell::name(&spec.name), Cell::name(spec.pool()), time, in_brief(&job.causes)]
        });
        let mut table = Table::new(["Job", "Name", "Pool", "Time", "Causes"], rows);
        table.note = Some("--job NAME shows the critical path of one.".into());
        Section::new("Slowest jobs", [Block::Table(table)])
    }

    fn critical_path(&self, job: &JobExplanation) -> Section<'a> {
        let (path, start) = (&job.path, self.run.trace.jobs[job.job].submit);
        let longest = tables::largest(0..path.len(), MOST_ROWS, |index| path[index].to - path[index].from);
        let rows = longest.into_iter().map(|index| {
            let step = &path[index];
            let stage = step.task_set.map(|set| self.run.trace.task_sets[set].stage);
            vec![
                Cell::duration(step.from.saturating_sub(start)),
                Cell::duration(step.to - step.from),
                stage.map_or(Cell::blank(), |stage| Cell::id(stage.0)),
                Cell::name(stage.map_or("", |stage| self.run.stage_name(stage))),
                step.task.map_or(Cell::blank(), |task| Cell::id(task.0)),
                in_brief(&step.causes),
            ]
        });
        let table = Table::new(["From", "Time", "Stage", "Name", "Last task", "Causes"], rows);
        let title = format!("Critical path of job {}", crate::text::name(&self.run.job(job.job).name));
        Section::new(title, [Block::Table(table.part_of(path.len(), "the longest steps", "--json"))])
    }

    fn behind(&self, job: &JobExplanation) -> Section<'a> {
        let rows = job.behind_jobs.iter().take(8).map(|(other, ms)| {
            let spec = self.run.job(*other);
            vec![Cell::id(other.0), Cell::name(&spec.name), Cell::name(spec.pool()), Cell::duration(*ms)]
        });
        let table =
            Table::new(["Job", "Name", "Pool", "Time"], rows).part_of(job.behind_jobs.len(), "the largest", "--json");
        Section::new("Queued behind", [Block::Table(table)])
    }

    fn declines(&self, task: &TaskExplanation) -> Section<'a> {
        let (offers, trace) = (&task.declines, self.run.trace);
        let is_shown = |index: &usize| *index < MOST_ROWS / 2 || index + MOST_ROWS / 2 >= offers.len();
        let rows = (0..offers.len()).filter(is_shown).map(|index| {
            let Decline { time, executor, allowed, waited, wait, .. } = offers[index];
            let (executor, timer) =
                (&trace.executors[executor], format!("{} of {}", show_duration(waited), show_duration(wait)));
            vec![
                Cell::count(time),
                Cell::name(&executor.name),
                Cell::name(&self.run.model.cluster.hosts[executor.host].name),
                Cell::words(allowed.name()),
                Cell::figure(timer, waited as f64),
            ]
        });
        let table = Table::new(["At (ms)", "Executor", "Host", "Holding out for", "Timer"], rows);
        Section::new("Offers declined", [Block::Table(table.part_of(offers.len(), "the first and the last", "--json"))])
    }

    fn advice(&self) -> Section<'a> {
        let pieces =
            self.explanation.advice.iter().zip(1..).flat_map(|(advice, number)| {
                [format!("{number}. {}", advice.finding), format!("   {}", advice.remedy)]
            });
        Section::new("Advice", pieces.chain(self.explanation.no_advice.clone()).map(Block::Text))
    }
}

#[derive(Serialize)]
struct Json<'a> {
    causes_ms: Ordered<Ms>,
    jobs: Vec<JobJson<'a>>,
    task: Option<TaskJson<'a>>,
    advice: Vec<AdviceJson<'a>>,
}

#[derive(Serialize)]
struct JobJson<'a> {
    job_id: u32,
    name: &'a str,
    answer: &'a str,
    causes_ms: Ordered<Ms>,
    path: Vec<StepJson>,
    behind_jobs_ms: BTreeMap<u32, Ms>,
    behind_pools_ms: BTreeMap<&'a str, Ms>,
}

#[derive(Serialize)]
struct StepJson {
    from_ms: Ms,
    to_ms: Ms,
    stage_id: Option<u32>,
    task_id: Option<u32>,
    causes_ms: Ordered<Ms>,
}

#[derive(Serialize)]
struct TaskJson<'a> {
    task_id: u32,
    causes_ms: Ordered<Ms>,
    declines: Vec<DeclineJson<'a>>,
}

#[derive(Serialize)]
struct DeclineJson<'a> {
    time_ms: Ms,
    executor: &'a str,
    allowed: &'static str,
    waited_ms: Ms,
    wait_ms: Ms,
}

#[derive(Serialize)]
struct AdviceJson<'a> {
    topic: &'a str,
    finding: &'a str,
    remedy: &'a str,
    settings: Settings,
    measure: &'a str,
    before: Number,
    after: Number,
}

impl Printable for ExplainReport<'_> {
    fn text(&self) -> String {
        let Explanation { causes, jobs, task, .. } = self.explanation;
        let mut sections = match (task, jobs.as_slice()) {
            (Some(task), _) => {
                vec![
                    Section::new("Where its time went", [Block::Table(causes::table(&task.causes))]),
                    self.declines(task),
                ]
            }
            (None, [job]) => {
                let causes = Section::new("Where its time went", [Block::Table(causes::table(causes))]);
                vec![causes, self.critical_path(job), self.behind(job)]
            }
            (None, _) => {
                let causes = [Block::Table(causes::table(causes))];
                vec![Section::new("Where the time went, summed over jobs", causes), self.slowest_jobs()]
            }
        };
        sections.push(self.advice());
        sections.extend(self.origin.replay.iter().flat_map(|replay| replay.sections(Some(self.run.times()))));
        terminal::render(&super::document("explain", self.origin, self.answer(), sections))
    }

    fn json(&self) -> String {
        let (explanation, trace) = (self.explanation, self.run.trace);
        let jobs = explanation.jobs.iter().map(|job| {
            let path = job.path.iter().map(|step| StepJson {
                from_ms: step.from,
                to_ms: step.to,
                stage_id: step.task_set.map(|set| trace.task_sets[set].stage.0),
                task_id: step.task.map(|task| task.0),
                causes_ms: summary::causes(&step.causes),
            });
            JobJson {
                job_id: job.job.0,
                name: &self.run.job(job.job).name,
                answer: &job.headline,
                causes_ms: summary::causes(&job.causes),
                path: path.collect(),
                behind_jobs_ms: job.behind_jobs.iter().map(|(other, ms)| (other.0, *ms)).collect(),
                behind_pools_ms: job.behind_pools.iter().map(|(pool, ms)| (pool.as_str(), *ms)).collect(),
            }
        });
        let task = explanation.task.as_ref().map(|task| {
            let declines = task.declines.iter().map(|offer| DeclineJson {
                time_ms: offer.time,
                executor: &trace.executors[offer.executor].name,
                allowed: offer.allowed.name(),
                waited_ms: offer.waited,
                wait_ms: offer.wait,
            });
            TaskJson { task_id: task.task.0, causes_ms: summary::causes(&task.causes), declines: declines.collect() }
        });
        let advice = explanation.advice.iter().map(|advice| AdviceJson {
            topic: advice.topic,
            finding: &advice.finding,
            remedy: &advice.remedy,
            settings: summary::settings(&advice.changes),
            measure: &advice.measure,
            before: Number(advice.before),
            after: Number(advice.after),
        });
        let own = Json {
            causes_ms: summary::causes(&explanation.causes),
            jobs: jobs.collect(),
            task,
            advice: advice.collect(),
        };
        Summary::new("explain", self.answer(), own, self.origin.replay.as_ref()).text()
    }
}
