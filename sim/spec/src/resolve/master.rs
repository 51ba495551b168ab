//! What the keys that size a cluster mean on each master, and which of them ask Spark for a given size.

use stagesim_model::{Change, Conf, Key, Master, Problem, limits, units};

use super::fleet::{FIRST_REQUEST, peak};
use crate::Spec;

/// The number in the last of the settings that has one.
fn last(settings: &[Change], number: fn(&Change) -> Option<u32>) -> Option<u32> {
    settings.iter().rev().find_map(number)
}

fn switch(settings: &[Change], key: Key) -> Option<bool> {
    units::boolean(settings.iter().rev().find_map(|setting| setting.value_of(key))?).ok()
}

fn count(setting: &Change, key: Key) -> Option<u32> {
    units::whole(setting.value_of(key)?, 0, u32::MAX).ok()
}

impl Spec {
    /// A local application that the settings give several executors has moved to some cluster.
    pub fn master(&self, settings: &[Change]) -> Master {
        match self.log.as_ref().map(|log| log.recording.application.master) {
            Some(Master::Local) if settings.iter().any(|setting| setting.executors() > Some(1)) => Master::Unknown,
            master => master.unwrap_or_default(),
        }
    }

    /// Whether its release of Spark has the key, under any name.
    pub fn has_key(&self, key: Key) -> bool {
        key.name_in(self.model.conf.version()).is_some()
    }

    /// Whether the application has dynamic allocation under these settings. A number of executors fixes a log's cluster.
    pub fn is_dynamic_with(&self, settings: &[Change]) -> bool {
        let is_fixed = self.log.is_some() && last(settings, Change::executors).is_some();
        switch(settings, Key::Dynamic).unwrap_or(self.is_dynamic() && !is_fixed)
    }

    /// The application's own `spark.executor.instances`.
    pub fn instances(&self) -> Option<u32> {
        let own = || Some(self.model.conf.count(Key::ExecutorInstances)).filter(|count| *count > 0);
        self.log.as_ref().map_or_else(own, |log| log.fleet.instances)
    }

