//! The local search, for a space that is too large to try whole.
//!
//! It improves one axis at a time. That alone stops short where two settings pay only together, so it is also pushed
//! off each optimum in the directions where that happens: another mode, whose pools then need tuning, and a smaller or
//! differently cut cluster, whose settings must then make up for it.

use std::collections::BTreeSet;

use stagesim_model::random::Stream;
use stagesim_model::{Change, Key};

use super::search::Search;
use super::space::{Position, ladder, moved};

/// A longer axis is searched from coarse to fine.
pub(super) const SHORT_AXIS: usize = 16;
const RESTARTS: u64 = 2;

impl Search<'_, '_> {
    pub(super) fn explore(&mut self) -> Position {
        let mut best = self.descend(self.space.start(), &[]);
        'improved: loop {
            for (pushed, pinned) in self.pushes(&best) {
                if self.is_spent() {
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

    /// Improves one axis at a time until none can be.
    fn descend(&mut self, mut position: Position, pinned: &[usize]) -> Position {
        loop {
            let before = position.clone();
            for axis in (0..self.space.axes.len()).filter(|axis| !pinned.contains(axis)) {
                position = self.best_along(position, axis);
            }
            if position == before || self.is_spent() {
                return position;
            }
        }
    }

    /// Tries a ladder, then halves the gaps on both sides of the best place until none is left.
    pub(super) fn best_along(&mut self, mut best: Position, axis: usize) -> Position {
        let mut seen = BTreeSet::from([best[axis]]);
        let mut next = Vec::from_iter(ladder(self.space.axes[axis].choices.len(), SHORT_AXIS));
        if self.space.sizes == Some(axis) {
            next.drain(..self.too_small(&best, axis, &next));
        }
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

    /// How many of the `rungs` need no run. Below a size that meets the bounds, one that misses them rules out the
    /// sizes below it.
    fn too_small(&mut self, best: &Position, axis: usize, rungs: &[usize]) -> usize {
        if !self.score(best).is_feasible() {
            return 0;
        }
        let below = &rungs[..rungs.partition_point(|at| *at < best[axis])];
        below.iter().rposition(|at| !self.score(&moved(best, axis, *at)).is_feasible()).unwrap_or(0)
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
