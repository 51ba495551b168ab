//! The fewest hosts, or the queue shares, that keep every deadline.

use stagesim_model::shared::AppId;
use stagesim_session::share::SharedTuneResult;
use stagesim_spec::shared::{QueueSetting, SharedChange, SharedMeasure, SharedMetric};
use stagesim_study::share::{Figure, Forecast, SharedGoal, SharedTuning, Standing, Trial};
use stagesim_study::some_of;

use super::decision::{self, flags};
use super::run;
use super::words::{self, sentence};
use crate::document::{Block, Cell, Decision, Section, Table};
use crate::output::{CLUSTER_SETTINGS, SCHEDULER_FILE};
use crate::plot::Plot;
use crate::plot::cluster::{self, Shown};
use crate::text::{self, counted};

pub(super) fn shown(SharedTuneResult { tuning, runs: [present, chosen], .. }: &SharedTuneResult) -> Vec<Shown<'_>> {
    let mut shown = vec![Shown { label: "current settings".into(), run: present, forecast: &tuning.present }];
    if !tuning.changes.is_empty() {
        let label = if tuning.holds { "tuned settings" } else { "closest settings" };
        shown.push(Shown { label: label.into(), run: chosen, forecast: &tuning.chosen });
    }
    shown
}

fn trouble(tuning: &SharedTuning, forecast: &Forecast) -> Option<String> {
    words::trouble(forecast, &forecast.check(&tuning.bounds).unwrap_or_default())
}

/// "14 hosts", "prod 60% and adhoc 40%".
fn described(changes: &[SharedChange]) -> String {
    let one = |change: &SharedChange| match change {
        SharedChange::Hosts(count) => counted(*count, "host"),
        SharedChange::Preemption(true) => "preemption".into(),
        SharedChange::Queue { queue, setting: QueueSetting::Capacity(percent) } => {
            format!("{percent}% for `{}`", text::name(queue))
        }
        other => format!("`{}`", words::setting(other)),
    };
    some_of(changes.iter().map(one))
}

pub(super) fn answer(result: &SharedTuneResult) -> Vec<String> {
    let tuning = &result.tuning;
    let has_deadlines = tuning.chosen.spec.applications.iter().any(|application| application.deadline.is_some());
    let wanted = match (has_deadlines, tuning.bounds.is_empty()) {
        (true, true) => "every deadline",
        (true, false) => "every deadline and bound",
        (false, _) => "every bound",
    };
    let mut answer = if tuning.holds { success(tuning, wanted) } else { failure(result, wanted) };
    answer.extend(tuning.cut_short.then(|| "The search was cut short, so a better answer may exist.".into()));
    let tried = counted(tuning.trials.len(), "candidate");
    answer.push(match (tuning.chosen.is_prediction, tuning.holds) {
        (true, _) => format!("The search tried {tried}. To pass, one must hold even at the slow end of its range."),
        (false, true) => {
            format!(
                "The search tried {tried} on {}, and checked the answer on as many new ones.",
                counted(tuning.seeds, "seed")
            )
        }
        (false, false) => {
            format!(
                "The search tried {tried}. To pass, one must hold on each of {}.",
                counted(2 * tuning.seeds, "seed")
            )
        }
    });
    answer
}

fn success(tuning: &SharedTuning, wanted: &str) -> Vec<String> {
    let (now, chosen) = (tuning.present.spec.host_count(), tuning.chosen.spec.host_count());
    let meets = if tuning.chosen.is_prediction { "should meet" } else { "meets" };
    let fewest = format!(
        "that is the fewest{} with which {wanted} {} met",
        if tuning.cut_short { " found so far" } else { "" },
        if tuning.chosen.is_prediction { "should be" } else { "is" }
    );
    let mut answer = vec![match tuning.goal {
        SharedGoal::Hosts if chosen == now => format!("Keep {}: {fewest}.", counted(now, "host")),
        SharedGoal::Hosts => {
            let side = if chosen < now { "fewer" } else { "more" };
            format!("Use {}, {} {side} than now: {fewest}.", counted(chosen, "host"), chosen.abs_diff(now))
        }
        SharedGoal::Queues if tuning.changes.is_empty() => {
            format!("Keep the current shares: the cluster {meets} {wanted} with them.")
        }
        SharedGoal::Queues => format!("Set the capacities to {}: that {meets} {wanted}.", described(&tuning.changes)),
    }];
    answer.extend(words::closest(&tuning.chosen).map(|closest| sentence(&closest)));
    if let Some(fewer) = &tuning.one_fewer {
        let trouble = trouble(tuning, fewer).unwrap_or("it passed at first, but failed on new seeds".into());
        answer.push(format!("With {}, {trouble}.", counted(chosen - 1, "host")));
    }
    if tuning.goal == SharedGoal::Queues || chosen > now + 1 {
        answer.extend(trouble(tuning, &tuning.present).map(|trouble| format!("With the current settings, {trouble}.")));
    }
    answer
}

