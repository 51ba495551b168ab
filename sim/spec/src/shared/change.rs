//! A setting of a shared cluster changed from outside: by a flag, a variant of a comparison or a search.

use std::sync::Arc;

use stagesim_model::shared::{Kubernetes, Manager, Preemption, Standalone, Yarn};
use stagesim_model::{Change, Conf, Key, Master, Problem, limits, units};

use super::{Deadline, Moment, QueueSetting, SharedSpec, hosts, queues};

#[derive(Clone, Debug, PartialEq)]
pub enum SharedChange {
    /// The number of hosts that are there throughout. With an autoscaler, the most that it may have.
    Hosts(u32),
    HostCores(u32),
    /// Bytes.
    HostMemory(u64),
    /// Another kind of manager, with its defaults.
    Manager(Master),
    /// YARN with these queues. `label` names them in reports, and `file` is the text that they were read from.
    Queues {
        label: String,
        yarn: Box<Yarn>,
        file: Option<Arc<str>>,
    },
    Preemption(bool),
    /// One key of a queue or a namespace.
    Queue {
        queue: String,
        setting: QueueSetting,
    },
    /// When an application is submitted. The arrivals of a template move together.
    Start {
        application: String,
        at: Moment,
    },
    /// `None` is every application, here and below.
    InQueue {
        application: Option<String>,
        queue: String,
    },
    /// As [`Deadline::parse`] reads it, or `none`.
    Deadline {
        application: Option<String>,
        text: String,
    },
    Setting {
        application: Option<String>,
        change: Change,
    },
    /// Leaves an application out, and those that waited for it wait no longer. `None` leaves all in.
    Without(Option<String>),
}

const NONE: &str = "none";
const MANAGERS: [(&str, Master); 3] =
    [("standalone", Master::Standalone), ("yarn", Master::Yarn), ("kubernetes", Master::Kubernetes)];

impl SharedChange {
    /// The key whose value is the path of a `capacity-scheduler.xml`, which only a reader of files can make a change of.
    pub const QUEUES_FILE: &str = "capacity-scheduler";
    /// What its key starts with in a properties file.
    pub const PROPERTY_PREFIX: &str = "stagesim.cluster.";
    const CLUSTER_KEYS: [&str; 7] =
        ["hosts", "host-cores", "host-memory", "manager", "preemption", "without", Self::QUEUES_FILE];
    const APPLICATION_KEYS: [&str; 6] = ["at", "queue", "deadline", "executors", "cores", "scale"];

    /// Reads a key of the cluster, `queue.NAME.KEY`, `app.NAME.KEY`, or a key of every application.
    pub fn parse(key: &str, value: &str) -> Result<Self, Problem> {
        let (key, value) = (key.trim(), value.trim());
        Ok(match key.replace('_', "-").as_str() {
            "hosts" => Self::Hosts(units::whole(value, 1, limits::HOSTS)?),
            "host-cores" => Self::HostCores(units::whole(value, 1, limits::CORES)?),
            "host-memory" => Self::HostMemory(hosts::memory(value)?),
            "manager" => {
                let found = MANAGERS.iter().find(|(name, _)| name.eq_ignore_ascii_case(value));
                Self::Manager(found.ok_or_else(|| Problem::unknown("manager", value, MANAGERS.map(|it| it.0)))?.1)
            }
            "preemption" => Self::Preemption(units::boolean(value)?),
            "without" => Self::Without((value != NONE).then(|| value.into())),
            _ => match (key.strip_prefix("queue."), key.strip_prefix("app.")) {
                (Some(rest), _) => {
                    let (queue, key) = rest.rsplit_once('.').ok_or_else(|| incomplete(key, "queue.prod.capacity"))?;
                    Self::Queue { queue: queue.into(), setting: QueueSetting::parse(key, value)? }
                }
                (_, Some(rest)) => {
                    // Both a name and a Spark key can hold dots.
                    let at = rest.find(".spark.").or(rest.find(".pool.")).or(rest.rfind('.'));
                    let at = at.ok_or_else(|| incomplete(key, "app.etl.at"))?;
                    Self::of_application(Some(&rest[..at]), &rest[at + 1..], value)?
                }
                _ => Self::of_application(None, key, value)?,
            },
        })
    }

