//! Applications on one cluster, and the questions about them.

use std::path::PathBuf;

use pyo3::prelude::*;
use stagesim_report::{Columns, Output, Printable, SharedReport};
use stagesim_session::settings::{OnWarnings, condensed};
use stagesim_session::share::{SharedSession, SharedSource};
use stagesim_session::{Error, OnProgress};

use crate::answer::{Answer, Destination, Report};
use crate::call::{self, Abort};
use crate::policy;
use crate::settings::{self, Changes, Pricing};

#[pyclass(frozen, module = "_stagesim.native")]
pub(crate) struct SharedCluster {
    /// Each call replaces its `threads`, its policies and its `cancel`.
    session: SharedSession,
    policies: Vec<Py<PyAny>>,
    #[pyo3(get)]
    warnings: Vec<String>,
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Source {
    paths: Vec<PathBuf>,
    hosts: Option<String>,
    host_cores: Option<String>,
    host_memory: Option<String>,
    manager: Option<String>,
    capacity_scheduler: Vec<PathBuf>,
    capacities: Option<String>,
    starts: Option<String>,
    at: Vec<String>,
    queue: Vec<String>,
    user: Vec<String>,
    deadline: Vec<String>,
    after: Vec<String>,
    without: Vec<String>,
    seed: Option<String>,
}

impl SharedCluster {
    fn ask<T: Send + Sync + 'static>(
        &self,
        py: Python<'_>,
        threads: Option<String>,
        report: fn(&T) -> SharedReport<'_>,
        work: impl FnOnce(SharedSession, OnWarnings, OnProgress) -> Result<T, Error> + Send,
    ) -> PyResult<Answer> {
        let abort = Abort::default();
        let policies = policy::catalogue(py, &self.policies, &abort)?;
        call::long(py, &abort, |progress| {
            let (threads, cancel, mut warnings) = (settings::threads(threads)?, abort.cancel.clone(), Vec::new());
            let session = SharedSession { threads, policies, cancel, ..self.session.clone() };
            let result = work(session, &mut |found| warnings.extend(condensed(found)), progress)?;
            Ok(Answer::new(Shared { result, report }, warnings))
        })
    }
}

#[pymethods]
impl SharedCluster {
    #[staticmethod]
    fn open(
        py: Python<'_>,
        source: Source,
        changes: Changes,
        pricing: Pricing,
        policies: Vec<Py<PyAny>>,
    ) -> PyResult<Self> {
        let abort = Abort::default();
        let catalogue = policy::catalogue(py, &policies, &abort)?;
        call::long(py, &abort, |progress| {
            let source = SharedSource {
                paths: source.paths,
                hosts: source.hosts,
                host_cores: source.host_cores,
                host_memory: source.host_memory,
                manager: source.manager,
                capacity_scheduler: source.capacity_scheduler,
                capacities: source.capacities,
                starts: source.starts,
                at: source.at,
                queues: source.queue,
                users: source.user,
                deadlines: source.deadline,
                after: source.after,
                without: source.without,
                overlay: changes.into(),
                pricing: pricing.read()?,
                seed: settings::read("--seed", source.seed, settings::whole)?,
                skipped: None,
            };
            let mut warnings = Vec::new();
            let warn = &mut |found| warnings.extend(condensed(found));
            let session = SharedSession::open(&source, catalogue, &abort.cancel, warn, progress)?;
            Ok(Self { session, policies, warnings })
        })
    }

    #[getter]
    fn name(&self) -> &str {
        &self.session.origin.name
    }

    fn with_policies(&self, py: Python<'_>, more: Vec<Py<PyAny>>) -> Self {
        let policies = self.policies.iter().map(|policy| policy.clone_ref(py)).chain(more).collect();
        Self { session: self.session.clone(), policies, warnings: self.warnings.clone() }
    }

    fn run(&self, py: Python<'_>, require: Vec<String>, threads: Option<String>) -> PyResult<Answer> {
        self.ask(py, threads, |it| SharedReport::run(it), |session, _, progress| session.run(&require, progress))
    }

    fn explain(&self, py: Python<'_>, application: Option<&str>, threads: Option<String>) -> PyResult<Answer> {
        self.ask(
            py,
            threads,
            |it| SharedReport::explain(it),
            |session, _, progress| session.explain(application, progress),
        )
    }

    fn compare(
        &self,
        py: Python<'_>,
        vary: Vec<String>,
        seeds: Option<String>,
        by: Option<&str>,
        threads: Option<String>,
    ) -> PyResult<Answer> {
        self.ask(
            py,
            threads,
            |it| SharedReport::compare(it),
            |session, warn, progress| session.compare(&vary, settings::seeds(seeds)?, by, warn, progress),
        )
    }

    fn tune(
        &self,
        py: Python<'_>,
        goal: Option<&str>,
        require: Vec<String>,
        time_limit: Option<String>,
        seeds: Option<String>,
        threads: Option<String>,
    ) -> PyResult<Answer> {
        self.ask(
            py,
            threads,
            |it| SharedReport::tune(it),
            |session, _, progress| {
                let limit = settings::time_limit(time_limit)?;
                session.tune(goal, &require, settings::seeds(seeds)?, &limit.hurry, progress)
            },
        )
    }
}

struct Shared<T> {
    result: T,
    report: fn(&T) -> SharedReport<'_>,
}

impl<T: Send + Sync + 'static> Report for Shared<T> {
    fn print(&self, form: fn(&dyn Printable) -> String) -> String {
        form(&(self.report)(&self.result))
    }

    fn table(&self, py: Python<'_>, name: &str) -> PyResult<Option<Columns>> {
        Ok(py.detach(|| (self.report)(&self.result).table(&format!("{name}.csv"))))
    }

    fn write(&self, py: Python<'_>, to: &Destination) -> PyResult<Vec<String>> {
        call::writing(py, || (self.report)(&self.result).write(to.open(Output::for_share)?))
    }
}
