//! Many applications on one cluster: what becomes of each, and why.

mod causes;
mod result;
mod run;
mod usage;

pub use causes::{Holder, WaitCause};
pub use result::{ApplicationResult, SharedRun, Status};
pub use run::{Detail, Sharing, Traces};
pub use usage::Steps;
