//! Figures of a shared cluster's run, as `--by` and `--require` name them, and bounds on them.

use std::fmt;

use stagesim_model::text::capitalised;
use stagesim_model::{Bound, Metric, Ms, Problem};

use super::{Moment, time};

/// An application's time runs from its submission to its end, and its wait to its first executor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SharedMetric {
    /// The instant of the last end.
    Finish,
    /// From the first submission to the last end.
    Makespan,
    MeanTime,
    P95Time,
    MaxTime,
    MeanWait,
    MaxWait,
    MissedDeadlines,
    /// How long before its deadline the closest application ended. It is negative if that was late.
    Slack,
    /// Of the cores that applications held.
    CoreHours,
    /// Of all hosts, idle or not, from the first submission to the last end.
    HostHours,
    Cost,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SharedScope {
    All,
    /// An application, or all arrivals of a template.
    Application(String),
    Queue(String),
}

/// It is written `finish`, `app.NAME.max_wait` or `queue.NAME.p95`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SharedMeasure {
    pub metric: SharedMetric,
    pub scope: SharedScope,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SharedBound {
    pub measure: SharedMeasure,
    pub bound: Bound,
}

impl SharedMetric {
    /// Each with its name, its words, and the metric of one application that has the same unit.
    const TABLE: [(Self, &str, &str, Metric); 12] = [
        (Self::Finish, "finish", "last finish", Metric::Makespan),
        (Self::Makespan, "makespan", "makespan", Metric::Makespan),
        (Self::MeanTime, "mean", "mean time", Metric::Makespan),
        (Self::P95Time, "p95", "p95 time", Metric::Makespan),
        (Self::MaxTime, "max", "longest time", Metric::Makespan),
        (Self::MeanWait, "mean_wait", "mean wait", Metric::Makespan),
        (Self::MaxWait, "max_wait", "longest wait", Metric::Makespan),
        (Self::MissedDeadlines, "missed_deadlines", "missed deadlines", Metric::MissedDeadlines),
        (Self::Slack, "slack", "least time to spare", Metric::Makespan),
        (Self::CoreHours, "core_hours", "core-hours", Metric::CoreHours),
        (Self::HostHours, "host_hours", "host-hours", Metric::CoreHours),
        (Self::Cost, "cost", "cost", Metric::Cost),
    ];

    pub fn all() -> impl Iterator<Item = Self> {
        Self::TABLE.into_iter().map(|row| row.0)
    }

    pub fn name(self) -> &'static str {
        Self::TABLE[self as usize].1
    }

    pub fn words(self) -> &'static str {
        Self::TABLE[self as usize].2
    }

    fn unit(self) -> Metric {
        Self::TABLE[self as usize].3
    }

    pub fn is_time(self) -> bool {
        self.unit().is_duration()
    }

    pub fn more_is_better(self) -> bool {
        self == Self::Slack
    }

    pub fn show(self, value: f64, clock: Option<Ms>) -> String {
        match self {
            Self::Finish => time::show(value.round() as Ms, clock),
            _ if value < 0.0 => format!("-{}", self.unit().show(-value)),
            _ => self.unit().show(value),
        }
    }
}

impl SharedMeasure {
    pub fn overall(metric: SharedMetric) -> Self {
        Self { metric, scope: SharedScope::All }
    }

    pub fn parse(text: &str) -> Result<Self, Problem> {
        let (owner, name) = text.trim().rsplit_once('.').unwrap_or(("", text.trim()));
        let scope = match owner.split_once('.') {
            _ if owner.is_empty() => SharedScope::All,
            Some(("app", name)) => SharedScope::Application(name.into()),
            Some(("queue", name)) => SharedScope::Queue(name.into()),
            _ => {
                let cause = format!("`{}` names no application and no queue", text.trim());
                return Err(Problem::new(cause, "write it like finish, app.etl.finish or queue.adhoc.p95"));
            }
        };
        let metric = SharedMetric::all().find(|metric| metric.name() == name.replace('-', "_"));
        let unknown = || Problem::unknown("metric of a shared cluster", name, SharedMetric::all().map(|it| it.name()));
        Ok(Self { metric: metric.ok_or_else(unknown)?, scope })
    }

    /// For a column or an axis.
    pub fn title(&self) -> String {
        capitalised(self.to_string().trim_start_matches("the "))
    }

    /// As it is read.
    pub fn key(&self) -> String {
        match &self.scope {
            SharedScope::All => self.metric.name().into(),
            SharedScope::Application(name) => format!("app.{name}.{}", self.metric.name()),
            SharedScope::Queue(name) => format!("queue.{name}.{}", self.metric.name()),
        }
    }
}

/// In words: "the longest wait in queue adhoc".
impl fmt::Display for SharedMeasure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words = self.metric.words();
        match &self.scope {
            SharedScope::All => write!(f, "the {words}"),
            SharedScope::Application(name) => write!(f, "the {words} of {name}"),
            SharedScope::Queue(name) => write!(f, "the {words} in queue {name}"),
        }
    }
}

impl SharedBound {
    /// Reads `queue.adhoc.p95 < 5min` or `finish <= 06:00`. `clock` is the time of day at time zero.
    pub fn parse(text: &str, clock: Option<Ms>) -> Result<Self, Problem> {
        let Some(at) = text.rfind(['<', '>']) else {
            let fix = "write a metric, <, <=, >= or >, and a value, such as 'queue.adhoc.p95<5min'";
            return Err(Problem::new(format!("`{}` sets no bound", text.trim()), fix));
        };
        let (measure, rest) = (SharedMeasure::parse(&text[..at])?, &text[at + 1..]);
        let bound = match (text[at..].starts_with('<'), rest.starts_with('=')) {
            (true, false) => Bound::Under,
            (true, true) => Bound::AtMost,
            (false, true) => Bound::AtLeast,
            (false, false) => Bound::Over,
        };
        let value = rest.strip_prefix('=').unwrap_or(rest);
        let limit = match measure.metric {
            SharedMetric::Finish => Moment::parse(value)?.instant(clock, 1)? as f64,
            metric => metric.unit().parse_value(value)?,
        };
        Ok(Self { measure, bound: bound(limit) })
    }

    /// "under 5 min".
    pub fn show_limit(&self, clock: Option<Ms>) -> String {
        let words = match (self.bound, self.measure.metric == SharedMetric::Finish) {
            (Bound::Under(_), true) => "before",
            (Bound::AtMost(_), true) => "by",
            (Bound::Over(_), true) => "after",
            (Bound::Under(_), _) => "under",
            (Bound::AtMost(_), _) => "at most",
            (Bound::AtLeast(_), _) => "at least",
            (Bound::Over(_), _) => "over",
        };
        format!("{words} {}", self.measure.metric.show(self.bound.limit(), clock))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_metric_is_read_by_its_name() {
        for (index, metric) in SharedMetric::all().enumerate() {
            assert_eq!(
                (metric as usize, SharedMeasure::parse(metric.name())),
                (index, Ok(SharedMeasure::overall(metric)))
            );
        }
    }

    #[test]
    fn a_finish_can_be_bounded_by_the_clock() {
        let read = SharedBound::parse("app.a.b.finish <= 06:00", Some(22 * 3_600_000)).unwrap();
        assert_eq!((read.measure.key().as_str(), read.bound), ("app.a.b.finish", Bound::AtMost(8.0 * 3.6e6)));
    }
}
