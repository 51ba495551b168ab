//! Keyword arguments. The package turns their values into text, which is read as the command reads its flags.

use std::path::PathBuf;
use std::time::Instant;

use pyo3::prelude::*;
use stagesim_model::Problem;
use stagesim_session::TimeLimit;
use stagesim_session::settings::{self, Overlay};
use stagesim_study::OfferWindow;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct Changes {
    conf: Vec<String>,
    properties_file: Option<PathBuf>,
    pools: Option<PathBuf>,
    pool_rules: Vec<String>,
    executors: Option<String>,
    cores: Option<String>,
    host_cores: Option<String>,
    scale: Option<String>,
}

impl From<Changes> for Overlay {
    fn from(changes: Changes) -> Self {
        let Changes { conf, properties_file, pools, pool_rules, executors, cores, host_cores, scale } = changes;
        Self { conf, properties_file, pools, pool_rules, executors, cores, host_cores, scale }
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub(crate) struct Pricing {
    core_price: Option<String>,
    gb_price: Option<String>,
    instance_types: Option<PathBuf>,
    instance_type: Option<String>,
}

impl Pricing {
    pub(crate) fn read(self) -> Result<settings::Pricing, Problem> {
        Ok(settings::Pricing {
            core_price: read("--core-price", self.core_price, settings::price)?,
            gb_price: read("--gb-price", self.gb_price, settings::price)?,
            instance_types: self.instance_types,
            instance_type: self.instance_type,
        })
    }
}

pub(crate) fn read<T>(
    flag: &str,
    text: Option<String>,
    parse: impl Fn(&str) -> Result<T, Problem>,
) -> Result<Option<T>, Problem> {
    text.as_deref().map(parse).transpose().map_err(|problem| problem.about(flag))
}

/// An id or a seed.
pub(crate) fn whole<T: std::str::FromStr>(text: &str) -> Result<T, Problem> {
    text.parse().map_err(|_| Problem::new(format!("`{text}` is not a whole number in range"), "give one from 0 up"))
}

pub(crate) fn seeds(text: Option<String>) -> Result<Option<u32>, Problem> {
    read("--seeds", text, settings::positive)
}

pub(crate) fn threads(text: Option<String>) -> Result<Option<usize>, Problem> {
    Ok(read("--threads", text, settings::positive)?.map(|count| count as usize))
}

/// It counts from now.
pub(crate) fn time_limit(text: Option<String>) -> Result<TimeLimit, Problem> {
    TimeLimit::new(read("--time-limit", text, TimeLimit::parse)?, Instant::now())
}

pub(crate) fn offers(text: Option<String>) -> Result<Option<OfferWindow>, Problem> {
    read("--offers", text, OfferWindow::parse)
}
