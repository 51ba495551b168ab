//! The time that first tasks lose: on a new executor to loading classes, and in a new stage to fetching its code and
//! running it before the JVM has compiled it.
//!
//! A stage's *first wave* on an executor is the tasks launched there before any of them finished.

use rustc_hash::{FxHashMap, FxHashSet};
use stagesim_model::{IdVec, Ms};

use super::slots::Timelines;
use super::stage::{Attempt, PerAttempt, PerStage, Stage, StageIndex, UsualSize};
use super::stats::{median, spread};
use crate::facts::ExecutorNo;

/// Less is not worth a line in the scenario.
const NEGLIGIBLE: Ms = 5;
/// A JVM that has computed for less than this has not yet compiled Spark's own hot code.
const YOUNG_JVM: Ms = 5000;
/// Where no later wave shows it, what slow code is taken to cost a task: at most so long, and at most this share of its
/// computing. The first is for a young JVM, the second for new code in an older one.
const UNSEEN_SLOW_CODE: [(Ms, f64); 2] = [(4000, 0.5), (1500, 0.25)];

/// A task that computes for less than a third of its time waited for something other than a core.
const MOST_STRETCH: f64 = 3.0;

pub(super) struct WarmUp {
    pub executor: Ms,
    pub of_stage: PerStage<StageWarmUp>,
    /// How long each attempt held its slot, less its warm-up.
    pub work: PerAttempt<Ms>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct StageWarmUp {
    pub time: Ms,
    /// How many tasks paid it.
    pub first_wave: u32,
    /// What the later tasks spent outside their own code: on average, and towards the end.
    pub overheads: Option<[u32; 2]>,
}

pub(super) fn estimate(stages: &PerStage<Stage>, timelines: &Timelines, held: &PerAttempt<Ms>) -> WarmUp {
    let firsts: IdVec<ExecutorNo, Option<(StageIndex, Attempt)>> = timelines
        .map(|timeline| timeline.first().map(|&(stage, position)| (stage, stages[stage].attempts[position as usize])));
    let waves: PerStage<Waves> = stages.iter().map(Waves::of).collect();
    let usual_overhead = median(waves.iter().filter_map(|waves| waves.later_overhead))
        .or_else(|| median(stages.iter().flat_map(|stage| &stage.attempts).map(|attempt| attempt.overhead)));
    let loading = |attempt: &Attempt, waves: &Waves| {
        Ms::from(attempt.overhead.saturating_sub(waves.later_overhead.or(usual_overhead).unwrap_or(0)))
    };
    let first_launch = firsts.iter().flatten().map(|(_, attempt)| attempt.launch).min().unwrap_or(0);
    // The stage that opens the application meets only cold executors, and keeps its slow code as its own.
    let opens = |stage: &Stage| stage.submitted <= first_launch;
    let cold_starts = firsts.iter().flatten().map(|(stage, attempt)| {
        let (waves, loading) = (&waves[*stage], loading(attempt, &waves[*stage]));
        // One first task may just be a long one, so its slow code is believed only so far.
        loading
            + waves
                .excess(attempt)
                .filter(|_| !opens(&stages[*stage]))
                .map_or(0, |excess| (excess as Ms).min(2 * loading))
    });
    let executor = median(cold_starts).filter(|time| *time >= NEGLIGIBLE).unwrap_or(0);

    let grown_up = timelines.map(|timeline| {
        let mut computed = 0;
        let mut attempts = timeline.iter().map(|&(stage, position)| stages[stage].attempts[position as usize]);
        let last = attempts.find(|attempt| {
            computed += computing(attempt);
            computed >= YOUNG_JVM
        });
        last.map_or(Ms::MAX, |attempt| attempt.finish)
    });
    let mut seen_code = FxHashSet::default();
    let of_stage = stages.iter().zip(&waves).map(|(stage, waves)| {
        let is_warm =
            |attempt: &&Attempt| firsts[attempt.executor].is_some_and(|(_, first)| first.finish <= attempt.launch);
        let mut sample: Vec<&Attempt> = waves.first.iter().copied().filter(is_warm).collect();
        if sample.is_empty() && opens(stage) {
            sample.clone_from(&waves.first);
        }
        // SQL generates code for each stage. Other code is known by its call site.
        let is_new_code = seen_code.insert(&stage.logged.name) || stage.logged.origin.query.is_some();
        let unseen = || {
            let is_young = |attempt: &Attempt| attempt.launch < grown_up[attempt.executor];
            median(sample.iter().filter(|_| is_new_code).map(|attempt| {
                let (most, share) = UNSEEN_SLOW_CODE[usize::from(!is_young(attempt))];
                let computing = computing(attempt) as f64;
                // A task that shared its core took longer over the same computing.
                let stretch = (attempt.run_time() as f64 / computing.max(1.0)).clamp(1.0, MOST_STRETCH);
                (stretch * (most as f64).min(share * computing)) as Ms
            }))
        };
        let slow_code = waves.slow_code(&sample).or_else(unseen).unwrap_or(0);
        let time = median(sample.iter().map(|attempt| loading(attempt, waves))).unwrap_or(0) + slow_code;
        let last = median(waves.later[waves.later.len() * 3 / 4..].iter().map(|attempt| attempt.overhead));
        let total = waves.later.iter().map(|attempt| u64::from(attempt.overhead)).sum::<u64>();
        StageWarmUp {
            time: if time >= NEGLIGIBLE { time } else { 0 },
            first_wave: waves.first.len() as u32,
            overheads: last.map(|last| [last.max((total / waves.later.len() as u64) as u32), last]),
        }
    });
    let of_stage: PerStage<StageWarmUp> = of_stage.collect();

    let work = stages.entries().map(|(index, stage)| {
        let work = stage.attempts.iter().zip(&held[index]).map(|(attempt, held)| {
            let executor_ready = firsts[attempt.executor].map_or(0, |(_, first)| first.launch + executor);
            let ready = executor_ready.max(waves[index].opened[&attempt.executor] + of_stage[index].time);
            held.saturating_sub(ready.saturating_sub(attempt.launch)).max(1)
        });
        work.collect()
    });
    WarmUp { executor, work: work.collect(), of_stage }
}

/// The time in which a task kept the JVM busy. Where the log has no CPU time, only garbage tells work from sleep.
fn computing(attempt: &Attempt) -> Ms {
    attempt.metrics.cpu.map_or(if attempt.metrics.gc > 0 { attempt.run_time() } else { 0 }, Ms::from)
}

/// A stage's successful tasks, by wave.
struct Waves<'s> {
    /// The stage's first launch on each executor.
    opened: FxHashMap<ExecutorNo, Ms>,
    first: Vec<&'s Attempt<'s>>,
    later: Vec<&'s Attempt<'s>>,
    later_overhead: Option<u32>,
    later_run_time: Option<Ms>,
    later_size: UsualSize,
}

