//! Syntax errors, with the causes that neither parser names.

use std::ops::Range;

use stagesim_model::{Problem, units};

pub(crate) struct SyntaxError {
    pub(super) span: Range<usize>,
    pub(crate) problem: Problem,
}

impl SyntaxError {
    /// `problem` is the parser's, and stands unless the text shows a likelier cause.
    pub(super) fn new(text: &str, span: Range<usize>, problem: Problem) -> Self {
        let at = text.floor_char_boundary(span.start);
        let likelier = comma_in_number(text, at).or_else(|| pasted_character(text, span.clone()));
        likelier.or_else(|| unquoted_text(text, at)).unwrap_or(Self { span, problem })
    }
}

/// A value such as `1,500`, whose comma is at `at` or just before the digits there.
fn comma_in_number(text: &str, at: usize) -> Option<SyntaxError> {
    let in_number = |c: char| c.is_ascii_digit() || c == '.' || c == ',';
    let start = text[..at].trim_end_matches(in_number).len();
    let end = text.len() - text[at..].trim_start_matches(in_number).len();
    let number = text[start..end].trim_end_matches(',');
    let is_whole_value = text[..start].trim_end().ends_with(['=', ':']) && !number.starts_with(',');
    let problem = units::number(number).err().filter(|_| is_whole_value && number.contains(','))?;
    Some(SyntaxError { span: start..start + number.len(), problem })
}

/// What a web page, a word processor or a chat leaves in pasted text.
fn pasted_character(text: &str, span: Range<usize>) -> Option<SyntaxError> {
    let start = text.floor_char_boundary(span.start.saturating_sub(1));
    let near = &text[start..text.ceil_char_boundary(span.end + 1)];
    near.char_indices().find_map(|(offset, c)| {
        let at = start + offset;
        let (cause, fix) = match c {
            '\u{a0}' | '\u{200b}' | '\u{202f}' | '\u{3000}' | '\u{feff}' => {
                (format!("U+{:04X} is not a plain space", u32::from(c)), "retype the spaces of this line")
            }
            '“' | '”' | '‘' | '’' => (format!("{c} is a typographic quote"), "use plain quotes: \""),
            '`' if text[at..].starts_with("```") => ("this is a Markdown fence".into(), "remove the line"),
            '\r' if !text.contains('\n') => ("the lines end in a bare CR".into(), "save the file with LF or CRLF"),
            _ => return None,
        };
        Some(SyntaxError { span: at..at + c.len_utf8(), problem: Problem::new(cause, fix) })
    })
}

/// A TOML value such as `FAIR` or `2s`, which starts at `at` or just before. The message leaves it out: it may be a secret.
fn unquoted_text(text: &str, at: usize) -> Option<SyntaxError> {
    let start = text[..at].trim_end_matches(|c: char| c.is_alphanumeric() || c == '.').len();
    let word = text[start..].split(|c: char| !c.is_alphanumeric() && c != '.').next()?;
    let is_text =
        word.contains(char::is_alphabetic) && units::number(word).is_err() && !["true", "false"].contains(&word);
    let problem = Problem::new("invalid TOML: this text has no quotes", "put them around it, as in \"FAIR\" or \"2s\"");
    (is_text && text[..start].trim_end_matches([' ', '\t']).ends_with('='))
        .then(|| SyntaxError { span: start..start + word.len(), problem })
}
