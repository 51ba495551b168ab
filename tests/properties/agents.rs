//! Episodes in which an agent decides, and policies that look at stages or cap jobs.

use std::sync::Arc;

use proptest::prelude::*;
use stagesim_engine::episode::{Episode, EpisodeOptions, Objective, Observation, STAGE_COLUMNS, Status};
use stagesim_engine::{Catalogue, Child, Claimant, Declines, Options, Policies, Policy, Rank, StageView, Trace};
use stagesim_model::Model;

use crate::generate::{Dice, Features};
use crate::{any_features, audit_all, config, may_hang, model, model_with_demands, simulate};

const OPTIONS: EpisodeOptions =
    EpisodeOptions { max_stages: 200, max_edges: 400, oracle: false, objective: Objective::JobTime };

fn start(model: &Model, options: EpisodeOptions) -> Option<Episode> {
    Episode::new(Arc::new(model.clone()), &Policies::default(), options, &mut || Ok(())).ok()
}

/// The trace, unless it got stuck, and the sum of the costs.
fn play(episode: &mut Episode, mut agent: impl FnMut(&Observation) -> (usize, u32)) -> (Option<Trace>, u64) {
    let (mut seen, mut cost) = (Observation::default(), 0);
    while *episode.status() == Status::Running {
        episode.observe(&mut seen);
        let (row, cores) = agent(&seen);
        let step = episode.step(row, cores, &mut || Ok(()));
        assert_eq!(step.was_valid, seen.action_mask.get(row) == Some(&true));
        cost += step.cost_ms;
    }
    (episode.trace().ok(), cost)
}

fn column(name: &str) -> usize {
    STAGE_COLUMNS.iter().position(|column| *column == name).unwrap()
}

fn under(mode: &str, policies: &Policies, mut model: Model) -> Model {
    let _ = model.conf.set("spark.scheduler.mode", mode, policies.infos()).unwrap();
    model
}

fn run(policy: impl Policy, model: &Model) -> Option<Trace> {
    let policies = Policies::default().with(policy);
    stagesim_engine::simulate(&under("MINE", &policies, model.clone()), &policies, Options::default()).ok()
}

type Reading = fn(&StageView) -> f64;

const READINGS: [Reading; 12] = [
    |stage| stage.unfinished_tasks().into(),
    |stage| stage.waiting_tasks().into(),
    |stage| stage.running_cpus(),
    |stage| stage.estimated_task_ms(),
    |stage| stage.job().estimated_work_ms(),
    |stage| stage.job().running_cpus(),
    |stage| stage.parents().chain(stage.children()).map(|other| other.estimated_work_ms()).sum(),
    |stage| stage.job().stages().map(|other| f64::from(other.running_tasks())).sum(),
    |stage| f64::from(stage.id() * stage.job().cluster().active_jobs() % 3),
    |stage| f64::from(stage.id()) * stage.job().cluster().free_cores() % 3.0,
    |stage| f64::from(stage.id() * stage.job().cluster().coming_jobs().len() as u32 % 3),
    |stage| -((stage.waited_ms() + stage.job().waited_ms()) as f64),
];

/// Ranks by one reading. If it reads the others too, the engine asks it again after every change.
struct By {
    reading: Reading,
    reads_all: bool,
}

impl Policy for By {
    fn name(&self) -> &str {
        "MINE"
    }

    fn rank(&self, child: &Child) -> Rank {
        let stage = child.stage().unwrap();
        if self.reads_all {
            READINGS.iter().for_each(|reading| _ = reading(&stage));
        }
        Rank::by((self.reading)(&stage))
    }

    fn ignores_pools(&self) -> bool {
        true
    }
}

struct Capped(f64);

impl Policy for Capped {
    fn name(&self) -> &str {
        "MINE"
    }

    fn rank(&self, _: &Child) -> Rank {
        Rank::by(0.0)
    }

