//! Runs candidates on a set of seeds.

use std::ops::Range;

use stagesim_engine::Catalogue;
use stagesim_model::{Change, Model, Problem};
use stagesim_spec::{Spec, resolve_leaning};

use super::resources;
use super::trial::{Aim, Trial};
use crate::jobs::{job_name, why_failed};
use crate::metrics::peak;
use crate::stats::Batch;
use crate::workers::Workers;
use crate::{Cancel, Metrics, Setup, Slowdowns, settings};

/// Runs trials, and counts the runs.
pub(super) struct Lab<'a> {
    pub(super) setup: &'a Setup<'a>,
    pub(super) aim: &'a Aim,
    /// The input as it stands, on the first seed.
    pub(super) model: &'a Model,
    pub(super) workers: Workers,
    pub(super) progress: &'a mut dyn FnMut(u64),
    pub(super) runs: u64,
}

impl<'a> Lab<'a> {
    /// The spec, drawn for these seeds of the setup.
    pub(super) fn bases(&self, seeds: Range<u32>) -> Result<Vec<Spec>, Problem> {
        let setup = self.setup;
        self.workers
            .map(&seeds.collect::<Vec<_>>(), |seed| setup.spec.drawn(setup.nth_seed(*seed)))
            .into_iter()
            .collect()
    }

    /// Each candidate on each base, in the keys that Spark obeys. One that cannot run on some seed gets the reason.
    /// Larger executors get no more physical cores than a host is known to have.
    pub(super) fn try_all(&mut self, bases: &[Spec], candidates: &[Vec<Change>]) -> Vec<Result<Trial<'a>, Problem>> {
        self.try_until(bases, candidates, &Cancel::default())
    }

    /// The same, but once `hurry` is set, those that have not run get an error.
    pub(super) fn try_until(
        &mut self,
        bases: &[Spec],
        candidates: &[Vec<Change>],
        hurry: &Cancel,
    ) -> Vec<Result<Trial<'a>, Problem>> {
        let (setup, own) = (self.setup, self.model);
        self.try_models(bases, candidates, |base, changes| {
            hurry.check()?;
            let model = setup.advised(base, changes)?;
            setup.check_obeyed(own, &model)?;
            let Some(lean) = resources::unproven_cores(setup, own, &model) else { return Ok((model, false)) };
            let settings = setup.spec.for_spark(&[setup.changes, changes].concat());
            Ok((resolve_leaning(base, &settings, base.seed(), setup.policies.infos(), Some(lean))?, true))
        })
    }

    /// The runs that `run` would give.
    pub(super) fn try_one(&mut self, bases: &[Spec], changes: &[Change]) -> Result<Trial<'a>, Problem> {
        let (setup, own) = (self.setup, self.model);
        let model_of = |base: &Spec, changes: &[Change]| {
            let model = setup.advised(base, changes)?;
            setup.check_obeyed(own, &model).map(|()| (model, false))
        };
        self.try_models(bases, &[changes.to_vec()], model_of).remove(0)
    }

    /// The input as it stands.
    pub(super) fn try_current(&mut self, bases: &[Spec]) -> Result<Trial<'a>, Problem> {
        let (setup, current) = (self.setup, self.try_one(bases, &[])?);
        let remade = Vec::from_iter(settings::remade(setup, self.model, current.executors));
        let control = self.try_models(bases, &remade, |base, changes| Ok((setup.vary(base, changes)?, false))).pop();
        Ok(Trial { control: control.and_then(Result::ok).map(Box::new), is_remade: false, ..current })
    }

    /// `model_of` also tells whether the model has unproven cores.
    fn try_models(
        &mut self,
        bases: &[Spec],
        candidates: &[Vec<Change>],
        model_of: impl Fn(&Spec, &[Change]) -> Result<(Model, bool), Problem> + Sync,
    ) -> Vec<Result<Trial<'a>, Problem>> {
        let (setup, aim, own) = (self.setup, self.aim, self.model);
        let slowdowns = Slowdowns::for_metrics(aim.measures.iter().map(|measure| measure.metric));
        let run = |candidate: usize, base: &Spec| -> Result<Trial<'a>, Problem> {
            let changes = &candidates[candidate];
            let (model, has_unproven_cores) = model_of(base, changes)?;
            let trace = setup.simulate(&model)?;
            let metrics = Metrics::new(&model, &trace, setup.policies, slowdowns);
            // One that succeeded in the log tells more than one that fails in any case.
            let failed = trace.jobs.ids().filter(|id| metrics.jobs[*id].failed);
            let failed = failed
                .min_by_key(|id| model.recorded_job(trace.jobs[*id].spec).is_some_and(|job| job.failure.is_some()));
            let is_novel = |change: &&Change| !settings::is_current(own, change, setup.policies.infos());
            Ok(Trial {
                aim,
                changes: changes.clone(),
                executors: peak(&trace, |_| 1) as u32,
                total_cores: peak(&trace, |executor| executor.cores),
                busy_cores: metrics.overall.work.busy_core_ms / metrics.overall.makespan.max(1) as f64,
                failure: failed.and_then(|id| {
                    Some(format!("job {} fails: {}", job_name(&model, &trace, id), why_failed(&model, &trace, id)?))
                }),
                memory_risk: model.memory_risk().map(|risk| risk.cause),
                memory: resources::heap(setup, &model).map(|heap| heap.saturating_mul(peak(&trace, |_| 1))),
                has_unproven_cores,
                novelty: changes.iter().filter(is_novel).count(),
                is_remade: !changes.is_empty()
                    && (model.cluster != own.cluster || model.is_dynamic() != own.is_dynamic()),
                control: None,
                values: aim.measures.iter().map(|measure| vec![Batch::of(metrics.value(&model, measure))]).collect(),
            })
        };
        let mut trials: Vec<Result<Trial, Problem>> = Vec::new();
        let runs = (0..candidates.len()).flat_map(|candidate| bases.iter().map(move |base| (candidate, base)));
        let work = |(candidate, base)| (candidate, run(candidate, base));
        let streamed = self.workers.stream(runs, work, |(candidate, outcome)| {
            self.runs += u64::from(outcome.is_ok());
            let earlier = trials.drain(candidate..).next();
            trials.push(match earlier {
                Some(earlier) => earlier.and_then(|trial| Ok(trial.followed_by(outcome?))),
                None => outcome,
            });
            (self.progress)(self.runs);
            Ok(())
        });
        streamed.expect("taking a result cannot fail");
        trials
    }
}
