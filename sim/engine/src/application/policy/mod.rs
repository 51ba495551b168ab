//! The one seam for scheduling policies. Each built-in policy is one file that uses public items alone.

mod capacity;
mod edf;
mod fair;
mod fifo;
pub(super) mod hosted;
mod srw;

use std::sync::Arc;

use stagesim_model::{Parameter, PolicyInfo};

use self::hosted::Entry;
use super::pools::view::{Child, Claimant};

/// Decides in which order a pool's children are offered free cores.
///
/// A child is a task set or another pool. As in Spark, the order is settled once for each offer round, and the first
/// child takes what it can before the second is asked. Its methods must depend on their arguments alone: the engine
/// asks again only when something that they can see has changed.
pub trait Policy: Send + Sync + 'static {
    /// The value of `spark.scheduler.mode`, or of a pool's `mode`, that selects it. Case does not matter.
    fn name(&self) -> &str;

    /// The child with the lowest rank goes first.
    fn rank(&self, child: &Child<'_>) -> Rank;

    /// Whether the child may start one more task, of so many cores, rounded up. It is asked before every launch.
    fn admits(&self, _child: &Child<'_>, _cores: u32) -> bool {
        true
    }

    /// The same with the exact amount, for a policy that minds fractions of a core. It is asked in place of `admits`.
    fn admits_cpus(&self, child: &Child<'_>, cpus: f64) -> bool {
        self.admits(child, cpus.ceil() as u32)
    }

    /// The most cores that the job's tasks may hold together. Like the order, it is settled before an offer round. It
    /// stops no running task. Where several pools above a job give a cap, the lowest holds.
    fn max_cores(&self, _job: &Claimant<'_>) -> Option<f64> {
        None
    }

    /// The settings that pools may give it.
    fn parameters(&self) -> Vec<Parameter> {
        Vec::new()
    }

    /// Whether, as `spark.scheduler.mode`, it puts all task sets in one queue, whatever pool their jobs ask for.
    fn ignores_pools(&self) -> bool {
        false
    }
}

/// A child's place in the order: by tier, then by value, then the older stage or the pool declared first.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rank {
    tier: u8,
    value: f64,
    by_name: bool,
}

impl Rank {
    /// Lower values go first, and NaN last.
    pub fn by(value: f64) -> Self {
        Self { tier: 0, value, by_name: false }
    }

    /// A lower tier goes first, whatever the values. The default is 0.
    #[must_use]
    pub fn in_tier(self, tier: u8) -> Self {
        Self { tier, ..self }
    }

    /// Settles ties by name as text, as Spark's FAIR does: `TaskSet_10.0` goes before `TaskSet_9.0`.
    #[must_use]
    pub fn then_by_name(self) -> Self {
        Self { by_name: true, ..self }
    }

    /// Tier and value as 72 bits that sort alike.
    pub(crate) fn sort_key(self) -> u128 {
        // Adding zero turns -0 into 0.
        let bits = (self.value + 0.0).to_bits();
        let ordered = if self.value.is_nan() { u64::MAX } else { bits ^ ((bits as i64 >> 63) as u64 | 1 << 63) };
        u128::from(self.tier) << 64 | u128::from(ordered)
    }

    /// The tier and the value that went into a sort key.
    pub(crate) fn from_sort_key(key: u128) -> (u8, f64) {
        let ordered = key as u64;
        ((key >> 64) as u8, f64::from_bits(ordered ^ ((!ordered as i64 >> 63) as u64 | 1 << 63)))
    }

    pub(crate) fn ties_by_name(self) -> bool {
        self.by_name
    }
}

/// How much a policy is known to look at. The engine keeps up no more than the policies in use need.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum InputsRead {
    /// Its ranks never change, and it admits every task.
    #[default]
    Nothing,
    /// It admits every task, too.
    RunningTasks,
    /// It looks at no stage, and caps no job.
    Work,
    Anything,
}

/// The policies that a mode can name. The default holds FIFO, FAIR, CAPACITY, SRW and EDF.
#[derive(Clone)]
pub struct Policies {
    policies: Vec<Entry>,
    infos: Vec<PolicyInfo>,
}

impl Default for Policies {
    fn default() -> Self {
        Self { policies: Vec::new(), infos: Vec::new() }
            .with_inputs(fifo::Fifo, InputsRead::Nothing)
            .with_inputs(fair::Fair, InputsRead::RunningTasks)
            .with_inputs(capacity::Capacity, InputsRead::Work)
            .with_inputs(srw::ShortestRemainingWork, InputsRead::Work)
            .with_inputs(edf::EarliestDeadlineFirst, InputsRead::Work)
    }
}

impl Policies {
    /// Adds a policy, in the place of any that has its name.
    #[must_use]
    pub fn with(self, policy: impl Policy) -> Self {
        self.with_inputs(policy, InputsRead::Anything)
    }

    fn with_inputs(self, policy: impl Policy, inputs: InputsRead) -> Self {
        self.with_entry(Entry { policy: Arc::new(policy), hosted: None, inputs })
    }

    fn with_entry(mut self, entry: Entry) -> Self {
        let policy = &entry.policy;
        let info = PolicyInfo {
            name: policy.name().to_uppercase(),
            parameters: policy.parameters(),
            ignores_pools: policy.ignores_pools(),
        };
        if let Some(position) = self.position(&info.name) {
            self.infos.remove(position);
            self.policies.remove(position);
        }
        self.infos.push(info);
        self.policies.push(entry);
        self
    }

    pub(crate) fn named(&self, name: &str) -> Option<&Entry> {
        self.position(name).map(|position| &self.policies[position])
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.infos.iter().position(|info| info.name == name)
    }
}

/// What readers and reports need of [`Policies`]. A trait, so that it is no part of that type's promised surface.
pub trait Catalogue {
    fn infos(&self) -> &[PolicyInfo];
}

impl Catalogue for Policies {
    fn infos(&self) -> &[PolicyInfo] {
        &self.infos
    }
}

impl std::fmt::Debug for Policies {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.infos.iter().map(|info| &info.name)).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sort_keys_order_as_ranks_are_documented_to() {
        let values = [f64::NEG_INFINITY, -2.5, -1e-300, 0.0, 1e-300, 7.0, f64::INFINITY, -f64::NAN];
        let mut ranks = values.map(Rank::by).to_vec();
        ranks.push(Rank::by(f64::NEG_INFINITY).in_tier(1));
        assert!(ranks.windows(2).all(|pair| pair[0].sort_key() < pair[1].sort_key()));
        assert!(values[..7].iter().all(|it| Rank::from_sort_key(Rank::by(*it).in_tier(2).sort_key()) == (2, *it)));
        assert_eq!(Rank::by(-0.0).sort_key(), Rank::by(0.0).sort_key());
    }
}
