//! Holds a search's choice for a log to the high end of its range.
//!
//! The search ranks by the middle, since a range costs about ten runs. Only its finalists come here.

use std::collections::BTreeMap;

use stagesim_model::{Change, Key, Measure, Metric, Problem, RunTimes};

use super::resources::is_estimated;
use super::search::Search;
use super::space::{Position, moved};
use super::trial::{Aim, TOLERANCE, Trial};
use crate::Setup;
use crate::edge::Edge;
use crate::outlook::{Outlook, Sensitivity, replayed};
use crate::settings::spelled;
use crate::words::{pair, percent};
use crate::workers::Workers;

/// What memory or partitions must gain unless the user asked about them. Less may be an effect that is not modelled.
const LEAST_ESTIMATED_GAIN: f64 = 0.03;
/// Sizes above the smallest safe one that get a try.
const NEAR_SIZES: usize = 3;

/// Why settings that look good by the middle of their range are not to be trusted.
#[derive(Clone)]
pub(super) struct Objection {
    pub(super) reason: String,
    /// How far the high end is past a bound, as a fraction of it.
    excess: f64,
}

/// For a scenario, it objects to nothing and runs nothing.
pub(super) struct Caution<'a> {
    setup: &'a Setup<'a>,
    aim: &'a Aim,
    current: &'a Trial<'a>,
    /// The gain that a change must be sure of.
    least: f64,
    /// `None` for a scenario.
    replayed: Option<RunTimes>,
    /// By their changes, spelled out.
    outlooks: BTreeMap<Vec<String>, Option<Outlook>>,
    sensitivities: BTreeMap<Vec<String>, Sensitivity<'a>>,
    /// The first choice that was given up, and why.
    pub(super) passed_over: Option<(Vec<Change>, String)>,
    /// The candidates that met an objection, each with its strain if that was about a bound.
    objected: BTreeMap<Vec<String>, Option<f64>>,
}

fn key(trial: &Trial) -> Vec<String> {
    trial.changes.iter().map(spelled).collect()
}

impl<'a> Caution<'a> {
    pub(super) fn new(setup: &'a Setup<'a>, current: &'a Trial<'a>, least: f64) -> Result<Self, Problem> {
        let replayed = setup.spec.log.as_ref().map(|_| replayed(setup)).transpose()?;
        let (outlooks, sensitivities, objected) = Default::default();
        let aim = current.aim;
        Ok(Self { setup, aim, current, least, replayed, outlooks, sensitivities, passed_over: None, objected })
    }

    fn settings(&self, trial: &Trial) -> Vec<Change> {
        self.setup.spec.for_spark(&[self.setup.changes, &trial.changes].concat())
    }

    /// With the aim's time and every time that has a bound.
    pub(super) fn outlook(&mut self, trial: &Trial) -> Result<Option<Outlook>, Problem> {
        let Some(replayed) = self.replayed else { return Ok(None) };
        if !self.outlooks.contains_key(&key(trial)) {
            let is_asked = |measure: &&Measure| {
                *measure == self.aim.time() || self.aim.constraints.iter().any(|bound| bound.measure() == **measure)
            };
            let measures = Vec::from_iter(self.aim.measures.iter().filter(is_asked).cloned());
            let outlook = Outlook::new(&Setup { changes: &self.settings(trial), ..*self.setup }, &measures, replayed)?;
            self.outlooks.insert(key(trial), outlook);
        }
        Ok(self.outlooks[&key(trial)].clone())
    }

    /// Lends out both trials' sensitivities, and keeps what they have run.
    fn weigh<T>(
        &mut self,
        trials: [&Trial; 2],
        ask: impl FnOnce(&mut Sensitivity<'a>, &mut Sensitivity<'a>) -> T,
    ) -> T {
        let [mut one, mut other] = trials.map(|trial| {
            let known = self.sensitivities.remove(&key(trial));
            known.unwrap_or_else(|| Sensitivity::new(self.setup, self.settings(trial), self.aim.measures.clone()))
        });
        let answer = ask(&mut one, &mut other);
        self.sensitivities.extend([(key(trials[1]), other), (key(trials[0]), one)]);
        answer
    }

    /// The fraction by which `trial` serves the objective better than `other`, wherever the estimates lie.
    fn sure_gain(&mut self, trial: &Trial, other: &Trial, workers: &Workers) -> f64 {
        let objective = self.aim.objective();
        let [Some(own), Some(theirs)] = [trial, other].map(|trial| trial.sample(&objective).mean()) else {
            return 1.0;
        };
        self.weigh([trial, other], |one, other| one.sure_gain(other, &objective, [own, theirs], workers))
    }

