//! SRW, which Spark lacks: the job with the shortest remaining work first, by an estimate that can be wrong.

use crate::{Child, Parameter, Policy, Rank};

/// Each job's estimate is off by a log-normal factor of its own. This is the deviation of that factor's logarithm.
const ESTIMATE_ERROR: Parameter = Parameter::number("estimate_error", 0.0, 0.0, 10.0);

pub(super) struct ShortestRemainingWork;

impl Policy for ShortestRemainingWork {
    fn name(&self) -> &str {
        "SRW"
    }

    fn parameters(&self) -> Vec<Parameter> {
        vec![ESTIMATE_ERROR]
    }

    fn rank(&self, child: &Child<'_>) -> Rank {
        let error = child.parent_parameter(&ESTIMATE_ERROR);
        let estimates = child.jobs().map(|job| job.remaining_work_ms() * libm::exp(error * job.noise()));
        Rank::by(estimates.fold(f64::INFINITY, f64::min))
    }

    fn ignores_pools(&self) -> bool {
        true
    }
}
