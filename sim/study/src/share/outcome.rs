//! What a study keeps of one run of a shared cluster, and the metrics that follow from it.

use stagesim_model::Ms;
use stagesim_spec::Spec;
use stagesim_spec::shared::{SharedMetric, SharedSpec};

use super::SharedRun;
use super::usage::MS_PER_HOUR;

#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    /// In the order given.
    pub applications: Vec<Course>,
    pub host_hours: f64,
    pub cost: Option<f64>,
}

/// How one application went. What never happened did so at infinity, which spoils every figure that rests on it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Course {
    pub submit: f64,
    pub finish: f64,
    pub wait: f64,
    /// `None` without a deadline.
    pub slack: Option<f64>,
    pub core_hours: f64,
    pub cost: Option<f64>,
}

impl Course {
    pub fn time(&self) -> f64 {
        if self.finish.is_finite() { self.finish - self.submit } else { f64::INFINITY }
    }

    /// The part of its allowed time that it had to spare, by which long and short deadlines can be compared.
    pub(super) fn margin(&self) -> Option<f64> {
        match self.slack {
            _ if !self.finish.is_finite() => Some(f64::NEG_INFINITY),
            Some(slack) if slack.is_finite() => Some(slack / (self.time() + slack).max(1.0)),
            slack => slack,
        }
    }
}

impl Outcome {
    pub(super) fn of(spec: &SharedSpec, run: &SharedRun) -> Self {
        let instant = |ms: Option<Ms>| ms.map_or(f64::INFINITY, |ms| ms as f64);
        let courses = spec.applications.iter().zip(run.applications.iter()).map(|(given, result)| {
            let finish = instant(result.finish);
            // A job that fails stops short of its work, which must not pass for being on time.
            let done = if result.failed_jobs > own_failures(&given.spec) { f64::INFINITY } else { finish };
            Course {
                submit: instant(result.submit),
                finish,
                wait: if finish.is_finite() { result.wait as f64 } else { f64::INFINITY },
                slack: given.deadline.map(|deadline| deadline.due(result.submit.unwrap_or(given.at)) as f64 - done),
                core_hours: result.core_hours(),
                cost: result.cost,
            }
        });
        Self { applications: courses.collect(), host_hours: run.host_ms() / MS_PER_HOUR, cost: run.cost() }
    }

    /// Over the applications at these positions. `None` if they have no deadline or price to tell it by.
    pub fn value(&self, metric: SharedMetric, members: &[usize]) -> Option<f64> {
        let courses = || members.iter().map(|index| &self.applications[*index]);
        let most = |of: fn(&Course) -> f64| courses().map(of).reduce(f64::max);
        let mean =
            |of: fn(&Course) -> f64| courses().map(of).reduce(|a, b| a + b).map(|sum| sum / members.len() as f64);
        let slacks = || courses().filter_map(|course| course.slack);
        match metric {
            SharedMetric::Finish => most(|course| course.finish),
            SharedMetric::Makespan => {
                let first = courses().map(|course| course.submit).fold(f64::MAX, f64::min);
                most(|course| course.finish).map(|last| last - first)
            }
            SharedMetric::MeanTime => mean(Course::time),
            SharedMetric::P95Time => {
                let mut times: Vec<f64> = courses().map(Course::time).collect();
                times.sort_by(f64::total_cmp);
                times.get((times.len() * 95).div_ceil(100).checked_sub(1)?).copied()
            }
            SharedMetric::MaxTime => most(Course::time),
            SharedMetric::MeanWait => mean(|course| course.wait),
            SharedMetric::MaxWait => most(|course| course.wait),
            SharedMetric::MissedDeadlines => slacks().next().map(|_| slacks().filter(|it| *it < 0.0).count() as f64),
            SharedMetric::Slack => slacks().reduce(f64::min),
            SharedMetric::CoreHours => Some(courses().map(|course| course.core_hours).sum()),
            SharedMetric::HostHours => (members.len() == self.applications.len()).then_some(self.host_hours),
            // Whole hosts cost more than the applications' parts of them.
            SharedMetric::Cost if members.len() == self.applications.len() => self.cost,
            SharedMetric::Cost => courses().map(|course| course.cost).sum(),
        }
    }
}

/// How many of its jobs fail on any cluster: those that did in the log, or all that a scenario may cancel.
fn own_failures(spec: &Spec) -> u64 {
    match &spec.log {
        Some(log) => log.recording.jobs.iter().filter(|job| job.failure.is_some()).count() as u64,
        None if spec.model.workload.cancellations.is_empty() => 0,
        None => u64::MAX,
    }
}
