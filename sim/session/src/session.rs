//! An input with settings laid over it, and the questions that it answers.

use std::sync::Arc;

use stagesim_engine::{Catalogue, Declines, Options, Policies, Trace};
use stagesim_model::{Change, Model, Problem};
use stagesim_spec::log::MOST_REFERENCES;
use stagesim_study::{Focus, Planner, Request, Setup, Slowdowns, check_expectations, find_job, range, reference};

use crate::input::Contents;
use crate::{
    Cancel, Discrepancy, Error, ExplainResult, Fit, Input, OnProgress, Origin, PlanResult, Progress, Replay, Run,
    RunResult, TuneResult,
};

/// It is cheap to clone, and clones share the input.
#[derive(Clone, Debug)]
pub struct Session {
    pub input: Arc<Input>,
    pub policies: Policies,
    /// The weakest first, since the last change of a key wins.
    pub changes: Vec<Change>,
    /// The seed of a single run, and the first of several.
    pub seed: u64,
    /// `None` uses every core. It changes no result.
    pub threads: Option<usize>,
    pub cancel: Cancel,
}

#[derive(Clone, Copy, Debug)]
pub struct RunRequest {
    /// Which offers declined for locality the trace lists.
    pub declines: Declines,
    pub slowdowns: Slowdowns,
}

#[derive(Clone, Debug, Default)]
pub struct PlanRequest {
    /// A job's name or id. `None` is all of them.
    pub job: Option<String>,
    /// Plans only the first so many.
    pub most_jobs: Option<usize>,
}

impl Session {
    /// With the input's own settings and seed.
    pub fn new(input: Input, policies: Policies) -> Self {
        let (seed, cancel) = (input.spec().seed(), Cancel::default());
        Self { input: input.into(), policies, changes: Vec::new(), seed, threads: None, cancel }
    }

    /// The same session, with its predictions corrected by other logs of its program.
    pub fn calibrated(self, others: &[Input]) -> Result<Self, Error> {
        if others.len() > MOST_REFERENCES {
            let cause = format!("{} logs to calibrate by are past the limit of {MOST_REFERENCES}", others.len());
            return Err(Problem::new(cause, "keep those nearest to the question").into());
        }
        let mut input = Input::clone(&self.input);
        input.spec.log.iter_mut().for_each(|log| Arc::make_mut(log).references.clear());
        let setup = Setup { spec: &input.spec, ..self.setup() };
        let check = |other: &Input| reference(&setup, other.spec()).map_err(|problem| problem.about(&other.name));
        let references = self.answer(|| others.iter().map(check).collect())?;
        if let Some(log) = &mut input.spec.log {
            Arc::make_mut(log).references = references;
        }
        Ok(Self { input: input.into(), ..self })
    }

    /// What the engine runs: the input with the session's settings and seed.
    pub fn model(&self) -> Result<Model, Error> {
        self.answer(|| self.setup().model())
    }

    /// What `expand` and `import` write: the input with the session's settings and seed built in.
    pub fn expanded(&self) -> Result<stagesim_spec::Spec, Error> {
        self.answer(|| self.input.spec().expanded(&self.changes, self.seed, self.policies.infos()))
    }

    /// What Spark would refuse or ignore in the session's settings. `varied` is what a study lays over them.
    pub fn warnings(&self, varied: &[Change]) -> Vec<Problem> {
        self.setup().warnings(varied)
    }

    /// Simulates once, and checks the scenario's expectations.
    pub fn run(&self, request: RunRequest, progress: OnProgress) -> Result<RunResult, Error> {
        let (model, trace) = self.answer(|| self.simulate(&[], request.declines, progress))?;
        let result = self.measure(model, trace, request.slowdowns, progress)?;
        let own = Some((&*result.run.model, &result.run.metrics));
        let expectations = self.answer(|| check_expectations(&self.setup(), &self.input.spec().question, own))?;
        let run = (&*result.run.model, result.run.times());
        let replayed = result.origin.replay.as_ref().map_or(run.1, |replay| replay.replayed);
        progress(Progress::Ranging);
        let range = self.answer(|| range(&self.setup(), &[], run, replayed))?;
        Ok(RunResult { range, expectations, ..result })
    }

    /// The result of a run of [`Session::model`] that the caller has stepped. It has no range, and no
    /// expectation is checked.
    pub fn measure(
        &self,
        model: Arc<Model>,
        trace: Arc<Trace>,
        slowdowns: Slowdowns,
        progress: OnProgress,
    ) -> Result<RunResult, Error> {
        let label = match self.input.spec().log {
            None => "Simulated",
            Some(_) if self.changes.is_empty() => "Replayed",
            Some(_) => "Predicted",
        };
        progress(Progress::Measuring);
        let run = Run::new(label, model, trace, &self.policies, slowdowns);
        let origin = self.answer(|| self.origin(Some(&run), &[], progress))?;
        Ok(RunResult { origin, run, range: None, expectations: Vec::new() })
    }

    /// One run with more changes, to show beside others under this label.
    pub fn variant(&self, label: &str, more: &[Change], progress: OnProgress) -> Result<Run, Error> {
        let (model, trace) = self.answer(|| self.simulate(more, Declines::None, progress))?;
        progress(Progress::Measuring);
        Ok(Run::new(label, model, trace, &self.policies, Slowdowns::Always))
    }

