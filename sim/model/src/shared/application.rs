//! Applications as the engine runs them on a shared cluster.

use std::sync::Arc;

use super::{AppId, SharedCluster, Submission};
use crate::{IdVec, Model, Ms, PlaceId, Prices};

/// Everything that decides the outcome of a simulation of many applications.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SharedModel {
    pub cluster: SharedCluster,
    pub applications: IdVec<AppId, SharedApplication>,
    /// The engine does not read them.
    pub prices: Option<Prices>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SharedApplication {
    pub name: String,
    /// Its executors are the places that granted containers fill, in their order. Its hosts only tell how near each
    /// place is to the data, whichever shared host the container is on.
    pub model: Arc<Model>,
    pub submission: Submission,
    pub requests: IdVec<PlaceId, PlaceRequest>,
    /// It is submitted at `at`, and not before `gap` has passed since all of `after` ran to their end.
    pub at: Ms,
    pub after: Vec<AppId>,
    pub gap: Ms,
    /// Its deadline, as an instant or as a span from its submission. The engine reads neither.
    pub due_at: Option<Ms>,
    pub due_within: Option<Ms>,
    /// From its driver's start to the zero of `model`.
    pub lead: Ms,
    /// From its last job's end to its own.
    pub tail: Ms,
    /// From its end until the manager has its containers back.
    pub shutdown: Ms,
    /// What had to be assumed to put it on this cluster, a sentence each. The engine does not read them.
    pub assumptions: Vec<String>,
}

/// How an application asks for the executor of one place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PlaceRequest {
    /// A position in [`Submission::executors`].
    pub shape: usize,
    /// From the driver's start until it asks, or until dynamic allocation may.
    pub opens: Ms,
    /// From the grant until the executor can take a task.
    pub startup: Ms,
}

impl SharedModel {
    /// The same cluster with only this application, which is submitted at `at`.
    pub fn alone(&self, application: AppId, at: Ms) -> Self {
        let only = SharedApplication { at, after: Vec::new(), ..self.applications[application].clone() };
        Self { cluster: self.cluster.clone(), applications: vec![only].into(), prices: None }
    }
}
