//! Variants of a shared cluster on the same seeds, and which is best.

use std::cmp::Reverse;

use stagesim_model::Problem;
use stagesim_model::text::thousands;
use stagesim_spec::shared::{SharedChange, SharedMeasure, SharedMetric, SharedVariant};

use super::{Forecast, Forecaster, OnSharedProgress, SharedProgress};
use crate::Estimate;
use crate::stats::{Batch, Sample};

const MOST_VARIANTS: usize = 10_000;
/// Variants times seeds times applications. A comparison keeps about 100 bytes of each.
const MOST_COURSES: usize = 10_000_000;
/// About what the range of a log takes.
const RUNS_OF_A_RANGE: usize = 16;

#[derive(Clone, Debug, Default)]
pub struct SharedCompareRequest {
    /// With `grid` as well, each is crossed with it.
    pub variants: Vec<SharedVariant>,
    /// One list of alternatives for each varied key.
    pub grid: Vec<Vec<SharedChange>>,
    pub seeds: u32,
    /// By default the time to spare if there are deadlines, and else the mean application time.
    pub by: Option<SharedMeasure>,
}

#[derive(Clone, Debug)]
pub struct SharedComparison {
    pub by: SharedMeasure,
    /// Whether the request named the measure.
    pub is_by_request: bool,
    pub seeds: u32,
    /// At least one has run.
    pub variants: Vec<Tried>,
    /// The variant that changes nothing, if there is one.
    pub present: Option<usize>,
    /// The present one, or else the first that ran.
    pub baseline: usize,
    pub best: usize,
    /// The others that luck or the logs' doubts could put ahead of the best, or level with it.
    pub ties: Vec<usize>,
}

#[derive(Clone, Debug)]
pub struct Tried {
    pub label: String,
    pub changes: Vec<SharedChange>,
    pub forecast: Result<Forecast, Problem>,
}

impl SharedComparison {
    /// Each variant that ran, with its position.
    pub fn forecasts(&self) -> impl Iterator<Item = (usize, &Forecast)> {
        self.variants.iter().enumerate().filter_map(|(index, tried)| Some((index, tried.forecast.as_ref().ok()?)))
    }
}

impl Forecast {
    /// The mean over seeds, or for logs the central run's value.
    pub fn estimate(&self, measure: &SharedMeasure) -> Option<Estimate> {
        let estimate = Sample(&self.batches(measure)?).estimate()?;
        Some(Estimate { margin: estimate.margin.filter(|margin| margin.is_finite()), ..estimate })
    }

    fn batches(&self, measure: &SharedMeasure) -> Option<Vec<Batch>> {
        let members = self.members(&measure.scope).ok()?;
        let runs = self.by_seed().take(if self.spec.has_logs() { 1 } else { usize::MAX });
        Some(runs.map(|outcome| Batch::of(outcome.value(measure.metric, &members))).collect())
    }

    fn is_clearly_apart_from(&self, other: &Self, measure: &SharedMeasure) -> bool {
        let value = |forecast: &Self, outcome: &super::Outcome| {
            outcome.value(measure.metric, &forecast.members(&measure.scope).ok()?)
        };
        let Some(difference) = self.difference(other, value) else { return true };
        match self.batches(measure).zip(other.batches(measure)) {
            Some((own, theirs))
                if !self.spec.has_logs() && difference.low.is_finite() && difference.high.is_finite() =>
            {
                let (own, theirs) = (Sample(&own), Sample(&theirs));
                own.minus(theirs).is_some_and(Estimate::is_clear) || own.is_always_apart_from(theirs)
            }
            _ => difference.low > 0.0 || difference.high < 0.0,
        }
    }
}

impl Forecaster<'_> {
    pub fn compare(
        &self,
        request: &SharedCompareRequest,
        progress: OnSharedProgress,
    ) -> Result<SharedComparison, Problem> {
        let runs = if self.spec.has_logs() { RUNS_OF_A_RANGE } else { request.seeds as usize };
        let most = MOST_VARIANTS.min(MOST_COURSES / runs.saturating_mul(self.spec.applications.len()).max(1));
        let crossed = crossed(request, most)?;
        // A misspelt name is the user's mistake, and not a variant that cannot run.
        crossed.iter().try_for_each(|variant| self.spec.changed(&variant.changes).map(drop))?;

        let (mut variants, mut present, total) = (Vec::new(), None, Some(crossed.len() as u64));
        let unchanged = self.model(self.spec, self.spec.seed, None).ok();
        let work = |SharedVariant { name, changes }| {
            let spec = self.spec.changed(&changes);
            let model = spec.as_ref().ok().and_then(|spec| self.model(spec, spec.seed, None).ok());
            let forecast = spec.and_then(|spec| self.forecast_here(spec, request.seeds));
            (forecast.is_ok() && model == unchanged, Tried { label: name, changes, forecast })
        };
        self.workers.stream(crossed.into_iter(), work, |(is_present, tried)| {
            present = present.or(is_present.then_some(variants.len()));
            variants.push(tried);
            progress(SharedProgress::Runs { done: variants.len() as u64, total });
            self.check_cancelled()
        })?;
        ranked(variants, present, request)
    }
}

