//! `fairscheduler.xml`, read as Spark's `FairSchedulableBuilder` reads it. Where Spark falls back on a default, so
//! does this, with a warning.

use std::path::Path;

use roxmltree::{Document, Node};
use rustc_hash::FxHashMap;
use stagesim_model::{DEFAULT_POOL, PolicyInfo, Pool, Problem, closest};

use super::parents_first;
use crate::diagnostics::{Diagnostics, Severity};
use crate::file::TextFile;
use crate::limits::{POOLS, SETTINGS_BYTES};
use crate::xml;

/// Opens a path or a `file:` URI, starting from `folder`.
pub(crate) fn open_allocation_file(location: &str, folder: &Path) -> Result<TextFile, Problem> {
    let location = location.trim();
    let path = location.strip_prefix("file://").or(location.strip_prefix("file:")).unwrap_or(location);
    if let Some((scheme, _)) = path.split_once("://") {
        return Err(Problem::new(format!("a pools file cannot be read over {scheme}"), "name a local copy"));
    }
    TextFile::read(&folder.join(path), SETTINGS_BYTES)
}

/// The pools are sound only if the diagnostics hold no error.
pub(crate) fn parse_pools(file: &TextFile, policies: &[PolicyInfo]) -> (Vec<Pool>, Diagnostics) {
    const KIND: xml::Kind =
        xml::Kind { noun: "a pools file", outline: "<allocations><pool name=\"...\">...</pool></allocations>" };
    let mut reader = Reader { file, skipped: xml::skipped(file), policies, found: file.opening_warnings() };
    let document = xml::parse(file, &KIND, &mut reader.found);
    let pools = document.map(|document| reader.pools(&document)).unwrap_or_default();
    (pools, reader.found)
}

struct Reader<'a> {
    file: &'a TextFile,
    skipped: usize,
    policies: &'a [PolicyInfo],
    found: Diagnostics,
}

