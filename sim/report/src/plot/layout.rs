//! Where the heading, the legend and the panels of a plot go.

use std::sync::Once;

use plotters::prelude::*;

use super::{Panel, Plot};
use crate::text::plain;

// Lengths are in the pixels of the SVG. A PNG has `zoom` of its own to each.
pub(super) const WIDTH: i32 = 960;
const NARROW: i32 = 380;
pub(super) const MARGIN: i32 = 20;
const HEADING: i32 = 66;
const LEGEND_ROW: i32 = 20;
const PANEL_TITLE: i32 = 26;
pub(super) const X_LABELS: i32 = 44;
pub(crate) const TEXT: f64 = 15.0;

pub(super) const FONT: &str = "sans-serif";

pub(super) type Pixel = (i32, i32);

/// Of a plot within the page.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Width {
    Wide,
    /// For a phone.
    Narrow,
}

pub(crate) fn text_width(text: &str) -> i32 {
    static REGISTERED: Once = Once::new();
    REGISTERED.call_once(|| {
        for (style, font) in [(FontStyle::Normal, dejavu::sans::regular()), (FontStyle::Bold, dejavu::sans::bold())] {
            assert!(plotters::style::register_font(FONT, style, font).is_ok(), "the built-in font is valid");
        }
    });
    // The font lacks the wide scripts, which a viewer of the SVG will draw about a square each.
    let wide = text.chars().filter(|c| *c >= '\u{2e80}').count() as i32;
    (FONT, TEXT).into_font().box_size(&plain(text)).map_or(0, |(width, _)| width as i32) + wide * 5
}

pub(super) struct Layout {
    pub legend: Vec<Pixel>,
    /// The top left corner and the size of each panel, with its title and labels.
    pub panels: Vec<(Pixel, Pixel)>,
    /// The same for all panels, so that their axes line up.
    pub y_labels: i32,
    pub width: i32,
    pub height: i32,
}

impl Layout {
    pub(super) fn of(plot: &Plot) -> Self {
        let (mut x, mut y, mut legend) = (MARGIN, HEADING, Vec::new());
        for (name, ..) in &plot.legend {
            let width = text_width(name) + 38;
            if x > MARGIN && x + width > WIDTH {
                (x, y) = (MARGIN, y + LEGEND_ROW);
            }
            legend.push((x, y));
            x += width;
        }
        y += if legend.is_empty() { -4 } else { 14 };
        Self { legend, ..Self::of_panels(&plot.panels, plot.columns, WIDTH, (MARGIN, y)) }
    }

    /// Without a heading or a legend.
    pub(super) fn bare(panels: &[Panel], columns: usize, width: Width) -> Self {
        match width {
            Width::Wide => Self::of_panels(panels, columns, WIDTH, (MARGIN / 2, 0)),
            Width::Narrow => Self::of_panels(panels, 1, NARROW, (2, 0)),
        }
    }

    fn of_panels(all: &[Panel], columns: usize, width: i32, (margin, mut y): Pixel) -> Self {
        let ticks = all.iter().flat_map(|panel| &panel.y.ticks);
        let y_labels = ticks.map(|tick| text_width(&tick.1)).fold(text_width("00"), i32::max) + 36;
        let y_labels = if all.iter().all(|it| it.y.ticks.is_empty() && it.y.title.is_empty()) { 10 } else { y_labels };
        let (pitch, mut panels) = ((width - margin) / columns as i32, Vec::new());
        for row in all.chunks(columns) {
            let height = row.iter().map(|panel| headroom(panel) + panel.height as i32 + X_LABELS).max().unwrap_or(0);
            panels.extend((0..row.len() as i32).map(|column| ((margin + column * pitch, y), (pitch - margin, height))));
            y += height + 4;
        }
        Self { legend: Vec::new(), panels, y_labels, width, height: y + 8 }
    }
}

pub(super) fn headroom(panel: &Panel) -> i32 {
    if panel.title.is_empty() { 8 } else { PANEL_TITLE }
}
