//! From what a log recorded to the workload behind it. Nothing here keeps a launch time or a placement.
//!
//! Each module is a function from the facts and from earlier estimates to an estimate of its own. [`log`] calls them,
//! so its arguments show what depends on what.

mod arrivals;
mod blocks;
mod caches;
mod costs;
mod demands;
mod driver;
mod exclusion;
mod executors;
mod graph;
mod hosts;
mod jobs;
mod locality_wait;
mod partitioning;
mod preferences;
mod profiles;
mod queries;
mod recording;
mod remote_price;
mod settings;
mod silence;
mod slots;
mod slow_hosts;
mod stage;
mod stats;
mod warm_up;
mod workload;

use std::sync::Arc;

use costs::{Cost, Place};
use executors::Lives;
use graph::Graph;
use jobs::Job;
use preferences::Preference;
use profiles::ExecutorKinds;
pub(crate) use recording::master;
use stage::{Attempt, PerStage};
use stagesim_model::units::show_duration;
use stagesim_model::{self as model, Conf, Executor, IdVec, JobIndex, Key, Locality, Model, Ms, Problem};
use stagesim_spec::Spec;
use stagesim_spec::log::{Fleet, LogKnowledge, Unknowns};

use crate::Log;
use crate::conf::set;
use crate::damage::Damage;
use crate::facts::{End, Facts};

