//! What to do about an answer: the settings to copy, how far they can be trusted, and who pays.

use stagesim_model::text::shell_word;
use stagesim_spec::shared::{SharedChange, SharedMeasure, SharedMetric};
use stagesim_study::share::Forecast;

use super::words::{self, sentence};
use crate::document::Decision;
use crate::text::counted;

/// For the end of the command that gave the answer.
pub(super) fn flags(changes: &[SharedChange]) -> String {
    Vec::from_iter(changes.iter().map(|change| format!("--conf {}", shell_word(&words::setting(change))))).join(" ")
}

/// `changes` turn `before` into `after`, which was judged by `measure`.
pub(super) fn card(
    title: String,
    changes: &[SharedChange],
    [before, after]: [&Forecast; 2],
    measure: &SharedMeasure,
) -> Decision {
    let (spec, seeds) = (&after.spec, after.by_seed().count());
    let range = after.measure(measure).ok().map(|figure| match spec.has_logs() || seeds == 1 {
        true => format!("{measure} is {}", words::likely(measure.metric, figure, spec)),
        false => {
            let [low, high] = [figure.low, figure.high].map(|end| words::value(measure.metric, end, spec));
            format!("over {}, {measure} is {low} to {high}", counted(seeds, "seed"))
        }
    });
    let clauses = range.into_iter().chain(words::trouble(after, &[]));
    let mut worse = words::worse(before, after);
    if worse.is_empty() && !changes.is_empty() {
        worse.push("no application ends much later".into());
    }
    Decision {
        title,
        files: Vec::from_iter((!changes.is_empty()).then(|| ("stagesim flags", flags(changes)))),
        range: clauses.map(|clause| sentence(&clause)).collect(),
        worse: worse.iter().map(|clause| sentence(clause)).collect(),
        notes: Vec::from_iter(changes.is_empty().then(|| "There is nothing to change.".into())),
    }
}

/// The time to spare if there is a deadline, and else the last finish.
pub(super) fn usual_measure(forecast: &Forecast) -> SharedMeasure {
    let has_deadlines = forecast.spec.applications.iter().any(|application| application.deadline.is_some());
    SharedMeasure::overall(if has_deadlines { SharedMetric::Slack } else { SharedMetric::Finish })
}