    /// Why Spark would pass over this key on the application's master, if it would.
    pub(crate) fn master_ignores(&self, key: Key, settings: &[Change]) -> Option<&'static str> {
        let is_about = |prefix| key.name().starts_with(prefix);
        let is_size = key == Key::MaxCores || (key == Key::ExecutorInstances && !self.is_dynamic_with(settings));
        Some(match (self.master(settings), key) {
            (Master::Local, Key::Master) => return None,
            (_, Key::Master) => "the input did not run in local mode; size it with --executors and --cores",
            (Master::Local, Key::TaskMaxFailures) => "local mode takes the limit F from spark.master=local[N,F]",
            (Master::Local, _) if is_size || is_about("spark.dynamicAllocation.") => {
                "local mode has one executor, which spark.master=local[N] gives N cores"
            }
            (Master::Local, _) if is_about("spark.speculation") => "local mode does not speculate",
            (Master::Databricks, _) if is_size || is_about("spark.dynamicAllocation.") => {
                "Databricks sizes a cluster by its number of workers; simulate that with --executors"
            }
            (Master::Standalone | Master::Mesos, Key::ExecutorInstances) if is_size => {
                "the application's master hands out cores up to spark.cores.max, so set that"
            }
            (Master::Yarn | Master::Kubernetes, Key::MaxCores) => {
                "only standalone and Mesos masters read it; set spark.executor.instances"
            }
            _ => return None,
        })
    }

    /// The settings with each key that sizes the cluster followed by the size that it gives, and without the keys that
    /// the master or the release ignores. A bad value stays as it is, for [`apply`](super::apply) to report.
    pub fn as_sizes(&self, settings: &[Change]) -> Vec<Change> {
        let is_dynamic = switch(settings, Key::Dynamic).unwrap_or(self.is_dynamic());
        let mut sized = Vec::new();
        for setting in settings {
            // Local mode has a limit of its own, but still checks exclusion against the configured one.
            let key = setting.spark_key().filter(|key| *key != Key::TaskMaxFailures);
            if key.is_some_and(|key| self.master_ignores(key, settings).is_some())
                || self.model.conf.passes_over(&setting.key()).is_some()
            {
                continue;
            }
            let instances = count(setting, Key::ExecutorInstances).filter(|_| !is_dynamic);
            let size = instances.filter(|count| (1..=limits::EXECUTORS).contains(count));
            sized.push(size.map_or_else(|| setting.clone(), Change::Executors));
            if let Some(cores) = count(setting, Key::MaxCores) {
                let executors = (cores / self.executor_cores(settings)).clamp(1, limits::EXECUTORS);
                let given = settings.iter().rev().find_map(|setting| count(setting, Key::MaxExecutors));
                let most = given.unwrap_or(self.model.conf.count(Key::MaxExecutors)).min(executors);
                sized.push(if is_dynamic {
                    Change::set(Key::MaxExecutors, most)
                } else {
                    Change::Executors(executors)
                });
            }
            let local = setting.value_of(Key::Master).and_then(Conf::local_master);
            sized.extend(local.map(|(threads, _)| Change::Cores(threads)));
        }
        sized
    }

    /// The cores of an executor of the default profile.
    pub(crate) fn executor_cores(&self, settings: &[Change]) -> u32 {
        let plain = self.model.cluster.executors.iter().filter(|executor| executor.profile.is_none());
        last(settings, Change::cores).or_else(|| plain.map(|executor| executor.cores).max()).unwrap_or(1).max(1)
    }

    /// The same settings in the keys that this master and release obey, less those that the application has already.
    /// A [`Change::Executors`] remains only where no Spark key can say it.
    pub fn for_spark(&self, settings: &[Change]) -> Vec<Change> {
        let (master, mut settings) = (self.master(settings), self.effective(settings));
        let is_dynamic = self.is_dynamic_with(&settings);
        let sizes = match master {
            Master::Local => self.local_size(&settings),
            _ => self.cluster_size(master, &settings),
        };
        settings.retain(|setting| match setting {
            Change::Executors(_) | Change::Cores(_) => false,
            _ => match setting.spark_key() {
                Some(Key::Master | Key::MaxCores | Key::Dynamic) => false,
                Some(Key::TaskMaxFailures) => master != Master::Local,
                _ => true,
            },
        });
        let is_new = |setting: &Change| sizes.iter().all(|size| size.key() != setting.key()) && !self.has(setting);
        let others: Vec<Change> = settings.into_iter().filter(is_new).collect();
        let switch = (is_dynamic != self.is_dynamic() && master != Master::Databricks)
            .then(|| Change::set(Key::Dynamic, is_dynamic));
        switch.into_iter().chain(sizes).chain(others).collect()
    }

    /// Whether the application has this value of a Spark key already.
    fn has(&self, setting: &Change) -> bool {
        let (own, mut conf) = (&self.model.conf, self.model.conf.clone());
        match setting.spark_key() {
            Some(Key::ExecutorInstances) => count(setting, Key::ExecutorInstances) == self.instances(),
            // An unset key may follow another one, which changes too.
            Some(key) if key.follows_another() && !own.is_set(key) => false,
            Some(key) => crate::log::conf::set(&mut conf, key, setting.value()) && conf.text(key) == own.text(key),
            None => false,
        }
    }

    fn local_size(&self, settings: &[Change]) -> Vec<Change> {
        let now = (self.executor_cores(&[]), self.model.task_max_failures());
        let failures = last(settings, |setting| Some(Conf::local_master(setting.value_of(Key::Master)?)?.1));
        match (self.executor_cores(settings), failures.unwrap_or(now.1)) {
            same if same == now => Vec::new(),
            (threads, 1) => vec![Change::set(Key::Master, format!("local[{threads}]"))],
            (threads, failures) => vec![Change::set(Key::Master, format!("local[{threads},{failures}]"))],
        }
    }

    fn cluster_size(&self, master: Master, settings: &[Change]) -> Vec<Change> {
        let (conf, executors) = (&self.model.conf, &self.model.cluster.executors);
        let is_dynamic = self.is_dynamic_with(settings);
        let now = if self.log.is_some() { peak(executors.iter()).len() } else { executors.len() } as u32;
        let switches = is_dynamic != self.is_dynamic();
        let cores = self.executor_cores(settings);
        let recuts = last(settings, Change::cores).is_some() && executors.iter().any(|other| other.cores != cores);
        let given_most = settings.iter().find_map(|setting| count(setting, Key::MaxExecutors)).filter(|_| is_dynamic);
        let wanted = last(settings, Change::executors).into_iter().chain(given_most).min();
        let resizes = switches || wanted.is_some_and(|wanted| is_dynamic || wanted != now);
        let (size, by_cores) = (wanted.unwrap_or(now), matches!(master, Master::Standalone | Master::Mesos));

        let mut keys = Vec::new();
        let total = Change::set(Key::MaxCores, u64::from(size) * u64::from(cores));
        if is_dynamic && resizes {
            keys.push(Change::set(Key::MaxExecutors, size));
            // Spark refuses to start with more than the maximum.
            keys.extend(FIRST_REQUEST.into_iter().filter_map(|key| {
                let own = if key == Key::ExecutorInstances {
                    self.instances()
                } else {
                    conf.is_set(key).then(|| conf.count(key))
                };
                let first = settings.iter().find_map(|setting| count(setting, key)).or(own)?;
                (first > size).then(|| Change::set(key, size))
            }));
            // A scenario lists the places that its cluster manager can fill.
            let places = last(settings, Change::executors).filter(|places| self.log.is_none() && *places > now);
            keys.extend(places.map(Change::Executors));
        }
        if by_cores && (resizes || recuts) {
            let limit = conf.optional_number(Key::MaxCores);
            let is_too_low = limit.is_some_and(|limit| limit < f64::from(size) * f64::from(cores));
            keys.extend((!is_dynamic || is_too_low).then_some(total));
        } else if resizes && !is_dynamic {
            let has_no_key = matches!(self.master(&[]), Master::Databricks | Master::Local);
            keys.push(if has_no_key { Change::Executors(size) } else { Change::set(Key::ExecutorInstances, size) });
        }
        keys.retain(|key| !is_dynamic || !self.has(key));
        // Without a size for executors, such a master spreads the cores over all of its workers.
        let needs_size = by_cores && resizes && !conf.is_set(Key::ExecutorCores);
        keys.extend((recuts || needs_size).then_some(Change::Cores(cores)));
        keys
    }

    /// Why a key that is modelled can have no effect here, if it cannot. `settings` are those given beside it.
    pub fn ignores_beside(&self, key: Key, settings: &[Change]) -> Option<Problem> {
        let by_master = self.master_ignores(key, settings);
        by_master.map(|reason| Problem::new(format!("`{}` is ignored", key.name()), reason)).or(self.ignores(key))
    }
}
