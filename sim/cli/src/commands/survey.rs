//! The command that takes a folder of logs.

use std::path::Path;

use stagesim_engine::Policies;
use stagesim_model::Problem;
use stagesim_report::{Journal, Output, SurveyReport, SurveySource};
use stagesim_session::{Cancel, Error, Progress};

use crate::{args, console, settings};

pub(super) fn survey(args: &args::Survey, policies: &Policies) -> Result<(), Error> {
    let to = &args.destination;
    let output = to.out.as_ref().map(|path| Output::for_survey(path, to.files())).transpose()?;
    let scratch;
    let report = match (&args.folder, &to.out) {
        (None, _) => SurveyReport::new(Journal::merge(&args.merge)?)?,
        (Some(folder), Some(out)) => examine(args, folder, out, policies)?,
        (Some(folder), None) => {
            let no_room = |error| Problem::new(format!("cannot make a temporary folder: {error}"), "give --out");
            scratch = tempfile::tempdir().map_err(no_room)?;
            examine(args, folder, scratch.path(), policies)?
        }
    };
    console::begin(Progress::Writing);
    let files = output.zip(to.out.as_ref()).map(|(output, path)| report.write(output, path)).transpose()?;
    Ok(to.show(&report, files)?)
}

fn examine(args: &args::Survey, folder: &Path, store: &Path, policies: &Policies) -> Result<SurveyReport, Error> {
    let source = SurveySource {
        folder,
        list: args.files.as_deref(),
        shard: args.shard,
        pricing: settings::pricing(&args.pricing),
        policies: policies.clone(),
        threads: args.workers.threads.map(|count| count as usize),
        cancel: Cancel::default(),
    };
    source.examine(store, &console::note, &mut console::progress())
}
