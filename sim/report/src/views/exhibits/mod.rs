//! What the page's script is told of each run. `page/script/runs.js` describes every table and column.

mod outlines;
mod recorded;
mod simulated;

pub(super) use recorded::Recorded;
pub(super) use simulated::Simulated;

use crate::records::{Columns, Records};
use crate::schedule::{Bar, Schedule};
use crate::text;

fn name(text: &str) -> String {
    text::clipped(text, 120)
}

/// The tables that every run has alike.
fn cluster(schedule: &Schedule, jobs: usize) -> Records {
    let mut records = Records::default();
    records
        .table("run", &[schedule])
        .number("start", |run| run.span.start)
        .number("end", |run| run.span.end)
        .number("jobs", |_| jobs)
        .number("tasks", |run| run.bars.len());
    records.table("pools", &schedule.pools).words("name", |pool| name(pool));
    records.table("tracks", &schedule.tracks).words("name", |it| name(it.name)).number("lanes", |it| it.lanes);
    records
        .table("executors", &schedule.executors)
        .words("name", |executor| name(executor.name))
        .words("host", |executor| name(executor.host))
        .number("track", |executor| executor.track)
        .number("joined", |executor| executor.joined)
        .optional("left", |executor| executor.left);
    records
}

/// The columns that every attempt has alike. `rows` are positions among the schedule's bars.
fn attempts<'a>(records: &'a mut Records, schedule: &Schedule, rows: &'a [usize]) -> Columns<'a, usize> {
    let bar = |row: &usize| -> &Bar { &schedule.bars[*row] };
    records
        .table("tasks", rows)
        .number("launch", |row| bar(row).launch)
        .number("time", |row| bar(row).finish - bar(row).launch)
        .number("lane", |row| schedule.tracks[schedule.track_of(bar(row))].first_lane + bar(row).lane)
        .number("speculative", |row| bar(row).speculative)
        .words("outcome", |row| bar(row).outcome.name())
        .words("locality", |row| bar(row).locality.name())
}

/// A run that keeps only its first jobs keeps as many queries. So does one with far more queries than jobs.
fn most_queries(jobs: usize, run: &dyn crate::exhibit::Exhibit) -> usize {
    const WITHOUT_JOBS: usize = 50_000;
    if jobs < run.job_count() { jobs } else { jobs + WITHOUT_JOBS }
}

fn query_outcome(unfinished: bool, failed: bool) -> &'static str {
    match (unfinished, failed) {
        (true, _) => "never ended in the log",
        (_, true) => "failed",
        _ => "success",
    }
}
