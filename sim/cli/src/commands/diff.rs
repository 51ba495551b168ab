//! `diff`, the command about two logs.

use std::path::Path;

use stagesim_engine::{Catalogue, Policies};
use stagesim_model::JobLabels;
use stagesim_session::{Cancel, Error, Input, Progress};

use crate::args::Diff;
use crate::console;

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
