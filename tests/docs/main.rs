//! The manual stays true. These tests find the README and every page of `docs/` by themselves.
//!
//! | A code block in | is checked like this |
//! |---|---|
//! | `console` | Each `$` command runs, and must print what is shown. See [`transcript`] for the cuts. |
//! | `sh` | It runs, and must succeed. Commands that build or measure the project are left to `.ci/run`. |
//! | `toml` | It runs as a scenario. A fragment gets the version, cluster and job that it lacks. |
//! | `rust` | It must be part of a file in `examples/` or `tests/`, which Cargo compiles. |
//! | `pycon` | `tests/python/test_manual.py` runs it. |
//! | anything else | It may not hold a `stagesim` command. |
//!
//! A page's blocks run in order in one folder. A block that comes after the words "as `NAME.toml`" is saved there under
//! that name, and likewise in other languages.
//!
//! | Variable | Effect |
//! |---|---|
//! | `STAGESIM_UPDATE_DOCS=1` | Rewrites the outputs that are out of date, and keeps their cuts. |
//! | `STAGESIM_BINARY=PATH` | Runs this binary in the place of the one that Cargo built. |
//! | `STAGESIM_PAGES=guide,README` | Runs the blocks of these pages alone. |

mod markdown;
#[cfg(unix)]
mod reader;
#[cfg(unix)]
mod transcript;

use std::fs;
use std::path::{Path, PathBuf};

use crate::markdown::Page;

fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The files with this extension in a folder and below it, without what tools put there.
fn files_in(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let (path, name) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
        if !entry.file_type().unwrap().is_dir() {
            found.extend(path.extension().is_some_and(|it| it == extension).then_some(path));
        } else if !name.starts_with('.') && !["target", "node_modules"].contains(&name.as_str()) {
            found.extend(files_in(&path, extension));
        }
    }
    found.sort();
    found
}

fn manual() -> Vec<Page> {
    [project("README.md")].into_iter().chain(files_in(&project("docs"), "md")).map(Page::read).collect()
}

#[track_caller]
fn assert_none(faults: &[String]) {
    assert!(faults.is_empty(), "\n{}\n", faults.join("\n"));
}

/// Whether the shell would start `stagesim` somewhere in this line.
fn calls_stagesim(line: &str) -> bool {
    let commands = line.split(['|', ';', '&', '(']).map(|command| command.trim().trim_start_matches("$ "));
    commands
        .map(|command| command.split(' ').find(|word| *word != "do" && !word.contains('=')))
        .any(|program| program.is_some_and(|program| program == "stagesim" || program.ends_with("/stagesim")))
}

#[test]
#[cfg(unix)]
fn every_command_and_scenario_runs_and_prints_what_is_shown() {
    let mut pages = manual();
    if let Ok(names) = std::env::var("STAGESIM_PAGES") {
        pages.retain(|page| names.split(',').any(|name| page.path.file_stem().is_some_and(|stem| stem == name)));
        assert!(!pages.is_empty(), "STAGESIM_PAGES names no page");
    }
    let faults: Vec<String> = std::thread::scope(|scope| {
        let readers: Vec<_> = pages.iter().map(|page| scope.spawn(|| reader::follow(page))).collect();
        readers.into_iter().flat_map(|reader| reader.join().unwrap()).collect()
    });
    assert_none(&faults);
}

#[test]
fn no_code_block_escapes_the_tests() {
    let sources = [files_in(&project("examples"), "rs"), files_in(&project("tests"), "rs")].concat();
    let compiled: Vec<String> = sources.iter().map(|file| fs::read_to_string(file).unwrap()).collect();
    let mut faults = Vec::new();
    for page in manual() {
        for block in page.blocks() {
            let fault = match block.language {
                "console" if !block.body.starts_with("$ ") => "a transcript must open with `$ ` and a command",
                "console" | "sh" | "pycon" => continue,
                "python" | "py" => "no test runs this; write it as a `pycon` block",
                "rust" if !compiled.iter().any(|file| file.contains(block.body)) => "no example or test has this code",
                _ if block.body.lines().any(calls_stagesim) => "no test runs this; write it as an `sh` block",
                _ => continue,
            };
            faults.push(format!("{}: {fault}", page.place(block.start)));
        }
    }
    assert_none(&faults);
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let mut faults = Vec::new();
    for page in files_in(&project(""), "md").into_iter().map(Page::read) {
        for (offset, link) in page.links().into_iter().filter(|(_, link)| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.path.clone() } else { page.path.with_file_name(file) };
            if !target.exists() || !(anchor.is_empty() || Page::read(target).anchors().iter().any(|it| it == anchor)) {
                faults.push(format!("{}: there is no {link}", page.place(offset)));
            }
        }
    }
    assert_none(&faults);
}

#[test]
fn the_readme_links_to_every_page() {
    let pages = manual();
    let linked: Vec<_> = pages[0].links().iter().map(|(_, link)| project(link.split('#').next().unwrap())).collect();
    let missing = pages[1..].iter().filter(|page| !linked.contains(&page.path));
    assert_none(&missing.map(|page| format!("{}: the README does not link here", page.place(0))).collect::<Vec<_>>());
}

/// A rule that only a maintainer needs belongs beside its code.
#[test]
fn the_manual_stays_short() {
    let words: usize =
        manual().iter().map(|page| fs::read_to_string(&page.path).unwrap().split_whitespace().count()).sum();
    assert!(words <= 21_000, "{words} words");
}

#[test]
fn a_command_is_told_from_a_mention() {
    for line in ["stagesim run a", "$ stagesim example", "cat a | stagesim run -", "A=1 target/release/stagesim run a"]
    {
        assert!(calls_stagesim(line), "{line}");
    }
    for line in ["import stagesim", "stagesim.pools  a.xml", "tests/prove target/release/stagesim 5", "# stagesim"] {
        assert!(!calls_stagesim(line), "{line}");
    }
}
