//! Flags as a session and its changes.

use std::path::PathBuf;

use stagesim_engine::{Catalogue, Policies};
use stagesim_input::Diagnostics;
use stagesim_model::{Change, JobLabels, PolicyInfo, Prices};
use stagesim_session::settings::{self, Overlay};
pub(crate) use stagesim_session::settings::{bounds, constraints, measure};
use stagesim_session::{Cancel, Error, Input, Progress, Session};

use crate::args::{Pricing, Subject};
use crate::console;

/// Warns of settings that Spark would refuse or ignore.
pub(crate) fn open(flags: &Subject, threads: Option<u32>, policies: &Policies) -> Result<Session, Error> {
    open_for_study(flags, threads, policies).inspect(|session| console::warn(session.warnings(&[])))
}

/// Leaves that warning to a study, which may vary the setting. The flags are checked first, since a log can take long.
pub(crate) fn open_for_study(flags: &Subject, threads: Option<u32>, policies: &Policies) -> Result<Session, Error> {
    let changes = overlay(flags).changes(policies.infos(), &mut console::warn)?;
    let prices = prices(&flags.pricing)?;
    let mut input = Input::open(&flags.input, policies.infos(), &Cancel::default(), &mut console::progress())?;
    prices.into_iter().for_each(|prices| input.set_prices(prices));
    input.disclose(flags.descriptions.then_some(JobLabels::DESCRIPTION).as_slice());
    console::warn(input.warnings());
    let (own, threads) = (Session::new(input, policies.clone()), threads.map(|count| count as usize));
    let session = Session { changes, seed: flags.seed.unwrap_or(own.seed), threads, ..own };
    let open = |path: &PathBuf| Input::open(path, policies.infos(), &session.cancel, &mut console::progress());
    let others = flags.calibrate.iter().map(open).collect::<Result<Vec<_>, _>>()?;
    console::begin(Progress::Preparing);
    if others.is_empty() { Ok(session) } else { session.calibrated(&others) }
}

pub(crate) fn overlay(flags: &Subject) -> Overlay {
    let Subject { conf, properties_file, pools, pool_rules, executors, cores, host_cores, scale, .. } = flags.clone();
    Overlay { conf, properties_file, pools, pool_rules, executors, cores, host_cores, scale }
}

pub(crate) fn pricing(flags: &Pricing) -> settings::Pricing {
    let Pricing { core_price, gb_price, instance_types, instance_type } = flags.clone();
    settings::Pricing { core_price, gb_price, instance_types, instance_type }
}

/// `None` if no flag gives any.
pub(crate) fn prices(flags: &Pricing) -> Result<Option<Prices>, Diagnostics> {
    pricing(flags).prices()
}

/// One list of alternatives for each `--vary`.
pub(crate) fn grid(flags: &[String], policies: &[PolicyInfo]) -> Result<Vec<Vec<Change>>, Diagnostics> {
    settings::grid(flags, policies, &mut console::warn)
}
