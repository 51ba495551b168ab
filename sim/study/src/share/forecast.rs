//! A run of a shared cluster together with the other ways in which it could go, and the range of any figure over them.

use stagesim_model::{Ms, Problem};
use stagesim_spec::shared::{SharedBound, SharedMeasure, SharedMetric, SharedScope, SharedSpec};

use super::{Course, Outcome};
use crate::range::NINE_IN_TEN;

#[derive(Clone, Debug)]
pub struct Forecast {
    /// With every change made.
    pub spec: SharedSpec,
    /// Whether any application comes from a log. Every figure asks, so it is worked out once.
    pub is_prediction: bool,
    /// Each application's.
    pub queues: Vec<String>,
    /// The run that `share` shows.
    pub central: Outcome,
    pub(super) others: Vec<(Departure, Outcome)>,
}

/// How another run differs from the central one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Departure {
    /// The seed so many after its own.
    Seed(u32),
    /// Whether the logs at even and at odd positions run slow. The others run fast.
    Pace([bool; 2]),
    Lean(stagesim_spec::Lean),
}

/// With logs, the ends are meant to hold nine real nights in ten. Without, they are the least and the most over seeds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Figure {
    /// In the central run.
    pub middle: f64,
    pub low: f64,
    pub high: f64,
}

/// Whether a deadline or a bound holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    Met,
    /// The range crosses it, whichever side the central run is on.
    AtRisk,
    Missed,
}

