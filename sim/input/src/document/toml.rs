//! TOML to tree.

use std::borrow::Cow;
use std::ops::Range;

use stagesim_model::Problem;
use toml::Spanned;
use toml::de::{DeTable, DeValue};
use toml_parser::lexer::TokenKind;

use super::{Node, SyntaxError, Tree};
use crate::diagnostics::MOST_LISTED;
use crate::limits::TOML_TOKENS;

const SPARK_PREFIX: &str = "spark.";

pub(crate) fn check_size(text: &str) -> Result<(), SyntaxError> {
    let past = (text.len() > TOML_TOKENS).then(|| toml_parser::Source::new(text).lex().nth(TOML_TOKENS)).flatten();
    let Some(token) = past else { return Ok(()) };
    let problem = Problem::new(format!("the file is past the limit of {TOML_TOKENS} TOML tokens"), "write it as JSON");
    Err(SyntaxError { span: token.span().start()..token.span().end(), problem })
}

pub(super) fn parse(text: &str) -> Result<(Tree, Vec<Range<u32>>), Vec<SyntaxError>> {
    check_size(text).map_err(|error| vec![error])?;
    let joined = join_spark_keys(text);
    let (root, errors) = DeTable::parse_recoverable(&joined);
    if !errors.is_empty() {
        return Err(first_of_each_line(text, &errors));
    }
    let mut builder = Builder { text, tree: Tree::default(), spans: Vec::new() };
    builder.value(&Spanned::new(0..0, DeValue::Table(root.into_inner())));
    Ok((builder.tree, builder.spans))
}

/// To TOML, `spark.speculation = true` and `spark.speculation.quantile = 0.5` clash: a value cannot also be a table.
/// With dashes for its dots each is one plain key of the same length, and [`Builder`] reads the original back.
///
/// Released scenarios have such keys. They cannot be flattened after parsing, since `toml` drops the second of the two.
fn join_spark_keys(text: &str) -> Cow<'_, str> {
    let mut joined = Cow::Borrowed(text);
    // Lexing is only worth it if the prefix occurs outside quotes.
    if text.match_indices(SPARK_PREFIX).all(|(at, _)| text[..at].ends_with('"')) {
        return joined;
    }
    let mut run: Option<Range<usize>> = None;
    let mut previous = TokenKind::Newline;
    for token in toml_parser::Source::new(text).lex() {
        let span = token.span().start()..token.span().end();
        match (token.kind(), &mut run) {
            (TokenKind::Atom | TokenKind::Dot, Some(run)) if run.end == span.start => run.end = span.end,
            (TokenKind::Atom, _) if previous != TokenKind::Dot && text[span.start..].starts_with(SPARK_PREFIX) => {
                run = Some(span);
            }
            (TokenKind::Whitespace, _) => continue,
            (TokenKind::Equals, Some(key)) => {
                joined.to_mut().replace_range(key.clone(), &text[key.clone()].replace('.', "-"));
                run = None;
            }
            _ => run = None,
        }
        previous = token.kind();
    }
    joined
}

/// What follows the first error of a line is usually its echo.
fn first_of_each_line(text: &str, errors: &[toml::de::Error]) -> Vec<SyntaxError> {
    let mut errors: Vec<_> = errors.iter().map(|error| (error.span().unwrap_or(0..0), error.message())).collect();
    errors.sort_by_key(|(span, _)| span.start);
    let mut next_line = 0;
    errors.retain(|(span, _)| {
        let is_first = span.start >= next_line;
        if is_first {
            next_line = span.start + text.bytes().skip(span.start).take_while(|byte| *byte != b'\n').count() + 1;
        }
        is_first
    });
    let described = errors.into_iter().take(MOST_LISTED).map(|(span, message)| {
        let fix = if message.contains("duplicate key") || message.contains("cannot extend") {
            "give each key once; an entry of a list starts with a double bracket, as in [[jobs]]"
        } else if message.contains("recurs") {
            "a scenario needs only a few levels"
        } else if message.contains("escape") || message.contains("unicode value") {
            "put text with backslashes in single quotes"
        } else {
            "write `key = value`, close every quote and bracket, and quote names and amounts with units: \"2s\""
        };
        SyntaxError::new(text, span, Problem::new(format!("invalid TOML: {message}"), fix))
    });
    described.collect()
}

struct Builder<'a> {
    text: &'a str,
    tree: Tree,
    spans: Vec<Range<u32>>,
}

impl Builder<'_> {
    /// The parser bounds the depth.
    fn value(&mut self, value: &Spanned<DeValue<'_>>) {
        self.mark(value.span());
        match value.get_ref() {
            DeValue::String(text) => self.tree.push_stored(text, false),
            DeValue::Integer(integer) => match u32::from_str_radix(integer.as_str(), integer.radix()) {
                Ok(number) => self.tree.nodes.push(Node::Small(number)),
                Err(_) => self.tree.push_stored(&integer.to_string(), true),
            },
            DeValue::Float(float) => self.tree.push_stored(float.as_str(), true),
            DeValue::Boolean(flag) => self.tree.nodes.push(Node::Flag(*flag)),
            DeValue::Datetime(date) => self.tree.push_stored(&date.to_string(), false),
            DeValue::Array(items) => {
                let slot = self.tree.open();
                items.iter().for_each(|item| self.value(item));
                self.tree.nodes[slot] = Node::List { end: self.tree.next_id() };
            }
            DeValue::Table(table) => {
                let slot = self.tree.open();
                let mut entries: Vec<_> = table.iter().collect();
                entries.sort_by_key(|(key, _)| key.span().start);
                for (key, value) in entries {
                    self.mark(key.span());
                    let written = &self.text[key.span()];
                    self.tree
                        .push_stored(if written.starts_with(SPARK_PREFIX) { written } else { key.get_ref() }, false);
                    self.value(value);
                }
                self.tree.nodes[slot] = Node::Table { end: self.tree.next_id() };
            }
        }
    }

    fn mark(&mut self, span: Range<usize>) {
        self.spans.push(span.start as u32..span.end as u32);
    }
}
