//! The flags of `share`.

use std::path::PathBuf;
use std::time::Duration;

use clap::{ArgGroup, Args};
use stagesim_session::TimeLimit;
use stagesim_session::settings::positive;

use super::{Destination, Pricing, Workers};

#[derive(Args)]
#[command(group = ArgGroup::new("question").args(["explain", "vary", "tune"]))]
pub(crate) struct Share {
    /// Event logs, scenarios, or folders of them
    ///
    /// At most one may be a shared scenario.
    #[arg(required = true, value_name = "LOG")]
    pub paths: Vec<PathBuf>,
    /// The number of hosts
    #[arg(long, value_name = "N", allow_negative_numbers = true, help_heading = "Cluster")]
    pub hosts: Option<String>,
    /// The cores of each host
    #[arg(long, value_name = "N", allow_negative_numbers = true, help_heading = "Cluster")]
    pub host_cores: Option<String>,
    /// The memory of each host, such as 64g
    ///
    /// This is what the cluster manager can hand out. YARN needs it; otherwise the default is no limit.
    #[arg(long, value_name = "SIZE", help_heading = "Cluster")]
    pub host_memory: Option<String>,
    /// standalone, yarn or kubernetes
    ///
    /// The default is standalone, or yarn if you give queues.
    #[arg(long, value_name = "NAME", help_heading = "Cluster")]
    pub manager: Option<String>,
    /// Read YARN's queues from a capacity-scheduler.xml
    ///
    /// Repeat the flag to read yarn-site.xml too.
    #[arg(long, value_name = "FILE", help_heading = "Cluster")]
    pub capacity_scheduler: Vec<PathBuf>,
    /// YARN's queues and their shares, such as prod=70,adhoc=30
    #[arg(long, value_name = "QUEUE=PERCENT,...", help_heading = "Cluster")]
    pub capacities: Option<String>,
    /// When each application is submitted, such as 15min or 22:30
    ///
    /// A bare number is milliseconds. By default, logs start as far apart as they really did, and scenarios start at 0.
    #[arg(long, value_name = "TIME,...", allow_hyphen_values = true, help_heading = "Applications")]
    pub at: Vec<String>,
    /// When each application must end, such as 06:00
    ///
    /// Write a time of day, a time since the start (8h), a time since its own submission (+20min), or none.
    #[arg(long, value_name = "TIME,...", help_heading = "Applications")]
    pub deadline: Vec<String>,
    /// Each application's YARN queue or Kubernetes namespace
    ///
    /// The default is the one in its log.
    #[arg(long, visible_alias = "namespace", value_name = "QUEUE,...", help_heading = "Applications")]
    pub queue: Vec<String>,
    /// Each application's user, for YARN's user limits
    ///
    /// The default is the one in its log.
    #[arg(long, value_name = "USER,...", help_heading = "Applications")]
    pub user: Vec<String>,
    /// Submit one application after another ends, such as report=etl
    #[arg(long, value_name = "NAME=EARLIER", help_heading = "Applications")]
    pub after: Vec<String>,
    /// Leave an application out
    #[arg(long, value_name = "NAME", help_heading = "Applications")]
    pub without: Vec<String>,
    /// The time of day at the start, such as 22:00
    ///
    /// The default is the first time of --at, or else the first log's start in UTC.
    #[arg(long, value_name = "TIME", help_heading = "Applications")]
    pub starts: Option<String>,
    /// Set a Spark property for every application
    ///
    /// app.NAME.KEY sets one for a single application. It also takes queue.NAME.KEY, hosts and preemption.
    #[arg(long, short, value_name = "KEY=VALUE", help_heading = "Settings")]
    pub conf: Vec<String>,
    /// Read Spark properties for every application from a file
    ///
    /// Give a spark-defaults.conf, or the cluster.conf that --tune wrote.
    #[arg(long, value_name = "FILE", help_heading = "Settings")]
    pub properties_file: Option<PathBuf>,
    /// Multiply every application's input data by X
    #[arg(long, value_name = "X", allow_negative_numbers = true, help_heading = "Settings")]
    pub scale: Option<String>,
    /// Seed for random choices [default: the scenario's, or 0]
    ///
    /// The same input and seed always give the same result. A command that uses several seeds counts up from this one.
    #[arg(long, value_name = "N", help_heading = "Settings")]
    pub seed: Option<u64>,
    /// Say why an application waited, and what would help
    ///
    /// Without a name, it explains the one that misses its deadline by most, or else the one that others delay most.
    #[arg(long, value_name = "NAME", num_args = 0..=1, help_heading = "Questions")]
    pub explain: Option<Option<String>>,
    /// Values to compare, such as hosts=6,8,10
    ///
    /// KEY is anything that --conf takes, without (an application to leave out), or capacity-scheduler (with files as
    /// values). Repeat the flag to try every combination.
    #[arg(long, value_name = "KEY=A,B,...", help_heading = "Questions")]
    pub vary: Vec<String>,
    /// Rank variants by this metric, such as finish or cost
    #[arg(long, value_name = "METRIC", requires = "vary", help_heading = "Questions")]
    pub by: Option<String>,
    /// Search for settings that meet every deadline
    ///
    /// The goal is hosts, for the fewest hosts, or queues, for the capacities of YARN's queues.
    #[arg(long, value_name = "GOAL", num_args = 0..=1, default_missing_value = "hosts", help_heading = "Questions")]
    pub tune: Option<String>,
    /// Stop the search of --tune after about this long, such as 30s
    ///
    /// You get the best answer found so far. Ctrl-C stops the search in the same way, and then exits with 130.
    #[arg(long, value_name = "DURATION", value_parser = TimeLimit::parse, requires = "tune", help_heading = "Questions")]
    pub time_limit: Option<Duration>,
    /// Exit with 1 unless this bound is met, such as 'missed_deadlines<1'
    ///
    /// With --tune, it is a bound that the search must meet.
    #[arg(long, value_name = "BOUND", conflicts_with_all = ["explain", "vary"], help_heading = "Questions")]
    pub require: Vec<String>,
    /// Seeds for each variant or candidate [default: 5]
    ///
    /// It is for scenarios only. With logs, the likely range covers other seeds.
    #[arg(long, value_name = "N", value_parser = positive, requires = "question", conflicts_with = "explain", help_heading = "Questions")]
    pub seeds: Option<u32>,
    #[command(flatten)]
    pub workers: Workers,
    #[command(flatten)]
    pub pricing: Pricing,
    #[command(flatten)]
    pub destination: Destination,
}
