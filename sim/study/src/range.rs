//! Where real reruns of a log should fall, nine times in ten.
//!
//! Each source of error has a reach below and above the simulated time, as the logarithm of a factor. The sources are
//! taken to be independent, so their squares add up.

use stagesim_engine::{Catalogue, Trace};
use stagesim_model::{Change, Model, Ms, Problem, RunTimes};
use stagesim_spec::log::{LogKnowledge, Reference};
use stagesim_spec::{Doubt, Spec, resolve_leaning};

use crate::Setup;

/// Nine in ten draws of a normal distribution are within this many standard deviations.
pub(crate) const NINE_IN_TEN: f64 = 1.645;
const OTHER_SEEDS: u32 = 4;
/// How far two real runs with the same settings are apart: if tasks only wait, and if they work.
const NOISE: [f64; 2] = [0.04, 0.11];
/// How far causes that are not modelled may shift a prediction: as a part of the predicted change, and of the change in
/// the settings, since one that is predicted to do little may do more.
pub(crate) const DISTANCE: [f64; 2] = [0.08, 0.05];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Range {
    pub busy: [Ms; 2],
    pub makespan: [Ms; 2],
    /// What luck alone does to the busy time.
    pub luck: [Ms; 2],
    pub widest: Uncertainty,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Uncertainty {
    /// Real runs differ, even with the same settings.
    Noise,
    /// Which executor gets which task.
    Luck,
    Estimate(Doubt),
    /// The question is far from the log.
    Distance,
    /// The plain replay is off.
    Replay,
}

impl Uncertainty {
    /// Its name in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Noise => "noise",
            Self::Luck => "luck",
            Self::Distance => "distance",
            Self::Replay => "replay",
            Self::Estimate(Doubt::TaskOverhead) => "task_overhead",
            Self::Estimate(Doubt::WarmUp) => "warm_up",
            Self::Estimate(Doubt::HostCores) => "host_cores",
            Self::Estimate(Doubt::Network) => "network",
            Self::Estimate(Doubt::CacheSize) => "cache_size",
            Self::Estimate(Doubt::TaskMemory) => "task_memory",
            Self::Estimate(Doubt::SpillRate) => "spill_rate",
            Self::Estimate(Doubt::Growth) => "growth",
            Self::Estimate(Doubt::RemoteRead) => "remote_read",
            Self::Estimate(Doubt::Stragglers) => "stragglers",
        }
    }
}

/// When the jobs of a run that count were submitted, and when they ended.
pub fn run_times(model: &Model, trace: &Trace) -> RunTimes {
    let counted = trace.jobs.iter().filter(|job| !model.workload.jobs[job.spec].endless);
    RunTimes::of(counted.map(|job| (job.submit, job.finish)))
}

