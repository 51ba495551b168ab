//! What `survey` says: where the money goes, and what to change first.

mod json;
mod sections;
mod source;

use std::path::Path;

use stagesim_model::Problem;
use stagesim_model::text::{counted, thousands};
use stagesim_session::survey::{Advice, Cohort, Group, Slowdown, Survey};

pub use self::source::SurveySource;
use super::Printable;
use crate::document::{Block, Cell, Document, Section};
use crate::files::applications::{self, APPLICATIONS};
use crate::files::journal::{JOURNAL, Journal};
use crate::files::summary::Summary;
use crate::plot::Plot;
use crate::{Columns, Output, terminal, text};

/// How many applications a list of the largest has.
const LISTED: usize = 10;

pub struct SurveyReport {
    survey: Survey,
    journal: Journal,
}

impl SurveyReport {
    pub fn new(journal: Journal) -> Result<Self, Problem> {
        let mut survey = Survey::default();
        journal.records().try_for_each(|record| record.map(|record| survey.add(record))).map_err(unreadable)?;
        Ok(Self { survey, journal })
    }

    /// Whether it found no log, not even an unreadable one.
    fn is_empty(&self) -> bool {
        self.survey.runs + self.survey.unreadable == 0
    }

    /// With a copy of its records in `folder`, so that it outlasts the files that they came from.
    pub fn kept_in(self, folder: &Path) -> Result<Self, Problem> {
        Ok(Self { journal: self.journal.copied_to(folder)?, ..self })
    }

    /// `applications.csv`.
    pub fn applications(&self) -> Result<Columns, Problem> {
        Columns::filled(|out| applications::write(&self.survey, self.journal.records(), out)).map_err(unreadable)
    }

    /// `path` is that of the output.
    pub fn write(&self, mut output: Output, path: &Path) -> Result<Vec<String>, Problem> {
        output.folder.write(APPLICATIONS, |sink| applications::write(&self.survey, self.journal.records(), sink))?;
        output.folder.write(JOURNAL, |sink| self.journal.write(sink))?;
        let plots = Vec::from_iter(sections::spending_plot(&self.survey));
        output.illustrate(&plots, &self.document(Some(&plots)))?;
        output.commit(&self.summary()).inspect(|_| Journal::drop_partial(path))
    }

    fn summary(&self) -> Summary<'_, json::Totals<'_>> {
        Summary::new("survey", self.answer(), json::Totals::of(&self.survey), None)
    }

    fn answer(&self) -> Vec<String> {
        let (survey, advice) = (&self.survey, self.survey.advice());
        let (spending, saved) = (&survey.spending, total_saved(&advice));
        let runs = format!("{} of {}", counted(survey.runs, "run"), counted(survey.groups().len(), "application"));
        let (cost, idle) = (amount(spending.total()), percent(spending.idle_share()));
        let mut answer = vec![match survey.runs {
            0 => "No log could be read, so the cost is unknown.".into(),
            _ => format!("{runs} cost {cost}, and {idle} of that paid for idle cores."),
        }];
        answer.extend((survey.runs > 0).then(|| match advice.first() {
            None => "Neither fewer executors nor dynamic allocation is sure to save money without slowing the jobs down.".into(),
            Some((group, _, largest)) => format!(
                "Other settings would save {}, which is {} of the cost. The largest saving, {}, is in {}.",
                with_range(saved),
                percent(spending.share(saved[1])),
                amount(largest.saved[1]),
                name(group),
            ),
        }));
        answer.extend(survey.slowdowns().first().map(|(group, slowdown)| slower(group, slowdown)));
        answer.extend(
            (survey.unreadable > 0)
                .then(|| format!("That leaves out {} that could not be read.", counted(survey.unreadable, "log"))),
        );
        answer.extend((survey.copies > 0).then(|| {
            format!(
                "The same application appears again in {}, and is counted each time. Remove the copies.",
                counted(survey.copies, "log")
            )
        }));
        let shard = self.journal.shard.filter(|shard| shard.of > 1);
        answer.extend(shard.map(|shard| {
            format!("This covers only shard {}/{}. `survey --merge` joins the shards.", shard.number, shard.of)
        }));
        answer
    }

    /// With plots it is the page, which has room for longer tables.
    fn document<'a>(&self, plots: Option<&'a [Plot]>) -> Document<'a> {
        let (survey, advice) = (&self.survey, self.survey.advice());
        let rows = if plots.is_some() { sections::PAGE_ROWS } else { LISTED };
        let advised = (1..).zip(&advice).take(LISTED);
        let settings: Vec<Block> = match plots {
            Some(_) => advised.map(sections::decision).collect(),
            None => advised.flat_map(sections::settings).collect(),
        };
        let plots = plots.into_iter().flatten().map(Block::Plot);
        let all = vec![
            Section::new("Largest savings", [Block::Table(sections::savings(&advice))]),
            Section::new("Settings to paste", settings),
            Section::new("Where the money goes", plots.chain([Block::Table(sections::costliest(survey, rows))])),
            Section::new("Got slower", [Block::Table(sections::slowdowns(survey, rows))]),
            Section::new("Runs without advice", [Block::Table(sections::unchecked(survey))]),
            Section::new("Unreadable logs", [Block::Table(sections::unreadable(survey, rows))]),
            Section::new("How this was calculated", [Block::List(sections::method(survey, &self.journal.prices))]),
        ];
        Document { title: "stagesim survey".into(), question: None, answer: self.answer(), sections: all }
    }
}

impl Printable for SurveyReport {
    fn text(&self) -> String {
        terminal::render(&self.document(None))
    }

    fn json(&self) -> String {
        self.summary().text()
    }
}

fn unreadable(error: std::io::Error) -> Problem {
    Problem::new(format!("the survey's records cannot be read back: {error}"), "run it again")
}

type Advised<'a> = (&'a Group, &'a Cohort, &'a Advice);

fn total_saved(advice: &[Advised]) -> [f64; 3] {
    [0, 1, 2].map(|end| advice.iter().map(|(_, _, advice)| advice.saved[end]).sum())
}

fn slower(group: &Group, slowdown: &Slowdown) -> String {
    let [usual, latest] = slowdown.busy_ms.map(stagesim_model::units::show_duration);
    format!("The latest run of {} got slower: its jobs took {latest} instead of the usual {usual}.", name(group))
}

fn name(group: &Group) -> String {
    if group.name.is_empty() { "(no name)".into() } else { text::name(&group.name) }
}

/// In the user's currency, which has no sign here.
fn amount(value: f64) -> String {
    if value >= 1e3 { thousands(value.round() as u64) } else { stagesim_model::Metric::Cost.show(value) }
}

fn with_range([low, value, high]: [f64; 3]) -> String {
    format!("{} ({} to {})", amount(value), amount(low), amount(high))
}

fn percent(share: f64) -> String {
    if share > 0.0 { Cell::percent(share).text } else { "0%".into() }
}
