//! How jobs start, and the ways in which they end.

use rustc_hash::FxHashSet;
use stagesim_model::{CancellationTarget, JobIndex, JobTarget, Key, Model, Problem};

use super::DagScheduler;
use super::split::Refusal;
use super::submit::StageAction;
use crate::application::context::{Context, DagEvent, ListenerEvent};
use crate::application::task_scheduler::TaskScheduler;
use crate::messages::{DriverTimer, Record};
use crate::trace::{JobFailure, JobId, StageId, TaskSetOutcome};

impl DagScheduler {
    pub(crate) fn submit_job(&mut self, spec: JobIndex, cx: &mut Context) {
        cx.record(Record::JobSubmitted(spec));
        cx.post(DagEvent::JobSubmitted(self.jobs.push(spec)));
    }

    /// Submits the job and cancels it, with nothing in between.
    pub(crate) fn turn_away(&mut self, spec: JobIndex, cx: &mut Context) {
        cx.record(Record::JobSubmitted(spec));
        let job = self.jobs.push(spec);
        self.cause = None;
        self.report(job, Some(JobFailure::Cancelled), cx);
    }

    pub(crate) fn spec_of(&self, job: JobId) -> JobIndex {
        self.jobs[job]
    }

    #[inline(never)]
    pub(super) fn start_job(&mut self, job: JobId, scheduler: &mut TaskScheduler, cx: &mut Context) {
        let spec = &cx.model.workload.jobs[self.jobs[job]];
        let is_turned_away = spec.group.as_ref().is_some_and(|group| self.cancelled_groups.contains(group));
        let made = match &spec.target {
            JobTarget::Result { partitions: Some(none), .. } if none.is_empty() => return self.report(job, None, cx),
            JobTarget::Result { .. } if is_turned_away => return self.report(job, Some(JobFailure::Cancelled), cx),
            JobTarget::Result { rdd, partitions } => {
                let all = cx.model.workload.rdds[*rdd].partitions;
                let tasks = partitions.as_ref().map_or(all, |some| some.len() as u32);
                self.result_stage(*rdd, tasks, job, scheduler, cx).inspect(|stage| {
                    let state = self.stage_mut(*stage);
                    (state.pending, state.pending_count) = (vec![partitions.is_none(); all as usize], tasks);
                    partitions.iter().flatten().for_each(|partition| state.pending[*partition as usize] = true);
                })
            }
            JobTarget::MapStage(shuffle) => self.map_stage(*shuffle, job, scheduler, cx),
        };
        match made {
            Ok(last) => self.activate(job, last, scheduler, cx),
            Err(Refusal::TooFewSlots) if matches!(spec.target, JobTarget::Result { .. }) && self.defer(job, cx) => {}
            Err(refusal) => self.report(job, Some(JobFailure::Refused(refusal.reason())), cx),
        }
    }

    /// Gives a barrier job another try later, unless it has had them all.
    fn defer(&mut self, job: JobId, cx: &mut Context) -> bool {
        let (conf, failed_checks) = (&cx.model.conf, self.deferred_jobs.entry(job).or_default());
        *failed_checks += 1;
        let tries_again = *failed_checks <= conf.count(Key::BarrierCheckFailures);
        if tries_again {
            cx.set_timer(cx.now + conf.time(Key::BarrierCheckInterval), DriverTimer::RetryBarrierJob(job));
        }
        tries_again
    }

    pub(crate) fn is_deferred(&self, job: JobId) -> bool {
        self.deferred_jobs.contains_key(&job)
    }

    fn activate(&mut self, job: JobId, last: StageId, scheduler: &mut TaskScheduler, cx: &mut Context) {
        self.deferred_jobs.remove(&job);
        self.active_jobs.insert(job, last);
        // Only a map-stage job can find its last stage made by another job. Spark fails there; here it joins in.
        self.claim(last, job);
        self.stage_mut(last).last_of.push(job);
        cx.record(Record::LastStage(job, last));
        if scheduler.pools.counts_work() {
            self.show_job(job, last, &mut scheduler.pools, cx);
        }
        let map_stages = self.stages_of_job[&job].iter().filter_map(|id| Some((*id, self.stage(*id).spec.shuffle?)));
        cx.announce(|| ListenerEvent::JobStarted(job, map_stages.collect()));
        self.advance(StageAction::Submit(last), scheduler, cx);
        let is_written = |shuffle| self.map_outputs.is_complete(shuffle) && !self.stage(last).is_merging;
        if self.active_jobs.contains_key(&job) && self.stage(last).spec.shuffle.is_some_and(is_written) {
            self.end_job(job, None, cx);
        }
    }

