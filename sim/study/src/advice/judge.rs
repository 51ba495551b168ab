//! Puts a suspicion's remedies to the test of a simulation.

use std::sync::OnceLock;

use stagesim_model::{JobIndex, Measure, Metric, Model, Ms, OfferOrder};

use super::{Advice, Case, Remedy, Suspicion, WORTHWHILE};
use crate::metrics::peak;
use crate::words::{about, list, pair, sentence};
use crate::{Metrics, Slowdowns, settings};

/// A change to the program or the hosts is more trouble than one to a setting.
const WORTH_AN_EDIT: f64 = 0.05;
/// What twice the memory or executors must gain over a smaller step of the same kind.
const WORTH_DOUBLING: f64 = 0.15;
/// The least loss elsewhere that a piece of advice owns up to.
const SIDE_EFFECT: f64 = 0.05;
/// Further orders of offers that a small gain must hold on, lest it be the luck of one.
const OTHER_ORDERS: u32 = 2;
const SMALL_GAIN: f64 = 0.2;
/// With so many tasks, much of that luck evens out, and one further order will do.
const LARGE_RUN: usize = 10_000;

/// Runs of the present settings, by whether the cluster is made anew and then by order of offers.
pub(super) type Controls = [[OnceLock<Option<Metrics>>; 1 + OTHER_ORDERS as usize]; 2];

/// A time that advice is judged by.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Yardstick {
    Job(JobIndex),
    Query(usize),
    Run(Metric),
}

impl Yardstick {
    /// `None` if its jobs all failed: the time that they took to fail is nothing to improve.
    pub(super) fn read(self, metrics: &Metrics) -> Option<f64> {
        match self {
            Self::Job(spec) => {
                metrics.jobs.iter().find(|job| job.spec == spec && !job.failed).map(|job| job.duration() as f64)
            }
            Self::Query(at) => Some(&metrics.queries[at]).filter(|it| !it.failed).map(|it| it.duration() as f64),
            Self::Run(metric) => metrics.overall.value(metric).filter(|_| metrics.jobs.iter().any(|job| !job.failed)),
        }
    }

    pub(super) fn column(self) -> &'static str {
        match self {
            Self::Job(_) => "job_ms",
            Self::Query(_) => "query_ms",
            Self::Run(metric) => metric.column(),
        }
    }

    /// "this job takes 12 s instead of 19 s", or for a log "this job takes about 12 s, likely 10 s to 14 s, instead of 19 s".
    pub(super) fn tell(self, before: f64, after: f64, likely: Option<[Ms; 2]>) -> String {
        let ranged = likely.map(|range| about(after.round() as Ms, "", range));
        let (before, after) = pair(Metric::Makespan, before, after);
        let subject = match self {
            Self::Job(_) => "this job takes",
            Self::Query(_) => "this query takes",
            Self::Run(Metric::Makespan) => "the run takes",
            Self::Run(_) => "the average job takes",
        };
        if let Some(ranged) = ranged {
            format!("{subject} {ranged}, instead of {before}")
        } else if before == after {
            format!("{subject} {after}, as it does now")
        } else {
            format!("{subject} {after} instead of {before}")
        }
    }
}

pub(super) fn failures(metrics: &Metrics) -> f64 {
    metrics.overall.value(Metric::FailedJobs).unwrap_or(0.0)
}