/// `damage` counts what is found to be missing on the way. Nothing is inferred from it.
pub(crate) fn log(facts: &Facts, mut damage: Damage) -> Result<Log, Problem> {
    // What ran, and where.
    let jobs = jobs::select(facts, &mut damage)?;
    let settings = settings::read(facts, &mut damage);
    let conf = &settings.conf;
    let graph = graph::build(facts, &jobs, conf.flag(Key::ShuffleService), &mut damage)?;
    let stages = &graph.stages;
    let timelines = slots::timelines(stages, facts.executors.len());
    let has_endless_jobs = jobs.iter().any(|job| job.unfinished);
    let lives = executors::lives(facts, conf, stages, &timelines, has_endless_jobs);
    let span @ (zero, _) = (jobs[JobIndex(0)].submit, jobs.iter().map(|job| job.end).max().unwrap_or(0));
    check_executors(facts, &lives, &jobs, &mut damage)?;
    let (known_hosts, hosts) = executors::hosts(facts);
    let kinds = ExecutorKinds::of(facts, conf, &hosts);

    // What each task's time was made of.
    let slot_times = slots::times(
        stages,
        &timelines,
        !has_endless_jobs && !stages.iter().any(|stage| stage.lacks_tasks()),
        |executor| lives[executor].map_or(0, |life| life.joins),
        |executor, profile| kinds.slots(executor, lives[executor].map_or(1, |life| life.cores), profile),
    );
    let delays = driver::delays(stages, &slot_times.first_free, &jobs, conf);
    let warm_up = warm_up::estimate(stages, &timelines, &slot_times.held);
    let caches = caches::link(stages, facts);
    let preferences = preferences::classify(stages, &caches, &hosts);
    let slow = slow_hosts::find(stages, &warm_up.work, &hosts, known_hosts.len());
    let slowdown = |attempt: &Attempt| slow[hosts[attempt.executor]].unwrap_or(1.0);
    let prices = remote_price::estimate(stages, &preferences, &warm_up.work, slowdown, |stage| &caches[stage].misses);
    let placement = blocks::locate(stages, &preferences, known_hosts, &hosts);
    let excludes = exclusion::was_at_work(stages, conf);
    let fetch_retry = stats::median(lives.iter().flatten().filter_map(|life| life.fetch_retry));
    let lost_shuffle_service = executors::lost_shuffle_service(&lives, conf);
    let places = executors::places(&lives, span, lost_shuffle_service, |number, cores| Executor {
        slowdown: slow[hosts[number]].unwrap_or(1.0),
        ..kinds.executor(number, cores)
    });
    let peak = stagesim_spec::peak(places.iter());
    let slots_of = |place: &&Executor| kinds.model.demand(None).slots(place.cores, kinds.model.gpus_of(place)).max(1);
    let first_join = lives.iter().flatten().map(|life| life.joins).min().unwrap_or(zero);
    let most_failures = conf.task_max_failures(places.len());
    let slots = peak.iter().map(slots_of).fold(0, u32::saturating_add);
    let endless = costs::endless_tasks(stages, &jobs, slots);
    let costs = stages.entries().map(|(index, stage)| {
        let evidence = costs::Evidence {
            stage,
            job: &jobs[stage.job],
            work: &warm_up.work[index],
            ends: &exclusion::ends(stage, excludes),
            remote_price: prices.of_stage[index],
            place: &|attempt| Place {
                slowdown: slowdown(attempt),
                hung: lives[attempt.executor].is_some_and(|life| life.fetch_retry.is_none()),
                keeps_failed_fetch: fetch_retry.is_none(),
            },
            slots,
            endless: endless[index],
            slots_since: first_join,
        };
        // Failures in several attempts of a stage do not add up in Spark.
        let most = most_failures - u32::from(stage.completed.is_some());
        // A task that used up its attempts never showed that it can succeed.
        let failures =
            |cost: &Cost| if cost.failures.min(most) == most_failures { u32::MAX } else { cost.failures.min(most) };
        evidence.costs().into_iter().map(|cost| Cost { failures: failures(&cost), ..cost }).collect()
    });
    let costs: PerStage<Vec<Cost>> = costs.collect();

    // The workload, and what is needed to put it on other resources.
    let mut builder = workload::Builder::default();
    builder.workload.profiles = kinds.model.workload.profiles.clone();
    for (index, stage) in stages.entries() {
        let name = if stage.logged.name.is_empty() { &jobs[stage.job].name } else { &stage.logged.name };
        builder.add(workload::Findings {
            stage,
            name: format!("stage {}: {name}", stage.id),
            costs: &costs[index],
            cache: &caches[index],
            preference: preferences[index],
            locations: &placement.locations[index],
            profile: kinds.profiles.get(&stage.logged.profile).copied(),
            delay: delays[index],
            warm_up: warm_up.of_stage[index].time,
        });
        let filled = costs[index].iter().filter(|cost| cost.attempt.is_none() && stage.completed.is_some()).count();
        damage.filled_tasks += filled as u64;
        damage.filled_stages += u64::from(filled > 0);
    }
    add_jobs(&mut builder, &jobs, &graph, |stage| costs[stage].iter().any(|cost| cost.failures >= most_failures));
    let planned = partitioning::Evidence { facts, conf, stages, caches: &caches, built: &builder, slots };
    let evidence = demands::Evidence {
        facts,
        conf,
        stages,
        hosts: &hosts,
        caches: &caches,
        costs: &costs,
        warm_ups: &warm_up.of_stage,
        built: &builder,
        partitionings: &stages.ids().map(|index| partitioning::of(&planned, index)).collect(),
        grows: &partitioning::growth(stages, &caches),
        executors: peak.len().max(1) as u32,
        slots: stats::median(peak.iter().map(slots_of)).unwrap_or(1),
    };
    let estimates = evidence.estimates();

    let startup = executors::startup(facts, conf, stages, &lives);
    let impatience = locality_wait::impatience(stages, &lives, conf);
    damage.impatient_stages = impatience.as_ref().map_or(0, |found| found.stages);
    let attempts = || stages.iter().flat_map(|stage| &stage.attempts);
    let placed = || stages.iter().zip(&preferences).filter(|(_, preference)| preference.has_placed_input());
    let unknowns = Unknowns {
        had_allocation_file: settings.had_allocation_file,
        reads_blocks: placed().any(|(stage, preference)| stage.parents.is_empty() && *preference == Preference::Blocks),
        reads_caches: caches.iter().any(|cache| !cache.reads.is_empty()),
        ran_locally: placed()
            .flat_map(|(stage, _)| &stage.attempts)
            .any(|attempt| attempt.locality <= Locality::NodeLocal),
        guessed_blocks: placement.guessed,
        remote_price_measured: prices.measured,
        startup_measured: startup.is_some(),
        beaten_tasks: attempts().filter(|attempt| attempt.succeeded() && attempt.speculative).count() as u64,
        failed_tasks: attempts().filter(|attempt| attempt.end == End::Failed).count() as u64,
        exclusion_replaced: excludes,
    };
    let fleet = Fleet {
        instances: settings.instances,
        submitted_with: settings::of_submission(facts),
        any_came_early: first_join <= zero,
        first_request_met: facts.driver_started.map_or(0, |time| (time + startup.unwrap_or(0)).saturating_sub(zero)),
        lost_shuffle_service,
        stalls: builder.stalls_on_any_cluster,
        placed_readers: builder.placed_readers,
    };
    let recording = recording::of(facts, &jobs, (stages, &builder.rdds), &lives, span, conf.flag(Key::Dynamic));
    let mut model = Model {
        conf: kinds.model.conf,
        costs: model::Costs {
            executor_warm_up: warm_up.executor,
            executor_startup: startup.unwrap_or(0),
            fetch_retry: fetch_retry.unwrap_or(0),
            ..model::Costs::default()
        },
        cluster: model::Cluster { executors: places.into(), ..placement.cluster },
        pools: settings.pools,
        workload: Arc::new(builder.workload),
        ..Model::default()
    };
    adapt_settings(&mut model.conf, excludes, lost_shuffle_service, impatience);
    let log = LogKnowledge { recording: recording.into(), fleet, unknowns, estimates, references: Vec::new() };
    let spec = Spec { model, log: Some(log.into()), ..Spec::default() };
    stagesim_spec::resolve(&spec, &[], 0, &[])?;
    let started = facts.application_started.or_else(|| facts.jobs.values().filter_map(|job| job.submitted).min());
    Ok(Log { spec, warnings: damage.warnings(), started, user: facts.user.clone() })
}

