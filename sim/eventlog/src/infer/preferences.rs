//! What each stage's tasks preferred. A log has only the level that each reached.

use rustc_hash::{FxHashMap, FxHashSet};
use stagesim_model::{HostId, IdVec, Locality};

use super::caches::CacheUse;
use super::stage::{PerStage, Stage, StageIndex};
use crate::facts::ExecutorNo;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Preference {
    None,
    /// The executors that cache its input.
    Cache,
    /// The same, but so much had been evicted that only its launches tell where the rest was.
    EvictedCache,
    /// The hosts with much of this stage's output.
    MapOutput(StageIndex),
    /// The hosts that [`blocks`](super::blocks) finds.
    Blocks,
}

impl Preference {
    /// Whether a task's time can depend on where it runs. Shuffle input comes from all over in any case.
    pub(super) fn has_placed_input(self) -> bool {
        matches!(self, Self::Cache | Self::EvictedCache | Self::Blocks)
    }
}

pub(super) fn classify(
    stages: &PerStage<Stage>,
    caches: &PerStage<CacheUse>,
    hosts: &IdVec<ExecutorNo, HostId>,
) -> PerStage<Preference> {
    let heavy: IdVec<StageIndex, FxHashSet<HostId>> = stages.map(|stage| hosts_with_much_output(stage, hosts));
    let of_stage = |(stage, cache): (&Stage, &CacheUse)| {
        if !cache.reads.is_empty() {
            return if cache.is_evicted { Preference::EvictedCache } else { Preference::Cache };
        }
        let reached = |level| stage.first_attempts().any(|attempt| attempt.locality == level);
        let (some_local, some_remote) =
            (reached(Locality::NodeLocal), reached(Locality::RackLocal) || reached(Locality::Any));
        let explained = |input: &StageIndex| {
            let hosts_of_input = &heavy[*input];
            let fits = stage.first_attempts().filter(|attempt| match attempt.locality {
                Locality::ProcessLocal => false,
                level => hosts_of_input.contains(&hosts[attempt.executor]) == (level == Locality::NodeLocal),
            });
            if hosts_of_input.is_empty() { 0 } else { fits.count() }
        };
        let best =
            cache.shuffles.iter().rev().map(|input| (*input, explained(input))).max_by_key(|(_, attempts)| *attempts);
        match best {
            Some((input, attempts)) if 4 * attempts > 3 * stage.first_attempts().count() => {
                Preference::MapOutput(input)
            }
            // What Spark's rule for reducers does not explain matters only if it put some tasks before others.
            Some(_) if some_local && (some_remote || reached(Locality::ProcessLocal)) => Preference::Blocks,
            None if some_local || some_remote => Preference::Blocks,
            _ => Preference::None,
        }
    };
    stages.iter().zip(caches).map(of_stage).collect()
}

/// Spark's rule for reducers: the hosts of executors with a fifth of the map output.
fn hosts_with_much_output(stage: &Stage, hosts: &IdVec<ExecutorNo, HostId>) -> FxHashSet<HostId> {
    let mut output: FxHashMap<ExecutorNo, u128> = FxHashMap::default();
    for attempt in stage.successes().filter(|_| stage.writes_shuffle) {
        *output.entry(attempt.executor).or_default() += u128::from(attempt.metrics.shuffle_written_bytes.max(1));
    }
    let total: u128 = output.values().sum();
    output.into_iter().filter(|(_, bytes)| 5 * bytes >= total).map(|(executor, _)| hosts[executor]).collect()
}
