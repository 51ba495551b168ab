//! Spark's keys, pools and the `[model]` table.

use rustc_hash::FxHashSet;
use stagesim_model::{ALLOCATION_FILE, Conf, Costs, Key, KeyUse, OfferOrder, PolicyInfo, Pool};

use super::keys;
use super::stored::Record;
use crate::diagnostics::Severity;
use crate::document::{Names, NodeId, Table, Value};
use crate::limits::{KEY_BYTES, POOLS, SETTINGS};
use crate::spark;
use stagesim_spec::plan::Bandwidth;

/// One entry of a table of settings.
pub(super) struct Setting<'a> {
    /// With the keys of the tables around it: `a = { b = 1 }` and `"a.b" = 1` are the same.
    pub(super) name: String,
    pub(super) key: Value<'a>,
    pub(super) value: Value<'a>,
}

pub(super) fn flattened<'a>(table: Value<'a>) -> Vec<Setting<'a>> {
    fn collect<'a>(table: Value<'a>, prefix: &str, settings: &mut Vec<Setting<'a>>) {
        for (key, value) in table.entries().into_iter().flatten().filter(|(_, value)| !value.is_null()) {
            let name = format!("{prefix}{}", key.spelling().unwrap_or_default().trim());
            if settings.len() > SETTINGS {
                return;
            } else if name.len() > KEY_BYTES {
                key.error("this key is past the limit on length", format!("use at most {} bytes", KEY_BYTES));
            } else if value.is_table() && !is_pools_file(&name, value) {
                collect(value, &(name + "."), settings);
            } else {
                settings.push(Setting { name, key, value });
            }
        }
    }
    let mut settings = Vec::new();
    collect(table, "", &mut settings);
    if settings.len() > SETTINGS {
        table.error(
            format!("this table is past the limit of {SETTINGS} settings"),
            "keep those that bear on scheduling",
        );
        return Vec::new();
    }
    let mut seen = FxHashSet::default();
    for setting in settings.iter().filter(|setting| !seen.insert(setting.name.as_str())) {
        setting.key.error(format!("`{}` is given twice", setting.name), "keep one of them");
    }
    settings
}

/// Whether it is `pools = { file = "a.xml", entries = [...] }`, rather than settings of pools with those names.
pub(super) fn is_pools_file(name: &str, value: Value<'_>) -> bool {
    let is_name =
        |(key, value): (Value<'_>, Value<'_>)| key.spelling().is_some_and(|key| key == "file") && !value.is_table();
    name == "pools" && value.is_table() && value.entries().is_some_and(|mut entries| entries.any(is_name))
}

impl Setting<'_> {
    /// Sets a Spark key to `value`, which is this setting's or one of its list. Says whether the key is modelled.
    pub(super) fn apply(&self, value: Value<'_>, conf: &mut Conf, policies: &[PolicyInfo]) -> Option<bool> {
        let outcome = conf.set(&self.name, &value.spelling().unwrap_or_default(), policies);
        let (severity, problem) = match outcome {
            Ok(KeyUse::Modelled) => return Some(true),
            Ok(KeyUse::Ignored(problem)) => (Severity::Warning, problem),
            Ok(KeyUse::Misspelt(problem)) => (Severity::Error, problem),
            Err(problem) => return value.parsed("one value", |_| Err(problem)),
        };
        self.key.note(severity, || problem);
        self.value.hide();
        Some(false)
    }
}

pub(super) struct Configuration {
    pub(super) conf: Conf,
    pub(super) pools: Vec<Pool>,
    pub(super) places: Vec<(Key, NodeId)>,
}

pub(super) fn configuration(root: &Table<'_>, policies: &[PolicyInfo]) -> Configuration {
    let version = root.read("spark_version", |version| version.parsed("a version", str::parse));
    let mut read = Configuration {
        conf: Conf::defaults_of(version.unwrap_or_default()),
        pools: root.read("pools", |list| pools(list, policies)).unwrap_or_default(),
        places: Vec::new(),
    };
    for setting in root.get("conf").map(flattened).unwrap_or_default() {
        if let Some(advice) = keys::advice(&setting.name).filter(|_| !setting.name.starts_with("spark.")) {
            setting.key.error(format!("`{}` is no Spark key", setting.name), advice);
        } else if setting.name != ALLOCATION_FILE {
            if setting.apply(setting.value, &mut read.conf, policies) == Some(true) {
                read.places.extend(Key::named(&setting.name).map(|key| (key, setting.value.id)));
            }
        } else if read.pools.is_empty() {
            read.pools = pools_file(setting.value, policies).unwrap_or_default();
        } else {
            setting.key.error("the scenario has both `pools` and an allocation file", "keep one of them");
        }
    }
    read
}

/// The pools of the `fairscheduler.xml` that `path` names.
pub(super) fn pools_file(path: Value<'_>, policies: &[PolicyInfo]) -> Option<Vec<Pool>> {
    let file = path.accept(spark::open_allocation_file(&path.text()?, path.document.folder()))?;
    let (pools, found) = spark::parse_pools(&file, policies);
    path.document.adopt(found);
    Some(pools)
}

pub(super) fn pools(list: Value<'_>, policies: &[PolicyInfo]) -> Option<Vec<Pool>> {
    let tables = list.tables("pools", &keys::POOL, POOLS);
    let names = Names::of("pool", &tables);
    let pools = tables.iter().zip(names.iter()).map(|(table, name)| {
        let mut pool = Pool { parent: table.read("parent", Value::string), ..Pool::new(name.into()) };
        for Setting { name, key, value } in flattened(table.value) {
            if name != "name" && name != "parent" {
                set_pool_key(&mut pool, &name, key, value, policies);
            }
        }
        pool
    });
    let (pools, problems) = spark::parents_first(pools.collect());
    for (index, problem) in problems {
        tables[index].get("parent")?.note(Severity::Error, || problem);
    }
    Some(pools)
}

/// Points at the key if it is unknown, and at the value otherwise.
pub(super) fn set_pool_key(pool: &mut Pool, name: &str, key: Value<'_>, value: Value<'_>, policies: &[PolicyInfo]) {
    match Pool::check_key(name, policies) {
        Ok(()) => drop(value.parsed("one value", |text| pool.set(name, text, policies))),
        Err(unknown) => key.note(Severity::Error, || unknown),
    }
}

#[derive(Default)]
pub(super) struct ModelTable {
    pub(super) costs: Costs,
    pub(super) offer_order: OfferOrder,
    pub(super) bandwidth: Option<Bandwidth>,
}

pub(super) fn model(table: &Table<'_>) -> ModelTable {
    let order = table.read("offer_order", |order| order.choice("offer order", keys::OFFER_ORDERS));
    ModelTable {
        costs: Record::from_table(table, 0),
        offer_order: order.map_or(OfferOrder::default(), |index| [OfferOrder::Shuffled, OfferOrder::Fixed][index]),
        bandwidth: table.get("bandwidth").map(|_| table.stored("bandwidth").unwrap_or_default()),
    }
}
