//! The executor timeline: a bar for each attempt or, where those would be too many to see, how busy the executors were.

use std::collections::BTreeSet;

use plotters::style::RGBColor;
use stagesim_engine::{Outcome, TaskId};

use super::buckets::{Buckets, steps};
use super::palette::{self, BLUE, FAINT, GREY, INK, SERIES, VERMILION};
use super::{Axis, Mark, Panel, Plot, Subject, Symbol, Unit};
use crate::schedule::{Bar, Schedule, Span};
use crate::text;

const MOST_BARS: usize = 2_500;
const MOST_LANES: u32 = 200;
/// The grid of the summarised form.
const COLUMNS: usize = 108;
const MOST_ROWS: usize = 24;
const SHADES: f64 = 4.0;

const FLAGS: [(Symbol, &str); 3] =
    [(Symbol::Cross, "failed or lost"), (Symbol::Diamond, "killed"), (Symbol::Triangle, "speculative copy")];

pub(super) fn time_axis(span: Span) -> Axis {
    Axis::exact("Time since the first job", Unit::Time, span.length(), 10)
}

/// A panel for each run, and one for the number of executors if that ever changes.
pub(crate) fn executors(runs: &[Schedule]) -> Plot {
    let span = Span::of_all(runs);
    let fits = |run: &Schedule| {
        run.bars.len() <= MOST_BARS && run.tracks.iter().map(|track| track.lanes).sum::<u32>() <= MOST_LANES
    };
    let in_detail = runs.iter().all(fits);
    let colouring = Colouring::of(runs);
    let mut panels: Vec<Panel> =
        runs.iter().map(|run| if in_detail { detailed(run, span, colouring) } else { summarised(run, span) }).collect();
    panels.extend(executor_counts(runs, span));

    let (subtitle, mut legend) = if in_detail { detailed_legend(&runs[0], colouring) } else { summarised_legend() };
    let flagged: BTreeSet<Symbol> = runs.iter().flat_map(|run| &run.bars).flat_map(flags).map(|flag| flag.0).collect();
    let used = FLAGS.into_iter().filter(|(symbol, _)| flagged.contains(symbol));
    legend.extend(used.map(|(symbol, meaning)| (meaning.into(), symbol, flag_colour(symbol))));
    Plot { subject: Subject::Timeline, title: "Executor timeline".into(), subtitle, legend, columns: 1, panels }
}

type Legend = Vec<(String, Symbol, RGBColor)>;

/// What a bar's colour stands for: the largest unit of which there are several.
#[derive(Clone, Copy)]
enum Colouring {
    Pool,
    Job,
    Stage,
}

impl Colouring {
    fn of(runs: &[Schedule]) -> Self {
        if runs[0].pools.len() > 1 {
            Self::Pool
        } else if runs[0].workload.jobs.len() > 1 || runs.iter().any(|run| run.trace.is_none()) {
            Self::Job
        } else {
            Self::Stage
        }
    }

    fn colour(self, run: &Schedule, index: usize) -> RGBColor {
        let job = run.bars[index].job;
        palette::series(match (self, run.trace) {
            (Self::Pool, _) => run.pool_of[job],
            (Self::Stage, Some(trace)) => trace.task_sets[trace.tasks[TaskId(index as u32)].task_set].stage.0,
            _ => job.0,
        } as usize)
    }
}

fn detailed_legend(run: &Schedule, colouring: Colouring) -> (String, Legend) {
    let stages = run.trace.into_iter().flat_map(|trace| &trace.stages);
    let (group, names): (_, Vec<&str>) = match colouring {
        Colouring::Pool => ("pool", run.pools.clone()),
        Colouring::Job => ("job", run.workload.jobs.iter().map(|job| job.name.as_str()).collect()),
        Colouring::Stage => ("stage", stages.map(|stage| run.workload.rdds[stage.rdd].name.as_str()).collect()),
    };
    let repeats = names.len() > SERIES.len();
    let mut legend: Legend = match repeats {
        true => Vec::new(),
        false => names.iter().zip(SERIES).map(|(name, colour)| (text::name(name), Symbol::Square, colour)).collect(),
    };
    legend.push(("idle".into(), Symbol::Square, FAINT));
    let caveat = if repeats { " (colours repeat)" } else { "" };
    (format!("A bar for each task attempt and a row for each core, coloured by {group}{caveat}."), legend)
}

fn summarised_legend() -> (String, Legend) {
    let shades = [("idle", 0.0), ("a quarter busy", 0.25), ("half", 0.5), ("three quarters", 0.75), ("all", 1.0)];
    let legend = shades.map(|(name, share)| (name.into(), Symbol::Square, palette::blend(FAINT, BLUE, share)));
    ("The share of cores that were busy. The timeline in report.html shows single tasks.".into(), legend.into())
}

/// The symbols that an attempt gets, each with its instant.
fn flags(bar: &Bar) -> impl Iterator<Item = (Symbol, u64)> + use<> {
    let ending = match bar.outcome {
        Outcome::Success => None,
        Outcome::Killed => Some((Symbol::Diamond, bar.finish)),
        _ => Some((Symbol::Cross, bar.finish)),
    };
    bar.speculative.then_some((Symbol::Triangle, bar.launch)).into_iter().chain(ending)
}

fn flag_colour(symbol: Symbol) -> RGBColor {
    if symbol == Symbol::Cross { VERMILION } else { INK }
}

fn panel_title(run: &Schedule) -> String {
    let executors = text::counted(run.executors.len(), "executor");
    format!("{}: {} on {executors}", run.label, text::counted(run.bars.len(), "task attempt"))
}

