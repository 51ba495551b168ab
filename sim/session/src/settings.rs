//! Settings and requests as people write them. The command line and Python share this, and so its messages name flags.

use std::path::PathBuf;

use stagesim_input::{Diagnostics, Settings};
use stagesim_model::{Bound, Change, Expectation, Measure, Metric, PolicyInfo, Prices, Problem, Scope, units};

/// Gets the warnings of one step, a line each.
pub type OnWarnings<'a> = &'a mut dyn FnMut(Vec<String>);

/// What is laid over an input.
#[derive(Clone, Debug, Default)]
pub struct Overlay {
    /// Each is `KEY=VALUE`.
    pub conf: Vec<String>,
    pub properties_file: Option<PathBuf>,
    pub pools: Option<PathBuf>,
    pub pool_rules: Vec<String>,
    pub executors: Option<String>,
    pub cores: Option<String>,
    pub host_cores: Option<String>,
    pub scale: Option<String>,
}

impl Overlay {
    /// The weakest first, since the last change of a key wins. Warns of keys that are ignored.
    pub fn changes(&self, policies: &[PolicyInfo], warn: OnWarnings) -> Result<Vec<Change>, Diagnostics> {
        let mut all = Vec::new();
        if let Some(path) = &self.properties_file {
            all.push(Settings::read_properties(path, policies)?);
        }
        for setting in &self.conf {
            let (key, value) = key_and_value("--conf", setting, "spark.locality.wait=1s")?;
            all.push(Settings::from_flag("--conf", key, value, policies)?);
        }
        if let Some(path) = &self.pools {
            all.push(Settings::read_pools(path, policies)?);
        }
        if !self.pool_rules.is_empty() {
            all.push(Settings::read_pool_rules(&self.pool_rules)?);
        }
        let sizes = [
            ("executors", &self.executors),
            ("cores", &self.cores),
            ("host-cores", &self.host_cores),
            ("scale", &self.scale),
        ];
        for (key, value) in sizes {
            if let Some(value) = value {
                let change = Change::parse(key, value).map_err(|problem| problem.about(&format!("--{key}")))?;
                all.push(Settings { changes: vec![change], ..Settings::default() });
            }
        }
        Ok(warn_and_join(all, warn))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Pricing {
    pub core_price: Option<f64>,
    pub gb_price: Option<f64>,
    pub instance_types: Option<PathBuf>,
    pub instance_type: Option<String>,
}

impl Pricing {
    /// `None` if it gives none.
    pub fn prices(&self) -> Result<Option<Prices>, Diagnostics> {
        let has_rates = self.core_price.or(self.gb_price).is_some();
        let Some(path) = &self.instance_types else {
            if self.instance_type.is_some() {
                return Err(Problem::new("--instance-type needs a file of types", "give --instance-types").into());
            }
            let [core, gb] = [self.core_price, self.gb_price].map(|price| price.unwrap_or(0.0));
            return Ok(has_rates.then_some(Prices::Rates { core, gb }));
        };
        if has_rates {
            return Err(Problem::new("--instance-types has its own prices", "drop --core-price and --gb-price").into());
        }
        let mut prices = Prices::Hosts { types: stagesim_input::read_instance_types(path)?.into(), chosen: None };
        self.instance_type.iter().try_for_each(|name| prices.choose(name)).map_err(|it| it.about("--instance-type"))?;
        Ok(Some(prices))
    }
}

pub fn price(text: &str) -> Result<f64, Problem> {
    units::number_in(text, 0.0, Prices::MOST)
}

/// A number of seeds or threads.
pub fn positive(text: &str) -> Result<u32, Problem> {
    units::whole(text, 1, u32::MAX)
}

/// One list of alternatives for each `--vary`.
pub fn grid(flags: &[String], policies: &[PolicyInfo], warn: OnWarnings) -> Result<Vec<Vec<Change>>, Diagnostics> {
    let alternatives = |flag: &String| {
        let (key, values) = key_and_value("--vary", flag, "executors=4,8,16")?;
        if Change::takes_pools_file(key) {
            let files = values.split(',').map(|path| Settings::from_flag("--vary", key, path, policies));
            return Ok(warn_and_join(files.collect::<Result<_, _>>()?, warn));
        }
        if [Change::POOL_RULES, Change::POOL_RULES_PROPERTY].contains(&key) {
            let sets = values.split(',').map(|rules| Settings::read_pool_rules(&[rules.trim()]));
            return Ok(warn_and_join(sets.collect::<Result<_, _>>()?, warn));
        }
        Ok(stagesim_study::alternatives(key, values).map_err(|problem| problem.about("--vary"))?)
    };
    flags.iter().map(alternatives).collect()
}

/// The bounds of `--require`.
pub fn bounds(flags: &[String]) -> Result<Vec<Expectation>, Problem> {
    flags.iter().map(|text| Expectation::parse(text).map_err(|problem| problem.about("--require"))).collect()
}

/// What a search must keep: `--deadline` and the bounds of `--require`.
pub fn constraints(deadline: Option<&str>, require: &[String]) -> Result<Vec<Expectation>, Problem> {
    let deadline = deadline.iter().map(|time| {
        let bound = Bound::AtMost(Metric::AppTime.parse_value(time).map_err(|problem| problem.about("--deadline"))?);
        Ok(Expectation { metric: Metric::AppTime, scope: Scope::All, variant: None, bound })
    });
    deadline.chain(bounds(require)?.into_iter().map(Ok)).collect()
}

pub fn measure(flag: &str, text: Option<&str>) -> Result<Option<Measure>, Problem> {
    text.map(Measure::parse).transpose().map_err(|problem| problem.about(flag))
}

/// A real `spark-defaults.conf` has many keys with no bearing on scheduling. They share one line, so that the
/// warnings that matter are seen.
pub fn condensed(mut warnings: Vec<String>) -> Vec<String> {
    fn idle_key(warning: &str) -> Option<&str> {
        let (start, reason) = warning.rsplit_once("` is not modelled, so it is ignored; ")?;
        let is_idle = ["it has no effect on the simulation", stagesim_model::Conf::ONLY_FOR_SHARING].contains(&reason);
        Some(start.rsplit_once('`')?.1).filter(|_| is_idle)
    }
    let keys: Vec<&str> = warnings.iter().filter_map(|warning| idle_key(warning)).collect();
    if keys.len() > 2 {
        let line = format!("{} keys are not modelled, so they are ignored: {}", keys.len(), keys.join(", "));
        warnings.retain(|warning| idle_key(warning).is_none());
        warnings.insert(0, line);
    }
    warnings
}

/// `example` shows the form, for the message.
pub fn key_and_value<'a>(flag: &str, text: &'a str, example: &str) -> Result<(&'a str, &'a str), Problem> {
    let parts = text.split_once('=').map(|(key, value)| (key.trim(), value)).filter(|(key, _)| !key.is_empty());
    parts.ok_or_else(|| {
        Problem::new(format!("`{flag} {text}` is not of the form KEY=VALUE"), format!("write it like {flag} {example}"))
    })
}

fn warn_and_join(all: Vec<Settings>, warn: OnWarnings) -> Vec<Change> {
    warn(all.iter().flat_map(|settings| settings.warnings.messages()).collect());
    all.into_iter().flat_map(|settings| settings.changes).collect()
}
