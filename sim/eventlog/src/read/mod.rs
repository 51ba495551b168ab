//! From files, folders and archives to [`Facts`].

mod abridge;
mod blocks;
mod codec;
mod collect;
mod events;
pub(crate) mod history;
mod lines;
mod lzf;
mod meter;
mod parts;
mod text;

use std::fs::{self, File};
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use codec::Content;
pub(crate) use codec::looks_like_log;
use lines::Lines;
use meter::Meter;
use stagesim_model::Problem;
use zip::ZipArchive;

use crate::damage::Damage;
use crate::facts::Facts;
use crate::{OnProgress, Progress, SNIFF_BYTES, limits};

pub(crate) enum Input<'a> {
    Path(&'a Path),
    Stream(&'a mut dyn Read),
}

pub(crate) fn facts(input: Input, progress: OnProgress) -> Result<(Facts, Damage), Problem> {
    let meter = Meter::default();
    let mut reader = Reader { lines: Lines::default(), meter: &meter, total: None, progress };
    let outcome = match input {
        Input::Path(path) if path.is_dir() => reader.folder(path),
        Input::Path(path) => reader.files(&[path]),
        Input::Stream(stream) => reader.stream(&mut meter.on(stream), 0),
    };
    // To a decompressor, a failing disk looks like a damaged file.
    if let Some(problem) = meter.failure.take() {
        return Err(problem);
    }
    outcome?;
    reader.lines.collector.finish()
}

struct Reader<'a> {
    lines: Lines,
    meter: &'a Meter,
    total: Option<u64>,
    progress: OnProgress<'a>,
}

impl Reader<'_> {
    fn folder(&mut self, folder: &Path) -> Result<(), Problem> {
        let mut found = Vec::new();
        list(folder, "", limits::FOLDER_DEPTH, &mut found).map_err(unreadable)?;
        found.sort();
        let (names, paths): (Vec<String>, Vec<PathBuf>) = found.into_iter().unzip();
        let files = self.select(&names, |position| File::open(&paths[position]).is_ok_and(holds_log))?;
        self.files(&files.iter().map(|position| paths[*position].as_path()).collect::<Vec<_>>())
    }

    fn files(&mut self, paths: &[&Path]) -> Result<(), Problem> {
        let sizes =
            paths.iter().map(|path| fs::metadata(path).ok().filter(|file| file.is_file()).map(|file| file.len()));
        self.total = sizes.sum();
        self.total.map_or(Ok(()), |total| limits::check_size(total, total))?;
        for path in paths {
            let mut file = self.meter.on(File::open(path).map_err(unreadable)?);
            // A pipe cannot seek, so an archive that comes through one is copied as any stream is.
            if self.total.is_some() && starts_as_zip(&mut file.source).map_err(unreadable)? {
                self.zip(file, 1)?;
            } else {
                self.stream(&mut file, 0)?;
            }
        }
        Ok(())
    }

    fn stream(&mut self, stream: &mut dyn Read, mut layers: u32) -> Result<(), Problem> {
        match codec::unpack(stream, &mut layers)? {
            Content::Text(text) => {
                let (meter, total, progress) = (self.meter, self.total, &mut self.progress);
                self.lines.read(text, &mut || {
                    let done = meter.bytes.get().min(total.unwrap_or(u64::MAX));
                    progress(Progress { done, total }).map(|()| done)
                })
            }
            // A zip archive's index is at its end.
            Content::Zip(archive) => self.zip(copied(archive, limits::ZIP_STREAM_BYTES, "zip")?, layers),
            // The parts of a log can come in any order.
            Content::Tar(archive) => self.tar(copied(archive, limits::TAR_BYTES, "tar")?, layers),
        }
    }

    fn tar(&mut self, file: File, layers: u32) -> Result<(), Problem> {
        let broken =
            |error| Problem::new(format!("the tar archive cannot be read: {error}"), "unpack it, or fetch it again");
        let (mut names, mut members) = (Vec::new(), Vec::new());
        for member in tar::Archive::new(&file).entries_with_seek().map_err(broken)? {
            let member = member.map_err(broken)?;
            if member.header().entry_type().is_file() && member.size() > 0 {
                names.push(String::from_utf8_lossy(&member.path_bytes()).into_owned());
                members.push((member.raw_file_position(), member.size()));
            }
        }
        let open = |position: usize| {
            let (start, size) = members[position];
            (&file).seek(SeekFrom::Start(start)).map(|_| (&file).take(size))
        };
        for position in self.select(&names, |position| open(position).is_ok_and(holds_log))? {
            self.stream(&mut open(position).map_err(broken)?, layers)?;
        }
        Ok(())
    }

    fn zip(&mut self, file: impl Read + Seek, layers: u32) -> Result<(), Problem> {
        let broken =
            |error| Problem::new(format!("the zip archive cannot be read: {error}"), "unpack it, or fetch it again");
        let mut archive = ZipArchive::new(BufReader::new(file)).map_err(broken)?;
        let mut members = Vec::new();
        for index in 0..archive.len() {
            let member = archive.by_index_raw(index).map_err(broken)?;
            if !member.is_dir() && member.size() > 0 {
                members.push((String::from_utf8_lossy(member.name_raw()).replace('\\', "/"), (index, member.size())));
            }
        }
        let (names, members): (Vec<String>, Vec<(usize, u64)>) = members.into_iter().unzip();
        // A member that cannot be opened is taken for the log, so that the reason is shown.
        let files = self.select(&names, |position| archive.by_index(members[position].0).map_or(true, holds_log))?;
        let size = files.iter().map(|position| members[*position].1).fold(0, u64::saturating_add);
        limits::check_size(size, size)?;
        for position in files {
            self.stream(&mut archive.by_index(members[position].0).map_err(broken)?, layers)?;
        }
        Ok(())
    }

    fn select(&mut self, names: &[String], is_log: impl FnMut(usize) -> bool) -> Result<Vec<usize>, Problem> {
        let parts = parts::select(names, is_log)?;
        let damage = &mut self.lines.collector.damage;
        damage.missing_parts = damage.missing_parts.saturating_add(parts.missing);
        damage.compacted |= parts.compacted;
        Ok(parts.files)
    }
}

