//! `[yarn]` and `[[queues]]`. Their keys are short names for Hadoop's, and override those of its files.

use std::sync::Arc;

use stagesim_model::shared::Yarn;
use stagesim_model::{Problem, limits};

use super::cluster::short_name;
use super::keys;
use crate::document::{Names, Table, Value};
use crate::file::TextFile;
use crate::limits::{SETTINGS_BYTES, YARN_FILES};
use crate::scenario::settings::flattened;
use crate::yarn::{CAPACITY, MONITOR, Origin, PREEMPTION, Properties};

/// Also gives the text of the file that lists the queues.
pub(super) fn read(root: &Table<'_>) -> (Yarn, Option<Arc<str>>) {
    let (document, mut properties) = (root.value.document, Properties::default());
    if let Some(table) = root.table("yarn", &keys::YARN) {
        add_files(&mut properties, table.items("files"));
        for setting in table.get("conf").map(flattened).unwrap_or_default() {
            set(&mut properties, setting.name, setting.value);
        }
        for (key, value) in table.given().filter(|(key, _)| !["files", "conf"].contains(key)) {
            let name = match key {
                "calculator" => format!("{CAPACITY}resource-calculator"),
                "preemption" => MONITOR.into(),
                "preemption_interval" => format!("{PREEMPTION}monitoring_interval"),
                "wait_before_kill" => format!("{PREEMPTION}max_wait_before_kill"),
                _ => format!("yarn.scheduler.{}", key.replace('_', "-")),
            };
            set(&mut properties, name, value);
        }
    }
    let tables = root.tables("queues", &keys::QUEUE, limits::QUEUES);
    Names::of("queue", &tables);
    tables.iter().for_each(|table| add_queue(&mut properties, table));
    finish(properties, document.root())
}

/// The queues of the files that a variant names.
pub(super) fn of_files(paths: Value<'_>) -> (Yarn, Option<Arc<str>>) {
    let mut properties = Properties::default();
    add_files(&mut properties, paths.one_or_many());
    finish(properties, paths)
}

fn add_files<'a>(properties: &mut Properties, paths: impl Iterator<Item = Value<'a>>) {
    for (count, path) in paths.enumerate() {
        if count == YARN_FILES {
            return path.error(format!("YARN's files are past the limit of {YARN_FILES}"), "list fewer");
        }
        let read = |text: &str| TextFile::read(&path.document.folder().join(text), SETTINGS_BYTES);
        path.parsed("a path", read).into_iter().for_each(|file| properties.add_file(file));
    }
}

fn add_queue(properties: &mut Properties, table: &Table<'_>) {
    let Some((value, name)) = table.read("name", |value| Some((value, short_name(value)?))) else { return };
    let is_whole_path = name.split('.').next() == Some(Yarn::ROOT_NAME);
    let path = if is_whole_path { name } else { format!("{}.{name}", Yarn::ROOT_NAME) };
    if path.contains(|c: char| c == ',' || c.is_whitespace()) || path.split('.').any(str::is_empty) {
        return value.error(
            format!("`{path}` is no path of a queue"),
            "write a name without spaces or commas, such as \"prod\" or \"prod.etl\"",
        );
    }
    properties.add_queue(&path, &Origin::Scenario(value.id));
    for (key, value) in table.given().filter(|(key, _)| *key != "name") {
        let key = if key == "disable_preemption" { key.into() } else { key.replace('_', "-") };
        set(properties, format!("{CAPACITY}{path}.{key}"), value);
    }
}

fn set(properties: &mut Properties, name: String, value: Value<'_>) {
    let given = |text: &str| match text.trim() {
        "" => Err(Problem::new("the value is empty", "give one, or leave the key out")),
        text => Ok(text.to_owned()),
    };
    if let Some(text) = value.parsed("one value", given) {
        properties.set(name, &text, Origin::Scenario(value.id));
    }
}

fn finish(properties: Properties, anywhere: Value<'_>) -> (Yarn, Option<Arc<str>>) {
    let document = anywhere.document;
    let read = properties.into_yarn(|node, severity, problem| document.at(node).note(severity, || problem));
    document.adopt(read.warnings);
    (read.yarn, read.scheduler_file)
}
