//! Many applications on one cluster: what becomes of each, and why.

mod causes;
mod compare;
mod forecast;
mod forecaster;
mod outcome;
mod remedies;
mod result;
mod run;
mod tune;
mod usage;

pub use causes::{Holder, WaitCause};
pub use compare::{SharedCompareRequest, SharedComparison, Tried};
pub use forecast::{CheckedBound, Figure, Forecast, Standing};
pub use forecaster::{Forecaster, LogFit, OnSharedProgress, SharedProgress};
pub use outcome::{Course, Outcome};
pub use remedies::{Remedy, waited_for};
pub use result::{ApplicationResult, SharedRun, Status};
pub use run::{Detail, Sharing, Traces};
pub use tune::{SharedGoal, SharedTuning, Trial};
pub use usage::Steps;
