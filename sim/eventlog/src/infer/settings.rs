//! The log's scheduling settings, over the defaults of its own Spark version.

use std::collections::BTreeMap;

use stagesim_model::{ALLOCATION_FILE, Conf, DEFAULT_POOL, Key, Pool, Problem, SparkVersion};
use stagesim_spec::log::conf::set_named;

use crate::conf::{MASTER, set};
use crate::damage::Damage;
use crate::facts::Facts;

pub(super) struct Settings {
    pub conf: Conf,
    pub pools: Vec<Pool>,
    pub had_allocation_file: bool,
    /// `spark.executor.instances`, which matters only to dynamic allocation: the log shows the executors.
    pub instances: Option<u32>,
}

pub(super) fn read(facts: &Facts, damage: &mut Damage) -> Settings {
    let release = facts.version.as_deref().and_then(SparkVersion::with_patch);
    damage.no_version = release.is_none();
    damage.no_settings = !facts.has_environment;
    let mut conf = release.map_or_else(Conf::default, |(version, _)| Conf::defaults_of(version));
    for (name, value) in &facts.properties {
        let Some(key) = Key::named(name).filter(|key| *key != Key::ExecutorInstances) else { continue };
        // Giving both names, to suit several releases, is no mistake.
        let has_other_name = || facts.property(conf.name_of(key)?);
        if let Some(problem) = conf.passes_over(name).filter(|_| has_other_name().is_none()) {
            damage.ignored_settings.push(Problem { cause: format!("the log's {}", problem.cause), ..problem });
        } else if !set_named(&mut conf, name, value) {
            damage.unusable_settings.push(key.name());
        }
    }
    let cores = facts.executors.iter().find_map(|executor| executor.cores).unwrap_or(1);
    let master = facts.property(MASTER).map(|master| master.replace('*', &cores.to_string()));
    if let Some(master) = master.filter(|master| Conf::local_master(master).is_some()) {
        set(&mut conf, Key::Master, master);
        // Spark ignores these in local mode.
        for key in [Key::Dynamic, Key::Speculation] {
            if conf.flag(key) {
                set(&mut conf, key, false);
            }
        }
    }
    let had_allocation_file = facts.property(ALLOCATION_FILE).is_some();
    let default_is_fifo =
        had_allocation_file || release.is_some_and(|(version, patch)| !has_fair_default_pool(version, patch));
    Settings {
        conf,
        pools: if default_is_fifo { vec![Pool::new(DEFAULT_POOL.into())] } else { Vec::new() },
        had_allocation_file,
        instances: facts.property(Key::ExecutorInstances.name()).and_then(|count| count.parse().ok()),
    }
}

/// The keys that only a shared cluster reads, less the sizes that the footprint has already.
pub(super) fn of_submission(facts: &Facts) -> BTreeMap<String, String> {
    let deploy_mode = Key::DeployMode.name();
    let tells = |(name, value): &(&String, &String)| {
        Key::named_for_sharing(name).is_some()
            && !crate::usage::is_needed_property(name)
            && (name.as_str(), value.as_str()) != (deploy_mode, "client")
    };
    let given = facts.properties.iter().filter(tells).map(|(name, value)| (name.clone(), value.clone()));
    // Before Spark 2.0, the master said the mode.
    let of_master = (facts.property(MASTER) == Some("yarn-cluster")).then(|| (deploy_mode.into(), "cluster".into()));
    given.chain(of_master).collect()
}

/// Until SPARK-42157, the default pool was FIFO even without an allocation file.
fn has_fair_default_pool(version: SparkVersion, patch: u32) -> bool {
    match version {
        SparkVersion(3, 2) => patch >= 4,
        SparkVersion(3, 3) => patch >= 2,
        _ => version >= SparkVersion(3, 4),
    }
}
