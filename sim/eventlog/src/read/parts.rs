//! Which files of a folder or an archive make up the log, and in what order.

use std::collections::BTreeMap;

use stagesim_model::Problem;

/// The files of one application.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Parts {
    /// Positions in the listing, oldest first.
    pub files: Vec<usize>,
    /// Numbers that a rolling log skips.
    pub missing: u64,
    pub compacted: bool,
}

/// A file's place among those of its application.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Rank<'a> {
    Rolled { number: u64, compact: bool },
    Dated(&'a str),
    Last,
}

/// Picks from `paths`, which are relative and joined by `/`. `is_log` looks into a file whose name does not tell.
pub(super) fn select(paths: &[String], mut is_log: impl FnMut(usize) -> bool) -> Result<Parts, Problem> {
    let mut applications: BTreeMap<String, Vec<(Rank, usize)>> = BTreeMap::new();
    for (position, path) in paths.iter().enumerate() {
        if path.split('/').any(is_hidden) {
            continue;
        }
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        let (application, rank) = if let Some((application, rank)) = rolled(name) {
            (if folder.ends_with(application) { folder.to_owned() } else { joined(folder, application) }, rank)
        } else if let Some(rank) = databricks(name) {
            (if folder.is_empty() { "eventlog".to_owned() } else { folder.to_owned() }, rank)
        } else if is_log(position) {
            (path.clone(), Rank::Last)
        } else {
            continue;
        };
        applications.entry(application).or_default().push((rank, position));
    }
    if applications.len() > 1 {
        return Err(several(applications.keys().map(String::as_str)));
    }
    let (_, files) = applications.pop_first().ok_or_else(|| {
        Problem::new("there is no Spark event log in it", "give a file or folder from Spark's spark.eventLog.dir")
    })?;
    Ok(ordered(files))
}

pub(super) fn is_hidden(name: &str) -> bool {
    name == "__MACOSX" || (name.starts_with('.') && name != "." && name != "..")
}

/// Whether it is named as one file of a rolling log, Spark's or Databricks'.
pub(super) fn is_part(name: &str) -> bool {
    rolled(name).is_some() || databricks(name).is_some()
}

/// Whether it is named as the newest file of a Databricks log, which a log in one piece may be too.
pub(super) fn is_last(name: &str) -> bool {
    databricks(name) == Some(Rank::Last)
}

fn joined(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.to_owned() } else { format!("{folder}/{name}") }
}

/// `events_<number>_<application>[.<codec>][.compact]`.
fn rolled(name: &str) -> Option<(&str, Rank<'_>)> {
    let (number, rest) = name.strip_prefix("events_")?.split_once('_')?;
    // Spark replaces the dots of an application's id.
    let mut pieces = rest.split('.');
    let application = pieces.next()?;
    Some((application, Rank::Rolled { number: number.parse().ok()?, compact: pieces.any(|piece| piece == "compact") }))
}

/// `eventlog-<date>.gz`, and `eventlog` for the newest.
fn databricks(name: &str) -> Option<Rank<'_>> {
    const PACKINGS: [&str; 8] = ["gz", "zstd", "zst", "lz4", "snappy", "lzf", "zip", "tar"];
    let mut stem = name;
    while let Some((inner, _)) = stem.rsplit_once('.').filter(|(_, ending)| PACKINGS.contains(ending)) {
        stem = inner;
    }
    if stem == "eventlog" {
        return Some(Rank::Last);
    }
    let date = stem.strip_prefix("eventlog-")?;
    (date.contains("--") && date.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-')).then_some(Rank::Dated(date))
}

fn ordered(mut files: Vec<(Rank, usize)>) -> Parts {
    files.sort();
    // A part that was unpacked in place lies beside its original.
    files.dedup_by(|a, b| a.0 == b.0);
    let compact = files.iter().rposition(|(rank, _)| matches!(rank, Rank::Rolled { compact: true, .. }));
    let files = &files[compact.unwrap_or(0)..];
    let numbers: Vec<u64> = (files.iter())
        .filter_map(|(rank, _)| if let Rank::Rolled { number, .. } = rank { Some(*number) } else { None })
        .collect();
    let first = if compact.is_some() { numbers[0] } else { 1 };
    let expected = numbers.last().map_or(0, |last| last.saturating_sub(first).saturating_add(1));
    Parts {
        files: files.iter().map(|(_, position)| *position).collect(),
        missing: expected.saturating_sub(numbers.len() as u64),
        compacted: compact.is_some(),
    }
}

fn several<'a>(names: impl ExactSizeIterator<Item = &'a str>) -> Problem {
    const LISTED: usize = 30;
    let count = names.len();
    let mut listed: Vec<String> = names.take(LISTED).map(|name| name.escape_debug().to_string()).collect();
    if count > LISTED {
        listed.push(format!("and {} more", count - LISTED));
    }
    Problem::new(format!("it holds the logs of {count} applications: {}", listed.join(", ")), "give one of them")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_only_starts_as_databricks_names_its_log_goes_by_its_content() {
        let files = |names: [&str; 2], logs: [bool; 2]| {
            select(&names.map(String::from), |at| logs[at]).map(|parts| parts.files)
        };
        assert_eq!(files(["eventlog.toml", "eventlog.zstd"], [false, true]), Ok(vec![1]));
        assert!(files(["eventlog.a.zstd", "eventlog.b.zstd"], [true; 2]).unwrap_err().cause.contains("2 applications"));
    }
}
