//! The one place where a setting takes effect.

mod fleet;
mod master;
mod partitions;
mod shared;
mod size;
mod stage;
mod tasks;

pub(crate) use fleet::Supply;
pub use fleet::peak;
pub use shared::resolve_shared;
use stagesim_model::{
    Change, DEFAULT_POOL, FAIR, FIFO, Finding, Key, KeyUse, Model, PolicyInfo, Pool, Prices, Problem,
};

use crate::Spec;
use crate::doubt::{Lean, Leaning};
use crate::log::LogKnowledge;
use crate::log::conf::conf_with;

/// The model that the engine runs: the spec with this seed's draws and these settings, checked.
///
/// Keys that are not modelled pass in silence. Whoever reads a setting warns of it once, through [`apply`].
pub fn resolve(spec: &Spec, settings: &[Change], seed: u64, policies: &[PolicyInfo]) -> Result<Model, Problem> {
    resolve_leaning(spec, settings, seed, policies, None)
}

/// As [`resolve`], with one of a log's estimates at an end of what is plausible. A range is made of such runs.
pub fn resolve_leaning(
    spec: &Spec,
    settings: &[Change],
    seed: u64,
    policies: &[PolicyInfo],
    lean: Option<Lean>,
) -> Result<Model, Problem> {
    let (model, findings) = resolved(spec, settings, seed, policies, Leaning(lean))?;
    findings.into_iter().next().map_or(Ok(model), |finding| Err(finding.problem))
}

/// As [`resolve`], but with every reason why the model cannot run, for a reader to place in its file.
pub fn resolve_with_findings(
    spec: &Spec,
    settings: &[Change],
    seed: u64,
    policies: &[PolicyInfo],
) -> Result<(Model, Vec<Finding>), Problem> {
    resolved(spec, settings, seed, policies, Leaning(None))
}

fn resolved(
    spec: &Spec,
    settings: &[Change],
    seed: u64,
    policies: &[PolicyInfo],
    leaning: Leaning,
) -> Result<(Model, Vec<Finding>), Problem> {
    let mut model = spec.drawn(seed)?.model;
    let (asked, mut settings) = (settings, spec.effective(settings));
    let reworked = spec.log.as_ref().filter(|log| log.changes_resources(&model, &settings));
    if let Some(log) = &spec.log {
        model.recording = Some(log.recording.clone());
        model = log.supplied(&model, &settings);
        model.replays_allocation = spec.is_dynamic_with(&settings) && !model.is_dynamic();
        settings.retain(|setting| !matches!(setting, Change::Executors(_)));
    }
    for setting in &settings {
        let _ = apply(&mut model, setting, policies).map_err(|problem| problem.about(&setting.key()))?;
    }
    if let Some(billing) = &mut model.billing {
        billing.heap = model.conf.optional_bytes(Key::ExecutorMemory);
    }
    model.instance_type()?;
    let mut question = tasks::Question { scale: 1.0, host_cores: None, leaning };
    for setting in &settings {
        match *setting {
            Change::Scale(factor) => question.scale = factor,
            Change::HostCores(cores) => question.host_cores = Some(cores),
            _ => {}
        }
    }
    match reworked {
        Some(log) => tasks::rework(&mut model, &spec.model, &log.estimates, question)?,
        None if question.scale != 1.0 => tasks::scale(&mut model, question.scale),
        None => {}
    }
    spec.log.iter().for_each(|log| tasks::lean(&mut model, &log.unknowns, &log.estimates, leaning));
    if let Some(correction) = spec.correction(&model, asked) {
        tasks::slow_down(&mut model, correction.factor);
    }
    let findings = model.check();
    // Faults strike after a resize: added executors share the fate of their hosts, and replacements do not count.
    spec.cluster_faults.strike(&mut model.cluster, seed)?;
    Ok((model, findings))
}

impl LogKnowledge {
    /// Whether these settings can change how long a task takes. If not, each takes its recorded time.
    pub(crate) fn changes_resources(&self, recorded: &Model, settings: &[Change]) -> bool {
        let conf = conf_with(&recorded.conf, settings);
        let mut keys = Key::MEMORY.into_iter().chain(Key::PARTITIONING).chain([Key::TaskCpus]);
        self.supply(recorded, settings) != Supply::Recorded
            || keys.any(|key| conf.text(key) != recorded.conf.text(key))
            || settings.iter().filter_map(Change::scale).any(|factor| factor != 1.0)
    }
}

impl Spec {
    /// The settings that count: the last of each key, in one order of kinds, so that the order of flags cannot matter.
    pub fn effective(&self, settings: &[Change]) -> Vec<Change> {
        let mut effective: Vec<Change> = Vec::new();
        for setting in self.as_sizes(settings) {
            let key = setting.key();
            effective.retain(|earlier| earlier.key() != key);
            effective.push(setting);
        }
        effective.sort_by_key(|setting| match setting {
            Change::Conf { .. } => 0,
            Change::Pools { .. } | Change::PoolRules { .. } => 1,
            Change::Pool { .. } => 2,
            Change::Executors(_) => 3,
            Change::Cores(_) | Change::HostCores(_) | Change::Scale(_) | Change::InstanceType(_) => 4,
        });
        effective
    }
}

/// One step of [`resolve`]. By itself it serves to try a key and its value before anything runs.
pub fn apply(model: &mut Model, setting: &Change, policies: &[PolicyInfo]) -> Result<KeyUse, Problem> {
    match setting {
        Change::Conf { key, value } => return model.conf.set(key, value, policies),
        Change::Executors(count) => size::resize(&mut model.cluster, *count as usize),
        Change::Cores(count) => {
            model.cluster.executors.iter_mut().for_each(|executor| executor.cores = *count);
            return model.conf.set(Key::ExecutorCores.name(), &count.to_string(), policies);
        }
        Change::HostCores(cores) => model.cluster.hosts.iter_mut().for_each(|host| host.capacity.cores = Some(*cores)),
        // It applies to the workload as all other settings leave it.
        Change::Scale(_) => {}
        Change::InstanceType(name) => model.billing.as_mut().ok_or_else(Prices::no_types)?.prices.choose(name)?,
        Change::Pools { pools, .. } => model.pools = pools.clone(),
        Change::PoolRules { rules, .. } => crate::pool_rules::apply(model, rules)?,
        Change::Pool { pool, key, value } => declared_pool(model, pool)?.set(key, value, policies)?,
    }
    Ok(KeyUse::Modelled)
}

/// Declares a pool that only jobs have named so far, and changes nothing else by it.
fn declared_pool<'m>(model: &'m mut Model, name: &str) -> Result<&'m mut Pool, Problem> {
    if !model.pools.iter().any(|pool| pool.name == name) {
        let mut known: Vec<&str> = model.workload.jobs.iter().map(|job| job.pool()).collect();
        if !known.contains(&name) {
            known.extend(model.pools.iter().map(|pool| pool.name.as_str()));
            known.sort_unstable();
            known.dedup();
            return Err(Problem::unknown("pool", name, known));
        }
        if model.pools.is_empty() {
            // An allocation file would otherwise turn the default pool from FAIR to FIFO.
            let mode = if model.conf.mode() == FIFO { FAIR } else { model.conf.mode() };
            model.pools.push(Pool { mode: mode.into(), ..Pool::new(DEFAULT_POOL.into()) });
        }
        if !model.pools.iter().any(|pool| pool.name == name) {
            model.pools.push(Pool::new(name.into()));
        }
    }
    Ok(model.pools.iter_mut().find(|pool| pool.name == name).expect("the pool is declared by now"))
}