    /// Whether there was an objection to it, or to a candidate that has more room and still less than `chosen`.
    pub(super) fn is_known_to_be_risky(&self, trial: &Trial, chosen: &Trial) -> bool {
        let [own, safe] = [trial, chosen].map(|trial| trial.strain(self.current));
        let is_roomier = |strain: &f64| safe < *strain && *strain <= own;
        self.objected.contains_key(&key(trial)) || self.objected.values().flatten().any(is_roomier)
    }

    pub(super) fn objection(&mut self, trial: &Trial, workers: &Workers) -> Result<Option<Objection>, Problem> {
        let objection = self.find_objection(trial, workers)?;
        if let Some(Objection { excess, .. }) = objection {
            self.objected.insert(key(trial), (excess > 0.0).then(|| trial.strain(self.current)));
        }
        Ok(objection)
    }

    fn find_objection(&mut self, trial: &Trial, workers: &Workers) -> Result<Option<Objection>, Problem> {
        let (current, makespan) = (self.current, Measure::overall(Metric::Makespan));
        if self.replayed.is_none() {
            return Ok(None);
        }
        if trial.memory < current.memory {
            let effect = self.weigh([trial, current], |one, _| one.cache_effect(&makespan, workers)) - 1.0;
            if effect > TOLERANCE {
                let reason =
                    format!("the cache may stop fitting, which would make the jobs take {} longer", percent(effect));
                return Ok(Some(Objection { reason, excess: 0.0 }));
            }
        }
        if self.aim.goal.is_none() && !trial.changes.is_empty() {
            let [_, high] = self.weigh([trial, current], |one, other| one.against(other, &makespan, workers));
            let longer = (1.0 + TOLERANCE + trial.strain(current)) * high - 1.0;
            let reason = format!("the jobs may take over {} longer if the log's estimates are off", percent(TOLERANCE));
            return Ok((longer > TOLERANCE).then_some(Objection { reason, excess: longer - TOLERANCE }));
        }
        for constraint in self.aim.constraints.iter().filter(|constraint| constraint.metric.is_duration()) {
            let (measure, bound) = (constraint.measure(), constraint.bound);
            let times = self.outlook(trial)?.into_iter().flat_map(|outlook| outlook.times);
            let mut ends =
                times.filter(|time| time.measure == measure).flat_map(|time| time.ends.map(|end| end as f64));
            if let Some(end) = ends.rfind(|end| !bound.holds(*end)) {
                let (value, wanted) = (pair(measure.metric, end, bound.limit()).0, bound.show(measure.metric));
                let reason = format!("the range of {measure} reaches {value}, and it should be {wanted}");
                return Ok(Some(Objection { reason, excess: (end - bound.limit()).abs() / bound.limit().max(1.0) }));
            }
        }
        Ok(None)
    }

    /// Whether it meets the constraints on the search's seeds and over its range.
    pub(super) fn is_safe(&mut self, trial: &Trial, workers: &Workers) -> Result<bool, Problem> {
        Ok(trial.score(self.current).is_feasible() && self.objection(trial, workers)?.is_none())
    }

