//! A search's answer in plain words.

use stagesim_model::text::counted;
use stagesim_model::{Expectation, Measure, Metric};

use super::space::{Space, amount};
use super::trial::{Aim, TOLERANCE, Trial};
use super::{Confirmation, Point};
use crate::Verdict;
use crate::settings::spelled;
use crate::words::{list, margin, pair, percent, sentence};

/// What the search did and found, on its own seeds.
pub(super) struct Searched<'a> {
    pub(super) aim: &'a Aim,
    pub(super) space: &'a Space,
    pub(super) current: &'a Trial<'a>,
    pub(super) best: &'a Trial<'a>,
    pub(super) curve: &'a [Point],
    pub(super) candidates: usize,
    pub(super) exhaustive: bool,
    pub(super) random: bool,
    pub(super) seeds: u32,
}

/// Also says whether the constraints are met. `changes` is what differs from the input, in words.
pub(super) fn verdict(
    searched: &Searched,
    fresh: &Confirmation,
    changes: &str,
    not_in_spark: &[String],
) -> (Verdict, bool) {
    let Searched { aim, best, current, .. } = *searched;
    let on_average = |constraint: &Expectation| {
        fresh.after.sample(&constraint.measure()).mean().is_some_and(|mean| constraint.bound.holds(mean))
    };
    let within_tolerance = aim.goal.is_some() || fresh.after.strain(&fresh.before) <= 0.0;
    let met = best.score(current).is_feasible() && within_tolerance && aim.constraints.iter().all(on_average);
    let mut details = Vec::new();
    let headline = match &aim.goal {
        _ if !met => {
            details.extend(at_the_edge(searched).map(|most| {
                format!(
                    "The search went up to {}; --vary executors={most}..{}:x2 goes further.",
                    counted(most, "executor"),
                    most * 16
                )
            }));
            nothing_fits(searched, fresh, changes)
        }
        None => {
            details.extend(job_times(fresh));
            fewest_executors(searched, fresh)
        }
        Some(goal) => {
            details.extend(aim.constraints.iter().map(|constraint| held(constraint, fresh)));
            details.extend(price(aim, fresh));
            details.extend(
                at_the_edge(searched).filter(|_| goal.metric.is_duration() && !searched.space.is_given).map(|most| {
                    let limit = Metric::CoreHours.show(fresh.before.mean(Metric::CoreHours));
                    format!(
                        "{most} is the most executors that the search tried. To tune the cluster that you have, add \
                     --keep executors,cores; to cap the cost, --require 'core_hours<={limit}'."
                    )
                }),
            );
            improvement(goal, searched, fresh, changes)
        }
    };
    details.extend(fresh.rejected.first().map(|changes| {
        let first = if changes.is_empty() { "the present settings".into() } else { list(changes.iter().map(spelled)) };
        format!("The search's first choice, {first}, broke a constraint on fresh seeds.")
    }));
    if !not_in_spark.is_empty() {
        details.push(format!("Spark does not have {}, so it will not accept these settings.", list(not_in_spark)));
    }
    details.extend(searched.space.warnings.iter().map(|warning| sentence(warning)));
    details.push(method(searched, fresh));
    (Verdict { headline, details }, met)
}

/// "from 60 s to 62 s (+3.1% ±0.4%)".
fn movement(measure: &Measure, fresh: &Confirmation) -> String {
    let (before, after) = (fresh.before.sample(measure), fresh.after.sample(measure));
    let (from, to) = pair(measure.metric, before.mean().unwrap_or(0.0), after.mean().unwrap_or(0.0));
    let size = after.change_from(before).filter(|change| change.mean != 0.0).map(|change| {
        let margin = margin(change).map_or(String::new(), |margin| format!(" {margin}"));
        format!(" ({}{}{margin})", if change.mean < 0.0 { "-" } else { "+" }, percent(change.mean))
    });
    format!("from {from} to {to}{}", size.unwrap_or_default())
}

fn fewest_executors(searched: &Searched, fresh: &Confirmation) -> String {
    let (now, enough) = (searched.current.executors, searched.best.executors);
    let [makespan, cost] =
        [Metric::Makespan, Metric::CoreHours].map(|metric| movement(&Measure::overall(metric), fresh));
    if enough != now {
        let against = if enough < now { "not" } else { "of those listed, against" };
        return format!(
            "{} will do, {against} {now}: the makespan goes {makespan} and core-hours {cost}.",
            counted(enough, "executor")
        );
    }
    let fewer = searched.curve.iter().rfind(|point| point.executors < now).map(|point| {
        let longer = point.time_ms / searched.current.mean(Metric::Makespan).max(1.0) - 1.0;
        match longer > TOLERANCE {
            true => format!("with {} the run takes {} longer", point.executors, percent(longer)),
            false => format!("fewer do not reliably keep the makespan within {}", percent(TOLERANCE)),
        }
    });
    match fewer {
        Some(reason) => format!("Keep the {}: {reason}.", counted(now, "executor")),
        None => format!("Keep the {}: the run cannot do with fewer.", counted(now, "executor")),
    }
}