fn failure(SharedTuneResult { tuning, runs: [_, run], .. }: &SharedTuneResult, wanted: &str) -> Vec<String> {
    let chosen = &tuning.chosen;
    let checked = chosen.check(&tuning.bounds).unwrap_or_default();
    let is_clear = !chosen.standing_so(Standing::Missed).is_empty()
        || checked.iter().any(|bound| bound.standing == Standing::Missed)
        || run.applications.iter().any(|application| application.finish.is_none());
    let verb = if is_clear { "meets" } else { "is sure to meet" };
    let (nothing, at_best) = match tuning.goal {
        SharedGoal::Hosts if tuning.cut_short => {
            ("No number of hosts that was tried".into(), counted(chosen.spec.host_count(), "host"))
        }
        SharedGoal::Hosts => {
            let most = tuning.trials.iter().map(|trial| trial.hosts).max().unwrap_or(0);
            (
                format!("No number of hosts up to {}", text::thousands(most.into())),
                counted(chosen.spec.host_count(), "host"),
            )
        }
        SharedGoal::Queues if tuning.changes.is_empty() => {
            ("No division of the queues that was tried".into(), "the current shares".into())
        }
        SharedGoal::Queues => ("No division of the queues that was tried".into(), described(&tuning.changes)),
    };
    let trouble = trouble(tuning, chosen).unwrap_or("it passed at first, but failed on new seeds".into());
    let mut answer = vec![format!("{nothing} {verb} {wanted}. At best, with {at_best}, {trouble}.")];
    answer.extend(words::worst(chosen).map(|worst| AppId(worst as u32)).and_then(|id| {
        run.applications[id].why.as_ref().map(|why| sentence(&why.to_string())).or_else(|| run::why(run, id))
    }));
    answer.extend(
        (!tuning.way_out.is_empty())
            .then(|| format!("What does work is {}: `{}`.", described(&tuning.way_out), flags(&tuning.way_out))),
    );
    answer
}

/// The files with which a rerun gives what is promised. There are none if nothing was found.
pub(super) fn files(SharedTuneResult { tuning, scheduler_file, .. }: &SharedTuneResult) -> Vec<(&'static str, String)> {
    if !tuning.holds {
        return Vec::new();
    }
    let hosts = [SharedChange::Hosts(tuning.chosen.spec.host_count())];
    let changes = if tuning.goal == SharedGoal::Hosts { &hosts } else { &tuning.changes[..] };
    let escaped = |c: char| if " =:\\".contains(c) { format!("\\{c}") } else { c.to_string() };
    let line = |change: &SharedChange| {
        format!(
            "{}{}  {}\n",
            SharedChange::PROPERTY_PREFIX,
            String::from_iter(change.key().chars().map(escaped)),
            change.value()
        )
    };
    let settings =
        format!("# Only stagesim reads this, with --properties-file.\n{}", String::from_iter(changes.iter().map(line)));
    [(CLUSTER_SETTINGS, settings)]
        .into_iter()
        .chain(scheduler_file.clone().map(|text| (SCHEDULER_FILE, text)))
        .collect()
}

/// `None` if nothing was found.
pub(super) fn decision(SharedTuneResult { tuning, scheduler_properties, .. }: &SharedTuneResult) -> Option<Decision> {
    let title = if tuning.changes.is_empty() { "Keep the current settings" } else { "The chosen settings" };

    let mut card =
        decision::card(title.into(), &tuning.changes, [&tuning.present, &tuning.chosen], &main_measure(tuning));
    card.files.extend(scheduler_properties.clone().map(|text| ("In capacity-scheduler.xml", text)));
    tuning.holds.then_some(card)
}

