//! The run that an event log recorded, by Spark's own ids.

use stagesim_engine::Outcome;
use stagesim_model::{Id, JobIndex, Ms, RecordedStage, Recording};

use super::{attempts, cluster, name};
use crate::document::Block;
use crate::exhibit::Exhibit;
use crate::records::Records;
use crate::schedule::Schedule;
use crate::text;

pub(in crate::views) struct Recorded<'a> {
    pub schedule: &'a Schedule<'a>,
    pub recording: &'a Recording,
}

/// A stage with what its attempts show, since the log has no figures for one that never completed.
struct Stage<'a> {
    position: usize,
    logged: &'a RecordedStage,
    job: JobIndex,
    first_launch: Ms,
    last_finish: Ms,
    successful: u32,
    unsuccessful: u32,
}

impl Stage<'_> {
    fn span(&self) -> (Ms, Ms) {
        self.logged.run.map_or((self.first_launch, self.last_finish), |run| (run.submit, run.finish))
    }
}

impl Recorded<'_> {
    /// Those of the first `jobs` jobs that launched a task.
    fn stages(&self, jobs: usize) -> Vec<Stage<'_>> {
        let mut stages: Vec<Option<Stage>> = self.recording.stages.iter().map(|_| None).collect();
        for (bar, task) in self.schedule.bars.iter().zip(&self.schedule.recorded) {
            let position = task.stage as usize;
            let stage = stages[position].get_or_insert(Stage {
                position,
                logged: &self.recording.stages[position],
                job: task.job,
                first_launch: bar.launch,
                last_finish: 0,
                successful: 0,
                unsuccessful: 0,
            });
            stage.last_finish = stage.last_finish.max(bar.finish);
            *if bar.outcome == Outcome::Success { &mut stage.successful } else { &mut stage.unsuccessful } += 1;
        }
        stages.into_iter().flatten().filter(|stage| stage.job.index() < jobs).collect()
    }
}

impl Exhibit for Recorded<'_> {
    fn schedule(&self) -> &Schedule<'_> {
        self.schedule
    }

    fn job_count(&self) -> usize {
        self.recording.jobs.len()
    }

    fn tables(&self, count: usize) -> Records {
        let (Self { schedule, recording }, workload) = (self, self.schedule.workload);
        let mut records = cluster(schedule, self.job_count());
        let mut tasks = vec![0u64; self.job_count()];
        schedule.bars.iter().for_each(|bar| tasks[bar.job.index()] += 1);
        let jobs = Vec::from_iter(workload.jobs.ids().zip(&recording.jobs).take(count));
        records
            .table("jobs", &jobs)
            .number("id", |(_, job)| job.id)
            .number("spec", |(spec, _)| spec.0)
            .words("name", |(spec, _)| name(workload.jobs[*spec].template()))
            .number("pool", |(spec, _)| schedule.pool_of[*spec])
            .words("user", |(_, job)| name(job.labels.user.as_deref().unwrap_or("")))
            .number("submit", |(_, job)| job.submit)
            .number("time", |(_, job)| job.finish.saturating_sub(job.submit))
            .number("tasks", |(spec, _)| tasks[spec.index()])
            .words("outcome", |(_, job)| match job.failure {
                _ if job.unfinished => "never ended in the log",
                Some(_) => "failed",
                None => "success",
            })
            .words("logged", |(_, job)| text::clipped(job.failure.as_deref().unwrap_or(""), 300));
        records
            .table("stages", &self.stages(count))
            .number("id", |stage| stage.logged.id)
            .number("rdd", |stage| stage.logged.rdd.0)
            .number("job", |stage| stage.job.0)
            .words("name", |stage| {
                let whole = &workload.rdds[stage.logged.rdd].name;
                name(whole.strip_prefix(&format!("stage {}: ", stage.logged.id)).unwrap_or(whole))
            })
            .number("tasks", |stage| stage.logged.run.map_or(stage.successful, |run| run.tasks))
            .number("submit", |stage| stage.span().0)
            .number("time", |stage| stage.span().1.saturating_sub(stage.span().0))
            .optional("median", |stage| stage.logged.run.map(|run| run.median_task))
            .optional("longest", |stage| stage.logged.run.map(|run| run.longest_task))
            .number("unsuccessful", |stage| stage.unsuccessful)
            .words("outcome", |stage| if stage.logged.run.is_some() { "success" } else { "never completed" })
            .words("logged", |stage| text::clipped(stage.logged.task_failure.as_deref().unwrap_or(""), 300));

        let mut members = recording.jobs_by_query();
        members.iter_mut().for_each(|jobs| jobs.retain(|job| job.index() < count));
        let queries = Vec::from_iter(recording.queries.iter().zip(&members).take(super::most_queries(count, self)));
        records
            .table("queries", &queries)
            .number("id", |(query, _)| query.id)
            .words("user", |(query, _)| name(query.user.as_deref().unwrap_or("")))
            .words("name", |(query, _)| text::clipped(query.description.as_deref().unwrap_or(""), 200))
            .number("submit", |(query, _)| query.submit)
            .number("time", |(query, _)| query.duration())
            .words("outcome", |(query, _)| super::query_outcome(query.unfinished, query.failed))
            .number("members", |(_, jobs)| jobs.len());
        let members = Vec::from_iter(queries.iter().flat_map(|(_, jobs)| jobs.iter()));
        records.table("members", &members).number("job", |job| job.0);
        records
    }

    fn tasks(&self, jobs: usize, most: usize) -> Records {
        let tasks = &self.schedule.recorded;
        let mut stage_rows = vec![None; self.recording.stages.len()];
        self.stages(jobs).iter().enumerate().for_each(|(row, stage)| stage_rows[stage.position] = Some(row));
        let stage = |row: &usize| stage_rows[tasks[*row].stage as usize];
        let rows = Vec::from_iter((0..tasks.len()).filter(|row| stage(row).is_some()).take(most));
        let mut records = Records::default();
        attempts(&mut records, self.schedule, &rows)
            .number("id", |row| tasks[*row].id)
            .optional("stage", stage)
            .number("attempt", |row| tasks[*row].stage_attempt)
            .number("partition", |row| tasks[*row].partition);
        records
    }

    fn parts(&self) -> Vec<(&'static str, Vec<Block<'static>>)> {
        Vec::new()
    }
}
