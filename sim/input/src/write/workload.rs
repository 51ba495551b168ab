//! Profiles, RDDs, shuffles, jobs and cancellations.

use std::borrow::Cow;

use rustc_hash::FxHashSet;
use serde_json::{Value, json};
use stagesim_model::{CancellationTarget, Id, IdVec, JobIndex, JobTarget, Locations, Model, Parent, Rdd, RddId};

use super::layout::Layout;
use super::{fields, record, unless};
use crate::scenario::Fields;

pub(super) fn write(model: &Model, out: &mut Layout) {
    let workload = &*model.workload;
    let rdds: IdVec<RddId, _> = unique(workload.rdds.iter().map(|rdd| rdd.name.as_str()));
    let jobs: IdVec<JobIndex, _> = unique(workload.jobs.iter().map(|job| job.name.as_str()));
    out.tables(
        "profiles",
        &mut workload.profiles.iter().map(|profile| record([("name", json!(profile.name))], profile)),
    );
    out.tables("rdds", &mut workload.rdds.entries().map(|(id, entry)| rdd(model, &rdds, &rdds[id], entry)));

    let named: Vec<_> = workload.shuffles.iter().filter(|shuffle| shuffle.name.is_some()).collect();
    let mut shuffles = named.iter().map(|shuffle| {
        fields([
            ("name", json!(shuffle.name)),
            ("rdd", json!(rdds[shuffle.rdd])),
            ("partitions", json!(shuffle.partitions)),
        ])
    });
    out.tables("shuffles", &mut shuffles);

    let mut entries = workload.jobs.entries().map(|(index, job)| {
        let (target, partitions) = match &job.target {
            JobTarget::Result { rdd, partitions } => (("rdd", json!(rdds[*rdd])), json!(partitions)),
            JobTarget::MapStage(shuffle) => (("shuffle", json!(workload.shuffles[*shuffle].name)), Value::Null),
        };
        let after = unless(job.after.iter().map(|earlier| &*jobs[*earlier]).collect(), Vec::new());
        let label = unless(job.name.as_str(), &jobs[index]);
        record(
            [("name", json!(jobs[index])), ("label", label), target, ("partitions", partitions), ("after", after)],
            job,
        )
    });
    out.tables("jobs", &mut entries);

    let mut cancellations = workload.cancellations.iter().map(|cancellation| {
        let (target, future) = match &cancellation.target {
            CancellationTarget::Job(job) => (("job", json!(jobs[*job])), false),
            CancellationTarget::Group { name, future } => (("group", json!(name)), *future),
        };
        fields([("at", json!(cancellation.at)), target, ("future", unless(future, false))])
    });
    out.tables("cancellations", &mut cancellations);
}

fn rdd(Model { workload, cluster, .. }: &Model, names: &IdVec<RddId, Cow<'_, str>>, name: &str, rdd: &Rdd) -> Fields {
    let [mut narrow, mut union, mut shuffled, mut reads]: [Vec<&str>; 4] = Default::default();
    for parent in &rdd.parents {
        match *parent {
            Parent::Narrow(parent) => narrow.push(&names[parent]),
            Parent::Union { rdd: parent, .. } => union.push(&names[parent]),
            Parent::Shuffle(shuffle) => match &workload.shuffles[shuffle].name {
                Some(name) => reads.push(name),
                None => shuffled.push(&names[workload.shuffles[shuffle].rdd]),
            },
        }
    }
    let hosts =
        |partition| Value::from_iter(rdd.locations.at(partition).iter().map(|host| &*cluster.hosts[*host].name));
    let locations = (rdd.locations != Locations::default()).then(|| Value::from_iter((0..rdd.partitions).map(hosts)));
    let references = [
        ("name", json!(name)),
        ("label", unless(rdd.name.as_str(), name)),
        ("partitions", json!(rdd.partitions)),
        ("narrow", unless(narrow, Vec::new())),
        ("union", unless(union, Vec::new())),
        ("shuffle", unless(shuffled, Vec::new())),
        ("reads", unless(reads, Vec::new())),
        ("profile", json!(rdd.profile.map(|profile| &workload.profiles[profile].name))),
        ("locations", locations.into()),
    ];
    record(references, rdd)
}

/// Logs repeat names, and references need unique ones. The first of a name keeps it. The others get their position, as
/// in `map~7`, and the original becomes the `label`.
fn unique<'m, I: Id>(names: impl Iterator<Item = &'m str> + Clone) -> IdVec<I, Cow<'m, str>> {
    let given: FxHashSet<&str> = names.clone().collect();
    let mut used = FxHashSet::default();
    let unique = names.enumerate().map(|(position, name)| {
        if used.insert(name) {
            return Cow::Borrowed(name);
        }
        let mut name = format!("{name}~{position}");
        while given.contains(name.as_str()) {
            name += &format!("~{position}");
        }
        Cow::Owned(name)
    });
    unique.collect()
}
