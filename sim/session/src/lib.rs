//! What the command line and the library stand on: a request goes in, and a typed result comes out.
//!
//! Open an [`Input`], lay settings over it in a [`Session`], and ask a question. Every long call reports its
//! [`Progress`] on the caller's thread, and ends with [`Error::Cancelled`] soon after its [`Cancel`] is set.
//! Nothing here prints or writes a file. `stagesim-report` puts results into words.

mod episode;
mod input;
pub mod json;
mod offers;
mod queries;
mod replay;
mod results;
mod session;
pub mod settings;
pub mod share;
pub mod survey;
mod sweep;
mod time_limit;

use std::fmt;

pub use input::Input;
pub use queries::{DiffResult, diff};
pub use replay::{Discrepancy, Fit, Replay};
pub use results::{CompareResult, ExplainResult, Origin, PlanResult, Run, RunResult, TuneResult};
pub use session::{PlanRequest, RunRequest, Session};
use stagesim_input::Diagnostics;
use stagesim_model::Problem;
pub use stagesim_study::Cancel;
pub use sweep::{CompareRequest, PreparedSweep};
pub use time_limit::TimeLimit;

/// How far a call has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    /// An input is being opened. A scenario reports no more until it is read.
    Opening,
    /// Bytes of an event log, as they are stored. A stream has no total.
    Reading { bytes: u64, total: Option<u64> },
    /// Settings and a seed are being laid over the input.
    Preparing,
    /// Tasks launched in one simulation. A short one reports none.
    Simulating { tasks: u64 },
    /// A run's metrics and causes are being computed.
    Measuring,
    /// The reruns that give a log's prediction its range have begun.
    Ranging,
    /// `explain` has begun to simulate its advice.
    Advising,
    /// Simulations finished. A search has no total.
    Runs { done: u64, total: Option<u64> },
    /// Logs that a survey has examined.
    Logs { done: u64, total: u64 },
    /// A result is being put into words and files.
    Writing,
}

pub type OnProgress<'a> = &'a mut dyn FnMut(Progress);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    /// Bad input, a bad request, or a run that can never finish: each fault with its place, its cause and a fix.
    Refused(Diagnostics),
    Cancelled,
}

impl From<Diagnostics> for Error {
    fn from(faults: Diagnostics) -> Self {
        Self::Refused(faults)
    }
}

impl From<Problem> for Error {
    fn from(problem: Problem) -> Self {
        Self::Refused(problem.into())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Refused(faults) => faults.fmt(f),
            Self::Cancelled => f.write_str("cancelled"),
        }
    }
}

impl std::error::Error for Error {}
