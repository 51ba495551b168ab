//! Instants on a shared cluster, as people write them: counted from time zero, or by the clock.

use std::fmt;

use stagesim_model::units::{self, show_duration, spark_duration};
use stagesim_model::{Ms, Problem};

pub const DAY: Ms = 86_400_000;
const MINUTE: Ms = 60_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    /// Since time zero: `90000`, `15min`.
    Elapsed(Ms),
    /// Since midnight: `06:00`.
    Clock(Ms),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Deadline {
    /// Since time zero.
    At(Ms),
    /// Since the application's submission.
    Within(Ms),
}

impl Moment {
    pub fn parse(text: &str) -> Result<Self, Problem> {
        if text.contains(':') { time_of_day(text).map(Self::Clock) } else { units::duration(text).map(Self::Elapsed) }
    }

    /// Since time zero, at which the time of day is `clock`. A time of day is its first from `earliest` on.
    pub fn instant(self, clock: Option<Ms>, earliest: Ms) -> Result<Ms, Problem> {
        match (self, clock) {
            (Self::Elapsed(instant), _) => Ok(instant),
            (Self::Clock(time), Some(clock)) => Ok(earliest + (time + DAY - (clock + earliest) % DAY) % DAY),
            (Self::Clock(_), None) => Err(Problem::new(
                format!("`{self}` is a time of day, and nothing says what time it is at the start"),
                "give the start as a time of day too (--starts 22:00), or write the time since the start, such as 8h",
            )),
        }
    }
}

/// As it is read.
impl fmt::Display for Moment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Elapsed(0) => f.write_str("0"),
            Self::Elapsed(ms) if ms.is_multiple_of(60 * MINUTE) => write!(f, "{}h", ms / (60 * MINUTE)),
            Self::Elapsed(ms) if ms.is_multiple_of(MINUTE) => write!(f, "{}min", ms / MINUTE),
            Self::Elapsed(ms) => f.write_str(&spark_duration(ms)),
            Self::Clock(time) => f.write_str(&clock_face(time, !time.is_multiple_of(MINUTE))),
        }
    }
}

impl Deadline {
    /// Reads `8h` since time zero, `+20min` since submission, or `06:00`, the first such time after `at`.
    pub fn parse(text: &str, clock: Option<Ms>, at: Ms) -> Result<Self, Problem> {
        match text.trim().strip_prefix('+') {
            Some(span) => units::duration(span).map(Self::Within),
            None => Moment::parse(text)?.instant(clock, at + 1).map(Self::At),
        }
    }

    /// The instant by which an application that is submitted at `submit` must have ended.
    pub fn due(self, submit: Ms) -> Ms {
        match self {
            Self::At(instant) => instant,
            Self::Within(span) => submit.saturating_add(span),
        }
    }
}

/// Reads `90000`, `15min` or `06:00`, as the time since time zero.
pub fn instant(text: &str, clock: Option<Ms>) -> Result<Ms, Problem> {
    Moment::parse(text)?.instant(clock, 0)
}

/// Reads `06:00` or `22:15:30`, as the time since midnight.
pub fn time_of_day(text: &str) -> Result<Ms, Problem> {
    let part = |(digits, limit): (&str, Ms)| {
        let is_plain = (1..=2).contains(&digits.len()) && digits.bytes().all(|byte| byte.is_ascii_digit());
        digits.parse().ok().filter(|value| is_plain && *value < limit)
    };
    let parts: Vec<&str> = text.trim().split(':').collect();
    match parts.iter().copied().zip([24, 60, 60]).map(part).collect::<Option<Vec<Ms>>>().as_deref() {
        Some([hours, minutes]) => Ok((hours * 60 + minutes) * MINUTE),
        Some([hours, minutes, seconds]) if parts.len() == 3 => Ok((hours * 60 + minutes) * MINUTE + seconds * 1000),
        _ => Err(Problem::new(
            format!("`{}` is no time of day", text.trim()),
            "write one from 00:00 to 23:59, such as 06:00 or 22:15:30",
        )),
    }
}

/// The one of these times of day that follows the longest pause, so that 23:00 comes before 01:00.
pub fn first_of_the_night(times: impl IntoIterator<Item = Ms>) -> Option<Ms> {
    let mut times: Vec<Ms> = times.into_iter().collect();
    times.sort_unstable();
    let before = times.last().copied().into_iter().chain(times.iter().map(|time| time + DAY));
    times
        .iter()
        .zip(before)
        .min_by_key(|(time, before)| std::cmp::Reverse(**time + DAY - before))
        .map(|(time, _)| *time)
}

/// An instant for people: `05:42` by the clock, `05:42 (day 2)` once that could be mistaken, and else `7 h 42 min`.
pub fn show(instant: Ms, clock: Option<Ms>) -> String {
    /// Before it, a minute is too coarse to tell two applications apart.
    const SECONDS_MATTER: Ms = 10 * MINUTE;
    let Some(clock) = clock else { return show_duration(instant) };
    let step = if instant < SECONDS_MATTER { 1000 } else { MINUTE };
    let time = (clock + instant + step / 2) / step * step;
    let day = if instant < DAY { String::new() } else { format!(" (day {})", time / DAY + 1) };
    clock_face(time % DAY, !time.is_multiple_of(MINUTE)) + &day
}

fn clock_face(time: Ms, with_seconds: bool) -> String {
    let seconds = if with_seconds { format!(":{:02}", time / 1000 % 60) } else { String::new() };
    format!("{:02}:{:02}{seconds}", time / MINUTE / 60, time / MINUTE % 60)
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOUR: Ms = 60 * MINUTE;

    #[test]
    fn a_time_of_day_is_its_next_one() {
        let read = |text| instant(text, Some(22 * HOUR)).unwrap();
        assert_eq!(["22:00", "06:00", "21:59:59", "1500", "2h"].map(read), [0, 8 * HOUR, DAY - 1000, 1500, 2 * HOUR]);
        assert!(instant("06:00", None).unwrap_err().cause.contains("nothing says what time it is"));
        for text in ["24:00", "6:60", "6:", "1:2:3:4", "+6:00", "6:00pm"] {
            assert!(time_of_day(text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_deadline_by_the_clock_follows_the_submission() {
        let read = |text, at| Deadline::parse(text, Some(22 * HOUR), at).unwrap().due(at);
        assert_eq!([read("06:00", 0), read("06:00", DAY), read("22:00", 0)], [8 * HOUR, DAY + 8 * HOUR, DAY]);
        assert_eq!([read("+1h", HOUR), read("1h", HOUR)], [2 * HOUR, HOUR]);
    }

    #[test]
    fn a_night_starts_after_the_longest_pause() {
        assert_eq!(first_of_the_night([HOUR, 23 * HOUR, 22 * HOUR]), Some(22 * HOUR));
        assert_eq!(first_of_the_night([14 * HOUR, 9 * HOUR, 9 * HOUR]), Some(9 * HOUR));
    }

    #[test]
    fn instants_are_shown_by_the_clock_if_there_is_one() {
        let shown = [0, 75_000, 7 * HOUR + 29_000, DAY + 3 * HOUR].map(|instant| show(instant, Some(22 * HOUR)));
        assert_eq!(shown, ["22:00", "22:01:15", "05:00", "01:00 (day 3)"]);
        assert_eq!(show(75_000, None), "75 s");
    }
}
