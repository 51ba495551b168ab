//! Which files each command writes.

use std::path::Path;

use serde::Serialize;
use stagesim_model::Problem;
use stagesim_study::{OfferWindow, Paste};

use crate::document::Document;
use crate::files::applications::APPLICATIONS;
use crate::files::journal::JOURNAL;
use crate::folder::Folder;
use crate::page;
use crate::plot::{Plot, PlotFormat, Subject};

pub(crate) const RUN_TABLES: [&str; 6] =
    ["tasks.csv", "stages.csv", "jobs.csv", "pools.csv", "executors.csv", "causes.csv"];
pub(crate) const QUERIES: &str = "queries.csv";
pub(crate) const EVENTS: &str = "events.jsonl";
pub(crate) const PERFETTO: &str = "perfetto.json";
pub(crate) const COMPARE_TABLES: [&str; 2] = ["compare.csv", "variants.csv"];
pub(crate) const CURVE: &str = "curve.csv";
pub(crate) const PLAN: &str = "plan.csv";
/// By [`PlotFormat`].
pub(crate) const PLAN_PICTURES: [&str; 2] = ["plan.svg", "plan.png"];
pub(crate) const CLUSTER: &str = "cluster.csv";
pub(crate) const CLUSTER_SETTINGS: &str = "cluster.conf";
pub(crate) const SCHEDULER_FILE: &str = "capacity-scheduler.xml";
const PAGE: &str = "report.html";

/// How much of a report is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// The CSV files and `summary.json`.
    Csv,
    /// Also the plots and the page.
    All(PlotFormat),
}

/// A folder that is ready for one report.
pub struct Output {
    pub(crate) folder: Folder,
    pub(crate) format: Format,
    pub(crate) with_events: bool,
    pub(crate) with_perfetto: bool,
    pub(crate) command: Option<String>,
    /// For the runs that a study's page simulates.
    pub(crate) offers: OfferWindow,
    pub(crate) shown: Vec<usize>,
}

impl Output {
    /// `events.jsonl` and `perfetto.json` are written if asked for, under any format.
    pub fn for_run(path: &Path, format: Format, with_events: bool, perfetto: bool) -> Result<Self, Problem> {
        let traces = [Some(QUERIES), with_events.then_some(EVENTS), perfetto.then_some(PERFETTO)];
        let output = Self::open(path, format, RUN_TABLES.into_iter().chain(traces.into_iter().flatten()))?;
        Ok(Self { with_events, with_perfetto: perfetto, ..output })
    }

    pub fn for_explain(path: &Path, format: Format) -> Result<Self, Problem> {
        Self::open(path, format, RUN_TABLES.into_iter().chain([QUERIES]))
    }

    pub fn for_plan(path: &Path, format: Format) -> Result<Self, Problem> {
        let picture = if let Format::All(kind) = format { Some(PLAN_PICTURES[kind as usize]) } else { None };
        Self::open(path, format, picture.into_iter().chain([PLAN]))
    }

    pub fn for_compare(path: &Path, format: Format) -> Result<Self, Problem> {
        Self::open(path, format, COMPARE_TABLES)
    }

    pub fn for_tune(path: &Path, format: Format) -> Result<Self, Problem> {
        Self::open(path, format, [CURVE, Paste::DEFAULTS, Paste::ALLOCATIONS])
    }

    pub fn for_survey(path: &Path, format: Format) -> Result<Self, Problem> {
        Self::open(path, format, [APPLICATIONS, JOURNAL])
    }

    /// For any report about a shared cluster. Its other files are checked when they are written.
    pub fn for_share(path: &Path, format: Format) -> Result<Self, Problem> {
        Self::open(path, format, [APPLICATIONS, CLUSTER])
    }

    fn open<'a>(path: &Path, format: Format, own: impl IntoIterator<Item = &'a str>) -> Result<Self, Problem> {
        let mut names: Vec<String> = own.into_iter().map(String::from).collect();
        if let Format::All(plots) = format {
            names.extend(Subject::ALL.map(|subject| subject.file_name(plots)).into_iter().chain([PAGE.into()]));
        }
        Ok(Self {
            folder: Folder::open(path, &names)?,
            format,
            with_events: false,
            with_perfetto: false,
            command: None,
            offers: OfferWindow::default(),
            shown: Vec::new(),
        })
    }

    /// The page builds on this command when it tells how to see what it has no room for.
    pub fn made_by(self, command: String) -> Self {
        Self { command: Some(command), ..self }
    }

    /// Leaves out every file but the SVG plots and `summary.json`.
    pub fn plots_only(mut self) -> Self {
        self.folder.is_wanted = |name| name.ends_with(".svg");
        self
    }

    pub fn with_offers(self, offers: OfferWindow) -> Self {
        Self { offers, ..self }
    }

    /// The one or two variants that a comparison's page opens with, in the place of the baseline and the best.
    pub fn showing(self, variants: &[usize]) -> Self {
        Self { shown: variants.into(), ..self }
    }

    /// Whether it takes plots and a page.
    pub fn is_illustrated(&self) -> bool {
        self.format != Format::Csv
    }

    pub(crate) fn illustrate(&mut self, plots: &[Plot], page: &Document) -> Result<(), Problem> {
        let Format::All(format) = self.format else { return Ok(()) };
        for plot in plots {
            self.folder.write(&plot.subject.file_name(format), |sink| plot.write(format, sink))?;
        }
        self.folder.write(PAGE, |sink| page::write(page, self.command.as_deref(), sink))
    }

    pub(crate) fn commit(self, summary: &impl Serialize) -> Result<Vec<String>, Problem> {
        self.folder.commit(summary)
    }
}

/// Whether any report can have a file of this name.
pub(crate) fn is_report_file(name: &str) -> bool {
    let others = [
        APPLICATIONS,
        JOURNAL,
        QUERIES,
        EVENTS,
        PERFETTO,
        CURVE,
        CLUSTER,
        CLUSTER_SETTINGS,
        SCHEDULER_FILE,
        PAGE,
        PLAN,
        Paste::DEFAULTS,
        Paste::ALLOCATIONS,
        crate::folder::SUMMARY,
    ];
    let is_plot = |format| Subject::ALL.iter().any(|subject| subject.file_name(format) == name);
    [&RUN_TABLES[..], &COMPARE_TABLES, &PLAN_PICTURES, &others].concat().contains(&name)
        || is_plot(PlotFormat::Svg)
        || is_plot(PlotFormat::Png)
}
