//! Metrics over some of the jobs, and bounds on them.

use std::fmt;

use crate::{Metric, Problem};

/// A bound on one metric. A run that breaks it exits with 1.
#[derive(Clone, Debug, PartialEq)]
pub struct Expectation {
    pub metric: Metric,
    pub scope: Scope,
    /// The named variant that it applies to. `None` applies to the scenario as it stands.
    pub variant: Option<String>,
    pub bound: Bound,
}

/// The jobs that a metric is taken over.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scope {
    All,
    Pool(String),
    /// A job, or all arrivals of a template.
    Job(String),
    /// A client of the Thrift or Connect server behind a log.
    User(String),
}

impl Scope {
    /// Its kind as a measure spells it, and its name.
    pub fn owner(&self) -> Option<(&'static str, &str)> {
        match self {
            Self::All => None,
            Self::Pool(name) => Some(("pool", name)),
            Self::Job(name) => Some(("job", name)),
            Self::User(name) => Some(("user", name)),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Bound {
    Under(f64),
    AtMost(f64),
    AtLeast(f64),
    Over(f64),
}

/// A metric over some jobs. It is written `p95`, `pool.NAME.p95`, `job.NAME.max` or `user.NAME.query_p95`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Measure {
    pub metric: Metric,
    pub scope: Scope,
}

impl Measure {
    /// The metric over all jobs.
    pub fn overall(metric: Metric) -> Self {
        Self { metric, scope: Scope::All }
    }

    /// A bare `NAME.p95` is a pool's too.
    pub fn parse(text: &str) -> Result<Self, Problem> {
        let Some((owner, metric)) = text.trim().rsplit_once('.') else { return Metric::named(text).map(Self::overall) };
        let scope = match owner.split_once('.') {
            Some(("job", name)) => Scope::Job(name.into()),
            Some(("user", name)) => Scope::User(name.into()),
            Some(("pool", name)) => Scope::Pool(name.into()),
            _ => Scope::Pool(owner.into()),
        };
        let metric = Metric::named(metric)?;
        if Metric::OF_APPLICATION.contains(&metric) {
            let cause = format!("`{}` covers the whole application, not a pool or a job", metric.name());
            return Err(Problem::new(cause, "write it alone, or use `makespan` or `core_hours`"));
        }
        Ok(Self { metric, scope })
    }
}

/// In words: "pool bi's p95".
impl fmt::Display for Measure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words = if self.metric == Metric::P95Job { self.metric.name() } else { self.metric.words() };
        let Some((kind, name)) = self.scope.owner() else { return f.write_str(self.metric.words()) };
        write!(f, "{kind} {name}'{} {words}", if name.ends_with('s') { "" } else { "s" })
    }
}

impl Expectation {
    /// Reads a measure, one of `<`, `<=`, `>=` and `>`, and a value: `pool.bi.p95 < 10s`.
    pub fn parse(text: &str) -> Result<Self, Problem> {
        let Some(at) = text.rfind(['<', '>']) else {
            let fix = "write a metric, <, <=, >= or >, and a value, such as 'pool.bi.p95<10s'";
            return Err(Problem::new(format!("`{}` sets no bound", text.trim()), fix));
        };
        let Measure { metric, scope } = Measure::parse(&text[..at])?;
        let value = &text[at + 1..];
        let bound = match (text[at..].starts_with('<'), value.starts_with('=')) {
            (true, false) => Bound::Under,
            (true, true) => Bound::AtMost,
            (false, true) => Bound::AtLeast,
            (false, false) => Bound::Over,
        };
        let bound = bound(metric.parse_value(value.strip_prefix('=').unwrap_or(value))?);
        Ok(Self { metric, scope, variant: None, bound })
    }

    pub fn measure(&self) -> Measure {
        Measure { metric: self.metric, scope: self.scope.clone() }
    }
}

impl Bound {
    pub fn limit(self) -> f64 {
        match self {
            Self::Under(limit) | Self::AtMost(limit) | Self::AtLeast(limit) | Self::Over(limit) => limit,
        }
    }

    pub fn holds(self, value: f64) -> bool {
        match self {
            Self::Under(limit) => value < limit,
            Self::AtMost(limit) => value <= limit,
            Self::AtLeast(limit) => value >= limit,
            Self::Over(limit) => value > limit,
        }
    }

    /// "under 10 s".
    pub fn show(self, metric: Metric) -> String {
        let words = match self {
            Self::Under(_) => "under",
            Self::AtMost(_) => "at most",
            Self::AtLeast(_) => "at least",
            Self::Over(_) => "over",
        };
        format!("{words} {}", metric.show(self.limit()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_expectation_is_read_from_one_line() {
        let read = |text| Expectation::parse(text).map(|read| (read.metric, read.scope, read.bound));
        assert_eq!(read("pool.a.b.p95 < 10s"), Ok((Metric::P95Job, Scope::Pool("a.b".into()), Bound::Under(1e4))));
        assert_eq!(read("locality>=80%"), Ok((Metric::Locality, Scope::All, Bound::AtLeast(0.8))));
        assert_eq!(read("makespn<1s").unwrap_err().fix, "did you mean `makespan`?");
        assert!(read("p95=1s").unwrap_err().cause.contains("no bound"));
    }
}
