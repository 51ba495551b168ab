//! The rows of `batch_task.csv`.

use std::io::Read;

use csv::{ByteRecord, ReaderBuilder};
use stagesim_model::text::{counted, plain};
use stagesim_model::{Ms, Problem, limits, units};

use crate::limits::{TRACE_BYTES, TRACE_ROW_BYTES};

/// The published order. The file itself has no header.
const COLUMNS: [&str; 9] =
    ["task_name", "instance_num", "job_name", "task_type", "status", "start_time", "end_time", "plan_cpu", "plan_mem"];
const FINISHED: &str = "Terminated";
const STATUSES: [&str; 7] = [FINISHED, "Failed", "Running", "Waiting", "Ready", "Interrupted", "Cancelled"];
/// Times are whole seconds, so a task that ends in the second of its start took some part of one.
const UNDER_A_SECOND: Ms = 500;
const ROWS_BETWEEN_REPORTS: u64 = 100_000;

/// Is told how many bytes have been read, and of how many. An error from it ends the reading.
pub type OnRead<'a> = &'a mut dyn FnMut(u64, u64) -> Result<(), Problem>;

/// A table that can be read from its start more than once.
pub(crate) struct Table<'a> {
    pub(crate) name: &'a str,
    pub(crate) bytes: u64,
    pub(crate) open: &'a dyn Fn() -> std::io::Result<Box<dyn Read + 'a>>,
}

pub(super) struct Row<'r> {
    pub(super) task: &'r str,
    pub(super) job: &'r str,
    /// `None` unless it ran to its end within the trace.
    pub(super) run: Option<Run>,
}

#[derive(Clone, Copy)]
pub(super) struct Run {
    pub(super) instances: u32,
    pub(super) start: Ms,
    pub(super) duration: Ms,
}

/// Whether a file starts as such a table does.
pub(crate) fn is_table(head: &[u8]) -> bool {
    // A JSON scenario on one line would be a row of many thousand cells.
    if head.starts_with(b"{") {
        return false;
    }
    let head = &head[..head.len().min(TRACE_ROW_BYTES as usize)];
    let first = ReaderBuilder::new().has_headers(false).from_reader(head).into_records().next();
    first.and_then(Result::ok).is_some_and(|row| {
        let has = |name| row.iter().any(|cell| cell.trim() == name);
        (has("task_name") && has("job_name")) || (row.len() == COLUMNS.len() && STATUSES.contains(&row[4].trim()))
    })
}

impl Table<'_> {
    pub(super) fn each_row(
        &self,
        on_read: &mut dyn FnMut(u64) -> Result<(), Problem>,
        mut take: impl FnMut(Row) -> Result<(), Problem>,
    ) -> Result<(), Problem> {
        if self.bytes > TRACE_BYTES {
            let cause = format!("`{}` is past the limit on a trace's size, {} GiB", self.name, TRACE_BYTES >> 30);
            return Err(Problem::new(cause, "give batch_task.csv, not batch_instance.csv"));
        }
        let unreadable =
            |error: csv::Error| Problem::new(format!("cannot read `{}`: {error}", self.name), "check the file");
        let source = (self.open)().map_err(|error| unreadable(error.into()))?.take(0);
        let mut reader = ReaderBuilder::new().has_headers(false).flexible(true).from_reader(source);
        let (mut record, mut layout) = (ByteRecord::new(), None);
        loop {
            // So that a quote which never closes cannot take the whole file into one row.
            reader.get_mut().set_limit(TRACE_ROW_BYTES);
            if !reader.read_byte_record(&mut record).map_err(unreadable)? {
                return Ok(());
            }
            let position = record.position().expect("the reader has placed it");
            let placed = |problem: Problem| problem.about(&format!("{}:{}", self.name, position.line()));
            if reader.get_ref().limit() == 0 {
                let cause = format!("the row is past the limit of {} MiB", TRACE_ROW_BYTES >> 20);
                return Err(placed(Problem::new(cause, "look for a quote that is not closed")));
            }
            if position.record() % ROWS_BETWEEN_REPORTS == 0 {
                on_read(position.byte())?;
            }
            if record.iter().all(|cell| cell.trim_ascii().is_empty()) {
                continue;
            }
            if layout.is_none() && record.iter().any(|cell| cell.trim_ascii() == b"task_name") {
                layout = Some(Layout::of_header(&record).map_err(placed)?);
                continue;
            }
            layout.get_or_insert(Layout::PUBLISHED).row(&record).and_then(&mut take).map_err(placed)?;
        }
    }
}

/// Where the columns that are read stand, by their place in [`COLUMNS`].
struct Layout {
    places: [usize; 7],
    width: usize,
}

impl Layout {
    const PUBLISHED: Self = Self { places: [0, 1, 2, 3, 4, 5, 6], width: COLUMNS.len() };

    fn of_header(header: &ByteRecord) -> Result<Self, Problem> {
        let mut places = [0; 7];
        for (place, name) in places.iter_mut().zip(COLUMNS).filter(|(_, name)| *name != "task_type") {
            // The trace's own pages have both spellings.
            let is_it = |cell: &[u8]| cell == name.as_bytes() || (name == "instance_num" && cell == b"inst_num");
            let lacking = || Problem::new(format!("the header has no `{name}`"), Self::fix());
            *place = header.iter().position(|cell| is_it(cell.trim_ascii())).ok_or_else(lacking)?;
        }
        Ok(Self { places, width: header.len() })
    }

    fn fix() -> String {
        format!("the columns of batch_task.csv are {}", COLUMNS.join(","))
    }

    fn row<'r>(&self, record: &'r ByteRecord) -> Result<Row<'r>, Problem> {
        if record.len() != self.width {
            let cause = format!("the row has {}, not {}", counted(record.len(), "column"), self.width);
            return Err(Problem::new(cause, Self::fix()));
        }
        let cell = |column: usize| {
            let not_text = |_| Problem::new(format!("`{}` is not UTF-8", COLUMNS[column]), "save the file as UTF-8");
            std::str::from_utf8(record[self.places[column]].trim_ascii()).map_err(not_text)
        };
        // A blank is as 0: not known. pandas writes a column with blanks as `12.0`.
        let number = |column: usize, most: u32| match cell(column)? {
            "" => Ok(0),
            text => text
                .parse()
                .ok()
                .filter(|number| *number <= most)
                .map_or_else(|| units::whole(text, 0, most).map_err(|problem| problem.about(COLUMNS[column])), Ok),
        };
        let (task, job, status) = (cell(0)?, cell(2)?, cell(4)?);
        if task.is_empty() || job.is_empty() {
            return Err(Problem::new("the row lacks its `task_name` or `job_name`", Self::fix()));
        }
        if !STATUSES.contains(&status) {
            let cause = format!("`{}` is no status of a task", plain(&status[..status.floor_char_boundary(40)]));
            return Err(Problem::new(cause, Self::fix()));
        }
        if status != FINISHED {
            return Ok(Row { task, job, run: None });
        }
        let instances = number(1, limits::PARTITIONS)?;
        let [start, end] = [number(5, u32::MAX)?, number(6, u32::MAX)?].map(|seconds| Ms::from(seconds) * 1000);
        // The trace has 0 for a time outside its eight days.
        let is_whole = instances > 0 && start > 0 && end >= start;
        let run = is_whole.then(|| Run { instances, start, duration: (end - start).max(UNDER_A_SECOND) });
        Ok(Row { task, job, run })
    }
}
