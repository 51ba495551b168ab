//! Failures and stragglers given by rate, spelled out for each partition.

use stagesim_model::{IdVec, Ms, Parent, PerPartition, RddId, Workload, limits};

use super::distribution::{Distribution, stream};

/// A partition that fails this often stands for one that always does.
const MOST_FAILURES: f64 = 1e6;

#[derive(Clone, Debug, Default)]
pub struct TaskFaults {
    /// The chance that a launch fails.
    pub failure_rate: f64,
    /// The chance that a partition's first launch straggles, and how.
    pub stragglers: Option<(f64, Straggle)>,
}

#[derive(Clone, Debug)]
pub enum Straggle {
    Slowdown(f64),
    Delay(Distribution),
}

impl TaskFaults {
    pub(super) fn is_any(&self) -> bool {
        self.failure_rate > 0.0 || self.stragglers.is_some()
    }

    pub(super) fn strike(&self, workload: &mut Workload, seed: u64) {
        if !self.is_any() {
            return;
        }
        let mut ends_stage = workload.rdds.map(|_| false);
        workload.shuffles.iter().for_each(|shuffle| ends_stage[shuffle.rdd] = true);
        workload.jobs.iter().for_each(|job| ends_stage[workload.last_rdd(job)] = true);
        let work =
            if matches!(self.stragglers, Some((_, Straggle::Slowdown(_)))) { work(workload) } else { IdVec::new() };
        for id in workload.rdds.ids().filter(|id| ends_stage[*id]) {
            let rdd = &mut workload.rdds[id];
            if self.failure_rate > 0.0 {
                let mut stream = stream(seed, "task failures", &rdd.name);
                // Failures before the first success are geometric.
                let mut draw = || (libm::log(stream.unit()) / libm::log(self.failure_rate)).abs().min(MOST_FAILURES);
                let failures = (0..rdd.partitions).map(|index| rdd.failures.at(index).saturating_add(draw() as u32));
                rdd.failures = PerPartition::Each(failures.collect());
            }
            if let Some((rate, straggle)) = &self.stragglers {
                let mut stream = stream(seed, "stragglers", &rdd.name);
                let stalls = (0..rdd.partitions).map(|index| {
                    // Both are always drawn, so that a higher rate keeps the stragglers of a lower one.
                    let straggles = stream.unit() < *rate;
                    let extra = match straggle {
                        Straggle::Slowdown(factor) => (work[id][index as usize] as f64 * (factor - 1.0)).round() as Ms,
                        Straggle::Delay(delay) => delay.draw(&mut stream),
                    };
                    rdd.stall.at(index).saturating_add(if straggles { extra } else { 0 }).min(limits::TIME)
                });
                rdd.stall = PerPartition::Each(stalls.collect());
            }
        }
    }
}

/// The work of each partition, once the parents that ask for it are cached.
fn work(workload: &Workload) -> IdVec<RddId, Vec<Ms>> {
    let mut work: IdVec<RddId, Vec<Ms>> = IdVec::new();
    for rdd in &workload.rdds {
        let mut own: Vec<Ms> = (0..rdd.partitions).map(|index| rdd.cost.at(index)).collect();
        for parent in &rdd.parents {
            let (parent, start) = match *parent {
                Parent::Narrow(parent) => (parent, 0),
                Parent::Union { rdd: parent, start } => (parent, start as usize),
                Parent::Shuffle(_) => continue,
            };
            if !workload.rdds[parent].cache {
                own[start..].iter_mut().zip(&work[parent]).for_each(|(sum, more)| *sum = sum.saturating_add(*more));
            }
        }
        work.push(own);
    }
    work
}
