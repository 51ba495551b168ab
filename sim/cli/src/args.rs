//! Commands and flags. Their doc comments are the help text.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser, Subcommand, ValueEnum, ValueHint};
use clap_complete::Shell;
use stagesim_session::TimeLimit;
use stagesim_session::settings::{positive, price};
use stagesim_session::survey::Shard;
use stagesim_study::OfferWindow;

/// Simulates Apache Spark's scheduler on a scenario or a real event log.
#[derive(Parser)]
#[command(
    name = "stagesim",
    version,
    max_term_width = 110,
    after_help = "\
Start here:
  stagesim example fifo-vs-fair > first.toml
  stagesim compare first.toml --out out

Exit codes: 0 done, 1 an expectation or a --require of run was not met, 2 bad input or usage."
)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Simulate a scenario, replay an event log, or predict its rerun under other settings
    #[command(after_help = "Examples:
  stagesim run first.toml --out out
  stagesim run eventlog.zstd --executors 8 --conf spark.scheduler.mode=FAIR")]
    Run(Run),
    /// Simulate several variants on the same seeds, and say which wins
    #[command(after_help = "Examples:
  stagesim compare first.toml --out out
  stagesim compare first.toml --vary spark.locality.wait=0,1s,3s --vary executors=4..16:4 --seeds 20")]
    Compare(Compare),
    /// Say why jobs took as long as they did, and what would help
    #[command(after_help = "Examples:
  stagesim explain first.toml
  stagesim explain first.toml --job query
  stagesim explain first.toml --task 40 --out out")]
    Explain(Explain),
    /// Search for the settings that best meet a goal; by default, the cheapest that keep the run time within 5%
    #[command(after_help = "Examples:
  stagesim tune eventlog.zstd
  stagesim tune first.toml --deadline 5min --require 'pool.queries.p95<10s' --out out")]
    Tune(Tune),
    /// Say which queries and stages got slower from one event log to another, and why
    #[command(after_help = "Example:\n  stagesim diff monday.zstd tuesday.zstd")]
    Diff(crate::commands::Diff),
    /// Tell where the money goes in a folder of event logs, and which settings would save the most
    #[command(after_help = "Examples:
  stagesim survey spark-logs --core-price 0.04 --gb-price 0.005 --out out
  stagesim survey spark-logs --instance-types types.csv --shard 1/2 --out part-1
  stagesim survey --merge part-1 part-2 --out out")]
    Survey(Survey),
    /// Run many applications on one cluster, and say whether they end in time
    #[command(after_help = "Examples:
  stagesim share etl.zstd report.zstd --hosts 10 --host-cores 16 --at 22:00,01:30 --deadline 06:00
  stagesim share spark-logs --hosts 10 --host-cores 16 --deadline 8h --vary hosts=6,8,10
  stagesim share night.toml new-job.zstd --at 02:00 --explain
  stagesim share spark-logs --hosts 10 --host-cores 16 --deadline 8h --tune hosts")]
    Share(Box<crate::commands::Share>),
    /// Show the stages that jobs split into, and why
    #[command(after_help = "Examples:
  stagesim plan first.toml --job etl
  stagesim plan first.toml --out out --format png
  stagesim plan first.toml --job etl --format dot | dot -Tsvg > plan.svg")]
    Plan(Plan),
    /// Print a scenario in explicit form, with every host, task cost and job spelled out
    #[command(after_help = "Example:\n  stagesim expand first.toml --seed 7 > explicit.json")]
    Expand(Expand),
    /// Print the scenario behind an event log, to read, edit and keep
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
        /// Print that of shared scenarios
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
    /// A scenario (TOML or JSON) or a Spark event log (a file, archive or folder); - reads standard input
    pub input: PathBuf,
    /// The seed of every random draw, or the first of several [default: the scenario's, or 0]
    #[arg(long, value_name = "N", help_heading = "Settings")]
    pub seed: Option<u64>,
    /// Set a Spark key, or pool.NAME.KEY; beats --properties-file, as in spark-submit
    #[arg(long, short, value_name = "KEY=VALUE", help_heading = "Settings")]
    pub conf: Vec<String>,
    /// Read Spark keys from a spark-defaults.conf
    #[arg(long, value_name = "FILE", help_heading = "Settings")]
    pub properties_file: Option<PathBuf>,
    /// Read pools from a fairscheduler.xml
    #[arg(long, value_name = "FILE", help_heading = "Settings")]
    pub pools: Option<PathBuf>,
    /// Put a log's jobs in pools: POOL:FIELD=PATTERN, such as bi:user=dashboard, or a file of such rules. FIELD is user,
    /// group, tag, description or property.KEY, and * matches any text
    #[arg(long, value_name = "RULE", help_heading = "Settings")]
    pub pool_rules: Vec<String>,
    /// Let a log's descriptions into the output; they can hold SQL text with private values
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
    /// The physical cores of each host, which a log does not record
    #[arg(long, value_name = "N", allow_negative_numbers = true, help_heading = "Settings")]
    pub host_cores: Option<String>,
    /// Ask about X times the input data
    #[arg(long, value_name = "X", allow_negative_numbers = true, help_heading = "Settings")]
    pub scale: Option<String>,
    /// Correct predictions by another log of the same program; give it once for each
    #[arg(long, value_name = "LOG", help_heading = "Settings")]
    pub calibrate: Vec<PathBuf>,
    #[command(flatten)]
    pub pricing: Pricing,
}

