//! Many applications on one cluster: cases worked by hand, and each application alone against its own run.

mod alone;
mod logs;
mod worked;

use std::path::Path;

use stagesim_engine::{Catalogue, Policies};
use stagesim_model::Change;
use stagesim_model::shared::SharedCluster;
use stagesim_session::{Cancel, Input};
use stagesim_spec::resolve_shared;
use stagesim_spec::shared::{ApplicationSpec, SharedSpec};
use stagesim_study::share::{Detail, SharedRun, Sharing, Traces};

const GB: u64 = 1 << 30;

/// `None` if it is no scenario or log of one application.
fn open(path: &Path) -> Option<ApplicationSpec> {
    let input = Input::open(path, Policies::default().infos(), &Cancel::default(), &mut |_| {}).ok()?;
    Some(ApplicationSpec::new(input.name.clone(), path.display().to_string(), input.spec().clone()))
}

fn conf(pairs: &[(&str, &str)]) -> Vec<Change> {
    pairs.iter().map(|(key, value)| Change::Conf { key: (*key).into(), value: (*value).into() }).collect()
}

fn share(cluster: SharedCluster, applications: impl Into<Vec<ApplicationSpec>>) -> SharedRun {
    run(&SharedSpec { cluster, applications: applications.into(), ..SharedSpec::default() })
}

fn run(spec: &SharedSpec) -> SharedRun {
    let policies = Policies::default();
    let model = resolve_shared(spec, 0, policies.infos(), None).unwrap();
    let sharing = Sharing { policies: &policies, threads: Some(1), cancel: None };
    sharing.run(model, Detail { alone: true, traces: Traces::All }, &mut |_, _| {}).unwrap()
}
