//! Hosts, executors, their faults, and pools.

use serde_json::{Value, json};
use stagesim_model::{Executor, FIFO, Model, Pool, Problem};
use stagesim_spec::Spec;
use stagesim_spec::plan::{HostSet, Loss, LossTarget, SlowHosts};

use super::layout::Layout;
use super::{fields, record, unless};
use crate::scenario::{Fields, Record};

/// The executors stand as the faults leave them, which is all that the explicit form knows. `[faults]` has what it
/// takes to strike a cluster of another size.
pub(super) fn write(Spec { model, cluster_faults: faults, .. }: &Spec, out: &mut Layout) -> Result<(), Problem> {
    let (healthy, mut struck) = (&model.cluster, model.cluster.clone());
    faults.strike(&mut struck, model.seed)?;
    let rack = |rack: Option<_>| json!(rack.map(|rack| &healthy.racks[rack]));
    out.tables(
        "hosts",
        &mut healthy.hosts.iter().map(|host| [host.fields(), fields([("rack", rack(host.rack))])].concat()),
    );
    out.tables("executors", &mut struck.executors.iter().map(|entry| executor(model, entry)));

    let slow_hosts = faults.slow_hosts.as_ref().map(|(which, slowdown)| match which {
        SlowHosts::ByRate(rate) => json!({ "rate": rate, "slowdown": slowdown }),
        SlowHosts::Chosen(HostSet::First(count)) => json!({ "hosts": count, "slowdown": slowdown }),
        SlowHosts::Chosen(HostSet::Named(hosts)) => {
            let names: Vec<_> = hosts.iter().map(|host| &healthy.hosts[*host].name).collect();
            json!({ "hosts": names, "slowdown": slowdown })
        }
    });
    let losses = faults.losses.iter().filter_map(|Loss { at, target, replace_after, crash }| {
        let (key, name) = match target {
            LossTarget::Executor(id) => ("executor", &healthy.executors.iter().find(|entry| entry.id == *id)?.id),
            LossTarget::Host(host) => ("host", &healthy.hosts[*host].name),
            LossTarget::Rack(rack) => ("rack", &healthy.racks[*rack]),
        };
        Some(json!({ "at": at, key: name, "replace_after": replace_after, "crash": unless(*crash, false) }))
    });
    let before = || healthy.executors.iter().map(|entry| Value::from_iter(executor(model, entry))).collect::<Value>();
    let table = fields([
        ("slow_hosts", json!(slow_hosts)),
        ("executor_losses", json!(faults.random_losses.as_ref().map(|random| Value::from_iter(random.fields())))),
        ("losses", unless(losses.collect(), Vec::<Value>::new())),
        ("healthy_executors", (struck != *healthy).then(before).into()),
    ]);
    out.table("faults", &table);
    Ok(())
}

fn executor(model: &Model, executor: &Executor) -> Fields {
    let profile = executor.profile.map(|profile| &model.workload.profiles[profile].name);
    let host = &model.cluster.hosts[executor.host].name;
    let mut fields = record([("id", json!(executor.id)), ("host", json!(host)), ("profile", json!(profile))], executor);
    if let Some((key, _)) = fields.iter_mut().find(|(key, _)| executor.crashes && key == "leaves") {
        *key = "crashes".into();
    }
    fields
}

pub(super) fn pool(pool: &Pool) -> Fields {
    let mut fields = fields([
        ("name", json!(pool.name)),
        ("parent", json!(pool.parent)),
        ("mode", unless(pool.mode.as_str(), FIFO)),
        ("weight", unless(pool.weight, 1)),
        ("min_share", unless(pool.min_share, 0)),
    ]);
    fields.extend(pool.parameters.iter().map(|(key, value)| (key.clone().into(), json!(value))));
    fields
}
