//! What every command that simulates starts from: the input, opened, with the flags laid over it.

use std::path::Path;

use stagesim_engine::{Catalogue, Options, Policies, Trace, simulate};
use stagesim_input::Diagnostics;
use stagesim_model::{Change, Model, Problem, Question};
use stagesim_report::{Origin, Replay};
use stagesim_study::Setup;

use crate::args::{Subject, Workers};
use crate::input::{Input, display_name};
use crate::{console, settings};

pub(crate) struct Invocation<'a> {
    pub input: Input,
    pub policies: &'a Policies,
    name: String,
    changes: Vec<Change>,
    seed: u64,
}

impl<'a> Invocation<'a> {
    /// The flags are checked first, since a log can take long to read.
    pub(crate) fn open(subject: &Subject, policies: &'a Policies) -> Result<Self, Diagnostics> {
        let changes = settings::changes(subject, policies.infos())?;
        let input = Input::open_with_progress(&subject.input, policies.infos())?;
        console::warn(input.warnings());
        let name = display_name(subject.input.file_name().map_or(&subject.input, Path::new));
        Ok(Self { seed: subject.seed.unwrap_or(input.spec().seed()), input, policies, name, changes })
    }

    pub(crate) fn setup(&self) -> Setup<'_> {
        let Self { input, policies, changes, seed, .. } = self;
        Setup { spec: input.spec(), policies, changes, seed: *seed, threads: None, cancel: None }
    }

    pub(crate) fn setup_on(&self, workers: &Workers) -> Setup<'_> {
        Setup { threads: workers.threads.map(|count| count as usize), ..self.setup() }
    }

    /// What a scenario asks. A log asks nothing.
    pub(crate) fn question(&self) -> &Question {
        &self.input.spec().question
    }

    pub(crate) fn model(&self) -> Result<Model, Diagnostics> {
        self.setup().model().map_err(|problem| self.located(problem))
    }

    /// If the scenario itself is at fault, all of its mistakes with their lines, in the place of the first.
    pub(crate) fn located(&self, problem: Problem) -> Diagnostics {
        let Input::Scenario(scenario) = &self.input else { return problem.into() };
        let is_at_fault = self.setup().model().is_err_and(|own| problem.cause.ends_with(&own.cause));
        let mistakes = is_at_fault.then(|| scenario.checked(self.seed, &self.changes, self.policies.infos()).err());
        mistakes.flatten().unwrap_or_else(|| problem.into())
    }

    pub(crate) fn simulate(&self, model: &Model) -> Result<Trace, Problem> {
        simulate(model, self.policies, Options::default())
    }

    pub(crate) fn is_changed(&self) -> bool {
        !self.changes.is_empty()
    }

    /// `own` is the run of [`Invocation::model`], if it has been made. `varied` are the changes that a study tried.
    pub(crate) fn origin(&self, own: Option<&Trace>, varied: &[Change]) -> Result<Origin<'_>, Problem> {
        let mut origin = Origin { name: &self.name, question: self.question().text.as_deref(), replay: None };
        if let Some(log) = &self.input.spec().log {
            let warnings = if let Input::Log(read) = &self.input { &read.warnings[..] } else { &[] };
            let fresh;
            let plain = match own.filter(|_| !self.is_changed()) {
                Some(trace) => trace,
                None => {
                    fresh = self.simulate(&Setup { changes: &[], ..self.setup() }.model()?)?;
                    &fresh
                }
            };
            let assumptions = self.input.spec().assumptions(&[&self.changes, varied].concat());
            origin.replay = Some(Replay::new(&log.recording, plain, self.is_changed(), assumptions, warnings));
        }
        Ok(origin)
    }
}
