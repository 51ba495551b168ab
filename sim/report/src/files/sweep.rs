//! The CSV files that sum up `compare` and `tune`.

use std::io;

use stagesim_model::Metric;
use stagesim_study::{Comparison, Tuning, rounded};

use super::rows::{Field, Rows, Sheet, fields};

/// A row for each variant over all jobs, and one for each of its pools.
pub(crate) fn variants(comparison: &Comparison, out: impl Sheet) -> io::Result<()> {
    let metrics = Metric::ALL.map(|metric| [metric.column().to_owned(), format!("{}_margin", metric.column())]);
    let keys = comparison.axes.iter().map(|axis| axis.key.as_str());
    let header = keys.chain(["pool", "rank", "seeds"]).chain(metrics.iter().flatten().map(String::as_str));
    let mut rows = Rows::with_header(out, header)?;
    for (variant, rank) in comparison.variants.iter().zip(ranks(comparison)) {
        let pools = variant.pools.iter().map(|(name, summary)| (name.as_str(), summary));
        for (pool, summary) in [("", &variant.overall)].into_iter().chain(pools) {
            let keys = comparison.axes.iter().zip(&variant.position).map(|(axis, at)| Field::from(&axis.values[*at]));
            let estimates = Metric::ALL.map(|metric| summary.estimate(metric)).into_iter().flat_map(|estimate| {
                fields![estimate.map(|it| rounded(it.mean)), estimate.and_then(|it| it.margin).map(rounded)]
            });
            rows.push(keys.chain(fields![pool, rank, comparison.seeds]).chain(estimates))?;
        }
    }
    rows.finish()
}

/// Each variant's place, from 1. One that could not run has none.
pub(crate) fn ranks(comparison: &Comparison) -> Vec<Option<u32>> {
    let mut ranks = vec![None; comparison.variants.len()];
    comparison.ranking.iter().zip(1..).for_each(|(variant, rank)| ranks[*variant] = Some(rank));
    ranks
}

pub(crate) fn curve(tuning: &Tuning, out: impl Sheet) -> io::Result<()> {
    const HEADER: &str = "settings,executors,total_cores,core_hours,time_ms,meets_constraints,efficient,chosen,app_core_hours,failure,cost";
    let mut rows = Rows::with_header(out, HEADER.split(','))?;
    for point in &tuning.curve {
        let size = fields![
            &point.label,
            point.executors,
            point.total_cores,
            rounded(point.core_hours),
            rounded(point.time_ms)
        ];
        rows.push(size.into_iter().chain(fields![
            point.meets_constraints,
            point.efficient,
            point.chosen,
            rounded(point.app_core_hours),
            point.failure.as_ref(),
            point.cost.map(rounded)
        ]))?;
    }
    rows.finish()
}
