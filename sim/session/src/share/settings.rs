//! Flags as changes to a shared cluster.

use std::path::PathBuf;

use stagesim_input::{Diagnostics, Settings, YarnFiles, read_capacity_scheduler};
use stagesim_model::{Change, Key, Master, PolicyInfo, Problem};
use stagesim_spec::shared::{SharedChange, SharedSpec};

use super::SharedSource;
use crate::settings::{OnWarnings, key_and_value};

/// The weakest first: the cluster's own flags, `--properties-file`, `--conf`, and then the sizes of every application.
pub(super) fn of_flags(
    source: &SharedSource,
    policies: &[PolicyInfo],
    warn: OnWarnings,
) -> Result<Vec<SharedChange>, Diagnostics> {
    let overlay = &source.overlay;
    let plain = |flags: &[(&str, Option<&String>)]| {
        let given = flags.iter().filter_map(|(key, value)| Some((key, (*value)?)));
        let parse = |(key, value): (&&str, &String)| {
            SharedChange::parse(key, value).map_err(|it| it.about(&format!("--{key}")))
        };
        given.map(parse).collect::<Result<Vec<_>, _>>()
    };
    let mut changes = plain(&[
        ("hosts", source.hosts.as_ref()),
        ("host-cores", source.host_cores.as_ref().or(overlay.host_cores.as_ref())),
        ("host-memory", source.host_memory.as_ref()),
        ("manager", source.manager.as_ref()),
    ])?;
    let queues = match (&source.capacity_scheduler[..], &source.capacities) {
        ([], None) => None,
        ([], Some(list)) => {
            Some(queues(list, YarnFiles::of_capacities(list).map_err(|it| it.about("--capacities"))?, warn))
        }
        (paths, None) => Some(queues_of_files(paths, warn)?),
        (_, Some(_)) => {
            let fix = "drop one; to change a share of the file, use --conf queue.NAME.capacity=N";
            return Err(Problem::new("--capacity-scheduler and --capacities both give the queues", fix).into());
        }
    };
    if queues.is_some()
        && changes.iter().any(|it| matches!(it, SharedChange::Manager(master) if *master != Master::Yarn))
    {
        return Err(Problem::new("only YARN has queues with capacities", "drop --manager, or the queues").into());
    }
    changes.extend(queues);
    if let Some(path) = &overlay.properties_file {
        changes.extend(for_all(Settings::read_shared_properties(path, policies)?, warn)?);
    }
    for setting in &overlay.conf {
        let (key, value) = key_and_value("--conf", setting, "spark.cores.max=16")?;
        changes.extend(change("--conf", key, value, policies, warn)?);
    }
    if let Some(path) = &overlay.pools {
        changes.extend(for_all(Settings::read_pools(path, policies)?, warn)?);
    }
    if !overlay.pool_rules.is_empty() {
        changes.extend(for_all(Settings::read_pool_rules(&overlay.pool_rules)?, warn)?);
    }
    changes.extend(plain(&[
        ("executors", overlay.executors.as_ref()),
        ("cores", overlay.cores.as_ref()),
        ("scale", overlay.scale.as_ref()),
    ])?);
    changes.extend(source.without.iter().map(|name| SharedChange::Without(Some(name.trim().into()))));
    Ok(changes)
}

/// One list of alternatives for each `--vary`.
pub(super) fn grid(
    flags: &[String],
    policies: &[PolicyInfo],
    warn: OnWarnings,
) -> Result<Vec<Vec<SharedChange>>, Diagnostics> {
    let list = |flag: &String| {
        let (key, text) = key_and_value("--vary", flag, "hosts=8,12,16")?;
        let values = match key {
            SharedChange::QUEUES_FILE => text.split(',').map(String::from).collect(),
            _ => stagesim_study::listed_values(key, text).map_err(|problem| problem.about("--vary"))?,
        };
        let mut changes = Vec::new();
        for value in values {
            let ignored =
                || Problem::new(format!("`--vary {key}` would change nothing"), "vary a key that is modelled");
            changes.push(change("--vary", key, &value, policies, warn)?.ok_or_else(ignored)?);
        }
        Ok(changes)
    };
    flags.iter().map(list).collect()
}

/// `None` for a Spark key that is ignored.
fn change(
    flag: &str,
    key: &str,
    value: &str,
    policies: &[PolicyInfo],
    warn: OnWarnings,
) -> Result<Option<SharedChange>, Diagnostics> {
    if key == SharedChange::QUEUES_FILE {
        return queues_of_files(&[value.trim().into()], warn).map(Some);
    }
    match SharedChange::parse(key, value).map_err(|problem| problem.about(&format!("{flag} {key}")))? {
        SharedChange::Setting { application, change } => {
            let Settings { mut changes, warnings } = Settings::shared_flag(flag, &change.key(), value, policies)?;
            warn(warnings.messages());
            Ok(changes.pop().map(|change| SharedChange::Setting { application, change }))
        }
        other => Ok(Some(other)),
    }
}

fn for_all(Settings { changes, warnings }: Settings, warn: OnWarnings) -> Result<Vec<SharedChange>, Problem> {
    warn(warnings.messages());
    let shared = |change: Change| match change.key().strip_prefix(SharedChange::PROPERTY_PREFIX) {
        Some(key) => SharedChange::parse(key, &change.value()),
        None => Ok(SharedChange::Setting { application: None, change }),
    };
    changes.into_iter().map(shared).collect()
}

fn queues_of_files(paths: &[PathBuf], warn: OnWarnings) -> Result<SharedChange, Diagnostics> {
    Ok(queues(&paths[0].display().to_string(), read_capacity_scheduler(paths)?, warn))
}

fn queues(label: &str, YarnFiles { yarn, scheduler_file, warnings }: YarnFiles, warn: OnWarnings) -> SharedChange {
    warn(warnings.messages());
    SharedChange::Queues { label: label.into(), yarn: yarn.into(), file: scheduler_file }
}

/// Of the Spark keys among the changes, those that can have no effect on this cluster or on these applications.
pub(super) fn idle_keys<'a>(spec: &SharedSpec, changes: impl IntoIterator<Item = &'a SharedChange>) -> Vec<String> {
    let idle = |change: &SharedChange| {
        let SharedChange::Setting { change: Change::Conf { key: name, .. }, .. } = change else { return None };
        let key = Key::named(name).or(Key::named_for_sharing(name))?;
        if let Some(reason) = spec.cluster.manager.ignores(key) {
            return Some(format!("`{name}` is ignored; {reason}"));
        }
        // The manager books memory even where no task is slowed by the lack of it.
        let reasons = spec.applications.iter().map(|it| it.spec.ignores(key).filter(|_| key != Key::ExecutorMemory));
        reasons.collect::<Option<Vec<Problem>>>()?.first().map(Problem::to_string)
    };
    let mut warnings = Vec::from_iter(changes.into_iter().filter_map(idle));
    warnings.dedup();
    warnings
}
