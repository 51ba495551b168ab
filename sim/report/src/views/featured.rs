//! The runs that a study's page shows. A study keeps no trace, so they are simulated again.

use stagesim_model::{Change, Problem};
use stagesim_session::{OnProgress, Session};
use stagesim_study::Sweep;

use super::{CompareReport, TuneReport};
use crate::{Output, Run};

impl CompareReport<'_> {
    /// Returns the names of the files.
    pub fn write_with_runs(
        &self,
        output: Output,
        session: &Session,
        sweep: &Sweep,
        progress: OnProgress,
    ) -> Result<Vec<String>, Problem> {
        let featured = Self::featured(self.comparison).into_iter().map(|(index, label)| (label, sweep.changes(index)));
        let runs = runs_for(&output, session, featured.collect(), progress)?;
        self.write(output, &runs)
    }
}

impl TuneReport<'_> {
    /// Returns the names of the files.
    pub fn write_with_runs(
        &self,
        output: Output,
        session: &Session,
        progress: OnProgress,
    ) -> Result<Vec<String>, Problem> {
        let tuning = self.tuning;
        let label = if tuning.meets_constraints { "Tuned settings" } else { "Closest settings" };
        let mut featured = vec![("Current settings".into(), Vec::new())];
        featured.extend((!tuning.changes.is_empty()).then(|| (label.into(), tuning.changes.clone())));
        let runs = runs_for(&output, session, featured, progress)?;
        self.write(output, &runs)
    }
}

/// None if there is no page. The study has already told of any that cannot finish.
fn runs_for(
    output: &Output,
    session: &Session,
    featured: Vec<(String, Vec<Change>)>,
    progress: OnProgress,
) -> Result<Vec<Run>, Problem> {
    let shown = featured.iter().filter(|_| output.is_illustrated());
    let mut runs: Vec<Run> =
        shown.filter_map(|(label, changes)| session.variant(label, changes, progress).ok()).collect();
    session.choose_offers(&mut runs, output.offers, progress)?;
    session.cancel.check().map(|()| runs)
}
