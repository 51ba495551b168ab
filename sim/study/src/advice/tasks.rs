//! Stages whose tasks are uneven or too few, and attempts that are slow by bad luck.

use std::collections::BTreeSet;

use stagesim_engine::{Catalogue, TaskSetId};
use stagesim_model::text::counted;
use stagesim_model::units::show_duration;
use stagesim_model::{Change, Cpus, Key, Ms, PerPartition, RddId};

use super::{Case, Remedy, Suspicion, WORTHWHILE, edits};
use crate::metrics::peak;
use crate::words::{clipped, quoted, some_of};
use crate::{Cause, settings};

/// A task this many times as long as the median of its stage stands out.
const OUTLIER: Ms = 3;
/// Tasks are not split into pieces shorter than this, since the cost of starting one is not in the simulation.
const SHORTEST_PIECE: Ms = 200;

/// A stage on a critical path.
struct Critical {
    set: TaskSetId,
    rdd: RddId,
    running: Ms,
    median: Ms,
    longest: Ms,
}

pub(super) fn suspicions(case: &Case) -> Vec<Suspicion> {
    let figures = case.metrics.stages(case.trace);
    let stages = case.critical.iter().filter_map(|(set, causes)| {
        let rdd = case.trace.stages[case.trace.task_sets[*set].stage].rdd;
        let (median, longest) = (figures[*set].median_task?, figures[*set].longest_task?);
        Some(Critical { set: *set, rdd, running: causes[Cause::Running], median, longest })
    });
    let mut stages: Vec<Critical> = stages.collect();
    stages.sort_by_key(|stage| std::cmp::Reverse(stage.running));
    [skew(case, &stages), few_partitions(case, &stages), stragglers(case, &stages), slow_hosts(case)]
        .into_iter()
        .flatten()
        .collect()
}

/// The stages that pass the test, the most costly first, if together they matter.
fn culprits<'a>(case: &Case, stages: &'a [Critical], test: impl Fn(&Critical) -> bool) -> Option<Vec<&'a Critical>> {
    let found: Vec<_> = stages.iter().filter(|stage| test(stage)).collect();
    let running: f64 = found.iter().map(|stage| stage.running as f64).sum();
    (!found.is_empty() && running >= WORTHWHILE * case.causes.total() as f64).then_some(found)
}

fn name(case: &Case, stage: &Critical) -> String {
    let name = &case.model.workload.rdds[stage.rdd].name;
    let call_site = name.split_once(": ").map_or(name.as_str(), |(_, call_site)| call_site);
    case.model
        .log_stage(stage.rdd)
        .map_or_else(|| quoted(name), |stage| format!("stage {} ({})", stage.id, clipped(call_site, 60)))
}

fn and_others(stages: &[&Critical]) -> String {
    if stages.len() > 1 { format!(", as in {}", counted(stages.len() - 1, "more stage")) } else { String::new() }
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
            most >= OUTLIER * median && (most - median) * 3 >= stage.longest - stage.median
        }
    };
    case.model.workload.pipeline(stage.rdd).into_iter().filter(is_uneven).collect()
}

/// More partitions are no cure for that, since a hot key stays in one.
fn is_skewed(case: &Case, stage: &Critical) -> bool {
    stage.longest >= OUTLIER * stage.median.max(1) && !uneven(case, stage).is_empty()
}

fn skew(case: &Case, stages: &[Critical]) -> Option<Suspicion> {
    let skewed = culprits(case, stages, |stage| is_skewed(case, stage))?;
    let rdds: BTreeSet<RddId> = skewed.iter().flat_map(|stage| uneven(case, stage)).collect();
    let finding = format!("the work is skewed: {}{}", longest_against_median(case, skewed[0]), and_others(&skewed));
    let remedy =
        Remedy::to_workload("that work spread evenly (by salting or repartitioning),".into(), move |workload| {
            rdds.iter().for_each(|rdd| edits::even_out(&mut workload.rdds[*rdd]));
        });
    Some(Suspicion { topic: "skew", finding, remedies: vec![remedy], is_slip: false })
}

fn few_partitions(case: &Case, stages: &[Critical]) -> Option<Suspicion> {
    let cores = peak(case.trace, |executor| executor.cores);
    let slots = |stage: &Critical| {
        u64::from(Cpus(cores * Cpus::ONE.0).slots(case.trace.stages[case.trace.task_sets[stage.set].stage].task_cpus))
    };
    let partitions = |stage: &Critical| u64::from(case.model.workload.rdds[stage.rdd].partitions);
    let pieces = |stage: &Critical| (slots(stage) / partitions(stage)).min(stage.median / SHORTEST_PIECE) as u32;
    let narrow = culprits(case, stages, |stage| {
        pieces(stage) >= 2 && case.trace.task_sets[stage.set].attempt == 0 && !is_skewed(case, stage)
    })?;
    let splits = edits::Splits::plan(&case.model.workload, narrow.iter().map(|stage| (stage.rdd, pieces(stage))));
    let narrow: Vec<_> = narrow.into_iter().filter(|stage| splits.pieces(stage.rdd) > 1).collect();
    let worst = *narrow.first()?;
    let (had, slots) = (counted(partitions(worst), "partition"), counted(slots(worst), "slot"));
    let finding =
        format!("there are too few partitions: {} has {had} for {slots}{}", name(case, worst), and_others(&narrow));
    let likewise = if narrow.len() > 1 { ", and the others split likewise" } else { "" };
    let words =
        format!("{} there{likewise},", counted(partitions(worst) * u64::from(splits.pieces(worst.rdd)), "partition"));
    let remedy = Remedy::to_workload(words, move |workload| splits.apply(workload));
    Some(Suspicion { topic: "few_partitions", finding, remedies: vec![remedy], is_slip: false })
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
