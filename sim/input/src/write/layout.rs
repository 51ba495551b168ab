//! Where the lines of a written scenario break. `serde_json` spells each text and number, in a way that TOML reads too.
//!
//! The libraries' own layouts put a list on one line or take a line for each item, and a list can have millions.

use serde_json::Value;

use crate::document::TOML_NULL;
use crate::scenario::Fields;

const LINE_WIDTH: usize = 110;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Syntax {
    Json,
    Toml,
}

pub(super) struct Layout {
    out: Vec<u8>,
    syntax: Syntax,
    line_start: usize,
}

impl Layout {
    pub(super) fn new(syntax: Syntax) -> Self {
        Self { out: Vec::new(), syntax, line_start: 0 }
    }

    /// A line for each key. At the top of the file these must come before any table.
    pub(super) fn lines(&mut self, fields: &Fields) {
        for (key, value) in fields.iter().filter(|(_, value)| !value.is_null()) {
            self.start_line(key);
            self.value(value);
        }
    }

    pub(super) fn table(&mut self, key: &str, fields: &Fields) {
        if fields.iter().all(|(_, value)| value.is_null()) {
        } else if self.syntax == Syntax::Toml {
            self.push(&format!("\n\n[{key}]"));
            self.lines(fields);
        } else {
            self.start_line(key);
            self.inline_table(fields.iter().map(|(key, value)| (&**key, value)));
        }
    }

    /// Each table is made as it is written, so that the text costs little beside its model.
    pub(super) fn tables(&mut self, key: &str, tables: &mut dyn ExactSizeIterator<Item = Fields>) {
        let count = tables.len();
        for (index, fields) in tables.enumerate() {
            if self.syntax == Syntax::Toml {
                self.table(&format!("[{key}]"), &fields);
                continue;
            }
            if index == 0 {
                self.start_line(key);
            }
            self.break_line(if index == 0 { "[\n    " } else { ",\n    " });
            self.inline_table(fields.iter().map(|(key, value)| (&**key, value)));
            self.push(if index + 1 == count { "\n  ]" } else { "" });
        }
    }

    /// A table of any depth. In TOML each table within it is a section.
    pub(super) fn nested(&mut self, key: &str, table: Value) {
        let Value::Object(entries) = table else { return };
        let (sections, plain): (Vec<_>, Vec<_>) = entries
            .into_iter()
            .partition(|(key, value)| self.syntax == Syntax::Toml && value.is_object() && is_bare(key));
        if self.syntax == Syntax::Toml && plain.iter().all(|(_, value)| value.is_null()) && sections.is_empty() {
            self.push(&format!("\n\n[{key}]"));
        }
        self.table(key, &plain.into_iter().map(|(key, value)| (key.into(), value)).collect());
        sections.into_iter().for_each(|(inner, table)| self.nested(&format!("{key}.{inner}"), table));
    }

    /// Escapes the control characters that JSON leaves as they are. TOML refuses one, and a terminal acts on others.
    pub(super) fn finish(mut self) -> String {
        self.push(if self.syntax == Syntax::Json { "\n}\n" } else { "\n" });
        let mut out = String::from_utf8(self.out).expect("only text was written");
        while let Some(control) = memchr::memchr2_iter(0x7f, 0xc2, out.as_bytes())
            .find_map(|at| out[at..].chars().next().filter(|first| first.is_control()))
        {
            out = out.replace(control, &format!("\\u{:04x}", u32::from(control)));
        }
        out
    }

    #[inline(always)]
    fn push(&mut self, text: &str) {
        self.out.extend_from_slice(text.as_bytes());
    }

    fn start_line(&mut self, key: &str) {
        self.break_line(match (self.syntax, self.out.is_empty()) {
            (Syntax::Json, true) => "{\n  ",
            (Syntax::Json, false) => ",\n  ",
            (Syntax::Toml, true) => "",
            (Syntax::Toml, false) => "\n",
        });
        self.key(key);
    }

    fn break_line(&mut self, text: &str) {
        self.line_start = self.out.len();
        self.push(text);
    }

    fn is_full(&self) -> bool {
        self.out.len() - self.line_start > LINE_WIDTH
    }

    /// What comes before the item of this index in a list or table.
    fn separate(&mut self, index: usize, is_padded: bool, breaks: bool) {
        self.out.extend((index > 0).then_some(b','));
        if breaks {
            self.break_line(if self.syntax == Syntax::Json { "\n      " } else { "\n  " });
        } else if index > 0 || is_padded {
            self.push(" ");
        }
    }

    fn key(&mut self, key: &str) {
        if self.syntax == Syntax::Toml && is_bare(key) {
            self.push(key)
        } else {
            self.value(&key.into())
        }
        self.push(if self.syntax == Syntax::Json { ": " } else { " = " });
    }

    fn inline_table<'a>(&mut self, entries: impl Iterator<Item = (&'a str, &'a Value)>) {
        self.push("{");
        for (index, (key, value)) in entries.filter(|(_, value)| !value.is_null()).enumerate() {
            // TOML allows a break only within a list.
            self.separate(index, true, self.syntax == Syntax::Json && self.is_full());
            self.key(key);
            self.value(value);
        }
        self.push(" }");
    }

    fn value(&mut self, value: &Value) {
        match value {
            Value::Object(entries) => self.inline_table(entries.iter().map(|(key, value)| (key.as_str(), value))),
            Value::Array(items) => {
                self.push("[");
                for (index, item) in items.iter().enumerate() {
                    self.separate(index, false, item.is_object() || (self.is_full() && index > 0));
                    self.value(item);
                }
                self.push("]");
            }
            Value::Null if self.syntax == Syntax::Toml => self.push(TOML_NULL),
            // TOML promises only signed 64-bit integers.
            Value::Number(number) if number.is_u64() && !number.is_i64() => self.value(&number.to_string().into()),
            scalar => serde_json::to_writer(&mut self.out, scalar).expect("a vector takes any text"),
        }
    }
}

fn is_bare(key: &str) -> bool {
    !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use serde::{Deserialize, Serialize};

    use super::*;
    use crate::document::Document;
    use crate::file::TextFile;

    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    enum Kind {
        Plain,
        Pair(i32, f32),
        Fields { gaps: Vec<Option<u64>>, by_id: BTreeMap<u32, String> },
    }

    #[test]
    fn any_derived_type_reads_back() {
        let fields = Kind::Fields { gaps: vec![None, Some(u64::MAX)], by_id: [(7, "nan".into())].into() };
        let table = BTreeMap::from([("a b".to_owned(), vec![Kind::Plain, Kind::Pair(-1, 0.1), fields])]);
        for syntax in [Syntax::Json, Syntax::Toml] {
            let mut out = Layout::new(syntax);
            out.lines(&vec![("log".into(), serde_json::json!(table))]);
            let document = Document::parse(TextFile::decode("", out.finish().into(), 1000).unwrap()).unwrap();
            assert_eq!(document.root().derived::<BTreeMap<String, BTreeMap<_, _>>>().unwrap()["log"], table);
        }
    }
}
