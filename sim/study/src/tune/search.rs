//! Finds the best position in a space: by trying all of them if that is affordable, else by local search.
//!
//! The local search improves one axis at a time. That alone stops short where two settings pay only together, so it is
//! also pushed off each optimum in the directions where that happens: another mode, whose pools then need tuning, and
//! a smaller or differently cut cluster, whose settings must then make up for it.

use std::collections::{BTreeMap, BTreeSet};

use stagesim_model::random::Stream;
use stagesim_model::{Change, Key, Problem};
use stagesim_spec::Spec;

use super::space::{Position, Space};
use super::trial::{Lab, SAVING, Score, Trial};
use crate::compare::position;
use crate::settings::spelled;

/// A longer axis is searched from coarse to fine.
const SHORT_AXIS: usize = 16;
const RESTARTS: u64 = 2;
/// The search has few seeds, on which a gain this large is kept though it may be noise. The fresh seeds judge it.
const LARGE_GAIN: f64 = 0.1;

pub(super) struct Search<'a, 'b> {
    pub(super) lab: &'b mut Lab<'a>,
    pub(super) space: &'b Space<'a>,
    pub(super) bases: &'b [Spec],
    pub(super) current: &'b Trial<'a>,
    /// Candidates to try, after which only the descent under way is finished.
    pub(super) budget: usize,
    /// By their changes, spelled out.
    pub(super) tried: BTreeMap<String, (Position, Result<Trial<'a>, Problem>)>,
}

/// At most about [`SHORT_AXIS`] places from the first to the last, closer together at the start.
pub(super) fn ladder(length: usize) -> BTreeSet<usize> {
    if length <= SHORT_AXIS {
        return (0..length).collect();
    }
    let rung = |step: usize| libm::pow(length as f64, step as f64 / SHORT_AXIS as f64).round() as usize - 1;
    (0..=SHORT_AXIS).map(rung).collect()
}

pub(super) fn moved(position: &[usize], axis: usize, at: usize) -> Position {
    let mut position = position.to_vec();
    position[axis] = at;
    position
}

fn key(changes: &[Change]) -> String {
    changes.iter().map(spelled).collect::<Vec<_>>().join("\n")
}

impl<'a> Search<'a, '_> {
    pub(super) fn is_exhaustive(&self) -> bool {
        self.space.len() <= self.budget
    }

