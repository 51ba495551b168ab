//! What holds for every scenario, checked on seeded random ones. `PROPTEST_CASES` sets how many.

mod audit;
mod generate;

use generate::{Dice, Features};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use stagesim_engine::{Catalogue, Declines, Options, Policies, Trace};
use stagesim_model::Model;

const CALM: Features = Features { locality: false, faults: false, caps: false };

fn model(seed: u64, features: Features) -> Model {
    read(&generate::scenario(&mut Dice::new(seed), features).to_string(), seed)
}

fn read(text: &str, seed: u64) -> Model {
    // Shown if the test fails, to replay with `stagesim run --seed`.
    println!("{text}");
    let scenario = stagesim_input::Scenario::from_bytes("generated", text.as_bytes(), Policies::default().infos());
    scenario.unwrap_or_else(|errors| panic!("{errors}")).checked(seed, &[], Policies::default().infos()).unwrap()
}

fn simulate(model: &Model, declines: Declines) -> Trace {
    stagesim_engine::simulate(model, &Policies::default(), Options { declines }).unwrap()
}

fn any_features() -> impl Strategy<Value = Features> {
    (prop::bool::weighted(0.8), any::<bool>(), prop::bool::weighted(0.2))
        .prop_map(|(locality, faults, caps)| Features { locality, faults, caps })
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
        audit::no_core_is_booked_twice(&model, &trace);
        audit::no_task_succeeds_without_its_inputs(&model, &trace);
        audit::every_job_ends_with_its_work_done(&model, &trace);
    }

    /// With declines listed, every task set is offered every slot at every tick, as in Spark.
    #[test]
    fn the_shortcuts_change_no_decision(seed: u64, features in any_features()) {
        let model = model(seed, features);
        let (fast, plain) = (simulate(&model, Declines::None), simulate(&model, Declines::All));
        prop_assert_eq!(fast.tasks, plain.tasks);
        prop_assert_eq!(fast.jobs, plain.jobs);
    }

    /// Only a long lineup makes a full pass look whether it can stop early.
    #[test]
    fn the_shortcuts_change_no_decision_on_a_large_idle_cluster(seed: u64, faults: bool) {
        let dice = &mut Dice::new(seed);
        let mut scenario = generate::scenario(dice, Features { locality: true, faults, caps: false });
        generate::add_bystanders(&mut scenario, dice);
        let model = read(&scenario.to_string(), seed);
        prop_assert_eq!(simulate(&model, Declines::None).tasks, simulate(&model, Declines::All).tasks);
    }

    #[test]
    fn the_same_seed_gives_the_same_run(seed: u64, features in any_features()) {
        prop_assert_eq!(simulate(&model(seed, features), Declines::None), simulate(&model(seed, features), Declines::None));
    }

    #[test]
    fn without_caps_or_locality_no_policy_idles_a_core(seed: u64) {
        let model = model(seed, CALM);
        audit::no_core_idles_while_a_task_waits(&model, &simulate(&model, Declines::None));
    }

    #[test]
    fn caps_hold(seed: u64, locality: bool) {
        let model = model(seed, Features { caps: true, locality, ..CALM });
        audit::caps_hold(&model, &simulate(&model, Declines::None));
    }
}
