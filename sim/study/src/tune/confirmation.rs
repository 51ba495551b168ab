//! Holds a search's choice to seeds that took no part in it.

use stagesim_model::{Change, Measure, Metric, Problem};

use super::Confirmed;
use super::caution::Caution;
use super::search::Search;
use super::trial::{Aim, Trial};
use crate::Loss;
use crate::words::list;

/// How many candidates may fail their confirmation before the search gives up.
const CONFIRMATIONS: u32 = 4;

/// A candidate and the input as it stands, on the same fresh seeds.
pub(super) struct Confirmation<'a> {
    pub(super) before: Trial<'a>,
    pub(super) after: Trial<'a>,
    pub(super) seeds: u32,
    /// The candidates that came before it, and broke a constraint on their fresh seeds.
    pub(super) rejected: Vec<Vec<Change>>,
}

impl Confirmation<'_> {
    pub(super) fn losses(&self, aim: &Aim) -> Vec<Loss> {
        let loss = |it: &Measure| Loss::between(it.clone(), self.before.sample(it), self.after.sample(it));
        aim.measures.iter().filter_map(loss).collect()
    }
}

/// A candidate that breaks a constraint on fresh seeds gives way to the best one with enough more room. Each gets seeds
/// of its own, so that the last word is never from seeds that took part in a choice.
pub(super) fn confirm<'a>(
    search: &mut Search<'a, '_>,
    caution: &mut Caution<'a>,
    mut best: Trial<'a>,
) -> Result<(Trial<'a>, Confirmation<'a>), Problem> {
    let (current, mut rejected) = (search.current, Vec::new());
    let effort = if search.is_cut_short { search.effort.hurried() } else { search.effort };
    let (used, seeds) = (effort.seeds, effort.fresh_seeds);
    for round in 1.. {
        let bases = search.lab.bases(used + (round - 1) * seeds..used + round * seeds)?;
        let before = if best.is_remade { search.lab.try_current(&bases)? } else { search.lab.try_one(&bases, &[])? };
        let after = if best.changes.is_empty() { before.clone() } else { search.lab.try_one(&bases, &best.changes)? };
        let (strain, seen) = (after.strain(&before), best.strain(current));
        let tries_again = strain > 0.0 && seen <= 0.0 && round < CONFIRMATIONS;
        let next = tries_again.then(|| successor(search, &best, seen - strain, round + 1 == CONFIRMATIONS));
        match next.flatten().and_then(|next| search.completed(&next)) {
            Some(next) => rejected.push(std::mem::replace(&mut best, caution.settle(search, next)?).changes),
            None => return Ok((best, Confirmation { before, after, seeds, rejected })),
        }
    }
    unreachable!("the last round returns")
}

/// The best feasible candidate whose strain is at most `enough`. Failing that, any more room is worth a try, and the last
/// try takes the most.
fn successor<'a>(search: &mut Search<'a, '_>, best: &Trial<'a>, enough: f64, is_last_try: bool) -> Option<Trial<'a>> {
    search.guide = best.clone();
    search.roomier(&search.position_of(&best.changes), enough);
    let (current, only_sizes) = (search.current, search.lab.aim.goal.is_none());
    // More cores are more room, even if the search's seeds do not show it.
    let has_more_room = |trial: &Trial| {
        if only_sizes {
            trial.mean(Metric::AppCoreHours) > best.mean(Metric::AppCoreHours)
        } else {
            trial.strain(current) < best.strain(current)
        }
    };
    let trials = Vec::from_iter(search.estimates().chain([current.clone()]));
    let mut roomier: Vec<_> =
        trials.iter().filter(|trial| trial.score(current).is_feasible() && has_more_room(trial)).collect();
    roomier.sort_by(|a, b| a.score(current).order(&b.score(current)));
    let with_enough = roomier.iter().copied().find(|trial| trial.strain(current) <= enough);
    let next = match (is_last_try, only_sizes) {
        (false, _) => with_enough.or(roomier.first().copied()),
        (true, true) => Some(current),
        (true, false) => {
            with_enough.or(roomier.into_iter().min_by(|a, b| a.strain(current).total_cmp(&b.strain(current))))
        }
    };
    next.cloned()
}

pub(super) fn confirmed(aim: &Aim, Confirmation { before, after, .. }: &Confirmation) -> Vec<Confirmed> {
    let failures = before.mean(Metric::FailedJobs) + after.mean(Metric::FailedJobs) > 0.0;
    let measures = aim.measures.iter().filter(|measure| measure.metric != Metric::FailedJobs || failures);
    let rows = measures.map(|measure| {
        let constraints = aim.constraints.iter().filter(|constraint| constraint.measure() == *measure);
        let bound = Some(list(constraints.map(|constraint| constraint.bound.show(measure.metric))))
            .filter(|text| !text.is_empty());
        Confirmed {
            measure: measure.clone(),
            bound,
            before: before.sample(measure).estimate(),
            after: after.sample(measure).estimate(),
        }
    });
    rows.collect()
}
