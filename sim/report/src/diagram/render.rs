//! A diagram as SVG, or drawn with plotters as PNG.

use std::io::{self, Write};

use plotters::element::DashedPathElement;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::{Diagram, Font, Paint, Point, Shape, Stroke};
use crate::plot::{self, PlotFormat, palette};
use crate::text::{clipped, markup, plain};

const CORNER: i32 = 6;
const DOT: i32 = 4;
const DASH: (i32, i32) = (5, 4);
/// Plotters sizes a font by its line, and SVG by its em.
const LINE_PER_EM: f64 = 1.164;

impl Paint {
    fn colour_and_variable(self) -> (RGBColor, &'static str) {
        match self {
            Self::Paper => (palette::PAPER, "paper"),
            Self::Tint => (RGBColor(0xf5, 0xf7, 0xf9), "tint"),
            Self::Edge => (palette::GREY, "edge"),
            Self::Muted => (palette::MUTED, "muted"),
            Self::Ink => (palette::INK, "ink"),
            Self::Blue => (palette::BLUE, "accent"),
            Self::BlueTint => (RGBColor(0xe3, 0xf0, 0xf8), "accent-tint"),
            Self::Green => (palette::GREEN, "series-2"),
            Self::Orange => (palette::ORANGE, "series-1"),
        }
    }

    fn colour(self) -> RGBColor {
        self.colour_and_variable().0
    }
}

impl Font {
    /// In the built-in font, which is wider than those that a viewer of the SVG may take in its place.
    pub(crate) fn width(self, text: &str) -> i32 {
        let boldness = if self.is_bold { 1.14 } else { 1.0 };
        (f64::from(plot::text_width(text)) * f64::from(self.size) * LINE_PER_EM / plot::TEXT * boldness).ceil() as i32
    }
}

/// As much of the text as fits.
pub(crate) fn fitted(text: &str, font: Font, width: i32) -> String {
    let longest = plain(text).chars().count().min(width.max(0) as usize / 3);
    (3..=longest).rev().map(|most| clipped(text, most)).find(|it| font.width(it) <= width).unwrap_or(clipped(text, 2))
}

