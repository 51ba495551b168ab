//! The runs that a study's page shows. A study keeps no trace, so they are simulated again.

use stagesim_model::{Change, Problem};
use stagesim_session::{OnProgress, Progress, Session};
use stagesim_study::Sweep;

use super::{CompareReport, TuneReport};
use crate::{Output, Run};

/// Beyond the two variants that it draws, a comparison's page carries the best others while it stays within these.
const MOST_CARRIED: usize = 24;
const MOST_CARRIED_TASKS: usize = 300_000;

impl CompareReport<'_> {
    /// Returns the names of the files.
    pub fn write_with_runs(
        &self,
        output: Output,
        session: &Session,
        sweep: &Sweep,
        progress: OnProgress,
    ) -> Result<Vec<String>, Problem> {
        let (mut numbers, mut runs) = (Vec::new(), Vec::<Run>::new());
        let (drawn, mut drawn_runs) = (self.drawn(&output.shown), 0);
        let ranked = [&[self.comparison.baseline][..], &self.comparison.ranking].concat();
        let others = ranked.into_iter().filter(|number| !drawn.contains(number));
        for number in drawn.iter().copied().chain(others).filter(|_| output.is_illustrated()) {
            let tasks = || runs.iter().map(|run| run.trace.tasks.len());
            let is_full =
                runs.len() >= MOST_CARRIED || tasks().sum::<usize>() + tasks().max().unwrap_or(0) > MOST_CARRIED_TASKS;
            if !drawn.contains(&number) && is_full {
                break;
            }
            if !numbers.contains(&number)
                && let Ok(run) = session.variant(&self.label(number), &sweep.changes(number), progress)
            {
                drawn_runs += usize::from(drawn.contains(&number));
                numbers.push(number);
                runs.push(run);
            }
            session.cancel.check()?;
        }
        session.choose_offers(&mut runs[..drawn_runs], output.offers, progress)?;
        let paste = self.comparison.best().filter(|_| output.is_illustrated()).map(|best| sweep.paste(best));
        session.cancel.check()?;
        progress(Progress::Writing);
        self.write(output, super::compare::Carried { numbers, runs, drawn: drawn_runs, paste })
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
        progress(Progress::Writing);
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
