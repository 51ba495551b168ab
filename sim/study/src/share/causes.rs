//! Why an application waited or never finished, and who held what it waited for.

use std::collections::BTreeMap;

use stagesim_engine::{Ending, Waiting};
use stagesim_model::shared::{AppId, Manager, Obstacle, Role, Wait};
use stagesim_model::text::counted;
use stagesim_model::units::show_duration;
use stagesim_model::{Ms, Problem};

use super::SharedRun;

/// Of the drivers that fill a cluster.
const DRIVERS_NAMED: usize = 3;

/// Another application, which held containers that could have gone to one that waited.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Holder {
    pub application: AppId,
    pub core_ms: f64,
    /// Over all of the time in which the other waited or was short of executors.
    pub mean_cores: f64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WaitCause {
    /// A clause, such as "no host has room for an executor of 4 cores and 8 GB".
    pub words: String,
    pub time: Ms,
    /// The part of `time` in which it held no executor.
    pub without_executors: Ms,
}

impl SharedRun {
    /// The one that held the most first. Under the limit of a queue or a user, only those within that limit count.
    pub fn holders(&self, waiter: AppId) -> Vec<Holder> {
        let waits = &self.trace.applications[waiter].waits;
        let mut held: BTreeMap<AppId, f64> = BTreeMap::new();
        let until = waits.last().map_or(0, |last| last.to);
        for container in self.trace.containers.iter().take_while(|container| container.granted < until) {
            let first = waits.partition_point(|waiting| waiting.to <= container.granted);
            for Waiting { from, to, wait, .. } in waits[first..].iter().take_while(|it| it.from < container.ended) {
                let overlap = container.ended.min(*to) - container.granted.max(*from);
                if overlap > 0 && self.stands_in_the_way(container.application, container.role, waiter, &wait.obstacle)
                {
                    *held.entry(container.application).or_default() += container.holds.cores() * overlap as f64;
                }
            }
        }
        let time: Ms = waits.iter().map(|waiting| waiting.to - waiting.from).sum();
        let holder = |(application, core_ms)| Holder { application, core_ms, mean_cores: core_ms / time as f64 };
        let mut holders: Vec<Holder> = held.into_iter().map(holder).collect();
        holders.sort_by(|a, b| b.core_ms.total_cmp(&a.core_ms));
        holders
    }

    fn stands_in_the_way(&self, holder: AppId, role: Role, waiter: AppId, obstacle: &Obstacle) -> bool {
        let own = &self.applications[holder].queue;
        let is_within = |queue: &str| match &self.model.cluster.manager {
            Manager::Yarn(yarn) if own != queue => {
                yarn.find(own).zip(yarn.find(queue)).is_some_and(|(own, queue)| yarn.lineage(own).any(|it| it == queue))
            }
            _ => own == queue,
        };
        let user = |application: AppId| &self.model.applications[application].submission.user;
        holder != waiter
            && match obstacle {
                Obstacle::NoRoom | Obstacle::RoomReserved | Obstacle::HostsStarting => true,
                Obstacle::ApplicationMasterLimit { queue, .. } => role == Role::Driver && is_within(queue),
                Obstacle::UserLimit { queue, .. } => is_within(queue) && user(holder) == user(waiter),
                Obstacle::QueueMaximum { queue, .. }
                | Obstacle::ParallelApplications { queue, .. }
                | Obstacle::Quota { namespace: queue } => is_within(queue),
                _ => false,
            }
    }

    /// The longest first.
    pub fn wait_causes(&self, application: AppId) -> Vec<WaitCause> {
        let mut times: BTreeMap<String, (Ms, Ms)> = BTreeMap::new();
        for Waiting { from, to, wait, had_executors } in &self.trace.applications[application].waits {
            let (time, without_executors) = times.entry(obstacle(wait, &self.model.cluster.manager).cause).or_default();
            *time += to - from;
            *without_executors += if *had_executors { 0 } else { to - from };
        }
        let cause = |(words, (time, without_executors))| WaitCause { words, time, without_executors };
        let mut causes: Vec<WaitCause> = times.into_iter().map(cause).collect();
        causes.sort_by_key(|cause| std::cmp::Reverse(cause.time));
        causes
    }
}

