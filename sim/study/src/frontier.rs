//! The trade between time and cost.

/// Of points of time and cost, those that no other beats in one without losing in the other: fastest first, each once.
pub fn frontier(points: impl Iterator<Item = (f64, f64)>) -> Vec<(f64, f64)> {
    let mut points: Vec<_> = points.collect();
    points.sort_by(|one, other| one.0.total_cmp(&other.0).then(one.1.total_cmp(&other.1)));
    let mut cheapest = f64::MAX;
    points.retain(|(_, cost)| {
        let is_cheaper = *cost < cheapest;
        cheapest = cheapest.min(*cost);
        is_cheaper
    });
    points
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_point_that_ties_in_one_and_loses_in_the_other_is_beaten() {
        let points = [(3.0, 1.0), (1.0, 5.0), (1.0, 4.0), (2.0, 4.0), (3.0, 1.0)];
        assert_eq!(super::frontier(points.into_iter()), [(1.0, 4.0), (3.0, 1.0)]);
    }
}
