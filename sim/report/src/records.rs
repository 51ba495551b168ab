//! Tables of whole numbers and words, stored by column so that they deflate well. `page/script/records.js` reads them.
//!
//! The form is a line of JSON, and then each column: all of its lowest bytes, then all of its second bytes and so on.

use std::collections::HashMap;

use serde::Serialize;

/// Stands for a missing figure or row.
pub(crate) const NONE: i64 = -1;

#[derive(Default, Serialize)]
pub(crate) struct Records {
    tables: Vec<Heading>,
    /// Each once, in the order of first use.
    words: Vec<String>,
    #[serde(skip)]
    positions: HashMap<String, i64>,
    #[serde(skip)]
    bytes: Vec<u8>,
}

#[derive(Serialize)]
struct Heading {
    name: &'static str,
    rows: usize,
    columns: Vec<Column>,
}

#[derive(Serialize)]
struct Column {
    name: &'static str,
    /// The bytes of each number.
    width: u32,
    /// Whether each number is the step from the one before.
    steps: bool,
    /// Whether its numbers are positions in the words.
    words: bool,
}

/// Adds columns to the newest table.
pub(crate) struct Columns<'a, Row> {
    records: &'a mut Records,
    rows: &'a [Row],
}

impl Records {
    pub(crate) fn table<'a, Row>(&'a mut self, name: &'static str, rows: &'a [Row]) -> Columns<'a, Row> {
        self.tables.push(Heading { name, rows: rows.len(), columns: Vec::new() });
        Columns { records: self, rows }
    }

    pub(crate) fn into_bytes(self) -> Vec<u8> {
        [serde_json::to_vec(&self).expect("it holds only names and numbers"), vec![b'\n'], self.bytes].concat()
    }

    fn push(&mut self, name: &'static str, values: &[i64], words: bool) {
        let before = || [0].iter().chain(values);
        let as_steps = || values.iter().zip(before()).map(|(value, before)| zigzag(value.wrapping_sub(*before)));
        let as_they_are = || values.iter().copied().map(zigzag);
        let bits = |number: u64| u64::from(u64::BITS - number.leading_zeros());
        let steps = as_steps().map(bits).sum::<u64>() < as_they_are().map(bits).sum();
        let numbers: Vec<u64> = if steps { as_steps().collect() } else { as_they_are().collect() };
        let width = numbers.iter().max().and_then(|most| most.checked_ilog(256)).map_or(0, |top| top + 1);
        for byte in 0..width {
            self.bytes.extend(numbers.iter().map(|number| (number >> (8 * byte)) as u8));
        }
        self.tables.last_mut().expect("a table was begun").columns.push(Column { name, width, steps, words });
    }

    fn position(&mut self, word: &str) -> i64 {
        self.positions.get(word).copied().unwrap_or_else(|| {
            self.positions.insert(word.into(), self.words.len() as i64);
            self.words.push(word.into());
            self.words.len() as i64 - 1
        })
    }
}

impl<'a, Row> Columns<'a, Row> {
    pub(crate) fn number<N: TryInto<i64>>(self, name: &'static str, of: impl Fn(&'a Row) -> N) -> Self {
        self.optional(name, |row| Some(of(row)))
    }

    pub(crate) fn optional<N: TryInto<i64>>(self, name: &'static str, of: impl Fn(&'a Row) -> Option<N>) -> Self {
        let values = self.rows.iter().map(|row| of(row).and_then(|value| value.try_into().ok()).unwrap_or(NONE));
        self.records.push(name, &Vec::from_iter(values), false);
        self
    }

    pub(crate) fn words<S: AsRef<str>>(self, name: &'static str, of: impl Fn(&'a Row) -> S) -> Self {
        let positions = Vec::from_iter(self.rows.iter().map(|row| self.records.position(of(row).as_ref())));
        self.records.push(name, &positions, true);
        self
    }
}

/// 0, -1, 1, -2 become 0, 1, 2, 3.
fn zigzag(value: i64) -> u64 {
    ((value << 1) ^ (value >> 63)) as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_column_is_kept_as_steps_if_those_are_smaller_and_a_word_once() {
        let mut records = Records::default();
        let rows = [(100, Some(3), "a"), (200, None, "b"), (300, Some(0), "a")];
        records.table("t", &rows).number("at", |row| row.0).optional("n", |row| row.1).words("name", |row| row.2);
        assert_eq!(records.words, ["a", "b"]);
        assert_eq!(records.bytes, [200, 200, 200, 6, 1, 0, 0, 2, 0]);
    }
}
