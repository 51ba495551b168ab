//! What each command says. A report gives its terminal text and its JSON, and most can write their files.

mod causes;
mod compare;
mod decision;
mod diff;
mod exhibits;
mod explain;
mod failures;
mod featured;
mod gallery;
mod offers;
mod outlook;
mod plan;
mod queries;
mod range;
mod replay;
mod run;
mod share;
mod survey;
mod tables;
mod tune;

pub use compare::CompareReport;
pub use explain::write_explanation;
pub use plan::{graphviz, write_plan};
pub use run::RunReport;
pub use share::SharedReport;
use stagesim_model::Metric;
use stagesim_study::{Checked, Estimate};
pub use survey::{SurveyReport, SurveySource};
pub use tune::TuneReport;

use crate::document::{Block, Cell, Document, Section};
use crate::text::capitalised;
use crate::{Origin, text};

/// The two forms in which a command prints its result.
pub trait Printable {
    /// With ANSI styles, which the caller strips where they are unwanted.
    fn text(&self) -> String;
    fn json(&self) -> String;
}

fn document<'a>(command: &str, origin: &Origin, answer: Vec<String>, sections: Vec<Section<'a>>) -> Document<'a> {
    let title = format!("stagesim {command} {}", text::clipped(&origin.name, 80));
    Document { title, question: origin.question.clone(), answer, sections }
}

fn expectations<'a>(checked: &[Checked]) -> Section<'a> {
    let lines = checked.iter().map(|one| format!("{}: {}", if one.met { "Met" } else { "NOT MET" }, one.sentence));
    Section::new("Expectations", [Block::List(lines.collect())])
}

/// For the opening lines, if any expectation failed.
fn unmet(checked: &[Checked]) -> Option<String> {
    let unmet = checked.iter().filter(|one| !one.met).count();
    let verb = if unmet == 1 { "is" } else { "are" };
    (unmet > 0).then(|| format!("{unmet} of {} {verb} not met.", text::counted(checked.len(), "expectation")))
}

fn not_in_spark(policies: &[String]) -> Option<String> {
    let verb = if policies.len() == 1 { "is a policy" } else { "are policies" };
    (!policies.is_empty()).then(|| format!("{} {verb} that Spark does not have.", policies.join(", ")))
}

/// Short enough for a table of many columns.
fn column_title(metric: Metric) -> String {
    match metric {
        Metric::MeanJob => "Mean job".into(),
        Metric::P95Job => "p95".into(),
        Metric::MedianJob | Metric::MaxJob => capitalised(metric.name()),
        Metric::Locality => "Local".into(),
        Metric::WastedWork => "Wasted".into(),
        _ => capitalised(metric.words()),
    }
}

/// Trouble that never occurred gets no column.
fn metric_cell(metric: Metric, value: Option<f64>) -> Cell {
    let cell = value.map_or(Cell::blank(), |value| Cell::figure(metric.show(value), value));
    let is_trouble = matches!(metric, Metric::WastedWork | Metric::FailedJobs | Metric::MissedDeadlines);
    if is_trouble { cell.unless_zero() } else { cell }
}

/// With its margin, unless that is too small to show.
fn estimate_cell(metric: Metric, estimate: Option<Estimate>) -> Cell {
    let Some(Estimate { mean, margin }) = estimate else { return Cell::blank() };
    let margin =
        margin.filter(|margin| *margin > mean.abs() * 0.001).map(|margin| format!(" ±{}", metric.show(margin)));
    Cell::figure(metric.show(mean) + &margin.unwrap_or_default(), mean)
}

/// `+3.2%`, `-41%`.
fn signed_percent(fraction: f64) -> String {
    match fraction * 100.0 {
        percent if percent.abs() < 0.05 => "0%".into(),
        percent if percent.abs() < 9.95 => format!("{percent:+.1}%"),
        percent => format!("{percent:+.0}%"),
    }
}
