//! How many executors a log asks a shared cluster for: what its Spark keys say, and else as many as it had.

use std::collections::BTreeSet;

use stagesim_model::shared::{Manager, SharedHost};
use stagesim_model::text::counted;
use stagesim_model::{Change, Conf, Executor, HostId, IdVec, Key, Master, Model, limits};

use super::{asked_conf, sets};
use crate::Spec;
use crate::log::LogKnowledge;
use crate::log::conf::set;
use crate::resolve::fleet::{FIRST_REQUEST, main_profile, of_profile, peak};
use crate::shared::{ApplicationSpec, SharedSpec};

/// Every host that the cluster can have.
pub(super) struct Hosts<'a> {
    pub all: IdVec<HostId, SharedHost>,
    pub manager: &'a Manager,
    /// Whether executors can have more cores for tasks than their host has.
    pub can_be_overbooked: bool,
}

impl<'a> Hosts<'a> {
    pub(super) fn of(SharedSpec { cluster, applications, .. }: &'a SharedSpec) -> Self {
        let sizes_pods = |it: &ApplicationSpec| asked_conf(&it.spec, &it.settings).is_set(Key::ExecutorRequestCores);
        let can_be_overbooked = !cluster.manager.counts_cores()
            || cluster.hosts.iter().any(|host| host.capacity.cores.is_some_and(|cores| cores < host.cores))
            || (matches!(cluster.manager, Manager::Kubernetes(_)) && applications.iter().any(sizes_pods));
        Self { all: cluster.possible_hosts(), manager: &cluster.manager, can_be_overbooked }
    }

    /// No more executors of so many cores can be there at once. Memory may allow fewer.
    fn most_executors(&self, cores: u32) -> u32 {
        let on_host = |host: &SharedHost| match self.manager {
            Manager::Yarn(yarn) if !self.manager.counts_cores() => {
                host.offers().memory / yarn.minimum_allocation.memory.max(1)
            }
            _ => u64::from(host.cores / cores),
        };
        self.all.iter().map(on_host).fold(0, u64::saturating_add).min(limits::EXECUTORS.into()) as u32
    }
}

/// The executors that a model has at most at once, and the cores of the largest.
fn at_peak(model: &Model) -> (u32, u32) {
    let executors = peak(of_profile(&model.cluster, main_profile(&model.cluster)));
    (executors.len() as u32, executors.iter().map(|executor| executor.cores).max().unwrap_or(1))
}

fn gives_cores(spec: &Spec, settings: &[Change]) -> bool {
    spec.model.conf.is_set(Key::ExecutorCores)
        || sets(settings, Key::ExecutorCores)
        || settings.iter().any(|setting| setting.cores().is_some())
}

fn gives_count(settings: &[Change]) -> bool {
    settings.iter().any(|setting| setting.executors().is_some())
}

/// Whether the standalone master cuts its executors, as the recorded one did: one on each worker, of any size.
fn takes_any_cores(spec: &Spec, settings: &[Change], hosts: &Hosts) -> bool {
    spec.master(&[]) == Master::Standalone
        && matches!(hosts.manager, Manager::Standalone(_))
        && !gives_cores(spec, settings)
        && !gives_count(settings)
}

/// The settings that cut a log's executors to the size of a host, if no key sized them and no host would hold one.
pub(super) fn cut_to_hosts(spec: &Spec, settings: &[Change], hosts: &Hosts, said: &mut Vec<String>) -> Vec<Change> {
    let ((count, cores), largest) = (at_peak(&spec.model), hosts.all.iter().map(|host| host.cores).max().unwrap_or(1));
    if spec.log.is_none() || cores <= largest || gives_cores(spec, settings) || takes_any_cores(spec, settings, hosts) {
        return Vec::new();
    }
    let parts = cores.div_ceil(largest.max(1));
    let size = cores.div_ceil(parts);
    said.push(format!(
        "Its executors had {cores} cores, more than a host has, and no key sized them. Each is cut into {parts} of {size}."
    ));
    let is_sized = gives_count(settings) || spec.is_dynamic_with(settings);
    let count = (!is_sized).then(|| Change::Executors(count.saturating_mul(parts).min(limits::EXECUTORS)));
    [Change::Cores(size)].into_iter().chain(count).collect()
}

pub(super) struct Request<'a> {
    pub own: &'a Spec,
    pub log: &'a LogKnowledge,
    /// `own`, on the shared cluster's master.
    pub spec: &'a Spec,
    pub settings: &'a [Change],
    pub asked: &'a Conf,
    pub hosts: &'a Hosts<'a>,
}

