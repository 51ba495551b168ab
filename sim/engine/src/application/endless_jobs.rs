//! Jobs that never end by themselves, as streaming receivers do not. They are cancelled when all else is over.

use stagesim_model::{Cpus, Ms, Problem};

use super::Application;
use super::context::{Context, DagEvent};
use super::task_set_manager::Life;
use crate::messages::Outbox;

impl Application {
    /// For when all other jobs have ended. False while attempts of theirs run on.
    #[cold]
    pub(super) fn cancel_endless_jobs(&mut self, now: Ms, outbox: &mut Outbox) -> bool {
        let is_endless = |job| self.model.workload.jobs[self.dag.spec_of(job)].endless;
        if self.scheduler.running_sets().any(|set| set.life == Life::Zombie && !is_endless(set.spec.job)) {
            return false;
        }
        let cx = &mut Context { model: &self.model, now, queues: &mut self.queues, outbox };
        for (spec, id) in self.program.stop() {
            match id {
                Some(job) => cx.post(DagEvent::CancelJob(job)),
                // Every job has its place in the trace, even one whose time never came.
                None => {
                    self.dag.turn_away(spec, cx);
                    self.program.submitted(spec, cx);
                }
            }
        }
        true
    }

    /// Why the other jobs get nowhere, if only tasks of endless jobs run.
    pub(crate) fn explain_endless_wait(&self) -> Option<Problem> {
        let (specs, sets) = (&self.model.workload.jobs, || self.scheduler.running_sets());
        let mut holders: Vec<_> = sets().map(|set| self.dag.spec_of(set.spec.job)).collect();
        holders.sort_unstable();
        holders.dedup();
        if holders.is_empty() || holders.iter().any(|job| !specs[*job].endless) {
            return None;
        }
        let Some(job) = self.program.running_jobs().map(|job| &specs[job]).find(|job| !job.endless) else {
            let (next, awaited) = self.program.waiting_for_endless_job(specs)?;
            let cause = format!("job `{}` comes after job `{}`, which never ends", next.name, awaited.name);
            return Some(Problem::new(cause, "take that job out of its `after`"));
        };
        let held = Cpus(sets().map(|set| set.spec.need.demand.cpus.0 * u64::from(set.running)).sum());
        let cores = match self.scheduler.executors.live_cores() {
            1 if held == Cpus::ONE => "the only core".to_owned(),
            all if held.0 == all * Cpus::ONE.0 => format!("all {all} cores"),
            all => format!("{held} of the {all} cores"),
        };
        let holders = match holders.len() {
            1 => "a job that never ends, such as a streaming receiver, holds".to_owned(),
            many => format!("{many} jobs that never end, such as streaming receivers, hold"),
        };
        let fix = "give the application more cores than those jobs hold";
        Some(Problem::new(format!("{holders} {cores}, so job `{}` never runs", job.name), fix))
    }
}
