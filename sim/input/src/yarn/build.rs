//! YARN's properties as its settings.

use std::collections::BTreeSet;

use stagesim_model::shared::{DEFAULT_QUEUE, Preemption, Queue, QueueId, QueueMapping, QueueSize, Resources, Yarn};
use stagesim_model::{IdVec, Problem, limits, units};

use super::values::{self, unless_unset};
use super::{CAPACITY, MONITOR, PREEMPTION, Properties};
use crate::diagnostics::Severity;
use crate::limits::{DEPTH, KEY_BYTES};

/// Hadoop's defaults for `yarn.scheduler.maximum-allocation-mb` and `-vcores` are not taken, because nearly every
/// cluster overrides them in a file that the user may not have given.
pub(super) fn yarn(properties: &mut Properties) -> Yarn {
    let stock = Yarn::default();
    properties.read("yarn.resourcemanager.scheduler.class", values::scheduler);
    let key = |name: &str| format!("{CAPACITY}{name}");
    let least = allocation(properties, "yarn.scheduler.minimum-allocation", stock.minimum_allocation);
    let mut yarn = Yarn {
        queues: queues(properties),
        calculator: properties.read(&key("resource-calculator"), values::calculator).unwrap_or_default(),
        minimum_allocation: least.unwrap_or(stock.minimum_allocation),
        maximum_allocation: allocation(properties, "yarn.scheduler.maximum-allocation", Resources::UNLIMITED),
        max_applications: properties
            .read(&key("maximum-applications"), values::count)
            .unwrap_or(stock.max_applications),
        preemption: preemption(properties),
        mappings: Vec::new(),
        mappings_override: properties.read(&key("queue-mappings-override.enable"), units::boolean).unwrap_or(false),
    };
    // After a mistake these would only report what follows from it.
    if !properties.has_errors() {
        for (queue, problem) in yarn.check() {
            let names = match yarn.queues[queue].parent {
                Some(parent) => [key(&(yarn.path(queue) + ".capacity")), key(&(yarn.path(parent) + ".queues"))],
                None => ["mb", "vcores"].map(|unit| format!("yarn.scheduler.maximum-allocation-{unit}")),
            };
            let given = names.iter().find(|name| properties.by_name.contains_key(*name));
            properties.note_key(given.unwrap_or(&names[0]), Severity::Error, problem);
        }
    }
    yarn.mappings = mappings(properties, &yarn);
    yarn
}

/// The keys `STEM-mb` and `STEM-vcores`, if either is given.
fn allocation(properties: &mut Properties, stem: &str, rest: Resources) -> Option<Resources> {
    let memory = properties.read(&format!("{stem}-mb"), |text| unless_unset(text, values::mebibytes)).flatten();
    let cores = properties.read(&format!("{stem}-vcores"), |text| unless_unset(text, values::millicores)).flatten();
    let given = Resources { millicores: cores.unwrap_or(rest.millicores), memory: memory.unwrap_or(rest.memory) };
    memory.or(cores).and(Some(given))
}

fn preemption(properties: &mut Properties) -> Option<Preemption> {
    let (stock, key) = (Preemption::default(), |name: &str| format!("{PREEMPTION}{name}"));
    let mut share = |name, stock| properties.read(&key(name), values::fraction).unwrap_or(stock);
    let preemption = Preemption {
        total_per_round: share("total_preemption_per_round", stock.total_per_round),
        ignored_over_capacity: share("max_ignored_over_capacity", stock.ignored_over_capacity),
        natural_termination_factor: share("natural_termination_factor", stock.natural_termination_factor),
        interval: properties.read(&key("monitoring_interval"), units::duration).unwrap_or(stock.interval).max(1),
        wait_before_kill: properties
            .read(&key("max_wait_before_kill"), units::duration)
            .unwrap_or(stock.wait_before_kill),
    };
    let only_observes = properties.read(&key("observe_only"), units::boolean) == Some(true);
    (properties.read(MONITOR, units::boolean) == Some(true) && !only_observes).then_some(preemption)
}

/// Level by level. Without any list of queues there is one, `default`, as in Hadoop's stock file.
fn queues(properties: &mut Properties) -> IdVec<QueueId, Queue> {
    let (mut queues, mut paths) = (IdVec::new(), vec![Yarn::ROOT_NAME.to_owned()]);
    let usual = with_limits(properties, CAPACITY, Queue::new(Yarn::ROOT_NAME.into(), None));
    let max_applications = properties.read(&format!("{CAPACITY}global-queue-max-application"), optional_count);
    let usual = Queue { max_applications: max_applications.flatten(), ..usual };
    queues.push(usual.clone());
    let mut id = Yarn::ROOT;
    while let Some(path) = paths.get(id.0 as usize).cloned() {
        let prefix = format!("{CAPACITY}{path}.");
        let room = limits::QUEUES + 1 - paths.len();
        let mut children = properties.read(&format!("{prefix}queues"), |list| names(list, &path, room));
        let is_stock = id == Yarn::ROOT && children.is_none();
        if is_stock {
            children = Some(vec![DEFAULT_QUEUE.into()]);
        }
        queues[id] = with_own_keys(properties, &prefix, queues[id].clone(), children.is_none());
        for name in children.unwrap_or_default() {
            paths.push(format!("{path}.{name}"));
            let Queue { maximum_allocation, is_preemptable, .. } = queues[id];
            let capacity = QueueSize::Percent(if is_stock { 100.0 } else { 0.0 });
            queues.push(Queue {
                name,
                parent: Some(id),
                capacity,
                maximum_allocation,
                is_preemptable,
                ..usual.clone()
            });
        }
        id = QueueId(id.0 + 1);
    }
    queues
}

