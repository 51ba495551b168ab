//! The user's program: it submits each job when its time has come and the jobs before it have ended.

use stagesim_model::{CancellationTarget, IdVec, Job, JobIndex};

use super::context::{Context, DagEvent};
use super::job_clock::JobClock;
use crate::messages::{DriverTimer, Record};
use crate::trace::JobId;

#[derive(Clone)]
pub(super) struct UserProgram {
    followers: IdVec<JobIndex, Vec<JobIndex>>,
    /// For each job, how many of its `after` have not ended.
    awaited: IdVec<JobIndex, usize>,
    ids: IdVec<JobIndex, Option<JobId>>,
    /// `None` once the job has ended.
    running: IdVec<JobId, Option<JobIndex>>,
    ended: usize,
    /// Of the jobs that are not endless, how many have yet to end.
    finite_left: usize,
    /// It has cancelled its endless jobs, and submits nothing more.
    pub has_stopped: bool,
    pub clock: JobClock,
}

impl UserProgram {
    pub(super) fn new(cx: &mut Context) -> Self {
        let workload = &cx.model.workload;
        let mut followers = workload.jobs.map(|_| Vec::new());
        for (index, job) in workload.jobs.entries() {
            job.after.iter().for_each(|before| followers[*before].push(index));
            if job.after.is_empty() {
                cx.set_timer(job.at, DriverTimer::Submit(index));
            }
        }
        for (position, cancellation) in (0..).zip(&workload.cancellations) {
            cx.set_timer(cancellation.at, DriverTimer::Cancel(position));
        }
        let awaited = workload.jobs.map(|job| job.after.len());
        let finite_left = workload.jobs.iter().filter(|job| !job.endless).count();
        Self {
            followers,
            awaited,
            ids: workload.jobs.map(|_| None),
            running: IdVec::new(),
            ended: 0,
            finite_left,
            has_stopped: false,
            clock: JobClock::default(),
        }
    }

    pub(super) fn is_done(&self) -> bool {
        self.ended == self.ids.len()
    }

    pub(super) fn has_only_endless_jobs_left(&self) -> bool {
        self.finite_left == 0 && !self.has_stopped && !self.is_done()
    }

    /// The jobs that have not ended, with the ids of those that were submitted.
    pub(super) fn stop(&mut self) -> Vec<(JobIndex, Option<JobId>)> {
        self.has_stopped = true;
        self.ids
            .entries()
            .map(|(spec, id)| (spec, *id))
            .filter(|(_, id)| id.is_none_or(|id| !self.has_ended(id)))
            .collect()
    }

    pub(super) fn running_jobs(&self) -> impl Iterator<Item = JobIndex> {
        self.running.iter().flatten().copied()
    }

    /// A job that comes after an endless one that still runs, and that one.
    pub(super) fn waiting_for_endless_job<'m>(&self, specs: &'m IdVec<JobIndex, Job>) -> Option<(&'m Job, &'m Job)> {
        self.running_jobs().find_map(|job| Some((&specs[*self.followers[job].first()?], &specs[job])))
    }

    pub(super) fn has_ended(&self, job: JobId) -> bool {
        self.running[job].is_none()
    }

    pub(super) fn submitted(&mut self, spec: JobIndex, cx: &mut Context) {
        let job = self.running.push(Some(spec));
        self.ids[spec] = Some(job);
        if !cx.model.workload.jobs[spec].endless {
            self.clock.job_submitted(cx.now);
        }
        if let Some(timeout) = cx.model.workload.jobs[spec].timeout {
            cx.set_timer(cx.now + timeout, DriverTimer::Timeout(job));
        }
    }

    pub(super) fn cancel(&self, position: u32, cx: &mut Context) {
        cx.queues.dag_events.extend(match cx.model.workload.cancellations[position as usize].target {
            CancellationTarget::Job(spec) => self.ids[spec].map(DagEvent::CancelJob),
            CancellationTarget::Group { .. } => Some(DagEvent::CancelGroup(position)),
        });
    }

    /// The DAG scheduler is through with the job.
    pub(super) fn job_decided(&mut self, job: JobId, has_failed: bool, cx: &mut Context) {
        match self.running[job].map(|spec| cx.model.workload.jobs[spec].wrap_up) {
            Some(delay @ 1..) if !has_failed => cx.set_timer(cx.now + delay, DriverTimer::WrappedUp(job)),
            _ => self.end(job, cx),
        }
    }

    pub(super) fn end(&mut self, job: JobId, cx: &mut Context) {
        cx.record(Record::JobEnded(job));
        self.ended += 1;
        let spec = self.running[job].take().expect("a job ends once");
        if !cx.model.workload.jobs[spec].endless {
            self.finite_left -= 1;
            self.clock.job_ended(cx.now);
        }
        for &next in &self.followers[spec] {
            self.awaited[next] -= 1;
            if self.awaited[next] == 0 {
                let spec = &cx.model.workload.jobs[next];
                cx.set_timer(spec.at.max(cx.now + spec.gap), DriverTimer::Submit(next));
            }
        }
    }
}
