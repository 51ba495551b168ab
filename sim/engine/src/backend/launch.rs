//! How long a launched task runs, and how it ends.

use rustc_hash::FxHashMap;
use stagesim_model::{IdVec, Ms, Rdd, RddId, limits};

use crate::data::{Block, UNKNOWN_WORK, Work};
use crate::lookahead::prefetch;
use crate::world::World;
use crate::{Attempt, ExecutorId, Outcome, TaskId, TaskSetId};

#[derive(Default)]
pub(crate) struct Launcher {
    work: Work,
    /// Launches so far, of the partitions whose first ones differ.
    launches: FxHashMap<Block, u32>,
    /// What running tasks will leave in the cache.
    to_cache: FxHashMap<TaskId, Vec<Block>>,
    executors: IdVec<ExecutorId, Pace>,
    /// When the driver has sent every task so far: the millisecond, and microseconds past it.
    driver_free: (Ms, u64),
}

struct Pace {
    slowdown: f64,
    warm_up: Ms,
    warm_at: Option<Ms>,
    /// The latest task set to launch here after its own warm-up was over, which spares a look at its [`Recipe`].
    warm_for: Option<TaskSetId>,
}

/// What all launches of one task set have in common.
pub(crate) struct Recipe {
    rdd: RddId,
    has_penalty: [bool; 5],
    /// The stage's warm-up, and when it is over on each executor so far.
    warm_up: Option<Box<(Ms, FxHashMap<ExecutorId, Ms>)>>,
}

impl Recipe {
    pub(crate) fn new(rdd: RddId, has_penalty: [bool; 5], world: &World) -> Self {
        let warm_up = Some(world.model.workload.rdds[rdd].warm_up).filter(|ms| *ms > 0);
        Self { rdd, has_penalty, warm_up: warm_up.map(|ms| Box::new((ms, FxHashMap::default()))) }
    }
}

impl Launcher {
    pub(crate) fn executor_joined(&mut self, executor: ExecutorId, world: &World) {
        let spec = &world.model.cluster.executors[world.trace.executors[executor].place];
        let warm_up = spec.warm_up.unwrap_or(world.model.costs.executor_warm_up);
        self.executors.push(Pace { slowdown: spec.slowdown, warm_up, warm_at: None, warm_for: None });
    }

    /// Fills in the attempt's planned end, and returns how it will end.
    #[inline(always)]
    pub(crate) fn plan(
        &mut self,
        task: TaskId,
        attempt: &mut Attempt,
        known_work: u32,
        recipe: &mut Recipe,
        world: &mut World,
    ) -> Outcome {
        let (costs, now) = (&world.model.costs, world.now);
        let block = Block { rdd: recipe.rdd, partition: attempt.partition };
        let is_known = known_work != UNKNOWN_WORK
            && !recipe.has_penalty[attempt.locality as usize]
            && !world.outputs.has_lost_any();
        let (work, penalty) =
            if is_known { (known_work.into(), 0) } else { self.work.measure(block, attempt.locality, world) };

        let sent = if costs.launch_delay_us == 0 { now } else { self.send(now, costs.launch_delay_us) };
        let pace = &mut self.executors[attempt.executor];
        let mut start = sent.max(*pace.warm_at.get_or_insert(sent + pace.warm_up));
        if let Some((warm_up, warm_at)) = recipe.warm_up.as_deref_mut()
            && pace.warm_for != Some(attempt.task_set)
        {
            let warm_at = *warm_at.entry(attempt.executor).or_insert(sent + *warm_up);
            pace.warm_for = Some(attempt.task_set).filter(|_| warm_at <= now);
            start = start.max(warm_at);
        }
        let computing = if pace.slowdown == 1.0 { work } else { (work as f64 * pace.slowdown).round() as Ms };
        let remote = penalty.saturating_add(*costs.locality_penalty.at(attempt.locality));
        let full = (start - sent).saturating_add(computing.max(1)).saturating_add(remote);
        let (fate, duration) = if is_known { (Outcome::Success, full) } else { self.fate(task, block, full, world) };

        attempt.finish = sent.saturating_add(duration);
        attempt.driver_ms = u32::try_from(sent - now).unwrap_or(u32::MAX);
        attempt.remote_ms = u32::try_from(remote).unwrap_or(u32::MAX);
        if attempt.finish > limits::TIME {
            refuse_long_task(block, world);
        }
        fate
    }

    /// When the task reaches its executor.
    fn send(&mut self, now: Ms, delay_us: u64) -> Ms {
        let (ms, us) = self.driver_free.max((now, 0));
        let us = us.saturating_add(delay_us);
        self.driver_free = ((ms + us / 1000).min(limits::TIME), us % 1000);
        self.driver_free.0
    }

    /// The outcome and duration of a task whose work has just been measured.
    #[inline(never)]
    fn fate(&mut self, task: TaskId, block: Block, full: Ms, world: &mut World) -> (Outcome, Ms) {
        if self.work.lacks_input {
            world.missing_inputs.insert(task, Work::first_missing_input(block, world));
            return (Outcome::FetchFailed, world.model.costs.fetch_retry.max(1));
        }
        if !self.work.to_cache.is_empty() {
            self.to_cache.insert(task, self.work.to_cache.clone());
        }
        self.with_mishaps(&world.model.workload.rdds[block.rdd], block, full)
    }

    fn with_mishaps(&mut self, spec: &Rdd, block: Block, full: Ms) -> (Outcome, Ms) {
        let (failures, stall) = (spec.failures.at(block.partition), spec.stall.at(block.partition));
        if failures == 0 && stall == 0 {
            return (Outcome::Success, full);
        }
        let launches = self.launches.entry(block).or_default();
        *launches += 1;
        let full = if *launches == 1 { full.saturating_add(stall) } else { full };
        if *launches > failures {
            return (Outcome::Success, full);
        }
        (Outcome::Failed, spec.fail_after.as_ref().map_or(full, |after| after.at(block.partition).max(1)))
    }

    /// An attempt that succeeded leaves what it computed in the cache.
    #[inline(always)]
    pub(crate) fn ended(&mut self, task: TaskId, world: &mut World) {
        if !self.to_cache.is_empty() {
            self.store_blocks(task, world);
        }
    }

    #[inline(never)]
    fn store_blocks(&mut self, task: TaskId, world: &mut World) {
        if let Some(blocks) = self.to_cache.remove(&task)
            && let Attempt { outcome: Outcome::Success, executor, .. } = world.trace.tasks[task]
        {
            blocks.into_iter().for_each(|block| world.cache.store(block, executor));
        }
    }

    #[inline]
    pub(crate) fn prefetch_pace(&self, executor: ExecutorId) {
        prefetch(&self.executors[executor]);
    }
}

#[cold]
fn refuse_long_task(block: Block, world: &mut World) {
    let name = &world.model.workload.rdds[block.rdd].name;
    let fix = format!("lower the costs of `{name}` and its parents: work counts once for each path to it");
    world.refuse("ms of simulated time", limits::TIME, &fix);
}
