//! What gets worse under the settings that a study recommends.

use std::fmt;

use stagesim_model::Measure;

use crate::compare::Shift;
use crate::stats::Sample;
use crate::words::{pair, percent};

/// A figure that gets worse by [`Loss::NOTABLE`] or more, beyond the noise of the seeds.
#[derive(Clone, Debug, PartialEq)]
pub struct Loss {
    pub measure: Measure,
    pub before: f64,
    pub after: f64,
}

impl Loss {
    /// Smaller side effects are not worth a reader's time, however certain. For a share it counts in points.
    pub const NOTABLE: f64 = 0.02;

    pub(crate) fn between(measure: Measure, before: Sample, after: Sample) -> Option<Self> {
        let metric = measure.metric;
        let shift = Shift::new(metric, before, after).filter(Shift::is_clear)?;
        let size = if metric.is_share() { shift.to - shift.from } else { shift.clear_change() };
        let is_worse = (shift.to < shift.from) == metric.more_is_better();
        (is_worse && size.abs() >= Self::NOTABLE).then_some(Self { measure, before: shift.from, after: shift.to })
    }
}

/// "pool etl's p95: from 40 s to 44 s (+10%)".
impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (before, after) = pair(self.measure.metric, self.before, self.after);
        write!(f, "{}: from {before} to {after}", self.measure)?;
        if self.after > self.before && self.before > 0.0 && !self.measure.metric.is_share() {
            write!(f, " (+{})", percent(self.after / self.before - 1.0))?;
        }
        Ok(())
    }
}
