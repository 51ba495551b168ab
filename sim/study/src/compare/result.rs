//! What a comparison finds.

use std::collections::BTreeMap;

use stagesim_model::{ByLevel, Measure, Metric, Ms, Problem};

use crate::{Estimate, Loss, Outlook, Verdict};

/// One run of a sweep: a line of `compare.csv`, less the columns that [`Sweep::key_values`](super::Sweep) gives.
#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    pub variant: usize,
    pub seed: u64,
    /// One for each of [`Sweep::columns`](super::Sweep), or why the variant cannot run.
    pub cells: Result<Vec<Option<f64>>, Problem>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Comparison {
    pub verdict: Verdict,
    /// What the variants are ranked by.
    pub by: Measure,
    pub seeds: u32,
    /// In the order of the sweep: the last axis changes fastest.
    pub variants: Vec<VariantSummary>,
    /// The named variants, if any, then one axis for each key of the grid.
    pub axes: Vec<Axis>,
    /// The variants that ran, best first. Those with a memory risk are left out, unless all have one.
    pub ranking: Vec<usize>,
    /// Whether the lead of the first over some other is within the doubt of a log's estimates.
    pub is_lead_in_doubt: bool,
    /// For a log, where real runs of the first of them should fall.
    pub outlook: Option<Outlook>,
    /// The variant that the others are held against: the input's own settings if they are among them, else the first.
    pub baseline: usize,
    /// The present settings unless they are the best, or else the nearest variant that the best beats.
    pub rival: Option<usize>,
    /// What the best does worse than that.
    pub losses: Vec<Loss>,
    /// The median and p95 query time of each of a server's busiest users.
    pub user_measures: Vec<Measure>,
}

impl Comparison {
    /// The first of the ranking, unless it is likely to run out of memory.
    pub fn best(&self) -> Option<usize> {
        self.ranking.first().copied().filter(|best| self.variants[*best].memory_risk.is_none())
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Axis {
    /// A varied key, or `variant` for the named variants.
    pub key: String,
    pub values: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct VariantSummary {
    /// Short, for tables and legends: `FAIR`, `executors=4, locality.wait=0`.
    pub label: String,
    /// Its place on each axis.
    pub position: Vec<usize>,
    /// Why it could not run, on the first seed where it could not.
    pub problem: Option<Problem>,
    /// Why its executors are likely to run out of memory.
    pub memory_risk: Option<Problem>,
    /// The policies that it uses and Spark lacks.
    pub not_in_spark: Vec<String>,
    /// The measure that it is ranked by.
    pub score: Option<Estimate>,
    /// That measure against the baseline's, seed by seed: -0.1 is a tenth less.
    pub change: Option<Estimate>,
    /// Whether its score is the winner's, or within the noise of it or the doubt of a log's estimates.
    pub ties_with_best: bool,
    pub overall: Summary,
    /// Empty when there is one pool, and in a very large sweep.
    pub pools: BTreeMap<String, Summary>,
    /// The mean share of attempts at each level.
    pub locality: ByLevel<f64>,
    /// One for each of [`Comparison::user_measures`], if it ran.
    pub users: Vec<Option<Estimate>>,
}

/// The metrics of some jobs over all seeds.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Summary {
    pub(super) estimates: Vec<Option<Estimate>>,
    /// Job times of all seeds, rising, each with the share of jobs that took no longer.
    /// At most a few hundred points, and none in a sweep of over 64 variants.
    pub job_times: Vec<(Ms, f64)>,
}

impl Summary {
    pub fn estimate(&self, metric: Metric) -> Option<Estimate> {
        *self.estimates.get(metric as usize)?
    }
}
