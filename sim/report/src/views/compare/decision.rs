//! What to do about a comparison.

use stagesim_model::{Measure, Metric, Problem};
use stagesim_study::{Comparison, Estimate, Paste};

use super::label;
use crate::document::Decision;
use crate::text;
use crate::views::decision::{not_for_spark, to_copy, worse};

/// `paste` is that of the best variant, and `range` the sentence on its real reruns.
pub(super) fn of(comparison: &Comparison, paste: Result<Paste, Problem>, range: Option<String>) -> Option<Decision> {
    let best = &comparison.variants[comparison.best()?];
    let is_clear =
        !comparison.is_lead_in_doubt && comparison.variants.iter().filter(|it| it.ties_with_best).count() == 1;
    let mut decision = Decision {
        title: format!("{}: {}", if is_clear { "The winner" } else { "In the lead" }, label(best)),
        range: Vec::from_iter(range.or(best.score.map(|score| over_seeds(&comparison.by, score, comparison.seeds)))),
        ..Decision::default()
    };
    if let Some(rival) = comparison.rival.map(|rival| &comparison.variants[rival]) {
        let doubt = if rival.ties_with_best { ", which it does not clearly beat" } else { "" };
        decision.worse = worse(&comparison.losses);
        decision.notes.push(format!("The comparison is with {}{doubt}.", label(rival)));
    }
    match paste {
        Ok(paste) => {
            decision.files = to_copy(&paste);
            decision.notes.extend(not_for_spark(&paste));
            let clients = paste
                .clients
                .iter()
                .map(|it| format!("For {}, run this before the jobs: `{}`", text::name(&it.jobs), it.line));
            decision.notes.extend(clients);
            decision.notes.extend(decision.files.is_empty().then(|| "It needs no change to Spark's settings.".into()));
        }
        Err(problem) => decision.notes.push(format!("There are no settings to copy, since {}.", problem.cause)),
    }
    Some(decision)
}

/// For a scenario, whose only doubt is the luck of its draws.
pub(in crate::views) fn over_seeds(measure: &Measure, Estimate { mean, margin }: Estimate, seeds: u32) -> String {
    let (name, show) = (text::capitalised(&measure.to_string()), |value: f64| Metric::show(measure.metric, value));
    let seeds = text::counted(seeds, "seed");
    match margin.filter(|margin| *margin > 0.0) {
        Some(margin) => format!(
            "{name}: {} over {seeds}, or {} to {} with 95% confidence. That covers the scenario's randomness, but not how it differs from your cluster.",
            show(mean),
            show((mean - margin).max(0.0)),
            show(mean + margin)
        ),
        None => format!("{name}: {}, with no spread over {seeds}. A real cluster varies from run to run.", show(mean)),
    }
}
