//! Settings in the forms that `spark-submit` takes: `--conf`, properties files and allocation files.

mod allocation;
mod pool_rules;
mod pool_tree;
mod properties;

use std::path::Path;

pub(crate) use allocation::{open_allocation_file, parse_pools};
pub(crate) use pool_tree::parents_first;
use stagesim_model::{Change, Conf, KeyUse, PolicyInfo, Pool, Problem};
use stagesim_spec::shared::SharedChange;

use crate::diagnostics::{Diagnostics, Severity};
use crate::file::TextFile;
use crate::limits::{SETTINGS, SETTINGS_BYTES};

/// Changes to a model, each with a valid value. Keys that are not modelled leave a warning and no change.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings {
    pub changes: Vec<Change>,
    pub warnings: Diagnostics,
}

/// What is wrong with a setting, by the part to point at.
enum Fault {
    IgnoredKey(Problem),
    BadValue(Problem),
    NoPoolsFile(Problem),
}

/// [`Conf::try_setting`], or its form for a shared cluster.
type TrySetting = fn(&str, &str, &[PolicyInfo]) -> Result<KeyUse, Problem>;

/// What decides whether a key and its value are known.
#[derive(Clone, Copy)]
struct Known<'a> {
    policies: &'a [PolicyInfo],
    try_setting: TrySetting,
    takes_cluster_keys: bool,
}

impl<'a> Known<'a> {
    fn alone(policies: &'a [PolicyInfo]) -> Self {
        Self { policies, try_setting: Conf::try_setting, takes_cluster_keys: false }
    }

    fn shared(policies: &'a [PolicyInfo]) -> Self {
        Self { policies, try_setting: Conf::try_setting_for_sharing, takes_cluster_keys: true }
    }
}

impl Settings {
    /// Reads a `spark-defaults.conf`, or any Java properties file.
    pub fn read_properties(path: &Path, policies: &[PolicyInfo]) -> Result<Self, Diagnostics> {
        Self::of_properties(&TextFile::read(path, SETTINGS_BYTES)?, Known::alone(policies))
    }

    /// The same for applications on a shared cluster, whose manager reads more keys.
    pub fn read_shared_properties(path: &Path, policies: &[PolicyInfo]) -> Result<Self, Diagnostics> {
        Self::of_properties(&TextFile::read(path, SETTINGS_BYTES)?, Known::shared(policies))
    }

    /// Reads the texts of a properties file and an allocation file, as they would be read from disk.
    pub fn from_texts(properties: &str, pools: Option<&str>, policies: &[PolicyInfo]) -> Result<Self, Diagnostics> {
        let file = |text: &str| TextFile::decode("text", text.into(), SETTINGS_BYTES);
        let mut settings = Self::of_properties(&file(properties)?, Known::alone(policies))?;
        if let Some(pools) = pools {
            settings.add_pools("text", &file(pools)?, policies);
        }
        settings.unless_wrong()
    }

    fn of_properties(file: &TextFile, known: Known<'_>) -> Result<Self, Diagnostics> {
        let mut settings = Self { changes: Vec::new(), warnings: file.opening_warnings() };
        let properties = properties::parse(&file.text);
        if properties.len() > SETTINGS {
            let cause = format!("`{}` is past the limit of {SETTINGS} keys", file.name);
            return Err(Problem::new(cause, "check that it is a properties file").into());
        }
        if properties.is_empty() {
            let problem = Problem::new(format!("`{}` sets nothing", file.name), "check that it is the right file");
            settings.warnings.push(Severity::Warning, problem, None);
        }
        for property in &properties {
            let (key, value) = (property.key.as_str(), property.value.as_str());
            // spark-submit drops other keys, so `cores` here is not the flag of that name.
            let outcome = if key.starts_with("spark.") || key.starts_with("stagesim.") {
                settings.add(key, value, &file.folder, known)
            } else {
                check_conf(key, value, known)
            };
            let (severity, problem, span) = match outcome {
                Ok(()) => continue,
                Err(Fault::IgnoredKey(problem)) => (Severity::Warning, problem, &property.key_span),
                Err(Fault::BadValue(problem)) => (Severity::Error, problem.about(key), &property.value_span),
                // The file of a real cluster names a path on that cluster.
                Err(Fault::NoPoolsFile(Problem { cause, .. })) => {
                    let problem = Problem::new(format!("{key} is ignored: {cause}"), "pass a copy with --pools");
                    (Severity::Warning, problem, &property.value_span)
                }
            };
            settings.warnings.push_at(severity, problem, || Some(file.place(span.clone(), &[])));
        }
        settings.unless_wrong()
    }

