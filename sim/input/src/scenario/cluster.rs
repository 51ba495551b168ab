//! Racks, hosts, executors and resource profiles.

use stagesim_model::{Capacity, Cluster, Executor, Host, HostId, IdVec, Profile, ProfileId, RackId, limits};

use super::keys;
use super::stored::Record;
use crate::document::{Names, Table, Value};
use stagesim_spec::plan::HostSet;

pub(super) struct ClusterReader<'a> {
    pub(super) cluster: Cluster,
    pub(super) racks: Names<'a>,
    pub(super) hosts: Names<'a>,
    pub(super) executors: Names<'a>,
}

impl<'a> ClusterReader<'a> {
    fn empty() -> Self {
        Self {
            cluster: Cluster::default(),
            racks: Names::new("rack"),
            hosts: Names::new("host"),
            executors: Names::new("executor"),
        }
    }

    /// Equal executors, each on a host of its own.
    pub(super) fn uniform(executors: u32, cores: u32) -> Self {
        let mut reader = Self::empty();
        (1..=executors).for_each(|number| reader.add_host(format!("host{number}"), None, Capacity::default()));
        reader.add_executors(executors, cores, None);
        reader
    }

    pub(super) fn read(root: &Table<'a>, profiles: &Names<'_>) -> Self {
        let mut reader = Self::empty();
        if let Some(table) = root.table("cluster", &keys::CLUSTER) {
            reader.add_by_count(&table);
        }
        for table in root.tables("hosts", &keys::HOST, limits::HOSTS as usize - reader.hosts.len()) {
            reader.hosts.define(table.get("name"));
            let rack = table.read("rack", Value::text).map(|rack| RackId(reader.racks.find_or_add(rack)));
            reader.cluster.hosts.push(Host { rack, ..Record::from_table(&table, 0) });
        }
        let hosts_are_listed = reader.hosts.len() > 0;
        for table in root.tables("executors", &keys::EXECUTOR, limits::EXECUTORS as usize - reader.executors.len()) {
            reader.executors.define(table.get("id"));
            // If the scenario lists no hosts, those of its executors are all there are.
            let name = table.read("host", Value::spelling).filter(|_| !hosts_are_listed);
            if let Some(name) = name.filter(|name| reader.hosts.find(name).is_none()) {
                reader.add_host(name.into(), None, Capacity::default());
            }
            reader.cluster.executors.push(executor(&table, &reader.hosts, profiles));
        }
        reader.cluster.racks = reader.racks.iter().map(String::from).collect();
        reader
    }

    /// Hosts go to racks in turn, and executors to hosts, so that any first few of them are well spread.
    fn add_by_count(&mut self, table: &Table<'a>) {
        let hosts = table.read("hosts", |hosts| hosts.whole(1, limits::HOSTS));
        let size = table.at_most_one(&["executors", "executors_per_host"]);
        let executors = size.and_then(|(key, value)| {
            let hosts = if key == "executors" { 1 } else { table.require("hosts").and(hosts)? };
            Some(hosts * value.whole(1, limits::EXECUTORS / hosts)?)
        });
        if size.is_none() && table.get("hosts").is_none() {
            table.value.error("[cluster] has no size", "add `executors`, `hosts` or both");
        }
        let (hosts, executors) = (hosts.or(executors).unwrap_or(1), executors.or(hosts).unwrap_or(1));
        let racks = table.read("racks", |racks| racks.whole(1, hosts));
        let cores = table.read("cores", |cores| cores.whole(1, limits::CORES)).unwrap_or(limits::CORES);
        let gpus = table.read("gpus", |gpus| gpus.whole(0, limits::GPUS));
        let capacity = table.stored("capacity").unwrap_or_default();
        for index in 0..hosts {
            let rack = racks.map(|racks| RackId(self.racks.find_or_add(format!("rack{}", index % racks + 1).into())));
            self.add_host(format!("host{}", index + 1), rack, capacity);
        }
        self.add_executors(executors, cores, gpus);
    }

    fn add_executors(&mut self, count: u32, cores: u32, gpus: Option<u32>) {
        let hosts = self.hosts.len() as u32;
        for index in 0..count {
            let id = (index + 1).to_string();
            self.executors.add(id.clone().into());
            self.cluster.executors.push(Executor { gpus, ..Executor::new(id, HostId(index % hosts), cores) });
        }
    }

    fn add_host(&mut self, name: String, rack: Option<RackId>, capacity: Capacity) {
        self.hosts.add(name.clone().into());
        self.cluster.hosts.push(Host { name, rack, capacity });
    }
}

pub(super) fn executor(table: &Table<'_>, hosts: &Names<'_>, profiles: &Names<'_>) -> Executor {
    let mut executor = Executor {
        id: table.read("id", Value::spelling).unwrap_or("?".into()).into(),
        host: HostId(table.read("host", |name| hosts.resolve(name)).unwrap_or(0)),
        profile: table.read("profile", |name| profiles.resolve(name)).map(ProfileId),
        ..Record::from_table(table, 0)
    };
    if let Some(value) = table.get("crashes") {
        if executor.leaves.is_some() || executor.drains {
            let cause = format!("executor `{}` cannot both crash and leave", executor.id);
            value.error(cause, "keep `crashes`, or else `leaves` and `drains`");
        }
        (executor.leaves, executor.crashes) = (value.duration(), true);
    }
    let goes = if executor.crashes { "crashes" } else { "leaves" };
    if let Some(value) = table.get(goes).filter(|_| executor.leaves.is_some_and(|at| at <= executor.joins)) {
        let cause = format!("executor `{}` {goes} no later than it joins, at {} ms", executor.id, executor.joins);
        value.error(cause, format!("make `{goes}` later than `joins`"));
    }
    if let Some(value) = table.get("slowdown").filter(|_| executor.slowdown == 0.0) {
        value.error("a slowdown of 0 would make every task take no time", "use 1 for normal speed, 2 for half of it");
    }
    executor
}

/// The first so many hosts, or a list of names.
pub(super) fn host_set(value: Value<'_>, hosts: &Names<'_>) -> Option<HostSet> {
    if value.spelling().is_some_and(|text| stagesim_model::units::number(&text).is_ok()) {
        return value.whole(1, hosts.len().max(1) as u32).map(HostSet::First);
    }
    if value.is_empty_list() {
        value.error("the list names no host", "name at least one, or leave the key out");
    }
    let mut named: Vec<HostId> = value.one_or_many().filter_map(|name| hosts.resolve(name)).map(HostId).collect();
    named.sort_unstable();
    named.dedup();
    Some(HostSet::Named(named.into()))
}

pub(super) fn profiles(tables: &[Table<'_>], names: &Names<'_>) -> IdVec<ProfileId, Profile> {
    tables
        .iter()
        .zip(names.iter())
        .map(|(table, name)| Profile { name: name.into(), ..Record::from_table(table, 0) })
        .collect()
}
