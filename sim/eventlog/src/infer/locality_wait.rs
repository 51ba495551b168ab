//! Whether the launches obey the locality wait. Some vendors' builds do not wait, whatever the setting says.

use stagesim_model::{Conf, Key, Locality, Ms};

use super::executors::Lives;
use super::stage::{PerStage, Stage};

/// The waits that the log's Spark did not keep.
pub(super) struct Impatience {
    /// How many stages show it.
    pub stages: u64,
    /// It still waited for the executor with a cached partition.
    pub waits_for_process: bool,
}

/// `None` if the stages that waited are at least as many as those that did not.
pub(super) fn impatience(stages: &PerStage<Stage>, lives: &Lives, conf: &Conf) -> Option<Impatience> {
    let (process, node) = (conf.time(Key::LocalityWaitProcess), conf.time(Key::LocalityWaitNode));
    let (mut patient, mut found) = (0, Impatience { stages: 0, waits_for_process: false });
    for (waited, level) in stages.iter().filter_map(|stage| first_concession(stage, lives)) {
        let is_cached = level == Locality::ProcessLocal;
        if waited >= if is_cached { process + node } else { node } {
            patient += 1;
        } else {
            found.stages += 1;
            found.waits_for_process |= is_cached && waited >= process;
        }
    }
    (found.stages > patient).then_some(found)
}

/// How long after its submission a stage first went to another host while it still had local work for a live executor,
/// and the level of that work. Spark's timer starts no sooner than the submission.
fn first_concession(stage: &Stage, lives: &Lives) -> Option<(Ms, Locality)> {
    let remote = stage.first_attempts().find(|attempt| attempt.is_remote()).filter(|_| !stage.logged.barrier)?;
    let local = stage.first_attempts().filter(|attempt| {
        let was_there = lives[attempt.executor].is_some_and(|life| life.joins <= stage.submitted);
        !attempt.is_remote() && attempt.launch > remote.launch && was_there
    });
    Some((remote.launch.saturating_sub(stage.submitted), local.map(|attempt| attempt.locality).min()?))
}
