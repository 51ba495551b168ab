//! The reports about a shared cluster: `share`, and `explain`, `compare` and `tune` of one.

mod assumptions;
mod compare;
mod decision;
mod explain;
mod json;
mod run;
mod tables;
mod tune;
mod words;

use stagesim_model::Problem;
use stagesim_session::share::{ShareResult, SharedCompareResult, SharedExplainResult, SharedOrigin, SharedTuneResult};
use stagesim_study::share::{Forecast, SharedRun};

use super::Printable;
use crate::document::{Block, Decision, Document, Section};
use crate::files::applications::APPLICATIONS;
use crate::files::rows::Sheet;
use crate::files::summary::Summary;
use crate::output::{CLUSTER, COMPARE_TABLES, CURVE};
use crate::plot::cluster::{self, Shown};
use crate::{Columns, Output, files, terminal, text};

const TERMINAL_ROWS: usize = 24;
const PAGE_ROWS: usize = 1000;

pub struct SharedReport<'a> {
    question: Question<'a>,
    origin: &'a SharedOrigin,
    /// The last is the one that the report is about.
    runs: Vec<Shown<'a>>,
    answer: Vec<String>,
}

#[derive(Clone, Copy)]
enum Question<'a> {
    Run(&'a ShareResult),
    Explain(&'a SharedExplainResult),
    Compare(&'a SharedCompareResult),
    Tune(&'a SharedTuneResult),
}

impl<'a> SharedReport<'a> {
    pub fn run(result: &'a ShareResult) -> Self {
        Self::new(Question::Run(result), &result.origin, run::shown(result), run::answer(result))
    }

    pub fn explain(result: &'a SharedExplainResult) -> Self {
        Self::new(Question::Explain(result), &result.share.origin, run::shown(&result.share), explain::answer(result))
    }

    pub fn compare(result: &'a SharedCompareResult) -> Self {
        Self::new(Question::Compare(result), &result.origin, compare::shown(result), compare::answer(result))
    }

    pub fn tune(result: &'a SharedTuneResult) -> Self {
        Self::new(Question::Tune(result), &result.origin, tune::shown(result), tune::answer(result))
    }

    fn new(question: Question<'a>, origin: &'a SharedOrigin, runs: Vec<Shown<'a>>, answer: Vec<String>) -> Self {
        let mut report = Self { question, origin, runs, answer };
        let (run, forecast) = report.main();
        report.answer.extend(assumptions::doubts(origin, run, forecast));
        report
    }

    fn main(&self) -> (&'a SharedRun, &'a Forecast) {
        let last = self.runs.last().expect("every report has a run");
        (last.run, last.forecast)
    }

    /// The names of its CSV files.
    pub fn table_names(&self) -> Vec<&'static str> {
        let own: &[&str] = match self.question {
            Question::Compare(_) => &COMPARE_TABLES,
            Question::Tune(_) => &[CURVE],
            _ => &[],
        };
        [&[APPLICATIONS, CLUSTER], own].concat()
    }

    /// The rows of the CSV file of this name.
    pub fn table(&self, name: &str) -> Option<Columns> {
        let fill = || Columns::filled(|out| self.fill(name, out)).expect("writing to memory cannot fail");
        self.table_names().contains(&name).then(fill)
    }

    fn fill(&self, name: &str, out: impl Sheet) -> std::io::Result<()> {
        let (run, forecast) = self.main();
        match (name, self.question) {
            (CLUSTER, _) => files::share::cluster(run, out),
            (CURVE, Question::Tune(result)) => files::share::trials(&result.tuning, out),
            (_, Question::Compare(it)) if name == COMPARE_TABLES[0] => files::share::courses(&it.comparison, out),
            (_, Question::Compare(it)) if name == COMPARE_TABLES[1] => files::share::variants(&it.comparison, out),
            _ => files::share::applications(run, forecast, out),
        }
    }

    /// Returns the names of the files.
    pub fn write(&self, mut output: Output) -> Result<Vec<String>, Problem> {
        for name in self.table_names() {
            output.folder.write(name, |sink| self.fill(name, sink))?;
        }
        if let Question::Tune(result) = self.question {
            for (name, text) in tune::files(result) {
                output.folder.write(name, |sink| std::io::Write::write_all(sink, text.as_bytes()))?;
            }
        }
        if output.is_illustrated() {
            let own = match self.question {
                Question::Compare(result) => compare::plot(&result.comparison),
                Question::Tune(result) => tune::plot(&result.tuning),
                _ => None,
            };
            let over_time = [cluster::applications, cluster::cores_by_application].map(|plot| plot(&self.runs));
            let plots = Vec::from_iter(own.into_iter().chain(over_time).chain(cluster::cores_by_queue(&self.runs)));
            let mut sections = vec![Section::new("", self.decision().map(Block::Decision))];
            sections.extend(self.own_sections(PAGE_ROWS));
            sections.push(Section::new("The cluster over time", plots.iter().map(Block::Plot)));
            sections.extend(self.tables(PAGE_ROWS));
            sections.push(self.assumed(PAGE_ROWS));
            output.illustrate(&plots, &self.document(sections))?;
        }
        output.commit(&self.summary())
    }

    fn decision(&self) -> Option<Decision> {
        match self.question {
            Question::Run(_) => None,
            Question::Explain(result) => explain::decision(result),
            Question::Compare(result) => Some(compare::decision(&result.comparison)),
            Question::Tune(result) => tune::decision(result),
        }
    }

    fn own_sections<'s>(&self, rows: usize) -> Vec<Section<'s>> {
        match self.question {
            Question::Run(result) => run::sections(result, rows),
            Question::Explain(result) => explain::sections(result, rows),
            Question::Compare(result) => compare::sections(result, rows),
            Question::Tune(result) => tune::sections(result, rows),
        }
    }

    fn tables<'s>(&self, rows: usize) -> [Section<'s>; 2] {
        let (run, forecast) = self.main();
        let label = self.runs.last().map(|last| &last.label).filter(|label| !label.is_empty());
        let title = |what: &str| label.map_or(what.into(), |label| format!("{what} ({label})"));
        [
            Section::new(title("Applications"), [Block::Table(tables::applications(run, forecast, rows))]),
            Section::new(title("Queues"), [Block::Table(tables::queues(forecast, rows))]),
        ]
    }

    fn assumed<'s>(&self, most: usize) -> Section<'s> {
        let (run, forecast) = self.main();
        let mut all = assumptions::all(self.origin, run, forecast);
        if all.len() > most + 1 {
            let more = all.split_off(most).len();
            all.push(format!("And {more} more, which --json and the page list."));
        }
        Section::new("Assumptions", [Block::List(all)])
    }

    fn command(&self) -> &'static str {
        match self.question {
            Question::Run(_) => "share",
            Question::Explain(_) => "explain",
            Question::Compare(_) => "compare",
            Question::Tune(_) => "tune",
        }
    }

    fn document<'s>(&self, sections: Vec<Section<'s>>) -> Document<'s> {
        let title = format!("stagesim {} {}", self.command(), text::clipped(&self.origin.name, 80));
        Document { title, question: self.main().1.spec.question.text.clone(), answer: self.answer.clone(), sections }
    }

    fn summary(&self) -> Summary<'a, json::Keys<'a>> {
        let (run, forecast) = self.main();
        Summary::new(self.command(), self.answer.clone(), json::keys(self.question, self.origin, run, forecast), None)
    }
}

impl Printable for SharedReport<'_> {
    fn text(&self) -> String {
        const ASSUMPTIONS: usize = 6;
        let mut sections = Vec::new();
        if let (Question::Tune(_), Some(Decision { files, worse, .. })) = (self.question, self.decision()) {
            sections.extend(files.into_iter().map(|(name, text)| Section::new(name, [Block::File(name, text)])));
            sections.push(Section::new("What gets worse", [Block::List(worse)]));
        }
        sections.extend(self.own_sections(TERMINAL_ROWS));
        if matches!(self.question, Question::Run(_) | Question::Tune(_)) {
            sections.extend(self.tables(TERMINAL_ROWS));
        }
        sections.push(self.assumed(ASSUMPTIONS));
        terminal::render(&self.document(sections))
    }

    fn json(&self) -> String {
        self.summary().text()
    }
}
