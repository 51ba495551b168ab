//! Executors that stopped taking tasks before their removal, or without one: decommissioned, excluded, or being released.

use stagesim_model::{Conf, Key, Locality, Ms};

use super::stage::{Attempt, PerStage, Stage};

/// The spells in which a task waited that any idle executor would have been given.
pub(super) struct Backlogs {
    /// Each one's end and start, in order.
    spells: Vec<(Ms, Ms)>,
    /// Longer than from one offer round to the next.
    patience: Ms,
}

impl Backlogs {
    pub(super) fn of(stages: &PerStage<Stage>, conf: &Conf) -> Self {
        let patience = conf.time(Key::ReviveInterval).saturating_mul(2);
        let waits = Key::LEVEL_WAITS;
        let never_waits = waits.into_iter().all(|key| conf.time(key) == 0);
        // With tasks missing, an executor only seems idle. With profiles, it may be of no use to those that wait.
        let is_telling = stages.iter().all(|stage| stage.logged.profile == 0 && !stage.lacks_tasks());
        let spells = stages.iter().filter(|_| is_telling).filter_map(|stage| {
            let goes_anywhere = |attempt: &&Attempt| {
                never_waits || (attempt.locality == Locality::ProcessLocal && stage.logged.persisted.is_empty())
            };
            Some((stage.first_attempts().filter(goes_anywhere).last()?.launch, stage.attempts[0].launch))
        });
        let mut spells: Vec<(Ms, Ms)> = spells.filter(|(end, start)| end - start > patience).collect();
        spells.sort_unstable();
        Self { spells, patience }
    }

    /// When an executor that was idle from `idle` on had stopped, if a backlog passed it by before its removal.
    pub(super) fn stop(&self, idle: Ms, removed: Option<Ms>) -> Option<Ms> {
        let (_, start) = self.spells.get(self.spells.partition_point(|(end, _)| *end <= idle + self.patience))?;
        let passed_by = idle.max(*start);
        removed.is_none_or(|removed| passed_by + self.patience < removed).then(|| idle.midpoint(passed_by))
    }
}
