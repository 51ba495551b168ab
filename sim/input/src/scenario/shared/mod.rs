//! Scenario files that put many applications on one cluster.

mod applications;
mod cluster;
mod conf;
mod inline;
pub(super) mod keys;
mod question;
mod yarn;

use std::path::Path;
use std::sync::Arc;

use stagesim_model::{Ms, PolicyInfo, Problem, SparkVersion};
use stagesim_spec::Spec;
use stagesim_spec::shared::{Moment, SharedSpec, time};

use super::read::check_version;
use crate::diagnostics::Diagnostics;
use crate::document::{Document, Value};
use crate::file::TextFile;
use crate::limits::FILE_BYTES;

/// The key by which such a file is told from the scenario of one application.
pub(super) const MARK: &str = "applications";

/// Reads the event log or scenario that an application's `file` names.
pub type OpenApplication<'a> = &'a mut dyn FnMut(&Path) -> Result<Spec, Diagnostics>;

/// A shared scenario without mistakes.
#[derive(Debug)]
pub struct SharedScenario {
    pub spec: SharedSpec,
    /// What is doubtful in the file, such as keys that its manager ignores.
    pub warnings: Diagnostics,
}

/// What every part of the file is read with.
#[derive(Clone, Copy)]
struct Context<'a> {
    policies: &'a [PolicyInfo],
    /// The time of day at time zero.
    clock: Option<Ms>,
    version: SparkVersion,
    /// Queues that could not be read must not also be missed by every application.
    knows_queues: bool,
}

/// Whether the bytes are meant as a shared scenario, however broken.
pub fn is_shared_scenario(bytes: &[u8]) -> bool {
    // Most files are spared the copy. Only UTF-16 spells the word in other bytes.
    let may_be = bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff") || has_mark(bytes);
    may_be && TextFile::decode("", bytes.into(), FILE_BYTES).is_ok_and(is_shared)
}

/// The same for a file. A pipe is not looked at, since it can be read only once.
pub fn is_shared_scenario_file(path: &Path) -> bool {
    path.is_file()
        && TextFile::read(path, FILE_BYTES).is_ok_and(|file| has_mark(file.text.as_bytes()) && is_shared(file))
}

fn has_mark(bytes: &[u8]) -> bool {
    memchr::memmem::find(bytes, MARK.as_bytes()).is_some()
}

fn is_shared(file: TextFile) -> bool {
    let starts_line =
        file.text.split(['\n', '\r']).any(|line| line.trim_start_matches(['[', '{', '"', ' ', '\t']).starts_with(MARK));
    Document::parse(file).map_or(starts_line, |document| mark(document.root()).is_some())
}

pub(super) fn mark(root: Value<'_>) -> Option<Value<'_>> {
    let mut keys = root.is_table().then(|| root.entries())??.map(|(key, _)| key);
    keys.find(|key| key.spelling().is_some_and(|key| key == MARK))
}

impl SharedScenario {
    /// Reads a TOML or JSON file. The error lists every mistake in it. The applications' files are opened only if it
    /// has none, and each of them once.
    pub fn read(path: &Path, policies: &[PolicyInfo], open: OpenApplication<'_>) -> Result<Self, Diagnostics> {
        Self::parse(TextFile::read(path, FILE_BYTES)?, policies, open)
    }

    /// As [`SharedScenario::read`]. Messages call it `name`, and the paths in it start from the current folder.
    pub fn from_bytes(
        name: &str,
        bytes: &[u8],
        policies: &[PolicyInfo],
        open: OpenApplication<'_>,
    ) -> Result<Self, Diagnostics> {
        Self::parse(TextFile::decode(name, bytes.into(), FILE_BYTES)?, policies, open)
    }

    fn parse(file: TextFile, policies: &[PolicyInfo], open: OpenApplication<'_>) -> Result<Self, Diagnostics> {
        let document = Document::parse(file)?;
        let spec = spec(document.root(), policies, open);
        let (found, _) = document.close();
        match spec {
            Some(spec) if !found.has_errors() => Ok(Self { spec, warnings: found }),
            _ => Err(found),
        }
    }
}

fn spec(root: Value<'_>, policies: &[PolicyInfo], open: OpenApplication<'_>) -> Option<SharedSpec> {
    check_version(root)?;
    let root = root.table(&keys::SHARED)?;
    let mut context = Context {
        policies,
        knows_queues: false,
        // A start that cannot be read must not also be missed by every time of day.
        clock: root.get("starts").map(|starts| starts.parsed("a time of day", time::time_of_day).unwrap_or(0)),
        version: root.read("spark_version", |version| version.parsed("a version", str::parse)).unwrap_or_default(),
    };
    let errors_before = root.value.document.error_count();
    let (mut cluster, scheduler_file) = cluster::read(&root, context);
    context.knows_queues = root.value.document.error_count() == errors_before;
    let settings = conf::of_cluster(&root, &mut cluster.manager, context);
    let seed = root.read("seed", Value::large_whole).unwrap_or(0);
    let (applications, files) = applications::read(&root, &cluster.manager, &settings, seed, context);
    let mut spec =
        SharedSpec { cluster, scheduler_file, applications, seed, clock: context.clock, ..SharedSpec::default() };
    spec.question = Arc::new(question::read(&root, &spec, context));
    if root.value.document.error_count() == 0 {
        files.open(&mut spec.applications, open);
    }
    Some(spec)
}

impl Context<'_> {
    /// A time since the start, or the first such time of day from `earliest` on.
    fn instant(self, value: Value<'_>, earliest: Ms) -> Option<Ms> {
        value.parsed("a time", |text| {
            Moment::parse(text)?.instant(self.clock, earliest).map_err(|Problem { cause, .. }| {
                Problem::new(
                    cause,
                    "put `starts = \"22:00\"` at the top, or write the time since the start, such as \"8h\"",
                )
            })
        })
    }
}
