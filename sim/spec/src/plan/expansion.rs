//! A plan's expansion into the workload of one seed.

use std::ops::Range;

use stagesim_model::{
    Cancellation, CancellationTarget, JobIndex, JobTarget, Parent, PerPartition, Problem, RddId, Shuffle, Workload,
    limits,
};

use super::arrivals::Start;
use super::distribution::stream;
use super::{Bandwidth, Distribution, Draw, JobPlan, Place, Plan, RddPlan, read_times, size};

impl Plan {
    /// Fails, before anything large is made, at the entry that takes the workload past a limit.
    pub fn expand(mut self, seed: u64) -> Result<Workload, (Place, Problem)> {
        let mut starts = self.starts(seed)?;
        if let Some(mix) = &self.mix {
            // Past the limit on RDDs the sum can be wrong, and the check below refuses the plan.
            let own: usize = self.jobs.iter().zip(&starts).map(|(job, starts)| job.rdds.len() * starts.len()).sum();
            let placed = (self.rdds.len() + own).min(limits::RDDS) as u32;
            self.jobs.extend(mix.jobs(seed, self.rdds.len() as u32, placed, &mut self.named_shuffles));
            starts = self.starts(seed)?;
        }
        size::check(&self, &starts)?;
        let mut first = 0;
        let spans = starts.iter().map(|starts| {
            first += starts.len() as u32;
            first - starts.len() as u32..first
        });
        let mut expansion = Expansion {
            seed,
            bandwidth: self.bandwidth,
            shared: self.rdds.len() as u32,
            spans: spans.collect(),
            workload: Workload { shuffles: self.named_shuffles, profiles: self.profiles, ..Workload::default() },
        };
        self.rdds.into_iter().for_each(|rdd| expansion.add_rdd(rdd, 0));
        for (plan, starts) in self.jobs.into_iter().zip(starts) {
            let plans = std::iter::repeat_n(plan, starts.len());
            (0..).zip(plans.zip(starts)).for_each(|(arrival, (plan, start))| expansion.add_job(plan, arrival, start));
        }
        self.cancellations.into_iter().for_each(|cancellation| expansion.add_cancellation(cancellation));
        self.faults.strike(&mut expansion.workload, seed);
        Ok(expansion.workload)
    }

    fn starts(&self, seed: u64) -> Result<Vec<Vec<Start>>, (Place, Problem)> {
        let mut room = limits::JOBS as usize;
        let starts = self.jobs.iter().map(|JobPlan { node, job, arrivals, .. }| {
            let starts = match arrivals {
                Some(arrivals) => arrivals.starts(job.at, room + 1, &mut stream(seed, "arrivals", &job.name)),
                None => vec![Start::At(job.at)],
            };
            let refuse = |limit: String| (*node, Problem::new(limit, "lower `count`, `until` or `every`"));
            let too_many = || refuse(format!("the scenario is past the limit of {} jobs", limits::JOBS));
            room = room.checked_sub(starts.len()).ok_or_else(too_many)?;
            if starts.last() == Some(&Start::At(limits::TIME + 1)) {
                return Err(refuse(format!("arrivals go past the limit on simulated time, {} ms", limits::TIME)));
            }
            Ok(starts)
        });
        starts.collect()
    }
}

struct Expansion {
    seed: u64,
    bandwidth: Bandwidth,
    /// How many RDDs are shared.
    shared: u32,
    /// The jobs that each entry of the plan becomes.
    spans: Vec<Range<u32>>,
    workload: Workload,
}

impl Expansion {
    /// `shift` is how far the job's own RDDs lie from where the plan has them.
    fn placed(&self, rdd: RddId, shift: u32) -> RddId {
        if rdd.0 < self.shared { rdd } else { RddId(rdd.0 + shift) }
    }

    fn jobs_of(&self, entry: JobIndex) -> impl Iterator<Item = JobIndex> + use<> {
        self.spans[entry.0 as usize].clone().map(JobIndex)
    }

    fn add_rdd(&mut self, RddPlan { mut rdd, shuffled, reads, draws, .. }: RddPlan, shift: u32) {
        for parent in &mut rdd.parents {
            if let Parent::Narrow(id) | Parent::Union { rdd: id, .. } = parent {
                *id = self.placed(*id, shift);
            }
        }
        for map_side in shuffled {
            let shuffle = Shuffle { name: None, rdd: self.placed(map_side, shift), partitions: rdd.partitions };
            rdd.parents.push(Parent::Shuffle(self.workload.shuffles.push(shuffle)));
        }
        rdd.parents.extend(reads.into_iter().map(Parent::Shuffle));
        for draw in draws {
            let each = |amounts: Distribution, purpose| {
                PerPartition::Each(amounts.draw_each(rdd.partitions, self.seed, purpose, &rdd.name))
            };
            match draw {
                Draw::Cost(cost) => rdd.cost = each(cost, "cost"),
                Draw::Bytes(bytes) => rdd.locality_penalty = Some(read_times(&each(bytes, "bytes"), &self.bandwidth)),
                Draw::OutputBytes(bytes) => rdd.output_bytes = Some(each(bytes, "output bytes")),
                Draw::Records(records) => rdd.records = each(records, "records"),
                Draw::Locations(placement) => {
                    rdd.locations = placement.draw(rdd.partitions, &mut stream(self.seed, "locations", &rdd.name));
                }
            }
        }
        self.workload.rdds.push(rdd);
    }

    fn add_job(&mut self, JobPlan { mut job, rdds, arrivals, .. }: JobPlan, arrival: u32, start: Start) {
        if arrivals.is_some() {
            job.name = format!("{}#{}", job.name, arrival + 1);
        }
        let shift = self.workload.rdds.len() as u32 - self.shared;
        for mut own in rdds {
            own.rdd.name = format!("{}.{}", job.name, own.rdd.name);
            self.add_rdd(own, shift);
        }
        if let JobTarget::Result { rdd, .. } = &mut job.target {
            *rdd = self.placed(*rdd, shift);
        }
        match start {
            Start::At(at) => {
                job.at = at;
                job.after = job.after.iter().flat_map(|entry| self.jobs_of(*entry)).collect();
            }
            Start::After { arrival: earlier, gap } => {
                job.after = vec![JobIndex(self.workload.jobs.len() as u32 - (arrival - earlier))];
                job.gap = gap;
            }
        }
        self.workload.jobs.push(job);
    }

    fn add_cancellation(&mut self, cancellation: Cancellation) {
        let CancellationTarget::Job(entry) = cancellation.target else {
            return self.workload.cancellations.push(cancellation);
        };
        let targets = self.jobs_of(entry).map(CancellationTarget::Job);
        self.workload.cancellations.extend(targets.map(|target| Cancellation { at: cancellation.at, target }));
    }
}
