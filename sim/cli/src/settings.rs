//! Flags as a session and its changes.

use std::path::PathBuf;

use stagesim_engine::{Catalogue, Policies};
use stagesim_input::{Diagnostics, Settings};
use stagesim_model::{Change, Expectation, JobLabels, PolicyInfo, Prices, Problem};
use stagesim_session::{Cancel, Error, Input, Session};

use crate::args::{Pricing, Subject};
use crate::console;

/// Warns of settings that Spark would refuse or ignore.
pub(crate) fn open(flags: &Subject, threads: Option<u32>, policies: &Policies) -> Result<Session, Error> {
    open_for_study(flags, threads, policies).inspect(|session| console::warn(session.warnings(&[])))
}

/// Leaves that warning to a study, which may vary the setting. The flags are checked first, since a log can take long.
pub(crate) fn open_for_study(flags: &Subject, threads: Option<u32>, policies: &Policies) -> Result<Session, Error> {
    let changes = changes(flags, policies.infos())?;
    let prices = prices(&flags.pricing)?;
    let mut input = Input::open(&flags.input, policies.infos(), &Cancel::default(), &mut console::progress())?;
    prices.into_iter().for_each(|prices| input.set_prices(prices));
    input.disclose(flags.descriptions.then_some(JobLabels::DESCRIPTION).as_slice());
    console::warn(input.warnings());
    let (own, threads) = (Session::new(input, policies.clone()), threads.map(|count| count as usize));
    let session = Session { changes, seed: flags.seed.unwrap_or(own.seed), threads, ..own };
    let open = |path: &PathBuf| Input::open(path, policies.infos(), &session.cancel, &mut console::progress());
    let others = flags.calibrate.iter().map(open).collect::<Result<Vec<_>, _>>()?;
    if others.is_empty() { Ok(session) } else { session.calibrated(&others) }
}

/// The weakest first, since the last change of a key wins. Warns of keys that are ignored.
fn changes(flags: &Subject, policies: &[PolicyInfo]) -> Result<Vec<Change>, Diagnostics> {
    let mut all = Vec::new();
    if let Some(path) = &flags.properties_file {
        all.push(Settings::read_properties(path, policies)?);
    }
    for setting in &flags.conf {
        let (key, value) = key_and_value("--conf", setting, "spark.locality.wait=1s")?;
        all.push(Settings::from_flag("--conf", key, value, policies)?);
    }
    if let Some(path) = &flags.pools {
        all.push(Settings::read_pools(path, policies)?);
    }
    if !flags.pool_rules.is_empty() {
        all.push(Settings::read_pool_rules(&flags.pool_rules)?);
    }
    let sizes = [
        ("executors", &flags.executors),
        ("cores", &flags.cores),
        ("host-cores", &flags.host_cores),
        ("scale", &flags.scale),
    ];
    for (key, value) in sizes {
        if let Some(value) = value {
            let change = Change::parse(key, value).map_err(|problem| problem.about(&format!("--{key}")))?;
            all.push(Settings { changes: vec![change], ..Settings::default() });
        }
    }
    Ok(warn_and_join(all))
}

/// `None` if no flag gives any.
pub(crate) fn prices(flags: &Pricing) -> Result<Option<Prices>, Diagnostics> {
    let Some(path) = &flags.instance_types else {
        let [core, gb] = [flags.core_price, flags.gb_price].map(|price| price.unwrap_or(0.0));
        return Ok(flags.core_price.or(flags.gb_price).map(|_| Prices::Rates { core, gb }));
    };
    let mut prices = Prices::Hosts { types: stagesim_input::read_instance_types(path)?.into(), chosen: None };
    flags.instance_type.iter().try_for_each(|name| prices.choose(name)).map_err(|it| it.about("--instance-type"))?;
    Ok(Some(prices))
}

/// One list of alternatives for each `--vary`.
pub(crate) fn grid(flags: &[String], policies: &[PolicyInfo]) -> Result<Vec<Vec<Change>>, Diagnostics> {
    let alternatives = |flag: &String| {
        let (key, values) = key_and_value("--vary", flag, "executors=4,8,16")?;
        if Change::takes_pools_file(key) {
            let files = values.split(',').map(|path| Settings::from_flag("--vary", key, path, policies));
            return Ok(warn_and_join(files.collect::<Result<_, _>>()?));
        }
        if [Change::POOL_RULES, Change::POOL_RULES_PROPERTY].contains(&key) {
            let sets = values.split(',').map(|rules| Settings::read_pool_rules(&[rules]));
            return Ok(warn_and_join(sets.collect::<Result<_, _>>()?));
        }
        Ok(stagesim_study::alternatives(key, values).map_err(|problem| problem.about("--vary"))?)
    };
    flags.iter().map(alternatives).collect()
}

/// The bounds of `--require`.
pub(crate) fn bounds(flags: &[String]) -> Result<Vec<Expectation>, Problem> {
    flags.iter().map(|text| Expectation::parse(text).map_err(|problem| problem.about("--require"))).collect()
}

fn warn_and_join(all: Vec<Settings>) -> Vec<Change> {
    console::warn(all.iter().flat_map(|settings| settings.warnings.messages()));
    all.into_iter().flat_map(|settings| settings.changes).collect()
}

fn key_and_value<'a>(flag: &str, text: &'a str, example: &str) -> Result<(&'a str, &'a str), Problem> {
    let parts = text.split_once('=').map(|(key, value)| (key.trim(), value)).filter(|(key, _)| !key.is_empty());
    parts.ok_or_else(|| {
        Problem::new(format!("`{flag} {text}` is not of the form KEY=VALUE"), format!("write it like {flag} {example}"))
    })
}