#[derive(Args, Clone)]
pub(crate) struct Pricing {
    /// The price of one core for an hour, in any currency
    #[arg(long, value_name = "P", value_parser = price, allow_negative_numbers = true, help_heading = "Prices")]
    pub core_price: Option<f64>,
    /// The price of one GB of memory for an hour
    #[arg(long, value_name = "P", value_parser = price, allow_negative_numbers = true, help_heading = "Prices")]
    pub gb_price: Option<f64>,
    /// Pay for whole hosts, from a CSV file with the columns name, cores, memory and price
    #[arg(long, value_name = "FILE", conflicts_with_all = ["core_price", "gb_price"], help_heading = "Prices")]
    pub instance_types: Option<PathBuf>,
    /// The type that is in use now [default: the file's first that is large enough]
    #[arg(long, value_name = "NAME", requires = "instance_types", help_heading = "Prices")]
    pub instance_type: Option<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub(crate) struct Destination {
    /// Write the report to this folder, in the place of an earlier one
    #[arg(long, short, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub out: Option<PathBuf>,
    /// What the folder gets
    #[arg(long, value_enum, default_value_t = Files::Svg, ignore_case = true)]
    pub format: Files,
    /// Print the summary as JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub(crate) struct Rounds {
    /// Which offer rounds the page of a large run holds: those around a moment (90s), of a stretch (90s..2min) or of a
    /// task's wait (task=40) [default: the first]
    #[arg(long, value_name = "WINDOW", value_parser = OfferWindow::parse, requires = "out", help_heading = "Output")]
    pub offers: Option<OfferWindow>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum Files {
    /// Everything, with the plots as SVG
    Svg,
    /// Everything, with the plots as PNG
    Png,
    /// The CSV files and summary.json alone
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
    /// Exit with 1 unless this bound is met, such as 'makespan<10min' or 'user.NAME.query_p95<30s'
    #[arg(long, value_name = "BOUND", help_heading = "Options")]
    pub require: Vec<String>,
    /// Leave out events.jsonl, the largest file of the report
    #[arg(long, requires = "out", conflicts_with = "declines")]
    pub no_events: bool,
    /// Write events.jsonl with every offer that was declined for locality
    #[arg(long, requires = "out")]
    pub declines: bool,
    /// Also write perfetto.json, which ui.perfetto.dev opens
    #[arg(long, requires = "out")]
    pub perfetto: bool,
}

#[derive(Args)]
pub(crate) struct Compare {
    /// Vary a Spark key, executors, cores, pools (files), pool-rules or pool.NAME.KEY over a list or a range (1..8, 0s..10s:2s,
    /// 1..64:x2); several form a grid [default: the scenario's own variants]
    #[arg(long, value_name = "KEY=A,B,...")]
    pub vary: Vec<String>,
    /// Run each variant on this many seeds
    #[arg(long, value_name = "N", value_parser = positive)]
    pub seeds: Option<u32>,
    /// Rank by this metric, such as makespan, core-hours or pool.NAME.p95
    #[arg(long, value_name = "METRIC")]
    pub by: Option<String>,
    /// Open the page with one or two variants, by their numbers in its table [default: the baseline and the best]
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
    /// Simulate on this many threads, which changes no result [default: one for each core]
    #[arg(long, value_name = "N", value_parser = positive)]
    pub threads: Option<u32>,
}

#[derive(Args)]
pub(crate) struct Explain {
    /// Explain one job, by its name or id; for a log, the id in the Spark UI
    #[arg(long, value_name = "NAME")]
    pub job: Option<String>,
    /// Explain one task attempt, by its task_id, with the offers that it declined
    #[arg(long, value_name = "ID")]
    pub task: Option<u32>,
    /// Explain one SQL execution of a log, by its id in the Spark UI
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
    /// The metric to make best, such as app-core-hours, makespan or pool.NAME.p95; for a shared scenario, hosts or queues
    #[arg(long, value_name = "METRIC")]
    pub goal: Option<String>,
    /// The longest that the whole application may take, such as 10min
    #[arg(long, value_name = "TIME")]
    pub deadline: Option<String>,
    /// A bound to keep, such as 'pool.NAME.p95<10s'
    #[arg(long, value_name = "BOUND")]
    pub require: Vec<String>,
    /// Search these values, written as for compare, in the place of the usual settings
    #[arg(long, value_name = "KEY=A,B,...")]
    pub vary: Vec<String>,
    /// Leave these of the usual settings alone: executors, cores, allocation, mode, pools, locality, speculation,
    /// memory, partitions, instance-type
    #[arg(long, value_name = "SETTING,...", value_delimiter = ',')]
    pub keep: Vec<String>,
    /// Also try the policies that Spark lacks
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
pub(crate) struct Survey {
    /// A History Server's folder, or any folder of event logs
    #[arg(required_unless_present = "merge", value_hint = ValueHint::DirPath)]
    pub folder: Option<PathBuf>,
    /// Take only the logs that this file names, one on each line
    #[arg(long, value_name = "LIST")]
    pub files: Option<PathBuf>,
    /// Take only one part of the logs, such as 3/8; parts count from 1
    #[arg(long, value_name = "I/N", value_parser = Shard::parse)]
    pub shard: Option<Shard>,
    /// Join the --out folders of finished surveys into one report, and read no log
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
    /// Show one job, by its name or id; for a log, the id in the Spark UI
    #[arg(long, value_name = "NAME")]
    pub job: Option<String>,
    /// Show every job, and not only the first 20
    #[arg(long, conflicts_with = "job")]
    pub all: bool,
    #[command(flatten)]
    pub subject: Subject,
    /// Write the graph, a table and a page to this folder, in the place of an earlier report
    #[arg(long, short, value_name = "DIR", value_hint = ValueHint::DirPath, help_heading = "Output")]
    pub out: Option<PathBuf>,
    /// What is printed, or what the folder gets [default: text, and svg]
    #[arg(long, value_enum, ignore_case = true, help_heading = "Output")]
    pub format: Option<PlanFormat>,
    /// Print the plan as JSON
    #[arg(long, help_heading = "Output")]
    pub json: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum PlanFormat {
    /// Print it for people
    Text,
    /// Print it for Graphviz
    #[value(alias = "graphviz")]
    Dot,
    /// Everything, with the graph as SVG
    Svg,
    /// Everything, with the graph as PNG
    Png,
    /// plan.csv and summary.json alone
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
    /// Replace the names of jobs, RDDs, pools, users, groups, tags, hosts and executors by numbered ones
    #[arg(long, conflicts_with_all = ["descriptions", "keep_property"])]
    pub strip_names: bool,
    /// Keep this local property of each job, for pool rules to match on
    #[arg(long, value_name = "KEY")]
    pub keep_property: Vec<String>,
    #[command(flatten)]
    pub file: ScenarioFile,
    #[command(flatten)]
    pub subject: Subject,
}

#[derive(Args)]
pub(crate) struct ScenarioFile {
    /// Write to this file, and not to standard output
    #[arg(long, short, value_name = "FILE")]
    pub out: Option<PathBuf>,
    /// The syntax to write [default: by the file's ending, else json for expand and toml for import]
    #[arg(long, value_enum, ignore_case = true)]
    pub format: Option<Syntax>,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Syntax {
    Json,
    Toml,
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
