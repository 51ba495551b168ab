//! The offer rounds that a run's page shows.

use std::borrow::Cow;

use stagesim_model::Problem;
use stagesim_study::{Explanation, OfferWindow, Offers, Rerun};

use crate::{ExplainResult, OnProgress, Progress, Run, Session};

impl Session {
    /// Records a window for the runs of one page. A run that has nothing in it keeps its first rounds.
    pub fn choose_offers(&self, runs: &mut [Run], window: OfferWindow, progress: OnProgress) -> Result<(), Problem> {
        if window == OfferWindow::FromTheStart {
            return Ok(());
        }
        if runs.iter().all(|run| window.check(&run.trace).is_err()) {
            return runs.last().map_or(Ok(()), |run| window.check(&run.trace).map_err(|it| it.about("offer rounds")));
        }
        let among = runs.len();
        let watch = &mut |tasks| {
            progress(Progress::Simulating { tasks });
            self.cancel.check()
        };
        for run in runs.iter_mut().filter(|run| window.check(&run.trace).is_ok()) {
            run.offers = Some(run.rerun(among)?.offers(window, watch)?);
        }
        Ok(())
    }
}

impl ExplainResult {
    /// The rounds that bear on what is explained: a task's wait, or from the start of a job or query on.
    pub fn offer_window(&self) -> OfferWindow {
        let Explanation { task, jobs, query, .. } = &self.explanation;
        let start = jobs.iter().map(|job| self.run.trace.jobs[job.job].submit).min();
        match (task, start.filter(|_| query.is_some() || jobs.len() == 1)) {
            (Some(task), _) => OfferWindow::Task(task.task.0),
            (None, start) => start.map_or(OfferWindow::FromTheStart, OfferWindow::Around),
        }
    }
}

impl Run {
    /// Those that were chosen, or else the first ones, which are quick to record. `among` runs share the page.
    pub fn offers(&self, among: usize) -> Result<Cow<'_, Offers>, Problem> {
        match &self.offers {
            Some(chosen) => Ok(Cow::Borrowed(chosen)),
            None => self.rerun(among)?.offers(OfferWindow::FromTheStart, &mut |_| Ok(())).map(Cow::Owned),
        }
    }

    fn rerun(&self, among: usize) -> Result<Rerun<'_>, Problem> {
        let by_agent = || Problem::new("an agent made the decisions", "write it as a `Policy` to see its rounds");
        Ok(Rerun {
            model: &self.model,
            policies: self.policies.as_ref().ok_or_else(by_agent)?,
            trace: &self.trace,
            among,
        })
    }
}
