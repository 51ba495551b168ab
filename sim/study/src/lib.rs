//! Turns traces into answers: metrics, causes of waiting, comparisons, advice and searches.
//!
//! It reads no file and prints nothing. Whatever runs on several threads is folded in a fixed order, so no result
//! depends on their number.

mod advice;
mod cancel;
mod causes;
mod compare;
mod diff;
mod edge;
mod expect;
mod explain;
mod frontier;
mod jobs;
mod losses;
mod metrics;
mod offers;
mod outlook;
mod plan;
mod range;
mod repeats;
mod settings;
mod setup;
pub mod share;
mod stats;
#[cfg(test)]
mod tests;
mod tune;
mod words;
mod workers;

pub use advice::Advice;
pub use cancel::Cancel;
pub use causes::{Cause, Causes, causes};
pub use compare::{Axis, Comparison, Row, Summary, Sweep, VariantSummary, alternatives, listed_values};
pub use diff::{Diff, Reason, Reasons, StageDiff, diff};
pub use expect::{Checked, check_expectations, check_scopes};
pub use explain::{
    Activities, Activity, Explanation, Focus, JobExplanation, PathStage, QueryExplanation, Running, TaskExplanation,
    causes_headline, critical_paths, explain, explain_jobs, explain_run, query_path,
};
pub use frontier::frontier;
pub use jobs::{failure_words, find_job};
pub use losses::Loss;
pub use metrics::{
    ExecutorFigures, Figures, JobFigures, LEVELS, Metrics, QueryFigures, QueryGroup, QueryTimes, Slowdowns,
    StageFigures, Work, rounded,
};
pub use offers::{LaterWait, OfferWindow, Offers, Rerun};
pub use outlook::{LikelyTime, Outlook};
pub use plan::{JobPlan, Planner, StageOutline, StagePlan, StageStatus};
pub use range::{Range, Uncertainty, range, reference, run_times};
pub use settings::modes_not_in_spark;
pub use setup::Setup;
pub use stagesim_spec::Doubt;
pub use stats::Estimate;
pub use tune::{ClientLine, Confirmed, Paste, Point, Request, Saving, Tuning, shortlist, tune};
pub use words::{Verdict, about, some_of};
pub use workers::side_by_side;
