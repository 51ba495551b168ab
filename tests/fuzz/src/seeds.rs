//! The first inputs of each target, made from the project's own files.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use stagesim_model::Key;

use crate::packing;

/// Into the folder that `run` gives libFuzzer.
pub(crate) fn write(seeds: &[Vec<u8>]) {
    fs::create_dir_all("seeds").unwrap();
    for (number, seed) in seeds.iter().enumerate() {
        fs::write(format!("seeds/{number}"), seed).unwrap();
    }
}

/// The files with this ending, in the order of their names.
fn files(folders: &[&str], ending: &str) -> Vec<Vec<u8>> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let entries = folders.iter().flat_map(|folder| fs::read_dir(root.join(folder)).unwrap());
    let mut paths = Vec::from_iter(entries.map(|entry| entry.unwrap().path()));
    paths.retain(|path| path.to_string_lossy().ends_with(ending));
    paths.sort();
    paths.iter().map(|path| fs::read(path).unwrap()).collect()
}

fn lines(text: &str) -> impl Iterator<Item = Vec<u8>> {
    text.lines().map(Vec::from)
}

/// The first few events of each kind.
fn thinned(log: &[u8], most: usize) -> Vec<u8> {
    let mut counts = BTreeMap::new();
    let lines = log.split_inclusive(|byte| *byte == b'\n').filter(|line| {
        let count = counts.entry(line.split(|byte| *byte == b',').next()).or_insert(0);
        *count += 1;
        *count <= most && line.len() < 8000
    });
    lines.flatten().copied().collect()
}

pub(crate) fn log() -> Vec<Vec<u8>> {
    let written = files(&["tests/cases"], ".log").into_iter().map(|log| thinned(&log, 12));
    let recorded = [
        files(&["tests/cases", "tests/history", "tests/event_logs/overlaps"], ".zstd"),
        files(&["tests/event_logs/computed"], "-1.zstd"),
    ];
    let recorded = recorded.iter().flatten().map(|log| thinned(&zstd::decode_all(&log[..]).unwrap(), 2));
    written.chain(recorded).collect()
}

pub(crate) fn codecs() -> Vec<Vec<u8>> {
    let text = &thinned(include_bytes!("../../cases/tune-standalone.log"), 1);
    let mut seeds = files(&["tests/cases/databricks-repacked"], ".gz");
    for (name, pack) in packing::CODECS {
        seeds.extend([pack(text, 4096), pack(&text[..300], 64), pack(&pack(&text[..300], 4096), 4096)]);
        seeds.push(packing::zip(&[(&format!("app.{name}"), pack(text, 4096))]));
    }
    let (first, second) = text.split_at(text.len() / 2);
    for names in [
        ["eventlog_v2_app/events_1_app", "eventlog_v2_app/events_2_app"],
        ["events_1_app.compact", "appstatus_app.inprogress"],
        ["eventlog-2024-01-02--10-00.gz", "eventlog"],
    ] {
        let parts = [(names[0], first.to_vec()), (names[1], second.to_vec())];
        seeds.extend([packing::zip(&parts), packing::tar(&parts), packing::gzip(&packing::tar(&parts), 1 << 16)]);
    }
    seeds
}

pub(crate) fn scenario() -> Vec<Vec<u8>> {
    let folders =
        ["scenarios", "sim/input/tests/input", "tests/cases", "tests/fuzz/seeds", "tests/promises/d6cea3d/scenarios"];
    let generated = files(&["tests/spark-reference/cases"], ".json").into_iter().step_by(4).collect();
    [files(&folders, ".toml"), files(&folders, ".json"), generated].concat()
}

pub(crate) fn properties() -> Vec<Vec<u8>> {
    let keys = Key::ALL.iter().flat_map(|key| ["2", "true", "3s"].map(|value| format!("{}={value}", key.name())));
    let text = include_str!("../seeds/spark-defaults.conf");
    keys.map(Vec::from).chain(lines(text)).chain([text.into()]).collect()
}

pub(crate) fn xml() -> Vec<Vec<u8>> {
    files(&["scenarios", "tests/cases", "tests/fuzz/seeds", "tests/spark-reference/proposal"], ".xml")
}

pub(crate) fn expressions() -> Vec<Vec<u8>> {
    lines(include_str!("../seeds/flags.txt")).collect()
}

pub(crate) fn tables() -> Vec<Vec<u8>> {
    let seeds: [&[u8]; 5] = [
        concat!("A", include_str!("../../../sim/input/tests/input/batch_task.csv")).as_bytes(),
        b"Iname,cores,memory,price,note\n# On demand\nlarge,8,32g,0.40,\"a, b\"\nsmall,2,7.5,0.1,\n",
        b"R# Dashboards\nbi:user=dash*; etl:description=INSERT *\na:group=x\\;y\nb:tag=*\nc:property.team=ml\n",
        concat!("J", include_str!("../seeds/survey.jsonl")).as_bytes(),
        b"Lapp-1\nlogs/app-2.zstd\r\nteam/eventlog_v2_app\n",
    ];
    seeds.map(Vec::from).into()
}
