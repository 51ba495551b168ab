//! A shared cluster over time: each application's course, and who held the cores.

use std::collections::BTreeMap;

use stagesim_model::Ms;
use stagesim_model::shared::AppId;
use stagesim_model::units::show_duration;
use stagesim_spec::shared::{SharedMeasure, SharedMetric, SharedSpec, time};
use stagesim_study::share::{Figure, Forecast, SharedRun, Standing, Steps};

use super::buckets::{Buckets, steps};
use super::cores::{BUCKETS, name_within};
use super::palette::{BLUE, GREY, INK, MUTED, ORANGE, SERIES, SKY, VERMILION};
use super::{Axis, Mark, Panel, Plot, Subject, Symbol, Unit};
use crate::schedule::Span;
use crate::text;

pub(crate) const MOST_ROWS: usize = 40;
const ROW_HEIGHT: u32 = 22;

/// One run of a report.
pub(crate) struct Shown<'a> {
    /// Empty if it is the only one.
    pub label: String,
    pub run: &'a SharedRun,
    pub forecast: &'a Forecast,
}

/// The positions of at most so many applications, in the order given: those in trouble, and then the longest waits.
pub(crate) fn most_troubled(forecast: &Forecast, most: usize) -> Vec<usize> {
    let mut positions = Vec::from_iter(forecast.positions());
    positions.sort_by_cached_key(|position| {
        let course = forecast.central.applications[*position];
        let slack = course.slack.filter(|_| !forecast.is_sure_of(*position)).unwrap_or(0.0);
        (forecast.is_sure_of(*position), slack as i64, std::cmp::Reverse(course.wait as Ms))
    });
    positions.truncate(most);
    positions.sort_unstable();
    positions
}

/// All of these runs, with their ranges, and the deadlines that are not so far off that they would squeeze the rest.
fn span(runs: &[Shown]) -> Span {
    let each = || runs.iter().flat_map(|shown| shown.forecast.positions().map(|position| (shown.forecast, position)));
    let highs = each().map(|(forecast, position)| forecast.finish(position).high).filter(|high| high.is_finite());
    let end = runs.iter().map(|shown| shown.run.trace.end).chain(highs.map(|high| high as Ms)).fold(1, Ms::max);
    let deadlines = each().filter_map(|(forecast, position)| forecast.deadline(position)).filter(|due| *due < 2 * end);
    let end = deadlines.fold(end, Ms::max);
    Span { start: 0, end: end + end / 30 }
}

/// By the clock, if there is one and the span is long enough to be told by it.
fn time_axis(end: f64, clock: Option<Ms>) -> Axis {
    const MINUTES: [Ms; 11] = [1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720];
    let step = MINUTES.into_iter().map(|minutes| minutes * 60_000).find(|step| end / *step as f64 <= 11.0);
    let Some((clock, step)) = clock.zip(step).filter(|_| end >= 180_000.0) else {
        return Axis::exact("Time since the start", Unit::Time, end, 10);
    };
    let instants = (clock.next_multiple_of(step) - clock..=end as Ms).step_by(step as usize);
    let ticks = instants.map(|instant| (instant as f64, time::show(0, Some((clock + instant) % time::DAY)))).collect();
    Axis { title: "Time of day".into(), range: 0.0..end, ticks, has_grid: true }
}

