//! Settings that can be simulated, but that Spark would refuse or pass over.

use std::collections::BTreeSet;

use stagesim_model::{Change, DEFAULT_POOL, FIFO, Key, Master, Model, PolicyInfo, Problem, closest, units};

use crate::Spec;

/// Keys that start so count only while the switch is on.
const SWITCHED: [(&str, Key); 2] =
    [("spark.dynamicAllocation.", Key::Dynamic), ("spark.speculation.", Key::Speculation)];
/// Of pools that nobody uses, or that nobody declared.
const POOLS_NAMED: usize = 3;

impl Spec {
    /// Why Spark would not run the application as `model` has it, which is this spec under some settings.
    pub fn refusals(&self, model: &Model) -> Vec<Problem> {
        let (conf, mut found) = (&model.conf, Vec::new());
        let mut refuse = |applies: bool, cause: &str, fix: &str| {
            found.extend(applies.then(|| Problem::new(format!("Spark would not start: {cause}"), fix)));
        };
        // What a log shows did start, if only through a vendor's shuffle plugin.
        let did_start =
            |keys: &[Key]| self.log.is_some() && keys.iter().all(|key| conf.text(*key) == self.model.conf.text(*key));
        let has_tracking = self.has_key(Key::ShuffleTracking);
        let keeps_output = conf.flag(Key::ShuffleService) || (has_tracking && conf.flag(Key::ShuffleTracking));
        refuse(
            model.is_dynamic()
                && !keeps_output
                && !(self.is_dynamic() && did_start(&[Key::ShuffleService, Key::ShuffleTracking])),
            "dynamic allocation needs a way to keep the map output of the executors that it releases",
            match has_tracking {
                true => "set spark.dynamicAllocation.shuffleTracking.enabled=true, or run an external shuffle service",
                false => "run an external shuffle service, and set spark.shuffle.service.enabled=true",
            },
        );
        let gpus = conf.optional_number(Key::TaskGpus).unwrap_or(0.0);
        refuse(
            gpus > 0.5 && gpus < 1.0 && !did_start(&[Key::TaskGpus]),
            &format!("spark.task.resource.gpu.amount is {gpus}"),
            "use a whole number, or a fraction of at most 0.5",
        );
        let has_profiles = model.cluster.executors.iter().any(|executor| executor.profile.is_some());
        refuse(
            has_profiles && self.is_dynamic() && !model.releases_executors(),
            "resource profiles with executors of their own need dynamic allocation",
            "keep it on, and limit it with spark.dynamicAllocation.maxExecutors",
        );
        let (most, cores) = (conf.optional_number(Key::MaxCores), conf.optional_number(Key::ExecutorCores));
        refuse(
            most.zip(cores).is_some_and(|(most, cores)| most < cores) && !did_start(&[Key::MaxCores]),
            "spark.cores.max is below spark.executor.cores, so no executor would come",
            "raise the first or lower the second",
        );
        found
    }

    /// What a user should know of their own settings. `model` is the spec under `settings`, and `varied` is what a study
    /// lays over those.
    pub fn warnings(
        &self,
        model: &Model,
        settings: &[Change],
        varied: &[Change],
        policies: &[PolicyInfo],
    ) -> Vec<Problem> {
        let all = [settings, varied].concat();
        let mut found = self.refusals(model);
        let is_on = |switch: Key| {
            let switches_on =
                |change: &Change| change.value_of(switch).is_some_and(|text| units::boolean(text) == Ok(true));
            model.conf.flag(switch)
                || (switch == Key::Dynamic && model.releases_executors())
                || varied.iter().any(switches_on)
        };
        for (key, name) in
            all.iter().filter_map(|change| Some((change.spark_key()?, change.key()))).collect::<BTreeSet<_>>()
        {
            let off = SWITCHED
                .iter()
                .find(|(prefix, switch)| key.name().starts_with(prefix) && key != *switch && !is_on(*switch));
            let off = off.map(|(_, switch)| {
                Problem::new(
                    format!("`{}` is ignored", key.name()),
                    format!("it counts only with {}=true", switch.name()),
                )
            });
            found.extend(model.conf.passes_over(&name).or_else(|| self.ignores_beside(key, &all)).or(off));
        }
        found.extend(self.size_warnings(settings));
        found.extend(self.idle_rules(&all));

        let gives_pools = all
            .iter()
            .any(|change| matches!(change, Change::Pools { .. } | Change::Pool { .. } | Change::PoolRules { .. }));
        let mode = model.conf.mode();
        if gives_pools
            && PolicyInfo::mode_ignores_pools(policies, mode)
            && varied.iter().all(|change| change.spark_key() != Some(Key::Mode))
        {
            found.push(Problem::new(format!("{mode} ignores pools"), "add --conf spark.scheduler.mode=FAIR"));
        }
        if gives_pools && varied.iter().all(|change| !change.key().ends_with("mode")) {
            found.extend(unread_parameters(model, policies));
        }
        let varies_rules = varied.iter().any(|change| matches!(change, Change::PoolRules { .. }));
        if settings.iter().any(|change| matches!(change, Change::Pools { .. })) && !varies_rules {
            found.extend(pool_mismatches(model));
        }
        found
    }

