//! Takes the names out of a spec, so that it can be shared.

use std::collections::BTreeMap;
use std::sync::Arc;

use stagesim_model::{CancellationTarget, DEFAULT_POOL, Key, Recording};

use crate::Spec;

/// Replaces the names of jobs, RDDs, shuffles, profiles, pools, users, groups, tags, racks, hosts and executors by
/// numbered ones, and drops descriptions, local properties and the queue. It simulates as before.
pub fn strip_names(Spec { model, log, .. }: &mut Spec) {
    if let Some(log) = log {
        let log = Arc::make_mut(log);
        log.fleet
            .submitted_with
            .retain(|key, _| ![Key::YarnQueue.name(), Key::Namespace.name()].contains(&key.as_str()));
        let recording = Arc::make_mut(&mut log.recording);
        recording.application.name.clear();
        strip_labels(recording);
        number("", recording.executors.iter_mut().map(|executor| &mut executor.id));
        rename(recording.hosts.iter_mut().collect(), |_, rank| format!("host{rank}"));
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

fn strip_labels(Recording { jobs, queries, stages, .. }: &mut Recording) {
    for labels in jobs.iter_mut().map(|job| &mut job.labels) {
        (labels.properties, labels.private_properties) = Default::default();
    }
    for query in queries.iter_mut() {
        (query.description, query.private_description) = Default::default();
    }
    let users = jobs.iter_mut().filter_map(|job| job.labels.user.as_mut());
    let users = users.chain(queries.iter_mut().filter_map(|query| query.user.as_mut()));
    rename(users.collect(), |_, rank| format!("user{rank}"));
    rename(jobs.iter_mut().filter_map(|job| job.labels.group.as_mut()).collect(), |_, rank| format!("group{rank}"));
    rename(jobs.iter_mut().flat_map(|job| &mut job.labels.tags).collect(), |_, rank| format!("tag{rank}"));
    // A shape is a hash, against which a guess at the text could be checked.
    queries.iter_mut().for_each(|query| query.shape = 0);
    stages.iter_mut().filter_map(|stage| stage.run.as_mut()).for_each(|run| run.shape = 0);
}

fn number<'a>(prefix: &str, names: impl Iterator<Item = &'a mut String>) {
    names.zip(1..).for_each(|(name, number): (_, u64)| *name = format!("{prefix}{number}"));
}

/// Gives equal names the same new one, made from the old one and its rank in sorted order.
fn rename<T: AsRef<str> + From<String>>(names: Vec<&mut T>, new_name: impl Fn(&str, &str) -> String) {
    let mut uses: BTreeMap<String, Vec<&mut T>> = BTreeMap::new();
    names.into_iter().for_each(|name| uses.entry((*name).as_ref().into()).or_default().push(name));
    let width = uses.len().to_string().len();
    for ((old, uses), rank) in uses.into_iter().zip(1u64..) {
        let new = new_name(&old, &format!("{rank:0width$}"));
        uses.into_iter().for_each(|name| *name = new.clone().into());
    }
}
