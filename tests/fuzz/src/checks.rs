//! What the targets do with whatever a reader returns.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use stagesim_engine::{Catalogue, Options, Policies, SharedSimulation, Simulation};
use stagesim_input::Diagnostics;
use stagesim_model::{Change, Model, PolicyInfo};
use stagesim_spec::Spec;
use stagesim_spec::shared::SharedSpec;

/// A run is cut short after so many events, since a valid input can ask for hours of work.
const STEPS: usize = 300;
const MOST_PARTITIONS: u64 = 2_000;
const MOST_EXECUTORS: usize = 200;
const MOST_APPLICATIONS: usize = 40;

thread_local! {
    static POLICIES: Policies = Policies::default();
}

pub(crate) fn policies() -> &'static [PolicyInfo] {
    static INFOS: LazyLock<Vec<PolicyInfo>> = LazyLock::new(|| Policies::default().infos().to_vec());
    &INFOS
}

/// A refusal must say something, and a terminal must be able to show it.
pub(crate) fn accepted<T>(outcome: Result<T, impl Into<Diagnostics>>) -> Option<T> {
    let refusal = match outcome {
        Ok(value) => return Some(value),
        Err(refusal) => refusal.into(),
    };
    assert!(!refusal.is_empty());
    presentable(&refusal);
    None
}

pub(crate) fn presentable(found: &Diagnostics) {
    let shown = found.to_string();
    assert!(!shown.contains(|c: char| c.is_control() && c != '\n'), "{shown:?}");
}

/// Whether the text may hold a path that leaves the scratch folder, which a reader would open.
pub(crate) fn may_leave_folder(text: &[u8]) -> bool {
    (0..text.len()).any(|at| text[at] == b'/' && (at == 0 || !text[at - 1].is_ascii_alphanumeric()))
}

/// For the readers that take only a path.
pub(crate) fn saved(bytes: &[u8]) -> &'static Path {
    std::fs::write("input", bytes).unwrap();
    Path::new("input")
}

pub(crate) fn is_small(model: &Model) -> bool {
    model.workload.rdds.iter().map(|rdd| u64::from(rdd.partitions)).sum::<u64>() <= MOST_PARTITIONS
        && model.cluster.executors.len().max(model.cluster.hosts.len()) <= MOST_EXECUTORS
}

pub(crate) fn resolve_and_run(spec: &Spec, changes: &[Change]) {
    spec.assumptions(changes);
    if let Some(model) = accepted(stagesim_spec::resolve(spec, changes, spec.seed(), policies())) {
        run(model);
    }
}

pub(crate) fn run(model: Model) {
    if is_small(&model)
        && let Some(mut simulation) =
            accepted(POLICIES.with(|policies| Simulation::new(Arc::new(model), policies, Options::default())))
    {
        (0..STEPS).take_while(|_| accepted(simulation.step()) == Some(true)).for_each(drop);
    }
}

pub(crate) fn resolve_and_share(spec: &SharedSpec) {
    if spec.applications.len() <= MOST_APPLICATIONS
        && spec.cluster.hosts.len() <= MOST_EXECUTORS
        && spec.applications.iter().all(|application| is_small(&application.spec.model))
        && let Some(model) = accepted(stagesim_spec::resolve_shared(spec, spec.seed, policies(), None))
    {
        let mut simulation = POLICIES.with(|policies| SharedSimulation::new(Arc::new(model), policies)).in_lockstep();
        (0..STEPS).take_while(|_| simulation.step()).for_each(drop);
    }
}
