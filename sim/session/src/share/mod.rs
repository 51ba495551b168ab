//! Many applications on one cluster, and the questions that they raise: what happens, why, what if, and what will do.

mod files;
mod settings;
mod source;

use std::sync::Arc;

pub use files::is_shared;
pub use source::SharedSource;
use stagesim_engine::{Catalogue, Policies};
use stagesim_input::{changed_properties, edited_scheduler_file};
use stagesim_model::Problem;
use stagesim_model::shared::{AppId, Manager};
use stagesim_spec::shared::{SharedBound, SharedMeasure, SharedSpec};
use stagesim_study::share::{
    CheckedBound, Detail, Forecast, Forecaster, LogFit, OnSharedProgress, Remedy, SharedCompareRequest,
    SharedComparison, SharedGoal, SharedProgress, SharedRun, SharedTuning, Sharing, Standing, waited_for,
};

use crate::settings::OnWarnings;
use crate::{Cancel, Error, OnProgress, Progress};

/// What `compare` and `tune` take of scenarios, unless they say otherwise.
const SEEDS: u32 = 5;
const MOST_SEEDS: u32 = 1000;

/// It is cheap to clone.
#[derive(Clone, Debug)]
pub struct SharedSession {
    /// With every flag laid over it.
    pub spec: Arc<SharedSpec>,
    pub origin: SharedOrigin,
    pub policies: Policies,
    /// `None` uses every core. It changes no result.
    pub threads: Option<usize>,
    pub cancel: Cancel,
}

/// The inputs that a result is about.
#[derive(Clone, Debug, Default)]
pub struct SharedOrigin {
    /// Of the files, without their folders.
    pub name: String,
    /// The files of a folder that could not be read, and so take no cores.
    pub left_out: Vec<String>,
    /// Whether applications are submitted when their logs began.
    pub has_recorded_starts: bool,
    /// Whether times of day are those of the logs' own clocks, in UTC.
    pub is_utc: bool,
    /// Of each log. They are known once a question has been asked.
    pub fits: Vec<LogFit>,
}

#[derive(Debug)]
pub struct ShareResult {
    pub origin: SharedOrigin,
    pub run: SharedRun,
    pub forecast: Forecast,
    pub bounds: Vec<CheckedBound>,
}

#[derive(Debug)]
pub struct SharedExplainResult {
    pub share: ShareResult,
    /// The application that is explained, the one whose end let it be submitted, and so on.
    pub chain: Vec<AppId>,
    pub remedies: Vec<Remedy>,
}

#[derive(Debug)]
pub struct SharedCompareResult {
    pub origin: SharedOrigin,
    pub comparison: SharedComparison,
    /// The runs of the baseline and of the best, unless that is the same, each with its variant's position.
    pub shown: Vec<(usize, SharedRun)>,
    /// The scenario's expectations, of the scenario as it stands.
    pub bounds: Vec<CheckedBound>,
}

#[derive(Debug)]
pub struct SharedTuneResult {
    pub origin: SharedOrigin,
    pub tuning: SharedTuning,
    /// Under the present settings, and under the chosen ones.
    pub runs: [SharedRun; 2],
    /// The user's `capacity-scheduler.xml` with the chosen shares.
    pub scheduler_file: Option<String>,
    /// Only the properties of that file that change.
    pub scheduler_properties: Option<String>,
}

impl SharedSession {
    /// Reads every file of the source, and lays its settings over them.
    pub fn open(
        source: &SharedSource,
        policies: Policies,
        cancel: &Cancel,
        warn: OnWarnings,
        progress: OnProgress,
    ) -> Result<Self, Error> {
        let opened = source.read(&mut files::Reader { policies: policies.infos(), cancel, warn, progress });
        cancel.check().map_err(|_| Error::Cancelled)?;
        let (spec, origin) = opened?;
        Ok(Self { spec: spec.into(), origin, policies, threads: None, cancel: cancel.clone() })
    }

    /// Simulates once, and checks the scenario's expectations and these bounds.
    pub fn run(&self, require: &[String], progress: OnProgress) -> Result<ShareResult, Error> {
        let bounds = self.bounds(require)?;
        self.answer(progress, |forecaster, origin, progress| self.share(forecaster, origin, &bounds, progress))
    }

    /// Says who held what an application waited for, and simulates what might help. Of several applications with this
    /// name, or of all, it takes the one that misses its deadline by most, or else the one that others delay most.
    pub fn explain(&self, application: Option<&str>, progress: OnProgress) -> Result<SharedExplainResult, Error> {
        let all = || Ok((0..self.spec.applications.len()).collect());
        let candidates: Vec<usize> = application.map_or_else(all, |name| self.spec.find(name))?;
        self.answer(progress, |forecaster, origin, progress| {
            let share = self.share(forecaster, origin, &[], progress)?;
            let trouble = |index: &usize| {
                let (own, course) =
                    (&share.run.applications[AppId(*index as u32)], share.forecast.central.applications[*index]);
                let standing = share.forecast.standing(*index).filter(|standing| *standing != Standing::Met);
                let late = standing.and(course.slack).map_or(0, |slack| -slack as i64);
                let delay = share.run.delay(AppId(*index as u32));
                (own.finish.is_none(), own.submit.is_some(), standing, late, delay, std::cmp::Reverse(*index))
            };
            let chosen = candidates.iter().copied().max_by_key(trouble).expect("there is an application");
            let remedies = forecaster.remedies(&share.run, chosen, progress)?;
            Ok(SharedExplainResult { chain: waited_for(&share.run, AppId(chosen as u32)), share, remedies })
        })
    }

