//! How jobs start, and the ways in which they end.

use rustc_hash::FxHashSet;
use stagesim_model::{CancellationTarget, JobTarget, Key};

use super::DagScheduler;
use super::split::Refusal;
use super::submit::Step;
use crate::agenda::{DriverTimer, Event};
use crate::allocation::Heard;
use crate::scheduler::TaskScheduler;
use crate::world::World;
use crate::{JobFailure, JobId, StageId, TaskSetOutcome};

impl DagScheduler {
    pub(super) fn start_job(&mut self, job: JobId, scheduler: &mut TaskScheduler, world: &mut World) {
        let spec = &world.model.workload.jobs[world.trace.jobs[job].spec];
        let is_turned_away = spec.group.as_ref().is_some_and(|group| self.cancelled_groups.contains(group));
        let made = match &spec.target {
            JobTarget::Result { partitions: Some(none), .. } if none.is_empty() => return self.report(job, None),
            JobTarget::Result { .. } if is_turned_away => return self.report(job, Some(JobFailure::Cancelled)),
            JobTarget::Result { rdd, partitions } => {
                let all = world.model.workload.rdds[*rdd].partitions;
                let tasks = partitions.as_ref().map_or(all, |some| some.len() as u32);
                self.result_stage(*rdd, tasks, job, world).inspect(|stage| {
                    let state = self.state(*stage);
                    (state.pending, state.pending_count) = (vec![partitions.is_none(); all as usize], tasks);
                    partitions.iter().flatten().for_each(|partition| state.pending[*partition as usize] = true);
                })
            }
            JobTarget::MapStage(shuffle) => self.map_stage(*shuffle, job, world),
        };
        match made {
            Ok(last) => self.activate(job, last, scheduler, world),
            Err(Refusal::TooFewSlots) if matches!(spec.target, JobTarget::Result { .. }) && self.defer(job, world) => {}
            Err(refusal) => self.report(job, Some(JobFailure::Refused(refusal.reason()))),
        }
    }

    /// Gives a barrier job another try later, unless it has had them all.
    fn defer(&mut self, job: JobId, world: &mut World) -> bool {
        let (conf, failed_checks) = (&world.model.conf, self.deferred_jobs.entry(job).or_default());
        *failed_checks += 1;
        let tries_again = *failed_checks <= conf.count(Key::BarrierCheckFailures);
        if tries_again {
            world.plan_in(conf.time(Key::BarrierCheckInterval), Event::Driver(DriverTimer::RetryBarrierJob(job)));
        }
        tries_again
    }

    pub(crate) fn is_deferred(&self, job: JobId) -> bool {
        self.deferred_jobs.contains_key(&job)
    }

    fn activate(&mut self, job: JobId, last: StageId, scheduler: &mut TaskScheduler, world: &mut World) {
        self.deferred_jobs.remove(&job);
        self.active_jobs.insert(job);
        // Only a map-stage job can find its last stage made by another job. Spark fails there; here it joins in.
        self.claim(last, job, world);
        self.state(last).last_of.push(job);
        world.trace.jobs[job].last_stage = Some(last);
        if scheduler.pools.counts_work() {
            scheduler.pools.add_work(job, self.estimate_work(last, world));
        }
        if world.bus.is_some() {
            self.stages_of_job[&job].iter().for_each(|stage| world.announce(Heard::JobNeeds(job, *stage)));
            world.announce(Heard::JobStarted(job));
        }
        self.advance(Step::Submit(last), scheduler, world);
        let is_written = world.trace.stages[last].shuffle.is_some_and(|shuffle| world.outputs.is_complete(shuffle));
        if is_written && self.active_jobs.contains(&job) && !self.state(last).is_merging {
            self.end_job(job, None, world);
        }
    }

    pub(super) fn cancel_job(&mut self, job: JobId, scheduler: &mut TaskScheduler, world: &mut World) {
        if self.is_deferred(job) {
            self.release(job, world);
            self.report(job, Some(JobFailure::Cancelled));
        } else if self.active_jobs.contains(&job) {
            self.fail_job(job, JobFailure::Cancelled, scheduler, world);
        }
    }

