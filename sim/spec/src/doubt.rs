//! What a prediction has to assume, and how far each assumption may be off.

/// An estimate that a log leaves uncertain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Doubt {
    TaskOverhead,
    WarmUp,
    HostCores,
    Network,
    CacheSize,
    TaskMemory,
    SpillRate,
    Growth,
    RemoteRead,
    Stragglers,
}

/// One estimate, taken to one end of what is plausible.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lean {
    pub doubt: Doubt,
    pub upwards: bool,
}

impl Doubt {
    pub const ALL: [Self; 10] = [
        Self::TaskOverhead,
        Self::WarmUp,
        Self::HostCores,
        Self::Network,
        Self::CacheSize,
        Self::TaskMemory,
        Self::SpillRate,
        Self::Growth,
        Self::RemoteRead,
        Self::Stragglers,
    ];

    /// What the log cannot tell well, and the rerun that would.
    pub fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::TaskOverhead => ("what a task costs apart from its data", "with another number of partitions"),
            Self::WarmUp => ("how much of a first task is JVM warm-up", "with more tasks than cores in each stage"),
            Self::HostCores => ("how far tasks compete for a host's cores", "with other cores for each executor"),
            Self::Network => ("whether the network is what shuffle readers wait for", "on another number of hosts"),
            Self::CacheSize => ("how much of the cache fits", "with this much executor memory in all"),
            Self::TaskMemory => ("how much memory a task needs before it spills", "with this memory for each task"),
            Self::SpillRate => ("how long spilling takes", "with this memory for each task"),
            Self::Growth => ("whether work grows in step with the data", "on another size of input"),
            Self::RemoteRead => ("what a task loses by reading from another host", "with spark.locality.wait=0"),
            Self::Stragglers => ("how long the killed stragglers would have run", "with speculation off"),
        }
    }
}

/// The lean of one resolution, if it has any.
#[derive(Clone, Copy, Default)]
pub(crate) struct Leaning(pub Option<Lean>);

impl Leaning {
    /// `Some(true)` for upwards.
    pub(crate) fn on(self, doubt: Doubt) -> Option<bool> {
        self.0.filter(|lean| lean.doubt == doubt).map(|lean| lean.upwards)
    }

    /// What multiplies an estimate that may be off by `factor` either way.
    pub(crate) fn factor(self, doubt: Doubt, factor: f64) -> f64 {
        self.on(doubt).map_or(1.0, |upwards| if upwards { factor } else { 1.0 / factor })
    }
}
