//! Runs every variant on the same seeds, and says which wins.

mod alternatives;
mod grid;
mod remarks;
mod result;
mod standings;
mod tally;
mod verdict;

use std::sync::{Arc, OnceLock};

pub use alternatives::{alternatives, listed_values};
pub(crate) use grid::{Grid, position};
pub use result::{Axis, Comparison, Row, Summary, VariantSummary};
use stagesim_model::text::counted;
use stagesim_model::{Change, Key, Measure, Metric, Model, Problem, Variant};
use stagesim_spec::Spec;
pub(crate) use standings::Shift;
use standings::Standings;
use tally::{Outcome, Tally};

use crate::metrics::user_measures;
use crate::workers::Workers;
use crate::{Figures, Paste, Setup, Slowdowns, expect, settings};

/// Limits on the size of a sweep.
const MOST_VARIANTS: usize = 100_000;
const MOST_RUNS: u64 = 10_000_000;
/// Only the pools with the most jobs get columns.
const MOST_POOLS: usize = 50;
/// Likewise the users with the most queries, in a sweep of few enough variants to show them.
const MOST_USERS: usize = 8;

/// Without a number of seeds, a sweep takes this many, or as many as keep it within this many tasks.
const USUAL_SEEDS: u64 = 10;
const USUAL_TASKS: u64 = 5_000_000;

/// Slowdown takes a second simulation of every run. A sweep of more tasks than this has it only when ranked by it.
const MOST_TASKS_WITH_SLOWDOWN: u64 = USUAL_TASKS;

/// Bounds on what is kept for the summary. The rows have everything.
const MOST_SUMS: usize = 1 << 19;
const BATCHES: std::ops::RangeInclusive<usize> = 4..=64;
const MOST_POOL_SUMMARIES: usize = 4_000;
const MOST_HISTOGRAMS: usize = 64;

pub struct Sweep<'a> {
    setup: Setup<'a>,
    grid: Grid,
    keys: Vec<String>,
    seeds: u32,
    by: Option<Measure>,
    slowdowns: Slowdowns,
    /// The spec drawn for the first seed, and its model with the setup's changes.
    first: Spec,
    current: Model,
    /// Whether the seed matters.
    random: bool,
    /// By name. Empty if all jobs share one.
    pools: Vec<String>,
    user_measures: Vec<Measure>,
    warnings: Vec<Problem>,
}

impl<'a> Sweep<'a> {
    /// Each named variant is crossed with each combination of the grid's values. Bad keys and values are refused here.
    pub fn new(
        setup: Setup<'a>,
        named: &[Variant],
        grid: &[Vec<Change>],
        seeds: Option<u32>,
        by: Option<Measure>,
    ) -> Result<Self, Problem> {
        let grid = Grid::new(named, grid)?;
        if grid.choices().is_empty() {
            let fix = "give --vary KEY=A,B, such as --vary spark.scheduler.mode=FIFO,FAIR";
            return Err(Problem::new("there is nothing to compare", fix));
        }
        check_size(grid.len(), seeds.unwrap_or(1))?;
        let first = setup.spec.drawn(setup.seed)?;
        // The setup's changes may make sense only together with a variant's.
        let current = setup.vary(&first, &[]).or_else(|_| setup.vary(&first, &grid.changes(0)))?;
        grid.check(&setup, &current)?;
        let mut warnings = setup.warnings(&Vec::from_iter(grid.all_changes().cloned()));
        // The type of host changes nothing but the cost.
        let varies_hosts = grid.all_changes().any(|change| matches!(change, Change::InstanceType(_)));
        let by = by.or(varies_hosts.then(|| Measure::overall(Metric::Cost)));
        // A pool may exist only under the rules of some variant.
        let rules = grid.all_changes().filter(|change| matches!(change, Change::PoolRules { .. }));
        let ruled = |rules| setup.vary(&first, std::slice::from_ref(rules)).ok();
        if !rules.filter_map(ruled).any(|model| expect::check_scopes(&model, by.clone()).is_ok()) {
            expect::check_scopes(&current, by.clone())?;
        }
        let random = settings::is_random(&setup, &first, &current, grid.all_changes())?;
        let tasks_per_seed = (grid.len() as u64 * settings::task_estimate(&current)).max(1);
        let affordable = USUAL_TASKS / tasks_per_seed;
        // Two seeds give too wide a margin to be worth their time.
        let seeds = seeds.unwrap_or(if random && affordable >= 3 { affordable.min(USUAL_SEEDS) as u32 } else { 1 });
        let slowdowns = match tasks_per_seed.saturating_mul(seeds.into()) {
            ..=MOST_TASKS_WITH_SLOWDOWN => Slowdowns::Always,
            _ => Slowdowns::for_metrics(by.iter().map(|by| by.metric)),
        };
        if slowdowns == Slowdowns::Never {
            let cause = "slowdown and fairness are left out, since they would double the time of so large a comparison";
            warnings.push(Problem::new(cause, "to get them, add --by slowdown"));
        }
        let (keys, pools) = (grid.keys(), settings::busiest_pools(&current, MOST_POOLS));
        let user_measures = user_measures(&current, if grid.len() <= MOST_HISTOGRAMS { MOST_USERS } else { 0 });
        Ok(Self { setup, grid, keys, seeds, by, slowdowns, first, current, random, pools, user_measures, warnings })
    }

