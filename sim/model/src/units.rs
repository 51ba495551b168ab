//! Numbers, durations and sizes as people write them.

use crate::{Ms, Problem, limits};

pub const MILLISECOND: f64 = 1.0;
const SECOND: f64 = 1e3;
const MINUTE: f64 = 60e3;
const HOUR: f64 = 3600e3;
const DAY: f64 = 86400e3;

/// A finite decimal number. `1_000` is a thousand; `1,000` is refused, because a comma can also be a decimal point.
pub fn number(text: &str) -> Result<f64, Problem> {
    let text = text.trim();
    if text.contains(',') && text.chars().all(|c| c.is_ascii_digit() || ",.-+ ".contains(c)) {
        return Err(Problem::new(
            format!("`{text}` is ambiguous: a comma can separate thousands or decimals"),
            "write the number without a comma, such as 1500 or 1.5",
        ));
    }
    let is_span = |(from, to): (&str, &str)| [from, to].iter().all(|end| end.parse::<u32>().is_ok());
    let fix = match text.split_once("..").or(text.split_once('-')).is_some_and(is_span) {
        true => "give one number here; only --vary takes a range, written as 1..8",
        false => "write one such as 4 or 0.75",
    };
    text.replace('_', "")
        .parse()
        .ok()
        .filter(|value: &f64| value.is_finite())
        .ok_or_else(|| Problem::new(format!("`{text}` is not a number"), fix))
}

/// A number in `least..=most`.
pub fn number_in(text: &str, least: f64, most: f64) -> Result<f64, Problem> {
    let value = number(text)?;
    if (least..=most).contains(&value) {
        return Ok(value);
    }
    let range = if most < f64::MAX { format!("from {least} to {most}") } else { format!("of at least {least}") };
    Err(Problem::new(format!("`{}` is out of range", text.trim()), format!("use a number {range}")))
}

/// A whole number in `least..=most`.
pub fn whole(text: &str, least: u32, most: u32) -> Result<u32, Problem> {
    let value = number(text)?;
    let cause = if value.fract() != 0.0 {
        "is not a whole number"
    } else if value < f64::from(least) {
        "is too small"
    } else if value > f64::from(most) {
        "is past the limit"
    } else {
        return Ok(value as u32);
    };
    Err(Problem::new(format!("`{}` {cause}", text.trim()), format!("use a whole number from {least} to {most}")))
}

/// `true` or `false`, in any case.
pub fn boolean(text: &str) -> Result<bool, Problem> {
    let text = text.trim();
    text.to_ascii_lowercase()
        .parse()
        .map_err(|_| Problem::new(format!("`{text}` is not a boolean"), "write true or false"))
}

/// A duration such as `500ms`, `2 s` or `1.5min` in milliseconds, unrounded and unbounded.
/// A bare number counts in `bare_unit`.
pub fn exact_duration(text: &str, bare_unit: f64) -> Result<f64, Problem> {
    const FIX: &str = "write a duration such as 500ms, 2s, 1.5min, 1h or 7d";
    let (amount, unit) = amount_and_unit(text, FIX)?;
    let scale = match unit.as_str() {
        "" => bare_unit,
        "us" | "µs" => 1e-3,
        "ms" | "msec" | "millis" | "millisecond" | "milliseconds" => MILLISECOND,
        "s" | "sec" | "secs" | "second" | "seconds" => SECOND,
        "m" | "min" | "mins" | "minute" | "minutes" => MINUTE,
        "h" | "hr" | "hour" | "hours" => HOUR,
        "d" | "day" | "days" => DAY,
        _ => return Err(Problem::new(format!("`{unit}` in `{}` is no unit of time", text.trim()), FIX)),
    };
    Ok(amount * scale)
}

/// A duration to the nearest millisecond, within [`limits::TIME`]. A bare number is milliseconds.
pub fn duration(text: &str) -> Result<Ms, Problem> {
    let ms = exact_duration(text, MILLISECOND)?.round();
    if ms > limits::TIME as f64 {
        let cause = format!("`{}` is past the limit on simulated time", text.trim());
        return Err(Problem::new(cause, format!("use at most {} ms", limits::TIME)));
    }
    Ok(ms as Ms)
}

/// A size such as `128MB` or `1.5 GiB`. As in Spark, every step is 1024, and a bare number is bytes.
pub fn bytes(text: &str) -> Result<u64, Problem> {
    const FIX: &str = "write a size such as 512KB, 128MB or 1.5GB";
    let (amount, unit) = amount_and_unit(text, FIX)?;
    let prefix = unit.strip_suffix("ib").or(unit.strip_suffix('b')).unwrap_or(&unit);
    let Some(steps) = ["", "k", "m", "g", "t", "p"].iter().position(|known| *known == prefix) else {
        return Err(Problem::new(format!("`{unit}` in `{}` is no unit of size", text.trim()), FIX));
    };
    Ok((amount * (1u64 << (10 * steps)) as f64).round() as u64)
}

