//! Commands and flags. Their doc comments are the help text.

mod share;

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser, Subcommand, ValueEnum, ValueHint};
use clap_complete::Shell;
pub(crate) use share::Share;
use stagesim_session::TimeLimit;
use stagesim_session::settings::{positive, price};
use stagesim_session::survey::Shard;
use stagesim_study::OfferWindow;

/// Simulates Apache Spark's scheduler, to predict how an application would run with other settings
///
/// Give it a Spark event log, or a scenario: a TOML or JSON file that describes a cluster and its jobs. Results go to
/// standard output. Warnings, errors and progress go to standard error, and progress only on a terminal. NO_COLOR=1
/// turns styles off.
#[derive(Parser)]
#[command(
    name = "stagesim",
    version,
    max_term_width = 110,
    after_help = "\
Start with one of your event logs:
  stagesim run eventlog.zstd --executors 8
  stagesim tune eventlog.zstd

Or with a built-in scenario:
  stagesim example fifo-vs-fair > first.toml
  stagesim compare first.toml --out out

Exit codes:
  0    Done, even if a simulated job failed
  1    An expectation in the scenario, or a --require of run or share, was not met
  2    Bad input or usage, a run that can never finish, or a report that cannot be written
  130  Ctrl-C cut a search short"
)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Simulate a scenario or an event log, as it is or with other settings
    ///
    /// It prints how long the jobs took and where the time went. An event log is replayed, and its recorded times are
    /// shown beside the simulated ones. If you change a setting, the result is a prediction, and comes with a likely
    /// range and its assumptions. If the unchanged replay is over 8% off, the answer says that it is rough, and over
    /// 10%, doubtful.
    #[command(after_help = "Examples:
  stagesim run first.toml --out out
  stagesim run eventlog.zstd --executors 8 --conf spark.scheduler.mode=FAIR")]
    Run(Run),
    /// Simulate several variants of the settings, and say which is best
    ///
    /// Every variant runs on the same seeds, so they all get the same tasks. A variant that cannot run is reported, and
    /// the others go on. A * marks one that needs a scheduling policy that Spark does not have. With --out, an
    /// interrupted comparison leaves its finished runs in compare.partial.csv.
    #[command(after_help = "Examples:
  stagesim compare first.toml --out out
  stagesim compare first.toml --vary spark.locality.wait=0,1s,3s --vary executors=4..16:4 --seeds 20")]
    Compare(Compare),
    /// Say why jobs took as long as they did, and what would help
    ///
    /// It follows each job's critical path, the chain of tasks that decided when the job ended, and says what those
    /// tasks waited for. It then simulates changes that might help, and lists those that do. Without --job, --query or
    /// --task, it explains the whole run.
    #[command(after_help = "Examples:
  stagesim explain first.toml
  stagesim explain first.toml --job query
  stagesim explain first.toml --task 40 --out out")]
    Explain(Explain),
    /// Search for the cheapest or fastest settings
    ///
    /// With no goal or bound, it finds the cheapest settings that make the run at most 5% longer. It prints the
    /// settings to paste, their results on seeds that the search did not use, and the cost and time of other cluster
    /// sizes. If nothing meets your bounds, it says so and still exits with 0.
    #[command(after_help = "Examples:
  stagesim tune eventlog.zstd
  stagesim tune first.toml --deadline 5min --require 'pool.queries.p95<10s' --out out")]
    Tune(Tune),
    /// Say what got slower from one event log to another, and why
    #[command(after_help = "Example:\n  stagesim diff monday.zstd tuesday.zstd")]
    Diff(Diff),
    /// Find what a folder of event logs cost, and which settings would save the most
    ///
    /// It needs your prices: give --core-price or --instance-types. With --out, a later survey reads only the logs that
    /// are new or changed.
    #[command(after_help = "Examples:
  stagesim survey spark-logs --core-price 0.04 --gb-price 0.005 --out out
  stagesim survey spark-logs --instance-types types.csv --shard 1/2 --out part-1
  stagesim survey --merge part-1 part-2 --out out")]
    Survey(Survey),
    /// Simulate many applications on one cluster, and say whether they end in time
    ///
    /// The flags --at, --deadline, --queue and --user each take one value for all applications, a list with one for
    /// each, or NAME=VALUE. An application is named after its file. A shared scenario holds the cluster and the
    /// applications in one file; run, explain, compare and tune take one too.
    #[command(after_help = "Examples:
  stagesim share etl.zstd report.zstd --hosts 10 --host-cores 16 --at 22:00,01:30 --deadline 06:00
  stagesim share spark-logs --hosts 10 --host-cores 16 --deadline 8h --vary hosts=6,8,10
  stagesim share night.toml new-job.zstd --at 02:00 --explain
  stagesim share spark-logs --hosts 10 --host-cores 16 --deadline 8h --tune hosts")]
    Share(Box<Share>),
    /// Show the stages that jobs split into, and why
    ///
    /// For each stage it shows its RDDs, the stages that it reads, why it ends there, where its tasks prefer to run,
    /// and why it was skipped or shared with another job.
    #[command(after_help = "Examples:
  stagesim plan first.toml --job etl
  stagesim plan first.toml --out out --format png
  stagesim plan first.toml --job etl --format dot | dot -Tsvg > plan.svg")]
    Plan(Plan),
    /// Print a scenario with every host, task time and job spelled out
    ///
    /// It applies the settings flags first, and draws all random values from one seed.
    #[command(after_help = "Example:\n  stagesim expand first.toml --seed 7 > explicit.json")]
    Expand(Expand),
    /// Turn an event log into a scenario that you can edit
    ///
    /// It applies the settings flags first.
    #[command(after_help = "Example:\n  stagesim import eventlog.zstd --strip-names --out nightly.toml")]
    Import(Import),
    /// List the built-in scenarios and event logs, or print one
    #[command(after_help = "Examples:
  stagesim example
  stagesim example fifo-vs-fair > first.toml
  stagesim example mixed-base > eventlog.zstd")]
    Example {
        /// The scenario or event log to print
        name: Option<String>,
        /// Print the list as JSON
        #[arg(long, conflicts_with = "name")]
        json: bool,
    },
    /// Print the JSON Schema of scenario files, for editors
    #[command(after_help = "Example:\n  stagesim schema > stagesim.schema.json")]
    Schema {
        /// Print the schema of shared scenarios instead
        #[arg(long)]
        shared: bool,
    },
    /// Print a shell's completion script
    #[command(
        after_help = "Example:\n  stagesim completions bash > ~/.local/share/bash-completion/completions/stagesim"
    )]
    Completions {
        /// The shell to complete in
        shell: Shell,
    },
}

