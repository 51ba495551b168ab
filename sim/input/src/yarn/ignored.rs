//! Warnings for the properties that bear on scheduling and were not read.

use std::collections::{BTreeMap, BTreeSet};

use stagesim_model::shared::Yarn;
use stagesim_model::{Problem, closest};

use super::{CAPACITY, Origin, PREEMPTION, Properties};
use crate::diagnostics::{MOST_LISTED, Severity};

/// Parts of keys, and what the simulation does instead.
const NOT_MODELLED: &[(&[&str], &str)] = &[
    (&["acl_"], "anyone may submit to any queue"),
    (&["node-label"], "all hosts are in one partition"),
    (&["application-lifetime"], "no application is killed for its age"),
    (
        &["locality", "per-node-heartbeat", "schedule-asynchronously", "multi-node"],
        "a container is placed at once, on the next host with room",
    ),
    (&["reserv"], "a container without room keeps one host from later ones, and nothing else is reserved"),
    (&["intra-queue-preemption"], "preemption moves containers only between queues"),
    (&["priority", "ordering-policy"], "queues and applications have no priorities or size-based weights"),
    (&["auto-create", "auto-queue-creation", "leaf-queue-template"], "only the listed queues exist"),
    (&["mapping-rule", "queue-placement-rules"], "only queue-mappings of users are followed"),
    (&["user-settings"], "all users weigh the same"),
    (&["max-parallel-apps"], "it is followed for queues, and not for users"),
    (
        &["nodemanager.resource.memory-mb", "nodemanager.resource.cpu-vcores"],
        "the hosts have the size that you give them",
    ),
];
/// Values that switch a feature off, or let everyone in.
const HARMLESS: &[&str] = &["*", "-1", "false", "utilization"];
/// For suggestions.
const READ: &[&str] = &[
    "queues",
    "capacity",
    "maximum-capacity",
    "user-limit-factor",
    "minimum-user-limit-percent",
    "maximum-am-resource-percent",
    "maximum-applications",
    "max-parallel-apps",
    "maximum-allocation-mb",
    "maximum-allocation-vcores",
    "state",
    "ordering-policy",
    "disable_preemption",
    "resource-calculator",
    "queue-mappings",
    "monitoring_interval",
    "max_wait_before_kill",
];

/// Keys that are ignored for one reason get one warning. A `yarn-site.xml` is mostly about other things, and those
/// keys get none.
pub(super) fn warn(properties: &mut Properties, yarn: &Yarn) {
    let paths: BTreeSet<String> = yarn.queues.ids().map(|queue| yarn.path(queue)).collect();
    let mut by_reason = BTreeMap::<String, Vec<String>>::new();
    for (name, property) in properties.by_name.iter().filter(|(_, property)| !property.is_read) {
        let is_about_scheduling =
            ["yarn.scheduler.", PREEMPTION, "yarn.node-labels.enabled", "yarn.nodemanager.resource."]
                .iter()
                .any(|start| name.starts_with(start));
        // Only what follows a queue's path is searched, since a queue can have any name.
        let key = name.strip_prefix(CAPACITY).map_or(name.as_str(), |rest| {
            let ends = rest.match_indices('.').take_while(|(at, _)| paths.contains(&rest[..*at]));
            ends.last().map_or(rest, |(at, _)| &rest[at + 1..])
        });
        let listed = NOT_MODELLED.iter().find(|(parts, _)| parts.iter().any(|part| key.contains(part)));
        let is_in_scenario = matches!(property.origin, Origin::Scenario(_));
        let reason = match listed {
            _ if !is_about_scheduling && !is_in_scenario => continue,
            _ if HARMLESS.contains(&property.value.as_str()) && !is_in_scenario => continue,
            Some((_, reason)) => (*reason).into(),
            None if name.starts_with("yarn.nodemanager.") && !is_in_scenario => continue,
            None if by_reason.len() < MOST_LISTED => unknown(name, key),
            None => NO_EFFECT.into(),
        };
        by_reason.entry(reason).or_default().push(name.clone());
    }
    for (reason, names) in by_reason {
        let cause = match names.len() - 1 {
            0 => format!("`{}` is ignored", names[0]),
            others => format!("`{}` and {others} more like it are ignored", names[0]),
        };
        properties.note_key(&names[0], Severity::Warning, Problem::new(cause, reason));
    }
}

const NO_EFFECT: &str = "it has no effect on the simulation";

/// `key` is what follows the path of the last queue in `name` that exists.
fn unknown(name: &str, key: &str) -> String {
    let (before, last) = key.rsplit_once('.').unwrap_or(("", key));
    match closest(last, READ.iter().copied()) {
        Some(near) if near != last => format!("did you mean `{near}`?"),
        Some(_) if name.starts_with(CAPACITY) && !before.is_empty() => {
            format!(
                "no queue `{}` is listed in the `queues` of its parent",
                &name[CAPACITY.len()..name.len() - last.len() - 1]
            )
        }
        _ => NO_EFFECT.into(),
    }
}
