//! The tables of applications and of queues.

use std::collections::BTreeMap;

use stagesim_model::shared::AppId;
use stagesim_model::{Metric, Ms};
use stagesim_spec::shared::SharedMetric;
use stagesim_study::share::{Forecast, SharedRun, Standing, Status};

use super::words;
use crate::document::{Cell, Table};
use crate::plot::cluster::most_troubled;

pub(super) fn applications(run: &SharedRun, forecast: &Forecast, rows: usize) -> Table {
    let has_queues = forecast.queues.iter().any(|queue| *queue != forecast.queues[0]);
    let show = |at: f64| words::instant(at, &forecast.spec);
    let instant = |at: Option<Ms>| at.map_or(Cell::blank(), |at| Cell::figure(show(at as f64), at as f64));
    let figure =
        |metric: Metric, value: Option<f64>| value.map_or(Cell::blank(), |it| Cell::figure(metric.show(it), it));
    let waited = |time: Ms| if time > 0 { Cell::duration(time) } else { Cell::blank() };
    let row = |position: usize| {
        let (own, finish) = (&run.applications[AppId(position as u32)], forecast.finish(position));
        let has_range = forecast.is_prediction && finish.middle.is_finite();
        let slack = forecast.central.applications[position].slack.filter(|slack| slack.is_finite());
        let result = match (own.status, forecast.standing(position), slack) {
            (_, Some(Standing::Missed), Some(slack)) => format!("{} LATE", words::span(slack)),
            (_, Some(Standing::AtRisk), _) => "AT RISK".into(),
            (Status::Ok, Some(Standing::Met), _) => "met".into(),
            (Status::Ok, ..) => String::new(),
            (status, ..) => status.name().replace('_', " "),
        };
        vec![
            Cell::name(&own.name),
            if has_queues { Cell::name(&own.queue) } else { Cell::blank() },
            instant(own.submit),
            instant(own.finish),
            Cell::words(if has_range {
                format!("{} to {}", show(finish.low), show(finish.high))
            } else {
                String::new()
            }),
            instant(forecast.deadline(position)),
            Cell::words(result),
            waited(own.wait),
            waited(own.short),
            own.duration().map_or(Cell::blank(), Cell::duration),
            figure(Metric::Slowdown, own.slowdown()),
            figure(Metric::CoreHours, Some(own.core_hours())),
            figure(Metric::Cost, own.cost),
            Cell::count(own.preempted).unless_zero(),
        ]
    };
    let header = [
        "Application",
        "Queue",
        "Submitted",
        "Ends",
        "Likely",
        "Due",
        "Result",
        "No executor",
        "Too few",
        "Takes",
        "Slowdown",
        "Core-hours",
        "Cost",
        "Preempted",
    ];
    let table = Table::new(header, most_troubled(forecast, rows).into_iter().map(row)).without_blank_columns();
    table.part_of(run.applications.len(), "the latest and those that waited longest", "applications.csv")
}

/// The positions of the applications in each queue.
pub(super) fn by_queue(forecast: &Forecast) -> BTreeMap<&str, Vec<usize>> {
    let mut queues: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    forecast.positions().for_each(|position| queues.entry(&forecast.queues[position]).or_default().push(position));
    queues
}

/// It has no rows if there is only one queue.
pub(super) fn queues(forecast: &Forecast, rows: usize) -> Table {
    const METRICS: [(SharedMetric, &str); 6] = [
        (SharedMetric::MeanWait, "Mean wait"),
        (SharedMetric::MaxWait, "Longest wait"),
        (SharedMetric::MeanTime, "Mean time"),
        (SharedMetric::P95Time, "p95"),
        (SharedMetric::CoreHours, "Core-hours"),
        (SharedMetric::Cost, "Cost"),
    ];
    let queues = by_queue(forecast);
    let row = |(queue, members): (&&str, &Vec<usize>)| {
        let cell = |(metric, _)| {
            let value = forecast.central.value(metric, members);
            value.map_or(Cell::blank(), |it| Cell::figure(words::value(metric, it, &forecast.spec), it.min(f64::MAX)))
        };
        let deadlines = Cell::words(deadlines(forecast, members.iter().copied()));
        [Cell::name(queue), Cell::count(members.len() as u64), deadlines].into_iter().chain(METRICS.map(cell)).collect()
    };
    let header = ["Queue", "Applications", "Deadlines"].into_iter().chain(METRICS.map(|(_, title)| title));
    Table::new(header, queues.iter().take(if queues.len() > 1 { rows } else { 0 }).map(row)).without_blank_columns()
}

/// "all met", "2 missed, 1 at risk", or nothing if these applications have no deadline.
pub(super) fn deadlines(forecast: &Forecast, members: impl Iterator<Item = usize>) -> String {
    let standings = Vec::from_iter(members.filter_map(|position| forecast.standing(position)));
    let count = |(standing, words): (Standing, &str)| match standings.iter().filter(|it| **it == standing).count() {
        0 => None,
        count => Some(format!("{count} {words}")),
    };
    let trouble =
        Vec::from_iter([(Standing::Missed, "missed"), (Standing::AtRisk, "at risk")].into_iter().filter_map(count));
    if trouble.is_empty() && !standings.is_empty() { "all met".into() } else { trouble.join(", ") }
}
