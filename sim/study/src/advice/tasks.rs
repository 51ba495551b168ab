//! Stages whose tasks are uneven or too few, and attempts that are slow by bad luck.

use std::collections::BTreeSet;

use stagesim_engine::{Catalogue, TaskSetId};
use stagesim_model::text::{counted, thousands};
use stagesim_model::units::show_duration;
use stagesim_model::{Change, Cpus, Key, Ms, PerPartition, RddId};

use super::{Case, Remedy, Suspicion, WORTHWHILE, edits, partitions};
use crate::explain::{Activity, by_task_set};
use crate::jobs::stage_name;
use crate::metrics::peak;
use crate::words::some_of;
use crate::{Cause, settings};

/// A task this many times as long as the median of its stage stands out.
const OUTLIER: Ms = 3;
/// Tasks are not split into pieces shorter than this, since the cost of starting one is not in the simulation.
const SHORTEST_PIECE: Ms = 200;

/// The share of a stage's time from which recomputing is taken for the cause of its long tasks.
const MISSES_CACHE: f64 = 0.1;

/// A stage on a critical path.
struct Critical {
    set: TaskSetId,
    rdd: RddId,
    running: Ms,
    median: Ms,
    longest: Ms,
    /// Its tasks are uneven because some find their partition in the cache and others do not.
    misses_cache: bool,
}

/// The most costly first.
fn critical_stages(case: &Case) -> Vec<Critical> {
    let times = by_task_set(case.setup, case.model, case.trace);
    let figures = case.metrics.stages(case.trace);
    let stages = case.critical.iter().filter_map(|(set, causes)| {
        let rdd = case.trace.stages[case.trace.task_sets[*set].stage].rdd;
        let (median, longest) = (figures[*set].median_task?, figures[*set].longest_task?);
        Some(Critical {
            set: *set,
            rdd,
            running: causes[Cause::Running],
            median,
            longest,
            misses_cache: times[*set].share(Activity::Recompute) > MISSES_CACHE,
        })
    });
    let mut stages: Vec<Critical> = stages.collect();
    stages.sort_by_key(|stage| std::cmp::Reverse(stage.running));
    stages
}

pub(super) fn hot_key(case: &Case) -> Option<Suspicion> {
    skew(case, &critical_stages(case), Skew::HotKey)
}

pub(super) fn suspicions(case: &Case) -> Vec<Suspicion> {
    let stages = critical_stages(case);
    let skews = [Skew::UnevenInput, Skew::SlowTasks, Skew::Unknown].map(|kind| skew(case, &stages, kind));
    let others = few_partitions(case, &stages).into_iter().chain([stragglers(case, &stages), slow_hosts(case)]);
    skews.into_iter().chain(others).flatten().collect()
}

/// The stages that pass the test, the most costly first, if together they matter.
fn culprits<'a>(case: &Case, stages: &'a [Critical], test: impl Fn(&Critical) -> bool) -> Option<Vec<&'a Critical>> {
    let found: Vec<_> = stages.iter().filter(|stage| test(stage)).collect();
    let running: f64 = found.iter().map(|stage| stage.running as f64).sum();
    (!found.is_empty() && running >= WORTHWHILE * case.causes.total() as f64).then_some(found)
}

fn name(case: &Case, stage: &Critical) -> String {
    stage_name(case.model, stage.rdd)
}

fn and_others(stages: &[&Critical]) -> String {
    if stages.len() > 1 {
        format!(", and it is the same in {}", counted(stages.len() - 1, "more stage"))
    } else {
        String::new()
    }
}

fn longest_against_median(case: &Case, stage: &Critical) -> String {
    let (longest, median) = (show_duration(stage.longest), show_duration(stage.median));
    format!("the longest task of {} takes {longest} and the median {median}", name(case, stage))
}

/// The RDDs of the stage whose own costs are uneven, by enough to account for much of its longest task.
fn uneven(case: &Case, stage: &Critical) -> Vec<RddId> {
    let is_uneven = |rdd: &RddId| match &case.model.workload.rdds[*rdd].cost {
        PerPartition::Same(_) => false,
        PerPartition::Each(costs) => {
            let mut costs = costs.clone();
            costs.sort_unstable();
            let (median, most) = (costs[(costs.len() - 1) / 2], costs[costs.len() - 1]);
            stands_out(case, stage, [median, most]) && (most - median) * 3 >= stage.longest - stage.median
        }
    };
    case.model.workload.pipeline(stage.rdd).into_iter().filter(is_uneven).collect()
}

