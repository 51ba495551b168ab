//! The range of the settings that a study of a log arrives at.

use std::collections::BTreeMap;

use serde::Serialize;
use stagesim_model::Ms;
use stagesim_study::Outlook;

use super::range::{about, widest};
use crate::files::summary;

/// `opening` names the settings, as in "With these settings".
pub(super) fn words(opening: &str, outlook: &Outlook) -> String {
    let times = outlook.times.iter().map(|time| format!("{} is {}", time.measure, about(time.middle, "", time.ends)));
    format!("{opening}, {}. {}", Vec::from_iter(times).join("; "), widest(&outlook.range))
}

/// The keys of `run`'s range, and the range of each time that was asked about.
#[derive(Serialize)]
pub(super) struct RangeJson {
    busy_ms: [Ms; 2],
    makespan_ms: [Ms; 2],
    widest: &'static str,
    measures_ms: BTreeMap<String, [Ms; 2]>,
}

impl From<&Outlook> for RangeJson {
    fn from(Outlook { range, times }: &Outlook) -> Self {
        let measures_ms = times.iter().map(|time| (summary::measure(&time.measure), time.ends)).collect();
        Self { busy_ms: range.busy, makespan_ms: range.makespan, widest: range.widest.name(), measures_ms }
    }
}
