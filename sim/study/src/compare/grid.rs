//! The variants of a sweep: every combination of one choice from each axis, made when asked for.

use stagesim_engine::Catalogue;
use stagesim_model::{Change, KeyUse, Model, PolicyInfo, Pool, Problem, Variant};

use super::Axis;
use crate::{Setup, settings};

/// The key of the axis of named variants.
const NAMED: &str = "variant";

pub(crate) struct Grid {
    /// The first holds the named variants, if `named`. Every other choice is one change, named by its value.
    axes: Vec<Vec<Variant>>,
    named: bool,
}

impl Grid {
    pub(crate) fn new(named: &[Variant], lists: &[Vec<Change>]) -> Result<Self, Problem> {
        let lists: Vec<_> = lists.iter().filter(|list| !list.is_empty()).collect();
        for (index, list) in lists.iter().enumerate() {
            let key = list[0].key();
            if lists[..index].iter().any(|earlier| earlier[0].key() == key) {
                return Err(Problem::new(format!("`{key}` is varied twice"), "put all of its values in one list"));
            }
        }
        let choice = |change: &Change| Variant { name: change.value(), changes: vec![change.clone()] };
        let first = Some(named.to_vec()).filter(|named| !named.is_empty());
        let axes = first.into_iter().chain(lists.iter().map(|list| list.iter().map(choice).collect())).collect();
        Ok(Self { axes, named: !named.is_empty() })
    }

    pub(crate) fn choices(&self) -> &[Vec<Variant>] {
        &self.axes
    }

    /// Saturates.
    pub(super) fn len(&self) -> usize {
        self.axes.iter().fold(1, |product, axis| product.saturating_mul(axis.len()))
    }

    pub(super) fn position(&self, variant: usize) -> Vec<usize> {
        position(self.axes.iter().map(Vec::len), variant)
    }

    pub(super) fn variant_at(&self, position: &[usize]) -> usize {
        self.axes.iter().zip(position).fold(0, |index, (axis, at)| index * axis.len() + at)
    }

    fn picks(&self, variant: usize) -> impl Iterator<Item = &Variant> {
        self.axes.iter().zip(self.position(variant)).map(|(axis, at)| &axis[at])
    }

    pub(super) fn changes(&self, variant: usize) -> Vec<Change> {
        self.picks(variant).flat_map(|pick| pick.changes.iter().cloned()).collect()
    }

    pub(super) fn all_changes(&self) -> impl Iterator<Item = &Change> {
        self.axes.iter().flatten().flat_map(|choice| &choice.changes)
    }

    fn is_named(&self, axis: usize) -> bool {
        self.named && axis == 0
    }

    pub(super) fn label(&self, variant: usize) -> String {
        let parts = self.picks(variant).enumerate().map(|(axis, pick)| match self.is_named(axis) {
            true => pick.name.clone(),
            false => settings::label(&pick.changes[0]),
        });
        parts.collect::<Vec<_>>().join(", ")
    }

    pub(super) fn axes(&self) -> Vec<Axis> {
        let axes = self.axes.iter().enumerate().map(|(index, choices)| Axis {
            key: if self.is_named(index) { NAMED.into() } else { choices[0].changes[0].key() },
            values: choices.iter().map(|choice| choice.name.clone()).collect(),
        });
        axes.collect()
    }

    /// `variant` if some are named, and then every key that any variant sets.
    pub(super) fn keys(&self) -> Vec<String> {
        let mut keys: Vec<String> = self.named.then(|| NAMED.into()).into_iter().collect();
        for key in self.all_changes().map(Change::key) {
            if !keys.contains(&key) {
                keys.push(key);
            }
        }
        keys
    }

    /// Empty for a key that the variant leaves alone.
    pub(super) fn key_values(&self, keys: &[String], variant: usize) -> Vec<String> {
        let changes = self.changes(variant);
        let value = |(index, key): (usize, &String)| match self.is_named(index) {
            true => self.picks(variant).next().map(|pick| pick.name.clone()),
            false => changes.iter().rev().find(|change| change.key() == *key).map(Change::value),
        };
        keys.iter().enumerate().map(|entry| value(entry).unwrap_or_default()).collect()
    }

    /// The variant that changes nothing, if there is one.
    pub(super) fn current(&self, model: &Model, policies: &[PolicyInfo]) -> Option<usize> {
        let unchanged =
            |choice: &Variant| choice.changes.iter().all(|change| settings::is_current(model, change, policies));
        let position: Option<Vec<usize>> = self.axes.iter().map(|axis| axis.iter().position(unchanged)).collect();
        Some(self.variant_at(&position?))
    }

    /// Finds a bad key or value before anything runs. A key that can have no effect is bad, except in a named variant.
    pub(crate) fn check(&self, setup: &Setup, model: &Model) -> Result<(), Problem> {
        let mut bare = Model { cluster: Default::default(), ..model.clone() };
        // A pool that any of the pools files declares may be varied.
        for change in self.all_changes() {
            if let Change::Pools { pools, .. } = change {
                bare.pools.extend(pools.iter().cloned());
            }
            if let Change::PoolRules { rules, .. } = change {
                bare.pools.extend(rules.iter().map(|rule| Pool::new(rule.pool.clone())));
            }
        }
        let beside: Vec<Change> = setup.changes.iter().chain(self.all_changes()).cloned().collect();
        for (axis, choices) in self.axes.iter().enumerate() {
            let changes = choices.iter().flat_map(|choice| &choice.changes);
            for change in changes.filter(|change| matches!(change, Change::Conf { .. } | Change::Pool { .. })) {
                let used = stagesim_spec::apply(&mut bare, change, setup.policies.infos());
                let ignored = match used.map_err(|problem| problem.about(&change.key()))? {
                    KeyUse::Misspelt(problem) => return Err(problem),
                    KeyUse::Ignored(problem) => Some(problem),
                    KeyUse::Modelled => change.spark_key().and_then(|key| setup.spec.ignores_beside(key, &beside)),
                };
                if let Some(Problem { cause, fix }) = ignored.filter(|_| !self.is_named(axis)) {
                    return Err(Problem::new(format!("{cause}, and varying it would only repeat one run"), fix));
                }
            }
        }
        Ok(())
    }
}

/// The place of combination `index` on each axis, the last changing fastest.
pub(crate) fn position(lengths: impl DoubleEndedIterator<Item = usize>, mut index: usize) -> Vec<usize> {
    let mut position = Vec::new();
    for length in lengths.rev() {
        position.push(index % length);
        index /= length;
    }
    position.reverse();
    position
}