pub(crate) fn applications(runs: &[Shown]) -> Plot {
    let end = span(runs).end as f64;
    let panel = |Shown { label, run, forecast }: &Shown| {
        let positions = most_troubled(forecast, MOST_ROWS);
        let marks =
            positions.iter().zip(0..).flat_map(|(position, row)| course(run, forecast, *position, f64::from(row), end));
        let names = positions.iter().map(|position| text::clipped(&forecast.spec.applications[*position].name, 28));
        Panel {
            title: label.clone(),
            height: (positions.len() as u32 * ROW_HEIGHT).max(2 * ROW_HEIGHT),
            x: time_axis(end, forecast.spec.clock),
            y: Axis::named("", names.collect(), usize::MAX).downwards(),
            marks: marks.collect(),
        }
    };
    let any = |test: &dyn Fn(&Forecast, usize) -> bool| {
        runs.iter().any(|it| it.forecast.positions().any(|at| test(it.forecast, at)))
    };
    let legend = [
        ("no executor (thin)", Symbol::Square, ORANGE, true),
        ("too few executors", Symbol::Square, SKY, true),
        ("all that it asks for (thick)", Symbol::Square, BLUE, true),
        ("range of its end", Symbol::Dash, MUTED, any(&|forecast, _| forecast.is_prediction)),
        ("deadline", Symbol::Diamond, INK, any(&|forecast, at| forecast.standing(at) == Some(Standing::Met))),
        (
            "deadline at risk",
            Symbol::Ring,
            VERMILION,
            any(&|forecast, at| forecast.standing(at) == Some(Standing::AtRisk)),
        ),
        (
            "deadline missed",
            Symbol::Cross,
            VERMILION,
            any(&|forecast, at| forecast.standing(at) == Some(Standing::Missed)),
        ),
    ];
    let most = runs.iter().map(|shown| shown.run.applications.len()).max().unwrap_or(0);
    let which = if most > MOST_ROWS {
        format!(" These are the {MOST_ROWS} latest or longest waiting of {}.", text::thousands(most as u64))
    } else {
        String::new()
    };
    Plot {
        subject: Subject::Applications,
        title: "Applications, their waits and their deadlines".into(),
        subtitle: format!("A bar runs from submission to the end.{which}"),
        legend: legend
            .into_iter()
            .filter(|entry| entry.3)
            .map(|(name, symbol, colour, _)| (name.into(), symbol, colour))
            .collect(),
        columns: 1,
        panels: runs.iter().map(panel).collect(),
    }
}

fn course(run: &SharedRun, forecast: &Forecast, position: usize, row: f64, end: f64) -> Vec<Mark> {
    let (id, middle) = (AppId(position as u32), row + 0.5);
    let (own, mut marks) = (&run.applications[id], Vec::new());
    let finish = forecast.finish(position);
    if forecast.is_prediction && finish.middle.is_finite() {
        marks.push(Mark::Line(vec![(finish.low, row + 0.9), (finish.high.min(end), row + 0.9)], MUTED));
    }
    // Where each stretch ends, and how it is drawn. One narrower than a pixel goes to the next.
    let mut stretches = Vec::new();
    for waiting in &run.trace.applications[id].waits {
        stretches.extend([
            (waiting.from, (0.3, BLUE)),
            (waiting.to, if waiting.had_executors { (0.2, SKY) } else { (0.1, ORANGE) }),
        ]);
    }
    stretches.extend(own.finish.map(|finish| (finish, (0.3, BLUE))));
    if let Some(submit) = own.submit {
        let mut from = submit as f64;
        for (index, (to, (half, colour))) in stretches.iter().enumerate() {
            if *to as f64 - from >= end / 900.0 || (index + 1 == stretches.len() && *to as f64 > from) {
                marks.push(Mark::Tile((from, middle - half), (*to as f64, middle + half), *colour));
                from = *to as f64;
            }
        }
    }
    let show = |instant| time::show(instant, forecast.spec.clock);
    if let Some((submit, finish)) = own.submit.zip(own.finish) {
        let [wait, short] = [own.wait, own.short].map(show_duration);
        let words =
            format!("{}: {} to {}; no executor for {wait}, too few for {short}", own.name, show(submit), show(finish));
        marks.push(Mark::Spot((submit.midpoint(finish) as f64, middle), words));
    } else {
        let at = stretches.last().map(|(to, _)| *to).or(own.submit).unwrap_or(0);
        marks.push(Mark::Label((at as f64, row + 0.82), own.status.name().replace('_', " ")));
    }
    if let Some((due, standing)) =
        forecast.deadline(position).zip(forecast.standing(position)).filter(|it| it.0 as f64 <= end)
    {
        marks.push(match standing {
            Standing::Met => Mark::Symbol((due as f64, middle), Symbol::Diamond, INK),
            Standing::AtRisk => Mark::Symbol((due as f64, middle), Symbol::Ring, VERMILION),
            Standing::Missed => Mark::Symbol((due as f64, middle), Symbol::Cross, VERMILION),
        });
    }
    marks
}

