//! The ready-made workloads that a scenario's `[workload]` draws its jobs from.

pub(crate) mod alibaba;
pub(crate) mod tpch;
