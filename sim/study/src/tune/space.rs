//! The settings that a search may choose among.

use std::collections::BTreeSet;

use stagesim_engine::Catalogue;
use stagesim_model::units::spark_duration;
use stagesim_model::{Change, FAIR, FIFO, Key, Master, Model, Ms, PolicyInfo, Problem, limits};

use super::proposal::Proposal;
use super::size::Size;
use super::{Request, proposal};
use crate::Setup;
use crate::compare::Grid;
use crate::settings::{self, IDLE_TIMEOUTS, set_pool};

pub(super) const INSTANCE_TYPE: &str = "instance-type";
/// What `keep` can name.
const GROUPS: [&str; 10] = [
    "executors",
    "cores",
    "allocation",
    "mode",
    "pools",
    "locality",
    "speculation",
    "memory",
    "partitions",
    INSTANCE_TYPE,
];
const WAITS: [Ms; 6] = [0, 300, 1_000, 3_000, 10_000, 30_000];
const WEIGHTS: [u32; 3] = [1, 4, 16];
/// Only the pools with the most jobs are tuned.
pub(super) const MOST_POOLS: usize = 6;

/// One choice from each axis.
pub(super) type Position = Vec<usize>;
type Choices = Vec<Vec<Change>>;

pub(super) fn moved(position: &[usize], axis: usize, at: usize) -> Position {
    let mut position = position.to_vec();
    position[axis] = at;
    position
}

/// About so many `rungs` from the first place to the last, closer together at the start.
pub(super) fn ladder(length: usize, rungs: usize) -> BTreeSet<usize> {
    if length <= rungs {
        return (0..length).collect();
    }
    let rung = |step: usize| libm::pow(length as f64, step as f64 / rungs as f64).round() as usize - 1;
    (0..=rungs).map(rung).collect()
}

pub(super) struct Axis {
    pub(super) key: String,
    /// A choice without changes leaves the input as it is.
    pub(super) choices: Choices,
    /// The choice that is nearest to the input.
    pub(super) start: usize,
}

pub(super) struct Space<'a> {
    pub(super) axes: Vec<Axis>,
    pub(super) size: Size<'a>,
    /// Whether the user spelled it out.
    pub(super) is_given: bool,
    /// The axis of every size from 1 up, unless the user lists the sizes or keeps the present one.
    pub(super) sizes: Option<usize>,
    mode_now: String,
    /// Those that exist only under the rules that the search proposes.
    proposed_pools: Vec<String>,
    policies: &'a [PolicyInfo],
}

