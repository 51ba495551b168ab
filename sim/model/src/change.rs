//! A setting changed from outside: by a flag, a variant of a comparison or a search.

use crate::{Key, Pool, PoolRule, Problem, limits, units};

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
    /// The physical cores of each host.
    HostCores(u32),
    /// So many times the input data.
    Scale(f64),
    /// The hosts that are paid for, by their name in the table of prices.
    InstanceType(String),
    /// Replaces all pools. `label` names them in reports.
    Pools {
        label: String,
        pools: Vec<Pool>,
    },
    /// Puts a log's jobs in pools. `label` names the rules in reports.
    PoolRules {
        label: String,
        rules: Vec<PoolRule>,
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
    /// How a properties file gives a number of executors or a type of host that no Spark key can, and how it names pools beside it.
    pub const EXECUTORS_PROPERTY: &str = "stagesim.executors";
    pub const INSTANCE_TYPE_PROPERTY: &str = "stagesim.instanceType";
    pub const POOLS_PROPERTY: &str = "stagesim.pools";
    pub const POOL_RULES: &str = "pool-rules";
    pub const POOL_RULES_PROPERTY: &str = "stagesim.pool-rules";

    pub fn set(key: Key, value: impl ToString) -> Self {
        Self::Conf { key: key.name().into(), value: value.to_string() }
    }

    /// Whether the key's value is the path of a `fairscheduler.xml`, which only a reader of files can make a change of.
    pub fn takes_pools_file(key: &str) -> bool {
        ["pools", Self::POOLS_PROPERTY, ALLOCATION_FILE].contains(&key)
    }

    /// Reads `executors`, `cores`, `host-cores`, `scale`, `instance-type`, `pool.NAME.KEY` or a Spark key. The value of the last two is checked when applied.
    pub fn parse(key: &str, value: &str) -> Result<Self, Problem> {
        let (key, value) = (key.trim(), value.trim());
        Ok(match key {
            "executors" | Self::EXECUTORS_PROPERTY => Self::Executors(units::whole(value, 1, limits::EXECUTORS)?),
            "cores" | "spark.executor.cores" => Self::Cores(units::whole(value, 1, limits::CORES)?),
            "host-cores" | "host_cores" => Self::HostCores(units::whole(value, 1, limits::CORES)?),
            Self::POOL_RULES | Self::POOL_RULES_PROPERTY => {
                Self::PoolRules { label: value.into(), rules: PoolRule::parse_list(value)? }
            }
            "instance-type" | "instance_type" | Self::INSTANCE_TYPE_PROPERTY => Self::InstanceType(value.into()),
            "scale" => Self::Scale(units::number_in(value, 1.0 / limits::SCALE, limits::SCALE)?),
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
            Self::HostCores(_) => "host-cores".into(),
            Self::Scale(_) => "scale".into(),
            Self::InstanceType(_) => "instance-type".into(),
            Self::Pools { .. } => "pools".into(),
            Self::PoolRules { .. } => Self::POOL_RULES.into(),
            Self::Pool { pool, key, .. } => format!("pool.{pool}.{key}"),
        }
    }

    /// The modelled key that it sets.
    pub fn spark_key(&self) -> Option<Key> {
        if let Self::Conf { key, .. } = self { Key::named(key) } else { None }
    }

    pub fn executors(&self) -> Option<u32> {
        if let Self::Executors(count) = self { Some(*count) } else { None }
    }

    pub fn cores(&self) -> Option<u32> {
        if let Self::Cores(count) = self { Some(*count) } else { None }
    }

    /// Its value, if it sets this Spark key.
    pub fn value_of(&self, spark_key: Key) -> Option<&str> {
        match self {
            Self::Conf { value, .. } if self.spark_key() == Some(spark_key) => Some(value),
            _ => None,
        }
    }

    pub fn scale(&self) -> Option<f64> {
        if let Self::Scale(factor) = self { Some(*factor) } else { None }
    }

    pub fn value(&self) -> String {
        match self {
            Self::Conf { value, .. } | Self::Pool { value, .. } | Self::Pools { label: value, .. } => value.clone(),
            Self::Executors(count) | Self::Cores(count) | Self::HostCores(count) => count.to_string(),
            Self::PoolRules { label, .. } => label.clone(),
            Self::Scale(factor) => factor.to_string(),
            Self::InstanceType(name) => name.clone(),
        }
    }
}
