//! What `expand` and `import` write.

use stagesim_model::{Change, PolicyInfo, Problem};

use crate::{Spec, resolve};

impl Spec {
    /// The spec with this seed's draws and these settings built in. Its faults are still to strike.
    ///
    /// What a log tells describes the run as it was recorded, so it is kept only if there are no settings.
    pub fn expanded(&self, settings: &[Change], seed: u64, policies: &[PolicyInfo]) -> Result<Self, Problem> {
        let healthy = Self { cluster_faults: Default::default(), ..self.clone() };
        let mut model = resolve(&healthy, settings, seed, policies)?;
        let log = self.log.clone().filter(|_| settings.is_empty());
        if log.is_some() {
            model = self.drawn(seed)?.model;
        }
        model.recording = None;
        Ok(Self { model, plan: None, log, ..self.clone() })
    }
}
