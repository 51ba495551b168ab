//! CSV rows whose cells know their type, so that no text can be written without its guard.

use std::io::{self, Write};

use crate::text;

#[derive(Clone, Copy)]
pub(crate) enum Field<'a> {
    Empty,
    /// Empty too, where the type of what is missing is known.
    Missing(Kind),
    Whole(u64),
    Signed(i64),
    Number(f64),
    Flag(bool),
    Text(&'a str),
}

/// The type of a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// `i64`.
    Whole,
    /// `u64`, where a value needs it, as a seed can.
    Unsigned,
    Number,
    Flag,
    Text,
}

/// A value whose column has a type even where the value is missing.
pub(crate) trait Typed {
    const KIND: Kind = Kind::Whole;
}

impl Typed for u64 {}
impl Typed for u32 {}
impl Typed for i64 {}

impl Typed for f64 {
    const KIND: Kind = Kind::Number;
}

impl Typed for bool {
    const KIND: Kind = Kind::Flag;
}

impl<T: AsRef<str> + ?Sized> Typed for &T {
    const KIND: Kind = Kind::Text;
}

impl From<i64> for Field<'_> {
    fn from(value: i64) -> Self {
        Self::Signed(value)
    }
}

impl From<u64> for Field<'_> {
    fn from(value: u64) -> Self {
        Self::Whole(value)
    }
}

impl From<u32> for Field<'_> {
    fn from(value: u32) -> Self {
        Self::Whole(value.into())
    }
}

impl From<f64> for Field<'_> {
    fn from(value: f64) -> Self {
        Self::Number(value)
    }
}

impl From<bool> for Field<'_> {
    fn from(value: bool) -> Self {
        Self::Flag(value)
    }
}

impl<'a, T: AsRef<str> + ?Sized> From<&'a T> for Field<'a> {
    fn from(value: &'a T) -> Self {
        Self::Text(value.as_ref())
    }
}

impl<T: Into<Self> + Typed> From<Option<T>> for Field<'_> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Missing(T::KIND), Into::into)
    }
}

/// An array of fields, from values of mixed types.
macro_rules! fields {
    ($($value:expr),* $(,)?) => { [$($crate::files::rows::Field::from($value)),*] };
}
pub(super) use fields;

/// Where rows go: any writer takes them as CSV, and [`Columns`](super::columns::Columns) keeps their types.
pub(crate) trait Sheet {
    type Sink: RowSink;
    fn sink(self) -> Self::Sink;
}

pub(crate) trait RowSink {
    fn push<'a>(&mut self, fields: impl Iterator<Item = Field<'a>>) -> io::Result<()>;
    fn finish(self) -> io::Result<()>;
}

pub(super) struct Rows<S: Sheet>(S::Sink);

impl<S: Sheet> Rows<S> {
    pub(super) fn new(out: S) -> Self {
        Self(out.sink())
    }

    pub(super) fn with_header<'a>(out: S, header: impl IntoIterator<Item = &'a str>) -> io::Result<Self> {
        let mut rows = Self::new(out);
        rows.push(header.into_iter().map(Field::Text))?;
        Ok(rows)
    }

    pub(super) fn push<'a>(&mut self, fields: impl IntoIterator<Item = Field<'a>>) -> io::Result<()> {
        self.0.push(fields.into_iter())
    }

    pub(super) fn finish(self) -> io::Result<()> {
        self.0.finish()
    }
}

impl<W: Write> Sheet for W {
    type Sink = csv::Writer<W>;

    fn sink(self) -> Self::Sink {
        csv::WriterBuilder::new().flexible(true).from_writer(self)
    }
}

impl<W: Write> RowSink for csv::Writer<W> {
    fn push<'a>(&mut self, fields: impl Iterator<Item = Field<'a>>) -> io::Result<()> {
        for field in fields {
            match field {
                Field::Empty | Field::Missing(_) => self.write_field(""),
                Field::Whole(value) => self.write_field(itoa::Buffer::new().format(value)),
                Field::Signed(value) => self.write_field(itoa::Buffer::new().format(value)),
                Field::Number(value) => self.write_field(value.to_string()),
                Field::Flag(value) => self.write_field(if value { "true" } else { "false" }),
                Field::Text(value) => self.write_field(text::cell(value).as_bytes()),
            }
            .map_err(keep_kind)?;
        }
        self.write_record(None::<&str>).map_err(keep_kind)
    }

    fn finish(mut self) -> io::Result<()> {
        self.flush()
    }
}

/// The crate's own conversion would hide that a disk is full.
fn keep_kind(error: csv::Error) -> io::Error {
    match error.kind() {
        csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
        _ => error.into(),
    }
}
