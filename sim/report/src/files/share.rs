//! The CSV files of a shared cluster. A time that never comes is an empty cell.

use std::io;

use stagesim_model::Ms;
use stagesim_spec::shared::{SharedMeasure, SharedMetric};
use stagesim_study::rounded;
use stagesim_study::share::{Forecast, SharedComparison, SharedRun, SharedTuning, Standing};

use super::applications::money;
use super::rows::{Field, Rows, Sheet, fields};

const APPLICATIONS: [&str; 24] = [
    "file",
    "submit_ms",
    "finish_ms",
    "name",
    "queue",
    "user",
    "status",
    "cause",
    "wait_ms",
    "short_ms",
    "duration_ms",
    "alone_ms",
    "slowdown",
    "core_hours",
    "cost",
    "deadline_ms",
    "deadline",
    "slack_ms",
    "finish_low_ms",
    "finish_high_ms",
    "jobs",
    "failed_jobs",
    "tasks",
    "preempted",
];

/// A metric's column, and its key in JSON.
pub(crate) fn column(metric: SharedMetric) -> &'static str {
    match metric {
        SharedMetric::Finish => "finish_ms",
        SharedMetric::Makespan => "makespan_ms",
        SharedMetric::MeanTime => "mean_ms",
        SharedMetric::P95Time => "p95_ms",
        SharedMetric::MaxTime => "max_ms",
        SharedMetric::MeanWait => "mean_wait_ms",
        SharedMetric::MaxWait => "max_wait_ms",
        SharedMetric::Slack => "slack_ms",
        SharedMetric::MissedDeadlines | SharedMetric::CoreHours | SharedMetric::HostHours | SharedMetric::Cost => {
            metric.name()
        }
    }
}

pub(crate) fn finite(value: f64) -> Option<f64> {
    value.is_finite().then(|| rounded(value))
}

fn ms(value: f64) -> Option<i64> {
    value.is_finite().then(|| value.round() as i64)
}

/// When it is due, how that stands, its time to spare, and the ends of the range of its finish.
fn outlook(forecast: &Forecast, position: usize) -> [Field<'static>; 5] {
    let (finish, due): (_, Option<Ms>) = (forecast.finish(position), forecast.deadline(position));
    let [low, high] = [finish.low, finish.high].map(|end| ms(end).filter(|_| forecast.has_range()));
    fields![
        due,
        forecast.standing(position).map(Standing::name),
        forecast.central.applications[position].slack.and_then(ms),
        low,
        high
    ]
}

pub(crate) fn applications(run: &SharedRun, forecast: &Forecast, out: impl Sheet) -> io::Result<()> {
    let mut rows = Rows::with_header(out, APPLICATIONS)?;
    for ((id, own), position) in run.applications.entries().zip(0..) {
        let cause = own.why.as_ref().map(ToString::to_string);
        let course = fields![
            &forecast.spec.applications[position].file,
            own.submit,
            own.finish,
            &own.name,
            &own.queue,
            &run.model.applications[id].submission.user,
            own.status.name(),
            cause.as_ref(),
            own.wait,
            own.short,
            own.duration(),
            own.alone,
            own.slowdown(),
            money(own.core_hours()),
            own.cost.map(money),
        ];
        let work = fields![own.jobs, own.failed_jobs, own.tasks, own.preempted];
        rows.push(course.into_iter().chain(outlook(forecast, position)).chain(work))?;
    }
    rows.finish()
}

/// A row whenever the cores that an application holds change.
pub(crate) fn cluster(run: &SharedRun, out: impl Sheet) -> io::Result<()> {
    let steps = run.cores_by_application();
    let changes = steps.entries().flat_map(|(id, steps)| steps.iter().map(move |(time, cores)| (*time, id, *cores)));
    let mut changes = Vec::from_iter(changes);
    changes.sort_by_key(|(time, id, _)| (*time, *id));
    let mut rows = Rows::with_header(out, ["time_ms", "name", "queue", "cores"])?;
    for (time, id, cores) in changes {
        rows.push(fields![time, &run.applications[id].name, &run.applications[id].queue, cores])?;
    }
    rows.finish()
}

/// A row for each variant and application, of the first seed.
pub(crate) fn courses(comparison: &SharedComparison, out: impl Sheet) -> io::Result<()> {
    let header = ["variant", "name", "queue", "submit_ms", "finish_ms", "wait_ms"];
    let mut rows = Rows::with_header(out, header.into_iter().chain(APPLICATIONS[15..20].iter().copied()))?;
    for (variant, forecast) in comparison.forecasts() {
        for (course, position) in forecast.central.applications.iter().zip(0..) {
            let (label, name) = (&comparison.variants[variant].label, &forecast.spec.applications[position].name);
            let own =
                fields![label, name, &forecast.queues[position], ms(course.submit), ms(course.finish), ms(course.wait)];
            rows.push(own.into_iter().chain(outlook(forecast, position)))?;
        }
    }
    rows.finish()
}

/// Means over seeds.
pub(crate) fn variants(comparison: &SharedComparison, out: impl Sheet) -> io::Result<()> {
    let header = ["variant", "best", "hosts", "met", "at_risk", "missed", "value", "value_low", "value_high"];
    let mut rows = Rows::with_header(out, header.into_iter().chain(SharedMetric::all().map(column)).chain(["error"]))?;
    for (variant, tried) in comparison.variants.iter().enumerate() {
        let (ran, error) = (tried.forecast.as_ref().ok(), tried.forecast.as_ref().err().map(ToString::to_string));
        let mean = |measure: &SharedMeasure| finite(ran?.estimate(measure)?.mean);
        let count = |standing| ran.map(|forecast| forecast.standing_so(standing).len() as u64);
        let range = ran.and_then(|forecast| forecast.measure(&comparison.by).ok());
        let own = fields![
            &tried.label,
            variant == comparison.best,
            ran.map(|forecast| forecast.spec.host_count()),
            count(Standing::Met),
            count(Standing::AtRisk),
            count(Standing::Missed),
            mean(&comparison.by),
            range.and_then(|range| finite(range.low)),
            range.and_then(|range| finite(range.high)),
        ];
        let metrics = SharedMetric::all().map(|metric| mean(&SharedMeasure::overall(metric)).into());
        rows.push(own.into_iter().chain(metrics).chain(fields![error.as_ref()]))?;
    }
    rows.finish()
}

pub(crate) fn trials(tuning: &SharedTuning, out: impl Sheet) -> io::Result<()> {
    let mut rows =
        Rows::with_header(out, ["settings", "hosts", "passes", "slack_ms", "finish_ms", "host_hours", "cost"])?;
    for trial in &tuning.trials {
        let settings = Vec::from_iter(trial.changes.iter().map(|it| format!("{}={}", it.key(), it.value()))).join(" ");
        let (slack, cost) = (trial.slack.and_then(ms), trial.cost.map(money));
        rows.push(fields![
            &settings,
            trial.hosts,
            trial.holds,
            slack,
            ms(trial.finish),
            money(trial.host_hours),
            cost
        ])?;
    }
    rows.finish()
}
