//! The tables about SQL executions.

use stagesim_model::{Metric, Ms, Scope};
use stagesim_study::{ClientLine, Comparison, QueryExplanation, QueryGroup};

use super::explain::{in_brief, job_cells};
use super::tables::largest;
use super::{estimate_cell, metric_cell};
use crate::Run;
use crate::document::{Block, Cell, Section, Table};

fn scope_cell(scope: &Scope) -> Cell {
    Cell::name(&scope.owner().map_or("(all)".into(), |(kind, name)| format!("{kind} {name}")))
}

/// Of more than `most` users and pools, those with the most queries.
pub(super) fn times(run: &Run, most: usize) -> Table {
    let mut groups = run.metrics.query_groups(&run.model);
    // One pool alone would repeat the total.
    groups.retain(|group| run.metrics.pools.len() > 1 || !matches!(group.scope, Scope::Pool(_)));
    let rows = largest(0..groups.len(), most, |index| groups[index].simulated.count() as Ms).into_iter().map(|index| {
        let QueryGroup { scope, simulated, recorded } = &groups[index];
        let times = [simulated, recorded].map(|times| Metric::OF_QUERIES.map(|it| metric_cell(it, times.value(it))));
        [&[scope_cell(scope), Cell::count(simulated.count() as u64)], times.as_flattened()].concat()
    });
    let header = ["User or pool", "Queries", "Median", "p95", "Recorded median", "Recorded p95"];
    Table::new(header, rows).part_of(groups.len(), "those with the most queries", "summary.json")
}

pub(super) fn longest(run: &Run, most: usize) -> Table {
    let queries = Vec::from_iter(run.metrics.query_pairs(&run.model));
    let rows = largest(0..queries.len(), most, |index| queries[index].1.duration()).into_iter().map(|index| {
        let (recorded, query) = queries[index];
        vec![
            Cell::id(recorded.id),
            Cell::name(recorded.user.as_deref().unwrap_or("")),
            Cell::name(run.metrics.query_pool(&run.model, query).unwrap_or("")),
            Cell::duration(query.duration()),
            Cell::duration(recorded.duration()),
            Cell::count(query.jobs.len() as u64),
            Cell::words(crate::text::clipped(recorded.description.as_deref().unwrap_or(""), 200)),
        ]
    });
    let table = Table::new(["Query", "User", "Pool", "Time", "Recorded", "Jobs", "Description"], rows);
    table.part_of(queries.len(), "the longest queries", "The queries.csv of a run").without_blank_columns()
}

/// Each user under each of the `shown` variants, given with their labels.
pub(super) fn by_user(comparison: &Comparison, shown: &[(usize, String)]) -> Table {
    let mut rows = Vec::new();
    for (user, measures) in comparison.user_measures.chunks(Metric::OF_QUERIES.len()).enumerate() {
        for (variant, label) in shown {
            let estimates = comparison.variants[*variant].users.iter().skip(user * measures.len());
            let times = measures.iter().zip(estimates).map(|(measure, value)| estimate_cell(measure.metric, *value));
            rows.push([scope_cell(&measures[0].scope), Cell::words(label)].into_iter().chain(times).collect());
        }
    }
    Table::new(["Queries of", "Variant", "Median", "p95"], rows)
}

pub(super) fn walk<'a>(run: &Run, query: &QueryExplanation, most: usize) -> [Section<'a>; 2] {
    let steps = &query.steps;
    let rows = largest(0..steps.len(), most, |index| steps[index].causes.total()).into_iter().map(|index| {
        let step = &steps[index];
        let job = step.job.map_or(vec![Cell::blank(); 3], |job| job_cells(run, job));
        [vec![Cell::duration(step.from), Cell::duration(step.causes.total())], job, vec![in_brief(&step.causes)]]
            .concat()
    });
    let mut path = Table::new(["From", "Time", "Job", "Name", "Pool", "Mostly spent"], rows);
    path.note = Some("For one job's stages, add --job ID.".into());
    let path = path.part_of(steps.len(), "the longest steps", "--json").without_blank_columns();
    let rows = query.behind_jobs.iter().take(8).map(|(job, ms)| {
        let labels = run.recorded_job(*job).map(|job| &job.labels);
        let query = labels.and_then(|labels| labels.query).map_or(Cell::blank(), Cell::id);
        let user = Cell::name(labels.and_then(|labels| labels.user.as_deref()).unwrap_or(""));
        [job_cells(run, *job), vec![query, user, Cell::duration(*ms)]].concat()
    });
    let behind = Table::new(["Job", "Name", "Pool", "Query", "User", "Time"], rows);
    let behind = behind.part_of(query.behind_jobs.len(), "the largest", "--json").without_blank_columns();
    [
        Section::new(format!("Critical path of query {}", query.execution_id), [Block::Table(path)]),
        Section::new("Queued behind", [Block::Table(behind)]),
    ]
}

pub(super) fn client_lines<'a>(lines: &[ClientLine]) -> Section<'a> {
    let rows = lines.iter().map(|one| vec![Cell::name(&one.jobs), Cell::words(&one.line)]);
    Section::new(
        "How each client joins its pool",
        [Block::Table(Table::new(["Client", "Run this before its jobs"], rows))],
    )
}
