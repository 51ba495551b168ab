//! Which stage first computed each persisted RDD, which stages then read it, and how large it was.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use stagesim_model::{Locality, Ms};

use super::stage::{Attempt, PerStage, Stage, StageIndex};
use crate::facts::{ExecutorNo, Facts, Metrics, RddNo};

/// What one stage has to do with the cache.
#[derive(Default)]
pub(super) struct CacheUse {
    /// The RDDs that an earlier stage cached, each with the number of paths on which a task reads it.
    pub reads: BTreeMap<RddNo, u64>,
    /// The stage that filled the oldest of them.
    pub filler: Option<StageIndex>,
    /// Its tasks were placed as if much of that was gone.
    pub is_evicted: bool,
    /// For each attempt, whether it had to compute its cached input again. Empty if the stage reads no cache.
    pub misses: Vec<bool>,
    /// The RDDs that it is the first to compute, parents first.
    pub fills: Vec<RddNo>,
    /// The parents whose shuffles it reads as long as the cache holds.
    pub shuffles: Vec<StageIndex>,
}

struct Cache {
    filler: StageIndex,
    filled: Ms,
    /// The executor that computed each partition.
    holders: Vec<Option<ExecutorNo>>,
    /// What computing each partition from its source reads.
    source: Vec<Metrics>,
}

pub(super) fn link(stages: &PerStage<Stage>, facts: &Facts) -> PerStage<CacheUse> {
    let mut caches: FxHashMap<RddNo, Cache> = FxHashMap::default();
    let of_stage = |(index, stage): (StageIndex, &Stage)| {
        let Some(last) = stage.whole_rdd.filter(|_| !stage.logged.persisted.is_empty()) else {
            return CacheUse { shuffles: stage.parents.clone(), ..CacheUse::default() };
        };
        let (mut found, shuffled) = walk(stage, last, facts, &caches);
        // A shuffle behind a cache is read only to compute the cached partitions again.
        let is_read = |parent: &StageIndex| {
            let parent = &stages[*parent];
            found.reads.is_empty()
                || parent.job == stage.job
                || parent.whole_rdd.is_none_or(|rdd| shuffled.contains(&rdd))
        };
        found.shuffles = stage.parents.iter().copied().filter(is_read).collect();
        let read = || found.reads.keys().map(|rdd| &caches[rdd]);
        let oldest = read().min_by_key(|cache| cache.filler);
        found.is_evicted = read().any(|cache| !cache.explains_placement(stage, facts));
        if let Some(cache) = oldest {
            let is_miss = |attempt: &Attempt| cache.was_missed(attempt, found.shuffles.is_empty());
            found.filler = Some(cache.filler);
            found.misses = stage.attempts.iter().map(is_miss).collect();
        }
        let source = oldest.map_or_else(|| own_source(stage), |cache| cache.source.clone());
        match stage.completed {
            Some(filled) => caches.extend(found.fills.iter().map(|rdd| {
                (
                    *rdd,
                    Cache {
                        filler: index,
                        filled,
                        holders: vec![None; stage.partitions as usize],
                        source: source.clone(),
                    },
                )
            })),
            None => found.fills.clear(),
        }
        for rdd in found.reads.keys().chain(&found.fills) {
            caches.entry(*rdd).and_modify(|cache| cache.follow(stage, facts));
        }
        found
    };
    stages.entries().map(of_stage).collect()
}

fn own_source(stage: &Stage) -> Vec<Metrics> {
    let mut source = vec![Metrics::default(); stage.partitions as usize];
    stage.successes().for_each(|attempt| source[attempt.partition as usize] = attempt.metrics);
    source
}

/// Follows a stage's pipeline from its last RDD down to the cache. Also returns the map sides of the shuffles on the way.
fn walk(stage: &Stage, last: RddNo, facts: &Facts, caches: &FxHashMap<RddNo, Cache>) -> (CacheUse, FxHashSet<RddNo>) {
    let persisted: FxHashSet<RddNo> = stage.logged.persisted.iter().map(|(rdd, _)| *rdd).collect();
    let (mut found, mut shuffled) = (CacheUse::default(), FxHashSet::default());
    // An RDD is younger than its parents, so by the time that one is taken, all paths to it have been counted.
    let mut waiting = BTreeMap::from([(last, (1u64, true))]);
    while let Some((number, (paths, is_aligned))) = waiting.pop_last() {
        let Some(rdd) = facts.rdds.get(&number) else { continue };
        // Below a union or a coalesce, a task's number no longer tells which partition it reads.
        let is_aligned = is_aligned && rdd.partitions == stage.partitions;
        if is_aligned && persisted.contains(&number) {
            match caches.get(&number) {
                Some(cache) if cache.filled <= stage.submitted => {
                    found.reads.insert(number, paths);
                    continue;
                }
                Some(_) => {}
                None => found.fills.push(number),
            }
        }
        let (narrow, map_sides) = rdd.parents.split_at(rdd.narrow);
        for parent in narrow.iter().filter(|parent| **parent < number) {
            let (known, aligned) = waiting.entry(*parent).or_insert((0, true));
            (*known, *aligned) = (known.saturating_add(paths), *aligned && is_aligned);
        }
        shuffled.extend(map_sides);
    }
    found.fills.reverse();
    (found, shuffled)
}

