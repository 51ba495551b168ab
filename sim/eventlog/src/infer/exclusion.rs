//! Executors that Spark excluded from a stage after tasks failed on them.
//!
//! A log's failures are replayed on the same tasks, wherever they run, so exclusion would hit healthy executors and
//! could abort a job that succeeded. It is switched off, and the slots that it took away are held in its place.

use rustc_hash::FxHashMap;
use stagesim_model::{Conf, Key, Ms};

use super::step::{Step, Steps};
use crate::conf::set;
use crate::facts::{End, ExecutorNo};

/// Returns whether the log had exclusion at work.
pub(super) fn replace(steps: &mut Steps, conf: &mut Conf) -> bool {
    let keys = [Key::Exclusion, Key::ExclusionInStage, Key::ExclusionInApplication];
    if !keys.iter().any(|key| conf.flag(*key))
        || !steps.iter().flat_map(|step| &step.runs).any(|run| run.end == End::Failed)
    {
        return false;
    }
    for key in keys {
        if conf.flag(key) {
            set(conf, key, false);
        }
    }
    steps.iter_mut().filter(|step| step.completed.is_some()).for_each(hold_slots);
    true
}

/// On an executor whose last tasks all failed, the first of them last until their retry, and the others never happen.
fn hold_slots(step: &mut Step) {
    // When the first of those tasks was launched, and when its code gave up.
    let mut broken: FxHashMap<ExecutorNo, (Ms, Ms)> = FxHashMap::default();
    for run in &step.runs {
        if run.end == End::Failed {
            broken.entry(run.executor).or_insert((run.launch, run.finish - Ms::from(run.overhead)));
        } else if broken.get(&run.executor).is_some_and(|(_, gave_up)| run.launch >= *gave_up) {
            broken.remove(&run.executor);
        }
    }
    let mut next_launch = FxHashMap::default();
    for run in step.runs.iter_mut().rev() {
        let retry = next_launch.insert(run.partition, run.launch);
        match broken.get(&run.executor).filter(|(since, _)| run.end == End::Failed && run.launch >= *since) {
            Some((_, gave_up)) if run.launch < *gave_up => run.finish = run.finish.max(retry.unwrap_or(0)),
            Some(_) => run.end = End::Killed,
            None => {}
        }
    }
}
