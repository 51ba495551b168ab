//! Questions that only event logs answer: gates on a run, and the difference between two.

use stagesim_model::{Expectation, Question};
use stagesim_study::{Diff, check_expectations, check_scopes};

use crate::{Error, Input, RunResult, Session};

impl Session {
    /// Adds these bounds to the expectations of the session's run. One on an unknown pool, user or job is refused.
    pub fn require(&self, result: &mut RunResult, bounds: &[Expectation]) -> Result<(), Error> {
        let (run, question) = (&result.run, Question { expectations: bounds.to_vec(), ..Question::default() });
        check_scopes(&run.model, bounds.iter().map(Expectation::measure))?;
        let own = Some((&*run.model, &run.metrics));
        result.expectations.extend(self.answer(|| check_expectations(&self.setup(), &question, own))?);
        Ok(())
    }
}

#[derive(Debug)]
pub struct DiffResult {
    /// Of the old log and the new one.
    pub names: [String; 2],
    pub diff: Diff,
}

/// What got slower from the first log to the second, and why.
pub fn diff(logs: [&Input; 2]) -> Result<DiffResult, Error> {
    let diff = stagesim_study::diff(logs.map(Input::spec), logs.map(|log| log.name.as_str()))?;
    Ok(DiffResult { names: logs.map(|log| log.name.clone()), diff })
}
