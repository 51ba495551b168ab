//! A search's choice as the text that a user pastes, read back to be sure that it gives the run that was promised.

use stagesim_engine::Catalogue;
use stagesim_input::Settings;
use stagesim_model::text::markup;
use stagesim_model::{Change, Key, Model, PolicyInfo, Pool, PoolRule, Problem};
use stagesim_spec::Spec;

use super::proposal::{ClientLine, client_lines};
use super::space::MOST_POOLS;
use crate::{Setup, settings};

/// Only what differs from the input. All of it is empty if there is nothing to change.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Paste {
    /// The keys and values that Spark reads.
    pub settings: Vec<(String, String)>,
    /// The text of `spark-defaults.conf`.
    pub defaults: String,
    /// The same as arguments of `spark-submit`.
    pub flags: String,
    /// The text of `fairscheduler.xml`, if the pools change.
    pub allocations: Option<String>,
    /// What the settings use and Spark lacks: policies, and elements of the allocation file.
    pub not_in_spark: Vec<String>,
    /// What each client must run to join the pool that a rule gives it.
    pub clients: Vec<ClientLine>,
}

impl Paste {
    pub const DEFAULTS: &str = "spark-defaults.conf";
    pub const ALLOCATIONS: &str = "fairscheduler.xml";

    /// `changes` are in Spark's keys, and give `tuned`.
    pub(crate) fn new(setup: &Setup, base: &Spec, changes: &[Change], tuned: &Model) -> Result<Self, Problem> {
        let policies = setup.policies.infos();
        let uses_pools = !PolicyInfo::mode_ignores_pools(policies, tuned.conf.mode());
        let allocations = (uses_pools && tuned.pools != base.model.pools).then(|| allocations(&declared(tuned)));
        let lines = changes.iter().filter_map(|change| settings::property(setup, change));
        let (settings, own): (Vec<_>, Vec<_>) = lines.partition(|(key, _)| key.starts_with("spark."));
        let not_in_spark = not_in_spark(tuned, uses_pools);

        let mut defaults = String::new();
        if !not_in_spark.is_empty() {
            defaults += &format!("# Not in Spark: {}. Only stagesim gives this run.\n", not_in_spark.join(", "));
        }
        defaults += &aligned(&settings);
        if !own.is_empty() {
            defaults += &format!("# Not in Spark: only stagesim reads what follows.\n{}", aligned(&own));
        }
        // These describe the question, not Spark, and are given to `run` as they were to `tune`.
        let premises: Vec<_> = changes
            .iter()
            .filter(|change| matches!(change, Change::HostCores(_) | Change::Scale(_)))
            .cloned()
            .collect();
        let read = Settings::from_texts(&defaults, allocations.as_deref(), policies).ok();
        let reread = read.and_then(|read| Setup { changes: &read.changes, ..*setup }.vary(base, &premises).ok());
        if reread.map(|model| setup.simulate(&model)).transpose()? != Some(setup.simulate(tuned)?) {
            let cause =
                "the settings that were found do not give the same run when they are read back from Spark's files";
            return Err(Problem::new(cause, "check that no pool's name holds a control character, or use `compare`"));
        }
        if allocations.is_some() {
            let (key, file) = (Change::POOLS_PROPERTY, Self::ALLOCATIONS);
            defaults += &format!(
                "# Put {file} in Spark's conf folder, or where spark.scheduler.allocation.file points.\n\
                 # Not in Spark: only stagesim reads the next line.\n{key}  {file}\n"
            );
        }
        let flags = Vec::from_iter(settings.iter().map(flag)).join(" ");
        Ok(Self { settings, defaults, flags, allocations, not_in_spark, clients: client_lines(tuned, changes) })
    }
}

/// The declared pools, and the busiest others as Spark would make them, so that the file shows every pool that matters.
fn declared(model: &Model) -> Vec<Pool> {
    let is_missing = |name: &String| settings::pool(model, name).is_none() && settings::is_fifo(model, name);
    let others = settings::busiest_pools(model, MOST_POOLS).into_iter().filter(is_missing);
    let others = others.filter(|name| name.chars().all(PoolRule::suits_a_name)).map(Pool::new);
    model.pools.iter().cloned().chain(others).collect()
}

fn not_in_spark(model: &Model, uses_pools: bool) -> Vec<String> {
    let pools = model.pools.iter().filter(|_| uses_pools);
    let mut elements: Vec<_> = pools.flat_map(own_elements).map(|(name, _)| format!("<{name}>")).collect();
    elements.sort_unstable();
    elements.dedup();
    [settings::modes_not_in_spark(model), elements].concat()
}

fn aligned(lines: &[(String, String)]) -> String {
    let width = lines.iter().map(|(key, _)| key.len()).max().unwrap_or(0);
    lines.iter().map(|(key, value)| format!("{key:width$}  {value}\n")).collect()
}

/// Keys and values come from the table of keys, so only a master's brackets need quoting.
fn flag((key, value): &(String, String)) -> String {
    if key == Key::Master.name() { format!("--master '{value}'") } else { format!("--conf {key}={value}") }
}

/// The elements of a pool that Spark passes over.
fn own_elements(pool: &Pool) -> impl Iterator<Item = (&str, &String)> {
    let parent = pool.parent.iter().map(|parent| ("parent", parent));
    parent.chain(pool.parameters.iter().map(|(name, value)| (name.as_str(), value)))
}

fn allocations(pools: &[Pool]) -> String {
    let mut text = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<allocations>\n");
    let element = |name: &str, value: &str, is_in_spark: bool| {
        let mark = if is_in_spark { "" } else { " <!-- not in Spark -->" };
        format!("    <{name}>{}</{name}>{mark}\n", escaped(value))
    };
    for pool in pools {
        text += &format!("  <pool name=\"{}\">\n", escaped(&pool.name));
        text += &element("schedulingMode", &pool.mode, PolicyInfo::is_in_spark(&pool.mode));
        text += &element("weight", &pool.weight.to_string(), true);
        text += &element("minShare", &pool.min_share.to_string(), true);
        text.extend(own_elements(pool).map(|(name, value)| element(name, value, false)));
        text += "  </pool>\n";
    }
    text + "</allocations>\n"
}

/// Spark matches a pool by its exact name, so what XML allows and a terminal would obey is kept as a reference.
fn escaped(text: &str) -> String {
    let escape = |c: char| match c {
        '\t' | '\n' | '\r' | '\u{7f}'..='\u{9f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
            format!("&#{};", u32::from(c))
        }
        _ => markup(&c.to_string()),
    };
    text.chars().map(escape).collect()
}
