//! The binary, end to end. `INSTA_UPDATE=always cargo test --test cli` refreshes the snapshots and `reports/`.

mod advice;
mod commands;
mod cures;
mod errors;
mod folder;
mod hints;
mod hurry;
mod logs;
mod money;
mod names;
mod pages;
mod queries;
mod ranges;
mod share;
mod shipped;
mod survey;
mod sweeps;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use tempfile::TempDir;

const SMALL: &str = "tests/cli/inputs/small.toml";
const EVENTFUL: &str = "tests/cli/inputs/eventful.toml";
const LOG: &str = "scenarios/mixed-base.zstd";
const FIRST: &str = "scenarios/fifo-vs-fair.toml";

/// The words of `line` are its arguments.
fn stagesim(line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_stagesim"));
    command.args(line.split_whitespace()).current_dir(env!("CARGO_MANIFEST_DIR"));
    command.env_remove("CLICOLOR_FORCE").env_remove("NO_COLOR").env_remove("COLUMNS");
    command
}

#[track_caller]
fn succeeded(command: &mut Command) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap();
    assert!(status.success(), "{command:?}: {status}\n{}", String::from_utf8_lossy(&stderr));
    String::from_utf8(stdout).unwrap()
}

/// The message of a command that must exit with 2 and print no result.
#[track_caller]
fn refused(command: &mut Command) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap();
    assert_eq!((status.code(), stdout.as_slice()), (Some(2), &b""[..]), "{command:?}");
    String::from_utf8(stderr).unwrap()
}

fn warnings(command: &mut Command) -> String {
    String::from_utf8(command.output().unwrap().stderr).unwrap()
}

#[track_caller]
fn json(line: &str) -> serde_json::Value {
    serde_json::from_str(&succeeded(stagesim(line).arg("--json"))).unwrap()
}

/// A temporary folder.
struct Scratch(TempDir);

impl Scratch {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// One that holds the report of `line`.
    #[track_caller]
    fn report(line: &str) -> Self {
        let out = Self::new();
        succeeded(&mut out.receiving(line));
        out
    }

    fn receiving(&self, line: &str) -> Command {
        let mut command = stagesim(line);
        command.arg("--out").arg(self.0.path());
        command
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) -> PathBuf {
        fs::write(self.path(name), text).unwrap();
        self.path(name)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn rows(&self, name: &str) -> Vec<BTreeMap<String, String>> {
        csv::Reader::from_path(self.path(name)).unwrap().deserialize().map(Result::unwrap).collect()
    }

    fn names(&self) -> Vec<String> {
        names_in(self.0.path())
    }

    fn contents(&self) -> BTreeMap<String, Vec<u8>> {
        self.names().into_iter().map(|name| (name.clone(), fs::read(self.path(&name)).unwrap())).collect()
    }
}

fn names_in(folder: &Path) -> Vec<String> {
    let names = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<String> = names.collect();
    names.sort();
    names
}

fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}
