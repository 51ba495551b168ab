//! Opens a path as a scenario or an event log, told apart by content.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use stagesim_eventlog::{Log, OnProgress, Progress, SNIFF_BYTES};
use stagesim_input::{Diagnostics, Scenario};
use stagesim_model::{PolicyInfo, Problem};
use stagesim_spec::Spec;

use crate::console;

pub enum Input {
    Scenario(Box<Scenario>),
    Log(Box<Log>),
}

impl Input {
    /// `-` is standard input. Nothing is printed.
    pub fn open(path: &Path, policies: &[PolicyInfo]) -> Result<Self, Diagnostics> {
        Self::read(path, policies, &mut |_| Ok(()))
    }

    pub(crate) fn open_with_progress(path: &Path, policies: &[PolicyInfo]) -> Result<Self, Diagnostics> {
        let mut bar = None;
        Self::read(path, policies, &mut |Progress { done, total }| {
            let bar = bar.get_or_insert_with(|| match total {
                Some(_) => console::progress("Reading the log [{bar:30}] {bytes} of {total_bytes}, {eta} left"),
                None => console::progress("Reading the log: {bytes}"),
            });
            bar.set_length(total.unwrap_or(done));
            bar.set_position(done);
            Ok(())
        })
    }

    fn read(path: &Path, policies: &[PolicyInfo], progress: OnProgress) -> Result<Self, Diagnostics> {
        let name = display_name(path);
        if path == "-" {
            return Self::read_stream(&name, io::stdin(), policies, progress);
        }
        let kind = path.metadata().map_err(|error| unreadable(&name, &error))?.file_type();
        if !kind.is_file() && !kind.is_dir() {
            // A pipe can be read only once.
            let pipe = File::open(path).map_err(|error| unreadable(&name, &error))?;
            return Self::read_stream(&name, pipe, policies, progress);
        }
        if stagesim_eventlog::sniff_path(path) {
            let log = stagesim_eventlog::read(path, progress).map_err(|problem| problem.about(&name))?;
            return Ok(Self::Log(log.into()));
        }
        Ok(Self::Scenario(Scenario::read(path, policies)?.into()))
    }

    fn read_stream(
        name: &str,
        mut stream: impl Read + Send,
        policies: &[PolicyInfo],
        progress: OnProgress,
    ) -> Result<Self, Diagnostics> {
        let mut bytes = Vec::new();
        stream.by_ref().take(SNIFF_BYTES as u64).read_to_end(&mut bytes).map_err(|error| unreadable(name, &error))?;
        if stagesim_eventlog::sniff(&bytes) {
            let log = stagesim_eventlog::read_stream(io::Cursor::new(bytes).chain(stream), progress);
            return Ok(Self::Log(log.map_err(|problem| problem.about(name))?.into()));
        }
        // Just past the limit, so that an endless stream is refused by it.
        stream
            .take(Scenario::MOST_BYTES as u64 + 1)
            .read_to_end(&mut bytes)
            .map_err(|error| unreadable(name, &error))?;
        Ok(Self::Scenario(Scenario::from_bytes(name, &bytes, policies)?.into()))
    }

    pub fn spec(&self) -> &Spec {
        match self {
            Self::Scenario(scenario) => scenario.spec(),
            Self::Log(log) => &log.spec,
        }
    }

    /// What was doubtful, damaged or ignored, a line each.
    pub fn warnings(&self) -> Vec<String> {
        match self {
            Self::Scenario(scenario) => scenario.warnings().messages(),
            Self::Log(log) => log.warnings.iter().map(Problem::to_string).collect(),
        }
    }
}

pub(crate) fn display_name(path: &Path) -> String {
    if path == "-" { "standard input".into() } else { path.display().to_string() }
}

fn unreadable(name: &str, error: &io::Error) -> Problem {
    let fix = "give the path of a scenario or an event log; `stagesim example NAME > FILE` makes a scenario";
    Problem::new(format!("cannot read `{name}`: {error}"), fix)
}