impl Cache {
    /// Whether the stage's tasks were placed as if the partitions were still there. Spark evicts without a trace.
    fn explains_placement(&self, stage: &Stage, facts: &Facts) -> bool {
        const TOLERATED_SHARE: f64 = 0.1;
        // An executor takes a task from elsewhere only when none of its own is left.
        let mut exhausted = FxHashSet::default();
        let mut misplaced = 0;
        for attempt in stage.first_attempts() {
            let is_hit = attempt.locality == Locality::ProcessLocal;
            if !is_hit {
                exhausted.insert(attempt.executor);
            }
            if let Some(holder) = self.holder(attempt.partition, attempt.launch, facts) {
                misplaced += u32::from(if is_hit { holder != attempt.executor } else { exhausted.contains(&holder) });
            }
        }
        f64::from(misplaced) <= TOLERATED_SHARE * f64::from(stage.partitions)
    }

    /// A task that misses reads what the first computation did, once or several times over. A hit counts the size in
    /// memory as its input instead.
    fn was_missed(&self, attempt: &Attempt, reads_no_shuffle: bool) -> bool {
        const TOLERANCE: f64 = 0.02;
        let (source, own) = (&self.source[attempt.partition as usize], &attempt.metrics);
        let times = (own.input_records as f64 / source.input_records.max(1) as f64).round();
        let repeats = |own: u64, first: u64| (own as f64 - times * first as f64).abs() <= TOLERANCE * own as f64;
        let reads_source = times >= 1.0
            && source.input_bytes > 0
            && repeats(own.input_records, source.input_records)
            && repeats(own.input_bytes, source.input_bytes);
        reads_source || (reads_no_shuffle && own.shuffle_read_records > 0)
    }

    fn holder(&self, partition: u32, time: Ms, facts: &Facts) -> Option<ExecutorNo> {
        self.holders[partition as usize]
            .filter(|holder| facts.executors[*holder].removed.is_none_or(|left| left > time))
    }

    /// A partition that no executor holds stays where it is next computed.
    fn follow(&mut self, stage: &Stage, facts: &Facts) {
        for attempt in stage.successes() {
            let holder = self.holder(attempt.partition, attempt.launch, facts);
            self.holders[attempt.partition as usize] = holder.or(Some(attempt.executor));
        }
    }
}

/// The bytes of each cached RDD in memory: from block updates, else from what the tasks that hit it read. One that shows
/// in neither is left out.
pub(super) fn sizes(stages: &PerStage<Stage>, uses: &PerStage<CacheUse>, facts: &Facts) -> FxHashMap<RddNo, u64> {
    let mut sizes = FxHashMap::default();
    // From the mean of some partitions to all of them.
    let whole = |stage: &Stage, sample: Vec<u64>| {
        let mean = sample.iter().map(|bytes| *bytes as f64).sum::<f64>() / sample.len() as f64;
        (!sample.is_empty()).then(|| (mean * f64::from(stage.partitions)) as u64)
    };
    for (stage, cache) in stages.iter().zip(uses) {
        for rdd in &cache.fills {
            let blocks = facts.blocks.range((*rdd, 0)..=(*rdd, u32::MAX)).map(|(_, bytes)| *bytes);
            sizes.extend(whole(stage, blocks.collect()).map(|bytes| (*rdd, bytes)));
        }
        let hits =
            stage.attempts.iter().zip(&cache.misses).filter(|(attempt, missed)| attempt.succeeded() && !**missed);
        let Some(read) = whole(stage, hits.map(|(attempt, _)| attempt.metrics.input_bytes).collect()) else { continue };
        let (known, unknown): (Vec<_>, Vec<_>) = cache.reads.iter().partition(|(rdd, _)| sizes.contains_key(*rdd));
        let rest =
            known.iter().fold(read, |rest, (rdd, paths)| rest.saturating_sub(sizes[*rdd].saturating_mul(**paths)));
        let paths = unknown.iter().map(|(_, paths)| **paths).fold(0, u64::saturating_add);
        sizes.extend(unknown.into_iter().filter(|_| rest > 0).map(|(rdd, _)| (*rdd, rest / paths)));
    }
    sizes
}
