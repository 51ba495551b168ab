//! Lays a plot out and draws it with plotters.

use std::io::{self, Write};
use std::sync::Once;

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::palette::{FAINT, GREY, INK, MUTED, PAPER};
use super::{Mark, Panel, Plot, PlotFormat, Symbol};
use crate::text::{clipped, plain};

// Lengths are in the pixels of the SVG. A PNG has `zoom` of its own to each.
const WIDTH: i32 = 960;
const MARGIN: i32 = 20;
const HEADING: i32 = 66;
const LEGEND_ROW: i32 = 20;
const PANEL_TITLE: i32 = 26;
const X_LABELS: i32 = 44;
pub(crate) const TEXT: f64 = 15.0;

const FONT: &str = "sans-serif";

type Pixel = (i32, i32);
type Drawn<B> = Result<(), DrawingAreaErrorKind<<B as DrawingBackend>::ErrorType>>;

impl Plot {
    pub(crate) fn svg(&self) -> String {
        let layout = Layout::of(self);
        let mut svg = String::new();
        let area = SVGBackend::with_string(&mut svg, (WIDTH as u32, layout.height as u32)).into_drawing_area();
        Canvas { area, zoom: 1 }.plot(self, &layout).expect("drawing into a string cannot fail");
        svg
    }

    pub(crate) fn write(&self, format: PlotFormat, sink: &mut impl Write) -> io::Result<()> {
        const ZOOM: i32 = 2;
        if format == PlotFormat::Svg {
            return sink.write_all(self.svg().as_bytes());
        }
        let layout = Layout::of(self);
        let [width, height] = [WIDTH, layout.height].map(|length| (length * ZOOM) as u32);
        let mut pixels = vec![0; (width * height * 3) as usize];
        let area = BitMapBackend::with_buffer(&mut pixels, (width, height)).into_drawing_area();
        Canvas { area, zoom: ZOOM }.plot(self, &layout).map_err(io::Error::other)?;
        write_png(&pixels, (width, height), sink)
    }
}

pub(crate) fn write_png(pixels: &[u8], (width, height): (u32, u32), sink: &mut impl Write) -> io::Result<()> {
    let mut encoder = png::Encoder::new(sink, width, height);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_compression(png::Compression::Default);
    encoder.set_filter(png::FilterType::Up);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels)?;
    Ok(writer.finish()?)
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

struct Layout {
    legend: Vec<Pixel>,
    /// The top left corner and the size of each panel, with its title and labels.
    panels: Vec<(Pixel, Pixel)>,
    /// The same for all panels, so that their axes line up.
    y_labels: i32,
    height: i32,
}

impl Layout {
    fn of(plot: &Plot) -> Self {
        let ticks = plot.panels.iter().flat_map(|panel| &panel.y.ticks);
        let y_labels = ticks.map(|tick| text_width(&tick.1)).fold(text_width("00"), i32::max) + 36;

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

        let (width, mut panels) = ((WIDTH - MARGIN) / plot.columns as i32, Vec::new());
        for row in plot.panels.chunks(plot.columns) {
            let height = row.iter().map(|panel| headroom(panel) + panel.height as i32 + X_LABELS).max().unwrap_or(0);
            panels.extend((0..row.len() as i32).map(|column| ((MARGIN + column * width, y), (width - MARGIN, height))));
            y += height + 4;
        }
        Self { legend, panels, y_labels, height: y + 8 }
    }
}

fn headroom(panel: &Panel) -> i32 {
    if panel.title.is_empty() { 8 } else { PANEL_TITLE }
}

struct Canvas<B: DrawingBackend> {
    area: DrawingArea<B, Shift>,
    zoom: i32,
}

impl<B: DrawingBackend> Canvas<B> {
    fn zoomed(&self, (x, y): Pixel) -> Pixel {
        (x * self.zoom, y * self.zoom)
    }