/// The arrivals of a template count as one.
pub(crate) fn cores_by_application(runs: &[Shown]) -> Plot {
    held_cores(runs, Subject::CoresByApplication, "application", |forecast, at| {
        forecast.spec.applications[at].template()
    })
}

/// `None` if there is only one queue.
pub(crate) fn cores_by_queue(runs: &[Shown]) -> Option<Plot> {
    let has_several = runs.iter().any(|it| it.forecast.queues.iter().any(|queue| *queue != it.forecast.queues[0]));
    has_several.then(|| held_cores(runs, Subject::CoresByQueue, "queue", |forecast, at| &forecast.queues[at]))
}

fn held_cores(runs: &[Shown], subject: Subject, noun: &str, group: fn(&Forecast, usize) -> &str) -> Plot {
    let span = span(runs);
    // Each group's first position, and its core-hours. The largest get a colour, in the order given.
    let mut groups: BTreeMap<&str, (usize, f64)> = BTreeMap::new();
    for (forecast, position) in
        runs.iter().flat_map(|it| it.forecast.positions().map(|position| (it.forecast, position)))
    {
        groups.entry(group(forecast, position)).or_insert((position, 0.0)).1 +=
            forecast.central.applications[position].core_hours;
    }
    let mut named = Vec::from_iter(&groups);
    named.sort_by(|a, b| b.1.1.total_cmp(&a.1.1));
    named.truncate(SERIES.len());
    named.sort_by_key(|(_, (first, _))| *first);
    let mut legend =
        Vec::from_iter(named.iter().zip(SERIES).map(|((name, _), colour)| (text::name(name), Symbol::Square, colour)));
    if groups.len() > named.len() {
        legend.push((text::counted(groups.len() - named.len(), &format!("other {noun}")), Symbol::Square, GREY));
    }
    let levels = |Shown { run, forecast, .. }: &Shown| {
        let mut layers = vec![Buckets::new(span, BUCKETS); legend.len()];
        for (held, position) in run.cores_by_application().iter().zip(0..) {
            let layer =
                named.iter().position(|(name, _)| **name == group(forecast, position)).unwrap_or(legend.len() - 1);
            // Each layer includes those below it.
            layers[layer..].iter_mut().for_each(|layer| add(layer, held, span));
        }
        let mut offered = Buckets::new(span, BUCKETS);
        add(&mut offered, &run.cores_offered(), span);
        (Vec::from_iter(layers.iter().map(Buckets::means)), offered.means())
    };
    let levels = Vec::from_iter(runs.iter().map(levels));
    let most =
        levels.iter().flat_map(|(layers, offered)| layers.iter().flatten().chain(offered)).copied().fold(0.0, f64::max);
    let panels = runs.iter().zip(levels).map(|(shown, (layers, offered))| {
        let areas = layers.iter().zip(&legend).rev().map(|(levels, (.., colour))| {
            Mark::Area([steps(levels, span.length()), vec![(span.length(), 0.0), (0.0, 0.0)]].concat(), *colour)
        });
        let names = (0..layers.len()).filter_map(|layer| name_within(&layers, layer, &legend[layer], (span, most)));
        Panel {
            title: shown.label.clone(),
            height: if runs.len() > 1 { 150 } else { 240 },
            x: time_axis(span.length(), shown.forecast.spec.clock),
            y: Axis::reaching("Cores", Unit::Whole, most, 5),
            marks: areas.chain([Mark::Line(steps(&offered, span.length()), INK)]).chain(names).collect(),
        }
    });
    let panels = panels.collect();
    legend.push(("cores of the hosts".into(), Symbol::Dash, INK));
    let subtitle = "Drivers and executors hold their cores whether or not a task runs. ".into();
    Plot { subject, title: format!("Cores held, by {noun}"), subtitle, legend, columns: 1, panels }
}

