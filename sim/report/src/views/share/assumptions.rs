//! What an answer about a shared cluster rests on.

use std::collections::BTreeMap;

use stagesim_model::shared::Manager;
use stagesim_model::units::show_duration;
use stagesim_session::share::SharedOrigin;
use stagesim_session::{Fit, Replay};
use stagesim_study::share::{Forecast, LogFit, SharedRun};
use stagesim_study::some_of;

use crate::text::{self, counted};

/// What a reader must know before believing the answer, and so goes straight under it.
pub(super) fn doubts(origin: &SharedOrigin, run: &SharedRun, forecast: &Forecast) -> Vec<String> {
    let mut doubts = Vec::new();
    if !origin.left_out.is_empty() {
        let (count, names) = (counted(origin.left_out.len(), "file"), origin.left_out.iter().map(|it| text::name(it)));
        doubts
            .push(format!("The cluster may be fuller than this, since {count} could not be read: {}.", some_of(names)));
    }
    if origin.has_recorded_starts && !any_overlap(run) {
        doubts
            .push("At their recorded start times no two applications run together; give other times with --at.".into());
    }
    let error = |fit: &&LogFit| Replay::difference(fit.replayed, fit.recorded).abs();
    let off = Vec::from_iter(origin.fits.iter().filter(|fit| Fit::of(error(fit)) != Fit::Close));
    if let Some(worst) = off.iter().max_by(|a, b| error(a).total_cmp(&error(b))) {
        let [replayed, recorded] = [worst.replayed, worst.recorded].map(show_duration);
        doubts.push(format!(
            "The answer is rough, since {} poorly: unchanged, the jobs of `{}` take {replayed}, but they really took {recorded}.",
            if off.len() == 1 { "a log replays".into() } else { format!("{} logs replay", off.len()) },
            text::name(&worst.application),
        ));
    }
    if forecast.is_prediction {
        doubts.push("This is a prediction from logs. Nine in ten real runs should fall in each range, if the assumptions below hold.".into());
    }
    doubts
}

fn any_overlap(run: &SharedRun) -> bool {
    let mut spans =
        Vec::from_iter(run.applications.iter().filter_map(|it| Some((it.submit?, it.finish.unwrap_or(u64::MAX)))));
    spans.sort_unstable();
    spans.len() < 2 || spans.windows(2).any(|pair| pair[1].0 < pair[0].1)
}

/// Those of the whole cluster first. One that holds for several applications is told once.
pub(super) fn all(origin: &SharedOrigin, run: &SharedRun, forecast: &Forecast) -> Vec<String> {
    let (spec, mut all) = (&forecast.spec, Vec::<String>::new());
    if spec.has_logs() {
        all.push("Nothing else runs on the cluster, each application has the input of its log, and a core is as fast as a recorded one.".into());
        all.extend(origin.has_recorded_starts.then(|| {
            "Applications are submitted when their logs began, and none waits for another unless --after says so."
                .into()
        }));
        all.extend(
            origin.is_utc.then(|| {
                "Times of day are UTC. For another zone, give the time of the first start with --starts.".into()
            }),
        );
        all.extend(
            spec.cluster
                .hosts
                .iter()
                .any(|host| host.memory.is_none())
                .then(|| "Hosts never run out of memory; to limit it, give --host-memory.".into()),
        );
    }
    if matches!(spec.cluster.manager, Manager::Yarn(_)) && !spec.cluster.manager.counts_cores() {
        all.push(
            "YARN's default calculator counts memory alone, so containers can hold more cores than a host has.".into(),
        );
    }
    // By sentence: its place in the order, and the templates that it holds for.
    let mut own: BTreeMap<String, (usize, Vec<&str>)> = BTreeMap::new();
    let mut templates = std::collections::BTreeSet::new();
    for (given, resolved) in spec.applications.iter().zip(run.model.applications.iter()) {
        if templates.insert(given.template()) {
            for sentence in
                resolved.assumptions.iter().cloned().chain(given.spec.assumptions_when_shared(&given.settings))
            {
                let next = own.len();
                own.entry(sentence).or_insert((next, Vec::new())).1.push(given.template());
            }
        }
    }
    let mut own = Vec::from_iter(own);
    own.sort_by_key(|(_, (place, _))| *place);
    let told = |(sentence, (_, names)): (String, (usize, Vec<&str>))| match names.len() {
        count if count > 1 && count == templates.len() => format!("Each application: {sentence}"),
        _ => format!("{}: {sentence}", some_of(names.iter().map(|name| format!("`{}`", text::name(name))))),
    };
    all.into_iter().chain(own.into_iter().map(told)).collect()
}
