//! Where the time of jobs went, as a table and as a plot.

use std::collections::BTreeMap;

use stagesim_study::{Cause, Causes};

use super::tables::largest;
use crate::Run;
use crate::document::{Cell, Table};
use crate::plot::bars::Stacks;
use crate::plot::{Plot, Subject, Unit, palette};
use crate::text;

pub(super) fn table(causes: &Causes) -> Table {
    let rows = causes
        .ranked()
        .into_iter()
        .map(|(cause, ms)| vec![Cell::words(cause.words()), Cell::duration(ms), Cell::percent(causes.share(cause))]);
    Table::new(["Spent", "Time", "Share"], rows)
}

/// One run's longest jobs, or the mean job of each pool in each of several runs.
pub(super) fn plot(runs: &[Run]) -> Plot {
    const MOST_JOBS: usize = 16;
    let (subtitle, rows) = match runs {
        [run] if run.causes.len() <= MOST_JOBS || run.metrics.pools.len() == 1 => {
            let jobs = largest(run.causes.ids(), MOST_JOBS, |id| run.causes[id].total());
            let which =
                if jobs.len() < run.causes.len() { format!("the {MOST_JOBS} longest jobs") } else { "each job".into() };
            (which, jobs.into_iter().map(|id| (run.job_label(id), amounts(&run.causes[id], 1))).collect())
        }
        _ => ("the mean job".into(), by_pool(runs)),
    };
    let stacks = Stacks {
        subject: Subject::Causes,
        title: "Where the time went".into(),
        subtitle: format!("The critical path of {subtitle}, with one cause for each millisecond."),
        parts: Cause::ALL.map(|cause| (cause.words().into(), palette::of_cause(cause))).into(),
        measure: ("Job time", Unit::Time),
        rows,
    };
    stacks.plot()
}

fn amounts(causes: &Causes, jobs: usize) -> Vec<f64> {
    Cause::ALL.map(|cause| causes[cause] as f64 / jobs as f64).into()
}

fn by_pool(runs: &[Run]) -> Vec<(String, Vec<f64>)> {
    const MOST_ROWS: usize = 16;
    let is_split = (2..=MOST_ROWS / runs.len()).contains(&runs[0].metrics.pools.len());
    let mut groups: BTreeMap<(&str, usize), Vec<Causes>> = BTreeMap::new();
    for (index, run) in runs.iter().enumerate() {
        for (id, causes) in run.causes.entries() {
            groups.entry((if is_split { run.job(id).pool() } else { "" }, index)).or_default().push(*causes);
        }
    }
    let rows = groups.into_iter().map(|((pool, index), jobs)| {
        let pool = is_split.then(|| format!("pool {}", text::clipped(pool, 16)));
        let label = (runs.len() > 1 || !is_split).then(|| runs[index].label.clone());
        let name = pool.into_iter().chain(label).collect::<Vec<_>>().join(", ");
        (name, amounts(&jobs.iter().copied().sum(), jobs.len()))
    });
    rows.collect()
}
