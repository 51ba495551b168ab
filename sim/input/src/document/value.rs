//! One value of a document. Each reading gives `None` and notes why if the value will not do.

use std::borrow::Cow;
use std::num::NonZeroU32;

use stagesim_model::{Ms, Problem, units};

use super::{Document, Node, NodeId};
use crate::diagnostics::{Diagnostics, Severity};

#[derive(Clone, Copy)]
pub(crate) struct Value<'a> {
    pub(crate) document: &'a Document,
    pub(crate) id: NodeId,
    /// The key that it stands under, for messages. The root has none.
    key: Option<NonZeroU32>,
}

impl<'a> Value<'a> {
    pub(super) fn new(document: &'a Document, id: NodeId) -> Self {
        Self { document, id, key: None }
    }

    /// The value of a table's entry, which follows its key.
    pub(super) fn of_entry(document: &'a Document, id: NodeId) -> Self {
        Self { document, id, key: NonZeroU32::new(id - 1) }
    }

    pub(crate) fn note(self, severity: Severity, problem: impl FnOnce() -> Problem) {
        self.document.notes.borrow_mut().add(self.id, severity, problem);
    }

    pub(crate) fn error(self, cause: impl Into<String>, fix: impl Into<String>) {
        self.note(Severity::Error, || Problem::new(cause, fix));
    }

    /// Notes a failed result as a mistake in this value.
    pub(crate) fn accept<T>(self, result: Result<T, Problem>) -> Option<T> {
        result.map_err(|problem| self.note(Severity::Error, || self.about_key(problem))).ok()
    }

    /// Takes over why the file that this value names could not be read.
    pub(crate) fn adopt(self, found: Diagnostics) {
        match found.sole_problem() {
            Some(problem) => self.note(Severity::Error, || problem),
            None => self.document.adopt(found),
        }
    }

    /// Keeps the value out of every excerpt.
    pub(crate) fn hide(self) {
        self.document.notes.borrow_mut().hidden.extend(self.id..self.end());
    }

    pub(crate) fn is_list(self) -> bool {
        matches!(self.node(), Node::List { .. })
    }

    pub(crate) fn is_empty_list(self) -> bool {
        self.one_or_many().next().is_none()
    }

    pub(crate) fn is_table(self) -> bool {
        matches!(self.node(), Node::Table { .. })
    }

    pub(crate) fn is_null(self) -> bool {
        matches!(self.node(), Node::Null)
    }

