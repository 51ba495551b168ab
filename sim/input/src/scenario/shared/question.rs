//! What a shared scenario asks: variants, the grid of varied settings, and expectations.

use stagesim_model::{Change, Problem};
use stagesim_spec::shared::{SharedBound, SharedChange, SharedMeasure, SharedQuestion, SharedSpec, SharedVariant};

use super::{Context, conf, yarn};
use crate::diagnostics::Severity;
use crate::document::{Names, Table, Value};
use crate::limits::{ALTERNATIVES, SHARED_ALTERNATIVES};
use crate::scenario::keys::VARIANT;
use crate::scenario::question::settings_of;
use crate::scenario::settings::{Setting, pools_file};

pub(super) fn read(root: &Table<'_>, spec: &SharedSpec, context: Context<'_>) -> SharedQuestion {
    let tables = root.tables("variants", &VARIANT, SHARED_ALTERNATIVES);
    let names = Names::of("variant", &tables);
    let variant = |(table, name): (&Table<'_>, &str)| {
        let settings = settings_of(table.value).into_iter().filter(|setting| setting.name != "name");
        let changes = settings.filter_map(|setting| change(&setting, setting.value, spec, context));
        SharedVariant { name: name.into(), changes: changes.collect() }
    };
    let axis = |setting: Setting<'_>| {
        let values = setting.value.list()?;
        let count = values.clone().count();
        if !(1..=SHARED_ALTERNATIVES).contains(&count) {
            let cause = format!("`{}` has {count} values to compare", setting.name);
            setting.value.error(cause, format!("list from 1 to {SHARED_ALTERNATIVES}"));
            return None;
        }
        // A fault in the key is the same for each value, and is told once.
        values.map(|value| change(&setting, value, spec, context)).collect()
    };
    let bound = |entry: Value<'_>| entry.parsed("an expectation", |text| SharedBound::parse(text, context.clock));
    SharedQuestion {
        text: root.read("question", Value::text).map(|text| text.split_whitespace().collect::<Vec<_>>().join(" ")),
        variants: tables.iter().zip(names.iter()).map(variant).collect(),
        grid: root.get("vary").map(settings_of).into_iter().flatten().filter_map(axis).collect(),
        seeds: root.read("seeds", |seeds| seeds.whole(1, ALTERNATIVES as u32)),
        by: root.read("rank_by", |measure| measure.parsed("text", SharedMeasure::parse)),
        expectations: root.items("expect").take_while(|entry| !entry.document.is_swamped()).filter_map(bound).collect(),
    }
}

fn change(setting: &Setting<'_>, value: Value<'_>, spec: &SharedSpec, context: Context<'_>) -> Option<SharedChange> {
    if value.document.is_swamped() {
        return None;
    }
    if setting.name.replace('_', "-") == SharedChange::QUEUES_FILE {
        let label = value.one_or_many().next().unwrap_or(value).string()?;
        let (yarn, file) = yarn::of_files(value);
        return Some(SharedChange::Queues { label, yarn: Box::new(yarn), file });
    }
    if Change::takes_pools_file(&setting.name) {
        let change = Change::Pools { label: value.string()?, pools: pools_file(value, context.policies)? };
        return Some(SharedChange::Setting { application: None, change });
    }
    let change = value.parsed("one value", |text| SharedChange::parse(&setting.name, text))?;
    // A comparison over a key that changes nothing would mislead, so here even a real Spark key is an error.
    if let SharedChange::Setting { change: Change::Conf { key, .. }, .. } = &change {
        conf::checked(key, setting, value, Severity::Error, context)?;
    }
    // Applications that could not be read must not be missed here too.
    if value.document.error_count() == 0 {
        value.accept(names_an_application(&change, spec))?;
    }
    Some(change)
}

fn names_an_application(change: &SharedChange, spec: &SharedSpec) -> Result<(), Problem> {
    match change {
        SharedChange::Start { application: name, .. }
        | SharedChange::InQueue { application: Some(name), .. }
        | SharedChange::Deadline { application: Some(name), .. }
        | SharedChange::Setting { application: Some(name), .. }
        | SharedChange::Without(Some(name)) => spec.find(name).map(drop),
        _ => Ok(()),
    }
}
