//! The command that takes a folder of logs.

use std::path::Path;

use stagesim_engine::Policies;
use stagesim_model::Problem;
use stagesim_report::{Journal, Output, SurveyReport};
use stagesim_session::survey::{Selection, Surveyor};
use stagesim_session::{Cancel, Error};

use crate::{args, console, settings};

pub(super) fn survey(args: &args::Survey, policies: &Policies) -> Result<(), Error> {
    let to = &args.destination;
    let output = to.out.as_ref().map(|path| Output::for_survey(path, to.files())).transpose()?;
    let scratch;
    let journal = match (&args.folder, &to.out) {
        (None, _) => Journal::merge(&args.merge)?,
        (Some(folder), Some(out)) => examine(args, folder, out, policies)?,
        (Some(folder), None) => {
            let no_room = |error| Problem::new(format!("cannot make a temporary folder: {error}"), "give --out");
            scratch = tempfile::tempdir().map_err(no_room)?;
            examine(args, folder, scratch.path(), policies)?
        }
    };
    let report = SurveyReport::new(journal)?;
    // A part may well be empty, and its merge needs it all the same.
    if let Some(folder) =
        args.folder.as_ref().filter(|_| report.is_empty() && args.shard.is_none() && args.files.is_none())
    {
        let cause = format!("there is no Spark event log in `{}`", folder.display());
        return Err(Problem::new(cause, "give the folder that spark.eventLog.dir names").into());
    }
    let files = output.zip(to.out.as_ref()).map(|(output, path)| report.write(output, path)).transpose()?;
    Ok(to.show(&report, files)?)
}

/// Reads the logs of which `store` has no current record.
fn examine(args: &args::Survey, folder: &Path, store: &Path, policies: &Policies) -> Result<Journal, Error> {
    let prices = settings::prices(&args.pricing)?.ok_or_else(|| {
        let fix = "give --core-price or --instance-types; with --core-price 1, costs are core-hours";
        Problem::new("a survey needs your prices, since none are built in", fix)
    })?;
    let mut journal = Journal::resume(store, prices.clone(), args.shard);
    let threads = args.workers.threads.map(|count| count as usize);
    let surveyor = Surveyor { prices, policies: policies.clone(), threads, cancel: Cancel::default() };
    let entries =
        surveyor.list(Selection { folder, list: args.files.as_deref(), shard: args.shard, skipped: Some(store) })?;
    let (all, missing) = (entries.len(), journal.missing(entries));
    if missing.len() < all {
        console::note(&format!(
            "Reading {} of {all} files; the others are as an earlier survey found them.",
            missing.len()
        ));
    }
    surveyor.examine_all(&missing, &mut |record| journal.push(&record), &mut console::progress())?;
    Ok(journal)
}
