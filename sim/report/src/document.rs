//! A report as sentences, tables and plots, before it is laid out for a terminal or a page.
//!
//! Its strings are raw: whoever lays it out escapes them.

use stagesim_model::Ms;
use stagesim_model::units::show_duration;

use crate::diagram::Diagram;
use crate::exhibit::Exhibition;
use crate::plot::Plot;
use crate::text;

pub(crate) struct Document<'a> {
    /// The command and its input.
    pub title: String,
    /// What the scenario asks, if it says.
    pub question: Option<String>,
    /// The first sentence is the answer, and the others qualify it.
    pub answer: Vec<String>,
    pub sections: Vec<Section<'a>>,
}

pub(crate) struct Section<'a> {
    pub title: String,
    pub blocks: Vec<Block<'a>>,
}

pub(crate) enum Block<'a> {
    Text(String),
    List(Vec<String>),
    /// The name and the text of a file.
    File(&'static str, String),
    Table(Table),
    Diagram(Diagram),
    Plot(&'a Plot),
    /// Runs on one time axis.
    Timeline(&'a Exhibition<'a>),
    /// The id of an element that follows the page's selection, and what it holds until the script fills it.
    Slot(&'static str, Vec<Block<'a>>),
    /// For the page alone. In a section without a title, it stands straight under the answer.
    Decision(Decision),
    /// The id of an element that a file of the script fills, and the data that it reads there.
    Panel(&'static str, Vec<u8>),
}

/// What to do about an answer.
#[derive(Default)]
pub(crate) struct Decision {
    pub title: String,
    /// The name and the text of each thing to copy.
    pub files: Vec<(&'static str, String)>,
    /// A sentence of the answer that stands here is not repeated above.
    pub range: Vec<String>,
    pub worse: Vec<String>,
    /// Stand under the files.
    pub notes: Vec<String>,
}

impl<'a> Section<'a> {
    /// Empty lists and tables are left out. So is the section, at layout, if nothing is left.
    pub(crate) fn new(title: impl Into<String>, blocks: impl IntoIterator<Item = Block<'a>>) -> Self {
        let has_content = |block: &Block| match block {
            Block::List(items) => !items.is_empty(),
            Block::Table(table) => !table.rows.is_empty(),
            _ => true,
        };
        Self { title: title.into(), blocks: blocks.into_iter().filter(has_content).collect() }
    }
}

impl<'a> Document<'a> {
    pub(crate) fn filled_sections(&self) -> impl Iterator<Item = &Section<'a>> {
        self.sections.iter().filter(|section| !section.blocks.is_empty())
    }
}

pub(crate) struct Table {
    pub header: Vec<String>,
    pub rows: Vec<Vec<Cell>>,
    /// Says what was left out, or what a mark means.
    pub note: Option<String>,
}

impl Table {
    pub(crate) fn new(
        header: impl IntoIterator<Item = impl Into<String>>,
        rows: impl IntoIterator<Item = Vec<Cell>>,
    ) -> Self {
        Self { header: header.into_iter().map(Into::into).collect(), rows: rows.into_iter().collect(), note: None }
    }

    /// Says so if the rows are fewer than `total`. `which` is "the longest jobs", or the like.
    pub(crate) fn part_of(mut self, total: usize, which: &str, file: &str) -> Self {
        if self.rows.len() < total {
            let [shown, total] = [self.rows.len(), total].map(|count| text::thousands(count as u64));
            self.note = Some(format!("Showing {shown} of {total}: {which}. {file} has them all."));
        }
        self
    }

    /// Drops the columns in which every cell is blank, or a zero that is of no interest.
    pub(crate) fn without_blank_columns(mut self) -> Self {
        for column in (0..self.header.len()).rev() {
            if self.rows.iter().all(|row| row[column].is_filler) {
                self.header.remove(column);
                self.rows.iter_mut().for_each(|row| drop(row.remove(column)));
            }
        }
        self
    }

    pub(crate) fn is_numeric(&self, column: usize) -> bool {
        self.rows.iter().any(|row| row[column].value.is_some())
    }
}

#[derive(Clone)]
pub(crate) struct Cell {
    pub text: String,
    /// What a figure is sorted by.
    pub value: Option<f64>,
    /// The best of its column.
    pub strong: bool,
    /// What a click on it selects in the page: a field of the address, and its value.
    pub opens: Option<(&'static str, u64)>,
    /// No reason to keep its column.
    is_filler: bool,
}

impl Cell {
    pub(crate) fn words(words: impl Into<String>) -> Self {
        let text = words.into();
        Self { is_filler: text.is_empty(), text, value: None, strong: false, opens: None }
    }

    pub(crate) fn blank() -> Self {
        Self::words("")
    }

    pub(crate) fn name(name: &str) -> Self {
        Self::words(text::name(name))
    }

    pub(crate) fn figure(text: String, value: f64) -> Self {
        Self { value: Some(value), ..Self::words(text) }
    }

    pub(crate) fn id(id: impl Into<u64>) -> Self {
        let id: u64 = id.into();
        Self::figure(id.to_string(), id as f64)
    }

    /// An id that opens its job, stage or task in the page.
    pub(crate) fn link(field: &'static str, id: u64) -> Self {
        Self::id(id).opening(field, id)
    }

    pub(crate) fn count(count: u64) -> Self {
        Self::figure(text::thousands(count), count as f64)
    }

    pub(crate) fn duration(ms: Ms) -> Self {
        Self::figure(show_duration(ms), ms as f64)
    }

    pub(crate) fn percent(fraction: f64) -> Self {
        Self::figure(if fraction < 0.005 { "<1%".into() } else { format!("{:.0}%", fraction * 100.0) }, fraction)
    }

    pub(crate) fn strong_if(self, strong: bool) -> Self {
        Self { strong, ..self }
    }

    pub(crate) fn opening(self, field: &'static str, id: u64) -> Self {
        Self { opens: Some((field, id)), ..self }
    }

    /// A column of nothing but such zeros is left out.
    pub(crate) fn unless_zero(self) -> Self {
        Self { is_filler: self.is_filler || self.value == Some(0.0), ..self }
    }
}
