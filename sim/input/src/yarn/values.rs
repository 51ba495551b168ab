//! The values of YARN's keys.

use stagesim_model::shared::{Calculator, MappedBy, OrderingPolicy, QueueMapping, QueueSize, Resources};
use stagesim_model::{Problem, limits, units};

const MIB: u64 = 1 << 20;
const MOST_WEIGHT: f64 = 10_000.0;

pub(super) fn count(text: &str) -> Result<u32, Problem> {
    units::whole(text, 0, i32::MAX as u32)
}

pub(super) fn fraction(text: &str) -> Result<f64, Problem> {
    units::number_in(text, 0.0, 1.0).map_err(|problem| Problem::new(problem.cause, "write 10% as 0.1"))
}

pub(super) fn mebibytes(text: &str) -> Result<u64, Problem> {
    Ok(u64::from(units::whole(text, 1, i32::MAX as u32)?) * MIB)
}

pub(super) fn millicores(text: &str) -> Result<u64, Problem> {
    Ok(u64::from(units::whole(text, 1, i32::MAX as u32)?) * 1000)
}

/// -1 is YARN's word for "not set".
pub(super) fn unless_unset<T>(text: &str, parse: impl Fn(&str) -> Result<T, Problem>) -> Result<Option<T>, Problem> {
    if units::number(text) == Ok(-1.0) { Ok(None) } else { parse(text).map(Some) }
}

/// `70`, `3w` or `[memory=10240,vcores=12]`.
pub(super) fn capacity(text: &str) -> Result<QueueSize, Problem> {
    match text.strip_suffix('w') {
        _ if text.starts_with('[') => amounts(text, Resources::NONE).map(QueueSize::Absolute),
        Some(weight) => units::number_in(weight, 0.0, MOST_WEIGHT).map(QueueSize::Weight),
        None => percent(text).map(QueueSize::Percent),
    }
}

pub(super) fn maximum_capacity(text: &str) -> Result<QueueSize, Problem> {
    if text.starts_with('[') {
        return amounts(text, Resources::UNLIMITED).map(QueueSize::Absolute);
    }
    Ok(QueueSize::Percent(unless_unset(text, percent)?.unwrap_or(100.0)))
}

pub(super) fn percent(text: &str) -> Result<f64, Problem> {
    units::number_in(text.trim_end_matches('%'), 0.0, 100.0)
}

/// `[memory=10240,vcores=12]`, with or without the brackets. What it does not name is as in `rest`, and other
/// resources, such as GPUs, are passed over.
pub(super) fn amounts(text: &str, rest: Resources) -> Result<Resources, Problem> {
    let malformed = |cause: &str| {
        Problem::new(format!("`{text}` {cause}"), "write amounts such as [memory=10240,vcores=12], with memory in MB")
    };
    let list = text.strip_prefix('[').map_or(Some(text), |open| open.strip_suffix(']'));
    let mut amounts = rest;
    for entry in list.ok_or_else(|| malformed("lacks its closing bracket"))?.split(',') {
        let (name, amount) = entry.split_once('=').ok_or_else(|| malformed("is no list of amounts"))?;
        match (name.trim(), amount.trim()) {
            (_, amount) if amount.ends_with(['%', 'w']) => {
                return Err(malformed("gives one resource as a share, which is not modelled"));
            }
            ("memory" | "memory-mb", amount) => amounts.memory = memory(amount)?,
            ("vcores", amount) => amounts.millicores = u64::from(count(amount)?) * 1000,
            (name, _) if name.contains('/') => {}
            (name, _) => return Err(Problem::unknown("resource", name, ["memory", "vcores"])),
        }
    }
    Ok(amounts)
}

/// In YARN `Gi` is 2^30 and `G` is 10^9.
fn memory(text: &str) -> Result<u64, Problem> {
    let digits = text.trim_end_matches(char::is_alphabetic);
    let unit = match &text[digits.len()..] {
        "" | "Mi" => MIB,
        "Gi" => MIB << 10,
        "Ti" => MIB << 20,
        "M" => 10u64.pow(6),
        "G" => 10u64.pow(9),
        "T" => 10u64.pow(12),
        unit => return Err(Problem::unknown("unit", unit, ["Mi", "Gi", "Ti", "M", "G", "T"])),
    };
    Ok(((units::number_in(digits, 0.0, f64::MAX)? * unit as f64) as u64).min(limits::BYTES) / MIB * MIB)
}

/// The class's name, or its first word.
pub(super) fn calculator(text: &str) -> Result<Calculator, Problem> {
    match class(text).trim_end_matches("resourcecalculator") {
        "default" => Ok(Calculator::Memory),
        "dominant" => Ok(Calculator::Dominant),
        _ => Err(Problem::new(
            format!("unknown resource calculator `{text}`"),
            "use DefaultResourceCalculator or DominantResourceCalculator",
        )),
    }
}

pub(super) fn ordering(text: &str) -> Result<OrderingPolicy, Problem> {
    match class(text).trim_end_matches("orderingpolicy") {
        "fifo" | "fifo-with-partitions" | "fifo-for-pending-apps" => Ok(OrderingPolicy::Fifo),
        "fair" => Ok(OrderingPolicy::Fair),
        _ => Err(Problem::unknown("ordering policy", text, ["fifo", "fair"])),
    }
}

pub(super) fn is_stopped(text: &str) -> Result<bool, Problem> {
    match text.to_uppercase().as_str() {
        "RUNNING" => Ok(false),
        "STOPPED" | "DRAINING" => Ok(true),
        _ => Err(Problem::unknown("state", text, ["RUNNING", "STOPPED"])),
    }
}

pub(super) fn scheduler(text: &str) -> Result<(), Problem> {
    if class(text) == "capacityscheduler" {
        return Ok(());
    }
    let fix = "remove the key to see what the capacity scheduler would do";
    Err(Problem::new("only the capacity scheduler is modelled", fix))
}

/// `None` for a rule that needs what a simulation does not have: a user's groups, or a queue made on demand.
pub(super) fn mapping(text: &str) -> Result<Option<QueueMapping>, Problem> {
    const USER: &str = "%user";
    match text.split(':').map(str::trim).collect::<Vec<_>>()[..] {
        ["u", user, queue] if queue == USER || !queue.contains('%') => Ok(Some(QueueMapping {
            by: if user == USER { MappedBy::AnyUser } else { MappedBy::User(user.into()) },
            queue: (queue != USER).then(|| queue.into()),
        })),
        ["u" | "g", _, _] => Ok(None),
        _ => Err(Problem::new(format!("`{text}` is no mapping"), "write it like u:ann:adhoc")),
    }
}

/// A Java class without its package, in lower case.
fn class(text: &str) -> String {
    text.rsplit('.').next().unwrap_or(text).to_lowercase()
}