fn add(buckets: &mut Buckets, steps: &Steps, span: Span) {
    let ends = steps.iter().skip(1).map(|(next, _)| *next).chain([span.end]);
    steps.iter().zip(ends).for_each(|((from, level), to)| buckets.add(*from, to, *level));
}

/// A row for each variant or candidate: its name, its figure, and whether it keeps every deadline.
pub(crate) fn candidates(by: &SharedMeasure, mut rows: Vec<(String, Figure, bool)>, spec: &SharedSpec) -> Option<Plot> {
    rows.truncate(MOST_ROWS);
    let values = || rows.iter().flat_map(|(_, it, _)| [it.low, it.middle, it.high]).filter(|value| value.is_finite());
    values().next()?;
    let (least, most) = (values().fold(0.0, f64::min) * 1.06, values().fold(0.0, f64::max) * 1.06);
    let (title, pad) = (by.title(), (most - least).max(1e-6) / 30.0);
    let mut x = match by.metric {
        SharedMetric::Finish => time_axis(most + pad, spec.clock),
        metric => Axis::exact(&title, if metric.is_time() { Unit::Time } else { Unit::Plain }, most.max(-least), 6),
    };
    let below_zero = Vec::from_iter(x.ticks.iter().skip(1).rev().map(|(value, label)| (-value, format!("-{label}"))));
    x.range = if least < 0.0 { least - pad } else { 0.0 }..most + pad;
    x.ticks = below_zero.into_iter().chain(x.ticks).filter(|(value, _)| x.range.contains(value)).collect();

    let mut marks = Vec::from_iter((least < 0.0).then(|| Mark::Line(vec![(0.0, 0.0), (0.0, rows.len() as f64)], GREY)));
    for ((_, figure, holds), row) in rows.iter().zip(0..) {
        let at = |value: f64| (value.clamp(x.range.start, x.range.end), f64::from(row) + 0.5);
        marks.extend((figure.low < figure.high).then(|| Mark::Line(vec![at(figure.low), at(figure.high)], MUTED)));
        marks.push(if *holds {
            Mark::Symbol(at(figure.middle), Symbol::Dot, BLUE)
        } else {
            Mark::Symbol(at(figure.middle), Symbol::Cross, VERMILION)
        });
    }
    let kinds = [
        ("every deadline and bound holds", Symbol::Dot, BLUE, true),
        ("one does not, or may not", Symbol::Cross, VERMILION, false),
    ];
    let legend = kinds.into_iter().filter(|kind| rows.iter().any(|row| row.2 == kind.3));
    let y = Axis::named("", rows.iter().map(|(name, ..)| text::clipped(name, 44)).collect(), usize::MAX).downwards();
    let better = if by.metric.more_is_better() { "right" } else { "left" };
    let has_ranges = rows.iter().any(|(_, figure, _)| figure.low < figure.high);
    Some(Plot {
        subject: Subject::Sweep,
        subtitle: format!("Further {better} is better.{}", if has_ranges { " A line is the range." } else { "" }),
        title,
        legend: legend.map(|(name, symbol, colour, _)| (name.into(), symbol, colour)).collect(),
        columns: 1,
        panels: vec![Panel {
            title: String::new(),
            height: (rows.len() as u32 * ROW_HEIGHT).max(2 * ROW_HEIGHT),
            x,
            y,
            marks,
        }],
    })
}
