//! The pool tree from the model, as Spark's `SchedulableBuilder`s make it.

use std::collections::BTreeMap;
use std::sync::Arc;

use stagesim_model::{DEFAULT_POOL, FIFO, Id, Model, PolicyInfo, Problem};

use super::Pools;
use super::tournament::Tournament;
use super::tree::{Node, NodeId, Pool, ROOT, Ties, Tree};
use crate::application::policy::{Catalogue, Policies};

impl Pools {
    pub(crate) fn new(model: &Arc<Model>, policies: &Policies) -> Result<Self, Problem> {
        let known = || policies.infos().iter().flat_map(|info| &info.parameters);
        let defaults =
            known().filter_map(|parameter| Some((parameter.name(), model.conf.policy_default(parameter.name())?)));
        let default_parameters = parse_parameters(defaults, policies)?;
        let mut pools =
            Self { tree: Tree { model: Arc::clone(model), default_parameters, ..Tree::default() }, ..Self::default() };
        pools.add_pool("", ROOT, model.conf.mode(), policies)?;
        if !pools.policies.of(ROOT).ignores_pools() {
            pools.add_named_pools(model, policies)?;
        }
        Ok(pools)
    }

    fn add_named_pools(&mut self, model: &Model, policies: &Policies) -> Result<(), Problem> {
        for spec in &model.pools {
            let parent = spec.parent.as_deref().and_then(|name| self.by_name.get(name)).copied().unwrap_or(ROOT);
            let id = self.add_pool(&spec.name, parent, &spec.mode, policies)?;
            (self.tree.nodes[id].weight, self.tree.nodes[id].min_share) = (spec.weight, spec.min_share);
            let given = spec.parameters.iter().map(|(name, text)| (name.as_str(), text.as_str()));
            self.tree.pools[id.index()].parameters = parse_parameters(given, policies)?;
        }
        // Spark makes an undeclared pool on first use. Only `Pool::made` can tell that from making it now.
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
            self.tree.nodes[*id].ties.by_name = position;
        }
        Ok(())
    }

    fn add_pool(&mut self, name: &str, parent: NodeId, mode: &str, policies: &Policies) -> Result<NodeId, Problem> {
        let mode = &PolicyInfo::find(policies.infos(), mode)?.name;
        let entry = policies.named(mode).expect("every info has its policy");
        self.inputs_read = self.inputs_read.max(entry.inputs);
        let id = self.tree.nodes.next_id();
        let mut seat = 0;
        if id != ROOT {
            seat = self.orders[parent.index()].take_seat();
            self.by_name.entry(name.into()).or_insert(id);
        }
        let made = (id.index() <= self.tree.model.pools.len() || name == DEFAULT_POOL).then_some(id);
        self.tree.pools.push(Pool { name: name.into(), parameters: Vec::new(), jobs: BTreeMap::new(), made });
        self.policies.push(entry);
        self.orders.push(Tournament::new());
        Ok(self.tree.nodes.push(Node::new(id, parent, seat, Ties { by_age: id.0, by_name: 0 }, None)))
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
