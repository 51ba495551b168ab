//! Delay scheduling: how long a task set holds out for each locality level.

use stagesim_model::{Conf, Key, Locality, Ms};

/// The wait at each level. `NO_PREF` and `ANY` have none.
#[derive(Clone, Copy, Default)]
pub(crate) struct Waits([Ms; 5]);

impl Waits {
    pub(crate) fn new(conf: &Conf) -> Self {
        Self([
            conf.time(Key::LocalityWaitProcess),
            conf.time(Key::LocalityWaitNode),
            0,
            conf.time(Key::LocalityWaitRack),
            0,
        ])
    }
}

/// The levels that a task set can reach, best first. `ANY` is always one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Levels(u8);

impl Levels {
    pub(crate) fn matching(can_reach: impl Fn(Locality) -> bool) -> Self {
        Self(Locality::ALL.into_iter().filter(|level| can_reach(*level)).fold(0, |bits, level| bits | 1 << level as u8))
    }

    pub(crate) fn contains(self, level: Locality) -> bool {
        self.0 >> level as u8 & 1 == 1
    }

    /// The best level that is no better than `level`.
    pub(crate) fn from(self, level: Locality) -> Locality {
        let no_better = self.0 & (u8::MAX << level as u8);
        Locality::ALL[(no_better | 1 << Locality::Any as u8).trailing_zeros() as usize]
    }

    pub(crate) fn after(self, level: Locality) -> Option<Locality> {
        Locality::ALL.get(level as usize + 1).map(|next| self.from(*next))
    }

    fn position(self, level: Locality) -> u32 {
        (self.0 & ((1 << level as u8) - 1)).count_ones()
    }
}

/// The wait is no timer: it is only looked at when an offer comes.
#[derive(Clone)]
pub(crate) struct Delay {
    pub levels: Levels,
    /// The worst level that is allowed so far.
    pub level: Locality,
    /// When the wait at that level began (`lastLocalityWaitResetTime`).
    pub since: Ms,
    /// No offer was declined since the wait last began anew (`noRejectsSinceLastReset`).
    pub undeclined: bool,
    waits: Waits,
}

impl Delay {
    pub(crate) fn new(levels: Levels, waits: Waits, now: Ms) -> Self {
        Self { levels, level: levels.from(Locality::ProcessLocal), since: now, undeclined: true, waits }
    }

    pub(crate) fn wait(&self) -> Ms {
        self.waits.0[self.level as usize]
    }

    /// When the wait at the current level runs out.
    pub(crate) fn deadline(&self) -> Option<Ms> {
        (self.level != Locality::Any).then(|| self.since + self.wait())
    }

    /// Moves on to the next level, whose wait counts from `since`.
    pub(crate) fn relax(&mut self, since: Ms) {
        self.since = since;
        self.level = self.levels.after(self.level).unwrap_or(Locality::Any);
    }

    /// The locality timer starts anew (`resetDelayScheduleTimer`). The legacy rule does this at every launch.
    pub(crate) fn reset(&mut self, launched_at: Locality, now: Ms) {
        self.since = now;
        self.level = self.levels.from(launched_at);
    }

    /// Since Spark 3.1 the timer starts anew only if the task set has had all that was free without declining any.
    pub(crate) fn reset_after_turn(&mut self, launched: Option<Locality>, declined: bool, saw_all: bool, now: Ms) {
        if declined {
            self.undeclined = false;
        } else if let Some(level) = launched.filter(|_| saw_all || self.undeclined) {
            self.reset(level, now);
            self.undeclined = true;
        }
    }

    /// Executors came or went (`recomputeLocality`). The time waited stands. If a better level has come within reach,
    /// so that the current one has more levels before it, the task set goes back to the best new one.
    pub(crate) fn set_levels(&mut self, levels: Levels) {
        let before = std::mem::replace(&mut self.levels, levels);
        let position = before.position(self.level);
        self.level = levels.from(self.level);
        if levels.position(self.level) > position {
            self.level = Levels(levels.0 & !before.0).from(Locality::ProcessLocal);
        }
    }
}
