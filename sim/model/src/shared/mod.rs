//! A cluster that many applications share: its hosts, its manager, and what an application asks of them.

mod application;
mod kubernetes;
mod obstacle;
mod submission;
mod yarn;

use std::fmt;
use std::iter::Sum;
use std::ops::{Add, AddAssign, Sub, SubAssign};

pub use application::{PlaceRequest, SharedApplication, SharedModel};
pub use kubernetes::{Kubernetes, Namespace, Scoring};
pub use obstacle::{Obstacle, Role, Wait};
pub use submission::{ExecutorShape, PodBatches, Submission};
pub use yarn::{Calculator, MappedBy, OrderingPolicy, Preemption, Queue, QueueMapping, QueueSize, Yarn};

use crate::units::show_size;
use crate::{Capacity, Conf, HostId, IdVec, Key, Master, Ms, Problem, limits};

crate::ids! {
    /// An application's position in the order given.
    pub AppId;
    pub QueueId;
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct SharedCluster {
    pub hosts: IdVec<HostId, SharedHost>,
    pub manager: Manager,
    pub autoscaler: Option<Autoscaler>,
}

/// A worker, a node manager or a node.
#[derive(Clone, Debug, PartialEq)]
pub struct SharedHost {
    pub name: String,
    pub rack: Option<String>,
    /// The cores that the manager can hand out.
    pub cores: u32,
    /// The bytes that the manager can hand out. `None` is no limit.
    pub memory: Option<u64>,
    /// What the tasks on it share. The manager does not read it.
    pub capacity: Capacity,
    pub joins: Ms,
    /// Later than `joins`. Whatever runs there is lost.
    pub leaves: Option<Ms>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Manager {
    Standalone(Standalone),
    Yarn(Yarn),
    Kubernetes(Kubernetes),
}

/// The settings of Spark's own master.
#[derive(Clone, Debug, PartialEq)]
pub struct Standalone {
    /// `spark.deploy.defaultCores`.
    pub default_cores: Option<u32>,
    /// `spark.deploy.spreadOut`.
    pub spread_out: bool,
}

/// Adds hosts like the last one listed while requests find no room, and removes idle ones. It neither counts nor
/// touches a host that has `joins` or `leaves`.
#[derive(Clone, Debug, PartialEq)]
pub struct Autoscaler {
    pub min_hosts: u32,
    pub max_hosts: u32,
    /// From asking for a host until it takes work.
    pub startup: Ms,
    /// How long a host is idle before it is removed.
    pub idle_timeout: Ms,
}

/// What a container holds, or a host offers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Resources {
    /// Thousandths of a core, as Kubernetes counts.
    pub millicores: u64,
    /// Bytes.
    pub memory: u64,
}

impl SharedCluster {
    /// `count` equal hosts named `host1`, `host2`, ... under a standalone master.
    pub fn uniform(count: u32, cores: u32, memory: Option<u64>) -> Self {
        let hosts = (1..=count).map(|number| SharedHost::new(format!("host{number}"), cores, memory));
        Self { hosts: hosts.collect(), ..Self::default() }
    }

    /// The listed hosts, and then those that the autoscaler may add. A manager's `HostId`s index this.
    pub fn possible_hosts(&self) -> IdVec<HostId, SharedHost> {
        let mut hosts = self.hosts.clone();
        if let Some((autoscaler, last)) = self.autoscaler.as_ref().zip(self.hosts.last()) {
            let listed = self.hosts.iter().filter(|host| !host.is_scheduled()).count();
            for number in 1..=(autoscaler.max_hosts as usize).saturating_sub(listed) {
                hosts.push(SharedHost { name: format!("scaled{number}"), joins: 0, leaves: None, ..last.clone() });
            }
        }
        hosts
    }

    /// Every reason why no manager could run on it.
    pub fn check(&self) -> Vec<Problem> {
        let mut problems = Vec::new();
        if self.hosts.is_empty() {
            problems.push(Problem::new("the cluster has no hosts", "give it at least one"));
        }
        if let Some(Autoscaler { min_hosts, max_hosts, .. }) = self.autoscaler
            && min_hosts > max_hosts
        {
            let cause = format!("the autoscaler's minimum of {min_hosts} hosts is above its maximum of {max_hosts}");
            problems.push(Problem::new(cause, "lower the minimum, or raise the maximum"));
        }
        if let Manager::Yarn(yarn) = &self.manager {
            if let Some(host) = self.hosts.iter().find(|host| host.memory.is_none()) {
                let cause = format!("YARN hands out memory, and that of host `{}` is not given", host.name);
                problems
                    .push(Problem::new(cause, "give the hosts' yarn.nodemanager.resource.memory-mb as their memory"));
            }
            problems.extend(yarn.check().into_iter().map(|(_, problem)| problem));
        }
        problems
    }
}

impl SharedHost {
    /// A host that is there from start to end.
    pub fn new(name: String, cores: u32, memory: Option<u64>) -> Self {
        Self { name, rack: None, cores, memory, capacity: Capacity::default(), joins: 0, leaves: None }
    }

    pub fn offers(&self) -> Resources {
        Resources::new(self.cores, self.memory.unwrap_or(u64::MAX).min(limits::HOST_MEMORY))
    }

    /// Whether it comes or goes at a given time.
    pub fn is_scheduled(&self) -> bool {
        self.joins > 0 || self.leaves.is_some()
    }
}

impl Manager {
    pub fn master(&self) -> Master {
        match self {
            Self::Standalone(_) => Master::Standalone,
            Self::Yarn(_) => Master::Yarn,
            Self::Kubernetes(_) => Master::Kubernetes,
        }
    }

    /// Whether a host's cores limit what is placed there. YARN's default calculator looks at memory alone.
    pub fn counts_cores(&self) -> bool {
        !matches!(self, Self::Yarn(yarn) if yarn.calculator == Calculator::Memory)
    }

    /// Why a Spark key has no effect under this manager, if it has none.
    pub fn ignores(&self, key: Key) -> Option<&'static str> {
        let is_about = |word| key.name().contains(word);
        Some(match self {
            Self::Yarn(_) | Self::Kubernetes(_) if key == Key::MaxCores || Standalone::KEYS.contains(&key) => {
                "only a standalone master reads it"
            }
            Self::Standalone(_) | Self::Kubernetes(_) if is_about(".yarn.") => "only YARN reads it",
            Self::Standalone(_) | Self::Yarn(_) if is_about(".kubernetes.") => "only Kubernetes reads it",
            Self::Standalone(_) if is_about("Overhead") || is_about(".offHeap.") || key == Key::PythonMemory => {
                "a standalone master books the heap alone"
            }
            _ => return None,
        })
    }

    /// The name of the queue or namespace that an application ends up in. A standalone master has only `default`.
    pub fn queue_of(&self, submission: &Submission) -> String {
        match self {
            Self::Standalone(_) => DEFAULT_QUEUE.into(),
            Self::Yarn(yarn) => {
                let name = yarn.place(submission);
                yarn.find(name).map_or_else(|| name.into(), |queue| yarn.short_name(queue))
            }
            Self::Kubernetes(_) => submission.queue.as_deref().unwrap_or(DEFAULT_QUEUE).into(),
        }
    }
}