impl<'a> Space<'a> {
    /// With `only_shrinks`, the usual space is the ways to hold fewer cores.
    pub(super) fn new(
        setup: &Setup<'a>,
        model: &Model,
        request: &Request,
        size: Size<'a>,
        only_shrinks: bool,
    ) -> Result<Self, Problem> {
        let grid = Grid::new(&[], &request.space)?;
        let (is_given, policies) = (!request.space.is_empty(), setup.policies.infos());
        if is_given && !request.keep.is_empty() {
            return Err(Problem::new(
                "--keep has no effect beside --vary, which says what to search",
                "leave one of them out",
            ));
        }
        grid.check(setup, model)?;
        let is_current =
            |changes: &Vec<Change>| changes.iter().all(|change| settings::is_current(model, change, policies));
        let given = grid.choices().iter().map(|choices| {
            let mut choices: Choices = choices.iter().map(|choice| choice.changes.clone()).collect();
            let key = if size.of(&choices[0]).is_some() { size.group().into() } else { choices[0][0].key() };
            choices.sort_by_key(|choice| size.of(choice).or(choice[0].cores()));
            Axis { key, start: choices.iter().position(is_current).unwrap_or(0), choices }
        });
        let mut axes: Vec<Axis> = given.collect();

        let mut kept = request.keep.iter().map(|name| group_named(name)).collect::<Result<BTreeSet<_>, _>>()?;
        if only_shrinks && kept.contains(size.group()) {
            let cause = format!("with no goal, only the {} are searched, and they are to be kept", size.group());
            return Err(Problem::new(cause, "give --goal"));
        }
        // What the user has just set by a flag is not ours to undo.
        let flags = setup.spec.effective(setup.changes);
        kept.extend((size.of(&flags).is_some() && !only_shrinks).then_some(size.group()));
        let sets_allocation = flags.iter().any(|flag| {
            flag.key().starts_with("spark.dynamicAllocation.") && size.of(std::slice::from_ref(flag)).is_none()
        });
        kept.extend((kept.contains(size.group()) || sets_allocation).then_some("allocation"));
        let wanted = |group: &str| {
            !is_given && !kept.contains(group) && (!only_shrinks || ["allocation", INSTANCE_TYPE].contains(&group))
        };
        let sets_pools = flags.iter().any(is_about_pools);
        let may_be_fair = model.conf.mode() == FAIR
            || (wanted("mode") && flags.iter().all(|flag| flag.spark_key() != Some(Key::Mode)));
        let goal = request.goal.as_ref().map(|goal| &goal.scope);
        let proposed = proposal::propose(model, goal).filter(|_| !sets_pools && may_be_fair);
        let proposed_pools = proposed.iter().flat_map(|(rules, _)| rules).map(|rule| rule.pool.clone()).collect();
        let all = usual(model, setup, request.all_policies, proposed);
        for (group, mut choices) in all.into_iter().filter(|(group, _)| wanted(group)) {
            let key = choices.first().map_or(group.into(), |choice| choice[0].key());
            if flags.iter().all(|flag| flag.key() != key) {
                choices.retain(|choice| group == "allocation" || !is_current(choice));
                choices.insert(0, Vec::new());
                axes.push(Axis { key, choices, start: 0 });
            }
        }
        let is_listed = axes.iter().any(|axis| axis.key == size.group());
        let sizes = (!is_listed && !kept.contains(size.group()) && (only_shrinks || !is_given)).then_some(axes.len());
        if sizes.is_some() {
            let most = if only_shrinks { size.now } else { size.up_to((size.now * 4).max(16)) };
            let choices = (1..=most).map(|count| Vec::from_iter((count != size.now).then(|| size.change(count))));
            axes.push(Axis { key: size.group().into(), choices: choices.collect(), start: size.now as usize - 1 });
        }
        Ok(Self { axes, size, is_given, sizes, mode_now: model.conf.mode().into(), proposed_pools, policies })
    }

    pub(super) fn axis(&self, key: &str) -> Option<usize> {
        self.axes.iter().position(|axis| axis.key == key)
    }

    /// Whether `changes` ask for as large a cluster as the space allows.
    pub(super) fn is_at_the_edge(&self, changes: &[Change]) -> bool {
        let size = &self.size;
        let largest = self.axis(size.group()).and_then(|axis| size.of(self.axes[axis].choices.last()?));
        largest.is_some() && largest == size.of(changes)
    }

    /// The choices of size, if the user lists them.
    pub(super) fn listed_sizes(&self) -> Option<&Choices> {
        self.axis(self.size.group()).filter(|_| self.sizes.is_none()).map(|axis| &self.axes[axis].choices)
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
        if !self.is_given && !self.proposed_pools.is_empty() {
            if changes.iter().any(|change| matches!(change, Change::PoolRules { .. })) {
                changes.retain(|change| change.spark_key() != Some(Key::Mode));
                changes.splice(0..0, (self.mode_now != FAIR).then(|| Change::set(Key::Mode, FAIR)));
            } else {
                changes.retain(
                    |change| !matches!(change, Change::Pool { pool, .. } if self.proposed_pools.contains(pool)),
                );
            }
        }
        let mode = changes.iter().find(|change| change.key() == Key::Mode.name());
        if PolicyInfo::mode_ignores_pools(self.policies, &mode.map_or_else(|| self.mode_now.clone(), Change::value)) {
            changes.retain(|change| !is_about_pools(change));
        }
        match self.sizes {
            Some(axis) => self.size.resized(&changes, position[axis] as u32 + 1),
            None => changes,
        }
    }
}