    fn of_application(name: Option<&str>, key: &str, value: &str) -> Result<Self, Problem> {
        let application = name.map(String::from);
        Ok(match (key, name) {
            ("at", Some(name)) => Self::Start { application: name.into(), at: Moment::parse(value)? },
            ("at", None) => return Err(incomplete(key, "app.etl.at")),
            ("queue", _) => Self::InQueue { application, queue: value.into() },
            ("deadline", _) => {
                if value != NONE {
                    Deadline::parse(value, Some(0), 0)?;
                }
                Self::Deadline { application, text: value.into() }
            }
            _ if key.contains('.') || Self::APPLICATION_KEYS.contains(&key) => {
                Self::Setting { application, change: Change::parse(key, value)? }
            }
            _ => {
                let of_cluster = Self::CLUSTER_KEYS.into_iter().filter(|_| name.is_none());
                return Err(Problem::unknown("key", key, of_cluster.chain(Self::APPLICATION_KEYS)));
            }
        })
    }

    /// As [`SharedChange::parse`] reads it.
    pub fn key(&self) -> String {
        let of = |application: &Option<String>, key: &str| {
            application.as_ref().map_or(key.into(), |name| format!("app.{name}.{key}"))
        };
        match self {
            Self::Hosts(_) => "hosts".into(),
            Self::HostCores(_) => "host-cores".into(),
            Self::HostMemory(_) => "host-memory".into(),
            Self::Manager(_) => "manager".into(),
            Self::Queues { .. } => Self::QUEUES_FILE.into(),
            Self::Preemption(_) => "preemption".into(),
            Self::Queue { queue, setting } => format!("queue.{queue}.{}", setting.key()),
            Self::Start { application, .. } => format!("app.{application}.at"),
            Self::InQueue { application, .. } => of(application, "queue"),
            Self::Deadline { application, .. } => of(application, "deadline"),
            Self::Setting { application, change } => of(application, &change.key()),
            Self::Without(_) => "without".into(),
        }
    }

    pub fn value(&self) -> String {
        match self {
            Self::Hosts(count) | Self::HostCores(count) => count.to_string(),
            Self::HostMemory(bytes) => units::spark_size(*bytes),
            Self::Manager(master) => MANAGERS.iter().find(|(_, it)| it == master).map_or("", |it| it.0).into(),
            Self::Preemption(is_on) => is_on.to_string(),
            Self::Queue { setting, .. } => setting.value(),
            Self::Start { at, .. } => at.to_string(),
            Self::Queues { label: text, .. } | Self::InQueue { queue: text, .. } | Self::Deadline { text, .. } => {
                text.clone()
            }
            Self::Setting { change, .. } => change.value(),
            Self::Without(name) => name.as_deref().unwrap_or(NONE).into(),
        }
    }

    /// A change comes after those that make what it changes, so that the order of flags cannot matter.
    fn rank(&self) -> u8 {
        match self {
            Self::Manager(_) => 0,
            Self::Queues { .. } => 1,
            Self::Deadline { .. } => 3,
            Self::Without(_) => 4,
            _ => 2,
        }
    }
}

/// The master reads a few keys itself.
fn configure(master: &mut Standalone, key: &str, value: &str) -> Result<(), Problem> {
    let Some(own) = Key::named_for_sharing(key).filter(|own| Standalone::KEYS.contains(own)) else { return Ok(()) };
    let mut conf = Conf::default();
    let _ = conf.set_for_sharing(key, value, &[])?;
    match (own, Standalone::new(&conf)) {
        (Key::SpreadOut, given) => master.spread_out = given.spread_out,
        (_, given) => master.default_cores = given.default_cores,
    }
    Ok(())
}

fn incomplete(key: &str, example: &str) -> Problem {
    Problem::new(format!("`{key}` lacks a name or a key"), format!("write it like {example}"))
}