fn check_executors(facts: &Facts, lives: &Lives, jobs: &[Job], damage: &mut Damage) -> Result<(), Problem> {
    for (executor, life) in facts.executors.iter().zip(lives).filter(|(executor, _)| executor.added.is_none()) {
        damage.unannounced_executors += u64::from(life.is_some());
        damage.unknown_executors += u64::from(life.is_none() && executor.removed.is_some());
    }
    if lives.iter().any(Option::is_some) {
        return Ok(());
    }
    let waited = jobs.iter().map(|job| job.end - job.submit).max().unwrap_or(0);
    Err(Problem::new(
        format!("no task ran: a job waited {} for executors that never came", show_duration(waited)),
        "see the cluster manager's log for why it gave none, such as a full queue or executors too large for any host",
    ))
}

/// Where the replay must differ from the log's settings in order to do what the log did.
fn adapt_settings(
    conf: &mut Conf,
    excludes: bool,
    lost_shuffle_service: bool,
    impatience: Option<locality_wait::Impatience>,
) {
    // The cluster manager's answers are in the log and could not be foreseen, so executors come and go as recorded.
    let off = [Key::Dynamic].into_iter().chain(exclusion::KEYS.into_iter().filter(|_| excludes));
    for key in off.chain(lost_shuffle_service.then_some(Key::ShuffleService)) {
        if conf.flag(key) {
            set(conf, key, false);
        }
    }
    if let Some(impatience) = impatience {
        let waits: &[Key] = if impatience.waits_for_process { &Key::LEVEL_WAITS[1..] } else { &[Key::LocalityWait] };
        let are_set = Key::LEVEL_WAITS.into_iter().filter(|key| conf.is_set(*key) && !impatience.waits_for_process);
        for key in Vec::from_iter(waits.iter().copied().chain(are_set)) {
            set(conf, key, 0);
        }
    }
}

/// `aborts` tells whether a stage's own failures end its job.
fn add_jobs(
    builder: &mut workload::Builder,
    jobs: &IdVec<JobIndex, Job>,
    graph: &Graph,
    aborts: impl Fn(stage::StageIndex) -> bool,
) {
    let zero: Ms = jobs[JobIndex(0)].submit;
    let mut fails_by_itself = jobs.map(|_| false);
    graph.stages.entries().for_each(|(index, stage)| fails_by_itself[stage.job] |= aborts(index));
    for ((index, job), arrival) in jobs.entries().zip(&arrivals::infer(jobs, graph)) {
        let last = graph.targets[index].map(|id| (id, &graph.stages[id]));
        let name = if job.name.is_empty() { "job" } else { &job.name };
        let target = builder.target(last);
        builder.workload.jobs.push(model::Job {
            pool: job.origin.pool.clone(),
            at: arrival.at.map_or(0, |at| at - zero),
            after: arrival.after.clone(),
            gap: arrival.gap,
            timeout: (job.failure.is_some() && !fails_by_itself[index]).then(|| (job.end - job.submit).max(1)),
            wrap_up: driver::wrap_up(job, last.map(|(_, stage)| stage)),
            endless: job.unfinished,
            ..model::Job::new(format!("{name}#{}", job.id), target)
        });
    }
}
