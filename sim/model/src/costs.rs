//! Overheads that Spark's scheduler does not decide. All are zero unless asked for.

use crate::{ByLevel, Ms};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Costs {
    /// Added to every task, by the level that it is reported at.
    pub locality_penalty: ByLevel<Ms>,
    /// The driver's time to serialize and broadcast a stage's task binary. It prepares one stage at a time.
    pub stage_delay: Ms,
    /// The driver's time to send one task, in microseconds. It sends one at a time, and the core is held meanwhile.
    pub launch_delay_us: u64,
    /// How long after its first launch a new executor starts to work. [`Executor::warm_up`](crate::Executor) overrides it.
    pub executor_warm_up: Ms,
    /// From dynamic allocation's request to the executor's arrival.
    pub executor_startup: Ms,
    /// From a map stage's last task until its output can be read, as push-based shuffle finalizes its merges.
    pub merge_delay: Ms,
    /// How long a task holds its core before it gives up on a missing input. It takes at least 1 ms.
    pub fetch_retry: Ms,
    /// Bytes a second. It overrides [`Heap::SPILL_RATE`](crate::Heap).
    pub spill_rate: Option<u64>,
}
