//! A search's choice as the keys that a real Spark takes.

use stagesim_model::{Change, Key, Model};

use super::space::Space;
use super::trial::Trial;
use crate::Setup;

/// The cluster's size, every searched key, and every key that a flag or the search set.
pub(super) fn spark_settings(
    setup: &Setup,
    space: &Space,
    before: &Model,
    tuned: &Model,
    best: &Trial,
) -> Vec<(String, String)> {
    let mut lines: Vec<(String, String)> = Vec::new();
    let changes = setup.spec.effective(&[setup.changes, &best.changes].concat());
    let size =
        changes.iter().find_map(|change| if let Change::Executors(count) = change { Some(*count) } else { None });
    if !tuned.is_dynamic() {
        lines.push(("spark.executor.instances".into(), size.unwrap_or(best.executors).to_string()));
    } else if let Some(most) = size {
        lines.push((Key::MaxExecutors.name().into(), most.min(tuned.conf.count(Key::MaxExecutors)).to_string()));
    }
    let mut cores = tuned.cluster.executors.iter().map(|executor| executor.cores);
    if let Some(first) = cores.next().filter(|first| cores.all(|other| other == *first)) {
        lines.push(("spark.executor.cores".into(), first.to_string()));
    }
    let switched = (before.is_dynamic() != tuned.is_dynamic()).then(|| Key::Dynamic.name().to_owned());
    let searched = space.axes.iter().map(|axis| axis.key.clone());
    for name in searched.chain(changes.iter().map(Change::key)).chain(switched) {
        let line = match Key::named(&name) {
            Some(key) => tuned.conf.text(key).map(|text| (key.name().to_owned(), text)),
            None => tuned.conf.entries().find(|(key, _)| *key == name),
        };
        lines.extend(line.filter(|(key, _)| lines.iter().all(|(known, _)| known != key)));
    }
    lines
}
