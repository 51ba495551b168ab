//! The page's styles and script, joined from their files so that the build needs Rust alone.

const STYLES: &[&str] = &[
    include_str!("style/theme.css"),
    include_str!("style/page.css"),
    include_str!("style/graph.css"),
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
    include_str!("first/tables.js"),
    include_str!("first/unpack.js"),
    include_str!("first/chart.js"),
    include_str!("first/timeline.js"),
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
