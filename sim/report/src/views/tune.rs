//! The report of `tune`.

use std::io::Write;

use serde::Serialize;
use stagesim_model::{Metric, Problem};
use stagesim_study::{Paste, Point, Tuning, frontier, rounded};

use super::compare::decision::over_seeds;
use super::gallery::Gallery;
use super::outlook::{self, RangeJson};
use super::replay::ReplayWords;
use super::{Printable, capitalised, decision, estimate_cell, metric_cell};
use crate::document::{Block, Cell, Decision, Section, Table};
use crate::files::summary::{self, Estimate, Number, Settings, Summary};
use crate::files::sweep;
use crate::output::CURVE;
use crate::plot::lines::{self, Tradeoff, TradeoffPoint};
use crate::plot::{Plot, Symbol, palette};
use crate::{Origin, Output, Run, terminal, text};

const TERMINAL_POINTS: usize = 16;

pub struct TuneReport<'a> {
    pub origin: &'a Origin,
    pub tuning: &'a Tuning,
}

#[derive(Serialize)]
struct Json<'a> {
    meets_constraints: bool,
    changes: Settings,
    spark_defaults: Settings,
    fairscheduler_xml: Option<&'a str>,
    not_in_spark: &'a [String],
    confirmed: Vec<ConfirmedJson<'a>>,
    time: String,
    current: PointJson<'a>,
    curve: Vec<PointJson<'a>>,
    candidates: usize,
    exhaustive: bool,
    spark_submit_flags: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    range: Option<RangeJson>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    clients: Vec<ClientJson<'a>>,
    cut_short: bool,
}

#[derive(Serialize)]
struct ClientJson<'a> {
    jobs: &'a str,
    pool: &'a str,
    line: &'a str,
}

#[derive(Serialize)]
struct ConfirmedJson<'a> {
    measure: String,
    bound: Option<&'a str>,
    before: Option<Estimate>,
    after: Option<Estimate>,
}

#[derive(Serialize)]
struct PointJson<'a> {
    settings: &'a str,
    executors: u32,
    total_cores: u64,
    core_hours: Number,
    time_ms: Number,
    meets_constraints: bool,
    efficient: bool,
    chosen: bool,
    app_core_hours: Number,
    failure: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    memory_risk: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cost: Option<Number>,
}

impl<'a> From<&'a Point> for PointJson<'a> {
    fn from(point: &'a Point) -> Self {
        let Point { executors, total_cores, meets_constraints, efficient, chosen, .. } = *point;
        let [core_hours, time_ms] = [point.core_hours, point.time_ms].map(rounded).map(Number);
        Self {
            settings: &point.label,
            executors,
            total_cores,
            core_hours,
            time_ms,
            meets_constraints,
            efficient,
            chosen,
            app_core_hours: Number(rounded(point.app_core_hours)),
            failure: point.failure.as_deref(),
            memory_risk: point.memory_risk.as_deref(),
            cost: point.cost.map(rounded).map(Number),
        }
    }
}

fn settings(point: &Point) -> &str {
    if point.settings.is_empty() { "the current settings" } else { &point.settings }
}

impl<'a> TuneReport<'a> {
    /// `runs` are the input as it stands, and with the settings found. Returns the names of the files.
    pub fn write(&self, mut output: Output, runs: &[Run]) -> Result<Vec<String>, Problem> {
        output.folder.write(CURVE, |sink| sweep::curve(self.tuning, sink))?;
        // It is always written, so that an earlier search's cannot pass for this one's.
        let Paste { defaults, allocations, .. } = &self.tuning.paste;
        let empty = if self.tuning.meets_constraints { "# Nothing to change.\n" } else { "# Nothing to recommend.\n" };
        let defaults = (Paste::DEFAULTS, if defaults.is_empty() { empty } else { defaults });
        for (name, text) in [defaults].into_iter().chain(allocations.as_deref().map(|xml| (Paste::ALLOCATIONS, xml))) {
            output.folder.write(name, |sink| sink.write_all(text.as_bytes()))?;
        }
        if output.is_illustrated() {
            let decision = Section::new("", self.decision().map(Block::Decision));
            let sections = [decision].into_iter().chain(self.findings()).collect();
            let opening = super::document("tune", self.origin, self.answer(), sections);
            let (tables, replay) = (vec![self.curve(usize::MAX, settings)], self.origin.replay.as_ref());
            Gallery { opening, plots: vec![self.plot()], tables, runs, replay }.write(&mut output)?;
        }
        output.commit(&self.summary())
    }

