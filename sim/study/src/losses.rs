//! What gets worse under the settings that a study recommends.

use std::fmt;

use stagesim_model::Measure;

use crate::compare::Shift;
use crate::stats::Sample;
use crate::words::{pair, percent};

/// A figure that gets worse.
#[derive(Clone, Debug, PartialEq)]
pub struct Loss {
    pub measure: Measure,
    pub before: f64,
    pub after: f64,
    /// Whether it is beyond the noise of the seeds.
    pub is_clear: bool,
}

impl Loss {
    /// Smaller side effects are not worth a reader's time, however certain. For a share it counts in points.
    pub const NOTABLE: f64 = 0.02;

    /// A few seeds prove little, and their silence must not hide a loss of this size.
    const LARGE: f64 = 0.1;

    pub(crate) fn between(measure: Measure, before: Sample, after: Sample) -> Option<Self> {
        let metric = measure.metric;
        let shift = Shift::new(metric, before, after)?;
        let size = if metric.is_share() { shift.to - shift.from } else { shift.change.map_or(1.0, |it| it.mean) };
        let is_worse = if metric.more_is_better() { shift.to < shift.from } else { shift.to > shift.from };
        let (is_clear, before, after) = (shift.is_clear(), shift.from, shift.to);
        let least = if is_clear { Self::NOTABLE } else { Self::LARGE };
        (is_worse && size.abs() >= least).then_some(Self { measure, before, after, is_clear })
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
        f.write_str(if self.is_clear { "" } else { ", though that is within the noise" })
    }
}
