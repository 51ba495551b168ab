//! EDF, which Spark lacks: the job with the earliest deadline first, then those without one, oldest first.

use crate::{Child, Policy, Rank};

pub(super) struct EarliestDeadlineFirst;

impl Policy for EarliestDeadlineFirst {
    fn name(&self) -> &str {
        "EDF"
    }

    fn rank(&self, child: &Child<'_>) -> Rank {
        match child.jobs().filter_map(|job| job.deadline_ms()).min() {
            Some(deadline) => Rank::by(deadline as f64),
            None => Rank::by(child.jobs().next().map_or(f64::INFINITY, |oldest| oldest.id().into())).in_tier(1),
        }
    }

    fn ignores_pools(&self) -> bool {
        true
    }
}
