//! The keys of `plan`.

use serde::{Serialize, Serializer};

use crate::{PlanResult, Replay};

#[derive(Serialize)]
struct Json<'a> {
    jobs: Vec<JobJson<'a>>,
    #[serde(flatten)]
    log: Option<&'a Replay>,
}

#[derive(Serialize)]
struct JobJson<'a> {
    job_id: u32,
    name: &'a str,
    answer: &'a str,
    stages: Vec<StageJson<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    log_job_id: Option<u64>,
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
    #[serde(skip_serializing_if = "Option::is_none")]
    log_stage_id: Option<u32>,
}

impl Serialize for PlanResult {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let jobs = self.plans.iter().map(|plan| {
            let stages = plan.stages.iter().map(|stage| StageJson {
                stage_id: stage.stage.0,
                status: stage.status.name(),
                tasks: stage.tasks_run,
                partitions: self.run.trace.stages[stage.stage].partitions,
                parents: stage.parents.iter().map(|parent| parent.0).collect(),
                rdds: stage.rdds.iter().map(|rdd| self.run.model.workload.rdds[*rdd].name.as_str()).collect(),
                boundary: &stage.boundary,
                reason: stage.reason.as_deref(),
                locations: &stage.locations,
                log_stage_id: self.run.log_stage_id(stage.stage),
            });
            JobJson {
                job_id: plan.job.0,
                name: &self.run.job(plan.job).name,
                answer: &plan.headline,
                stages: stages.collect(),
                log_job_id: self.run.log_job_id(plan.job),
            }
        });
        Json { jobs: jobs.collect(), log: self.origin.replay.as_ref() }.serialize(serializer)
    }
}
