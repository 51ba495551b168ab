//! The `[faults]` table.

use stagesim_model::{HostId, RackId, limits};

use super::amounts::{Unit, distribution};
use super::cluster::{ClusterReader, host_set};
use super::keys;
use crate::document::{Table, Value};
use crate::limits::{LOSSES, SLOWDOWN};
use stagesim_spec::plan::{ClusterFaults, Loss, LossTarget, RandomLosses, SlowHosts, Straggle, TaskFaults};

const HOUR_MS: f64 = 3.6e6;

pub(super) fn of_tasks(faults: &Table<'_>) -> TaskFaults {
    let failure_rate =
        faults.table("task_failures", &keys::TASK_FAILURES).and_then(|table| table.read("rate", Value::share));
    let stragglers = faults.table("stragglers", &keys::STRAGGLERS).and_then(|table| {
        let rate = table.read("rate", Value::share);
        let straggle = match table.exactly_one(&["slowdown", "delay"])? {
            ("slowdown", factor) => Straggle::Slowdown(slowdown(factor)?),
            (_, delay) => Straggle::Delay(distribution(delay, Unit::Time)?),
        };
        Some((rate?, straggle))
    });
    TaskFaults { failure_rate: failure_rate.unwrap_or(0.0), stragglers }
}

pub(super) fn of_cluster(faults: &Table<'_>, cluster: &ClusterReader<'_>) -> ClusterFaults {
    let slow_hosts = faults.table("slow_hosts", &keys::SLOW_HOSTS).and_then(|table| {
        let factor = table.read("slowdown", slowdown);
        let which = match table.exactly_one(&["hosts", "rate"])? {
            ("hosts", hosts) => SlowHosts::Chosen(host_set(hosts, &cluster.hosts)?),
            (_, rate) => SlowHosts::ByRate(rate.share()?),
        };
        Some((which, factor?))
    });
    ClusterFaults {
        slow_hosts,
        losses: faults.tables("losses", &keys::LOSS, LOSSES).iter().filter_map(|table| loss(table, cluster)).collect(),
        random_losses: faults.table("executor_losses", &keys::EXECUTOR_LOSSES).and_then(|table| random_losses(&table)),
    }
}

fn slowdown(value: Value<'_>) -> Option<f64> {
    value.number(1.0, SLOWDOWN)
}

fn loss(table: &Table<'_>, cluster: &ClusterReader<'_>) -> Option<Loss> {
    let at = table.read("at", Value::duration);
    if at == Some(0) {
        table.get("at")?.error("nothing is there to be lost at time 0", "use a later time");
    }
    let replace_after = table.read("replace_after", Value::duration);
    let target = match table.exactly_one(&["executor", "host", "rack"])? {
        ("executor", id) => {
            LossTarget::Executor(cluster.executors.name(cluster.executors.resolve(id)? as usize).into())
        }
        ("host", name) => LossTarget::Host(HostId(cluster.hosts.resolve(name)?)),
        (_, name) => LossTarget::Rack(RackId(cluster.racks.resolve(name)?)),
    };
    Some(Loss { at: at?, target, replace_after })
}

fn random_losses(table: &Table<'_>) -> Option<RandomLosses> {
    // Replacements would otherwise follow one another for ever.
    let until = if table.get("replace_after").is_some() { table.require("until") } else { table.get("until") };
    let until = until.and_then(Value::duration).unwrap_or(limits::TIME);
    let replace_after = table.read("replace_after", Value::duration);
    let per_hour = table.read("per_hour", |rate| rate.number(0.0, HOUR_MS))?;
    (per_hour > 0.0).then(|| RandomLosses { mean_life: HOUR_MS / per_hour, until, replace_after })
}
