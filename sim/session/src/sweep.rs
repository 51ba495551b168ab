//! A comparison, in two steps, so that its size, columns and warnings are known before it runs.

use stagesim_model::{Change, Measure, Problem};
use stagesim_study::{Row, Sweep, check_expectations};

use crate::{CompareResult, Error, OnProgress, Progress, Session};

/// What is left out is taken from the scenario.
#[derive(Clone, Debug, Default)]
pub struct CompareRequest {
    /// One list of alternatives for each varied key.
    pub grid: Vec<Vec<Change>>,
    pub seeds: Option<u32>,
    /// What the variants are ranked by.
    pub by: Option<Measure>,
}

pub struct PreparedSweep<'a> {
    pub sweep: Sweep<'a>,
    session: &'a Session,
    varied: Vec<Change>,
}

impl Session {
    /// Checks a comparison's keys and values. [`PreparedSweep::run`] makes it.
    pub fn compare(&self, request: &CompareRequest) -> Result<PreparedSweep<'_>, Error> {
        let asked = &self.input.spec().question;
        let (named, grid) =
            if request.grid.is_empty() { (&asked.variants[..], &asked.grid) } else { (&[][..], &request.grid) };
        let (seeds, by) = (request.seeds.or(asked.seeds), request.by.clone().or(asked.by.clone()));
        let sweep = self.answer(|| Sweep::new(self.setup(), named, grid, seeds, by))?;
        Ok(PreparedSweep { sweep, session: self, varied: grid.concat() })
    }
}

impl PreparedSweep<'_> {
    /// `on_row` gets each run as it finishes, in a fixed order. An error from it ends the sweep.
    pub fn run(
        &self,
        on_row: &mut dyn FnMut(&Row) -> Result<(), Problem>,
        progress: OnProgress,
    ) -> Result<CompareResult, Error> {
        let Self { sweep, session, varied } = self;
        session.answer(|| {
            let expectations = check_expectations(&session.setup(), &session.input.spec().question, None)?;
            let (origin, mut done) = (session.origin(None, varied, progress)?, 0);
            progress(Progress::Runs { done, total: Some(sweep.runs()) });
            let comparison = sweep.run(|row| {
                // Before the row is passed on, since a cancelled run is no finished row.
                session.cancel.check()?;
                done += 1;
                progress(Progress::Runs { done, total: Some(sweep.runs()) });
                on_row(row)
            })?;
            Ok(CompareResult { origin, comparison, expectations })
        })
    }
}
