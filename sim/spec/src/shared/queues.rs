//! One key of a YARN queue or a Kubernetes namespace, changed.

use stagesim_model::shared::{Manager, Namespace, OrderingPolicy, QueueId, QueueSize, Yarn};
use stagesim_model::{Problem, limits, units};

/// Those of YARN are named as in `capacity-scheduler.xml`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum QueueSetting {
    /// Percent of its parent. Its siblings share the rest as they did before.
    Capacity(f64),
    Weight(f64),
    MaximumCapacity(f64),
    /// `None` is no limit.
    UserLimitFactor(Option<f64>),
    MinimumUserLimitPercent(f64),
    ApplicationMasterShare(f64),
    Ordering(OrderingPolicy),
    QuotaCores(f64),
    QuotaMemory(u64),
    QuotaPods(u32),
}

const KEYS: [&str; 9] = [
    "capacity",
    "maximum-capacity",
    "user-limit-factor",
    "minimum-user-limit-percent",
    "maximum-am-resource-percent",
    "ordering-policy",
    "cores",
    "memory",
    "pods",
];
const MOST: f64 = 1e9;

impl QueueSetting {
    pub fn parse(key: &str, value: &str) -> Result<Self, Problem> {
        let percent = || units::number_in(value.trim_end_matches('%'), 0.0, 100.0);
        Ok(match key.replace('_', "-").as_str() {
            "capacity" => match value.strip_suffix('w') {
                Some(weight) => Self::Weight(units::number_in(weight, 0.0, 10_000.0)?),
                None => Self::Capacity(percent()?),
            },
            "maximum-capacity" => Self::MaximumCapacity(percent()?),
            "user-limit-factor" if value == "-1" => Self::UserLimitFactor(None),
            "user-limit-factor" => Self::UserLimitFactor(Some(units::number_in(value, 0.0, MOST)?)),
            "minimum-user-limit-percent" => Self::MinimumUserLimitPercent(percent()?),
            "maximum-am-resource-percent" => Self::ApplicationMasterShare(units::number_in(value, 0.0, 1.0)?),
            "ordering-policy" => Self::Ordering(match value.to_lowercase().as_str() {
                "fifo" => OrderingPolicy::Fifo,
                "fair" => OrderingPolicy::Fair,
                _ => return Err(Problem::unknown("ordering policy", value, ["fifo", "fair"])),
            }),
            "cores" => Self::QuotaCores(units::number_in(value, 0.0, MOST)?),
            "memory" => Self::QuotaMemory(units::cluster_bytes(value)?.min(limits::BYTES)),
            "pods" => Self::QuotaPods(units::whole(value, 0, u32::MAX)?),
            _ => return Err(Problem::unknown("key of a queue", key, KEYS)),
        })
    }

    pub fn key(self) -> &'static str {
        let [capacity, maximum, factor, minimum, masters, ordering, cores, memory, pods] = KEYS;
        match self {
            Self::Capacity(_) | Self::Weight(_) => capacity,
            Self::MaximumCapacity(_) => maximum,
            Self::UserLimitFactor(_) => factor,
            Self::MinimumUserLimitPercent(_) => minimum,
            Self::ApplicationMasterShare(_) => masters,
            Self::Ordering(_) => ordering,
            Self::QuotaCores(_) => cores,
            Self::QuotaMemory(_) => memory,
            Self::QuotaPods(_) => pods,
        }
    }

    pub fn value(self) -> String {
        match self {
            Self::Capacity(number)
            | Self::MaximumCapacity(number)
            | Self::MinimumUserLimitPercent(number)
            | Self::ApplicationMasterShare(number)
            | Self::QuotaCores(number) => number.to_string(),
            Self::Weight(weight) => format!("{weight}w"),
            Self::UserLimitFactor(factor) => factor.unwrap_or(-1.0).to_string(),
            Self::Ordering(OrderingPolicy::Fifo) => "fifo".into(),
            Self::Ordering(OrderingPolicy::Fair) => "fair".into(),
            Self::QuotaMemory(bytes) => units::spark_size(bytes),
            Self::QuotaPods(pods) => pods.to_string(),
        }
    }
}

