//! An axis with its ticks chosen here, so that they are few, round, and free of the system's maths library.

use std::ops::Range;

use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};
use stagesim_model::Ms;
use stagesim_model::units::show_duration;

use crate::text;

#[derive(Clone)]
pub(crate) struct Axis {
    pub title: String,
    /// From left to right, or from the bottom up. It may run backwards.
    pub range: Range<f64>,
    pub ticks: Vec<(f64, String)>,
    pub has_grid: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Unit {
    /// Values are milliseconds, and ticks are in a unit that suits the range.
    Time,
    /// Values are fractions.
    Percent,
    Whole,
    Plain,
}

impl Axis {
    /// From zero to exactly `most`, with at most `ticks` steps.
    pub(crate) fn exact(title: &str, unit: Unit, most: f64, ticks: u32) -> Self {
        const TIME_UNITS: [(f64, f64, &str); 4] =
            [(345_600e3, 86_400e3, "days"), (14_400e3, 3_600e3, "h"), (600e3, 60e3, "min"), (2e3, 1e3, "s")];
        let most = if most > 0.0 { most } else { 1.0 };
        let (scale, title) = match unit {
            Unit::Time => {
                let found = TIME_UNITS.into_iter().find(|(from, ..)| most >= *from);
                let (_, scale, name) = found.unwrap_or((0.0, 1.0, "ms"));
                (scale, format!("{title} ({name})"))
            }
            Unit::Percent => (0.01, format!("{title} (%)")),
            Unit::Whole | Unit::Plain => (1.0, title.into()),
        };
        let least_step = if unit == Unit::Whole { 1.0 } else { 1e-9 };
        let (step, decimals) = round_step((most / scale / f64::from(ticks)).max(least_step));
        let values = (0..).map(|index| f64::from(index) * step).take_while(|value| value * scale <= most * 1.000_001);
        let label =
            |value: f64| if decimals == 0 { text::thousands(value as u64) } else { format!("{value:.decimals$}") };
        Self { title, range: 0.0..most, ticks: values.map(|v| (v * scale, label(v))).collect(), has_grid: true }
    }

    /// From zero to a little past `most`.
    pub(crate) fn reaching(title: &str, unit: Unit, most: f64, ticks: u32) -> Self {
        Self::exact(title, unit, most * 1.06, ticks)
    }

    /// For times that span several powers of ten. A time stands at [`Axis::log`] of itself.
    pub(crate) fn of_log_times(title: &str, least: Ms, most: Ms, ticks: usize) -> Self {
        const ROUND: [Ms; 10] = [1, 10, 100, 1_000, 10_000, 60_000, 600_000, 3_600_000, 36_000_000, 864_000_000];
        let first = ROUND.into_iter().rfind(|round| *round <= least).unwrap_or(1);
        let round = Vec::from_iter(ROUND.into_iter().filter(|round| (first..=most).contains(round)));
        let shown = round.iter().step_by(round.len().div_ceil(ticks).max(1));
        let label = |ms: Ms| if ms == 60_000 { "1 min".into() } else { show_duration(ms) };
        let ticks = shown.map(|ms| (Self::log(*ms), label(*ms))).collect();
        Self {
            title: format!("{title} (log scale)"),
            range: Self::log(first)..Self::log(most) + 0.15,
            ticks,
            has_grid: true,
        }
    }

    pub(crate) fn log(time: Ms) -> f64 {
        libm::log10(time.max(1) as f64)
    }

    /// Name `i` stands at `i + 0.5`. Of more than `most` names, every second or third and so on is shown.
    pub(crate) fn named(title: &str, names: Vec<String>, most: usize) -> Self {
        let (count, stride) = (names.len().max(1), names.len().div_ceil(most).max(1));
        let ticks = names.into_iter().enumerate().step_by(stride).map(|(index, name)| (index as f64 + 0.5, name));
        Self { title: title.into(), range: 0.0..count as f64, ticks: ticks.collect(), has_grid: false }
    }

    /// Rows count from the top.
    pub(crate) fn downwards(self) -> Self {
        Self { range: self.range.end..self.range.start, ..self }
    }
}

/// The least of 1, 2 or 5 times a power of ten that reaches `least`, and the decimals that it takes to write.
fn round_step(least: f64) -> (f64, usize) {
    let (mut power, mut exponent) = (1.0, 0i32);
    while power > least {
        (power, exponent) = (power / 10.0, exponent - 1);
    }
    while power * 5.0 < least {
        (power, exponent) = (power * 10.0, exponent + 1);
    }
    let step = [1.0, 2.0].into_iter().find(|factor| power * factor >= least).unwrap_or(5.0) * power;
    (step, (-exponent).max(0) as usize)
}

impl Ranged for Axis {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, (from, to): (i32, i32)) -> i32 {
        let share = (value - self.range.start) / (self.range.end - self.range.start);
        from + (share * f64::from(to - from)).round() as i32
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        if hint.weight().allow_light_points() { Vec::new() } else { self.ticks.iter().map(|tick| tick.0).collect() }
    }

    fn range(&self) -> Range<f64> {
        self.range.clone()
    }
}

impl ValueFormatter<f64> for Axis {
    fn format_ext(&self, value: &f64) -> String {
        self.ticks.iter().find(|tick| tick.0 == *value).map(|tick| text::plain(&tick.1).into()).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(axis: &Axis) -> Vec<&str> {
        axis.ticks.iter().map(|tick| tick.1.as_str()).collect()
    }

    #[test]
    fn time_is_ticked_in_a_unit_that_suits_it() {
        let axis = Axis::exact("Time", Unit::Time, 1_500_000.0, 5);
        assert_eq!((axis.title.as_str(), labels(&axis)), ("Time (min)", vec!["0", "5", "10", "15", "20", "25"]));
    }

    #[test]
    fn a_log_axis_starts_at_the_round_time_below_the_least() {
        assert_eq!(labels(&Axis::of_log_times("", 250, 700_000, 6)), ["100 ms", "1 s", "10 s", "1 min", "10 min"]);
    }

    #[test]
    fn small_steps_get_decimals_unless_the_unit_is_whole() {
        assert_eq!(labels(&Axis::exact("", Unit::Plain, 0.05, 3)), ["0.00", "0.02", "0.04"]);
        assert_eq!(labels(&Axis::exact("", Unit::Whole, 2.0, 8)), ["0", "1", "2"]);
    }
}
