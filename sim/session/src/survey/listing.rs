//! Which logs a survey takes: all of a folder, those of a list, or a shard of either.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use stagesim_model::random::{Stream, name_key};
use stagesim_model::text::thousands;
use stagesim_model::{Problem, units};

use super::Surveyor;

/// Of one survey. A shard counts only its own.
const MOST_FILES: usize = 2_000_000;
const LIST_BYTES: u64 = 1 << 30;
const MOST_SHARDS: u32 = 100_000;

/// A file, or the folder of one application's parts.
#[derive(Clone, Debug)]
pub struct Entry {
    /// Relative to the surveyed folder, and joined by `/`.
    pub file: String,
    pub path: PathBuf,
    /// Changes with the log, the prices and the release of stagesim.
    pub stamp: u64,
}

/// One of `of` parts, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    pub number: u32,
    pub of: u32,
}

impl Shard {
    /// Reads `3/8`.
    pub fn parse(text: &str) -> Result<Self, Problem> {
        let fix = "write the shard's number, from 1, and the number of shards, such as 3/8";
        let (number, of) = text.split_once('/').ok_or_else(|| Problem::new(format!("`{text}` is not a shard"), fix))?;
        let of = units::whole(of, 1, MOST_SHARDS)?;
        Ok(Self { number: units::whole(number, 1, of)?, of })
    }

    /// By name alone, so that a log stays in its shard as the folder grows.
    fn has(self, file: &str) -> bool {
        Stream::new(0, "shard", [name_key(file), 0]).below(self.of.into()) + 1 == u64::from(self.number)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Selection<'a> {
    pub folder: &'a Path,
    /// A file with a name on each line, to take in the place of all that the folder holds.
    pub list: Option<&'a Path>,
    pub shard: Option<Shard>,
    /// Where the report goes, which may be inside the folder.
    pub skipped: Option<&'a Path>,
}

impl Surveyor {
    /// In the order of their names. No log is opened.
    pub fn list(&self, Selection { folder, list, shard, skipped }: Selection) -> Result<Vec<Entry>, Problem> {
        if folder.is_file() {
            let cause = format!("`{}` is a file, and a survey takes a folder", folder.display());
            return Err(Problem::new(cause, "give the folder that holds it, or use `run` or `tune` on one log"));
        }
        let terms = format!("{} {:?}", env!("CARGO_PKG_VERSION"), self.prices);
        let mut entries = Vec::new();
        let mut add = |file: String, path: PathBuf| {
            if shard.is_none_or(|shard| shard.has(&file)) {
                entries.push(Entry {
                    stamp: name_key(&format!("{} {terms}", stagesim_eventlog::stamp(&path))),
                    file,
                    path,
                });
            }
            if entries.len() > MOST_FILES {
                let cause = format!("it is past the limit of {} files", thousands(MOST_FILES as u64));
                return Err(Problem::new(cause, "split it with --shard"));
            }
            Ok(())
        };
        let about = |path: &Path| {
            let name = path.display().to_string();
            move |problem: Problem| problem.about(&name)
        };
        match list {
            Some(list) => listed(list, folder, &mut add).map_err(about(list))?,
            None => stagesim_eventlog::list_history(folder, skipped, &mut add).map_err(about(folder))?,
        }
        entries.sort_by(|a, b| a.file.cmp(&b.file));
        entries.dedup_by(|a, b| a.file == b.file);
        Ok(entries)
    }
}

/// A line is a name in the folder, or a path that starts with the folder's, as `find` prints it.
fn listed(
    list: &Path,
    folder: &Path,
    add: &mut dyn FnMut(String, PathBuf) -> Result<(), Problem>,
) -> Result<(), Problem> {
    let unreadable =
        |error| Problem::new(format!("it cannot be read: {error}"), "give a text file with a log's name on each line");
    let mut lines = BufReader::new(File::open(list).map_err(unreadable)?).take(LIST_BYTES);
    for line in lines.by_ref().lines() {
        let line = line.map_err(unreadable)?;
        let name = Path::new(&line).strip_prefix(folder).unwrap_or(Path::new(&line));
        let parts: Vec<_> = name.iter().filter(|part| *part != ".").map(|part| part.to_string_lossy()).collect();
        if !parts.is_empty() {
            add(parts.join("/").replacen("//", "/", 1), folder.join(name))?;
        }
    }
    if lines.limit() == 0 {
        return Err(Problem::new(format!("it is past the limit of {} GiB", LIST_BYTES >> 30), "split the list"));
    }
    Ok(())
}