    /// Settings that Spark would refuse or ignore, and metrics that are left out.
    pub fn warnings(&self) -> &[Problem] {
        &self.warnings
    }

    pub fn runs(&self) -> u64 {
        self.grid.len() as u64 * u64::from(self.seeds)
    }

    /// The columns that name a variant: `variant` if some are named, then each varied key.
    pub fn keys(&self) -> Vec<String> {
        self.keys.clone()
    }

    pub fn key_values(&self, variant: usize) -> Vec<String> {
        self.grid.key_values(&self.keys, variant)
    }

    pub fn changes(&self, variant: usize) -> Vec<Change> {
        self.grid.changes(variant)
    }

    /// The variant's model for the first seed.
    pub fn model(&self, variant: usize) -> Result<Model, Problem> {
        self.setup.vary(&self.first, &self.changes(variant))
    }

    /// What to give Spark for the variant, over the input as it stands.
    pub fn paste(&self, variant: usize) -> Result<Paste, Problem> {
        let changes = self.changes(variant);
        let for_spark = self.setup.spec.for_spark(&[self.setup.changes, &changes].concat());
        Paste::new(&self.setup, &self.first, &for_spark, &self.setup.advised(&self.first, &changes)?)
    }

    /// Checks the variants that a page is to open with. They count from 0, in the order of the sweep.
    pub fn check_shown(&self, variants: &[usize]) -> Result<(), Problem> {
        if let Some(variant) = variants.iter().find(|variant| **variant >= self.grid.len()) {
            let fix = format!("use a number from 0 to {}, as in the page's table of variants", self.grid.len() - 1);
            return Err(Problem::new(format!("there is no variant {variant}"), fix).about("--show"));
        }
        if variants.len() > 2 {
            return Err(Problem::new("--show takes one or two variants", "choose the others in the page"));
        }
        Ok(())
    }

    /// The names of a row's cells: those of all jobs, then `pool.NAME.COLUMN` for each pool, then the application's.
    pub fn columns(&self) -> Vec<String> {
        let by_pool =
            self.pools.iter().flat_map(|pool| Figures::columns().map(move |name| format!("pool.{pool}.{name}")));
        Figures::columns()
            .map(String::from)
            .chain(by_pool)
            .chain(Metric::OF_APPLICATION.map(|metric| metric.column().into()))
            .collect()
    }

