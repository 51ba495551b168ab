//! The rows of a CSV file as typed columns in memory, for data frames. Text is as the user wrote it, with no guard.

use std::collections::HashMap;
use std::io;

use stagesim_study::{Comparison, Row, Sweep, Tuning};

use super::rows::{Field, Kind, RowSink, Sheet};
use super::{partial, queries, sweep, tables, tasks};
use crate::Run;

#[derive(Default)]
pub struct Columns(pub Vec<Column>);

#[derive(Default)]
pub struct Column {
    pub name: String,
    /// `None` if no row tells.
    pub kind: Option<Kind>,
    /// The bits of each value; for text, its place among the labels.
    pub values: Vec<u64>,
    pub is_missing: Vec<bool>,
    /// Only looked up, so its order does not show.
    labels: HashMap<String, u64>,
    has_values: bool,
}

impl Columns {
    /// The table that is written as `NAME.csv`. The run of a scenario has no rows in `queries`.
    pub fn of_run(run: &Run, name: &str) -> Option<Self> {
        let fill: fn(&Run, &mut Self) -> io::Result<()> = match name {
            "tasks" => |run, out| tasks::typed(run, out),
            "stages" => |run, out| tables::stages(run, out),
            "jobs" => |run, out| tables::jobs(run, out),
            "pools" => |run, out| tables::pools(run, out),
            "executors" => |run, out| tables::executors(run, out),
            "causes" => |run, out| tables::causes(run, out),
            "queries" => |run, out| queries::write(run, out),
            _ => return None,
        };
        Some(Self::filled(|out| fill(run, out)).expect("writing to memory cannot fail"))
    }

    /// `variants.csv`.
    pub fn of_variants(comparison: &Comparison) -> Self {
        let columns = Self::filled(|out| sweep::variants(comparison, out)).expect("writing to memory cannot fail");
        columns.with_numbers_in_first(comparison.axes.len())
    }

    /// `compare.csv`.
    pub fn of_sweep(sweep: &Sweep, rows: &[Row]) -> Self {
        let columns = Self::filled(|out| partial::write(sweep, &sweep.columns(), true, rows, out));
        columns.expect("writing to memory cannot fail").with_numbers_in_first(sweep.keys().len())
    }

    /// `curve.csv`.
    pub fn of_curve(tuning: &Tuning) -> Self {
        Self::filled(|out| sweep::curve(tuning, out)).expect("writing to memory cannot fail")
    }

    pub(crate) fn filled(fill: impl FnOnce(&mut Self) -> io::Result<()>) -> io::Result<Self> {
        let mut columns = Self::default();
        fill(&mut columns).map(|()| columns)
    }

    /// Settings are text. Those that are numbers throughout, such as executors, should sort and plot as numbers.
    pub(crate) fn with_numbers_in_first(mut self, count: usize) -> Self {
        for column in &mut self.0[..count] {
            let number = |label: &&str| {
                let real = || label.parse().ok().filter(|value: &f64| value.is_finite()).map(Field::Number);
                label.parse().ok().map(Field::Whole).or_else(real)
            };
            let Some(numbers) = column.labels().iter().map(number).collect::<Option<Vec<_>>>() else { continue };
            let mut typed = Column { name: column.name.clone(), ..Column::default() };
            for (place, is_missing) in column.values.iter().zip(&column.is_missing) {
                typed.push(if *is_missing { Field::Empty } else { numbers[*place as usize] });
            }
            *column = typed;
        }
        self
    }
}

impl Column {
    /// Each distinct text, in the order of first use.
    pub fn labels(&self) -> Vec<&str> {
        let mut labels = vec![""; self.labels.len()];
        self.labels.iter().for_each(|(label, place)| labels[*place as usize] = label);
        labels
    }

    fn push(&mut self, field: Field) {
        let (kind, bits) = match field {
            Field::Empty => return self.push_missing(None),
            Field::Missing(kind) => return self.push_missing(Some(kind)),
            Field::Text("") => return self.push_missing(Some(Kind::Text)),
            Field::Whole(value) if self.has_values && self.kind == Some(Kind::Number) => {
                (Kind::Number, (value as f64).to_bits())
            }
            Field::Whole(value) if i64::try_from(value).is_err() => (Kind::Unsigned, value),
            Field::Whole(value) => (Kind::Whole, value),
            Field::Signed(value) => (Kind::Whole, value.cast_unsigned()),
            Field::Number(value) => (Kind::Number, value.to_bits()),
            Field::Flag(value) => (Kind::Flag, value.into()),
            Field::Text(text) => (Kind::Text, self.place_of(text)),
        };
        self.kind = Some(match (self.kind.filter(|_| self.has_values), kind) {
            (None, _) => kind,
            (Some(known), _) if known == kind => kind,
            (Some(Kind::Whole | Kind::Unsigned), Kind::Whole | Kind::Unsigned) => Kind::Unsigned,
            (Some(Kind::Whole | Kind::Unsigned), Kind::Number) => {
                self.values.iter_mut().for_each(|value| *value = (*value as f64).to_bits());
                kind
            }
            (Some(known), _) => panic!("column `{}` has both {known:?} and {kind:?}", self.name),
        });
        self.has_values = true;
        self.values.push(bits);
        self.is_missing.push(false);
    }

    fn push_missing(&mut self, kind: Option<Kind>) {
        self.kind = self.kind.or(kind);
        self.values.push(0);
        self.is_missing.push(true);
    }

    fn place_of(&mut self, text: &str) -> u64 {
        let next = self.labels.len() as u64;
        self.labels.get(text).copied().unwrap_or_else(|| *self.labels.entry(text.into()).or_insert(next))
    }
}

impl Sheet for &mut Columns {
    type Sink = Self;

    fn sink(self) -> Self {
        self
    }
}

impl RowSink for &mut Columns {
    /// The first row names the columns.
    fn push<'a>(&mut self, fields: impl Iterator<Item = Field<'a>>) -> io::Result<()> {
        if self.0.is_empty() {
            let name = |field| if let Field::Text(name) = field { name.into() } else { String::new() };
            self.0.extend(fields.map(|field| Column { name: name(field), ..Column::default() }));
        } else {
            let fields = fields.chain(std::iter::repeat(Field::Empty));
            self.0.iter_mut().zip(fields).for_each(|(column, field)| column.push(field));
        }
        Ok(())
    }

    fn finish(self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::super::rows::{Rows, fields};
    use super::*;

    #[test]
    fn a_column_takes_the_type_of_its_values_or_of_those_that_are_missing() {
        let fill = |out: &mut Columns| {
            let mut rows = Rows::with_header(out, ["size", "wait", "id", "cost", "name", "short"])?;
            rows.push(fields!["2", "0", "", None::<f64>, "=a"])?;
            rows.push(fields!["0.5", "1s", 7u32, None::<f64>, "=a"])
        };
        let Columns(columns) = Columns::filled(fill).unwrap().with_numbers_in_first(2);
        let [number, text, whole] = [Kind::Number, Kind::Text, Kind::Whole].map(Some);
        assert_eq!(Vec::from_iter(columns.iter().map(|it| it.kind)), [number, text, whole, number, text, None]);
        assert_eq!(columns[0].values, [2.0, 0.5].map(f64::to_bits));
        assert_eq!((&columns[2].values[..], &columns[2].is_missing[..]), (&[0, 7][..], &[true, false][..]));
        assert_eq!(columns[4].labels(), ["=a"]);
    }
}
