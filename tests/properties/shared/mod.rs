//! What holds for every shared cluster, under each of the three managers.

mod audit;
mod generate;

use std::sync::Arc;

use proptest::prelude::*;
use stagesim_engine::{Catalogue, ContainerEnd, Ending, Options, Policies, SharedSimulation};
use stagesim_model::shared::{AppId, SharedCluster, SharedModel};
use stagesim_spec::resolve_shared;
use stagesim_spec::shared::{ApplicationSpec, SharedSpec};
use stagesim_study::share::{Detail, SharedRun, Sharing, Traces};

use crate::config;
use crate::generate::Dice;

fn resolve(spec: &SharedSpec) -> SharedModel {
    resolve_shared(spec, 0, Policies::default().infos(), None).unwrap()
}

fn run(spec: &SharedSpec) -> SharedRun {
    let sharing = Sharing { policies: &Policies::default(), threads: Some(1), cancel: None };
    sharing.run(resolve(spec), Detail { alone: false, traces: Traces::All }, &mut |_, _| {}).unwrap()
}

proptest! {
    // Each case has several applications.
    #![proptest_config(ProptestConfig { cases: config().cases / 3, ..config() })]

    #[test]
    fn every_shared_run_is_sound(seed: u64) {
        let run = run(&generate::shared(seed));
        audit::no_host_is_overbooked_or_used_while_away(&run);
        audit::no_queue_passes_its_maximum(&run);
        audit::every_application_ends_or_is_reported(&run);
        audit::executors_run_only_in_containers(&run);
        for (result, application) in run.applications.iter().zip(&run.model.applications) {
            if let (Some(trace), Some(_)) = (&result.trace, result.finish) {
                crate::audit::no_core_or_gpu_is_booked_twice(&application.model, trace);
                crate::audit::every_job_ends_with_its_work_done(&application.model, trace);
                crate::audit::running_time_adds_up_to_the_attempts(trace);
            }
        }
    }

    #[test]
    fn running_ahead_changes_nothing(seed: u64) {
        let model = Arc::new(resolve(&generate::shared(seed)));
        let start = || SharedSimulation::new(Arc::clone(&model), &Policies::default());
        prop_assert_eq!(start().finish(), start().in_lockstep().finish());
    }

    #[test]
    fn the_time_alone_is_that_of_a_run_alone_even_where_none_is_made(seed: u64) {
        let policies = Policies::default();
        let sharing = Sharing { policies: &policies, threads: Some(1), cancel: None };
        let run = sharing.run(resolve(&generate::shared(seed)), Detail::FULL, &mut |_, _| {}).unwrap();
        for (id, result) in run.applications.entries().filter(|(_, it)| it.finish.is_some() && it.wait + it.short == 0) {
            let alone = SharedSimulation::new(Arc::new(run.model.alone(id, result.submit.unwrap())), &policies).finish();
            prop_assert_eq!(result.alone, alone.applications[AppId(0)].finish.map(|end| end - result.submit.unwrap()));
        }
    }

    #[test]
    fn with_room_for_all_each_runs_task_for_task_as_it_does_by_itself(seed: u64) {
        let (dice, policies) = (&mut Dice::new(seed), Policies::default());
        let applications = (0..3).map(|nth| {
            let own = generate::application(format!("app{nth}"), &generate::scenario(dice, false));
            ApplicationSpec { at: dice.upto(5000), ..own }
        });
        let cluster = SharedCluster::uniform(30, 8, None);
        let spec = SharedSpec { applications: applications.collect(), cluster, ..SharedSpec::default() };
        let run = run(&spec);
        for (own, result) in spec.applications.iter().zip(&run.applications) {
            let model = stagesim_spec::resolve(&own.spec, &[], own.spec.seed(), policies.infos()).unwrap();
            let alone = stagesim_engine::simulate(&model, &policies, Options::default());
            prop_assert_eq!(result.why.as_ref(), alone.as_ref().err());
            if let Ok(alone) = &alone {
                prop_assert_eq!(result.trace.as_ref(), Some(alone));
                prop_assert_eq!(result.wait + result.short, 0);
            }
        }
    }
}

#[test]
fn the_generated_clusters_meet_every_kind_of_trouble() {
    let runs: Vec<SharedRun> = (0..60).map(|seed| run(&generate::shared(seed))).collect();
    let lives = || runs.iter().flat_map(|run| &run.trace.applications);
    for ending in ["NotSubmitted", "Refused", "Starved", "Deadlocked", "DriverLost"] {
        assert!(lives().any(|life| format!("{:?}", life.ending).starts_with(ending)), "{ending}");
    }
    assert!(lives().filter(|life| life.ending == Ending::Finished).count() > lives().count() / 2);
    assert!(runs.iter().any(|run| !run.holders(AppId(1)).is_empty()));
    for how in [ContainerEnd::GivenBack, ContainerEnd::Preempted, ContainerEnd::HostLeft] {
        assert!(runs.iter().flat_map(|run| &run.trace.containers).any(|container| container.how == how), "{how:?}");
    }
}
