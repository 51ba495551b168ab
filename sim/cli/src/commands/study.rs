//! The commands that simulate many times: `compare` and `tune`.

use stagesim_engine::{Catalogue, Policies, Trace};
use stagesim_input::Diagnostics;
use stagesim_model::{Bound, Change, Expectation, Measure, Metric, Model, Problem, Scope};
use stagesim_report::{CompareReport, Output, Run, SweepRows, TuneReport};
use stagesim_study::{Request, Slowdowns, Sweep, check_expectations};

use super::Outcome;
use crate::invocation::Invocation;
use crate::{args, console, settings};

pub(super) fn compare(args: &args::Compare, policies: &Policies) -> Result<Outcome, Diagnostics> {
    let to = &args.destination;
    let (varied, by) = (settings::grid(&args.vary, policies.infos())?, measure("--by", &args.by)?);
    let output = to.out.as_ref().map(|path| Output::for_compare(path, to.files())).transpose()?;
    let invocation = Invocation::open(&args.subject, policies)?;
    let (setup, question) = (invocation.setup_on(&args.workers), invocation.question());
    let (named, grid) = if varied.is_empty() { (&question.variants[..], &question.grid) } else { (&[][..], &varied) };
    let located = |problem| invocation.located(problem);
    let sweep =
        Sweep::new(setup, named, grid, args.seeds.or(question.seeds), by.or(question.by.clone())).map_err(located)?;
    console::warn(sweep.warnings());
    let expectations = check_expectations(&setup, question, None).map_err(located)?;
    let origin = invocation.origin(None, &grid.concat())?;

    let mut rows = output.map(|output| SweepRows::new(output, &sweep));
    let bar = console::progress("Comparing [{bar:30}] {human_pos} of {human_len} runs, {eta} left");
    bar.set_length(sweep.runs());
    let comparison = sweep.run(|row| {
        bar.inc(1);
        rows.iter_mut().try_for_each(|rows| rows.push(&sweep, row))
    });
    drop(bar);
    let comparison = comparison.map_err(located)?;

    let report = CompareReport { origin: &origin, comparison: &comparison, expectations: &expectations };
    let write = |rows: SweepRows| {
        let output = rows.finish()?;
        let featured =
            CompareReport::featured(&comparison).into_iter().map(|(index, label)| (label, sweep.model(index)));
        let simulated = simulate_for(&output, &invocation, featured);
        report.write(output, &measured(&simulated, policies))
    };
    to.show(&report, rows.map(write).transpose()?)?;
    Ok(Outcome::of(&expectations))
}

pub(super) fn tune(args: &args::Tune, policies: &Policies) -> Result<(), Diagnostics> {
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
    let invocation = Invocation::open(&args.subject, policies)?;
    let setup = invocation.setup_on(&args.workers);
    let bar = console::progress("Searching: {human_pos} runs in {elapsed}");
    let tuning = stagesim_study::tune(&setup, &request, &mut |runs| bar.set_position(runs));
    drop(bar);
    let tuning = tuning.map_err(|problem| invocation.located(problem))?;

    let report = TuneReport { origin: &invocation.origin(None, &tuning.changes)?, tuning: &tuning };
    let write = |output: Output| {
        let now: (_, &[Change]) = ("Current settings", &[]);
        let tuned = (!tuning.changes.is_empty()).then_some(("Tuned settings", &tuning.changes[..]));
        let featured = [now].into_iter().chain(tuned).map(|(label, changes)| (label.into(), setup.model_with(changes)));
        let simulated = simulate_for(&output, &invocation, featured);
        report.write(output, &measured(&simulated, policies))
    };
    Ok(to.show(&report, output.map(write).transpose()?)?)
}

fn measure(flag: &str, text: &Option<String>) -> Result<Option<Measure>, Problem> {
    text.as_deref().map(Measure::parse).transpose().map_err(|problem| problem.about(flag))
}

fn constraints(args: &args::Tune) -> Result<Vec<Expectation>, Problem> {
    let deadline = args.deadline.iter().map(|time| {
        let bound = Bound::AtMost(Metric::Makespan.parse_value(time).map_err(|problem| problem.about("--deadline"))?);
        Ok(Expectation { metric: Metric::Makespan, scope: Scope::All, variant: None, bound })
    });
    let bounds = args.require.iter().map(|text| Expectation::parse(text).map_err(|problem| problem.about("--require")));
    deadline.chain(bounds).collect()
}

/// The runs that the page shows, if there is a page. The study has already told of any that cannot finish.
fn simulate_for(
    output: &Output,
    invocation: &Invocation,
    featured: impl Iterator<Item = (String, Result<Model, Problem>)>,
) -> Vec<(String, Model, Trace)> {
    if !output.is_illustrated() {
        return Vec::new();
    }
    let simulated = featured.filter_map(|(label, model)| {
        let model = model.ok()?;
        invocation.simulate(&model).ok().map(|trace| (label, model, trace))
    });
    simulated.collect()
}

fn measured<'a>(simulated: &'a [(String, Model, Trace)], policies: &Policies) -> Vec<Run<'a>> {
    simulated.iter().map(|(label, model, trace)| Run::new(label, model, trace, policies, Slowdowns::Always)).collect()
}
