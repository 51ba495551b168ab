//! Hadoop's properties, each with the place where it was given.

use std::collections::BTreeMap;
use std::ops::Range;

use roxmltree::Node;
use stagesim_model::Problem;
use stagesim_model::shared::Yarn;

use super::{CAPACITY, YarnFiles, build, ignored};
use crate::diagnostics::{Diagnostics, Severity};
use crate::document::NodeId;
use crate::file::TextFile;
use crate::limits::YARN_PROPERTIES;
use crate::xml;

const KIND: xml::Kind = xml::Kind {
    noun: "a Hadoop configuration file",
    outline: "<configuration><property><name>...</name><value>...</value></property></configuration>",
};

#[derive(Clone)]
pub(crate) enum Origin {
    File { index: usize, span: Range<usize> },
    Scenario(NodeId),
}

pub(super) struct Property {
    pub(super) value: String,
    pub(super) origin: Origin,
    pub(super) is_read: bool,
}

#[derive(Default)]
pub(crate) struct Properties {
    files: Vec<TextFile>,
    pub(super) by_name: BTreeMap<String, Property>,
    /// The values in each file that no excerpt may show: `yarn-site.xml` can hold passwords.
    hidden: Vec<Vec<Range<usize>>>,
    /// The file that lists the root's queues.
    scheduler_file: Option<usize>,
    found: Diagnostics,
    notes: Vec<(Option<Origin>, Severity, Problem)>,
}

impl Properties {
    pub(crate) fn add_file(&mut self, file: TextFile) {
        self.found.append(file.opening_warnings());
        self.hidden.push(Vec::new());
        if let Some(document) = xml::parse(&file, &KIND, &mut self.found) {
            self.add_elements(document.root_element(), xml::skipped(&file));
        }
        self.files.push(file);
    }

    fn add_elements(&mut self, root: Node<'_, '_>, skipped: usize) {
        let index = self.files.len();
        let origin = |node| Some(Origin::File { index, span: xml::span(node, skipped) });
        if !root.has_tag_name("configuration") {
            let fix = match root.tag_name().name() {
                "allocations" => "this is a file of fair scheduling; only YARN's capacity scheduler is modelled",
                _ => "give a capacity-scheduler.xml or a yarn-site.xml",
            };
            return self.note(origin(root), Severity::Error, Problem::new("the file has no <configuration>", fix));
        }
        for node in root.children().filter(|node| node.is_element() && !node.has_tag_name("property")) {
            let problem =
                Problem::new(format!("<{}> is not read", node.tag_name().name()), "give its properties directly");
            self.note(origin(node), Severity::Warning, problem);
        }
        let mut has_yarn_key = false;
        for (count, node) in root.children().filter(|node| node.has_tag_name("property")).enumerate() {
            if count == YARN_PROPERTIES {
                let cause = format!("the file is past the limit of {YARN_PROPERTIES} properties");
                return self.note(origin(node), Severity::Error, Problem::new(cause, "keep those of the scheduler"));
            }
            let child = |name| node.children().rfind(|child| child.has_tag_name(name));
            let part = |name| child(name).map(xml::text_of).or(node.attribute(name).map(String::from));
            let Some(name) = part("name").map(|name| name.trim().to_owned()) else {
                let problem = Problem::new("this property has no name, so it is ignored", "add <name>...</name>");
                self.note(origin(node), Severity::Warning, problem);
                continue;
            };
            let span = xml::span(child("value").unwrap_or(node), skipped);
            if !name.starts_with("yarn.scheduler.") && !name.starts_with("yarn.resourcemanager.monitor.") {
                self.hidden[index].push(span.clone());
            }
            has_yarn_key |= name.starts_with("yarn.");
            if name == format!("{CAPACITY}root.queues") {
                self.scheduler_file = Some(index);
            }
            let value = part("value").unwrap_or_default();
            let is_here =
                |earlier: &Property| matches!(earlier.origin, Origin::File { index: file, .. } if file == index);
            if self.by_name.get(&name).is_some_and(|earlier| is_here(earlier) && earlier.value != value.trim()) {
                let cause = format!("`{name}` is given twice, and as in Hadoop the last one counts");
                self.note(origin(node), Severity::Warning, Problem::new(cause, "remove one of them"));
            }
            self.set(name, &value, Origin::File { index, span });
        }
        if !has_yarn_key {
            let fix = "give a capacity-scheduler.xml or a yarn-site.xml";
            self.note(origin(root), Severity::Warning, Problem::new("the file sets no key of YARN", fix));
        }
    }

    /// An empty value sets nothing, as in Hadoop.
    pub(crate) fn set(&mut self, name: String, value: &str, origin: Origin) {
        if !value.trim().is_empty() {
            self.by_name.insert(name, Property { value: value.trim().into(), origin, is_read: false });
        }
    }

    /// Lists a queue, and those above it, under their parents. `path` starts with `root.`.
    pub(crate) fn add_queue(&mut self, path: &str, origin: &Origin) {
        for (at, _) in path.match_indices('.') {
            let name = path[at + 1..].split('.').next().unwrap_or_default();
            let blank = || Property { value: name.into(), origin: origin.clone(), is_read: false };
            let list = self.by_name.entry(format!("{CAPACITY}{}.queues", &path[..at])).or_insert_with(blank);
            if !list.value.split(',').any(|listed| listed.trim() == name) {
                list.value += &format!(",{name}");
            }
        }
    }

    /// The value of a key, unless it is not given or is a mistake.
    pub(super) fn read<T>(&mut self, name: &str, parse: impl FnOnce(&str) -> Result<T, Problem>) -> Option<T> {
        let property = self.by_name.get_mut(name)?;
        property.is_read = true;
        parse(&property.value).map_err(|problem| self.note_key(name, Severity::Error, problem.about(name))).ok()
    }

    pub(super) fn note_key(&mut self, name: &str, severity: Severity, problem: Problem) {
        self.note(self.by_name.get(name).map(|property| property.origin.clone()), severity, problem);
    }

    pub(super) fn has_errors(&self) -> bool {
        self.found.has_errors() || self.notes.iter().any(|(_, severity, _)| *severity == Severity::Error)
    }

    fn note(&mut self, origin: Option<Origin>, severity: Severity, problem: Problem) {
        self.notes.push((origin, severity, problem));
    }

    /// The result is sound only if its warnings hold no error, and `in_scenario` was told of none.
    pub(crate) fn into_yarn(mut self, mut in_scenario: impl FnMut(NodeId, Severity, Problem)) -> YarnFiles {
        let mut yarn = Yarn::default();
        if !self.has_errors() {
            yarn = build::yarn(&mut self);
            ignored::warn(&mut self, &yarn);
        }
        self.notes.sort_by_key(|(origin, ..)| match origin {
            Some(Origin::File { index, span }) => Some((*index, span.start)),
            _ => None,
        });
        for (origin, severity, problem) in self.notes {
            match origin {
                Some(Origin::Scenario(node)) => in_scenario(node, severity, problem),
                Some(Origin::File { index, span }) => {
                    self.found.push_at(severity, problem, || Some(self.files[index].place(span, &self.hidden[index])));
                }
                None => self.found.push(severity, problem, None),
            }
        }
        let scheduler_file = self.scheduler_file.map(|index| self.files[index].text.as_str().into());
        YarnFiles { yarn, scheduler_file, warnings: self.found }
    }
}
