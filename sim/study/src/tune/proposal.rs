//! Pools for a log that has none, one for each kind of job that the log tells apart.

use std::collections::{BTreeMap, BTreeSet};

use stagesim_model::{
    Change, DEFAULT_POOL, FAIR, JobLabels, Model, Pool, PoolRule, Problem, Recording, RuleField, Scope,
};
use stagesim_spec::Spec;

use super::Paste;
use super::caution::Caution;
use super::lab::Lab;
use super::space::{MOST_POOLS, is_about_pools};
use super::trial::Trial;

const LONGEST_NAME: usize = 40;

/// Rules, and the pools that they name.
pub(super) type Proposal = (Vec<PoolRule>, Vec<Pool>);

/// `None` if jobs have pools already, or nothing tells them apart.
/// A user that `goal` names gets a pool, however few its jobs.
pub(super) fn propose(model: &Model, goal: Option<&Scope>) -> Option<Proposal> {
    let log = model.recording.as_ref().filter(|_| model.workload.jobs.iter().all(|job| job.pool() == DEFAULT_POOL))?;
    let wanted = if let Some(Scope::User(user)) = goal { Some(user.as_str()) } else { None };
    // Of servers, only the Thrift server lets a client choose its pool. Its job groups are single statements.
    let rules = match log.jobs.iter().any(|job| job.labels.user.is_some()) {
        true if log.application.thrift_server => {
            rules_by(log, RuleField::User, wanted, |labels| labels.user.as_deref())
        }
        true => None,
        false => rules_by(log, RuleField::Group, None, |labels| labels.group.as_deref())
            .or_else(|| rules_by(log, RuleField::Tag, None, |labels| labels.tags.iter().min().map(|tag| &**tag))),
    }?;
    let fair = |name: &str| Pool { mode: FAIR.into(), ..Pool::new(name.into()) };
    let pools = [DEFAULT_POOL].into_iter().chain(rules.iter().map(|rule| rule.pool.as_str())).map(fair).collect();
    Some((rules, pools))
}

/// A rule for each of the commonest values, if they cover most of the jobs that have one.
fn rules_by<'a>(
    log: &'a Recording,
    field: RuleField,
    wanted: Option<&str>,
    value: impl Fn(&'a JobLabels) -> Option<&'a str>,
) -> Option<Vec<PoolRule>> {
    // Each action by itself says nothing of the next run, so a group or tag has to recur.
    let mut actions: BTreeMap<&str, BTreeSet<Result<usize, u64>>> = BTreeMap::new();
    for (job, value) in log.jobs.iter().filter_map(|job| Some((job, value(&job.labels)?))) {
        actions.entry(value).or_default().insert(log.root_query(&job.labels).ok_or(job.id));
    }
    let mut values = Vec::from_iter(actions.into_iter().map(|(value, actions)| (value, actions.len())));
    values.retain(|(value, actions)| !value.trim().is_empty() && (field == RuleField::User || *actions > 1));
    values.sort_by_key(|(value, actions)| (Some(*value) != wanted, std::cmp::Reverse(*actions)));
    values.truncate(MOST_POOLS);
    values.sort_unstable();
    let mut taken = BTreeSet::from([DEFAULT_POOL.to_owned()]);
    let rules = values.iter().map(|(value, _)| PoolRule::exactly(pool_name(value, &mut taken), field.clone(), value));
    let rules: Vec<PoolRule> = rules.collect();
    (BTreeSet::from_iter(log.assign(&rules)).len() > 1).then_some(rules)
}

/// A name that is safe in SQL, code and XML, and that no other pool has.
fn pool_name(value: &str, taken: &mut BTreeSet<String>) -> String {
    let words = value.split(|c| !PoolRule::suits_a_name(c) || c == '-').filter(|word| !word.is_empty());
    let name: String = Vec::from_iter(words).join("_").chars().take(LONGEST_NAME).collect();
    let name = if name.is_empty() { "pool".into() } else { name };
    let mut candidates = [name.clone()].into_iter().chain((2..).map(|number| format!("{name}_{number}")));
    candidates.find(|name| taken.insert(name.clone())).expect("some number is free")
}

pub(super) fn changes(rules: Vec<PoolRule>, pools: Vec<Pool>) -> [Change; 2] {
    [
        Change::PoolRules { label: PoolRule::spell_list(&rules), rules },
        Change::Pools { label: Paste::ALLOCATIONS.into(), pools },
    ]
}

/// Pools take a change in every client, so a user should know what the other settings give by themselves.
pub(super) fn without_pools(
    lab: &mut Lab,
    bases: &[Spec],
    best: &Trial,
    caution: &mut Caution,
) -> Result<Option<String>, Problem> {
    if !best.changes.iter().any(|change| matches!(change, Change::PoolRules { rules, .. } if !rules.is_empty())) {
        return Ok(None);
    }
    let others = Vec::from_iter(best.changes.iter().filter(|change| !is_about_pools(change)).cloned());
    let goal = lab.aim.objective();
    let Ok(plain) = lab.try_one(bases, &others) else { return Ok(None) };
    let is_at_risk = !lab.aim.constraints.is_empty() && !caution.is_safe(&plain, &lab.workers)?;
    let but = if is_at_risk { ", but your bounds may not hold" } else { "" };
    Ok(plain.sample(&goal).mean().map(|mean| {
        let (verb, value) = (goal.metric.verb(), goal.metric.show(mean));
        format!("Pools need a change in each client. With the other settings alone, {goal} {verb} {value}{but}.")
    }))
}

/// What makes Spark do as one pool rule does.
#[derive(Clone, Debug, PartialEq)]
pub struct ClientLine {
    /// The rule's condition: `user=dashboard`.
    pub jobs: String,
    pub pool: String,
    /// To run in the session or the thread, before the jobs.
    pub line: String,
}

pub(super) fn client_lines(model: &Model, changes: &[Change]) -> Vec<ClientLine> {
    let is_thrift = model.recording.as_ref().is_some_and(|log| log.application.thrift_server);
    let rules = changes.iter().flat_map(|change| match change {
        Change::PoolRules { rules, .. } => &rules[..],
        _ => &[],
    });
    let lines = rules.map(|rule| ClientLine {
        jobs: rule.condition(),
        pool: rule.pool.clone(),
        line: match is_thrift {
            true => format!("SET spark.sql.thriftserver.scheduler.pool={};", rule.pool),
            false => format!("sc.setLocalProperty(\"spark.scheduler.pool\", \"{}\")", rule.pool),
        },
    });
    lines.collect()
}