/// When jobs arrive over time, the makespan can hold while each job suffers.
fn job_times(fresh: &Confirmation) -> Option<String> {
    let (before, after) = (fresh.before.mean(Metric::MeanJob), fresh.after.mean(Metric::MeanJob));
    let limit = format!("{}s", (before * (1.0 + TOLERANCE) / 100.0).ceil() / 10.0);
    (after > before * (1.0 + 2.0 * TOLERANCE)).then(|| {
        let rise = movement(&Measure::overall(Metric::MeanJob), fresh);
        format!("But mean job time goes {rise}. If that matters, bound it: --require 'mean<={limit}'.")
    })
}

fn improvement(goal: &Measure, searched: &Searched, fresh: &Confirmation, changes: &str) -> String {
    let within = if searched.aim.constraints.is_empty() { "" } else { " within the constraints" };
    if changes.is_empty() {
        let value = goal.metric.show(fresh.before.sample(goal).mean().unwrap_or(0.0));
        return format!("Keep the present settings: nothing that was tried improves on {goal} of {value}{within}.");
    }
    let needed = !searched.current.score(searched.current).is_feasible();
    let unclear = fresh.after.sample(goal).minus(fresh.before.sample(goal)).is_some_and(|gain| !gain.is_clear());
    match (needed, unclear) {
        (true, _) => format!(
            "Set {changes}: that meets the constraints, which the present settings do not, and takes {goal} {}.",
            movement(goal, fresh)
        ),
        (_, true) => format!(
            "The best found is {changes}, but its gain is within the noise: {goal} goes {}.",
            movement(goal, fresh)
        ),
        _ => format!("Set {changes}: that takes {goal} {}{within}.", movement(goal, fresh)),
    }
}

/// "Pool bi's p95 is 8 s, and under 10 s on all 10 fresh seeds."
fn held(constraint: &Expectation, fresh: &Confirmation) -> String {
    let (measure, bound) = (constraint.measure(), constraint.bound);
    let value = pair(measure.metric, fresh.after.sample(&measure).mean().unwrap_or(0.0), bound.limit()).0;
    let (kept, wanted) =
        (fresh.after.values_of(constraint).filter(|value| bound.holds(*value)).count(), bound.show(measure.metric));
    sentence(&match fresh.after.values_of(constraint).count() {
        1 => format!("{measure} {} {value}, which is {wanted}", measure.metric.verb()),
        seeds if kept == seeds => format!("{measure} averages {value}, and is {wanted} on all {seeds} fresh seeds"),
        seeds => format!("{measure} averages {value}, but is {wanted} on only {kept} of {seeds} fresh seeds"),
    })
}

/// What gets clearly worse, of that which the user did not ask about.
fn price(aim: &Aim, fresh: &Confirmation) -> Option<String> {
    let asked = |measure: &Measure| {
        aim.goal.as_ref() == Some(measure) || aim.constraints.iter().any(|bound| bound.measure() == *measure)
    };
    let unasked =
        [Metric::Makespan, Metric::CoreHours].map(Measure::overall).into_iter().filter(|measure| !asked(measure));
    let worse = unasked
        .filter(|measure| fresh.after.mean(measure.metric) > fresh.before.mean(measure.metric) * (1.0 + TOLERANCE));
    let rises = list(worse.map(|measure| format!("{measure} {}", movement(&measure, fresh))));
    (!rises.is_empty()).then(|| format!("It raises {rises}."))
}

fn nothing_fits(searched: &Searched, fresh: &Confirmation, changes: &str) -> String {
    let Searched { aim, best, current, .. } = *searched;
    let trial = if best.score(current).is_feasible() { &fresh.after } else { best };
    let broken = aim.constraints.iter().filter_map(|constraint| {
        let (measure, bound) = (constraint.measure(), constraint.bound);
        let misses = trial.values_of(constraint).filter(|value| !bound.holds(*value));
        let worst = misses.max_by(|a, b| (a - bound.limit()).abs().total_cmp(&(b - bound.limit()).abs()))?;
        let seed = if searched.random { " on its worst seed" } else { "" };
        Some(format!(
            "{measure} {} {}{seed}, and should be {}",
            measure.metric.verb(),
            pair(measure.metric, worst, bound.limit()).0,
            bound.show(measure.metric)
        ))
    });
    let reason = match list(broken) {
        broken if !broken.is_empty() => broken,
        _ if best.mean(Metric::FailedJobs) > current.mean(Metric::FailedJobs) => "more jobs fail than do now".into(),
        _ if aim.goal.is_none() => {
            format!("the makespan goes {}", movement(&Measure::overall(Metric::Makespan), fresh))
        }
        _ => "a constraint has no value".into(),
    };
    let closest = if changes.is_empty() { "the present settings" } else { changes };
    format!("Nothing that was tried meets the constraints. At the closest, with {closest}, {reason}.")
}

/// The number of executors, if the best has as many as the space allows.
fn at_the_edge(searched: &Searched) -> Option<u32> {
    let axis = &searched.space.axes[searched.space.axis("executors")?];
    let last = axis.choices.last()?;
    amount(last).filter(|_| axis.choices.len() > 1 && searched.best.changes.contains(&last[0]))
}

fn method(searched: &Searched, fresh: &Confirmation) -> String {
    let tried = counted(searched.candidates, "candidate");
    let search = if searched.exhaustive {
        format!("Tried the whole space, {tried}")
    } else {
        format!("Tried {tried} by local search")
    };
    match searched.random {
        true => {
            format!("{search}, on {}; the figures here are from {} more.", counted(searched.seeds, "seed"), fresh.seeds)
        }
        false => format!("{search}; nothing in the input is random, so the figures are exact."),
    }
}