    pub(super) fn run(&mut self) -> Position {
        let space = self.space;
        if self.is_exhaustive() {
            let lengths = || space.axes.iter().map(|axis| axis.choices.len());
            return self.best_of((0..space.len()).map(|index| position(lengths(), index)).collect());
        }
        let mut best = self.descend(space.start(), &[]);
        'improved: loop {
            for (pushed, pinned) in self.pushes(&best) {
                if self.tried.len() >= self.budget {
                    break;
                }
                let settled = self.descend(pushed, &pinned);
                let other = self.descend(settled, &[]);
                if self.score(&other) < self.score(&best) {
                    best = other;
                    continue 'improved;
                }
            }
            return best;
        }
    }

    /// Puts back each setting that gains no more than `least`, or whose gain is within the noise.
    pub(super) fn simplify(&mut self, mut position: Position, least: f64) -> Position {
        let (Ok(best), current) = (self.trial(&position).clone(), self.current) else { return position };
        for (index, axis) in self.space.axes.iter().enumerate().filter(|_| best.score(current).is_feasible()) {
            let plainer = moved(&position, index, axis.start);
            let Ok(other) = self.trial(&plainer) else { continue };
            let (gain, is_clear) = best.gain_over(other);
            let is_cheap = other.cost() <= best.cost() * (1.0 + SAVING);
            if other.score(current).is_feasible() && is_cheap && (gain <= least || (!is_clear && gain < LARGE_GAIN)) {
                position = plainer;
            }
        }
        position
    }

    pub(super) fn trial(&mut self, position: &Position) -> &Result<Trial<'a>, Problem> {
        self.try_all(std::slice::from_ref(position));
        &self.tried[&self.key(position)].1
    }

    /// Those that could run.
    pub(super) fn trials(&self) -> impl Iterator<Item = &Trial<'a>> {
        self.tried.values().filter_map(|(_, trial)| trial.as_ref().ok())
    }

    /// Candidates that need not be in the space. Those that were tried do not run again.
    pub(super) fn try_beside(&mut self, candidates: &[Vec<Change>]) -> Vec<Result<Trial<'a>, Problem>> {
        let new = Vec::from_iter(candidates.iter().filter(|changes| !self.tried.contains_key(&key(changes))).cloned());
        let mut new = self.lab.try_all(self.bases, &new).into_iter();
        let known = candidates.iter().map(|changes| self.tried.get(&key(changes)).map(|(_, trial)| trial.clone()));
        known.filter_map(|trial| trial.or_else(|| new.next())).collect()
    }

    fn key(&self, position: &[usize]) -> String {
        key(&self.space.changes(position))
    }

    fn try_all(&mut self, positions: &[Position]) {
        let mut new = BTreeMap::new();
        for position in positions {
            let key = self.key(position);
            if !self.tried.contains_key(&key) {
                new.entry(key).or_insert(position);
            }
        }
        let candidates: Vec<_> = new.values().map(|position| self.space.changes(position)).collect();
        let trials = self.lab.try_all(self.bases, &candidates);
        self.tried.extend(new.into_iter().zip(trials).map(|((key, position), trial)| (key, (position.clone(), trial))));
    }

    fn score(&mut self, position: &Position) -> Score {
        let current = self.current;
        self.trial(position).as_ref().map_or(Score::CANNOT_RUN, |trial| trial.score(current))
    }

    /// The first of the best.
    fn best_of(&mut self, positions: Vec<Position>) -> Position {
        self.try_all(&positions);
        let scored = positions.into_iter().map(|position| (self.score(&position), position));
        scored.min_by(|a, b| a.0.order(&b.0)).expect("there is a position").1
    }

    /// Improves one axis at a time until none can be.
    fn descend(&mut self, mut position: Position, pinned: &[usize]) -> Position {
        loop {
            let before = position.clone();
            for axis in (0..self.space.axes.len()).filter(|axis| !pinned.contains(axis)) {
                position = self.best_along(position, axis);
            }
            if position == before || self.tried.len() >= self.budget {
                return position;
            }
        }
    }

    /// Tries a ladder, then halves the gaps on both sides of the best place until none is left.
    pub(super) fn best_along(&mut self, mut best: Position, axis: usize) -> Position {
        let mut seen = BTreeSet::from([best[axis]]);
        let mut next: Vec<usize> = ladder(self.space.axes[axis].choices.len()).into_iter().collect();
        while !next.is_empty() {
            let others = next.iter().map(|at| moved(&best, axis, *at));
            best = self.best_of([best.clone()].into_iter().chain(others).collect());
            seen.extend(next);
            let at = best[axis];
            let neighbours = seen.range(..at).next_back().into_iter().chain(seen.range(at + 1..).next());
            next = neighbours.map(|neighbour| neighbour.midpoint(at)).filter(|middle| !seen.contains(middle)).collect();
        }
        best
    }

    /// Places to start again from, each with the axes to hold still until the others have settled.
    fn pushes(&self, best: &Position) -> Vec<(Position, Vec<usize>)> {
        let space = self.space;
        let others = |axis: usize| (0..space.axes[axis].choices.len()).filter(move |at| *at != best[axis]);
        let (mode, executors, cores) =
            (space.axis(Key::Mode.name()), space.axis(space.size.group()), space.axis("cores"));
        let cores = cores.filter(|_| cores != executors);
        let mut pushes = Vec::new();
        let mut push =
            |position, pinned: &[Option<usize>]| pushes.push((position, pinned.iter().flatten().copied().collect()));
        if let Some(axis) = mode {
            others(axis).for_each(|at| push(moved(best, axis, at), &[mode, executors, cores]));
        }
        if let Some(axis) = space.axis(Change::POOL_RULES) {
            others(axis).for_each(|at| push(moved(best, axis, at), &[Some(axis), executors, cores]));
        }
        if let Some(axis) = executors {
            let at = best[axis];
            for smaller in
                BTreeSet::from([at.saturating_sub(1), at * 3 / 4]).into_iter().rev().filter(|smaller| *smaller < at)
            {
                let smaller = moved(best, axis, smaller);
                push(smaller.clone(), &[executors, cores]);
                mode.into_iter().for_each(|axis| {
                    others(axis).for_each(|at| push(moved(&smaller, axis, at), &[mode, executors, cores]))
                });
            }
        }
        if let Some((executors, cores)) = executors.zip(cores) {
            let usual = self.current.total_cores / u64::from(self.current.executors.max(1));
            let size = |axis: usize, at: usize| match &space.axes[axis].choices[at] {
                choice if axis == cores => choice.iter().find_map(Change::cores).map_or(usual, u64::from),
                choice => space.size.of(choice).unwrap_or(space.size.now).into(),
            };
            let total = size(executors, best[executors]) * size(cores, best[cores]);
            for at in others(cores) {
                let counts = 0..space.axes[executors].choices.len();
                let same_total = counts.min_by_key(|count| (size(executors, *count) * size(cores, at)).abs_diff(total));
                push(moved(&moved(best, cores, at), executors, same_total.unwrap_or(0)), &[Some(cores)]);
            }
        }
        for restart in (0..RESTARTS).filter(|_| space.axes.len() > 1) {
            let mut draws = Stream::new(0, "restart", [restart, 0]);
            push(space.axes.iter().map(|axis| draws.below(axis.choices.len() as u64) as usize).collect(), &[]);
        }
        pushes
    }
}
