//! Questions about a model's settings that several studies ask.

use std::collections::BTreeMap;

use stagesim_engine::Catalogue;
use stagesim_model::text::counted;
use stagesim_model::{
    Change, Conf, DEFAULT_POOL, FIFO, Key, Master, Model, Ms, OfferOrder, PolicyInfo, Pool, PoolRule, Problem,
};
use stagesim_spec::Spec;

use crate::Setup;
use crate::words::{list, some_of};

/// Shorter ones give executors back between the stages of a job, faster than a cluster manager starts new ones.
pub(crate) const IDLE_TIMEOUTS: [Ms; 3] = [60_000, 30_000, 15_000];

pub(crate) fn set_pool(pool: &str, key: &str, value: impl ToString) -> Change {
    Change::Pool { pool: pool.into(), key: key.into(), value: value.to_string() }
}

/// Speculation as eager as it was by default before Spark 4.
pub(crate) fn eager_speculation() -> Vec<Change> {
    vec![
        Change::set(Key::Speculation, true),
        Change::set(Key::SpeculationQuantile, 0.75),
        Change::set(Key::SpeculationMultiplier, 1.5),
    ]
}

/// One locality wait for every level, whichever of them the model sets apart.
pub(crate) fn all_waits(model: &Model, wait: Ms) -> Vec<Change> {
    let keys =
        [Key::LocalityWait].into_iter().chain(Key::LEVEL_WAITS.into_iter().filter(|key| model.conf.is_set(*key)));
    keys.map(|key| Change::set(key, stagesim_model::units::spark_duration(wait))).collect()
}

pub(crate) fn longest_wait(model: &Model) -> Ms {
    Key::LEVEL_WAITS.map(|key| model.conf.time(key)).into_iter().max().unwrap_or(0)
}

/// The policies in use that Spark lacks.
pub fn modes_not_in_spark(model: &Model) -> Vec<String> {
    let pools = model.pools.iter().filter(|_| model.conf.mode() != FIFO).map(|pool| pool.mode.as_str());
    let mut modes: Vec<&str> = pools.chain([model.conf.mode()]).filter(|mode| !PolicyInfo::is_in_spark(mode)).collect();
    modes.sort_unstable();
    modes.dedup();
    modes.into_iter().map(String::from).collect()
}

/// What to say of varied pool settings, if the model's mode ignores them.
pub(crate) fn pools_are_ignored(model: &Model, policies: &[PolicyInfo]) -> Option<String> {
    let mode = model.conf.mode();
    PolicyInfo::mode_ignores_pools(policies, mode)
        .then(|| format!("{mode} ignores pools: add --conf {}=FAIR", Key::Mode.name()))
}

pub(crate) fn pool<'a>(model: &'a Model, name: &str) -> Option<&'a Pool> {
    model.pools.iter().find(|pool| pool.name == name)
}

/// Without an allocation file, the default pool takes the root's mode. Any other undeclared pool is FIFO.
pub(crate) fn is_fifo(model: &Model, name: &str) -> bool {
    pool(model, name).map_or(name != DEFAULT_POOL || !model.pools.is_empty(), |pool| pool.mode == FIFO)
}

/// How many tasks of the default size the cluster runs at once.
pub(crate) fn slots(model: &Model) -> u64 {
    let demand = model.demand(None);
    model
        .cluster
        .executors
        .iter()
        .map(|executor| u64::from(demand.slots(executor.cores, model.gpus_of(executor))))
        .sum()
}

/// What a run costs, in tasks, to budget simulations by.
pub(crate) fn task_estimate(model: &Model) -> u64 {
    model.workload.task_estimate() + model.cluster.executors.len() as u64
}

