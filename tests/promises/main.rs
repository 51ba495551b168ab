//! What a release promises: programs written against it keep working, and its files open, in every later one.
//!
//! `d6cea3d/` holds files of that release, which never change: scenarios that it shipped or wrote, two of its report
//! folders, and in `*.json` what its binary answered. `RELEASE=path/to/stagesim cargo test --test promises` records
//! those answers from a release's binary. A corrected wrong result is the only reason to edit one.

mod commands;
mod files;
mod library;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::{env, fs};

fn released(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/promises/d6cea3d").join(path)
}

/// Runs in the release's folder. `OUT` in a word stands for `out`.
fn stagesim(line: &str, out: &Path) -> Output {
    let binary = env::var_os("RELEASE").unwrap_or(env!("CARGO_BIN_EXE_stagesim").into());
    let words = line.split(' ').map(|word| word.replace("OUT", out.to_str().unwrap()));
    Command::new(binary).args(words).current_dir(released("")).output().unwrap()
}

fn names_in(folder: &Path) -> Vec<String> {
    let names = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<String> = names.collect();
    names.sort();
    names
}

/// Facts by their names, for each of several inputs.
type Answers = BTreeMap<String, BTreeMap<String, String>>;

/// What the release answered where this build answers `now`.
fn recorded(file: &str, now: &Answers) -> Answers {
    if env::var_os("RELEASE").is_some() {
        fs::write(released(file), serde_json::to_string_pretty(now).unwrap() + "\n").unwrap();
    }
    serde_json::from_slice(&fs::read(released(file)).unwrap()).unwrap()
}
