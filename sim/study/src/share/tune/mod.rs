//! The fewest hosts, or the queue shares, with which every application ends and every deadline and bound holds.

mod hosts;
mod shares;

use stagesim_model::{Bound, Problem};
use stagesim_spec::shared::{SharedBound, SharedChange, SharedSpec};

use super::{Course, Forecast, Forecaster, OnSharedProgress, SharedProgress, Standing};
use crate::Cancel;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SharedGoal {
    #[default]
    Hosts,
    Queues,
}

impl SharedGoal {
    pub fn parse(text: &str) -> Result<Self, Problem> {
        let goals = [Self::Hosts, Self::Queues];
        let found = goals.into_iter().find(|goal| goal.name().eq_ignore_ascii_case(text.trim()));
        found.ok_or_else(|| Problem::unknown("goal for a shared cluster", text, goals.map(Self::name)))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Hosts => "hosts",
            Self::Queues => "queues",
        }
    }
}

#[derive(Clone, Debug)]
pub struct SharedTuning {
    pub goal: SharedGoal,
    pub bounds: Vec<SharedBound>,
    /// Whether everything holds under `changes`. If not, they came closest.
    pub holds: bool,
    /// Empty if the present settings are the answer.
    pub changes: Vec<SharedChange>,
    pub present: Forecast,
    pub chosen: Forecast,
    /// With one host fewer than chosen.
    pub one_fewer: Option<Forecast>,
    /// A change outside the goal with which everything does hold.
    pub way_out: Vec<SharedChange>,
    /// The search used so many seeds, and the check of its answer as many others.
    pub seeds: u32,
    /// In the order of the search.
    pub trials: Vec<Trial>,
    /// Whether it was hurried before it had tried all that it meant to.
    pub cut_short: bool,
}

#[derive(Clone, Debug)]
pub struct Trial {
    pub changes: Vec<SharedChange>,
    pub hosts: u32,
    /// The least time to spare in the central run.
    pub slack: Option<f64>,
    pub finish: f64,
    /// The central run's value of each bound's measure.
    pub values: Vec<f64>,
    pub host_hours: f64,
    pub cost: Option<f64>,
    pub holds: bool,
}

/// The deadline or bound that is closest to breaking, or furthest past it.
#[derive(Clone, Copy, Debug)]
struct Tightest {
    /// What is to spare at the worse end of the range, as a part of what is allowed.
    margin: f64,
    /// The one that decides it.
    application: usize,
    /// Whether this one and all others hold.
    holds: bool,
}

struct Search<'a, 'p> {
    forecaster: &'a Forecaster<'a>,
    bounds: &'a [SharedBound],
    seeds: u32,
    trials: Vec<Trial>,
    runs: u64,
    hurry: &'a Cancel,
    cut_short: bool,
    progress: OnSharedProgress<'p>,
}

/// What a search ends with.
#[derive(Default)]
struct Found {
    changes: Vec<SharedChange>,
    holds: bool,
    way_out: Vec<SharedChange>,
}

impl Forecaster<'_> {
    pub fn tune(
        &self,
        goal: SharedGoal,
        bounds: &[SharedBound],
        seeds: u32,
        hurry: &Cancel,
        progress: OnSharedProgress,
    ) -> Result<SharedTuning, Problem> {
        if bounds.is_empty() && self.spec.applications.iter().all(|application| application.deadline.is_none()) {
            let fix = "give a --deadline, such as 06:00 or 2h, or a bound such as --require 'max_wait<5min'";
            return Err(Problem::new("there is no deadline or bound to meet", fix));
        }
        let mut search =
            Search { forecaster: self, bounds, seeds, trials: Vec::new(), runs: 0, hurry, cut_short: false, progress };
        let Found { changes, holds, way_out } = match goal {
            SharedGoal::Hosts => hosts::fewest(&mut search)?,
            SharedGoal::Queues => shares::balanced(&mut search)?,
        };
        let cut_short = search.cut_short;
        let mut forecast = |changes: &[SharedChange]| search.forecast(self.spec.changed(changes)?, 2 * seeds);
        let (present, chosen) = (forecast(&[])?, forecast(&changes)?);
        let fewer = Some(chosen.spec.host_count())
            .filter(|count| holds && goal == SharedGoal::Hosts && *count > 1 && !cut_short);
        let one_fewer = fewer.map(|count| forecast(&[SharedChange::Hosts(count - 1)])).transpose()?;
        let (bounds, trials) = (bounds.into(), search.trials);
        Ok(SharedTuning { goal, bounds, holds, changes, present, chosen, one_fewer, way_out, seeds, trials, cut_short })
    }
}

