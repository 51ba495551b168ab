//! Logs that the tests write themselves, read through the crate's public functions.

mod arrivals;
mod clusters;
mod damage;
mod demands;
mod forms;
mod fuzz;
mod graph;
mod locality;
mod packing;
mod partitions;
mod queries;
mod replays;
mod work;
mod writer;

use stagesim_engine::{Catalogue, Options, Policies, Trace, simulate};
use stagesim_eventlog::{Log, read_stream};
use stagesim_model::{Change, Model, Ms, Problem, Rdd, Recording, RunTimes};

fn try_read(bytes: impl AsRef<[u8]>) -> Result<Log, Problem> {
    read_stream(bytes.as_ref(), &mut |_| Ok(()))
}

fn read(bytes: impl AsRef<[u8]>) -> Log {
    try_read(bytes).unwrap()
}

/// `"executors=2 spark.speculation=true"`.
fn changes(settings: &str) -> Vec<Change> {
    let pairs = settings.split_whitespace().map(|setting| setting.split_once('=').unwrap());
    pairs.map(|(key, value)| Change::parse(key, value).unwrap()).collect()
}

fn model(log: &Log, settings: &str) -> Model {
    stagesim_spec::resolve(&log.spec, &changes(settings), 0, Policies::default().infos()).unwrap()
}

fn run(log: &Log, settings: &str) -> Trace {
    simulate(&model(log, settings), &Policies::default(), Options::default()).unwrap()
}

fn busy(log: &Log, settings: &str) -> Ms {
    RunTimes::of(run(log, settings).jobs.iter().map(|job| (job.submit, job.finish))).busy
}

/// The RDD that the log's stage ends in.
fn stage(model: &Model, id: u32) -> &Rdd {
    model.workload.rdds.iter().find(|rdd| rdd.name.starts_with(&format!("stage {id}:"))).unwrap()
}

fn costs(rdd: &Rdd) -> Vec<Ms> {
    (0..rdd.partitions).map(|partition| rdd.cost.at(partition)).collect()
}

fn warnings(log: &Log) -> Vec<&str> {
    log.warnings.iter().map(|warning| warning.cause.as_str()).collect()
}

fn assumes(log: &Log, settings: &str, words: &str) -> bool {
    log.spec.assumptions(&changes(settings)).iter().any(|sentence| sentence.contains(words))
}

fn recording(log: &Log) -> &Recording {
    &log.spec.log.as_ref().unwrap().recording
}
