//! Pools, and what the model needs to know of the policies that order them.

use std::collections::BTreeMap;

use crate::{Problem, units};

pub const DEFAULT_POOL: &str = "default";
pub const FIFO: &str = "FIFO";
pub const FAIR: &str = "FAIR";

/// Suggested for an unknown key, beside the policies' parameters.
const ENTRY_KEYS: &[&str] = &["name", "parent", "mode", "weight", "min_share"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pool {
    pub name: String,
    /// The pool that holds it, or `None` for the root.
    pub parent: Option<String>,
    /// The name of the policy that orders its children, in capitals.
    pub mode: String,
    pub weight: u32,
    pub min_share: u32,
    /// Values of policy parameters, as written.
    pub parameters: BTreeMap<String, String>,
}

impl Pool {
    /// A pool with Spark's defaults, which an undeclared pool also gets.
    pub fn new(name: String) -> Self {
        Self { name, parent: None, mode: FIFO.into(), weight: 1, min_share: 0, parameters: BTreeMap::new() }
    }

    /// Whether [`Pool::set`] knows the key.
    pub fn check_key(key: &str, policies: &[PolicyInfo]) -> Result<(), Problem> {
        let is_own = ["mode", "schedulingMode", "weight", "min_share", "minShare"].contains(&key);
        if is_own { Ok(()) } else { PolicyInfo::parameter(policies, key, ENTRY_KEYS).map(drop) }
    }

    /// Sets `mode`, `weight`, `min_share` or a policy's parameter.
    pub fn set(&mut self, key: &str, text: &str, policies: &[PolicyInfo]) -> Result<(), Problem> {
        const MOST: u32 = i32::MAX as u32;
        match key {
            "mode" | "schedulingMode" => self.mode = PolicyInfo::find(policies, text)?.name.clone(),
            "weight" => self.weight = units::whole(text, 0, MOST)?,
            "min_share" | "minShare" => self.min_share = units::whole(text, 0, MOST)?,
            _ => {
                let parameter = PolicyInfo::parameter(policies, key, ENTRY_KEYS)?;
                PolicyInfo::parameter_value(parameter, text)?;
                self.parameters.insert(parameter.name.into(), text.trim().into());
            }
        }
        Ok(())
    }
}

/// A registered policy, as far as readers and reports need to know it.
#[derive(Clone, Debug, PartialEq)]
pub struct PolicyInfo {
    /// In capitals.
    pub name: String,
    pub parameters: Vec<Parameter>,
    /// As the root's mode, it puts all task sets in one queue.
    pub ignores_pools: bool,
}

impl PolicyInfo {
    /// Whether Spark itself has the mode of this name.
    pub fn is_in_spark(name: &str) -> bool {
        name == FIFO || name == FAIR
    }

    /// Whether pools have no effect under this mode of the root.
    pub fn mode_ignores_pools(policies: &[Self], mode: &str) -> bool {
        Self::find(policies, mode).is_ok_and(|policy| policy.ignores_pools)
    }

    /// The policy that `mode` names, in any case.
    pub fn find<'a>(policies: &'a [Self], mode: &str) -> Result<&'a Self, Problem> {
        let mode = mode.trim();
        policies.iter().find(|policy| policy.name.eq_ignore_ascii_case(mode)).ok_or_else(|| {
            Problem::unknown("scheduling mode", mode, policies.iter().map(|policy| policy.name.as_str()))
        })
    }

    /// A parameter's value, from its text. It is no method of [`Parameter`], which is public for good.
    pub fn parameter_value(parameter: &Parameter, text: &str) -> Result<f64, Problem> {
        match parameter.kind {
            Kind::Number { least, most } => units::number_in(text, least, most),
            Kind::Count => units::whole(text, 0, u32::MAX).map(f64::from),
            Kind::Duration => units::duration(text).map(|ms| ms as f64),
            Kind::Flag => units::boolean(text).map(f64::from),
        }
    }

    /// The parameter that `key` names, in snake case or camel case. `others` are also offered as suggestions.
    pub fn parameter<'a>(policies: &'a [Self], key: &str, others: &[&str]) -> Result<&'a Parameter, Problem> {
        let letters = |name: &str| name.replace('_', "").to_ascii_lowercase();
        let all = || policies.iter().flat_map(|policy| &policy.parameters);
        all().find(|parameter| letters(parameter.name) == letters(key)).ok_or_else(|| {
            Problem::unknown("pool key", key, others.iter().copied().chain(all().map(|parameter| parameter.name)))
        })
    }
}

/// A setting that a policy declares for itself, and that each pool can give a value.
///
/// It is written as a key of a scenario's pool entry or as an element in `fairscheduler.xml`. The Spark-style key
/// `stagesim.policy.NAME` replaces its default.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Parameter {
    name: &'static str,
    kind: Kind,
    default: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Number { least: f64, most: f64 },
    Count,
    Duration,
    Flag,
}

impl Parameter {
    /// A number from `least` to `most`.
    pub const fn number(name: &'static str, default: f64, least: f64, most: f64) -> Self {
        Self { name, kind: Kind::Number { least, most }, default }
    }

    /// A number from 0 to 1.
    pub const fn fraction(name: &'static str, default: f64) -> Self {
        Self::number(name, default, 0.0, 1.0)
    }

    /// A whole number, 0 or more.
    pub const fn count(name: &'static str, default: u32) -> Self {
        Self { name, kind: Kind::Count, default: default as f64 }
    }

    /// A duration such as `2s`, read as milliseconds.
    pub const fn duration(name: &'static str, default_ms: u64) -> Self {
        Self { name, kind: Kind::Duration, default: default_ms as f64 }
    }

    /// `true` or `false`, read as 1 or 0.
    pub const fn flag(name: &'static str, default: bool) -> Self {
        Self { name, kind: Kind::Flag, default: default as u8 as f64 }
    }

    /// Its key in a pool entry.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Its value where none is given.
    pub fn default_value(&self) -> f64 {
        self.default
    }
}
