//! JSON to tree, in one pass. `serde_json` reads escapes and unusual numbers, and words the errors.
//!
//! It tells no positions, so it could only check the text before a pass like this one. That adds a fifth to the
//! instructions of `run` on the `batch` benchmark.

use std::ops::Range;

use serde::de::IgnoredAny;
use stagesim_model::Problem;

use super::{Node, SyntaxError, Tree};
use crate::limits::DEPTH;

pub(super) fn parse(text: &str) -> Result<Tree, SyntaxError> {
    let (scanner, mut tree) = (Scanner { text }, Tree::default());
    let at = match scanner.value(&mut tree, scanner.skip_blanks(0), 0) {
        Ok(end) if scanner.skip_blanks(end) == text.len() => return Ok(tree),
        Ok(at) | Err(at) => at,
    };
    serde_json::from_str::<IgnoredAny>(text).map_err(|error| syntax_error(text, 0, &error))?;
    // That check lets two things pass: half of a surrogate pair, and any depth.
    if scanner.byte(at) == b'"' {
        let string = &text[at..scanner.token_end(at)];
        serde_json::from_str::<String>(string).map_err(|error| syntax_error(text, at, &error))?;
    }
    let cause = format!("invalid JSON: the nesting is past the limit of {DEPTH} levels");
    Err(SyntaxError { span: at..at + 1, problem: Problem::new(cause, "a scenario needs only a few") })
}

/// The span of each node of valid JSON, in the order of the tree. For a list or an object it is the opening bracket.
pub(super) fn spans(text: &str) -> Vec<Range<u32>> {
    let (scanner, mut spans, mut end) = (Scanner { text }, Vec::new(), 0);
    while let Some(start) = (end..text.len()).find(|at| !ends_word(scanner.byte(*at))) {
        end = scanner.token_end(start);
        spans.push(start as u32..end as u32);
    }
    spans
}

fn ends_word(byte: u8) -> bool {
    matches!(byte, 0..=b' ' | b',' | b':' | b']' | b'}')
}

/// Where the scan goes on, or where it failed.
type Scanned = Result<usize, usize>;

#[derive(Clone, Copy)]
struct Scanner<'a> {
    text: &'a str,
}

impl Scanner<'_> {
    /// 0 past the end, which no rule accepts.
    fn byte(self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or(0)
    }

    fn skip(self, mut at: usize, matches: impl Fn(u8) -> bool) -> usize {
        while matches(self.byte(at)) {
            at += 1;
        }
        at
    }

    fn skip_blanks(self, at: usize) -> usize {
        self.skip(at, |byte| matches!(byte, b' ' | b'\n' | b'\r' | b'\t'))
    }

    /// Past an opening bracket, a string or a word. A string that is not closed ends with the text.
    fn token_end(self, start: usize) -> usize {
        let mut at = start + 1;
        match self.byte(start) {
            b'[' | b'{' => at,
            b'"' => {
                while at < self.text.len() && self.byte(at) != b'"' {
                    at += if self.byte(at) == b'\\' { 2 } else { 1 };
                }
                self.text.len().min(at + 1)
            }
            _ => self.skip(start, |byte| !ends_word(byte)),
        }
    }

    /// Large scenarios are almost all plain names and small numbers.
    #[inline(always)]
    fn value(self, tree: &mut Tree, start: usize, depth: usize) -> Scanned {
        match self.byte(start) {
            b'[' | b'{' if depth == DEPTH => return Err(start),
            b'[' | b'{' => return self.container(tree, start, depth),
            b'"' => {
                let end = self.skip(start + 1, |byte| !matches!(byte, b'"' | b'\\' | ..b' '));
                if self.byte(end) == b'"' {
                    tree.push_written(self.text, start + 1..end, false);
                    return Ok(end + 1);
                }
            }
            b'1'..=b'9' => {
                let (mut end, mut number) = (start, 0u32);
                while let digit @ b'0'..=b'9' = self.byte(end) {
                    (end, number) = (end + 1, number.wrapping_mul(10).wrapping_add(u32::from(digit - b'0')));
                }
                if end - start <= u32::MAX.ilog10() as usize && ends_word(self.byte(end)) {
                    tree.nodes.push(Node::Small(number));
                    return Ok(end);
                }
            }
            _ => {}
        }
        self.other_scalar(tree, start).ok_or(start)
    }

    fn other_scalar(self, tree: &mut Tree, start: usize) -> Option<usize> {
        let end = self.token_end(start);
        match &self.text[start..end] {
            "0" => tree.nodes.push(Node::Small(0)),
            "null" => tree.nodes.push(Node::Null),
            word @ ("true" | "false") => tree.nodes.push(Node::Flag(word == "true")),
            word if word.starts_with('"') => tree.push_stored(&serde_json::from_str::<String>(word).ok()?, false),
            word => match serde_json::from_str::<IgnoredAny>(word).ok().map(|_| word.parse())? {
                Ok(number) => tree.nodes.push(Node::Small(number)),
                Err(_) => tree.push_written(self.text, start..end, true),
            },
        }
        Some(end)
    }

    fn container(self, tree: &mut Tree, start: usize, depth: usize) -> Scanned {
        let (is_list, slot) = (self.byte(start) == b'[', tree.open());
        let close = if is_list { b']' } else { b'}' };
        let mut at = self.skip_blanks(start + 1);
        if self.byte(at) != close {
            loop {
                if !is_list {
                    self.past(b'"', at)?;
                    at = self.past(b':', self.skip_blanks(self.value(tree, at, depth)?))?;
                }
                at = self.skip_blanks(self.value(tree, at, depth + 1)?);
                if self.byte(at) == close {
                    break;
                }
                at = self.past(b',', at)?;
            }
        }
        let end = tree.next_id();
        tree.nodes[slot] = if is_list { Node::List { end } } else { Node::Table { end } };
        Ok(at + 1)
    }

    /// Past this byte and the blanks after it.
    fn past(self, byte: u8, at: usize) -> Scanned {
        if self.byte(at) == byte { Ok(self.skip_blanks(at + 1)) } else { Err(at) }
    }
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const VALID: &str = r#" {"a": [1, 0, -2.5e3, 4294967296, "é\n", true, null, {}, []], "b\u0041" : {"c":"d"}} "#;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 4000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]
        #[test]
        fn it_accepts_what_serde_json_does(at in 0..VALID.len(), cut in 0..4usize, new in r#"[\]\[{}",:\\ 01.é\n\x00-]{0,2}|\\ud800"#) {
            let [start, end] = [at, at + cut].map(|at| VALID.floor_char_boundary(at));
            let text = [&VALID[..start], &new, &VALID[end..]].concat();
            let is_half_a_pair = text.replace(r"\\", "").contains(r"\ud800");
            let is_json = serde_json::from_str::<IgnoredAny>(&text).is_ok() && !is_half_a_pair;
            match parse(&text) {
                Ok(tree) => prop_assert!(is_json && tree.nodes.len() == spans(&text).len(), "{text}"),
                Err(error) => prop_assert!(!is_json && !error.problem.cause.contains("nesting"), "{text}"),
            }
        }
    }
}