impl SharedSpec {
    /// The spec with these changes, of which the last of a key wins. Spark keys are checked when it is resolved.
    pub fn changed(&self, changes: &[SharedChange]) -> Result<Self, Problem> {
        let mut ordered: Vec<&SharedChange> = changes.iter().collect();
        ordered.sort_by_key(|change| change.rank());
        let (mut spec, mut resized) = (self.clone(), Vec::new());
        let mut is_kept = vec![true; self.applications.len()];
        for change in ordered {
            let made = match change {
                SharedChange::Queue { queue, setting } => {
                    queues::set(&mut spec.cluster.manager, queue, setting).map(|queue| resized.extend(queue))
                }
                SharedChange::Without(Some(name)) => {
                    spec.find(name).map(|found| found.into_iter().for_each(|index| is_kept[index] = false))
                }
                _ => spec.change(change),
            };
            made.map_err(|problem| problem.about(&change.key()))?;
        }
        if let Manager::Yarn(yarn) = &mut spec.cluster.manager {
            queues::balance(yarn, &resized)?;
        }
        spec.keep(&is_kept)?;
        Ok(spec)
    }

    fn change(&mut self, change: &SharedChange) -> Result<(), Problem> {
        match change {
            SharedChange::Hosts(count) => hosts::resize(&mut self.cluster, *count)?,
            SharedChange::HostCores(cores) => hosts::set_cores(&mut self.cluster, *cores),
            SharedChange::HostMemory(bytes) => {
                self.cluster.hosts.iter_mut().for_each(|host| host.memory = Some(*bytes));
            }
            SharedChange::Manager(master) if *master != self.cluster.manager.master() => {
                self.scheduler_file = None;
                self.cluster.manager = match master {
                    Master::Yarn => Manager::Yarn(Yarn::default()),
                    Master::Kubernetes => Manager::Kubernetes(Kubernetes::default()),
                    _ => Manager::default(),
                };
            }
            SharedChange::Queues { yarn, file, .. } => {
                let mut yarn = Yarn::clone(yarn);
                // These belong to yarn-site.xml, so other queues leave them as they are.
                if let Manager::Yarn(earlier) = &self.cluster.manager {
                    yarn.preemption = yarn.preemption.or(earlier.preemption.clone());
                    yarn.maximum_allocation = yarn.maximum_allocation.or(earlier.maximum_allocation);
                    if yarn.minimum_allocation == Yarn::default().minimum_allocation {
                        yarn.minimum_allocation = earlier.minimum_allocation;
                    }
                }
                (self.cluster.manager, self.scheduler_file) = (Manager::Yarn(yarn), file.clone());
            }
            SharedChange::Preemption(is_on) => match &mut self.cluster.manager {
                Manager::Yarn(yarn) => {
                    yarn.preemption = is_on.then(|| yarn.preemption.take().unwrap_or_else(Preemption::default));
                }
                _ => return Err(Problem::new("only YARN preempts here", "leave it out, or use --manager yarn")),
            },
            SharedChange::Start { application, at } => {
                let (found, at) = (self.find(application)?, at.instant(self.clock, 0)?);
                let first = found.iter().map(|index| self.applications[*index].at).min().unwrap_or(0);
                for index in found {
                    self.applications[index].at = (self.applications[index].at - first + at).min(limits::TIME);
                }
            }
            SharedChange::InQueue { application, queue } => {
                for index in self.chosen(application)? {
                    self.applications[index].queue = Some(queue.clone());
                }
            }
            SharedChange::Deadline { application, text } => {
                for index in self.chosen(application)? {
                    let own = &mut self.applications[index];
                    own.deadline = (text != NONE).then(|| Deadline::parse(text, self.clock, own.at)).transpose()?;
                }
            }
            SharedChange::Setting { application, change } => {
                if let (Manager::Standalone(master), None, Change::Conf { key, value }) =
                    (&mut self.cluster.manager, application, change)
                {
                    configure(master, key, value)?;
                }
                for index in self.chosen(application)? {
                    self.applications[index].settings.push(change.clone());
                }
            }
            SharedChange::Manager(_) | SharedChange::Queue { .. } | SharedChange::Without(_) => {}
        }
        Ok(())
    }

    fn chosen(&self, name: &Option<String>) -> Result<Vec<usize>, Problem> {
        name.as_ref().map_or_else(|| Ok((0..self.applications.len()).collect()), |name| self.find(name))
    }