impl<'s> Waves<'s> {
    fn of(stage: &'s Stage<'s>) -> Self {
        let (mut opened, mut first_done) = (FxHashMap::default(), FxHashMap::default());
        for attempt in &stage.attempts {
            opened.entry(attempt.executor).or_insert(attempt.launch);
            let done = attempt.launch + attempt.run_time().max(1);
            first_done.entry(attempt.executor).and_modify(|first: &mut Ms| *first = done.min(*first)).or_insert(done);
        }
        let (first, later): (Vec<&Attempt>, Vec<&Attempt>) =
            stage.successes().partition(|attempt| attempt.launch < first_done[&attempt.executor]);
        Self {
            opened,
            later_overhead: median(later.iter().map(|attempt| attempt.overhead)),
            later_run_time: median(later.iter().map(|attempt| attempt.run_time())),
            later_size: UsualSize::of(later.iter().copied()),
            first,
            later,
        }
    }

    /// How much longer a task's code ran than later ones with as much data.
    fn excess(&self, attempt: &Attempt) -> Option<f64> {
        Some(attempt.run_time() as f64 - self.later_run_time? as f64 * self.later_size.excuse(attempt))
    }

    /// The usual excess of these first tasks: 0 if it may be noise, and `None` if no later tasks are like them.
    fn slow_code(&self, first: &[&Attempt]) -> Option<Ms> {
        /// Tasks with a remainder of the data say little about full ones.
        const MOST_EXCUSE: f64 = 3.0;
        const LEAST_NOISE: f64 = 0.1;
        const SIGNIFICANCE: f64 = 2.5;
        median(first.iter().map(|attempt| self.later_size.excuse(attempt))).filter(|excuse| *excuse <= MOST_EXCUSE)?;
        let excess = median(first.iter().filter_map(|attempt| self.excess(attempt)))?;
        let noise = spread(self.later.iter().filter_map(|attempt| self.excess(attempt)));
        let noise = noise.max(LEAST_NOISE * self.later_run_time? as f64);
        let error = noise * (1.0 / first.len() as f64 + 1.0 / self.later.len() as f64).sqrt();
        // Without any sign of computing, longer first tasks are just longer: Spark often starts with the largest.
        let is_cold = first.iter().any(|attempt| computing(attempt) > 0 || attempt.overhead > 0);
        Some(if is_cold && excess > SIGNIFICANCE * error { excess as Ms } else { 0 })
    }
}
