//! Lays a document out as `report.html`: one file that loads nothing.

mod assets;
mod data;
mod graph;
mod packing;

use std::io::{self, Write};

use crate::document::{Block, Document, Table};
use crate::plot::palette;
use crate::schedule::{Schedule, Span};
use crate::text::markup;

const TIMELINE_CONTROLS: &str = include_str!("timeline.html");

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
    for (index, sentence) in document.answer.iter().enumerate() {
        let tag = if index == 0 { "h1" } else { "p" };
        writeln!(out, "<{tag}>{}</{tag}>", prose(sentence))?;
    }
    let question = document.question.as_ref().map(|question| format!(" · {}", prose(question.trim())));
    writeln!(out, "<p class=\"source\">{title}{}</p>\n</header>\n<nav>", question.unwrap_or_default())?;
    for (index, section) in document.filled_sections().enumerate() {
        writeln!(out, "<a href=\"#section-{index}\">{}</a>", markup(&section.title))?;
    }
    writeln!(out, "</nav>\n<main>")?;
    for (index, section) in document.filled_sections().enumerate() {
        writeln!(out, "<section id=\"section-{index}\">\n<h2>{}</h2>", markup(&section.title))?;
        section.blocks.iter().try_for_each(|block| write_block(block, out))?;
        writeln!(out, "</section>")?;
    }
    writeln!(out, "</main>\n<footer>Simulated by stagesim {}.</footer>", env!("CARGO_PKG_VERSION"))?;
    writeln!(out, "<div id=\"announcer\" role=\"status\"></div>")?;
    writeln!(out, "<script type=\"module\">\n{}</script>\n</body>\n</html>", assets::script())
}

/// Sentences set names and settings between backticks.
fn prose(sentence: &str) -> String {
    let escaped = markup(sentence);
    if !escaped.matches('`').count().is_multiple_of(2) {
        return escaped;
    }
    let parts = escaped.split('`').enumerate();
    parts.map(|(index, part)| if index % 2 == 1 { format!("<code>{part}</code>") } else { part.into() }).collect()
}

fn write_block(block: &Block, out: &mut impl Write) -> io::Result<()> {
    match block {
        Block::Text(text) => writeln!(out, "<p>{}</p>", prose(text)),
        Block::List(items) => {
            let items: String = items.iter().map(|item| format!("<li>{}</li>\n", prose(item))).collect();
            writeln!(out, "<ul>\n{items}</ul>")
        }
        Block::File(name, text) => {
            let lines: Vec<String> = text.lines().map(markup).collect();
            writeln!(out, "<div class=\"file\"><div><span>{name}</span></div><pre>{}</pre></div>", lines.join("\n"))
        }
        Block::Table(table) => write_table(table, out),
        Block::Diagram(diagram) => writeln!(out, "<div class=\"scrolls diagram\">\n{}</div>", diagram.svg(true)),
        Block::Plot(plot) => {
            writeln!(out, "<figure role=\"img\" aria-label=\"{}\">\n{}</figure>", markup(&plot.title), plot.svg())
        }
        Block::Timeline(runs) => write_timeline(runs, out),
        Block::Panel(id, bytes) => writeln!(out, "<div id=\"{id}\">\n{}</div>", data::block(bytes)?),
        Block::Graph(graph) => writeln!(out, "<div class=\"graph\">\n{}</div>", graph::svg(graph)),
    }
}

fn write_table(table: &Table, out: &mut impl Write) -> io::Result<()> {
    let class = |column| if table.is_numeric(column) { " class=\"n\"" } else { "" };
    let classes: Vec<&str> = (0..table.header.len()).map(class).collect();
    write!(out, "<div class=\"table\"><table>\n<thead><tr>")?;
    for (title, class) in table.header.iter().zip(&classes) {
        write!(out, "<th{class}><button type=\"button\">{}</button></th>", markup(title))?;
    }
    writeln!(out, "</tr></thead>\n<tbody>")?;
    for row in &table.rows {
        write!(out, "<tr>")?;
        for (cell, class) in row.iter().zip(&classes) {
            let value = cell.value.map(|value| format!(" data-value=\"{value}\"")).unwrap_or_default();
            let text = if cell.strong { format!("<b>{}</b>", markup(&cell.text)) } else { markup(&cell.text) };
            write!(out, "<td{class}{value}>{text}</td>")?;
        }
        writeln!(out, "</tr>")?;
    }
    writeln!(out, "</tbody></table></div>")?;
    table.note.iter().try_for_each(|note| writeln!(out, "<p class=\"note\">{}</p>", markup(note)))
}

fn write_timeline(runs: &[Schedule], out: &mut impl Write) -> io::Result<()> {
    /// What the attempts may take of the page's 10 MB.
    const BUDGET: usize = 8_000_000;
    let Span { start, end } = Span::of_all(runs);
    let colours = palette::SERIES.map(palette::css).join(" ");
    writeln!(out, "<div id=\"timeline\" data-start=\"{start}\" data-end=\"{end}\" data-colours=\"{colours}\">")?;
    out.write_all(TIMELINE_CONTROLS.as_bytes())?;
    for run in runs {
        writeln!(
            out,
            "<script type=\"application/octet-stream\">{}</script>",
            packing::pack(run, BUDGET / runs.len())?
        )?;
    }
    writeln!(out, "</div>")
}