/// Whether the longest task stands out. It takes less to tell if its records do too.
fn stands_out(case: &Case, stage: &Critical, [median, longest]: [Ms; 2]) -> bool {
    longest >= OUTLIER * median || (longest * 2 >= median * 3 && partitions::is_lopsided(case, stage.rdd))
}

fn is_skewed(case: &Case, stage: &Critical) -> bool {
    stands_out(case, stage, [stage.median.max(1), stage.longest]) && !uneven(case, stage).is_empty()
}

/// Why a stage's work is uneven.
#[derive(Clone, Copy, PartialEq)]
enum Skew {
    HotKey,
    UnevenInput,
    /// Its long tasks have no more records than the others.
    SlowTasks,
    Unknown,
}

impl Skew {
    fn of(case: &Case, stage: &Critical) -> Self {
        match partitions::records(case, stage.rdd) {
            None => Self::Unknown,
            Some(_) if partitions::has_hot_key(case, stage.rdd) => Self::HotKey,
            Some(_) if partitions::is_lopsided(case, stage.rdd) => Self::UnevenInput,
            Some(_) => Self::SlowTasks,
        }
    }
}

fn skew(case: &Case, stages: &[Critical], kind: Skew) -> Option<Suspicion> {
    let skewed =
        culprits(case, stages, |stage| is_skewed(case, stage) && !stage.misses_cache && Skew::of(case, stage) == kind)?;
    let rdds: BTreeSet<RddId> = skewed.iter().flat_map(|stage| uneven(case, stage)).collect();
    let times = longest_against_median(case, skewed[0]) + &and_others(&skewed);
    let [median, most] = partitions::records(case, skewed[0].rdd).unwrap_or_default();
    let records = format!("Its largest partition has {} and the median {}", counted(most, "record"), thousands(median));
    let (finding, how) = match kind {
        Skew::HotKey => (
            format!(
                "a hot key skews the work: {times}. {records}. More partitions do not split a key. Salting it does; in a join, so does broadcasting the other side or, from Spark 3.0, adaptive execution's skew join"
            ),
            "the most that any of these can gain",
        ),
        Skew::UnevenInput => {
            (format!("the input is uneven: {times}. {records}"), "with files of similar size, or a repartition")
        }
        Skew::SlowTasks => (
            format!("some tasks are slow, though no partition has many more records than the rest: {times}"),
            "you must find what is slow in those tasks; salting would not help",
        ),
        Skew::Unknown if case.setup.spec.log.is_some() => (
            format!("some tasks are slow, and the log has no record counts to tell why: {times}"),
            "possible only if those tasks are computing, not waiting",
        ),
        Skew::Unknown if partitions::reads_shuffle(case, skewed[0].rdd) => (
            format!("the work is skewed: {times}. If that is one key, more partitions do not split it"),
            "by salting the key",
        ),
        Skew::Unknown => (format!("the work is skewed: {times}"), "by repartitioning"),
    };
    let remedy = Remedy::to_workload(format!("that work spread evenly ({how}),"), move |workload| {
        rdds.iter().for_each(|rdd| edits::even_out(&mut workload.rdds[*rdd]));
    });
    Some(Suspicion { topic: "skew", finding, remedies: vec![remedy], is_slip: false })
}

fn slots(case: &Case, stage: &Critical, cores: u64) -> u64 {
    Cpus(cores * Cpus::ONE.0).slots(case.trace.stages[case.trace.task_sets[stage.set].stage].task_cpus).into()
}

