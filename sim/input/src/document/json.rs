//! JSON to tree. `serde_json` checks the text. It tells no positions, so the valid text is then split into tokens here.

use std::ops::Range;

use serde::de::IgnoredAny;
use stagesim_model::Problem;

use super::{Node, SyntaxError, Tree};
use crate::limits::DEPTH;

pub(super) fn parse(text: &str) -> Result<Tree, SyntaxError> {
    serde_json::from_str::<IgnoredAny>(text).map_err(|error| syntax_error(text, 0, &error))?;
    let (mut tree, mut open) = (Tree::default(), Vec::new());
    for span in tokens(text) {
        let token = &text[span.clone()];
        match token.as_bytes()[0] {
            b'[' | b'{' if open.len() == DEPTH => {
                let cause = format!("invalid JSON: the nesting is past the limit of {DEPTH} levels");
                return Err(SyntaxError { span, problem: Problem::new(cause, "a scenario needs only a few") });
            }
            b'[' | b'{' => open.push(tree.open()),
            close @ (b']' | b'}') => {
                let (slot, end) = (open.pop().expect("the brackets match"), tree.next_id());
                tree.nodes[slot] = if close == b']' { Node::List { end } } else { Node::Table { end } };
            }
            b'"' if token.bytes().any(|byte| byte == b'\\') => {
                let unescaped = serde_json::from_str::<String>(token);
                tree.push_stored(&unescaped.map_err(|error| syntax_error(text, span.start, &error))?, false);
            }
            b'"' => tree.push_written(text, span.start + 1..span.end - 1, false),
            b'n' => tree.nodes.push(Node::Null),
            b't' | b'f' => tree.nodes.push(Node::Flag(token == "true")),
            _ if let Ok(number) = token.parse() => tree.nodes.push(Node::Small(number)),
            _ => tree.push_written(text, span, true),
        }
    }
    Ok(tree)
}

/// The span of each node of valid JSON, in the order of the tree. For a list or an object it is the opening bracket.
pub(super) fn spans(text: &str) -> Vec<Range<u32>> {
    let nodes = tokens(text).filter(|span| !text[span.start..].starts_with([']', '}']));
    nodes.map(|span| span.start as u32..span.end as u32).collect()
}

/// The brackets, keys and values of valid JSON.
fn tokens(text: &str) -> impl Iterator<Item = Range<usize>> {
    let is_between = |byte: &u8| matches!(byte, 0..=b' ' | b',' | b':');
    let (bytes, mut end) = (text.as_bytes(), 0);
    std::iter::from_fn(move || {
        let start = end + bytes[end..].iter().position(|byte| !is_between(byte))?;
        end = start + 1;
        if bytes[start] == b'"' {
            while bytes[end] != b'"' {
                end += if bytes[end] == b'\\' { 2 } else { 1 };
            }
            end += 1;
        } else if !matches!(bytes[start], b'[' | b'{' | b']' | b'}') {
            end += bytes[end..].iter().take_while(|byte| !is_between(byte) && !matches!(byte, b']' | b'}')).count();
        }
        Some(start..end)
    })
}

/// `error` counts its position from the byte `from`.
fn syntax_error(text: &str, from: usize, error: &serde_json::Error) -> SyntaxError {
    let lines = text[from..].split_inclusive('\n').take(error.line().saturating_sub(1));
    let at = text.floor_char_boundary((from + lines.map(str::len).sum::<usize>() + error.column()).saturating_sub(1));
    let message = error.to_string();
    let (cause, fix) = match message.split(" at line ").next().unwrap_or_default() {
        _ if error.is_eof() => ("the file is cut short", "close every `[` and `{`"),
        cause if cause.contains("escape") || cause.contains("control") => {
            ("this text has a bad escape or no end", "close it on the same line, and double each backslash")
        }
        _ if text[at..].starts_with(['/', '#']) => {
            ("it has no comments", "remove this one, or write the scenario as TOML")
        }
        _ if text[at..].starts_with([']', '}']) && text[..at].trim_end().ends_with(',') => {
            ("a comma comes before the closing bracket", "remove the comma")
        }
        cause => (cause, "put keys and text in double quotes, with a comma between entries"),
    };
    SyntaxError::new(text, at..at + 1, Problem::new(format!("invalid JSON: {cause}"), fix))
}