    fn max_cores(&self, _: &Claimant) -> Option<f64> {
        Some(self.0)
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn a_random_agent_reaches_a_sound_end_at_the_cost_of_all_job_times(
        seed: u64, features in any_features(), has_demands: bool, max_stages in prop::sample::select(&[1, 3, 200][..]),
    ) {
        let model = if has_demands { model_with_demands(seed, features) } else { model(seed, features) };
        let Some(mut episode) = start(&model, EpisodeOptions { max_stages, max_edges: max_stages, ..OPTIONS }) else {
            prop_assert!(may_hang(&model));
            return Ok(());
        };
        let dice = &mut Dice::new(seed);
        let (trace, cost) = play(&mut episode, |seen| {
            assert!(seen.stages.len() <= max_stages && seen.edges.len() <= max_stages);
            assert!(seen.stages.iter().flatten().all(|value| *value >= 0.0));
            for (row, _) in seen.stages.iter().zip(&seen.action_mask).filter(|(_, is_open)| **is_open) {
                assert!(row[column("waiting_tasks")] > 0.0);
            }
            (dice.upto(8) as usize, dice.upto(6) as u32)
        });
        let Some(trace) = trace else {
            prop_assert!(may_hang(&model), "{:?}", episode.status());
            return Ok(());
        };
        audit_all(&model, &trace);
        prop_assert_eq!(cost, trace.jobs.iter().map(|job| job.finish - job.submit).sum::<u64>());
    }

    #[test]
    fn an_agent_idles_no_core_and_keeps_the_caps_of_pools(seed: u64, caps: bool) {
        let (model, dice) = (model(seed, Features { caps, ..Features::default() }), &mut Dice::new(seed));
        let (trace, _) = play(&mut start(&model, OPTIONS).unwrap(), |_| (dice.upto(8) as usize, dice.upto(3) as u32));
        let audit = if caps { crate::audit::caps_hold } else { crate::audit::no_core_idles_while_a_task_waits };
        audit(&model, &trace.unwrap());
    }

    #[test]
    fn an_agent_that_leaves_every_choice_to_fifo_gets_the_run_of_fifo(seed: u64, locality: bool, dynamic: bool) {
        let model = under("FIFO", &Policies::default(), model(seed, Features { locality, dynamic, ..Features::default() }));
        let options = EpisodeOptions { objective: Objective::Makespan, ..OPTIONS };
        let (trace, cost) = play(&mut start(&model, options).unwrap(), |_| (usize::MAX, u32::MAX));
        let (trace, fifo) = (trace.unwrap(), simulate(&model, Declines::None).unwrap());
        prop_assert_eq!(cost, fifo.jobs.iter().map(|job| job.finish).max().unwrap() - fifo.jobs.first().unwrap().submit);
        prop_assert_eq!((trace.tasks, trace.jobs), (fifo.tasks, fifo.jobs));
    }

    #[test]
    fn a_clone_of_an_episode_goes_on_alike_on_another_thread(seed: u64, features in any_features(), steps in 0..12) {
        let Some(mut episode) = start(&model(seed, features), OPTIONS) else { return Ok(()) };
        (0..steps).for_each(|step| _ = episode.step(step as usize, 2, &mut || Ok(())));
        let last_open = |seen: &Observation| (seen.action_mask.iter().rposition(|is_open| *is_open).unwrap_or(0), 3);
        let mut clone = episode.clone();
        let elsewhere = std::thread::spawn(move || play(&mut clone, last_open));
        prop_assert_eq!(play(&mut episode, last_open), elsewhere.join().unwrap());
    }

    #[test]
    fn a_policy_is_asked_again_whenever_what_it_read_has_changed(seed: u64, features in any_features(), nth in 0..12usize) {
        let (model, reading) = (model(seed, features), READINGS[nth]);
        let [sparing, eager] = [false, true].map(|reads_all| run(By { reading, reads_all }, &model));
        prop_assert!(sparing.is_some() || may_hang(&model));
        sparing.iter().for_each(|trace| audit_all(&model, trace));
        prop_assert_eq!(sparing, eager);
    }

    #[test]
    fn no_job_passes_its_cap(seed: u64, features in any_features(), cap in 2..5u32) {
        let model = model(seed, Features { barriers: false, gpus: false, ..features });
        let Some(trace) = run(Capped(cap.into()), &model) else {
            prop_assert!(may_hang(&model));
            return Ok(());
        };
        for task in &trace.tasks {
            let (job, now) = (trace.task_sets[task.task_set].job, task.launch);
            let running = trace.tasks.iter().filter(|other| (other.launch..other.finish).contains(&now));
            let sets = running.map(|other| &trace.task_sets[other.task_set]).filter(|set| set.job == job);
            prop_assert!(sets.map(|set| trace.stages[set.stage].task_cpus.0).sum::<u64>() <= u64::from(cap) * 1_000_000_000);
        }
    }
}
