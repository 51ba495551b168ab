//! Spark's releases, and how a key has changed over them.

use std::fmt;
use std::str::FromStr;

use crate::Problem;

/// A Spark release: major and minor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SparkVersion(pub u32, pub u32);

impl SparkVersion {
    /// The release whose scheduler is simulated, and that a scenario has unless it names another.
    pub const SIMULATED: Self = Self(4, 3);

    /// The release and patch level in free text such as `3.0.1-amzn-0`.
    pub fn with_patch(text: &str) -> Option<(Self, u32)> {
        let mut numbers = text.trim().split(|c: char| !c.is_ascii_digit()).map(|digits| digits.parse().ok());
        let version = Self(numbers.next()??, numbers.next()??);
        Some((version, numbers.next().flatten().unwrap_or(0)))
    }
}

impl Default for SparkVersion {
    fn default() -> Self {
        Self::SIMULATED
    }
}

impl FromStr for SparkVersion {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        let unknown = || Problem::new(format!("`{}` is no Spark version", text.trim()), "write one such as \"3.5\"");
        Self::with_patch(text).map(|(version, _)| version).ok_or_else(unknown)
    }
}

impl fmt::Display for SparkVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.0, self.1)
    }
}

/// When a key came, what it was called before, and what held until its default changed.
#[derive(Clone, Copy, Debug)]
pub(super) struct History {
    /// `None` for a key that is older than Spark 1.5.
    pub since: Option<SparkVersion>,
    pub former: Option<FormerName>,
    /// Each release that changed the default, oldest first, and the value until then. For a release that lacks the key,
    /// it is the value that describes what Spark did.
    pub older_defaults: [Option<(SparkVersion, &'static str)>; 2],
}

#[derive(Clone, Copy, Debug)]
pub(super) struct FormerName {
    pub name: &'static str,
    pub since: SparkVersion,
    /// The first release that no longer reads it.
    pub dropped: Option<SparkVersion>,
}

pub(super) const ALWAYS: History = History { since: None, former: None, older_defaults: [None; 2] };

pub(super) const fn since(major: u32, minor: u32) -> History {
    History { since: Some(SparkVersion(major, minor)), ..ALWAYS }
}

/// A key that had this `blacklist` name from that release on. 3.1 renamed them all, and 4.1 dropped the old names.
pub(super) const fn blacklist(name: &'static str, major: u32, minor: u32) -> History {
    let former = FormerName { name, since: SparkVersion(major, minor), dropped: Some(SparkVersion(4, 1)) };
    History { former: Some(former), ..since(3, 1) }
}

impl History {
    pub(super) const fn before(self, major: u32, minor: u32, value: &'static str) -> Self {
        Self { older_defaults: [self.older_defaults[1], Some((SparkVersion(major, minor), value))], ..self }
    }

    /// An earlier name, which Spark still reads.
    pub(super) const fn formerly(self, name: &'static str, major: u32, minor: u32) -> Self {
        Self { former: Some(FormerName { name, since: SparkVersion(major, minor), dropped: None }), ..self }
    }
}

impl FormerName {
    pub(super) fn is_read_by(self, version: SparkVersion) -> bool {
        self.since <= version && self.dropped.is_none_or(|dropped| version < dropped)
    }
}
