//! The tables of a comparison.

use std::collections::BTreeSet;

use stagesim_model::{Measure, Metric};
use stagesim_study::{Comparison, Estimate, Summary};

use super::{label, leaders, star_note};
use crate::document::{Cell, Table};
use crate::text;
use crate::views::{capitalised, column_title, estimate_cell, metric_cell, signed_percent};

fn means<'a>(summary: &'a Summary, metrics: &'a [Metric]) -> impl Iterator<Item = Cell> + 'a {
    metrics.iter().map(|metric| metric_cell(*metric, summary.estimate(*metric).map(|estimate| estimate.mean)))
}

fn change_cell(change: Option<Estimate>) -> Cell {
    let Some(Estimate { mean, margin }) = change else { return Cell::blank() };
    let margin = margin.map(signed_percent).filter(|margin| margin != "0%").map(|margin| margin.replace('+', " ±"));
    Cell::figure(signed_percent(mean) + &margin.unwrap_or_default(), mean)
}

/// In the order of the sweep. Of more than `most` variants, the baseline and the best.
pub(super) fn shown(comparison: &Comparison, most: usize) -> Vec<usize> {
    let count = comparison.variants.len();
    if count <= most { (0..count).collect() } else { leaders(comparison, most) }
}

/// For the page: with the numbers that `--show` takes, and names that open their runs.
pub(super) fn numbered_variants(comparison: &Comparison, most: usize) -> Table {
    let mut table = variants(comparison, &Metric::ALL, most);
    table.header.insert(0, "#".into());
    for (row, number) in table.rows.iter_mut().zip(shown(comparison, most)) {
        if comparison.variants[number].problem.is_none() {
            row[0] = row[0].clone().opening("variant", number as u64);
        }
        row.insert(0, Cell::id(number as u64));
    }
    table
}

pub(super) fn variants(comparison: &Comparison, metrics: &[Metric], most: usize) -> Table {
    let Comparison { by, variants, baseline, ranking, seeds, .. } = comparison;
    let metrics: Vec<Metric> = metrics.iter().copied().filter(|metric| Measure::overall(*metric) != *by).collect();
    let is_draw = comparison.is_lead_in_doubt
        || (ranking.len() > 1 && ranking.iter().all(|index| variants[*index].ties_with_best));
    let rows = shown(comparison, most).into_iter().map(|index| {
        let (variant, is_best) = (&variants[index], comparison.best() == Some(index) && !is_draw);
        let standing = match (&variant.problem, is_best, variant.ties_with_best) {
            (Some(_), ..) => "cannot run",
            _ if variant.memory_risk.is_some() => "memory risk",
            (_, true, _) => "best",
            (_, _, true) => "ties",
            _ => "",
        };
        let change =
            if index == *baseline { Cell::figure("baseline".into(), 0.0) } else { change_cell(variant.change) };
        let own = [Cell::words(label(variant)), Cell::words(standing), estimate_cell(by.metric, variant.score), change];
        own.into_iter().map(|cell| cell.strong_if(is_best)).chain(means(&variant.overall, &metrics)).collect()
    });
    let score = text::name(&capitalised(&by.to_string()));
    let header = ["Variant".into(), "Result".into(), score, "Change".into()].into_iter();
    let table = Table::new(header.chain(metrics.iter().copied().map(column_title)), rows);
    let mut table = table.part_of(variants.len(), "the baseline and the best", "variants.csv").without_blank_columns();
    let spread = (*seeds > 1).then(|| format!("Means over {seeds} seeds; ± is the 95% confidence interval."));
    let notes: Vec<String> = [table.note, spread, star_note(comparison)].into_iter().flatten().collect();
    table.note = (!notes.is_empty()).then(|| notes.join(" "));
    table
}

/// At most about `most` rows.
pub(super) fn by_pool(comparison: &Comparison, metrics: &[Metric], most: usize) -> Table {
    let pools: BTreeSet<&String> = comparison.variants.iter().flat_map(|variant| variant.pools.keys()).collect();
    let shown = leaders(comparison, (most / pools.len().max(1)).max(2));
    let rows = pools.iter().take(most / 2).flat_map(|pool| {
        shown.iter().map(|index| &comparison.variants[*index]).filter_map(move |variant| {
            let names = [Cell::name(pool), Cell::words(label(variant))];
            Some(names.into_iter().chain(means(variant.pools.get(*pool)?, metrics)).collect())
        })
    });
    let header = ["Pool".into(), "Variant".into()].into_iter().chain(metrics.iter().copied().map(column_title));
    let total = comparison.variants.iter().map(|variant| variant.pools.len()).sum();
    Table::new(header, rows).part_of(total, "rows of the baseline and the best", "variants.csv").without_blank_columns()
}
