//! The release's commands, flags and exit codes work, and its files, columns and keys are there in their order.

use std::collections::{BTreeMap, BTreeSet};
use std::{fmt, fs};

use serde::de::{Deserialize, Deserializer, IgnoredAny, MapAccess, Visitor};

use crate::{Answers, names_in, recorded, released, stagesim};

/// Objects whose keys are settings or ids, and so are part of the answer and not of its form.
const KEYED_BY_DATA: [&str; 6] = ["conf", "changes", "spark_defaults", "settings", "checksums", "behind_jobs_ms"];
/// Outside checks read these by position, so new columns go at the end.
const READ_BY_POSITION: [&str; 2] = ["tasks.csv", "jobs.csv"];

/// JSON with its keys in their order.
#[derive(serde::Deserialize)]
#[serde(untagged)]
enum Tree {
    List(Vec<Tree>),
    Object(Entries),
    Leaf(IgnoredAny),
}

struct Entries(Vec<(String, Tree)>);

impl<'de> Deserialize<'de> for Entries {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Entries(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Entries {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(entry) = map.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }
}

/// For each place, such as a file or an object, the names in it, with spaces between.
#[derive(Default)]
struct Form(BTreeMap<String, String>);

impl Form {
    /// The first object at a place stands for all.
    fn add<'a>(&mut self, place: &str, names: impl IntoIterator<Item = &'a str>) {
        self.0.entry(place.into()).or_insert_with(|| Vec::from_iter(names).join(" "));
    }

    fn add_tree(&mut self, place: &str, tree: &Tree) {
        match tree {
            Tree::List(items) => items.iter().for_each(|item| self.add_tree(place, item)),
            Tree::Object(Entries(entries)) => {
                self.add(place, entries.iter().map(|(key, _)| key.as_str()));
                for (key, value) in entries.iter().filter(|(key, _)| !KEYED_BY_DATA.contains(&key.as_str())) {
                    self.add_tree(&format!("{place} {key}"), value);
                }
            }
            Tree::Leaf(_) => {}
        }
    }

    fn add_json(&mut self, place: &str, text: &str) {
        self.add_tree(place, &serde_json::from_str(text).unwrap());
    }

    fn of(line: &str) -> Self {
        let (out, mut form) = (tempfile::tempdir().unwrap(), Self::default());
        let output = stagesim(line, out.path());
        let printed = String::from_utf8(output.stdout).unwrap();
        form.add("exit code", [output.status.code().unwrap().to_string().as_str()]);
        if line.ends_with("--help") {
            let words = printed.split(|c: char| c != '-' && !c.is_ascii_alphabetic());
            let is_flag = |word: &&str| word.starts_with('-') && word.ends_with(char::is_alphabetic);
            form.add("flags", words.filter(is_flag).collect::<BTreeSet<_>>());
        } else if line.ends_with("--json") {
            form.add_json("printed", &printed);
        }
        let files = names_in(out.path());
        form.add("files", files.iter().map(String::as_str));
        for name in &files {
            let text = || fs::read_to_string(out.path().join(name)).unwrap();
            match name.as_str() {
                "summary.json" | "perfetto.json" => form.add_json(name, &text()),
                "events.jsonl" => text().lines().for_each(|event| {
                    let kind = &serde_json::from_str::<serde_json::Value>(event).unwrap()["event"];
                    form.add_json(&format!("{name} {}", kind.as_str().unwrap()), event);
                }),
                _ if name.ends_with(".csv") => form.add(name, text().lines().next().unwrap().split(',')),
                _ => {}
            }
        }
        form.0.retain(|_, names| !names.is_empty());
        form
    }
}

#[test]
fn every_command_line_of_the_release_keeps_its_form() {
    let lines = fs::read_to_string(released("commands.txt")).unwrap();
    let now: Answers = lines.lines().map(|line| (line.to_owned(), Form::of(line).0)).collect();
    let promised = recorded("commands.json", &now);
    assert!(promised.keys().eq(now.keys()));
    let mut broken = Vec::new();
    for (line, form) in &promised {
        for (place, names) in form {
            let found = now[line].get(place).map_or("", String::as_str);
            let mut rest = found.split(' ');
            let is_kept = match READ_BY_POSITION.contains(&place.as_str()) {
                true => names.split(' ').all(|name| rest.next() == Some(name)),
                false => names.split(' ').all(|name| rest.any(|other| other == name)),
            };
            broken.extend((!is_kept).then(|| format!("stagesim {line}\n  {place}\n  was {names}\n  is  {found}\n")));
        }
    }
    assert!(broken.is_empty(), "{}", broken.concat());
}
