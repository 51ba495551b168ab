//! Files of pool rules: one on each line, and `#` before a comment.

use std::path::Path;

use stagesim_model::{Change, PoolRule, Problem};

use super::Settings;
use crate::diagnostics::{Diagnostics, Severity};
use crate::file::TextFile;
use crate::limits::SETTINGS_BYTES;

impl Settings {
    /// Each of `sources` is `none`, rules written out, or the path of a file of them. Earlier rules come first.
    pub fn read_pool_rules(sources: &[impl AsRef<str>]) -> Result<Self, Diagnostics> {
        let (mut settings, mut rules) = (Self::default(), Vec::new());
        let sources = Vec::from_iter(sources.iter().map(|source| source.as_ref().trim()));
        for &source in &sources {
            let path = Path::new(source);
            if source == "none" || (source.contains(['=', ':']) && !path.exists()) {
                rules.extend(PoolRule::parse_list(source)?);
            } else {
                rules.extend(rules_of(&TextFile::read(path, SETTINGS_BYTES)?, &mut settings.warnings));
            }
        }
        PoolRule::check_count(rules.len())?;
        settings.changes.push(Change::PoolRules { label: sources.join("; "), rules });
        settings.unless_wrong()
    }
}

fn rules_of(file: &TextFile, found: &mut Diagnostics) -> Vec<PoolRule> {
    let (mut rules, mut start) = (Vec::new(), 0);
    for line in file.text.split_inclusive(['\n', '\r']) {
        match PoolRule::parse_list(if line.trim_start().starts_with('#') { "" } else { line }) {
            Ok(more) => rules.extend(more),
            Err(problem) => {
                found.push_at(Severity::Error, problem, || Some(file.place(start..start + line.trim_end().len(), &[])));
            }
        }
        start += line.len();
    }
    if rules.is_empty() && !found.has_errors() {
        let problem = Problem::new(format!("`{}` holds no rule", file.name), "check that it is the right file");
        found.push(Severity::Warning, problem, None);
    }
    rules
}
