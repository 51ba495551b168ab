//! Spark's keys in a shared scenario.

use stagesim_model::shared::{Manager, Standalone};
use stagesim_model::{Change, Conf, Key, KeyUse, Problem};

use super::Context;
use crate::diagnostics::Severity;
use crate::document::{Table, Value};
use crate::scenario::settings::{Setting, flattened, pools_file};

/// Gives a standalone master its own keys of `[conf]`, and returns the others, which are for every application.
pub(super) fn of_cluster(root: &Table<'_>, manager: &mut Manager, context: Context<'_>) -> Vec<Change> {
    let mut changes = read(root.get("conf"), manager, true, context);
    let mut conf = Conf::default();
    for change in changes.extract_if(.., |change| is_of_master(&change.key())) {
        // The value has been checked.
        let _ = conf.set(&change.key(), &change.value(), context.policies);
    }
    if let Manager::Standalone(master) = manager {
        *master = Standalone::new(&conf);
    }
    changes
}

pub(super) fn of_application(table: &Table<'_>, manager: &Manager, context: Context<'_>) -> Vec<Change> {
    read(table.get("conf"), manager, false, context)
}

fn is_of_master(name: &str) -> bool {
    Key::named_for_sharing(name).is_some_and(|key| Standalone::KEYS.contains(&key))
}

fn read(table: Option<Value<'_>>, manager: &Manager, is_of_cluster: bool, context: Context<'_>) -> Vec<Change> {
    let settings = table.map(flattened).unwrap_or_default();
    let changes = settings.iter().take_while(|setting| !setting.key.document.is_swamped()).filter_map(|setting| {
        let Setting { name, key, value } = setting;
        if Change::takes_pools_file(name) {
            return Some(Change::Pools { label: value.string()?, pools: pools_file(*value, context.policies)? });
        }
        let text = checked(name, setting, *value, Severity::Warning, context)?;
        let reason = match Key::named(name).or(Key::named_for_sharing(name)) {
            _ if is_of_master(name) && !is_of_cluster => Some("it is a setting of the master, and goes under [conf]"),
            known => known.and_then(|key| manager.ignores(key)),
        };
        if let Some(reason) = reason {
            key.note(Severity::Warning, || Problem::new(format!("`{name}` is ignored"), reason));
        }
        // A variant may choose the manager that reads it.
        (is_of_cluster || !is_of_master(name)).then(|| Change::Conf { key: name.clone(), value: text })
    });
    changes.collect()
}

/// The value of a Spark key, if the key is modelled and the value suits it. One that is not modelled has `severity`.
pub(super) fn checked(
    name: &str,
    setting: &Setting<'_>,
    value: Value<'_>,
    severity: Severity,
    context: Context<'_>,
) -> Option<String> {
    let text = value.spelling().unwrap_or_default();
    let (severity, problem) = match Conf::try_setting_for_sharing(name, &text, context.policies) {
        Ok(KeyUse::Modelled) => return value.parsed("one value", |text| Ok(text.into())),
        Ok(KeyUse::Ignored(Problem { cause, fix })) if severity == Severity::Error => {
            (severity, Problem::new(format!("{cause}, and comparing it would only repeat one run"), fix))
        }
        Ok(KeyUse::Ignored(problem)) => (severity, problem),
        Ok(KeyUse::Misspelt(problem)) => (Severity::Error, problem),
        Err(problem) => return value.parsed("one value", |_| Err(problem)),
    };
    setting.key.note(severity, || problem);
    setting.value.hide();
    None
}