impl Search<'_, '_> {
    fn spec(&self) -> &SharedSpec {
        self.forecaster.spec
    }

    /// Ask only when there is another candidate to try, since a refusal marks the search as cut short.
    fn may_go_on(&mut self) -> bool {
        self.cut_short |= self.hurry.is_cancelled();
        !self.cut_short
    }

    fn forecast(&mut self, spec: SharedSpec, seeds: u32) -> Result<Forecast, Problem> {
        let run = self.forecaster.quick_run(&spec)?;
        self.around(spec, &run, seeds)
    }

    fn around(&mut self, spec: SharedSpec, run: &super::SharedRun, seeds: u32) -> Result<Forecast, Problem> {
        let forecaster = self.forecaster;
        self.count_run();
        forecaster.forecast(spec, run, seeds, &mut |_| self.count_run())
    }

    fn count_run(&mut self) {
        self.runs += 1;
        (self.progress)(SharedProgress::Runs { done: self.runs, total: None });
    }

    /// With `stops_early`, a central run that breaks something is not run in its other ways.
    fn try_out(&mut self, changes: &[SharedChange], stops_early: bool) -> Result<(Forecast, Tightest), Problem> {
        let spec = self.spec().changed(changes)?;
        let run = self.forecaster.quick_run(&spec)?;
        let mut forecast = Forecaster::bare(spec, &run);
        if stops_early && !self.tightest(&forecast)?.holds {
            self.count_run();
        } else {
            forecast = self.around(forecast.spec, &run, self.seeds)?;
        }
        let (tightest, central) = (self.tightest(&forecast)?, &forecast.central);
        self.trials.retain(|trial| trial.changes != changes);
        self.trials.push(Trial {
            changes: changes.into(),
            hosts: forecast.spec.host_count(),
            slack: central.applications.iter().filter_map(|course| course.slack).reduce(f64::min),
            finish: central.applications.iter().map(|course| course.finish).fold(0.0, f64::max),
            values: forecast.check(self.bounds)?.iter().map(|checked| checked.figure.middle).collect(),
            host_hours: central.host_hours,
            cost: central.cost,
            holds: tightest.holds,
        });
        Ok((forecast, tightest))
    }

    /// Whether everything also holds on seeds that the search has not used, so that no lucky draw can choose.
    fn is_confirmed(&mut self, changes: &[SharedChange]) -> Result<bool, Problem> {
        let mut spec = self.spec().changed(changes)?;
        spec.seed = spec.seed.wrapping_add(self.seeds.into());
        let forecast = self.forecast(spec, self.seeds)?;
        let holds = self.tightest(&forecast)?.holds;
        self.trials.iter_mut().filter(|trial| trial.changes == changes).for_each(|trial| trial.holds &= holds);
        Ok(holds)
    }

    fn tightest(&self, forecast: &Forecast) -> Result<Tightest, Problem> {
        let mut all = Vec::new();
        for application in forecast.positions() {
            let ends = forecast.finish(application).high.is_finite();
            let margin = if ends {
                forecast.of_course(application, Course::margin).map(|it| it.low)
            } else {
                Some(f64::NEG_INFINITY)
            };
            let holds = forecast.is_sure_of(application);
            all.push(Tightest { margin: margin.unwrap_or(f64::INFINITY), application, holds });
        }
        for checked in forecast.check(self.bounds)? {
            let limit = checked.bound.bound.limit();
            let spare = match checked.bound.bound {
                Bound::Under(_) | Bound::AtMost(_) => limit - checked.figure.high,
                Bound::AtLeast(_) | Bound::Over(_) => checked.figure.low - limit,
            };
            let own = |index: &usize| forecast.central.value(checked.bound.measure.metric, &[*index]).unwrap_or(0.0);
            let sign = if checked.bound.measure.metric.more_is_better() { -1.0 } else { 1.0 };
            let members = forecast.members(&checked.bound.measure.scope)?.into_iter();
            let application = members.max_by(|a, b| (sign * own(a)).total_cmp(&(sign * own(b)))).unwrap_or(0);
            all.push(Tightest {
                margin: spare / limit.max(1.0),
                application,
                holds: checked.standing == Standing::Met,
            });
        }
        let holds = all.iter().all(|one| one.holds);
        let least = all.into_iter().min_by(|a, b| a.holds.cmp(&b.holds).then(a.margin.total_cmp(&b.margin)));
        Ok(Tightest { holds, ..least.expect("there is an application") })
    }
}