impl Reader<'_> {
    fn pools(&mut self, document: &Document<'_>) -> Vec<Pool> {
        let nodes: Vec<Node<'_, '_>> = document.descendants().filter(|node| node.has_tag_name("pool")).collect();
        if let Some(node) = nodes.get(POOLS) {
            self.note(Severity::Error, *node, format!("the file is past the limit of {POOLS} pools"), "declare fewer");
            return Vec::new();
        }
        if nodes.is_empty() {
            let cause = "the file declares no pool, so the default pool is FIFO, as in Spark";
            self.note(Severity::Warning, document.root_element(), cause, "add <pool name=\"...\"> elements");
            return vec![Pool::new(DEFAULT_POOL.into())];
        }
        let mut declared: Vec<(Pool, Node<'_, '_>)> = Vec::new();
        let mut positions = FxHashMap::default();
        for node in nodes {
            let pool = self.pool(node);
            let position = *positions.entry(pool.name.clone()).or_insert(declared.len());
            if position == declared.len() {
                declared.push((pool, node));
            } else {
                let cause = format!("pool `{}` is declared twice, and as in Spark the last one counts", pool.name);
                self.note(Severity::Warning, node, cause, "remove one of them");
                declared[position] = (pool, node);
            }
        }
        let (pools, nodes): (Vec<_>, Vec<_>) = declared.into_iter().unzip();
        let (pools, problems) = parents_first(pools);
        for (index, Problem { cause, fix }) in problems {
            self.note(Severity::Error, nodes[index], cause, fix);
        }
        pools
    }

    fn pool(&mut self, node: Node<'_, '_>) -> Pool {
        let mut pool = Pool::new(node.attribute("name").unwrap_or_default().into());
        if pool.name.is_empty() {
            self.note(Severity::Warning, node, "this pool has no name", "write <pool name=\"...\">");
        }
        for attribute in node.attributes().filter(|attribute| attribute.name() != "name") {
            let name = attribute.name();
            let cause = format!("the attribute `{name}` of a pool is ignored, as in Spark");
            self.note(Severity::Warning, node, cause, format!("write it as an element: <{name}>...</{name}>"));
        }
        // Spark joins the text of elements that have one name.
        let mut elements: Vec<(Node<'_, '_>, String)> = Vec::new();
        let mut positions = FxHashMap::default();
        for child in node.children().filter(Node::is_element) {
            let name = child.tag_name().name();
            if name == "pool" {
                let cause = "a pool within a pool is one more pool of the root, as in Spark";
                self.note(Severity::Warning, child, cause, "to nest it, give it a <parent> element");
                continue;
            }
            let text = xml::text_of(child);
            let position = *positions.entry(name).or_insert(elements.len());
            if position == elements.len() {
                elements.push((child, text));
            } else {
                let cause = format!("<{name}> is given twice, and as in Spark the texts are joined");
                self.note(Severity::Warning, child, cause, "remove one of them");
                elements[position].1 += &text;
            }
        }
        elements.iter().for_each(|(element, text)| self.set(&mut pool, *element, text.trim()));
        pool
    }

    fn set(&mut self, pool: &mut Pool, element: Node<'_, '_>, text: &str) {
        let name = element.tag_name().name();
        match (name, text.parse::<i32>()) {
            ("parent", _) => pool.parent = Some(text.into()).filter(|parent: &String| !parent.is_empty()),
            ("schedulingMode", _) => {
                if let Err(Problem { cause, fix }) = pool.set(name, text, self.policies) {
                    let cause = if text.is_empty() { "the scheduling mode is blank".into() } else { cause };
                    let cause = format!("{cause}, so pool `{}` is FIFO, as in Spark", pool.name);
                    self.note(Severity::Warning, element, cause, fix);
                }
            }
            ("weight" | "minShare", Err(_)) => {
                let default = if name == "weight" { pool.weight } else { pool.min_share };
                let cause =
                    format!("{name} `{text}` of pool `{}` is no integer, so it is {default}, as in Spark", pool.name);
                self.note(Severity::Warning, element, cause, "write a whole number, without a comma or a fraction");
            }
            ("weight", Ok(..0)) => {
                let cause = format!("pool `{}` has a negative weight, which is not modelled", pool.name);
                self.note(Severity::Error, element, cause, "use 1 or more");
            }
            ("weight", Ok(weight)) => pool.weight = weight.unsigned_abs(),
            // Spark's comparison treats any negative share as 0.
            ("minShare", Ok(share)) => pool.min_share = share.max(0).unsigned_abs(),
            _ if PolicyInfo::parameter(self.policies, name, &[]).is_ok() => {
                if let Err(Problem { cause, fix }) = pool.set(name, text, self.policies).map_err(|bad| bad.about(name))
                {
                    self.note(Severity::Error, element, cause, fix);
                }
            }
            _ => {
                let cause = format!("unknown element <{name}> in pool `{}` is ignored, as in Spark", pool.name);
                self.note(Severity::Warning, element, cause, self.suggestion(name));
            }
        }
    }

    fn suggestion(&self, element: &str) -> String {
        let parameters = self.policies.iter().flat_map(|policy| &policy.parameters).map(|parameter| parameter.name());
        let known: Vec<&str> =
            ["schedulingMode", "weight", "minShare", "parent"].into_iter().chain(parameters).collect();
        match closest(if element == "mode" { known[0] } else { element }, known.iter().copied()) {
            Some(near) => format!("did you mean <{near}>?"),
            None => format!("use one of {}", known.join(", ")),
        }
    }

    fn note(&mut self, severity: Severity, node: Node<'_, '_>, cause: impl Into<String>, fix: impl Into<String>) {
        let span = xml::span(node, self.skipped);
        self.found.push_at(severity, Problem::new(cause, fix), || Some(self.file.place(span, &[])));
    }
}
