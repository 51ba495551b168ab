//! The plots of a comparison. Each is made only if the variants give it something to show.

use std::collections::BTreeMap;

use stagesim_model::{Measure, Metric, units};
use stagesim_study::{Comparison, Estimate, LEVELS, VariantSummary};

use super::{label, leaders, star_note};
use crate::plot::bars::Stacks;
use crate::plot::lines::{self, Tradeoff, TradeoffPoint};
use crate::plot::palette::{self, BLUE, INK, ORANGE, SAND, SERIES, SKY};
use crate::plot::{Axis, Mark, Panel, Plot, Point, Subject, Symbol, Unit};
use crate::views::capitalised;
use crate::{Run, text};

const MOST_BARS: usize = 24;

pub(super) fn all(comparison: &Comparison, runs: &[Run]) -> Vec<Plot> {
    if comparison.ranking.is_empty() {
        return Vec::new();
    }
    let overview = match numeric_axis(comparison) {
        Some(axis) => along_axis(comparison, axis),
        None => showing(MOST_BARS, comparison, side_by_side(comparison)),
    };
    let plots = [Some(overview), Some(job_times(comparison, runs)), locality(comparison), cost(comparison)];
    let mut plots: Vec<Plot> = plots.into_iter().flatten().collect();
    if star_note(comparison).is_some() {
        plots.iter_mut().for_each(|plot| plot.subtitle += " * Not in Spark.");
    }
    plots
}

fn unit(metric: Metric) -> Unit {
    match (metric.is_duration(), metric.is_share()) {
        (true, _) => Unit::Time,
        (_, true) => Unit::Percent,
        _ => Unit::Plain,
    }
}

/// What the variants are ranked by, and a second measure that shows its price.
fn measures(comparison: &Comparison) -> [Measure; 2] {
    let second = match comparison.by == Measure::overall(Metric::Makespan) {
        true if cluster_varies(comparison) => Metric::CoreHours,
        true => Metric::Utilization,
        false if cluster_varies(comparison) && comparison.by.metric != Metric::CoreHours => Metric::CoreHours,
        false => Metric::Makespan,
    };
    [comparison.by.clone(), Measure::overall(second)]
}

fn estimate(comparison: &Comparison, variant: &VariantSummary, measure: &Measure) -> Option<Estimate> {
    if *measure == comparison.by { variant.score } else { variant.overall.estimate(measure.metric) }
}

fn value_axis(comparison: &Comparison, shown: &[usize], measure: &Measure) -> Axis {
    let estimates = shown.iter().filter_map(|index| estimate(comparison, &comparison.variants[*index], measure));
    let most = estimates.map(|it| it.mean + it.margin.unwrap_or(0.0)).fold(0.0, f64::max);
    Axis::reaching(&text::clipped(&capitalised(&measure.to_string()), 32), unit(measure.metric), most, 6)
}

fn whiskers_note(comparison: &Comparison) -> String {
    match comparison.seeds {
        1 => "One seed.".into(),
        seeds => format!("Means over {seeds} seeds, with their 95% confidence intervals."),
    }
}

/// Says so in the title if the plot has room for only some of the variants.
fn showing(count: usize, comparison: &Comparison, mut plot: Plot) -> Plot {
    if count < comparison.ranking.len() {
        plot.title += &format!(" ({count} of {})", text::counted(comparison.ranking.len(), "variant"));
    }
    plot
}

/// The longest axis of three or more values that are all numbers or durations.
fn numeric_axis(comparison: &Comparison) -> Option<usize> {
    let is_numeric = |value: &String| units::exact_duration(value, 1.0).is_ok();
    let numeric = comparison
        .axes
        .iter()
        .enumerate()
        .filter(|(_, axis)| axis.values.len() > 2 && axis.values.iter().all(is_numeric));
    numeric.max_by_key(|(_, axis)| axis.values.len()).map(|(index, _)| index)
}

/// The variants that differ only along `axis`, as one line each, for the lines with the best variants.
fn lines_along(comparison: &Comparison, axis: usize) -> Vec<Vec<usize>> {
    let mut lines: BTreeMap<Vec<usize>, Vec<usize>> = BTreeMap::new();
    for &index in &comparison.ranking {
        let mut others = comparison.variants[index].position.clone();
        others.remove(axis);
        if lines.len() < SERIES.len() || lines.contains_key(&others) {
            lines.entry(others).or_default().push(index);
        }
    }
    lines.values_mut().for_each(|line| line.sort_unstable());
    lines.into_values().collect()
}

