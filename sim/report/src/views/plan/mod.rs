//! The report of `plan`: the stages that jobs split into.

mod files;
mod graphviz;
mod outline;
mod picture;

use std::collections::BTreeSet;

pub use files::write_plan;
pub use graphviz::graphviz;
use stagesim_engine::StageId;
use stagesim_model::RddId;
use stagesim_session::PlanResult;
use stagesim_study::{StagePlan, StageStatus};

use super::failures::Failures;
use super::replay::ReplayWords;
use super::{Printable, tables};
use crate::document::{Block, Section};
use crate::files::summary::Summary;
use crate::{Run, terminal, text};

fn did_run(stage: &StagePlan) -> bool {
    stage.status.did_run()
}

fn size(stage: &StagePlan) -> String {
    size_words(stage.status, stage.tasks_run)
}

/// "8 tasks", "8 tasks, shared" or "skipped".
pub(super) fn size_words(status: StageStatus, tasks_run: u32) -> String {
    let tasks = text::counted(tasks_run, "task");
    match status {
        StageStatus::Ran => tasks,
        StageStatus::Shared => format!("{tasks}, shared"),
        StageStatus::Skipped => "skipped".into(),
        StageStatus::NotReached => "not run".into(),
    }
}

/// The names of a stage's RDDs, parents first. A long pipeline loses its middle.
pub(super) fn pipeline(run: &Run, stage: &StagePlan) -> Vec<String> {
    const AT_EACH_END: usize = 4;
    let names =
        |rdds: &[RddId]| Vec::from_iter(rdds.iter().map(|rdd| text::name(tables::rdd_name(run, stage.stage, *rdd))));
    match stage.rdds.len().saturating_sub(2 * AT_EACH_END) {
        0 | 1 => names(&stage.rdds),
        hidden => {
            let middle = vec![format!("({} more)", text::thousands(hidden as u64))];
            [names(&stage.rdds[..AT_EACH_END]), middle, names(&stage.rdds[AT_EACH_END + hidden..])].concat()
        }
    }
}

pub(super) fn remarks(run: &Run, stage: &StagePlan) -> Vec<String> {
    let parents: Vec<String> = stage.parents.iter().map(|parent| run.shown_stage_id(*parent).to_string()).collect();
    let plural = if parents.len() > 1 { "s" } else { "" };
    let reads = (!parents.is_empty()).then(|| format!("reads:   stage{plural} {}", parents.join(", ")));
    let prefers = (!stage.locations.is_empty()).then(|| format!("prefers: {}", stage.locations));
    let reason = stage.reason.as_ref().map(|reason| format!("why:     {reason}"));
    [reason, reads, Some(format!("ends:    {}", stage.boundary)), prefers].into_iter().flatten().collect()
}

fn answer(PlanResult { origin, run, plans, left_out }: &PlanResult) -> Vec<String> {
    let mut answer = match (&plans[..], left_out) {
        ([plan], 0) => vec![plan.headline.clone()],
        _ => {
            let ran: BTreeSet<StageId> = run.trace.task_sets.iter().map(|set| set.stage).collect();
            let (jobs, all) = (text::counted(run.trace.jobs.len(), "job"), run.trace.stages.len());
            let some = if ran.len() < all {
                format!(", of which {} run", text::thousands(ran.len() as u64))
            } else {
                String::new()
            };
            let split = format!("The {jobs} split into {}{some}.", text::counted(all, "stage"));
            [Failures::of(origin, run).sentences(), vec![split]].concat()
        }
    };
    answer.extend(origin.replay.iter().flat_map(|replay| [replay.doubt(), replay.application()]).flatten());
    answer.extend(
        (*left_out > 0).then(|| format!("These are the first {}; --job picks one, and --all shows all.", plans.len())),
    );
    answer
}

impl Printable for PlanResult {
    fn text(&self) -> String {
        let sections = self.plans.iter().map(|plan| {
            let lines = plan.stages.iter().flat_map(|stage| {
                let title = format!(
                    "Stage {} ({}): {}",
                    self.run.shown_stage_id(stage.stage),
                    size(stage),
                    pipeline(&self.run, stage).join(", ")
                );
                [title].into_iter().chain(remarks(&self.run, stage).into_iter().map(|remark| format!("  {remark}")))
            });
            let (title, lines) =
                (if self.plans.len() > 1 { plan.headline.as_str() } else { "" }, lines.map(Block::Text));
            Section::new(title, lines.chain(plan.stages.is_empty().then(|| Block::Text("No stages.".into()))))
        });
        terminal::render(&super::document("plan", &self.origin, answer(self), sections.collect()))
    }

    fn json(&self) -> String {
        Summary::new("plan", answer(self), self, None).text()
    }
}
