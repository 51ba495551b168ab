//! Opens a path as a scenario or an event log, told apart by content.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use stagesim_eventlog::{Log, SNIFF_BYTES};
use stagesim_input::{Diagnostics, Scenario};
use stagesim_model::{Billing, PolicyInfo, Prices, Problem};
use stagesim_spec::Spec;

use crate::{Cancel, Error, OnProgress, Progress};

/// A file that has been read.
#[derive(Clone, Debug)]
pub struct Input {
    /// Without its folder, since a report is passed around.
    pub name: String,
    pub(crate) contents: Arc<Contents>,
    pub(crate) spec: Spec,
}

#[derive(Debug)]
pub(crate) enum Contents {
    Scenario(Box<Scenario>),
    Log(Box<Log>),
}

impl Input {
    /// A file, an archive, a folder or a pipe. `-` is standard input.
    pub fn open(path: &Path, policies: &[PolicyInfo], cancel: &Cancel, progress: OnProgress) -> Result<Self, Error> {
        Self::open_or_keep(path, policies, cancel, progress, &mut None)
    }

    /// A shared scenario is refused. If it came through a pipe, which can be read only once, `piped` gets its bytes.
    pub(crate) fn open_or_keep(
        path: &Path,
        policies: &[PolicyInfo],
        cancel: &Cancel,
        progress: OnProgress,
        piped: &mut Option<Vec<u8>>,
    ) -> Result<Self, Error> {
        progress(Progress::Opening);
        let contents = read(path, policies, piped, &mut |stagesim_eventlog::Progress { done, total }| {
            progress(Progress::Reading { bytes: done, total });
            cancel.check()
        });
        if cancel.is_cancelled() {
            return Err(Error::Cancelled);
        }
        Ok(Self::new(display_name(path.file_name().map_or(path, Path::new)), contents?))
    }

    /// A scenario in TOML or JSON.
    pub fn parse(name: &str, text: &str, policies: &[PolicyInfo]) -> Result<Self, Error> {
        let scenario = Scenario::from_bytes(name, text.as_bytes(), policies)?;
        Ok(Self::new(name.into(), Contents::Scenario(scenario.into())))
    }

    fn new(name: String, contents: Contents) -> Self {
        let spec = match &contents {
            Contents::Scenario(scenario) => scenario.spec().clone(),
            Contents::Log(log) => log.spec.clone(),
        };
        Self { name, contents: contents.into(), spec }
    }

    pub fn spec(&self) -> &Spec {
        &self.spec
    }

    /// Lets these local properties of an event log into results. `spark.job.description` covers queries too.
    pub fn disclose(&mut self, keys: &[&str]) {
        self.spec.disclose(keys);
    }

    /// Gives its runs a cost.
    pub fn set_prices(&mut self, prices: Prices) {
        self.spec.model.billing = Some(Billing::new(prices));
    }

    /// Whether the file itself is an event log. An imported scenario is none, though its spec knows one.
    pub fn is_log(&self) -> bool {
        matches!(*self.contents, Contents::Log(_))
    }

    /// What was doubtful, damaged or ignored, a line each.
    pub fn warnings(&self) -> Vec<String> {
        match &*self.contents {
            Contents::Scenario(scenario) => scenario.warnings().messages(),
            Contents::Log(log) => log.warnings.iter().map(Problem::to_string).collect(),
        }
    }
}

fn read(
    path: &Path,
    policies: &[PolicyInfo],
    piped: &mut Option<Vec<u8>>,
    progress: stagesim_eventlog::OnProgress,
) -> Result<Contents, Diagnostics> {
    let name = display_name(path);
    if path == "-" {
        return read_stream(&name, &mut io::stdin(), policies, piped, progress);
    }
    let kind = path.metadata().map_err(|error| unreadable(&name, &error))?.file_type();
    if !kind.is_file() && !kind.is_dir() {
        // A pipe can be read only once.
        let mut pipe = File::open(path).map_err(|error| unreadable(&name, &error))?;
        return read_stream(&name, &mut pipe, policies, piped, progress);
    }
    if stagesim_eventlog::sniff_path(path) {
        let log = stagesim_eventlog::read(path, progress)
            .map_err(|problem| stagesim_input::foreign_archive(path).unwrap_or(problem.about(&name)))?;
        return Ok(Contents::Log(log.into()));
    }
    let on_read = &mut |done, total| progress(stagesim_eventlog::Progress { done, total: Some(total) });
    Ok(Contents::Scenario(Scenario::read_watched(path, policies, on_read)?.into()))
}

fn read_stream(
    name: &str,
    stream: &mut dyn Read,
    policies: &[PolicyInfo],
    piped: &mut Option<Vec<u8>>,
    progress: stagesim_eventlog::OnProgress,
) -> Result<Contents, Diagnostics> {
    let mut bytes = Vec::new();
    stream.take(SNIFF_BYTES as u64).read_to_end(&mut bytes).map_err(|error| unreadable(name, &error))?;
    if stagesim_eventlog::sniff(&bytes) {
        let log = stagesim_eventlog::read_stream(io::Cursor::new(bytes).chain(stream), progress);
        return Ok(Contents::Log(log.map_err(|problem| problem.about(name))?.into()));
    }
    // Just past the limit, so that an endless stream is refused by it.
    stream.take(Scenario::MOST_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(|error| unreadable(name, &error))?;
    if stagesim_input::is_shared_scenario(&bytes) {
        *piped = Some(bytes);
        let fix = "save it to a file; from a pipe, only `stagesim share -` takes one";
        return Err(Problem::new(format!("`{name}` is a shared scenario"), fix).into());
    }
    Ok(Contents::Scenario(Scenario::from_bytes(name, &bytes, policies)?.into()))
}

fn display_name(path: &Path) -> String {
    if path == "-" { "standard input".into() } else { path.display().to_string() }
}

fn unreadable(name: &str, error: &io::Error) -> Problem {
    let fix = "give the path of a scenario or an event log; `stagesim example NAME > FILE` makes a scenario";
    Problem::new(format!("cannot read `{name}`: {error}"), fix)
}
