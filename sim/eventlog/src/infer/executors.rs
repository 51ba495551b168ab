//! The executors as they came and went.

use rustc_hash::FxHashMap;
use stagesim_model::{Cluster, Conf, Executor, Host, HostId, IdVec, Key, Locality, Ms, limits};

use super::silence::Backlogs;
use super::slots::{Timelines, most_at_once};
use super::stats::median;
use super::step::Steps;
use crate::conf::set;
use crate::damage::Damage;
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
    /// Its map output was computed again.
    pub missed: bool,
    /// How long tasks tried to fetch from it after it had died.
    pub fetch_retry: Option<Ms>,
}

/// Adds the executors' hosts to the cluster, and returns each executor's.
pub(super) fn hosts(facts: &Facts, cluster: &mut Cluster) -> IdVec<ExecutorNo, HostId> {
    let mut known = FxHashMap::default();
    let used = facts.executors.iter().map(|executor| executor.host.as_str());
    let fallback = used.clone().find(|name| !name.is_empty()).unwrap_or("host");
    let names = used.map(|name| if name.is_empty() { fallback } else { name });
    names.map(|name| *known.entry(name).or_insert_with(|| cluster.hosts.push(Host::new(name.into(), None)))).collect()
}

/// `None` for an executor that the log only removes.
pub(super) fn lives(
    facts: &Facts,
    conf: &Conf,
    steps: &Steps,
    timelines: &Timelines,
    damage: &mut Damage,
) -> IdVec<ExecutorNo, Option<Life>> {
    let runs =
        |number: ExecutorNo| timelines[number].iter().map(|(step, position)| &steps[*step].runs[*position as usize]);
    let configured_cores = conf.optional_number(Key::ExecutorCores).map(|cores| cores as u32);
    let usual_cores = median(facts.executors.iter().filter_map(|executor| executor.cores)).or(configured_cores);
    let (lag, missed) = (joining_lag(facts, steps, timelines), with_output_computed_again(facts, steps));
    let mut launches: Vec<Ms> = steps.iter().flat_map(|step| &step.runs).map(|run| run.launch).collect();
    launches.sort_unstable();
    let backlogs = (damage.unfinished_rivals == 0).then(|| Backlogs::of(steps, conf));
    let first_added = facts.executors.iter().filter_map(|executor| executor.added).min();

    let life = |(number, executor): (ExecutorNo, &facts::Executor)| {
        let first_launch = runs(number).next().map(|run| run.launch);
        if executor.added.is_none() {
            damage.unannounced_executors += u64::from(first_launch.is_some());
            damage.unknown_executors += u64::from(first_launch.is_none() && executor.removed.is_some());
        }
        // In a fixed cluster, one whose arrival was dropped came with the others.
        let with_the_others = (!conf.flag(Key::Dynamic)).then(|| first_added.unwrap_or(0));
        let added = executor.added.map(|added| added + lag).or(with_the_others.filter(|_| first_launch.is_some()));
        let joins = [added, first_launch].into_iter().flatten().min()?;
        let seen_cores = || most_at_once(steps, &timelines[number]).saturating_mul(conf.count(Key::TaskCpus));
        let cores = executor.cores.or(usual_cores).unwrap_or_else(seen_cores).min(limits::CORES);
        let last_sign =
            runs(number).map(|run| if run.succeeded() { run.finish } else { run.launch }).fold(joins, Ms::max);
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
        let idle = runs(number).map(|run| run.finish).fold(joins, Ms::max);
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
            missed: missed[number],
            fetch_retry,
        })
    };
    facts.executors.entries().map(life).collect()
}

/// Whether map output that each executor wrote was computed again after its removal.
fn with_output_computed_again(facts: &Facts, steps: &Steps) -> IdVec<ExecutorNo, bool> {
    let mut found = facts.executors.map(|_| false);
    for step in steps.iter().filter(|step| step.writes_shuffle && step.runs.len() > step.partitions as usize) {
        let mut writers = vec![None; step.partitions as usize];
        for run in step.successes() {
            if let Some(earlier) = writers[run.partition as usize].replace(run.executor) {
                found[earlier] |= facts.executors[earlier].removed.is_some_and(|removed| removed <= run.launch);
            }
        }
    }
    found
}

/// The usual time from an executor's registration to its first task, when tasks were waiting.
fn joining_lag(facts: &Facts, steps: &Steps, timelines: &Timelines) -> Ms {
    // Any longer, and it may have been turned down for locality.
    const LONGEST: Ms = 2000;
    let lags = facts.executors.entries().filter_map(|(number, executor)| {
        let (&(step, position), added) = timelines[number].first().zip(executor.added)?;
        let run = &steps[step].runs[position as usize];
        let was_wanted = |lag: &Ms| *lag <= LONGEST || run.locality == Locality::ProcessLocal;
        run.launch.checked_sub(added).filter(|lag| steps[step].submitted <= added && was_wanted(lag))
    });
    median(lags).unwrap_or(0)
}

/// An executor is given up at its idle timeout unless something keeps it, and nothing did if only others got tasks since.
fn release(removed: Ms, timed_out: Ms, launches: &[Ms]) -> Ms {
    let next_launch = launches.get(launches.partition_point(|launch| *launch < timed_out));
    if next_launch.is_some_and(|launch| *launch < removed) { timed_out } else { removed }
}

/// A shuffle service dies with its host. The model's never does, so if the log shows that, the model goes without, and
/// the executors whose output was not missed leave in peace. Returns whether it did.
pub(super) fn drop_shuffle_service(lives: &mut IdVec<ExecutorNo, Option<Life>>, conf: &mut Conf) -> bool {
    let failed = conf.flag(Key::ShuffleService) && lives.iter().flatten().any(|life| life.missed);
    if failed {
        lives.iter_mut().flatten().for_each(|life| life.lost = life.missed);
        set(conf, Key::ShuffleService, false);
    }
    failed
}

/// The time from a request for an executor until it can take a task.
pub(super) fn startup(
    facts: &Facts,
    conf: &Conf,
    steps: &Steps,
    lives: &IdVec<ExecutorNo, Option<Life>>,
) -> Option<Ms> {
    let mut arrivals: Vec<Ms> = lives.iter().flatten().map(|life| life.joins).collect();
    arrivals.sort_unstable();
    let after_backlogs = steps.iter().filter(|_| conf.flag(Key::Dynamic)).filter_map(|step| {
        let requested = step.submitted.saturating_add(conf.time(Key::BacklogTimeout));
        let arrival = *arrivals.get(arrivals.partition_point(|arrival| *arrival <= requested))?;
        (arrival <= step.first_runs().last()?.launch).then(|| arrival - requested)
    });
    median(after_backlogs).or_else(|| arrivals.first()?.checked_sub(facts.driver_started?))
}

/// The model's executors: those of use between the first job's submission at `zero` and the last job's `end`.
pub(super) fn places(
    lives: &IdVec<ExecutorNo, Option<Life>>,
    zero: Ms,
    end: Ms,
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
            Executor {
                joins,
                leaves: leaves.map(|leaves| leaves - zero),
                drains: leaves.is_some() && !life.lost,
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
        (places[position].leaves, places[position].drains) = (None, false);
    }
    places
}
