//! The hosts of a shared cluster, its manager and its autoscaler.

use std::sync::Arc;

use stagesim_model::shared::{Autoscaler, Kubernetes, Manager, Scoring, SharedCluster, SharedHost};
use stagesim_model::{Capacity, Problem, limits};

use super::{Context, keys, yarn};
use crate::diagnostics::Severity;
use crate::document::{Names, Table, Value};
use crate::limits::KEY_BYTES;
use crate::scenario::stored::Record;

/// The sections of each of [`keys::MANAGERS`].
const SECTIONS: [&[&str]; 3] = [&[], &["yarn", "queues"], &["kubernetes", "namespaces"]];

/// Also gives the text of its `capacity-scheduler.xml`.
pub(super) fn read(root: &Table<'_>, context: Context<'_>) -> (SharedCluster, Option<Arc<str>>) {
    let table = root.table("cluster", &keys::SHARED_CLUSTER);
    let (manager, scheduler_file) = manager(root, table.and_then(|table| table.get("manager")));
    let mut reader = HostReader { hosts: Vec::new(), names: Names::new("host"), manager: &manager, context };
    table.iter().for_each(|table| reader.add_by_count(table));
    for table in root.tables("hosts", &keys::SHARED_HOST, limits::HOSTS as usize) {
        reader.add_group(&table);
    }
    if reader.hosts.is_empty() && root.value.document.error_count() == 0 {
        let fix = "give [cluster] its `hosts`, `cores` and `memory`, or list [[hosts]]";
        root.get("cluster").unwrap_or(root.value).error("the cluster has no hosts", fix);
    }
    let hosts = reader.hosts;
    let autoscaler = root.table("autoscaler", &keys::AUTOSCALER).map(|table| autoscaler(&table, &hosts));
    (SharedCluster { hosts: hosts.into(), manager, autoscaler }, scheduler_file)
}

/// Without `manager`, the sections that are there say which it is.
fn manager(root: &Table<'_>, named: Option<Value<'_>>) -> (Manager, Option<Arc<str>>) {
    let implied = SECTIONS.iter().position(|sections| sections.iter().any(|key| root.get(key).is_some()));
    let chosen = named.and_then(|name| name.choice("manager", keys::MANAGERS)).or(implied).unwrap_or(0);
    for (other, sections) in SECTIONS.iter().enumerate().filter(|(other, _)| *other != chosen) {
        for (key, value) in sections.iter().filter_map(|key| Some((key, root.get(key)?))) {
            let cause =
                format!("`{key}` is for {}, and the manager is {}", keys::MANAGERS[other], keys::MANAGERS[chosen]);
            value
                .error(cause, format!("remove it, or write `manager = \"{}\"` under [cluster]", keys::MANAGERS[other]));
        }
    }
    match keys::MANAGERS[chosen] {
        "yarn" => {
            let (yarn, file) = yarn::read(root);
            (Manager::Yarn(yarn), file)
        }
        "kubernetes" => (Manager::Kubernetes(kubernetes(root)), None),
        _ => (Manager::default(), None),
    }
}

fn kubernetes(root: &Table<'_>) -> Kubernetes {
    let tables = root.tables("namespaces", &keys::NAMESPACE, limits::QUEUES);
    Names::of("namespace", &tables);
    let settings = root.table("kubernetes", &keys::KUBERNETES);
    let scoring = settings.and_then(|table| table.read("scoring", |word| word.choice("scoring", keys::SCORINGS)));
    Kubernetes {
        namespaces: tables.iter().map(|table| Record::from_table(table, 0)).collect(),
        scoring: scoring.map_or(Scoring::default(), |index| [Scoring::LeastAllocated, Scoring::MostAllocated][index]),
    }
}

