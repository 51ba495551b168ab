//! Too few executors or too many, executors that come slowly, and failures that a setting would soften.

use stagesim_engine::{Departure, JobFailure, JobRun, Outcome};
use stagesim_model::text::counted;
use stagesim_model::units::{show_duration, spark_duration};
use stagesim_model::{Change, Key, Master, Metric, limits};

use super::judge::failures;
use super::{Advice, Case, Remedy, Suspicion, WORTHWHILE};
use crate::edge::Edge;
use crate::metrics::peak;
use crate::words::percent;
use crate::{Cause, Metrics, settings};

/// The share of the time that queueing must take before more executors are worth a thought.
const CROWDED: f64 = 0.25;
pub(super) const MORE_EXECUTORS: &str = "few_executors";

pub(super) fn suspicions(case: &Case) -> Vec<Suspicion> {
    let (conf, executors) = (&case.model.conf, peak(case.trace, |_| 1) as u32);
    let mut found = Vec::new();
    let mut suspect = |topic, finding, remedies| found.push(Suspicion { topic, finding, remedies, is_slip: false });
    let setting = |change| Remedy::settings(vec![change]);
    let queued = case.causes.share(Cause::OwnTasks) + case.causes.share(Cause::OtherJobs);
    if case.model.releases_executors() {
        let waits = case.suspects(Cause::NoExecutors) || case.suspects(Cause::OwnTasks);
        let floors =
            [Key::InitialExecutors, Key::MinExecutors].into_iter().filter(|key| waits && executors > conf.count(*key));
        let finding = "tasks queue while dynamic allocation grows the cluster".into();
        suspect("slow_start", finding, floors.map(|key| setting(Change::set(key, executors))).collect());
    }
    if queued >= CROWDED
        && size(case) * 2 <= limits::EXECUTORS
        && !settings::is_capped(case.setup, case.model, executors)
    {
        let cores = counted(peak(case.trace, |executor| executor.cores), "core");
        let finding = format!("tasks wait for a free core {} of the time, on {cores}", percent(queued));
        let mut remedy = resized(case, size(case) * 2);
        if is_local(case) {
            let master = settings::in_spark_terms(case.setup, case.model, &remedy.changes);
            remedy.words = Some(format!("{master}, on a machine with that many cores,"));
        }
        suspect(MORE_EXECUTORS, finding, vec![remedy]);
    }
    // A task that failed a job in the log never succeeded there, and nothing shows that it would with more attempts.
    let may_recover = |job: &&JobRun| case.model.recorded_job(job.spec).is_none_or(|job| job.failure.is_none());
    let gave_up = case
        .trace
        .jobs
        .iter()
        .filter(may_recover)
        .filter(|job| matches!(job.failure, Some(JobFailure::TaskFailures(_))))
        .count();
    if gave_up > 0 {
        let finding = format!("{} failed because a task ran out of attempts", counted(gave_up, "job"));
        suspect(
            "max_failures",
            finding,
            vec![setting(Change::set(Key::TaskMaxFailures, u64::from(conf.count(Key::TaskMaxFailures)) * 2))],
        );
    }
    let lost = case
        .trace
        .executors
        .iter()
        .filter(|executor| matches!(executor.left, Some((_, Departure::Lost | Departure::Crashed))))
        .count();
    let refetched = case.trace.tasks.iter().any(|attempt| attempt.outcome == Outcome::FetchFailed);
    if lost > 0 && !conf.flag(Key::ShuffleService) && (refetched || case.suspects(Cause::Retries)) {
        let finding =
            format!("shuffle output was lost with {}, and had to be computed again", counted(lost, "executor"));
        suspect("lost_output", finding, vec![setting(Change::set(Key::ShuffleService, true))]);
    }
    found
}

/// So many times the executors, unless the application cannot have them or has not taken what it may.
pub(super) fn more_executors(case: &Case, factors: &[u32]) -> Vec<Remedy> {
    let can_grow = !is_local(case) && !settings::is_capped(case.setup, case.model, size(case));
    let sizes = factors.iter().map(|factor| size(case) * factor).filter(|size| can_grow && *size <= limits::EXECUTORS);
    sizes.map(|size| resized(case, size)).collect()
}

fn is_local(case: &Case) -> bool {
    case.setup.spec.master(case.setup.changes) == Master::Local
}

/// The most executors at once, or in local mode the cores.
fn size(case: &Case) -> u32 {
    peak(case.trace, if is_local(case) { |executor| executor.cores } else { |_| 1 }) as u32
}