/// Stages that leave slots empty: those whose partitions a key decides, and those that only the program can change.
fn few_partitions(case: &Case, stages: &[Critical]) -> [Option<Suspicion>; 2] {
    let cores = peak(case.trace, |executor| executor.cores);
    let count = |stage: &Critical| u64::from(case.model.workload.rdds[stage.rdd].partitions);
    let pieces = |stage: &Critical| (slots(case, stage, cores) / count(stage)).min(stage.median / SHORTEST_PIECE);
    let by_settings = |stage: &Critical| partitions::by_settings(case, stage.rdd, count(stage) * pieces(stage));
    let narrow = |has_key: bool| {
        culprits(case, stages, |stage| {
            pieces(stage) >= 2
                && case.trace.task_sets[stage.set].attempt == 0
                && !is_skewed(case, stage)
                && !partitions::has_hot_key(case, stage.rdd)
                && by_settings(stage).is_some() == has_key
        })
    };
    let suspicion = |narrow: &[&Critical], remedy| {
        let (had, slots) = (counted(count(narrow[0]), "partition"), counted(slots(case, narrow[0], cores), "slot"));
        let (name, others) = (name(case, narrow[0]), and_others(narrow));
        let finding = format!("there are too few partitions: {name} has {had} for {slots}{others}");
        Suspicion { topic: "few_partitions", finding, remedies: vec![remedy], is_slip: false }
    };
    let keyed = narrow(true).and_then(|narrow| Some(suspicion(&narrow, by_settings(narrow[0])?)));
    let edited = narrow(false).and_then(|mut narrow| {
        let wishes = narrow.iter().map(|stage| (stage.rdd, pieces(stage) as u32));
        let splits = edits::Splits::plan(&case.model.workload, wishes);
        narrow.retain(|stage| splits.pieces(stage.rdd) > 1);
        let worst = *narrow.first()?;
        let likewise = if narrow.len() > 1 { ", and more in the other stages too" } else { "" };
        let proviso = match case.setup.spec.log {
            Some(_) => " (this needs a change to the program, and one key or one gzip file cannot be split)",
            None => "",
        };
        let partitions = counted(count(worst) * u64::from(splits.pieces(worst.rdd)), "partition");
        let words = format!("{partitions} there{likewise}{proviso},");
        Some(suspicion(&narrow, Remedy::to_workload(words, move |workload| splits.apply(workload))))
    });
    [keyed, edited]
}

fn stragglers(case: &Case, stages: &[Critical]) -> Option<Suspicion> {
    let slow = culprits(case, stages, |stage| stage.longest * 2 >= stage.median.max(1) * 3)?;
    let worst = slow.iter().copied().find(|stage| uneven(case, stage).is_empty()).unwrap_or(slow[0]);
    let is_new = |change: &_| !settings::is_current(case.model, change, case.setup.policies.infos());
    let mut remedies = vec![vec![Change::set(Key::Speculation, true)], settings::eager_speculation()];
    remedies.iter_mut().for_each(|changes| changes.retain(is_new));
    remedies.dedup();
    let remedies = remedies.into_iter().filter(|changes| !changes.is_empty()).map(Remedy::settings).collect();
    let finding = format!("stragglers hold up stages: {}", longest_against_median(case, worst));
    Some(Suspicion { topic: "stragglers", finding, remedies, is_slip: false })
}

fn slow_hosts(case: &Case) -> Option<Suspicion> {
    const SLOW: f64 = 1.5;
    let cluster = &case.model.cluster;
    let mut speeds: Vec<f64> = cluster.executors.iter().map(|executor| executor.slowdown).collect();
    speeds.sort_by(f64::total_cmp);
    let (usual, slowest) = (speeds[(speeds.len() - 1) / 2], speeds[speeds.len() - 1]);
    let slow = cluster.executors.iter().filter(|executor| executor.slowdown >= usual * SLOW);
    let hosts: BTreeSet<_> = slow.map(|executor| executor.host).collect();
    let (names, factor) = (some_of(hosts.iter().map(|host| &cluster.hosts[*host].name)), slowest / usual);
    let (finding, words) = match hosts.len() {
        0 => return None,
        1 => (
            format!("tasks on host {names} take {factor:.1} times as long as elsewhere"),
            "a healthy host in its place,",
        ),
        _ => (format!("tasks on hosts {names} take up to {factor:.1} times as long"), "healthy hosts in their place,"),
    };
    let edit: super::Edit = Box::new(move |model| {
        let slow = model.cluster.executors.iter_mut().filter(|executor| executor.slowdown >= usual * SLOW);
        slow.for_each(|executor| executor.slowdown = usual);
    });
    let remedy = Remedy { words: Some(words.into()), changes: Vec::new(), edit: Some(edit) };
    Some(Suspicion { topic: "slow_host", finding, remedies: vec![remedy], is_slip: false })
}
