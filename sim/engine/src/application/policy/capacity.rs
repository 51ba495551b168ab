//! CAPACITY, which Spark lacks: each pool is promised a fraction of the live cores, and may borrow up to a cap.

use crate::{Child, Parameter, Policy, Rank};

const CAPACITY: Parameter = Parameter::fraction("capacity", 0.0);
const MAX_CAPACITY: Parameter = Parameter::fraction("max_capacity", 1.0);

pub(super) struct Capacity;

impl Policy for Capacity {
    fn name(&self) -> &str {
        "CAPACITY"
    }

    fn parameters(&self) -> Vec<Parameter> {
        vec![CAPACITY, MAX_CAPACITY]
    }

    fn rank(&self, child: &Child<'_>) -> Rank {
        Rank::by(child.running_cpus() - share_of_cores(child, &CAPACITY))
    }

    fn admits_cpus(&self, child: &Child<'_>, cpus: f64) -> bool {
        let wanted = to_millionths(child.running_cpus() + cpus);
        child.running_tasks() == 0 || wanted <= share_of_cores(child, &MAX_CAPACITY)
    }
}

fn share_of_cores(child: &Child<'_>, fraction: &Parameter) -> f64 {
    to_millionths(child.parameter(fraction) * child.live_cores() as f64)
}

/// So that 0.29 of 100 cores is 29 and not just under.
fn to_millionths(cores: f64) -> f64 {
    (cores * 1e6).round() / 1e6
}
