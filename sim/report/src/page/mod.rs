//! Lays a document out as `report.html`: one file that loads nothing.

mod assets;
mod blocks;
mod data;
mod figure;
mod packing;

use std::io::{self, Write};

use blocks::prose;

use crate::document::{Block, Document, Section};
use crate::text::markup;

/// `command` is the one that made it, if a command did.
pub(crate) fn write(document: &Document, command: Option<&str>, out: &mut impl Write) -> io::Result<()> {
    let (title, style) = (markup(&document.title), assets::style());
    let command = command.map_or(title.clone(), markup);
    writeln!(
        out,
        r#"<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<link rel="icon" href="data:,">
<title>{title}</title>
<style>
{style}</style>
</head>
<body data-command="{command}">
<header>"#
    )?;
    // A section without a title holds what belongs with the answer.
    let (untitled, sections): (Vec<&Section>, Vec<&Section>) =
        document.filled_sections().partition(|section| section.title.is_empty());
    let is_told_below = |sentence: &String| {
        let mut all = untitled.iter().flat_map(|section| &section.blocks);
        all.any(|block| matches!(block, Block::Decision(decision) if decision.range.contains(sentence)))
    };
    for (index, sentence) in document.answer.iter().enumerate().filter(|(_, sentence)| !is_told_below(sentence)) {
        let tag = if index == 0 { "h1" } else { "p" };
        writeln!(out, "<{tag}>{}</{tag}>", prose(sentence))?;
    }
    let question = document.question.as_ref().map(|question| format!(" · {}", prose(question.trim())));
    writeln!(out, "<p class=\"source\">{title}{}</p>", question.unwrap_or_default())?;
    untitled.iter().flat_map(|section| &section.blocks).try_for_each(|block| blocks::write(block, out))?;
    writeln!(out, "</header>\n<div id=\"bar\">\n<nav aria-label=\"Sections\">")?;
    for (index, section) in sections.iter().enumerate() {
        writeln!(out, "<a href=\"#section-{index}\">{}</a>", markup(&section.title))?;
    }
    writeln!(out, "</nav>\n</div>\n<main>")?;
    for (index, section) in sections.iter().enumerate() {
        writeln!(out, "<section id=\"section-{index}\">\n<h2 tabindex=\"-1\">{}</h2>", markup(&section.title))?;
        section.blocks.iter().try_for_each(|block| blocks::write(block, out))?;
        writeln!(out, "</section>")?;
    }
    writeln!(out, "</main>\n<footer>Simulated by stagesim {}.</footer>", env!("CARGO_PKG_VERSION"))?;
    writeln!(out, "<div id=\"announcer\" role=\"status\"></div>")?;
    writeln!(out, "<script type=\"module\">\n{}</script>\n</body>\n</html>", assets::script())
}

/// In bytes, as it will be written.
pub(crate) fn size_of(section: &Section) -> usize {
    let mut html = Vec::new();
    section.blocks.iter().try_for_each(|block| blocks::write(block, &mut html)).expect("writing to memory cannot fail");
    html.len()
}
