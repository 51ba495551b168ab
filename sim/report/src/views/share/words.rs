//! Clauses that every report of a shared cluster uses. A prediction from logs always comes with its range.

use std::collections::BTreeMap;

use stagesim_model::Ms;
use stagesim_model::shared::{AppId, Manager};
use stagesim_model::units::{show_duration, show_size};
use stagesim_spec::shared::{SharedChange, SharedMetric, SharedSpec, time};
use stagesim_study::about;
use stagesim_study::share::{CheckedBound, Figure, Forecast, SharedRun, Standing};

use crate::text::{self, capitalised, counted};

/// A part of a time, a price or a number of cores that is worth telling.
const NOTABLE: f64 = 0.05;

pub(super) fn sentence(clause: &str) -> String {
    capitalised(clause) + "."
}

pub(super) fn name(forecast: &Forecast, application: usize) -> String {
    format!("`{}`", text::name(&forecast.spec.applications[application].name))
}

pub(super) fn span(ms: f64) -> String {
    show_duration(ms.abs().round() as Ms)
}

/// `never` for what did not happen.
pub(super) fn value(metric: SharedMetric, value: f64, spec: &SharedSpec) -> String {
    if value.is_finite() { metric.show(value, spec.clock) } else { "never".into() }
}

pub(super) fn instant(instant: f64, spec: &SharedSpec) -> String {
    value(SharedMetric::Finish, instant, spec)
}

/// "5 min", or for logs "about 5 min, likely 4 min to 6 min".
pub(super) fn likely(metric: SharedMetric, Figure { middle, low, high }: Figure, spec: &SharedSpec) -> String {
    let show = |amount| value(metric, amount, spec);
    let is_span = metric.is_time() && low >= 0.0 && (metric != SharedMetric::Finish || spec.clock.is_none());
    if !spec.has_logs() || !middle.is_finite() || low == high {
        show(middle)
    } else if !high.is_finite() {
        format!("about {}, or perhaps never", show(middle))
    } else if is_span {
        about(middle as Ms, "", [low as Ms, high as Ms])
    } else {
        format!("about {}, likely {} to {}", show(middle), show(low), show(high))
    }
}

/// "ends at 05:12", or "ends at about 54 s, likely 49 s to 59 s".
pub(super) fn ends(forecast: &Forecast, application: usize) -> String {
    let finish = forecast.finish(application);
    match finish.middle.is_finite() {
        true => format!("ends at {}", likely(SharedMetric::Finish, finish, &forecast.spec)),
        false => "never ends".into(),
    }
}

/// "ends at 06:40, 40 min after its deadline of 06:00".
pub(super) fn ends_against_deadline(forecast: &Forecast, application: usize) -> String {
    let (ends, course) = (ends(forecast, application), forecast.central.applications[application]);
    let Some((slack, due)) = course.slack.zip(forecast.deadline(application)) else { return ends };
    let due = time::show(due, forecast.spec.clock);
    if !course.finish.is_finite() {
        ends
    } else if !slack.is_finite() {
        "has jobs that fail, so its work is not done".into()
    } else if forecast.is_prediction {
        format!("is due at {due} and {ends}")
    } else {
        format!("{ends}, {} {} its deadline of {due}", span(slack), if slack < 0.0 { "after" } else { "before" })
    }
}

/// The application that does not end or is latest, or else the one whose deadline is most in doubt.
pub(super) fn worst(forecast: &Forecast) -> Option<usize> {
    let courses = &forecast.central.applications;
    let never = forecast.positions().find(|it| courses[*it].submit.is_finite() && !courses[*it].finish.is_finite());
    let late =
        || [Standing::Missed, Standing::AtRisk].into_iter().find_map(|it| forecast.standing_so(it).first().copied());
    never.or_else(late).or_else(|| forecast.positions().find(|application| !forecast.is_sure_of(*application)))
}

/// What goes wrong, or may. `None` if every application ends, and all deadlines and bounds hold over the whole range.
pub(super) fn trouble(forecast: &Forecast, bounds: &[CheckedBound]) -> Option<String> {
    let Some(worst) = worst(forecast) else {
        return bounds.iter().find(|it| it.standing != Standing::Met).map(|checked| bound(checked, &forecast.spec));
    };
    let (name, course) = (name(forecast, worst), ends_against_deadline(forecast, worst));
    Some(match forecast.standing(worst) {
        _ if !forecast.finish(worst).middle.is_finite() => format!("{name} {course}"),
        Some(Standing::Missed) => format!("{name} {course}"),
        Some(_) if forecast.is_prediction => format!("{name} may be late: it {course}"),
        Some(_) => {
            let late = forecast.by_seed().filter(|outcome| outcome.applications[worst].slack < Some(0.0)).count();
            format!("{name} is late on {late} of {}", counted(forecast.by_seed().count(), "seed"))
        }
        None => format!("{name} does not end in every run"),
    })
}

/// "the longest wait is 7 min, and must be under 5 min".
pub(super) fn bound(checked: &CheckedBound, spec: &SharedSpec) -> String {
    let (measure, Figure { low, high, .. }) = (&checked.bound.measure, checked.figure);
    let found = match spec.has_logs() || low == high {
        true => likely(measure.metric, checked.figure, spec),
        false => {
            format!("{} to {} over the seeds", value(measure.metric, low, spec), value(measure.metric, high, spec))
        }
    };
    format!("{measure} is {found}, and must be {}", checked.bound.show_limit(spec.clock))
}

