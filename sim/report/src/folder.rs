//! The folder that `--out` names. A report appears in it whole or not at all, and other people's files stay as they are.
//!
//! Files are written to a staging folder inside it and then renamed. `summary.json` lists them, which is how the next
//! report knows what it may replace or remove.

use std::fs::{self, File, TryLockError};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;
use stagesim_model::Problem;

use crate::claim::{self, Claim};

const STAGING: &str = ".stagesim-staging";
pub(crate) const SUMMARY: &str = "summary.json";
/// The one file that grows in place, so that it outlives an interrupted sweep.
const PARTIAL: &str = "compare.partial.csv";

pub(crate) type Sink = BufWriter<File>;

/// An output folder that has been checked, and is held against other stagesim processes.
pub(crate) struct Folder {
    path: PathBuf,
    /// Folders that did not exist before, innermost first. They go again if nothing is written.
    created: Vec<PathBuf>,
    earlier: Claim,
    staged: Vec<String>,
    /// Which files are written. The work of filling the others is spared.
    pub(crate) is_wanted: fn(&str) -> bool,
    _lock: Option<File>,
}

pub(crate) struct Staged {
    /// `None` if it is not wanted.
    path: Option<PathBuf>,
    /// Where it will be, for messages.
    shown: PathBuf,
}

impl Staged {
    pub(crate) fn fill(&self, fill: impl FnOnce(&mut Sink) -> io::Result<()>) -> Result<(), Problem> {
        let Some(path) = &self.path else { return Ok(()) };
        let written = File::create(path).and_then(|file| {
            let mut sink = BufWriter::with_capacity(1 << 16, file);
            fill(&mut sink)?;
            sink.flush()
        });
        written.map_err(|error| cannot_write(&self.shown, &error))
    }
}

impl Folder {
    /// Fails now, and not after a long simulation, if the files called `names` could not be written.
    pub(crate) fn open(path: &Path, names: &[String]) -> Result<Self, Problem> {
        let missing = path.ancestors().take_while(|part| !part.as_os_str().is_empty() && !part.exists());
        let created = missing.map(Path::to_owned).collect();
        fs::create_dir_all(path).map_err(|error| cannot_write(path, &error))?;
        let lock = lock(path)?;
        let folder = Self {
            path: path.into(),
            created,
            earlier: Claim::of(path),
            staged: Vec::new(),
            is_wanted: |_| true,
            _lock: lock,
        };
        for name in names.iter().map(String::as_str).chain([SUMMARY]) {
            folder.check_replaceable(name)?;
        }
        // One that is there already was left by a process that was killed.
        let _ = fs::remove_dir_all(folder.staging());
        fs::create_dir(folder.staging()).map_err(|error| cannot_write(path, &error))?;
        fs::remove_dir(folder.staging()).map_err(|error| cannot_write(path, &error))?;
        Ok(folder)
    }

    fn staging(&self) -> PathBuf {
        self.path.join(STAGING)
    }

    fn check_replaceable(&self, name: &str) -> Result<(), Problem> {
        let path = self.path.join(name);
        let is_ours = || if name == PARTIAL { claim::is_sweep(&path) } else { self.earlier.has(name) };
        match path.symlink_metadata() {
            Ok(found) if found.is_dir() || !is_ours() => Err(Problem::new(
                format!("{} is in the way, and is not as an earlier report in that folder left it", path.display()),
                "move it away, or give --out another folder",
            )),
            _ => Ok(()),
        }
    }

    /// Writes a file, which stays out of sight until [`Folder::commit`].
    pub(crate) fn write(&mut self, name: &str, fill: impl FnOnce(&mut Sink) -> io::Result<()>) -> Result<(), Problem> {
        self.stage(name)?.fill(fill)
    }

    /// Claims a file for the report. Another thread may fill it.
    pub(crate) fn stage(&mut self, name: &str) -> Result<Staged, Problem> {
        self.check_replaceable(name)?;
        let staged = Staged {
            path: (name == SUMMARY || (self.is_wanted)(name)).then(|| self.staging().join(name)),
            shown: self.path.join(name),
        };
        fs::create_dir_all(self.staging()).map_err(|error| cannot_write(&staged.shown, &error))?;
        self.staged.extend(staged.path.is_some().then(|| name.into()));
        Ok(staged)
    }

    /// Starts `compare.partial.csv` afresh.
    pub(crate) fn start_partial(&self) -> Result<(File, PathBuf), Problem> {
        self.check_replaceable(PARTIAL)?;
        let path = self.path.join(PARTIAL);
        // Writing to what is there could follow a link.
        let _ = fs::remove_file(&path);
        let file = File::create_new(&path).map_err(|error| cannot_write(&path, &error))?;
        Ok((file, path))
    }

    /// Adds `summary.json`, and puts the new report in the place of the earlier one. Returns the names of its files.
    pub(crate) fn commit(mut self, summary: &impl Serialize) -> Result<Vec<String>, Problem> {
        #[derive(Serialize)]
        struct Listed<'a, T> {
            #[serde(flatten)]
            summary: &'a T,
            #[serde(flatten)]
            claim: &'a Claim,
        }
        let files = self.staged.iter().cloned().chain([SUMMARY.into()]).collect();
        let (claim, stale) = self.earlier.succeeded_by(files, &self.staging());
        self.write(SUMMARY, |sink| {
            serde_json::to_writer_pretty(&mut *sink, &Listed { summary, claim: &claim })?;
            writeln!(sink)
        })?;

