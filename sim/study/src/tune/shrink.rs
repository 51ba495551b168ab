//! The search with no goal: the smallest cluster that keeps the time, for each way to hold executors.
//!
//! Time rises as a cluster shrinks, so the smallest size that will do takes a few runs to find, however many sizes
//! there are.

use std::ops::Range;

use super::descent::SHORT_AXIS;
use super::search::Search;
use super::space::{Position, ladder, moved};
use super::trial::TOLERANCE;

/// Where to look for the first place that will do, if all places after it will do too.
pub(super) struct Edge {
    pub(super) places: Range<usize>,
    /// The place to try first.
    pub(super) guess: usize,
    /// How far the guess may be off. Steps double from this until the edge is between two places, and then halve.
    pub(super) step: usize,
    /// It is enough to know the edge to within this many places.
    pub(super) slack: usize,
}

impl Edge {
    pub(super) fn find(self, mut will_do: impl FnMut(usize) -> bool) -> Option<usize> {
        let Self { places: Range { mut start, mut end }, guess, mut step, slack } = self;
        let (mut at, mut found, mut has_missed) = (guess, None, false);
        while start < end && (found.is_none() || end - start > slack) {
            at = at.clamp(start, end - 1);
            if will_do(at) {
                (found, end) = (Some(at), at);
            } else {
                (has_missed, start) = (true, at + 1);
            }
            at = match (found, has_missed) {
                (Some(_), true) => start.midpoint(end),
                (Some(_), false) => at.saturating_sub(step),
                (None, _) => at + step,
            };
            step *= 2;
        }
        found
    }
}

impl Search<'_, '_> {
    pub(super) fn shrink(&mut self) -> Position {
        let (space, current) = (self.space, self.current);
        let sizes = space.sizes.expect("a search with no goal has every size");
        // No fewer cores than are busy on average can do the work in the time.
        let busy_share = current.busy_cores / current.total_cores.max(1) as f64;
        let guess = ((f64::from(space.size.now) * busy_share / (1.0 + TOLERANCE)) as usize).min(space.start()[sizes]);
        let plain = self.smallest(&moved(&space.start(), sizes, guess), (guess / 4).max(1));
        let mut best = self.best_of([space.start()].into_iter().chain(plain).collect());
        for axis in (0..space.axes.len()).filter(|axis| *axis != sizes) {
            for at in ladder(space.axes[axis].choices.len(), SHORT_AXIS) {
                let way = moved(&best, axis, at);
                let (Some(own), Some(to_beat)) = (self.screened(&way), self.screened(&best)) else { continue };
                // It could only become cheaper on a smaller cluster, for which it has to be quicker.
                if own.cost() < to_beat.cost() || own.strain(current) < to_beat.strain(current) {
                    let smallest = self.smallest(&way, 1);
                    best = self.best_of([best].into_iter().chain(smallest).collect());
                }
            }
        }
        best
    }

    /// The smallest size at which the other settings of `guess` will do.
    pub(super) fn smallest(&mut self, guess: &Position, step: usize) -> Option<Position> {
        let axis = self.space.sizes?;
        let edge = Edge { places: 0..self.space.axes[axis].choices.len(), guess: guess[axis], step, slack: 0 };
        edge.find(|at| self.score(&moved(guess, axis, at)).is_feasible()).map(|at| moved(guess, axis, at))
    }

    /// Screens larger clusters with the other settings of `position`, up to the first whose strain is at most `enough`.
    pub(super) fn roomier(&mut self, position: &Position, enough: f64) -> Option<usize> {
        let (axis, current) = (self.space.axis(self.space.size.group())?, self.current);
        let (next, end) = (position[axis] + 1, self.space.axes[axis].choices.len());
        Edge { places: next..end, guess: next, step: next / 8 + 1, slack: next / 32 }.find(|at| {
            let trial = self.screened(&moved(position, axis, at));
            trial.is_some_and(|trial| trial.score(current).is_feasible() && trial.strain(current) <= enough)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Edge;

    #[test]
    fn the_edge_is_found_from_any_guess_in_few_tries() {
        for (edge, guess, step) in (0..=100).flat_map(|edge| [(edge, 0, 1), (edge, 40, 10), (edge, 500, 1)]) {
            let mut tries = 0;
            let found = Edge { places: 0..100, guess, step, slack: 0 }.find(|at| {
                tries += 1;
                at >= edge
            });
            assert_eq!(found, (edge < 100).then_some(edge));
            assert!(tries <= 14, "{tries} tries for {edge} from {guess}");
        }
    }

    #[test]
    fn slack_errs_on_the_side_that_will_do() {
        for edge in 0..100 {
            let found = Edge { places: 0..100, guess: 50, step: 1, slack: 4 }.find(|at| at >= edge).unwrap();
            assert!((edge..=edge + 4).contains(&found));
        }
    }
}
