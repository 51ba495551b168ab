//! How tasks shared their hosts: how many ran at once, whether cores ran out, and whether the network did.

use std::collections::{BTreeMap, BTreeSet};

use stagesim_model::{HostId, IdVec, Ms};
use stagesim_spec::log::BUSY_ALONE;

use super::stage::{Attempt, PerStage, Stage, UsualSize};
use super::stats::median;
use crate::facts::ExecutorNo;

/// The CPU time that a JVM's compiler takes over an executor's life, and the most that this is of the tasks' own.
const COMPILING: f64 = 20_000.0;
const MOST_JVM_SHARE: f64 = 0.35;
/// A task that waits for nothing but a core, and has one for less than this share of its time, is starved.
const STARVED: f64 = 0.6;
/// Readers that wait for more than this share of their time are fetching as fast as their host can.
const FETCH_BOUND: f64 = 0.15;
/// Below this many bytes a second, readers wait for each answer to come, which others on the host do not prolong.
const SLOWEST_LINK: f64 = 1e6;

pub(super) struct HostUse {
    pub cores: Option<u32>,
    /// Bytes a second.
    pub network: Option<u64>,
    pub jvm_share: f64,
    pub of_stage: PerStage<StageUse>,
}

pub(super) struct StageUse {
    pub cpu: Option<f64>,
    pub crowd: f64,
    pub network_bytes: u64,
}

pub(super) fn estimate(stages: &PerStage<Stage>, hosts: &IdVec<ExecutorNo, HostId>) -> HostUse {
    let attempts = || stages.iter().flat_map(|stage| &stage.attempts);
    let executors: BTreeSet<ExecutorNo> = attempts().map(|attempt| attempt.executor).collect();
    let cpu_time: f64 =
        attempts().map(|attempt| attempt.metrics.cpu.map_or(attempt.run_time() as f64, f64::from)).sum();
    let jvm_share = (COMPILING * executors.len() as f64 / cpu_time.max(1.0)).min(MOST_JVM_SHARE);

    let occupancy = Occupancy::of(attempts(), hosts);
    let links = stages.map(|stage| link_use(stage, hosts));
    let network = links.iter().flatten().map(|(bytes, time)| (bytes * 1e3 / time) as u64).max().map(|rate| rate.max(1));
    let of_stage = stages.iter().zip(&links).map(|(stage, link)| {
        let shared = stage.successes().map(|attempt| occupancy.beside(hosts[attempt.executor], attempt)).sum::<f64>();
        StageUse {
            cpu: cpu_share(stage),
            crowd: (shared / stage.total(|attempt| attempt.finish - attempt.launch).max(1) as f64).max(1.0),
            network_bytes: link.zip(network).map_or(0, |((_, time), rate)| (time * rate as f64 / 1e3) as u64),
        }
    });
    let of_stage: PerStage<StageUse> = of_stage.collect();
    let by_speed = || {
        let untimed = stages.iter().zip(&of_stage).filter(|(_, used)| used.cpu.is_none());
        let beside = |attempt: &Attempt| occupancy.beside(hosts[attempt.executor], attempt);
        let told = untimed
            .filter_map(|(stage, _)| Some((stage.total(Attempt::run_time), tasks_at_full_speed(stage, beside)?)));
        let (time, tasks) = told.max_by_key(|(time, _)| *time)?;
        // A small stage does not speak for the whole application.
        let all = stages.iter().map(|stage| stage.total(Attempt::run_time)).fold(0, u64::saturating_add);
        (tasks.is_finite() && time >= all / 3).then(|| (tasks * BUSY_ALONE * (1.0 + jvm_share)).round().max(1.0) as u32)
    };
    HostUse { cores: cores(stages, &of_stage, jvm_share).or_else(by_speed), network, jvm_share, of_stage }
}

/// Of the time in which its tasks neither fetched nor stood still for the collector.
fn cpu_share(stage: &Stage) -> Option<f64> {
    let is_known = !stage.logged.pipeline.runs_python && stage.successes().all(|attempt| attempt.metrics.cpu.is_some());
    let paused = stage.total(|attempt| u64::from(attempt.metrics.gc) + u64::from(attempt.metrics.fetch_wait));
    let time = stage.total(Attempt::run_time).saturating_sub(paused);
    (is_known && time > 0)
        .then(|| (stage.total(|attempt| attempt.metrics.cpu.unwrap_or(0).into()) as f64 / time as f64).min(1.0))
}

