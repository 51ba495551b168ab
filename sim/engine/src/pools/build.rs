//! The pool tree from the model, as Spark's `SchedulableBuilder`s make it.

use std::collections::BTreeMap;

use stagesim_model::{DEFAULT_POOL, FIFO, IdVec, Model, PolicyInfo, Problem};

use super::{Node, NodeId, Pool, Pools, ROOT, Ties, Tournament};
use crate::policy::Appetite;
use crate::{Catalogue, Policies};

impl<'m> Pools<'m> {
    pub(crate) fn new(model: &'m Model, policies: &'m Policies) -> Result<Self, Problem> {
        let known = || policies.infos().iter().flat_map(|info| &info.parameters);
        let defaults =
            known().filter_map(|parameter| Some((parameter.name(), model.conf.policy_default(parameter.name())?)));
        let mut pools = Self {
            model,
            nodes: IdVec::new(),
            pools: Vec::new(),
            by_name: BTreeMap::new(),
            default_parameters: parse_parameters(defaults, policies)?,
            jobs: IdVec::new(),
            dirty: Vec::new(),
            contenders: Default::default(),
            appetite: Appetite::Nothing,
            watched: Default::default(),
            now: 0,
            live_cores: 0,
        };
        pools.add_pool("", ROOT, model.conf.mode(), policies)?;
        if !pools.pools[0].policy.ignores_pools() {
            pools.add_named_pools(policies)?;
        }
        Ok(pools)
    }

    fn add_named_pools(&mut self, policies: &'m Policies) -> Result<(), Problem> {
        let model = self.model;
        for spec in &model.pools {
            let parent = spec.parent.as_deref().and_then(|name| self.by_name.get(name)).copied().unwrap_or(ROOT);
            let id = self.add_pool(&spec.name, parent, &spec.mode, policies)?;
            (self.nodes[id].weight, self.nodes[id].min_share) = (spec.weight, spec.min_share);
            let given = spec.parameters.iter().map(|(name, text)| (name.as_str(), text.as_str()));
            self.pool_mut(id).parameters = parse_parameters(given, policies)?;
        }
        // Spark makes an undeclared pool on first use. Nothing can tell that from making it now.
        for name in model.workload.jobs.iter().map(|job| job.pool()) {
            if !self.by_name.contains_key(name) {
                let follows_root = name == DEFAULT_POOL && model.pools.is_empty();
                self.add_pool(name, ROOT, if follows_root { model.conf.mode() } else { FIFO }, policies)?;
            }
        }
        let mut by_text: Vec<_> = self.by_name.iter().collect();
        // Java compares strings by UTF-16 units.
        by_text.sort_by(|a, b| a.0.encode_utf16().cmp(b.0.encode_utf16()));
        for (position, (_, id)) in (0..).zip(by_text) {
            self.nodes[*id].ties.by_name = position;
        }
        Ok(())
    }

    fn add_pool(
        &mut self,
        name: &'m str,
        parent: NodeId,
        mode: &str,
        policies: &'m Policies,
    ) -> Result<NodeId, Problem> {
        let mode = &PolicyInfo::find(policies.infos(), mode)?.name;
        let (policy, appetite) = policies.named(mode).expect("every info has its policy");
        self.appetite = self.appetite.max(appetite);
        let id = self.nodes.next_id();
        let mut seat = 0;
        if id != ROOT {
            seat = self.pool_mut(parent).order.take_seat();
            self.by_name.entry(name).or_insert(id);
        }
        self.pools.push(Pool { name, policy, parameters: Vec::new(), order: Tournament::new(), jobs: BTreeMap::new() });
        Ok(self.nodes.push(Node::new(id, parent, seat, Ties { by_age: id.0, by_name: 0 }, None)))
    }
}

fn parse_parameters<'a>(
    given: impl Iterator<Item = (&'a str, &'a str)>,
    policies: &Policies,
) -> Result<Vec<(&'static str, f64)>, Problem> {
    given
        .map(|(name, text)| {
            let parameter = PolicyInfo::parameter(policies.infos(), name, &[])?;
            Ok((parameter.name(), PolicyInfo::parameter_value(parameter, text).map_err(|problem| problem.about(name))?))
        })
        .collect()
}
