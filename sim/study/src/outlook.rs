//! What a study of a log may promise: the range of a finalist's times, and how much of its lead is sure.

use stagesim_engine::Catalogue;
use stagesim_model::{Change, Measure, Metric, Model, Ms, Problem, RunTimes};
use stagesim_spec::{Doubt, Lean, resolve_leaning};

use crate::workers::Workers;
use crate::{Metrics, Range, Setup, Slowdowns, range, run_times};

/// The range that `run` gives for some settings, and what follows from it for other times.
#[derive(Clone, Debug, PartialEq)]
pub struct Outlook {
    pub range: Range,
    pub times: Vec<LikelyTime>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct LikelyTime {
    pub measure: Measure,
    pub middle: Ms,
    pub ends: [Ms; 2],
}

/// The times of the plain replay.
pub(crate) fn replayed(setup: &Setup) -> Result<RunTimes, Problem> {
    let model = Setup { changes: &[], ..*setup }.model()?;
    Ok(run_times(&model, &setup.simulate(&model)?))
}

impl Outlook {
    /// Of the setup's run, for those of the `measures` that are times. `None` for a scenario.
    pub(crate) fn new(setup: &Setup, measures: &[Measure], replayed: RunTimes) -> Result<Option<Self>, Problem> {
        let model = setup.model()?;
        let trace = setup.simulate(&model)?;
        let (run, metrics) =
            (run_times(&model, &trace), Metrics::new(&model, &trace, setup.policies, Slowdowns::Never));
        let Some(range) = range(setup, &[], (&model, run), replayed)? else { return Ok(None) };
        let times = measures.iter().filter(|measure| measure.metric.is_duration()).filter_map(|measure| {
            let middle = metrics.value(&model, measure)?;
            let is_whole = [Metric::Makespan, Metric::AppTime].map(Measure::overall).contains(measure);
            // The driver's time is as recorded, and a job's time is all busy.
            let end = |busy: Ms| match is_whole {
                true => middle + busy as f64 - run.busy as f64,
                false => middle * busy as f64 / run.busy.max(1) as f64,
            };
            let ends = range.busy.map(|busy| end(busy).round() as Ms);
            Some(LikelyTime { measure: measure.clone(), middle: middle.round() as Ms, ends })
        });
        Ok(Some(Self { times: times.collect(), range }))
    }
}

/// How one measure of some settings moves when each of the log's estimates is taken to an end.
pub(crate) struct Sensitivity<'a> {
    setup: Setup<'a>,
    settings: Vec<Change>,
    measures: Vec<Measure>,
    /// With no lean, on the setup's seed. `None` until it is needed.
    plain: Option<(Model, Vec<Option<f64>>)>,
    /// For each measure, the logarithm of the factor by which the lean moves it.
    shifts: Vec<(Lean, Vec<f64>)>,
}

impl<'a> Sensitivity<'a> {
    /// `settings` stand in for the setup's changes. Nothing runs until it is asked for.
    pub(crate) fn new(setup: &Setup<'a>, settings: Vec<Change>, measures: Vec<Measure>) -> Self {
        Self { setup: *setup, settings, measures, plain: None, shifts: Vec::new() }
    }

    /// How far below and above the simulated one the ratio of its measure to `other`'s may lie, as factors.
    /// Both lean together, so an estimate that moves them alike leaves no doubt.
    pub(crate) fn against(&mut self, other: &mut Self, measure: &Measure, workers: &Workers) -> [f64; 2] {
        let mut leans = self.setup.spec.leans(&self.settings);
        let more = Vec::from_iter(self.setup.spec.leans(&other.settings).into_iter().filter(|it| !leans.contains(it)));
        leans.extend(more);
        let (own, theirs) = (self.shifts(&leans, measure, workers), other.shifts(&leans, measure, workers));
        let mut squares = [0.0; 2];
        for (lean, shift) in leans.iter().zip(own.iter().zip(theirs).map(|(own, theirs)| own - theirs)) {
            for (square, is_this_way) in squares.iter_mut().zip([shift < 0.0, shift > 0.0]) {
                *square += if is_this_way || lean.doubt.is_even() { shift * shift } else { 0.0 };
            }
        }
        [libm::exp(-f64::sqrt(squares[0])), libm::exp(f64::sqrt(squares[1]))]
    }