/// The input, and the settings laid over it.
#[derive(Args, Clone)]
pub(crate) struct Subject {
    /// A Spark event log or a scenario file
    ///
    /// A log may be a file, an archive or a folder. A scenario is TOML or JSON. They are told apart by content, and -
    /// reads standard input.
    pub input: PathBuf,
    /// Seed for random choices [default: the scenario's, or 0]
    ///
    /// The same input and seed always give the same result. A command that uses several seeds counts up from this one.
    #[arg(long, value_name = "N", help_heading = "Settings")]
    pub seed: Option<u64>,
    /// Set a Spark property
    ///
    /// Repeat it for each property. pool.NAME.KEY sets a pool's property, as in pool.bi.weight=4. A property that is
    /// not simulated is ignored with a warning.
    ///
    /// As in spark-submit, --conf overrides --properties-file. The other settings flags override both, and all of them
    /// override the input's own settings.
    #[arg(long, short, value_name = "KEY=VALUE", help_heading = "Settings")]
    pub conf: Vec<String>,
    /// Read Spark properties from a spark-defaults.conf
    #[arg(long, value_name = "FILE", help_heading = "Settings")]
    pub properties_file: Option<PathBuf>,
    /// Read pools from a fairscheduler.xml
    #[arg(long, value_name = "FILE", help_heading = "Settings")]
    pub pools: Option<PathBuf>,
    /// Put a log's jobs in pools, such as bi:user=dashboard
    ///
    /// A rule is POOL:FIELD=PATTERN. FIELD is user, group, tag, description or property.KEY, and * matches any text.
    /// Repeat the flag for each rule, or give a file of rules.
    #[arg(long, value_name = "RULE", help_heading = "Settings")]
    pub pool_rules: Vec<String>,
    /// Show a log's job and query descriptions
    ///
    /// They are hidden by default, because they can hold SQL text with private values.
    #[arg(long, help_heading = "Output")]
    pub descriptions: bool,
    /// Use this many executors
    #[arg(
        long,
        visible_alias = "num-executors",
        value_name = "N",
        allow_negative_numbers = true,
        help_heading = "Settings"
    )]
    pub executors: Option<String>,
    /// Give each executor this many cores
    #[arg(
        long,
        visible_alias = "executor-cores",
        value_name = "N",
        allow_negative_numbers = true,
        help_heading = "Settings"
    )]
    pub cores: Option<String>,
    /// Physical cores of each host
    ///
    /// A log does not record them. Give them when a host runs more tasks at once than it has cores, since the tasks
    /// then slow each other down.
    #[arg(long, value_name = "N", allow_negative_numbers = true, help_heading = "Settings")]
    pub host_cores: Option<String>,
    /// Multiply the input data by X
    ///
    /// X is from 0.0001 to 10,000. For a log, the number of partitions changes as it would in Spark. In a scenario,
    /// each partition grows.
    #[arg(long, value_name = "X", allow_negative_numbers = true, help_heading = "Settings")]
    pub scale: Option<String>,
    /// Improve predictions with another log of the same program
    ///
    /// Repeat it for each log, up to 32.
    #[arg(long, value_name = "LOG", help_heading = "Settings")]
    pub calibrate: Vec<PathBuf>,
    #[command(flatten)]
    pub pricing: Pricing,
}

