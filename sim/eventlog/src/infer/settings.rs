//! The log's scheduling settings, over the defaults of its own Spark version.

use stagesim_model::{ALLOCATION_FILE, Conf, DEFAULT_POOL, Key, Pool, SparkVersion};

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
    let release = facts.version.as_deref().and_then(release);
    damage.no_version = release.is_none();
    damage.no_settings = !facts.has_environment;
    let mut conf = release.map_or_else(Conf::default, |(version, _)| Conf::defaults_of(version));
    for (name, value) in &facts.properties {
        if let Some(key) = Key::named(name).filter(|key| *key != Key::ExecutorInstances)
            && !set(&mut conf, key, value)
        {
            damage.unusable_settings.push(key.name());
        }
    }
    if let Some(failures) = facts.property(MASTER).and_then(local_failures) {
        // Spark ignores these three keys in local mode.
        set(&mut conf, Key::TaskMaxFailures, failures);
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

/// The release and patch level in free text such as `3.0.1-amzn-0`.
fn release(text: &str) -> Option<(SparkVersion, u32)> {
    let mut numbers = text.trim().split(|c: char| !c.is_ascii_digit()).map(|digits| digits.parse().ok());
    let version = SparkVersion(numbers.next()??, numbers.next()??);
    Some((version, numbers.next().flatten().unwrap_or(0)))
}

/// Until SPARK-42157, the default pool was FIFO even without an allocation file.
fn has_fair_default_pool(version: SparkVersion, patch: u32) -> bool {
    match version {
        SparkVersion(3, 2) => patch >= 4,
        SparkVersion(3, 3) => patch >= 2,
        _ => version >= SparkVersion(3, 4),
    }
}

/// The failures that a master such as `local[4]` or `local[4,3]` allows a task.
fn local_failures(master: &str) -> Option<&str> {
    let threads = match master.strip_prefix("local")? {
        "" => "",
        rest => rest.strip_prefix('[')?.strip_suffix(']')?,
    };
    Some(threads.split_once(',').map_or("1", |(_, failures)| failures))
}
