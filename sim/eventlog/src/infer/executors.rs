//! The executors as they came and went.

use rustc_hash::FxHashMap;
use stagesim_model::{Conf, Executor, Host, HostId, IdVec, Key, Locality, Ms, limits};

use super::silence::Backlogs;
use super::slots::{Timelines, most_at_once};
use super::stage::{PerStage, Stage};
use super::stats::median;
use crate::facts::{self, ExecutorNo, Facts};

/// A recorded executor's life on the driver's clock, with what the log left out filled in.
#[derive(Clone, Copy, Debug)]
pub(super) struct Life {
    pub cores: u32,
    /// When it could first take a task.
    pub joins: Ms,
    /// When it could take no more.
    pub leaves: Option<Ms>,
    /// It took tasks or map output with it.
    pub lost: bool,
    pub crashed: bool,
    /// Its map output was computed again.
    pub missed: bool,
    /// How long tasks tried to fetch from it after it had died.
    pub fetch_retry: Option<Ms>,
}

pub(super) type Lives = IdVec<ExecutorNo, Option<Life>>;

/// The hosts, and each executor's.
pub(super) fn hosts(facts: &Facts) -> (IdVec<HostId, Host>, IdVec<ExecutorNo, HostId>) {
    let (mut hosts, mut known) = (IdVec::new(), FxHashMap::default());
    let used = facts.executors.iter().map(|executor| executor.host.as_str());
    let fallback = used.clone().find(|name| !name.is_empty()).unwrap_or("host");
    let names = used.map(|name| if name.is_empty() { fallback } else { name });
    let of_executor =
        names.map(|name| *known.entry(name).or_insert_with(|| hosts.push(Host::new(name.into(), None)))).collect();
    (hosts, of_executor)
}

/// `None` for an executor that the log only removes. With `has_rivals`, tasks that never ended may hold any slot.
pub(super) fn lives(
    facts: &Facts,
    conf: &Conf,
    stages: &PerStage<Stage>,
    timelines: &Timelines,
    has_rivals: bool,
) -> Lives {
    let attempts = |number: ExecutorNo| {
        timelines[number].iter().map(|(stage, position)| &stages[*stage].attempts[*position as usize])
    };
    let configured_cores = conf.optional_number(Key::ExecutorCores).map(|cores| cores as u32);
    let usual_cores = median(facts.executors.iter().filter_map(|executor| executor.cores)).or(configured_cores);
    let (lag, missed) = (joining_lag(facts, stages, timelines), with_output_computed_again(facts, stages));
    let mut launches: Vec<Ms> = stages.iter().flat_map(|stage| &stage.attempts).map(|attempt| attempt.launch).collect();
    launches.sort_unstable();
    let backlogs = (!has_rivals).then(|| Backlogs::of(stages, conf));
    let first_added = facts.executors.iter().filter_map(|executor| executor.added).min();

    let life = |(number, executor): (ExecutorNo, &facts::Executor)| {
        let first_launch = attempts(number).next().map(|attempt| attempt.launch);
        // In a fixed cluster, one whose arrival was dropped came with the others.
        let with_the_others = (!conf.flag(Key::Dynamic)).then(|| first_added.unwrap_or(0));
        let added = executor.added.map(|added| added + lag).or(with_the_others.filter(|_| first_launch.is_some()));
        let joins = [added, first_launch].into_iter().flatten().min()?;
        let seen_cores =
            || (f64::from(most_at_once(stages, &timelines[number])) * conf.number(Key::TaskCpus)).ceil() as u32;
        let cores = executor.cores.or(usual_cores).unwrap_or_else(seen_cores).min(limits::CORES);
        let last_sign = attempts(number)
            .map(|attempt| if attempt.succeeded() { attempt.finish } else { attempt.launch })
            .fold(joins, Ms::max);
        // One that worked on after a fetch from it had failed was not dead.
        let unreachable =
            executor.unreachable.filter(|(_, gave_up)| last_sign <= *gave_up && executor.removed.is_some());
        let lost = executor.lost || unreachable.is_some() || missed[number];
        // A removal is logged when the driver learns of it, which can be long after the executor's last use.
        let leaves = executor.removed.map(|removed| match unreachable {
            Some((first_failed_fetch, _)) => first_failed_fetch.max(last_sign).min(removed),
            None if conf.flag(Key::Dynamic) && !lost => {
                release(removed, last_sign + conf.time(Key::IdleTimeout), &launches)
            }
            None => removed,
        });
        let idle = attempts(number).map(|attempt| attempt.finish).fold(joins, Ms::max);
        let stopped = backlogs
            .as_ref()
            .and_then(|backlogs| backlogs.stop(idle, executor.removed))
            .filter(|stop| !lost && leaves.is_none_or(|leaves| *stop < leaves));
        let leaves = stopped.or(leaves);
        let fetch_retry = unreachable.zip(leaves).map(|((_, gave_up), leaves)| gave_up.saturating_sub(leaves));
        Some(Life {
            cores,
            joins,
            leaves: leaves.map(|leaves| leaves.max(joins + 1)),
            lost,
            crashed: executor.crashed,
            missed: missed[number],
            fetch_retry,
        })
    };
    facts.executors.entries().map(life).collect()
}

