//! A plot within the page. Its heading and legend are text, which wraps, and its panels are drawn wide and narrow.

use crate::plot::{Plot, Width, symbol_svg};
use crate::text::markup;

pub(super) fn html(plot: &Plot) -> String {
    let (title, subtitle) = (markup(&plot.title), markup(&plot.subtitle));
    let legend = plot.legend.iter().map(|(name, symbol, colour)| {
        format!("<span><i aria-hidden=\"true\">{}</i>{}</span>", symbol_svg(*symbol, *colour).trim(), markup(name))
    });
    let drawings = [("wide", Width::Wide), ("narrow", Width::Narrow)].map(|(class, width)| {
        let (svg, spots) = plot.bare_svg(width);
        let spots = spots.iter().map(|spot| {
            let ((left, top), (right, bottom), words) = (spot.from, spot.to, markup(&spot.words));
            let focus = if spot.is_point { " tabindex=\"0\" rx=\"10\"" } else { "" };
            let place = format!("x=\"{left}\" y=\"{top}\" width=\"{}\" height=\"{}\"", right - left, bottom - top);
            format!("<rect class=\"spot\" {place}{focus} role=\"img\" aria-label=\"{words}\"/>\n")
        });
        let svg = svg.trim_end().strip_suffix("</svg>").unwrap_or(&svg);
        format!("<div class=\"{class}\">{svg}{}</svg></div>\n", String::from_iter(spots))
    });
    format!(
        "<figure>\n<figcaption><b>{title}</b> {subtitle}</figcaption>\n<div class=\"legend\">{}</div>\n{}</figure>",
        String::from_iter(legend),
        drawings.concat()
    )
}
