//! A search for savings that is quick enough for a folder of logs: few candidates, held to the rules of [`tune`](super::tune).
//!
//! It keeps milder candidates beside the cheapest, and takes all from one ladder of sizes. Recurring runs of one
//! application then have candidates in common, and advice for all of them needs no further simulation.

use stagesim_model::{Change, Metric, Ms, Problem, RunTimes};
use stagesim_spec::Spec;

use super::caution::Caution;
use super::conditions::Choice;
use super::lab::Lab;
use super::size::Size;
use super::space::{INSTANCE_TYPE, Space};
use super::trial::{Aim, SAVING, Trial};
use super::{Paste, Request};
use crate::range::{range, run_times};
use crate::workers::Workers;
use crate::{Setup, rounded, settings};

/// A candidate is picked on one seed, and confirmed on so many others: of a usual run, and of a large one.
const FRESH_SEEDS: [u32; 2] = [5, 3];
const LARGE_RUN: u64 = 50_000;
/// Jobs that come on a timer can all get slower and leave the makespan as it is, and nobody is there to set a bound.
const MOST_MEAN_JOB: f64 = 1.1;
/// Of the sizes that will do, this many of the smallest are kept, and above them the powers of two.
const SMALLEST_KEPT: usize = 2;

/// Settings that make one run cheaper, even at the dear end of their range.
#[derive(Clone, Debug, PartialEq)]
pub struct Saving {
    /// The change in words, with Spark's keys.
    pub words: String,
    pub paste: Paste,
    /// What has to be true of the real cluster.
    pub conditions: Vec<String>,
    /// As factors on the present run: the low end of the range, the prediction and the high end.
    pub cost: [f64; 3],
    pub app_time: [f64; 3],
    pub mean_job: f64,
}

/// `setup` is a log with prices and no changes, and `replayed` its run.
pub fn shortlist(setup: &Setup, replayed: RunTimes) -> Result<Vec<Saving>, Problem> {
    let model = setup.model()?;
    let aim = Aim::new(None, Vec::new(), Vec::new(), Vec::new(), &model);
    let workers = Workers::new(setup.threads)?;
    let mut lab = Lab { setup, aim: &aim, model: &model, workers, progress: &mut |_| {}, runs: 0 };
    let first = lab.bases(0..1)?;
    let current = lab.try_current(&first)?;
    let request = Request { keep: vec![INSTANCE_TYPE.into()], ..Request::default() };
    let space = Space::new(setup, &model, &request, Size::new(setup, &model, &current), true)?;
    let picked = pick(&mut lab, &space, &first, &current);
    if picked.is_empty() {
        return Ok(Vec::new());
    }

    let seeds = FRESH_SEEDS[usize::from(settings::task_estimate(&model) >= LARGE_RUN)];
    let bases = lab.bases(1..1 + seeds)?;
    let before = lab.try_current(&bases)?;
    let mut caution = Caution::new(setup, &before, SAVING)?;
    let mut savings = Vec::new();
    for after in lab.try_all(&bases, &picked).into_iter().flatten().filter(|after| after.is_worth_it(&before, SAVING)) {
        let mean_job = mean_job(&after, &before);
        if mean_job > MOST_MEAN_JOB || !caution.is_safe(&after, &lab.workers)? {
            continue;
        }
        let tuned = setup.advised(&first[0], &after.changes)?;
        let for_spark = setup.spec.for_spark(&after.changes);
        let times = run_times(&tuned, &setup.simulate(&tuned)?);
        let Some(reach) = range(setup, &for_spark, (&tuned, times), replayed)? else { continue };
        let (cost, app_time) = factors(&after, &before, [reach.busy[0], times.busy, reach.busy[1]]);
        if cost[2] >= 1.0 || !setup.spec.refusals(&tuned).is_empty() {
            continue;
        }
        let choice = Choice {
            setup,
            space: &space,
            model: &model,
            tuned: &tuned,
            current: &current,
            best: &after,
            before: &before,
            replayed: None,
        };
        savings.push(Saving {
            words: settings::in_spark_terms(setup, &model, &after.changes),
            paste: Paste::new(setup, &first[0], &for_spark, &tuned)?,
            conditions: choice.conditions(),
            cost,
            app_time,
            mean_job,
        });
    }
    Ok(savings)
}

