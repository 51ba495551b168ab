//! The report of `plan`: the stages that jobs split into.

mod graph;
mod graphviz;

use std::collections::BTreeSet;

pub(super) use graph::graph;
use serde::Serialize;
use stagesim_engine::StageId;
use stagesim_model::RddId;
use stagesim_study::{JobPlan, StagePlan, StageStatus};

use super::Printable;
use crate::document::{Block, Section};
use crate::files::summary::Summary;
use crate::{Origin, Run, terminal, text};

pub struct PlanReport<'a> {
    pub run: &'a Run<'a>,
    pub plans: &'a [JobPlan],
    /// Jobs that were asked for and are not among the plans.
    pub left_out: usize,
}

#[derive(Serialize)]
struct Json<'a> {
    jobs: Vec<JobJson<'a>>,
}

#[derive(Serialize)]
struct JobJson<'a> {
    job_id: u32,
    name: &'a str,
    answer: &'a str,
    stages: Vec<StageJson<'a>>,
}

#[derive(Serialize)]
struct StageJson<'a> {
    stage_id: u32,
    status: &'static str,
    tasks: u32,
    partitions: u32,
    parents: Vec<u32>,
    rdds: Vec<&'a str>,
    boundary: &'a str,
    reason: Option<&'a str>,
    locations: &'a str,
}

fn status_name(status: StageStatus) -> &'static str {
    match status {
        StageStatus::Ran => "ran",
        StageStatus::Shared => "shared",
        StageStatus::Skipped => "skipped",
        StageStatus::NotReached => "not_run",
    }
}

fn did_run(stage: &StagePlan) -> bool {
    matches!(stage.status, StageStatus::Ran | StageStatus::Shared)
}

/// "8 tasks", "8 tasks, shared" or "skipped".
fn size(stage: &StagePlan) -> String {
    let tasks = text::counted(stage.tasks_run, "task");
    match stage.status {
        StageStatus::Ran => tasks,
        StageStatus::Shared => format!("{tasks}, shared"),
        StageStatus::Skipped => "skipped".into(),
        StageStatus::NotReached => "not run".into(),
    }
}

/// The names of a stage's RDDs, parents first. A long pipeline loses its middle.
fn pipeline(run: &Run, stage: &StagePlan) -> Vec<String> {
    const AT_EACH_END: usize = 4;
    let names =
        |rdds: &[RddId]| rdds.iter().map(|rdd| text::name(&run.model.workload.rdds[*rdd].name)).collect::<Vec<_>>();
    match stage.rdds.len().saturating_sub(2 * AT_EACH_END) {
        0 | 1 => names(&stage.rdds),
        hidden => {
            let middle = vec![format!("({} more)", text::thousands(hidden as u64))];
            [names(&stage.rdds[..AT_EACH_END]), middle, names(&stage.rdds[AT_EACH_END + hidden..])].concat()
        }
    }
}

fn remarks(stage: &StagePlan) -> Vec<String> {
    let parents: Vec<String> = stage.parents.iter().map(StageId::to_string).collect();
    let plural = if parents.len() > 1 { "s" } else { "" };
    let reads = (!parents.is_empty()).then(|| format!("reads:   stage{plural} {}", parents.join(", ")));
    let prefers = (!stage.locations.is_empty()).then(|| format!("prefers: {}", stage.locations));
    let reason = stage.reason.as_ref().map(|reason| format!("why:     {reason}"));
    [reason, reads, Some(format!("ends:    {}", stage.boundary)), prefers].into_iter().flatten().collect()
}

impl PlanReport<'_> {
    fn answer(&self) -> Vec<String> {
        if let ([plan], 0) = (self.plans, self.left_out) {
            return vec![plan.headline.clone()];
        }
        let trace = self.run.trace;
        let ran: BTreeSet<StageId> = trace.task_sets.iter().map(|set| set.stage).collect();
        let (jobs, stages) = (text::counted(trace.jobs.len(), "job"), text::counted(trace.stages.len(), "stage"));
        let mut answer = vec![match ran.len() {
            all if all == trace.stages.len() => format!("The {jobs} split into {stages}."),
            some => format!("The {jobs} split into {stages}, of which {} run.", text::thousands(some as u64)),
        }];
        if self.left_out > 0 {
            answer.push(format!("These are the first {}; --job picks one, and --all shows all.", self.plans.len()));
        }
        answer
    }
}

impl Printable for PlanReport<'_> {
    fn text(&self) -> String {
        let sections = self.plans.iter().map(|plan| {
            let lines = plan.stages.iter().flat_map(|stage| {
                let title =
                    format!("Stage {} ({}): {}", stage.stage, size(stage), pipeline(self.run, stage).join(", "));
                [title].into_iter().chain(remarks(stage).into_iter().map(|remark| format!("  {remark}")))
            });
            let (title, lines) =
                (if self.plans.len() > 1 { plan.headline.as_str() } else { "" }, lines.map(Block::Text));
            Section::new(title, lines.chain(plan.stages.is_empty().then(|| Block::Text("No stages.".into()))))
        });
        terminal::render(&super::document("plan", &Origin::default(), self.answer(), sections.collect()))
    }

    fn json(&self) -> String {
        let jobs = self.plans.iter().map(|plan| {
            let stages = plan.stages.iter().map(|stage| StageJson {
                stage_id: stage.stage.0,
                status: status_name(stage.status),
                tasks: stage.tasks_run,
                partitions: self.run.trace.stages[stage.stage].partitions,
                parents: stage.parents.iter().map(|parent| parent.0).collect(),
                rdds: stage.rdds.iter().map(|rdd| self.run.model.workload.rdds[*rdd].name.as_str()).collect(),
                boundary: &stage.boundary,
                reason: stage.reason.as_deref(),
                locations: &stage.locations,
            });
            JobJson {
                job_id: plan.job.0,
                name: &self.run.job(plan.job).name,
                answer: &plan.headline,
                stages: stages.collect(),
            }
        });
        Summary::new("plan", self.answer(), Json { jobs: jobs.collect() }, None).text()
    }
}
