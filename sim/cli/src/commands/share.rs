//! `share`, and what `run`, `explain`, `compare` and `tune` do with a shared scenario.

use std::path::PathBuf;
use std::time::Duration;

use clap::{ArgGroup, Args};
use stagesim_engine::Policies;
use stagesim_model::Problem;
use stagesim_report::{Output, SharedReport};
use stagesim_session::settings::{Overlay, positive};
use stagesim_session::share::{SharedSession, SharedSource, is_shared};
use stagesim_session::{Cancel, Error, Progress, TimeLimit};

use super::Outcome;
use crate::args::{Command, Destination, Pricing, Subject, Workers};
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

#[derive(Args)]
#[command(group = ArgGroup::new("question").args(["explain", "vary", "tune"]))]
pub(crate) struct Share {
    /// Event logs, scenarios, or folders of them
    ///
    /// At most one may be a shared scenario.
    #[arg(required = true, value_name = "LOG")]
    paths: Vec<PathBuf>,
    /// The number of hosts
    #[arg(long, value_name = "N", allow_negative_numbers = true, help_heading = "Cluster")]
    hosts: Option<String>,
    /// The cores of each host
    #[arg(long, value_name = "N", allow_negative_numbers = true, help_heading = "Cluster")]
    host_cores: Option<String>,
    /// The memory of each host, such as 64g
    ///
    /// This is what the cluster manager can hand out. YARN needs it; otherwise the default is no limit.
    #[arg(long, value_name = "SIZE", help_heading = "Cluster")]
    host_memory: Option<String>,
    /// standalone, yarn or kubernetes
    ///
    /// The default is standalone, or yarn if you give queues.
    #[arg(long, value_name = "NAME", help_heading = "Cluster")]
    manager: Option<String>,
    /// Read YARN's queues from a capacity-scheduler.xml
    ///
    /// Repeat the flag to read yarn-site.xml too.
    #[arg(long, value_name = "FILE", help_heading = "Cluster")]
    capacity_scheduler: Vec<PathBuf>,
    /// YARN's queues and their shares, such as prod=70,adhoc=30
    #[arg(long, value_name = "QUEUE=PERCENT,...", help_heading = "Cluster")]
    capacities: Option<String>,
    /// When each application is submitted, such as 15min or 22:30
    ///
    /// A bare number is milliseconds. By default, logs start as far apart as they really did, and scenarios start at 0.
    #[arg(long, value_name = "TIME,...", allow_hyphen_values = true, help_heading = "Applications")]
    at: Vec<String>,
    /// When each application must end, such as 06:00
    ///
    /// Write a time of day, a time since the start (8h), a time since its own submission (+20min), or none.
    #[arg(long, value_name = "TIME,...", help_heading = "Applications")]
    deadline: Vec<String>,
    /// Each application's YARN queue or Kubernetes namespace
    ///
    /// The default is the one in its log.
    #[arg(long, visible_alias = "namespace", value_name = "QUEUE,...", help_heading = "Applications")]
    queue: Vec<String>,
    /// Each application's user, for YARN's user limits
    ///
    /// The default is the one in its log.
    #[arg(long, value_name = "USER,...", help_heading = "Applications")]
    user: Vec<String>,
    /// Submit one application after another ends, such as report=etl
    #[arg(long, value_name = "NAME=EARLIER", help_heading = "Applications")]
    after: Vec<String>,
    /// Leave an application out
    #[arg(long, value_name = "NAME", help_heading = "Applications")]
    without: Vec<String>,
    /// The time of day at the start, such as 22:00
    ///
    /// The default is the first time of --at, or else the first log's start in UTC.
    #[arg(long, value_name = "TIME", help_heading = "Applications")]
    starts: Option<String>,
    /// Set a Spark property for every application
    ///
    /// app.NAME.KEY sets one for a single application. It also takes queue.NAME.KEY, hosts and preemption.
    #[arg(long, short, value_name = "KEY=VALUE", help_heading = "Settings")]
    conf: Vec<String>,
    /// Read Spark properties for every application from a file
    ///
    /// Give a spark-defaults.conf, or the cluster.conf that --tune wrote.
    #[arg(long, value_name = "FILE", help_heading = "Settings")]
    properties_file: Option<PathBuf>,
    /// Multiply every application's input data by X
    #[arg(long, value_name = "X", allow_negative_numbers = true, help_heading = "Settings")]
    scale: Option<String>,
    /// Seed for random choices [default: the scenario's, or 0]
    ///
    /// The same input and seed always give the same result. A command that uses several seeds counts up from this one.
    #[arg(long, value_name = "N", help_heading = "Settings")]
    seed: Option<u64>,
    /// Say why an application waited, and what would help
    ///
    /// Without a name, it explains the one that misses its deadline by most, or else the one that others delay most.
    #[arg(long, value_name = "NAME", num_args = 0..=1, help_heading = "Questions")]
    explain: Option<Option<String>>,
    /// Values to compare, such as hosts=6,8,10
    ///
    /// KEY is anything that --conf takes, without (an application to leave out), or capacity-scheduler (with files as
    /// values). Repeat the flag to try every combination.
    #[arg(long, value_name = "KEY=A,B,...", help_heading = "Questions")]
    vary: Vec<String>,
    /// Rank variants by this metric, such as finish or cost
    #[arg(long, value_name = "METRIC", requires = "vary", help_heading = "Questions")]
    by: Option<String>,
    /// Search for settings that meet every deadline
    ///
    /// The goal is hosts, for the fewest hosts, or queues, for the capacities of YARN's queues.
    #[arg(long, value_name = "GOAL", num_args = 0..=1, default_missing_value = "hosts", help_heading = "Questions")]
    tune: Option<String>,
    /// Stop the search of --tune after about this long, such as 30s
    ///
    /// You get the best answer found so far. Ctrl-C stops the search in the same way, and then exits with 130.
    #[arg(long, value_name = "DURATION", value_parser = TimeLimit::parse, requires = "tune", help_heading = "Questions")]
    time_limit: Option<Duration>,
    /// Exit with 1 unless this bound is met, such as 'missed_deadlines<1'
    ///
    /// With --tune, it is a bound that the search must meet.
    #[arg(long, value_name = "BOUND", conflicts_with_all = ["explain", "vary"], help_heading = "Questions")]
    require: Vec<String>,
    /// Seeds for each variant or candidate [default: 5]
    ///
    /// It is for scenarios only. With logs, the likely range covers other seeds.
    #[arg(long, value_name = "N", value_parser = positive, requires = "question", conflicts_with = "explain", help_heading = "Questions")]
    seeds: Option<u32>,
    #[command(flatten)]
    workers: Workers,
    #[command(flatten)]
    pricing: Pricing,
    #[command(flatten)]
    destination: Destination,
}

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