pub(super) fn is_about_pools(change: &Change) -> bool {
    matches!(change, Change::Pool { .. } | Change::Pools { .. } | Change::PoolRules { .. })
}

fn group_named(name: &str) -> Result<&'static str, Problem> {
    let exact = GROUPS.into_iter().find(|group| group.eq_ignore_ascii_case(name.trim()));
    exact.ok_or_else(|| Problem::unknown("setting to keep", name, GROUPS))
}

/// Every usual axis but the size's, with its group.
fn usual(model: &Model, setup: &Setup, all_policies: bool, proposed: Option<Proposal>) -> Vec<(&'static str, Choices)> {
    let each = |changes: Vec<Change>| changes.into_iter().map(|change| vec![change]).collect::<Vec<_>>();
    let names = setup.policies.infos().iter().map(|policy| policy.name.as_str());
    let modes: Vec<&str> = names.filter(|name| all_policies || PolicyInfo::is_in_spark(name)).collect();
    let mut axes = Vec::new();
    if model.workload.jobs.len() > 1 {
        axes.push(("mode", each(modes.iter().map(|mode| Change::set(Key::Mode, mode)).collect())));
        let pools = settings::busiest_pools(model, MOST_POOLS);
        let slots = settings::slots(model);
        let mut weighed = pools.clone();
        if let Some((rules, pools)) = proposed {
            weighed.extend(rules.iter().map(|rule| rule.pool.clone()));
            axes.push(("pools", vec![proposal::changes(rules, pools).into()]));
        }
        for pool in &weighed {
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
    // A long axis is searched most closely at its start.
    let mut types: Vec<_> = model.billing.iter().flat_map(|billing| billing.prices.types()).collect();
    types.sort_by(|a, b| (a.price / f64::from(a.cores)).total_cmp(&(b.price / f64::from(b.cores))));
    let types = each(types.into_iter().map(|kind| Change::InstanceType(kind.name.clone())).collect());
    axes.extend((!types.is_empty()).then_some((INSTANCE_TYPE, types)));
    let master = setup.spec.master(setup.changes);
    axes.extend(super::resources::axes(setup, model));
    if master == Master::Local {
        return axes;
    }
    axes.push(("locality", WAITS.map(|wait| settings::all_waits(model, wait)).into()));
    let switches = [false, true].map(|on| vec![Change::set(Key::Speculation, on)]);
    axes.push(("speculation", switches.into_iter().chain([settings::eager_speculation()]).collect()));
    // There the vendor scales the cluster, and an executor is a whole worker.
    if master == Master::Databricks {
        return axes;
    }
    axes.push(("allocation", allocation(model, setup)));
    // A resource profile sizes its own executors.
    if model.cluster.executors.iter().all(|executor| executor.profile.is_none()) {
        let cores = model.cluster.executors.iter().map(|executor| executor.cores).max().unwrap_or(1);
        let sizes = BTreeSet::from([cores.div_ceil(2), cores, (cores * 2).min(limits::CORES)]);
        axes.push(("cores", each(sizes.into_iter().map(Change::Cores).collect())));
    }
    axes
}

/// Dynamic allocation the other way, and with shorter idle timeouts.
fn allocation(model: &Model, setup: &Setup) -> Choices {
    let shorter = IDLE_TIMEOUTS.into_iter().filter(|timeout| *timeout < model.conf.time(Key::IdleTimeout));
    let timeouts = shorter.map(|timeout| vec![Change::set(Key::IdleTimeout, spark_duration(timeout))]);
    if model.releases_executors() {
        return timeouts.chain([vec![Change::set(Key::Dynamic, false)]]).collect();
    }
    let mut on = vec![Change::set(Key::Dynamic, true)];
    // A shuffle service has to be installed on every host, so it is not ours to switch on.
    if !model.conf.flag(Key::ShuffleService) && !model.conf.flag(Key::ShuffleTracking) {
        if !setup.spec.has_key(Key::ShuffleTracking) {
            return Vec::new();
        }
        on.push(Change::set(Key::ShuffleTracking, true));
    }
    [Vec::new()].into_iter().chain(timeouts).map(|timeout| [on.clone(), timeout].concat()).collect()
}