/// Returns the queue if it was given a percentage, for [`balance`].
pub(super) fn set(manager: &mut Manager, name: &str, setting: &QueueSetting) -> Result<Option<QueueId>, Problem> {
    match manager {
        Manager::Standalone(_) => {
            Err(Problem::new("a standalone master has no queues", "use YARN's queues, or Kubernetes' namespaces"))
        }
        Manager::Yarn(yarn) => set_queue(yarn, name, *setting),
        Manager::Kubernetes(kubernetes) => {
            let namespaces = &mut kubernetes.namespaces;
            let at = namespaces.iter().position(|namespace| namespace.name == name).unwrap_or_else(|| {
                namespaces.push(Namespace { name: name.into(), ..Namespace::default() });
                namespaces.len() - 1
            });
            match *setting {
                QueueSetting::QuotaCores(cores) => namespaces[at].cores = Some(cores),
                QueueSetting::QuotaMemory(bytes) => namespaces[at].memory = Some(bytes),
                QueueSetting::QuotaPods(pods) => namespaces[at].pods = Some(pods),
                _ => return Err(Problem::new("it is a key of YARN", "a namespace has cores, memory and pods")),
            }
            Ok(None)
        }
    }
}

fn set_queue(yarn: &mut Yarn, name: &str, setting: QueueSetting) -> Result<Option<QueueId>, Problem> {
    let Some(id) = yarn.find(name).filter(|id| *id != Yarn::ROOT) else {
        let known: Vec<String> = yarn.queues.ids().skip(1).map(|id| yarn.short_name(id)).collect();
        return Err(Problem::unknown("queue", name, known.iter().map(String::as_str)));
    };
    if matches!(setting, QueueSetting::Capacity(_)) {
        weights_as_percentages(yarn, id);
    }
    let queue = &mut yarn.queues[id];
    match setting {
        QueueSetting::Capacity(percent) => queue.capacity = QueueSize::Percent(percent),
        QueueSetting::Weight(weight) => queue.capacity = QueueSize::Weight(weight),
        QueueSetting::MaximumCapacity(percent) => queue.maximum = QueueSize::Percent(percent),
        QueueSetting::UserLimitFactor(factor) => queue.user_limit_factor = factor,
        QueueSetting::MinimumUserLimitPercent(percent) => queue.minimum_user_limit_percent = percent,
        QueueSetting::ApplicationMasterShare(share) => queue.application_master_share = share,
        QueueSetting::Ordering(policy) => queue.ordering = policy,
        _ => return Err(Problem::new("it is a key of a Kubernetes namespace", "use capacity or maximum-capacity")),
    }
    Ok(matches!(setting, QueueSetting::Capacity(_)).then_some(id))
}

/// The queue too.
fn siblings(yarn: &Yarn, queue: QueueId) -> Vec<QueueId> {
    yarn.queues.ids().filter(|other| yarn.queues[*other].parent == yarn.queues[queue].parent).collect()
}

fn weights_as_percentages(yarn: &mut Yarn, queue: QueueId) {
    let family = siblings(yarn, queue);
    let weight = |id: &QueueId| if let QueueSize::Weight(it) = yarn.queues[*id].capacity { Some(it) } else { None };
    if let Some(weights) = family.iter().map(weight).collect::<Option<Vec<f64>>>() {
        divide(yarn, &family, &weights, 100.0);
    }
}

/// Gives the siblings of the `resized` queues what those leave, since YARN wants 100% under each parent.
pub(super) fn balance(yarn: &mut Yarn, resized: &[QueueId]) -> Result<(), Problem> {
    for queue in resized {
        let (set, others): (Vec<_>, Vec<_>) = siblings(yarn, *queue).into_iter().partition(|id| resized.contains(id));
        let percent =
            |id: &QueueId| if let QueueSize::Percent(it) = yarn.queues[*id].capacity { Some(it) } else { None };
        let taken: f64 = set.iter().filter_map(percent).sum();
        if let Some(shares) = others.iter().map(percent).collect::<Option<Vec<f64>>>() {
            divide(yarn, &others, &shares, (100.0 - taken).max(0.0));
        }
    }
    yarn.check().into_iter().next().filter(|_| !resized.is_empty()).map_or(Ok(()), |(_, problem)| Err(problem))
}

/// In hundredths of a percent that add up to `total`, so that the result can be written down as it is.
fn divide(yarn: &mut Yarn, queues: &[QueueId], shares: &[f64], total: f64) {
    let sum: f64 = shares.iter().sum();
    let (mut reached, mut given) = (0.0, 0.0);
    for (queue, share) in queues.iter().zip(shares) {
        reached += if sum > 0.0 { share / sum } else { 1.0 / queues.len() as f64 };
        let hundredths = (reached * total * 100.0).round() - given;
        yarn.queues[*queue].capacity = QueueSize::Percent(hundredths / 100.0);
        given += hundredths;
    }
}
