//! Variants of a shared cluster side by side.

use stagesim_session::share::SharedCompareResult;
use stagesim_spec::shared::{SharedMeasure, SharedMetric};
use stagesim_study::share::{Figure, Forecast, SharedComparison, Standing};
use stagesim_study::some_of;

use super::words::{self, sentence};
use super::{decision, run};
use crate::document::{Block, Cell, Decision, Section, Table};
use crate::plot::Plot;
use crate::plot::cluster::{self, Shown};
use crate::text::{self, counted};

/// Variants that get a sentence of their own.
const TOLD: usize = 3;

fn forecast(comparison: &SharedComparison, variant: usize) -> &Forecast {
    comparison.variants[variant].forecast.as_ref().expect("it ran")
}

fn label(comparison: &SharedComparison, variant: usize) -> String {
    format!("`{}`", text::clipped(&comparison.variants[variant].label, 80))
}

pub(super) fn shown(SharedCompareResult { comparison, shown, .. }: &SharedCompareResult) -> Vec<Shown<'_>> {
    let label = |variant: &usize| comparison.variants[*variant].label.clone();
    shown
        .iter()
        .map(|(variant, run)| Shown { label: label(variant), run, forecast: forecast(comparison, *variant) })
        .collect()
}

pub(super) fn answer(SharedCompareResult { comparison, bounds, .. }: &SharedCompareResult) -> Vec<String> {
    let is_about_deadlines = !comparison.is_by_request && comparison.by.metric == SharedMetric::Slack;
    let mut answer = if is_about_deadlines { vec![by_deadlines(comparison)] } else { by_measure(comparison) };
    let troubled = comparison.forecasts().filter_map(|(variant, it)| Some((variant, words::trouble(it, &[])?)));
    let mut troubled =
        Vec::from_iter(troubled.filter(|(variant, _)| !is_about_deadlines || *variant != comparison.best));
    troubled.sort_by_key(|(variant, _)| *variant != comparison.best);
    answer.extend(
        troubled
            .iter()
            .take(TOLD)
            .map(|(variant, trouble)| format!("With {}, {trouble}.", label(comparison, *variant))),
    );
    answer.extend(tightest(comparison).filter(|_| is_about_deadlines));
    if comparison.best != comparison.baseline {
        let worse = words::worse(forecast(comparison, comparison.baseline), forecast(comparison, comparison.best));
        let [best, baseline] = [comparison.best, comparison.baseline].map(|variant| label(comparison, variant));
        answer.extend(
            (!worse.is_empty())
                .then(|| format!("Compared with {baseline}, {best} has a drawback: {}.", some_of(worse))),
        );
    }
    let failed =
        comparison.variants.iter().enumerate().filter_map(|(variant, it)| Some((variant, it.forecast.as_ref().err()?)));
    answer.extend(
        failed.take(TOLD).map(|(variant, problem)| format!("{} cannot run: {problem}.", label(comparison, variant))),
    );
    answer.extend(run::unmet(bounds));
    answer
}

fn by_deadlines(comparison: &SharedComparison) -> String {
    let (sure, others): (Vec<_>, Vec<_>) = comparison.forecasts().partition(|(_, forecast)| forecast.is_sure());
    let labels =
        |variants: &[(usize, &Forecast)]| some_of(variants.iter().map(|(variant, _)| label(comparison, *variant)));
    let (best, winner) = (label(comparison, comparison.best), forecast(comparison, comparison.best));
    let met = if winner.is_prediction { "should be met" } else { "is met" };
    let is_missed = |(_, forecast): &(usize, &Forecast)| !forecast.standing_so(Standing::Missed).is_empty();
    let all_miss = others.iter().all(is_missed);
    match (sure.len(), others.len()) {
        (0, _) => {
            let (verb, trouble) = (if all_miss { "meets" } else { "is sure to meet" }, words::trouble(winner, &[]));
            format!("No variant {verb} every deadline. The closest is {best}: {}.", trouble.unwrap_or_default())
        }
        (2, 0) => format!("Every deadline {met} in both variants."),
        (count, 0) => format!("Every deadline {met} in all {}.", counted(count, "variant")),
        _ => {
            let (missing, doubtful): (Vec<_>, Vec<_>) = others.into_iter().partition(is_missed);
            let groups =
                [("is missed", missing), ("is at risk", doubtful)].into_iter().filter(|(_, it)| !it.is_empty());
            let others =
                Vec::from_iter(groups.map(|(how, group)| format!(" A deadline {how} with {}.", labels(&group))));
            format!("Every deadline {met} with {}.{}", labels(&sure), others.concat())
        }
    }
}

/// Of the variants that keep every deadline, the one with the least time to spare.
fn tightest(comparison: &SharedComparison) -> Option<String> {
    let sure = comparison.forecasts().filter(|(_, forecast)| forecast.is_sure());
    let spare =
        sure.filter_map(|(variant, forecast)| Some((variant, forecast, forecast.estimate(&comparison.by)?.mean)));
    let (variant, forecast, _) = spare.min_by(|a, b| a.2.total_cmp(&b.2))?;
    Some(format!("With {}, {}.", label(comparison, variant), words::closest(forecast)?))
}

