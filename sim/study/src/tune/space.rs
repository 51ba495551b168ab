//! The settings that a search may choose among.

use std::collections::BTreeSet;

use stagesim_engine::Catalogue;
use stagesim_model::{Change, FAIR, FIFO, Key, Model, PolicyInfo, Problem, limits};

use super::Request;
use crate::Setup;
use crate::compare::Grid;
use crate::settings::{self, set, set_pool};

/// What `keep` can name.
const GROUPS: [&str; 6] = ["executors", "cores", "mode", "pools", "locality", "speculation"];
const WAITS: [u64; 6] = [0, 300, 1_000, 3_000, 10_000, 30_000];
const WEIGHTS: [u32; 3] = [1, 4, 16];
/// Only the pools with the most jobs are tuned.
const MOST_POOLS: usize = 6;

/// One choice from each axis.
pub(super) type Position = Vec<usize>;

pub(super) struct Axis {
    pub(super) key: String,
    /// A choice without changes leaves the input as it is.
    pub(super) choices: Vec<Vec<Change>>,
    /// The choice that is nearest to the input.
    pub(super) start: usize,
}

pub(super) struct Space {
    pub(super) axes: Vec<Axis>,
    /// Of varied keys that can have no effect.
    pub(super) warnings: Vec<String>,
    /// Whether the user spelled it out.
    pub(super) is_given: bool,
    mode_now: String,
    policies: Vec<PolicyInfo>,
}

impl Axis {
    /// From 1 to `most`.
    pub(super) fn executors(now: u32, most: u32) -> Self {
        let choices = (1..=most.min(limits::EXECUTORS)).map(|count| vec![Change::Executors(count)]).collect();
        Self { key: "executors".into(), choices, start: now as usize - 1 }
    }
}

impl Space {
    /// `executors` is how many the input has at once. With `size_only`, the usual space is their number alone.
    pub(super) fn new(
        setup: &Setup,
        model: &Model,
        request: &Request,
        executors: u32,
        size_only: bool,
    ) -> Result<Self, Problem> {
        let as_size = |change: &Change| {
            let size =
                setup.spec.as_sizes(std::slice::from_ref(change)).pop().filter(|size| size.executors().is_some());
            size.filter(|_| change.spark_key() == Some(Key::ExecutorInstances)).unwrap_or(change.clone())
        };
        let lists: Vec<Vec<_>> = request.space.iter().map(|list| list.iter().map(as_size).collect()).collect();
        let grid = Grid::new(&[], &lists)?;
        let (is_given, policies) = (!request.space.is_empty(), setup.policies.infos());
        if is_given && !request.keep.is_empty() {
            return Err(Problem::new(
                "--keep has no effect beside --vary, which says what to search",
                "leave one of them out",
            ));
        }
        let mut warnings: Vec<String> = grid.check(setup, model)?.into_iter().map(|warning| warning.cause).collect();
        let varies = |is_it: fn(&Change) -> bool| lists.iter().flatten().any(is_it);
        if varies(is_of_pools) && !varies(|change| change.key() == Key::Mode.name()) {
            warnings.extend(settings::pools_are_ignored(model, policies));
        }
        let is_current =
            |changes: &Vec<Change>| changes.iter().all(|change| settings::is_current(model, change, policies));
        let given = grid.choices().iter().map(|choices| {
            let mut choices: Vec<_> = choices.iter().map(|choice| choice.changes.clone()).collect();
            choices.sort_by_key(|choice| amount(choice));
            Axis { key: choices[0][0].key(), start: choices.iter().position(is_current).unwrap_or(0), choices }
        });
        let mut axes: Vec<Axis> = given.collect();
        let kept = request.keep.iter().map(|name| group_named(name)).collect::<Result<BTreeSet<_>, _>>()?;
        if size_only {
            if kept.contains("executors") {
                return Err(Problem::new(
                    "with no goal, only the executors are searched, and they are to be kept",
                    "give --goal",
                ));
            }
            if !axes.iter().any(|axis| axis.key == "executors") {
                axes.push(Axis::executors(executors, executors));
            }
        } else if axes.is_empty() {
            // What the user has just set by a flag is not ours to undo.
            let flagged: BTreeSet<String> = setup.spec.effective(setup.changes).iter().map(Change::key).collect();
            let usual = usual(model, setup, request.all_policies).into_iter().map(|(group, mut choices)| {
                let key = choices[0][0].key();
                choices.retain(|choice| !is_current(choice));
                choices.insert(0, Vec::new());
                (group, Axis { key, choices, start: 0 })
            });
            let all = usual.chain([("executors", Axis::executors(executors, (executors * 4).max(16)))]);
            axes.extend(
                all.filter(|(group, axis)| !kept.contains(group) && !flagged.contains(&axis.key)).map(|(_, axis)| axis),
            );
        }
        Ok(Self { axes, warnings, is_given, mode_now: model.conf.mode().into(), policies: policies.into() })
    }

