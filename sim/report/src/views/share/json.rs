//! The keys of `summary.json` for a shared cluster. A time that never comes is `null`.

use std::collections::BTreeMap;

use serde::Serialize;
use stagesim_model::Ms;
use stagesim_model::shared::AppId;
use stagesim_session::share::{SharedExplainResult, SharedOrigin};
use stagesim_spec::shared::{Moment, SharedChange, SharedMeasure, SharedMetric};

use stagesim_study::share::{CheckedBound, Figure, Forecast, SharedComparison, SharedRun, SharedTuning, Standing};

use super::{Question, assumptions, decision, explain, tables, words};
use crate::files::share::{column, finite};
use crate::files::summary::{Number, Ordered};

type Metrics = Ordered<Option<Number>>;
type Settings = BTreeMap<String, String>;

#[derive(Serialize)]
pub(super) struct Keys<'a> {
    #[serde(flatten)]
    own: Option<Own<'a>>,
    manager: String,
    hosts: u32,
    seed: u64,
    /// The time of day at time zero.
    starts: Option<String>,
    #[serde(flatten)]
    metrics: Metrics,

    utilization: Option<Number>,
    deadlines: Ordered<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    range: Option<Ordered<[Option<Number>; 2]>>,
    queues: BTreeMap<&'a str, Metrics>,
    applications: Vec<Application<'a>>,
    expectations: Vec<Expectation>,
    assumptions: Vec<String>,
    left_out: &'a [String],
}

#[derive(Serialize)]
#[serde(untagged)]
enum Own<'a> {
    Explain {
        application: &'a str,
        waits: Vec<Wait<'a>>,
        holders: Vec<Holder<'a>>,
        advice: Vec<Advice>,
    },
    Compare {
        by: String,
        seeds: u32,
        best: &'a str,
        baseline: &'a str,
        ties: Vec<&'a str>,
        variants: Vec<Variant<'a>>,
    },
    Tune {
        goal: &'static str,
        meets_constraints: bool,
        settings: Settings,
        flags: String,
        way_out: Settings,
        worse: Vec<String>,
        present: Metrics,
        cut_short: bool,
    },
}

#[derive(Serialize)]
struct Application<'a> {
    file: &'a str,
    submit_ms: Option<Ms>,
    finish_ms: Option<Ms>,
    name: &'a str,
    queue: &'a str,
    status: &'static str,
    cause: Option<String>,
    wait_ms: Ms,
    short_ms: Ms,
    alone_ms: Option<Ms>,
    slowdown: Option<Number>,
    core_hours: Option<Number>,
    cost: Option<Number>,
    deadline_ms: Option<Ms>,
    deadline: Option<&'static str>,
    slack_ms: Option<Number>,
    #[serde(skip_serializing_if = "Option::is_none")]
    finish_range_ms: Option<[Option<Number>; 2]>,
}

#[derive(Serialize)]
struct Expectation {
    met: bool,
    value: Option<Number>,
    text: String,
    standing: &'static str,
}

#[derive(Serialize)]
struct Wait<'a> {
    waiting: &'a str,
    cause: String,
    time_ms: Ms,
    without_executors_ms: Ms,
}

#[derive(Serialize)]
struct Holder<'a> {
    waiting: &'a str,
    held_by: &'a str,
    mean_cores: Option<Number>,
}

#[derive(Serialize)]
struct Advice {
    settings: Settings,
    finish_ms: Option<Number>,
    deadline: Option<&'static str>,
    text: String,
}

#[derive(Serialize)]
struct Variant<'a> {
    name: &'a str,
    settings: Settings,
    error: Option<String>,
    deadlines: Option<Ordered<usize>>,
    value: Option<Number>,
    range: Option<[Option<Number>; 2]>,
    #[serde(flatten)]
    metrics: Option<Metrics>,
}

fn number(value: f64) -> Option<Number> {
    finite(value).map(Number)
}

fn ends(metric: SharedMetric, Figure { low, high, .. }: Figure) -> [Option<Number>; 2] {
    [low, high].map(|end| number(if metric.is_time() { end.round() } else { end }))
}

/// Leaves out a metric that has no value.
fn metrics(value: impl Fn(SharedMetric) -> Option<f64>) -> Metrics {
    Ordered(SharedMetric::all().filter_map(|metric| Some((column(metric), number(value(metric)?)))).collect())
}

fn overall(forecast: &Forecast) -> Metrics {
    let everyone = Vec::from_iter(forecast.positions());
    metrics(|metric| forecast.central.value(metric, &everyone))
}

fn deadlines(forecast: &Forecast) -> Ordered<usize> {
    Ordered(
        [Standing::Met, Standing::AtRisk, Standing::Missed]
            .map(|it| (it.name(), forecast.standing_so(it).len()))
            .into(),
    )
}

fn settings(changes: &[SharedChange]) -> Settings {
    changes.iter().map(|change| (change.key(), change.value())).collect()
}