fn along_axis(comparison: &Comparison, axis: usize) -> Plot {
    const MOST_DOTS: usize = 40;
    let (varied, lines) = (&comparison.axes[axis], lines_along(comparison, axis));
    let panels = measures(comparison).map(|measure| {
        let mut marks = Vec::new();
        for (number, line) in lines.iter().enumerate() {
            let (colour, mut points) = (palette::series(number), Vec::new());
            for &index in line {
                let variant = &comparison.variants[index];
                let Some(Estimate { mean, margin }) = estimate(comparison, variant, &measure) else { continue };
                let x = variant.position[axis] as f64 + 0.5;
                points.push((x, mean));
                if line.len() <= MOST_DOTS {
                    marks.extend(margin.map(|it| Mark::Line(vec![(x, (mean - it).max(0.0)), (x, mean + it)], colour)));
                    marks.push(Mark::Symbol((x, mean), Symbol::of_series(number), colour));
                    let words = format!("{}: {measure} {}", label(variant), measure.metric.show(mean));
                    marks.push(Mark::Spot((x, mean), words));
                }
                marks.extend((index == comparison.ranking[0]).then_some(Mark::Symbol((x, mean), Symbol::Ring, INK)));
            }
            if line.len() > MOST_DOTS {
                marks.extend(lines::signs(&points, number));
            }
            marks.push(Mark::Line(points, colour));
        }
        let x = Axis::named(&text::name(&varied.key), varied.values.iter().map(|it| text::clipped(it, 8)).collect(), 9);
        Panel { title: String::new(), height: 280, x, y: value_axis(comparison, &lines.concat(), &measure), marks }
    });
    let names = lines.iter().filter(|_| comparison.axes.len() > 1).map(|line| {
        let variant = &comparison.variants[line[0]];
        let others = comparison.axes.iter().zip(&variant.position).enumerate().filter(|(index, _)| *index != axis);
        let settings = others.map(|(_, (other, at))| match other.key.as_str() {
            "variant" => other.values[*at].clone(),
            key => format!("{}={}", key.trim_start_matches("spark."), other.values[*at]),
        });
        settings.collect::<Vec<_>>().join(", ") + if variant.not_in_spark.is_empty() { "" } else { "*" }
    });
    let is_cut = lines.concat().len() < comparison.ranking.len();
    Plot {
        subject: Subject::Sweep,
        title: text::clipped(&format!("{} against {}", capitalised(&comparison.by.to_string()), varied.key), 90),
        subtitle: whiskers_note(comparison) + if is_cut { " Only the best lines are drawn." } else { "" },
        legend: [lines::legend(names.collect()), vec![lines::ring(&text::name(&format!("best by {}", comparison.by)))]]
            .concat(),
        columns: 2,
        panels: panels.into(),
    }
}

fn side_by_side(comparison: &Comparison) -> Plot {
    let shown = leaders(comparison, MOST_BARS);
    let panels = measures(comparison).map(|measure| {
        let (mut x, mut marks) = (value_axis(comparison, &shown, &measure), Vec::new());
        x.range.end *= 1.3;
        for (row, &index) in shown.iter().enumerate() {
            let Some(Estimate { mean, margin }) = estimate(comparison, &comparison.variants[index], &measure) else {
                continue;
            };
            let (y, margin) = (row as f64 + 0.5, margin.unwrap_or(0.0));
            let colour = if index == comparison.ranking[0] { BLUE } else { SKY };
            marks.push(Mark::Tile((0.0, y - 0.36), (mean, y + 0.36), colour));
            marks.push(Mark::Line(vec![((mean - margin).max(0.0), y), (mean + margin, y)], INK));
            let best = if index == comparison.ranking[0] && measure == comparison.by { ", best" } else { "" };
            marks.push(Mark::Text((mean + margin, y), format!("\u{a0}{}{best}", measure.metric.show(mean))));
        }
        let names = shown.iter().map(|index| text::clipped(&label(&comparison.variants[*index]), 44)).collect();
        let y = Axis::named("", names, usize::MAX).downwards();
        Panel { title: String::new(), height: shown.len() as u32 * 27, x, y, marks }
    });
    let [first, second] = measures(comparison);
    Plot {
        subject: Subject::Sweep,
        title: text::clipped(&format!("{} and {second}, by variant", capitalised(&first.to_string())), 70),
        subtitle: whiskers_note(comparison),
        legend: vec![
            (text::name(&format!("best by {first}")), Symbol::Square, BLUE),
            ("others".into(), Symbol::Square, SKY),
        ],
        columns: 1,
        panels: panels.into(),
    }
}