    fn size_warnings(&self, settings: &[Change]) -> Vec<Problem> {
        let (own, mut found) = (&self.model.conf, Vec::new());
        let (master, sets_cores) = (self.master(settings), settings.iter().find_map(Change::cores));
        if let Some(cores) = sets_cores.filter(|_| master == Master::Local) {
            let fix = format!("to get the {cores} cores that are simulated here, use --master local[{cores}]");
            found.push(Problem::new("local mode ignores spark.executor.cores", fix));
        }
        let sets_most = settings.iter().any(|setting| setting.spark_key() == Some(Key::MaxCores));
        if master == Master::Standalone && sets_most && sets_cores.is_none() && !own.is_set(Key::ExecutorCores) {
            let fix = format!("add spark.executor.cores={} to get what is simulated here", self.executor_cores(&[]));
            found.push(Problem::new("a standalone master would spread spark.cores.max over all of its workers", fix));
        }
        let unused = [Some(Key::MaxCores), (self.model.cluster.executors.len() > 1).then_some(Key::Master)];
        for key in unused.into_iter().flatten().filter(|key| self.log.is_none() && own.is_set(*key)) {
            found
                .push(Problem::new(format!("`{}` in [conf] is ignored", key.name()), "a scenario lists its executors"));
        }
        found
    }
}

/// Keys of pools that belong to a mode which neither the root nor any pool has.
fn unread_parameters(model: &Model, policies: &[PolicyInfo]) -> Vec<Problem> {
    let is_used = |policy: &PolicyInfo| {
        let mut modes = model.pools.iter().map(|pool| pool.mode.as_str()).chain([model.conf.mode()]);
        modes.any(|mode| mode.eq_ignore_ascii_case(&policy.name))
    };
    let keys: BTreeSet<&str> = model.pools.iter().flat_map(|pool| pool.parameters.keys()).map(String::as_str).collect();
    let unread = keys.into_iter().filter_map(|key| {
        let readers = || policies.iter().filter(|policy| policy.parameters.iter().any(|it| it.name() == key));
        let mode = &readers().next().filter(|_| !readers().any(is_used))?.name;
        Some(Problem::new(format!("`{key}` of a pool is ignored"), format!("only the mode {mode} reads it")))
    });
    unread.collect()
}

/// Where the allocation file and the jobs speak of different pools.
pub fn pool_mismatches(model: &Model) -> Vec<Problem> {
    let asked: BTreeSet<&str> = model.workload.jobs.iter().map(|job| job.pool()).collect();
    let declared: BTreeSet<&str> = model.pools.iter().map(|pool| pool.name.as_str()).collect();
    let parents: BTreeSet<&str> = model.pools.iter().filter_map(|pool| pool.parent.as_deref()).collect();
    let is_named = |name: &&str| *name != DEFAULT_POOL;
    let mut unused: Vec<&str> =
        declared.difference(&asked).copied().filter(|name| is_named(name) && !parents.contains(name)).collect();
    let mut found = Vec::new();
    for name in asked.difference(&declared).copied().filter(is_named).take(POOLS_NAMED) {
        let lacking = format!("`{name}` is not declared, so it gets weight 1, no minShare and {FIFO}");
        found.push(match closest(name, unused.iter().copied()) {
            Some(near) => {
                unused.retain(|other| *other != near);
                Problem::new(
                    format!("no job uses pool `{near}`, and {lacking}"),
                    "Spark matches names exactly, so rename one",
                )
            }
            None => Problem::new(format!("pool {lacking}"), "add it to the allocation file"),
        });
    }
    if !unused.is_empty() {
        let names: Vec<_> = unused.iter().take(POOLS_NAMED).map(|name| format!("`{name}`")).collect();
        let more =
            if unused.len() > POOLS_NAMED { format!(" or {} more", unused.len() - POOLS_NAMED) } else { String::new() };
        let cause = format!("no job uses pool {}{more}", names.join(" or "));
        let rules = if model.recording.is_some() { "; to try that on this log, give --pool-rules" } else { "" };
        found
            .push(Problem::new(cause, format!("a job joins a pool by the local property spark.scheduler.pool{rules}")));
    }
    if asked.contains(DEFAULT_POOL) && !declared.is_empty() && !declared.contains(DEFAULT_POOL) {
        let cause = "the allocation file does not declare `default`, so Spark makes that pool FIFO";
        found.push(Problem::new(cause, "to let its jobs share cores, declare it with schedulingMode FAIR"));
    }
    found
}