/// "the tightest is `etl`, which ends at ...". `None` without deadlines.
pub(super) fn closest(forecast: &Forecast) -> Option<String> {
    let first = *forecast.standing_so(Standing::Met).first()?;
    Some(format!("the tightest is {}, which {}", name(forecast, first), ends_against_deadline(forecast, first)))
}

/// Why it took longer than alone: "waited 40 min for executors, while `etl` held 64 cores". `None` if it never waited.
pub(super) fn held_up(run: &SharedRun, application: AppId) -> Option<String> {
    let own = &run.applications[application];
    let waited = match [own.wait, own.short].map(|time| (time > 0).then(|| show_duration(time))) {
        [Some(wait), Some(short)] => format!("had no executor for {wait} and too few for {short}"),
        [Some(wait), None] => format!("had no executor for {wait}"),
        [None, short] => format!("had too few executors for {}", short?),
    };
    Some(match &run.holders(application)[..] {
        [] => format!("{waited}, because {}", run.wait_causes(application).first()?.words),
        [first, others @ ..] => {
            let (holder, cores) = (text::name(&run.applications[first.application].name), cores(first.mean_cores));
            let others = match others.iter().map(|other| other.mean_cores).sum::<f64>() {
                rest if rest < (NOTABLE * first.mean_cores).max(0.5) => String::new(),
                rest => format!(" and {} held {}", counted(others.len(), "other"), rest.round()),
            };
            format!("{waited}, while on average `{holder}` held {cores}{others}")
        }
    })
}

pub(super) fn cores(count: f64) -> String {
    if count < 0.95 { format!("{count:.1} cores") } else { counted(count.round() as u64, "core") }
}

/// "20 hosts of 16 cores and 64 GB under YARN".
pub(super) fn cluster(spec: &SharedSpec) -> String {
    let (hosts, first) = (&spec.cluster.hosts, spec.cluster.hosts.iter().next());
    let size = first.filter(|first| hosts.iter().all(|host| (host.cores, host.memory) == (first.cores, first.memory)));
    let size = size.map(|host| {
        let memory = host.memory.map(|bytes| format!(" and {}", show_size(bytes)));
        format!(" of {}{}", counted(host.cores, "core"), memory.unwrap_or_default())
    });
    let count = match &spec.cluster.autoscaler {
        Some(autoscaler) => format!("{} to {}", autoscaler.min_hosts, counted(autoscaler.max_hosts, "host")),
        None => counted(hosts.len(), "host"),
    };
    let manager = match &spec.cluster.manager {
        Manager::Standalone(_) => "a standalone master",
        Manager::Yarn(yarn) if yarn.preemption.is_some() => "YARN with preemption",
        Manager::Yarn(_) => "YARN",
        Manager::Kubernetes(_) => "Kubernetes",
    };
    format!("{count}{} under {manager}", size.unwrap_or_default())
}

pub(super) fn setting(change: &SharedChange) -> String {
    format!("{}={}", change.key(), change.value())
}

/// What a change costs, a clause each: the applications that slow down most, and the price.
pub(super) fn worse(before: &Forecast, after: &Forecast) -> Vec<String> {
    const NAMED: usize = 3;
    let earlier: BTreeMap<&str, usize> = before.spec.applications.iter().map(|it| it.name.as_str()).zip(0..).collect();
    // The time lost, and the application. Of a template, only the arrival that loses most.
    let mut losses: BTreeMap<&str, (f64, usize)> = BTreeMap::new();
    let mut clauses = Vec::new();
    for (index, application) in after.spec.applications.iter().enumerate() {
        let Some(&old) = earlier.get(application.name.as_str()) else { continue };
        let (was, is) = (before.central.applications[old], after.central.applications[index]);
        if before.is_sure_of(old) && !after.is_sure_of(index) && clauses.len() < NAMED {
            let verb = if after.standing(index) == Some(Standing::AtRisk) { "may miss" } else { "misses" };
            let what = if is.finish.is_finite() { format!("{verb} its deadline") } else { "never ends".into() };
            clauses.push(format!("{} {what}", name(after, index)));
        } else if is.finish.is_finite() && is.finish - was.finish > NOTABLE * was.time() {
            let loss = (is.finish - was.finish, index);
            let most = losses.entry(application.template()).or_insert(loss);
            *most = if loss.0 > most.0 { loss } else { *most };
        }
    }
    let mut losses = Vec::from_iter(losses.into_values());
    losses.sort_by(|a, b| b.0.total_cmp(&a.0));
    let later = |(lost, index): &(f64, usize)| format!("{} ends {} later", name(after, *index), span(*lost));
    clauses.extend(losses.iter().take(NAMED - clauses.len()).map(later));
    let prices = before.central.cost.zip(after.central.cost).map(|costs| ("the cost goes", SharedMetric::Cost, costs));
    let hours = (before.central.host_hours, after.central.host_hours);
    let has_more_hosts = after.spec.host_count() > before.spec.host_count();
    let paid = prices.or(has_more_hosts.then_some(("host-hours go", SharedMetric::CoreHours, hours)));
    clauses.extend(paid.filter(|(.., (was, is))| *is > was * (1.0 + NOTABLE)).map(|(what, metric, (was, is))| {
        format!("{what} from {} to {}", metric.show(was, None), metric.show(is, None))
    }));
    clauses
}
