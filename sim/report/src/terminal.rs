//! Lays a document out for a terminal. The text holds ANSI styles, which the caller strips where they are unwanted.

use anstyle::Style;
use comfy_table::{CellAlignment, presets};

use crate::document::{Block, Document, Table};
use crate::text::plain;

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();

pub(crate) fn render(document: &Document) -> String {
    let mut lines = Vec::new();
    for (index, sentence) in document.answer.iter().enumerate() {
        lines.push(styled(if index == 0 { BOLD } else { Style::new() }, sentence));
    }
    for section in document.filled_sections() {
        lines.push(String::new());
        if !section.title.is_empty() {
            lines.push(styled(BOLD, &section.title));
        }
        for block in &section.blocks {
            match block {
                Block::Text(text) => lines.push(format!("  {}", plain(text))),
                Block::List(items) => lines.extend(items.iter().map(|item| format!("  - {}", plain(item)))),
                Block::File(_, text) => lines.extend(text.lines().map(|line| format!("  {}", plain(line)))),
                Block::Table(table) => lines.extend(table_lines(table)),
                Block::Diagram(_)
                | Block::Plot(_)
                | Block::Timeline(_)
                | Block::Slot(..)
                | Block::Decision(_)
                | Block::Panel(..) => {}
            }
        }
    }
    lines.join("\n") + "\n"
}

fn styled(style: Style, text: &str) -> String {
    format!("{style}{}{style:#}", plain(text))
}

fn table_lines(table: &Table) -> Vec<String> {
    let mut grid = comfy_table::Table::new();
    grid.load_style(presets::NOTHING).set_header(table.header.iter().map(|title| plain(title)));
    for row in &table.rows {
        grid.add_row(row.iter().map(|cell| plain(&cell.text)));
    }
    for (index, column) in grid.column_iter_mut().enumerate() {
        column.set_padding((2, 0));
        if table.is_numeric(index) {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    let mut lines: Vec<String> = grid.lines().map(|line| line.trim_end().to_owned()).collect();
    lines[0] = styled(DIM, &lines[0]);
    lines.extend(table.note.iter().map(|note| format!("  {}", styled(DIM, note))));
    lines
}
