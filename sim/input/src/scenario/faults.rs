//! The `[faults]` table.

use stagesim_model::{HostId, Problem, RackId, limits};
use stagesim_spec::Spec;

use super::amounts::distribution;
use super::cluster::{ClusterReader, executor, host_set};
use super::keys;
use super::stored::Record;
use crate::diagnostics::Severity;
use crate::document::{Names, Shape, Table, Value};
use crate::limits::LOSSES;
use stagesim_spec::plan::{ClusterFaults, Loss, LossTarget, RandomLosses, SlowHosts, Straggle, TaskFaults};

pub(super) fn of_tasks(faults: &Table<'_>) -> TaskFaults {
    let failure_rate =
        faults.table("task_failures", &keys::TASK_FAILURES).and_then(|table| table.read("rate", Value::share));
    let stragglers = faults.table("stragglers", &keys::STRAGGLERS).and_then(|table| {
        let rate = table.read("rate", Value::share);
        let straggle = match table.exactly_one(&["slowdown", "delay"])? {
            ("slowdown", _) => Straggle::Slowdown(table.stored("slowdown")?),
            (_, delay) => Straggle::Delay(distribution(delay, &Shape::Time)?),
        };
        Some((rate?, straggle))
    });
    TaskFaults { failure_rate: failure_rate.unwrap_or(0.0), stragglers }
}

pub(super) fn of_cluster(faults: &Table<'_>, cluster: &ClusterReader<'_>) -> ClusterFaults {
    let slow_hosts = faults.table("slow_hosts", &keys::SLOW_HOSTS).and_then(|table| {
        let factor = table.stored("slowdown");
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

fn loss(table: &Table<'_>, cluster: &ClusterReader<'_>) -> Option<Loss> {
    let at = table.read("at", Value::duration);
    if at == Some(0) {
        table.get("at")?.error("nothing is there to be lost at time 0", "use a later time");
    }
    let replace_after = table.read("replace_after", Value::duration);
    let crash = table.stored("crash").unwrap_or(false);
    let target = match table.exactly_one(&["executor", "host", "rack"])? {
        ("executor", id) => {
            LossTarget::Executor(cluster.executors.name(cluster.executors.resolve(id)? as usize).into())
        }
        ("host", name) => LossTarget::Host(HostId(cluster.hosts.resolve(name)?)),
        (_, name) => LossTarget::Rack(RackId(cluster.racks.resolve(name)?)),
    };
    Some(Loss { at: at?, target, replace_after, crash })
}

fn random_losses(table: &Table<'_>) -> Option<RandomLosses> {
    // Replacements would otherwise follow one another for ever.
    if table.get("replace_after").is_some() {
        table.require("until");
    }
    Some(RandomLosses::from_table(table, 0)).filter(|losses| losses.per_hour > 0.0)
}

/// Checks that the faults can strike the cluster.
///
/// In what `expand` writes they have struck the listed executors already, so the healthy ones take their place.
pub(super) fn settle(table: &Table<'_>, spec: &mut Spec, hosts: &Names<'_>, profiles: &Names<'_>) {
    let mut healthy = spec.model.cluster.clone();
    let tables = table.tables("healthy_executors", &keys::EXECUTOR, limits::EXECUTORS as usize);
    if !tables.is_empty() {
        healthy.executors = tables.iter().map(|table| executor(table, hosts, profiles)).collect();
    }
    let mut struck = healthy.clone();
    // After a mistake, an executor may be on a host that does not exist.
    if table.value.document.error_count() > 0 {
        return;
    }
    table.value.accept(spec.cluster_faults.strike(&mut struck, spec.seed()));
    if tables.is_empty() || struck == spec.model.cluster {
        spec.model.cluster = healthy;
    } else {
        let cause = "these faults no longer lead to the listed executors, so they are ignored";
        let fix = "remove [faults] to keep the executors as listed, or edit the scenario that was expanded";
        table.value.note(Severity::Warning, || Problem::new(cause, fix));
        spec.cluster_faults = Default::default();
    }
}
