//! Too few executors or too many, executors that come slowly, and failures that a setting would soften.

use stagesim_engine::{Departure, JobFailure, Outcome};
use stagesim_model::text::counted;
use stagesim_model::units::{show_duration, spark_duration};
use stagesim_model::{Change, Key, Metric, Model, limits};

use super::judge::{advice, failures};
use super::{Advice, Case, Remedy, Suspicion, WORTHWHILE};
use crate::metrics::peak;
use crate::settings::set;
use crate::words::percent;
use crate::{Cause, Metrics};

/// The share of the time that queueing must take before more executors are worth a thought.
const CROWDED: f64 = 0.25;
pub(super) const MORE_EXECUTORS: &str = "few_executors";

pub(super) fn suspicions(case: &Case) -> Vec<Suspicion> {
    let (conf, executors) = (&case.model.conf, peak(case.trace, |_| 1) as u32);
    let mut found = Vec::new();
    let mut suspect = |topic, finding, remedies| found.push(Suspicion { topic, finding, remedies, is_slip: false });
    let setting = |change| Remedy::settings(vec![change]);
    let queued = case.causes.share(Cause::OwnTasks) + case.causes.share(Cause::OtherJobs);
    if case.model.is_dynamic() {
        let waits = case.suspects(Cause::NoExecutors) || case.suspects(Cause::OwnTasks);
        let floors =
            [Key::InitialExecutors, Key::MinExecutors].into_iter().filter(|key| waits && executors > conf.count(*key));
        let finding = "tasks queue while dynamic allocation grows the cluster".into();
        suspect("slow_start", finding, floors.map(|key| setting(set(key, executors))).collect());
    } else if queued >= CROWDED && executors * 2 <= limits::EXECUTORS {
        let finding = format!("the cluster is full: queueing for cores takes {} of the time", percent(queued));
        suspect(MORE_EXECUTORS, finding, vec![resized(case, executors * 2)]);
    }
    let gave_up = case.trace.jobs.iter().filter(|job| matches!(job.failure, Some(JobFailure::TaskFailures(_)))).count();
    if gave_up > 0 {
        let finding = format!("{} failed because a task ran out of attempts", counted(gave_up, "job"));
        suspect(
            "max_failures",
            finding,
            vec![setting(set(Key::TaskMaxFailures, u64::from(conf.count(Key::TaskMaxFailures)) * 2))],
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
        let finding = format!("map output went with {}, and was computed again", counted(lost, "lost executor"));
        suspect("lost_output", finding, vec![setting(set(Key::ShuffleService, true))]);
    }
    found
}

/// A cluster of another size may also be rid of the executors that left, which has to be said.
fn resized(case: &Case, executors: u32) -> Remedy {
    let remedy = Remedy::settings(vec![Change::Executors(executors)]);
    let loses_some = |model: &Model| model.cluster.executors.iter().any(|executor| executor.leaves.is_some());
    match loses_some(case.model) && case.setup.vary(&case.base, &remedy.changes).is_ok_and(|model| !loses_some(&model))
    {
        true => Remedy { words: format!("{}, none of which leaves,", remedy.words), ..remedy },
        false => remedy,
    }
}

/// A way to pay less that leaves every time in focus about as it is.
pub(super) fn savings(case: &Case) -> Option<Advice> {
    // One job of many cannot speak for the cluster.
    if case.job.is_some() && case.trace.jobs.len() > 1 {
        return None;
    }
    let (finding, remedy, cheaper) =
        if case.model.is_dynamic() { earlier_release(case)? } else { fewer_executors(case)? };
    let (before, after) = (case.metrics.overall.value(Metric::CoreHours)?, cheaper.overall.value(Metric::CoreHours)?);
    let stick = case.yardsticks()[0];
    let time = stick.tell(stick.read(&case.metrics)?, stick.read(&cheaper)?);
    let outcome = format!("{time}, for {} fewer core-hours", percent(1.0 - after / before));
    let suspicion = Suspicion { topic: "idle_executors", finding, remedies: Vec::new(), is_slip: false };
    let worthwhile = after < before * (1.0 - WORTHWHILE);
    worthwhile.then(|| advice(&suspicion, &remedy, &outcome, Metric::CoreHours.column(), before, after))
}

fn keeps_up(case: &Case, metrics: &Metrics, with: &Metrics) -> bool {
    let close = |(before, after): (f64, f64)| after <= before * (1.0 + WORTHWHILE);
    let times = case.yardsticks().iter().all(|stick| stick.read(with).zip(stick.read(metrics)).is_some_and(close));
    times && failures(metrics) <= failures(with)
}

/// The fewest that keep up, by bisection.
fn fewer_executors(case: &Case) -> Option<(String, Remedy, Metrics)> {
    let executors = peak(case.trace, |_| 1) as u32;
    let remedy = |count| resized(case, count);
    // A log's cluster is made anew when it is resized. Fewer must match that too, or they only escape its bad luck.
    let as_many = case.try_out(&remedy(executors.max(1)), 0)?;
    let matches_both = |metrics: &Metrics| keeps_up(case, metrics, &case.metrics) && keeps_up(case, metrics, &as_many);
    let (mut too_few, mut enough, mut best) = (0, executors, None);
    while enough - too_few > 1 {
        let middle = too_few.midpoint(enough);
        match case.try_out(&remedy(middle), 0).filter(matches_both) {
            Some(metrics) => (enough, best) = (middle, Some(metrics)),
            None => too_few = middle,
        }
    }
    let spare = executors - enough;
    let finding =
        format!("{spare} of the {executors} executors {} next to nothing", if spare == 1 { "buys" } else { "buy" });
    Some((finding, remedy(enough), best?))
}

fn earlier_release(case: &Case) -> Option<(String, Remedy, Metrics)> {
    let timeout = case.model.conf.time(Key::IdleTimeout);
    let remedy = Remedy::settings(vec![set(Key::IdleTimeout, spark_duration((timeout / 4_000).max(1) * 1_000))]);
    let metrics = case.try_out(&remedy, 0).filter(|metrics| keeps_up(case, metrics, &case.metrics))?;
    Some((
        format!("executors that buy nothing are kept for {} before they are released", show_duration(timeout)),
        remedy,
        metrics,
    ))
}
