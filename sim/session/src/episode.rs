//! A run in which an agent makes the scheduling decisions.

use std::sync::Arc;

use stagesim_engine::Trace;
use stagesim_engine::episode::{Episode, EpisodeOptions};
use stagesim_model::Model;
use stagesim_study::Slowdowns;

use crate::{Error, Origin, Run, RunResult, Session};

impl Session {
    /// Runs up to the first decision.
    pub fn episode(&self, options: EpisodeOptions) -> Result<Episode, Error> {
        self.answer(|| Episode::new(self.setup().model()?.into(), &self.policies, options, &mut || self.cancel.check()))
    }

    /// The result of a finished episode. That of a log is neither a replay nor a prediction: Spark has no such agent.
    pub fn episode_result(&self, model: Arc<Model>, trace: Trace) -> RunResult {
        let run = Run::new("Scheduled by an agent", model, trace.into(), &self.policies, Slowdowns::Always);
        let origin = Origin { name: self.input.name.clone(), question: None, replay: None };
        RunResult { origin, run: Run { policies: None, ..run }, range: None, expectations: Vec::new() }
    }
}