fn autoscaler(table: &Table<'_>, hosts: &[SharedHost]) -> Autoscaler {
    let autoscaler: Autoscaler = Record::from_table(table, 0);
    let listed = hosts.iter().filter(|host| !host.is_scheduled()).count();
    let most = autoscaler.max_hosts;
    if let Some(value) = table.get("max_hosts").filter(|_| most > 0) {
        if most < autoscaler.min_hosts {
            value.error(format!("`max_hosts` is below `min_hosts`, {}", autoscaler.min_hosts), "raise it");
        } else if (most as usize) < listed {
            let cause = format!("`max_hosts` is below the {listed} hosts that the cluster starts with");
            value.error(cause, "raise it, or start with fewer");
        }
    }
    autoscaler
}

struct HostReader<'a, 's> {
    hosts: Vec<SharedHost>,
    names: Names<'a>,
    manager: &'s Manager,
    context: Context<'s>,
}

impl<'a> HostReader<'a, '_> {
    fn add_by_count(&mut self, table: &Table<'a>) {
        if ["hosts", "cores", "memory", "racks", "capacity"].iter().all(|key| table.get(key).is_none()) {
            return;
        }
        let count: u32 = table.require("hosts").and(table.stored("hosts")).unwrap_or(1);
        let racks = table.read("racks", |racks| racks.whole(1, count));
        table.require("cores");
        let pattern = self.pattern(table);
        for index in 0..count {
            let rack = racks.map(|racks| format!("rack{}", index % racks + 1));
            self.add(table, SharedHost { name: format!("host{}", index + 1), rack, ..pattern.clone() });
        }
    }

    fn add_group(&mut self, table: &Table<'a>) {
        let (name, count) = (table.read("name", short_name).unwrap_or("?".into()), table.stored::<u32>("count"));
        let joins = table.read("joins", |time| self.context.instant(time, 0)).unwrap_or(0);
        let leaves = table.read("leaves", |time| self.context.instant(time, joins + 1));
        if let Some(value) = table.get("leaves").filter(|_| leaves.is_some_and(|leaves| leaves <= joins)) {
            value.error(format!("host `{name}` leaves no later than it joins"), "make `leaves` later than `joins`");
        }
        let pattern = SharedHost { rack: table.read("rack", short_name), joins, leaves, ..self.pattern(table) };
        if self.hosts.len() + count.unwrap_or(1) as usize > limits::HOSTS as usize {
            return table.value.error(format!("the cluster is past the limit of {} hosts", limits::HOSTS), "use fewer");
        }
        for number in 1..=count.unwrap_or(1) {
            let name = count.map_or(name.clone(), |_| format!("{name}{number}"));
            self.add(table, SharedHost { name, ..pattern.clone() });
        }
    }

    /// As with `--host-cores`, the cores that are handed out are taken to be all that the host has.
    fn pattern(&self, table: &Table<'a>) -> SharedHost {
        let cores = table.stored("cores").unwrap_or(1);
        if matches!(self.manager, Manager::Yarn(_)) && table.get("memory").is_none() {
            let fix = "add `memory`: their yarn.nodemanager.resource.memory-mb, such as \"56g\"";
            table.value.error("YARN hands out memory, and that of these hosts is not given", fix);
        }
        let capacity: Capacity = table.stored("capacity").unwrap_or_default();
        let capacity = Capacity { cores: capacity.cores.or(Some(cores)), ..capacity };
        SharedHost { capacity, ..SharedHost::new(String::new(), cores, table.stored("memory")) }
    }

    fn add(&mut self, table: &Table<'a>, host: SharedHost) {
        if self.names.find(&host.name).is_some() {
            let twice = || Problem::new(format!("host `{}` is defined twice", host.name), "give each its own name");
            table.value.note(Severity::Error, twice);
        }
        self.names.add(host.name.clone().into());
        self.hosts.push(host);
    }
}

/// A text that may be copied many times over.
pub(super) fn short_name(value: Value<'_>) -> Option<String> {
    value.parsed("text", |text| match text.len() {
        1..=KEY_BYTES => Ok(text.into()),
        _ => Err(Problem::new("the name is empty or too long", format!("use from 1 to {KEY_BYTES} bytes"))),
    })
}