/// A stage that reads no files and writes none can only have waited for a core. If most such work did, while it kept at
/// least one core busy, the host has as many as it got.
fn cores(stages: &PerStage<Stage>, uses: &PerStage<StageUse>, jvm_share: f64) -> Option<u32> {
    const LONG_ENOUGH: Ms = 500;
    let computes_only = |stage: &Stage| {
        stage.successes().all(|attempt| attempt.metrics.input_records == 0 && !attempt.metrics.writes_output)
            && stage.total(Attempt::run_time) >= LONG_ENOUGH * Ms::from(stage.partitions)
    };
    let (mut starved, mut fed, mut loads) = (0, 0, Vec::new());
    for (stage, used) in stages.iter().zip(uses).filter(|(stage, used)| used.crowd >= 2.0 && computes_only(stage)) {
        let (Some(cpu), time) = (used.cpu, stage.total(Attempt::run_time)) else { continue };
        let load = cpu * used.crowd * (1.0 + jvm_share);
        if cpu < STARVED && load >= 1.0 {
            starved = time.saturating_add(starved);
            loads.push(load);
        } else {
            fed = time.saturating_add(fed);
        }
    }
    let load = median(loads).filter(|_| starved > fed)?;
    // No stage can have used more cores than there are.
    Some(uses.iter().filter_map(|used| Some(used.cpu? * used.crowd)).fold(load, f64::max).round() as u32)
}

/// Without CPU times, the end of a stage still tells: if tasks of the same size sped up when their host emptied, it runs
/// only this many at full speed, and if they did not, any number. `beside` is the task time on an attempt's host while it ran.
fn tasks_at_full_speed(stage: &Stage, beside: impl Fn(&Attempt) -> f64) -> Option<f64> {
    const FEWEST: usize = 16;
    const LEAST_GAIN: f64 = 1.25;
    let usual = UsualSize::of(stage.successes());
    let crowd = |attempt: &Attempt| beside(attempt) / (attempt.finish - attempt.launch).max(1) as f64;
    let alike: Vec<(f64, f64)> = stage
        .successes()
        .filter(|attempt| usual.is_like(attempt))
        .map(|attempt| (crowd(attempt), attempt.run_time().saturating_sub(attempt.metrics.fetch_wait.into()) as f64))
        .collect();
    // The first half has the warm-up.
    let late = &alike[alike.len() / 2..];
    let full = median(late.iter().map(|(crowd, _)| *crowd))?;
    let time = |is_in: &dyn Fn(f64) -> bool| {
        let times = late.iter().filter(|(crowd, _)| is_in(*crowd)).map(|(_, time)| *time);
        median(times.clone()).filter(|_| times.count() >= FEWEST)
    };
    let gain = time(&|crowd| crowd >= full)? / time(&|crowd| crowd <= 0.7 * full)?.max(1.0);
    Some(if gain >= LEAST_GAIN { full / gain } else { f64::INFINITY })
}

/// If the network held the stage up: the bytes that crossed it, and the time that its hosts spent at that, summed.
fn link_use(stage: &Stage, hosts: &IdVec<ExecutorNo, HostId>) -> Option<(f64, f64)> {
    let waited = stage.total(|attempt| attempt.metrics.fetch_wait.into()) as f64;
    if waited <= FETCH_BOUND * stage.total(Attempt::run_time) as f64 {
        return None;
    }
    let mut busy: BTreeMap<HostId, (Ms, Ms)> = BTreeMap::new();
    for attempt in stage.successes() {
        let (time, reached) = busy.entry(hosts[attempt.executor]).or_default();
        *time += attempt.finish.saturating_sub(attempt.launch.max(*reached));
        *reached = attempt.finish.max(*reached);
    }
    let bytes = stage.total(|attempt| attempt.metrics.shuffle_read_bytes) as f64 * (1.0 - 1.0 / busy.len() as f64);
    let time = busy.values().map(|(time, _)| *time as f64).sum::<f64>();
    (time > 0.0 && bytes * 1e3 / time >= SLOWEST_LINK).then_some((bytes, time))
}

/// For each host, at each launch or finish: the time, the tasks running from then on, and the task time until then.
struct Occupancy(BTreeMap<HostId, Vec<(Ms, i64, f64)>>);

impl Occupancy {
    fn of<'a>(attempts: impl Iterator<Item = &'a Attempt<'a>>, hosts: &IdVec<ExecutorNo, HostId>) -> Self {
        let mut changes: BTreeMap<HostId, Vec<(Ms, i64, f64)>> = BTreeMap::new();
        for attempt in attempts {
            changes
                .entry(hosts[attempt.executor])
                .or_default()
                .extend([(attempt.launch, 1, 0.0), (attempt.finish, -1, 0.0)]);
        }
        for changes in changes.values_mut() {
            changes.sort_unstable_by_key(|(time, change, _)| (*time, *change));
            let mut last = (0, 0, 0.0);
            for entry in changes {
                last = (entry.0, last.1 + entry.1, last.2 + last.1 as f64 * (entry.0 - last.0) as f64);
                *entry = last;
            }
        }
        Self(changes)
    }

    /// The task time on its host while it ran, its own included.
    fn beside(&self, host: HostId, attempt: &Attempt) -> f64 {
        let changes = &self.0[&host];
        let until = |time: Ms| changes[changes.partition_point(|(other, ..)| *other < time)].2;
        until(attempt.finish) - until(attempt.launch)
    }
}