    pub(super) fn axis(&self, key: &str) -> Option<usize> {
        self.axes.iter().position(|axis| axis.key == key)
    }

    pub(super) fn start(&self) -> Position {
        self.axes.iter().map(|axis| axis.start).collect()
    }

    /// Saturates.
    pub(super) fn len(&self) -> usize {
        self.axes.iter().fold(1, |product, axis| product.saturating_mul(axis.choices.len()))
    }

    /// Under a mode that ignores pools their settings are left out, so all such positions are one candidate.
    pub(super) fn changes(&self, position: &[usize]) -> Vec<Change> {
        let mut changes: Vec<Change> =
            self.axes.iter().zip(position).flat_map(|(axis, at)| axis.choices[*at].clone()).collect();
        let mode = changes.iter().find(|change| change.key() == Key::Mode.name());
        if PolicyInfo::mode_ignores_pools(&self.policies, &mode.map_or_else(|| self.mode_now.clone(), Change::value)) {
            changes.retain(|change| !is_of_pools(change));
        }
        changes
    }
}

fn is_of_pools(change: &Change) -> bool {
    matches!(change, Change::Pool { .. } | Change::Pools { .. })
}

/// The number of executors or cores that a choice sets.
pub(super) fn amount(choice: &[Change]) -> Option<u32> {
    match choice {
        [Change::Executors(count) | Change::Cores(count)] => Some(*count),
        _ => None,
    }
}

fn group_named(name: &str) -> Result<&'static str, Problem> {
    let exact = GROUPS.into_iter().find(|group| group.eq_ignore_ascii_case(name.trim()));
    exact.ok_or_else(|| Problem::unknown("setting to keep", name, GROUPS))
}

/// Every usual axis but the executors', with its group.
fn usual(model: &Model, setup: &Setup, all_policies: bool) -> Vec<(&'static str, Vec<Vec<Change>>)> {
    let each = |changes: Vec<Change>| changes.into_iter().map(|change| vec![change]).collect::<Vec<_>>();
    let names = setup.policies.infos().iter().map(|policy| policy.name.as_str());
    let modes: Vec<&str> = names.filter(|name| all_policies || PolicyInfo::is_in_spark(name)).collect();
    let mut axes = Vec::new();
    if model.workload.jobs.len() > 1 {
        axes.push(("mode", each(modes.iter().map(|mode| set(Key::Mode, mode)).collect())));
        let pools = settings::busiest_pools(model, MOST_POOLS);
        let slots = settings::slots(model);
        for pool in &pools {
            axes.push(("pools", each(WEIGHTS.map(|weight| set_pool(pool, "weight", weight)).into())));
            let shares = BTreeSet::from([0, slots / 4, slots / 2, slots]);
            axes.push(("pools", each(shares.into_iter().map(|share| set_pool(pool, "min_share", share)).collect())));
        }
        let only = pools.is_empty().then(|| model.workload.jobs[stagesim_model::JobIndex(0)].pool().to_owned());
        for pool in pools.iter().chain(&only) {
            // An undeclared pool is not always FIFO, and a change to the mode that it has would pass for no change.
            if settings::pool(model, pool).is_some() || settings::is_fifo(model, pool) {
                let modes = if all_policies { &modes[..] } else { &[FIFO, FAIR] };
                axes.push(("pools", each(modes.iter().map(|mode| set_pool(pool, "mode", mode)).collect())));
            }
        }
    }
    axes.push(("locality", WAITS.map(|wait| settings::all_waits(model, wait)).into()));
    let switches = [false, true].map(|on| vec![set(Key::Speculation, on)]);
    axes.push(("speculation", switches.into_iter().chain([settings::eager_speculation()]).collect()));
    let cores = model.cluster.executors.iter().map(|executor| executor.cores).max().unwrap_or(1);
    let sizes = BTreeSet::from([cores.div_ceil(2), cores, (cores * 2).min(limits::CORES)]);
    axes.push(("cores", each(sizes.into_iter().map(Change::Cores).collect())));
    axes
}
