//! Makes the runs of a forecast: other seeds for scenarios, and for logs also slower tasks and doubted estimates.

use stagesim_engine::Catalogue;
use stagesim_model::shared::SharedModel;
use stagesim_model::{Change, Ms, Problem};
use stagesim_spec::shared::SharedSpec;
use stagesim_spec::{Lean, resolve_shared};

use super::forecast::Departure;
use super::{Detail, Forecast, Outcome, SharedRun, Sharing};
use crate::outlook::replayed;
use crate::range::{DISTANCE, noise};
use crate::workers::Workers;
use crate::{Cancel, Setup};

/// With logs, the seeds beside the central one that tell what luck does.
const OTHER_SEEDS: u32 = 3;
/// What no solo log shows of a shared cluster, such as JVMs that start side by side, as the logarithm of a factor.
/// Neighbours only ever slow an application down. It is about the worst error in tests/event_logs/overlaps.
const NEIGHBOURS: f64 = 0.16;
/// Applications can run slow or fast together, or one can gain what its neighbour loses.
const PACES: [[bool; 2]; 4] = [[true, true], [false, false], [true, false], [false, true]];

/// How far a study has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SharedProgress {
    /// Of the one run that is shown in full.
    Tasks(u64),
    Runs {
        done: u64,
        total: Option<u64>,
    },
}

pub type OnSharedProgress<'a> = &'a mut dyn FnMut(SharedProgress);

/// An event log beside its plain replay, by the time in which some job is running.
#[derive(Clone, Debug, PartialEq)]
pub struct LogFit {
    /// The first application that it stands for.
    pub application: String,
    pub recorded: Ms,
    pub replayed: Ms,
    /// The address of the log's knowledge, which the arrivals of a template share.
    log: usize,
}

/// What every study of a shared cluster starts from.
pub struct Forecaster<'a> {
    pub spec: &'a SharedSpec,
    pub fits: Vec<LogFit>,
    pub(super) sharing: Sharing<'a>,
    pub(super) workers: Workers,
}

impl<'a> Forecaster<'a> {
    /// Replays each log once.
    pub fn new(spec: &'a SharedSpec, sharing: Sharing<'a>, progress: OnSharedProgress) -> Result<Self, Problem> {
        let (workers, Sharing { policies, threads, cancel }) = (Workers::new(sharing.threads)?, sharing);
        let mut seen = std::collections::BTreeSet::new();
        let logs =
            spec.applications.iter().filter_map(|application| Some((application, application.spec.log.as_ref()?)));
        let logs: Vec<_> = logs.filter(|(_, log)| seen.insert(address(log))).collect();
        let (total, mut fits) = (Some(logs.len() as u64), Vec::new());
        workers.stream(
            logs.into_iter(),
            |(application, log)| {
                let setup = Setup { spec: &application.spec, policies, changes: &[], seed: spec.seed, threads, cancel };
                let replayed = replayed(&setup).map_err(|problem| problem.about(&application.name))?.busy;
                let recorded = log.recording.figures().busy;
                Ok(LogFit { application: application.name.clone(), recorded, replayed, log: address(log) })
            },
            |fit: Result<LogFit, Problem>| {
                fits.push(fit?);
                progress(SharedProgress::Runs { done: fits.len() as u64, total });
                Ok(())
            },
        )?;
        Ok(Self { spec, fits, sharing, workers })
    }

    /// The one run that a report shows.
    pub fn run(&self, spec: &SharedSpec, detail: Detail, progress: OnSharedProgress) -> Result<SharedRun, Problem> {
        self.sharing
            .run(self.model(spec, spec.seed, None)?, detail, &mut |tasks, _| progress(SharedProgress::Tasks(tasks)))
    }

    pub(super) fn quick_run(&self, spec: &SharedSpec) -> Result<SharedRun, Problem> {
        self.run(spec, Detail::CHEAP, &mut |_| {})
    }

    /// Around `run`, which is the spec's. Scenarios alone are run on `seeds` seeds in all.
    pub fn forecast(
        &self,
        spec: SharedSpec,
        run: &SharedRun,
        seeds: u32,
        progress: OnSharedProgress,
    ) -> Result<Forecast, Problem> {
        let (bare, mut others) = (Self::bare(spec, run), Vec::new());
        let departures = departures(&bare.spec, seeds);
        let (mut done, total) = (0, Some(departures.len() as u64));
        self.workers.stream(
            departures.into_iter(),
            |departure| self.departed(&bare, &run.model, departure),
            |other| {
                done += 1;
                progress(SharedProgress::Runs { done, total });
                other.map(|other| others.extend(other))
            },
        )?;
        Ok(Forecast { others, ..bare })
    }

