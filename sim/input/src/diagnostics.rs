//! Errors and warnings with their places, and how they are shown.

use std::fmt;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use stagesim_model::Problem;
use stagesim_model::text::plain;

/// How many errors, and how many warnings, are listed. The rest are counted.
pub(crate) const MOST_LISTED: usize = 100;
/// Messages quote the input, which can be of any length.
const LONGEST_MESSAGE: usize = 500;

/// Everything that is wrong or doubtful in an input: for each item the place, the cause and a fix.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Diagnostics {
    items: Vec<Diagnostic>,
    /// Indexed by [`Severity`].
    listed: [usize; 2],
    unlisted: [usize; 2],
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Diagnostic {
    severity: Severity,
    problem: Problem,
    place: Option<Place>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Severity {
    Warning,
    Error,
}

/// A span of a file, with some of its line around it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    pub(crate) file: String,
    pub(crate) line: usize,
    pub(crate) column: usize,
    pub(crate) before: String,
    pub(crate) marked: String,
    pub(crate) after: String,
}

impl Diagnostics {
    /// Whether there is nothing to say.
    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    /// One plain line for each item: `file:line: cause; fix`.
    pub fn messages(&self) -> Vec<String> {
        self.items.iter().map(Diagnostic::message).collect()
    }

    /// A line for each warning, then each error with an excerpt of its file. There is no final newline.
    pub fn render(&self, color: bool) -> String {
        let renderer = if color { Renderer::styled() } else { Renderer::plain() }.term_width(400);
        let mut blocks = Vec::new();
        for (severity, level) in [(Severity::Warning, Level::WARNING), (Severity::Error, Level::ERROR)] {
            let line = |text: String| {
                renderer.render(&[annotate_snippets::Group::with_title(level.clone().primary_title(text))])
            };
            for item in self.items.iter().filter(|item| item.severity == severity) {
                blocks.push(if severity == Severity::Error {
                    item.excerpt(&renderer) + "\n"
                } else {
                    line(item.message())
                });
            }
            if self.unlisted[severity as usize] > 0 {
                blocks.push(line(format!("and {} more", self.unlisted[severity as usize])));
            }
        }
        blocks.join("\n").trim_end().to_owned()
    }

    pub(crate) fn without(&self, is_dropped: impl Fn(&Problem) -> bool) -> Self {
        let mut kept = Self { unlisted: self.unlisted, ..Self::default() };
        for item in self.items.iter().filter(|item| !is_dropped(&item.problem)).cloned() {
            kept.push(item.severity, item.problem, item.place);
        }
        kept
    }

    /// Its problem, if that is all there is and it has no place yet.
    pub(crate) fn sole_problem(&self) -> Option<Problem> {
        if let [Diagnostic { problem, place: None, .. }] = &self.items[..] { Some(problem.clone()) } else { None }
    }

    pub(crate) fn has_errors(&self) -> bool {
        self.listed[Severity::Error as usize] > 0
    }

    pub(crate) fn is_full(&self, severity: Severity) -> bool {
        self.listed[severity as usize] >= MOST_LISTED
    }

    pub(crate) fn push(&mut self, severity: Severity, problem: Problem, place: Option<Place>) {
        if self.is_full(severity) {
            return self.count_unlisted(severity, 1);
        }
        self.listed[severity as usize] += 1;
        let problem = Problem::new(clipped(&problem.cause), clipped(&problem.fix));
        self.items.push(Diagnostic { severity, problem, place });
    }

    /// As [`Self::push`], but finds the place only if the item is listed: that takes a pass over the file.
    pub(crate) fn push_at(&mut self, severity: Severity, problem: Problem, place: impl FnOnce() -> Option<Place>) {
        let place = if self.is_full(severity) { None } else { place() };
        self.push(severity, problem, place);
    }

    pub(crate) fn count_unlisted(&mut self, severity: Severity, count: usize) {
        self.unlisted[severity as usize] += count;
    }

    pub(crate) fn append(&mut self, other: Self) {
        other.items.into_iter().for_each(|item| self.push(item.severity, item.problem, item.place));
        for severity in [Severity::Warning, Severity::Error] {
            self.count_unlisted(severity, other.unlisted[severity as usize]);
        }
    }
}

impl Diagnostic {
    fn message(&self) -> String {
        match &self.place {
            Some(place) => format!("{}:{}: {}", plain(&place.file), place.line, self.problem),
            None => self.problem.to_string(),
        }
    }

    fn excerpt(&self, renderer: &Renderer) -> String {
        let title = Level::ERROR.primary_title(&self.problem.cause);
        let help = Level::HELP.message(&self.problem.fix);
        let Some(place) = &self.place else { return renderer.render(&[title.element(help)]) };
        let [before, marked, after] =
            [&place.before, &place.marked, &place.after].map(|text| plain(&text.replace('\t', " ")).into_owned());
        let mark = AnnotationKind::Primary.span(before.len()..before.len() + marked.len());
        let file = plain(&place.file);
        let snippet = Snippet::source(format!("{before}{marked}{after}")).path(&*file).line_start(place.line);
        let shown = renderer.render(&[title.element(snippet.annotation(mark)).element(help)]);
        // The renderer counts the column within the excerpt, which may start in mid-line.
        let origin = |column| format!("{file}:{}:{column}", place.line);
        shown.replacen(&origin(before.chars().count() + 1), &origin(place.column), 1)
    }
}

/// Keeps both ends of a long message, since the quoted input is in its middle.
fn clipped(text: &str) -> String {
    if text.len() <= LONGEST_MESSAGE {
        return plain(text).into_owned();
    }
    let head = &text[..text.floor_char_boundary(LONGEST_MESSAGE / 5)];
    let tail = &text[text.floor_char_boundary(text.len() - LONGEST_MESSAGE / 5)..];
    format!("{}...{}", plain(head), plain(tail))
}

impl From<Problem> for Diagnostics {
    fn from(problem: Problem) -> Self {
        let mut diagnostics = Self::default();
        diagnostics.push(Severity::Error, problem, None);
        diagnostics
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

impl std::error::Error for Diagnostics {}
