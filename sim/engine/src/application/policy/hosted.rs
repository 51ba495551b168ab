//! Policies that an interpreter runs, such as Python's. Unlike others, they may keep state.

use std::sync::Arc;

use stagesim_model::{Id, Model};

use super::{InputsRead, Policies, Policy};

pub trait HostedPolicy: Policy {
    /// A copy with state of its own. Each run starts with one, and so does each clone of a run.
    fn fork(&self) -> Arc<dyn HostedPolicy>;

    /// Calls `steps`, which asks the policy many times, with the interpreter at hand all the while.
    fn enter(&self, steps: &mut dyn FnMut());
}

/// A trait, so that it is no part of the promised surface of [`Policies`].
pub trait Hosting {
    /// Adds a policy, in the place of any that has its name.
    #[must_use]
    fn with_hosted(self, policy: Arc<dyn HostedPolicy>) -> Self;

    /// Calls `steps`, within the interpreter if the model names a hosted policy.
    fn enter<T>(&self, model: &Model, steps: impl FnMut() -> T) -> T;
}

impl Hosting for Policies {
    fn with_hosted(self, policy: Arc<dyn HostedPolicy>) -> Self {
        self.with_entry(Entry { policy: policy.clone(), hosted: Some(policy), inputs: InputsRead::Anything })
    }

    fn enter<T>(&self, model: &Model, mut steps: impl FnMut() -> T) -> T {
        let mut modes = model.pools.iter().map(|pool| pool.mode.as_str()).chain([model.conf.mode()]);
        let Some(hosted) = modes.find_map(|mode| self.named(mode)?.hosted.as_ref()) else { return steps() };
        let mut result = None;
        hosted.enter(&mut || result = Some(steps()));
        result.expect("a hosted policy calls the steps")
    }
}

#[derive(Clone)]
pub(crate) struct Entry {
    pub policy: Arc<dyn Policy>,
    /// The same policy, if it is hosted.
    pub hosted: Option<Arc<dyn HostedPolicy>>,
    pub inputs: InputsRead,
}

/// Each pool's policy in one run. Pools of one mode share one fork.
#[derive(Default)]
pub(crate) struct PoliciesInUse {
    by_pool: Vec<Arc<dyn Policy>>,
    forks: Vec<Arc<dyn HostedPolicy>>,
}

impl PoliciesInUse {
    pub(crate) fn push(&mut self, entry: &Entry) {
        if let Some(hosted) = entry.hosted.as_ref().filter(|hosted| self.fork_named(hosted.name()).is_none()) {
            self.forks.push(hosted.fork());
        }
        self.push_policy(&entry.policy);
    }

    pub(crate) fn of(&self, pool: impl Id) -> &dyn Policy {
        &*self.by_pool[pool.index()]
    }

    fn push_policy(&mut self, policy: &Arc<dyn Policy>) {
        self.by_pool.push(self.fork_named(policy.name()).unwrap_or_else(|| policy.clone()));
    }

    fn fork_named(&self, name: &str) -> Option<Arc<dyn Policy>> {
        self.forks.iter().find(|fork| fork.name() == name).map(|fork| fork.clone() as _)
    }
}

impl Clone for PoliciesInUse {
    fn clone(&self) -> Self {
        let mut clone = Self { by_pool: Vec::new(), forks: self.forks.iter().map(|fork| fork.fork()).collect() };
        self.by_pool.iter().for_each(|policy| clone.push_policy(policy));
        clone
    }
}
