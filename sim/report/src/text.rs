//! Names come from other people's files. Each medium gets them through one of these functions, so that they stay text.

use std::borrow::Cow;

pub(crate) use stagesim_model::text::{capitalised, counted, markup, plain, thousands};

/// [`plain`], and at most `most` characters long. The middle goes, because similar names tend to differ at the end.
pub(crate) fn clipped(text: &str, most: usize) -> String {
    let text = plain(text);
    let length = text.chars().count();
    if length <= most {
        return text.into_owned();
    }
    let tail = most / 3;
    text.chars().take(most - tail - 1).chain(['…']).chain(text.chars().skip(length - tail)).collect()
}

/// A name at a length that suits a table or a label.
pub(crate) fn name(text: &str) -> String {
    clipped(text, 48)
}

/// For a CSV cell: an apostrophe in front keeps a spreadsheet from reading a formula.
pub(crate) fn cell(text: &str) -> Cow<'_, str> {
    if text.starts_with(['\t', '\r', '\n']) || text.trim_start().starts_with(['=', '+', '-', '@']) {
        format!("'{text}").into()
    } else {
        text.into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_name_loses_its_middle() {
        assert_eq!(clipped("nightly-report-17", 9), "night…-17");
    }

    #[test]
    fn no_cell_starts_a_formula() {
        assert_eq!(["=1+1", " @x", "\t1", "a=b"].map(cell), ["'=1+1", "' @x", "'\t1", "a=b"]);
    }
}
