//! What an application costs: the user's prices, applied to what it held. No price is built in.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::text::counted;
use crate::units::show_size;
use crate::{Container, Master, Model, Problem};

const MS_PER_HOUR: f64 = 3_600_000.0;
/// As in Spark, where `1g` is 1024 MiB.
const GB: f64 = (1u64 << 30) as f64;

/// In whichever currency the user means, for one hour.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Prices {
    /// The driver and each executor pay for what they ask for.
    Rates { core: f64, gb: f64 },
    /// Each host is paid whole while anything of the application is on it.
    Hosts {
        types: Arc<[InstanceType]>,
        /// `None` takes the first type that is large enough.
        chosen: Option<String>,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct InstanceType {
    pub name: String,
    pub cores: u32,
    /// Bytes.
    pub memory: u64,
    pub price: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bill {
    pub cost: f64,
    /// Of all cores that are paid for: the driver's, and on whole hosts those that no executor took.
    pub core_hours: f64,
}

/// What the cost of a simulated run takes beyond its trace.
#[derive(Clone, Debug, PartialEq)]
pub struct Billing {
    pub prices: Prices,
    /// `spark.executor.memory` as it is asked for. The model's own may be corrected to what the JVM made of it.
    pub heap: Option<u64>,
}

impl Billing {
    pub fn new(prices: Prices) -> Self {
        Self { prices, heap: None }
    }
}

impl Model {
    /// The driver for the span of `life`, and an executor for each number of cores and span.
    pub fn containers(&self, life: [f64; 2], executors: impl Iterator<Item = (u32, [f64; 2])>) -> Vec<Container> {
        let application = self.recording.as_ref().map(|recording| &recording.application);
        let (master, footprint) = application.map(|it| (it.master, it.footprint)).unwrap_or_default();
        let memory = footprint.executor_memory(master, self.billing.as_ref().and_then(|billing| billing.heap));
        // In local mode the executor is the driver, and so is there throughout.
        let stay = |own| if master == Master::Local { life } else { own };
        let executors = executors.map(|(cores, own)| Container { cores, memory, from: stay(own)[0], to: stay(own)[1] });
        footprint.driver(master, life[0], life[1]).into_iter().chain(executors).collect()
    }

    /// The type of its hosts, if hosts are priced. An error if its executors or its driver do not fit.
    pub fn instance_type(&self) -> Result<Option<&InstanceType>, Problem> {
        let Some(billing) = &self.billing else { return Ok(None) };
        let widest = self.cluster.executors.iter().map(|executor| (executor.cores, [0.0; 2])).max_by_key(|it| it.0);
        billing.prices.instance_type(&self.containers([0.0; 2], widest.into_iter()))
    }
}

impl Prices {
    /// The highest price. It keeps every sum finite.
    pub const MOST: f64 = 1e9;

    /// Empty for rates.
    pub fn types(&self) -> &[InstanceType] {
        if let Self::Hosts { types, .. } = self { types } else { &[] }
    }

    pub fn choose(&mut self, name: &str) -> Result<(), Problem> {
        let Self::Hosts { types, chosen } = self else { return Err(Self::no_types()) };
        if types.iter().all(|kind| kind.name != name) {
            return Err(Problem::unknown("instance type", name, types.iter().map(|kind| kind.name.as_str())));
        }
        *chosen = Some(name.into());
        Ok(())
    }

    pub fn no_types() -> Problem {
        Problem::new("there are no instance types to choose from", "give a table of them with --instance-types")
    }

    /// The type that these containers run on, if hosts are priced.
    pub fn instance_type(&self, containers: &[Container]) -> Result<Option<&InstanceType>, Problem> {
        let Self::Hosts { types, chosen } = self else { return Ok(None) };
        let cores = containers.iter().map(|container| container.cores).max().unwrap_or(0);
        let memory = containers.iter().map(|container| container.memory).max().unwrap_or(0);
        let mut allowed = types.iter().filter(|kind| chosen.as_ref().is_none_or(|name| *name == kind.name));
        allowed.find(|kind| kind.cores >= cores && kind.memory >= memory).map(Some).ok_or_else(|| {
            let which = chosen.as_ref().map_or("no instance type has".into(), |name| format!("`{name}` does not have"));
            let (cores, memory) = (counted(cores, "core"), show_size(memory));
            Problem::new(
                format!("{which} the {cores} and {memory} that an executor or the driver takes, with its overhead"),
                "use a larger instance type, or smaller executors",
            )
        })
    }

    pub fn bill(&self, containers: &[Container]) -> Result<Bill, Problem> {
        let hours = |amount: fn(&Container) -> f64| {
            containers.iter().map(|container| amount(container) * container.stay()).sum::<f64>() / MS_PER_HOUR
        };
        Ok(match (self, self.instance_type(containers)?) {
            (Self::Rates { core, gb }, _) => {
                let core_hours = hours(|container| container.cores.into());
                Bill { cost: core_hours * core + hours(|container| container.memory as f64 / GB) * gb, core_hours }
            }
            (Self::Hosts { .. }, kind) => {
                let kind = kind.expect("hosts have a type");
                let hours = host_ms(kind, containers) / MS_PER_HOUR;
                Bill { cost: hours * kind.price, core_hours: hours * f64::from(kind.cores) }
            }
        })
    }
}

/// Each container goes to the first host with room for it, and never moves. An empty host is not paid for.
fn host_ms(kind: &InstanceType, containers: &[Container]) -> f64 {
    struct Host {
        free_cores: u32,
        free_memory: u64,
        since: f64,
        guests: u32,
    }
    let staying = || containers.iter().enumerate().filter(|(_, container)| container.stay() > 0.0);
    let mut moves: Vec<(f64, bool, usize)> =
        staying().flat_map(|(index, it)| [(it.from, true, index), (it.to, false, index)]).collect();
    // Of one instant, those that leave make room first.
    moves.sort_by(|a, b| a.0.total_cmp(&b.0).then((a.1, a.2).cmp(&(b.1, b.2))));

    let (mut hosts, mut places, mut total) = (Vec::<Host>::new(), vec![0; containers.len()], 0.0);
    // For each size of container, the hosts that may have room, so that none is searched twice in vain.
    let sizes: BTreeSet<(u32, u64)> = staying().map(|(_, it)| (it.cores, it.memory)).collect();
    let mut open: Vec<((u32, u64), BTreeSet<usize>)> = sizes.into_iter().map(|size| (size, BTreeSet::new())).collect();
    for (time, arrives, index) in moves {
        let Container { cores, memory, .. } = containers[index];
        if arrives {
            let (_, candidates) = open.iter_mut().find(|(size, _)| *size == (cores, memory)).expect("it is listed");
            let has_room = |at: &usize| hosts[*at].free_cores >= cores && hosts[*at].free_memory >= memory;
            places[index] = std::iter::from_fn(|| candidates.pop_first()).find(has_room).unwrap_or(hosts.len());
            if places[index] == hosts.len() {
                hosts.push(Host { free_cores: kind.cores, free_memory: kind.memory, since: time, guests: 0 });
            }
        }
        let host = &mut hosts[places[index]];
        if arrives {
            (host.free_cores, host.free_memory) = (host.free_cores - cores, host.free_memory - memory);
            host.guests += 1;
        } else {
            (host.free_cores, host.free_memory) = (host.free_cores + cores, host.free_memory + memory);
            host.guests -= 1;
        }
        if host.guests == 0 {
            total += time - host.since;
            // It is given back, and takes nobody else.
            (host.free_cores, host.free_memory) = (0, 0);
        }
        open.iter_mut().for_each(|(_, candidates)| _ = candidates.insert(places[index]));
    }
    total
}

#[cfg(test)]
mod tests {
    use super::*;

    fn held(cores: u32, gb: u64, hours: std::ops::Range<u32>) -> Container {
        let [from, to] = [hours.start, hours.end].map(|hour| f64::from(hour) * MS_PER_HOUR);
        Container { cores, memory: gb << 30, from, to }
    }

    fn hosts(chosen: Option<&str>) -> Prices {
        let kind =
            |name: &str, cores, gb: u64, price| InstanceType { name: name.into(), cores, memory: gb << 30, price };
        let types = [kind("tiny", 2, 8, 1.0), kind("wide", 8, 32, 3.0), kind("deep", 8, 64, 4.0)];
        Prices::Hosts { types: types.into(), chosen: chosen.map(String::from) }
    }

    #[test]
    fn rates_charge_cores_and_memory_for_as_long_as_they_are_held() {
        let bill = Prices::Rates { core: 0.5, gb: 0.25 }.bill(&[held(1, 2, 0..3), held(4, 8, 1..2)]);
        assert_eq!(bill, Ok(Bill { cost: 7.0 * 0.5 + 14.0 * 0.25, core_hours: 7.0 }));
    }

    #[test]
    fn a_host_is_paid_whole_until_its_last_executor_leaves() {
        // The first two share a host for 3 hours. The third needs another, which is gone when the fourth comes.
        let containers = [held(4, 8, 0..1), held(4, 8, 0..3), held(4, 8, 0..1), held(4, 8, 2..3)];
        assert_eq!(hosts(None).bill(&containers), Ok(Bill { cost: 4.0 * 3.0, core_hours: 32.0 }));
    }

    #[test]
    fn memory_can_fill_a_host_before_its_cores_do() {
        let cost = |name| hosts(Some(name)).bill(&[held(4, 20, 0..1); 2]).map(|bill| bill.cost);
        assert_eq!((cost("wide"), cost("deep")), (Ok(6.0), Ok(4.0)));
        assert!(cost("tiny").unwrap_err().cause.starts_with("`tiny` does not have the 4 cores and 20 G"));
    }
}
