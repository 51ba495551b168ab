//! What a task loses by running away from its data: how much longer remote tasks took than their local siblings.

use stagesim_model::{Locality, Ms};

use super::preferences::Preference;
use super::stage::{Attempt, PerAttempt, PerStage, Stage, StageIndex, UsualSize};
use super::stats::Moments;

/// Standard errors by which remote tasks must be slower over all stages.
const SIGNIFICANCE: f64 = 2.0;

pub(super) struct RemotePrices {
    pub of_stage: PerStage<Ms>,
    /// Whether any stage ran tasks both ways.
    pub measured: bool,
}

/// A stage's price as a share of its local tasks' mean work.
#[derive(Clone, Copy)]
struct Estimate {
    share: f64,
    variance: f64,
}

/// `slowdown` is that of an attempt's host. `misses` are a stage's attempts that computed their cached input again.
pub(super) fn estimate<'m>(
    stages: &PerStage<Stage>,
    preferences: &PerStage<Preference>,
    work: &PerAttempt<Ms>,
    slowdown: impl Fn(&Attempt) -> f64,
    misses: impl Fn(StageIndex) -> &'m [bool],
) -> RemotePrices {
    // The work of local and of remote tasks, for the usual amount of data. Those without a preference are neither.
    let sides = |index: StageIndex| {
        let (mut sides, usual) = ([Moments::default(); 2], UsualSize::of(stages[index].successes()));
        for (position, (attempt, work)) in stages[index].attempts.iter().zip(&work[index]).enumerate() {
            let has_preference = preferences[index] != Preference::Blocks || attempt.locality != Locality::ProcessLocal;
            if attempt.succeeded() && has_preference && misses(index).get(position) != Some(&true) {
                sides[usize::from(attempt.is_remote())].add(*work as f64 / slowdown(attempt) / usual.excuse(attempt));
            }
        }
        (index, sides)
    };
    let mut prices = RemotePrices { of_stage: stages.map(|_| 0), measured: false };
    // Where the cache was evicted, a remote task computes its input again, which is no price of reading it.
    for kind in [Preference::Blocks, Preference::Cache] {
        let group: Vec<(StageIndex, [Moments; 2])> =
            stages.ids().filter(|index| preferences[*index] == kind).map(sides).collect();
        let estimates: Vec<Estimate> = group.iter().filter_map(|(_, sides)| Estimate::of(sides)).collect();
        prices.measured |= !estimates.is_empty();
        let Some((pooled, disagreement)) = pool(&estimates) else { continue };
        for (index, sides @ [local, remote]) in group {
            // A stage's own figure counts for as much as the stages are seen to differ.
            let share = Estimate::of(&sides)
                .map_or(pooled, |own| pooled + (own.share - pooled) * disagreement / (disagreement + own.variance));
            let share = share.max(0.0);
            let local_work = if local.count > 0.0 { local.mean } else { remote.mean / (1.0 + share) };
            prices.of_stage[index] = (share * local_work).round() as Ms;
        }
    }
    prices
}

impl Estimate {
    fn of([local, remote]: &[Moments; 2]) -> Option<Self> {
        // A few tasks cannot show their own spread, so the usual one among siblings counts as one more sample.
        const USUAL_SPREAD: f64 = 0.3;
        if local.count == 0.0 || remote.count == 0.0 {
            return None;
        }
        let squares = (local.squares + remote.squares) / (local.mean * local.mean) + USUAL_SPREAD * USUAL_SPREAD;
        let variance = squares / (local.count + remote.count - 1.0) * (1.0 / local.count + 1.0 / remote.count);
        Some(Self { share: remote.mean / local.mean - 1.0, variance })
    }
}

/// The common share, and the variance between stages by DerSimonian and Laird's method. `None` if it may be noise.
fn pool(estimates: &[Estimate]) -> Option<(f64, f64)> {
    let sum = |term: &dyn Fn(&Estimate) -> f64| {
        estimates.iter().map(|estimate| term(estimate) / estimate.variance).sum::<f64>()
    };
    let weight = sum(&|_| 1.0);
    let mean = sum(&|estimate| estimate.share) / weight;
    if estimates.is_empty() || mean * weight.sqrt() < SIGNIFICANCE {
        return None;
    }
    let excess = sum(&|estimate| (estimate.share - mean) * (estimate.share - mean)) - (estimates.len() - 1) as f64;
    let scale = weight - sum(&|estimate| 1.0 / estimate.variance) / weight;
    Some((mean, if estimates.len() > 1 && scale > 0.0 { (excess / scale).max(0.0) } else { 0.0 }))
}