    pub(super) fn cancel_group(&mut self, cancellation: u32, scheduler: &mut TaskScheduler, world: &mut World) {
        let workload = &world.model.workload;
        let CancellationTarget::Group { name, future } = &workload.cancellations[cancellation as usize].target else {
            return;
        };
        if *future && !self.cancelled_groups.contains(name) {
            self.cancelled_groups.push_back(name.clone());
            if self.cancelled_groups.len() > world.model.conf.count(Key::CancelledGroupsKept) as usize {
                self.cancelled_groups.pop_front();
            }
        }
        let mut jobs: Vec<JobId> = self.active_jobs.iter().chain(self.deferred_jobs.keys()).copied().collect();
        jobs.retain(|job| workload.jobs[world.trace.jobs[*job].spec].group.as_ref() == Some(name));
        jobs.sort_unstable();
        jobs.into_iter().for_each(|job| self.cancel_job(job, scheduler, world));
    }

    /// Fails every job that depends on the stage.
    pub(super) fn abort_stage(
        &mut self,
        stage: StageId,
        why: JobFailure,
        scheduler: &mut TaskScheduler,
        world: &mut World,
    ) {
        if self.stages[stage].is_some() {
            let mut jobs: Vec<JobId> = self.active_jobs.iter().copied().collect();
            jobs.retain(|job| {
                world.trace.jobs[*job].last_stage.is_some_and(|last| self.depends_on(last, stage, world))
            });
            jobs.into_iter().for_each(|job| self.fail_job(job, why, scheduler, world));
        }
    }

    /// Spark goes by the target's RDD, not by the stage, and looks no further than a shuffle whose output is complete.
    fn depends_on(&mut self, stage: StageId, target: StageId, world: &World) -> bool {
        let (workload, target) = (&world.model.workload, world.trace.stages[target].rdd);
        let (mut stack, mut seen) = (vec![world.trace.stages[stage].rdd], FxHashSet::default());
        while let Some(rdd) = stack.pop() {
            let shape = self.shapes.of(rdd, workload);
            if shape.pipeline.binary_search(&target).is_ok() {
                return true;
            }
            let incomplete = shape.shuffles.iter().filter(|shuffle| !world.outputs.is_complete(**shuffle));
            stack.extend(incomplete.map(|shuffle| workload.shuffles[*shuffle].rdd).filter(|rdd| seen.insert(*rdd)));
        }
        false
    }

    fn fail_job(&mut self, job: JobId, why: JobFailure, scheduler: &mut TaskScheduler, world: &mut World) {
        self.stop_stages_of(job, scheduler, world);
        self.end_job(job, Some(why), world);
    }

    /// Kills the tasks of the stages that this job alone needs (`cancelRunningIndependentStages`).
    pub(super) fn stop_stages_of(&mut self, job: JobId, scheduler: &mut TaskScheduler, world: &mut World) {
        for stage in self.stages_of_job[&job].clone() {
            let state = self.state(stage);
            if state.jobs.len() == 1 && (state.is_running || !state.failed_attempts.is_empty()) {
                self.kill_stage(stage, TaskSetOutcome::Aborted, scheduler, world);
                self.finish_attempt(stage, false, world);
            }
        }
    }

    pub(super) fn end_job(&mut self, job: JobId, failure: Option<JobFailure>, world: &mut World) {
        self.release(job, world);
        self.active_jobs.remove(&job);
        self.report(job, failure);
        world.announce(Heard::JobEnded(job));
    }

    fn report(&mut self, job: JobId, failure: Option<JobFailure>) {
        self.deferred_jobs.remove(&job);
        self.outbox.ended_jobs.push((job, failure, self.cause));
    }

    pub(crate) fn oldest_active_job(&self) -> Option<JobId> {
        self.active_jobs.first().copied()
    }
}
