//! Executors that Spark excluded from a stage after tasks failed on them.
//!
//! A log's failures are replayed on the same tasks, wherever they run, so exclusion would hit healthy executors and
//! could abort a job that succeeded. It is switched off, and the slots that it took away are held in its place.

use rustc_hash::FxHashMap;
use stagesim_model::{Conf, Key, Ms};

use super::stage::{PerStage, Stage};
use crate::facts::{End, ExecutorNo};

pub(super) const KEYS: [Key; 3] = [Key::Exclusion, Key::ExclusionInStage, Key::ExclusionInApplication];

pub(super) fn was_at_work(stages: &PerStage<Stage>, conf: &Conf) -> bool {
    KEYS.iter().any(|key| conf.flag(*key))
        && stages.iter().flat_map(|stage| &stage.attempts).any(|attempt| attempt.end == End::Failed)
}

/// How and when each attempt ends in the replay. On an executor whose last tasks all failed, the first of them last
/// until their retry, and the others are no failures.
pub(super) fn ends(stage: &Stage, was_at_work: bool) -> Vec<(End, Ms)> {
    // When the first of those tasks was launched, and when its code gave up.
    let mut broken: FxHashMap<ExecutorNo, (Ms, Ms)> = FxHashMap::default();
    for attempt in stage.attempts.iter().filter(|_| was_at_work && stage.completed.is_some()) {
        if attempt.end == End::Failed {
            broken.entry(attempt.executor).or_insert((attempt.launch, attempt.launch + attempt.run_time()));
        } else if broken.get(&attempt.executor).is_some_and(|(_, gave_up)| attempt.launch >= *gave_up) {
            broken.remove(&attempt.executor);
        }
    }
    let mut ends: Vec<(End, Ms)> = stage.attempts.iter().map(|attempt| (attempt.end, attempt.finish)).collect();
    let mut next_launch = FxHashMap::default();
    for (attempt, (end, finish)) in stage.attempts.iter().zip(&mut ends).rev().filter(|_| !broken.is_empty()) {
        let retry = next_launch.insert(attempt.partition, attempt.launch);
        match broken.get(&attempt.executor).filter(|(since, _)| *end == End::Failed && attempt.launch >= *since) {
            Some((_, gave_up)) if attempt.launch < *gave_up => *finish = retry.unwrap_or(0).max(*finish),
            Some(_) => *end = End::Killed,
            None => {}
        }
    }
    ends
}
