//! How large a plan will be once expanded, worked out without expanding it.

use stagesim_model::{
    Cancellation, CancellationTarget, Job, JobTarget, PerPartition, Problem, Rdd, RddId, Shuffle, limits,
};

use super::arrivals::Start;
use super::{Draw, JobPlan, Place, Plan, RddPlan};
use stagesim_model::limits::{RDDS, WORKLOAD_BYTES};

#[derive(Clone, Copy, Default)]
struct Size {
    rdds: u64,
    partitions: u64,
    /// A task for each partition of each result and of each shuffled RDD, without retries.
    tasks: u64,
    bytes: u64,
}

pub(super) fn check(plan: &Plan, starts: &[Vec<Start>]) -> Result<(), (Place, Problem)> {
    let mut total = Size::default();
    for rdd in &plan.rdds {
        total.add(rdd_size(plan, &[], rdd), 1).map_err(|problem| (rdd.node, problem))?;
    }
    let mut cancellations = vec![0; plan.jobs.len()];
    for cancellation in &plan.cancellations {
        if let CancellationTarget::Job(entry) = cancellation.target {
            cancellations[entry.0 as usize] += size_of::<Cancellation>();
        }
    }
    for ((job, own_starts), cancellations) in plan.jobs.iter().zip(starts).zip(cancellations) {
        let mut add = |size| total.add(size, own_starts.len() as u64).map_err(|problem| (job.node, problem));
        for rdd in &job.rdds {
            let size = rdd_size(plan, &job.rdds, rdd);
            add(Size { bytes: size.bytes + job.job.name.len() as u64, ..size })?;
        }
        let size = job_size(plan, job, starts);
        add(Size { bytes: size.bytes + cancellations as u64, ..size })?;
    }
    Ok(())
}

impl Size {
    fn add(&mut self, more: Size, times: u64) -> Result<(), Problem> {
        let parts = [
            (&mut self.tasks, more.tasks, limits::TASKS, "tasks"),
            (&mut self.partitions, more.partitions, limits::TOTAL_PARTITIONS, "partitions in all"),
            (&mut self.rdds, more.rdds, RDDS as u64, "RDDs"),
            (&mut self.bytes, more.bytes, WORKLOAD_BYTES, "bytes of memory once it is spelled out"),
        ];
        for (total, more, most, unit) in parts {
            *total = total.saturating_add(more.saturating_mul(times));
            if *total > most {
                let cause = format!("this takes the scenario past the limit of {most} {unit}");
                return Err(Problem::new(cause, "use fewer partitions or fewer jobs"));
            }
        }
        Ok(())
    }
}

fn partitions_of(plan: &Plan, own: &[RddPlan], rdd: RddId) -> u64 {
    let index = rdd.0 as usize;
    plan.rdds.get(index).unwrap_or_else(|| &own[index - plan.rdds.len()]).rdd.partitions.into()
}

fn rdd_size(plan: &Plan, own: &[RddPlan], RddPlan { rdd, shuffled, reads, draws, .. }: &RddPlan) -> Size {
    let penalties =
        rdd.locality_penalty.iter().flat_map(|by| [&by.process_local, &by.node_local, &by.rack_local, &by.any]);
    let amounts = [&rdd.cost, &rdd.stall, &rdd.records].into_iter().chain(&rdd.output_bytes).chain(&rdd.fail_after);
    let listed = amounts.chain(penalties).filter(|amounts| matches!(amounts, PerPartition::Each(_))).count() as u64;
    let drawn = draws.iter().map(|draw| match draw {
        Draw::Cost(_) | Draw::OutputBytes(_) | Draw::Records(_) => 8,
        Draw::Bytes(_) => 4 * 8,
        Draw::Locations(placement) => 4 + 4 * u64::from(placement.replicas),
    });
    let partitions = u64::from(rdd.partitions);
    let locations = if rdd.locations.is_empty() {
        0
    } else {
        (0..rdd.partitions).map(|partition| 4 + 4 * rdd.locations.at(partition).len()).sum()
    };
    let links = size_of::<Shuffle>() * (rdd.parents.len() + shuffled.len() + reads.len());
    Size {
        rdds: 1,
        partitions,
        tasks: shuffled.iter().map(|map_side| partitions_of(plan, own, *map_side)).sum(),
        bytes: partitions * (8 * listed + drawn.sum::<u64>())
            + (size_of::<Rdd>() + rdd.name.len() + links + locations) as u64,
    }
}

fn job_size(plan: &Plan, JobPlan { job, rdds, .. }: &JobPlan, starts: &[Vec<Start>]) -> Size {
    let (tasks, listed) = match &job.target {
        JobTarget::Result { partitions: Some(some), .. } => (some.len() as u64, some.len()),
        JobTarget::Result { rdd, partitions: None } => (partitions_of(plan, rdds, *rdd), 0),
        JobTarget::MapStage(_) => (0, 0),
    };
    let awaited: usize = job.after.iter().map(|entry| starts[entry.0 as usize].len()).sum();
    let names: usize = [&job.name].into_iter().chain(&job.pool).chain(&job.group).map(String::len).sum();
    Size { tasks, bytes: (size_of::<Job>() + names + 4 * (listed + awaited)) as u64, ..Size::default() }
}
