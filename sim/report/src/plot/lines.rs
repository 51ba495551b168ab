//! Distributions of job times, and cost against time.

use plotters::style::RGBColor;
use stagesim_model::Ms;

use super::palette::INK;
use super::{Axis, Mark, Panel, Plot, Point, Subject, Symbol, Unit, palette};
use crate::text;

/// Job times, rising, each with the share of jobs that took no longer.
pub(crate) type Distribution = Vec<(Ms, f64)>;

/// At most a few hundred points, however many the times.
pub(crate) fn distribution(mut times: Vec<Ms>) -> Distribution {
    times.sort_unstable();
    let (count, stride) = (times.len(), times.len().div_ceil(300).max(1));
    let kept = times.into_iter().zip(1..).filter(|(_, rank)| (count - rank).is_multiple_of(stride));
    kept.map(|(time, rank)| (time, rank as f64 / count as f64)).collect()
}

/// Each panel has a title, and a distribution for each of the `names`.
pub(crate) fn job_times(title: &str, names: Vec<String>, panels: Vec<(String, Vec<Distribution>)>) -> Plot {
    /// With a longest job of so many times the median, a plain axis would crowd most jobs at its start.
    const LONG_TAIL: Ms = 50;
    let columns = if panels.len() == 4 { 2 } else { panels.len().clamp(1, 3) };
    let panels = panels.into_iter().map(|(title, lines)| {
        let longest = lines.iter().flatten().map(|(time, _)| *time).max().unwrap_or(0);
        let shortest = lines.iter().flatten().map(|(time, _)| *time).min().unwrap_or(0);
        let medians = lines.iter().filter_map(|line| line.iter().find(|(_, share)| *share >= 0.5));
        let is_log = medians.map(|(time, _)| *time).max().is_some_and(|median| longest / LONG_TAIL > median.max(1));
        let across = |time: Ms| if is_log { Axis::log(time) } else { time as f64 };
        let ticks = (12 / columns as u32).max(5);
        let staircase = |line: &Distribution| {
            let mut below = 0.0;
            let step =
                |&(time, share): &(Ms, f64)| [std::mem::replace(&mut below, share), share].map(|y| (across(time), y));
            line.iter().flat_map(step).collect()
        };
        Panel {
            title,
            height: 230,
            x: match is_log {
                true => Axis::of_log_times("Job time", shortest, longest, ticks as usize),
                false => Axis::reaching("Job time", Unit::Time, longest as f64, ticks),
            },
            y: Axis::exact("Jobs done", Unit::Percent, 1.02, 6),
            marks: (lines.iter().enumerate())
                .flat_map(|(index, line)| {
                    let points = Vec::from_iter(line.iter().map(|&(time, share)| (across(time), share)));
                    [Mark::Line(staircase(line), palette::series(index))].into_iter().chain(signs(&points, index))
                })
                .collect(),
        }
    });
    Plot {
        subject: Subject::JobTimes,
        title: title.into(),
        subtitle: "The share of jobs that end within each time. Further left is faster.".into(),
        legend: legend(names),
        columns,
        panels: panels.collect(),
    }
}

/// The symbol of a series at a few points of its line, and at other points than those of the next series.
pub(crate) fn signs(line: &[Point], series: usize) -> Vec<Mark> {
    const SIGNS: usize = 3;
    let turns = palette::SERIES.len();
    let places = (0..SIGNS)
        .filter_map(|sign| line.get(line.len() * (sign * turns + (series * 3 + 2) % turns) / (SIGNS * turns)));
    places.map(|place| Mark::Symbol(*place, Symbol::of_series(series), palette::series(series))).collect()
}

/// For lines that take the palette's colours in order.
pub(crate) fn legend(names: Vec<String>) -> Vec<(String, Symbol, RGBColor)> {
    names
        .iter()
        .enumerate()
        .map(|(index, name)| (text::clipped(name, 70), Symbol::of_series(index), palette::series(index)))
        .collect()
}

pub(crate) struct Tradeoff {
    /// What the time is, such as "Makespan".
    pub time: String,
    pub kinds: Vec<(String, Symbol, RGBColor)>,
    /// Where points or labels would collide, the earlier one stays.
    pub points: Vec<TradeoffPoint>,
    /// The points that nothing beats on both counts.
    pub frontier: Vec<Point>,
}

#[derive(Clone)]
pub(crate) struct TradeoffPoint {
    /// Time and core-hours.
    pub place: Point,
    /// A position in [`Tradeoff::kinds`].
    pub kind: usize,
    pub label: String,
    /// What the page tells of it.
    pub words: String,
}

impl Tradeoff {
    pub(crate) fn plot(mut self) -> Plot {
        const HEIGHT: f64 = 340.0;
        const MOST_TOLD: usize = 200;
        let most = |of: fn(&Point) -> f64| self.points.iter().map(|point| of(&point.place)).fold(0.0, f64::max);
        let x = Axis::reaching(&self.time, Unit::Time, most(|point| point.0), 10);
        let y = Axis::reaching("Core-hours", Unit::Plain, most(|point| point.1) * 1.04, 7);
        self.frontier.sort_by(|one, other| one.0.total_cmp(&other.0));
        let mut marks = vec![Mark::Line(self.frontier, palette::SKY)];

        let pixel = |(time, cost): Point| ((time / x.range.end * 860.0) as i32, (cost / y.range.end * HEIGHT) as i32);
        let mut drawn = std::collections::BTreeSet::new();
        let cell = |point: &TradeoffPoint| (pixel(point.place).0 / 4, pixel(point.place).1 / 4);
        let distinct = Vec::from_iter(self.points.iter().filter(|point| drawn.insert((cell(point), point.kind))));
        let symbol =
            |point: &TradeoffPoint| Mark::Symbol(point.place, self.kinds[point.kind].1, self.kinds[point.kind].2);
        marks.extend(distinct.iter().rev().map(|point| symbol(point)));
        // A point that is marked as the best is in the list twice.
        let mut places: Vec<Point> = Vec::new();
        for point in distinct.into_iter().take(MOST_TOLD) {
            if !places.contains(&point.place) {
                places.push(point.place);
                marks.push(Mark::Label(point.place, text::clipped(&point.label, 40)));
                marks.push(Mark::Spot(point.place, point.words.clone()));
            }
        }
        let used =
            self.kinds.iter().enumerate().filter(|(kind, _)| self.points.iter().any(|point| point.kind == *kind));
        Plot {
            subject: Subject::CostAgainstTime,
            title: "Cost against time".into(),
            subtitle:
                "Lower is cheaper, further left is faster. The line joins the points that no other beats on both."
                    .into(),
            legend: used.map(|(_, kind)| kind.clone()).collect(),
            columns: 1,
            panels: vec![Panel { title: String::new(), height: HEIGHT as u32, x, y, marks }],
        }
    }
}

/// How the best of several points is marked.
pub(crate) fn ring(meaning: &str) -> (String, Symbol, RGBColor) {
    (meaning.into(), Symbol::Ring, INK)
}
