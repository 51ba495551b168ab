//! Finds in a few tries where something monotone turns true.

use std::ops::Range;

/// Where to look for the first place that will do, if all places after it will do too.
pub(crate) struct Edge {
    pub(crate) places: Range<usize>,
    /// The place to try first.
    pub(crate) guess: usize,
    /// How far the guess may be off. Steps double from this until the edge is between two places, and then halve.
    pub(crate) step: usize,
    /// It is enough to know the edge to within this many places.
    pub(crate) slack: usize,
}

impl Edge {
    pub(crate) fn find(self, mut will_do: impl FnMut(usize) -> bool) -> Option<usize> {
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
