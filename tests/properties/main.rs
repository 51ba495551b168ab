//! What holds for every scenario, checked on seeded random ones. `PROPTEST_CASES` sets how many.

mod agents;
mod audit;
mod audit_data;
mod generate;
mod rounds;
mod shared;

use std::sync::Arc;

use generate::{Dice, Features};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use stagesim_engine::{
    Catalogue, Declines, Departure, JobFailure, Note, Options, Outcome, Policies, Simulation, Trace, Usage,
};
use stagesim_model::{Demands, Model, PerPartition};

fn model(seed: u64, features: Features) -> Model {
    read(&generate::scenario(&mut Dice::new(seed), features).to_string(), seed)
}

fn model_with_demands(seed: u64, features: Features) -> Model {
    let dice = &mut Dice::new(seed);
    let mut scenario = generate::scenario(dice, features);
    generate::add_demands(&mut scenario, dice);
    read(&scenario.to_string(), seed)
}

fn read(text: &str, seed: u64) -> Model {
    // Shown if the test fails, to replay with `stagesim run --seed`.
    println!("{text}");
    let scenario = stagesim_input::Scenario::from_bytes("generated", text.as_bytes(), Policies::default().infos());
    scenario.unwrap_or_else(|errors| panic!("{errors}")).checked(seed, &[], Policies::default().infos()).unwrap()
}

/// Without faults or barriers, Spark never hangs.
fn may_hang(model: &Model) -> bool {
    model.cluster.executors.iter().any(|executor| executor.leaves.is_some())
        || model.workload.rdds.iter().any(|rdd| rdd.barrier || rdd.failures != PerPartition::Same(0))
}

/// `None` for a run in which Spark would hang.
fn simulate(model: &Model, declines: Declines) -> Option<Trace> {
    let result = stagesim_engine::simulate(model, &Policies::default(), Options { declines });
    result.map_err(|problem| assert!(may_hang(model) && problem.cause.contains("can never finish"), "{problem:?}")).ok()
}

fn audit_all(model: &Model, trace: &Trace) {
    audit::no_core_or_gpu_is_booked_twice(model, trace);
    audit_data::tasks_compute_what_is_not_cached_from_inputs_that_exist(model, trace);
    audit::barrier_tasks_start_together(trace);
    audit::excluded_executors_get_no_task(model, trace);
    audit::allocation_keeps_its_maximum_and_releases_only_idle_executors(model, trace);
    audit::no_job_outlives_its_cancellation(model, trace);
    audit::every_job_ends_with_its_work_done(model, trace);
    audit::running_time_adds_up_to_the_attempts(trace);
}

fn start(model: &Model) -> Simulation {
    Simulation::new(Arc::new(model.clone()), &Policies::default(), Options::default()).unwrap()
}

fn any_features() -> impl Strategy<Value = Features> {
    any::<u64>().prop_map(|seed| Features::draw(&mut Dice::new(seed)))
}