    /// The fraction by which it still beats `other` at the worse end of the doubt. `means` are its own and the other's.
    pub(crate) fn sure_gain(&mut self, other: &mut Self, measure: &Measure, means: [f64; 2], workers: &Workers) -> f64 {
        let [low, high] = self.against(other, measure, workers).map(|factor| means[0] * factor);
        (if measure.metric.more_is_better() { low - means[1] } else { means[1] - high }) / means[1].max(f64::EPSILON)
    }

    /// The measure if the cache is as large as it may be, over the same if it is as small.
    pub(crate) fn cache_effect(&mut self, measure: &Measure, workers: &Workers) -> f64 {
        let mut leans = self.setup.spec.leans(&self.settings);
        leans.retain(|lean| lean.doubt == Doubt::CacheSize);
        let shifts = leans.iter().zip(self.shifts(&leans, measure, workers));
        libm::exp(shifts.map(|(lean, shift)| if lean.upwards { shift } else { -shift }).sum())
    }

    fn shifts(&mut self, leans: &[Lean], measure: &Measure, workers: &Workers) -> Vec<f64> {
        let is_new = |lean: &Lean| self.shifts.iter().all(|(known, _)| known != lean);
        let new = Vec::from_iter(leans.iter().copied().filter(is_new));
        if self.plain.is_none() && !new.is_empty() {
            self.plain = self.model(None).and_then(|model| self.values(&model).map(|values| (model, values)));
        }
        let found = workers.map(&new, |lean| self.run(*lean).unwrap_or_else(|| vec![0.0; self.measures.len()]));
        self.shifts.extend(new.into_iter().zip(found));
        let at = self.measures.iter().position(|known| known == measure).expect("it is measured");
        let shift = |lean: &Lean| self.shifts.iter().find(|(known, _)| known == lean).map(|(_, shifts)| shifts[at]);
        leans.iter().filter_map(shift).collect()
    }

    /// `None` if the lean changes nothing, or leaves a run that cannot finish.
    fn run(&self, lean: Lean) -> Option<Vec<f64>> {
        let (plain, before) = self.plain.as_ref()?;
        let after = self.values(&self.model(Some(lean)).filter(|model| model != plain)?)?;
        // Other logs of the program settle an estimate, but only one right beside a cliff tells of that.
        let left = self.setup.spec.correction(plain, &self.settings).map(|correction| correction.left);
        let left = left.filter(|_| lean.doubt != Doubt::CacheSize).unwrap_or(1.0);
        let shift = |(before, after): (&Option<f64>, Option<f64>)| {
            let both = before.zip(after).filter(|(before, after)| *before > 0.0 && *after > 0.0);
            both.map_or(0.0, |(before, after)| left * libm::log(after / before))
        };
        Some(before.iter().zip(after).map(shift).collect())
    }

    fn model(&self, lean: Option<Lean>) -> Option<Model> {
        let Setup { spec, seed, policies, .. } = self.setup;
        resolve_leaning(spec, &self.settings, seed, policies.infos(), lean).ok()
    }

    fn values(&self, model: &Model) -> Option<Vec<Option<f64>>> {
        let slowdowns = Slowdowns::for_metrics(self.measures.iter().map(|measure| measure.metric));
        let metrics = Metrics::new(model, &self.setup.simulate(model).ok()?, self.setup.policies, slowdowns);
        Some(self.measures.iter().map(|measure| metrics.value(model, measure)).collect())
    }
}