    /// Says why the run, a job or a task took as long as it did, and simulates what might help.
    pub fn explain(&self, focus: &Focus, progress: OnProgress) -> Result<ExplainResult, Error> {
        let RunResult { mut origin, run, .. } = self.quick_run(progress)?;
        progress(Progress::Advising);
        let explanation = self.answer(|| stagesim_study::explain(&self.setup(), &run.model, &run.trace, focus))?;
        if let Some(Replay { assumptions, .. }) = &mut origin.replay {
            let advised = explanation.advice.iter().filter(|advice| !advice.changes.is_empty());
            for assumed in
                advised.flat_map(|it| self.input.spec().assumptions(&[&self.changes[..], &it.changes].concat()))
            {
                if !assumptions.iter().any(|known| known.ends_with(&assumed)) {
                    assumptions.push(format!("For the advice: {assumed}"));
                }
            }
        }
        Ok(ExplainResult { origin, run, explanation })
    }

    /// The stages that jobs split into. It takes a run, since what is skipped depends on what ran before.
    pub fn plan(&self, request: &PlanRequest, progress: OnProgress) -> Result<PlanResult, Error> {
        let RunResult { origin, run, .. } = self.quick_run(progress)?;
        let jobs = match &request.job {
            Some(name) => vec![find_job(&run.model, &run.trace, name)?],
            None => run.trace.jobs.ids().collect(),
        };
        let planner = Planner::new(&run.model, &run.trace);
        let plans: Vec<_> =
            jobs.iter().take(request.most_jobs.unwrap_or(usize::MAX)).map(|job| planner.plan(*job)).collect();
        Ok(PlanResult { left_out: jobs.len() - plans.len(), origin, run, plans })
    }

    /// Searches for the settings that best meet a goal.
    pub fn tune(&self, request: &Request, progress: OnProgress) -> Result<TuneResult, Error> {
        self.answer(|| {
            let on_run = &mut |done| progress(Progress::Runs { done, total: None });
            on_run(0);
            let tuning = stagesim_study::tune(&self.setup(), request, on_run)?;
            Ok(TuneResult { origin: self.origin(None, &tuning.changes, progress)?, tuning })
        })
    }

    pub(crate) fn setup(&self) -> Setup<'_> {
        let Self { input, policies, changes, seed, threads, cancel } = self;
        Setup { spec: input.spec(), policies, changes, seed: *seed, threads: *threads, cancel: Some(cancel) }
    }

    fn quick_run(&self, progress: OnProgress) -> Result<RunResult, Error> {
        let (model, trace) = self.answer(|| self.simulate(&[], Declines::None, progress))?;
        self.measure(model, trace, Slowdowns::Never, progress)
    }

    fn simulate(
        &self,
        more: &[Change],
        declines: Declines,
        progress: OnProgress,
    ) -> Result<(Arc<Model>, Arc<Trace>), Problem> {
        let setup = self.setup();
        progress(Progress::Preparing);
        let model = setup.model_with(more)?;
        let watch = &mut |tasks| progress(Progress::Simulating { tasks });
        let trace = setup.simulate_watched(&model, Options { declines }, watch)?;
        Ok((model.into(), trace.into()))
    }

    /// `own` is the session's own run, if it has been made. `varied` are the changes that a study tried.
    pub(crate) fn origin(&self, own: Option<&Run>, varied: &[Change], progress: OnProgress) -> Result<Origin, Problem> {
        let (spec, predicts) = (self.input.spec(), !self.changes.is_empty());
        let mut origin = Origin { name: self.input.name.clone(), question: spec.question.text.clone(), replay: None };
        if let Some(log) = &spec.log {
            let (model, trace) = match own.filter(|_| !predicts) {
                Some(run) => (run.model.clone(), run.trace.clone()),
                None => Self { changes: Vec::new(), ..self.clone() }.simulate(&[], Declines::None, progress)?,
            };
            let warnings =
                if let Contents::Log(log) = &*self.input.contents { log.warnings.clone() } else { Vec::new() };
            let assumptions = spec.assumptions(&[&self.changes, varied].concat());
            let mut replay = Replay::new(log.recording.clone(), &model, &trace, predicts, assumptions, warnings);
            if replay.fit() != Fit::Close {
                let plain = Setup { changes: &[], ..self.setup() };
                progress(Progress::Ranging);
                let luck = range(&plain, &[], (&model, replay.replayed), replay.replayed)?.map(|range| range.luck);
                if let Some([low, high]) = luck.filter(|[low, high]| (low..=high).contains(&&replay.recorded.busy)) {
                    replay.discrepancies = vec![Discrepancy::Luck { low, high }];
                }
            }
            origin.replay = Some(replay);
        }
        Ok(origin)
    }

    /// A study takes a cancelled simulation for one that cannot run, so whatever it found by then is dropped.
    pub(crate) fn answer<T>(&self, work: impl FnOnce() -> Result<T, Problem>) -> Result<T, Error> {
        let outcome = work();
        if self.cancel.is_cancelled() {
            Err(Error::Cancelled)
        } else {
            outcome.map_err(|problem| self.located(problem))
        }
    }

    /// If the scenario itself is at fault, all of its mistakes with their lines, in the place of the first.
    fn located(&self, problem: Problem) -> Error {
        let Contents::Scenario(scenario) = &*self.input.contents else { return problem.into() };
        let is_at_fault = self.setup().model().is_err_and(|own| problem.cause.ends_with(&own.cause));
        let mistakes = is_at_fault.then(|| scenario.checked(self.seed, &self.changes, self.policies.infos()).err());
        mistakes.flatten().unwrap_or_else(|| problem.into()).into()
    }
}
