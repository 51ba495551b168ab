//! Plots. Each is described as marks on axes, and `draw` turns any such description into SVG or PNG.

mod axis;
pub(crate) mod bars;
mod buckets;
pub(crate) mod cores;
mod draw;
pub(crate) mod lines;
pub(crate) mod palette;
pub(crate) mod timeline;

pub(crate) use axis::{Axis, Unit};
pub(crate) use draw::{TEXT, text_width, write_png};
use plotters::style::RGBColor;

/// Every plot that a report can have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Subject {
    Timeline,
    CoresByPool,
    JobTimes,
    Causes,
    Locality,
    Sweep,
    CostAgainstTime,
}

impl Subject {
    pub(crate) const ALL: [Self; 7] = [
        Self::Timeline,
        Self::CoresByPool,
        Self::JobTimes,
        Self::Causes,
        Self::Locality,
        Self::Sweep,
        Self::CostAgainstTime,
    ];

    pub(crate) fn file_name(self, format: PlotFormat) -> String {
        let stem = match self {
            Self::Timeline => "timeline",
            Self::CoresByPool => "cores-by-pool",
            Self::JobTimes => "job-times",
            Self::Causes => "causes",
            Self::Locality => "locality",
            Self::Sweep => "sweep",
            Self::CostAgainstTime => "cost-time",
        };
        format!("{stem}.{}", if format == PlotFormat::Png { "png" } else { "svg" })
    }
}

/// The kind of picture that plots are saved as. The page always holds them as SVG.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum PlotFormat {
    /// Vector pictures.
    #[default]
    Svg,
    /// Bitmaps, 1,920 pixels wide.
    Png,
}

pub(crate) struct Plot {
    pub subject: Subject,
    pub title: String,
    /// How to read it.
    pub subtitle: String,
    pub legend: Vec<(String, Symbol, RGBColor)>,
    /// Panels fill rows of this many.
    pub columns: usize,
    pub panels: Vec<Panel>,
}

pub(crate) struct Panel {
    pub title: String,
    /// Of the area within the axes, in pixels.
    pub height: u32,
    pub x: Axis,
    pub y: Axis,
    /// Later ones cover earlier ones.
    pub marks: Vec<Mark>,
}

pub(crate) type Point = (f64, f64);

pub(crate) enum Mark {
    /// Between two corners. It stays a pixel wide, and a large one keeps a pixel clear of its neighbours.
    Bar(Point, Point, RGBColor),
    /// Between two corners, flush with its neighbours.
    Tile(Point, Point, RGBColor),
    Area(Vec<Point>, RGBColor),
    Line(Vec<Point>, RGBColor),
    Symbol(Point, Symbol, RGBColor),
    /// Beside the point, on the side with more room.
    Label(Point, String),
    /// Centred on the point.
    Caption(Point, String, RGBColor),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Symbol {
    Square,
    Dash,
    Dot,
    Ring,
    Cross,
    Triangle,
    Diamond,
}

fn has_room_to_the_right(x: f64, axis: &Axis) -> bool {
    x < axis.range.end * 0.7
}
