//! The commands about one run: `run`, `explain` and `plan`.

use std::slice;

use stagesim_engine::{Declines, Policies};
use stagesim_model::Problem;
use stagesim_report::{Output, RunReport, write_explanation, write_plan};
use stagesim_session::{Error, PlanRequest, Progress, RunRequest};
use stagesim_study::{Focus, Slowdowns};

use super::{NEEDS_OUT, Outcome};
use crate::args::{self, Destination, Files, PlanFormat};
use crate::{console, invocation, settings};

pub(super) fn run(args: &args::Run, policies: &Policies) -> Result<Outcome, Error> {
    let (to, bounds) = (&args.destination, settings::bounds(&args.require)?);
    let with_events = args.declines || (to.out.is_some() && to.format != Files::Csv && !args.no_events);
    let output =
        to.out.as_ref().map(|path| Output::for_run(path, to.files(), with_events, args.perfetto)).transpose()?;
    let request = RunRequest {
        declines: if args.declines { Declines::All } else { Declines::None },
        slowdowns: if to.format == Files::Csv { Slowdowns::IfCheap } else { Slowdowns::Always },
    };
    let session = settings::open(&args.subject, None, policies)?;
    let mut result = session.run(request, &mut console::progress())?;
    session.require(&mut result, &bounds)?;
    let window = args.rounds.window(to).unwrap_or_default();
    session.choose_offers(slice::from_mut(&mut result.run), window, &mut console::progress())?;
    console::begin(Progress::Writing);
    let report = RunReport::new(&result);
    if let Some(note) = size_note(report.events_size(), args.declines).filter(|_| with_events) {
        console::note(&note);
    }
    to.show(&report, output.map(|output| report.write(output.made_by(invocation::current()))).transpose()?)?;
    Ok(Outcome::of(&result.expectations))
}

/// `None` if `events.jsonl` is too small to mind.
fn size_note(bytes: usize, declines: bool) -> Option<String> {
    const LARGE_MB: usize = 50;
    let (megabytes, place) = (bytes / 1_000_000, if declines { " instead of --declines" } else { "" });
    (megabytes >= LARGE_MB)
        .then(|| format!("events.jsonl will take about {megabytes} MB. To leave it out, use --no-events{place}."))
}

pub(super) fn explain(args: &args::Explain, policies: &Policies) -> Result<(), Error> {
    let to = &args.destination;
    let output = to.out.as_ref().map(|path| Output::for_explain(path, to.files())).transpose()?;
    let session = settings::open(&args.subject, args.workers.threads, policies)?;
    let mut result = session
        .explain(&Focus { job: args.job.clone(), task: args.task, query: args.query }, &mut console::progress())?;
    if output.as_ref().is_some_and(Output::is_illustrated) || args.rounds.offers.is_some() {
        let window = args.rounds.window(to).unwrap_or_else(|| result.offer_window());
        session.choose_offers(slice::from_mut(&mut result.run), window, &mut console::progress())?;
    }
    console::begin(Progress::Writing);
    let files = output.map(|output| write_explanation(&result, output.made_by(invocation::current())));
    Ok(to.show(&result, files.transpose()?)?)
}

pub(super) fn plan(args: &args::Plan, policies: &Policies) -> Result<(), Error> {
    const FIRST_JOBS: usize = 20;
    if args.json && matches!(args.format, Some(PlanFormat::Text | PlanFormat::Dot)) {
        return Err(Problem::new("--json and --format both say what to print", "leave one of them out").into());
    }
    let format = match args.format {
        Some(PlanFormat::Png) => Files::Png,
        Some(PlanFormat::Csv) => Files::Csv,
        _ => Files::Svg,
    };
    let to = Destination { out: args.out.clone(), format, json: args.json };
    let output = to.out.as_ref().map(|path| Output::for_plan(path, to.files())).transpose()?;
    let request = PlanRequest { job: args.job.clone(), most_jobs: (!args.all && !args.json).then_some(FIRST_JOBS) };
    let result = settings::open(&args.subject, None, policies)?.plan(&request, &mut console::progress())?;
    console::begin(Progress::Writing);
    let files = output.map(|output| write_plan(&result, output)).transpose()?;
    if files.is_none() && args.format == Some(PlanFormat::Svg) {
        console::warn([NEEDS_OUT]);
    }
    Ok(match args.format {
        Some(PlanFormat::Dot) => console::print(&stagesim_report::graphviz(&result)),
        _ => to.show(&result, files),
    }?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_large_file_of_events_is_announced() {
        assert_eq!(size_note(3_000_000, false), None);
        let note = size_note(255_400_000, false).unwrap();
        assert_eq!(note, "events.jsonl will take about 255 MB. To leave it out, use --no-events.");
    }
}
