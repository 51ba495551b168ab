//! An input with its settings, ready to run.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use stagesim_engine::{Catalogue, Policies};
use stagesim_input::Settings;
use stagesim_model::{KeyUse, Model};
use stagesim_session::{Cancel, Input, Session};

use crate::{Error, Run, Simulation};

/// A workload, a cluster and Spark's settings, from a scenario file or an event log. It is cheap to clone.
#[derive(Clone)]
pub struct Scenario {
    pub(crate) session: Session,
    warnings: Vec<String>,
    pub(crate) model: Arc<Model>,
}

impl Scenario {
    /// Reads a scenario file or a Spark event log, told apart by content. Its modes can name any of `policies`.
    pub fn open(path: impl AsRef<Path>, policies: &Policies) -> Result<Self, Error> {
        Self::new(
            Input::open(path.as_ref(), policies.infos(), &Cancel::default(), &mut |_| {}).map_err(Error::new)?,
            policies,
        )
    }

    /// Reads a scenario from TOML or JSON text.
    pub fn parse(text: &str, policies: &Policies) -> Result<Self, Error> {
        Self::new(Input::parse("scenario", text, policies.infos()).map_err(Error::new)?, policies)
    }

    /// Builds a scenario from any value that serializes to the tree of a scenario file.
    ///
    /// ```
    /// # use stagesim::{Policies, Scenario};
    /// let costs: Vec<u64> = (1..=4).map(|nth| nth * 100).collect();
    /// let tree = serde_json::json!({
    ///     "version": 1,
    ///     "cluster": { "executors": 2, "cores": 2 },
    ///     "rdds": [{ "name": "input", "partitions": costs.len(), "cost": costs }],
    ///     "jobs": [{ "name": "count", "rdd": "input" }],
    /// });
    /// assert_eq!(Scenario::build(&tree, &Policies::default())?.run()?.metric("makespan")?, Some(400.0));
    /// # Ok::<(), stagesim::Error>(())
    /// ```
    pub fn build(tree: &impl serde::Serialize, policies: &Policies) -> Result<Self, Error> {
        Self::parse(&serde_json::to_string_pretty(tree).map_err(Error::new)?, policies)
    }

    fn new(input: Input, policies: &Policies) -> Result<Self, Error> {
        let warnings = input.warnings();
        Self::resolved(Session::new(input, policies.clone()), warnings)
    }

    fn resolved(session: Session, warnings: Vec<String>) -> Result<Self, Error> {
        Ok(Self { model: session.model().map_err(Error::new)?.into(), session, warnings })
    }

    /// A variant with one setting changed. `key` is what `stagesim compare --vary` takes: a Spark key, `executors`,
    /// `cores`, `pools` with the path of a `fairscheduler.xml`, or `pool.NAME.KEY`.
    ///
    /// A Spark key that is not modelled adds to the [`warnings`](Self::warnings). A misspelt one is an error.
    pub fn with(&self, key: &str, value: &str) -> Result<Self, Error> {
        let infos = self.session.policies.infos();
        if let Ok(KeyUse::Misspelt(problem)) = self.model.conf.clone().set(key, value, infos) {
            return Err(Error::new(problem));
        }
        let settings = Settings::from_flag("setting", key, value, infos).map_err(Error::new)?;
        let changes = [&self.session.changes[..], &settings.changes].concat();
        let mut warnings = [self.warnings.clone(), settings.warnings.messages()].concat();
        warnings.extend(self.model.conf.passes_over(key.trim()).map(|problem| problem.to_string()));
        Self::resolved(Session { changes, ..self.session.clone() }, warnings)
    }

    /// A variant with other random draws.
    pub fn with_seed(&self, seed: u64) -> Result<Self, Error> {
        Self::resolved(Session { seed, ..self.session.clone() }, self.warnings.clone())
    }

    /// What was doubtful, damaged or ignored in the input and the settings, a line each.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Simulates it to its end. A simulated job may fail; the error is for a run that can never finish.
    pub fn run(&self) -> Result<Run, Error> {
        self.start()?.finish()
    }

    /// A simulation that has not taken its first step.
    pub fn start(&self) -> Result<Simulation<'_>, Error> {
        Simulation::new(self)
    }
}

impl fmt::Debug for Scenario {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scenario")
            .field("name", &self.session.input.name)
            .field("seed", &self.model.seed)
            .finish_non_exhaustive()
    }
}
