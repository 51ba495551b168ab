//! An input with its settings, and the questions that it answers.

use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;
use stagesim_engine::{Catalogue, Declines};
use stagesim_session::{Input, RunRequest, Session};
use stagesim_study::Slowdowns;

use crate::answer::Answer;
use crate::call::{self, Abort};
use crate::policy;

#[pyclass(frozen, module = "_stagesim.native")]
#[derive(Clone)]
pub(crate) struct Scenario {
    /// Each call replaces its policies and its `cancel`.
    session: Session,
    policies: Arc<[Py<PyAny>]>,
}

impl Scenario {
    /// The session for one call, which `abort` can end.
    pub(crate) fn session(&self, py: Python<'_>, abort: &Abort) -> PyResult<Session> {
        let policies = policy::catalogue(py, &self.policies, abort)?;
        Ok(Session { policies, cancel: abort.cancel.clone(), ..self.session.clone() })
    }
}

#[pymethods]
impl Scenario {
    #[staticmethod]
    fn open(py: Python<'_>, path: PathBuf, policies: Vec<Py<PyAny>>) -> PyResult<Self> {
        let abort = Abort::default();
        let catalogue = policy::catalogue(py, &policies, &abort)?;
        let input = call::long(py, &abort, |progress| Input::open(&path, catalogue.infos(), &abort.cancel, progress))?;
        Ok(Self { session: Session::new(input, catalogue), policies: policies.into() })
    }

    fn with_policies(&self, py: Python<'_>, more: Vec<Py<PyAny>>) -> PyResult<Self> {
        let policies = self.policies.iter().map(|policy| policy.clone_ref(py)).chain(more).collect();
        let scenario = Self { policies, ..self.clone() };
        Ok(Self { session: scenario.session(py, &Abort::default())?, ..scenario })
    }

    fn run(&self, py: Python<'_>) -> PyResult<Answer> {
        let abort = Abort::default();
        let session = self.session(py, &abort)?;
        let request = RunRequest { declines: Declines::None, slowdowns: Slowdowns::Always };
        Ok(Answer(call::long(py, &abort, |progress| session.run(request, progress))?))
    }
}
