//! All that a survey keeps of one log. It is stored, so a key that is added later needs a default.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub file: String,
    /// That of its [`Entry`](super::Entry).
    pub stamp: u64,
    pub outcome: Outcome,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Application(Box<Application>),
    Unreadable {
        cause: String,
        /// The fault need not be the file's, so the next survey tries it again.
        may_pass: bool,
    },
    /// It is no log.
    Stray,
}

/// One attempt of one application.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Application {
    pub id: String,
    pub attempt: String,
    pub name: String,
    pub user: String,
    /// Since 1970.
    pub start_ms: u64,
    pub time_ms: u64,
    /// The time in which some job was running.
    pub busy_ms: u64,
    pub ended: bool,
    pub jobs: u64,
    pub failed_jobs: u64,
    pub task_hours: f64,
    pub bytes_read: u64,
    pub core_hours: f64,
    pub cost: f64,
    pub spending: Spending,
    /// Equal for runs with the same master, settings and size.
    pub settings: u64,
    /// Equal for runs whose jobs come from the same calls.
    pub program: u64,
    pub warnings: Vec<String>,
    /// Why no settings were tried on it.
    pub unchecked: Option<String>,
    pub savings: Vec<Saving>,
}

/// Settings that make one run cheaper. The figures are factors on that run: low, predicted and high.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Saving {
    pub words: String,
    /// Each as `key=value`. Empty, as the flags are, where no Spark key can say it.
    pub settings: Vec<String>,
    /// The same as arguments of `spark-submit`.
    pub flags: String,
    pub conditions: Vec<String>,
    pub cost: [f64; 3],
    pub app_time: [f64; 3],
    pub mean_job: f64,
}

/// What a core that is paid for is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    Tasks,
    Driver,
    IdleInJobs,
    IdleBetweenJobs,
    IdleBeforeJobs,
    IdleAfterJobs,
    /// On a host that is paid whole, and in no executor.
    Unfilled,
}

impl Use {
    pub const ALL: [Self; 7] = [
        Self::Tasks,
        Self::Driver,
        Self::IdleInJobs,
        Self::IdleBetweenJobs,
        Self::IdleBeforeJobs,
        Self::IdleAfterJobs,
        Self::Unfilled,
    ];

    /// In CSV and JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Tasks => "tasks",
            Self::Driver => "driver",
            Self::IdleInJobs => "idle_in_jobs",
            Self::IdleBetweenJobs => "idle_between_jobs",
            Self::IdleBeforeJobs => "idle_before_jobs",
            Self::IdleAfterJobs => "idle_after_jobs",
            Self::Unfilled => "unfilled_hosts",
        }
    }

    pub fn is_idle(self) -> bool {
        !matches!(self, Self::Tasks | Self::Driver)
    }
}

/// A cost, split as its core-hours are, in the order of [`Use::ALL`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Spending(pub [f64; Use::ALL.len()]);

impl Spending {
    pub fn on(&self, purpose: Use) -> f64 {
        self.0[purpose as usize]
    }

    pub fn total(&self) -> f64 {
        self.0.iter().sum()
    }

    /// An amount as a part of the total.
    pub fn share(&self, amount: f64) -> f64 {
        amount / self.total().max(f64::MIN_POSITIVE)
    }

    pub fn idle_share(&self) -> f64 {
        self.share(Use::ALL.into_iter().filter(|purpose| purpose.is_idle()).map(|purpose| self.on(purpose)).sum())
    }

    /// The largest kind of idleness, if there is any.
    pub fn main_cause(&self) -> Option<Use> {
        let idle = Use::ALL.into_iter().filter(|purpose| purpose.is_idle() && self.on(*purpose) > 0.0);
        idle.max_by(|a, b| self.on(*a).total_cmp(&self.on(*b)))
    }

    pub(super) fn add(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(own, other)| *own += other);
    }
}
