//! Tables whose keys are known beforehand.

use std::num::NonZeroU32;

use schemars::{Schema, SchemaGenerator};
use stagesim_model::{Problem, closest};

use super::Value;
use crate::diagnostics::Severity;

const MOST_FIELDS: usize = 32;

/// The keys that one kind of table may have.
pub(crate) struct Section {
    /// Its name in the JSON Schema.
    pub(crate) id: &'static str,
    /// Its name in messages, with an article.
    pub(crate) noun: &'static str,
    pub(crate) fields: &'static [Field],
    /// Whether other keys are settings, which the section's reader checks.
    pub(crate) open: bool,
    /// Where a key belongs that is not one of its own.
    pub(crate) advice: fn(&Section, &str) -> Option<&'static str>,
}

pub(crate) struct Field {
    pub(crate) key: &'static str,
    /// What people write for it that is too far off for edit distance to find.
    pub(crate) mistaken_as: &'static [&'static str],
    pub(crate) required: bool,
    pub(crate) shape: Shape,
    pub(crate) meaning: &'static str,
}

/// How a value is written.
#[derive(Clone, Copy)]
pub(crate) enum Shape {
    Text,
    Flag,
    Count,
    /// From the least to the most.
    Whole(u32, u32),
    Number(f64, f64),
    /// From 0 to 1, or a percentage.
    Share,
    Time,
    Size,
    /// An amount with a parser of its own. It is written with `suffix`.
    Unit {
        kind: &'static str,
        parse: fn(&str) -> Result<u64, Problem>,
        suffix: &'static str,
    },
    /// In a unit that depends on where it stands.
    Amount,
    Word(&'static [&'static str]),
    /// Spark keys and other settings, with their values.
    Settings,
    List(&'static Shape),
    /// One, or a list of them.
    Several(&'static Shape),
    /// One, a list of them, or a distribution.
    Drawn(&'static Shape),
    /// One for each locality level.
    Levels(&'static Shape),
    Table(&'static Section),
    Either(&'static [Shape]),
    /// A type with the derives of serde and `schemars`.
    Derived(fn(&mut SchemaGenerator) -> Schema),
}

impl Shape {
    /// The shape of each of several values.
    pub(crate) fn item(&self) -> &Self {
        if let Self::Several(item) | Self::Drawn(item) | Self::Levels(item) = self { item } else { self }
    }
}

/// A table whose keys have been checked against its section.
#[derive(Clone, Copy)]
pub(crate) struct Table<'a> {
    pub(crate) value: Value<'a>,
    section: &'static Section,
    /// The node of each field's value.
    slots: [Option<NonZeroU32>; MOST_FIELDS],
}

impl Section {
    fn position(&self, key: &str) -> Option<usize> {
        self.fields.iter().position(|field| field.key == key)
    }

    /// The field that an unknown key was probably meant to be.
    fn meant(&self, key: &str) -> Option<usize> {
        let known = self.fields.iter().position(|field| field.mistaken_as.contains(&key));
        known.or_else(|| self.position(closest(key, self.fields.iter().map(|field| field.key))?))
    }

    fn unknown_key(&self, key: &str) -> Problem {
        let fix = match (self.meant(key), (self.advice)(self, key)) {
            (Some(field), _) => format!("did you mean `{}`?", self.fields[field].key),
            (None, Some(advice)) => advice.into(),
            (None, None) => {
                format!("use one of {}", self.fields.iter().map(|field| field.key).collect::<Vec<_>>().join(", "))
            }
        };
        Problem::new(format!("unknown key `{key}` in {}", self.noun), fix)
    }
}

impl<'a> Value<'a> {
    /// Notes unknown, repeated and missing keys. A null counts as left out.
    pub(crate) fn table(self, section: &'static Section) -> Option<Table<'a>> {
        let mut table = Table { value: self, section, slots: [None; MOST_FIELDS] };
        let mut misspelt = Vec::new();
        for (key, value) in self.entries()? {
            let name = key.spelling().unwrap_or_default();
            match section.position(&name) {
                Some(_) if value.is_null() => {}
                Some(field) if table.slots[field].is_some() && !section.open => {
                    key.error(format!("`{name}` is given twice in {}", section.noun), "keep one of them");
                }
                Some(field) => table.slots[field] = NonZeroU32::new(value.id),
                None if section.open => {}
                None => {
                    key.note(Severity::Error, || {
                        misspelt.extend(section.meant(&name).map(|field| (field, value)));
                        section.unknown_key(&name)
                    });
                    if name.starts_with("spark.") {
                        value.hide();
                    }
                }
            }
        }
        // Reading a slip as what was meant spares the errors that would follow from it.
        for (field, value) in misspelt {
            table.slots[field] = table.slots[field].or(NonZeroU32::new(value.id));
        }
        for (field, slot) in section.fields.iter().zip(table.slots) {
            if field.required && slot.is_none() {
                table.lacks(field.key);
            }
        }
        Some(table)
    }

    /// The tables of the list called `key`, of which there may be `most`.
    pub(crate) fn tables(self, key: &str, section: &'static Section, most: usize) -> Vec<Table<'a>> {
        let count = self.one_or_many().count();
        if count > most {
            self.error(format!("{count} entries of `{key}` are past the limit"), format!("use at most {most}"));
            return Vec::new();
        }
        self.one_or_many().filter_map(|item| item.table(section)).collect()
    }
}

impl<'a> Table<'a> {
    pub(crate) fn get(&self, key: &str) -> Option<Value<'a>> {
        self.slots[self.field(key)].map(|node| Value::of_entry(self.value.document, node.get()))
    }

    /// For a key that only some tables of the section must have.
    pub(crate) fn require(&self, key: &str) -> Option<Value<'a>> {
        let value = self.get(key);
        if value.is_none() {
            self.lacks(key);
        }
        value
    }

    pub(crate) fn read<T>(&self, key: &str, read: impl FnOnce(Value<'a>) -> Option<T>) -> Option<T> {
        self.get(key).and_then(read)
    }

    /// The keys that are given, in the order of the key table.
    pub(crate) fn given(&self) -> impl Iterator<Item = (&'static str, Value<'a>)> {
        self.section.fields.iter().filter_map(|field| Some((field.key, self.get(field.key)?)))
    }

    /// A table of another section that has `keys` in common with this one, and only those.
    pub(crate) fn seen_as(&self, section: &'static Section, keys: &[&str]) -> Self {
        let mut other = Self { value: self.value, section, slots: [None; MOST_FIELDS] };
        for key in keys {
            other.slots[other.field(key)] = self.slots[self.field(key)];
        }
        other
    }

    /// The shape that the key table gives `key`.
    pub(crate) fn shape(&self, key: &str) -> &'static Shape {
        &self.section.fields[self.field(key)].shape
    }

    pub(crate) fn table(&self, key: &str, section: &'static Section) -> Option<Self> {
        self.get(key)?.table(section)
    }

    /// The items under `key`: none if it is left out.
    pub(crate) fn items(&self, key: &str) -> impl Iterator<Item = Value<'a>> + use<'a> {
        self.get(key).into_iter().flat_map(Value::one_or_many)
    }

    pub(crate) fn tables(&self, key: &str, section: &'static Section, most: usize) -> Vec<Self> {
        self.get(key).map(|list| list.tables(key, section, most)).unwrap_or_default()
    }

    /// The one of `keys` that is given, if any.
    pub(crate) fn at_most_one(&self, keys: &[&'static str]) -> Option<(&'static str, Value<'a>)> {
        let mut given = keys.iter().filter_map(|key| Some((*key, self.get(key)?)));
        let first = given.next()?;
        for (key, value) in given {
            value.error(format!("`{key}` cannot go with `{}` in {}", first.0, self.section.noun), "keep one of them");
        }
        Some(first)
    }

    pub(crate) fn exactly_one(&self, keys: &[&'static str]) -> Option<(&'static str, Value<'a>)> {
        let given = self.at_most_one(keys);
        if given.is_none() {
            let cause = format!("{} needs one of `{}`", self.section.noun, keys.join("`, `"));
            self.value.error(cause, format!("add one, such as `{}`: {}", keys[0], self.meaning(keys[0])));
        }
        given
    }

    /// Notes each given key that is not among `keys`, the ones that apply to this `kind` of table.
    pub(crate) fn allow_only(&self, kind: &str, keys: &[&str]) {
        for field in self.section.fields.iter().filter(|field| !keys.contains(&field.key)) {
            if let Some(value) = self.get(field.key) {
                let fix = format!("remove it; the keys here are {}", keys.join(", "));
                value.error(format!("`{}` does not apply to {kind}", field.key), fix);
            }
        }
    }

    fn lacks(&self, key: &str) {
        self.value.error(format!("{} lacks `{key}`", self.section.noun), format!("add `{key}`: {}", self.meaning(key)));
    }

    fn meaning(&self, key: &str) -> &'static str {
        self.section.fields[self.field(key)].meaning
    }

    fn field(&self, key: &str) -> usize {
        self.section.position(key).expect("a reader asks only for the keys of its section")
    }
}
