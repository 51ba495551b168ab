//! Plots. Each is described as marks on axes, and `draw` turns any such description into SVG or PNG.

mod axis;
pub(crate) mod bars;
mod buckets;
pub(crate) mod cluster;
pub(crate) mod cores;
mod draw;
mod layout;
pub(crate) mod lines;
mod narrow;
pub(crate) mod palette;
pub(crate) mod timeline;

pub(crate) use axis::{Axis, Unit};
pub(crate) use draw::{symbol_svg, write_png};
pub(crate) use layout::{TEXT, Width, text_width};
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
    Applications,
    CoresByApplication,
    CoresByQueue,
}

impl Subject {
    pub(crate) const ALL: [Self; 10] = [
        Self::Timeline,
        Self::CoresByPool,
        Self::JobTimes,
        Self::Causes,
        Self::Locality,
        Self::Sweep,
        Self::CostAgainstTime,
        Self::Applications,
        Self::CoresByApplication,
        Self::CoresByQueue,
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
            Self::Applications => "applications",
            Self::CoresByApplication => "cores-by-application",
            Self::CoresByQueue => "cores-by-queue",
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

#[derive(Clone)]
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

#[derive(Clone)]
pub(crate) enum Mark {
    /// Between two corners. It stays a pixel wide, and a large one keeps a pixel clear of its neighbours.
    Bar(Point, Point, RGBColor),
    /// Between two corners, flush with its neighbours.
    Tile(Point, Point, RGBColor),
    Area(Vec<Point>, RGBColor),
    Line(Vec<Point>, RGBColor),
    Symbol(Point, Symbol, RGBColor),
    /// A tile that is named, so that its colour is not all that tells it. It shows the first of the texts that fits,
    /// and in the page the very first under the pointer.
    Part(Point, Point, RGBColor, Vec<String>),
    /// Beside the point, unless an earlier label is in the way.
    Label(Point, String),
    /// From the point to the right.
    Text(Point, String),
    /// Centred on the point.
    Caption(Point, String, RGBColor),
    /// Draws nothing. The page tells these words of the point, under the pointer or the keyboard's focus.
    Spot(Point, String),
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
    Box,
    Peak,
    Wedge,
}

impl Symbol {
    /// What tells the lines of a plot apart, besides their colours.
    pub(crate) fn of_series(index: usize) -> Self {
        use Symbol::{Box, Cross, Diamond, Dot, Peak, Triangle, Wedge};
        [Dot, Box, Peak, Diamond, Cross, Wedge, Triangle][index % palette::SERIES.len()]
    }
}
