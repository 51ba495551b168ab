//! An application that is written in the shared scenario itself.

use stagesim_model::{Change, Conf, Key, limits};
use stagesim_spec::Spec;

use super::{Context, keys};
use crate::diagnostics::Severity;
use crate::document::Table;
use crate::scenario::cluster::ClusterReader;
use crate::scenario::keys as scenario_keys;
use crate::scenario::read::{Parts, application};
use crate::scenario::settings::{self, Configuration};

/// `changes` are its Spark keys and its allocation file, the weakest first.
pub(super) fn spec(table: &Table<'_>, changes: &[Change], seed: u64, context: Context<'_>) -> Spec {
    let root = table.seen_as(&scenario_keys::SCENARIO, keys::WORKLOAD);
    let (mut conf, mut pools) = (Conf::defaults_of(context.version), Vec::new());
    for change in changes {
        match change {
            Change::Pools { pools: listed, .. } => pools = listed.clone(),
            _ => {
                let (key, place) = (change.key(), table.get("conf").unwrap_or(table.value));
                place
                    .accept(conf.set_for_sharing(&key, &change.value(), context.policies).map_err(|it| it.about(&key)));
                conf.passes_over(&key).into_iter().for_each(|problem| place.note(Severity::Warning, || problem));
            }
        }
    }
    let (executors, cores) = size(table, &conf);
    let _ = conf.set(Key::ExecutorCores.name(), &cores.to_string(), context.policies);
    let pools = root.read("pools", |list| settings::pools(list, context.policies)).unwrap_or(pools);
    let jobs = match table.get("stages") {
        Some(_) => vec![table.seen_as(&scenario_keys::JOB, &["name", "stages"])],
        None => root.tables("jobs", &scenario_keys::JOB, limits::JOBS as usize),
    };
    let parts = Parts {
        workload: None,
        configuration: Configuration { conf, pools, places: Vec::new() },
        cluster: Some(ClusterReader::uniform(executors, cores)),
        jobs,
        seed,
    };
    let spec = application(&root, parts, context.policies).spec;
    if table.value.document.error_count() == 0 {
        spec.model.check().into_iter().for_each(|finding| table.value.note(Severity::Error, || finding.problem));
    }
    spec
}

/// How many executors it may have, and their cores. Spark's keys can say so too.
fn size(table: &Table<'_>, conf: &Conf) -> (u32, u32) {
    let set = |key| conf.is_set(key).then(|| conf.count(key));
    let given = |key, otherwise: Option<u32>| match table.get(key) {
        None if otherwise.is_some() => otherwise,
        _ => table.require(key).and(table.stored(key)),
    };
    let cores = given("cores", set(Key::ExecutorCores)).unwrap_or(limits::CORES);
    let count = set(if conf.flag(Key::Dynamic) { Key::MaxExecutors } else { Key::ExecutorInstances });
    let count = count.or(set(Key::MaxCores).map(|most| most / cores)).map(|count| count.clamp(1, limits::EXECUTORS));
    (given("executors", count).unwrap_or(1), cores)
}