/// For each way to allocate executors that beats the plainer ways, the sizes that will do on the first seed.
fn pick<'a>(lab: &mut Lab<'a>, space: &Space, first: &[Spec], current: &Trial<'a>) -> Vec<Vec<Change>> {
    // The axis of sizes comes last, after that of allocation if the master has one.
    let (now, ways) = (space.size.now, (space.axes.len() > 1).then_some(0));
    let changes = |way: usize, size: u32| {
        let mut position = space.start();
        ways.into_iter().for_each(|axis| position[axis] = way);
        *position.last_mut().expect("the size is the last axis") = size as usize - 1;
        space.changes(&position)
    };
    let mut cost_if_it_does = |changes: &[Change]| {
        let trial = lab.try_one(first, changes).ok().filter(|trial| trial.score(current).is_feasible());
        trial.filter(|trial| mean_job(trial, current) <= MOST_MEAN_JOB).map(|trial| trial.cost())
    };
    let (mut picked, mut to_beat) = (Vec::new(), current.cost());
    for way in 0..ways.map_or(1, |axis| space.axes[axis].choices.len()) {
        if way > 0 {
            match cost_if_it_does(&changes(way, now)).filter(|cost| *cost < to_beat * (1.0 - SAVING)) {
                Some(cost) => to_beat = cost,
                None => continue,
            }
            picked.push(changes(way, now));
        }
        let sizes = ladder(now);
        // Most applications can spare nothing, which the size next to their own shows at once.
        let mut will_do = |size: &u32| cost_if_it_does(&changes(way, *size)).is_some();
        let Some((_, smaller)) = sizes.split_last().filter(|(next, _)| will_do(next)) else { continue };
        let enough = sizes[smaller.partition_point(|size| !will_do(size))..].iter().enumerate();
        let kept = enough.filter(|(rank, size)| *rank < SMALLEST_KEPT || size.is_power_of_two());
        picked.extend(kept.map(|(_, size)| changes(way, *size)));
    }
    picked
}

/// The sizes below `now`, four to each doubling: 1 to 8, 10, 12, 14, 16, 20, 24 and so on.
fn ladder(now: u32) -> Vec<u32> {
    let rungs = std::iter::successors(Some(1u32), |size| Some(size + (1 << size.ilog2().saturating_sub(2))));
    rungs.take_while(|size| *size < now).collect()
}

/// The best that the present settings do, so that a cluster made anew is no merit of the new ones.
fn least(after: &Trial, before: &Trial, metric: Metric) -> f64 {
    after.rivals(before).map(|rival| rival.mean(metric)).fold(f64::MAX, f64::min).max(f64::EPSILON)
}

fn mean_job(after: &Trial, before: &Trial) -> f64 {
    rounded(after.mean(Metric::MeanJob) / least(after, before, Metric::MeanJob))
}

/// The factors on cost and time, from the range of the busy time. Jobs that run longer may hold every executor.
fn factors(after: &Trial, before: &Trial, busy: [Ms; 3]) -> ([f64; 3], [f64; 3]) {
    const MS_PER_HOUR: f64 = 3_600_000.0;
    let time = after.mean(Metric::AppTime).max(1.0);
    let at_full_size = after.mean(Metric::AppCoreHours) * MS_PER_HOUR / after.total_cores.max(1) as f64;
    let around = |metric: Metric, span: f64| {
        let factor = after.mean(metric) / least(after, before, metric);
        busy.map(|end| rounded(factor * (1.0 + (end as f64 - busy[1] as f64) / span).max(0.0)))
    };
    (around(Metric::Cost, at_full_size.clamp(1.0, time)), around(Metric::AppTime, time))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_ladder_is_the_same_whatever_size_it_ends_at() {
        assert_eq!(super::ladder(33), [1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 16, 20, 24, 28, 32]);
        assert_eq!(super::ladder(11), super::ladder(33)[..9]);
    }
}
