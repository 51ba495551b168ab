//! A survey's records on disk. They spare the next survey its reading, outlive an interruption, and can be merged.
//!
//! `survey.jsonl` belongs to a finished report: a header, then the records by file. Until then, each new record is
//! appended to a hidden file beside it. Only a record's place is held in memory.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use stagesim_model::{Prices, Problem};
use stagesim_session::survey::{Entry, Outcome, Record, Shard};

use super::VERSION;
use crate::folder::cannot_write;

pub(crate) const JOURNAL: &str = "survey.jsonl";
const PARTIAL: &str = ".stagesim-survey.partial";
const LINE_BYTES: u64 = 16 << 20;

#[derive(Serialize, Deserialize)]
struct Header {
    version: u32,
    prices: Prices,
    shard: Option<Shard>,
    records: usize,
}

struct Place {
    source: usize,
    offset: u64,
    /// `None` if the log is to be tried again whatever its stamp.
    stamp: Option<u64>,
}

pub struct Journal {
    pub(crate) prices: Prices,
    pub(crate) shard: Option<Shard>,
    sources: Vec<PathBuf>,
    places: BTreeMap<String, Place>,
    /// The last source, and its length, once it is open for appending.
    partial: Option<(File, u64)>,
}

impl Journal {
    /// With whatever earlier surveys left in `folder`. A line that is damaged only means that its log is read again.
    pub fn resume(folder: &Path, prices: Prices, shard: Option<Shard>) -> Self {
        let sources = [JOURNAL, PARTIAL].map(|name| folder.join(name));
        let mut journal = Self { prices, shard, sources: sources.to_vec(), places: BTreeMap::new(), partial: None };
        for (source, path) in sources.iter().enumerate().filter(|(_, path)| is_plain_file(path)) {
            let _ = each_line(path, |offset, line| {
                serde_json::from_slice(line).into_iter().for_each(|record| _ = journal.note(&record, source, offset));
            });
        }
        journal
    }

    /// Forgets the logs that are not among `entries`, which are sorted, and returns those that are new or changed.
    pub fn missing(&mut self, mut entries: Vec<Entry>) -> Vec<Entry> {
        self.places.retain(|file, _| entries.binary_search_by(|entry| entry.file.cmp(file)).is_ok());
        entries.retain(|entry| self.places.get(&entry.file).is_none_or(|place| place.stamp != Some(entry.stamp)));
        entries
    }

    /// The record is with the operating system when this returns.
    pub fn push(&mut self, record: &Record) -> Result<(), Problem> {
        let source = self.sources.len() - 1;
        let offset = self.append(record).map_err(|error| cannot_write(&self.sources[source], &error))?;
        self.note(record, source, offset);
        Ok(())
    }

    fn append(&mut self, record: &Record) -> io::Result<u64> {
        let (file, length) = match &mut self.partial {
            Some(open) => open,
            unopened => {
                let path = self.sources.last().expect("there is a partial file");
                if !is_plain_file(path) {
                    // Writing to what is there could follow a link.
                    let _ = fs::remove_file(path);
                }
                let file = File::options().append(true).create(true).open(path)?;
                let length = file.metadata()?.len();
                unopened.insert((file, length))
            }
        };
        // It starts its own line, since a process that was killed may have left half of one.
        let (line, offset) = (format!("\n{}", serde_json::to_string(record)?), *length + 1);
        file.write_all(line.as_bytes())?;
        *length += line.len() as u64;
        Ok(offset)
    }

    /// Whether it is the first record of its file.
    fn note(&mut self, record: &Record, source: usize, offset: u64) -> bool {
        let stamp = (!matches!(record.outcome, Outcome::Unreadable { may_pass: true, .. })).then_some(record.stamp);
        self.places.insert(record.file.clone(), Place { source, offset, stamp }).is_none()
    }