    /// A text that stands in the file as it reads, which is the quick case.
    #[inline(always)]
    pub(super) fn written(self) -> Option<&'a [u8]> {
        let Node::Written { start, len, .. } = self.node() else { return None };
        Some(&self.document.locator.file.text.as_bytes()[start as usize..][..len.into()])
    }

    pub(super) fn is_number(self) -> bool {
        matches!(
            self.node(),
            Node::Small(_) | Node::Written { is_number: true, .. } | Node::Stored { is_number: true, .. }
        )
    }

    /// A text, number or boolean as text. Nothing is noted for other values.
    pub(crate) fn spelling(self) -> Option<Cow<'a, str>> {
        match self.node() {
            Node::Written { start, len, .. } => {
                Some(self.document.locator.file.text[start as usize..][..len.into()].into())
            }
            Node::Stored { index, .. } => Some(Cow::Borrowed(&self.document.tree.stored[index as usize])),
            Node::Small(number) => Some(number.to_string().into()),
            Node::Flag(flag) => Some(flag.to_string().into()),
            Node::Null | Node::List { .. } | Node::Table { .. } => None,
        }
    }

    pub(crate) fn text(self) -> Option<Cow<'a, str>> {
        self.spelling().or_else(|| self.mismatch("text", "write one name, in quotes"))
    }

    pub(crate) fn string(self) -> Option<String> {
        self.text().map(Cow::into_owned)
    }

    /// Quotes make no difference: `4` and `"4"` both reach `parse` as text.
    #[inline(never)]
    pub(crate) fn parsed<T>(self, kind: &str, parse: impl FnOnce(&str) -> Result<T, Problem>) -> Option<T> {
        let text = self.spelling().or_else(|| self.mismatch(kind, "write a single value here"))?;
        self.accept(parse(&text))
    }

    pub(crate) fn flag(self) -> Option<bool> {
        self.parsed("true or false", units::boolean)
    }

    pub(crate) fn whole(self, least: u32, most: u32) -> Option<u32> {
        match self.node() {
            Node::Small(number) if (least..=most).contains(&number) => Some(number),
            _ => self.parsed("a whole number", |text| units::whole(text, least, most)),
        }
    }

    /// A whole number of up to 64 bits, which a float would round.
    pub(crate) fn large_whole(self) -> Option<u64> {
        self.exact_or("a whole number", |text| {
            let value = units::number_in(text, 0.0, u64::MAX as f64)?;
            let whole = (value.fract() == 0.0).then_some(value as u64);
            whole.ok_or_else(|| Problem::new(format!("`{text}` is not a whole number"), "drop the fraction"))
        })
    }

    pub(crate) fn number(self, least: f64, most: f64) -> Option<f64> {
        self.parsed("a number", |text| units::number_in(text, least, most))
    }

    /// A number from 0 to 1, or a percentage.
    pub(crate) fn share(self) -> Option<f64> {
        self.parsed("a number", |text| match text.trim().strip_suffix('%') {
            Some(percent) => units::number_in(percent, 0.0, 100.0).map(|share| share / 100.0),
            None => units::number_in(text, 0.0, 1.0),
        })
    }

    pub(crate) fn duration(self) -> Option<Ms> {
        match self.node() {
            Node::Small(ms) => Some(ms.into()),
            _ => self.parsed("a duration", units::duration),
        }
    }

    pub(crate) fn bytes(self) -> Option<u64> {
        self.exact_or("a size", units::bytes)
    }

    /// One of `words`, in any case, by its position.
    pub(crate) fn choice(self, kind: &str, words: &[&str]) -> Option<usize> {
        self.parsed("text", |text| {
            let position = words.iter().position(|word| word.eq_ignore_ascii_case(text.trim()));
            position.ok_or_else(|| Problem::unknown(kind, text, words.iter().copied()))
        })
    }

    pub(crate) fn list(self) -> Option<Items<'a>> {
        match self.node() {
            Node::List { .. } => Some(self.one_or_many()),
            _ => self.mismatch("a list", "put the items in brackets: [...]"),
        }
    }

    /// The items of a list, or the value itself as the only item.
    pub(crate) fn one_or_many(self) -> Items<'a> {
        match self.node() {
            Node::List { end } => Items { next: self.first_child(), end },
            _ => Items { next: self, end: self.id + 1 },
        }
    }

    /// The keys and values of a table, in the order of the file.
    pub(crate) fn entries(self) -> Option<impl Iterator<Item = (Value<'a>, Value<'a>)> + use<'a>> {
        let Node::Table { end } = self.node() else {
            return self.mismatch("a table", "write keys with their values: { key = value }");
        };
        let mut key = self.first_child();
        Some(std::iter::from_fn(move || {
            let value = (key.id < end).then(|| Self::of_entry(self.document, key.id + 1))?;
            Some((std::mem::replace(&mut key, value.sibling()), value))
        }))
    }

    fn exact_or(self, kind: &str, parse: fn(&str) -> Result<u64, Problem>) -> Option<u64> {
        match self.node() {
            Node::Small(number) => Some(number.into()),
            _ => self.parsed(kind, |text| text.parse().or_else(|_| parse(text))),
        }
    }

    fn about_key(self, problem: Problem) -> Problem {
        match self.key.and_then(|key| Self::new(self.document, key.get()).spelling()) {
            Some(key) => problem.about(&key),
            None => problem,
        }
    }

    fn mismatch<T>(self, wanted: &str, fix: &str) -> Option<T> {
        let found = match self.node() {
            Node::Null => "null",
            Node::Flag(_) => "a boolean",
            Node::List { .. } => "a list",
            Node::Table { .. } => "a table",
            _ if self.is_number() => "a number",
            _ => "text",
        };
        self.note(Severity::Error, || self.about_key(Problem::new(format!("expected {wanted}, found {found}"), fix)));
        None
    }

    pub(super) fn node(self) -> Node {
        self.document.tree.nodes[self.id as usize]
    }

    fn end(self) -> NodeId {
        match self.node() {
            Node::List { end } | Node::Table { end } => end,
            _ => self.id + 1,
        }
    }

    fn first_child(self) -> Self {
        Self { id: self.id + 1, ..self }
    }

    fn sibling(self) -> Self {
        Self { id: self.end(), ..self }
    }
}

#[derive(Clone)]
pub(crate) struct Items<'a> {
    next: Value<'a>,
    end: NodeId,
}

impl<'a> Iterator for Items<'a> {
    type Item = Value<'a>;

    fn next(&mut self) -> Option<Value<'a>> {
        let item = self.next;
        (item.id < self.end).then(|| {
            self.next = item.sibling();
            item
        })
    }
}
