//! Task sets that cannot run: the abort of one that is excluded from every executor, and what a waiting one lacks.

use std::collections::hash_map::Entry;

use stagesim_model::{Cpus, GpuShare, Key, Model, Problem};

use super::TaskScheduler;
use crate::application::context::{Context, DagEvent, ListenerEvent};
use crate::application::task_set_manager::{Life, TaskSetManager};
use crate::messages::{DriverTimer, ProfileKey};
use crate::trace::{JobFailure, StageId, TaskSetId, TaskSetOutcome};

impl TaskScheduler {
    /// After a task set's turn in a round, once some task has failed under exclusion.
    pub(super) fn abort_if_unschedulable(&mut self, id: TaskSetId, launched: bool, cx: &mut Context) {
        let stage = (self.set(id).spec.stage, self.set(id).spec.attempt);
        if launched {
            // Any launch calls off the abort of every task set, in Spark too.
            if !self.abort_at.is_empty() {
                self.abort_at.clear();
                cx.relay(|| ListenerEvent::Unschedulable(stage, false));
            }
            return;
        }
        if !self.is_excluded_everywhere(self.set(id)) {
            return;
        }
        // Spark would have an idle executor replaced, and waits for the new one.
        let has_idle = self.executors.live().any(|site| self.executors.is_idle(site.executor));
        if !has_idle && !cx.model.is_dynamic() {
            self.abort(id, stage.0, cx);
        } else if let Entry::Vacant(abort_at) = self.abort_at.entry(id) {
            if !has_idle {
                cx.relay(|| ListenerEvent::Unschedulable(stage, true));
            }
            let patience = cx.model.conf.time(Key::UnschedulableTimeout);
            abort_at.insert((cx.now + patience, stage.0));
            cx.set_timer(cx.now + patience, DriverTimer::AbortUnschedulable(id));
        }
    }

    pub(crate) fn abort_if_still_unschedulable(&mut self, id: TaskSetId, cx: &mut Context) {
        if let Some(&(_, stage)) = self.abort_at.get(&id).filter(|(time, _)| *time <= cx.now) {
            self.abort(id, stage, cx);
        }
    }

    fn abort(&mut self, id: TaskSetId, stage: StageId, cx: &mut Context) {
        cx.post(DagEvent::Abort(JobFailure::Unschedulable(stage), stage, None));
        self.retire(id, TaskSetOutcome::Aborted, cx);
    }

    /// Spark looks at one task only: the next in line (`getCompletelyExcludedTaskIfAny`).
    fn is_excluded_everywhere(&self, set: &TaskSetManager) -> bool {
        let own = set.exclude_list.as_deref();
        let candidates = || self.executors.live().filter(|site| !self.is_excluded(set, *site));
        // A host without failures settles it, and spares the search for the task.
        if self.executors.live_cores() == 0
            || candidates().any(|site| own.is_none_or(|own| !own.has_failures_on(site.host)))
        {
            return false;
        }
        let next = set.pending.all().iter().rev().find(|index| set.task(**index).waits());
        next.is_some_and(|index| candidates().all(|site| own.is_some_and(|own| own.excludes_task(*index, site))))
    }

    /// `None` if no task set has tasks left.
    pub(crate) fn explain_wait(&self, model: &Model) -> Option<Problem> {
        let active = self.live_sets().into_iter().map(|id| self.set(id)).filter(|set| set.life == Life::Active);
        let set = active.min_by_key(|set| (set.waiting == 0, set.spec.job))?;
        let (rdd, job) = (&model.workload.rdds[set.spec.rdd].name, self.pools.job_name(set.spec.job));
        let Problem { cause, fix } = self.lack(set);
        Some(Problem::new(format!("stage {} (`{rdd}`) of job `{job}` {cause}", set.spec.stage), fix))
    }

    fn lack(&self, set: &TaskSetManager) -> Problem {
        let (need, executors) = (&set.spec.need, &self.executors);
        let waiting = format!("has {} of its {} tasks waiting", set.waiting, set.task_count());
        let lacking = |what: String, fix: &str| Problem::new(format!("{waiting}, and {what}"), fix);
        if set.waiting == 0 {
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
                wants += &format!(" for profile `{}`", self.profiles.name(need.profile));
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
        let at_once = Cpus(need.demand.cpus.0 * if set.spec.is_barrier { set.task_count() as u64 } else { 1 });
        if let Some((cap, policy)) = self.pools.cap_reached(set.id, at_once) {
            let what = format!("policy {policy} caps the job at {cap} cores, where it needs {at_once} to go on");
            return lacking(what, "make `max_cores` large enough for some job to run");
        }
        if let Some(held) = self.last_held.filter(|_| set.was_held || !self.has_exclusions) {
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
