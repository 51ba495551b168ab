//! The commands that simulate many times: `compare` and `tune`.

use stagesim_engine::{Catalogue, Policies};
use stagesim_model::{Bound, Change, Expectation, Measure, Metric, Problem, Scope};
use stagesim_report::{CompareReport, Output, SweepRows, TuneReport};
use stagesim_session::{CompareRequest, CompareResult, Error, Run, Session, TuneResult};
use stagesim_study::{Request, Row};

use super::Outcome;
use crate::{args, console, invocation, settings};

pub(super) fn compare(args: &args::Compare, policies: &Policies) -> Result<Outcome, Error> {
    let to = &args.destination;
    let request = CompareRequest {
        grid: settings::grid(&args.vary, policies.infos())?,
        seeds: args.seeds,
        by: measure("--by", &args.by)?,
    };
    let output = to.out.as_ref().map(|path| Output::for_compare(path, to.files())).transpose()?;
    let session = settings::open_for_study(&args.subject, args.workers.threads, policies)?;
    let prepared = session.compare(&request)?;
    let sweep = &prepared.sweep;
    console::warn(sweep.warnings());

    let mut rows = output.map(|output| SweepRows::new(output, sweep));
    let on_row = &mut |row: &Row| rows.iter_mut().try_for_each(|rows| rows.push(sweep, row));
    let CompareResult { origin, comparison, expectations } = prepared.run(on_row, &mut console::progress())?;
    let report = CompareReport { origin: &origin, comparison: &comparison, expectations: &expectations };
    let write = |rows: SweepRows| {
        let output = rows.finish()?;
        let featured =
            CompareReport::featured(&comparison).into_iter().map(|(index, label)| (label, sweep.changes(index)));
        let runs = runs_for(&output, &session, featured.collect());
        report.write(output.made_by(invocation::current()), &runs)
    };
    to.show(&report, rows.map(write).transpose()?)?;
    Ok(Outcome::of(&expectations))
}

pub(super) fn tune(args: &args::Tune, policies: &Policies) -> Result<(), Error> {
    let to = &args.destination;
    let request = Request {
        goal: measure("--goal", &args.goal)?,
        constraints: constraints(args)?,
        space: settings::grid(&args.vary, policies.infos())?,
        keep: args.keep.clone(),
        all_policies: args.all_policies,
        seeds: args.seeds,
    };
    let output = to.out.as_ref().map(|path| Output::for_tune(path, to.files())).transpose()?;
    let session = settings::open_for_study(&args.subject, args.workers.threads, policies)?;
    console::warn(session.warnings(&request.space.concat()));
    let TuneResult { origin, tuning } = session.tune(&request, &mut console::progress())?;
    let report = TuneReport { origin: &origin, tuning: &tuning };
    let write = |output: Output| {
        let label = if tuning.meets_constraints { "Tuned settings" } else { "Closest settings" };
        let mut featured = vec![("Current settings".into(), Vec::new())];
        featured.extend((!tuning.changes.is_empty()).then(|| (label.into(), tuning.changes.clone())));
        let runs = runs_for(&output, &session, featured);
        report.write(output.made_by(invocation::current()), &runs)
    };
    Ok(to.show(&report, output.map(write).transpose()?)?)
}

fn measure(flag: &str, text: &Option<String>) -> Result<Option<Measure>, Problem> {
    text.as_deref().map(Measure::parse).transpose().map_err(|problem| problem.about(flag))
}

fn constraints(args: &args::Tune) -> Result<Vec<Expectation>, Problem> {
    let deadline = args.deadline.iter().map(|time| {
        let bound = Bound::AtMost(Metric::AppTime.parse_value(time).map_err(|problem| problem.about("--deadline"))?);
        Ok(Expectation { metric: Metric::AppTime, scope: Scope::All, variant: None, bound })
    });
    deadline.chain(settings::bounds(&args.require)?.into_iter().map(Ok)).collect()
}

/// The runs that the page shows, if there is a page. The study has already told of any that cannot finish.
fn runs_for(output: &Output, session: &Session, featured: Vec<(String, Vec<Change>)>) -> Vec<Run> {
    let shown = featured.iter().filter(|_| output.is_illustrated());
    shown.filter_map(|(label, changes)| session.variant(label, changes, &mut console::progress()).ok()).collect()
}
