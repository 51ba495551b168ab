//! A simulation under way, and a finished one.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use stagesim_engine::{Options, Trace};
use stagesim_model::Measure;
use stagesim_report::{Format, Output, PlotFormat, RunReport};
use stagesim_study::{Metrics, Slowdowns};

use crate::{Error, Job, Scenario, Task, records};

/// A simulation that is taken one event at a time.
///
/// ```
/// # use stagesim::{Policies, Scenario};
/// # let text = r#"
/// #     version = 1
/// #     cluster = { executors = 1, cores = 4 }
/// #     rdds = [{ name = "input", partitions = 10, cost = "2s" }]
/// #     jobs = [{ name = "count", rdd = "input" }]
/// # "#;
/// # let scenario = Scenario::parse(text, &Policies::default())?;
/// // Ten tasks of 2 s on four cores.
/// let mut simulation = scenario.start()?;
/// while simulation.tasks().len() < 9 && simulation.step()? {}
/// assert_eq!(simulation.now_ms(), 4000);
/// assert_eq!(simulation.tasks().filter(|task| task.finish_ms.is_none()).count(), 4);
/// assert_eq!(simulation.finish()?.tasks().len(), 10);
/// # Ok::<(), stagesim::Error>(())
/// ```
pub struct Simulation<'a> {
    scenario: &'a Scenario,
    engine: stagesim_engine::Simulation,
}

impl<'a> Simulation<'a> {
    pub(crate) fn new(scenario: &'a Scenario) -> Result<Self, Error> {
        let engine =
            stagesim_engine::Simulation::new(scenario.model.clone(), &scenario.session.policies, Options::default());
        Ok(Self { scenario, engine: engine.map_err(Error::new)? })
    }

    /// Handles the next event and all that follows from it at once. False when the run is over.
    pub fn step(&mut self) -> Result<bool, Error> {
        self.engine.step().map_err(Error::new)
    }

    /// The time of the last event.
    pub fn now_ms(&self) -> u64 {
        self.engine.now()
    }

    /// The attempts launched so far, by id.
    pub fn tasks(&self) -> impl ExactSizeIterator<Item = Task<'_>> {
        records::tasks(self.engine.trace())
    }

    /// The jobs submitted so far, by id.
    pub fn jobs(&self) -> impl ExactSizeIterator<Item = Job<'_>> {
        records::jobs(&self.scenario.model, self.engine.trace(), |job| self.engine.has_ended(job))
    }

    /// Takes the remaining steps.
    pub fn finish(self) -> Result<Run, Error> {
        Ok(Run { scenario: self.scenario.clone(), trace: self.engine.finish().map_err(Error::new)?.into() })
    }
}

impl fmt::Debug for Simulation<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Simulation").field("of", self.scenario).field("now_ms", &self.now_ms()).finish_non_exhaustive()
    }
}

/// What happened in one simulation.
#[derive(Clone)]
pub struct Run {
    scenario: Scenario,
    trace: Arc<Trace>,
}

impl Run {
    /// Every task attempt, by id.
    pub fn tasks(&self) -> impl ExactSizeIterator<Item = Task<'_>> {
        records::tasks(&self.trace)
    }

    /// Every job, by id.
    pub fn jobs(&self) -> impl ExactSizeIterator<Item = Job<'_>> {
        records::jobs(&self.scenario.model, &self.trace, |_| true)
    }

    /// A figure by the name that expectations use: `makespan`, `core_hours`, `pool.NAME.p95`, `job.NAME.max` and so on.
    /// Times are milliseconds. `None` if no job is in its scope.
    pub fn metric(&self, name: &str) -> Result<Option<f64>, Error> {
        let (measure, model) = (Measure::parse(name).map_err(Error::new)?, &self.scenario.model);
        let metrics = Metrics::new(
            model,
            &self.trace,
            &self.scenario.session.policies,
            Slowdowns::for_metrics([measure.metric].into_iter()),
        );
        Ok(metrics.value(model, &measure))
    }

    /// Writes the CSV files, plots and page of `stagesim run --out FOLDER`.
    pub fn write_report(&self, folder: impl AsRef<Path>) -> Result<(), Error> {
        self.write(folder.as_ref(), true)
    }

    /// The same, but leaves out `events.jsonl`, the largest file, as `--no-events` does.
    pub fn write_report_without_events(&self, folder: impl AsRef<Path>) -> Result<(), Error> {
        self.write(folder.as_ref(), false)
    }

    fn write(&self, folder: &Path, with_events: bool) -> Result<(), Error> {
        let Scenario { session, model, .. } = &self.scenario;
        let output = Output::for_run(folder, Format::All(PlotFormat::Svg), with_events, false).map_err(Error::new)?;
        let result = session.measure(model.clone(), self.trace.clone(), Slowdowns::Always, &mut |_| {});
        RunReport::new(&result.map_err(Error::new)?).write(output).map(drop).map_err(Error::new)
    }
}

impl fmt::Debug for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Run")
            .field("of", &self.scenario)
            .field("tasks", &self.trace.tasks.len())
            .finish_non_exhaustive()
    }
}
