//! Scenario files.

mod amounts;
mod cluster;
mod demands;
mod faults;
mod graph;
mod jobs;
mod keys;
mod question;
mod rdd;
mod read;
mod schema;
mod settings;
mod shared;
mod stored;
mod workload;

use std::path::Path;

use read::Contents;
pub use schema::{json_schema, shared_json_schema};
pub use shared::{OpenApplication, SharedScenario, is_shared_scenario, is_shared_scenario_file};
use stagesim_model::{Change, Conf, Model, PolicyInfo, Problem};
use stagesim_spec::Spec;
pub(crate) use stored::{Fields, Record};
use workload::{TRACE_COUNT, Trace};

use crate::diagnostics::{Diagnostics, Severity};
use crate::document::{Document, Locator, Notes};
use crate::file::TextFile;
use crate::foreign::{foreign_bytes, foreign_file, head};
use crate::limits::FILE_BYTES;
use crate::workloads::alibaba::{self, OnRead, Selection};

/// A scenario file without mistakes: a model for each seed, and the question that it asks.
#[derive(Debug)]
pub struct Scenario {
    contents: Contents,
    locator: Locator,
    warnings: Diagnostics,
}

impl Scenario {
    /// The limit on a file's size.
    pub const MOST_BYTES: usize = FILE_BYTES;

    /// Reads a TOML or JSON file. The error lists every mistake in it.
    pub fn read(path: &Path, policies: &[PolicyInfo]) -> Result<Self, Diagnostics> {
        Self::read_watched(path, policies, &mut |_, _| Ok(()))
    }

    /// As [`Scenario::read`], with word of how far a trace has been read.
    pub fn read_watched(path: &Path, policies: &[PolicyInfo], on_read: OnRead) -> Result<Self, Diagnostics> {
        if head(path).is_some_and(|head| alibaba::is_table(&head)) {
            return Self::of_trace(workload::select(path, 0, TRACE_COUNT, on_read)?, policies);
        }
        Self::parse(TextFile::read(path, FILE_BYTES), policies, Trace::Unread(on_read))
            .map_err(|found| foreign_file(path).map_or(found, Into::into))
    }

    /// As [`Scenario::read`]. Messages call it `name`, and the paths in it start from the current folder.
    pub fn from_bytes(name: &str, bytes: &[u8], policies: &[PolicyInfo]) -> Result<Self, Diagnostics> {
        let on_read = &mut |_, _| Ok(());
        if bytes.len() <= FILE_BYTES && alibaba::is_table(bytes) {
            let table = alibaba::Table { name, bytes: bytes.len() as u64, open: &|| Ok(Box::new(bytes)) };
            return Self::of_trace(alibaba::select(&table, 0, TRACE_COUNT, on_read)?, policies);
        }
        Self::parse(TextFile::decode(name, bytes.into(), FILE_BYTES), policies, Trace::Unread(on_read))
            .map_err(|found| foreign_bytes(name, bytes).map_or(found, Into::into))
    }

    /// Alibaba's `batch_task.csv`, given in the place of a scenario.
    fn of_trace(mut selection: Selection, policies: &[PolicyInfo]) -> Result<Self, Diagnostics> {
        let (text, assumed) = workload::scenario_of(&selection);
        let warnings = std::mem::take(&mut selection.warnings);
        let file = TextFile::decode("the trace's scenario", text.into(), FILE_BYTES);
        let mut scenario = Self::parse(file, policies, Trace::Read(selection))?;
        for problem in warnings.into_iter().chain([assumed]) {
            scenario.warnings.push(Severity::Warning, problem, None);
        }
        Ok(scenario)
    }

    fn parse(file: Result<TextFile, Problem>, policies: &[PolicyInfo], trace: Trace) -> Result<Self, Diagnostics> {
        let document = Document::parse(file?)?;
        let contents = read::contents(document.root(), policies, trace);
        // By themselves these wait for `checked`, since a flag may cure them.
        if let Some(contents) = contents.as_ref().filter(|_| document.error_count() > 0) {
            for finding in contents.spec.model.check() {
                document.at(contents.places.of(finding.subject)).note(Severity::Error, || finding.problem);
            }
        }
        let (found, locator) = document.close();
        match contents {
            Some(contents) if !found.has_errors() => Ok(Self { contents, locator, warnings: found }),
            _ => Err(found),
        }
    }

    pub fn spec(&self) -> &Spec {
        &self.contents.spec
    }

    /// What is doubtful in the file, such as Spark keys that are ignored.
    pub fn warnings(&self) -> &Diagnostics {
        &self.warnings
    }

    /// The same for an application on a shared cluster, whose manager reads keys that a run of its own ignores.
    pub fn warnings_when_shared(&self) -> Diagnostics {
        self.warnings.without(|problem| problem.fix == Conf::ONLY_FOR_SHARING)
    }

    /// The model for `seed` with `changes` made. The error gives every reason why it cannot run, with its place.
    pub fn checked(&self, seed: u64, changes: &[Change], policies: &[PolicyInfo]) -> Result<Model, Diagnostics> {
        let (model, findings) = stagesim_spec::resolve_with_findings(self.spec(), changes, seed, policies)?;
        let mut notes = Notes::default();
        for finding in findings {
            notes.add(self.contents.places.of(finding.subject), Severity::Error, || finding.problem);
        }
        let found = self.locator.locate(notes);
        if found.has_errors() { Err(found) } else { Ok(model) }
    }
}
