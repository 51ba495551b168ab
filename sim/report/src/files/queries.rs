//! `queries.csv`.

use std::io;

use super::rows::{Rows, Sheet, fields};
use crate::Run;

pub(crate) fn write(run: &Run, out: impl Sheet) -> io::Result<()> {
    const HEADER: &str = "execution_id,submit_ms,finish_ms,duration_ms,outcome,user,pool,log_job_ids,root_execution_id,\
                          recorded_submit_ms,recorded_finish_ms,description";
    let mut rows = Rows::with_header(out, HEADER.split(','))?;
    for (recorded, query) in run.metrics.query_pairs(&run.model) {
        let outcome = match (recorded.unfinished, query.failed) {
            (true, _) => "unfinished",
            (_, true) => "failed",
            _ => "success",
        };
        let jobs = Vec::from_iter(query.jobs.iter().map(|job| run.shown_job_id(*job).to_string())).join(" ");
        let times = fields![recorded.id, query.submit, query.finish, query.duration(), outcome];
        let owner = fields![recorded.user.as_ref(), run.metrics.query_pool(&run.model, query), &jobs, recorded.root];
        let log = fields![recorded.submit, recorded.finish, recorded.description.as_ref()];
        rows.push(times.into_iter().chain(owner).chain(log))?;
    }
    rows.finish()
}
