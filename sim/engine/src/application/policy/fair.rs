//! Spark's FAIR: children below their minimum share first, then the fewest running tasks for their weight.

use crate::{Child, Policy, Rank};

pub(super) struct Fair;

impl Policy for Fair {
    fn name(&self) -> &str {
        "FAIR"
    }

    fn rank(&self, child: &Child<'_>) -> Rank {
        // Spark counts tasks here, not cores, whatever `spark.task.cpus` is.
        let running = child.running_tasks();
        let (tier, share) = if running < child.min_share() { (0, child.min_share()) } else { (1, child.weight()) };
        Rank::by(f64::from(running) / f64::from(share)).in_tier(tier).then_by_name()
    }
}
