//! Spark's keys, pools and the `[model]` table.

use rustc_hash::FxHashSet;
use stagesim_model::{ALLOCATION_FILE, Conf, Costs, Key, KeyUse, OfferOrder, PolicyInfo, Pool, Problem, limits, units};

use super::amounts::by_level;
use super::keys;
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
            } else if value.is_table() {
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

#[derive(Default)]
pub(super) struct Configuration {
    pub(super) conf: Conf,
    pub(super) pools: Vec<Pool>,
    pub(super) places: Vec<(Key, NodeId)>,
}

pub(super) fn configuration(root: &Table<'_>, policies: &[PolicyInfo]) -> Configuration {
    let mut read =
        Configuration { pools: root.read("pools", |list| pools(list, policies)).unwrap_or_default(), ..<_>::default() };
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
    let duration = |key| table.read(key, Value::duration).unwrap_or(0);
    let order = table.read("offer_order", |order| order.choice("offer order", keys::OFFER_ORDERS));
    let costs = Costs {
        fetch_retry: duration("fetch_retry"),
        locality_penalty: table
            .read("locality_penalty", |levels| by_level(levels, Value::duration))
            .unwrap_or_default(),
        stage_delay: duration("stage_delay"),
        launch_delay_us: table.read("launch_delay", |delay| delay.parsed("a duration", microseconds)).unwrap_or(0),
        executor_warm_up: duration("executor_warm_up"),
        executor_startup: duration("executor_startup"),
        merge_delay: duration("merge_delay"),
        spill_rate: None,
    };
    let rate = |value: Value<'_>| Some(value.parsed("a bandwidth", bytes_a_second));
    ModelTable {
        costs,
        offer_order: order.map_or(OfferOrder::default(), |index| [OfferOrder::Shuffled, OfferOrder::Fixed][index]),
        bandwidth: table.get("bandwidth").map(|levels| by_level(levels, rate).unwrap_or_default()),
    }
}

fn microseconds(text: &str) -> Result<u64, Problem> {
    units::duration(text)?;
    Ok(((units::exact_duration(text, units::MILLISECOND)? * 1e3).round() as u64).min(limits::TIME * 1000))
}

/// `100MB/s` counts in steps of 1024, like every size. `10Gbit/s` and `10Gbps` count in steps of 1000, as networks do.
fn bytes_a_second(text: &str) -> Result<u64, Problem> {
    const FIX: &str = "write a bandwidth such as 100MB/s or 10Gbit/s";
    let text = text.trim();
    let bits = text.strip_suffix("bit/s").or(text.strip_suffix("bps"));
    let rate = match (bits, text.strip_suffix("/s")) {
        (Some(bits), _) => {
            let scales = [(['k', 'K'], 1e3), (['m', 'M'], 1e6), (['g', 'G'], 1e9), (['t', 'T'], 1e12)];
            let scaled = scales.into_iter().find_map(|(prefix, scale)| Some((bits.strip_suffix(prefix)?, scale)));
            let (amount, scale) = scaled.unwrap_or((bits, 1.0));
            (units::number(amount)? * scale / 8.0).round() as u64
        }
        (None, Some(size)) if size.ends_with('b') && !size.ends_with("ib") => {
            return Err(Problem::new(format!("`{text}` is ambiguous: `b` can be bits or bytes"), FIX));
        }
        (None, Some(size)) => units::bytes(size)?,
        (None, None) => return Err(Problem::new(format!("`{text}` is no bandwidth"), FIX)),
    };
    if rate == 0 { Err(Problem::new(format!("nothing can be read at `{text}`"), FIX)) } else { Ok(rate) }
}
