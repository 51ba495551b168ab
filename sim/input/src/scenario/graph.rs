//! How RDDs hang together: names, parents, order and partition counts.

use stagesim_model::{IdVec, Parent, Problem, RddId, Shuffle, ShuffleId, limits};

use super::keys;
use super::rdd::{self, Surroundings};
use crate::diagnostics::Severity;
use crate::document::{Names, Table, Value};
use crate::limits::RDDS;
use crate::order::{cycle_problem, dependencies_first};
use stagesim_spec::plan::RddPlan;

/// The scenario's shared RDDs, or one job's own. An RDD whose partition count is unknown for a mistake has 0.
pub(super) struct Graph<'a, 's> {
    /// The shared RDDs, if these are a job's own. Ids carry on from theirs.
    outer: Option<&'s Graph<'a, 's>>,
    names: Names<'a>,
    /// The id of each RDD, by its position in the file.
    ids: Vec<RddId>,
    /// Parents first.
    pub(super) rdds: Vec<RddPlan>,
}

pub(super) struct NamedShuffles<'a> {
    pub(super) names: Names<'a>,
    pub(super) shuffles: IdVec<ShuffleId, Shuffle>,
}

/// An RDD as a reference finds it, before the graph is sorted.
#[derive(Clone, Copy, PartialEq)]
enum Found {
    Outer(RddId),
    Position(usize),
}

#[derive(Clone, Copy, PartialEq)]
enum Link {
    Narrow(Found),
    Union(Found),
    Shuffle(Found),
    Reads(ShuffleId),
    /// A reference that has been noted as a mistake.
    Broken,
}

impl<'a, 's> Graph<'a, 's> {
    pub(super) fn shared(root: &Table<'a>, surroundings: &Surroundings<'_>) -> (Self, NamedShuffles<'a>) {
        let tables = root.tables("rdds", &keys::RDD, RDDS);
        let mut graph = Self::declare(None, &tables, false);
        let shuffle_tables = root.tables("shuffles", &keys::SHUFFLE, RDDS);
        let map_sides: Vec<_> = shuffle_tables.iter().map(|table| table.read("rdd", |name| graph.find(name))).collect();
        let names = Names::of("shuffle", &shuffle_tables);
        let shuffles = shuffle_tables.iter().zip(names.iter()).map(|(table, name)| Shuffle {
            name: Some(name.into()),
            rdd: RddId(0),
            partitions: table.read("partitions", |count| count.whole(1, limits::PARTITIONS)).unwrap_or(0),
        });
        let mut named = NamedShuffles { shuffles: shuffles.collect(), names };
        graph.connect(&tables, false, &named, &map_sides, surroundings);
        for (shuffle, map_side) in named.shuffles.iter_mut().zip(map_sides) {
            shuffle.rdd = map_side.map_or(RddId(0), |found| graph.id(found));
        }
        (graph, named)
    }

    /// A job's own RDDs. In a chain, each also shuffles the one before it.
    pub(super) fn own(
        &'s self,
        tables: &[Table<'a>],
        is_chain: bool,
        named: &NamedShuffles<'_>,
        surroundings: &Surroundings<'_>,
    ) -> Graph<'a, 's> {
        let mut graph = Graph::declare(Some(self), tables, is_chain);
        graph.connect(tables, is_chain, named, &[], surroundings);
        graph
    }

    pub(super) fn resolve(&self, reference: Value<'_>) -> Option<RddId> {
        self.find(reference).map(|found| self.id(found))
    }

    /// The RDD that the file lists last.
    pub(super) fn last(&self) -> Option<RddId> {
        self.ids.last().copied()
    }

    pub(super) fn partitions(&self, id: RddId) -> u32 {
        self.plan(id).map_or(0, |plan| plan.rdd.partitions)
    }

    /// `None` for a member of a cycle that has not been read yet.
    fn plan(&self, id: RddId) -> Option<&RddPlan> {
        match self.outer {
            Some(outer) if id.0 < self.first_id() => outer.plan(id),
            _ => self.rdds.get((id.0 - self.first_id()) as usize),
        }
    }

    fn first_id(&self) -> u32 {
        self.outer.map_or(0, |outer| outer.rdds.len() as u32)
    }

    fn id(&self, found: Found) -> RddId {
        match found {
            Found::Outer(id) => id,
            Found::Position(position) => self.ids[position],
        }
    }

    fn find(&self, reference: Value<'_>) -> Option<Found> {
        let name = reference.text()?;
        let own = self.names.find(&name).map(|position| Found::Position(position as usize));
        let outer = || self.outer.and_then(|outer| Some(Found::Outer(outer.ids[outer.names.find(&name)? as usize])));
        own.or_else(outer).or_else(|| {
            reference.note(Severity::Error, || self.names.unknown(&name, self.outer.map(|outer| &outer.names)));
            None
        })
    }

    fn declare(outer: Option<&'s Graph<'a, 's>>, tables: &[Table<'a>], is_chain: bool) -> Self {
        let mut names = Names::new("RDD");
        for table in tables {
            if is_chain && table.get("name").is_none() {
                names.add(format!("stage{}", names.len() + 1).into());
            } else {
                names.define(table.require("name"));
            }
        }
        Self { outer, names, ids: Vec::new(), rdds: Vec::with_capacity(tables.len()) }
    }