    /// Each part is the folder of a finished survey, or its `survey.jsonl`.
    pub fn merge(parts: &[PathBuf]) -> Result<Self, Problem> {
        let sources: Vec<PathBuf> =
            parts.iter().map(|part| if part.is_dir() { part.join(JOURNAL) } else { part.clone() }).collect();
        let about = |path: &Path, cause: &str, fix: &str| Problem::new(cause, fix).about(&path.display().to_string());
        let mut headers = Vec::new();
        for path in &sources {
            let fix = "give the --out folder of a survey that has finished";
            let line = line_at(path, 0).map_err(|error| about(path, &format!("it cannot be read: {error}"), fix))?;
            let header =
                serde_json::from_slice::<Header>(&line).map_err(|_| about(path, "it is no survey's journal", fix))?;
            if header.version > VERSION {
                return Err(about(path, "a later release of stagesim wrote it", "merge with that release"));
            }
            headers.push(header);
        }
        check_shards(&headers)?;
        let prices = headers.first().expect("there is a part").prices.clone();
        let mut journal =
            Self { prices, shard: None, sources: sources.clone(), places: BTreeMap::new(), partial: None };
        for (source, (path, header)) in sources.iter().zip(&headers).enumerate() {
            if header.prices != journal.prices {
                return Err(about(
                    path,
                    "it has other prices than the first part",
                    "survey every part with the same prices",
                ));
            }
            let (mut records, mut repeated) = (0, None);
            let read = each_line(path, |offset, line| {
                if let Ok(record) = serde_json::from_slice(line) {
                    records += 1;
                    if !journal.note(&record, source, offset) {
                        repeated.get_or_insert(record.file);
                    }
                }
            });
            if read.is_err() || records != header.records {
                let cause = format!("only {records} of its {} records can be read", header.records);
                return Err(about(path, &cause, "copy it again, or survey that part again"));
            }
            if let Some(file) = repeated {
                return Err(about(path, &format!("`{file}` is in an earlier part too"), "give each log to one part"));
            }
        }
        Ok(journal)
    }

    /// By file.
    pub(crate) fn records(&self) -> impl Iterator<Item = io::Result<Record>> {
        self.places
            .values()
            .map(|place| Ok(serde_json::from_slice(&line_at(&self.sources[place.source], place.offset)?)?))
    }

    pub(crate) fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let header =
            Header { version: VERSION, prices: self.prices.clone(), shard: self.shard, records: self.places.len() };
        writeln!(out, "{}", serde_json::to_string(&header)?)?;
        self.records().try_for_each(|record| writeln!(out, "{}", serde_json::to_string(&record?)?))
    }

    pub(crate) fn copied_to(&self, folder: &Path) -> Result<Self, Problem> {
        let path = folder.join(JOURNAL);
        let copied = File::create(&path)
            .map(io::BufWriter::new)
            .and_then(|mut out| self.write(&mut out).and_then(|()| out.flush()));
        copied.map_err(|error| cannot_write(&path, &error))?;
        Ok(Self::resume(folder, self.prices.clone(), self.shard))
    }

    /// For when the report in `folder` is in place.
    pub(crate) fn drop_partial(folder: &Path) {
        let _ = fs::remove_file(folder.join(PARTIAL));
    }
}

/// A shard that is forgotten would make the totals wrong without a sign.
fn check_shards(headers: &[Header]) -> Result<(), Problem> {
    let shards = || headers.iter().filter_map(|header| header.shard);
    let Some(Shard { of, .. }) = shards().next() else { return Ok(()) };
    if let Some(other) = shards().find(|shard| shard.of != of) {
        let cause = format!("some parts are shards of {of}, and some of {}", other.of);
        return Err(Problem::new(cause, "give the shards of one survey"));
    }
    let given: BTreeSet<u32> = shards().map(|shard| shard.number).collect();
    let missing = (1..=of).find(|number| !given.contains(number));
    missing.map_or(Ok(()), |number| Err(Problem::new(format!("shard {number}/{of} is missing"), "give every shard")))
}

fn is_plain_file(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|found| found.is_file())
}

fn line_at(path: &Path, offset: u64) -> io::Result<Vec<u8>> {
    let (mut file, mut line) = (File::open(path)?, Vec::new());
    file.seek(SeekFrom::Start(offset))?;
    BufReader::new(file.take(LINE_BYTES)).read_until(b'\n', &mut line)?;
    Ok(line)
}

fn each_line(path: &Path, mut take: impl FnMut(u64, &[u8])) -> io::Result<()> {
    let (mut file, mut line, mut offset) = (BufReader::new(File::open(path)?), Vec::new(), 0);
    while file.by_ref().take(LINE_BYTES).read_until(b'\n', &mut line)? > 0 {
        take(offset, &line);
        offset += line.len() as u64;
        line.clear();
    }
    Ok(())
}
