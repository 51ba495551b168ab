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

use std::path::Path;

use read::Contents;
pub use schema::{json_schema, shared_json_schema};
pub use shared::{OpenApplication, SharedScenario, is_shared_scenario, is_shared_scenario_file};
use stagesim_model::{Change, Conf, Model, PolicyInfo, Problem};
use stagesim_spec::Spec;
pub(crate) use stored::{Fields, Record};

use crate::diagnostics::{Diagnostics, Severity};
use crate::document::{Document, Locator, Notes};
use crate::file::TextFile;
use crate::foreign::{foreign_bytes, foreign_file};
use crate::limits::FILE_BYTES;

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
        Self::parse(TextFile::read(path, FILE_BYTES), policies)
            .map_err(|found| foreign_file(path).map_or(found, Into::into))
    }

    /// As [`Scenario::read`]. Messages call it `name`, and the paths in it start from the current folder.
    pub fn from_bytes(name: &str, bytes: &[u8], policies: &[PolicyInfo]) -> Result<Self, Diagnostics> {
        Self::parse(TextFile::decode(name, bytes.into(), FILE_BYTES), policies)
            .map_err(|found| foreign_bytes(name, bytes).map_or(found, Into::into))
    }

    fn parse(file: Result<TextFile, Problem>, policies: &[PolicyInfo]) -> Result<Self, Diagnostics> {
        let document = Document::parse(file?)?;
        let contents = read::contents(document.root(), policies);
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
