//! The figures that a run is measured by.

use crate::{Problem, units};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Metric {
    Makespan,
    MeanJob,
    MedianJob,
    P95Job,
    MaxJob,
    Slowdown,
    Locality,
    Utilization,
    CoreHours,
    WastedWork,
    Fairness,
    FailedJobs,
    MissedDeadlines,
    AppTime,
    AppCoreHours,
    Cost,
    // These stay last, since figures are stored by a metric's place in `ALL`.
    MedianQuery,
    P95Query,
}

impl Metric {
    /// All but [`Metric::OF_QUERIES`].
    pub const ALL: [Self; 16] = [
        Self::Makespan,
        Self::MeanJob,
        Self::MedianJob,
        Self::P95Job,
        Self::MaxJob,
        Self::Slowdown,
        Self::Locality,
        Self::Utilization,
        Self::CoreHours,
        Self::WastedWork,
        Self::Fairness,
        Self::FailedJobs,
        Self::MissedDeadlines,
        Self::AppTime,
        Self::AppCoreHours,
        Self::Cost,
    ];
    /// Those that cover the application's whole life, and so have no value for a pool or a job.
    pub const OF_APPLICATION: [Self; 3] = [Self::AppTime, Self::AppCoreHours, Self::Cost];
    /// Those of a log's SQL executions.
    pub const OF_QUERIES: [Self; 2] = [Self::MedianQuery, Self::P95Query];

    /// Its name in scenarios and flags.
    pub fn name(self) -> &'static str {
        match self {
            Self::Makespan => "makespan",
            Self::MeanJob => "mean",
            Self::MedianJob => "median",
            Self::P95Job => "p95",
            Self::MaxJob => "max",
            Self::Slowdown => "slowdown",
            Self::Locality => "locality",
            Self::Utilization => "utilization",
            Self::CoreHours => "core_hours",
            Self::WastedWork => "wasted_work",
            Self::Fairness => "fairness",
            Self::FailedJobs => "failed_jobs",
            Self::MissedDeadlines => "missed_deadlines",
            Self::MedianQuery => "query_median",
            Self::P95Query => "query_p95",
            Self::AppTime => "app_time",
            Self::AppCoreHours => "app_core_hours",
            Self::Cost => "cost",
        }
    }

    /// Its name as a CSV column or JSON key, with the unit of a duration.
    pub fn column(self) -> &'static str {
        match self {
            Self::Makespan => "makespan_ms",
            Self::MeanJob => "mean_job_ms",
            Self::MedianJob => "median_job_ms",
            Self::P95Job => "p95_job_ms",
            Self::MaxJob => "max_job_ms",
            Self::MedianQuery => "median_query_ms",
            Self::P95Query => "p95_query_ms",
            Self::AppTime => "app_time_ms",
            _ => self.name(),
        }
    }

    /// Its name in a sentence.
    pub fn words(self) -> &'static str {
        match self {
            Self::MeanJob => "mean job time",
            Self::MedianJob => "median job time",
            Self::P95Job => "p95 job time",
            Self::MaxJob => "longest job time",
            Self::Locality => "share of local tasks",
            Self::CoreHours => "core-hours",
            Self::WastedWork => "wasted work",
            Self::FailedJobs => "failed jobs",
            Self::MissedDeadlines => "missed deadlines",
            Self::MedianQuery => "median query time",
            Self::P95Query => "p95 query time",
            Self::AppTime => "application time",
            Self::AppCoreHours => "application core-hours",
            _ => self.name(),
        }
    }

    /// What stands between its words and a value.
    pub fn verb(self) -> &'static str {
        if matches!(self, Self::CoreHours | Self::AppCoreHours | Self::FailedJobs | Self::MissedDeadlines) {
            "come to"
        } else {
            "is"
        }
    }

    /// The metric with this name or column. `-` may stand for `_`.
    pub fn named(name: &str) -> Result<Self, Problem> {
        let plain = name.trim().to_ascii_lowercase().replace('-', "_");
        let all = || Self::ALL.into_iter().chain(Self::OF_QUERIES);
        let found = all().find(|metric| metric.name() == plain || metric.column() == plain);
        found.ok_or_else(|| Problem::unknown("metric", name.trim(), all().map(Self::name)))
    }

    /// Whether its values are milliseconds.
    pub fn is_duration(self) -> bool {
        matches!(self, Self::Makespan | Self::MeanJob | Self::MedianJob | Self::P95Job | Self::MaxJob | Self::AppTime)
            || Self::OF_QUERIES.contains(&self)
    }

    /// Whether its values are parts of a whole, from 0 to 1.
    pub fn is_share(self) -> bool {
        matches!(self, Self::Locality | Self::Utilization | Self::WastedWork)
    }

    pub fn more_is_better(self) -> bool {
        matches!(self, Self::Locality | Self::Utilization | Self::Fairness)
    }

    /// Reads a value in the metric's unit: `10s`, `80%` or `0.8`, `3`.
    pub fn parse_value(self, text: &str) -> Result<f64, Problem> {
        if self.is_duration() {
            return units::exact_duration(text, units::MILLISECOND);
        }
        let fraction = self.is_share() || self == Self::Fairness;
        match text.trim().strip_suffix('%') {
            Some(percent) if fraction => Ok(units::number_in(percent, 0.0, 100.0)? / 100.0),
            _ => units::number_in(text, 0.0, if fraction { 1.0 } else { f64::MAX }),
        }
    }

    /// A value for people, to about three digits: `12.3 s`, `81%`, `1.42`.
    pub fn show(self, value: f64) -> String {
        if self.is_duration() {
            units::show_duration(value.round() as u64)
        } else if self.is_share() {
            format!("{}%", (value * 1000.0).round() / 10.0)
        } else {
            let scale = [1.0, 1e1, 1e2, 1e3, 1e4, 1e5].into_iter().find(|scale| value * scale >= 100.0).unwrap_or(1e6);
            ((value * scale).round() / scale).to_string()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_read_and_shown_in_the_unit_of_their_metric() {
        for (metric, text, shown) in [
            (Metric::P95Job, "1.5min", "90 s"),
            (Metric::Locality, "80%", "80%"),
            (Metric::Utilization, "0.1234", "12.3%"),
            (Metric::CoreHours, "0.012345", "0.0123"),
            (Metric::FailedJobs, "1234", "1234"),
        ] {
            assert_eq!(metric.show(metric.parse_value(text).unwrap()), shown);
        }
        assert!(Metric::Locality.parse_value("80").is_err());
    }
}
