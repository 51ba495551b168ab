//! What a prediction has to assume, and how far each assumption may be off.

use stagesim_model::{Change, Key};

use crate::Spec;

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
    /// Whether leaning down does the opposite of leaning up, so that one run tells both.
    pub fn is_even(self) -> bool {
        matches!(self, Self::TaskOverhead | Self::WarmUp | Self::Network | Self::Growth)
    }
}

impl Spec {
    /// The leans that can matter to a run with these settings. A scenario has none.
    pub fn leans(&self, settings: &[Change]) -> Vec<Lean> {
        let (Some(log), settings) = (&self.log, self.effective(settings)) else { return Vec::new() };
        let (stages, reworks) = (&log.estimates.stages, log.changes_resources(&self.model, &settings));
        let sets = |prefix: &str| settings.iter().any(|setting| setting.key().starts_with(prefix));
        let sets_slots = sets("cores") || sets(Key::TaskCpus.name());
        let needs_memory = reworks && stages.iter().any(|stage| stage.memory_bytes > 0);
        let doubts = [
            (Doubt::TaskOverhead, reworks),
            (Doubt::WarmUp, reworks),
            (Doubt::HostCores, reworks && (sets("host-cores") || (sets_slots && log.estimates.shows_computing()))),
            (Doubt::Network, reworks && log.estimates.network.is_some()),
            (Doubt::CacheSize, reworks && log.unknowns.reads_caches),
            (Doubt::TaskMemory, needs_memory),
            (Doubt::SpillRate, needs_memory),
            (Doubt::Growth, sets("scale")),
            (Doubt::RemoteRead, !log.unknowns.remote_price_measured && (reworks || sets("spark.locality."))),
            (Doubt::Stragglers, log.unknowns.beaten_tasks > 0 && sets("spark.speculation")),
        ];
        let leans = doubts.into_iter().filter(|(_, matters)| *matters).flat_map(|(doubt, _)| {
            let has_two_ends =
                matches!(doubt, Doubt::HostCores | Doubt::CacheSize | Doubt::TaskMemory | Doubt::SpillRate);
            [true].into_iter().chain(has_two_ends.then_some(false)).map(move |upwards| Lean { doubt, upwards })
        });
        leans.collect()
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
