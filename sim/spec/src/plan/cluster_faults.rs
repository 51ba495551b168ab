//! Slow hosts and losses given by rate, host or rack, spelled out for each executor.

use rustc_hash::FxHashSet;
use stagesim_model::{Cluster, Executor, HostId, Ms, Problem, RackId, limits};

use super::distribution::{exponential, stream};
use super::placement::HostSet;

const HOUR_MS: f64 = 3.6e6;

#[derive(Debug, Default)]
pub struct ClusterFaults {
    pub slow_hosts: Option<(SlowHosts, f64)>,
    pub losses: Vec<Loss>,
    pub random_losses: Option<RandomLosses>,
}

#[derive(Debug)]
pub enum SlowHosts {
    Chosen(HostSet),
    ByRate(f64),
}

#[derive(Debug)]
pub struct Loss {
    pub at: Ms,
    pub target: LossTarget,
    pub replace_after: Option<Ms>,
    pub crash: bool,
}

#[derive(Debug)]
pub enum LossTarget {
    Executor(String),
    Host(HostId),
    Rack(RackId),
}

#[derive(Debug)]
pub struct RandomLosses {
    /// For each executor.
    pub per_hour: f64,
    pub until: Ms,
    pub replace_after: Option<Ms>,
    pub crash: bool,
}

impl RandomLosses {
    pub const NONE: Self = Self { per_hour: 0.0, until: limits::TIME, replace_after: None, crash: false };
}

impl ClusterFaults {
    pub fn is_any(&self) -> bool {
        self.slow_hosts.is_some() || self.loses_any()
    }

    fn loses_any(&self) -> bool {
        !self.losses.is_empty() || self.random_losses.is_some()
    }

    /// Replacements come after the cluster's own executors. Those of executor 3 are `3r1`, `3r2` and so on.
    pub fn strike(&self, cluster: &mut Cluster, seed: u64) -> Result<(), Problem> {
        self.slow_down(cluster, seed);
        if !self.loses_any() {
            return Ok(());
        }
        let taken: FxHashSet<String> = cluster.executors.iter().map(|executor| executor.id.clone()).collect();
        for first in cluster.executors.ids() {
            let healthy = cluster.executors[first].clone();
            let mut ids = (1..).map(|number| format!("{}r{number}", healthy.id)).filter(|id| !taken.contains(id));
            let mut place = first;
            while let Some((at, replace_after, crash)) = self.next_loss(cluster, &cluster.executors[place], seed) {
                let lost = &mut cluster.executors[place];
                (lost.leaves, lost.drains, lost.crashes) = (Some(at), false, crash);
                let end = healthy.leaves.unwrap_or(limits::TIME);
                let Some(joins) = replace_after.map(|delay| at + delay).filter(|joins| *joins < end) else { break };
                if cluster.executors.len() >= limits::EXECUTORS as usize {
                    let cause =
                        format!("replacements take the cluster past the limit of {} executors", limits::EXECUTORS);
                    return Err(Problem::new(cause, "lower `per_hour` or `until`"));
                }
                let id = ids.next().expect("the numbers do not run out");
                place = cluster.executors.push(Executor { id, joins, ..healthy.clone() });
            }
        }
        Ok(())
    }

    fn slow_down(&self, cluster: &mut Cluster, seed: u64) {
        let Some((which, slowdown)) = &self.slow_hosts else { return };
        let mut is_slow = cluster.hosts.map(|host| match which {
            SlowHosts::ByRate(rate) => stream(seed, "slow hosts", &host.name).unit() < *rate,
            SlowHosts::Chosen(_) => false,
        });
        if let SlowHosts::Chosen(hosts) = which {
            (0..hosts.len()).for_each(|position| is_slow[hosts.at(position)] = true);
        }
        for executor in cluster.executors.iter_mut().filter(|executor| is_slow[executor.host]) {
            executor.slowdown = (executor.slowdown * slowdown).min(limits::SLOWDOWN);
        }
    }

    /// The first loss within the executor's life, the wait for its replacement, and whether it is a crash.
    fn next_loss(&self, cluster: &Cluster, executor: &Executor, seed: u64) -> Option<(Ms, Option<Ms>, bool)> {
        let scheduled = self.losses.iter().filter(|loss| match &loss.target {
            LossTarget::Executor(id) => *id == executor.id,
            LossTarget::Host(host) => *host == executor.host,
            LossTarget::Rack(rack) => Some(*rack) == cluster.hosts[executor.host].rack,
        });
        let random = self.random_losses.iter().filter_map(|random| {
            let life = exponential(&mut stream(seed, "executor losses", &executor.id), HOUR_MS / random.per_hour);
            let at = executor.joins.saturating_add((life.round() as Ms).max(1));
            (at <= random.until).then_some((at, random.replace_after, random.crash))
        });
        let is_there = |at: Ms| executor.joins < at && executor.leaves.is_none_or(|leaves| at < leaves);
        let losses = scheduled.map(|loss| (loss.at, loss.replace_after, loss.crash)).chain(random);
        losses.filter(|(at, ..)| is_there(*at)).min_by_key(|(at, ..)| *at)
    }
}