    pub(super) fn cancel_job(&mut self, job: JobId, scheduler: &mut TaskScheduler, cx: &mut Context) {
        if self.is_deferred(job) {
            self.release(job);
            self.report(job, Some(JobFailure::Cancelled), cx);
        } else if self.active_jobs.contains_key(&job) {
            self.fail_job(job, JobFailure::Cancelled, scheduler, cx);
        }
    }

    pub(super) fn cancel_group(&mut self, cancellation: u32, scheduler: &mut TaskScheduler, cx: &mut Context) {
        let workload = &cx.model.workload;
        let CancellationTarget::Group { name, future } = &workload.cancellations[cancellation as usize].target else {
            return;
        };
        if *future && !self.cancelled_groups.contains(name) {
            self.cancelled_groups.push_back(name.clone());
            if self.cancelled_groups.len() > cx.model.conf.count(Key::CancelledGroupsKept) as usize {
                self.cancelled_groups.pop_front();
            }
        }
        let mut jobs: Vec<JobId> = self.active_jobs.keys().chain(self.deferred_jobs.keys()).copied().collect();
        jobs.retain(|job| workload.jobs[self.jobs[*job]].group.as_ref() == Some(name));
        jobs.sort_unstable();
        jobs.into_iter().for_each(|job| self.cancel_job(job, scheduler, cx));
    }

    /// Fails every job that depends on the stage.
    pub(super) fn abort_stage(
        &mut self,
        stage: StageId,
        why: JobFailure,
        scheduler: &mut TaskScheduler,
        cx: &mut Context,
    ) {
        if self.stages[stage].is_some() {
            let mut jobs = self.active_jobs.clone();
            jobs.retain(|_, last| self.depends_on(*last, stage, cx));
            jobs.into_keys().for_each(|job| self.fail_job(job, why, scheduler, cx));
        }
    }

    /// Spark goes by the target's RDD, not by the stage, and looks no further than a shuffle whose output is complete.
    fn depends_on(&mut self, stage: StageId, target: StageId, cx: &Context) -> bool {
        let (workload, target) = (&cx.model.workload, self.stage(target).spec.rdd);
        let (mut stack, mut seen) = (vec![self.stage(stage).spec.rdd], FxHashSet::default());
        while let Some(rdd) = stack.pop() {
            let shape = self.shapes.of(rdd, workload);
            if shape.pipeline.binary_search(&target).is_ok() {
                return true;
            }
            let incomplete = shape.shuffles.iter().filter(|shuffle| !self.map_outputs.is_complete(**shuffle));
            stack.extend(incomplete.map(|shuffle| workload.shuffles[*shuffle].rdd).filter(|rdd| seen.insert(*rdd)));
        }
        false
    }

    fn fail_job(&mut self, job: JobId, why: JobFailure, scheduler: &mut TaskScheduler, cx: &mut Context) {
        self.stop_stages_of(job, scheduler, cx);
        self.end_job(job, Some(why), cx);
    }

    /// Kills the tasks of the stages that this job alone needs (`cancelRunningIndependentStages`).
    pub(super) fn stop_stages_of(&mut self, job: JobId, scheduler: &mut TaskScheduler, cx: &mut Context) {
        for stage in self.stages_of_job[&job].clone() {
            let state = self.stage_mut(stage);
            if state.jobs.len() == 1 && (state.is_running || !state.failed_attempts.is_empty()) {
                self.kill_stage(stage, TaskSetOutcome::Aborted, scheduler, cx);
                self.finish_attempt(stage, false, cx);
            }
        }
    }

    pub(super) fn end_job(&mut self, job: JobId, failure: Option<JobFailure>, cx: &mut Context) {
        self.release(job);
        self.active_jobs.remove(&job);
        self.report(job, failure, cx);
        cx.announce(|| ListenerEvent::JobEnded(job));
    }

    fn report(&mut self, job: JobId, failure: Option<JobFailure>, cx: &mut Context) {
        self.deferred_jobs.remove(&job);
        cx.record(Record::JobDecided(job, failure, self.cause));
        self.decided_jobs.push_back((job, failure.is_some()));
    }

    /// Why a job waits although no task set has tasks left.
    pub(crate) fn explain_wait(&self, model: &Model) -> Problem {
        let name = self.active_jobs.keys().next().map_or("", |job| &model.workload.jobs[self.jobs[*job]].name);
        let cause = "waits for a stage that was aborted for another job, and Spark never submits it again";
        Problem::new(format!("job `{name}` {cause}"), "give the job a `timeout`, or remove the failures")
    }
}
