//! The log's SQL executions, and the client behind each job.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use stagesim_model::{JobLabels, Ms, RecordedQuery};

use super::jobs::Job;
use crate::facts::{Facts, Query, Statement, shape};

/// A server's client, waiting for one statement.
#[derive(Clone, Debug)]
pub(super) struct Client {
    pub user: Option<Arc<str>>,
    pub session: Arc<str>,
    /// The job group or the tag that marks the statement.
    pub statement: Arc<str>,
    /// When it sent the statement, and when the job's query ended.
    pub span: (Ms, Ms),
}

fn statement<'f>(
    facts: &'f Facts,
    group: &Option<Arc<str>>,
    tags: &[Arc<str>],
) -> Option<(&'f Arc<str>, &'f Statement)> {
    group.iter().chain(tags).find_map(|mark| facts.statements.get_key_value(mark))
}

fn root(facts: &Facts, id: u64) -> u64 {
    facts.queries.get(&id).and_then(|query| query.root).unwrap_or(id)
}

/// A broadcast can run under a job group of its own, so the other jobs of its query speak for it.
pub(super) fn find_clients(facts: &Facts, jobs: &mut [Job]) {
    let own = |job: &Job| statement(facts, &job.origin.group, &job.origin.tags);
    let of_query: FxHashMap<u64, _> =
        jobs.iter().filter_map(|job| Some((root(facts, job.origin.query?), own(job)?))).collect();
    for job in jobs {
        let id = job.origin.query.map(|id| root(facts, id));
        let query = id.and_then(|id| facts.queries.get(&id));
        job.client = own(job).or_else(|| of_query.get(&id?).copied()).map(|(mark, statement)| {
            let sent = statement.started.or(query.and_then(|query| query.started)).unwrap_or(job.submit);
            let answered = query.and_then(|query| query.ended).unwrap_or(job.end);
            Client {
                user: statement.user.clone(),
                session: statement.session.clone(),
                statement: mark.clone(),
                span: (sent.min(job.submit), answered.max(job.end)),
            }
        });
    }
}

pub(super) fn labels(facts: &Facts, job: &Job) -> JobLabels {
    let origin = &job.origin;
    JobLabels {
        query: origin.query,
        user: job.client.as_ref().and_then(|client| client.user.clone()),
        group: origin.group.clone(),
        tags: origin.tags.iter().filter(|tag| !facts.statements.contains_key(*tag)).cloned().collect(),
        properties: BTreeMap::new(),
        private_properties: origin.properties.clone().into(),
    }
}

/// By id. Where the driver dropped an execution's start or end, its jobs stand in.
pub(super) fn recorded(facts: &Facts, jobs: &[Job], zero: Ms) -> Vec<RecordedQuery> {
    let mut members: BTreeMap<u64, Vec<&Job>> = facts.queries.keys().map(|id| (*id, Vec::new())).collect();
    for (id, job) in jobs.iter().filter_map(|job| Some((job.origin.query?, job))) {
        let outer = Some(root(facts, id)).filter(|root| *root != id);
        outer.into_iter().chain([id]).for_each(|id| members.entry(id).or_default().push(job));
    }
    let (unknown, since) = (Query::default(), |time: Ms| time as i64 - zero as i64);
    let queries = members.into_iter().filter_map(|(id, jobs)| {
        let logged = facts.queries.get(&id).unwrap_or(&unknown);
        let submit = jobs.iter().map(|job| job.stamped).chain(logged.started).min()?;
        let last = jobs.iter().max_by_key(|job| job.end);
        let may_go_on = logged.started.is_some() && facts.application_ended.is_none();
        let unfinished = jobs.iter().any(|job| job.unfinished) || (logged.ended.is_none() && may_go_on);
        let end = last.map(|job| job.end).max(logged.ended).max(unfinished.then_some(facts.last_event));
        let user = jobs.iter().find_map(|job| job.client.as_ref()?.user.clone());
        let text = logged.description.as_deref().or(last.map(|job| job.name.as_str()));
        Some(RecordedQuery {
            id,
            root: logged.root,
            submit: since(submit),
            finish: since(end.unwrap_or(submit).max(submit)),
            shape: shape(text),
            user: user.or_else(|| statement(facts, &logged.group, &logged.tags)?.1.user.clone()),
            failed: logged.failed.unwrap_or(last.is_some_and(|job| job.failure.is_some())),
            unfinished,
            description: None,
            private_description: logged.description.clone().into(),
        })
    });
    queries.collect()
}
