//! JSON strings, read without a copy where that can be done.

use std::borrow::Cow;
use std::fmt;
use std::ops::Deref;

use serde::de::{Deserialize, Deserializer, Visitor};

/// A string that may hold half of a surrogate pair, as one that Java cut short can.
#[derive(Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Text<'a>(Cow<'a, str>);

impl Text<'_> {
    /// Cut to a length that can be shown.
    pub(super) fn name(&self) -> String {
        const LONGEST: usize = 200;
        self.chars().take(LONGEST).collect()
    }

    /// Cut to a length that keeps most statements whole.
    pub(super) fn long(&self) -> String {
        const LONGEST: usize = 4000;
        self.chars().take(LONGEST).collect()
    }

    /// The first line of a message, without its stack trace.
    pub(super) fn first_line(&self) -> String {
        const LONGEST: usize = 400;
        let mut lines = self.trim().lines();
        let first = lines.next().unwrap_or("");
        // Python puts the error last, after the indented frames.
        let traceback = first.trim_end().strip_suffix("Traceback (most recent call last):");
        let error = traceback
            .and_then(|start| Some([start, lines.find(|line| line.starts_with(char::is_alphabetic))?].concat()));
        error.as_deref().unwrap_or(first).chars().take(LONGEST).collect()
    }

    /// A call site such as `collect at /home/me/report.py:28`, without the folders, which can hold a user's name.
    pub(super) fn call_site(&self) -> String {
        let (action, place) = self.split_at(self.find(" at ").map_or(0, |at| at + " at ".len()));
        let file = place.lines().next().unwrap_or("").rsplit(['/', '\\']).next().unwrap_or("");
        Text(format!("{action}{file}").into()).name()
    }
}

impl Deref for Text<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Text<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_bytes(TextVisitor)
    }
}

struct TextVisitor;

impl<'de> Visitor<'de> for TextVisitor {
    type Value = Text<'de>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_borrowed_bytes<E>(self, bytes: &'de [u8]) -> Result<Self::Value, E> {
        Ok(Text(String::from_utf8_lossy(bytes)))
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Self::Value, E> {
        Ok(Text(String::from_utf8_lossy(bytes).into_owned().into()))
    }
}
