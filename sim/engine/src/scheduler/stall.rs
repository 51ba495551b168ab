//! Why a run can never finish: which stage waits, and what it lacks.

use stagesim_model::{GpuShare, Problem};

use super::TaskScheduler;
use super::task_set::{Life, TaskSet};
use crate::backend::ProfileKey;
use crate::world::World;

impl TaskScheduler<'_> {
    /// `None` if no task set has tasks left.
    pub(crate) fn explain_stall(&self, world: &World) -> Option<Problem> {
        let sets = self.live_sets().into_iter().filter_map(|id| self.sets[id].as_deref());
        let job_of = |set: &TaskSet| world.trace.task_sets[set.id].job;
        let set = sets.filter(|set| set.life == Life::Active).min_by_key(|set| (set.waiting() == 0, job_of(set)))?;
        let workload = &world.model.workload;
        let (rdd, job) = (&workload.rdds[set.spec.rdd].name, &workload.jobs[world.trace.jobs[job_of(set)].spec].name);
        let Problem { cause, fix } = self.lack(set, world);
        Some(Problem::new(format!("stage {} (`{rdd}`) of job `{job}` {cause}", set.spec.stage), fix))
    }

    fn lack(&self, set: &TaskSet, world: &World) -> Problem {
        let (need, executors) = (&set.spec.need, &world.executors);
        let waiting = format!("has {} of its {} tasks waiting", set.waiting(), set.task_count());
        let lacking = |what: String, fix: &str| Problem::new(format!("{waiting}, and {what}"), fix);
        if set.waiting() == 0 {
            let cause = "has a task that Spark no longer launches, since an executor on which it had failed was lost";
            return Problem::new(cause, "move that executor's `leaves`, or try another seed");
        }
        if executors.live_cores() == 0 && need.profile == ProfileKey::DEFAULT {
            return lacking("no executor is left".into(), "keep one to the end, or have one join later");
        }
        if !executors.live().any(|site| executors.fits(site.executor, need)) {
            let mut wants = format!("{} free cores", need.demand.cpus);
            if need.demand.gpus.0 > 0 {
                wants += &format!(" and {} GPUs", need.demand.gpus.0 as f64 / GpuShare::ONE.0 as f64);
            }
            if need.profile != ProfileKey::DEFAULT {
                wants += &format!(" for profile `{}`", world.profiles.name(need.profile));
            }
            return lacking(
                format!("no executor that is left has {wants}"),
                "add such an executor, or keep one to the end",
            );
        }
        let slots = executors.capacity(need);
        if set.spec.is_barrier && slots < set.task_count() as u64 {
            let what = format!("as a barrier stage it needs a slot for each at once, of which {slots} are left");
            return lacking(what, "keep more executors to the end, or use fewer partitions");
        }
        if let Some(held) = self.last_held.filter(|_| world.trace.task_sets[set.id].held || !self.has_exclusions) {
            let what = format!("policy {} holds them back although cores are free", self.pools.policy_over(held));
            return lacking(
                what,
                "a policy must admit some task when nothing runs; raise the pool's cap if it has one",
            );
        }
        if self.has_exclusions {
            return lacking(
                "every executor that fits them is excluded".into(),
                "raise the spark.excludeOnFailure limits",
            );
        }
        lacking("no round places all of them at once".into(), "lower spark.locality.wait, or add executors")
    }
}