/// The children of the queue at `path`, of which there may be `room`.
fn names(list: &str, path: &str, room: usize) -> Result<Vec<String>, Problem> {
    let names: Vec<&str> = list.split(',').map(str::trim).filter(|name| !name.is_empty()).collect();
    let mut seen = BTreeSet::new();
    let (cause, fix) = if names.len() > room {
        (format!("there are more than {} queues", limits::QUEUES), "leave out those that no application uses")
    } else if path.matches('.').count() >= DEPTH || names.iter().any(|name| path.len() + name.len() > KEY_BYTES) {
        ("the path of a queue is past the limit on depth or length".into(), "nest them less, or shorten their names")
    } else if let Some(name) = names.iter().find(|name| name.contains('.') || name.contains(char::is_whitespace)) {
        (format!("`{name}` is no name of a queue"), "part names by commas, and list a nested queue under its parent")
    } else if let Some(name) = names.iter().find(|name| !seen.insert(**name)) {
        (format!("queue `{name}` is listed twice"), "keep one of them")
    } else if names.is_empty() {
        ("the list names no queue".into(), "name at least one, or remove the key")
    } else {
        return Ok(names.into_iter().map(String::from).collect());
    };
    Err(Problem::new(cause, fix))
}

fn optional_count(text: &str) -> Result<Option<u32>, Problem> {
    unless_unset(text, values::count)
}

/// The keys that can be given for one queue, or for all at once.
fn with_limits(properties: &mut Properties, prefix: &str, queue: Queue) -> Queue {
    let key = |name: &str| format!("{prefix}{name}");
    let factor = |text: &str| unless_unset(text, |text| units::number_in(text, 0.0, 1e9));
    let masters = key("maximum-am-resource-percent");
    let share = properties.read(&masters, |text| units::number_in(text, 0.0, 100.0));
    if let Some(share) = share.filter(|share| *share > 1.0) {
        let cause = format!("`{masters}` is {share}, which YARN takes as {}%, and so as no limit", share * 100.0);
        properties.note_key(&masters, Severity::Warning, Problem::new(cause, "write 10% as 0.1"));
    }
    Queue {
        user_limit_factor: properties.read(&key("user-limit-factor"), factor).unwrap_or(queue.user_limit_factor),
        minimum_user_limit_percent: (properties.read(&key("minimum-user-limit-percent"), values::percent))
            .unwrap_or(queue.minimum_user_limit_percent),
        application_master_share: share.unwrap_or(queue.application_master_share),
        max_parallel_applications: (properties.read(&key("max-parallel-apps"), optional_count))
            .unwrap_or(queue.max_parallel_applications),
        ..queue
    }
}

fn with_own_keys(properties: &mut Properties, prefix: &str, inherited: Queue, is_leaf: bool) -> Queue {
    let key = |name: &str| format!("{prefix}{name}");
    let mut queue = with_limits(properties, prefix, inherited);
    let capacity = properties.read(&key("capacity"), values::capacity);
    let maximum = properties.read(&key("maximum-capacity"), values::maximum_capacity);
    // The root always has the whole cluster.
    if queue.parent.is_some() {
        (queue.capacity, queue.maximum) = (capacity.unwrap_or(queue.capacity), maximum.unwrap_or(queue.maximum));
    }
    let rest = queue.maximum_allocation.unwrap_or(Resources::UNLIMITED);
    let by_parts = allocation(properties, &key("maximum-allocation"), rest);
    let whole = properties.read(&key("maximum-allocation"), |text| values::amounts(text, rest));
    let is_exempt = properties.read(&key("disable_preemption"), units::boolean);
    let ordering = is_leaf.then(|| properties.read(&key("ordering-policy"), values::ordering));
    Queue {
        max_applications: properties
            .read(&key("maximum-applications"), optional_count)
            .flatten()
            .or(queue.max_applications),
        maximum_allocation: whole.or(by_parts).or(queue.maximum_allocation),
        is_stopped: properties.read(&key("state"), values::is_stopped).unwrap_or(false),
        ordering: ordering.flatten().unwrap_or_default(),
        is_preemptable: is_exempt.map_or(queue.is_preemptable, |is_exempt| !is_exempt),
        ..queue
    }
}

fn mappings(properties: &mut Properties, yarn: &Yarn) -> Vec<QueueMapping> {
    let key = format!("{CAPACITY}queue-mappings");
    let rules = properties.read(&key, |list| {
        let rules: Vec<&str> = list.split(',').map(str::trim).filter(|rule| !rule.is_empty()).collect();
        if rules.len() > limits::QUEUES {
            let cause = format!("{} mappings are past the limit of {}", rules.len(), limits::QUEUES);
            return Err(Problem::new(cause, "keep those of the users whose applications are simulated"));
        }
        rules.into_iter().map(|rule| Ok((rule.to_owned(), values::mapping(rule)?))).collect::<Result<Vec<_>, _>>()
    });
    let (mut followed, mut ignored) = (Vec::new(), Vec::new());
    for (text, rule) in rules.unwrap_or_default() {
        // YARN also takes a path without its root here.
        let found = |name: &String| yarn.find(name).or_else(|| yarn.find(&format!("{}.{name}", Yarn::ROOT_NAME)));
        match rule.map(|rule| (rule.queue.as_ref().map(found), rule)) {
            Some((None, rule)) => followed.push(rule),
            Some((Some(Some(queue)), rule)) => followed.push(QueueMapping { queue: Some(yarn.path(queue)), ..rule }),
            _ => ignored.push(text),
        }
    }
    if !ignored.is_empty() {
        let cause = format!("these queue mappings are ignored: {}", ignored.join(", "));
        let fix = "only a mapping of users to a listed queue is followed; give those applications their queue";
        properties.note_key(&key, Severity::Warning, Problem::new(cause, fix));
    }
    followed
}
