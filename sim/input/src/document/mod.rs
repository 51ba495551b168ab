//! TOML and JSON as one tree, with typed access that notes each mistake and carries on.

mod derived;
mod json;
mod names;
mod notes;
mod section;
mod syntax_error;
mod toml;
mod value;

use std::cell::RefCell;
use std::ops::Range;

pub(crate) use derived::TOML_NULL;
pub(crate) use names::Names;
pub(crate) use notes::{Locator, Notes};
pub(crate) use section::{Field, Section, Shape, Table};
use syntax_error::SyntaxError;
pub(crate) use toml::check_size as check_toml_size;
pub(crate) use value::Value;

use crate::diagnostics::{Diagnostics, Severity};
use crate::file::TextFile;

/// A position in a [`Tree`].
pub(crate) type NodeId = u32;

/// Eight bytes and no allocation of its own, since a scenario can hold tens of millions.
#[derive(Clone, Copy, Debug)]
enum Node {
    Null,
    Flag(bool),
    Small(u32),
    /// A text or number that stands in the file just as it reads.
    Written {
        start: u32,
        len: u16,
        is_number: bool,
    },
    /// Any other text or number, in [`Tree::stored`].
    Stored {
        index: u32,
        is_number: bool,
    },
    /// Its items follow it, up to `end`.
    List {
        end: NodeId,
    },
    /// Its keys and values follow it in turn, up to `end`.
    Table {
        end: NodeId,
    },
}

/// Every key and value, in the order of the file.
#[derive(Default)]
struct Tree {
    nodes: Vec<Node>,
    stored: Vec<Box<str>>,
}

impl Tree {
    fn next_id(&self) -> NodeId {
        self.nodes.len() as NodeId
    }

    #[inline(always)]
    fn push_written(&mut self, file: &str, span: Range<usize>, is_number: bool) {
        match u16::try_from(span.end - span.start) {
            Ok(len) => self.nodes.push(Node::Written { start: span.start as u32, len, is_number }),
            Err(_) => self.push_stored(&file[span], is_number),
        }
    }

    #[inline(never)]
    fn push_stored(&mut self, text: &str, is_number: bool) {
        self.nodes.push(Node::Stored { index: self.stored.len() as u32, is_number });
        self.stored.push(text.into());
    }

    /// Reserves the node of a list or table, to be filled in once its end is known.
    fn open(&mut self) -> usize {
        self.nodes.push(Node::Null);
        self.nodes.len() - 1
    }
}

/// A parsed file, and what its readers have found so far.
pub(crate) struct Document {
    tree: Tree,
    locator: Locator,
    notes: RefCell<Notes>,
}

impl Document {
    /// JSON if it opens as JSON does, else TOML.
    pub(crate) fn parse(file: TextFile) -> Result<Self, Diagnostics> {
        let parsed = if file.text.trim_start().starts_with(['{', '/']) {
            json::parse(&file.text).map(|tree| (tree, None)).map_err(|error| vec![error])
        } else {
            toml::parse(&file.text).map(|(tree, spans)| (tree, Some(spans)))
        };
        let mut found = file.opening_warnings();
        match parsed {
            Ok((tree, spans)) => {
                let notes = RefCell::new(Notes::default());
                notes.borrow_mut().adopt(found);
                Ok(Self { tree, locator: Locator::new(file, spans), notes })
            }
            Err(errors) => {
                for SyntaxError { span, problem } in errors {
                    found.push_at(Severity::Error, problem, || Some(file.unparsed_place(span)));
                }
                Err(found)
            }
        }
    }

    pub(crate) fn root(&self) -> Value<'_> {
        Value::new(self, 0)
    }

    pub(crate) fn at(&self, node: NodeId) -> Value<'_> {
        Value::new(self, node)
    }

    pub(crate) fn folder(&self) -> &std::path::Path {
        &self.locator.file.folder
    }

    pub(crate) fn error_count(&self) -> usize {
        self.notes.borrow().error_count()
    }

    /// Whether there are so many errors that a costly check for more is not worth it.
    pub(crate) fn is_swamped(&self) -> bool {
        self.error_count() >= notes::MOST_EXAMINED
    }

    /// Takes over what was found in a file that this one names.
    pub(crate) fn adopt(&self, found: Diagnostics) {
        self.notes.borrow_mut().adopt(found);
    }

    /// Drops the tree, and keeps what it takes to point into the file later.
    pub(crate) fn close(self) -> (Diagnostics, Locator) {
        let mut notes = self.notes.into_inner();
        let mut locator = self.locator;
        locator.hidden = std::mem::take(&mut notes.hidden);
        (locator.locate(notes), locator)
    }
}
