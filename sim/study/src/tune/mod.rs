//! Searches for the settings that best serve a goal, and confirms them on seeds that the search did not see.

mod confirmation;
mod curve;
mod export;
mod result;
mod search;
mod space;
mod trial;
mod verdict;

use std::collections::BTreeMap;

use confirmation::{Confirmation, confirm, confirmed};
use curve::{curve, point};
use export::spark_settings;
pub use result::{Confirmed, Point, Request, Tuning};
use search::Search;
use space::Space;
use stagesim_engine::Catalogue;
use stagesim_model::{Change, PolicyInfo, Problem};
use trial::{Aim, Lab};

use crate::words::list;
use crate::workers::Workers;
use crate::{Setup, expect, settings};

/// A search gets about this many simulated tasks, within these bounds on its candidates.
const TASK_BUDGET: u64 = 30_000_000;
const CANDIDATES: (u64, u64) = (150, 5_000);
/// A space that the user spelled out is worth this many times more.
const GIVEN_SPACE_FACTOR: usize = 4;
const SEARCH_SEEDS: u32 = 5;
const MOST_SEEDS: u32 = 100;
const FRESH_SEEDS: u32 = 10;
/// From this many tasks on, a run is large: its noise is smaller and its seeds dearer, so it gets half as many.
const LARGE_RUN: u64 = 50_000;

/// `progress` is told the number of runs so far.
pub fn tune(setup: &Setup, request: &Request, progress: &mut dyn FnMut(u64)) -> Result<Tuning, Problem> {
    tune_within(setup, request, progress, None)
}

/// `budget` overrides the number of candidates.
pub(crate) fn tune_within(
    setup: &Setup,
    request: &Request,
    progress: &mut dyn FnMut(u64),
    budget: Option<usize>,
) -> Result<Tuning, Problem> {
    let first = setup.spec.drawn(setup.seed)?;
    let model = setup.vary(&first, &[])?;
    let aim = Aim::new(request.goal.clone(), request.constraints.clone());
    aim.measures.iter().try_for_each(|measure| expect::check_scope(&model, &measure.scope))?;
    if request.seeds.is_some_and(|seeds| !(1..=MOST_SEEDS).contains(&seeds)) {
        return Err(Problem::new(format!("a search takes from 1 to {MOST_SEEDS} seeds"), "change --seeds"));
    }
    let random = request.all_policies || settings::is_random(setup, &first, &model, request.space.iter().flatten())?;
    let tasks = settings::task_estimate(&model).max(1);
    let usual = |seeds: u32| {
        if !random {
            1
        } else if tasks < LARGE_RUN {
            seeds
        } else {
            seeds.div_ceil(2)
        }
    };
    let seeds = request.seeds.unwrap_or(usual(SEARCH_SEEDS));

    let mut lab = Lab { setup, aim: &aim, model: &model, workers: Workers::new(setup.threads)?, progress, runs: 0 };
    let bases = lab.bases(0..seeds)?;
    let current = lab.try_one(&bases, &[])?;
    let space = Space::new(setup, &model, request, current.executors.max(1), aim.goal.is_none())?;
    let affordable = (TASK_BUDGET / (tasks * u64::from(seeds))).clamp(CANDIDATES.0, CANDIDATES.1) as usize;
    let given = space.is_given;
    let budget = budget.unwrap_or(if given { affordable * GIVEN_SPACE_FACTOR } else { affordable });
    let mut search =
        Search { lab: &mut lab, space: &space, bases: &bases, current: &current, budget, tried: BTreeMap::new() };
    let mut best = search.run();
    if !given {
        best = search.simplify(best);
    }
    let mut best = search
        .trial(&best)
        .clone()
        .map_err(|problem| Problem::new(format!("no candidate can run: {}", problem.cause), problem.fix))?;
    // The usual space is there to improve on the input, which a fixed cluster of any size may fail to do.
    if !given && current.score(&current) <= best.score(&current) {
        best = current.clone();
    }
    let (best, confirmation) = confirm(&mut search, best, seeds, usual(FRESH_SEEDS))?;
    let (candidates, exhaustive) = (search.tried.len(), search.is_exhaustive());
    let curve = curve(&mut lab, &space, &bases, &current, &best, &confirmation.rejected);

    let tuned = setup.vary(&first, &best.changes)?;
    let searched = verdict::Searched {
        aim: &aim,
        space: &space,
        current: &current,
        best: &best,
        curve: &curve,
        candidates,
        exhaustive,
        random,
        seeds,
    };
    let mut changes = best.changes.clone();
    changes.retain(|change| {
        !matches!(change, Change::Executors(_)) || best.executors != current.executors || tuned.cluster != model.cluster
    });
    let novel = changes.iter().filter(|change| {
        matches!(change, Change::Executors(_)) || !settings::is_current(&model, change, setup.policies.infos())
    });
    let not_in_spark = settings::modes_not_in_spark(&tuned);
    let (verdict, meets_constraints) =
        verdict::verdict(&searched, &confirmation, &list(novel.map(settings::spelled)), &not_in_spark);
    Ok(Tuning {
        verdict,
        meets_constraints,
        settings: spark_settings(setup, &space, &model, &tuned, &best),
        changes,
        pools: if PolicyInfo::mode_ignores_pools(setup.policies.infos(), tuned.conf.mode()) {
            Vec::new()
        } else {
            tuned.pools.clone()
        },
        not_in_spark,
        confirmed: confirmed(&aim, &confirmation),
        time: aim.time().clone(),
        current: point(&aim, &current, &current, "now".into()),
        curve,
        candidates,
        exhaustive,
    })
}