    /// Reads a `fairscheduler.xml`.
    pub fn read_pools(path: &Path, policies: &[PolicyInfo]) -> Result<Self, Diagnostics> {
        let mut settings = Self::default();
        settings.add_pools(&path.display().to_string(), &TextFile::read(path, SETTINGS_BYTES)?, policies);
        settings.unless_wrong()
    }

    /// Reads one setting of `flag`: a Spark key, `executors`, `cores`, `pools` (a path) or `pool.NAME.KEY`.
    pub fn from_flag(flag: &str, key: &str, value: &str, policies: &[PolicyInfo]) -> Result<Self, Diagnostics> {
        Self::of_flag(flag, key, value, Known::alone(policies))
    }

    /// The same for applications on a shared cluster.
    pub fn shared_flag(flag: &str, key: &str, value: &str, policies: &[PolicyInfo]) -> Result<Self, Diagnostics> {
        Self::of_flag(flag, key, value, Known::shared(policies))
    }

    fn of_flag(flag: &str, key: &str, value: &str, known: Known<'_>) -> Result<Self, Diagnostics> {
        let (mut settings, key) = (Self::default(), key.trim());
        match settings.add(key, value.trim(), Path::new(""), known) {
            Ok(()) => {}
            Err(Fault::IgnoredKey(problem)) => settings.warnings.push(Severity::Warning, problem, None),
            Err(Fault::BadValue(problem) | Fault::NoPoolsFile(problem)) => {
                return Err(problem.about(&format!("{flag} {key}")).into());
            }
        }
        settings.unless_wrong()
    }

    fn add(&mut self, key: &str, value: &str, folder: &Path, known: Known<'_>) -> Result<(), Fault> {
        let policies = known.policies;
        if Change::takes_pools_file(key) {
            self.add_pools(value, &open_allocation_file(value, folder).map_err(Fault::NoPoolsFile)?, policies);
            return Ok(());
        }
        if let Some(own) = key.strip_prefix(SharedChange::PROPERTY_PREFIX).filter(|_| known.takes_cluster_keys) {
            SharedChange::parse(own, value).map_err(Fault::BadValue)?;
            self.changes.push(Change::Conf { key: key.into(), value: value.into() });
            return Ok(());
        }
        let change = Change::parse(key, value).map_err(Fault::BadValue)?;
        match &change {
            Change::Conf { .. } => check_conf(key, value, known)?,
            Change::Pool { pool, key, .. } => {
                Pool::new(pool.clone()).set(key, value, policies).map_err(Fault::BadValue)?
            }
            _ => {}
        }
        self.changes.push(change);
        Ok(())
    }

    fn add_pools(&mut self, label: &str, file: &TextFile, policies: &[PolicyInfo]) {
        let (pools, found) = parse_pools(file, policies);
        self.changes.push(Change::Pools { label: label.into(), pools });
        self.warnings.append(found);
    }

    fn unless_wrong(self) -> Result<Self, Diagnostics> {
        if self.warnings.has_errors() { Err(self.warnings) } else { Ok(self) }
    }
}

fn check_conf(key: &str, value: &str, known: Known<'_>) -> Result<(), Fault> {
    match (known.try_setting)(key, value, known.policies).map_err(Fault::BadValue)? {
        KeyUse::Modelled => Ok(()),
        KeyUse::Ignored(problem) => Err(Fault::IgnoredKey(problem)),
        KeyUse::Misspelt(Problem { cause, fix }) => Err(Fault::IgnoredKey(Problem::new(cause + " is ignored", fix))),
    }
}