impl Diagram {
    /// `is_themed` leaves the colours to the page.
    pub(crate) fn svg(&self, is_themed: bool) -> String {
        let css = |paint: Paint| match paint.colour_and_variable() {
            (_, variable) if is_themed => format!("var(--{variable})"),
            (colour, _) => palette::css(colour),
        };
        let outline = |Stroke { paint, width, is_dashed }| {
            let dashes =
                if is_dashed { format!(r#" stroke-dasharray="{} {}""#, DASH.0, DASH.1) } else { String::new() };
            format!(r#"stroke="{}" stroke-width="{width}"{dashes}"#, css(paint))
        };
        let ((width, height), label) = (self.size, markup(&self.description));
        let mut svg = format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {width} {height}\" \
             role=\"img\" aria-label=\"{label}\" font-family=\"sans-serif\">\n\
             <rect width=\"{width}\" height=\"{height}\" fill=\"{}\"/>\n",
            css(Paint::Paper)
        );
        for ((x, y), shape) in &self.shapes {
            svg += &match shape {
                Shape::Box { size: (width, height), fill, stroke, hint } => format!(
                    r#"<rect x="{x}" y="{y}" width="{width}" height="{height}" rx="{CORNER}" fill="{}" {}><title>{}</title></rect>"#,
                    css(*fill),
                    outline(*stroke),
                    markup(hint)
                ),
                Shape::Arrow(points, stroke) => {
                    let (shaft, head) = arrow(points, *stroke);
                    let mut path = format!("M{} {}", x + shaft[0].0, y + shaft[0].1);
                    for pair in shaft.windows(2) {
                        let [from, to] = [pair[0], pair[1]].map(|point| (x + point.0, y + point.1));
                        let middle = (from.1 + to.1) / 2;
                        path += &match from.0 == to.0 {
                            true => format!("V{}", to.1),
                            false => format!("C{} {middle} {} {middle} {} {}", from.0, to.0, to.0, to.1),
                        };
                    }
                    let head = head.map(|point| format!("{} {}", x + point.0, y + point.1)).join(" ");
                    let (outline, fill) = (outline(*stroke), css(stroke.paint));
                    format!(r#"<path d="{path}" fill="none" {outline}/><path d="M{head}z" fill="{fill}"/>"#)
                }
                Shape::Dot(paint) => format!(r#"<circle cx="{x}" cy="{y}" r="{DOT}" fill="{}"/>"#, css(*paint)),
                Shape::Text(text, Font { size, is_bold, paint }, anchor) => format!(
                    r#"<text x="{x}" y="{}" font-size="{size}"{} fill="{}"{} pointer-events="none">{}</text>"#,
                    y + *size as i32 * 3 / 8,
                    if *is_bold { r#" font-weight="bold""# } else { "" },
                    css(*paint),
                    ["", r#" text-anchor="middle""#, r#" text-anchor="end""#][*anchor as usize],
                    markup(text)
                ),
            };
            svg.push('\n');
        }
        svg + "</svg>\n"
    }

    pub(crate) fn write(&self, format: PlotFormat, sink: &mut impl Write) -> io::Result<()> {
        /// Past this, it gets one pixel for each of the SVG and not four, to bound the memory.
        const MOST_PIXELS_TO_ZOOM: i64 = 8_000_000;
        if format == PlotFormat::Svg {
            return sink.write_all(self.svg(false).as_bytes());
        }
        let zoom = if i64::from(self.size.0) * i64::from(self.size.1) <= MOST_PIXELS_TO_ZOOM { 2 } else { 1 };
        let (width, height) = ((self.size.0 * zoom) as u32, (self.size.1 * zoom) as u32);
        let mut pixels = vec![0xff; width as usize * height as usize * 3];
        let area = BitMapBackend::with_buffer(&mut pixels, (width, height)).into_drawing_area();
        self.shapes.iter().try_for_each(|(at, shape)| draw(&area, zoom, *at, shape))?;
        drop(area);
        plot::write_png(&pixels, (width, height), sink)
    }
}

/// Its shaft, which ends where its head begins, and the corners of the head.
fn arrow(points: &[Point], stroke: Stroke) -> (Vec<Point>, [Point; 3]) {
    let (mut shaft, half) = (points.to_vec(), 3 + stroke.width as i32);
    let (x, y) = shaft.pop().expect("an arrow has points");
    shaft.push((x, y - 2 * half + 1));
    shaft.dedup();
    (shaft, [(x - half, y - 2 * half + 1), (x + half, y - 2 * half + 1), (x, y)])
}

fn draw(
    area: &DrawingArea<BitMapBackend, plotters::coord::Shift>,
    zoom: i32,
    at: Point,
    shape: &Shape,
) -> io::Result<()> {
    let pixel = |(x, y): (f64, f64)| {
        let [x, y] = [f64::from(at.0) + x, f64::from(at.1) + y].map(|it| (it * f64::from(zoom)).round() as i32);
        (x, y)
    };
    let exact = |(x, y): Point| (f64::from(x), f64::from(y));
    let line = |mut points: Vec<Point>, Stroke { paint, width, is_dashed }| {
        let style = paint.colour().stroke_width(width * zoom as u32);
        points.dedup();
        match is_dashed {
            true => area.draw(&DashedPathElement::new(points, DASH.0 * zoom, DASH.1 * zoom, style)),
            false => area.draw(&PathElement::new(points, style)),
        }
    };
    let fill = |points: Vec<Point>, paint: Paint| area.draw(&Polygon::new(points, paint.colour().filled()));
    let drawn = match shape {
        Shape::Box { size, fill: paint, stroke, .. } => {
            let border: Vec<Point> = rounded(exact(*size)).map(pixel).collect();
            fill(border.clone(), *paint).and_then(|()| line(border, *stroke))
        }
        Shape::Arrow(points, stroke) => {
            let (shaft, head) = arrow(points, *stroke);
            let shaft = shaft.windows(2).flat_map(|pair| curve(exact(pair[0]), exact(pair[1])));
            line(shaft.map(pixel).collect(), *stroke)
                .and_then(|()| fill(head.map(exact).map(pixel).into(), stroke.paint))
        }
        Shape::Dot(paint) => area.draw(&Circle::new(pixel((0.0, 0.0)), DOT * zoom, paint.colour().filled())),
        Shape::Text(text, Font { size, is_bold, paint }, anchor) => {
            let style = if *is_bold { FontStyle::Bold } else { FontStyle::Normal };
            let font = ("sans-serif", f64::from(*size) * f64::from(zoom) * LINE_PER_EM, style).into_font();
            let anchor = Pos::new([HPos::Left, HPos::Center, HPos::Right][*anchor as usize], VPos::Center);
            area.draw_text(&plain(text), &font.color(&paint.colour()).pos(anchor), pixel((0.0, 1.5)))
        }
    };
    drawn.map_err(io::Error::other)
}

/// The border of a box with round corners, from the middle of its top all the way round.
fn rounded((width, height): (f64, f64)) -> impl Iterator<Item = (f64, f64)> {
    let arc =
        [(1.0, 0.0), (0.5, 0.13), (0.13, 0.5), (0.0, 1.0)].map(|(x, y)| (x * f64::from(CORNER), y * f64::from(CORNER)));
    let left = arc.into_iter().chain(arc.into_iter().rev().map(move |(x, y)| (x, height - y)));
    let right = left.clone().rev().map(move |(x, y)| (width - x, y));
    [(width / 2.0, 0.0)].into_iter().chain(left).chain(right).chain([(width / 2.0, 0.0)])
}

/// The Bézier curve of the SVG, which leaves and arrives going down.
fn curve(from: (f64, f64), to: (f64, f64)) -> impl Iterator<Item = (f64, f64)> {
    let steps = if from.0 == to.0 { 1 } else { 14 };
    (0..=steps).map(move |step| {
        let t = f64::from(step) / f64::from(steps);
        let (across, down) = (t * t * (3.0 - 2.0 * t), 1.5 * t * (1.0 - t) + t * t * t);
        (from.0 + (to.0 - from.0) * across, from.1 + (to.1 - from.1) * down)
    })
}