/// The queue or namespace of an application that names none.
pub const DEFAULT_QUEUE: &str = "default";

impl Default for Manager {
    fn default() -> Self {
        Self::Standalone(Standalone::default())
    }
}

impl Standalone {
    /// The keys that the master reads from its own configuration, and not from an application's.
    pub const KEYS: [Key; 2] = [Key::DefaultCores, Key::SpreadOut];

    pub fn new(conf: &Conf) -> Self {
        let default_cores = conf.optional_number(Key::DefaultCores).map(|cores| cores as u32);
        Self { default_cores, spread_out: conf.flag(Key::SpreadOut) }
    }
}

impl Default for Standalone {
    fn default() -> Self {
        Self::new(&Conf::default())
    }
}

impl Default for Autoscaler {
    /// The idle timeout is that of Kubernetes' Cluster Autoscaler.
    fn default() -> Self {
        Self { min_hosts: 0, max_hosts: 0, startup: 0, idle_timeout: 600_000 }
    }
}

impl Resources {
    pub const NONE: Self = Self { millicores: 0, memory: 0 };
    pub const UNLIMITED: Self = Self { millicores: u64::MAX, memory: u64::MAX };

    pub const fn new(cores: u32, memory: u64) -> Self {
        Self { millicores: cores as u64 * 1000, memory }
    }

    pub fn cores(self) -> f64 {
        self.millicores as f64 / 1000.0
    }

    pub fn fits_in(self, room: Self) -> bool {
        self.millicores <= room.millicores && self.memory <= room.memory
    }

    pub fn times(self, count: u64) -> Self {
        self.zip(self, |amount, _| amount.saturating_mul(count))
    }

    /// How many of it `room` holds.
    pub fn count_in(self, room: Self) -> u64 {
        let counts = room.zip(self, |room, each| room.checked_div(each).unwrap_or(u64::MAX));
        counts.millicores.min(counts.memory)
    }

    /// Combines cores with cores and memory with memory.
    pub fn zip(self, other: Self, combine: impl Fn(u64, u64) -> u64) -> Self {
        Self { millicores: combine(self.millicores, other.millicores), memory: combine(self.memory, other.memory) }
    }
}

impl Add for Resources {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.zip(other, u64::saturating_add)
    }
}

/// It stops at nothing.
impl Sub for Resources {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.zip(other, u64::saturating_sub)
    }
}

impl AddAssign for Resources {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Resources {
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

impl Sum for Resources {
    fn sum<I: Iterator<Item = Self>>(items: I) -> Self {
        items.fold(Self::NONE, Add::add)
    }
}

impl fmt::Display for Resources {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let noun = if self.millicores == 1000 { "core" } else { "cores" };
        write!(f, "{} {noun} and {}", self.cores(), show_size(self.memory))
    }
}
