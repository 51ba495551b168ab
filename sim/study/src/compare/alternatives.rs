//! Lists and ranges of values for one key, as `--vary` writes them.

use stagesim_model::{Change, Key, Problem, units};

/// The most values of one key.
const MOST: usize = 100_000;
const FORMS: &str = "write a range such as 1..8, 2..32:2, 0s..10s:500ms, 1..64:x2 or 2g..8g:x2";
/// The keys whose values are sizes, so that `m` is megabytes and not minutes.
const SIZES: [Key; 3] = [Key::ExecutorMemory, Key::AdvisorySize, Key::MaxPartitionBytes];

/// Reads values and ranges between commas. A range `A..B` includes both ends; `:STEP` adds and `:xFACTOR` multiplies.
pub fn alternatives(key: &str, text: &str) -> Result<Vec<Change>, Problem> {
    let parse = |value: &String| Change::parse(key, value).map_err(|problem| problem.about(key.trim()));
    listed_values(key, text)?.iter().map(parse).collect()
}

/// The same as text, each value once.
pub fn listed_values(key: &str, text: &str) -> Result<Vec<String>, Problem> {
    let is_size = Key::named(key.trim()).is_some_and(|key| SIZES.contains(&key)) || key.trim().ends_with("memory");
    let read = || {
        let mut values = Vec::new();
        for item in text.split(',').map(str::trim) {
            match item.split_once("..") {
                Some((first, rest)) => values.extend(range(item, first, rest.trim_start_matches('='), is_size)?),
                None if item.is_empty() => {
                    return Err(Problem::new("a value is missing", "write a list such as A,B,C"));
                }
                None => values.push(item.to_owned()),
            }
            if values.len() > MOST {
                return Err(Problem::new(format!("the list is past the limit of {MOST} values"), "take a larger step"));
            }
        }
        check_commas(text)?;
        let mut seen = std::collections::BTreeSet::new();
        Ok(values.into_iter().filter(|value| seen.insert(value.to_lowercase())).collect())
    };
    read().map_err(|problem: Problem| problem.about(key.trim()))
}

/// A comma separates values here, but in `1,5s` and `1,000` it was probably meant as part of a number.
fn check_commas(text: &str) -> Result<(), Problem> {
    let items: Vec<&str> = text.split(',').collect();
    let is_whole = |item: &str| !item.is_empty() && item.bytes().all(|byte| byte.is_ascii_digit());
    let is_doubtful = |pair: &&[&str]| {
        let has_unit = units::number(pair[1]).is_err() && units::duration(pair[1]).is_ok();
        let is_group = is_whole(pair[1]) && pair[1].len() == 3 && pair[1].starts_with('0');
        is_whole(pair[0].trim())
            && pair[0].trim() != "0"
            && pair[1].starts_with(|c: char| c.is_ascii_digit())
            && (has_unit || is_group)
    };
    items.windows(2).find(is_doubtful).map_or(Ok(()), |pair| {
        let cause = format!("`{}` is ambiguous: it can be one number or two", pair.join(",").trim());
        Err(Problem::new(
            cause,
            "give each time its unit, as in 1s,5s, and write one number without a comma, as in 1.5s",
        ))
    })
}

