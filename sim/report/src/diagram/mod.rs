//! Diagrams of boxes and arrows. `layers` places a graph, and `render` turns shapes into SVG or PNG.

pub(crate) mod layers;
mod render;

pub(crate) use render::fitted;

/// In the pixels of the SVG.
pub(crate) type Point = (i32, i32);

#[derive(Default)]
pub(crate) struct Diagram {
    pub size: Point,
    /// What it shows, for a reader who cannot see it.
    pub description: String,
    /// Later ones cover earlier ones.
    pub shapes: Vec<(Point, Shape)>,
}

/// Its lengths count from the point that it is put at.
pub(crate) enum Shape {
    /// Down and to the right. `hint` is shown on hover.
    Box {
        size: Point,
        fill: Paint,
        stroke: Stroke,
        hint: String,
    },
    /// Downwards through the points, with a head at the last.
    Arrow(Vec<Point>, Stroke),
    Dot(Paint),
    /// Centred on the point's height.
    Text(String, Font, Anchor),
}

#[derive(Clone, Copy)]
pub(crate) struct Stroke {
    pub paint: Paint,
    pub width: u32,
    pub is_dashed: bool,
}

/// Each has a colour for files, and a variable that follows the page's theme.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Paint {
    Paper,
    Tint,
    Edge,
    Muted,
    Ink,
    Blue,
    BlueTint,
    Green,
    Orange,
}

#[derive(Clone, Copy)]
pub(crate) struct Font {
    pub size: u32,
    pub is_bold: bool,
    pub paint: Paint,
}

#[derive(Clone, Copy)]
pub(crate) enum Anchor {
    Start,
    Middle,
    End,
}

impl Diagram {
    pub(crate) fn put(&mut self, at: Point, shape: Shape) {
        self.shapes.push((at, shape));
    }

    /// Puts in another, and grows to hold it.
    pub(crate) fn place(&mut self, (x, y): Point, part: Self) {
        self.size = (self.size.0.max(x + part.size.0), self.size.1.max(y + part.size.1));
        self.shapes.extend(part.shapes.into_iter().map(|(at, shape)| ((x + at.0, y + at.1), shape)));
    }
}
