//! What one RDD says of itself, apart from its parents.

use stagesim_model::{HostId, Locations, PerPartition, ProfileId, Rdd};

use super::amounts::{check_length, distribution};
use super::cluster::host_set;
use super::stored::{Record, Stored};
use super::{demands, keys};
use crate::document::{Names, Table, Value};
use crate::limits::REPLICAS;
use stagesim_spec::plan::{Bandwidth, Distribution, Draw, HostSet, Placement, RddPlan, read_times};

/// The parts of a scenario that an RDD can refer to.
pub(super) struct Surroundings<'s> {
    pub(super) hosts: &'s Names<'s>,
    pub(super) profiles: &'s Names<'s>,
    pub(super) bandwidth: Option<Bandwidth>,
    /// `None` for a log, whose demands nobody wrote.
    pub(super) limits: Option<demands::Limits>,
}

pub(super) fn read(
    table: &Table<'_>,
    name: &str,
    partitions: u32,
    has_parents: bool,
    surroundings: &Surroundings<'_>,
) -> RddPlan {
    let mut rdd = Rdd {
        name: table.stored("label").unwrap_or_else(|| name.into()),
        partitions,
        profile: table.read("profile", |name| surroundings.profiles.resolve(name)).map(ProfileId),
        ..Record::from_table(table, partitions)
    };
    if let (Some(value), Some(limits)) = (table.get("demands"), surroundings.limits) {
        demands::warn_of_idle_keys(value, &rdd, limits);
    }
    let mut draws = Vec::new();
    // Gives the amount instead, if the distribution has only one.
    let mut draw = |key, draw: fn(Distribution) -> Draw| {
        let amounts = distribution(table.get(key).filter(|value| value.is_table())?, table.shape(key).item())?;
        let constant = amounts.is_constant().then_some(PerPartition::Same(amounts.min));
        draws.extend(constant.is_none().then(|| draw(amounts)));
        constant
    };
    match (table.at_most_one(&["bytes", "locality_penalty"]), &surroundings.bandwidth) {
        (Some(("bytes", value)), Some(bandwidth)) => {
            let bytes = Stored::read(value, table.shape("bytes"), partitions).or_else(|| draw("bytes", Draw::Bytes));
            rdd.locality_penalty = bytes.map(|bytes| read_times(&bytes, bandwidth));
        }
        (Some(("bytes", value)), None) => {
            let fix = "add `bandwidth = { rack_local = \"100MB/s\", any = \"50MB/s\" }` to [model]";
            value.error("`bytes` has no bandwidth to be read at", fix);
        }
        _ => {}
    }
    rdd.cost = draw("cost", Draw::Cost).unwrap_or(rdd.cost);
    rdd.output_bytes = draw("output_bytes", Draw::OutputBytes).or(rdd.output_bytes);
    rdd.records = draw("records", Draw::Records).unwrap_or(rdd.records);
    if let Some(value) = table.get("locations") {
        if value.is_table() {
            draws.extend(placement(value, surroundings.hosts).map(Draw::Locations));
        } else {
            rdd.locations = locations(value, partitions, surroundings.hosts).unwrap_or_default();
        }
        if has_parents && (value.is_table() || !rdd.locations.is_empty()) {
            let fix = "move `locations` to the RDD that reads the input; preferences pass on from there";
            value.error(format!("`{name}` has parents, so it cannot have `locations`"), fix);
        }
    }
    RddPlan { node: table.value.id, rdd, shuffled: Vec::new(), reads: Vec::new(), draws }
}

fn locations(value: Value<'_>, partitions: u32, hosts: &Names<'_>) -> Option<Locations> {
    let lists = value.list()?;
    let count = lists.clone().count();
    let mut locations = Locations::default();
    for list in lists {
        locations.push(list.one_or_many().filter_map(|name| hosts.resolve(name)).map(HostId));
    }
    // An empty list can only mean that no partition has any.
    (count > 0).then(|| check_length(value, count, partitions))?.map(|()| locations)
}

fn placement(value: Value<'_>, hosts: &Names<'_>) -> Option<Placement> {
    let table = value.table(&keys::PLACEMENT)?;
    let hot_hosts = if table.get("hot_share").is_some() { table.require("hot_hosts") } else { table.get("hot_hosts") };
    let hot_share = table.read("hot_share", Value::share).unwrap_or(1.0);
    Some(Placement {
        replicas: table.read("replicas", |replicas| replicas.whole(1, REPLICAS)).unwrap_or(3),
        hosts: table.read("hosts", |some| host_set(some, hosts)).unwrap_or(HostSet::First(hosts.len() as u32)),
        hot: hot_hosts.and_then(|some| host_set(some, hosts)).map(|hot| (hot, hot_share)),
    })
}