fn ranked(
    variants: Vec<Tried>,
    present: Option<usize>,
    request: &SharedCompareRequest,
) -> Result<SharedComparison, Problem> {
    let ran = || variants.iter().enumerate().filter_map(|(index, tried)| Some((index, tried.forecast.as_ref().ok()?)));
    let Some((first, _)) = ran().next() else {
        return Err(variants[0].forecast.clone().expect_err("no variant ran").about(&variants[0].label));
    };
    let has_deadlines = ran().any(|(_, it)| it.spec.applications.iter().any(|own| own.deadline.is_some()));
    let usual = SharedMeasure::overall(if has_deadlines { SharedMetric::Slack } else { SharedMetric::MeanTime });
    let by = request.by.clone().unwrap_or(usual);
    let sign = if by.metric.more_is_better() { -1.0 } else { 1.0 };
    let scores = ran().filter_map(|(index, forecast)| Some((index, forecast, sign * forecast.estimate(&by)?.mean)));
    // Whatever the measure, a variant that keeps every deadline beats one that does not. To leave an application out
    // always gains time to spare, and so is no win unless the measure was asked for.
    let class = |forecast: &Forecast| {
        (!forecast.is_sure(), Reverse(if request.by.is_none() { forecast.spec.applications.len() } else { 0 }))
    };
    // Of equals, the present one wins, and then the first.
    let order = |index: usize| (Some(index) != present, index);
    let scores = scores.map(|(index, forecast, score)| (index, forecast, class(forecast), score));
    let least = scores.min_by(|a, b| a.2.cmp(&b.2).then(a.3.total_cmp(&b.3)).then(order(a.0).cmp(&order(b.0))));
    let Some((best, winner, ..)) = least else {
        let lacks = ran().find_map(|(_, forecast)| forecast.measure(&by).err());
        return Err(lacks.expect("a measure without a value has a reason").about("--by"));
    };
    let ties = ran().filter(|(index, other)| {
        *index != best && class(other) == class(winner) && !winner.is_clearly_apart_from(other, &by)
    });
    let (ties, is_by_request) = (ties.map(|(index, _)| index).collect(), request.by.is_some());
    let baseline = present.unwrap_or(first);
    Ok(SharedComparison { by, is_by_request, seeds: request.seeds, variants, present, baseline, best, ties })
}

/// Every combination of a named variant and one alternative from each list.
fn crossed(request: &SharedCompareRequest, most: usize) -> Result<Vec<SharedVariant>, Problem> {
    let lists: Vec<_> = request.grid.iter().filter(|list| !list.is_empty()).collect();
    let count = lists.iter().fold(request.variants.len().max(1), |count, list| count.saturating_mul(list.len()));
    if count < 2 {
        let fix = "give at least two values, such as --vary hosts=8,12 or --vary app.NAME.at=22:00,01:00";
        return Err(Problem::new("there is nothing to compare", fix));
    }
    if count > most {
        let cause = format!("{} variants are past the limit of {}", thousands(count as u64), thousands(most as u64));
        return Err(Problem::new(cause, "vary fewer values, or use fewer seeds"));
    }
    let mut variants =
        if request.variants.is_empty() { vec![SharedVariant::default()] } else { request.variants.clone() };
    for (index, list) in lists.iter().enumerate() {
        let key = list[0].key();
        if lists[..index].iter().any(|earlier| earlier[0].key() == key) {
            return Err(Problem::new(format!("`{key}` is varied twice"), "put all of its values in one list"));
        }
        let with = |variant: &SharedVariant, change: &SharedChange| SharedVariant {
            name: format!(
                "{}{}{key}={}",
                variant.name,
                if variant.name.is_empty() { "" } else { ", " },
                change.value()
            ),
            changes: [&variant.changes[..], std::slice::from_ref(change)].concat(),
        };
        variants = variants.iter().flat_map(|variant| list.iter().map(|change| with(variant, change))).collect();
    }
    Ok(variants)
}