fn config() -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 0, ..Default::default() }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn every_run_is_sound(seed: u64, features in any_features()) {
        let model = model(seed, features);
        let trace = simulate(&model, Declines::None);
        prop_assume!(trace.is_some());
        audit_all(&model, &trace.unwrap());
    }

    #[test]
    fn every_run_under_demands_is_sound_and_within_capacity(seed: u64, features in any_features()) {
        let model = model_with_demands(seed, features);
        let trace = simulate(&model, Declines::None);
        prop_assume!(trace.is_some());
        audit_all(&model, trace.as_ref().unwrap());
        audit_data::no_host_gives_more_than_its_capacity(&model, &trace.unwrap());
    }

    #[test]
    fn a_task_that_lacks_nothing_runs_as_in_the_fixed_form(seed: u64, features in any_features(), delay in 0..3u64) {
        let mut fixed = model(seed, features);
        (fixed.costs.launch_delay_us, fixed.costs.executor_warm_up) = (delay * 700, delay * 100);
        let mut shared = fixed.clone();
        shared.cluster.hosts.iter_mut().for_each(|host| host.capacity.cores = Some(64));
        for rdd in Arc::make_mut(&mut shared.workload).rdds.iter_mut() {
            rdd.demands = Some(Box::new(Demands { cpu: 1.0, gc: 0.5, memory_bytes: PerPartition::Same(1 << 40), ..Demands::default() }));
        }
        let decisions = |model| simulate(model, Declines::None).map(|trace| (trace.tasks, trace.jobs));
        prop_assert_eq!(decisions(&shared), decisions(&fixed));
    }

    /// With declines listed, every task set is offered every slot at every tick, as in Spark.
    #[test]
    fn the_shortcuts_change_no_decision(seed: u64, features in any_features()) {
        let model = model(seed, features);
        let decisions = |declines| simulate(&model, declines).map(|trace| (trace.tasks, trace.jobs));
        prop_assert_eq!(decisions(Declines::None), decisions(Declines::All));
    }

    /// Only a long lineup makes a full pass look whether it can stop early.
    #[test]
    fn the_shortcuts_change_no_decision_on_a_large_idle_cluster(seed: u64, faults: bool) {
        let dice = &mut Dice::new(seed);
        let mut scenario = generate::scenario(dice, Features { locality: true, faults, ..Features::default() });
        generate::add_bystanders(&mut scenario, dice);
        let model = read(&scenario.to_string(), seed);
        let tasks = |declines| simulate(&model, declines).map(|trace| trace.tasks);
        prop_assert_eq!(tasks(Declines::None), tasks(Declines::All));
    }

    #[test]
    fn the_same_seed_gives_the_same_run(seed: u64, features in any_features()) {
        prop_assert_eq!(simulate(&model(seed, features), Declines::None), simulate(&model(seed, features), Declines::None));
    }

    #[test]
    fn a_clone_taken_midway_finishes_alike_on_another_thread(seed: u64, features in any_features(), events in 0..100) {
        let model = model(seed, features);
        let mut simulation = start(&model);
        for _ in 0..events {
            simulation.step().ok();
        }
        let clone = simulation.clone();
        let elsewhere = std::thread::spawn(|| clone.finish().ok());
        let whole = simulate(&model, Declines::None);
        prop_assert_eq!(&simulation.finish().ok(), &whole);
        prop_assert_eq!(elsewhere.join().unwrap(), whole);
    }

    #[test]
    fn without_caps_or_locality_no_policy_idles_a_core(seed: u64) {
        let model = model(seed, Features::default());
        audit::no_core_idles_while_a_task_waits(&model, &simulate(&model, Declines::None).unwrap());
    }

    #[test]
    fn caps_hold(seed: u64, locality: bool) {
        let model = model(seed, Features { caps: true, locality, ..Features::default() });
        audit::caps_hold(&model, &simulate(&model, Declines::None).unwrap());
    }
}

/// The audits say nothing about a kind of trouble that never comes up.
#[test]
fn the_scenarios_reach_every_kind_of_trouble() {
    let models = (0..200).map(|seed| model(seed, Features::draw(&mut Dice::new(!seed))));
    let traces: Vec<_> = models.filter_map(|model| simulate(&model, Declines::None)).collect();
    assert!(traces.len() >= 180, "only {} runs end", traces.len());
    let occurs = |what: &str, test: &dyn Fn(&Trace) -> bool| assert!(traces.iter().any(test), "no run has {what}");
    for outcome in [Outcome::Failed, Outcome::FetchFailed, Outcome::Killed, Outcome::Lost] {
        occurs(outcome.name(), &|trace| trace.tasks.iter().any(|task| task.outcome == outcome));
    }
    for how in [Departure::Lost, Departure::Crashed, Departure::Drained, Departure::Released] {
        occurs(&format!("{how:?}"), &|trace| {
            trace.executors.iter().any(|it| it.left.is_some_and(|left| left.1 == how))
        });
    }
    occurs("an exclusion", &|trace| trace.notes.iter().any(|(_, note)| matches!(note, Note::ExecutorExcluded(..))));
    occurs("a barrier", &|trace| trace.tasks.iter().any(|it| trace.stages[trace.task_sets[it.task_set].stage].barrier));
    occurs("GPUs", &|trace| trace.stages.iter().any(|stage| stage.needs_more_than_cores));
    occurs("a cancelled job", &|trace| trace.jobs.iter().any(|job| job.failure == Some(JobFailure::Cancelled)));
}

#[test]
fn the_scenarios_with_demands_run_short_of_everything() {
    let traces = (0..30).filter_map(|seed| simulate(&model_with_demands(seed, Features::default()), Declines::None));
    let mut sums = [0; 8];
    for Usage { time, cache_misses, evicted_blocks, blocks_without_room, .. } in
        traces.flat_map(|trace| trace.task_sets.map(|set| set.usage).to_vec())
    {
        let amounts = [
            time.gc,
            time.spill,
            time.fetch,
            time.recompute,
            time.contention,
            cache_misses,
            evicted_blocks,
            blocks_without_room,
        ];
        sums.iter_mut().zip(amounts).for_each(|(sum, amount)| *sum += amount);
    }
    assert!(!sums.contains(&0), "{sums:?}");
}