/// Whether map output that each executor wrote was computed again after its removal.
fn with_output_computed_again(facts: &Facts, stages: &PerStage<Stage>) -> IdVec<ExecutorNo, bool> {
    let mut found = facts.executors.map(|_| false);
    for stage in stages.iter().filter(|stage| stage.writes_shuffle && stage.attempts.len() > stage.partitions as usize)
    {
        let mut writers = vec![None; stage.partitions as usize];
        for attempt in stage.successes() {
            if let Some(earlier) = writers[attempt.partition as usize].replace(attempt.executor) {
                found[earlier] |= facts.executors[earlier].removed.is_some_and(|removed| removed <= attempt.launch);
            }
        }
    }
    found
}

/// The usual time from an executor's registration to its first task, when tasks were waiting.
fn joining_lag(facts: &Facts, stages: &PerStage<Stage>, timelines: &Timelines) -> Ms {
    // Any longer, and it may have been turned down for locality.
    const LONGEST: Ms = 2000;
    let lags = facts.executors.entries().filter_map(|(number, executor)| {
        let (&(stage, position), added) = timelines[number].first().zip(executor.added)?;
        let attempt = &stages[stage].attempts[position as usize];
        let was_wanted = |lag: &Ms| *lag <= LONGEST || attempt.locality == Locality::ProcessLocal;
        attempt.launch.checked_sub(added).filter(|lag| stages[stage].submitted <= added && was_wanted(lag))
    });
    median(lags).unwrap_or(0)
}

/// An executor is given up at its idle timeout unless something keeps it, and nothing did if only others got tasks since.
fn release(removed: Ms, timed_out: Ms, launches: &[Ms]) -> Ms {
    let next_launch = launches.get(launches.partition_point(|launch| *launch < timed_out));
    if next_launch.is_some_and(|launch| *launch < removed) { timed_out } else { removed }
}

/// Whether the log shows that a shuffle service died with its host. The model's never does, so the replay then goes
/// without one, and the executors whose output was not missed leave in peace.
pub(super) fn lost_shuffle_service(lives: &Lives, conf: &Conf) -> bool {
    conf.flag(Key::ShuffleService) && lives.iter().flatten().any(|life| life.missed)
}

/// The time from a request for an executor until it can take a task.
pub(super) fn startup(facts: &Facts, conf: &Conf, stages: &PerStage<Stage>, lives: &Lives) -> Option<Ms> {
    let mut arrivals: Vec<Ms> = lives.iter().flatten().map(|life| life.joins).collect();
    arrivals.sort_unstable();
    let after_backlogs = stages.iter().filter(|_| conf.flag(Key::Dynamic)).filter_map(|stage| {
        let requested = stage.submitted.saturating_add(conf.time(Key::BacklogTimeout));
        let arrival = *arrivals.get(arrivals.partition_point(|arrival| *arrival <= requested))?;
        let backlog_ends = stage.first_attempts().last().map(|attempt| attempt.launch).or(stage.completed)?;
        (arrival <= backlog_ends).then(|| arrival - requested)
    });
    median(after_backlogs).or_else(|| arrivals.first()?.checked_sub(facts.driver_started?))
}

/// The model's executors: those of use between the first job's submission at `zero` and the last job's `end`.
pub(super) fn places(
    lives: &Lives,
    (zero, end): (Ms, Ms),
    without_shuffle_service: bool,
    describe: impl Fn(ExecutorNo, u32) -> Executor,
) -> Vec<Executor> {
    let known = || lives.entries().filter_map(|(number, life)| Some((number, (*life)?)));
    let in_use = |life: &Life| life.joins <= end && life.leaves.is_none_or(|leaves| leaves > zero);
    let any_in_use = known().any(|(_, life)| in_use(&life));
    let mut places: Vec<Executor> = (known().filter(|(_, life)| in_use(life) || !any_in_use))
        .map(|(number, life)| {
            let (joins, leaves) = (
                life.joins.min(end).saturating_sub(zero),
                life.leaves.filter(|leaves| (zero + 1..end).contains(leaves)),
            );
            let drains = leaves.is_some() && !if without_shuffle_service { life.missed } else { life.lost };
            Executor {
                joins,
                leaves: leaves.map(|leaves| leaves - zero),
                drains,
                crashes: leaves.is_some() && !drains && life.crashed,
                ..describe(number, life.cores)
            }
        })
        .collect();
    // Spark numbers executors in the order of their requests.
    places.sort_by(|a, b| (a.id.len(), &a.id).cmp(&(b.id.len(), &b.id)));
    // A simulation may take longer than the run did, so the last executor of each kind stays.
    let mut last_of_kind = FxHashMap::default();
    for (position, place) in places.iter().enumerate() {
        let last = last_of_kind.entry(place.profile).or_insert((0, position));
        *last = (*last).max((place.leaves.unwrap_or(Ms::MAX), position));
    }
    for (_, position) in last_of_kind.into_values() {
        let last = &mut places[position];
        (last.leaves, last.drains, last.crashes) = (None, false, false);
    }
    places
}
