//! The settings of YARN's capacity scheduler. Defaults are those of Hadoop 3.4.

use super::{DEFAULT_QUEUE, QueueId, Resources, Submission};
use crate::{IdVec, Ms, Problem};

#[derive(Clone, Debug, PartialEq)]
pub struct Yarn {
    /// The root comes first, and a parent before its children.
    pub queues: IdVec<QueueId, Queue>,
    pub calculator: Calculator,
    /// A request is rounded up to a multiple of it.
    pub minimum_allocation: Resources,
    /// `None` is the largest host.
    pub maximum_allocation: Option<Resources>,
    /// Running and pending, in the whole cluster.
    pub max_applications: u32,
    pub preemption: Option<Preemption>,
    /// The first that matches counts.
    pub mappings: Vec<QueueMapping>,
    /// Whether a mapping also moves an application that names a queue.
    pub mappings_override: bool,
}

/// A queue, with what it inherits filled in.
#[derive(Clone, Debug, PartialEq)]
pub struct Queue {
    /// The last part of its path.
    pub name: String,
    pub parent: Option<QueueId>,
    /// Its guaranteed part of its parent's capacity.
    pub capacity: QueueSize,
    /// Its part of its parent's maximum. Never a weight.
    pub maximum: QueueSize,
    /// How many times its capacity one user may take. `None` is no limit.
    pub user_limit_factor: Option<f64>,
    pub minimum_user_limit_percent: f64,
    /// `maximum-am-resource-percent`, from 0 to 1.
    pub application_master_share: f64,
    /// `None` is its share of the cluster's limit.
    pub max_applications: Option<u32>,
    pub max_parallel_applications: Option<u32>,
    pub maximum_allocation: Option<Resources>,
    pub is_stopped: bool,
    pub ordering: OrderingPolicy,
    /// Whether preemption may take its containers.
    pub is_preemptable: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum QueueSize {
    Percent(f64),
    Weight(f64),
    Absolute(Resources),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Calculator {
    /// `DefaultResourceCalculator`: cores are not counted at all.
    #[default]
    Memory,
    /// `DominantResourceCalculator`.
    Dominant,
}

/// The order of applications within a leaf queue.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OrderingPolicy {
    #[default]
    Fifo,
    /// The one that holds the least memory goes first.
    Fair,
}

/// `ProportionalCapacityPreemptionPolicy`.
#[derive(Clone, Debug, PartialEq)]
pub struct Preemption {
    pub interval: Ms,
    pub wait_before_kill: Ms,
    /// The most that one round takes, as a share of the cluster.
    pub total_per_round: f64,
    /// How far above its capacity a queue is left alone, as a share of that capacity.
    pub ignored_over_capacity: f64,
    /// The share of a queue's excess that one round takes.
    pub natural_termination_factor: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct QueueMapping {
    pub by: MappedBy,
    /// `None` is the queue with the user's name.
    pub queue: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum MappedBy {
    User(String),
    AnyUser,
}

impl Default for Yarn {
    /// Hadoop's stock file: one queue, `default`.
    fn default() -> Self {
        Self {
            queues: vec![Queue::new(Self::ROOT_NAME.into(), None), Queue::new(DEFAULT_QUEUE.into(), Some(Self::ROOT))]
                .into(),
            calculator: Calculator::Memory,
            minimum_allocation: Resources::new(1, 1 << 30),
            maximum_allocation: None,
            max_applications: 10_000,
            preemption: None,
            mappings: Vec::new(),
            mappings_override: false,
        }
    }
}

impl Default for Preemption {
    fn default() -> Self {
        Self {
            interval: 3_000,
            wait_before_kill: 15_000,
            total_per_round: 0.1,
            ignored_over_capacity: 0.1,
            natural_termination_factor: 0.2,
        }
    }
}

impl Queue {
    /// A queue that has all of its parent.
    pub fn new(name: String, parent: Option<QueueId>) -> Self {
        Self {
            name,
            parent,
            capacity: QueueSize::Percent(100.0),
            maximum: QueueSize::Percent(100.0),
            user_limit_factor: Some(1.0),
            minimum_user_limit_percent: 100.0,
            application_master_share: 0.1,
            max_applications: None,
            max_parallel_applications: None,
            maximum_allocation: None,
            is_stopped: false,
            ordering: OrderingPolicy::Fifo,
            is_preemptable: true,
        }
    }
}

impl Yarn {
    pub const ROOT: QueueId = QueueId(0);
    pub const ROOT_NAME: &str = "root";

    /// The queue, its parent, and so on up to the root.
    pub fn lineage(&self, queue: QueueId) -> impl Iterator<Item = QueueId> {
        std::iter::successors(Some(queue), |queue| self.queues[*queue].parent)
    }

    pub fn children(&self) -> IdVec<QueueId, Vec<QueueId>> {
        let mut children = self.queues.map(|_| Vec::new());
        for (id, queue) in self.queues.entries() {
            queue.parent.into_iter().for_each(|parent| children[parent].push(id));
        }
        children
    }

    /// Such as `root.prod.etl`.
    pub fn path(&self, queue: QueueId) -> String {
        let mut names: Vec<&str> = self.lineage(queue).map(|queue| self.queues[queue].name.as_str()).collect();
        names.reverse();
        names.join(".")
    }

    /// Its own name if no other queue has that, and else its path.
    pub fn short_name(&self, queue: QueueId) -> String {
        let name = &self.queues[queue].name;
        if self.find(name) == Some(queue) { name.clone() } else { self.path(queue) }
    }

    /// The queue with this path, or the only one with this name.
    pub fn find(&self, name: &str) -> Option<QueueId> {
        let is_path = name.contains('.');
        let mut found = self.queues.ids().filter(|queue| {
            let names = self.lineage(*queue).map(|queue| self.queues[queue].name.as_str());
            if is_path { names.eq(name.rsplit('.')) } else { self.queues[*queue].name == name }
        });
        found.next().filter(|_| found.next().is_none())
    }

    /// The name of the queue that an application goes to, after the mappings.
    pub fn place<'a>(&'a self, submission: &'a Submission) -> &'a str {
        let asked = submission.queue.as_deref().unwrap_or(DEFAULT_QUEUE);
        let mut mapped = self.mappings.iter().filter_map(|mapping| match &mapping.by {
            MappedBy::User(user) if *user != submission.user => None,
            _ => mapping.queue.as_deref().or_else(|| self.find(&submission.user).map(|_| submission.user.as_str())),
        });
        mapped.next().filter(|_| asked == DEFAULT_QUEUE || self.mappings_override).unwrap_or(asked)
    }

    /// What would keep a resource manager from starting, each with the queue at fault.
    pub fn check(&self) -> Vec<(QueueId, Problem)> {
        let mut found = Vec::new();
        for (parent, children) in self.children().entries().filter(|(_, children)| !children.is_empty()) {
            let sizes = || children.iter().map(|child| self.queues[*child].capacity);
            let first = std::mem::discriminant(&self.queues[children[0]].capacity);
            let percents =
                sizes().map(|size| if let QueueSize::Percent(percent) = size { Some(percent) } else { None });
            let is_empty = self.queues[parent].capacity == QueueSize::Percent(0.0);
            if sizes().any(|size| std::mem::discriminant(&size) != first) {
                let cause = format!("the queues under `{}` mix percentages, weights and amounts", self.path(parent));
                found.push((children[0], Problem::new(cause, "give all of them the same kind of capacity")));
            } else if let Some(sum) = percents.sum::<Option<f64>>()
                && (sum - 100.0).abs() > PERCENT_SLACK
                && !(is_empty && sum == 0.0)
            {
                let sum = (sum * 1000.0).round() / 1000.0;
                let cause = format!("the capacities of the queues under `{}` add up to {sum}%", self.path(parent));
                found.push((children[0], Problem::new(cause, "make them add up to 100, or use weights such as 3w")));
            }
        }
        for (id, queue) in self.queues.entries() {
            let is_above = match (queue.capacity, queue.maximum) {
                (QueueSize::Absolute(capacity), QueueSize::Absolute(maximum)) => !capacity.fits_in(maximum),
                _ => false,
            };
            if is_above {
                let cause = format!("the capacity of `{}` is above its maximum capacity", self.path(id));
                found.push((id, Problem::new(cause, "raise the maximum, or leave it out")));
            }
        }
        if self.maximum_allocation.is_some_and(|maximum| !self.minimum_allocation.fits_in(maximum)) {
            let cause = "the minimum allocation is above the maximum allocation";
            found.push((Self::ROOT, Problem::new(cause, "lower the one, or raise the other")));
        }
        found
    }
}

/// YARN lets the capacities of siblings miss 100% by this much.
const PERCENT_SLACK: f64 = 0.05;
