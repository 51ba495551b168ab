//! The log's resource profiles, and which tasks each executor can run.

use std::collections::BTreeMap;
use std::sync::Arc;

use stagesim_model::{Conf, Executor, HostId, IdVec, Key, Model, Profile, ProfileId};

use crate::conf::set;
use crate::facts::{ExecutorNo, Facts};

pub(super) struct ExecutorKinds<'a> {
    facts: &'a Facts,
    hosts: &'a IdVec<ExecutorNo, HostId>,
    /// By Spark's id, those that an executor can serve.
    pub profiles: BTreeMap<u32, ProfileId>,
    /// It has the settings and the profiles, and nothing else.
    pub model: Model,
}

impl<'a> ExecutorKinds<'a> {
    pub(super) fn of(facts: &'a Facts, conf: &Conf, hosts: &'a IdVec<ExecutorNo, HostId>) -> Self {
        let mut model = Model { conf: conf.clone(), ..Model::default() };
        let is_served = |(id, profile): &(&u32, &Profile)| {
            profile.is_task_only() || facts.executors.iter().any(|executor| executor.profile == **id)
        };
        let known = &mut Arc::make_mut(&mut model.workload).profiles;
        let profiles = facts.profiles.iter().filter(is_served).map(|(id, profile)| (*id, known.push(profile.clone())));
        let mut kinds = Self { facts, hosts, profiles: profiles.collect(), model };
        // Tasks did run, so they did not wait for GPUs that the log does not show.
        if conf.is_set(Key::TaskGpus)
            && facts.executors.ids().all(|number| kinds.model.gpus_of(&kinds.executor(number, 1)) == 0)
        {
            set(&mut kinds.model.conf, Key::TaskGpus, 0);
        }
        kinds
    }

    pub(super) fn executor(&self, number: ExecutorNo, cores: u32) -> Executor {
        let recorded = &self.facts.executors[number];
        let id = if recorded.id.is_empty() { "unnamed".to_owned() } else { recorded.id.clone() };
        let profile = self.profiles.get(&recorded.profile).copied();
        let profile = profile.filter(|profile| !self.model.workload.profiles[*profile].is_task_only());
        Executor { gpus: recorded.gpus, profile, ..Executor::new(id, self.hosts[number], cores) }
    }

    /// How many tasks of Spark's `profile` the executor runs at once.
    pub(super) fn slots(&self, number: ExecutorNo, cores: u32, profile: u32) -> u32 {
        let profile = self.profiles.get(&profile).map(|id| &self.model.workload.profiles[*id]);
        self.model.demand(profile).slots(cores, self.model.gpus_of(&self.executor(number, cores)))
    }
}