    /// `best` less what it cannot be sure of, or else the best settings near it that are safe, or else the closest.
    pub(super) fn settle(&mut self, search: &mut Search<'a, '_>, best: Trial<'a>) -> Result<Trial<'a>, Problem> {
        let (current, space) = (self.current, search.space);
        if self.replayed.is_none() || !best.score(current).is_feasible() {
            return Ok(best);
        }
        let may_stay = self.is_safe(current, &search.lab.workers)?;
        if may_stay && best.changes.is_empty() {
            return Ok(best);
        }
        let position = search.position_of(&best.changes);
        let (chosen, position) = (position.clone(), self.without_doubtful_gains(search, position));
        let first = search.trial(&position).clone().unwrap_or(best);

        let mut finalists = vec![first.clone()];
        if let Some(objection) = self.objection(&first, &search.lab.workers)? {
            self.pass_over(&first, objection.reason);
            // Another candidate's range is about as wide, so it needs that much more room.
            let enough = first.strain(current) - objection.excess;
            let feasible = Vec::from_iter(search.estimates().filter(|trial| trial.score(current).is_feasible()));
            let roomy = feasible.iter().filter(|trial| objection.excess > 0.0 && trial.strain(current) <= enough);
            let roomy = roomy.min_by(|a, b| a.score(current).order(&b.score(current)));
            let roomiest = feasible.iter().min_by(|a, b| a.strain(current).total_cmp(&b.strain(current)));
            finalists.extend(self.enlarged(search, &position, enough, may_stay)?);
            finalists
                .extend(roomy.into_iter().chain(roomiest.filter(|_| !may_stay)).flat_map(|it| search.completed(it)));
        }
        if position != chosen {
            // More memory and more partitions cure the same spill, so each may be put back for the other's sake.
            let estimated = || (0..space.axes.len()).filter(|index| is_estimated(&space.axes[*index].key));
            let bare = estimated().fold(chosen.clone(), |at, index| moved(&at, index, space.axes[index].start));
            for index in estimated() {
                let alone = search.best_along(bare.clone(), index);
                let alone = self.without_doubtful_gains(search, alone);
                finalists.extend(search.trial(&alone).clone());
            }
            if let Ok(trial) = search.trial(&chosen) {
                self.pass_over(
                    trial,
                    "what it gains by memory or partitions is within the doubt of the log's estimates".into(),
                );
            }
        }
        // What only schedules rests on the fewest estimates.
        let is_resource = |key: &str| is_estimated(key) || ["cores", space.size.group()].contains(&key);
        let axes = space.axes.iter().zip(&position);
        let plain = axes.map(|(axis, at)| if is_resource(&axis.key) { axis.start } else { *at }).collect();
        finalists.extend(search.trial(&plain).clone());

        finalists.sort_by(|a, b| a.score(current).order(&b.score(current)));
        let workers = &search.lab.workers;
        for trial in finalists.iter().filter(|trial| !may_stay || trial.score(current) < current.score(current)) {
            if self.is_safe(trial, workers)? {
                if !may_stay || self.sure_gain(trial, current, workers) > self.least {
                    return Ok(trial.clone());
                }
                if trial.gain_over(current).0 > self.least {
                    self.pass_over(trial, "its gain is within the doubt of the log's estimates".into());
                }
            }
        }
        finalists.retain(|trial| trial.score(current).is_feasible() && !may_stay);
        let closest = finalists.into_iter().min_by(|a, b| a.strain(current).total_cmp(&b.strain(current)));
        Ok(closest.unwrap_or_else(|| current.clone()))
    }

    fn pass_over(&mut self, trial: &Trial, reason: String) {
        self.passed_over.get_or_insert_with(|| (trial.changes.clone(), reason));
    }

    /// Puts back memory and partitions whose gain is within the doubt, and takes the least memory that is as good.
    fn without_doubtful_gains(&mut self, search: &mut Search<'a, '_>, mut position: Position) -> Position {
        let least = if search.space.is_given { self.least } else { LEAST_ESTIMATED_GAIN };
        for (index, axis) in search.space.axes.iter().enumerate().filter(|(_, axis)| is_estimated(&axis.key)) {
            let (at, Ok(best)) = (position[index], search.trial(&position).clone()) else { break };
            let has_steps = axis.key == Key::ExecutorMemory.name() && !search.space.is_given;
            let plainer = if has_steps { axis.start..at } else { axis.start..axis.start + 1 };
            for other in plainer.filter(|other| *other != at).map(|other| moved(&position, index, other)) {
                let Ok(trial) = search.trial(&other).clone() else { continue };
                let is_feasible = trial.score(self.current).is_feasible();
                if is_feasible && self.sure_gain(&best, &trial, &search.lab.workers) <= least {
                    position = other;
                    break;
                }
            }
        }
        position
    }

    /// The same settings on about the smallest larger cluster that is safe, and on the best size just above that. Each
    /// try costs a range, so the first is at the size whose strain is `enough`.
    fn enlarged(
        &mut self,
        search: &mut Search<'a, '_>,
        position: &Position,
        enough: f64,
        may_stay: bool,
    ) -> Result<Vec<Trial<'a>>, Problem> {
        let (space, size) = (search.space, search.space.size);
        let Some(index) = space.axis(size.group()) else { return Ok(Vec::new()) };
        let (axis, next) = (&space.axes[index], position[index] + 1);
        let end = if may_stay && next <= axis.start { axis.start + 1 } else { axis.choices.len() };
        let guess = search.roomier(position, enough).unwrap_or(end).min(end);
        let mut fault = Ok(());
        let step = (guess.saturating_sub(next) / 4).max(guess / 16).max(1);
        let found = Edge { places: next..end, guess, step, slack: guess / 16 }.find(|at| {
            let trial = search.trial(&moved(position, index, at)).clone();
            let is_safe = trial.map_or(Ok(false), |trial| self.is_safe(&trial, &search.lab.workers));
            is_safe.map_err(|problem| fault = Err(problem)).unwrap_or(true)
        });
        fault?;
        let Some(found) = found else { return Ok(Vec::new()) };
        // Tasks run in waves, so one more executor can save a wave and cost less.
        let end = if self.aim.goal.is_some() { axis.choices.len() } else { end };
        let near = Vec::from_iter((found..end).take(1 + NEAR_SIZES).map(|at| moved(position, index, at)));
        let mut sizes = vec![near[0].clone(), search.best_of(near)];
        sizes.dedup();
        Ok(sizes.iter().flat_map(|size| search.trial(size).clone()).collect())
    }
}