#[derive(Args, Clone)]
pub(crate) struct Pricing {
    /// Price of one core for an hour
    ///
    /// Use any currency. With prices, every run also gets a cost.
    #[arg(long, value_name = "P", value_parser = price, allow_negative_numbers = true, help_heading = "Prices")]
    pub core_price: Option<f64>,
    /// Price of one GB of memory for an hour
    #[arg(long, value_name = "P", value_parser = price, allow_negative_numbers = true, help_heading = "Prices")]
    pub gb_price: Option<f64>,
    /// Price whole hosts, from a CSV file
    ///
    /// The file has the columns name, cores, memory and price. A price is for one hour.
    #[arg(long, value_name = "FILE", conflicts_with_all = ["core_price", "gb_price"], help_heading = "Prices")]
    pub instance_types: Option<PathBuf>,
    /// The instance type in use now
    ///
    /// The default is the first in the file that is large enough.
    #[arg(long, value_name = "NAME", requires = "instance_types", help_heading = "Prices")]
    pub instance_type: Option<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub(crate) struct Destination {
    /// Write the report to this folder
    ///
    /// The report has CSV files, plots and a page, report.html. It replaces an earlier report there, and leaves other
    /// files alone. Without --out, no file is written.
    #[arg(long, short, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub out: Option<PathBuf>,
    /// Which files --out writes
    #[arg(long, value_enum, default_value_t = Files::Svg, ignore_case = true)]
    pub format: Files,
    /// Print JSON instead of text
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub(crate) struct Rounds {
    /// Which resource offers report.html shows
    ///
    /// The page steps through the rounds in which the scheduler offered free cores to tasks. A large run has too many,
    /// so the page keeps the first. Choose others by a moment (90s), a stretch (90s..2min) or a task's wait (task=40).
    #[arg(long, value_name = "WINDOW", value_parser = OfferWindow::parse, requires = "out", help_heading = "Output")]
    pub offers: Option<OfferWindow>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum Files {
    /// Everything, with the plots as SVG
    Svg,
    /// Everything, with the plots as PNG
    Png,
    /// Only the CSV files, summary.json, and any settings files of tune
    Csv,
}

#[derive(Args)]
pub(crate) struct Run {
    #[command(flatten)]
    pub subject: Subject,
    #[command(flatten)]
    pub destination: Destination,
    #[command(flatten)]
    pub rounds: Rounds,
    /// Exit with 1 unless this bound is met, such as 'makespan<10min'
    ///
    /// A bound is a metric, one of <, <=, >= and >, and a value. The metric can be of one pool, job or user, as in
    /// 'pool.bi.p95<10s' or 'user.NAME.query_p95<30s'. Repeat the flag for each bound. The report is written either
    /// way.
    #[arg(long, value_name = "BOUND", help_heading = "Options")]
    pub require: Vec<String>,
    /// Leave events.jsonl out of the report
    ///
    /// It is the largest file, at about 250 MB for a million tasks.
    #[arg(long, requires = "out", conflicts_with = "declines")]
    pub no_events: bool,
    /// Add offers declined for locality to events.jsonl
    ///
    /// There can be many for each task. The file is then written under any --format.
    #[arg(long, requires = "out")]
    pub declines: bool,
    /// Also write perfetto.json, for ui.perfetto.dev
    #[arg(long, requires = "out")]
    pub perfetto: bool,
}

#[derive(Args)]
pub(crate) struct Compare {
    /// Values to try, such as executors=4,8,16
    ///
    /// KEY is a Spark property, executors, cores, host-cores, scale, instance-type, pool.NAME.KEY, pools (with files as
    /// values) or pool-rules (with rules, files or none).
    ///
    /// The values are a list or a range: 1..4 is 1, 2, 3, 4; 0s..6s:2s goes in steps of 2 s; 1..16:x2 doubles. Give
    /// each time its unit, since 1,5s could mean 1.5 s.
    ///
    /// Repeat the flag to try every combination. Without it, the scenario's own variants are compared.
    #[arg(long, value_name = "KEY=A,B,...")]
    pub vary: Vec<String>,
    /// Run each variant on this many seeds
    ///
    /// The default is the scenario's number, or else up to 10. It is 1 if nothing is random, or if there is very much
    /// to simulate.
    #[arg(long, value_name = "N", value_parser = positive)]
    pub seeds: Option<u32>,
    /// Rank by this metric, such as p95 or core-hours
    ///
    /// Others are makespan (from the first job's submission to the last job's end), mean, pool.NAME.p95 and
    /// job.NAME.max. The default is the scenario's metric, or else the makespan or the mean job time, whichever the
    /// variants can change.
    #[arg(long, value_name = "METRIC")]
    pub by: Option<String>,
    /// Variants that report.html opens with
    ///
    /// Give one or two numbers from the page's table, which counts from 0. One alone is shown against the baseline. The
    /// default is the baseline and the best.
    #[arg(long, value_name = "A,B", value_delimiter = ',', requires = "out")]
    pub show: Vec<usize>,
    #[command(flatten)]
    pub workers: Workers,
    #[command(flatten)]
    pub subject: Subject,
    #[command(flatten)]
    pub destination: Destination,
    #[command(flatten)]
    pub rounds: Rounds,
}

#[derive(Args)]
pub(crate) struct Workers {
    /// Use this many threads [default: one for each core]
    ///
    /// The results are the same for any number.
    #[arg(long, value_name = "N", value_parser = positive)]
    pub threads: Option<u32>,
}

#[derive(Args)]
pub(crate) struct Explain {
    /// Explain one job, by name or id
    ///
    /// For a log, use the id in the Spark UI. Of several jobs with one name, the slowest is explained.
    #[arg(long, value_name = "NAME")]
    pub job: Option<String>,
    /// Explain one task attempt, by its task_id in tasks.csv
    ///
    /// It lists the offers that the task declined, and the locality timer at each.
    #[arg(long, value_name = "ID")]
    pub task: Option<u32>,
    /// Explain one SQL query, by its id in the Spark UI
    #[arg(long, value_name = "ID", conflicts_with_all = ["job", "task"])]
    pub query: Option<u64>,
    /// Explain one application of a shared scenario
    #[arg(long, value_name = "NAME")]
    pub app: Option<String>,
    #[command(flatten)]
    pub workers: Workers,
    #[command(flatten)]
    pub subject: Subject,
    #[command(flatten)]
    pub destination: Destination,
    #[command(flatten)]
    pub rounds: Rounds,
}

#[derive(Args)]
pub(crate) struct Tune {
    /// The metric to optimize, such as makespan
    ///
    /// Others are app-core-hours, cost and pool.NAME.p95. With --deadline or --require, the default is app-core-hours,
    /// or cost if you give prices. For a shared scenario, the goal is hosts or queues.
    #[arg(long, value_name = "METRIC")]
    pub goal: Option<String>,
    /// The longest that the application may take, such as 10min
    ///
    /// It counts from the application's start to its end. For a log, even the slow end of the likely range must meet
    /// it. In a shared scenario, every application gets this deadline.
    #[arg(long, value_name = "TIME")]
    pub deadline: Option<String>,
    /// A bound to meet, such as 'pool.bi.p95<10s'
    ///
    /// A bound is a metric, one of <, <=, >= and >, and a value. Repeat the flag for each bound.
    #[arg(long, value_name = "BOUND")]
    pub require: Vec<String>,
    /// Search these values instead of the usual settings
    ///
    /// Write them as for compare, such as executors=4..32:4. With no goal or bound, the number of executors is searched
    /// too. It cannot be used with --keep.
    #[arg(long, value_name = "KEY=A,B,...")]
    pub vary: Vec<String>,
    /// Leave these settings as they are, such as cores,memory
    ///
    /// The search usually tries executors, cores, allocation, mode, pools, locality, speculation, memory, partitions
    /// and instance-type.
    #[arg(long, value_name = "SETTING,...", value_delimiter = ',')]
    pub keep: Vec<String>,
    /// Also try scheduling policies that Spark does not have
    #[arg(long)]
    pub all_policies: bool,
    /// Stop searching after about this long, such as 30s
    ///
    /// You get the best settings found so far, and the answer says that the search was cut short. The time counts from
    /// the start of the command. Reading the input and checking the answer are never skipped, so a very short limit is
    /// overrun. Ctrl-C stops the search in the same way, and then exits with 130.
    #[arg(long, value_name = "DURATION", value_parser = TimeLimit::parse)]
    pub time_limit: Option<Duration>,
    /// Run each candidate on this many seeds
    #[arg(long, value_name = "N", value_parser = positive)]
    pub seeds: Option<u32>,
    #[command(flatten)]
    pub workers: Workers,
    #[command(flatten)]
    pub subject: Subject,
    #[command(flatten)]
    pub destination: Destination,
    #[command(flatten)]
    pub rounds: Rounds,
}

#[derive(Args)]
pub(crate) struct Diff {
    /// The earlier event log, or its imported scenario
    pub old: PathBuf,
    /// The later event log, or its imported scenario
    pub new: PathBuf,
    /// Show query descriptions
    ///
    /// They are hidden by default, because they can hold SQL text with private values.
    #[arg(long)]
    pub descriptions: bool,
    /// Print JSON, with every query and stage that both logs have
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub(crate) struct Survey {
    /// A History Server's folder, or any folder of event logs
    #[arg(required_unless_present = "merge", value_hint = ValueHint::DirPath)]
    pub folder: Option<PathBuf>,
    /// Read only the logs listed in this file, one on each line
    #[arg(long, value_name = "LIST")]
    pub files: Option<PathBuf>,
    /// Read only one part of the logs, such as 3/8
    ///
    /// Parts count from 1. Use it to spread a survey over machines, and join the results with --merge.
    #[arg(long, value_name = "I/N", value_parser = Shard::parse)]
    pub shard: Option<Shard>,
    /// Join the --out folders of earlier surveys into one report
    #[arg(long, value_name = "PART", num_args = 1.., conflicts_with_all = ["folder", "files", "shard", "Pricing"])]
    pub merge: Vec<PathBuf>,
    #[command(flatten)]
    pub workers: Workers,
    #[command(flatten)]
    pub pricing: Pricing,
    #[command(flatten)]
    pub destination: Destination,
}

#[derive(Args)]
pub(crate) struct Plan {
    /// Show one job, by name or id
    ///
    /// For a log, use the id in the Spark UI.
    #[arg(long, value_name = "NAME")]
    pub job: Option<String>,
    /// Show every job, not only the first 20
    #[arg(long, conflicts_with = "job")]
    pub all: bool,
    #[command(flatten)]
    pub subject: Subject,
    /// Write the graph, plan.csv and a page to this folder
    ///
    /// They replace an earlier report there.
    #[arg(long, short, value_name = "DIR", value_hint = ValueHint::DirPath, help_heading = "Output")]
    pub out: Option<PathBuf>,
    /// What to print or write [default: text, and svg with --out]
    #[arg(long, value_enum, ignore_case = true, help_heading = "Output")]
    pub format: Option<PlanFormat>,
    /// Print every job's plan as JSON
    #[arg(long, help_heading = "Output")]
    pub json: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum PlanFormat {
    /// Print text
    Text,
    /// Print a graph for Graphviz
    #[value(alias = "graphviz")]
    Dot,
    /// Everything, with the graph as SVG
    Svg,
    /// Everything, with the graph as PNG
    Png,
    /// Only plan.csv and summary.json
    Csv,
}

#[derive(Args)]
pub(crate) struct Expand {
    #[command(flatten)]
    pub file: ScenarioFile,
    #[command(flatten)]
    pub subject: Subject,
}

#[derive(Args)]
pub(crate) struct Import {
    /// Replace names with numbers, so that you can share the file
    ///
    /// That covers the names of jobs, RDDs, pools, users, groups, tags, hosts and executors.
    #[arg(long, conflicts_with_all = ["descriptions", "keep_property"])]
    pub strip_names: bool,
    /// Keep this local property of each job, for --pool-rules
    ///
    /// Repeat it for each property.
    #[arg(long, value_name = "KEY")]
    pub keep_property: Vec<String>,
    #[command(flatten)]
    pub file: ScenarioFile,
    #[command(flatten)]
    pub subject: Subject,
}

#[derive(Args)]
pub(crate) struct ScenarioFile {
    /// Write to this file instead of standard output
    #[arg(long, short, value_name = "FILE")]
    pub out: Option<PathBuf>,
    /// The syntax to write
    ///
    /// The default follows the ending of --out. Otherwise it is json for expand, and toml for import.
    #[arg(long, value_enum, ignore_case = true)]
    pub format: Option<Syntax>,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Syntax {
    Json,
    Toml,
}

/// People type the flags of `spark-submit` here too.
pub(crate) fn with_spark_tip(mut error: clap::Error) -> clap::Error {
    use clap::error::{ContextKind, ContextValue};
    let instead = match error.get(ContextKind::InvalidArg).map(ToString::to_string).as_deref() {
        Some("--executor-memory") => "--conf spark.executor.memory=SIZE",
        Some("--driver-memory") => "--conf spark.driver.memory=SIZE",
        Some("--total-executor-cores") => "--conf spark.cores.max=N",
        _ => return error,
    };
    error.remove(ContextKind::SuggestedArg);
    error.remove(ContextKind::Usage);
    error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![format!("write {instead}").into()]));
    error
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    #[test]
    fn the_examples_in_each_help_text_parse() {
        for command in Cli::command().get_subcommands() {
            let help = command.get_after_help().expect("every command has examples").to_string();
            let examples: Vec<&str> = help.lines().skip(1).collect();
            assert!(!examples.is_empty());
            for example in examples {
                let words = example.split_whitespace().take_while(|word| !["|", ">"].contains(word));
                assert!(Cli::try_parse_from(words).is_ok(), "{example}");
            }
        }
    }
}
