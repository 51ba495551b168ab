//! A survey's `applications.csv`.

use std::io;

use stagesim_session::survey::{Application, Outcome, Record, Survey, Use};
use stagesim_study::rounded;

use super::rows::{Field, Rows, Sheet, fields};

pub(crate) const APPLICATIONS: &str = "applications.csv";
const COLUMNS: [&str; 23] = [
    "file",
    "status",
    "core_hours",
    "cost",
    "tuned_cost",
    "tuned_cost_low",
    "tuned_cost_high",
    "settings",
    "no_advice",
    "idle_share",
    "main_cause",
    "application",
    "user",
    "name",
    "app_id",
    "attempt",
    "start_ms",
    "app_time_ms",
    "busy_ms",
    "finished",
    "jobs",
    "failed_jobs",
    "warnings",
];

pub(crate) fn write(
    survey: &Survey,
    records: impl Iterator<Item = io::Result<Record>>,
    out: impl Sheet,
) -> io::Result<()> {
    let mut rows = Rows::with_header(out, COLUMNS)?;
    for record in records {
        let Record { file, outcome, .. } = record?;
        match &outcome {
            Outcome::Application(run) => application(&mut rows, survey, &file, run)?,
            Outcome::Unreadable { cause, .. } => {
                let blanks = std::iter::repeat_with(|| Field::Empty);
                rows.push(fields![&file, cause].into_iter().chain(blanks).take(COLUMNS.len()))?;
            }
            Outcome::Stray => {}
        }
    }
    rows.finish()
}

fn application(rows: &mut Rows<impl Sheet>, survey: &Survey, file: &str, run: &Application) -> io::Result<()> {
    let group = survey.group_of(run);
    let saving = group.saving(run);
    let [low, tuned, high] = saving.map_or([1.0; 3], |saving| saving.cost).map(|kept| money(run.cost * kept));
    // A command line would start with a dash, which a spreadsheet takes for a formula.
    let settings = saving.ok().map(|it| if it.settings.is_empty() { it.words.clone() } else { it.settings.join(" ") });
    let warnings = run.warnings.join("; ");
    let row: [Field; COLUMNS.len()] = fields![
        file,
        "ok",
        money(run.core_hours),
        money(run.cost),
        tuned,
        low,
        high,
        settings.as_ref(),
        saving.err(),
        rounded(run.spending.idle_share()),
        run.spending.main_cause().map(Use::name),
        &group.name,
        &run.user,
        &run.name,
        &run.id,
        &run.attempt,
        run.start_ms,
        run.time_ms,
        run.busy_ms,
        run.ended,
        run.jobs,
        run.failed_jobs,
        &warnings,
    ];
    rows.push(row)
}

/// Nine digits, since the unit of money is the user's and a short run costs very little of it.
pub(crate) fn money(amount: f64) -> f64 {
    format!("{amount:.8e}").parse::<f64>().expect("it is a number") + 0.0
}
