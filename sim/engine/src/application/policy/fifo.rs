//! Spark's FIFO: the oldest job first, and within a job its lowest stage.

use crate::{Child, Policy, Rank};

pub(super) struct Fifo;

impl Policy for Fifo {
    fn name(&self) -> &str {
        "FIFO"
    }

    fn rank(&self, child: &Child<'_>) -> Rank {
        Rank::by(child.jobs().next().map_or(f64::INFINITY, |oldest| oldest.id().into()))
    }

    fn ignores_pools(&self) -> bool {
        true
    }
}