fn resized(case: &Case, size: u32) -> Remedy {
    Remedy::settings(vec![match case.model.releases_executors() {
        true => Change::set(Key::MaxExecutors, size),
        false if is_local(case) => Change::Cores(size),
        false => Change::Executors(size),
    }])
}

/// A way to pay less that leaves every time in focus about as it is.
pub(super) fn savings(case: &Case) -> Option<Advice> {
    // One job of many cannot speak for the cluster.
    if case.job.is_some() && case.trace.jobs.len() > 1 {
        return None;
    }
    let (finding, remedy, cheaper) =
        if case.model.releases_executors() { earlier_release(case)? } else { fewer_executors(case)? };
    let (baseline, premise) = case.baseline(&remedy);
    let (before, after) = (cost(baseline)?, cost(&cheaper)?);
    let stick = case.yardsticks()[0];
    let likely = case.likely(stick, &remedy, stick.read(&cheaper)?);
    let time = stick.tell(stick.read(baseline)?, stick.read(&cheaper)?, likely);
    let outcome = format!("{time}{premise}, for {} fewer core-hours", percent(1.0 - after / before));
    let suspicion = Suspicion { topic: "idle_executors", finding, remedies: Vec::new(), is_slip: false };
    let worthwhile = after < cost(&case.metrics)?.min(cost(case.control(&remedy, 0)?)?) * (1.0 - WORTHWHILE);
    let advice = case.advice(&suspicion, &remedy, &outcome, Metric::AppCoreHours.column(), before, after);
    worthwhile.then_some(Advice { likely, ..advice })
}

fn cost(metrics: &Metrics) -> Option<f64> {
    metrics.overall.value(Metric::AppCoreHours)
}

fn keeps_up(case: &Case, metrics: &Metrics, with: &Metrics) -> bool {
    let close = |(before, after): (f64, f64)| after <= before * (1.0 + WORTHWHILE);
    let times = case.yardsticks().iter().all(|stick| stick.read(with).zip(stick.read(metrics)).is_some_and(close));
    times && failures(metrics) <= failures(with)
}

/// The fewest that keep up, by bisection. They have less memory too, so they must keep clear of where that runs out.
fn fewer_executors(case: &Case) -> Option<(String, Remedy, Metrics)> {
    let executors = size(case);
    let reads_caches = case.setup.spec.log.as_ref().is_some_and(|log| log.unknowns.reads_caches);
    if reads_caches && !is_local(case) && super::memory::heap(case).is_none() {
        return None;
    }
    let remedy = |count| resized(case, count);
    // A log's cluster is made anew when it is resized. Fewer must match that too, or they only escape its bad luck.
    let as_many = case.control(&remedy(1), 0)?;
    let matches_both = |metrics: &Metrics| keeps_up(case, metrics, &case.metrics) && keeps_up(case, metrics, as_many);
    // No fewer cores than are busy on average can do the work, so the search starts halfway from there.
    let overall = &case.metrics.overall;
    let cores = peak(case.trace, |executor| executor.cores) as f64;
    let busy_share = overall.work.busy_core_ms / (overall.makespan as f64 * cores).max(1.0);
    let (end, mut best) = (executors as usize, None);
    let idle = end - (f64::from(executors) * busy_share.min(1.0)) as usize;
    let edge = Edge { places: 1..end, guess: end - idle / 2, step: (idle / 4).max(1), slack: end / 50 };
    let enough = edge.find(|count| {
        let metrics = case.try_out(&remedy(count as u32), 0).filter(matches_both);
        let metrics = metrics.filter(|_| !case.nears_memory_cliff(&remedy(count as u32)));
        metrics.map(|metrics| best = Some(metrics)).is_some()
    })? as u32;
    let spare = executors - enough;
    let finding = format!(
        "the jobs do not need {spare} of the {executors} {}",
        if is_local(case) { "cores" } else { "executors" }
    );
    Some((finding, remedy(enough), best?))
}

fn earlier_release(case: &Case) -> Option<(String, Remedy, Metrics)> {
    let timeout = case.model.conf.time(Key::IdleTimeout);
    let shorter = settings::IDLE_TIMEOUTS.into_iter().find(|shorter| *shorter * 2 <= timeout)?;
    let remedy = Remedy::settings(vec![Change::set(Key::IdleTimeout, spark_duration(shorter))]);
    let metrics = case.try_out(&remedy, 0).filter(|metrics| keeps_up(case, metrics, case.baseline(&remedy).0))?;
    Some((format!("idle executors are kept for {} before they are released", show_duration(timeout)), remedy, metrics))
}
