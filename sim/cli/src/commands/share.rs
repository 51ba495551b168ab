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
    /// Event logs, scenarios and folders of them, and at most one shared scenario
    #[arg(required = true, value_name = "LOG")]
    paths: Vec<PathBuf>,
    /// The number of hosts
    #[arg(long, value_name = "N", allow_negative_numbers = true, help_heading = "Cluster")]
    hosts: Option<String>,
    /// The cores of each host
    #[arg(long, value_name = "N", allow_negative_numbers = true, help_heading = "Cluster")]
    host_cores: Option<String>,
    /// The memory that each host hands out, such as 64g [default: no limit]
    #[arg(long, value_name = "SIZE", help_heading = "Cluster")]
    host_memory: Option<String>,
    /// standalone, yarn or kubernetes [default: standalone, or yarn if queues are given]
    #[arg(long, value_name = "NAME", help_heading = "Cluster")]
    manager: Option<String>,
    /// Read YARN's queues from a capacity-scheduler.xml; give it again for yarn-site.xml
    #[arg(long, value_name = "FILE", help_heading = "Cluster")]
    capacity_scheduler: Vec<PathBuf>,
    /// YARN's queues without a file, such as prod=70,adhoc=30
    #[arg(long, value_name = "QUEUE=PERCENT,...", help_heading = "Cluster")]
    capacities: Option<String>,
    /// When each is submitted: 90000 (ms), 15min or 22:30 [default: as the logs recorded]. This list and the next three
    /// take one value for each application, one for all, or NAME=VALUE
    #[arg(long, value_name = "TIME,...", allow_hyphen_values = true, help_heading = "Applications")]
    at: Vec<String>,
    /// When each must have ended: 06:00, 8h after the start, +20min after its submission, or none
    #[arg(long, value_name = "TIME,...", help_heading = "Applications")]
    deadline: Vec<String>,
    /// The queue of each on YARN, or its namespace on Kubernetes [default: as the logs recorded]
    #[arg(long, visible_alias = "namespace", value_name = "QUEUE,...", help_heading = "Applications")]
    queue: Vec<String>,
    /// The user of each, for YARN's limits [default: as the logs recorded]
    #[arg(long, value_name = "USER,...", help_heading = "Applications")]
    user: Vec<String>,
    /// Submit an application only once another has ended, such as report=etl
    #[arg(long, value_name = "NAME=EARLIER", help_heading = "Applications")]
    after: Vec<String>,
    /// Leave an application out
    #[arg(long, value_name = "NAME", help_heading = "Applications")]
    without: Vec<String>,
    /// The time of day at the start, such as 22:00 [default: the first of --at, or the first log's in UTC]
    #[arg(long, value_name = "TIME", help_heading = "Applications")]
    starts: Option<String>,
    /// Set a Spark key for every application, app.NAME.KEY for one, queue.NAME.KEY, hosts or preemption
    #[arg(long, short, value_name = "KEY=VALUE", help_heading = "Settings")]
    conf: Vec<String>,
    /// Read Spark keys for every application from a spark-defaults.conf, or the cluster.conf that tune wrote
    #[arg(long, value_name = "FILE", help_heading = "Settings")]
    properties_file: Option<PathBuf>,
    /// Ask about X times the input data of every application
    #[arg(long, value_name = "X", allow_negative_numbers = true, help_heading = "Settings")]
    scale: Option<String>,
    /// The seed of every random draw, or the first of several [default: the scenario's, or 0]
    #[arg(long, value_name = "N", help_heading = "Settings")]
    seed: Option<u64>,
    /// Say who held the cores that this application waited for, and what would help [default: the latest]
    #[arg(long, value_name = "NAME", num_args = 0..=1, help_heading = "Questions")]
    explain: Option<Option<String>>,
    /// Compare values of a key of --conf, of without, or of capacity-scheduler (files); several form a grid
    #[arg(long, value_name = "KEY=A,B,...", help_heading = "Questions")]
    vary: Vec<String>,
    /// Rank variants by this metric, such as finish, cost or queue.NAME.p95
    #[arg(long, value_name = "METRIC", requires = "vary", help_heading = "Questions")]
    by: Option<String>,
    /// Find the fewest hosts, or the shares of the queues, that meet every deadline: hosts or queues
    #[arg(long, value_name = "GOAL", num_args = 0..=1, default_missing_value = "hosts", help_heading = "Questions")]
    tune: Option<String>,
    /// Stop the search of --tune after about this long, such as 30s
    ///
    /// You get the best answer found so far. Ctrl-C stops the search in the same way, and then exits with 130.
    #[arg(long, value_name = "DURATION", value_parser = TimeLimit::parse, requires = "tune", help_heading = "Questions")]
    time_limit: Option<Duration>,
    /// Exit with 1 unless this bound is met, such as 'missed_deadlines<1'; with --tune, a bound to keep
    #[arg(long, value_name = "BOUND", conflicts_with_all = ["explain", "vary"], help_heading = "Questions")]
    require: Vec<String>,
    /// Run each variant or candidate of scenarios on this many seeds [default: 5]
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