/// Whether another seed can give another result. `first` is the spec drawn for the setup's seed, `current` its
/// model with the setup's changes, and `changes` those that a study may add.
pub(crate) fn is_random<'a>(
    setup: &Setup,
    first: &Spec,
    current: &Model,
    mut changes: impl Iterator<Item = &'a Change>,
) -> Result<bool, Problem> {
    // A policy from outside Spark may draw numbers of its own.
    let foreign = |mode: &str| !PolicyInfo::is_in_spark(&mode.to_uppercase());
    let brings_policy = |change: &Change| match change {
        Change::Pools { pools, .. } => pools.iter().any(|pool| foreign(&pool.mode)),
        _ => change.key().to_lowercase().ends_with("mode") && foreign(&change.value()),
    };
    if current.offer_order == OfferOrder::Shuffled
        || !modes_not_in_spark(current).is_empty()
        || changes.any(brings_policy)
    {
        return Ok(true);
    }
    // A rare fault may miss one other seed, so it takes a few to call the source fixed.
    let plain = |spec: &Spec| stagesim_spec::resolve_with_findings(spec, &[], spec.seed(), &[]).map(|(model, _)| model);
    let first = plain(first)?;
    for index in 1..=if task_estimate(&first) < 100_000 { 8 } else { 1 } {
        let other = plain(&setup.spec.drawn(setup.nth_seed(index))?)?;
        if other.workload != first.workload || other.cluster != first.cluster {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Whether the model has this setting already.
pub(crate) fn is_current(model: &Model, change: &Change, policies: &[PolicyInfo]) -> bool {
    match change {
        Change::Conf { value, .. }
            if change.spark_key() == Some(Key::ExecutorInstances) && !model.releases_executors() =>
        {
            value.parse() == Ok(model.cluster.executors.len())
        }
        _ if change.spark_key() == Some(Key::Dynamic) => {
            stagesim_model::units::boolean(&change.value()) == Ok(model.releases_executors())
        }
        Change::Conf { key, value } => {
            let mut conf = model.conf.clone();
            conf.set(key, value, policies).is_ok()
                && Key::named(key).map_or(conf == model.conf, |key| conf.text(key) == model.conf.text(key))
        }
        Change::Executors(count) => !model.replays_allocation && model.cluster.executors.len() == *count as usize,
        Change::Cores(count) => model.cluster.executors.iter().all(|executor| executor.cores == *count),
        Change::HostCores(cores) => model.cluster.hosts.iter().all(|host| host.capacity.cores == Some(*cores)),
        Change::Scale(factor) => *factor == 1.0,
        Change::InstanceType(name) => model.instance_type().is_ok_and(|own| own.is_some_and(|own| own.name == *name)),
        Change::Pools { pools, .. } => model.pools == *pools,
        Change::PoolRules { rules, .. } => model.recording.iter().all(|log| {
            let mut jobs = model.workload.jobs.iter().zip(log.assign(rules));
            jobs.all(|(job, rule)| rule.is_none_or(|rule| job.pool() == rules[rule].pool))
        }),
        Change::Pool { pool: name, key, value } => {
            let before = pool(model, name).cloned().unwrap_or_else(|| Pool::new(name.clone()));
            let mut after = before.clone();
            after.set(key, value, policies).is_ok() && after == before
        }
    }
}

/// `key=value`, as `--conf` and `--vary` take it.
pub(crate) fn spelled(change: &Change) -> String {
    format!("{}={}", change.key(), change.value())
}

/// The line of a properties file that gives a change. Pools have a file of their own.
pub(crate) fn property(setup: &Setup, change: &Change) -> Option<(String, String)> {
    match change {
        Change::Executors(count) => Some((Change::EXECUTORS_PROPERTY.into(), count.to_string())),
        Change::InstanceType(name) => Some((Change::INSTANCE_TYPE_PROPERTY.into(), name.clone())),
        Change::Cores(count) => Some((Key::ExecutorCores.name().into(), count.to_string())),
        Change::Conf { key, value } => {
            let mut conf = Conf::defaults_of(setup.spec.model.conf.version());
            let _ = conf.set(key, value, setup.policies.infos()).ok()?;
            conf.entries().next()
        }
        Change::PoolRules { rules, .. } => {
            Some((Change::POOL_RULES_PROPERTY.into(), PoolRule::spell_list(rules).replace('\\', r"\\")))
        }
        Change::Pools { .. } | Change::Pool { .. } | Change::HostCores(_) | Change::Scale(_) => None,
    }
}

/// What `changes` alter in the setup's `model`, as the application's owner would set it.
pub(crate) fn in_spark_terms(setup: &Setup, model: &Model, changes: &[Change]) -> String {
    let (spec, own) = (setup.spec, setup.spec.for_spark(setup.changes));
    let all = spec.for_spark(&[setup.changes, changes].concat());
    let words = all.iter().filter(|change| !own.contains(change)).filter_map(|change| match change {
        Change::Pool { .. } if is_current(model, change, setup.policies.infos()) => None,
        Change::Pool { pool, key, value } => {
            let key = key.replace("min_share", "minShare");
            Some(format!("{}={value} for pool {pool}", if key == "mode" { "schedulingMode" } else { &key }))
        }
        Change::PoolRules { rules, .. } if !rules.is_empty() => {
            Some(format!("pool rules for {}", some_of(rules.iter().map(PoolRule::condition))))
        }
        Change::Pools { label, .. } => Some(format!("the pools of {label}")),
        Change::Executors(count) if spec.master(&[]) == Master::Databricks => Some(counted(*count, "worker")),
        Change::Executors(count) => Some(counted(*count, "executor")),
        Change::InstanceType(name) => Some(format!("hosts of type {name}")),
        Change::HostCores(_) | Change::Scale(_) => Some(spelled(change)),
        _ if change.spark_key() == Some(Key::Master) => Some(format!("--master {}", change.value())),
        _ => property(setup, change).map(|(key, value)| format!("{key}={value}")),
    });
    // They may only take back the setup's own changes.
    Some(list(words)).filter(|words| !words.is_empty()).unwrap_or_else(|| list(changes.iter().map(spelled)))
}

/// Whether the application may have more than the `executors` that it has, so that allowing more would bring none.
pub(crate) fn is_capped(setup: &Setup, model: &Model, executors: u32) -> bool {
    let (spec, conf) = (setup.spec, &model.conf);
    if model.releases_executors() {
        return spec.log.is_none() || conf.count(Key::MaxExecutors) > executors;
    }
    let is_as_recorded = spec.log.is_some() && spec.for_spark(setup.changes).is_empty();
    let cores: u64 = model.cluster.executors.iter().map(|executor| u64::from(executor.cores)).sum();
    let one_more = (cores + cores / u64::from(executors.max(1))) as f64;
    is_as_recorded
        && match spec.master(&[]) {
            Master::Yarn | Master::Kubernetes => spec.instances() > Some(executors),
            Master::Standalone | Master::Mesos => conf.optional_number(Key::MaxCores) >= Some(one_more),
            _ => false,
        }
}

/// Changes that make a log's cluster anew as it is, as any other size does. What that alone gains, no setting earns.
pub(crate) fn remade(setup: &Setup, model: &Model, executors: u32) -> Option<Vec<Change>> {
    let change =
        if model.releases_executors() { Change::set(Key::Dynamic, true) } else { Change::Executors(executors.max(1)) };
    let is_other =
        setup.spec.log.is_some() && setup.model_with(std::slice::from_ref(&change)).is_ok_and(|other| other != *model);
    is_other.then(|| vec![change])
}

/// Short, for a table or a legend: `FAIR`, `locality.wait=0`.
pub(crate) fn label(change: &Change) -> String {
    if change.key() == Key::Mode.name() {
        return change.value().to_uppercase();
    }
    let text = spelled(change);
    text.strip_prefix("spark.").unwrap_or(&text).into()
}

/// The pools that the most jobs ask for, by name. None if all jobs share one.
pub(crate) fn busiest_pools(model: &Model, most: usize) -> Vec<String> {
    let mut jobs: BTreeMap<&str, usize> = BTreeMap::new();
    model.workload.jobs.iter().for_each(|job| *jobs.entry(job.pool()).or_default() += 1);
    if jobs.len() < 2 {
        return Vec::new();
    }
    let mut pools: Vec<_> = jobs.into_iter().collect();
    pools.sort_by_key(|(_, jobs)| std::cmp::Reverse(*jobs));
    pools.truncate(most);
    pools.sort_unstable();
    pools.into_iter().map(|(name, _)| name.to_owned()).collect()
}
