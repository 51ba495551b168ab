//! RDD graphs and the jobs that run on them.

use std::collections::BTreeSet;

use crate::{ByLevel, Demands, IdVec, JobIndex, Locations, Ms, PerPartition, Profile, ProfileId, RddId, ShuffleId};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Workload {
    /// An RDD comes after its parents, and after the map side of each shuffle that it reads.
    pub rdds: IdVec<RddId, Rdd>,
    /// The named shuffles first, then the others in the order of their readers. A set of shuffles is walked in this order.
    pub shuffles: IdVec<ShuffleId, Shuffle>,
    pub profiles: IdVec<ProfileId, Profile>,
    pub jobs: IdVec<JobIndex, Job>,
    pub cancellations: Vec<Cancellation>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rdd {
    pub name: String,
    /// At least 1.
    pub partitions: u32,
    /// Narrow parents, then union parents, then shuffles.
    pub parents: Vec<Parent>,
    pub cost: PerPartition<Ms>,
    /// Preferred hosts, for an RDD without parents.
    pub locations: Locations,
    pub cache: bool,
    /// The price of reading this RDD's partition, computed or cached, by the level that the task is reported at.
    /// It comes on top of [`Costs::locality_penalty`](crate::Costs).
    pub locality_penalty: Option<Box<ByLevel<PerPartition<Ms>>>>,
    pub barrier: bool,
    pub profile: Option<ProfileId>,
    /// The size of each partition's map output. `None` makes all equally large.
    pub output_bytes: Option<PerPartition<u64>>,
    pub demands: Option<Box<Demands>>,

    // The rest applies to the tasks of stages that end in this RDD.
    /// The first so many launches fail.
    pub failures: PerPartition<u32>,
    /// How long a failing launch runs. `None` is its full duration.
    pub fail_after: Option<PerPartition<Ms>>,
    /// Extra time for the first launch alone: a straggler that a second copy does not repeat.
    pub stall: PerPartition<Ms>,
    /// What speculation's efficiency check sees.
    pub records: PerPartition<u64>,
    /// Overrides [`Costs::stage_delay`](crate::Costs).
    pub stage_delay: Option<Ms>,
    /// How long after the stage's first launch on an executor its tasks there start to work.
    pub warm_up: Ms,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parent {
    /// Partition `i` reads partition `i`.
    Narrow(RddId),
    /// Partition `start + i` reads partition `i`.
    Union {
        rdd: RddId,
        start: u32,
    },
    Shuffle(ShuffleId),
}

impl Parent {
    /// The parent, if it is computed in the same stage.
    #[inline]
    pub fn pipelined(self) -> Option<RddId> {
        match self {
            Self::Narrow(rdd) | Self::Union { rdd, .. } => Some(rdd),
            Self::Shuffle(_) => None,
        }
    }

    #[inline]
    pub fn shuffle(self) -> Option<ShuffleId> {
        if let Self::Shuffle(shuffle) = self { Some(shuffle) } else { None }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shuffle {
    /// Only a named shuffle can have several readers, or be the target of a job.
    pub name: Option<String>,
    /// The map side.
    pub rdd: RddId,
    /// The number of reducers.
    pub partitions: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Job {
    pub name: String,
    pub target: JobTarget,
    pub pool: Option<String>,
    pub group: Option<String>,
    pub at: Ms,
    /// It is not submitted before `gap` has passed since all of these ended. They form no cycle.
    pub after: Vec<JobIndex>,
    pub gap: Ms,
    /// Counted from its submission. Missing it changes nothing but the reports, and the order under a policy that reads it.
    pub deadline: Option<Ms>,
    /// It is cancelled this long after its submission.
    pub timeout: Option<Ms>,
    /// The driver's time between its last task and its end.
    pub wrap_up: Ms,
    /// It runs beside the others and is cancelled when they have all ended, as a streaming receiver is.
    pub endless: bool,
}

impl Job {
    /// A job in the default pool, submitted at time 0.
    pub fn new(name: String, target: JobTarget) -> Self {
        Self {
            name,
            target,
            pool: None,
            group: None,
            at: 0,
            after: Vec::new(),
            gap: 0,
            deadline: None,
            timeout: None,
            wrap_up: 0,
            endless: false,
        }
    }

    /// Its name without the `#2` that numbers the arrivals of a template.
    pub fn template(&self) -> &str {
        let numbered = self.name.rsplit_once('#').filter(|(_, number)| number.parse::<u32>().is_ok());
        numbered.map_or(&self.name, |(template, _)| template)
    }

    /// Whether [`Scope::Job`](crate::Scope) of this name covers it.
    pub fn goes_by(&self, name: &str) -> bool {
        self.name == name || self.template() == name
    }

    /// The pool that it asks for.
    pub fn pool(&self) -> &str {
        self.pool.as_deref().unwrap_or(crate::DEFAULT_POOL)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum JobTarget {
    /// An action on all partitions, or on the distinct ones listed. With none listed it ends at once, as in Spark.
    Result { rdd: RddId, partitions: Option<Vec<u32>> },
    /// The map side of a shuffle alone, as adaptive execution submits it.
    MapStage(ShuffleId),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cancellation {
    pub at: Ms,
    pub target: CancellationTarget,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CancellationTarget {
    Job(JobIndex),
    /// With `future`, also the jobs of the group that arrive later.
    Group {
        name: String,
        future: bool,
    },
}

impl Workload {
    /// The RDDs that one task of a stage ending in `last` may compute, parents first.
    pub fn pipeline(&self, last: RddId) -> Vec<RddId> {
        let mut found = BTreeSet::from([last]);
        let mut stack = vec![last];
        while let Some(rdd) = stack.pop() {
            let parents = self.rdds[rdd].parents.iter().filter_map(|parent| parent.pipelined());
            stack.extend(parents.filter(|parent| found.insert(*parent)));
        }
        found.into_iter().collect()
    }

    /// About how many tasks a run launches: one for each partition of each shuffle's map side and each job's last RDD.
    pub fn task_estimate(&self) -> u64 {
        let maps = self.shuffles.iter().map(|shuffle| shuffle.rdd);
        let stage_ends = maps.chain(self.jobs.iter().map(|job| self.last_rdd(job)));
        stage_ends.map(|rdd| u64::from(self.rdds[rdd].partitions)).sum()
    }

    /// The RDD whose partitions the job's last stage computes.
    pub fn last_rdd(&self, job: &Job) -> RddId {
        match job.target {
            JobTarget::Result { rdd, .. } => rdd,
            JobTarget::MapStage(shuffle) => self.shuffles[shuffle].rdd,
        }
    }
}