    /// The same on the caller's thread, for a study that spreads whole forecasts over cores.
    pub(super) fn forecast_here(&self, spec: SharedSpec, seeds: u32) -> Result<Forecast, Problem> {
        let run = self.quick_run(&spec)?;
        let bare = Self::bare(spec, &run);
        let others = departures(&bare.spec, seeds).into_iter().map(|it| self.departed(&bare, &run.model, it));
        Ok(Forecast { others: others.filter_map(Result::transpose).collect::<Result<_, _>>()?, ..bare })
    }

    /// The central run alone, with no range.
    pub(super) fn bare(spec: SharedSpec, run: &SharedRun) -> Forecast {
        let queues = run.applications.iter().map(|application| application.queue.clone()).collect();
        Forecast { central: Outcome::of(&spec, run), is_prediction: spec.has_logs(), spec, queues, others: Vec::new() }
    }

    pub(super) fn check_cancelled(&self) -> Result<(), Problem> {
        self.sharing.cancel.map_or(Ok(()), Cancel::check)
    }

    pub(super) fn model(&self, spec: &SharedSpec, seed: u64, lean: Option<Lean>) -> Result<SharedModel, Problem> {
        resolve_shared(spec, seed, self.sharing.policies.infos(), lean)
    }

    /// `None` for a lean that changes nothing.
    fn departed(
        &self,
        bare: &Forecast,
        central: &SharedModel,
        departure: Departure,
    ) -> Result<Option<(Departure, Outcome)>, Problem> {
        let spec = &bare.spec;
        let model = match departure {
            Departure::Seed(offset) => self.model(spec, spec.seed.wrapping_add(offset.into()), None)?,
            Departure::Pace(are_slow) => self.paced(bare, are_slow)?,
            Departure::Lean(lean) => match self.model(spec, spec.seed, Some(lean)) {
                Ok(model) if model != *central => model,
                _ => return Ok(None),
            },
        };
        let run = self.sharing.run(model, Detail::CHEAP, &mut |_, _| {})?;
        Ok(Some((departure, Outcome::of(spec, &run))))
    }

    /// Each log at one end of how fast a real rerun of it may be: its tasks, its driver and its JVMs' start.
    fn paced(&self, bare: &Forecast, are_slow: [bool; 2]) -> Result<SharedModel, Problem> {
        let mut spec = bare.spec.clone();
        let logs = spec.applications.iter_mut().zip(&bare.central.applications).filter(|(it, _)| it.spec.log.is_some());
        let fits: std::collections::BTreeMap<_, _> = self.fits.iter().map(|fit| (fit.log, fit)).collect();
        for ((application, course), is_slow) in logs.zip(are_slow.into_iter().cycle()) {
            let Some(log) = &application.spec.log else { continue };
            let from = |time: f64, base: Ms| libm::log(time.max(1.0) / base.max(1) as f64);
            let (sign, fit, own) = (if is_slow { 1.0 } else { -1.0 }, fits[&address(log)], &log.recording.application);
            let recorded = own.before_jobs + log.recording.figures().makespan + own.after_jobs;
            let moved = if course.finish.is_finite() { from(course.time() - course.wait, recorded).abs() } else { 0.0 };
            let miss = (sign * from(fit.recorded as f64, fit.replayed)).max(0.0);
            let sources = [noise(log), if is_slow { NEIGHBOURS } else { 0.0 }, DISTANCE[0] * moved, miss];
            application.stretch *= libm::exp(sign * sources.iter().map(|reach| reach * reach).sum::<f64>().sqrt());
        }
        let mut model = self.model(&spec, spec.seed, None)?;
        for (application, given) in model.applications.iter_mut().zip(&spec.applications) {
            let starts = application.requests.iter_mut().flat_map(|it| [&mut it.opens, &mut it.startup]);
            for time in starts.chain([&mut application.lead, &mut application.tail]) {
                *time = (*time as f64 * given.stretch).round() as Ms;
            }
        }
        Ok(model)
    }
}

fn address<T>(shared: &std::sync::Arc<T>) -> usize {
    std::sync::Arc::as_ptr(shared).addr()
}

fn departures(spec: &SharedSpec, seeds: u32) -> Vec<Departure> {
    if !spec.has_logs() {
        return (1..seeds).map(Departure::Seed).collect();
    }
    let logs = Vec::from_iter(spec.applications.iter().filter(|application| application.spec.log.is_some()));
    let paces = PACES.into_iter().take(if logs.len() > 1 { PACES.len() } else { 2 });
    let mut departures: Vec<_> = (1..=OTHER_SEEDS).map(Departure::Seed).chain(paces.map(Departure::Pace)).collect();
    // Whatever executors a log is given here, they are not the recorded ones.
    let elsewhere = [Change::Executors(u32::MAX), Change::HostCores(1)];
    for lean in logs.iter().flat_map(|log| log.spec.leans(&[&log.settings[..], &elsewhere].concat())) {
        if !departures.contains(&Departure::Lean(lean)) {
            departures.push(Departure::Lean(lean));
        }
    }
    departures
}
