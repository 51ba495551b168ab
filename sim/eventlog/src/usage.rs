//! What an application held and what it used, straight from its log. Nothing here rests on a replay.

use stagesim_model::{Container, Cpus, Footprint, Key, Master, Ms, limits, units};

use crate::facts::Facts;
use crate::{Log, infer};

const DRIVER_CORES: &str = "spark.driver.cores";
const DRIVER_MEMORY: &str = "spark.driver.memory";
const DRIVER_OVERHEAD: [&str; 2] = ["spark.driver.memoryOverhead", "spark.yarn.driver.memoryOverhead"];
const EXECUTOR_OVERHEAD: [&str; 2] = ["spark.executor.memoryOverhead", "spark.yarn.executor.memoryOverhead"];
const OVERHEAD_FACTOR: [&str; 2] = ["spark.executor.memoryOverheadFactor", "spark.kubernetes.memoryOverheadFactor"];
const OFF_HEAP: [&str; 2] = ["spark.memory.offHeap.enabled", "spark.memory.offHeap.size"];
const PYTHON_MEMORY: &str = "spark.executor.pyspark.memory";
const MIB: u64 = 1 << 20;

/// Times are those of the driver's clock.
#[derive(Clone, Debug, PartialEq)]
pub struct Usage {
    pub id: String,
    pub attempt: String,
    pub name: String,
    pub user: String,
    pub start: Ms,
    /// Where the log stops, unless it has `ended`.
    pub end: Ms,
    pub ended: bool,
    pub jobs: u64,
    pub driver: Option<Container>,
    pub executors: Vec<Container>,
    /// The cores that tasks held, times milliseconds.
    pub task_core_ms: f64,
    /// From files, caches and shuffles.
    pub bytes_read: u64,
    /// When some job was running: apart from each other, and in order.
    pub busy: Vec<(Ms, Ms)>,
}

pub(crate) fn is_needed_property(name: &str) -> bool {
    [[DRIVER_CORES, DRIVER_MEMORY], DRIVER_OVERHEAD, EXECUTOR_OVERHEAD, OVERHEAD_FACTOR, OFF_HEAP, [PYTHON_MEMORY; 2]]
        .as_flattened()
        .contains(&name)
}

/// A bare number counts in `bare_unit` bytes.
fn size(facts: &Facts, keys: &[&str], bare_unit: u64) -> Option<u64> {
    let text = keys.iter().find_map(|key| facts.property(key))?;
    let bytes = text.parse().map_or(units::bytes(text).ok(), |count: u64| count.checked_mul(bare_unit));
    bytes.filter(|bytes| (1..=limits::BYTES).contains(bytes))
}

pub(crate) fn footprint(facts: &Facts) -> Footprint {
    let is_off_heap = facts.property(OFF_HEAP[0]).is_some_and(|text| units::boolean(text) == Ok(true));
    let extras = [size(facts, &OFF_HEAP[1..], 1).filter(|_| is_off_heap), size(facts, &[PYTHON_MEMORY], MIB)];
    Footprint {
        driver_cores: facts.property(DRIVER_CORES).and_then(|text| units::whole(text, 1, limits::CORES).ok()),
        driver_memory: size(facts, &[DRIVER_MEMORY], MIB),
        driver_overhead: size(facts, &DRIVER_OVERHEAD, MIB),
        executor_overhead: size(facts, &EXECUTOR_OVERHEAD, MIB),
        overhead_factor: OVERHEAD_FACTOR.iter().find_map(|key| units::number_in(facts.property(key)?, 0.0, 100.0).ok()),
        executor_extra: extras.into_iter().flatten().reduce(u64::saturating_add),
    }
}

/// `log` supplies the cores of executors whose announcement is missing.
pub(crate) fn of(facts: &Facts, log: Option<&Log>) -> Usage {
    let whole = |key: Key| facts.property(key.name()).and_then(|text| units::whole(text, 1, limits::CORES).ok());
    let usual_cpus = facts.property(Key::TaskCpus.name()).and_then(|text| units::number_in(text, 0.0, 1e6).ok());
    let usual_cpus = usual_cpus.unwrap_or(1.0);
    let (mut task_core_ms, mut bytes_read, mut first_launch) = (0.0, 0u64, facts.executors.map(|_| None::<Ms>));
    for stage in facts.stages.values() {
        let cpus = facts.profiles.get(&stage.profile).and_then(|profile| profile.task_cpus);
        for task in &stage.tasks {
            task_core_ms += task.finish.saturating_sub(task.launch) as f64 * cpus.map_or(usual_cpus, Cpus::amount);
            bytes_read = bytes_read.saturating_add(task.metrics.bytes());
            let first = &mut first_launch[task.executor];
            *first = Some(first.map_or(task.launch, |first| first.min(task.launch)));
        }
    }
    let comings = facts.executors.entries().map(|(number, executor)| executor.added.or(first_launch[number]));
    let submissions = facts.jobs.values().map(|job| job.submitted);
    let start = comings.clone().chain(submissions).chain([facts.application_started]).flatten().min().unwrap_or(0);
    let end = facts.application_ended.unwrap_or(facts.last_event).max(start);

    let recording = log.and_then(|log| log.spec.log.as_ref()).map(|log| &log.recording);
    let inferred: rustc_hash::FxHashMap<&str, u32> =
        recording.iter().flat_map(|it| &it.executors).map(|executor| (executor.id.as_str(), executor.cores)).collect();
    let (master, footprint) = (infer::master(facts), footprint(facts));
    let memory = footprint.executor_memory(master, size(facts, &[Key::ExecutorMemory.name()], MIB));
    let executors = facts.executors.iter().zip(comings).filter_map(|(executor, came)| {
        let cores = executor.cores.or(inferred.get(executor.id.as_str()).copied()).or(whole(Key::ExecutorCores));
        let from = if master == Master::Local { came.and(Some(start)) } else { came }?;
        let to = executor.removed.unwrap_or(end).min(end);
        Some(Container { cores: cores.unwrap_or(1), memory, from: from as f64, to: to as f64 })
    });
    Usage {
        id: facts.id.clone(),
        attempt: facts.attempt.clone(),
        name: facts.name.clone(),
        user: facts.user.clone(),
        start,
        end,
        ended: facts.application_ended.is_some(),
        jobs: facts.jobs.len() as u64,
        driver: footprint.driver(master, start as f64, end as f64),
        executors: executors.collect(),
        task_core_ms,
        bytes_read,
        busy: busy(facts, end),
    }
}

fn busy(facts: &Facts, end: Ms) -> Vec<(Ms, Ms)> {
    let spans = facts.jobs.values().filter_map(|job| Some((job.submitted?, job.ended.unwrap_or(end).min(end))));
    let mut spans: Vec<(Ms, Ms)> = spans.filter(|(from, to)| from <= to).collect();
    spans.sort_unstable();
    spans.dedup_by(|next, kept| {
        let touches = next.0 <= kept.1;
        kept.1 = if touches { kept.1.max(next.1) } else { kept.1 };
        touches
    });
    spans
}
