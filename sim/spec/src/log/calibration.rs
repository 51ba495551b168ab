//! Other logs of one program, as checks on what this one predicts.
//!
//! Each other run is predicted from this log, and the error is kept with the run's place among the settings. Errors are
//! taken to drift as a random walk does, so a question near one of those runs takes over most of its error, and a
//! question halfway to it takes half.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use stagesim_model::{Change, Key, Model, Problem};

use super::Partitioning;
use crate::{Spec, peak};

/// The variance between the logarithms of real runs' times with the same settings.
const NOISE: f64 = 0.06 * 0.06;
/// What the variance of a prediction's error grows by with each unit of distance.
const DRIFT: f64 = 0.15 * 0.15;
pub const MOST_REFERENCES: usize = 32;

/// Where a run's settings lie: the logarithms of its cores, its cores for each executor, its memory for each core, its
/// tasks for each unit of input and its input, each over the log's own.
pub type Position = [f64; 5];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Reference {
    pub position: Position,
    /// The logarithm of its real busy time over the predicted one.
    pub error: f64,
}

/// What the other logs say of one question.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Correction {
    /// It multiplies the tasks' times.
    pub factor: f64,
    /// The share of the prediction's uncertainty that is left.
    pub left: f64,
}

pub(crate) fn correction(references: &[Reference], question: Position) -> Correction {
    let distance = |a: Position, b: Position| a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum::<f64>().sqrt();
    // Every error also holds the noise of this log itself.
    let shared = |a, b| DRIFT * (distance(a, [0.0; 5]) + distance(b, [0.0; 5]) - distance(a, b)) / 2.0 + NOISE;
    let places = || references.iter().map(|reference| reference.position);
    // The question comes last. Each reference in turn is taken as known, and the rest are updated by it.
    let mut covariance: Vec<Vec<f64>> =
        places().chain([question]).map(|a| places().chain([question]).map(|b| shared(a, b)).collect()).collect();
    let mut expected = vec![0.0; references.len() + 1];
    for (known, reference) in references.iter().enumerate() {
        let (row, surprise) = (covariance[known].clone(), reference.error - expected[known]);
        for (other, with_known) in row.iter().enumerate() {
            let weight = with_known / (row[known] + NOISE);
            expected[other] += weight * surprise;
            covariance[other].iter_mut().zip(&row).for_each(|(entry, through)| *entry -= weight * through);
        }
    }
    let last = references.len();
    Correction {
        factor: libm::exp(expected[last]),
        left: (covariance[last][last] / shared(question, question)).max(0.0).sqrt(),
    }
}

impl Spec {
    /// The place of `model`, which is this spec resolved with `settings`.
    pub fn position(&self, model: &Model, settings: &[Change]) -> Position {
        let scale = settings.iter().rev().find_map(Change::scale).unwrap_or(1.0);
        let heap = self.log.as_ref().and_then(|log| log.estimates.heap(&self.model.conf)).map_or(1, |heap| heap.total);
        let of = |model: &Model, scale: f64| {
            let executors = peak(model.cluster.executors.iter());
            let cores = executors.iter().map(|executor| f64::from(executor.cores)).sum::<f64>();
            let each = cores / executors.len() as f64;
            let is_changed =
                model.conf.optional_bytes(Key::ExecutorMemory) != self.model.conf.optional_bytes(Key::ExecutorMemory);
            let memory = model.conf.optional_bytes(Key::ExecutorMemory).filter(|_| is_changed).unwrap_or(heap);
            [cores, each, memory as f64 / each, model.workload.task_estimate() as f64 / scale, scale]
        };
        let (own, asked) = (of(&self.model, 1.0), of(model, scale));
        std::array::from_fn(|axis| libm::log(asked[axis] / own[axis]))
    }

