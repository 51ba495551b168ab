//! A deterministic discrete-event simulator of Apache Spark's scheduler.
//!
//! Load or build a [`Scenario`], change its settings, run or step it, and read the [`Run`]:
//!
//! ```
//! use stagesim::{Policies, Scenario};
//!
//! let text = r#"
//!     version = 1
//!     cluster = { executors = 1, cores = 4 }
//!     rdds = [{ name = "input", partitions = 10, cost = "2s" }]
//!     jobs = [{ name = "count", rdd = "input" }]
//! "#;
//! let scenario = Scenario::parse(text, &Policies::default())?;
//! assert_eq!(scenario.run()?.metric("makespan")?, Some(6000.0));
//! assert_eq!(scenario.with("executors", "3")?.run()?.metric("makespan")?, Some(2000.0));
//! # Ok::<(), stagesim::Error>(())
//! ```
//!
//! A scheduling policy is one implementation of [`Policy`]. Once it is among the [`Policies`], any mode can name it,
//! in a scenario or on the [`command_line`]:
//!
//! ```
//! use stagesim::{Child, Policies, Policy, Rank, Scenario};
//!
//! struct NewestFirst;
//!
//! impl Policy for NewestFirst {
//!     fn name(&self) -> &str {
//!         "LIFO"
//!     }
//!
//!     fn rank(&self, child: &Child) -> Rank {
//!         Rank::by(child.jobs().last().map_or(0.0, |newest| -f64::from(newest.id())))
//!     }
//! }
//!
//! let text = r#"
//!     version = 1
//!     conf = { "spark.scheduler.mode" = "LIFO" }
//!     cluster = { executors = 1, cores = 1 }
//!     rdds = [{ name = "input", partitions = 2, cost = "1s" }]
//!     jobs = [{ name = "old", rdd = "input" }, { name = "new", rdd = "input", at = 1 }]
//! "#;
//! let run = Scenario::parse(text, &Policies::default().with(NewestFirst))?.run()?;
//! let finishes: Vec<_> = run.jobs().map(|job| (job.name, job.finish_ms)).collect();
//! assert_eq!(finishes, [("old", Some(4000)), ("new", Some(3000))]);
//! # Ok::<(), stagesim::Error>(())
//! ```

#![warn(missing_docs)]

mod error;
mod records;
mod run;
mod scenario;

pub use error::Error;
pub use records::{Job, Task};
pub use run::{Run, Simulation};
pub use scenario::Scenario;
pub use stagesim_engine::{
    Child, Claimant, ClusterView, ComingJob, Outcome, Parameter, Policies, Policy, Rank, StageView,
};
pub use stagesim_model::Locality;

/// Runs the stock command line on the process's arguments, with these policies. It needs the default feature `cli`.
///
/// ```no_run
/// fn main() -> std::process::ExitCode {
///     stagesim::command_line(stagesim::Policies::default())
/// }
/// ```
#[cfg(feature = "cli")]
pub fn command_line(policies: Policies) -> std::process::ExitCode {
    stagesim_cli::main(std::env::args_os(), policies, __EXAMPLES).into()
}

/// The file name and the content of each built-in example. It is public for the Python module alone, and is not promised.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub const __EXAMPLES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/examples.rs"));
