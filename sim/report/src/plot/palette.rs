//! Colours that stay apart under the common kinds of colour blindness: those of Okabe and Ito, and two of Paul Tol.

use plotters::style::RGBColor;
use stagesim_study::Cause;

pub(crate) const BLUE: RGBColor = RGBColor(0x00, 0x72, 0xb2);
pub(crate) const ORANGE: RGBColor = RGBColor(0xe6, 0x9f, 0x00);
pub(crate) const GREEN: RGBColor = RGBColor(0x00, 0x9e, 0x73);
pub(crate) const PINK: RGBColor = RGBColor(0xcc, 0x79, 0xa7);
pub(crate) const SKY: RGBColor = RGBColor(0x56, 0xb4, 0xe9);
pub(crate) const INDIGO: RGBColor = RGBColor(0x33, 0x22, 0x88);
pub(crate) const SAND: RGBColor = RGBColor(0xdd, 0xcc, 0x77);
/// Kept for what went wrong.
pub(crate) const VERMILION: RGBColor = RGBColor(0xd5, 0x5e, 0x00);

pub(crate) const INK: RGBColor = RGBColor(0x1f, 0x24, 0x2b);
pub(crate) const MUTED: RGBColor = RGBColor(0x5c, 0x66, 0x70);
pub(crate) const GREY: RGBColor = RGBColor(0xa6, 0xad, 0xb5);
pub(crate) const FAINT: RGBColor = RGBColor(0xe9, 0xec, 0xef);
pub(crate) const PAPER: RGBColor = RGBColor(0xff, 0xff, 0xff);

/// For pools, jobs and variants.
pub(crate) const SERIES: [RGBColor; 7] = [BLUE, ORANGE, GREEN, PINK, SKY, INDIGO, SAND];

pub(crate) fn series(index: usize) -> RGBColor {
    SERIES[index % SERIES.len()]
}

/// `share` of the way from `from` to `to`.
pub(crate) fn blend(from: RGBColor, to: RGBColor, share: f64) -> RGBColor {
    let mix = |from: u8, to: u8| (f64::from(from) * (1.0 - share) + f64::from(to) * share).round() as u8;
    RGBColor(mix(from.0, to.0), mix(from.1, to.1), mix(from.2, to.2))
}

/// Black or white, whichever reads better on `fill`. It is not the ink, which a dark page turns light.
pub(crate) fn text_on(RGBColor(red, green, blue): RGBColor) -> RGBColor {
    if 3 * u32::from(red) + 6 * u32::from(green) + u32::from(blue) > 1300 { RGBColor(0, 0, 0) } else { PAPER }
}

pub(crate) fn of_cause(cause: Cause) -> RGBColor {
    match cause {
        Cause::Running => BLUE,
        Cause::RemoteRead => PINK,
        Cause::OwnTasks => SKY,
        Cause::OtherJobs => ORANGE,
        Cause::LocalityWait => GREEN,
        Cause::NoExecutors => INDIGO,
        Cause::Retries => VERMILION,
        Cause::Driver => GREY,
    }
}

/// The name of a cause's colour in `page/style/theme.css`.
pub(crate) fn variable(colour: RGBColor) -> String {
    match SERIES.iter().position(|series| *series == colour) {
        Some(index) => format!("series-{index}"),
        None => if colour == VERMILION { "vermilion" } else { "edge" }.into(),
    }
}

pub(crate) fn css(RGBColor(red, green, blue): RGBColor) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}