    /// What other logs of the program say of `model`, which is this spec resolved with `settings`.
    pub fn correction(&self, model: &Model, settings: &[Change]) -> Option<Correction> {
        let references =
            &self.log.as_ref().filter(|log| !log.references.is_empty() && !settings.is_empty())?.references;
        Some(correction(references, self.position(model, settings)))
    }

    /// The settings that ask this log for the run in `other`.
    pub fn settings_of(&self, other: &Self) -> Result<Vec<Change>, Problem> {
        const SAME_INPUT: f64 = 0.02;
        let Some((log, other_log)) = self.log.as_ref().zip(other.log.as_ref()) else {
            return Err(Problem::new("only an event log can calibrate an event log", "give logs of the same program"));
        };
        let call_sites =
            |spec: &Self| BTreeSet::from_iter(spec.model.workload.jobs.iter().map(|job| job.template().to_owned()));
        let (own, theirs) = (call_sites(self), call_sites(other));
        let names = [log, other_log].map(|log| &log.recording.application.name);
        if 2 * own.intersection(&theirs).count() < own.union(&theirs).count()
            && (names[0] != names[1] || names[0].is_empty())
        {
            return Err(Problem::new(
                "it has another name and its jobs come from other call sites, so it is another program",
                "give logs of the same program",
            ));
        }
        let executors = peak(other.model.cluster.executors.iter());
        let cores = executors.iter().map(|executor| executor.cores).max().unwrap_or(1);
        let mut settings = vec![Change::Cores(cores)];
        let is_dynamic = other_log.recording.application.dynamic;
        settings.extend((!is_dynamic).then_some(Change::Executors(executors.len() as u32)));
        for key in Key::ALL
            .iter()
            .filter(|key| !matches!(key, Key::ExecutorCores | Key::ExecutorInstances | Key::MaxCores | Key::Master))
        {
            let value = if *key == Key::Dynamic { Some(is_dynamic.to_string()) } else { other.model.conf.text(*key) };
            let own = if *key == Key::Dynamic {
                Some(log.recording.application.dynamic.to_string())
            } else {
                self.model.conf.text(*key)
            };
            settings.extend(
                value
                    .filter(|value| Some(value) != own.as_ref())
                    .map(|value| Change::Conf { key: key.name().into(), value }),
            );
        }
        let scale = other.input_records() / self.input_records();
        settings.extend((scale.is_normal() && (scale - 1.0).abs() > SAME_INPUT).then_some(Change::Scale(scale)));
        Ok(settings)
    }

    fn input_records(&self) -> f64 {
        let stages = self.log.iter().flat_map(|log| &log.estimates.stages);
        let scans =
            stages.filter(|stage| matches!(stage.partitioning, Partitioning::Blocks | Partitioning::Files { .. }));
        let rdds = scans.map(|stage| &self.model.workload.rdds[stage.rdds[2]]);
        rdds.flat_map(|rdd| (0..rdd.partitions).map(|partition| rdd.records.at(partition) as f64)).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(cores: f64) -> Position {
        [cores, 0.0, 0.0, 0.0, 0.0]
    }

    #[test]
    fn an_error_carries_over_to_questions_on_the_way_to_it_and_not_to_the_other_side() {
        let references = [Reference { position: at(2.0), error: 0.4 }];
        let [opposite, halfway, there] = [-2.0, 1.0, 2.0].map(|cores| correction(&references, at(cores)));
        // The weights are 0.0036, 0.0261 and 0.0486, over 0.0522.
        let shifts = [opposite, halfway, there].map(|found| (libm::log(found.factor) * 1e3).round());
        assert_eq!(shifts, [28.0, 200.0, 372.0]);
        assert!(there.left < 0.3 && opposite.left > 0.99);
    }

    #[test]
    fn runs_with_the_same_settings_are_averaged_with_the_log() {
        let references = [0.1, 0.2].map(|error| Reference { position: at(0.0), error });
        assert!((libm::log(correction(&references, at(1.0)).factor) - 0.1).abs() < 1e-9);
    }
}
