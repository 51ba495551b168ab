//! Fetches what the next task ends will touch into the processor's cache. It changes no state of the simulation.
//!
//! With thousands of tasks running, an end meets records that were last used at its launch, long ago, and each leads
//! to the next. Ends are known beforehand, so every event takes each of the next few one link further.

use branches::prefetch_read_data;

use crate::dag::DagScheduler;
use crate::scheduler::TaskScheduler;
use crate::world::World;

/// Below both of these the state fits the cache, and looking ahead only costs.
const MANY_TASKS: u64 = 2_000;
const MANY_TASK_SETS: usize = 200;

const CACHE_LINE: usize = 64;

/// A hint that `value` will be read soon.
#[inline(always)]
pub(crate) fn prefetch<T>(value: &T) {
    let start = std::ptr::from_ref(value).cast::<u8>();
    // Unless it is aligned, its last byte may lie on a line of its own.
    let last = (align_of::<T>() < size_of::<T>()).then(|| size_of::<T>() - 1);
    for offset in (0..size_of::<T>()).step_by(CACHE_LINE) {
        prefetch_read_data::<u8, 0>(start.wrapping_add(offset));
    }
    last.inspect(|offset| prefetch_read_data::<u8, 0>(start.wrapping_add(*offset)));
}

#[inline(always)]
pub(crate) fn look_ahead(dag: &DagScheduler, scheduler: &TaskScheduler, world: &mut World) {
    if scheduler.running_tasks() >= MANY_TASKS || scheduler.live_task_sets() >= MANY_TASK_SETS {
        prefetch_upcoming(dag, scheduler, world);
    }
}

#[inline(never)]
fn prefetch_upcoming(dag: &DagScheduler, scheduler: &TaskScheduler, world: &mut World) {
    let Some([first, second, third, fourth]) = world.agenda.upcoming_task_ends() else { return };
    let (tasks, task_sets) = (&world.trace.tasks, &world.trace.task_sets);
    prefetch(&tasks[fourth]);
    prefetch(&world.attempts[fourth]);

    let attempt = &tasks[third];
    prefetch(&task_sets[attempt.task_set]);
    world.executors.prefetch_state(attempt.executor);

    let attempt = &tasks[second];
    scheduler.prefetch_task_set(attempt.task_set, attempt.executor);
    dag.prefetch_stage(task_sets[attempt.task_set].stage);

    let attempt = &tasks[first];
    scheduler.prefetch_task(attempt.task_set, world.attempts[first].index, world.executors.site(attempt.executor));
    dag.prefetch_partition(task_sets[attempt.task_set].stage, attempt.partition, &world.outputs);
}
