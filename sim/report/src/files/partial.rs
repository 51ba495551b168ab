//! `compare.csv`, which grows as `compare.partial.csv` while a sweep runs.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;

use stagesim_model::{Metric, Problem};
use stagesim_study::{Row, Sweep};

use super::rows::{Field, Rows, Sheet, fields};
use crate::Output;
use crate::folder::cannot_write;
use crate::output::COMPARE_TABLES;

/// Keeps a sweep's rows in `compare.partial.csv` as they finish, and none in memory.
pub struct SweepRows {
    output: Output,
    /// Opened at the first row, so that a sweep that never starts leaves nothing behind.
    partial: Option<Partial>,
    columns: Vec<String>,
}

struct Partial {
    file: File,
    path: PathBuf,
    length: u64,
    /// Whether any variant could run. If none could, the error has said all that the rows do.
    is_worth_keeping: bool,
}

impl Drop for Partial {
    fn drop(&mut self) {
        if !self.is_worth_keeping {
            let _ = fs::remove_file(&self.path);
        }
    }
}

impl SweepRows {
    pub fn new(output: Output, sweep: &Sweep) -> Self {
        Self { output, partial: None, columns: sweep.columns() }
    }

    pub fn push(&mut self, sweep: &Sweep, row: &Row) -> Result<(), Problem> {
        let mut text = Vec::new();
        write(sweep, &self.columns, self.partial.is_none(), std::slice::from_ref(row), &mut text)
            .expect("writing to memory cannot fail");
        let partial = match &mut self.partial {
            Some(partial) => partial,
            none => {
                let (file, path) = self.output.folder.start_partial()?;
                none.insert(Partial { file, path, length: 0, is_worth_keeping: false })
            }
        };
        // One write for each row, so that an interruption leaves whole rows.
        partial.file.write_all(&text).map_err(|error| {
            let _ = partial.file.set_len(partial.length);
            cannot_write(&partial.path, &error)
        })?;
        partial.length += text.len() as u64;
        partial.is_worth_keeping |= row.cells.is_ok();
        Ok(())
    }

    /// The folder, with the rows staged as `compare.csv`.
    pub fn finish(mut self) -> Result<Output, Problem> {
        let copy = |sink: &mut _| {
            self.partial.iter().try_for_each(|rows| io::copy(&mut File::open(&rows.path)?, sink).map(drop))
        };
        self.output.folder.write(COMPARE_TABLES[0], copy)?;
        Ok(self.output)
    }
}

/// `columns` are the sweep's.
pub(super) fn write(
    sweep: &Sweep,
    columns: &[String],
    with_header: bool,
    runs: &[Row],
    out: impl Sheet,
) -> io::Result<()> {
    let mut rows = Rows::new(out);
    // Readers may count on the places of the columns up to `error`.
    let (before, after) = columns.split_at(columns.len() - Metric::OF_APPLICATION.len());
    if with_header {
        let header = [&sweep.keys()[..], &["seed".into()], before, &["error".into()], after].concat();
        rows.push(header.iter().map(Field::from))?;
    }
    for row in runs {
        let (keys, error) = (sweep.key_values(row.variant), row.cells.as_ref().err().map(Problem::to_string));
        let cell = |column: usize| Field::from(row.cells.as_ref().ok().and_then(|cells| cells[column]));
        let start = keys.iter().map(Field::from).chain(fields![row.seed]).chain((0..before.len()).map(cell));
        rows.push(start.chain(fields![error.as_ref()]).chain((before.len()..columns.len()).map(cell)))?;
    }
    rows.finish()
}
