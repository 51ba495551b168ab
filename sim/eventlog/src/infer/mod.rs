//! From what a log recorded to the workload behind it. Nothing here keeps a launch time or a placement.

mod arrivals;
mod blocks;
mod caches;
mod costs;
mod driver;
mod exclusion;
mod executors;
mod graph;
mod jobs;
mod preferences;
mod recording;
mod remote_price;
mod settings;
mod silence;
mod slots;
mod slow_hosts;
mod stats;
mod step;
mod warm_up;
mod workload;

use std::collections::BTreeMap;
use std::sync::Arc;

use costs::Place;
use executors::Life;
use graph::Graph;
use jobs::Job;
use slow_hosts::Slowness;
use stagesim_model::{self as model, Executor, HostId, IdVec, JobIndex, Key, Model, Problem, ProfileId, Recording};
use stagesim_spec::Spec;
use stagesim_spec::log::{Fleet, LogKnowledge, Unknowns};
use step::{Preference, Run};

use crate::Log;
use crate::conf::set;
use crate::damage::Damage;
use crate::facts::{End, ExecutorNo, Facts};

pub(crate) fn log(mut facts: Facts, mut damage: Damage) -> Result<Log, Problem> {
    let jobs = jobs::finished(&mut facts, &mut damage)?;
    let settings = settings::read(&facts, &mut damage);
    let graph = graph::build(&mut facts, &jobs, settings.conf.flag(Key::ShuffleService), &mut damage)?;
    let timelines = slots::timelines(&graph.steps, facts.executors.len());
    let mut lives = executors::lives(&facts, &settings.conf, &graph.steps, &timelines, &mut damage);
    if lives.iter().all(Option::is_none) {
        return Err(Problem::new("the log shows no executor and no task", "use a whole log from Spark 1.5 or later"));
    }
    let mut model = Model { conf: settings.conf, pools: settings.pools, ..Model::default() };
    let lost_shuffle_service = executors::drop_shuffle_service(&mut lives, &mut model.conf);
    let fleet = Fleet { instances: settings.instances, lost_shuffle_service, ..Fleet::default() };
    let hosts = executors::hosts(&facts, &mut model.cluster);
    let unknowns = Unknowns { had_allocation_file: settings.had_allocation_file, ..Unknowns::default() };
    let mut inference = Inference {
        facts,
        jobs,
        graph,
        lives,
        hosts,
        slow: IdVec::new(),
        profiles: BTreeMap::new(),
        model,
        fleet,
        unknowns,
        damage,
    };
    inference.add_executors();
    inference.separate_work(timelines);
    let Inference { facts, jobs, graph, lives, .. } = &inference;
    let recording = recording::of(facts, jobs, &graph.steps, lives, inference.zero());
    inference.unknowns.exclusion_replaced = exclusion::replace(&mut inference.graph.steps, &mut inference.model.conf);
    inference.add_workload();
    inference.finish(recording)
}

struct Inference {
    facts: Facts,
    jobs: IdVec<JobIndex, Job>,
    graph: Graph,
    lives: IdVec<ExecutorNo, Option<Life>>,
    hosts: IdVec<ExecutorNo, HostId>,
    slow: IdVec<HostId, Option<Slowness>>,
    /// By Spark's id, those that an executor can serve.
    profiles: BTreeMap<u32, ProfileId>,
    model: Model,
    fleet: Fleet,
    unknowns: Unknowns,
    damage: Damage,
}

impl Inference {
    /// The simulation's zero on the driver's clock.
    fn zero(&self) -> model::Ms {
        self.jobs[JobIndex(0)].submit
    }

    fn add_executors(&mut self) {
        let workload = Arc::make_mut(&mut self.model.workload);
        for (id, profile) in &self.facts.profiles {
            if profile.is_task_only() || self.facts.executors.iter().any(|executor| executor.profile == *id) {
                self.profiles.insert(*id, workload.profiles.push(profile.clone()));
            }
        }
        let end = self.jobs.iter().map(|job| job.end).max().unwrap_or(0);
        let places = executors::places(&self.lives, self.zero(), end, |number, cores| self.executor(number, cores));
        self.model.cluster.executors = places.into();
        let model = &mut self.model;
        // Tasks did run, so they did not wait for GPUs that the log does not show.
        if model.conf.is_set(Key::TaskGpus)
            && model.cluster.executors.iter().all(|executor| model.gpus_of(executor) == 0)
        {
            set(&mut model.conf, Key::TaskGpus, 0);
        }
    }

    fn executor(&self, number: ExecutorNo, cores: u32) -> Executor {
        let recorded = &self.facts.executors[number];
        let id = if recorded.id.is_empty() { "unnamed".to_owned() } else { recorded.id.clone() };
        let profile = self.profiles.get(&recorded.profile).copied();
        let profile = profile.filter(|profile| !self.model.workload.profiles[*profile].is_task_only());
        Executor { gpus: recorded.gpus, profile, ..Executor::new(id, self.hosts[number], cores) }
    }

