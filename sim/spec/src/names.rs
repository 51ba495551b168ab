//! Takes the names out of a spec, so that it can be shared.

use std::collections::BTreeMap;
use std::sync::Arc;

use stagesim_model::{CancellationTarget, DEFAULT_POOL};

use crate::Spec;

/// Replaces the names of jobs, RDDs, shuffles, profiles, pools, groups, racks, hosts and executors by numbered ones.
/// It simulates as before.
pub fn strip_names(Spec { model, log, .. }: &mut Spec) {
    if let Some(log) = log {
        let recording = Arc::make_mut(&mut Arc::make_mut(log).recording);
        recording.application.name.clear();
        number("", recording.executors.iter_mut().map(|executor| &mut executor.id));
        number("reason ", recording.jobs.iter_mut().filter_map(|job| job.failure.as_mut()));
        number("reason ", recording.stages.iter_mut().filter_map(|stage| stage.task_failure.as_mut()));
    }
    let (cluster, workload) = (&mut model.cluster, Arc::make_mut(&mut model.workload));
    number("rack", cluster.racks.iter_mut());
    number("host", cluster.hosts.iter_mut().map(|host| &mut host.name));
    number("", cluster.executors.iter_mut().map(|executor| &mut executor.id));
    number("job", workload.jobs.iter_mut().map(|job| &mut job.name));
    number("rdd", workload.rdds.iter_mut().map(|rdd| &mut rdd.name));
    number("shuffle", workload.shuffles.iter_mut().filter_map(|shuffle| shuffle.name.as_mut()));
    number("profile", workload.profiles.iter_mut().map(|profile| &mut profile.name));

    let cancelled = workload.cancellations.iter_mut().filter_map(|cancellation| match &mut cancellation.target {
        CancellationTarget::Group { name, .. } => Some(name),
        CancellationTarget::Job(_) => None,
    });
    let groups = workload.jobs.iter_mut().filter_map(|job| job.group.as_mut()).chain(cancelled);
    rename(groups.collect(), |_, rank| format!("group{rank}"));

    let declared = model.pools.iter_mut().flat_map(|pool| [Some(&mut pool.name), pool.parent.as_mut()]).flatten();
    let pools = workload.jobs.iter_mut().filter_map(|job| job.pool.as_mut()).chain(declared);
    // FAIR breaks ties by name, so the new names sort as the old ones do, on either side of `default`.
    rename(pools.filter(|name| *name != DEFAULT_POOL).collect(), |old, rank| {
        format!("{}{rank}", if old < DEFAULT_POOL { "a-pool" } else { "pool" })
    });
}

fn number<'a>(prefix: &str, names: impl Iterator<Item = &'a mut String>) {
    names.zip(1..).for_each(|(name, number): (_, u64)| *name = format!("{prefix}{number}"));
}

/// Gives equal names the same new one, made from the old one and its rank in sorted order.
fn rename(names: Vec<&mut String>, new_name: impl Fn(&str, &str) -> String) {
    let mut uses: BTreeMap<String, Vec<&mut String>> = BTreeMap::new();
    names.into_iter().for_each(|name| uses.entry(name.clone()).or_default().push(name));
    let width = uses.len().to_string().len();
    for ((old, uses), rank) in uses.into_iter().zip(1u64..) {
        let new = new_name(&old, &format!("{rank:0width$}"));
        uses.into_iter().for_each(|name| name.clone_from(&new));
    }
}
