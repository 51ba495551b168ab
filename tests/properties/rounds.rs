//! The record of offer rounds: it changes nothing, and it agrees with the trace.

use std::collections::BTreeSet;

use proptest::prelude::*;
use stagesim_engine::rounds::*;
use stagesim_engine::{Declines, ExecutorId, TaskId, Trace};
use stagesim_model::{Cpus, Key, Locality, Model, Ms};

use crate::generate::{Dice, Features};
use crate::{any_features, config, model, simulate, start};

const WHOLE: Window = Window { from: 0, until: WindowEnd::Time(Ms::MAX), most_entries: usize::MAX };

fn watch(model: &Model, window: Window) -> (Rounds, Trace) {
    let mut simulation = start(model);
    simulation.watch_offers(window);
    while simulation.is_watching() && simulation.step().unwrap() {}
    (simulation.take_rounds(), simulation.finish().unwrap())
}

fn turns(round: &Round) -> impl Iterator<Item = &Turn> {
    round.queue.iter().filter_map(|queued| if let Member::TaskSet(turn) = &queued.member { Some(turn) } else { None })
}

fn launches(rounds: &Rounds) -> Vec<TaskId> {
    let taken = rounds.rounds.iter().flat_map(turns).flat_map(|turn| &turn.taken);
    let mut tasks: Vec<_> = taken.map(|taken| taken.task).collect();
    tasks.sort_unstable();
    tasks
}

fn audit(model: &Model, trace: &Trace, round: &Round) {
    let mut free: Vec<(ExecutorId, Cpus)> = round.free.iter().map(|free| (free.executor, free.cores)).collect();
    let mut next_task = turns(round).flat_map(|turn| &turn.taken).map(|taken| taken.task.0).min().unwrap_or(0);
    for turn in turns(round) {
        let cpus = trace.stages[trace.task_sets[turn.task_set].stage].task_cpus;
        // The queue's order is the order of the launches.
        let ids: BTreeSet<u32> = turn.taken.iter().map(|taken| taken.task.0).collect();
        assert!(ids.iter().copied().eq(next_task..next_task + turn.taken.len() as u32), "{round:?}");
        next_task += turn.taken.len() as u32;
        for taken in &turn.taken {
            let task = &trace.tasks[taken.task];
            assert_eq!((task.launch, task.task_set, task.executor), (round.time, turn.task_set, taken.executor));
            assert!(task.locality <= taken.timer.level.max(Locality::NodeLocal), "{taken:?}");
            let (_, cores) = free.iter_mut().find(|(executor, _)| *executor == taken.executor).unwrap();
            cores.0 = cores.0.checked_sub(cpus.0).unwrap();
        }
        let fewest = model.demand(None).cpus;
        let left: BTreeSet<_> = free.iter().filter(|(_, cores)| *cores >= fewest).map(|(id, _)| *id).collect();
        let refused: BTreeSet<_> = turn.refused.iter().flat_map(|refused| refused.executors.clone()).collect();
        match turn.end {
            TurnEnd::NotReached => assert!(left.is_empty(), "{round:?}"),
            TurnEnd::Done if turn.waiting as usize > turn.taken.len() => assert_eq!(refused, left, "{round:?}"),
            _ => {}
        }
        for refused in &turn.refused {
            if let Refusal::Locality(timer) = refused.reason {
                assert!(timer.level < Locality::Any && round.time < timer.since + timer.wait, "{round:?}");
            }
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: config().cases / 4, ..config() })]

    #[test]
    fn every_launch_is_a_taken_offer_and_every_core_left_has_a_reason(seed: u64, features in any_features()) {
        let model = model(seed, features);
        let plain = simulate(&model, Declines::None);
        prop_assume!(plain.is_some());
        let (rounds, trace) = watch(&model, WHOLE);
        prop_assert_eq!(Some(&trace), plain.as_ref());
        prop_assert_eq!(launches(&rounds), trace.tasks.ids().collect::<Vec<_>>());
        rounds.rounds.iter().for_each(|round| audit(&model, &trace, round));
    }

    /// Outside the window the shortcuts are on, and they must leave no mark on what is inside.
    #[test]
    fn a_window_has_the_rounds_of_its_time(seed: u64, features in any_features(), from in 0..15_000u64, length in 0..9_000u64) {
        let model = model(seed, features);
        let plain = simulate(&model, Declines::None);
        prop_assume!(plain.is_some());
        let (part, trace) = watch(&model, Window { from, until: WindowEnd::Time(from + length), ..WHOLE });
        prop_assert_eq!(Some(trace), plain);
        let mut all = watch(&model, WHOLE).0.rounds;
        all.retain(|round| (from..=from + length).contains(&round.time));
        prop_assert_eq!(part.rounds, all);
    }

    #[test]
    fn a_full_window_keeps_its_start_or_the_launch_that_it_ends_in(seed: u64, features in any_features(), most_entries in 0..200usize) {
        let model = model(seed, features);
        let plain = simulate(&model, Declines::None).filter(|trace| !trace.tasks.is_empty());
        prop_assume!(plain.is_some());
        let all = watch(&model, WHOLE).0.rounds;
        let (first, trace) = watch(&model, Window { most_entries, ..WHOLE });
        prop_assert!(all.starts_with(&first.rounds) && first.rounds.len() <= most_entries + 1);
        prop_assert!(first.is_cut || first.rounds == all);
        let task = TaskId(Dice::new(seed).upto(trace.tasks.len() as u64 - 1) as u32);
        prop_assert_eq!(Some(trace), plain);
        let most_entries = most_entries + 50;
        let (last, _) = watch(&model, Window { from: 0, until: WindowEnd::Launch(task), most_entries });
        prop_assert!(turns(last.rounds.last().unwrap()).any(|turn| turn.taken.iter().any(|it| it.task == task)));
        prop_assert!(last.rounds.len() <= most_entries);
    }

    #[test]
    fn a_declined_core_is_offered_again_at_every_tick(seed: u64) {
        let model = model(seed, Features { locality: true, ..Features::default() });
        let (rounds, interval) = (watch(&model, WHOLE).0.rounds, model.conf.time(Key::ReviveInterval));
        for pair in rounds.windows(2) {
            let mut reasons = turns(&pair[0]).last().into_iter().flat_map(|turn| &turn.refused);
            if reasons.any(|refused| matches!(refused.reason, Refusal::Locality(_))) {
                prop_assert!(pair[1].time - pair[0].time <= interval);
            }
        }
    }
}

#[test]
fn the_scenarios_reach_most_answers() {
    let models = (0..200).map(|seed| model(seed, Features::draw(&mut Dice::new(!seed))));
    let mut seen = BTreeSet::new();
    let mut see = |what: String| seen.insert(what.split(['(', ' ']).next().unwrap().to_owned());
    for model in models.filter(|model| simulate(model, Declines::None).is_some()) {
        for round in watch(&model, WHOLE).0.rounds {
            see(format!("{:?}", round.cause));
            for turn in turns(&round) {
                see(format!("{:?}", turn.end));
                turn.refused.iter().for_each(|refused| _ = see(format!("{:?}", refused.reason)));
            }
        }
    }
    let expected = "ReviveTick TaskEnded ExecutorAdded TaskSetSubmitted TaskFailed ExecutorLost SlowTask Done NotReached \
        Idle Capped BarrierLacksSlots BarrierNotPlaced Locality TooFewGpus ExcludedForApplication ExcludedForStage \
        ExcludedForTasks CopyOnSameHost NothingPending";
    assert_eq!(Vec::from_iter(expected.split(' ').filter(|name| !seen.contains(*name))), [""; 0]);
}
