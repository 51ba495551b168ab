//! `diff`, the command about two logs.

use std::path::{Path, PathBuf};

use clap::Args;
use stagesim_engine::{Catalogue, Policies};
use stagesim_model::JobLabels;
use stagesim_session::{Cancel, Error, Input, Progress};

use crate::console;

#[derive(Args)]
pub(crate) struct Diff {
    /// The earlier event log, or its imported scenario
    old: PathBuf,
    /// The later event log, or its imported scenario
    new: PathBuf,
    /// Show query descriptions
    ///
    /// They are hidden by default, because they can hold SQL text with private values.
    #[arg(long)]
    descriptions: bool,
    /// Print JSON, with every query and stage that both logs have
    #[arg(long)]
    json: bool,
}

pub(super) fn run(args: &Diff, policies: &Policies) -> Result<(), Error> {
    let open = |path: &Path| -> Result<Input, Error> {
        let mut input = Input::open(path, policies.infos(), &Cancel::default(), &mut console::progress())?;
        console::warn(input.warnings().iter().map(|warning| format!("{}: {warning}", input.name)));
        input.disclose(args.descriptions.then_some(JobLabels::DESCRIPTION).as_slice());
        Ok(input)
    };
    let (old, new) = (open(&args.old)?, open(&args.new)?);
    console::begin(Progress::Measuring);
    Ok(console::show(&stagesim_session::diff([&old, &new])?, args.json)?)
}
