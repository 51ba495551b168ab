//! Why one application of a shared cluster took as long as it did.

use stagesim_model::shared::AppId;
use stagesim_session::share::{ShareResult, SharedExplainResult};
use stagesim_study::share::{Remedy, Standing};
use stagesim_study::some_of;

use super::words::{self, sentence};
use super::{decision, run};
use crate::document::{Block, Cell, Decision, Section, Table};
use crate::text;
use stagesim_spec::shared::{SharedMeasure, SharedMetric, SharedScope};

pub(super) fn answer(SharedExplainResult { share, chain, .. }: &SharedExplainResult) -> Vec<String> {
    let (ShareResult { run, forecast, .. }, position) = (share, chain[0].0 as usize);
    let (own, name) = (&run.applications[chain[0]], words::name(forecast, position));
    if let Some(why) = &own.why {
        let first = chain.last().filter(|first| **first != chain[0]).map(|first| &run.applications[*first]);
        let first = first.and_then(|it| Some(format!("`{}` never ends: {}.", text::name(&it.name), it.why.as_ref()?)));
        return [format!("{name} never ends: {why}.")].into_iter().chain(first).collect();
    }
    let course = format!("{name} {}.", words::ends_against_deadline(forecast, position));
    run::why(run, chain[0]).into_iter().chain([course]).collect()
}

pub(super) fn decision(SharedExplainResult { share, chain, remedies }: &SharedExplainResult) -> Option<Decision> {
    let (Remedy { change, forecast, .. }, name) = (remedies.first()?, &share.run.applications[chain[0]].name);
    let measure = SharedMeasure { metric: SharedMetric::Finish, scope: SharedScope::Application(name.clone()) };
    let changes = std::slice::from_ref(change);
    Some(decision::card("What helps most".into(), changes, [&share.forecast, forecast], &measure))
}

pub(super) fn sections<'a>(result: &SharedExplainResult, rows: usize) -> Vec<Section<'a>> {
    const HOLDERS: usize = 8;
    let (ShareResult { run, forecast, .. }, chain) = (&result.share, &result.chain);
    let whose = |id: AppId| if chain.len() > 1 { Cell::name(&run.applications[id].name) } else { Cell::blank() };
    let instant = |at: Option<u64>| {
        at.map_or(Cell::blank(), |at| Cell::figure(words::instant(at as f64, &forecast.spec), at as f64))
    };
    let steps = chain.iter().rev().map(|id| {
        let (own, first_executor) = (&run.applications[*id], run.trace.applications[*id].first_executor);
        let times = [own.duration(), own.alone].map(|time| time.map_or(Cell::blank(), Cell::duration));
        [Cell::name(&own.name)]
            .into_iter()
            .chain([own.submit, first_executor, own.finish].map(instant))
            .chain(times)
            .collect()
    });
    let causes = chain.iter().flat_map(|id| run.wait_causes(*id).into_iter().map(move |cause| (*id, cause))).map(
        |(id, cause)| {
            let without = Cell::duration(cause.without_executors).unless_zero();
            vec![whose(id), Cell::duration(cause.time), without, Cell::words(cause.words)]
        },
    );
    let holders =
        chain.iter().flat_map(|id| run.holders(*id).into_iter().take(HOLDERS).map(move |holder| (*id, holder)));
    let holders = holders.map(|(id, holder)| {
        let own = &run.applications[holder.application];
        let queue = if forecast.queues.iter().any(|other| *other != own.queue) {
            Cell::name(&own.queue)
        } else {
            Cell::blank()
        };
        let cores = Cell::figure(format!("{:.1}", holder.mean_cores), holder.mean_cores);
        vec![whose(id), Cell::name(&own.name), queue, cores, instant(own.submit), instant(own.finish)]
    });
    let table = |header: &[&str], cells: Vec<Vec<Cell>>| {
        [Block::Table(Table::new(header.iter().copied(), cells.into_iter().take(rows)).without_blank_columns())]
    };
    let advice = match &result.remedies[..] {
        [] => vec![Block::Text(
            "More hosts, other limits and other start times do not help it. To look inside its jobs, run `stagesim explain` on its own file.".into(),
        )],
        remedies => vec![Block::List(remedies.iter().map(|remedy| advice(&result.share, remedy)).collect())],
    };
    vec![
        Section::new(
            "When it ran",
            table(&["Application", "Submitted", "First executor", "Ends", "Takes", "Alone"], steps.collect()),
        ),
        Section::new("Why it waited", table(&["Waiting", "For", "With no executor", "Because"], causes.collect())),
        Section::new(
            "Who held the cores meanwhile",
            table(&["Waiting", "Held by", "Queue", "Mean cores", "From", "To"], holders.collect()),
        ),
        Section::new("Advice", advice),
    ]
}

pub(super) fn advice(share: &ShareResult, Remedy { change, forecast, application }: &Remedy) -> String {
    let standing = match forecast.standing(*application) {
        Some(Standing::Met) => ", which is in time",
        Some(Standing::AtRisk) => ", which may still be late",
        Some(Standing::Missed) => ", which is still late",
        None => "",
    };
    let worse = Some(words::worse(&share.forecast, forecast)).filter(|worse| !worse.is_empty());
    let worse = worse.map(|worse| format!(". But {}", some_of(worse))).unwrap_or_default();
    sentence(&format!("with `{}` it {}{standing}{worse}", words::setting(change), words::ends(forecast, *application)))
}
