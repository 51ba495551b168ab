//! The names that a file defines, and references to them.

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use stagesim_model::Problem;

use super::{Table, Value};
use crate::diagnostics::Severity;

/// How many names a suggestion is looked for among.
const MOST_CANDIDATES: usize = 2_000;

/// A name of up to seven bytes as one number. The leading 1 keeps names of different lengths apart.
#[inline(always)]
fn packed(name: &[u8]) -> Option<u64> {
    (name.len() < 8).then(|| name.iter().fold(1, |key, byte| key << 8 | u64::from(*byte)))
}

/// Names of one kind, numbered in the order of their definitions.
pub(crate) struct Names<'a> {
    kind: &'static str,
    in_order: Vec<Cow<'a, str>>,
    numbers: FxHashMap<Cow<'a, str>, u32>,
    /// The short names again, as [`packed`]: host names are looked up millions of times, and this saves a tenth
    /// of a large scenario's whole run.
    short: FxHashMap<u64, u32>,
}

impl<'a> Names<'a> {
    pub(crate) fn new(kind: &'static str) -> Self {
        Self { kind, in_order: Vec::new(), numbers: FxHashMap::default(), short: FxHashMap::default() }
    }

    /// The `name` of each table, so that a name's number is its table's position.
    pub(crate) fn of(kind: &'static str, tables: &[Table<'a>]) -> Self {
        let mut names = Self::new(kind);
        tables.iter().for_each(|table| names.define(table.get("name")));
        names
    }

    /// A missing or repeated name still takes a number, so that later ones keep theirs.
    pub(crate) fn define(&mut self, value: Option<Value<'a>>) {
        let Some((value, name)) = value.and_then(|value| Some((value, value.text()?))) else {
            return self.in_order.push("?".into());
        };
        if self.find(&name).is_some() {
            value.error(format!("{} `{name}` is defined twice", self.kind), "give each its own name");
        }
        self.add(name);
    }

    pub(crate) fn add(&mut self, name: Cow<'a, str>) -> u32 {
        let number = self.in_order.len() as u32;
        self.numbers.entry(name.clone()).or_insert(number);
        if let Some(key) = packed(name.as_bytes()) {
            self.short.entry(key).or_insert(number);
        }
        self.in_order.push(name);
        number
    }

    pub(crate) fn find_or_add(&mut self, name: Cow<'a, str>) -> u32 {
        self.find(&name).unwrap_or_else(|| self.add(name))
    }

    #[inline]
    pub(crate) fn find(&self, name: &str) -> Option<u32> {
        self.numbers.get(name).copied()
    }

    #[inline(always)]
    pub(crate) fn resolve(&self, reference: Value<'_>) -> Option<u32> {
        let short = reference.written().and_then(packed).and_then(|key| self.short.get(&key));
        short.copied().or_else(|| self.resolve_any(reference))
    }

    #[inline(never)]
    fn resolve_any(&self, reference: Value<'_>) -> Option<u32> {
        let name = reference.text()?;
        let number = self.find(&name);
        if number.is_none() {
            reference.note(Severity::Error, || self.unknown(&name, None));
        }
        number
    }

    /// Suggests one of these names, or of `others`.
    pub(crate) fn unknown(&self, name: &str, others: Option<&Names<'_>>) -> Problem {
        let all = self.iter().chain(others.into_iter().flat_map(Names::iter));
        Problem::unknown(self.kind, name, all.take(MOST_CANDIDATES))
    }

    pub(crate) fn name(&self, number: usize) -> &str {
        &self.in_order[number]
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &str> {
        self.in_order.iter().map(AsRef::as_ref)
    }

    pub(crate) fn len(&self) -> usize {
        self.in_order.len()
    }
}