        // In this order, wherever the process is killed, the folder holds files of one report, and all are claimed.
        let partial = self.check_replaceable(PARTIAL).is_ok().then_some(PARTIAL);
        for name in stale.iter().map(String::as_str).filter(|name| *name != SUMMARY).chain(partial) {
            let path = self.path.join(name);
            if path.symlink_metadata().is_ok_and(|found| !found.is_dir()) {
                fs::remove_file(&path).map_err(|error| cannot_write(&path, &error))?;
            }
        }
        for name in self.staged.iter().rev() {
            let path = self.path.join(name);
            fs::rename(self.staging().join(name), &path).map_err(|error| cannot_write(&path, &error))?;
        }
        Ok(claim.files)
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(self.staging());
        for folder in &self.created {
            // Refused unless it is empty.
            let _ = fs::remove_dir(folder);
        }
    }
}

/// `None` where the file system cannot lock a folder.
fn lock(folder: &Path) -> Result<Option<File>, Problem> {
    const PAUSE: Duration = Duration::from_millis(50);
    const TRIES: u32 = 200;
    let Ok(handle) = File::open(folder) else { return Ok(None) };
    for _ in 0..TRIES {
        match handle.try_lock() {
            Ok(()) => return Ok(Some(handle)),
            Err(TryLockError::WouldBlock) => std::thread::sleep(PAUSE),
            Err(TryLockError::Error(_)) => return Ok(None),
        }
    }
    let cause = format!("another stagesim is writing to {}", folder.display());
    Err(Problem::new(cause, "wait for it to end, or give --out another folder"))
}

pub(crate) fn cannot_write(path: &Path, error: &io::Error) -> Problem {
    let fix = match error.kind() {
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge => {
            "free some space, or give --out a folder on another disk"
        }
        ErrorKind::AlreadyExists | ErrorKind::NotADirectory => "--out takes a folder, and that path names a file",
        _ => "give --out a folder that you can write to",
    };
    Problem::new(format!("cannot write {}: {error}", path.display()), fix)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn report(path: &Path, names: &[&str], text: &str) -> Result<Vec<String>, Problem> {
        let mut folder = Folder::open(path, &[])?;
        for name in names {
            folder.write(name, |sink| sink.write_all(text.as_bytes()))?;
        }
        folder.commit(&serde_json::json!({}))
    }

    fn listing(path: &Path) -> Vec<String> {
        let names = fs::read_dir(path).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
        let mut names: Vec<_> = names.collect();
        names.sort();
        names
    }

    #[test]
    fn a_full_disk_is_named_and_leaves_the_earlier_report() {
        let out = tempfile::tempdir().unwrap();
        report(out.path(), &["jobs.csv", "tasks.csv"], "earlier").unwrap();

        let mut folder = Folder::open(out.path(), &[]).unwrap();
        folder.write("jobs.csv", |sink| sink.write_all(b"later")).unwrap();
        let problem = folder.write("tasks.csv", |_| Err(ErrorKind::StorageFull.into())).unwrap_err();
        drop(folder);

        assert!(problem.cause.contains("tasks.csv") && problem.fix.contains("free some space"), "{problem}");
        assert_eq!(listing(out.path()), ["jobs.csv", "summary.json", "tasks.csv"]);
        assert_eq!(fs::read_to_string(out.path().join("jobs.csv")).unwrap(), "earlier");
    }

    #[test]
    fn a_summary_cannot_claim_a_file_that_no_report_has() {
        let root = tempfile::tempdir().unwrap();
        let out = root.path().join("out");
        fs::create_dir(&out).unwrap();
        fs::write(root.path().join("jobs.csv"), "").unwrap();
        fs::write(out.join("notes.txt"), "").unwrap();
        let claim = r#"{"generator": "stagesim", "files": ["../jobs.csv", "notes.txt", "summary.json"]}"#;
        fs::write(out.join(SUMMARY), claim).unwrap();

        report(&out, &[], "").unwrap();
        assert_eq!(listing(root.path()), ["jobs.csv", "out"]);
        assert_eq!(listing(&out), ["notes.txt", "summary.json"]);
    }

    #[test]
    fn settings_for_spark_outlive_other_reports_and_are_replaced_only_as_they_were_left() {
        let (out, [conf, pools]) = (tempfile::tempdir().unwrap(), ["spark-defaults.conf", "fairscheduler.xml"]);
        report(out.path(), &["curve.csv", conf, pools], "first").unwrap();
        report(out.path(), &["jobs.csv"], "").unwrap();
        assert_eq!(listing(out.path()), [pools, "jobs.csv", conf, "summary.json"]);
        report(out.path(), &[conf], "second").unwrap();
        assert_eq!(listing(out.path()), [conf, "summary.json"]);

        fs::write(out.path().join(conf), "edited").unwrap();
        assert!(report(out.path(), &[conf], "third").unwrap_err().cause.contains("is in the way"));
        assert_eq!(fs::read_to_string(out.path().join(conf)).unwrap(), "edited");
    }

    #[test]
    fn a_partial_file_goes_only_if_a_sweep_wrote_it() {
        let out = tempfile::tempdir().unwrap();
        for (text, stays) in [("mine\n", true), ("executors,seed,makespan_ms,error\n1,0,5,\n", false)] {
            fs::write(out.path().join(PARTIAL), text).unwrap();
            report(out.path(), &[], "").unwrap();
            assert_eq!(out.path().join(PARTIAL).exists(), stays);
        }
    }

    #[test]
    fn what_a_killed_process_staged_is_cleared() {
        let out = tempfile::tempdir().unwrap();
        fs::create_dir(out.path().join(STAGING)).unwrap();
        fs::write(out.path().join(STAGING).join("tasks.csv"), "half").unwrap();
        report(out.path(), &["jobs.csv"], "").unwrap();
        assert_eq!(listing(out.path()), ["jobs.csv", "summary.json"]);
    }
}