pub(super) fn sections<'a>(SharedTuneResult { tuning, .. }: &SharedTuneResult, rows: usize) -> Vec<Section<'a>> {
    let bounds = run::expectations(&tuning.chosen.check(&tuning.bounds).unwrap_or_default(), &tuning.chosen.spec);
    let spec = &tuning.chosen.spec;
    let row = |trial: &Trial| {
        let cell = |metric, value: Option<f64>| {
            value.map_or(Cell::blank(), |it| Cell::figure(words::value(metric, it, spec), it.clamp(f64::MIN, f64::MAX)))
        };
        let result = if is_chosen(tuning, trial) && tuning.holds {
            "chosen"
        } else if trial.holds {
            "passes"
        } else {
            "fails"
        };
        let bounded = tuning.bounds.iter().zip(&trial.values).map(|(it, value)| cell(it.measure.metric, Some(*value)));
        let usual = [
            cell(SharedMetric::Slack, trial.slack),
            cell(SharedMetric::Finish, Some(trial.finish)),
            cell(SharedMetric::HostHours, Some(trial.host_hours)),
            cell(SharedMetric::Cost, trial.cost),
        ];
        [Cell::words(trial_label(trial)), Cell::words(result)].into_iter().chain(bounded).chain(usual).collect()
    };
    let usual = [SharedMetric::Slack, SharedMetric::Finish, SharedMetric::HostHours, SharedMetric::Cost];
    let measures =
        tuning.bounds.iter().map(|it| it.measure.title()).chain(usual.map(|it| SharedMeasure::overall(it).title()));
    let header = ["Candidate".into(), "Result".into()].into_iter().chain(measures);
    let table = Table::new(header, nearest(tuning, rows / 3).into_iter().map(row)).without_blank_columns();
    let table = table.part_of(tuning.trials.len(), "those nearest to the answer", "curve.csv");
    vec![bounds, Section::new("Candidates", [Block::Table(table)])]
}

fn main_measure(tuning: &SharedTuning) -> SharedMeasure {
    tuning.bounds.first().map_or(decision::usual_measure(&tuning.chosen), |bound| bound.measure.clone())
}

fn is_chosen(tuning: &SharedTuning, trial: &Trial) -> bool {
    match tuning.goal {
        SharedGoal::Hosts => trial.hosts == tuning.chosen.spec.host_count(),
        SharedGoal::Queues => trial.changes == tuning.changes,
    }
}

fn trial_label(trial: &Trial) -> String {
    if trial.changes.is_empty() { "current shares".into() } else { described(&trial.changes).replace('`', "") }
}

/// So many trials around the chosen one, in the order of their settings.
fn nearest(tuning: &SharedTuning, most: usize) -> Vec<&Trial> {
    let shares = |trial: &Trial| {
        let share = |change: &SharedChange| match change {
            SharedChange::Queue { setting: QueueSetting::Capacity(percent), .. } => Some((percent * 100.0) as u32),
            _ => None,
        };
        Vec::from_iter(trial.changes.iter().filter_map(share))
    };
    let mut trials = Vec::from_iter(&tuning.trials);
    trials.sort_by_key(|trial| (trial.hosts, shares(trial)));
    let chosen = trials.iter().position(|trial| is_chosen(tuning, trial)).unwrap_or(0);
    let first = chosen.saturating_sub(most / 2).min(trials.len().saturating_sub(most));
    trials.into_iter().skip(first).take(most).collect()
}

pub(super) fn plot(tuning: &SharedTuning) -> Option<Plot> {
    let row = |trial: &Trial| {
        let (middle, mark) = (
            trial.values.first().copied().or(trial.slack).unwrap_or(trial.finish),
            if is_chosen(tuning, trial) { " (chosen)" } else { "" },
        );
        (
            trial_label(trial) + if tuning.holds { mark } else { "" },
            Figure { middle, low: middle, high: middle },
            trial.holds,
        )
    };
    let by = main_measure(tuning);
    cluster::candidates(&by, nearest(tuning, cluster::MOST_ROWS).into_iter().map(row).collect(), &tuning.chosen.spec)
}
