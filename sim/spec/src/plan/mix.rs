//! Jobs that are drawn from a ready-made workload, such as TPC-H's queries.

use std::sync::Arc;

use stagesim_model::{IdVec, Job, JobTarget, Ms, PerPartition, Rdd, RddId, Shuffle, ShuffleId};

use super::distribution::{exponential, stream};
use super::{JobPlan, Place, RddPlan};

#[derive(Clone, Debug)]
pub struct Mix {
    pub node: Place,
    /// At least one.
    pub recorded: Arc<[RecordedJob]>,
    /// So many jobs are drawn at random, and numbered. `None` takes each once, in order.
    pub draws: Option<u32>,
    pub pace: Pace,
    pub pool_per_job: bool,
}

#[derive(Clone, Debug)]
pub struct RecordedJob {
    pub name: String,
    pub at: Ms,
    /// Each comes after its parents. The last is the result stage, and depends on all others.
    pub stages: Vec<RecordedStage>,
}

#[derive(Clone, Debug)]
pub struct RecordedStage {
    pub name: String,
    pub parents: Vec<u32>,
    pub tasks: u32,
    pub cost: PerPartition<Ms>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pace {
    Batch,
    Recorded,
    /// At the rate that keeps so many cores busy on average.
    Poisson {
        busy_cores: f64,
    },
}

impl RecordedJob {
    pub fn tasks(&self) -> u64 {
        self.stages.iter().map(|stage| u64::from(stage.tasks)).sum()
    }

    fn work(&self) -> f64 {
        let work = |stage: &RecordedStage| match &stage.cost {
            PerPartition::Same(each) => *each as f64 * f64::from(stage.tasks),
            PerPartition::Each(all) => all.iter().sum::<Ms>() as f64,
        };
        self.stages.iter().map(work).sum()
    }
}

impl Mix {
    pub(super) fn is_random(&self) -> bool {
        self.draws.is_some() || matches!(self.pace, Pace::Poisson { .. })
    }

    /// `shared` RDDs come before a job's own in a plan, and `placed` before the first of these in the workload.
    pub(super) fn jobs(
        &self,
        seed: u64,
        shared: u32,
        mut placed: u32,
        shuffles: &mut IdVec<ShuffleId, Shuffle>,
    ) -> Vec<JobPlan> {
        let kinds = self.recorded.len();
        let mean_work = self.recorded.iter().map(RecordedJob::work).sum::<f64>() / kinds as f64;
        // Two streams, so that another load gives the same jobs.
        let (mut picks, mut gaps) = (stream(seed, "workload", "jobs"), stream(seed, "workload", "arrivals"));
        let mut elapsed = 0.0;
        let jobs = (0..self.draws.map_or(kinds, |count| count as usize)).map(|index| {
            let recorded = &self.recorded[self.draws.map_or(index, |_| picks.below(kinds as u64) as usize)];
            let name = self.draws.map_or(recorded.name.clone(), |_| format!("{}#{}", recorded.name, index + 1));
            match self.pace {
                Pace::Recorded => elapsed = recorded.at as f64,
                Pace::Poisson { busy_cores } if index > 0 => elapsed += exponential(&mut gaps, mean_work / busy_cores),
                Pace::Batch | Pace::Poisson { .. } => {}
            }
            let rdds = self.rdds(&recorded.stages, &name, placed, shuffles);
            placed += rdds.len() as u32;
            let target = JobTarget::Result { rdd: RddId(shared + rdds.len() as u32 - 1), partitions: None };
            let pool = self.pool_per_job.then(|| name.clone());
            let job = Job { at: elapsed.round() as Ms, pool, ..Job::new(name, target) };
            JobPlan { node: self.node, job, rdds, arrivals: None }
        });
        jobs.collect()
    }

    /// A stage's output is a named shuffle, since with a shuffle for each reader it would run once for each.
    fn rdds(
        &self,
        stages: &[RecordedStage],
        job: &str,
        placed: u32,
        shuffles: &mut IdVec<ShuffleId, Shuffle>,
    ) -> Vec<RddPlan> {
        let mut outputs = vec![None; stages.len()];
        let rdds = stages.iter().map(|stage| {
            let reads = stage.parents.iter().map(|parent| {
                *outputs[*parent as usize].get_or_insert_with(|| {
                    let name = Some(format!("{job}.output{}", parent + 1));
                    shuffles.push(Shuffle { name, rdd: RddId(placed + parent), partitions: stage.tasks })
                })
            });
            let (name, cost) = (stage.name.clone(), stage.cost.clone());
            let rdd = Rdd { name, partitions: stage.tasks, cost, ..Rdd::default() };
            RddPlan { node: self.node, rdd, shuffled: Vec::new(), reads: reads.collect(), draws: Vec::new() }
        });
        rdds.collect()
    }
}