    /// Gives `on_row` all variants of the first seed, then those of the next. An error from it ends the sweep.
    pub fn run(&self, mut on_row: impl FnMut(&Row) -> Result<(), Problem>) -> Result<Comparison, Problem> {
        let variants = self.grid.len();
        let kept_pools = if variants * self.pools.len() <= MOST_POOL_SUMMARIES { &self.pools[..] } else { &[] };
        let affordable = MOST_SUMS / (variants * Tally::width(kept_pools.len() + 1));
        let batches = affordable.clamp(*BATCHES.start(), *BATCHES.end()).min(self.seeds as usize);
        let mut tallies: Vec<Tally> = (0..variants).map(|_| Tally::new(kept_pools.len() + 1, batches)).collect();
        let mut natural = None;

        let runs = (0..self.seeds).flat_map(|index| {
            let base = Arc::new(if index == 0 { Ok(self.first.clone()).into() } else { OnceLock::new() });
            (0..variants).map(move |variant| (index, variant, Arc::clone(&base)))
        });
        let work = |(index, variant, base): (u32, usize, Arc<OnceLock<Result<Spec, Problem>>>)| {
            let base = base.get_or_init(|| self.setup.spec.drawn(self.setup.nth_seed(index)));
            (index, variant, base.as_ref().map_err(Clone::clone).and_then(|base| self.run_one(base, variant)))
        };
        let workers = Workers::new(self.setup.threads)?;
        workers.stream(runs, work, |(index, variant, outcome)| {
            let cells = outcome.as_ref().map(|(outcome, _)| cells(outcome)).map_err(Clone::clone);
            on_row(&Row { variant, seed: self.setup.nth_seed(index), cells })?;
            match outcome {
                Ok((outcome, metric)) => {
                    natural.get_or_insert(metric);
                    tallies[variant].add(index, outcome);
                }
                Err(problem) => _ = tallies[variant].problem.get_or_insert(problem),
            }
            Ok(())
        })?;
        let mut standings = Standings::new(self, &tallies, kept_pools, natural.unwrap_or(Metric::Makespan))?;
        standings.weigh_doubt(&workers);
        Ok(standings.comparison(verdict::verdict(&standings), standings.outlook()?))
    }

    /// Also gives the metric that best tells such runs apart.
    fn run_one(&self, base: &Spec, variant: usize) -> Result<(Outcome, Metric), Problem> {
        let (model, metrics) = self.setup.measure(base, &self.grid.changes(variant), self.slowdowns)?;
        self.setup.check_obeyed(&self.current, &model)?;
        let score = self.by.as_ref().and_then(|by| metrics.value(&model, by));
        // Sharing the cores another way moves time between jobs, and hardly moves the end of the last one.
        let per_job = metrics.paced_by_arrivals(&model) || (self.varies_sharing() && metrics.jobs_overlap());
        let natural = if per_job && metrics.jobs.len() > 1 { Metric::MeanJob } else { Metric::Makespan };
        let outcome = Outcome::new(&model, &metrics, &self.pools, score, self.grid.len() <= MOST_HISTOGRAMS);
        let users = self.user_measures.iter().map(|measure| metrics.value(&model, measure)).collect();
        Ok((Outcome { users, ..outcome }, natural))
    }

    fn varies_sharing(&self) -> bool {
        self.keys
            .iter()
            .any(|key| key == Key::Mode.name() || key.starts_with("pool") || key.starts_with("stagesim.policy."))
    }

    fn varies_size(&self) -> bool {
        self.keys.iter().any(|key| {
            ["executors", "cores", Key::ExecutorInstances.name(), Key::MaxCores.name(), Key::Master.name()]
                .contains(&key.as_str())
                || key.starts_with("spark.dynamicAllocation.")
        })
    }
}

fn check_size(variants: usize, seeds: u32) -> Result<(), Problem> {
    let (limit, fix) = if seeds == 0 {
        return Err(Problem::new("a comparison needs a seed", "give --seeds 1 or more"));
    } else if variants > MOST_VARIANTS {
        (counted(MOST_VARIANTS, "variant"), "vary fewer keys, or take larger steps")
    } else if variants as u64 * u64::from(seeds) > MOST_RUNS {
        (counted(MOST_RUNS, "run"), "take fewer variants or seeds")
    } else {
        return Ok(());
    };
    Err(Problem::new(format!("the comparison is past the limit of {limit}"), fix))
}

fn cells(outcome: &Outcome) -> Vec<Option<f64>> {
    let scopes = outcome.figures.iter().flat_map(|figures| {
        let present = figures.is_some();
        figures.clone().unwrap_or_default().cells().map(move |cell| cell.filter(|_| present))
    });
    scopes.chain(Metric::OF_APPLICATION.map(|metric| outcome.figures[0].as_ref()?.value(metric))).collect()
}
