//! What the readers of XML files share.

use std::ops::Range;

use roxmltree::{Document, Node, ParsingOptions};
use stagesim_model::Problem;

use crate::diagnostics::{Diagnostics, Severity};
use crate::file::TextFile;

/// One kind of XML file, for messages.
pub(crate) struct Kind {
    /// With an article.
    pub(crate) noun: &'static str,
    /// Its elements, as an example.
    pub(crate) outline: &'static str,
}

/// Notes in `found` why the file cannot be parsed, if it cannot.
pub(crate) fn parse<'a>(file: &'a TextFile, kind: &Kind, found: &mut Diagnostics) -> Option<Document<'a>> {
    // A few kilobytes of entities can stand for gigabytes of text.
    if let Some(at) = file.text.find("<!ENTITY") {
        let cause = format!("{} cannot declare entities", kind.noun);
        let problem = Problem::new(cause, "write their text out where they are used");
        found.push(Severity::Error, problem, Some(file.place(at..at + 1, &[])));
        return None;
    }
    let text = &file.text[skipped(file)..];
    let error = match Document::parse_with_options(text, ParsingOptions { allow_dtd: true, ..<_>::default() }) {
        Ok(document) => return Some(document),
        Err(error) => error,
    };
    let position = error.pos();
    let line_start: usize = text.split_inclusive('\n').take(position.row as usize - 1).map(str::len).sum();
    let column: usize = text[line_start..].chars().take(position.col as usize - 1).map(char::len_utf8).sum();
    let at = skipped(file) + line_start + column;
    let cause = format!("invalid XML: {}", error.to_string().replace(&format!(" at {position}"), ""));
    let fix = format!("write {}, and close every element", kind.outline);
    found.push(Severity::Error, Problem::new(cause, fix), Some(file.unparsed_place(at..at + 1)));
    None
}

/// Blank space before the XML declaration, which the parser would refuse. Its ranges count from there.
pub(crate) fn skipped(file: &TextFile) -> usize {
    file.text.len() - file.text.trim_start().len()
}

pub(crate) fn span(node: Node<'_, '_>, skipped: usize) -> Range<usize> {
    skipped + node.range().start..skipped + node.range().end
}

/// All the text within an element.
pub(crate) fn text_of(node: Node<'_, '_>) -> String {
    node.descendants().filter(Node::is_text).filter_map(|text| text.text()).collect()
}
