//! The settings of a Kubernetes cluster.

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Kubernetes {
    /// A namespace that is not listed has no quota.
    pub namespaces: Vec<Namespace>,
    pub scoring: Scoring,
}

/// A namespace with its `ResourceQuota`. What is not given has no limit.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Namespace {
    pub name: String,
    /// `requests.cpu`.
    pub cores: Option<f64>,
    /// `requests.memory`, in bytes.
    pub memory: Option<u64>,
    pub pods: Option<u32>,
}

/// The `scoringStrategy` of kube-scheduler's `NodeResourcesFit`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
pub enum Scoring {
    /// Spreads pods out.
    #[default]
    LeastAllocated,
    /// Packs them.
    MostAllocated,
}
