//! Amounts: one for all partitions, one for each, or a distribution.

use stagesim_model::{ByLevel, PerPartition, limits};

use super::keys;
use crate::document::{Table, Value};
use stagesim_spec::plan::{Distribution, Law};

#[derive(Clone, Copy)]
pub(super) enum Unit {
    Time,
    Size,
    Count,
}

impl Unit {
    #[inline]
    pub(super) fn read(self, value: Value<'_>) -> Option<u64> {
        match self {
            Self::Time => value.duration(),
            Self::Size => value.bytes(),
            Self::Count => value.large_whole(),
        }
    }

    fn most(self) -> u64 {
        match self {
            Self::Time => limits::TIME,
            Self::Size | Self::Count => u64::MAX,
        }
    }
}

/// Notes a list that has not one item for each partition. With 0, the count is unknown for an earlier mistake.
pub(super) fn check_length(list: Value<'_>, items: usize, partitions: u32) -> Option<()> {
    if partitions == 0 || items == partitions as usize {
        return Some(());
    }
    let cause = format!("the list has {items} entries, but the RDD has {partitions} partitions");
    list.error(cause, "give one entry for each partition, or change `partitions`");
    None
}

pub(super) fn per_partition<'a, T: Default>(
    value: Value<'a>,
    partitions: u32,
    read: impl Fn(Value<'a>) -> Option<T>,
) -> Option<PerPartition<T>> {
    if !value.is_list() {
        return read(value).map(PerPartition::Same);
    }
    let mut amounts = Vec::new();
    // The count is not trusted for more than this before the list has borne it out.
    amounts.reserve_exact(partitions.min(1 << 16) as usize);
    amounts.extend(value.one_or_many().map(|item| read(item).unwrap_or_default()));
    check_length(value, amounts.len(), partitions).map(|()| PerPartition::Each(amounts))
}

pub(super) fn by_level<'a, T: Default>(value: Value<'a>, read: impl Fn(Value<'a>) -> Option<T>) -> Option<ByLevel<T>> {
    let table = value.table(&keys::LEVELS)?;
    let at = |key| table.read(key, &read).unwrap_or_default();
    Some(ByLevel {
        process_local: at("process_local"),
        node_local: at("node_local"),
        rack_local: at("rack_local"),
        any: at("any"),
    })
}

/// A distribution, or one amount as a constant.
pub(super) fn distribution(value: Value<'_>, unit: Unit) -> Option<Distribution> {
    if !value.is_table() {
        return unit.read(value).map(Distribution::constant);
    }
    let table = value.table(&keys::DISTRIBUTION)?;
    let kind = keys::DISTRIBUTIONS[table.get("dist")?.choice("distribution", keys::DISTRIBUTIONS)?];
    let allow = |own: &[&str]| {
        let bounds: &[&str] = if kind == "constant" { &[] } else { &["min", "max"] };
        table.allow_only(&format!("the {kind} distribution"), &[&["dist"], own, bounds].concat());
    };
    let amount = |key| unit.read(table.require(key)?);
    let min = table.read("min", |value| unit.read(value));
    let max = table.read("max", |value| unit.read(value));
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
            let shape = table.require("shape").and_then(|shape| shape.number(0.01, 1e3));
            table.require("min").and(shape).map(|shape| Law::Pareto { shape })
        }
        "empirical" => {
            allow(&["values"]);
            table.require("values").and_then(|values| empirical(values, unit))
        }
        _ => {
            allow(&["mean", "skew"]);
            let exponent = table.read("skew", |skew| skew.number(0.0, 100.0)).unwrap_or(1.0);
            amount("mean").map(|mean| Law::Skewed { mean: mean as f64, exponent })
        }
    };
    let (min, max) = (min.unwrap_or(0), max.unwrap_or(unit.most()));
    if min > max {
        table.get("max")?.error("`max` is below `min`", "swap them, or check their units");
        return None;
    }
    Some(Distribution { law: law?, min, max })
}

fn log_normal(table: &Table<'_>, unit: Unit) -> Option<Law> {
    let sigma = table.require("sigma").and_then(|sigma| sigma.number(0.0, 10.0));
    let (key, centre) = table.exactly_one(&["median", "mean"])?;
    let (centre, sigma) = (unit.read(centre)? as f64, sigma?);
    let median = if key == "median" { centre } else { centre * libm::exp(-sigma * sigma / 2.0) };
    Some(Law::LogNormal { median, sigma })
}

fn empirical(values: Value<'_>, unit: Unit) -> Option<Law> {
    let items = values.list()?;
    if values.is_empty_list() {
        values.error("there are no values to draw from", "list at least one");
        return None;
    }
    Some(Law::Empirical(items.map(|item| unit.read(item).unwrap_or(0)).collect()))
}