impl Case<'_> {
    /// The first is the one that matters most.
    pub(super) fn yardsticks(&self) -> Vec<Yardstick> {
        let (makespan, mean) = (Yardstick::Run(Metric::Makespan), Yardstick::Run(Metric::MeanJob));
        match self.job {
            Some(job) => vec![self.query.map_or(Yardstick::Job(self.trace.jobs[job].spec), Yardstick::Query)],
            None if self.trace.jobs.len() == 1 => vec![makespan],
            None if self.metrics.paced_by_arrivals(self.model) => vec![mean, makespan],
            None => vec![makespan, mean],
        }
    }

    /// `None` if the remedy cannot run. `order` picks another order of offers, with the same draws otherwise.
    pub(super) fn try_out(&self, remedy: &Remedy, order: u32) -> Option<Metrics> {
        let mut model = self.setup.advised(&self.base, &remedy.changes).ok()?;
        self.setup.check_obeyed(self.model, &model).ok()?;
        remedy.edit.iter().for_each(|edit| edit(&mut model));
        self.measure(model, order)
    }

    /// The present settings, on a cluster made anew if the remedy makes it anew: it has to beat that too.
    pub(super) fn control(&self, remedy: &Remedy, order: u32) -> Option<&Metrics> {
        let is_other =
            |model: Model| model.cluster != self.model.cluster || model.is_dynamic() != self.model.is_dynamic();
        let is_remade =
            self.setup.spec.log.is_some() && self.setup.advised(&self.base, &remedy.changes).is_ok_and(is_other);
        let remade =
            is_remade.then(|| settings::remade(self.setup, self.model, peak(self.trace, |_| 1) as u32)).flatten();
        if remade.is_none() && order == 0 {
            return Some(&self.metrics);
        }
        let known = &self.controls[usize::from(remade.is_some())][order as usize];
        known
            .get_or_init(|| self.measure(self.setup.vary(&self.base, &remade.unwrap_or_default()).ok()?, order))
            .as_ref()
    }

    /// What a remedy's result is told against, and the words that say so. No setting is credited with a cluster's luck.
    pub(super) fn baseline(&self, remedy: &Remedy) -> (&Metrics, &'static str) {
        let time = |metrics: &Metrics| self.yardsticks()[0].read(metrics).unwrap_or(0.0);
        let control = self.model.recording.as_ref().and_then(|_| self.control(remedy, 0));
        match control.filter(|control| time(control) < time(&self.metrics) * (1.0 - WORTHWHILE)) {
            Some(control) => {
                (control, " (both figures assume that executors start on time and stay, which the log's did not)")
            }
            None => (&self.metrics, ""),
        }
    }

    fn measure(&self, mut model: Model, order: u32) -> Option<Metrics> {
        model.seed = model.seed.wrapping_add(order.into());
        Some(Metrics::new(&model, &self.setup.simulate(&model).ok()?, self.setup.policies, Slowdowns::Never))
    }

    pub(super) fn judge(&self, suspicion: &Suspicion) -> Option<Advice> {
        let trials = suspicion.remedies.iter().filter_map(|remedy| Some((remedy, self.try_out(remedy, 0)?)));
        let trials: Vec<_> = trials.filter(|(_, metrics)| failures(metrics) <= failures(&self.metrics)).collect();
        if let Some((remedy, metrics)) = trials.iter().find(|(_, metrics)| failures(metrics) < failures(&self.metrics))
        {
            let (before, after) = (failures(&self.metrics), failures(metrics));
            let outcome = format!("failed jobs go from {before} to {after}");
            return Some(self.advice(suspicion, remedy, &outcome, Metric::FailedJobs.column(), before, after));
        }
        let told = |stick: Yardstick, (remedy, metrics): &(&Remedy, Metrics)| {
            let (baseline, premise) = self.baseline(remedy);
            let (before, after) = (stick.read(baseline)?, stick.read(metrics)?);
            let likely = self.likely(stick, remedy, after);
            let is_in_doubt = likely.is_some_and(|[_, high]| high as f64 >= before);
            let outcome = stick.tell(before, after, likely) + premise + &self.side_effects(stick, baseline, metrics);
            let advice = Advice { likely, ..self.advice(suspicion, remedy, &outcome, stick.column(), before, after) };
            (suspicion.is_slip || !is_in_doubt).then_some(advice)
        };
        let gainful = self.yardsticks().into_iter().find_map(|stick| {
            let before = stick.read(&self.metrics)?;
            let gain = |metrics| stick.read(metrics).map_or(0.0, |after| 1.0 - after / before);
            // A later remedy is a bolder one, and has to do clearly better.
            let best = trials.iter().reduce(|best, next| {
                let margin = if next.0.costs_more() { WORTH_DOUBLING * (1.0 - gain(&best.1)) } else { WORTHWHILE };
                if gain(&next.1) > gain(&best.1) + margin { next } else { best }
            })?;
            let least = if best.0.edit.is_some() { WORTH_AN_EDIT } else { WORTHWHILE };
            let holds = gain(&best.1) >= least && self.holds_against_control(stick, best.0, gain(&best.1));
            holds.then(|| told(stick, best)).flatten()
        });
        gainful.or_else(|| told(self.yardsticks()[0], trials.first().filter(|_| suspicion.is_slip)?))
    }

    /// The finding alone.
    pub(super) fn uncured(&self, suspicion: &Suspicion) -> Option<Advice> {
        let stick = self.yardsticks()[0];
        let time = stick.read(&self.metrics)?;
        let advice = self.advice(suspicion, &Remedy::settings(Vec::new()), "", stick.column(), time, time);
        Some(Advice { remedy: "No change that was simulated is sure to shorten this run.".into(), ..advice })
    }

    fn holds_against_control(&self, stick: Yardstick, remedy: &Remedy, gain: f64) -> bool {
        let gains = |order| {
            Some(
                stick.read(&self.try_out(remedy, order)?)?
                    <= stick.read(self.control(remedy, order)?)? * (1.0 - WORTHWHILE / 2.0),
            )
        };
        let may_be_luck = gain < SMALL_GAIN && self.model.offer_order == OfferOrder::Shuffled;
        let first = u32::from(self.model.recording.is_none() || remedy.changes.is_empty());
        let others = if self.trace.tasks.len() < LARGE_RUN { OTHER_ORDERS } else { 1 };
        (first..=if may_be_luck { others } else { 0 }).all(|order| gains(order) == Some(true))
    }

    /// ". But that raises pool etl's mean job time from 80 s to 95 s".
    fn side_effects(&self, told: Yardstick, before: &Metrics, after: &Metrics) -> String {
        let pools = self.metrics.pools.keys().filter(|_| self.metrics.pools.len() > 1);
        let pools =
            pools.map(|pool| Measure { metric: Metric::MeanJob, scope: stagesim_model::Scope::Pool(pool.clone()) });
        let overall = [Metric::Makespan, Metric::MeanJob].into_iter().filter(|metric| told != Yardstick::Run(*metric));
        let rise = |measure: Measure| {
            let (before, after) = (before.value(self.model, &measure)?, after.value(self.model, &measure)?);
            (after > before * (1.0 + SIDE_EFFECT)).then_some((measure, before, after))
        };
        let time = overall
            .map(Measure::overall)
            .chain(pools)
            .filter_map(rise)
            .max_by(|a, b| (a.2 / a.1).total_cmp(&(b.2 / b.1)));
        // On the same cluster, core-hours only repeat the makespan.
        let cost =
            rise(Measure::overall(Metric::AppCoreHours)).filter(|_| rise(Measure::overall(Metric::Makespan)).is_none());
        let rises = list(time.into_iter().chain(cost).map(|(measure, before, after)| {
            let (before, after) = pair(measure.metric, before, after);
            format!("{measure} from {before} to {after}")
        }));
        if rises.is_empty() { rises } else { format!(". But that raises {rises}") }
    }

    pub(super) fn advice(
        &self,
        suspicion: &Suspicion,
        remedy: &Remedy,
        outcome: &str,
        measure: &str,
        before: f64,
        after: f64,
    ) -> Advice {
        let words =
            remedy.words.clone().unwrap_or_else(|| settings::in_spark_terms(self.setup, self.model, &remedy.changes));
        Advice {
            topic: suspicion.topic,
            finding: sentence(&suspicion.finding),
            remedy: format!("With {words} {outcome}."),
            changes: remedy.changes.clone(),
            measure: measure.into(),
            before,
            after,
            likely: None,
        }
    }
}
