//! `plan.csv`.

use std::io;

use stagesim_session::PlanResult;

use super::rows::{Rows, Sheet, fields};

pub(crate) fn write(PlanResult { run, plans, .. }: &PlanResult, out: impl Sheet) -> io::Result<()> {
    const HEADER: &str = "job_id,stage_id,status,tasks,partitions,parents,rdd,log_job_id,log_stage_id";
    let mut rows = Rows::with_header(out, HEADER.split(','))?;
    for (job, stage) in plans.iter().flat_map(|plan| plan.stages.iter().map(|stage| (plan.job, stage))) {
        let (id, parents) = (stage.stage, Vec::from_iter(stage.parents.iter().map(ToString::to_string)).join(" "));
        let own = fields![job.0, id.0, stage.status.name(), stage.tasks_run, run.trace.stages[id].partitions];
        rows.push(own.into_iter().chain(fields![
            &parents,
            run.stage_name(id),
            run.log_job_id(job),
            run.log_stage_id(id)
        ]))?;
    }
    rows.finish()
}