    /// Each of `vary` is `KEY=A,B,...`. What is left out is taken from the scenario.
    pub fn compare(
        &self,
        vary: &[String],
        seeds: Option<u32>,
        by: Option<&str>,
        warn: OnWarnings,
        progress: OnProgress,
    ) -> Result<SharedCompareResult, Error> {
        let (asked, grid) = (&self.spec.question, settings::grid(vary, self.policies.infos(), warn)?);
        warn(settings::idle_keys(&self.spec, grid.iter().flatten()));
        let (variants, grid) =
            if vary.is_empty() { (asked.variants.clone(), asked.grid.clone()) } else { (Vec::new(), grid) };
        let by = by.map(SharedMeasure::parse).transpose().map_err(|problem| problem.about("--by"))?;
        let request = SharedCompareRequest { variants, grid, seeds: self.seeds(seeds)?, by: by.or(asked.by.clone()) };
        self.answer(progress, |forecaster, origin, progress| {
            let comparison = forecaster.compare(&request, progress)?;
            let mut shown = Vec::new();
            for (index, forecast) in comparison.forecasts() {
                if [comparison.baseline, comparison.best].contains(&index) {
                    shown.push((index, forecaster.run(&forecast.spec, Detail::FULL, progress)?));
                }
            }
            shown.sort_by_key(|(index, _)| *index == comparison.best);
            let bounds = match &asked.expectations[..] {
                [] => Vec::new(),
                expected => self.share(forecaster, origin.clone(), expected, progress)?.bounds,
            };
            Ok(SharedCompareResult { origin, comparison, shown, bounds })
        })
    }

    /// `goal` is `hosts` or `queues`. Every deadline must be met, and so must the expectations and these bounds.
    /// Once `hurry` is set, the search ends with the best that it has.
    pub fn tune(
        &self,
        goal: Option<&str>,
        require: &[String],
        seeds: Option<u32>,
        hurry: &Cancel,
        progress: OnProgress,
    ) -> Result<SharedTuneResult, Error> {
        let goal = goal.map(SharedGoal::parse).transpose()?.unwrap_or_default();
        let (bounds, seeds) = (self.bounds(require)?, self.seeds(seeds)?);
        self.answer(progress, |forecaster, origin, progress| {
            let tuning = forecaster.tune(goal, &bounds, seeds, hurry, progress)?;
            let mut run = |forecast: &Forecast| forecaster.run(&forecast.spec, Detail::FULL, progress);
            let runs = [run(&tuning.present)?, run(&tuning.chosen)?];
            let queues = match (&self.spec.cluster.manager, &tuning.chosen.spec.cluster.manager) {
                (Manager::Yarn(from), Manager::Yarn(to)) if tuning.holds && from != to => Some((from, to)),
                _ => None,
            };
            let scheduler_properties = queues.map(|(from, to)| changed_properties(from, to));
            let file = self.spec.scheduler_file.as_ref().zip(queues);
            let scheduler_file = file.and_then(|(file, (_, to))| edited_scheduler_file(file, to));
            Ok(SharedTuneResult { origin, tuning, runs, scheduler_file, scheduler_properties })
        })
    }

    fn share(
        &self,
        forecaster: &Forecaster,
        origin: SharedOrigin,
        bounds: &[SharedBound],
        progress: OnSharedProgress,
    ) -> Result<ShareResult, Problem> {
        let run = forecaster.run(&self.spec, Detail::FULL, progress)?;
        let forecast = forecaster.forecast(SharedSpec::clone(&self.spec), &run, 1, progress)?;
        Ok(ShareResult { origin, run, bounds: forecast.check(bounds)?, forecast })
    }

    fn bounds(&self, require: &[String]) -> Result<Vec<SharedBound>, Problem> {
        let parse = |text: &String| SharedBound::parse(text, self.spec.clock).map_err(|it| it.about("--require"));
        self.spec.question.expectations.iter().cloned().map(Ok).chain(require.iter().map(parse)).collect()
    }

    fn seeds(&self, asked: Option<u32>) -> Result<u32, Problem> {
        if asked.is_some() && self.spec.has_logs() {
            return Err(Problem::new(
                "--seeds is for scenarios",
                "leave it out: with logs, the likely range already covers other seeds",
            ));
        }
        match asked.or(self.spec.question.seeds).unwrap_or(SEEDS) {
            seeds @ 1..=MOST_SEEDS => Ok(seeds),
            seeds => Err(Problem::new(format!("{seeds} seeds are out of range"), format!("use 1 to {MOST_SEEDS}"))),
        }
    }

    fn answer<T>(
        &self,
        progress: OnProgress,
        work: impl FnOnce(&Forecaster, SharedOrigin, OnSharedProgress) -> Result<T, Problem>,
    ) -> Result<T, Error> {
        progress(Progress::Preparing);
        let progress = &mut |step| match step {
            SharedProgress::Tasks(tasks) => progress(Progress::Simulating { tasks }),
            SharedProgress::Runs { done, total } => progress(Progress::Runs { done, total }),
        };
        let sharing = Sharing { policies: &self.policies, threads: self.threads, cancel: Some(&self.cancel) };
        let outcome = Forecaster::new(&self.spec, sharing, progress).and_then(|forecaster| {
            work(&forecaster, SharedOrigin { fits: forecaster.fits.clone(), ..self.origin.clone() }, progress)
        });
        if self.cancel.is_cancelled() { Err(Error::Cancelled) } else { Ok(outcome?) }
    }
}
