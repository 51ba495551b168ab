//! Distributions, and amounts with units of their own.

use stagesim_model::{Problem, limits, units};

use super::keys;
use super::stored::Stored;
use crate::document::{Shape, Table, Value};
use stagesim_spec::plan::{Distribution, Law};

pub(super) const MICROSECONDS: Shape = Shape::Unit { kind: "a duration", parse: microseconds, suffix: "us" };
pub(super) const BANDWIDTH: Shape = Shape::Unit { kind: "a bandwidth", parse: bytes_a_second, suffix: "B/s" };

/// Notes a list that has not one item for each partition. With 0, the count is unknown for an earlier mistake.
pub(super) fn check_length(list: Value<'_>, items: usize, partitions: u32) -> Option<()> {
    if partitions == 0 || items == partitions as usize {
        return Some(());
    }
    let cause = format!("the list has {items} entries, but the RDD has {partitions} partitions");
    list.error(cause, "give one entry for each partition, or change `partitions`");
    None
}

/// A distribution, or one amount as a constant.
pub(super) fn distribution(value: Value<'_>, unit: &Shape) -> Option<Distribution> {
    let read = |value| u64::read(value, unit, 0);
    if !value.is_table() {
        return read(value).map(Distribution::constant);
    }
    let table = value.table(&keys::DISTRIBUTION)?;
    let kind = keys::DISTRIBUTIONS[table.get("dist")?.choice("distribution", keys::DISTRIBUTIONS)?];
    let allow = |own: &[&str]| {
        let bounds: &[&str] = if kind == "constant" { &[] } else { &["min", "max"] };
        table.allow_only(&format!("the {kind} distribution"), &[&["dist"], own, bounds].concat());
    };
    let amount = |key| read(table.require(key)?);
    let min = table.read("min", read);
    let max = table.read("max", read);
    let law = match kind {
        "constant" => {
            allow(&["value"]);
            return amount("value").map(Distribution::constant);
        }
        "uniform" => {
            allow(&[]);
            table.require("min").and(table.require("max")).map(|_| Law::Uniform)
        }
        "exponential" => {
            allow(&["mean"]);
            amount("mean").map(|mean| Law::Exponential { mean: mean as f64 })
        }
        "lognormal" => {
            allow(&["median", "mean", "sigma"]);
            log_normal(&table, unit)
        }
        "pareto" => {
            allow(&["shape"]);
            let shape = table.require("shape").and(table.stored("shape"));
            table.require("min").and(shape).map(|shape| Law::Pareto { shape })
        }
        "empirical" => {
            allow(&["values"]);
            table.require("values").and_then(|values| empirical(values, unit))
        }
        _ => {
            allow(&["mean", "skew"]);
            let exponent = table.stored("skew").unwrap_or(1.0);
            amount("mean").map(|mean| Law::Skewed { mean: mean as f64, exponent })
        }
    };
    let most = if matches!(unit, Shape::Time) { limits::TIME } else { u64::MAX };
    let (min, max) = (min.unwrap_or(0), max.unwrap_or(most));
    if min > max {
        table.get("max")?.error("`max` is below `min`", "swap them, or check their units");
        return None;
    }
    Some(Distribution { law: law?, min, max })
}

fn log_normal(table: &Table<'_>, unit: &Shape) -> Option<Law> {
    let sigma = table.require("sigma").and(table.stored::<f64>("sigma"));
    let (key, centre) = table.exactly_one(&["median", "mean"])?;
    let (centre, sigma) = (u64::read(centre, unit, 0)? as f64, sigma?);
    let median = if key == "median" { centre } else { centre * libm::exp(-sigma * sigma / 2.0) };
    Some(Law::LogNormal { median, sigma })
}

fn empirical(values: Value<'_>, unit: &Shape) -> Option<Law> {
    let items = values.list()?;
    if values.is_empty_list() {
        values.error("there are no values to draw from", "list at least one");
        return None;
    }
    Some(Law::Empirical(items.map(|item| u64::read(item, unit, 0).unwrap_or(0)).collect()))
}

fn microseconds(text: &str) -> Result<u64, Problem> {
    units::duration(text)?;
    Ok(((units::exact_duration(text, units::MILLISECOND)? * 1e3).round() as u64).min(limits::TIME * 1000))
}

/// `100MB/s` counts in steps of 1024, like every size. `10Gbit/s` and `10Gbps` count in steps of 1000, as networks do.
fn bytes_a_second(text: &str) -> Result<u64, Problem> {
    const FIX: &str = "write a bandwidth such as 100MB/s or 10Gbit/s";
    let text = text.trim();
    let bits = text.strip_suffix("bit/s").or(text.strip_suffix("bps"));
    let rate = match (bits, text.strip_suffix("/s")) {
        (Some(bits), _) => {
            let scales = [(['k', 'K'], 1e3), (['m', 'M'], 1e6), (['g', 'G'], 1e9), (['t', 'T'], 1e12)];
            let scaled = scales.into_iter().find_map(|(prefix, scale)| Some((bits.strip_suffix(prefix)?, scale)));
            let (amount, scale) = scaled.unwrap_or((bits, 1.0));
            (units::number(amount)? * scale / 8.0).round() as u64
        }
        (None, Some(size)) if size.ends_with('b') && !size.ends_with("ib") => {
            return Err(Problem::new(format!("`{text}` is ambiguous: `b` can be bits or bytes"), FIX));
        }
        (None, Some(size)) => units::bytes(size)?,
        (None, None) => return Err(Problem::new(format!("`{text}` is no bandwidth"), FIX)),
    };
    if rate == 0 { Err(Problem::new(format!("nothing can be read at `{text}`"), FIX)) } else { Ok(rate) }
}
