//! Spark's configuration, as far as it bears on scheduling.

mod keys;
mod manual;

use std::collections::BTreeMap;

use keys::{Fallback, Kind};
pub use keys::{Key, KeyInfo};

use crate::{Ms, PolicyInfo, Problem, limits, units};

/// `stagesim.policy.NAME` gives a policy's parameter its value in every pool that does not, and in the root.
const POLICY_PREFIX: &str = "stagesim.policy.";

/// A Spark release: major and minor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SparkVersion(pub u32, pub u32);

/// The keys that were set, each checked. Keys that are not modelled are never stored, so none can leak into a report.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Conf {
    values: BTreeMap<Key, Value>,
    policy_defaults: BTreeMap<&'static str, String>,
}

#[derive(Clone, Debug, PartialEq)]
enum Value {
    Flag(bool),
    Number(f64),
    Time(Ms),
    Bytes(u64),
    Mode(String),
}

/// What became of a key that was set.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub enum KeyUse {
    Modelled,
    /// The problem says why, for a warning.
    Ignored(Problem),
    /// Ignored too, but so near a modelled key that it is probably a slip.
    Misspelt(Problem),
}

impl Key {
    /// The locality waits of single levels, best level first.
    pub const LEVEL_WAITS: [Self; 3] = [Self::LocalityWaitProcess, Self::LocalityWaitNode, Self::LocalityWaitRack];
    pub const MEMORY: [Self; 3] = [Self::ExecutorMemory, Self::MemoryFraction, Self::StorageFraction];
    /// The keys that decide how many partitions a stage has.
    pub const PARTITIONING: [Self; 7] = [
        Self::ShufflePartitions,
        Self::DefaultParallelism,
        Self::Adaptive,
        Self::Coalesce,
        Self::AdvisorySize,
        Self::ParallelismFirst,
        Self::MaxPartitionBytes,
    ];
}

impl Conf {
    /// The defaults of an earlier release, spelled out where they differ from today's.
    pub fn defaults_of(version: SparkVersion) -> Self {
        let older = keys::OLDER_DEFAULTS.iter().filter(|(_, changed_in, _)| version < *changed_in);
        Self { values: older.map(|(key, _, text)| (*key, table_value(*key, text))).collect(), ..Self::default() }
    }

    /// Sets a key as `--conf` does. The error leaves out the key's name: the caller shows the place.
    pub fn set(&mut self, name: &str, text: &str, policies: &[PolicyInfo]) -> Result<KeyUse, Problem> {
        if let Some(parameter) = name.strip_prefix(POLICY_PREFIX) {
            let parameter = PolicyInfo::parameter(policies, parameter, &[])?;
            PolicyInfo::parameter_value(parameter, text)?;
            self.policy_defaults.insert(parameter.name(), text.trim().into());
            return Ok(KeyUse::Modelled);
        }
        let Some(key) = Key::named(name) else { return Ok(not_modelled(name)) };
        let value = match key.info().kind {
            Kind::Mode => Value::Mode(PolicyInfo::find(policies, text)?.name.clone()),
            Kind::LocalMaster if Self::local_master(text).is_none() => {
                let fix = "only local[N] and local[N,F] are followed; size a cluster with --executors and --cores";
                return Ok(KeyUse::Ignored(Problem::new(format!("`{name}` is ignored"), fix)));
            }
            _ => match parse(key, text) {
                // Vendors have values of their own for these, such as `auto`, and files that hold them must open.
                Err(Problem { cause, fix }) if Key::MEMORY.contains(&key) || Key::PARTITIONING.contains(&key) => {
                    return Ok(KeyUse::Ignored(Problem::new(format!("`{name}` is ignored, since {cause}"), fix)));
                }
                parsed => parsed?,
            },
        };
        self.values.insert(key, value);
        Ok(KeyUse::Modelled)
    }

    /// The cores, and the failures allowed to a task, of a master such as `local[4]` or `local[4,3]`.
    pub fn local_master(master: &str) -> Option<(u32, u32)> {
        let numbers = match master.trim().strip_prefix("local")? {
            "" => "1",
            rest => rest.strip_prefix('[')?.strip_suffix(']')?,
        };
        let (threads, failures) = numbers.split_once(',').unwrap_or((numbers, "1"));
        units::whole(threads, 1, limits::CORES).ok().zip(units::whole(failures, 1, i32::MAX as u32).ok())
    }

    /// The keys that were set, with values in a spelling that Spark accepts.
    pub fn entries(&self) -> impl Iterator<Item = (String, String)> {
        let spark = self.values.iter().map(|(key, value)| (key.name().to_owned(), value.spelling()));
        spark.chain(self.policy_defaults.iter().map(|(name, text)| (format!("{POLICY_PREFIX}{name}"), text.clone())))
    }

    pub fn is_set(&self, key: Key) -> bool {
        self.values.contains_key(&key)
    }

    /// The value in force, in a spelling that Spark accepts.
    pub fn text(&self, key: Key) -> Option<String> {
        self.value(key).map(|value| value.spelling())
    }

    pub fn policy_default(&self, parameter: &str) -> Option<&str> {
        self.policy_defaults.get(parameter).map(String::as_str)
    }

    /// The name of the root pool's policy.
    pub fn mode(&self) -> &str {
        match self.values.get(&Key::Mode) {
            Some(Value::Mode(name)) => name,
            _ => crate::FIFO,
        }
    }

    pub fn flag(&self, key: Key) -> bool {
        self.value(key) == Some(Value::Flag(true))
    }

    pub fn count(&self, key: Key) -> u32 {
        self.number(key) as u32
    }

    pub fn number(&self, key: Key) -> f64 {
        self.optional_number(key).expect("the key is a number with a default")
    }

