//! Checks of what tasks read, with books of their own on map output and the cache.

use std::collections::BTreeMap;

use stagesim_engine::{Attempt, Outcome, Trace};
use stagesim_model::{Model, Ms, Parent, RddId, ShuffleId};

type Block = (RddId, u32);

/// When each block's copies came and went.
#[derive(Default)]
struct Copies(BTreeMap<Block, Vec<(Ms, Ms)>>);

impl Copies {
    fn any(&self, block: Block, is_there: impl Fn(Ms, Ms) -> bool) -> bool {
        self.0.get(&block).is_some_and(|copies| copies.iter().any(|(stored, lost)| is_there(*stored, *lost)))
    }
}

/// All that computing a partition involves.
#[derive(Default)]
struct Computation {
    work: Ms,
    /// Core-milliseconds, disk bytes and network bytes.
    demand: [f64; 3],
    stores: Vec<Block>,
    reads: Vec<ShuffleId>,
}

impl Computation {
    fn of(block: Block, model: &Model, is_cached: impl Fn(Block) -> bool) -> Self {
        let (mut computation, mut stack, rdds) = (Self::default(), vec![block], &model.workload.rdds);
        while let Some((id, partition)) = stack.pop() {
            if is_cached((id, partition)) {
                continue;
            }
            computation.work += rdds[id].cost.at(partition);
            if let Some(demands) = &rdds[id].demands {
                computation.demand[0] += rdds[id].cost.at(partition) as f64 * demands.cpu;
                computation.demand[1] += demands.disk_bytes.at(partition) as f64;
                computation.demand[2] += demands.network_bytes.at(partition) as f64;
            }
            computation.stores.extend(rdds[id].cache.then_some((id, partition)));
            for parent in &rdds[id].parents {
                match *parent {
                    Parent::Narrow(parent) => stack.push((parent, partition)),
                    Parent::Union { rdd, start } => {
                        let own = partition.checked_sub(start).filter(|own| *own < rdds[rdd].partitions);
                        stack.extend(own.map(|own| (rdd, own)));
                    }
                    Parent::Shuffle(shuffle) => computation.reads.push(shuffle),
                }
            }
        }
        computation
    }
}

/// Between any two instants, the tasks that ran on a host from start to success got no more than it has.
pub(crate) fn no_host_gives_more_than_its_capacity(model: &Model, trace: &Trace) {
    for (id, host) in model.cluster.hosts.entries() {
        let per_ms = |rate: Option<u64>| rate.unwrap() as f64 / 1000.0;
        let capacity = [host.capacity.cores.unwrap().into(), per_ms(host.capacity.disk), per_ms(host.capacity.network)];
        let is_here = |task: &&Attempt| task.outcome == Outcome::Success && trace.executors[task.executor].host == id;
        let least_demand = |task: &Attempt| {
            let block = (trace.stages[trace.task_sets[task.task_set].stage].rdd, task.partition);
            Computation::of(block, model, |(rdd, _)| model.workload.rdds[rdd].cache).demand
        };
        let mut tasks: Vec<_> = trace.tasks.iter().filter(is_here).map(|task| (task, least_demand(task))).collect();
        tasks.sort_by_key(|(task, _)| task.finish);
        for from in tasks.iter().map(|(task, _)| task.launch) {
            let mut used = [0.0; 3];
            // Each end is rounded to a whole millisecond.
            for (slack, (task, demand)) in (1..).zip(tasks.iter().filter(|(task, _)| task.launch >= from)) {
                for r in 0..3 {
                    used[r] += demand[r];
                    assert!(used[r] <= capacity[r] * (task.finish - from + slack) as f64, "{task:?} overuses {r}");
                }
            }
        }
    }
}

/// A task does the work that no live executor has cached, and no more, and the shuffles that it needs were written.
///
/// The trace does not show the order within an instant, so there are two books: what may be cached, and what surely is.
/// Under demands nothing is surely cached, and a task may take any time longer.
pub(crate) fn tasks_compute_what_is_not_cached_from_inputs_that_exist(model: &Model, trace: &Trace) {
    let (mut possible, mut certain) = (Copies::default(), Copies::default());
    let has_demands = model.workload.rdds.iter().any(|rdd| rdd.demands.is_some());
    let mut written: BTreeMap<(ShuffleId, u32), Ms> = BTreeMap::new();
    for task in trace.tasks.iter().filter(|task| task.outcome == Outcome::Success) {
        let (stage, executor) = (&trace.stages[trace.task_sets[task.task_set].stage], &trace.executors[task.executor]);
        let (block, now) = ((stage.rdd, task.partition), task.launch);
        let least = Computation::of(block, model, |block| possible.any(block, |from, to| from <= now && now <= to));
        let most = Computation::of(block, model, |block| certain.any(block, |from, to| from < now && now < to));

        let slowdown = model.cluster.executors[executor.place].slowdown;
        let [shortest, longest] = [least.work, most.work].map(|work| ((work as f64 * slowdown).round() as Ms).max(1));
        let longest = if has_demands { Ms::MAX } else { longest };
        let computing = task.finish - task.launch - Ms::from(task.remote_ms);
        assert!((shortest..=longest).contains(&computing), "{task:?} should compute for {shortest} to {longest} ms");
        for shuffle in least.reads {
            let mut maps = 0..model.workload.rdds[model.workload.shuffles[shuffle].rdd].partitions;
            let exist = maps.all(|map| written.get(&(shuffle, map)).is_some_and(|time| *time <= now));
            assert!(exist, "{task:?} starts before its inputs");
        }

        let copy = (task.finish, executor.left.map_or(Ms::MAX, |(time, _)| time));
        least
            .stores
            .into_iter()
            .filter(|_| !has_demands)
            .for_each(|block| certain.0.entry(block).or_default().push(copy));
        most.stores.into_iter().for_each(|block| possible.0.entry(block).or_default().push(copy));
        if let Some(shuffle) = stage.shuffle {
            let first = written.entry((shuffle, task.partition)).or_insert(task.finish);
            *first = task.finish.min(*first);
        }
    }
}