fn detailed(run: &Schedule, span: Span, colouring: Colouring) -> Panel {
    /// Between two tracks, in lanes.
    const GAP: f64 = 0.4;
    let top = |track: usize| f64::from(run.tracks[track].first_lane) + track as f64 * GAP;
    let bottom = |track: usize| top(track) + f64::from(run.tracks[track].lanes);
    let total = run.tracks.len().checked_sub(1).map_or(1.0, bottom) + GAP;
    let height = (total * 14.0).clamp(70.0, 420.0);

    let (mut marks, mut symbols) = (Vec::new(), Vec::new());
    for executor in &run.executors {
        let (from, to) = (span.offset(executor.joined), span.offset(executor.left.unwrap_or(span.end)));
        marks.push(Mark::Tile((from, top(executor.track)), (to, bottom(executor.track)), FAINT));
    }
    for (index, bar) in run.bars.iter().enumerate() {
        let y = top(run.track_of(bar)) + f64::from(bar.lane);
        let colour = match bar.outcome {
            Outcome::Success => colouring.colour(run, index),
            Outcome::Killed => GREY,
            _ => palette::blend(FAINT, VERMILION, 0.45),
        };
        marks.push(Mark::Bar((span.offset(bar.launch), y), (span.offset(bar.finish), y + 1.0), colour));
        let flagged =
            flags(bar).map(|(symbol, at)| Mark::Symbol((span.offset(at), y + 0.5), symbol, flag_colour(symbol)));
        symbols.extend(flagged);
    }
    marks.append(&mut symbols);
    let named = (0..run.tracks.len()).step_by(run.tracks.len().div_ceil(height as usize / 16).max(1));
    let ticks =
        named.map(|track| (top(track).midpoint(bottom(track)), text::clipped(run.tracks[track].name, 16))).collect();
    let y = Axis { title: "Executor".into(), range: total..0.0, ticks, has_grid: false };
    Panel { title: panel_title(run), height: height as u32, x: time_axis(span), y, marks }
}

fn summarised(run: &Schedule, span: Span) -> Panel {
    let per_row = run.tracks.len().div_ceil(MOST_ROWS).max(1);
    let rows = run.tracks.len().div_ceil(per_row);
    let [mut busy, mut present] = [(); 2].map(|()| vec![Buckets::new(span, COLUMNS); rows]);
    for executor in &run.executors {
        present[executor.track / per_row].add(executor.joined, executor.left.unwrap_or(span.end), executor.cores);
    }
    let width = span.length() / COLUMNS as f64;
    // A symbol is about two columns wide, and one of each kind in that room is enough.
    let mut flagged = BTreeSet::new();
    for bar in &run.bars {
        let row = run.track_of(bar) / per_row;
        busy[row].add(bar.launch, bar.finish, bar.cores.amount());
        let place = |at| ((span.offset(at) / width) as usize).min(COLUMNS - 1) / 2;
        flagged.extend(flags(bar).map(|(symbol, at)| (symbol, row, place(at))));
    }

    let mut marks = Vec::new();
    for (row, (busy, present)) in busy.iter().zip(&present).enumerate() {
        let shade = |(busy, present): (f64, f64)| {
            let least = if busy > 0.0 { 1.0 } else { 0.0 };
            (present > 0.0).then(|| (busy / present * SHADES).round().clamp(least, SHADES) / SHADES)
        };
        let shades: Vec<_> = busy.means().into_iter().zip(present.means()).map(shade).collect();
        let mut column = 0;
        for stretch in shades.chunk_by(|one, next| one == next) {
            let [from, to] = [column, column + stretch.len()].map(|edge| edge as f64 * width);
            let tile =
                |share| Mark::Tile((from, row as f64), (to, row as f64 + 1.0), palette::blend(FAINT, BLUE, share));
            marks.extend(stretch[0].map(tile));
            column += stretch.len();
        }
    }
    marks.extend(flagged.into_iter().map(|(symbol, row, place)| {
        Mark::Symbol(((place * 2 + 1) as f64 * width, row as f64 + 0.5), symbol, flag_colour(symbol))
    }));
    let names = run.tracks.iter().step_by(per_row).map(|track| text::clipped(track.name, 16)).collect();
    let title = if per_row == 1 { "Executor".into() } else { format!("Executors, {per_row} to a row") };
    let y = Axis::named(&title, names, 12).downwards();
    Panel { title: panel_title(run), height: (rows as u32 * 20).clamp(90, 288), x: time_axis(span), y, marks }
}

fn executor_counts(runs: &[Schedule], span: Span) -> Vec<Panel> {
    let counts = runs.iter().map(|run| {
        let mut buckets = Buckets::new(span, 860);
        run.executors.iter().for_each(|executor| buckets.add(executor.joined, executor.left.unwrap_or(span.end), 1));
        buckets.means()
    });
    let counts: Vec<Vec<f64>> = counts.collect();
    if counts.iter().all(|levels| levels.iter().all(|level| *level == levels[0])) {
        return Vec::new();
    }
    let most = counts.iter().flatten().copied().fold(0.0, f64::max);
    let panels = runs.iter().zip(&counts).map(|(run, levels)| Panel {
        title: format!("{}: number of executors", run.label),
        height: 80,
        x: time_axis(span),
        y: Axis::reaching("Executors", Unit::Whole, most, 4),
        marks: vec![Mark::Line(steps(levels, span.length()), INK)],
    });
    panels.collect()
}
