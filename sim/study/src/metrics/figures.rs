//! The metrics of a group of jobs.

use stagesim_model::{ByLevel, Locality, Metric, Ms};

use super::JobFigures;
use super::application::Life;

const MS_PER_HOUR: f64 = 3_600_000.0;

/// What some task attempts did. Core time is a float because it can pass 64 bits; it is exact up to 53.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Work {
    pub attempts: u64,
    /// Attempts that did not succeed, for any reason.
    pub unsuccessful: u64,
    pub speculative: u64,
    /// Attempts by the level that they ran at.
    pub locality: ByLevel<u64>,
    /// Cores held times milliseconds, up to the end of the last job.
    pub busy_core_ms: f64,
    /// The part of that in attempts that did not succeed, or that repeated a lost result.
    pub(crate) wasted_core_ms: f64,
}

impl Work {
    pub(super) fn add(&mut self, other: &Self) {
        self.attempts += other.attempts;
        self.unsuccessful += other.unsuccessful;
        self.speculative += other.speculative;
        self.locality.process_local += other.locality.process_local;
        self.locality.node_local += other.locality.node_local;
        self.locality.rack_local += other.locality.rack_local;
        self.locality.any += other.locality.any;
        self.busy_core_ms += other.busy_core_ms;
        self.wasted_core_ms += other.wasted_core_ms;
    }

    /// The share of the attempts that ran at this level.
    pub(crate) fn share_at(&self, level: Locality) -> Option<f64> {
        ratio(*self.locality.at(level) as f64, self.attempts as f64)
    }
}

/// The levels that an attempt can be reported at, with their columns.
pub const LEVELS: [(Locality, &str); 4] = [
    (Locality::ProcessLocal, "process_local"),
    (Locality::NodeLocal, "node_local"),
    (Locality::RackLocal, "rack_local"),
    (Locality::Any, "any"),
];

/// The metrics of all jobs, or of some.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Figures {
    pub jobs: u32,
    /// Jobs that have a deadline.
    pub(crate) deadlines: u32,
    pub makespan: Ms,
    pub work: Work,
    values: [Option<f64>; Metric::ALL.len()],
}

impl Figures {
    /// `cluster_core_ms` is what the whole cluster offered. Only the whole run has a `life`, and pays for idle cores.
    pub(super) fn of(jobs: &[&JobFigures], cluster_core_ms: f64, life: Option<Life>) -> Self {
        let (mut work, whole_run) = (Work::default(), life.is_some());
        jobs.iter().for_each(|job| work.add(&job.work));
        let jobs: Vec<_> = jobs.iter().filter(|job| !job.unfinished).collect();
        let mut times: Vec<Ms> = jobs.iter().map(|job| job.duration()).collect();
        times.sort_unstable();
        let count = times.len();
        let nth = |rank: usize| times.get(rank.wrapping_sub(1)).map(|ms| *ms as f64);
        let end = jobs.iter().map(|job| job.finish).max().unwrap_or(0);
        let makespan = end - jobs.iter().map(|job| job.submit).min().unwrap_or(0);
        let slowdowns = jobs.iter().filter_map(|job| job.slowdown());
        let (slowed, sum, squares) = slowdowns.fold((0.0, 0.0, 0.0), |(n, s, q), x| (n + 1.0, s + x, q + x * x));
        let jobs_that = |test: fn(&JobFigures) -> bool| jobs.iter().filter(|job| test(job)).count() as u32;
        let local = work.locality.process_local + work.locality.node_local;

        let values = Metric::ALL.map(|metric| match metric {
            Metric::Makespan => (whole_run || count > 0).then_some(makespan as f64),
            Metric::MeanJob => ratio(times.iter().map(|ms| *ms as f64).sum(), count as f64),
            Metric::MedianJob => nth(count.div_ceil(2)).zip(nth(count / 2 + 1)).map(|(low, high)| low.midpoint(high)),
            Metric::P95Job => nth((count * 95).div_ceil(100)),
            Metric::MaxJob => nth(count),
            Metric::Slowdown => ratio(sum, slowed),
            Metric::Locality => ratio(local as f64, work.attempts as f64),
            Metric::Utilization => ratio(work.busy_core_ms, cluster_core_ms),
            Metric::CoreHours => Some(if whole_run { cluster_core_ms } else { work.busy_core_ms } / MS_PER_HOUR),
            Metric::WastedWork => ratio(work.wasted_core_ms, work.busy_core_ms),
            Metric::Fairness => ratio(sum * sum, slowed * squares),
            Metric::FailedJobs => Some(jobs_that(|job| job.failed).into()),
            Metric::MissedDeadlines => Some(jobs_that(|job| job.missed_deadline == Some(true)).into()),
            Metric::MedianQuery | Metric::P95Query => None,
            Metric::AppTime => life.map(|life| life.time as f64),
            Metric::AppCoreHours => life.map(|life| life.core_ms / MS_PER_HOUR),
            Metric::Cost => life.and_then(|life| life.cost),
        });
        let deadlines = jobs_that(|job| job.missed_deadline.is_some());
        Self { jobs: count as u32, deadlines, makespan, work, values: values.map(|value| value.map(rounded)) }
    }

    /// `None` if there is nothing to take it over, or if it needs slowdowns and they were not simulated.
    pub fn value(&self, metric: Metric) -> Option<f64> {
        *self.values.get(metric as usize)?
    }

    /// The names of [`Figures::cells`]: the same in every CSV file and in JSON.
    pub fn columns() -> impl Iterator<Item = &'static str> {
        of_jobs().map(Metric::column).chain(LEVELS.map(|(_, name)| name)).chain(["jobs", "tasks"])
    }

    /// Every metric that a pool has too, the locality mix and the counts. Each prints well with `{}`.
    pub fn cells(&self) -> impl Iterator<Item = Option<f64>> + use<> {
        let mix = LEVELS.map(|(level, _)| self.work.share_at(level).map(rounded));
        let values = self.values;
        of_jobs()
            .map(move |metric| values[metric as usize])
            .chain(mix)
            .chain([Some(self.jobs.into()), Some(self.work.attempts as f64)])
    }
}

fn of_jobs() -> impl Iterator<Item = Metric> {
    Metric::ALL.into_iter().filter(|metric| !Metric::OF_APPLICATION.contains(metric))
}

pub(super) fn ratio(part: f64, whole: f64) -> Option<f64> {
    (whole > 0.0).then(|| part / whole)
}

/// Six decimals: enough for a core-second in hours, and free of float dust.
pub fn rounded(value: f64) -> f64 {
    // Adding zero turns -0 into 0.
    if value.abs() < 1e9 { (value * 1e6).round() / 1e6 + 0.0 } else { value }
}
