//! The search with no goal: the smallest cluster that keeps the time, for each way to hold executors.
//!
//! Time rises as a cluster shrinks, so the smallest size that will do takes a few runs to find, however many sizes
//! there are.

use super::descent::SHORT_AXIS;
use super::search::Search;
use super::space::{Position, ladder, moved};
use super::trial::TOLERANCE;
use crate::edge::Edge;

impl Search<'_, '_> {
    pub(super) fn shrink(&mut self) -> Position {
        let (space, current) = (self.space, self.current);
        let sizes = space.sizes.expect("a search with no goal has every size");
        let (guess, step) = self.guess_size(sizes);
        let plain = self.smallest(&moved(&space.start(), sizes, guess), step.max(1));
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

    /// About where the smallest size that will do lies on the axis of `sizes`, and how far off that may be.
    fn guess_size(&mut self, sizes: usize) -> (usize, usize) {
        let (start, current) = (self.space.start(), self.current);
        let scaled =
            |at: usize, factor: f64| (((at + 1) as f64 * factor / (1.0 + TOLERANCE)) as usize).min(start[sizes]);
        // No fewer cores than are busy on average can do the work in the time.
        let least = scaled(start[sizes], current.busy_cores / current.total_cores.max(1) as f64);
        match self.screened(&moved(&start, sizes, least)).map(|trial| trial.strain(current)) {
            // Time falls no faster than the cluster grows.
            Some(strain) if strain > 0.0 => {
                let guess = scaled(least, 1.0 + TOLERANCE + strain);
                (guess, (start[sizes] - guess) / 4)
            }
            _ => (least, 1),
        }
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
