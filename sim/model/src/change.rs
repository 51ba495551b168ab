//! A setting changed from outside: by a flag, a variant of a comparison or a search.

use crate::{DEFAULT_POOL, FIFO, Key, KeyUse, Model, PolicyInfo, Pool, Problem, limits, units};

#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    Conf {
        key: String,
        value: String,
    },
    /// The number of executors. Under dynamic allocation, the most that the cluster manager can start.
    Executors(u32),
    /// The cores of each executor.
    Cores(u32),
    /// Replaces all pools. `label` names them in reports.
    Pools {
        label: String,
        pools: Vec<Pool>,
    },
    /// One key of one pool: `mode`, `weight`, `min_share` or a policy's parameter.
    Pool {
        pool: String,
        key: String,
        value: String,
    },
}

pub const ALLOCATION_FILE: &str = "spark.scheduler.allocation.file";

impl Change {
    /// Whether the key's value is the path of a `fairscheduler.xml`, which only a reader of files can make a change of.
    pub fn takes_pools_file(key: &str) -> bool {
        key == "pools" || key == ALLOCATION_FILE
    }

    /// Reads `executors`, `cores`, `pool.NAME.KEY` or a Spark key. The value of the last two is checked when applied.
    pub fn parse(key: &str, value: &str) -> Result<Self, Problem> {
        let (key, value) = (key.trim(), value.trim());
        Ok(match key {
            "executors" => Self::Executors(units::whole(value, 1, limits::EXECUTORS)?),
            "cores" | "spark.executor.cores" => Self::Cores(units::whole(value, 1, limits::CORES)?),
            _ => {
                match key.strip_prefix("pool.").or(key.strip_prefix("pools.")).and_then(|rest| rest.rsplit_once('.')) {
                    Some((pool, key)) => Self::Pool { pool: pool.into(), key: key.into(), value: value.into() },
                    None => Self::Conf { key: key.into(), value: value.into() },
                }
            }
        })
    }

    pub fn key(&self) -> String {
        match self {
            Self::Conf { key, .. } => key.clone(),
            Self::Executors(_) => "executors".into(),
            Self::Cores(_) => "cores".into(),
            Self::Pools { .. } => "pools".into(),
            Self::Pool { pool, key, .. } => format!("pool.{pool}.{key}"),
        }
    }

    fn value_of(&self, spark_key: Key) -> Option<&str> {
        match self {
            Self::Conf { key, value } if key == spark_key.name() => Some(value),
            _ => None,
        }
    }

    pub fn value(&self) -> String {
        match self {
            Self::Conf { value, .. } | Self::Pool { value, .. } | Self::Pools { label: value, .. } => value.clone(),
            Self::Executors(count) | Self::Cores(count) => count.to_string(),
        }
    }
}

impl Model {
    /// A checked copy with the changes made in order. Keys that are not modelled pass in silence here:
    /// whoever reads a change warns of it once, through [`Model::apply`].
    pub fn with(&self, changes: &[Change], policies: &[PolicyInfo]) -> Result<Self, Problem> {
        let mut model = self.clone();
        for change in &self.resolve(changes) {
            let _ = model.apply(change, policies).map_err(|problem| problem.about(&change.key()))?;
        }
        model.check().into_iter().next().map_or(Ok(model), |finding| Err(finding.problem))
    }

    /// `spark.executor.instances` is the size of a fixed cluster, but only the first request of a dynamic one.
    /// This turns it into [`Change::Executors`] if the changes leave dynamic allocation off.
    pub fn resolve(&self, changes: &[Change]) -> Vec<Change> {
        let switch = changes.iter().rev().find_map(|change| change.value_of(Key::Dynamic));
        let is_dynamic = switch.and_then(|text| units::boolean(text).ok()).unwrap_or(self.is_dynamic());
        let size = |change: &Change| {
            let count = change.value_of(Key::ExecutorInstances).filter(|_| !is_dynamic)?;
            units::whole(count, 1, limits::EXECUTORS).ok().map(Change::Executors)
        };
        changes.iter().map(|change| size(change).unwrap_or_else(|| change.clone())).collect()
    }

    /// Call [`Model::check`] after the last change: one may leave a task that fits no executor.
    pub fn apply(&mut self, change: &Change, policies: &[PolicyInfo]) -> Result<KeyUse, Problem> {
        match change {
            Change::Conf { key, value } => return self.conf.set(key, value, policies),
            Change::Executors(count) => self.cluster.resize(*count as usize),
            Change::Cores(count) => {
                self.cluster.executors.iter_mut().for_each(|executor| executor.cores = *count);
                return self.conf.set(Key::ExecutorCores.name(), &count.to_string(), policies);
            }
            Change::Pools { pools, .. } => self.pools = pools.clone(),
            Change::Pool { pool, key, value } => self.declared_pool(pool)?.set(key, value, policies)?,
        }
        Ok(KeyUse::Modelled)
    }

    /// Declares a pool that only jobs have named so far, and changes nothing else by it.
    fn declared_pool(&mut self, name: &str) -> Result<&mut Pool, Problem> {
        if !self.pools.iter().any(|pool| pool.name == name) {
            let mut known: Vec<&str> = self.workload.jobs.iter().map(|job| job.pool()).collect();
            if !known.contains(&name) {
                known.extend(self.pools.iter().map(|pool| pool.name.as_str()));
                known.sort_unstable();
                known.dedup();
                return Err(Problem::unknown("pool", name, known));
            }
            if self.pools.is_empty() {
                // An allocation file would otherwise turn the default pool from FAIR to FIFO.
                let mode = if self.conf.mode() == FIFO { crate::FAIR } else { self.conf.mode() };
                self.pools.push(Pool { mode: mode.into(), ..Pool::new(DEFAULT_POOL.into()) });
            }
            if !self.pools.iter().any(|pool| pool.name == name) {
                self.pools.push(Pool::new(name.into()));
            }
        }
        Ok(self.pools.iter_mut().find(|pool| pool.name == name).expect("the pool is declared by now"))
    }

    pub fn is_dynamic(&self) -> bool {
        self.conf.flag(Key::Dynamic)
    }
}