/// At most one value past the limit.
fn range(item: &str, first: &str, rest: &str, is_size: bool) -> Result<Vec<String>, Problem> {
    let (last, step) = rest.split_once(':').map_or((rest, None), |(last, step)| (last, Some(step.trim())));
    let factor = step.and_then(|step| step.strip_prefix(['x', '*'])).map(units::number).transpose()?;
    let step = step.filter(|_| factor.is_none());
    // A bare number takes the unit of its neighbours, so that 0..10s:2 means what it seems to.
    let unit_of = |text: &str| text.trim()[text.trim().trim_end_matches(char::is_alphabetic).len()..].to_owned();
    let unit = [last, first, step.unwrap_or("")].map(unit_of).into_iter().find(|unit| !unit.is_empty());
    let amount = |text: &str, bare_unit: f64| match units::number(text) {
        _ if !is_size => units::exact_duration(text, bare_unit),
        Ok(number) => Ok(number * bare_unit),
        Err(_) => units::bytes(text).map(|bytes| bytes as f64),
    };
    let unit = unit.map(|unit| amount(&format!("1{unit}"), 1.0));
    let kind = if is_size { "sizes" } else { "numbers or times" };
    let unit = unit.transpose().map_err(|_| Problem::new(format!("`{item}` is not a range of {kind}"), FORMS))?;
    let read = |text| unit.map_or_else(|| units::number(text), |unit| amount(text, unit));
    let (first, last) = (read(first)?, read(last)?);
    let fault = match (step.map(read).transpose()?, factor) {
        _ if last < first => "runs backwards",
        (_, Some(factor)) if factor <= 1.0 || first <= 0.0 => "needs a factor above 1 and a start above 0",
        (Some(step), _) if step <= 0.0 => "needs a step above 0",
        (None, None) if unit.is_none() && (first.fract() != 0.0 || last.fract() != 0.0) => "needs a step",
        (step, _) => {
            let step = step.or(unit).unwrap_or(1.0);
            let nth = |n: usize| factor.map_or(first + step * n as f64, |factor| first * libm::pow(factor, n as f64));
            let values = (0..=MOST).map(|n| (nth(n) * 1e9).round() / 1e9).take_while(|value| *value <= last);
            let with_unit = if is_size { units::spark_size } else { units::spark_duration };
            let spell = |value: f64| unit.map_or(value.to_string(), |_| with_unit(value.round() as u64));
            return Ok(values.map(spell).collect());
        }
    };
    Err(Problem::new(format!("the range `{item}` {fault}"), FORMS))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values(text: &str) -> Result<String, String> {
        let changes = alternatives("k", text).map_err(|problem| problem.cause)?;
        Ok(changes.iter().map(Change::value).collect::<Vec<_>>().join(" "))
    }

    #[test]
    fn ranges_include_both_ends() {
        for (text, expected) in [
            ("FIFO, FAIR", "FIFO FAIR"),
            ("fair,FAIR", "fair"),
            ("0,1s,500", "0 1s 500"),
            ("0..1e3:500", "0 500 1000"),
            ("1..3,3,8", "1 2 3 8"),
            ("2..9:3", "2 5 8"),
            ("1..16:x2", "1 2 4 8 16"),
            ("0.1..0.3:0.1", "0.1 0.2 0.3"),
            ("0..2s", "0s 1s 2s"),
            ("0..1s:500ms", "0s 500ms 1s"),
        ] {
            assert_eq!(values(text), Ok(expected.into()));
        }
    }

    #[test]
    fn a_range_of_memory_is_in_sizes() {
        let sizes = |text| {
            let changes = alternatives("spark.executor.memory", text).map_err(|problem| problem.cause)?;
            Ok::<_, String>(Vec::from_iter(changes.iter().map(Change::value)).join(" "))
        };
        assert_eq!(sizes("2g..8g:x2").unwrap(), "2g 4g 8g");
        assert_eq!(sizes("512m..2g:512m,3g").unwrap(), "512m 1g 1536m 2g 3g");
        assert_eq!(sizes("1..3g").unwrap(), "1g 2g 3g");
        assert!(sizes("1s..3s").unwrap_err().contains("not a range of sizes"));
    }

    #[test]
    fn a_bad_range_names_its_fault() {
        for (text, cause) in [
            ("8..1", "backwards"),
            ("1..8:0", "step above 0"),
            ("0..8:x2", "start above 0"),
            ("0.5..0.9", "needs a step"),
            ("1..4000000000", "limit"),
            ("a..b", "not a range"),
            ("1,5s", "ambiguous"),
            ("1,000", "ambiguous"),
            ("1,,2", "missing"),
        ] {
            assert!(values(text).unwrap_err().contains(cause), "{text}");
        }
    }
}
