//! Which entries of a History Server's folder are applications. Listing it opens no file.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use stagesim_model::Problem;
use stagesim_model::random::name_key;

use super::{parts, unreadable};
use crate::limits;

/// Levels of folders, such as year, month and day, below the one that is listed.
const DEPTH: u32 = 8;
const ROLLING: &str = "eventlog_v2_";

/// Calls `found` with the name and the path of each file, each folder of one application's parts, and each folder that
/// cannot be listed. Names are relative and joined by `/`. Whatever lies in `skipped` is passed over.
pub fn list_history(
    folder: &Path,
    skipped: Option<&Path>,
    found: &mut dyn FnMut(String, PathBuf) -> Result<(), Problem>,
) -> Result<(), Problem> {
    let entries = entries(folder).map_err(unreadable)?;
    let is_own = |(name, _): &(String, PathBuf)| parts::is_part(name) || name.starts_with("appstatus_");
    if is_rolling(folder) || (is_application(folder, &entries) && entries.iter().all(is_own)) {
        let name = fs::canonicalize(folder).ok().and_then(|path| path.file_name().map(text));
        return found(name.unwrap_or_default(), folder.into());
    }
    let mut seen = [Some(folder), skipped].into_iter().flatten().filter_map(|it| fs::canonicalize(it).ok()).collect();
    walk(entries, "", DEPTH, &mut seen, found)
}

fn walk(
    listed: Vec<(String, PathBuf)>,
    prefix: &str,
    depth: u32,
    seen: &mut BTreeSet<PathBuf>,
    found: &mut dyn FnMut(String, PathBuf) -> Result<(), Problem>,
) -> Result<(), Problem> {
    for (name, path) in listed {
        let name = format!("{prefix}{name}");
        // A link can lead back to where the walk has been.
        if path.is_dir() && fs::canonicalize(&path).is_ok_and(|real| seen.contains(&real)) {
            continue;
        }
        match entries(&path) {
            Ok(inner) if depth > 0 && !is_application(&path, &inner) => {
                seen.extend(fs::canonicalize(&path));
                walk(inner, &format!("{name}/"), depth - 1, seen, found)?;
            }
            _ => found(name, path)?,
        }
    }
    Ok(())
}

/// Those that are not hidden, by name.
fn entries(folder: &Path) -> std::io::Result<Vec<(String, PathBuf)>> {
    let entries = fs::read_dir(folder)?.map(|entry| entry.map(|entry| (text(&entry.file_name()), entry.path())));
    let mut entries = entries.collect::<Result<Vec<_>, _>>()?;
    entries.retain(|(name, _)| !parts::is_hidden(name));
    entries.sort();
    Ok(entries)
}

/// Names that are no Unicode stay apart.
fn text(name: &OsStr) -> String {
    name.to_str().map_or_else(|| name.as_encoded_bytes().escape_ascii().to_string(), String::from)
}

fn is_rolling(folder: &Path) -> bool {
    folder.file_name().is_some_and(|name| text(name).starts_with(ROLLING))
}

fn is_application(folder: &Path, entries: &[(String, PathBuf)]) -> bool {
    is_rolling(folder) || entries.iter().any(|(name, _)| parts::is_part(name) && !parts::is_last(name))
}

/// Changes when the size or the time of the file does, or of any file in the folder.
pub fn stamp(path: &Path) -> u64 {
    let mut files = vec![(String::new(), path.to_owned())];
    if path.is_dir() {
        files.clear();
        // Reading it will tell why it cannot be listed.
        let _ = super::list(path, "", limits::FOLDER_DEPTH, &mut files);
        files.sort();
    }
    let marks = files.iter().map(|(name, path)| {
        let file = fs::metadata(path).ok();
        let time = file.as_ref().and_then(|file| file.modified().ok()?.duration_since(UNIX_EPOCH).ok());
        format!("{name} {} {}\n", file.map_or(0, |file| file.len()), time.unwrap_or_default().as_nanos())
    });
    name_key(&marks.collect::<String>())
}

/// Whether it is something else than a log: neither its name nor its first bytes are those of one.
pub fn is_stray(path: &Path) -> bool {
    const STARTS: [&str; 7] = ["application_", "app-", "local-", "spark-", "driver-", "eventlog", "events_"];
    const ENDINGS: [&str; 6] = ["inprogress", "zstd", "lz4", "lzf", "snappy", "gz"];
    let Ok(file) = fs::metadata(path) else { return false };
    if !file.is_file() {
        // Opening a pipe could wait for ever.
        return !file.is_dir();
    }
    let Ok(head) = fs::File::open(path).map(super::first_bytes) else { return false };
    let name = path.file_name().map(text).unwrap_or_default();
    let is_named_so = match name.rsplit_once('.') {
        Some((_, ending)) if ENDINGS.contains(&ending) => true,
        Some((_, ending)) if ending != "log" => false,
        // Spark's own names have no ending. Under any other such name, what is no text may be a damaged log.
        _ => STARTS.iter().any(|start| name.starts_with(start)) || head.contains(&0),
    };
    !is_named_so && !super::looks_like_log(&head)
}

/// Whether the problem lies with the disk or the permissions, and so can pass without a change to the file.
pub fn may_pass(problem: &Problem) -> bool {
    problem.fix == unreadable(std::io::ErrorKind::Other.into()).fix
}
