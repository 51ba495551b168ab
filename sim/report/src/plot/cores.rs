//! Cores in use over time, stacked by pool, under the line of the cores that were there.

use plotters::style::RGBColor;

use super::buckets::{Buckets, steps};
use super::palette::{GREY, INK, SERIES, text_on};
use super::{Axis, Mark, Panel, Plot, Subject, Symbol, Unit};
use crate::schedule::{Schedule, Span};
use crate::text;

pub(super) const BUCKETS: usize = 430;

/// A panel for each run, on the same axes.
pub(crate) fn by_pool(runs: &[Schedule]) -> Plot {
    let span = Span::of_all(runs);
    let pools = &runs[0].pools;
    let named = pools.iter().zip(SERIES).map(|(pool, colour)| (text::name(pool), Symbol::Square, colour));
    let mut legend: Vec<_> = named.collect();
    if pools.len() > SERIES.len() {
        legend.push((text::counted(pools.len() - SERIES.len(), "other pool"), Symbol::Square, GREY));
    }
    let layers = legend.len();

    let stacks: Vec<_> = runs.iter().map(|run| stacked_levels(run, span, layers)).collect();
    let available: Vec<_> = runs.iter().map(|run| available_cores(run, span)).collect();
    let most = stacks.iter().flatten().chain(&available).flatten().copied().fold(0.0, f64::max);
    let panels = runs.iter().zip(stacks).zip(&available).map(|((run, stack), available)| {
        // Each layer is filled down to zero, the highest first, so that no seam shows between them.
        let areas = stack.iter().zip(&legend).rev().map(|(levels, (.., colour))| {
            Mark::Area([steps(levels, span.length()), vec![(span.length(), 0.0), (0.0, 0.0)]].concat(), *colour)
        });
        let names = (0..layers)
            .filter(|_| layers > 1)
            .filter_map(|layer| name_within(&stack, layer, &legend[layer], (span, most)));
        Panel {
            title: if runs.len() > 1 { run.label.clone() } else { String::new() },
            height: if runs.len() > 1 { 150 } else { 240 },
            x: super::timeline::time_axis(span),
            y: Axis::reaching("Cores", Unit::Whole, most, 5),
            marks: areas.chain([Mark::Line(steps(available, span.length()), INK)]).chain(names).collect(),
        }
    });
    let panels = panels.collect();
    legend.push(("cores in the cluster".into(), Symbol::Dash, INK));
    Plot {
        subject: Subject::CoresByPool,
        title: "Cores in use, by pool".into(),
        subtitle: "The gap under the line is idle cores.".into(),
        legend,
        columns: 1,
        panels,
    }
}

/// A layer's name where it is thickest over a stretch that is long enough, if that leaves room for it.
pub(super) fn name_within(
    stack: &[Vec<f64>],
    layer: usize,
    (name, _, colour): &(String, Symbol, RGBColor),
    (span, most): (Span, f64),
) -> Option<Mark> {
    const STRETCH: usize = BUCKETS / 7;
    let band = |start: usize| {
        let levels = |layer: usize| stack[layer][start..start + STRETCH].iter().copied();
        let floor = layer.checked_sub(1).map_or(0.0, |below| levels(below).fold(0.0, f64::max));
        (start, floor, levels(layer).fold(f64::MAX, f64::min))
    };
    let thickest = (0..BUCKETS - STRETCH).map(band).max_by(|a, b| (a.2 - a.1).total_cmp(&(b.2 - b.1)));
    let (start, floor, ceiling) = thickest.filter(|(_, floor, ceiling)| ceiling - floor > most / 7.0)?;
    let time = (start + STRETCH / 2) as f64 / BUCKETS as f64 * span.length();
    Some(Mark::Caption((time, floor.midpoint(ceiling)), text::clipped(name, 12), text_on(*colour)))
}

/// For each layer, the cores of that layer and all below it.
fn stacked_levels(run: &Schedule, span: Span, layers: usize) -> Vec<Vec<f64>> {
    let mut buckets = vec![Buckets::new(span, BUCKETS); layers];
    for bar in &run.bars {
        let layer = (run.pool_of[bar.job] as usize).min(layers - 1);
        buckets[layer].add(bar.launch, bar.finish, bar.cores.amount());
    }
    let mut below = vec![0.0; BUCKETS];
    let stacked = buckets.iter().map(|layer| {
        below.iter_mut().zip(layer.means()).for_each(|(total, own)| *total += own);
        below.clone()
    });
    stacked.collect()
}

fn available_cores(run: &Schedule, span: Span) -> Vec<f64> {
    let mut buckets = Buckets::new(span, BUCKETS);
    for executor in &run.executors {
        buckets.add(executor.joined, executor.left.unwrap_or(span.end), executor.cores);
    }
    buckets.means()
}