/// The range of `run`, which is the setup's run with `more` settings. `replayed` is its run with none at all.
/// `None` unless the spec comes from an event log.
pub fn range(
    setup: &Setup,
    more: &[Change],
    run: (&Model, RunTimes),
    replayed: RunTimes,
) -> Result<Option<Range>, Problem> {
    let (Some(log), (model, times)) = (&setup.spec.log, run) else { return Ok(None) };
    let settings = [setup.changes, more].concat();
    let from = |busy: Ms, base: Ms| libm::log(busy.max(1) as f64 / base.max(1) as f64);
    // A run that cannot finish has no time to take part.
    let other = |seed: u64, lean| -> Result<Option<f64>, Problem> {
        let other = resolve_leaning(setup.spec, &settings, seed, setup.policies.infos(), lean).ok();
        let other = other.filter(|other| other != model);
        let busy = other.and_then(|other| Some(run_times(&other, &setup.simulate(&other).ok()?).busy));
        setup.cancel.map_or(Ok(()), crate::Cancel::check)?;
        Ok(busy.map(|busy| from(busy, times.busy)))
    };

    let mut draws = vec![0.0];
    for index in 1..=OTHER_SEEDS {
        draws.extend(other(setup.nth_seed(index), None)?);
    }
    let mean = draws.iter().sum::<f64>() / draws.len() as f64;
    let variance =
        draws.iter().map(|draw| (draw - mean) * (draw - mean)).sum::<f64>() / (draws.len() - 1).max(1) as f64;
    let luck = [NINE_IN_TEN * variance.sqrt() - mean, NINE_IN_TEN * variance.sqrt() + mean].map(|reach| reach.max(0.0));

    let recorded = log.recording.figures().busy;
    let miss = towards(from(recorded, replayed.busy));
    let moved = setup.spec.position(model, &settings).iter().map(|axis| axis * axis).sum::<f64>().sqrt();
    let mut sources = vec![
        (Uncertainty::Noise, [noise(log); 2]),
        (Uncertainty::Luck, luck),
        (Uncertainty::Distance, [DISTANCE[0] * from(times.busy, replayed.busy).abs() + DISTANCE[1] * moved.sqrt(); 2]),
        // As far as luck explains it, it is counted already.
        (Uncertainty::Replay, [0, 1].map(|side| (miss[side] * miss[side] - luck[side] * luck[side]).max(0.0).sqrt())),
    ];
    for lean in setup.spec.leans(&settings) {
        let shift = other(setup.seed, Some(lean))?.unwrap_or(0.0);
        sources.push((
            Uncertainty::Estimate(lean.doubt),
            if lean.doubt.is_even() { [shift.abs(); 2] } else { towards(shift) },
        ));
    }

    // Other logs of the program have checked the model, but tell nothing of the next run's luck and noise.
    let left = setup.spec.correction(model, &settings).map_or(1.0, |correction| correction.left);
    // Where a cache stops fitting is a cliff, of which only a run right beside it tells.
    let is_settled = |source: &Uncertainty| match source {
        Uncertainty::Luck => false,
        Uncertainty::Estimate(Doubt::CacheSize) => left < 0.4,
        _ => true,
    };
    for (source, reach) in sources.iter_mut().filter(|(source, _)| is_settled(source)) {
        // Half of the noise's variance is the log's own, and half the rerun's.
        let kept = if *source == Uncertainty::Noise { ((1.0 + left * left) / 2.0).sqrt() } else { left };
        *reach = reach.map(|side| side * kept);
    }

    let reach = [0, 1].map(|side| sources.iter().map(|(_, reach)| reach[side] * reach[side]).sum::<f64>().sqrt());
    let around =
        |[below, above]: [f64; 2]| [-below, above].map(|reach| (times.busy as f64 * libm::exp(reach)).round() as Ms);
    let width = |(_, [below, above]): &(Uncertainty, [f64; 2])| below + above;
    let widest =
        sources.iter().max_by(|a, b| width(a).total_cmp(&width(b))).map_or(Uncertainty::Noise, |(source, _)| *source);
    // The driver's time between jobs is as recorded.
    let makespan = around(reach).map(|busy| busy.saturating_add(times.makespan - times.busy));
    Ok(Some(Range { busy: around(reach), makespan, luck: around(luck), widest }))
}

/// How far off the setup's log is about `other`, another run of its program.
pub fn reference(setup: &Setup, other: &Spec) -> Result<Reference, Problem> {
    let mut settings = setup.spec.settings_of(other)?;
    // What is known of the hosts holds for every run.
    settings.extend(
        setup.changes.iter().filter(|change| matches!(change, Change::HostCores(_) | Change::Pools { .. })).cloned(),
    );
    let model = Setup { changes: &settings, ..*setup }.model()?;
    let real = other.log.as_ref().map_or(0, |log| log.recording.figures().busy);
    let predicted = run_times(&model, &setup.simulate(&model)?).busy;
    Ok(Reference {
        position: setup.spec.position(&model, &settings),
        error: libm::log(real.max(1) as f64 / predicted.max(1) as f64),
    })
}

/// A reach on the side of this shift alone.
fn towards(shift: f64) -> [f64; 2] {
    [(-shift).max(0.0), shift.max(0.0)]
}

/// Tasks that spend half of their time on a CPU, or do not tell, are taken to work.
pub(crate) fn noise(log: &LogKnowledge) -> f64 {
    let stages = &log.estimates.stages;
    let working: f64 = stages
        .iter()
        .map(|stage| stage.recorded.compute as f64 * stage.cpu.map_or(1.0, |cpu| (2.0 * cpu).min(1.0)))
        .sum();
    let all: f64 = stages.iter().map(|stage| stage.recorded.compute as f64).sum();
    NOISE[0] + (NOISE[1] - NOISE[0]) * working / all.max(1.0)
}
