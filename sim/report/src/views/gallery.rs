//! What every page shows of its runs: plots, the timeline, the details of what is picked, causes and tables.

use std::collections::BTreeMap;

use stagesim_model::{Problem, Recording};

use super::exhibits::{Recorded, Simulated};
use super::{causes, queries, tables};
use crate::document::{Block, Document, Section, Table};
use crate::exhibit::{Choice, Exhibit, Exhibition};
use crate::plot::{Plot, Subject, cores, timeline};
use crate::schedule::Schedule;
use crate::{Output, Replay, Run, text};

/// The script lists all jobs, queries and stages. Where it may not run, the page has this many of each.
const PLAIN_ROWS: usize = 100;

/// A report's own parts, which the gallery is arranged around.
pub(super) struct Gallery<'a> {
    /// The answer, and the sections that go straight under it.
    pub opening: Document<'a>,
    pub plots: Vec<Plot>,
    /// Follow the plots.
    pub tables: Vec<Section<'a>>,
    /// Those that the plots draw. The last is the one that the report is about.
    pub runs: &'a [Run],
    pub replay: Option<&'a Replay>,
}

/// A run that the reader can choose.
pub(super) struct Variant<'a> {
    /// Its name in the page's address.
    pub key: String,
    pub label: String,
    /// `None` if the page does not carry it.
    pub run: Option<&'a Run>,
}

impl Gallery<'_> {
    pub(super) fn write(self, output: &mut Output) -> Result<(), Problem> {
        self.write_about(output, None)
    }

    /// Until the reader picks something, the details are of the job with this id, or else of the slowest.
    pub(super) fn write_about(self, output: &mut Output, job: Option<u64>) -> Result<(), Problem> {
        let variants = self.runs.iter().enumerate();
        let variants =
            variants.map(|(index, run)| Variant { key: index.to_string(), label: run.label.clone(), run: Some(run) });
        let variants = variants.collect();
        self.write_among(output, variants, job)
    }

    /// The `variants` include the gallery's runs.
    pub(super) fn write_among(
        self,
        output: &mut Output,
        variants: Vec<Variant>,
        job: Option<u64>,
    ) -> Result<(), Problem> {
        let Self { opening, mut plots, tables, runs, replay } = self;
        let recording = replay.map(|replay| &*replay.recording).filter(|recording| !recording.tasks.is_empty());
        let recorded = recording.zip(runs.first()).map(|(recording, run)| Schedule::recorded(recording, run));
        let mut schedules: Vec<Schedule> = recorded.into_iter().chain(runs.iter().map(Schedule::simulated)).collect();
        if !runs.is_empty() {
            plots.extend([cores::by_pool(&schedules), timeline::executors(&schedules), causes::plot(runs)]);
        }
        let is_drawn = |run: &&Run| runs.iter().any(|drawn| std::ptr::eq(drawn, *run));
        let others = variants.iter().filter_map(|variant| variant.run).filter(|run| !is_drawn(run));
        schedules.extend(others.map(Schedule::simulated));
        let offers = super::offers::section(&variants, runs);
        let taken = crate::page::size_of(&offers);
        let exhibition = exhibition(&variants, runs, &schedules, recording).map(|it| Exhibition { job, taken, ..it });
        // The causes have a section of their own, and so has the timeline, in a form that zooms.
        let on_top = plots.iter().filter(|plot| !matches!(plot.subject, Subject::Causes | Subject::Timeline));

        let mut page: Document = opening;
        let damage = replay.iter().flat_map(|replay| &replay.warnings).map(Problem::to_string);
        page.sections.push(Section::new("Warnings", [Block::List(damage.collect())]));
        page.sections.push(Section::new("Plots", on_top.map(Block::Plot)));
        page.sections.extend(tables);
        if let Some((run, exhibition)) = runs.last().zip(exhibition.as_ref()) {
            let main = exhibition.choices.iter().find(|choice| choice.key == exhibition.main);
            let parts = main.and_then(|choice| choice.exhibit.as_ref()).map(|exhibit| exhibit.parts());
            let mut parts = BTreeMap::from_iter(parts.into_iter().flatten());
            let mut part = |id| parts.remove(id).map(|blocks| Block::Slot(id, blocks));
            let listing =
                |id, table: Table| (!table.rows.is_empty()).then(|| Block::Slot(id, vec![Block::Table(table)]));
            let plot = plots.iter().filter(|plot| plot.subject == Subject::Causes).map(Block::Plot);
            let gains = (exhibition.choices.len() > 1).then(|| Block::Slot("gains", Vec::new()));
            // What a replay gains on its recording is only its error, which matters less.
            let (early, late) = if variants.len() > 1 { (gains, None) } else { (None, gains) };
            page.sections.extend([
                Section::new("Timeline", [Block::Timeline(exhibition)]),
                Section::new("Gained and lost", early),
                Section::new("Details", [Block::Slot("details", Vec::new())]),
                offers,
                Section::new("Gained and lost", late),
                Section::new("Queries", listing("queries", queries::longest(run, PLAIN_ROWS))),
                Section::new("Jobs", listing("jobs", tables::jobs(run, PLAIN_ROWS))),
                Section::new("Stages", listing("stages", tables::stages(run, PLAIN_ROWS))),
                Section::new("Causes", plot.chain(part("causes"))),
                Section::new("Pools", part("pools")),
                Section::new("Query times", part("query-times")),
                Section::new("Executors", part("executors")),
            ]);
        }
        output.illustrate(&plots, &page)
    }
}

/// `None` without runs.
fn exhibition<'a>(
    variants: &[Variant<'a>],
    drawn: &[Run],
    schedules: &'a [Schedule<'a>],
    recording: Option<&'a Recording>,
) -> Option<Exhibition<'a>> {
    const RECORDED: &str = "recorded";
    let key = |run: &Run| {
        let variant = variants.iter().find(|variant| variant.run.is_some_and(|own| std::ptr::eq(own, run)));
        variant.map(|variant| variant.key.clone())
    };
    let main = key(drawn.last()?)?;
    let against = drawn.iter().rev().nth(1).and_then(key).or(recording.map(|_| RECORDED.into()));
    let recorded = recording.map(|recording| Choice {
        key: RECORDED.into(),
        label: schedules[0].label.clone(),
        exhibit: Some(Box::new(Recorded { schedule: &schedules[0], recording })),
    });
    let simulated = variants.iter().map(|variant| {
        let exhibit = variant.run.and_then(|run| {
            let schedule =
                schedules.iter().find(|it| it.trace.is_some_and(|trace| std::ptr::eq(trace, &*run.trace)))?;
            Some(Box::new(Simulated { run, schedule, has_rivals: variants.len() > 1 || recording.is_some() })
                as Box<dyn Exhibit>)
        });
        Choice { key: variant.key.clone(), label: text::clipped(&variant.label, 100), exhibit }
    });
    Some(Exhibition { choices: recorded.into_iter().chain(simulated).collect(), main, against, job: None, taken: 0 })
}
