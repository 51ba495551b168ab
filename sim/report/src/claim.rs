//! Which files of a folder are ours to replace, as its `summary.json` says.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use serde::{Deserialize, Serialize};
use stagesim_model::random::name_key;
use stagesim_study::Paste;

use crate::folder::SUMMARY;
use crate::output::{CLUSTER_SETTINGS, SCHEDULER_FILE, is_report_file};

const GENERATOR: &str = "stagesim";
/// People edit these and pass them to later commands, so only new settings replace them, and only if they are unchanged.
const SETTINGS: [&str; 4] = [Paste::DEFAULTS, Paste::ALLOCATIONS, CLUSTER_SETTINGS, SCHEDULER_FILE];

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Claim {
    generator: String,
    pub files: Vec<String>,
    /// Of the settings files in the folder, whichever report wrote them.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    checksums: BTreeMap<String, String>,
}

impl Claim {
    /// As far as it names files that a report can have.
    pub(crate) fn of(folder: &Path) -> Self {
        let found = contents(&folder.join(SUMMARY)).and_then(|text| serde_json::from_str::<Self>(&text).ok());
        let mut claim = found.filter(|claim| claim.generator == GENERATOR).unwrap_or_default();
        claim.files.retain(|name| is_report_file(name) && !SETTINGS.contains(&name.as_str()));
        claim.checksums.retain(|name, sum| {
            SETTINGS.contains(&name.as_str()) && checksum(&folder.join(name)).as_ref() == Some(sum)
        });
        claim
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.files.iter().any(|ours| ours == name) || self.checksums.contains_key(name)
    }

    /// The claim of a report of `files`, which lie in `staging`, and the earlier files that make way for it.
    pub(crate) fn succeeded_by(&self, files: Vec<String>, staging: &Path) -> (Self, Vec<String>) {
        let mut stale = self.files.clone();
        let mut checksums: BTreeMap<_, _> =
            SETTINGS.iter().filter_map(|name| Some((name.to_string(), checksum(&staging.join(name))?))).collect();
        if checksums.is_empty() {
            checksums.clone_from(&self.checksums);
        } else {
            stale.extend(self.checksums.keys().cloned());
        }
        (Self { generator: GENERATOR.into(), files, checksums }, stale)
    }
}

/// Whether the file starts as a sweep's rows do. No summary lists it, since its sweep was interrupted.
pub(crate) fn is_sweep(path: &Path) -> bool {
    const LONGEST_HEADER: u64 = 1 << 24;
    let Some(file) = path.is_file().then(|| File::open(path).ok()).flatten() else { return false };
    let header = BufReader::new(file.take(LONGEST_HEADER)).lines().next();
    header.is_none_or(|header| header.is_ok_and(|header| header.contains(",seed,makespan_ms,")))
}

fn contents(path: &Path) -> Option<String> {
    path.is_file().then(|| fs::read_to_string(path).ok()).flatten()
}

fn checksum(path: &Path) -> Option<String> {
    contents(path).map(|text| format!("{:016x}", name_key(&text)))
}
