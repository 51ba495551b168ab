//! Draws a plot with plotters.

use std::io::{self, Write};
use std::ops::Range;

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::layout::{FONT, Layout, MARGIN, Pixel, TEXT, WIDTH, Width, X_LABELS, headroom, text_width};
use super::palette::{FAINT, GREY, INK, MUTED, PAPER, text_on};
use super::{Mark, Panel, Plot, PlotFormat, Symbol, narrow};
use crate::text::{clipped, plain};

type Drawn<B, T = ()> = Result<T, DrawingAreaErrorKind<<B as DrawingBackend>::ErrorType>>;

/// A place in a plot that the page tells more of.
pub(crate) struct Spot {
    pub from: Pixel,
    pub to: Pixel,
    pub words: String,
    pub is_point: bool,
}

/// For a legend in the page.
pub(crate) fn symbol_svg(symbol: Symbol, colour: RGBColor) -> String {
    let mut svg = String::new();
    let area = SVGBackend::with_string(&mut svg, (20, 20)).into_drawing_area();
    Canvas { area, zoom: 1 }.symbol((10, 10), symbol, colour).expect("drawing into a string cannot fail");
    svg
}

impl Plot {
    /// The panels alone, with no background.
    pub(crate) fn bare_svg(&self, width: Width) -> (String, Vec<Spot>) {
        let narrowed = (width == Width::Narrow).then(|| Vec::from_iter(self.panels.iter().map(narrow::panel)));
        let panels = narrowed.as_ref().unwrap_or(&self.panels);
        let (layout, mut svg) = (Layout::bare(panels, self.columns, width), String::new());
        let area = SVGBackend::with_string(&mut svg, (layout.width as u32, layout.height as u32)).into_drawing_area();
        let spots = Canvas { area, zoom: 1 }.panels(panels, &layout).expect("drawing into a string cannot fail");
        (svg, spots)
    }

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
        self.panels(&plot.panels, layout).map(drop)
    }

    fn panels(self, panels: &[Panel], layout: &Layout) -> Drawn<B, Vec<Spot>> {
        let mut spots = Vec::new();
        for (panel, &(corner, size)) in panels.iter().zip(&layout.panels) {
            let title = clipped(&panel.title, ((size.0 - layout.y_labels) / 8).max(8) as usize);
            let at = self.zoomed((corner.0 + layout.y_labels, corner.1 + 12));
            self.text(&title, at, HPos::Left, self.font(TEXT, FontStyle::Bold, INK))?;
            let area = self.area.clone().shrink(self.zoomed(corner), self.zoomed(size));
            spots.extend(self.panel(panel, &area, layout.y_labels)?);
        }
        self.area.present().map(|()| spots)
    }

    fn panel(&self, panel: &Panel, area: &DrawingArea<B, Shift>, y_labels: i32) -> Drawn<B, Vec<Spot>> {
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
        let (mut spots, mut labels) = (Vec::new(), Vec::new());
        for mark in &panel.marks {
            match mark {
                Mark::Bar(from, to, colour) => self.rectangle(pixel(from), pixel(to), self.zoom, *colour),
                Mark::Tile(from, to, colour) => self.rectangle(pixel(from), pixel(to), 0, *colour),
                Mark::Area(points, colour) => self.area.draw(&Polygon::new(path(points), colour.filled())),
                Mark::Line(points, colour) => self.line(path(points), *colour),
                Mark::Symbol(at, symbol, colour) => self.symbol(pixel(at), *symbol, *colour),
                Mark::Part(from, to, colour, texts) => {
                    let (from, to) = (pixel(from), pixel(to));
                    let (from, to) = ((from.0, from.1.min(to.1)), (to.0, from.1.max(to.1)));
                    spots.extend(texts.first().map(|words| Spot { from, to, words: words.clone(), is_point: false }));
                    self.part(from, to, *colour, texts)
                }
                Mark::Label(at, text) => {
                    self.label(pixel(at), text, chart.plotting_area().get_pixel_range().0, &mut labels)
                }
                Mark::Text(at, text) => self.text(text, pixel(at), HPos::Left, self.font(TEXT, FontStyle::Normal, INK)),
                Mark::Spot(at, words) => {
                    let (x, y) = pixel(at);
                    spots.push(Spot {
                        from: (x - 10, y - 10),
                        to: (x + 10, y + 10),
                        words: words.clone(),
                        is_point: true,
                    });
                    Ok(())
                }
                Mark::Caption(at, text, colour) => {
                    self.text(text, pixel(at), HPos::Center, self.font(TEXT - 1.0, FontStyle::Normal, *colour))
                }
            }?;
        }
        Ok(spots)
    }

    fn part(&self, from: Pixel, to: Pixel, colour: RGBColor, texts: &[String]) -> Drawn<B> {
        self.rectangle(from, to, 0, colour)?;
        let text = texts.iter().find(|text| (text_width(text) + 4) * self.zoom < to.0 - from.0);
        let font = self.font(TEXT - 1.0, FontStyle::Normal, text_on(colour));
        self.text(text.map_or("", |text| text), ((from.0 + to.0) / 2, (from.1 + to.1) / 2), HPos::Center, font)
    }

    /// `taken` has the left end, the right end and the level of each earlier label.
    fn label(&self, (x, y): Pixel, text: &str, room: Range<i32>, taken: &mut Vec<[i32; 3]>) -> Drawn<B> {
        let (width, gap) = ((text_width(text) + 14) * self.zoom, 11 * self.zoom);
        let places = [(x, y - gap), (x - width, y - gap), (x, y + gap), (x - width, y + gap)];
        let inside = places.into_iter().filter(|(left, _)| room.contains(left) && room.contains(&(left + width)));
        let is_free = |&(left, y): &Pixel| {
            taken
                .iter()
                .all(|&[from, to, level]| to < left || left + width < from || (level - y).abs() > 15 * self.zoom)
        };
        // The first two name what the plot is about, so they try every side.
        let Some((left, y)) = inside.take(if taken.len() < 2 { 4 } else { 1 }).find(is_free) else { return Ok(()) };
        taken.push([left, left + width, y]);
        let (at, anchor) = if left == x { (x + gap, HPos::Left) } else { (x - gap, HPos::Right) };
        self.text(text, (at, y), anchor, self.font(TEXT, FontStyle::Normal, INK))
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
            Symbol::Box => filled(&[(-4, -4), (4, -4), (4, 4), (-4, 4)]),
            Symbol::Peak => filled(&[(-5, 4), (0, -5), (5, 4)]),
            Symbol::Wedge => filled(&[(-5, -4), (0, 5), (5, -4)]),
            Symbol::Dash => self.line(around(&[(-7, 0), (7, 0)]), colour),
            Symbol::Dot => self.area.draw(&Circle::new(at, 4 * self.zoom, colour.filled())),
            Symbol::Ring => self.area.draw(&Circle::new(at, 8 * self.zoom, outline)),
            Symbol::Cross => self.area.draw(&Cross::new(at, 4 * self.zoom, outline)),
        }
    }
}
