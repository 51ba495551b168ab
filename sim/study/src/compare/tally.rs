//! What is kept of a variant's runs: a fixed number of sums, however many seeds there are.

use std::collections::BTreeMap;

use stagesim_model::{ByLevel, Metric, Model, Ms, Problem};

use super::Summary;
use crate::stats::{Batch, Sample};
use crate::{Figures, LEVELS, Metrics, settings};

/// A variant's metrics for one seed, reduced on the worker's thread.
pub(super) struct Outcome {
    /// All jobs, then each pool of the sweep. `None` for a pool without jobs.
    pub(super) figures: Vec<Option<Figures>>,
    /// The measure that was asked for, if one was.
    pub(super) score: Option<f64>,
    /// In the order of `figures`, or empty.
    pub(super) job_times: Vec<Histogram>,
    pub(super) not_in_spark: Vec<String>,
    pub(super) memory_risk: Option<Problem>,
    /// One for each of the sweep's measures of users.
    pub(super) users: Vec<Option<f64>>,
}

impl Outcome {
    pub(super) fn new(
        model: &Model,
        metrics: &Metrics,
        pools: &[String],
        score: Option<f64>,
        histograms: bool,
    ) -> Self {
        let by_pool = pools.iter().map(|pool| metrics.pools.get(pool).cloned());
        let mut job_times = vec![Histogram::default(); if histograms { pools.len() + 1 } else { 0 }];
        for job in metrics.jobs.iter().filter(|job| histograms && !job.unfinished) {
            job_times[0].add(job.duration(), 1);
            if let Ok(pool) = pools.binary_search_by_key(&model.workload.jobs[job.spec].pool(), String::as_str) {
                job_times[pool + 1].add(job.duration(), 1);
            }
        }
        let figures = [Some(metrics.overall.clone())].into_iter().chain(by_pool).collect();
        Self {
            figures,
            score,
            job_times,
            memory_risk: model.memory_risk(),
            users: Vec::new(),
            not_in_spark: settings::modes_not_in_spark(model),
        }
    }
}

/// Counts and the largest value in buckets of about 2%.
#[derive(Clone, Debug, Default)]
pub(super) struct Histogram(BTreeMap<Ms, (Ms, u64)>);

impl Histogram {
    const SIGNIFICANT_BITS: u32 = 6;

    fn add(&mut self, ms: Ms, count: u64) {
        let dropped = (Ms::BITS - ms.leading_zeros()).saturating_sub(Self::SIGNIFICANT_BITS);
        let (largest, total) = self.0.entry(ms >> dropped << dropped).or_default();
        (*largest, *total) = (ms.max(*largest), *total + count);
    }

    fn cumulative(&self) -> Vec<(Ms, f64)> {
        let (total, mut below) = (self.0.values().map(|(_, count)| count).sum::<u64>() as f64, 0);
        let points = self.0.values().map(|(largest, count)| {
            below += count;
            (*largest, below as f64 / total)
        });
        points.collect()
    }
}

/// Where the figures lie in a tally: the score, the locality mix, then the metrics of each scope.
const SCORE: usize = 0;
const FIRST_LEVEL: usize = 1;
const FIRST_METRIC: usize = FIRST_LEVEL + LEVELS.len();

pub(super) struct Tally {
    batches: usize,
    sums: Vec<Batch>,
    users: Vec<Vec<Batch>>,
    job_times: Vec<Histogram>,
    pub(super) problem: Option<Problem>,
    pub(super) memory_risk: Option<Problem>,
    pub(super) not_in_spark: Vec<String>,
}

impl Tally {
    /// How many sums each batch takes. Scope 0 is all jobs, and the pools follow.
    pub(super) fn width(scopes: usize) -> usize {
        FIRST_METRIC + scopes * Metric::ALL.len()
    }

    pub(super) fn new(scopes: usize, batches: usize) -> Self {
        let sums = vec![Batch::default(); Self::width(scopes) * batches];
        Self {
            batches,
            sums,
            users: Vec::new(),
            job_times: Vec::new(),
            problem: None,
            memory_risk: None,
            not_in_spark: Vec::new(),
        }
    }

    /// Scopes beyond those that it was made for are dropped.
    pub(super) fn add(&mut self, seed_index: u32, outcome: Outcome) {
        let mix = LEVELS.map(|(level, _)| outcome.figures[0].as_ref().and_then(|all| all.work.share_at(level)));
        let metrics =
            outcome.figures.iter().flat_map(|figures| Metric::ALL.map(|metric| figures.as_ref()?.value(metric)));
        for (batches, value) in
            self.sums.chunks_mut(self.batches).zip([outcome.score].into_iter().chain(mix).chain(metrics))
        {
            batches[seed_index as usize % self.batches].add(value);
        }
        self.users.resize(outcome.users.len(), vec![Batch::default(); self.batches]);
        for (batches, value) in self.users.iter_mut().zip(outcome.users) {
            batches[seed_index as usize % self.batches].add(value);
        }
        self.job_times.resize_with(outcome.job_times.len(), Histogram::default);
        for (all, one) in self.job_times.iter_mut().zip(outcome.job_times) {
            one.0.into_values().for_each(|(ms, count)| all.add(ms, count));
        }
        self.not_in_spark = outcome.not_in_spark;
        self.memory_risk = self.memory_risk.take().or(outcome.memory_risk);
    }

    fn slot(&self, index: usize) -> Sample<'_> {
        Sample(&self.sums[index * self.batches..][..self.batches])
    }

    pub(super) fn score(&self) -> Sample<'_> {
        self.slot(SCORE)
    }

    pub(super) fn metric(&self, scope: usize, metric: Metric) -> Sample<'_> {
        self.slot(Self::width(scope) + metric as usize)
    }

    pub(super) fn users(&self) -> impl Iterator<Item = Sample<'_>> {
        self.users.iter().map(|batches| Sample(batches))
    }

    pub(super) fn locality(&self) -> ByLevel<f64> {
        let [process_local, node_local, rack_local, any] =
            std::array::from_fn(|level| self.slot(FIRST_LEVEL + level).mean().unwrap_or(0.0));
        ByLevel { process_local, node_local, rack_local, any }
    }

    pub(super) fn summary(&self, scope: usize) -> Summary {
        Summary {
            estimates: Metric::ALL.map(|metric| self.metric(scope, metric).estimate()).into(),
            job_times: self.job_times.get(scope).map_or(Vec::new(), Histogram::cumulative),
        }
    }
}
