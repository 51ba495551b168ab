//! Each kind of block as HTML.

use std::io::{self, Write};

use super::{data, figure, packing};
use crate::document::{Block, Decision, Table};
use crate::text::markup;

/// Sentences set names and settings between backticks.
pub(super) fn prose(sentence: &str) -> String {
    let escaped = markup(sentence);
    if !escaped.matches('`').count().is_multiple_of(2) {
        return escaped;
    }
    let parts = escaped.split('`').enumerate();
    parts.map(|(index, part)| if index % 2 == 1 { format!("<code>{part}</code>") } else { part.into() }).collect()
}

pub(super) fn write(block: &Block, out: &mut impl Write) -> io::Result<()> {
    write_any(block, out)
}

/// A run's parts are blocks within a block, so the writer's type must not nest.
fn write_any(block: &Block, mut out: &mut dyn Write) -> io::Result<()> {
    match block {
        Block::Text(text) if text.starts_with(' ') => writeln!(out, "<p class=\"indented\">{}</p>", prose(text)),
        Block::Text(text) => writeln!(out, "<p>{}</p>", prose(text)),
        Block::List(items) => writeln!(out, "{}", list(items)),
        Block::File(name, text) => writeln!(out, "{}", file(name, text)),
        Block::Decision(decision) => write_decision(decision, out),
        Block::Table(table) => write_table(table, out),
        Block::Diagram(diagram) => writeln!(out, "<div class=\"scrolls diagram\">\n{}</div>", diagram.svg(true)),
        Block::Plot(plot) => writeln!(out, "{}", figure::html(plot)),
        Block::Timeline(exhibition) => packing::write(exhibition, &mut out),
        Block::Panel(id, bytes) => writeln!(out, "<div id=\"{id}\">\n{}</div>", data::block(bytes)?),
        Block::Slot(id, blocks) => {
            writeln!(out, "<div id=\"{id}\">")?;
            blocks.iter().try_for_each(|block| write_any(block, out))?;
            writeln!(out, "</div>")
        }
    }
}

fn list(items: &[String]) -> String {
    let items: String = items.iter().map(|item| format!("<li>{}</li>\n", prose(item))).collect();
    format!("<ul>\n{items}</ul>")
}

fn file(name: &str, text: &str) -> String {
    let lines: Vec<String> = text.lines().map(markup).collect();
    format!("<div class=\"file\"><div><span>{}</span></div><pre>{}</pre></div>", markup(name), lines.join("\n"))
}

fn write_decision(Decision { title, files, range, worse, notes }: &Decision, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "<div class=\"decision\">\n<h2>{}</h2>\n<div>", prose(title))?;
    files.iter().try_for_each(|(name, text)| writeln!(out, "{}", file(name, text)))?;
    notes.iter().try_for_each(|note| writeln!(out, "<p class=\"note\">{}</p>", prose(note)))?;
    writeln!(out, "</div>\n<div>")?;
    for (title, items) in [("The range", range), ("What gets worse", worse)] {
        if !items.is_empty() {
            writeln!(out, "<h3>{title}</h3>\n{}", list(items))?;
        }
    }
    writeln!(out, "</div>\n</div>")
}

fn write_table(table: &Table, out: &mut dyn Write) -> io::Result<()> {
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
            let opens = cell.opens.map(|(field, id)| format!(" data-opens=\"{field}={id}\"")).unwrap_or_default();
            let text = if cell.strong { format!("<b>{}</b>", markup(&cell.text)) } else { markup(&cell.text) };
            write!(out, "<td{class}{value}{opens}>{text}</td>")?;
        }
        writeln!(out, "</tr>")?;
    }
    writeln!(out, "</tbody></table></div>")?;
    table.note.iter().try_for_each(|note| writeln!(out, "<p class=\"note\">{}</p>", markup(note)))
}
