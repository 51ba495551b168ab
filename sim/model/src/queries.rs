//! What an event log tells of its SQL executions, and of who submitted each job.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{JobIndex, Recording};

/// One SQL execution. Its times are below 0 if it came before the first job.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RecordedQuery {
    /// Its id in the Spark UI.
    pub id: u64,
    /// The execution that it ran within, as the write of a `CREATE TABLE AS` does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub root: Option<u64>,
    pub submit: i64,
    /// Where the log stops, if it never ended.
    pub finish: i64,
    /// The same for descriptions that differ only in their numbers. It pairs the queries of two logs.
    pub shape: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub user: Option<Arc<str>>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub failed: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unfinished: bool,
    /// Present only if it was asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<Arc<str>>,
    #[serde(skip)]
    pub private_description: Private<Option<Arc<str>>>,
}

/// What a pool rule can tell a job by.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct JobLabels {
    /// The id of its SQL execution.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub query: Option<u64>,
    /// Who sent its statement to a Thrift or Connect server.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub user: Option<Arc<str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group: Option<Arc<str>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<Arc<str>>,
    /// The local properties that were asked for. The description is one of them.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub properties: BTreeMap<Arc<str>, Arc<str>>,
    #[serde(skip)]
    pub private_properties: Private<Vec<(Arc<str>, Arc<str>)>>,
}

/// Text that can hold private values. Rules match on it, but it is neither written, printed nor compared.
#[derive(Clone, Default)]
pub struct Private<T>(T);

impl<T> From<T> for Private<T> {
    fn from(value: T) -> Self {
        Self(value)
    }
}

impl<T> fmt::Debug for Private<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("(private)")
    }
}

impl<T> PartialEq for Private<T> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl JobLabels {
    pub const DESCRIPTION: &str = "spark.job.description";

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub(crate) fn property(&self, key: &str) -> Option<&Arc<str>> {
        let private = || self.private_properties.0.iter().find(|(own, _)| **own == *key).map(|(_, value)| value);
        self.properties.get(key).or_else(private)
    }
}

impl RecordedQuery {
    pub fn duration(&self) -> u64 {
        self.finish.max(self.submit).abs_diff(self.submit)
    }

    pub(crate) fn any_description(&self) -> Option<&Arc<str>> {
        self.description.as_ref().or(self.private_description.0.as_ref())
    }
}

impl Recording {
    /// The position of an execution in `queries`.
    pub fn find_query(&self, id: u64) -> Option<usize> {
        self.queries.binary_search_by_key(&id, |query| query.id).ok()
    }

    /// The position of the outermost execution that the job ran in.
    pub fn root_query(&self, labels: &JobLabels) -> Option<usize> {
        let own = self.find_query(labels.query?)?;
        Some(self.queries[own].root.and_then(|root| self.find_query(root)).unwrap_or(own))
    }

    /// The jobs of each of `queries`, with those of the executions within it.
    pub fn jobs_by_query(&self) -> Vec<Vec<JobIndex>> {
        let mut jobs = vec![Vec::new(); self.queries.len()];
        for (job, index) in self.jobs.iter().zip(0..) {
            let own = job.labels.query.and_then(|id| self.find_query(id));
            let root = self.root_query(&job.labels).filter(|root| Some(*root) != own);
            own.into_iter().chain(root).for_each(|query| jobs[query].push(JobIndex(index)));
        }
        jobs
    }

    /// Lets these local properties into outputs. [`JobLabels::DESCRIPTION`] stands for the descriptions of queries too.
    pub fn disclose(&mut self, keys: &[&str]) {
        for labels in self.jobs.iter_mut().map(|job| &mut job.labels) {
            let asked = labels.private_properties.0.iter().filter(|(key, _)| keys.contains(&&**key));
            labels.properties.extend(asked.cloned());
        }
        for query in self.queries.iter_mut().filter(|_| keys.contains(&JobLabels::DESCRIPTION)) {
            query.description = query.any_description().cloned();
        }
    }
}