    fn range(&self) -> Option<String> {
        let Tuning { outlook, changes, meets_constraints, .. } = self.tuning;
        let opening = if changes.is_empty() { "With the current settings" } else { "With these settings" };
        outlook.as_ref().filter(|_| *meets_constraints).map(|outlook| outlook::words(opening, outlook))
    }

    fn answer(&self) -> Vec<String> {
        super::compare::opening(&self.tuning.verdict, self.range(), self.origin, None)
    }

    /// `None` if there is nothing to recommend.
    fn decision(&self) -> Option<Decision> {
        let Tuning { confirmed, fresh_seeds, time, changes, paste, losses, meets_constraints, .. } = self.tuning;
        let simulated = confirmed.iter().find(|one| one.measure == *time).and_then(|one| one.after);
        let range = self.range().or(simulated.map(|estimate| over_seeds(time, estimate, *fresh_seeds)));
        let (title, worse) = match changes.is_empty() {
            true => ("Keep the current settings", Vec::new()),
            false => ("The chosen settings", decision::worse(losses)),
        };
        let (files, range) = (decision::to_copy(paste), Vec::from_iter(range));
        let notes = Vec::from_iter(decision::not_for_spark(paste));
        meets_constraints.then(|| Decision { title: title.into(), files, range, worse, notes })
    }

