//! What a scenario asks: variants, the grid of varied settings, and expectations.

use stagesim_model::{
    Bound, Change, Conf, Expectation, KeyUse, Measure, Metric, PolicyInfo, Pool, Problem, Question, Scope, Variant,
};

use super::keys;
use super::settings::{self, Setting, flattened};
use crate::diagnostics::Severity;
use crate::document::{Names, Table, Value};
use crate::limits::ALTERNATIVES;

pub(super) struct QuestionReader<'s> {
    /// Those that are declared, and those that jobs ask for.
    pub(super) pools: &'s Names<'s>,
    pub(super) jobs: &'s Names<'s>,
    pub(super) policies: &'s [PolicyInfo],
    pub(super) conf: &'s Conf,
}

impl QuestionReader<'_> {
    pub(super) fn read(&self, root: &Table<'_>) -> Question {
        let tables = root.tables("variants", &keys::VARIANT, ALTERNATIVES);
        let names = Names::of("variant", &tables);
        Question {
            text: root.read("question", Value::text).map(|text| text.split_whitespace().collect::<Vec<_>>().join(" ")),
            variants: tables.iter().zip(names.iter()).map(|(table, name)| self.variant(table, name)).collect(),
            grid: root.get("vary").map(settings_of).into_iter().flatten().filter_map(|axis| self.axis(&axis)).collect(),
            by: root.read("rank_by", |measure| measure.parsed("text", |text| self.measure(text))),
            seeds: root.read("seeds", |seeds| seeds.whole(1, ALTERNATIVES as u32)),
            expectations: root
                .items("expect")
                .take_while(|entry| !entry.document.is_swamped())
                .filter_map(|entry| self.expectation(entry, &names))
                .collect(),
        }
    }

    fn variant(&self, table: &Table<'_>, name: &str) -> Variant {
        let settings = settings_of(table.value).into_iter().filter(|setting| setting.name != "name");
        let changes = settings.filter_map(|setting| match setting.name.as_str() {
            "pools" if setting.value.is_list() => {
                Some(Change::Pools { label: name.into(), pools: settings::pools(setting.value, self.policies)? })
            }
            _ => self.change(&setting, setting.value),
        });
        let mut changes: Vec<Change> = changes.collect();
        // Whatever the order in the file, a change to one pool applies to the variant's own pools.
        changes.sort_by_key(|change| !matches!(change, Change::Pools { .. }));
        Variant { name: name.into(), changes }
    }

    fn axis(&self, setting: &Setting<'_>) -> Option<Vec<Change>> {
        let values = setting.value.list()?;
        let count = values.clone().count();
        if !(1..=ALTERNATIVES).contains(&count) {
            let cause = format!("`{}` has {count} values to compare", setting.name);
            setting.value.error(cause, format!("list from 1 to {ALTERNATIVES}"));
            return None;
        }
        // A fault in the key is the same for each value, and is told once.
        self.check_key(setting)?;
        Some(values.filter_map(|value| self.change(setting, value)).collect())
    }

    fn change(&self, setting: &Setting<'_>, value: Value<'_>) -> Option<Change> {
        self.check_key(setting)?;
        if settings::is_pools_file(&setting.name, value) {
            let table = value.table(&keys::POOLS_FILE)?;
            let pools = settings::pools(table.get("entries")?, self.policies)?;
            return Some(Change::Pools { label: table.stored("file")?, pools });
        }
        if Change::takes_pools_file(&setting.name) {
            let pools = settings::pools_file(value, self.policies)?;
            return Some(Change::Pools { label: value.string()?, pools });
        }
        let change = value.parsed("one value", |text| Change::parse(&setting.name, text))?;
        match &change {
            Change::Conf { .. } => drop(setting.apply(value, &mut self.conf.clone(), self.policies)?),
            Change::Pool { pool, key, .. } => {
                settings::set_pool_key(&mut Pool::new(pool.clone()), key, setting.key, value, self.policies);
            }
            _ => {}
        }
        Some(change)
    }

    /// A comparison over a key that changes nothing would mislead, so here even a real Spark key is an error.
    fn check_key(&self, setting: &Setting<'_>) -> Option<()> {
        if setting.key.document.is_swamped() {
            return None;
        }
        let problem = match Change::parse(&setting.name, "1") {
            _ if Change::takes_pools_file(&setting.name) => None,
            Ok(Change::Pool { pool, key, .. }) => match self.pools.find(&pool) {
                Some(_) => Pool::check_key(&key, self.policies).err(),
                None => Some(self.pools.unknown(&pool, None)),
            },
            Ok(Change::Conf { key, .. }) => self.unmodelled(&key),
            _ => None,
        };
        let Some(problem) = problem else { return Some(()) };
        setting.value.hide();
        setting.key.note(Severity::Error, || problem);
        None
    }

    fn unmodelled(&self, key: &str) -> Option<Problem> {
        match self.conf.clone().set(key, "1", self.policies) {
            _ if stagesim_model::Key::named(key).is_some() => None,
            Ok(KeyUse::Misspelt(problem)) => Some(problem),
            Ok(KeyUse::Ignored(problem)) if key.starts_with("spark.") => {
                Some(Problem::new(format!("`{key}` is not modelled, so it cannot be compared"), problem.fix))
            }
            Ok(KeyUse::Ignored(_)) if let Some(advice) = keys::advice(key) => {
                Some(Problem::new(format!("`{key}` is no setting"), advice))
            }
            Ok(KeyUse::Ignored(_)) => {
                Some(Problem::unknown("setting", key, ["executors", "cores", "pools", "pool.NAME.KEY", "spark.*"]))
            }
            _ => None,
        }
    }

    fn measure(&self, text: &str) -> Result<Measure, Problem> {
        let measure = Measure::parse(text)?;
        self.check_scope(&measure.scope).map(|()| measure)
    }

    fn expectation(&self, entry: Value<'_>, variants: &Names<'_>) -> Option<Expectation> {
        if !entry.is_table() {
            let expectation = entry.parsed("an expectation", Expectation::parse)?;
            return entry.accept(self.check_scope(&expectation.scope)).map(|()| expectation);
        }
        let table = entry.table(&keys::EXPECTATION)?;
        let metric = table.read("metric", |name| name.parsed("text", Metric::named));
        let scope = table.at_most_one(&["pool", "job", "user"]).map_or(Some(Scope::All), |(key, name)| {
            let scope = match key {
                "pool" => Scope::Pool(name.string()?),
                "job" => Scope::Job(name.string()?),
                _ => Scope::User(name.string()?),
            };
            name.accept(self.check_scope(&scope)).map(|()| scope)
        });
        let variant = table.read("variant", |name| variants.resolve(name).and(name.string()));
        let (key, value) = table.exactly_one(&["under", "at_most", "at_least", "over"])?;
        let bound = match key {
            "under" => Bound::Under,
            "at_most" => Bound::AtMost,
            "at_least" => Bound::AtLeast,
            _ => Bound::Over,
        };
        let metric = metric?;
        let bound = bound(value.parsed("one value", |text| metric.parse_value(text))?);
        Some(Expectation { metric, scope: scope?, variant, bound })
    }

    fn check_scope(&self, scope: &Scope) -> Result<(), Problem> {
        let (names, name) = match scope {
            Scope::All | Scope::User(_) => return Ok(()),
            Scope::Pool(name) => (self.pools, name),
            Scope::Job(name) => (self.jobs, name),
        };
        names.find(name).map(drop).ok_or_else(|| names.unknown(name, None))
    }
}

/// Spark's keys can stand by themselves here, or under `conf` as at the top of the file.
pub(super) fn settings_of(table: Value<'_>) -> Vec<Setting<'_>> {
    let mut settings = flattened(table);
    for setting in &mut settings {
        if let Some(name) = setting.name.strip_prefix("conf.") {
            setting.name = name.into();
        }
    }
    settings
}