    fn keep(&mut self, is_kept: &[bool]) -> Result<(), Problem> {
        if !is_kept.contains(&false) {
            return Ok(());
        }
        let mut positions = 0..;
        let moved: Vec<Option<usize>> = is_kept.iter().map(|kept| kept.then(|| positions.next()).flatten()).collect();
        let mut is_kept = is_kept.iter();
        self.applications.retain(|_| is_kept.next() == Some(&true));
        for application in &mut self.applications {
            application.after = application.after.iter().filter_map(|earlier| moved[*earlier]).collect();
        }
        if self.applications.is_empty() {
            return Err(Problem::new("`without` leaves no application", "keep at least one"));
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use stagesim_model::shared::{Queue, QueueSize, SharedCluster};

    use super::*;
    use crate::Spec;
    use crate::shared::ApplicationSpec;

    fn night() -> SharedSpec {
        let application = |(name, at): (&str, u64)| ApplicationSpec {
            at,
            ..ApplicationSpec::new(name.into(), String::new(), Spec::default())
        };
        let mut applications = [("a.b", 0), ("q#1", 5), ("q#2", 9), ("last", 0)].map(application);
        applications[3].after = vec![0, 2];
        let mut yarn = Yarn { queues: vec![Queue::new("root".into(), None)].into(), ..Yarn::default() };
        for (name, percent) in [("x", 50.0), ("y", 30.0), ("z", 20.0)] {
            let queue = Queue::new(name.into(), Some(Yarn::ROOT));
            yarn.queues.push(Queue { capacity: QueueSize::Percent(percent), ..queue });
        }
        let cluster = SharedCluster { manager: Manager::Yarn(yarn), ..SharedCluster::uniform(3, 4, None) };
        SharedSpec { cluster, applications: applications.into(), ..SharedSpec::default() }
    }

    fn changed(settings: &str) -> Result<SharedSpec, Problem> {
        let pairs = settings.split(' ').map(|setting| setting.split_once('=').unwrap());
        night().changed(&pairs.map(|(key, value)| SharedChange::parse(key, value)).collect::<Result<Vec<_>, _>>()?)
    }

    #[test]
    fn a_change_is_spelled_as_it_is_read() {
        for setting in [
            "hosts=4",
            "host-memory=64g",
            "manager=yarn",
            "queue.root.x.capacity=12.5",
            "queue.x.capacity=3w",
            "app.a.b.at=06:00",
            "app.a.b.spark.locality.wait=0",
            "deadline=+5min",
            "without=none",
        ] {
            let (key, value) = setting.split_once('=').unwrap();
            let change = SharedChange::parse(key, value).unwrap();
            assert_eq!(format!("{}={}", change.key(), change.value()), setting);
        }
        assert_eq!(SharedChange::parse("host", "4").unwrap_err().fix, "did you mean `hosts`?");
    }

    #[test]
    fn the_other_queues_share_what_is_left_in_their_old_proportions() {
        let capacities = |settings| {
            let Manager::Yarn(yarn) = changed(settings)?.cluster.manager else { unreachable!() };
            Ok::<_, Problem>(Vec::from_iter(yarn.queues.iter().skip(1).map(|queue| queue.capacity)))
        };
        assert_eq!(capacities("queue.x.capacity=75").unwrap(), [75.0, 15.0, 10.0].map(QueueSize::Percent));
        assert_eq!(
            capacities("queue.x.capacity=10 queue.y.capacity=20%").unwrap(),
            [10.0, 20.0, 70.0].map(QueueSize::Percent)
        );
        assert!(capacities("queue.x.capacity=70 queue.y.capacity=40").unwrap_err().cause.contains("110%"));
    }

    #[test]
    fn a_template_moves_as_one_and_nobody_waits_for_what_is_left_out() {
        let spec = changed("without=a.b app.q.at=100 hosts=5").unwrap();
        let left = Vec::from_iter(spec.applications.iter().map(|it| (it.name.as_str(), it.at, it.after.clone())));
        assert_eq!(left, [("q#1", 100, vec![]), ("q#2", 104, vec![]), ("last", 0, vec![1])]);
        assert_eq!(spec.cluster.hosts.last().map(|host| host.name.as_str()), Some("host5"));
    }
}