    /// Takes out of each task's time what belongs to its slot, its executor, its host and its distance from its data.
    fn separate_work(&mut self, timelines: slots::Timelines) {
        let has_every_task = self.damage.unfinished_rivals == 0
            && self.graph.steps.iter().all(|step| step.completed.is_none() || !step.lacks_tasks());
        for (number, timeline) in timelines.entries() {
            let Some(life) = self.lives[number] else { continue };
            let gpus = self.model.gpus_of(&self.executor(number, life.cores));
            let (model, profiles) = (&self.model, &self.profiles);
            slots::hand_over(&mut self.graph.steps, timeline, life.joins, has_every_task, |profile| {
                model.demand(profiles.get(&profile).map(|id| &model.workload.profiles[*id])).slots(life.cores, gpus)
            });
        }
        let Self { facts, hosts, model, fleet, unknowns, graph: Graph { steps, .. }, .. } = self;
        driver::set_delays(steps, &self.jobs, &model.conf);
        fleet.warm_up = warm_up::separate(steps, &timelines);
        if !warm_up::hangs_on_luck(steps, &timelines, &self.lives, fleet.warm_up) {
            model.costs.executor_warm_up = fleet.warm_up;
        }
        caches::link(steps, facts);
        preferences::classify(steps, hosts);
        self.slow = slow_hosts::find(steps, hosts, model.cluster.hosts.len());
        unknowns.guessed_blocks = blocks::locate(steps, hosts, &mut model.cluster);
        let healthy_work = |run: &Run| run.work as f64 / self.slow[hosts[run.executor]].map_or(1.0, |slow| slow.factor);
        unknowns.remote_price_measured = remote_price::estimate(steps, healthy_work);
        unknowns.reads_blocks =
            steps.iter().any(|step| step.inputs.is_empty() && matches!(step.preference, Preference::Blocks(_)));
        unknowns.reads_caches = steps.iter().any(|step| matches!(step.preference, Preference::Cache));
        fleet.slowdowns = self.slow.entries().filter_map(|(host, slow)| Some((host, slow.as_ref()?.factor))).collect();
        for executor in model.cluster.executors.iter_mut() {
            executor.slowdown =
                self.slow[executor.host].filter(|slow| !slow.hangs_on_luck).map_or(1.0, |slow| slow.factor);
        }
    }

    fn add_workload(&mut self) {
        let mut builder = workload::Builder::default();
        builder.workload.profiles = self.model.workload.profiles.clone();
        let most_failures = self.model.conf.count(Key::TaskMaxFailures);
        let slots = self.model.cluster.executors.iter().map(|executor| executor.cores).fold(0, u32::saturating_add);
        let fetch_retry = stats::median(self.lives.iter().flatten().filter_map(|life| life.fetch_retry));
        self.model.costs.fetch_retry = fetch_retry.unwrap_or(0);
        let mut fails_by_itself = self.jobs.map(|_| false);
        for step in &self.graph.steps {
            let job = &self.jobs[step.job];
            let mut costs = costs::of(step, job, slots, |run| Place {
                slowness: self.slow[self.hosts[run.executor]],
                hung: self.lives[run.executor].is_some_and(|life| life.fetch_retry.is_none()),
                keeps_warm_up: self.model.costs.executor_warm_up == 0,
                keeps_failed_fetch: fetch_retry.is_none(),
            });
            for cost in &mut costs.of_partition {
                // Failures in several attempts of a stage do not add up in Spark.
                cost.failures = cost.failures.min(most_failures - u32::from(step.completed.is_some()));
                fails_by_itself[step.job] |= cost.failures == most_failures;
            }
            self.damage.filled_tasks += costs.filled;
            self.damage.filled_stages += u64::from(costs.filled > 0);
            self.unknowns.beaten_tasks += step.successes().filter(|run| run.speculative).count() as u64;
            self.unknowns.failed_tasks += step.runs.iter().filter(|run| run.end == End::Failed).count() as u64;
            builder.add(step, &costs.of_partition, self.profiles.get(&step.profile).copied());
        }

        let arrivals = arrivals::infer(&self.jobs, &self.graph);
        for ((index, job), arrival) in self.jobs.entries().zip(&arrivals) {
            let last = self.graph.targets[index].map(|id| (id, &self.graph.steps[id]));
            let name = if job.name.is_empty() { "job" } else { &job.name };
            let target = builder.target(last);
            builder.workload.jobs.push(model::Job {
                pool: job.origin.pool.clone(),
                at: arrival.at.map_or(0, |at| at - self.zero()),
                after: arrival.after.clone(),
                gap: arrival.gap,
                timeout: (job.failed && !fails_by_itself[index]).then(|| (job.end - job.submit).max(1)),
                wrap_up: driver::wrap_up(job, last.map(|(_, step)| step)),
                ..model::Job::new(format!("{name}#{}", job.id), target)
            });
        }
        self.model.workload = Arc::new(builder.workload);
        (self.fleet.stalls, self.fleet.placed_readers) = (builder.stalls_on_any_cluster, builder.placed_readers);
    }

    fn finish(mut self, mut recording: Recording) -> Result<Log, Problem> {
        let zero = self.zero();
        let Self { facts, lives, model, graph, fleet, unknowns, .. } = &mut self;
        let startup = executors::startup(facts, &model.conf, &graph.steps, lives);
        unknowns.startup_measured = startup.is_some();
        model.costs.executor_startup = startup.unwrap_or(0);

        fleet.was_dynamic = model.is_dynamic();
        fleet.any_came_early = lives.iter().flatten().any(|life| life.joins <= zero);
        fleet.first_request_met =
            facts.driver_started.map_or(0, |time| (time + model.costs.executor_startup).saturating_sub(zero));
        if fleet.was_dynamic {
            // The cluster manager's answers are in the log, and could not be foreseen.
            set(&mut model.conf, Key::Dynamic, false);
        }

        recording.application.dynamic = fleet.was_dynamic;
        let log = LogKnowledge { recording: recording.into(), fleet: self.fleet, unknowns: self.unknowns };
        let spec = Spec { model: self.model, log: Some(log.into()), ..Spec::default() };
        stagesim_spec::resolve(&spec, &[], 0, &[])?;
        Ok(Log { spec, warnings: self.damage.warnings() })
    }
}