/// For each application, why it did not run to its end.
pub(super) fn endings(run: &SharedRun) -> Vec<Option<Problem>> {
    let (cluster, name) = (&run.model.cluster, |id: AppId| &run.applications[id].name);
    let is_idle_driver = |id: &AppId| {
        let life = &run.trace.applications[*id];
        matches!(life.ending, Ending::Deadlocked(_)) && life.start.is_some()
    };
    let drivers = run.trace.containers.iter().filter(|container| container.role == Role::Driver);
    let drivers: Vec<AppId> = drivers.map(|container| container.application).filter(is_idle_driver).collect();
    let hosts = cluster.possible_hosts();
    let ending = |ending: &Ending| match ending {
        Ending::Finished => None,
        Ending::NotSubmitted { after } => Some(Problem::new(
            format!("it comes after `{}`, which does not run to its end", name(*after)),
            "fix that application first",
        )),
        Ending::Refused(wait) | Ending::Starved(wait) => Some(obstacle(wait, &cluster.manager)),
        Ending::Deadlocked(wait) => {
            let named: Vec<_> = drivers.iter().take(DRIVERS_NAMED).map(|id| format!("`{}`", name(*id))).collect();
            let more = if drivers.len() > DRIVERS_NAMED { ", ..." } else { "" };
            let who = match drivers.len() {
                1 => format!("the driver of {}, which waits for executors, holds", named[0]),
                many => format!("{many} drivers that all wait for executors ({}{more}) hold", named.join(", ")),
            };
            let (when, Problem { cause, .. }) = (show_duration(run.trace.end), obstacle(wait, &cluster.manager));
            let fix = match cluster.manager {
                Manager::Yarn(_) => {
                    "lower maximum-am-resource-percent, add hosts, or submit fewer applications at once"
                }
                _ => "add hosts, make the drivers smaller, or submit fewer applications at once",
            };
            Some(Problem::new(format!("at {when} {who} what is needed, so {cause}"), fix))
        }
        Ending::DriverLost(host) => Some(Problem::new(
            format!("its driver was taken off host `{}`, and a second attempt is not simulated", hosts[*host].name),
            "keep that host to the end, or run the driver outside the cluster",
        )),
        Ending::Stuck(problem) => Some(problem.clone()),
    };
    run.trace.applications.iter().map(|life| ending(&life.ending)).collect()
}

fn obstacle(Wait { role, asks, obstacle }: &Wait, manager: &Manager) -> Problem {
    let (what, sizes) = match (role, manager) {
        (Role::Executor(_), _) => ("an executor", "spark.executor.cores or spark.executor.memory"),
        (Role::Driver, Manager::Yarn(_)) => ("its application master", "spark.driver.memory or spark.yarn.am.memory"),
        (Role::Driver, _) => ("its driver", "spark.driver.cores or spark.driver.memory"),
    };
    let (what, smaller) = (format!("{what} of {asks}"), format!("lower {sizes}"));
    let (cause, fix) = match obstacle {
        Obstacle::NoRoom => (format!("no host has room for {what}"), "add hosts, or move other applications".into()),
        Obstacle::RoomReserved => (
            format!("the room for {what} is kept for a larger container that is ahead in line"),
            "add hosts, or move other applications".into(),
        ),
        Obstacle::HostsStarting => {
            (format!("hosts are starting, to make room for {what}"), "raise the autoscaler's minimum".into())
        }
        Obstacle::FitsNoHost => {
            (format!("no host is large enough for {what}"), format!("{smaller}, or use larger hosts"))
        }
        Obstacle::CoresMax { cores } => (
            format!("its limit of {} leaves no room for {what}", counted(*cores, "core")),
            "raise spark.cores.max or spark.deploy.defaultCores".into(),
        ),
        Obstacle::AboveMaximumAllocation { maximum } => (
            format!("{what} is above YARN's maximum allocation of {maximum}"),
            format!("{smaller}, or raise the maximum allocation"),
        ),
        Obstacle::UnknownQueue { queue } => (
            format!("`{queue}` is not the name of exactly one leaf queue"),
            "give it a leaf queue's name or path".into(),
        ),
        Obstacle::QueueStopped { queue } => (format!("queue `{queue}` is stopped"), "use a running queue".into()),
        Obstacle::TooManyApplications { queue, limit } => (
            format!("queue `{queue}` is at its limit of {}", counted(*limit, "application")),
            "raise maximum-applications, or submit it later".into(),
        ),
        Obstacle::ParallelApplications { queue, limit } => (
            format!("queue `{queue}` runs at most {} at once", counted(*limit, "application")),
            "raise max-parallel-apps".into(),
        ),
        Obstacle::ApplicationMasterLimit { queue, limit } => (
            format!("application masters in queue `{queue}` may hold only {limit}"),
            "raise maximum-am-resource-percent".into(),
        ),
        Obstacle::UserLimit { queue, .. } => (
            format!("its user's limit in queue `{queue}` leaves no room for {what}"),
            "raise the queue's user-limit-factor or capacity".into(),
        ),
        Obstacle::QueueMaximum { queue, limit } => (
            format!("the maximum of queue `{queue}`, {limit}, leaves no room for {what}"),
            "raise the queue's maximum-capacity".into(),
        ),
        Obstacle::Quota { namespace } => {
            (format!("the quota of namespace `{namespace}` leaves no room for {what}"), "raise the quota".into())
        }
        Obstacle::NextBatch => {
            ("its driver asks for pods a batch at a time".into(), "raise spark.kubernetes.allocation.batch.size".into())
        }
    };
    Problem::new(cause, fix)
}
