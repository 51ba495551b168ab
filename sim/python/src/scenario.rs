//! An input with its settings, and the questions that it answers.

use std::path::PathBuf;
use std::slice;
use std::sync::Arc;

use pyo3::prelude::*;
use stagesim_engine::{Catalogue, Declines, Policies};
use stagesim_model::{JobLabels, Problem};
use stagesim_session::settings::{Overlay, bounds, condensed, constraints, grid, measure};
use stagesim_session::{CompareRequest, Error, Input, OnProgress, PlanRequest, RunRequest, Session};
use stagesim_study::{Focus, Request, Row, Slowdowns};

use crate::answer::Answer;
use crate::call::{self, Abort};
use crate::reports::{Compared, Ran, Tuned};
use crate::settings::{self, Changes, Pricing};
use crate::{policy, refused};

#[pyclass(frozen, module = "_stagesim.native")]
#[derive(Clone)]
pub(crate) struct Scenario {
    /// Each call replaces its policies and its `cancel`.
    session: Session,
    policies: Arc<[Py<PyAny>]>,
    /// The logs that it is calibrated by. They are kept since later settings can change what they show.
    references: Vec<Input>,
    /// Of the input, and then of each layer of settings.
    #[pyo3(get)]
    warnings: Vec<String>,
}

impl Scenario {
    /// The session for one call, which `abort` can end.
    pub(crate) fn session(&self, py: Python<'_>, abort: &Abort) -> PyResult<Session> {
        let policies = policy::catalogue(py, &self.policies, abort)?;
        Ok(Session { policies, cancel: abort.cancel.clone(), ..self.session.clone() })
    }

    pub(crate) fn ask<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(Session, OnProgress) -> Result<T, Error> + Send,
    ) -> PyResult<T> {
        let abort = Abort::default();
        let session = self.session(py, &abort)?;
        call::long(py, &abort, |progress| work(session, progress))
    }

    /// For a result that holds a run.
    fn simulate(
        &self,
        py: Python<'_>,
        work: impl FnOnce(Session, OnProgress) -> Result<Answer, Error> + Send,
    ) -> PyResult<Answer> {
        let abort = Abort::default();
        let session = self.session(py, &abort)?;
        let mut answer = call::long(py, &abort, |progress| work(session, progress))?;
        answer.abort = abort;
        Ok(answer)
    }

    fn read(
        py: Python<'_>,
        policies: Vec<Py<PyAny>>,
        read: impl FnOnce(&Policies, &Abort, OnProgress) -> Result<Input, Error> + Send,
    ) -> PyResult<Self> {
        let abort = Abort::default();
        let catalogue = policy::catalogue(py, &policies, &abort)?;
        let input = call::long(py, &abort, |progress| read(&catalogue, &abort, progress))?;
        let warnings = condensed(input.warnings());
        Ok(Self {
            session: Session::new(input, catalogue),
            policies: policies.into(),
            references: Vec::new(),
            warnings,
        })
    }
}

fn lines(warnings: impl IntoIterator<Item = impl ToString>) -> Vec<String> {
    condensed(warnings.into_iter().map(|warning| warning.to_string()).collect())
}

#[pymethods]
impl Scenario {
    #[staticmethod]
    fn open(py: Python<'_>, path: PathBuf, policies: Vec<Py<PyAny>>) -> PyResult<Self> {
        Self::read(py, policies, |catalogue, abort, progress| {
            Input::open(&path, catalogue.infos(), &abort.cancel, progress)
        })
    }

    #[staticmethod]
    fn parse(py: Python<'_>, name: &str, text: &str, policies: Vec<Py<PyAny>>) -> PyResult<Self> {
        Self::read(py, policies, |catalogue, _, _| Input::parse(name, text, catalogue.infos()))
    }

    #[staticmethod]
    fn example(py: Python<'_>, name: &str) -> PyResult<Self> {
        Self::parse(
            py,
            name,
            stagesim_cli::example(name, stagesim::__EXAMPLES).map_err(Error::from).map_err(refused)?,
            Vec::new(),
        )
    }

    #[getter]
    fn name(&self) -> &str {
        &self.session.input.name
    }

    fn with_policies(&self, py: Python<'_>, more: Vec<Py<PyAny>>) -> PyResult<Self> {
        let policies = self.policies.iter().map(|policy| policy.clone_ref(py)).chain(more).collect();
        let scenario = Self { policies, ..self.clone() };
        Ok(Self { session: scenario.session(py, &Abort::default())?, ..scenario })
    }

    fn with_settings(
        &self,
        py: Python<'_>,
        changes: Changes,
        pricing: Pricing,
        seed: Option<String>,
        descriptions: bool,
        calibrate: Vec<PathBuf>,
    ) -> PyResult<Self> {
        self.ask(py, |mut session, progress| {
            let (mut warnings, mut references) = (self.warnings.clone(), self.references.clone());
            let infos = session.policies.infos();
            session.changes.extend(Overlay::from(changes).changes(infos, &mut |found| warnings.extend(lines(found)))?);
            session.seed = settings::read("--seed", seed, settings::whole)?.unwrap_or(session.seed);
            if let Some(prices) = pricing.read()?.prices()? {
                Arc::make_mut(&mut session.input).set_prices(prices);
            }
            if descriptions {
                Arc::make_mut(&mut session.input).disclose(&[JobLabels::DESCRIPTION]);
            }
            for path in &calibrate {
                references.push(Input::open(path, infos, &session.cancel, progress)?);
            }
            let session = if references.is_empty() { session } else { session.calibrated(&references)? };
            Ok(Self { session, policies: self.policies.clone(), references, warnings })
        })
    }