impl Request<'_> {
    /// Gives the model a place for every executor that it could get. True if those can have any number of cores.
    pub(super) fn apply(&self, model: &mut Model, said: &mut Vec<String>) -> bool {
        let (had, cores) = at_peak(model);
        let takes_any_cores = takes_any_cores(self.own, self.settings, self.hosts);
        let room = if takes_any_cores { self.hosts.all.len() as u32 } else { self.hosts.most_executors(cores) };
        if self.own.master(&[]) == Master::Local {
            said.push(
                "It ran in local mode. Here its driver is apart, and its tasks run in executors of their own.".into(),
            );
        }
        if self.spec.is_dynamic_with(self.settings) {
            self.make_elastic(model, room, said);
            if takes_any_cores {
                // Spark does not know the size of such executors, and asks for one for each task.
                let one_task = model.demand(None).cpus.rounded_up() as u32;
                model.cluster.executors.iter_mut().filter(|it| it.profile.is_none()).for_each(|it| it.cores = one_task);
            }
        } else if let Some(count) = self.count(cores, takes_any_cores, said).map(|count| count.min(room))
            && count > had
        {
            if !takes_any_cores {
                said.push(format!(
                    "It asks for {}, and had {had}. Its partitions stay as they were.",
                    counted(count, "executor")
                ));
            }
            self.replace_executors(model, count);
        }
        takes_any_cores
    }

    /// What its keys ask for without dynamic allocation. `None` if they do not tell, or if settings have said it.
    fn count(&self, cores: u32, takes_any_cores: bool, said: &mut Vec<String>) -> Option<u32> {
        let is_sized = gives_count(&self.spec.effective(self.settings));
        let most_cores = self.asked.optional_number(Key::MaxCores).map(|cores| cores as u32);
        let by_cores = |most: u32| if takes_any_cores { most } else { most / cores };
        match (self.own.master(&[]), self.hosts.manager) {
            _ if is_sized && !takes_any_cores => None,
            (Master::Standalone, Manager::Standalone(master)) => {
                let most = most_cores.or(master.default_cores);
                if most.is_none() {
                    said.push("It has no spark.cores.max, so it takes every core that it can get.".into());
                }
                Some(most.map_or(u32::MAX, by_cores))
            }
            (Master::Standalone | Master::Mesos, _) if most_cores.is_some() => most_cores.map(by_cores),
            (Master::Yarn | Master::Kubernetes, manager) if self.log.fleet.instances.is_some() => {
                if let Manager::Standalone(_) = manager {
                    said.push(
                        "Its spark.executor.instances is kept, which on this master takes a spark.cores.max.".into(),
                    );
                }
                self.log.fleet.instances
            }
            _ => {
                said.push(
                    "No key says how many executors it asks this manager for, so it asks for those that it had.".into(),
                );
                None
            }
        }
    }

    fn make_elastic(&self, model: &mut Model, room: u32, said: &mut Vec<String>) {
        let (asked, conf) = (self.asked, &mut model.conf);
        let given = self.settings.iter().rev().find_map(Change::executors).unwrap_or(u32::MAX);
        let most = asked.count(Key::MaxExecutors).min(given);
        let instances = self.log.fleet.instances.filter(|_| !sets(self.settings, Key::ExecutorInstances));
        let mut first_request = 1;
        for key in FIRST_REQUEST {
            let count = instances.filter(|_| key == Key::ExecutorInstances).unwrap_or(asked.count(key)).min(most);
            set(conf, key, count);
            first_request = first_request.max(count);
        }
        set(conf, Key::Dynamic, true);
        model.replays_allocation = false;
        let tasks = model.workload.rdds.iter().map(|rdd| rdd.partitions).fold(first_request, u32::saturating_add);
        self.replace_executors(model, most.min(room).min(tasks).max(1));
        let limit = if asked.is_set(Key::MaxExecutors) { "" } else { ", with no maximum but the cluster" };
        said.push(format!("Its dynamic allocation is simulated, not replayed{limit}."));
    }

    fn replace_executors(&self, model: &mut Model, count: u32) {
        self.log.replace_executors(model, count);
        // Settings may have made copies before, whose names the new ones would repeat.
        let mut names = BTreeSet::new();
        for (position, Executor { id, .. }) in model.cluster.executors.iter_mut().enumerate() {
            if !names.insert(id.clone()) {
                *id = format!("{id}+{position}");
            }
        }
    }
}