pub(super) fn keys<'a>(
    question: Question<'a>,
    origin: &'a SharedOrigin,
    run: &'a SharedRun,
    forecast: &'a Forecast,
) -> Keys<'a> {
    let spec = &forecast.spec;
    let (own, bounds) = match question {
        Question::Run(result) => (None, result.bounds.clone()),
        Question::Explain(result) => (Some(explained(result)), Vec::new()),
        Question::Compare(result) => (Some(compared(&result.comparison)), result.bounds.clone()),
        Question::Tune(result) => {
            (Some(tuned(&result.tuning)), forecast.check(&result.tuning.bounds).unwrap_or_default())
        }
    };
    let expectation = |checked: &CheckedBound| Expectation {
        met: checked.is_met(),
        value: number(checked.figure.middle),
        text: words::sentence(&words::bound(checked, spec)),
        standing: checked.standing.name(),
    };
    let range = |metric| Some((column(metric), ends(metric, forecast.measure(&SharedMeasure::overall(metric)).ok()?)));
    let of_queue =
        |(queue, members): (_, Vec<usize>)| (queue, metrics(|metric| forecast.central.value(metric, &members)));
    Keys {
        own,
        manager: SharedChange::Manager(spec.cluster.manager.master()).value(),
        hosts: spec.host_count(),
        seed: spec.seed,
        starts: spec.clock.map(|clock| Moment::Clock(clock).to_string()),
        metrics: overall(forecast),

        utilization: run.utilization().and_then(number),
        deadlines: deadlines(forecast),
        range: forecast.has_range().then(|| Ordered(SharedMetric::all().filter_map(range).collect())),
        queues: tables::by_queue(forecast).into_iter().map(of_queue).collect(),
        applications: forecast.positions().map(|position| application(run, forecast, position)).collect(),
        expectations: bounds.iter().map(expectation).collect(),
        assumptions: assumptions::all(origin, run, forecast),
        left_out: &origin.left_out,
    }
}

fn application<'a>(run: &'a SharedRun, forecast: &'a Forecast, position: usize) -> Application<'a> {
    let own = &run.applications[AppId(position as u32)];
    Application {
        file: &forecast.spec.applications[position].file,
        submit_ms: own.submit,
        finish_ms: own.finish,
        name: &own.name,
        queue: &own.queue,
        status: own.status.name(),
        cause: own.why.as_ref().map(ToString::to_string),
        wait_ms: own.wait,
        short_ms: own.short,
        alone_ms: own.alone,
        slowdown: own.slowdown().and_then(number),
        core_hours: number(own.core_hours()),
        cost: own.cost.and_then(number),
        deadline_ms: forecast.deadline(position),
        deadline: forecast.standing(position).map(Standing::name),
        slack_ms: forecast.central.applications[position].slack.and_then(number),
        finish_range_ms: forecast.has_range().then(|| ends(SharedMetric::Finish, forecast.finish(position))),
    }
}

fn explained(SharedExplainResult { share, chain, remedies }: &SharedExplainResult) -> Own<'_> {
    let (run, mut waits, mut holders) = (&share.run, Vec::new(), Vec::new());
    for (id, waiting) in chain.iter().map(|id| (*id, run.applications[*id].name.as_str())) {
        waits.extend(run.wait_causes(id).into_iter().map(|cause| Wait {
            waiting,
            cause: cause.words,
            time_ms: cause.time,
            without_executors_ms: cause.without_executors,
        }));
        holders.extend(run.holders(id).iter().map(|holder| Holder {
            waiting,
            held_by: &run.applications[holder.application].name,
            mean_cores: number(holder.mean_cores),
        }));
    }
    let advice = remedies.iter().map(|remedy| Advice {
        settings: settings(std::slice::from_ref(&remedy.change)),
        finish_ms: number(remedy.forecast.finish(remedy.application).middle),
        deadline: remedy.forecast.standing(remedy.application).map(Standing::name),
        text: explain::advice(share, remedy),
    });
    Own::Explain { application: &run.applications[chain[0]].name, waits, holders, advice: advice.collect() }
}

fn compared(comparison: &SharedComparison) -> Own<'_> {
    let (by, label) = (&comparison.by, |variant: &usize| comparison.variants[*variant].label.as_str());
    let variants = comparison.variants.iter().map(|tried| {
        let ran = tried.forecast.as_ref().ok();
        Variant {
            name: &tried.label,
            settings: settings(&tried.changes),
            error: tried.forecast.as_ref().err().map(ToString::to_string),
            deadlines: ran.map(deadlines),
            value: ran.and_then(|it| number(it.estimate(by)?.mean)),
            range: ran.and_then(|it| Some(ends(by.metric, it.measure(by).ok()?))),
            metrics: ran.map(|it| metrics(|metric| Some(it.estimate(&SharedMeasure::overall(metric))?.mean))),
        }
    });
    Own::Compare {
        by: by.key(),
        seeds: comparison.seeds,
        best: label(&comparison.best),
        baseline: label(&comparison.baseline),
        ties: comparison.ties.iter().map(label).collect(),
        variants: variants.collect(),
    }
}

fn tuned(tuning: &SharedTuning) -> Own<'static> {
    Own::Tune {
        goal: tuning.goal.name(),
        meets_constraints: tuning.holds,
        settings: settings(&tuning.changes),
        flags: decision::flags(&tuning.changes),
        way_out: settings(&tuning.way_out),
        worse: words::worse(&tuning.present, &tuning.chosen),
        present: overall(&tuning.present),
        cut_short: tuning.cut_short,
    }
}
