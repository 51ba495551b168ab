//! Small parts of sentences.

use stagesim_model::text::{capitalised, counted};
use stagesim_model::units::show_duration;
use stagesim_model::{Metric, Ms};

use crate::{Estimate, Figures, rounded};

/// An answer, and what else its reader should know.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Verdict {
    pub headline: String,
    pub details: Vec<String>,
}

/// The size of a fraction: `37%`, `1.5%`, `0.03%`.
pub(crate) fn percent(fraction: f64) -> String {
    let percent = fraction.abs() * 100.0;
    let scale = match percent {
        ..0.095 => 100.0,
        ..2.95 | 99.5..100.0 => 10.0,
        _ => 1.0,
    };
    format!("{}%", (percent * scale).round() / scale)
}

/// `a`, `a and b`, `a, b and c`.
pub(crate) fn list(items: impl IntoIterator<Item = impl Into<String>>) -> String {
    let items: Vec<String> = items.into_iter().map(Into::into).collect();
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

/// A list that ends in `and 5 more` if it is long.
pub fn some_of(items: impl IntoIterator<Item = impl Into<String>>) -> String {
    const NAMED: usize = 3;
    let mut items = items.into_iter().map(Into::into);
    let mut named: Vec<String> = items.by_ref().take(NAMED + 1).collect();
    if let rest @ 1.. = items.count() {
        named[NAMED] = format!("{} more", rest + 1);
    }
    list(named)
}

/// A name of several words is quoted, so that they are not taken for the sentence's.
pub(crate) fn quoted(name: &str) -> String {
    if name.contains(' ') { format!("\"{name}\"") } else { name.into() }
}

/// At most `most` characters of other people's text.
pub(crate) fn clipped(text: &str, most: usize) -> String {
    text.char_indices().nth(most).map_or_else(|| text.into(), |(end, _)| format!("{}…", &text[..end]))
}

/// `±1.5%`, unless it is too small to show.
pub(crate) fn margin(change: Estimate) -> Option<String> {
    change.margin.filter(|margin| *margin >= 5e-5).map(|margin| format!("±{}", percent(margin)))
}

/// The text with a capital and a full stop.
pub(crate) fn sentence(text: &str) -> String {
    capitalised(text) + "."
}

/// Two values, in full where rounding would make them look the same.
pub(crate) fn pair(metric: Metric, first: f64, second: f64) -> (String, String) {
    let shown = (metric.show(first), metric.show(second));
    if shown.0 != shown.1 || first == second {
        return shown;
    }
    let exact = |value: f64| match metric.is_duration() {
        true if first.min(second) >= 1e5 && (first - second).abs() >= 1e3 => {
            counted((value / 1e3).round() as u64, "second")
        }
        true => format!("{} ms", (value * 10.0).round() / 10.0),
        false => rounded(value).to_string(),
    };
    (exact(first), exact(second))
}

/// "about 14 min (+20%), likely 12 min to 17 min", where `aside` is what follows the first figure.
pub fn about(time: Ms, aside: &str, [low, high]: [Ms; 2]) -> String {
    // Digits finer than a tenth of the range would only look exact.
    const STEPS: [Ms; 7] = [3_600_000, 600_000, 60_000, 10_000, 1_000, 100, 1];
    let step = STEPS.into_iter().find(|step| *step <= (high - low) / 4 && *step <= low / 10).unwrap_or(1);
    let [time, low, high] = [time, low, high].map(|time| show_duration(time.saturating_add(step / 2) / step * step));
    format!("about {time}{aside}, likely {low} to {high}")
}

pub(crate) fn run_headline(figures: &Figures) -> String {
    let shown = |metric: Metric| metric.show(figures.value(metric).unwrap_or(0.0));
    let (jobs, tasks, time) =
        (counted(figures.jobs, "job"), counted(figures.work.attempts, "task"), show_duration(figures.makespan));
    let mut text = format!("{jobs} ran {tasks} in {time}, keeping {} of the cores busy.", shown(Metric::Utilization));
    let number = |metric| figures.value(metric).unwrap_or(0.0) as u64;
    if let failed @ 1.. = number(Metric::FailedJobs) {
        text += &format!(" {} failed.", counted(failed, "job"));
    }
    if figures.deadlines > 0 {
        let missed = number(Metric::MissedDeadlines);
        let verb = if missed == 1 { "was" } else { "were" };
        text += &format!(" {missed} of {} {verb} missed.", counted(figures.deadlines, "deadline"));
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_shows_no_more_digits_than_it_knows() {
        assert_eq!(about(851_234, "", [733_000, 1_012_000]), "about 14 min, likely 12 min to 17 min");
        assert_eq!(about(53_730, " (+96%)", [48_900, 59_100]), "about 54 s (+96%), likely 49 s to 59 s");
    }

    #[test]
    fn numbers_and_lists_read_as_prose() {
        assert_eq!([-0.371, 0.0149, 0.0003, 0.997].map(percent), ["37%", "1.5%", "0.03%", "99.7%"]);
        assert_eq!(some_of(["a", "b", "c", "d"]), "a, b, c and d");
        assert_eq!(some_of(["a", "b", "c", "d", "e"]), "a, b, c and 2 more");
        assert_eq!(pair(Metric::Makespan, 10_010.0, 10_000.0), ("10010 ms".into(), "10000 ms".into()));
        assert_eq!(pair(Metric::Makespan, 3_926_568.0, 3_905_129.0), ("3,927 seconds".into(), "3,905 seconds".into()));
    }
}
