//! The report of `diff`.

use stagesim_model::Ms;
use stagesim_model::units::{show_duration, show_size};
use stagesim_session::DiffResult;
use stagesim_study::{Diff, Reason, Reasons, StageDiff};

use super::{Printable, signed_percent};
use crate::document::{Block, Cell, Document, Section, Table};
use crate::files::summary::Summary;
use crate::{terminal, text};

const MOST_ROWS: usize = 15;

fn answer(Diff { verdict, .. }: &Diff) -> Vec<String> {
    [vec![verdict.headline.clone()], verdict.details.clone()].concat()
}

/// One id, or both if they differ.
fn ids([old, new]: [u64; 2]) -> Cell {
    Cell::words(if old == new { new.to_string() } else { format!("{new} (was {old})") })
}

fn change([old, new]: [Ms; 2], reasons: &Reasons) -> Vec<Cell> {
    let change = new as f64 / old.max(1) as f64 - 1.0;
    let reason = Cell::words(reasons.main().map_or("", Reason::name));
    vec![Cell::duration(old), Cell::duration(new), Cell::figure(signed_percent(change), change), reason]
}

/// The figures behind a stage's main reason.
fn evidence(stage: &StageDiff) -> String {
    let [old, new] = stage.runs;
    let told = |what: &str, values: [u64; 2], show: fn(u64) -> String| {
        (values[0] != values[1]).then(|| format!("{what} {} to {}", show(values[0]), show(values[1])))
    };
    let (tasks, mean) =
        ([old.tasks, new.tasks].map(u64::from), stage.runs.map(|run| run.task_time / u64::from(run.tasks.max(1))));
    let lost = stage.times()[1].saturating_sub(stage.times()[0]);
    let found = match stage.reasons.main() {
        Some(Reason::Data) => told("records", [old.records, new.records], text::thousands).or(told(
            "bytes",
            [old.bytes, new.bytes],
            show_size,
        )),
        Some(Reason::Settings) => told("cores", stage.cores, text::thousands)
            .or(told("tasks", tasks, text::thousands))
            .or(told("spill", [old.spilled_bytes, new.spilled_bytes], show_size)),
        Some(Reason::Skew) => told("longest task", [old.longest_task, new.longest_task], show_duration),
        Some(Reason::Waiting) if new.idle.saturating_sub(old.idle) < lost / 2 => Some("other stages held cores".into()),
        Some(Reason::Waiting) => told("no task running", [old.idle, new.idle], show_duration),
        _ => told("mean task", mean, show_duration),
    };
    found.unwrap_or_default()
}

fn section<'a>(title: &str, header: &str, rows: impl Iterator<Item = Vec<Cell>> + Clone) -> Section<'a> {
    let table = Table::new(header.split(','), rows.clone().take(MOST_ROWS));
    let table = table.part_of(rows.count(), "those that lost the most time", "--json").without_blank_columns();
    Section::new(title, [Block::Table(table)])
}

impl Printable for DiffResult {
    fn text(&self) -> String {
        let diff = &self.diff;
        let settings = diff.settings.iter().map(|setting| {
            let [old, new] = setting.values.each_ref().map(|value| Cell::name(value.as_deref().unwrap_or("(unset)")));
            vec![Cell::words(&setting.key), old, new]
        });
        let queries = diff.queries.iter().filter(|query| query.is_slower).map(|query| {
            let [old, new] = &query.queries;
            let [user, description] = [&new.user, &new.description].map(|it| Cell::name(it.as_deref().unwrap_or("")));
            [vec![ids([old.id, new.id]), user], change(query.times(), &query.reasons), vec![description]].concat()
        });
        let stages = diff.stages.iter().filter(|stage| stage.is_slower).map(|stage| {
            let query = stage.query.map_or(Cell::blank(), Cell::id);
            let names = vec![ids(stage.ids.map(u64::from)), query, Cell::words(text::clipped(&stage.name, 32))];
            [names, change(stage.times(), &stage.reasons), vec![Cell::words(evidence(stage))]].concat()
        });
        let sections = vec![
            Section::new("Settings that differ", [Block::Table(Table::new(["Setting", "Old", "New"], settings))]),
            section("Slower queries", "Query,User,Old,New,Change,Reason,Description", queries),
            section("Slower stages", "Stage,Query,Name,Old,New,Change,Reason,What changed", stages),
        ];
        let title = format!("stagesim diff {}", self.names.each_ref().map(|name| text::clipped(name, 80)).join(" "));
        terminal::render(&Document { title, question: None, answer: answer(diff), sections })
    }

    fn json(&self) -> String {
        Summary::new("diff", answer(&self.diff), self, None).text()
    }
}