fn by_measure(comparison: &SharedComparison) -> Vec<String> {
    let SharedComparison { by, best, baseline, ties, .. } = comparison;
    let (name, spec) = (label(comparison, *best), &forecast(comparison, *best).spec);
    let mean =
        |variant: usize| forecast(comparison, variant).estimate(by).map(|it| words::value(by.metric, it.mean, spec));
    let own = match forecast(comparison, *best).measure(by) {
        Ok(figure) if spec.has_logs() => words::likely(by.metric, figure, spec),
        _ => mean(*best).unwrap_or_default(),
    };
    let (all, sure) = (comparison.forecasts().count(), comparison.forecasts().filter(|(_, it)| it.is_sure()).count());
    let among = match sure {
        1 if all > 1 => format!("is the only one of {} that meets every deadline", counted(all, "variant")),
        2.. if sure < all => format!("is the best of the {sure} variants that meet every deadline"),
        _ => format!("is the best of {}", counted(all, "variant")),
    };
    let present = if comparison.present.is_some() { "the current " } else { "" };
    let level = some_of(ties.iter().map(|variant| label(comparison, *variant)));
    let cannot_tell = if spec.has_logs() { "the logs cannot tell" } else { "these seeds do not tell" };
    let headline = match mean(*baseline).filter(|_| best != baseline) {
        _ if ties.len() + 1 == all && all > 1 => {
            return vec![sentence(&format!(
                "no variant wins: {cannot_tell} them apart by {by}, which is {own} with {name}"
            ))];
        }
        Some(before) => format!(
            "{name} {among}. Compared with {present}{}, it changes {by} from {before} to {own}.",
            label(comparison, *baseline)
        ),
        None => format!("{name} {among}: {by} is {own}."),
    };
    [headline]
        .into_iter()
        .chain((!ties.is_empty()).then(|| sentence(&format!("{cannot_tell} it apart from {level}"))))
        .collect()
}

pub(super) fn decision(comparison: &SharedComparison) -> Decision {
    let SharedComparison { best, baseline, present, by, variants, .. } = comparison;
    let kind = if forecast(comparison, *best).is_sure() { "best" } else { "closest" };
    let title = format!("The {kind} variant: {}", text::clipped(&variants[*best].label, 80));
    let changes = if Some(*best) == *present { &[] } else { &variants[*best].changes[..] };
    decision::card(title, changes, [*baseline, *best].map(|variant| forecast(comparison, variant)), by)
}

pub(super) fn sections<'a>(result: &SharedCompareResult, rows: usize) -> Vec<Section<'a>> {
    let SharedCompareResult { comparison, bounds, .. } = result;
    let spec = &forecast(comparison, comparison.best).spec;
    let paid = if spec.prices.is_some() { SharedMetric::Cost } else { SharedMetric::HostHours };
    let usual = [SharedMetric::Finish, SharedMetric::MeanTime, paid].map(SharedMeasure::overall);
    let usual = Vec::from_iter(usual.into_iter().filter(|measure| *measure != comparison.by));
    let row = |(variant, forecast): (usize, &Forecast)| {
        let marks = [(variant == comparison.best, "best"), (Some(variant) == comparison.present, "current")];
        let marks = Vec::from_iter(marks.into_iter().filter(|(is, _)| *is).map(|(_, mark)| mark)).join(", ");
        let mean = |measure: &SharedMeasure| {
            let cell = |mean| Cell::figure(words::value(measure.metric, mean, spec), mean.clamp(f64::MIN, f64::MAX));
            forecast.estimate(measure).map_or(Cell::blank(), |estimate| cell(estimate.mean))
        };
        let show = |end| words::value(comparison.by.metric, end, spec);
        let range = forecast.measure(&comparison.by).ok().filter(|it| show(it.low) != show(it.high));
        let mut cells = vec![
            Cell::words(text::clipped(&comparison.variants[variant].label, 60)),
            Cell::words(marks),
            Cell::words(super::tables::deadlines(forecast, forecast.positions())),
            mean(&comparison.by).strong_if(variant == comparison.best),
            Cell::words(range.map(|it| format!("{} to {}", show(it.low), show(it.high))).unwrap_or_default()),
        ];
        cells.extend(usual.iter().map(mean));
        cells
    };

    let header =
        ["Variant", "Result", "Deadlines"].map(String::from).into_iter().chain([comparison.by.title(), "Range".into()]);
    let shown = comparison.forecasts().filter(|(variant, _)| *variant < rows || *variant == comparison.best);
    let mut table =
        Table::new(header.chain(usual.iter().map(SharedMeasure::title)), shown.map(row)).without_blank_columns();
    table.note = (!spec.has_logs() && comparison.seeds > 1)
        .then(|| format!("Means over {} seeds. The range is from the lowest value to the highest.", comparison.seeds));
    let table = table.part_of(comparison.forecasts().count(), "the first variants and the best", "variants.csv");
    vec![run::expectations(bounds, spec), Section::new("Variants", [Block::Table(table)])]
}

pub(super) fn plot(comparison: &SharedComparison) -> Option<Plot> {
    let by = &comparison.by;
    let row = |(variant, forecast): (usize, &Forecast)| {
        let figure = Figure { middle: forecast.estimate(by)?.mean, ..forecast.measure(by).ok()? };
        Some((comparison.variants[variant].label.clone(), figure, forecast.is_sure()))
    };
    let (rows, spec) = (comparison.forecasts().filter_map(row).collect(), &forecast(comparison, comparison.best).spec);
    cluster::candidates(by, rows, spec)
}
