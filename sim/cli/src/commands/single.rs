//! The commands about one run: `run`, `explain` and `plan`.

use stagesim_engine::{Declines, Policies};
use stagesim_report::{Output, RunReport};
use stagesim_session::{Error, PlanRequest, RunRequest};
use stagesim_study::{Focus, Slowdowns};

use super::Outcome;
use crate::args::{self, Files, PlanFormat};
use crate::{console, invocation, settings};

pub(super) fn run(args: &args::Run, policies: &Policies) -> Result<Outcome, Error> {
    let (to, bounds) = (&args.destination, settings::bounds(&args.require)?);
    let output =
        to.out.as_ref().map(|path| Output::for_run(path, to.files(), args.declines, args.perfetto)).transpose()?;
    let request = RunRequest {
        declines: if args.declines { Declines::All } else { Declines::None },
        slowdowns: if to.format == Files::Csv { Slowdowns::IfCheap } else { Slowdowns::Always },
    };
    let session = settings::open(&args.subject, None, policies)?;
    let mut result = session.run(request, &mut console::progress())?;
    session.require(&mut result, &bounds)?;
    let report = RunReport::new(&result);
    to.show(&report, output.map(|output| report.write(output.made_by(invocation::current()))).transpose()?)?;
    Ok(Outcome::of(&result.expectations))
}

pub(super) fn explain(args: &args::Explain, policies: &Policies) -> Result<(), Error> {
    let session = settings::open(&args.subject, args.workers.threads, policies)?;
    let result = session
        .explain(&Focus { job: args.job.clone(), task: args.task, query: args.query }, &mut console::progress())?;
    Ok(console::show(&result, args.json)?)
}

pub(super) fn plan(args: &args::Plan, policies: &Policies) -> Result<(), Error> {
    const FIRST_JOBS: usize = 20;
    let request = PlanRequest { job: args.job.clone(), most_jobs: (!args.all && !args.json).then_some(FIRST_JOBS) };
    let result = settings::open(&args.subject, None, policies)?.plan(&request, &mut console::progress())?;
    Ok(match args.format {
        PlanFormat::Text => console::show(&result, args.json),
        PlanFormat::Dot => console::print(&stagesim_report::graphviz(&result)),
    }?)
}