    fn run(&self, py: Python<'_>, require: Vec<String>, declines: bool, offers: Option<String>) -> PyResult<Answer> {
        self.simulate(py, |session, progress| {
            let (bounds, offers) = (bounds(&require)?, settings::offers(offers)?);
            let request = RunRequest {
                declines: if declines { Declines::All } else { Declines::None },
                slowdowns: Slowdowns::Always,
            };
            let mut result = session.run(request, progress)?;
            session.require(&mut result, &bounds)?;
            session.choose_offers(slice::from_mut(&mut result.run), offers.unwrap_or_default(), progress)?;
            Ok(Answer::new(Ran { result, declines }, lines(session.warnings(&[]))))
        })
    }

    fn compare(
        &self,
        py: Python<'_>,
        vary: Vec<String>,
        seeds: Option<String>,
        by: Option<&str>,
        offers: Option<String>,
        threads: Option<String>,
    ) -> PyResult<Answer> {
        self.ask(py, |session, progress| {
            let (session, mut warnings) = (Session { threads: settings::threads(threads)?, ..session }, Vec::new());
            let request = CompareRequest {
                grid: grid(&vary, session.policies.infos(), &mut |found| warnings.extend(lines(found)))?,
                seeds: settings::seeds(seeds)?,
                by: measure("--by", by)?,
            };
            let offers = settings::offers(offers)?.unwrap_or_default();
            let (prepared, mut rows) = (session.compare(&request)?, Vec::new());
            warnings.extend(lines(prepared.sweep.warnings()));
            let on_row = &mut |row: &Row| {
                rows.push(row.clone());
                Ok(())
            };
            let result = prepared.run(on_row, progress)?;
            Ok(Answer::new(Compared { scenario: self.clone(), request, rows, result, offers }, warnings))
        })
    }

    fn tune(&self, py: Python<'_>, search: Search, threads: Option<String>) -> PyResult<Answer> {
        self.ask(py, |session, progress| {
            let (session, mut warnings) = (Session { threads: settings::threads(threads)?, ..session }, Vec::new());
            let limit = settings::time_limit(search.time_limit)?;
            let request = Request {
                goal: measure("--goal", search.goal.as_deref())?,
                constraints: constraints(search.deadline.as_deref(), &search.require)?,
                space: grid(&search.vary, session.policies.infos(), &mut |found| warnings.extend(lines(found)))?,
                keep: search.keep,
                all_policies: search.all_policies,
                seeds: settings::seeds(search.seeds)?,
                hurry: limit.hurry.clone(),
            };
            let offers = settings::offers(search.offers)?.unwrap_or_default();
            warnings.extend(lines(session.warnings(&request.space.concat())));
            Ok(Answer::new(
                Tuned { scenario: self.clone(), result: session.tune(&request, progress)?, offers },
                warnings,
            ))
        })
    }

    fn explain(
        &self,
        py: Python<'_>,
        job: Option<String>,
        task: Option<String>,
        query: Option<String>,
        offers: Option<String>,
        threads: Option<String>,
    ) -> PyResult<Answer> {
        self.simulate(py, |session, progress| {
            if query.is_some() && (job.is_some() || task.is_some()) {
                return Err(Problem::new("a query cannot be explained with a job or a task", "give one of them").into());
            }
            let session = Session { threads: settings::threads(threads)?, ..session };
            let task = settings::read("--task", task, settings::whole)?;
            let focus = Focus { job, task, query: settings::read("--query", query, settings::whole)? };
            let (offers, mut result) = (settings::offers(offers)?, session.explain(&focus, progress)?);
            let window = offers.unwrap_or_else(|| result.offer_window());
            session.choose_offers(slice::from_mut(&mut result.run), window, progress)?;
            Ok(Answer::new(result, lines(session.warnings(&[]))))
        })
    }

    fn plan(&self, py: Python<'_>, job: Option<String>) -> PyResult<Answer> {
        self.ask(py, |session, progress| {
            let result = session.plan(&PlanRequest { job, most_jobs: None }, progress)?;
            Ok(Answer::new(result, lines(session.warnings(&[]))))
        })
    }

    fn diff(&self, py: Python<'_>, new: &Self) -> PyResult<Answer> {
        self.ask(py, |old, _| {
            if !(old.changes.is_empty() && new.session.changes.is_empty()) {
                let fix = "give the logs without settings, or use compare";
                return Err(Problem::new("a diff is of two runs as they were recorded", fix).into());
            }
            Ok(Answer::new(stagesim_session::diff([&old.input, &new.session.input])?, Vec::new()))
        })
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Search {
    goal: Option<String>,
    deadline: Option<String>,
    require: Vec<String>,
    vary: Vec<String>,
    keep: Vec<String>,
    all_policies: bool,
    time_limit: Option<String>,
    seeds: Option<String>,
    offers: Option<String>,
}