    fn findings(&self) -> Vec<Section<'a>> {
        let Tuning { confirmed, changes, paste, meets_constraints, .. } = self.tuning;
        // Where nothing comes before the first job or after the last, the application's figures repeat the jobs'.
        let repeats = |index: usize| {
            let (one, earlier) = (&confirmed[index], &confirmed[..index]);
            one.bound.is_none()
                && Metric::OF_QUERIES.iter().chain(&[Metric::MeanJob]).all(|own| *own != one.measure.metric)
                && earlier.iter().any(|other| (other.before, other.after) == (one.before, one.after))
        };
        let rows = (0..confirmed.len()).filter(|index| !repeats(*index)).map(|index| {
            let one = &confirmed[index];
            let [before, after] = [one.before, one.after.filter(|_| !changes.is_empty())]
                .map(|estimate| estimate_cell(one.measure.metric, estimate));
            vec![
                Cell::name(&capitalised(&one.measure.to_string())),
                before,
                after,
                Cell::words(one.bound.clone().unwrap_or_default()),
            ]
        });
        let header = ["Metric", "Now", if *meets_constraints { "Tuned" } else { "Closest" }, "Required"];
        let table = Table::new(header, rows).without_blank_columns();
        let log = self.origin.replay.iter().flat_map(|replay| replay.sections(None));
        [
            super::queries::client_lines(&paste.clients),
            Section::new("Results on seeds that the search did not use", [Block::Table(table)]),
        ]
        .into_iter()
        .chain(log)
        .collect()
    }

    fn time_title(&self) -> String {
        text::name(&capitalised(&self.tuning.time.to_string()))
    }

    /// Of more than `most` points, an even spread and the chosen one's neighbours.
    fn curve(&self, most: usize, settings: fn(&Point) -> &str) -> Section<'a> {
        let curve = &self.tuning.curve;
        let chosen = curve.iter().position(|point| point.chosen);
        let has_bounds = self.tuning.confirmed.iter().any(|one| one.bound.is_some());
        let stride = curve.len().div_ceil(most).max(1);
        let is_shown = |index: usize| index.is_multiple_of(stride) || chosen.is_some_and(|at| at.abs_diff(index) <= 1);
        let rows = curve.iter().enumerate().filter(|(index, _)| is_shown(*index)).map(|(_, point)| {
            let standing = match (point.chosen, point.meets_constraints) {
                _ if point.failure.is_some() => "jobs fail",
                _ if point.memory_risk.is_some() => "memory risk",
                (true, true) => "chosen",
                (true, false) => "closest",
                (false, true) => "",
                (false, false) if point.is_risky => "too risky",
                (false, false) if has_bounds => "misses a bound",
                (false, false) => "too slow",
            };
            let cells = [
                Cell::count(point.executors.into()),
                Cell::count(point.total_cores),
                metric_cell(Metric::Makespan, point.failure.is_none().then_some(point.time_ms)),
                metric_cell(Metric::AppCoreHours, point.failure.is_none().then_some(point.app_core_hours)),
                metric_cell(Metric::Cost, point.cost.filter(|_| point.failure.is_none())),
                Cell::words(standing),
                Cell::words(text::clipped(settings(point), 200)),
            ];
            cells.map(|cell| cell.strong_if(point.chosen)).into()
        });
        let header = ["Executors", "Cores", &self.time_title(), "Application core-hours", "Cost", "Result", "Settings"];
        let mut table =
            Table::new(header, rows).part_of(curve.len(), "some of the sizes tried", CURVE).without_blank_columns();
        if curve.iter().enumerate().any(|(index, point)| is_shown(index) && point.is_risky && !point.chosen) {
            let risky = "Too risky means that the figure shown would do, but a real run could miss.";
            table.note = Some(table.note.map_or(risky.into(), |note| format!("{note} {risky}")));
        }
        Section::new("Cost against time", [Block::Table(table)])
    }

    fn plot(&self) -> Plot {
        let kinds = vec![
            lines::ring(if self.tuning.meets_constraints { "chosen" } else { "closest" }),
            ("as it is now".into(), Symbol::Diamond, palette::ORANGE),
            ("meets the bounds".into(), Symbol::Dot, palette::BLUE),
            ("misses them".into(), Symbol::Cross, palette::GREY),
        ];
        let place = |point: &Point| (point.time_ms, point.app_core_hours);
        let entry = |point: &Point, kind: usize| {
            let cores = point.total_cores / u64::from(point.executors.max(1));
            let mark = [kinds[0].0.as_str(), "now"].get(kind).copied().unwrap_or_default();
            let figures = format!(
                "{} of {}; {} {}; {} core-hours",
                text::counted(point.executors, "executor"),
                text::counted(cores, "core"),
                self.tuning.time,
                self.tuning.time.metric.show(point.time_ms),
                Metric::AppCoreHours.show(point.app_core_hours)
            );
            let standing = point.memory_risk.as_deref().unwrap_or(&kinds[kind].0);
            TradeoffPoint {
                place: place(point),
                kind,
                label: format!("{mark} {}×{cores}", point.executors).trim().into(),
                words: format!("{} ({standing}): {figures}", text::clipped(settings(point), 300)),
            }
        };
        let curve = self.tuning.curve.iter().filter(|point| point.failure.is_none());
        let chosen = curve.clone().filter(|point| point.chosen).map(|point| entry(point, 0));
        let tried = curve.clone().map(|point| entry(point, if point.meets_constraints { 2 } else { 3 }));
        let points = chosen.chain([entry(&self.tuning.current, 1)]).chain(tried).collect();
        let frontier = frontier(curve.map(place));
        let mut plot = Tradeoff { time: self.time_title(), kinds, points, frontier }.plot();
        plot.title += ", by executors × cores";
        plot
    }

    fn summary(&self) -> Summary<'a, Json<'a>> {
        let tuning = self.tuning;
        let confirmed = tuning.confirmed.iter().map(|one| ConfirmedJson {
            measure: summary::measure(&one.measure),
            bound: one.bound.as_deref(),
            before: one.before.map(Into::into),
            after: one.after.map(Into::into),
        });
        let own = Json {
            meets_constraints: tuning.meets_constraints,
            changes: summary::settings(&tuning.changes),
            spark_defaults: tuning.paste.settings.iter().cloned().collect(),
            fairscheduler_xml: tuning.paste.allocations.as_deref(),
            not_in_spark: &tuning.paste.not_in_spark,
            confirmed: confirmed.collect(),
            time: summary::measure(&tuning.time),
            current: (&tuning.current).into(),
            curve: tuning.curve.iter().map(Into::into).collect(),
            candidates: tuning.candidates,
            exhaustive: tuning.exhaustive,
            spark_submit_flags: &tuning.paste.flags,
            range: tuning.outlook.as_ref().map(Into::into),
            clients: tuning
                .paste
                .clients
                .iter()
                .map(|it| ClientJson { jobs: &it.jobs, pool: &it.pool, line: &it.line })
                .collect(),
            cut_short: tuning.cut_short,
        };
        Summary::new("tune", self.answer(), own, self.origin.replay.as_ref())
    }
}

impl Printable for TuneReport<'_> {
    fn text(&self) -> String {
        let pasted = decision::files(&self.tuning.paste).into_iter();
        let mut sections = Vec::from_iter(pasted.map(|(name, text)| Section::new(name, [Block::File(name, text)])));
        sections.extend(self.findings());
        sections.push(self.curve(TERMINAL_POINTS, |point| &point.label));
        terminal::render(&super::document("tune", self.origin, self.answer(), sections))
    }

    fn json(&self) -> String {
        self.summary().text()
    }
}