impl Standing {
    pub fn name(self) -> &'static str {
        match self {
            Self::Met => "met",
            Self::AtRisk => "at_risk",
            Self::Missed => "missed",
        }
    }

    fn of(ends_hold: [bool; 2]) -> Self {
        match ends_hold {
            [true, true] => Self::Met,
            [false, false] => Self::Missed,
            _ => Self::AtRisk,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct CheckedBound {
    pub bound: SharedBound,
    pub figure: Figure,
    pub standing: Standing,
}

impl CheckedBound {
    /// In the central run, which decides the exit code.
    pub fn is_met(&self) -> bool {
        self.bound.bound.holds(self.figure.middle)
    }
}

impl Forecast {
    /// Whether its figures have ends of their own.
    pub fn has_range(&self) -> bool {
        !self.others.is_empty()
    }

    /// The central run, and then those of other seeds.
    pub fn by_seed(&self) -> impl Iterator<Item = &Outcome> {
        let seeded = self.others.iter().filter(|(departure, _)| matches!(departure, Departure::Seed(_)));
        [&self.central].into_iter().chain(seeded.map(|(_, outcome)| outcome))
    }

    pub fn figure(&self, of: impl Fn(&Outcome) -> Option<f64>) -> Option<Figure> {
        let others = self.others.iter().filter_map(|(departure, outcome)| Some((*departure, of(outcome)?)));
        Some(spread(of(&self.central)?, &Vec::from_iter(others), self.is_prediction))
    }

    /// How much more `of` gives here than in `other`, when both depart in the same way.
    pub(super) fn difference(&self, other: &Self, of: impl Fn(&Self, &Outcome) -> Option<f64>) -> Option<Figure> {
        let under = |forecast: &Self, departure| {
            let found = forecast.others.iter().find(|(own, _)| *own == departure);
            of(forecast, found.map_or(&forecast.central, |(_, outcome)| outcome))
        };
        let minus = |own: f64, theirs: f64| if own == theirs { 0.0 } else { own - theirs };
        let pair = |(departure, _): &(Departure, Outcome)| {
            Some((*departure, minus(under(self, *departure)?, under(other, *departure)?)))
        };
        let others: Vec<_> = self.others.iter().filter_map(pair).collect();
        Some(spread(minus(of(self, &self.central)?, of(other, &other.central)?), &others, self.is_prediction))
    }

    pub fn finish(&self, application: usize) -> Figure {
        let figure = self.of_course(application, |course| Some(course.finish)).expect("every course has a finish");
        Figure { low: figure.low.max(self.spec.applications[application].at as f64), ..figure }
    }

    /// `None` if it has no deadline.
    pub fn slack(&self, application: usize) -> Option<Figure> {
        self.of_course(application, |course| course.slack)
    }

    pub fn standing(&self, application: usize) -> Option<Standing> {
        self.slack(application).map(|slack| Standing::of([slack.low >= 0.0, slack.high >= 0.0]))
    }

    /// When it is due in the central run.
    pub fn deadline(&self, application: usize) -> Option<Ms> {
        let (given, submit) = (&self.spec.applications[application], self.central.applications[application].submit);
        given.deadline.map(|deadline| deadline.due(if submit.is_finite() { submit as Ms } else { given.at }))
    }

    /// The positions of the applications whose deadline stands so, the latest first.
    pub fn standing_so(&self, standing: Standing) -> Vec<usize> {
        let mut found: Vec<usize> = self.positions().filter(|index| self.standing(*index) == Some(standing)).collect();
        let slack = |index: &usize| self.central.applications[*index].slack.unwrap_or(0.0);
        found.sort_by(|a, b| slack(a).total_cmp(&slack(b)));
        found
    }

    /// Whether, over the whole range, every application ends and meets its deadline.
    pub fn is_sure(&self) -> bool {
        self.positions().all(|application| self.is_sure_of(application))
    }

    pub fn is_sure_of(&self, application: usize) -> bool {
        self.finish(application).high.is_finite() && self.standing(application).is_none_or(|it| it == Standing::Met)
    }

    pub fn positions(&self) -> std::ops::Range<usize> {
        0..self.spec.applications.len()
    }

    pub(super) fn of_course(&self, application: usize, of: fn(&Course) -> Option<f64>) -> Option<Figure> {
        self.figure(|outcome| of(&outcome.applications[application]))
    }

    pub fn members(&self, scope: &SharedScope) -> Result<Vec<usize>, Problem> {
        match scope {
            SharedScope::All => Ok(self.positions().collect()),
            SharedScope::Application(name) => self.spec.find(name),
            SharedScope::Queue(name) => {
                let found: Vec<usize> = self.positions().filter(|index| self.is_under(*index, name)).collect();
                let known = std::collections::BTreeSet::from_iter(self.queues.iter().map(String::as_str));
                if found.is_empty() {
                    Err(Problem {
                        cause: format!("no application is in queue `{name}`"),
                        ..Problem::unknown("queue", name, known)
                    })
                } else {
                    Ok(found)
                }
            }
        }
    }

    /// Whether the application is in this queue, or in one below it.
    pub(super) fn is_under(&self, application: usize, queue: &str) -> bool {
        let own = &self.queues[application];
        match &self.spec.cluster.manager {
            stagesim_model::shared::Manager::Yarn(yarn) if own != queue => {
                yarn.find(own).zip(yarn.find(queue)).is_some_and(|(own, above)| yarn.lineage(own).any(|it| it == above))
            }
            _ => own == queue,
        }
    }

    pub fn measure(&self, measure: &SharedMeasure) -> Result<Figure, Problem> {
        let members = self.members(&measure.scope)?;
        let figure = self.figure(|outcome| outcome.value(measure.metric, &members)).ok_or_else(|| {
            let (lack, fix) = match measure.metric {
                SharedMetric::Cost => ("prices", "give --core-price or --instance-types"),
                SharedMetric::HostHours => ("the whole cluster", "write it alone, or use core_hours"),
                _ => ("a deadline", "give one with --deadline"),
            };
            Problem::new(format!("`{}` needs {lack}", measure.key()), fix)
        })?;
        let count = |least| members.iter().filter(|index| self.standing(**index) >= Some(least)).count() as f64;
        Ok(match measure.metric {
            SharedMetric::MissedDeadlines => {
                Figure { low: count(Standing::Missed), high: count(Standing::AtRisk), ..figure }
            }
            SharedMetric::Slack => figure,
            _ => Figure { low: figure.low.max(0.0), ..figure },
        })
    }

    pub fn check(&self, bounds: &[SharedBound]) -> Result<Vec<CheckedBound>, Problem> {
        let check = |bound: &SharedBound| {
            let figure = self.measure(&bound.measure)?;
            let standing = Standing::of([figure.low, figure.high].map(|end| bound.bound.holds(end)));
            Ok(CheckedBound { bound: bound.clone(), figure, standing })
        };
        bounds.iter().map(check).collect()
    }
}

/// As for one application, each source of doubt has a reach on either side, and their squares add up.
fn spread(middle: f64, others: &[(Departure, f64)], is_prediction: bool) -> Figure {
    let values = || others.iter().map(|(_, value)| *value);
    let (low, high) = (values().fold(middle, f64::min), values().fold(middle, f64::max));
    if !is_prediction || !middle.is_finite() {
        return Figure { middle, low, high };
    }
    let (mut luck, mut pace, mut leans) = (vec![0.0], [0.0f64; 2], Vec::new());
    for (departure, shift) in others.iter().filter(|it| it.1.is_finite()).map(|(how, value)| (how, value - middle)) {
        let reach = [(-shift).max(0.0), shift.max(0.0)];
        match departure {
            Departure::Seed(_) => luck.push(shift),
            Departure::Pace(_) => pace = [pace[0].max(reach[0]), pace[1].max(reach[1])],
            Departure::Lean(lean) => leans.push(if lean.doubt.is_even() { [shift.abs(); 2] } else { reach }),
        }
    }
    let mean = luck.iter().sum::<f64>() / luck.len() as f64;
    let variance =
        luck.iter().map(|shift| (shift - mean) * (shift - mean)).sum::<f64>() / (luck.len() - 1).max(1) as f64;
    let luck = [-mean, mean].map(|offset| (NINE_IN_TEN * variance.sqrt() + offset).max(0.0));
    let reach = |side: usize| {
        let sources = leans.iter().chain([&luck, &pace]);
        sources.map(|reach| reach[side] * reach[side]).sum::<f64>().sqrt()
    };
    Figure { middle, low: low.min(middle - reach(0)), high: high.max(middle + reach(1)) }
}

#[cfg(test)]
mod tests {
    use stagesim_spec::{Doubt, Lean};

    use super::*;

    #[test]
    fn independent_doubts_add_in_squares_and_a_run_that_never_ends_leaves_no_upper_end() {
        let lean = Departure::Lean(Lean { doubt: Doubt::WarmUp, upwards: true });
        let mut others = vec![(Departure::Pace([true; 2]), 103.0), (Departure::Pace([false; 2]), 97.0), (lean, 104.0)];
        assert_eq!(spread(100.0, &others, true), Figure { middle: 100.0, low: 95.0, high: 105.0 });
        assert_eq!(spread(100.0, &others, false), Figure { middle: 100.0, low: 97.0, high: 104.0 });
        others.push((Departure::Seed(1), f64::INFINITY));
        assert_eq!(spread(100.0, &others, true), Figure { middle: 100.0, low: 95.0, high: f64::INFINITY });
    }
}
