//! Who held how much of the cluster over time, and what that cost.

use std::collections::BTreeMap;

use stagesim_engine::{ContainerRun, HostStay};
use stagesim_model::shared::{AppId, SharedHost};
use stagesim_model::{Container, HostId, IdVec, Ms, Prices};

use super::SharedRun;

pub(super) const MS_PER_HOUR: f64 = 3_600_000.0;

/// An amount over time: each value holds from its instant to the next. It is 0 before the first.
pub type Steps = Vec<(Ms, f64)>;

/// Of spans that each add so many thousandths.
fn steps(spans: impl Iterator<Item = (Ms, Option<Ms>, u64)>) -> Steps {
    let mut changes: Vec<(Ms, i64)> = Vec::new();
    for (from, to, amount) in spans {
        changes.push((from, amount as i64));
        changes.extend(to.map(|to| (to, -(amount as i64))));
    }
    changes.sort_unstable();
    let mut level = 0;
    let step = |changes: &[(Ms, i64)]| {
        let change: i64 = changes.iter().map(|(_, change)| change).sum();
        level += change;
        (change != 0).then(|| (changes[0].0, level as f64 / 1000.0))
    };
    changes.chunk_by(|a, b| a.0 == b.0).filter_map(step).collect()
}

fn cores_held(containers: &[&ContainerRun]) -> Steps {
    steps(containers.iter().map(|container| (container.granted, Some(container.ended), container.holds.millicores)))
}

impl SharedRun {
    fn containers_by_application(&self) -> IdVec<AppId, Vec<&ContainerRun>> {
        let mut lists = self.applications.map(|_| Vec::new());
        self.trace.containers.iter().for_each(|container| lists[container.application].push(container));
        lists
    }

    /// The cores of each one's containers, busy or not.
    pub fn cores_by_application(&self) -> IdVec<AppId, Steps> {
        self.containers_by_application().map(|containers| cores_held(containers))
    }

    /// For every queue that an application was submitted to.
    pub fn cores_by_queue(&self) -> BTreeMap<String, Steps> {
        let mut queues: BTreeMap<&str, Vec<&ContainerRun>> = BTreeMap::new();
        for (application, containers) in self.applications.iter().zip(&self.containers_by_application()) {
            queues.entry(&application.queue).or_default().extend(containers);
        }
        queues.into_iter().map(|(queue, containers)| (queue.to_owned(), cores_held(&containers))).collect()
    }

    /// The cores of the hosts that are there.
    pub fn cores_offered(&self) -> Steps {
        let hosts = self.model.cluster.possible_hosts();
        steps(self.trace.hosts.iter().map(|stay| (stay.joined, stay.left, hosts[stay.host].offers().millicores)))
    }

    /// How many hosts are there.
    pub fn hosts(&self) -> Steps {
        steps(self.trace.hosts.iter().map(|stay| (stay.joined, stay.left, 1000)))
    }

    /// The part of a host's stay, its start included, between the first submission and the end of the run.
    fn paid_ms(&self) -> impl Iterator<Item = (HostId, f64)> {
        let first = self.applications.iter().filter_map(|application| application.submit).min().unwrap_or(0);
        let paid = move |stay: &HostStay| stay.left.unwrap_or(self.trace.end).saturating_sub(stay.asked.max(first));
        self.trace.hosts.iter().map(move |stay| (stay.host, paid(stay) as f64))
    }

    /// The time of all hosts together, from the first submission to the end of the run.
    pub fn host_ms(&self) -> f64 {
        self.paid_ms().map(|(_, ms)| ms).sum()
    }

    /// The share of the hosts' cores that containers held in that time. It can pass 1 where cores are not counted.
    pub fn utilization(&self) -> Option<f64> {
        let hosts = self.model.cluster.possible_hosts();
        let offered: f64 = self.paid_ms().map(|(host, ms)| ms * f64::from(hosts[host].cores)).sum();
        (offered > 0.0).then(|| self.applications.iter().map(|application| application.core_ms).sum::<f64>() / offered)
    }

    /// With instance types, that of the hosts, idle or not. With rates, the sum over the applications. `None` without
    /// prices, and if no instance type is as large as a host.
    pub fn cost(&self) -> Option<f64> {
        match self.model.prices.as_ref()? {
            Prices::Rates { .. } => self.applications.iter().map(|application| application.cost).sum(),
            prices => {
                let hourly = hourly_prices(prices, &self.model.cluster.possible_hosts())?;
                Some(self.paid_ms().map(|(host, ms)| ms / MS_PER_HOUR * hourly[host]).sum())
            }
        }
    }
}

fn hourly_prices(prices: &Prices, hosts: &IdVec<HostId, SharedHost>) -> Option<IdVec<HostId, f64>> {
    let price = |host: &SharedHost| {
        let whole = Container { cores: host.cores, memory: host.memory.unwrap_or(0), from: 0.0, to: 0.0 };
        Some(prices.instance_type(&[whole]).ok()??.price)
    };
    hosts.iter().map(price).collect()
}

/// With instance types, a container pays for its share of its host's cores or memory, whichever is larger.
pub(super) fn costs(run: &SharedRun) -> Option<IdVec<AppId, f64>> {
    const GB: f64 = (1u64 << 30) as f64;
    let (prices, hosts) = (run.model.prices.as_ref()?, run.model.cluster.possible_hosts());
    let hourly = if let Prices::Hosts { .. } = prices { hourly_prices(prices, &hosts)? } else { IdVec::new() };
    let mut costs = run.applications.map(|_| 0.0);
    for &ContainerRun { application, host, holds, granted, ended, .. } in &run.trace.containers {
        let for_an_hour = match prices {
            Prices::Rates { core, gb } => holds.cores() * core + holds.memory as f64 / GB * gb,
            Prices::Hosts { .. } => {
                let offers = hosts[host].offers();
                let of_cores =
                    if run.model.cluster.manager.counts_cores() { holds.cores() / offers.cores() } else { 0.0 };
                of_cores.max(holds.memory as f64 / offers.memory as f64) * hourly[host]
            }
        };
        costs[application] += for_an_hour * (ended - granted) as f64 / MS_PER_HOUR;
    }
    Some(costs)
}
