//! Mistakes are noted by node. Their lines are worked out once, at the end, and only if there are any.

use std::borrow::Cow;
use std::ops::Range;

use stagesim_model::Problem;

use super::{NodeId, json};
use crate::diagnostics::{Diagnostics, MOST_LISTED, Severity};
use crate::file::TextFile;

/// One slip repeated in a long list must not crowd out the others.
const MOST_REPEATS: usize = 20;
/// A suggestion is costly, so past this many problems they are only counted.
pub(super) const MOST_EXAMINED: usize = 5 * MOST_LISTED;

#[derive(Default)]
pub(crate) struct Notes {
    listed: Vec<(NodeId, Severity, Problem)>,
    /// How many were found, by [`Severity`].
    found: [usize; 2],
    from_other_files: Diagnostics,
    /// Values that no excerpt may show.
    pub(super) hidden: Vec<NodeId>,
}

impl Notes {
    pub(crate) fn add(&mut self, node: NodeId, severity: Severity, problem: impl FnOnce() -> Problem) {
        self.found[severity as usize] += 1;
        if self.found[severity as usize] <= MOST_EXAMINED {
            let problem = problem();
            if self.listed.iter().filter(|(.., earlier)| *earlier == problem).count() < MOST_REPEATS {
                self.listed.push((node, severity, problem));
            }
        }
    }

    pub(super) fn adopt(&mut self, found: Diagnostics) {
        self.from_other_files.append(found);
    }

    pub(super) fn error_count(&self) -> usize {
        self.found[Severity::Error as usize] + usize::from(self.from_other_files.has_errors())
    }
}

/// Turns nodes into places in the file.
#[derive(Debug)]
pub(crate) struct Locator {
    pub(super) file: TextFile,
    /// The span of each node. JSON has none, to save the memory: its text is scanned again instead.
    spans: Option<Vec<Range<u32>>>,
    pub(super) hidden: Vec<NodeId>,
}

impl Locator {
    pub(super) fn new(file: TextFile, spans: Option<Vec<Range<u32>>>) -> Self {
        Self { file, spans, hidden: Vec::new() }
    }

    /// The notes in the order of the file.
    pub(crate) fn locate(&self, notes: Notes) -> Diagnostics {
        let mut diagnostics = Diagnostics::default();
        for severity in [Severity::Warning, Severity::Error] {
            let listed = notes.listed.iter().filter(|note| note.1 == severity).count();
            diagnostics.count_unlisted(severity, notes.found[severity as usize] - listed);
        }
        if !notes.listed.is_empty() {
            let spans = self.spans.as_ref().map_or_else(|| Cow::Owned(json::spans(&self.file.text)), Cow::Borrowed);
            let span = |node: NodeId| spans[node as usize].start as usize..spans[node as usize].end as usize;
            let hidden: Vec<_> = self.hidden.iter().map(|node| span(*node)).collect();
            let mut located: Vec<_> = notes.listed.into_iter().map(|note| (span(note.0), note)).collect();
            located.sort_by_key(|(span, _)| span.start);
            for (span, (_, severity, problem)) in located {
                diagnostics.push_at(severity, problem, || Some(self.file.place(span, &hidden)));
            }
        }
        diagnostics.append(notes.from_other_files);
        diagnostics
    }
}
