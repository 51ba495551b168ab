//! Searches for the settings that best serve a goal, and confirms them on seeds that the search did not see.

mod caution;
mod conditions;
mod confirmation;
mod curve;
mod descent;
mod effort;
mod lab;
mod paste;
mod proposal;
mod resources;
mod result;
mod search;
mod shortlist;
mod shrink;
mod size;
mod space;
mod trial;
mod verdict;

use caution::Caution;
use confirmation::{Confirmation, confirm, confirmed};
use curve::{curve, point};
use effort::Effort;
use lab::Lab;
pub use paste::Paste;
pub use proposal::ClientLine;
pub use result::{Confirmed, Point, Request, Tuning};
use search::Search;
pub use shortlist::{Saving, shortlist};
use size::Size;
use space::{MOST_POOLS, Space};
use stagesim_engine::Catalogue;
use stagesim_model::Problem;
use trial::{Aim, SAVING};

use crate::metrics::user_measures;
use crate::workers::Workers;
use crate::{Setup, expect, settings};

/// A setting that gains less than this is not worth changing, unless the user asked about it.
const TRIFLE: f64 = 0.01;
const MOST_SEEDS: u32 = 100;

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
    let (pools, users) = (settings::busiest_pools(&model, MOST_POOLS), user_measures(&model, MOST_POOLS));
    let aim = Aim::new(request.goal.clone(), request.constraints.clone(), pools, users, &model);
    expect::check_scopes(&model, aim.measures.clone())?;
    if request.seeds.is_some_and(|seeds| !(1..=MOST_SEEDS).contains(&seeds)) {
        return Err(Problem::new(format!("a search takes from 1 to {MOST_SEEDS} seeds"), "change --seeds"));
    }
    let random = request.all_policies || settings::is_random(setup, &first, &model, request.space.iter().flatten())?;
    let effort = Effort::new(request, settings::task_estimate(&model).max(1), random);
    let effort = Effort { candidates: budget.unwrap_or(effort.candidates), ..effort };

    let mut lab = Lab { setup, aim: &aim, model: &model, workers: Workers::new(setup.threads)?, progress, runs: 0 };
    let bases = lab.bases(0..effort.seeds)?;
    let current = lab.try_current(&bases)?;
    let space = Space::new(setup, &model, request, Size::new(setup, &model, &current), aim.goal.is_none())?;
    let given = space.is_given;
    let mut search = Search::new(&mut lab, &space, (&bases, &current), effort, &request.hurry);
    let least = match (&aim.goal, given) {
        (None, _) => SAVING,
        (Some(_), true) => 0.0,
        (Some(_), false) => TRIFLE,
    };
    let found = search.run();
    let found = search.simplify(found, least);
    let best = match search.trial(&found) {
        Ok(best) if best.score(&current) < current.score(&current) => best.clone(),
        Err(problem) if given => {
            return Err(Problem::new(format!("no candidate can run: {}", problem.cause), &problem.fix));
        }
        _ => current.clone(),
    };
    let mut caution = Caution::new(setup, &current, least)?;
    let best = caution.settle(&mut search, best)?;
    let (mut best, mut fresh) = confirm(&mut search, &mut caution, best)?;
    let may_stay = caution.is_safe(&current, &search.lab.workers)? && fresh.before.score(&fresh.before).is_feasible();
    if may_stay && !fresh.after.is_worth_it(&fresh.before, least) {
        (best, fresh.after) = (current.clone(), fresh.before.clone());
    }
    let replayed = fresh.after.luckier_rival(&fresh.before).map(|anew| std::mem::replace(&mut fresh.before, anew));
    let (candidates, exhaustive, cut_short) = (search.candidates(), search.is_exhaustive(), search.is_cut_short);
    let doubts = verdict::Doubts {
        objection: caution.objection(&best, &search.lab.workers)?.map(|objection| objection.reason),
        present: caution.objection(&current, &search.lab.workers)?.map(|objection| objection.reason),
        passed_over: caution.passed_over.take().filter(|(changes, _)| *changes != best.changes),
        has_unproven_cores: search.estimates().any(|trial| trial.has_unproven_cores),
    };
    let curve = curve(&mut search, &best, |trial| {
        doubts.objection.is_some()
            || fresh.rejected.contains(&trial.changes)
            || caution.is_known_to_be_risky(trial, &best)
    });
    let without_pools = proposal::without_pools(search.lab, &bases, &best, &mut caution)?;

    let for_spark = setup.spec.for_spark(&[setup.changes, &best.changes].concat());
    let tuned = setup.advised(&first, &best.changes)?;
    let searched = verdict::Searched {
        setup,
        aim: &aim,
        space: &space,
        model: &model,
        tuned: &tuned,
        current: &current,
        best: &best,
        curve: &curve,
        fresh: &fresh,
        doubts: &doubts,
        replayed: replayed.as_ref(),
        candidates,
        exhaustive,
        cut_short,
        random,
        effort,
    };
    let meets_constraints = searched.is_met();
    let paste = if meets_constraints { Paste::new(setup, &first, &for_spark, &tuned)? } else { Paste::default() };
    let mut changes = best.changes.clone();
    let is_resized = tuned.cluster != model.cluster || tuned.is_dynamic() != model.is_dynamic();
    changes.retain(|change| {
        is_resized && space.size.of(std::slice::from_ref(change)).is_some()
            || !settings::is_current(&model, change, setup.policies.infos())
    });
    let mut verdict = searched.verdict(&paste.not_in_spark);
    // Before the last sentence, which is the method.
    without_pools.into_iter().for_each(|sentence| verdict.details.insert(verdict.details.len() - 1, sentence));
    Ok(Tuning {
        verdict,
        meets_constraints,
        changes,
        paste,
        outlook: caution.outlook(&best)?,
        confirmed: confirmed(&aim, &fresh),
        fresh_seeds: fresh.seeds,
        losses: fresh.losses(&aim),
        time: aim.time().clone(),
        current: Point {
            meets_constraints: caution.is_safe(&current, &lab.workers)?,
            ..point(&current, &current, "now".into())
        },
        curve: curve.into_iter().map(|(_, point)| point).collect(),
        candidates,
        exhaustive,
        cut_short,
    })
}