    fn connect(
        &mut self,
        tables: &[Table<'a>],
        is_chain: bool,
        named: &NamedShuffles<'_>,
        map_sides: &[Option<Found>],
        surroundings: &Surroundings<'_>,
    ) {
        let before = |position: usize| position.checked_sub(1).filter(|_| is_chain).map(Found::Position);
        let links: Vec<_> =
            tables.iter().enumerate().map(|(position, table)| self.links(table, before(position), named)).collect();
        if is_chain {
            self.doubt_chain(tables, &links);
        }
        let order = dependencies_first(tables.len(), |position| {
            let parents = links[position].iter().filter_map(|(link, _)| match *link {
                Link::Narrow(found) | Link::Union(found) | Link::Shuffle(found) => Some(found),
                Link::Reads(shuffle) => *map_sides.get(shuffle.0 as usize)?,
                Link::Broken => None,
            });
            parents.filter_map(|found| if let Found::Position(position) = found { Some(position) } else { None })
        });
        for cycle in &order.cycles {
            let table = &tables[cycle[0]];
            let problem = || cycle_problem("RDDs", "reads", cycle, |position| self.names.name(position));
            table.get("name").unwrap_or(table.value).note(Severity::Error, problem);
        }
        self.ids = vec![RddId(0); tables.len()];
        (self.first_id()..).zip(&order.sorted).for_each(|(id, position)| self.ids[*position] = RddId(id));
        for position in order.sorted {
            let (table, links) = (&tables[position], &links[position]);
            if is_chain {
                table.require("cost");
            }
            let partitions = self.partition_count(table, links, named);
            let has_parents = links.iter().any(|(link, _)| *link != Link::Broken);
            let mut plan = rdd::read(table, self.names.name(position), partitions, has_parents, surroundings);
            self.attach(&mut plan, links);
            self.rdds.push(plan);
        }
    }

    /// Warns where a chain seems to be meant as a graph: an entry shuffles the one before it without saying so, though it
    /// has blocks of its own, or though another entry names that one as its parent.
    fn doubt_chain(&self, tables: &[Table<'a>], links: &[Vec<(Link, Value<'a>)>]) {
        let mut is_named = vec![false; tables.len()];
        for (link, _) in links.iter().flatten().filter(|(_, reference)| !reference.is_table()) {
            if let Link::Narrow(found) | Link::Union(found) | Link::Shuffle(found) = *link
                && let Found::Position(position) = found
            {
                is_named[position] = true;
            }
        }
        for (position, table) in tables.iter().enumerate().skip(1) {
            let is_unsaid = links[position].iter().any(|(link, by)| *link != Link::Broken && by.id == table.value.id);
            if is_unsaid && (is_named[position - 1] || table.get("locations").is_some()) {
                let (name, before) = (self.names.name(position), self.names.name(position - 1));
                let cause = format!("`stages` is a chain, so `{name}` shuffles `{before}`, the entry before it");
                let fix = format!(
                    "for a graph such as a join, write `rdds` in place of `stages`; or say so with `shuffle = \"{before}\"`"
                );
                table.value.note(Severity::Warning, || Problem::new(cause, fix));
            }
        }
    }