fn job_times(comparison: &Comparison, runs: &[Run]) -> Plot {
    const MOST_PANELS: usize = 6;
    const TITLE: &str = "Job times, by variant";
    let shown: Vec<_> =
        leaders(comparison, SERIES.len()).into_iter().map(|index| &comparison.variants[index]).collect();
    if shown[0].overall.job_times.is_empty() {
        // A large sweep keeps no distributions, so the featured runs stand in.
        let lines =
            runs.iter().map(|run| lines::distribution(run.metrics.jobs.iter().map(|job| job.duration()).collect()));
        let names = runs.iter().map(|run| run.label.clone()).collect();
        return showing(runs.len(), comparison, lines::job_times(TITLE, names, vec![(String::new(), lines.collect())]));
    }
    let panels = match shown[0].pools.len() {
        2..=MOST_PANELS => {
            let times =
                |pool, variant: &VariantSummary| variant.pools.get(pool).map_or(Vec::new(), |it| it.job_times.clone());
            let panel = |pool| (format!("Pool {pool}"), shown.iter().map(|variant| times(pool, variant)).collect());
            shown[0].pools.keys().map(panel).collect()
        }
        _ => vec![(String::new(), shown.iter().map(|variant| variant.overall.job_times.clone()).collect())],
    };
    showing(shown.len(), comparison, lines::job_times(TITLE, shown.into_iter().map(label).collect(), panels))
}

fn locality(comparison: &Comparison) -> Option<Plot> {
    let wait = comparison.axes.iter().position(|axis| axis.key.starts_with("spark.locality.wait"));
    let shown = match wait {
        Some(axis) if comparison.ranking.len() > MOST_BARS => {
            let best = lines_along(comparison, axis).into_iter().find(|line| line.contains(&comparison.ranking[0]))?;
            best.iter().copied().step_by(best.len().div_ceil(MOST_BARS)).collect()
        }
        _ => leaders(comparison, MOST_BARS),
    };
    let rows = shown.into_iter().map(|index| &comparison.variants[index]).map(|variant| {
        let score = variant.score.map(|it| format!(" ({})", comparison.by.metric.show(it.mean)));
        (label(variant) + &score.unwrap_or_default(), LEVELS.map(|(level, _)| *variant.locality.at(level)).to_vec())
    });
    let rows: Vec<(String, Vec<f64>)> = rows.collect();
    let runs_remotely = rows.iter().any(|(_, shares)| shares[2..].iter().sum::<f64>() >= 0.05);
    let stacks = Stacks {
        subject: Subject::Locality,
        title: if wait.is_some() { "Locality mix against wait" } else { "Locality mix, by variant" }.into(),
        subtitle: format!(
            "In brackets, {}. Tasks with no preference count as PROCESS_LOCAL.",
            text::name(&comparison.by.to_string())
        ),
        parts: LEVELS
            .iter()
            .zip([BLUE, SKY, SAND, ORANGE])
            .map(|((level, _), colour)| (level.name().into(), colour))
            .collect(),
        measure: ("Task attempts", Unit::Percent),
        rows,
    };
    (wait.is_some() || runs_remotely).then(|| showing(stacks.rows.len(), comparison, stacks.plot()))
}

fn time_and_cost(comparison: &Comparison, variant: &VariantSummary, time: &Measure) -> Option<Point> {
    Some((estimate(comparison, variant, time)?.mean, variant.overall.estimate(Metric::CoreHours)?.mean))
}

/// On one fixed cluster, cost is only time in another unit.
fn cluster_varies(comparison: &Comparison) -> bool {
    let makespan = Measure::overall(Metric::Makespan);
    let points = comparison.variants.iter().filter_map(|variant| time_and_cost(comparison, variant, &makespan));
    let rates = points.map(|(time, cost)| cost / time.max(1.0));
    let (least, most) = rates.fold((f64::MAX, 0.0f64), |(least, most), rate| (least.min(rate), most.max(rate)));
    most > least * 1.05
}

fn cost(comparison: &Comparison) -> Option<Plot> {
    let time =
        if comparison.by.metric.is_duration() { comparison.by.clone() } else { Measure::overall(Metric::MeanJob) };
    let ranked = comparison.ranking.iter().map(|index| &comparison.variants[*index]);
    let points = ranked.filter_map(|variant| {
        let (place, label) = (time_and_cost(comparison, variant, &time)?, label(variant));
        let words =
            format!("{label}: {time} {}; {} core-hours", time.metric.show(place.0), Metric::CoreHours.show(place.1));
        Some(TradeoffPoint { place, kind: 1, label, words })
    });
    let mut points = Vec::from_iter(points);
    let frontier = stagesim_study::frontier(points.iter().map(|point| point.place));
    points.insert(0, TradeoffPoint { kind: 0, ..points.first()?.clone() });
    let kinds =
        vec![lines::ring(&text::name(&format!("best by {}", comparison.by))), ("variant".into(), Symbol::Dot, BLUE)];
    cluster_varies(comparison)
        .then(|| Tradeoff { time: text::name(&capitalised(&time.to_string())), kinds, points, frontier }.plot())
}
