//! The events of SQL executions and of a server's statements, and the local properties of jobs.

use std::sync::Arc;

use serde_json::value::RawValue;
use stagesim_model::JobLabels;

use super::{Collector, time};
use crate::facts::{Origin, Statement};
use crate::read::events::{Entries, QueryEnd, QueryStart, StatementStart, entry_key};
use crate::read::text::Text;

/// Of one job, after those that are the application's own have been left out.
const MOST_PROPERTIES: usize = 100;
const MOST_TAGS: usize = 32;

impl Collector {
    pub(super) fn query_start(&mut self, event: QueryStart) -> Option<()> {
        let id = event.id?;
        let description = event.description.map(|text| self.shared(text.long()));
        let group = event.group.map(|text| self.shared(text.name()));
        let tags = self.tags(event.tags.iter().flatten().map(|tag| &**tag));
        let query = self.facts.queries.entry(id).or_default();
        (query.started, query.root) = (time(event.time), event.root.filter(|root| *root < id));
        (query.description, query.group, query.tags) = (description, group, tags);
        Some(())
    }

    pub(super) fn query_end(&mut self, event: QueryEnd) -> Option<()> {
        let query = self.facts.queries.entry(event.id?).or_default();
        (query.ended, query.failed) = (time(event.time), event.error.map(|message| !message.is_empty()));
        Some(())
    }

    /// A Thrift server runs a statement's jobs in a group of their own, and a Connect server under a tag.
    pub(super) fn statement_start(&mut self, event: StatementStart) {
        self.facts.is_thrift_server |= event.group.is_some();
        let Some(mark) = event.group.or(event.tag).map(|mark| self.shared(mark.name())) else { return };
        let user = [event.user, event.user_id].into_iter().flatten().find(|user| !user.trim().is_empty());
        let statement = Statement {
            user: user.map(|user| self.shared(user.name())),
            session: self.shared(event.session.unwrap_or_default().name()),
            started: time(event.time),
        };
        self.facts.statements.insert(mark, statement);
    }

    pub(super) fn origin(&mut self, properties: Option<&RawValue>) -> Origin {
        let entries = properties.and_then(|raw| serde_json::from_str::<Entries>(raw.get()).ok());
        let mut origin = Origin::default();
        for (key, raw) in entries.unwrap_or_default().0 {
            let Ok(value) = serde_json::from_str::<Text>(raw.get()) else { continue };
            match &*key {
                "spark.scheduler.pool" => origin.pool = Some(value.name()).filter(|pool| !pool.trim().is_empty()),
                "spark.sql.execution.id" => origin.query = value.parse().ok(),
                "spark.jobGroup.id" => origin.group = Some(self.shared(value.name())),
                "spark.job.tags" => origin.tags = self.tags(value.split(',')),
                _ => {}
            }
            // Spark SQL copies the whole configuration into each job.
            let is_local =
                || !self.configuration.contains(&entry_key(&key, raw)) && !key.starts_with("spark.rdd.scope");
            if &*key == JobLabels::DESCRIPTION || (origin.properties.len() < MOST_PROPERTIES && is_local()) {
                origin.properties.push((self.shared(key.name()), self.shared(value.long())));
            }
        }
        origin
    }

    /// Without those that Spark sets for its own ends, which differ in every run.
    fn tags<'t>(&mut self, tags: impl Iterator<Item = &'t str>) -> Vec<Arc<str>> {
        const LONGEST: usize = 400;
        let tags = tags.filter_map(given_tag).filter(|tag| (1..=LONGEST).contains(&tag.len())).take(MOST_TAGS);
        tags.map(|tag| self.shared(tag.into())).collect()
    }

    /// One copy of each text, since jobs repeat them.
    fn shared(&mut self, text: String) -> Arc<str> {
        if let Some(known) = self.texts.get(text.as_str()) {
            return known.clone();
        }
        let text: Arc<str> = text.into();
        self.texts.insert(text.clone());
        text
    }
}

/// The tag as the program gave it: a session puts its own id and the thread's before one.
fn given_tag(tag: &str) -> Option<&str> {
    const UUID: usize = 36;
    if tag.starts_with("broadcast exchange (runId ") {
        return None;
    }
    if tag.starts_with("SparkConnect_SessionTag_") {
        return Some(tag.split_once("_Tag_")?.1);
    }
    let Some(rest) = tag.strip_prefix("spark-session-") else { return Some(tag) };
    rest.get(UUID..)?.strip_prefix("-thread-")?.get(UUID..)?.strip_prefix('-')
}
