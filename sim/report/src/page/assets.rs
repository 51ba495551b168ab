//! The page's styles and script, joined from their files so that the build needs Rust alone.

const STYLES: &[&str] = &[
    include_str!("style/theme.css"),
    include_str!("style/page.css"),
    include_str!("style/tables.css"),
    include_str!("style/plots.css"),
    include_str!("style/timeline.css"),
    include_str!("style/details.css"),
    include_str!("style/offers.css"),
];

/// ES modules, each after those that it imports. Joined, they share one scope, so no two may declare the same name.
const MODULES: &[&str] = &[
    include_str!("script/dom.js"),
    include_str!("script/format.js"),
    include_str!("script/theme.js"),
    include_str!("script/data.js"),
    include_str!("script/selection.js"),
    include_str!("script/copy.js"),
    include_str!("script/numbers.js"),
    include_str!("script/tooltip.js"),
    include_str!("script/spots.js"),
    include_str!("script/scrolling.js"),
    include_str!("script/sections.js"),
    include_str!("script/sorting.js"),
    include_str!("script/grid.js"),
    include_str!("script/records.js"),
    include_str!("script/runs.js"),
    include_str!("script/focus.js"),
    include_str!("script/links.js"),
    include_str!("script/matching.js"),
    include_str!("script/search.js"),
    include_str!("script/trail.js"),
    include_str!("script/columns.js"),
    include_str!("script/listings.js"),
    include_str!("script/gains.js"),
    include_str!("script/timeline/pair.js"),
    include_str!("script/timeline/viewport.js"),
    include_str!("script/timeline/colouring.js"),
    include_str!("script/timeline/paint.js"),
    include_str!("script/timeline/chart.js"),
    include_str!("script/timeline/pointer.js"),
    include_str!("script/timeline/keys.js"),
    include_str!("script/timeline/timeline.js"),
    include_str!("script/details/causes.js"),
    include_str!("script/details/graph.js"),
    include_str!("script/details/spread.js"),
    include_str!("script/details/cards.js"),
    include_str!("script/details/details.js"),
    include_str!("script/offer-data.js"),
    include_str!("script/offer-words.js"),
    include_str!("script/offer-story.js"),
    include_str!("script/offer-round.js"),
    include_str!("script/offer-strip.js"),
    include_str!("script/offer-panel.js"),
];

pub(super) fn style() -> String {
    STYLES.concat()
}

/// An import must stand on one line.
pub(super) fn script() -> String {
    let lines = MODULES.iter().flat_map(|module| module.split_inclusive('\n'));
    lines.filter(|line| !line.starts_with("import ")).collect()
}
