//! Resource profiles, and what one task takes from an executor.

use std::fmt;

use crate::{Executor, Key, Model};

/// Spark's `ResourceProfile`. What it leaves out comes from the configuration.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Profile {
    pub name: String,
    pub task_cpus: Option<Cpus>,
    /// Whole, or a fraction of at most one.
    pub task_gpus: Option<f64>,
    pub executor_cores: Option<u32>,
    pub executor_gpus: Option<u32>,
}

impl Profile {
    /// A task-only profile asks for no executors of its own, and can run on the default ones.
    pub fn is_task_only(&self) -> bool {
        self.executor_cores.is_none() && self.executor_gpus.is_none()
    }
}

/// An amount of cores, in billionths as Spark 4.3 counts them, so that ten tenths make one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cpus(pub u64);

impl Cpus {
    pub const ONE: Self = Self(1_000_000_000);
    /// The smallest amount that a task can ask for.
    pub const LEAST: f64 = 1e-9;

    /// Rounds to the nearest billionth.
    pub fn new(amount: f64) -> Self {
        Self((amount * Self::ONE.0 as f64).round() as u64)
    }

    pub const fn whole(cores: u32) -> Self {
        Self(cores as u64 * Self::ONE.0)
    }

    pub fn amount(self) -> f64 {
        self.0 as f64 / Self::ONE.0 as f64
    }

    pub fn rounded_up(self) -> u64 {
        self.0.div_ceil(Self::ONE.0)
    }

    /// How many tasks of that size it has room for. Spark counts no further than the largest `Int`.
    pub fn slots(self, task: Self) -> u32 {
        (self.0 / task.0).min(i32::MAX as u64) as u32
    }
}

impl fmt::Display for Cpus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.amount().fmt(f)
    }
}

/// An amount of GPU in fixed point, so that ten tenths make one, as they do in Spark.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct GpuShare(pub u64);

impl GpuShare {
    pub const ONE: Self = Self(10_000_000_000_000_000);

    pub fn new(amount: f64) -> Self {
        Self((amount * Self::ONE.0 as f64) as u64)
    }
}

/// What one task holds while it runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Demand {
    pub cpus: Cpus,
    pub gpus: GpuShare,
}

impl Demand {
    /// How many such tasks an idle executor runs at once.
    pub fn slots(self, cores: u32, gpus: u32) -> u32 {
        self.slots_by_gpus(gpus).min(Cpus::whole(cores).slots(self.cpus))
    }

    /// The same, if cores were no limit.
    pub fn slots_by_gpus(self, gpus: u32) -> u32 {
        let slots = match self.gpus.0 {
            0 => u64::MAX,
            share if self.gpus < GpuShare::ONE => u64::from(gpus) * (GpuShare::ONE.0 / share),
            whole => u64::from(gpus) / (whole / GpuShare::ONE.0),
        };
        slots.min(u32::MAX.into()) as u32
    }
}

impl Model {
    /// What a task under `profile` holds. `None` is the default profile.
    pub fn demand(&self, profile: Option<&Profile>) -> Demand {
        let gpus = profile.map_or(self.conf.optional_number(Key::TaskGpus), |profile| profile.task_gpus);
        Demand {
            cpus: profile.and_then(|profile| profile.task_cpus).unwrap_or(Cpus::new(self.conf.number(Key::TaskCpus))),
            gpus: GpuShare::new(gpus.unwrap_or(0.0)),
        }
    }

    pub fn gpus_of(&self, executor: &Executor) -> u32 {
        executor.gpus.unwrap_or_else(|| match executor.profile {
            Some(profile) => self.workload.profiles[profile].executor_gpus.unwrap_or(0),
            None => self.conf.count(Key::ExecutorGpus),
        })
    }
}