    fn font(&self, size: f64, style: FontStyle, colour: RGBColor) -> TextStyle<'static> {
        (FONT, size * f64::from(self.zoom), style).into_font().color(&colour)
    }

    fn text(&self, text: &str, at: Pixel, anchor: HPos, font: TextStyle) -> Drawn<B> {
        if text.is_empty() {
            Ok(())
        } else {
            self.area.draw_text(&plain(text), &font.pos(Pos::new(anchor, VPos::Center)), at)
        }
    }

    fn plot(self, plot: &Plot, layout: &Layout) -> Drawn<B> {
        self.area.fill(&PAPER)?;
        self.text(&plot.title, self.zoomed((MARGIN, 22)), HPos::Left, self.font(20.0, FontStyle::Bold, INK))?;
        self.text(&plot.subtitle, self.zoomed((MARGIN, 44)), HPos::Left, self.font(TEXT, FontStyle::Normal, MUTED))?;
        for ((name, symbol, colour), &(x, y)) in plot.legend.iter().zip(&layout.legend) {
            self.symbol(self.zoomed((x + 6, y)), *symbol, *colour)?;
            self.text(name, self.zoomed((x + 19, y)), HPos::Left, self.font(TEXT, FontStyle::Normal, INK))?;
        }
        for (panel, &(corner, size)) in plot.panels.iter().zip(&layout.panels) {
            let title = clipped(&panel.title, ((size.0 - layout.y_labels) / 8).max(8) as usize);
            let at = self.zoomed((corner.0 + layout.y_labels, corner.1 + 12));
            self.text(&title, at, HPos::Left, self.font(TEXT, FontStyle::Bold, INK))?;
            self.panel(panel, &self.area.clone().shrink(self.zoomed(corner), self.zoomed(size)), layout.y_labels)?;
        }
        self.area.present()
    }

    fn panel(&self, panel: &Panel, area: &DrawingArea<B, Shift>, y_labels: i32) -> Drawn<B> {
        let mut chart = ChartBuilder::on(area)
            .margin_top(headroom(panel) * self.zoom)
            .margin_right(6 * self.zoom)
            .x_label_area_size(X_LABELS * self.zoom)
            .y_label_area_size(y_labels * self.zoom)
            .build_cartesian_2d(panel.x.clone(), panel.y.clone())?;
        let mut mesh = chart.configure_mesh();
        if !panel.x.has_grid {
            mesh.disable_x_mesh();
        }
        if !panel.y.has_grid {
            mesh.disable_y_mesh();
        }
        mesh.bold_line_style(FAINT.stroke_width(self.zoom as u32))
            .axis_style(GREY.stroke_width(self.zoom as u32))
            .set_all_tick_mark_size(4 * self.zoom)
            .label_style(self.font(TEXT, FontStyle::Normal, MUTED))
            .axis_desc_style(self.font(TEXT, FontStyle::Normal, INK))
            .x_desc(plain(&panel.x.title))
            .y_desc(plain(&panel.y.title))
            .draw()?;

        let pixel = |point: &super::Point| chart.backend_coord(point);
        let path = |points: &[super::Point]| {
            let mut pixels: Vec<Pixel> = points.iter().map(pixel).collect();
            pixels.dedup();
            pixels
        };
        for mark in &panel.marks {
            match mark {
                Mark::Bar(from, to, colour) => self.rectangle(pixel(from), pixel(to), self.zoom, *colour),
                Mark::Tile(from, to, colour) => self.rectangle(pixel(from), pixel(to), 0, *colour),
                Mark::Area(points, colour) => self.area.draw(&Polygon::new(path(points), colour.filled())),
                Mark::Line(points, colour) => self.line(path(points), *colour),
                Mark::Symbol(at, symbol, colour) => self.symbol(pixel(at), *symbol, *colour),
                Mark::Label(at, text) => {
                    let ((x, y), has_room) = (pixel(at), super::has_room_to_the_right(at.0, &panel.x));
                    let (anchor, shift) = if has_room { (HPos::Left, 11) } else { (HPos::Right, -11) };
                    let at = (x + shift * self.zoom, y - 7 * self.zoom);
                    self.text(text, at, anchor, self.font(TEXT, FontStyle::Normal, INK))
                }
                Mark::Caption(at, text, colour) => {
                    self.text(text, pixel(at), HPos::Center, self.font(TEXT - 1.0, FontStyle::Normal, *colour))
                }
            }?;
        }
        Ok(())
    }

    fn rectangle(&self, from: Pixel, to: Pixel, gap: i32, colour: RGBColor) -> Drawn<B> {
        let extent = |one: i32, other: i32| {
            let length = (one - other).abs();
            (one.min(other), one.min(other) + if length >= 4 * gap { length - gap } else { length }.max(1))
        };
        let ((left, right), (top, bottom)) = (extent(from.0, to.0), extent(from.1, to.1));
        self.area.draw(&Rectangle::new([(left, top), (right, bottom)], colour.filled()))
    }

    fn line(&self, pixels: Vec<Pixel>, colour: RGBColor) -> Drawn<B> {
        self.area.draw(&PathElement::new(pixels, colour.stroke_width(2 * self.zoom as u32)))
    }

    fn symbol(&self, at: Pixel, symbol: Symbol, colour: RGBColor) -> Drawn<B> {
        let around = |offsets: &[Pixel]| -> Vec<Pixel> {
            offsets.iter().map(|(x, y)| (at.0 + x * self.zoom, at.1 + y * self.zoom)).collect()
        };
        let filled = |offsets: &[Pixel]| self.area.draw(&Polygon::new(around(offsets), colour.filled()));
        let outline = colour.stroke_width(2 * self.zoom as u32);
        match symbol {
            Symbol::Square => filled(&[(-6, -6), (6, -6), (6, 6), (-6, 6)]),
            Symbol::Triangle => filled(&[(-3, -5), (5, 0), (-3, 5)]),
            Symbol::Diamond => filled(&[(0, -5), (4, 0), (0, 5), (-4, 0)]),
            Symbol::Dash => self.line(around(&[(-7, 0), (7, 0)]), colour),
            Symbol::Dot => self.area.draw(&Circle::new(at, 4 * self.zoom, colour.filled())),
            Symbol::Ring => self.area.draw(&Circle::new(at, 8 * self.zoom, outline)),
            Symbol::Cross => self.area.draw(&Cross::new(at, 4 * self.zoom, outline)),
        }
    }
}
