//! A level over time, averaged over equal steps, so that a plot's size does not depend on the number of tasks.

use stagesim_model::Ms;

use crate::schedule::Span;

#[derive(Clone)]
pub(super) struct Buckets {
    span: Span,
    /// How much each bucket's mean exceeds that of the one before. Two spare entries take what ends with the span.
    rises: Vec<f64>,
}

impl Buckets {
    pub(super) fn new(span: Span, count: usize) -> Self {
        Self { span, rises: vec![0.0; count + 2] }
    }

    fn count(&self) -> usize {
        self.rises.len() - 2
    }

    /// Raises the level by `amount` between two instants.
    pub(super) fn add(&mut self, from: Ms, to: Ms, amount: impl Into<f64>) {
        let amount: f64 = amount.into();
        for (instant, change) in [(from, amount), (to.max(from), -amount)] {
            let position = self.span.offset(instant) / self.span.length() * self.count() as f64;
            self.rises[position as usize] += change * (1.0 - position.fract());
            self.rises[position as usize + 1] += change * position.fract();
        }
    }

    pub(super) fn means(&self) -> Vec<f64> {
        let mut level = 0.0;
        let means = self.rises[..self.count()].iter().map(|rise| {
            level += rise;
            // Rounding drops what the sums leave behind, so that equal levels compare as equal.
            (level * 1e6).round().max(0.0) / 1e6
        });
        means.collect()
    }
}

/// The outline of levels that share `length` evenly, with no point in the midst of a flat stretch.
pub(super) fn steps(levels: &[f64], length: f64) -> Vec<super::Point> {
    let width = length / levels.len() as f64;
    let (mut points, mut done) = (Vec::new(), 0);
    for stretch in levels.chunk_by(|one, next| one == next) {
        if stretch.len() == 1 && done > 0 && done + 1 < levels.len() {
            points.push(((done as f64 + 0.5) * width, stretch[0]));
        } else {
            points.extend([done, done + stretch.len()].map(|edge| (edge as f64 * width, stretch[0])));
        }
        done += stretch.len();
    }
    points
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bucket_holds_the_mean_level_within_it() {
        let mut buckets = Buckets::new(Span { start: 100, end: 140 }, 4);
        buckets.add(105, 130, 2);
        buckets.add(0, 999, 1);
        buckets.add(132, 137, 4);
        assert_eq!(buckets.means(), [2.0, 3.0, 3.0, 3.0]);
    }
}
