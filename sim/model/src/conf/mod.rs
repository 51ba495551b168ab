//! Spark's configuration, as far as it bears on scheduling.

mod keys;
mod manual;
mod version;

use std::collections::BTreeMap;

use keys::{Fallback, Kind};
pub use keys::{Key, KeyInfo};
pub use version::SparkVersion;

use crate::{Cpus, Ms, PolicyInfo, Problem, limits, units};

/// `stagesim.policy.NAME` gives a policy's parameter its value in every pool that does not, and in the root.
const POLICY_PREFIX: &str = "stagesim.policy.";
/// SPARK-58192.
const FRACTIONAL_CPUS: SparkVersion = SparkVersion(4, 3);

/// The keys that were set, each checked. Keys that are not modelled are never stored, so none can leak into a report.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Conf {
    /// It decides which keys exist, their names and their defaults.
    version: SparkVersion,
    /// Each with the name that it was set by.
    values: BTreeMap<Key, (&'static str, Value)>,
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
    /// Why [`Self::set`] calls a key of [`Key::SHARING`] ignored.
    pub const ONLY_FOR_SHARING: &str = "only a shared cluster reads it";

    /// That release of Spark, with nothing set.
    pub fn defaults_of(version: SparkVersion) -> Self {
        Self { version, ..Self::default() }
    }

    pub fn version(&self) -> SparkVersion {
        self.version
    }

    /// The name by which to set the key here, or `None` if this release has no such key.
    pub fn name_of(&self, key: Key) -> Option<&'static str> {
        self.values.get(&key).map(|(name, _)| *name).or_else(|| key.name_in(self.version))
    }

    /// What [`Self::set`] would say under a release that has the key, for a reader that does not know the release yet.
    pub fn try_setting(name: &str, text: &str, policies: &[PolicyInfo]) -> Result<KeyUse, Problem> {
        Self::of_release_with(name).set(name, text, policies)
    }

    /// The same for [`Self::set_for_sharing`].
    pub fn try_setting_for_sharing(name: &str, text: &str, policies: &[PolicyInfo]) -> Result<KeyUse, Problem> {
        Self::of_release_with(name).set_for_sharing(name, text, policies)
    }

    fn of_release_with(name: &str) -> Self {
        let former = Key::named_anywhere(name).and_then(|key| key.info().history.former);
        former.filter(|former| former.name == name).map_or_else(Self::default, |former| Self::defaults_of(former.since))
    }

    /// Why Spark would not read a modelled key by this name, if it would not.
    pub fn passes_over(&self, name: &str) -> Option<Problem> {
        let (key, version) = (Key::named_anywhere(name)?, self.version);
        let history = key.info().history;
        let (cause, fix) = if key.names_in(version).any(|read| read == name) {
            let winner = self.values.get(&key).filter(|(set_by, _)| *set_by != name && *set_by == key.name())?.0;
            (format!("`{winner}` is set"), "change that key instead".to_owned())
        } else {
            let dropped = history.former.and_then(|former| former.dropped).filter(|dropped| *dropped <= version);
            let cause = if dropped.is_some() { "no longer reads it" } else { "does not have it" };
            let first = history.former.filter(|former| former.name == name).map(|former| former.since);
            let fix = match key.name_in(version) {
                Some(spelling) => format!("write `{spelling}`"),
                None => format!("it came with Spark {}", first.or(history.since)?),
            };
            (format!("Spark {version} {cause}"), fix)
        };
        Some(Problem::new(format!("`{name}` is ignored, since {cause}"), fix))
    }

    /// Sets a key as `--conf` does. The error leaves out the key's name: the caller shows the place.
    ///
    /// A key of [`Key::SHARING`] counts as ignored, whatever its value. A good value is kept all the same, since the
    /// application may yet be put on a shared cluster.
    pub fn set(&mut self, name: &str, text: &str, policies: &[PolicyInfo]) -> Result<KeyUse, Problem> {
        let outcome = self.set_for_sharing(name, text, policies);
        match outcome {
            _ if Key::named_for_sharing(name).is_none() => outcome,
            Ok(KeyUse::Modelled) => Ok(KeyUse::Ignored(Problem::new(not_modelled_cause(name), Self::ONLY_FOR_SHARING))),
            Err(Problem { cause, fix }) => {
                Ok(KeyUse::Ignored(Problem::new(format!("`{name}` is ignored, since {cause}"), fix)))
            }
            ignored => ignored,
        }
    }

    /// As [`Self::set`], for an application on a shared cluster.
    pub fn set_for_sharing(&mut self, name: &str, text: &str, policies: &[PolicyInfo]) -> Result<KeyUse, Problem> {
        if let Some(parameter) = name.strip_prefix(POLICY_PREFIX) {
            let parameter = PolicyInfo::parameter(policies, parameter, &[])?;
            PolicyInfo::parameter_value(parameter, text)?;
            self.policy_defaults.insert(parameter.name(), text.trim().into());
            return Ok(KeyUse::Modelled);
        }
        let Some(key) = Key::named_anywhere(name) else { return Ok(not_modelled(name, self.version)) };
        if let Some(problem) = self.passes_over(name) {
            return Ok(KeyUse::Ignored(problem));
        }
        let value = match key.info().kind {
            Kind::Mode => Value::Mode(PolicyInfo::find(policies, text)?.name.clone()),
            Kind::LocalMaster if Self::local_master(text).is_none() => {
                let fix = "only local[N] and local[N,F] are followed; size a cluster with --executors and --cores";
                return Ok(KeyUse::Ignored(Problem::new(format!("`{name}` is ignored"), fix)));
            }
            Kind::Cpus if self.version < FRACTIONAL_CPUS && units::number(text)?.fract() != 0.0 => {
                let cause = format!("`{}` is not a whole number, as Spark {} demands", text.trim(), self.version);
                return Err(Problem::new(cause, format!("fractions of a core came with Spark {FRACTIONAL_CPUS}")));
            }
            _ => match parse(key, text) {
                // Vendors have values of their own for these, such as `auto`, and files that hold them must open.
                Err(Problem { cause, fix }) if Key::MEMORY.contains(&key) || Key::PARTITIONING.contains(&key) => {
                    return Ok(KeyUse::Ignored(Problem::new(format!("`{name}` is ignored, since {cause}"), fix)));
                }
                parsed => parsed?,
            },
        };
        let name = key.names_in(self.version).find(|read| *read == name).expect("the name is not passed over");
        self.values.insert(key, (name, value));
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

    /// The failures of one task that abort its stage. Local mode, with its one executor, has a limit of its own.
    pub fn task_max_failures(&self, executors: usize) -> u32 {
        let local = self.text(Key::Master).filter(|_| executors == 1).and_then(|master| Self::local_master(&master));
        local.map_or(self.count(Key::TaskMaxFailures), |(_, failures)| failures)
    }

    /// The keys that were set, with names and values that this release accepts. Those of [`Key::SHARING`] are left out.
    pub fn entries(&self) -> impl Iterator<Item = (String, String)> {
        let spark = self.values.range(..Key::SHARING[0]).map(spelled);
        spark.chain(self.policy_defaults.iter().map(|(name, text)| (format!("{POLICY_PREFIX}{name}"), text.clone())))
    }

    /// The keys of [`Key::SHARING`] that were set.
    pub fn sharing_entries(&self) -> impl Iterator<Item = (String, String)> {
        self.values.range(Key::SHARING[0]..).map(spelled)
    }

    pub fn unset(&mut self, key: Key) {
        self.values.remove(&key);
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
            Some((_, Value::Mode(name))) => name,
            _ => crate::FIFO,
        }
    }

    pub fn flag(&self, key: Key) -> bool {
        self.value(key) == Some(Value::Flag(true))
    }

    pub fn count(&self, key: Key) -> u32 {
        debug_assert!(matches!(key.info().kind, Kind::Count { .. }), "{} may be a fraction", key.name());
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
        let mut older = key.info().history.older_defaults.into_iter().flatten();
        let older = older.find(|(changed_in, _)| self.version < *changed_in);
        let default = older.map_or(key.info().default, |(_, text)| Fallback::Is(text));
        self.values.get(&key).map(|(_, value)| value.clone()).or_else(|| match default {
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

fn spelled((_, (name, value)): (&Key, &(&'static str, Value))) -> (String, String) {
    ((*name).to_owned(), value.spelling())
}

fn table_value(key: Key, text: &str) -> Value {
    parse(key, text).expect("the table's defaults are valid")
}

fn parse(key: Key, text: &str) -> Result<Value, Problem> {
    Ok(match key.info().kind {
        Kind::Flag => Value::Flag(units::boolean(text)?),
        Kind::Count { least, most } => Value::Number(units::whole(text, least, most)?.into()),
        Kind::Number { least, most } => Value::Number(units::number_in(text, least, most)?),
        Kind::Cpus => {
            let amount = units::number(text)?;
            let cause = if amount < Cpus::LEAST {
                "is too small"
            } else if amount > limits::CORES.into() {
                "is past the limit"
            } else if Cpus::new(amount).amount() != amount {
                "has more than the nine decimal places that Spark takes"
            } else {
                return Ok(Value::Number(amount));
            };
            let fix = format!("use a number such as 2 or 0.5, up to {}", limits::CORES);
            return Err(Problem::new(format!("`{}` {cause}", text.trim()), fix));
        }
        Kind::Quantity => {
            let (number, per_core) = text.trim().strip_suffix('m').map_or((text, 1.0), |number| (number, 1000.0));
            Value::Number(units::number_in(number, 0.001 * per_core, f64::from(limits::CORES) * per_core)? / per_core)
        }
        Kind::Word([]) if text.trim().is_empty() => return Err(Problem::new("the name is empty", "leave the key out")),
        Kind::Word(words) if !words.is_empty() && !words.contains(&text.trim()) => {
            return Err(Problem::unknown("value", text.trim(), words.iter().copied()));
        }
        Kind::Mode | Kind::LocalMaster | Kind::Word(_) => Value::Mode(text.trim().into()),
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

fn not_modelled_cause(name: &str) -> String {
    format!("`{name}` is not modelled, so it is ignored")
}

fn not_modelled(name: &str, version: SparkVersion) -> KeyUse {
    let cause = not_modelled_cause(name);
    let renamed = name.replace("blacklist", "excludeOnFailure").replace("Blacklisted", "Excluded");
    let listed =
        keys::NOT_MODELLED.iter().find(|(key, _)| renamed == *key || (key.ends_with('.') && name.starts_with(key)));
    if let Some((_, reason)) = listed {
        return KeyUse::Ignored(Problem::new(cause, *reason));
    }
    let spelled = || Key::ALL.iter().flat_map(|key| key.names_in(version).chain([key.name()]));
    let known = || spelled().chain(keys::NOT_MODELLED.iter().map(|(key, _)| *key));
    let without_prefix = format!("spark.{name}");
    match crate::closest(name, known()).or_else(|| crate::closest(&without_prefix, known())) {
        Some(near) => {
            KeyUse::Misspelt(Problem::new(format!("unknown Spark key `{name}`"), format!("did you mean `{near}`?")))
        }
        // A slip in one of these is no error, because scenario files that were released may hold it.
        None => KeyUse::Ignored(match crate::closest(name, Key::SHARING.iter().map(|key| key.name())) {
            Some(near) => Problem::new(cause, format!("did you mean `{near}`?")),
            None => Problem::new(cause, "it has no effect on the simulation"),
        }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_default_parses() {
        for conf in [Conf::default(), Conf::defaults_of(SparkVersion(1, 0))] {
            let mut with_default =
                Key::ALL.iter().chain(Key::SHARING).filter(|key| key.info().default != Fallback::Unset);
            assert!(with_default.all(|key| conf.text(*key).is_some()));
        }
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
        let batch = |(major, minor)| Conf::defaults_of(SparkVersion(major, minor)).count(Key::PodBatchSize);
        assert_eq!([(3, 5), (4, 0), (4, 1), (4, 2)].map(batch), [5, 10, 10, 20]);
    }

    const BLACKLIST: &str = "spark.blacklist.enabled";
    const EXCLUDE: &str = "spark.excludeOnFailure.enabled";

    fn warning(version: &str, name: &str) -> Option<String> {
        let mut conf = Conf::defaults_of(version.parse().unwrap());
        let outcome = conf.set(name, "true", &[]).unwrap();
        assert_eq!(conf.flag(Key::named(name).unwrap()), outcome == KeyUse::Modelled);
        if let KeyUse::Ignored(problem) = outcome { Some(problem.to_string()) } else { None }
    }

    #[test]
    fn each_release_reads_its_own_names() {
        let reads = |name| ["2.0", "2.1", "3.0", "3.1", "4.0", "4.1"].map(|version| warning(version, name).is_none());
        assert_eq!(reads(BLACKLIST), [false, true, true, true, true, false]);
        assert_eq!(reads(EXCLUDE), [false, false, false, true, true, true]);
        let names = [(2, 0), (2, 4), (3, 1)].map(|(major, minor)| Key::Exclusion.name_in(SparkVersion(major, minor)));
        assert_eq!(names, [None, Some(BLACKLIST), Some(EXCLUDE)]);
    }

    #[test]
    fn a_name_that_the_release_lacks_gets_the_right_one() {
        let reason = |version, name| warning(version, name).unwrap().split_once("since ").unwrap().1.to_owned();
        assert_eq!(reason("4.3", BLACKLIST), format!("Spark 4.3 no longer reads it; write `{EXCLUDE}`"));
        assert_eq!(reason("2.4.8", EXCLUDE), format!("Spark 2.4 does not have it; write `{BLACKLIST}`"));
        assert_eq!(reason("2.0", BLACKLIST), "Spark 2.0 does not have it; it came with Spark 2.1");
        assert_eq!(reason("3.3", Key::Efficiency.name()), "Spark 3.3 does not have it; it came with Spark 3.4");
    }

    #[test]
    fn the_newer_name_wins_in_either_order() {
        for settings in [[(BLACKLIST, "true"), (EXCLUDE, "false")], [(EXCLUDE, "false"), (BLACKLIST, "true")]] {
            let mut conf = Conf::defaults_of(SparkVersion(3, 5));
            for (name, text) in settings {
                let _ = conf.set(name, text, &[]).unwrap();
            }
            assert_eq!(conf.entries().collect::<Vec<_>>(), [(EXCLUDE.into(), "false".into())]);
        }
    }

    #[test]
    fn a_slip_is_told_from_a_key_that_is_not_modelled() {
        let set = |name| Conf::default().set(name, "1", &[]).unwrap();
        assert!(matches!(set("spark.locality.wiat"), KeyUse::Misspelt(p) if p.fix.contains("`spark.locality.wait`")));
        assert!(matches!(set("spark.driver.memory"), KeyUse::Ignored(_)));
    }
}
