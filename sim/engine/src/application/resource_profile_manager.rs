//! The resource profiles in use, after Spark's `ResourceProfileManager`.

use stagesim_model::{Cpus, Demand, Executor, IdVec, Key, Model, Profile, ProfileId};

use crate::messages::ProfileKey;

/// What a stage's tasks ask of an executor.
#[derive(Clone, Copy)]
pub(crate) struct Need {
    pub profile: ProfileKey,
    pub demand: Demand,
    /// Without dynamic allocation, a task-only profile runs on executors of any profile.
    pub any_executor: bool,
    pub(super) limit: Limit,
}

/// The resource that Spark counts an executor's slots by. It settles that from the requests, not from the executors.
#[derive(Clone, Copy)]
pub(super) enum Limit {
    Cores,
    Gpus,
    /// The tasks need GPUs, and `spark.executor.cores` does not say which runs out first.
    Either,
}

#[derive(Clone, Default)]
pub(crate) struct ResourceProfileManager {
    /// `None` for the default profile.
    entries: IdVec<ProfileKey, (Option<Profile>, Need)>,
}

impl ResourceProfileManager {
    pub(crate) fn new(model: &Model) -> Self {
        let mut profiles = Self { entries: IdVec::new() };
        for profile in [None].into_iter().chain(model.workload.profiles.iter().cloned().map(Some)) {
            profiles.add(profile, model);
        }
        profiles
    }

    fn add(&mut self, profile: Option<Profile>, model: &Model) -> ProfileKey {
        let demand = model.demand(profile.as_ref());
        let limit = match requested(profile.as_ref(), model) {
            _ if demand.gpus.0 == 0 => Limit::Cores,
            (Some(cores), Some(gpus)) if demand.slots_by_gpus(gpus) < Cpus::whole(cores).slots(demand.cpus) => {
                Limit::Gpus
            }
            (Some(_), Some(_)) => Limit::Cores,
            _ => Limit::Either,
        };
        let need = Need {
            profile: self.entries.next_id(),
            demand,
            limit,
            any_executor: !model.is_dynamic() && profile.as_ref().is_some_and(Profile::is_task_only),
        };
        self.entries.push((profile, need))
    }

    pub(crate) fn need(&self, key: ProfileKey) -> Need {
        self.entries[key].1
    }

    pub(crate) fn name(&self, key: ProfileKey) -> &str {
        self.entries[key].0.as_ref().map_or("default", |profile| &profile.name)
    }

    /// An executor with fewer free cores than this is full.
    pub(crate) fn fewest_cpus(&self) -> Cpus {
        self.entries.iter().map(|(_, need)| need.demand.cpus).min().unwrap_or(Cpus::ONE)
    }

    /// The profile of a stage whose RDDs name these: the largest of each request. `None` if Spark may not merge them.
    pub(crate) fn for_stage(&mut self, named: &[ProfileId], model: &Model) -> Option<ProfileKey> {
        if named.len() <= 1 {
            return Some(ProfileKey::of(named.first().copied()));
        }
        if !model.conf.flag(Key::MergeProfiles) {
            return None;
        }
        let parts = || named.iter().map(|id| &model.workload.profiles[*id]);
        let merged = Profile {
            name: parts().map(|part| part.name.as_str()).collect::<Vec<_>>().join("+"),
            task_cpus: parts().filter_map(|part| part.task_cpus).max(),
            task_gpus: parts().filter_map(|part| part.task_gpus).reduce(f64::max),
            executor_cores: parts().filter_map(|part| part.executor_cores).max(),
            executor_gpus: parts().filter_map(|part| part.executor_gpus).max(),
        };
        let requests = |of: &Profile| (of.task_cpus, of.task_gpus, of.executor_cores, of.executor_gpus);
        let same =
            self.entries.entries().find(|(_, (known, _))| known.as_ref().map(requests) == Some(requests(&merged)));
        Some(same.map(|(key, _)| key).unwrap_or_else(|| self.add(Some(merged), model)))
    }

    /// How many tasks Spark reckons that one executor of the profile runs. It goes by what was requested;
    /// `example` stands in where nothing was.
    pub(crate) fn tasks_per_executor(&self, key: ProfileKey, example: Option<&Executor>, model: &Model) -> u32 {
        let (profile, need) = &self.entries[key];
        let (cores, gpus) = requested(profile.as_ref(), model);
        let cores = cores.or(example.map(|executor| executor.cores)).unwrap_or(1);
        let gpus = gpus.or(example.map(|executor| model.gpus_of(executor))).unwrap_or(0);
        need.demand.slots(cores, gpus).max(1)
    }
}

/// The cores and GPUs of an executor, as far as the profile or the configuration asks for them.
fn requested(profile: Option<&Profile>, model: &Model) -> (Option<u32>, Option<u32>) {
    let configured = |key| model.conf.optional_number(key).map(|count| count as u32).filter(|count| *count > 0);
    (
        profile.and_then(|profile| profile.executor_cores).or(configured(Key::ExecutorCores)),
        profile.and_then(|profile| profile.executor_gpus).or(configured(Key::ExecutorGpus)),
    )
}