    /// In the order that the format fixes: narrow, union, shuffle, named shuffle.
    fn links(&self, table: &Table<'a>, before: Option<Found>, named: &NamedShuffles<'_>) -> Vec<(Link, Value<'a>)> {
        let mut links = Vec::new();
        let kinds = [("narrow", Link::Narrow as fn(Found) -> Link), ("union", Link::Union), ("shuffle", Link::Shuffle)];
        for (key, link) in kinds {
            links.extend(table.items(key).map(|name| (self.find(name).map_or(Link::Broken, link), name)));
        }
        let is_linked = |found| links.iter().any(|(link, _)| kinds.iter().any(|(_, kind)| *link == kind(found)));
        if let Some(before) = before.filter(|before| !is_linked(*before)) {
            links.push((Link::Shuffle(before), table.value));
        }
        let reads = |name| named.names.resolve(name).map_or(Link::Broken, |shuffle| Link::Reads(ShuffleId(shuffle)));
        links.extend(table.items("reads").map(|name| (reads(name), name)));
        let names_parents = |key: &Value<'_>| key.spelling().is_some_and(|key| keys::PARENT_WORDS.contains(&&*key));
        let unknown = table.value.entries().into_iter().flatten().filter(|(key, _)| names_parents(key));
        links.extend(unknown.map(|(key, _)| (Link::Broken, key)));
        links
    }

    /// The count that is given, or else the one that the parents imply. All of them must agree, except that a named
    /// shuffle only supplies a default: `take` runs some of its reducers, and adaptive execution merges or splits them.
    fn partition_count(&self, table: &Table<'a>, links: &[(Link, Value<'a>)], named: &NamedShuffles<'_>) -> u32 {
        let mut implied: Vec<(u64, &str, Value<'_>)> = Vec::new();
        let mut united = Vec::new();
        for (link, reference) in links {
            match *link {
                Link::Narrow(parent) => {
                    implied.push((self.partitions(self.id(parent)).into(), "narrow parent", *reference))
                }
                Link::Reads(shuffle)
                    if ["partitions", "narrow", "union"].iter().all(|key| table.items(key).count() == 0) =>
                {
                    implied.push((named.shuffles[shuffle].partitions.into(), "shuffle", *reference))
                }
                Link::Union(parent) => united.push(u64::from(self.partitions(self.id(parent)))),
                Link::Shuffle(_) | Link::Reads(_) | Link::Broken => {}
            }
        }
        let is_broken = links.iter().any(|(link, _)| *link == Link::Broken);
        if let Some(union) = table.get("union").filter(|_| !united.is_empty()) {
            implied.push((if is_broken || united.contains(&0) { 0 } else { united.iter().sum() }, "union", union));
        }
        let given =
            if implied.is_empty() && !is_broken { table.require("partitions") } else { table.get("partitions") };
        implied.retain(|(count, ..)| *count > 0);
        let count = match given {
            Some(count) => count.whole(1, limits::PARTITIONS).map(u64::from),
            None => implied.first().map(|(count, ..)| *count),
        };
        let Some(count) = count else { return 0 };
        for (other, kind, reference) in implied {
            if other > limits::PARTITIONS.into() {
                let cause = format!("the union's {other} partitions are past the limit");
                reference.error(cause, format!("use at most {}", limits::PARTITIONS));
                return 0;
            }
            if other != count {
                let name = reference.spelling().filter(|_| kind != "union").map(|name| format!(" `{name}`"));
                let source = format!("{kind}{}", name.unwrap_or_default());
                let cause = format!("mismatched partitions: the RDD has {count}, but its {source} has {other}");
                reference.error(cause, format!("set `partitions` to {other}, or read the parent through a `shuffle`"));
            }
        }
        count as u32
    }

    fn attach(&self, plan: &mut RddPlan, links: &[(Link, Value<'_>)]) {
        let mut start: u32 = 0;
        for (link, _) in links {
            match *link {
                Link::Narrow(parent) => plan.rdd.parents.push(Parent::Narrow(self.id(parent))),
                Link::Union(parent) => {
                    plan.rdd.parents.push(Parent::Union { rdd: self.id(parent), start });
                    start = start.saturating_add(self.partitions(self.id(parent)));
                }
                Link::Shuffle(parent) => plan.shuffled.push(self.id(parent)),
                Link::Reads(shuffle) => plan.reads.push(shuffle),
                Link::Broken => {}
            }
        }
    }
}
