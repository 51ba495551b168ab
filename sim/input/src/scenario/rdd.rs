//! What one RDD says of itself, apart from its parents.

use stagesim_model::{HostId, Locations, PerPartition, ProfileId, Rdd};

use super::amounts::{Unit, by_level, check_length, distribution, per_partition};
use super::cluster::host_set;
use super::keys;
use crate::document::{Names, Table, Value};
use crate::limits::REPLICAS;
use stagesim_spec::plan::{Bandwidth, Distribution, Draw, HostSet, Placement, RddPlan, read_times};

/// The parts of a scenario that an RDD can refer to.
pub(super) struct Surroundings<'s> {
    pub(super) hosts: &'s Names<'s>,
    pub(super) profiles: &'s Names<'s>,
    pub(super) bandwidth: Option<Bandwidth>,
}

pub(super) fn read(
    table: &Table<'_>,
    name: &str,
    partitions: u32,
    has_parents: bool,
    surroundings: &Surroundings<'_>,
) -> RddPlan {
    let mut draws = Vec::new();
    let durations = |value| per_partition(value, partitions, Value::duration);
    let mut drawable = |key, unit: Unit, draw: fn(Distribution) -> Draw| {
        let value = table.get(key)?;
        if !value.is_table() {
            return per_partition(value, partitions, |item| unit.read(item));
        }
        let amounts = distribution(value, unit)?;
        if amounts.is_constant() {
            return Some(PerPartition::Same(amounts.min));
        }
        draws.push(draw(amounts));
        None
    };
    let locality_penalty = match (table.at_most_one(&["bytes", "locality_penalty"]), &surroundings.bandwidth) {
        (Some(("bytes", _)), Some(bandwidth)) => {
            drawable("bytes", Unit::Size, Draw::Bytes).map(|bytes| read_times(&bytes, bandwidth))
        }
        (Some(("bytes", value)), None) => {
            let fix = "add `bandwidth = { rack_local = \"100MB/s\", any = \"50MB/s\" }` to [model]";
            value.error("`bytes` has no bandwidth to be read at", fix);
            None
        }
        (given, _) => given.and_then(|(_, levels)| by_level(levels, durations)).map(Box::new),
    };
    let mut rdd = Rdd {
        name: table.read("label", Value::string).unwrap_or_else(|| name.into()),
        partitions,
        parents: Vec::new(),
        cost: drawable("cost", Unit::Time, Draw::Cost).unwrap_or_default(),
        locations: Locations::default(),
        cache: table.read("cache", Value::flag).unwrap_or(false),
        locality_penalty,
        barrier: table.read("barrier", Value::flag).unwrap_or(false),
        profile: table.read("profile", |name| surroundings.profiles.resolve(name)).map(ProfileId),
        output_bytes: drawable("output_bytes", Unit::Size, Draw::OutputBytes),
        demands: None,
        failures: table
            .read("failures", |value| per_partition(value, partitions, |count| count.whole(0, u32::MAX)))
            .unwrap_or_default(),
        fail_after: table.read("fail_after", durations),
        stall: table.read("stall", durations).unwrap_or_default(),
        records: drawable("records", Unit::Count, Draw::Records).unwrap_or_default(),
        stage_delay: table.read("stage_delay", Value::duration),
        warm_up: table.read("warm_up", Value::duration).unwrap_or(0),
    };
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