/// As [`bytes`], and also as Kubernetes writes a size: `64Gi`.
pub fn cluster_bytes(text: &str) -> Result<u64, Problem> {
    bytes(text.trim().strip_suffix('i').unwrap_or(text))
}

fn amount_and_unit(text: &str, fix: &str) -> Result<(f64, String), Problem> {
    let text = text.trim();
    let amount = text.trim_end_matches(char::is_alphabetic);
    let unit = text[amount.len()..].to_lowercase();
    match number(amount) {
        Ok(value) if value < 0.0 => Err(Problem::new(format!("`{text}` is negative"), fix)),
        Ok(value) => Ok((value, unit)),
        Err(ambiguous) if amount.contains(',') => Err(ambiguous),
        Err(_) => Err(Problem::new(format!("`{text}` is not a number with a unit"), fix)),
    }
}

/// A duration for people: `250 ms`, `12.3 s`, `4 min 10 s`, `2 h 5 min`, `3 d 4 h`.
pub fn show_duration(ms: Ms) -> String {
    let pair = |small_ms: Ms, per_large: Ms, large: &str, small: &str| {
        let count = ms.saturating_add(small_ms / 2) / small_ms;
        match (count / per_large, count % per_large) {
            (whole, 0) => format!("{whole} {large}"),
            (whole, rest) => format!("{whole} {large} {rest} {small}"),
        }
    };
    match ms {
        0..1_000 => format!("{ms} ms"),
        1_000..120_000 => {
            let tenths = (ms + 50) / 100;
            if tenths.is_multiple_of(10) {
                format!("{} s", tenths / 10)
            } else {
                format!("{}.{} s", tenths / 10, tenths % 10)
            }
        }
        120_000..3_600_000 => pair(1_000, 60, "min", "s"),
        3_600_000..172_800_000 => pair(60_000, 60, "h", "min"),
        _ => pair(3_600_000, 24, "d", "h"),
    }
}

/// A duration in the largest unit that Spark reads and that keeps it exact: `3s`, `1500ms`.
pub fn spark_duration(ms: Ms) -> String {
    if ms.is_multiple_of(1000) { format!("{}s", ms / 1000) } else { format!("{ms}ms") }
}

/// A size in the largest unit that Spark reads and that keeps it exact: `4g`, `600m`.
pub fn spark_size(bytes: u64) -> String {
    let steps = (bytes.trailing_zeros() / 10).min(3);
    format!("{}{}", bytes >> (10 * steps), ["b", "k", "m", "g"][steps as usize])
}

/// A size for people: `640 KB`, `1.5 GB`.
pub fn show_size(bytes: u64) -> String {
    let steps = (bytes.max(1).ilog2() / 10).min(4);
    let amount = bytes as f64 / (1u64 << (10 * steps)) as f64;
    let rounded = if amount < 10.0 { (amount * 10.0).round() / 10.0 } else { amount.round() };
    format!("{rounded} {}", ["bytes", "KB", "MB", "GB", "TB"][steps as usize])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_take_units_spaces_and_fractions() {
        for (text, ms) in [("250", 250), ("2 s", 2000), ("1.5min", 90_000), ("1H", 3_600_000), ("1e3ms", 1000)] {
            assert_eq!(duration(text), Ok(ms), "{text}");
        }
        assert_eq!(exact_duration("60", SECOND), Ok(60_000.0));
    }

    #[test]
    fn bad_durations_name_their_cause() {
        for (text, cause) in [
            ("1,500", "ambiguous"),
            ("1,5s", "ambiguous"),
            ("-1s", "negative"),
            ("3 weeks", "no unit"),
            ("soon", "not a number"),
            ("1e30", "limit"),
        ] {
            assert!(duration(text).unwrap_err().cause.contains(cause), "{text}");
        }
    }

    #[test]
    fn sizes_step_by_1024() {
        assert_eq!(bytes("128MB"), Ok(128 << 20));
        assert_eq!(bytes("1.5 GiB"), Ok(3 << 29));
        assert_eq!(bytes("10"), Ok(10));
    }

    #[test]
    fn durations_are_shown_to_about_three_digits() {
        let shown = [999, 1000, 12_340, 250_400, 7_500_000, 273_600_000].map(show_duration);
        assert_eq!(shown, ["999 ms", "1 s", "12.3 s", "4 min 10 s", "2 h 5 min", "3 d 4 h"]);
    }
}