    pub fn optional_number(&self, key: Key) -> Option<f64> {
        if let Some(Value::Number(number)) = self.value(key) { Some(number) } else { None }
    }

    pub fn time(&self, key: Key) -> Ms {
        self.optional_time(key).expect("the key is a time with a default")
    }

    pub fn optional_time(&self, key: Key) -> Option<Ms> {
        if let Some(Value::Time(ms)) = self.value(key) { Some(ms) } else { None }
    }

    pub fn bytes(&self, key: Key) -> u64 {
        self.optional_bytes(key).expect("the key is a size with a default")
    }

    pub fn optional_bytes(&self, key: Key) -> Option<u64> {
        if let Some(Value::Bytes(bytes)) = self.value(key) { Some(bytes) } else { None }
    }

    fn value(&self, key: Key) -> Option<Value> {
        self.values.get(&key).cloned().or_else(|| match key.info().default {
            Fallback::Is(text) => Some(table_value(key, text)),
            Fallback::SameAs(other) => self.value(other),
            Fallback::Unset => None,
        })
    }
}

impl Value {
    fn spelling(&self) -> String {
        match self {
            Self::Flag(flag) => flag.to_string(),
            Self::Number(number) => number.to_string(),
            Self::Time(ms) => units::spark_duration(*ms),
            Self::Bytes(bytes) => units::spark_size(*bytes),
            Self::Mode(name) => name.clone(),
        }
    }
}

fn table_value(key: Key, text: &str) -> Value {
    parse(key, text).expect("the table's defaults are valid")
}

fn parse(key: Key, text: &str) -> Result<Value, Problem> {
    Ok(match key.info().kind {
        Kind::Flag => Value::Flag(units::boolean(text)?),
        Kind::Count { least, most } => Value::Number(units::whole(text, least, most)?.into()),
        Kind::Number { least, most } => Value::Number(units::number_in(text, least, most)?),
        Kind::Mode | Kind::LocalMaster => Value::Mode(text.trim().into()),
        Kind::Bytes { bare_unit, least } => {
            let bytes = units::bytes(text)?.saturating_mul(if units::number(text).is_ok() { bare_unit } else { 1 });
            if bytes < least {
                let fix = format!("use at least {}", units::spark_size(least));
                return Err(Problem::new(format!("`{}` is too small", text.trim()), fix));
            }
            Value::Bytes(bytes.min(limits::BYTES) / bare_unit * bare_unit)
        }
        Kind::Time { bare_unit, least } => {
            // People write Long.MaxValue for "never", so a huge time is capped rather than refused.
            let ms = (units::exact_duration(text, bare_unit)?.round() as Ms).min(limits::TIME);
            // Spark keeps such a key in its bare unit, and drops the rest.
            let ms = ms - ms % bare_unit as Ms;
            if ms < least {
                let fix = format!("use at least {}", units::spark_duration(least));
                return Err(Problem::new(format!("`{}` is too short", text.trim()), fix));
            }
            Value::Time(ms)
        }
    })
}

fn not_modelled(name: &str) -> KeyUse {
    let cause = format!("`{name}` is not modelled, so it is ignored");
    let listed =
        keys::NOT_MODELLED.iter().find(|(key, _)| name == *key || (key.ends_with('.') && name.starts_with(key)));
    if let Some((_, reason)) = listed {
        return KeyUse::Ignored(Problem::new(cause, *reason));
    }
    let known = || Key::ALL.iter().map(|key| key.name()).chain(keys::NOT_MODELLED.iter().map(|(key, _)| *key));
    let without_prefix = format!("spark.{name}");
    match crate::closest(name, known()).or_else(|| crate::closest(&without_prefix, known())) {
        Some(near) => {
            KeyUse::Misspelt(Problem::new(format!("unknown Spark key `{name}`"), format!("did you mean `{near}`?")))
        }
        None => KeyUse::Ignored(Problem::new(cause, "it has no effect on the simulation")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_default_parses() {
        let with_default = Key::ALL.iter().filter(|key| key.info().default != Fallback::Unset);
        assert!(with_default.into_iter().all(|key| Conf::default().text(*key).is_some()));
    }

    #[test]
    fn a_level_falls_back_on_the_general_wait() {
        let mut conf = Conf::default();
        assert_eq!(conf.set("spark.locality.wait", "1.5 s", &[]), Ok(KeyUse::Modelled));
        assert_eq!(conf.set("spark.locality.wait.rack", "0", &[]), Ok(KeyUse::Modelled));
        assert_eq!((conf.time(Key::LocalityWaitNode), conf.time(Key::LocalityWaitRack)), (1500, 0));
    }

    #[test]
    fn a_bare_number_counts_in_the_unit_of_its_key() {
        let mut conf = Conf::default();
        assert_eq!(conf.set("spark.dynamicAllocation.executorIdleTimeout", "30", &[]), Ok(KeyUse::Modelled));
        assert_eq!(conf.time(Key::IdleTimeout), 30_000);
    }

    #[test]
    fn older_releases_keep_their_defaults() {
        assert!(Conf::defaults_of(SparkVersion(3, 0)).flag(Key::LegacyLocalityReset));
        assert!(!Conf::defaults_of(SparkVersion(3, 1)).flag(Key::LegacyLocalityReset));
        assert_eq!(Conf::defaults_of(SparkVersion(3, 5)).number(Key::SpeculationQuantile), 0.75);
    }

    #[test]
    fn a_slip_is_told_from_a_key_that_is_not_modelled() {
        let set = |name| Conf::default().set(name, "1", &[]).unwrap();
        assert!(matches!(set("spark.locality.wiat"), KeyUse::Misspelt(p) if p.fix.contains("`spark.locality.wait`")));
        assert!(matches!(set("spark.driver.memory"), KeyUse::Ignored(_)));
    }
}
