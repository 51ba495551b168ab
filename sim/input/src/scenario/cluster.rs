//! Racks, hosts, executors and resource profiles.

use stagesim_model::{Cluster, Executor, Host, HostId, IdVec, Profile, ProfileId, RackId, limits};

use super::keys;
use crate::document::{Names, Table, Value};
use crate::limits::SLOWDOWN;
use stagesim_spec::plan::HostSet;

pub(super) struct ClusterReader<'a> {
    pub(super) cluster: Cluster,
    pub(super) racks: Names<'a>,
    pub(super) hosts: Names<'a>,
    pub(super) executors: Names<'a>,
}

impl<'a> ClusterReader<'a> {
    pub(super) fn read(root: &Table<'a>, profiles: &Names<'_>) -> Self {
        let mut reader = Self {
            cluster: Cluster::default(),
            racks: Names::new("rack"),
            hosts: Names::new("host"),
            executors: Names::new("executor"),
        };
        if let Some(table) = root.table("cluster", &keys::CLUSTER) {
            reader.add_by_count(&table);
        }
        let mut racks = std::mem::take(&mut reader.cluster.hosts).map(|host| host.rack);
        for table in root.tables("hosts", &keys::HOST, limits::HOSTS as usize - reader.hosts.len()) {
            reader.hosts.define(table.get("name"));
            racks.push(table.read("rack", Value::text).map(|rack| RackId(reader.racks.find_or_add(rack))));
        }
        let hosts_are_listed = reader.hosts.len() > 0;
        for table in root.tables("executors", &keys::EXECUTOR, limits::EXECUTORS as usize - reader.executors.len()) {
            reader.add_executor(&table, hosts_are_listed, profiles);
        }
        let racks = racks.iter().copied().chain(std::iter::repeat(None));
        reader.cluster.hosts =
            reader.hosts.iter().zip(racks).map(|(name, rack)| Host::new(name.into(), rack)).collect();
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
        for index in 0..hosts {
            let rack = racks.map(|racks| RackId(self.racks.find_or_add(format!("rack{}", index % racks + 1).into())));
            let name = format!("host{}", index + 1);
            self.hosts.add(name.clone().into());
            self.cluster.hosts.push(Host::new(name, rack));
        }
        for index in 0..executors {
            let id = (index + 1).to_string();
            self.executors.add(id.clone().into());
            self.cluster.executors.push(Executor { gpus, ..Executor::new(id, HostId(index % hosts), cores) });
        }
    }

    /// If the scenario lists no hosts, those of its executors are all there are.
    fn add_executor(&mut self, table: &Table<'a>, hosts_are_listed: bool, profiles: &Names<'_>) {
        self.executors.define(table.get("id"));
        let host = table.read("host", |host| {
            if hosts_are_listed { self.hosts.resolve(host) } else { Some(self.hosts.find_or_add(host.text()?)) }
        });
        let executor = Executor {
            id: self.executors.name(self.executors.len() - 1).into(),
            host: HostId(host.unwrap_or(0)),
            // A count that could not be read must not also be blamed for a task that does not fit.
            cores: table.read("cores", |cores| cores.whole(1, limits::CORES)).unwrap_or(limits::CORES),
            gpus: table.read("gpus", |gpus| gpus.whole(0, limits::GPUS)),
            profile: table.read("profile", |name| profiles.resolve(name)).map(ProfileId),
            joins: table.read("joins", Value::duration).unwrap_or(0),
            leaves: table.read("leaves", Value::duration),
            drains: table.read("drains", Value::flag).unwrap_or(false),
            slowdown: table.read("slowdown", |slowdown| slowdown.number(0.0, SLOWDOWN)).unwrap_or(1.0),
            warm_up: table.read("warm_up", Value::duration),
        };
        if let Some(value) = table.get("leaves").filter(|_| executor.leaves.is_some_and(|at| at <= executor.joins)) {
            let cause = format!("executor `{}` leaves no later than it joins, at {} ms", executor.id, executor.joins);
            value.error(cause, "make `leaves` later than `joins`");
        }
        if let Some(value) = table.get("slowdown").filter(|_| executor.slowdown == 0.0) {
            value.error(
                "a slowdown of 0 would make every task take no time",
                "use 1 for normal speed, 2 for half of it",
            );
        }
        self.cluster.executors.push(executor);
    }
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
    let profiles = tables.iter().zip(names.iter()).map(|(table, name)| Profile {
        name: name.into(),
        task_cpus: table.read("task_cpus", |cpus| cpus.whole(1, limits::CORES)),
        task_gpus: table.read("task_gpus", |gpus| gpus.number(0.0, limits::GPUS.into())),
        executor_cores: table.read("executor_cores", |cores| cores.whole(1, limits::CORES)),
        executor_gpus: table.read("executor_gpus", |gpus| gpus.whole(0, limits::GPUS)),
    });
    profiles.collect()
}
