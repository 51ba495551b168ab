//! The commands that simulate many times: `compare` and `tune`.

use stagesim_engine::{Catalogue, Policies};
use stagesim_report::{CompareReport, Output, SweepRows, TuneReport};
use stagesim_session::{CompareRequest, CompareResult, Error, TuneResult};
use stagesim_study::{Request, Row};

use super::Outcome;
use crate::{args, console, hurry, invocation, settings};

pub(super) fn compare(args: &args::Compare, policies: &Policies) -> Result<Outcome, Error> {
    let to = &args.destination;
    let request = CompareRequest {
        grid: settings::grid(&args.vary, policies.infos())?,
        seeds: args.seeds,
        by: settings::measure("--by", args.by.as_deref())?,
    };
    let output = to.out.as_ref().map(|path| Output::for_compare(path, to.files())).transpose()?;
    let session = settings::open_for_study(&args.subject, args.workers.threads, policies)?;
    let prepared = session.compare(&request)?;
    let sweep = &prepared.sweep;
    sweep.check_shown(&args.show)?;
    console::warn(sweep.warnings());

    let mut rows = output.map(|output| SweepRows::new(output, sweep));
    let on_row = &mut |row: &Row| rows.iter_mut().try_for_each(|rows| rows.push(sweep, row));
    let CompareResult { origin, comparison, expectations } = prepared.run(on_row, &mut console::progress())?;
    let report = CompareReport { origin: &origin, comparison: &comparison, expectations: &expectations };
    let write = |rows: SweepRows| {
        let output = rows
            .finish()?
            .made_by(invocation::current())
            .showing(&args.show)
            .with_offers(args.rounds.window(to).unwrap_or_default());
        report.write_with_runs(output, &session, sweep, &mut console::progress())
    };
    to.show(&report, rows.map(write).transpose()?)?;
    Ok(Outcome::of(&expectations))
}

pub(super) fn tune(args: &args::Tune, policies: &Policies) -> Result<(), Error> {
    let to = &args.destination;
    let request = Request {
        goal: settings::measure("--goal", args.goal.as_deref())?,
        constraints: settings::constraints(args.deadline.as_deref(), &args.require)?,
        space: settings::grid(&args.vary, policies.infos())?,
        keep: args.keep.clone(),
        all_policies: args.all_policies,
        seeds: args.seeds,
        ..Request::default()
    };
    let output = to.out.as_ref().map(|path| Output::for_tune(path, to.files())).transpose()?;
    let session = settings::open_for_study(&args.subject, args.workers.threads, policies)?;
    let limit = hurry::begin_search(args.time_limit)?;
    let request = Request { hurry: limit.hurry.clone(), ..request };
    console::warn(session.warnings(&request.space.concat()));
    let TuneResult { origin, tuning } = session.tune(&request, &mut console::progress())?;
    let report = TuneReport { origin: &origin, tuning: &tuning };
    let write = |output: Output| {
        let output = output.made_by(invocation::current()).with_offers(args.rounds.window(to).unwrap_or_default());
        report.write_with_runs(output, &session, &mut console::progress())
    };
    Ok(to.show(&report, output.map(write).transpose()?)?)
}
