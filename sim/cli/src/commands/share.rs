//! `share`, and what `run`, `explain`, `compare` and `tune` do with a shared scenario.

use std::time::Duration;

use stagesim_engine::Policies;
use stagesim_model::Problem;
use stagesim_report::{Output, SharedReport};
use stagesim_session::settings::Overlay;
use stagesim_session::share::{SharedSession, SharedSource, is_shared};
use stagesim_session::{Cancel, Error, Progress};

use super::Outcome;
use crate::args::{Command, Destination, Share, Subject};
use crate::{console, hurry, invocation, settings};

/// Flags of the other commands that mean nothing for a shared scenario. `--vary` does, but not to `tune`.
const OF_ONE_APPLICATION: [&str; 11] = [
    "calibrate",
    "descriptions",
    "declines",
    "perfetto",
    "offers",
    "show",
    "job",
    "task",
    "query",
    "keep",
    "all-policies",
];

enum Question<'a> {
    Run { require: &'a [String] },
    Explain { application: Option<&'a str> },
    Compare { vary: &'a [String], seeds: Option<u32>, by: Option<&'a str> },
    Tune { goal: Option<&'a str>, require: &'a [String], seeds: Option<u32>, limit: Option<Duration> },
}

pub(super) fn share(args: &Share, policies: &Policies) -> Result<Outcome, Error> {
    let source = SharedSource {
        paths: args.paths.clone(),
        hosts: args.hosts.clone(),
        host_cores: args.host_cores.clone(),
        host_memory: args.host_memory.clone(),
        manager: args.manager.clone(),
        capacity_scheduler: args.capacity_scheduler.clone(),
        capacities: args.capacities.clone(),
        starts: args.starts.clone(),
        at: args.at.clone(),
        queues: args.queue.clone(),
        users: args.user.clone(),
        deadlines: args.deadline.clone(),
        after: args.after.clone(),
        without: args.without.clone(),
        overlay: Overlay {
            conf: args.conf.clone(),
            properties_file: args.properties_file.clone(),
            scale: args.scale.clone(),
            ..Overlay::default()
        },
        pricing: settings::pricing(&args.pricing),
        seed: args.seed,
        skipped: args.destination.out.clone(),
    };
    let (require, seeds) = (&args.require[..], args.seeds);
    let question = match (&args.explain, &args.tune, &args.vary[..]) {
        (Some(name), ..) => Question::Explain { application: name.as_deref() },
        (_, Some(goal), _) => Question::Tune { goal: Some(goal), require, seeds, limit: args.time_limit },
        (_, _, []) => Question::Run { require },
        (_, _, vary) => Question::Compare { vary, seeds, by: args.by.as_deref() },
    };
    answer(&source, &question, args.workers.threads, &args.destination, policies)
}

/// `None` unless the command's input is a shared scenario.
pub(super) fn of_shared_scenario(command: &Command, policies: &Policies) -> Option<Result<Outcome, Error>> {
    let (subject, to, question, threads) = match command {
        Command::Run(args) => (&args.subject, &args.destination, Question::Run { require: &args.require }, None),
        Command::Explain(args) => {
            let question = Question::Explain { application: args.app.as_deref() };
            (&args.subject, &args.destination, question, args.workers.threads)
        }
        Command::Compare(args) => {
            let question = Question::Compare { vary: &args.vary, seeds: args.seeds, by: args.by.as_deref() };
            (&args.subject, &args.destination, question, args.workers.threads)
        }
        Command::Tune(args) => {
            let (goal, limit) = (args.goal.as_deref(), args.time_limit);
            let question = Question::Tune { goal, require: &args.require, seeds: args.seeds, limit };
            (&args.subject, &args.destination, question, args.workers.threads)
        }
        _ => return None,
    };
    if !is_shared(&subject.input) {
        let is_asked = matches!(question, Question::Explain { application: Some(_) });
        return is_asked
            .then(|| Err(Problem::new("--app needs a shared scenario", "use --job, or `share --explain`").into()));
    }
    let is_tune = matches!(question, Question::Tune { .. });
    let is_unusable = |flag: &String| OF_ONE_APPLICATION.contains(&flag.as_str()) || (is_tune && flag == "vary");
    if let Some(flag) = invocation::flags().into_iter().find(is_unusable) {
        let fix = match question {
            Question::Explain { .. } => "name an application with --app",
            Question::Tune { .. } => "choose --goal hosts or --goal queues, or try values with `compare --vary`",
            _ => "give it one application's own file",
        };
        return Some(Err(Problem::new(format!("--{flag} does not apply to a shared scenario"), fix).into()));
    }
    let deadlines = if let Command::Tune(args) = command { Vec::from_iter(args.deadline.clone()) } else { Vec::new() };
    Some(answer(&SharedSource { deadlines, ..source_of(subject) }, &question, threads, to, policies))
}

fn source_of(subject: &Subject) -> SharedSource {
    SharedSource {
        paths: vec![subject.input.clone()],
        overlay: settings::overlay(subject),
        pricing: settings::pricing(&subject.pricing),
        seed: subject.seed,
        ..SharedSource::default()
    }
}

fn answer(
    source: &SharedSource,
    question: &Question,
    threads: Option<u32>,
    to: &Destination,
    policies: &Policies,
) -> Result<Outcome, Error> {
    let output = to.out.as_ref().map(|path| Output::for_share(path, to.files())).transpose()?;
    let warn = &mut console::warn;
    let session = SharedSession::open(source, policies.clone(), &Cancel::default(), warn, &mut console::progress())?;
    let session = SharedSession { threads: threads.map(|count| count as usize), ..session };
    let show = |report: SharedReport| {
        console::begin(Progress::Writing);
        let files = output.map(|output| report.write(output.made_by(invocation::current())));
        to.show(&report, files.transpose()?)
    };
    let bounds = match *question {
        Question::Run { require } => {
            let result = session.run(require, &mut console::progress())?;
            show(SharedReport::run(&result))?;
            result.bounds
        }
        Question::Explain { application } => {
            let result = session.explain(application, &mut console::progress())?;
            show(SharedReport::explain(&result)).map(|()| Vec::new())?
        }
        Question::Compare { vary, seeds, by } => {
            let result = session.compare(vary, seeds, by, warn, &mut console::progress())?;
            show(SharedReport::compare(&result))?;
            result.bounds
        }
        Question::Tune { goal, require, seeds, limit } => {
            let limit = hurry::begin_search(limit)?;
            let result = session.tune(goal, require, seeds, &limit.hurry, &mut console::progress())?;
            show(SharedReport::tune(&result)).map(|()| Vec::new())?
        }
    };
    Ok(if bounds.iter().all(|checked| checked.is_met()) { Outcome::Done } else { Outcome::Unmet })
}
