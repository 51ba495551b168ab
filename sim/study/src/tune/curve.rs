//! Cost against time, by the size of the cluster.

use std::collections::BTreeSet;

use stagesim_model::{Change, Key, Metric};

use super::Point;
use super::descent::SHORT_AXIS;
use super::search::Search;
use super::space::ladder;
use super::trial::Trial;
use crate::{frontier, settings};

pub(super) fn point(trial: &Trial, current: &Trial, label: String) -> Point {
    Point {
        label,
        settings: String::new(),
        executors: trial.executors,
        total_cores: trial.total_cores,
        core_hours: trial.mean(Metric::CoreHours),
        app_core_hours: trial.mean(Metric::AppCoreHours),
        cost: (trial.aim.cost == Metric::Cost).then(|| trial.cost()),
        time_ms: trial.sample(trial.aim.time()).mean().unwrap_or(0.0),
        failure: trial.failure.clone().filter(|_| trial.fails_more_than(current)),
        memory_risk: trial.memory_risk.clone(),
        meets_constraints: trial.score(current).is_feasible(),
        is_risky: false,
        efficient: true,
        chosen: false,
    }
}

/// The best settings on smaller and larger clusters, each with its size.
pub(super) fn curve<'a>(
    search: &mut Search<'a, '_>,
    best: &Trial<'a>,
    is_risky: impl Fn(&Trial) -> bool,
) -> Vec<(u32, Point)> {
    let (space, current, model) = (search.space, search.current, search.lab.model);
    let (size, rungs) = (&space.size, search.effort.curve_rungs);
    search.guide = best.clone();
    let chosen = size.of(&best.changes).unwrap_or(size.now);
    let mut candidates: Vec<(u32, Vec<Change>)> = match space.listed_sizes() {
        // The user's choice of sizes holds for the curve too.
        Some(listed) => {
            let rest = || best.changes.iter().filter(|change| size.of(std::slice::from_ref(change)).is_none());
            let rungs = ladder(listed.len(), rungs.max(SHORT_AXIS)).into_iter().map(|at| &listed[at]);
            rungs.filter_map(|choice| Some((size.of(choice)?, rest().chain(choice).cloned().collect()))).collect()
        }
        None => {
            let rungs = ladder(size.up_to((chosen.max(size.now) * 2).max(4)) as usize, rungs);
            let rungs = rungs.into_iter().map(|at| at as u32 + 1);
            // The sizes that the search has run with these settings are free.
            let tried = search.estimates().filter_map(|trial| {
                let count = size.of(&trial.changes).unwrap_or(size.now);
                (size.resized(&best.changes, count) == trial.changes).then_some(count)
            });
            let counts: BTreeSet<u32> = rungs.chain(tried).chain([(chosen - 1).max(1)]).collect();
            counts.into_iter().map(|count| (count, size.resized(&best.changes, count))).collect()
        }
    };
    candidates.retain(|(count, _)| *count != chosen);
    candidates.push((chosen, best.changes.clone()));
    candidates.sort_by_key(|(count, _)| *count);
    let trials = search.screen_beside(&Vec::from_iter(candidates.iter().map(|(_, changes)| changes.clone())));
    let points = candidates.iter().zip(trials).filter_map(|((count, changes), trial)| {
        let label = match changes.iter().any(|change| change.spark_key() == Some(Key::MaxExecutors)) {
            true => format!("at most {}", size.words(*count)),
            false if size.of(changes).is_none() && model.releases_executors() => "the present limit".into(),
            false => size.words(*count),
        };
        let trial = trial?;
        let point = point(&trial, current, label);
        let is_risky = point.meets_constraints && is_risky(&trial);
        let meets_constraints = point.meets_constraints && !is_risky;
        let settings = settings::in_spark_terms(search.lab.setup, model, changes);
        Some((*count, Point { chosen: *count == chosen, settings, meets_constraints, is_risky, ..point }))
    });
    let mut points: Vec<(u32, Point)> = points.collect();
    let place = |point: &Point| (point.time_ms, point.core_hours);
    let unbeaten = frontier(
        points
            .iter()
            .filter(|(_, point)| point.failure.is_none() && point.memory_risk.is_none())
            .map(|(_, point)| place(point)),
    );
    points.iter_mut().for_each(|(_, point)| point.efficient = unbeaten.contains(&place(point)));
    points
}
