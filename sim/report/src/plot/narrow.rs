//! A panel as it is drawn on a phone.

use super::{Mark, Panel, Point};
use crate::text::clipped;

const MOST_TICKS: usize = 5;
/// A longer one would spill out of the area that it names.
const LONGEST_CAPTION: usize = 5;
/// The share of a row that its name takes.
const NAME: f64 = 0.42;

/// With fewer ticks. The names of rows go above their bars, which then have the whole width.
pub(super) fn panel(wide: &Panel) -> Panel {
    let mut panel = wide.clone();
    let stride = panel.x.ticks.len().div_ceil(MOST_TICKS).max(1);
    panel.x.ticks = panel.x.ticks.into_iter().step_by(stride).collect();
    panel.marks.retain(|mark| !matches!(mark, Mark::Caption(_, text, _) if text.chars().count() > LONGEST_CAPTION));
    let has_named_rows = panel.y.title.is_empty() && panel.y.range.start > panel.y.range.end;
    if has_named_rows {
        let lower = |(_, y): &mut Point| *y = y.floor() + NAME + y.fract() * (1.0 - NAME);
        for mark in &mut panel.marks {
            match mark {
                Mark::Bar(from, to, _) | Mark::Tile(from, to, _) | Mark::Part(from, to, ..) => {
                    [from, to].into_iter().for_each(lower);
                }
                Mark::Area(points, _) | Mark::Line(points, _) => points.iter_mut().for_each(lower),
                Mark::Symbol(at, ..)
                | Mark::Label(at, _)
                | Mark::Text(at, _)
                | Mark::Caption(at, ..)
                | Mark::Spot(at, _) => lower(at),
            }
        }
        let left = panel.x.range.start;
        let names = panel.y.ticks.drain(..);
        panel.marks.extend(
            names.map(|(y, name)| Mark::Text((left, y.floor() + NAME * 0.7), format!("\u{a0}{}", clipped(&name, 50)))),
        );
        panel.height = panel.height * 8 / 5;
    }
    panel
}
