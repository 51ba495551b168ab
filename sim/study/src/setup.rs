//! What every study starts from: an input, the settings laid over it, and a seed.

use stagesim_engine::{Catalogue, Hosting, Options, Policies, Simulation, Trace};
use stagesim_model::{Change, Model, Problem};
use stagesim_spec::{Spec, resolve};

use crate::{Cancel, Metrics, Slowdowns};

#[derive(Clone, Copy)]
pub struct Setup<'a> {
    pub spec: &'a Spec,
    pub policies: &'a Policies,
    /// Settings from flags, which apply to every run.
    pub changes: &'a [Change],
    /// The seed of a single run, and the first of several.
    pub seed: u64,
    /// `None` uses every core.
    pub threads: Option<usize>,
    /// Once it is set, every simulation ends in an error, the ones under way too.
    pub cancel: Option<&'a Cancel>,
}

impl Setup<'_> {
    /// The model of a single run. Taking it from here keeps `run` equal to a row of `compare`.
    pub fn model(&self) -> Result<Model, Problem> {
        self.model_with(&[])
    }

    /// The same, with more changes laid over the setup's.
    pub fn model_with(&self, more: &[Change]) -> Result<Model, Problem> {
        self.vary(&self.spec.drawn(self.seed)?, more)
    }

    /// `base`, the spec drawn for some seed, with the setup's changes and then `more`.
    pub(crate) fn vary(&self, base: &Spec, more: &[Change]) -> Result<Model, Problem> {
        resolve(base, &[self.changes, more].concat(), base.seed(), self.policies.infos())
    }

    /// The run that advice may promise: that of `more` in the keys that Spark obeys.
    pub(crate) fn advised(&self, base: &Spec, more: &[Change]) -> Result<Model, Problem> {
        resolve(base, &self.spec.for_spark(&[self.changes, more].concat()), base.seed(), self.policies.infos())
    }

    /// Why Spark would refuse `model`, unless it would refuse the setup's `own` model for the same.
    pub(crate) fn check_obeyed(&self, own: &Model, model: &Model) -> Result<(), Problem> {
        let is_new = |refusal: &Problem| !self.spec.refusals(own).contains(refusal);
        self.spec.refusals(model).into_iter().find(is_new).map_or(Ok(()), Err)
    }

    /// What Spark would refuse or ignore in the setup's settings. `varied` is what a study lays over them.
    pub fn warnings(&self, varied: &[Change]) -> Vec<Problem> {
        // The spec's own seed needs no new draws. Whatever keeps the model from running is told when it is run.
        let model = self.vary(self.spec, &[]).ok();
        model.map_or_else(Vec::new, |model| self.spec.warnings(&model, self.changes, varied, self.policies.infos()))
    }

    pub(crate) fn simulate(&self, model: &Model) -> Result<Trace, Problem> {
        self.simulate_watched(model, Options::default(), &mut |_| {})
    }

    /// `watch` is told now and then how many tasks have been launched.
    pub fn simulate_watched(
        &self,
        model: &Model,
        options: Options,
        watch: &mut dyn FnMut(u64),
    ) -> Result<Trace, Problem> {
        /// A few milliseconds of work.
        const STEPS_BETWEEN_CHECKS: u32 = 1 << 14;
        let check = || self.cancel.map_or(Ok(()), Cancel::check);
        check()?;
        let mut simulation = Simulation::new(model.clone().into(), self.policies, options)?;
        loop {
            let steps = || (0..STEPS_BETWEEN_CHECKS).map(|_| simulation.step()).find(|goes_on| *goes_on != Ok(true));
            if let Some(end) = self.policies.enter(model, steps) {
                return end.and_then(|_| simulation.finish());
            }
            watch(simulation.trace().tasks.len() as u64);
            check()?;
        }
    }

    /// Runs a variant, and keeps its metrics but not its trace.
    pub(crate) fn measure(
        &self,
        base: &Spec,
        more: &[Change],
        slowdowns: Slowdowns,
    ) -> Result<(Model, Metrics), Problem> {
        let model = self.vary(base, more)?;
        let metrics = Metrics::new(&model, &self.simulate(&model)?, self.policies, slowdowns);
        Ok((model, metrics))
    }

    /// The `index`th seed of a study that takes several.
    pub(crate) fn nth_seed(&self, index: u32) -> u64 {
        self.seed.wrapping_add(index.into())
    }
}