/// The archive as a temporary file.
fn copied(archive: impl Read, most: u64, kind: &str) -> Result<File, Problem> {
    let mut copy = tempfile::tempfile().map_err(unreadable)?;
    if io::copy(&mut archive.take(most), &mut copy).map_err(unreadable)? == most {
        return Err(limits::archive_too_large(kind, most));
    }
    copy.rewind().map_err(unreadable)?;
    Ok(copy)
}

/// Adds the files below `folder` that are not empty, by their relative names.
fn list(folder: &Path, prefix: &str, depth: u32, found: &mut Vec<(String, PathBuf)>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let (name, path) = (entry.file_name().to_string_lossy().into_owned(), entry.path());
        match fs::metadata(&path) {
            _ if parts::is_hidden(&name) => {}
            Ok(file) if file.is_file() && file.len() > 0 => found.push((format!("{prefix}{name}"), path)),
            Ok(file) if file.is_dir() && depth > 1 => list(&path, &format!("{prefix}{name}/"), depth - 1, found)?,
            _ => {}
        }
    }
    Ok(())
}

fn holds_log(file: impl Read) -> bool {
    match codec::unpack(file, &mut 0) {
        Ok(Content::Text(text)) => codec::has_event(&codec::head(text, SNIFF_BYTES).0),
        Ok(Content::Zip(_) | Content::Tar(_)) | Err(_) => true,
    }
}

fn starts_as_zip(file: &mut File) -> io::Result<bool> {
    let is_zip = codec::is_zip(&first_bytes(&mut *file));
    file.rewind()?;
    Ok(is_zip)
}

pub(crate) fn first_bytes(stream: impl Read) -> Vec<u8> {
    codec::head(stream, SNIFF_BYTES).0
}

fn unreadable(error: io::Error) -> Problem {
    Problem::new(format!("it cannot be read: {error}"), "check the path and its permissions")
}
