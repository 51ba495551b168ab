//! What `share` says of one run.

use stagesim_model::Metric;
use stagesim_model::shared::AppId;
use stagesim_model::units::show_duration;
use stagesim_session::share::ShareResult;
use stagesim_spec::shared::{SharedMetric, SharedSpec};
use stagesim_study::share::{CheckedBound, Forecast, SharedRun, Standing, Status, waited_for};

use super::words::{self, sentence};
use crate::document::{Block, Section};
use crate::plot::cluster::Shown;
use crate::text::{self, counted};

pub(super) fn shown(result: &ShareResult) -> Vec<Shown<'_>> {
    vec![Shown { label: String::new(), run: &result.run, forecast: &result.forecast }]
}

pub(super) fn answer(ShareResult { run, forecast, bounds, .. }: &ShareResult) -> Vec<String> {
    let mut answer = vec![sentence(&verdict(run, forecast))];
    let most_delayed = || run.applications.ids().rev().max_by_key(|id| run.delay(*id)).filter(|id| run.delay(*id) > 0);
    answer.extend(words::worst(forecast).map(|it| AppId(it as u32)).or_else(most_delayed).and_then(|id| why(run, id)));
    let failed = run.applications.iter().filter(|application| application.status == Status::JobsFailed);
    let failed = Vec::from_iter(failed.map(|application| format!("`{}`", text::name(&application.name))));
    answer.extend((!failed.is_empty()).then(|| format!("Jobs fail in {}.", stagesim_study::some_of(failed))));
    answer.extend(unmet(bounds));
    let held = run.utilization().map(|share| format!(", and held {} of the cores", Metric::Utilization.show(share)));
    let cost = run.cost().map(|cost| format!(" At your prices that costs {}.", Metric::Cost.show(cost)));
    answer.push(format!(
        "{} ran on {}{} (seed {}).{}",
        counted(run.applications.len(), "application"),
        words::cluster(&forecast.spec),
        held.unwrap_or_default(),
        forecast.spec.seed,
        cost.unwrap_or_default()
    ));
    answer
}

/// Whether the applications end, and end in time.
pub(super) fn verdict(run: &SharedRun, forecast: &Forecast) -> String {
    let [met, at_risk, missed] =
        [Standing::Met, Standing::AtRisk, Standing::Missed].map(|it| forecast.standing_so(it).len());
    let (deadlines, worst) = (counted(met + at_risk + missed, "deadline"), words::worst(forecast));
    let is = |count: usize| if count == 1 { "is" } else { "are" };
    let stuck = run.applications.iter().filter(|application| application.finish.is_none()).count();
    if let Some((worst, why)) =
        worst.and_then(|worst| Some((worst, run.applications[AppId(worst as u32)].why.as_ref()?)))
    {
        let verb = if run.applications[AppId(worst as u32)].status == Status::NeverStarted { "starts" } else { "ends" };
        let others =
            (stuck > 1).then(|| format!("{stuck} of {} do not end. ", counted(run.applications.len(), "application")));
        return format!("{}{} never {verb}: {why}", others.unwrap_or_default(), words::name(forecast, worst));
    }
    let last = forecast.positions().max_by(|a, b| forecast.finish(*a).middle.total_cmp(&forecast.finish(*b).middle));
    match (worst, words::closest(forecast)) {
        (Some(_), _) if missed > 0 => {
            let doubtful = if at_risk > 0 { format!(", and {at_risk} more may be") } else { String::new() };
            let trouble = words::trouble(forecast, &[]).unwrap_or_default();
            format!("{missed} of {deadlines} {} missed{doubtful}: {trouble}", is(missed))
        }
        (Some(worst), _) if at_risk > 0 => {
            let (name, course) = (words::name(forecast, worst), words::ends_against_deadline(forecast, worst));
            format!("{at_risk} of {deadlines} {} too close to call: {name} {course}", is(at_risk))
        }
        (_, Some(_)) if met == 1 => {
            let only = forecast.standing_so(Standing::Met)[0];
            let verb = if forecast.is_prediction { "should be" } else { "is" };
            format!(
                "the deadline {verb} met: {} {}",
                words::name(forecast, only),
                words::ends_against_deadline(forecast, only)
            )
        }
        (_, Some(closest)) => {
            let all = if met == 2 { "both deadlines".into() } else { format!("all {deadlines}") };
            format!("{all} {} met; {closest}", if forecast.is_prediction { "should be" } else { "are" })
        }
        (_, None) => {
            let last = last.expect("there is an application");
            let everyone = Vec::from_iter(forecast.positions());
            let finish = forecast.figure(|outcome| outcome.value(SharedMetric::Finish, &everyone)).expect("all end");
            let (name, at) = (words::name(forecast, last), words::likely(SharedMetric::Finish, finish, &forecast.spec));
            match everyone.len() {
                1 => format!("{name} ends at {at}"),
                count => format!("the last of {}, {name}, ends at {at}", counted(count, "application")),
            }
        }
    }
}

/// What delayed it, or the application that it came after.
pub(super) fn why(run: &SharedRun, application: AppId) -> Option<String> {
    let name = |id: AppId| text::name(&run.applications[id].name);
    run.applications[application].finish?;
    let culprit = waited_for(run, application).into_iter().rev().max_by_key(|id| run.delay(*id))?;
    let subject = match culprit == application {
        true => format!("`{}`", name(application)),
        false => format!("`{}` has to wait for `{}`, which", name(application), name(culprit)),
    };
    let own = &run.applications[culprit];
    let [shared, alone] = [own.duration()?, own.alone?].map(show_duration);
    let time = match shared == alone {
        true => format!("{alone} even with the cluster to itself"),
        false => format!("{shared}, and would take {alone} alone"),
    };
    let crowded = || (shared != alone).then(|| "waits for no executor, but shares its hosts".into());
    let reason = words::held_up(run, culprit).or_else(crowded).map(|reason| format!(": it {reason}"));
    Some(format!("{subject} takes {time}{}.", reason.unwrap_or_default()))
}

pub(super) fn unmet(bounds: &[CheckedBound]) -> Option<String> {
    let unmet = bounds.iter().filter(|checked| !checked.is_met()).count();
    let verb = if unmet == 1 { "is" } else { "are" };
    (unmet > 0).then(|| format!("{unmet} of {} {verb} not met.", counted(bounds.len(), "expectation")))
}

pub(super) fn expectations<'a>(bounds: &[CheckedBound], spec: &SharedSpec) -> Section<'a> {
    let line = |checked: &CheckedBound| {
        let standing = match (checked.is_met(), checked.standing) {
            (true, Standing::Met) => "Met",
            (true, _) => "Met, but not over the whole range",
            (false, _) => "NOT MET",
        };
        format!("{standing}: {}.", words::bound(checked, spec))
    };
    Section::new("Expectations", [Block::List(bounds.iter().map(line).collect())])
}

pub(super) fn sections<'a>(result: &ShareResult, rows: usize) -> Vec<Section<'a>> {
    let stuck = result.run.applications.iter().filter_map(|application| {
        application.why.as_ref().map(|why| format!("`{}`: {why}.", text::name(&application.name)))
    });
    // The headline tells of one.
    let stuck = Some(Vec::from_iter(stuck.take(rows))).filter(|stuck| stuck.len() > 1).unwrap_or_default();
    vec![expectations(&result.bounds, &result.forecast.spec), Section::new("Why they do not end", [Block::List(stuck)])]
}
