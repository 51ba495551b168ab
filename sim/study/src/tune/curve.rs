//! Cost against time, by the size of the cluster.

use stagesim_model::text::counted;
use stagesim_model::{Change, Metric};
use stagesim_spec::Spec;

use super::space::{self, Axis, Space};
use super::trial::{Aim, Lab, Trial};
use super::{Point, search};
use crate::frontier;

pub(super) fn point(aim: &Aim, trial: &Trial, current: &Trial, label: String) -> Point {
    Point {
        label,
        executors: trial.executors,
        total_cores: trial.total_cores,
        core_hours: trial.mean(Metric::CoreHours),
        time_ms: trial.sample(aim.time()).mean().unwrap_or(0.0),
        meets_constraints: trial.score(current).is_feasible(),
        efficient: true,
        chosen: false,
    }
}

/// The best settings on smaller and larger clusters.
pub(super) fn curve(
    lab: &mut Lab,
    space: &Space,
    bases: &[Spec],
    current: &Trial,
    best: &Trial,
    rejected: &[Vec<Change>],
) -> Vec<Point> {
    let size_of = |changes: &[Change]| {
        changes.chunks(1).filter(|one| matches!(one, [Change::Executors(_)])).find_map(space::amount)
    };
    let chosen = size_of(&best.changes).unwrap_or(best.executors).max(1);
    let around = Axis::executors(1, (chosen.max(current.executors) * 2).max(4));
    // A list that skips some numbers is the user's choice of sizes, and the curve keeps to it.
    let given = space
        .axis("executors")
        .map(|axis| &space.axes[axis])
        .filter(|axis| space::amount(&axis.choices[axis.choices.len() - 1]) != Some(axis.choices.len() as u32));
    let axis = given.unwrap_or(&around);
    let rungs = search::ladder(axis.choices.len()).into_iter().filter_map(|at| space::amount(&axis.choices[at]));
    let mut sizes: Vec<u32> =
        rungs.chain([chosen]).chain(given.is_none().then_some(chosen - 1).filter(|fewer| *fewer > 0)).collect();
    sizes.sort_unstable();
    sizes.dedup();
    let rest = || best.changes.iter().filter(|change| !matches!(change, Change::Executors(_))).cloned();
    let with = |size: &u32| {
        if *size == chosen { best.changes.clone() } else { rest().chain([Change::Executors(*size)]).collect() }
    };
    let trials = lab.try_all(bases, &sizes.iter().map(with).collect::<Vec<_>>());
    let points = sizes.iter().zip(trials).filter_map(|(size, trial)| {
        let label = counted(*size, "executor");
        let point = point(lab.aim, &trial.ok()?, current, label);
        let meets_constraints = point.meets_constraints && !rejected.contains(&with(size));
        Some(Point { chosen: *size == chosen, meets_constraints, ..point })
    });
    let points: Vec<Point> = points.collect();
    let place = |point: &Point| (point.time_ms, point.core_hours);
    let unbeaten = frontier(points.iter().map(place));
    points.into_iter().map(|point| Point { efficient: unbeaten.contains(&place(&point)), ..point }).collect()
}
