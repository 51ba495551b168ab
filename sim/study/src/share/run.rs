//! Runs the applications together, and each alone on the same cluster.

use std::sync::Arc;

use stagesim_engine::{ContainerEnd, Policies, SharedSimulation, SharedTrace, Trace};
use stagesim_model::shared::{AppId, SharedHost, SharedModel};
use stagesim_model::{IdVec, Ms, Problem};

use super::result::{SharedRun, Work};
use crate::Cancel;
use crate::workers::Workers;

/// A few milliseconds of work, in turns or in tasks.
const BETWEEN_CHECKS: u64 = 1 << 14;

#[derive(Clone, Copy)]
pub struct Sharing<'a> {
    pub policies: &'a Policies,
    /// For the runs alone. `None` uses every core.
    pub threads: Option<usize>,
    pub cancel: Option<&'a Cancel>,
}

/// What a run finds out beyond when each application ends and what it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Detail {
    /// Whether each application is also run with the cluster to itself, which its slowdown needs.
    pub alone: bool,
    pub traces: Traces,
}

/// Whose own traces are kept. The others are dropped as their applications end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Traces {
    None,
    Of(AppId),
    All,
}

impl Detail {
    pub const CHEAP: Self = Self { alone: false, traces: Traces::None };
    pub const FULL: Self = Self { alone: true, traces: Traces::None };
}

impl Sharing<'_> {
    /// `progress` is told now and then how many tasks have been launched, and about how many will be.
    pub fn run(
        &self,
        model: SharedModel,
        detail: Detail,
        progress: &mut dyn FnMut(u64, u64),
    ) -> Result<SharedRun, Problem> {
        let model = Arc::new(model);
        let estimates = model.applications.map(|application| application.model.workload.task_estimate());
        let once = estimates.iter().copied().fold(0, u64::saturating_add);
        let total = once.saturating_mul(1 + u64::from(detail.alone));
        let mut work = model.applications.map(|_| Work::default());
        let fold = &mut |id, trace| {
            let is_kept = detail.traces == Traces::All || detail.traces == Traces::Of(id);
            work[id] = Work::of(&model.applications[id].model, trace, is_kept);
        };
        let trace = self.simulate(Arc::clone(&model), fold, &mut |tasks| progress(tasks.min(once), total))?;

        let mut alone: IdVec<AppId, Option<Ms>> = model.applications.map(|_| None);
        if detail.alone {
            let finished = trace.applications.entries().filter_map(|(id, life)| Some((id, life.submit?, life.finish?)));
            let was_disturbed = disturbed(&model, &trace);
            let mut done = once;
            let run = |(id, submit, finish): (AppId, Ms, Ms)| {
                if !was_disturbed[id] {
                    return Ok((id, Some(finish - submit)));
                }
                let trace = self.simulate(Arc::new(model.alone(id, submit)), &mut |_, _| {}, &mut |_| {})?;
                Ok((id, trace.applications[AppId(0)].finish.map(|finish| finish - submit)))
            };
            Workers::new(self.threads)?.stream(finished, run, |result: Result<_, Problem>| {
                let (id, time) = result?;
                (alone[id], done) = (time, done.saturating_add(estimates[id]));
                progress(done, total);
                Ok(())
            })?;
        }
        Ok(SharedRun::new(model, trace, work, &alone))
    }

    fn simulate(
        &self,
        model: Arc<SharedModel>,
        fold: &mut dyn FnMut(AppId, Trace),
        watch: &mut dyn FnMut(u64),
    ) -> Result<SharedTrace, Problem> {
        let mut simulation = SharedSimulation::new(model, self.policies);
        let (mut turns, mut next_check) = (0, 0);
        while simulation.step() {
            simulation.take_ended().for_each(|(id, trace)| fold(id, trace));
            turns += 1;
            if turns + simulation.tasks_launched() >= next_check {
                next_check = turns + simulation.tasks_launched() + BETWEEN_CHECKS;
                self.cancel.map_or(Ok(()), Cancel::check)?;
                watch(simulation.tasks_launched());
            }
        }
        Ok(simulation.finish())
    }
}

/// Whether the others can have made any difference to each application. If not, it need not be run again alone.
fn disturbed(model: &SharedModel, trace: &SharedTrace) -> IdVec<AppId, bool> {
    let hosts_change = model.cluster.autoscaler.is_some() || model.cluster.hosts.iter().any(SharedHost::is_scheduled);
    let lives = model.applications.iter().zip(&trace.applications);
    let disturbed = lives.map(|(application, life)| {
        hosts_change
            || !life.waits.is_empty()
            || application.submission.executors.iter().any(|shape| shape.cores.is_none())
            || application.model.workload.rdds.iter().any(|rdd| rdd.demands.is_some())
    });
    let mut disturbed: IdVec<AppId, bool> = disturbed.collect();
    for container in trace.containers.iter().filter(|container| container.how == ContainerEnd::Preempted) {
        disturbed[container.application] = true;
    }
    disturbed
}
