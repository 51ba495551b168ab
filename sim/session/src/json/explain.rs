//! The keys of `explain`.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};
use stagesim_model::Ms;
use stagesim_study::{Activities, Activity};

use super::{Number, Ordered, Settings};
use crate::{ExplainResult, Replay};

#[derive(Serialize)]
struct Json<'a> {
    causes_ms: Ordered<Ms>,
    running_ms: Option<Ordered<Ms>>,
    task_time_ms: Option<Ordered<Ms>>,
    jobs: Vec<JobJson<'a>>,
    task: Option<TaskJson<'a>>,
    advice: Vec<AdviceJson<'a>>,
    #[serde(flatten)]
    log: Option<&'a Replay>,
    #[serde(skip_serializing_if = "Option::is_none")]
    query: Option<super::queries::Walk>,
}

#[derive(Serialize)]
struct JobJson<'a> {
    job_id: u32,
    name: &'a str,
    answer: &'a str,
    causes_ms: Ordered<Ms>,
    path: Vec<StepJson>,
    behind_jobs_ms: BTreeMap<u32, Ms>,
    behind_pools_ms: BTreeMap<&'a str, Ms>,
    #[serde(skip_serializing_if = "Option::is_none")]
    log_job_id: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    behind_log_jobs_ms: Option<BTreeMap<u64, Ms>>,
}

#[derive(Serialize)]
struct StepJson {
    from_ms: Ms,
    to_ms: Ms,
    stage_id: Option<u32>,
    task_id: Option<u32>,
    causes_ms: Ordered<Ms>,
    #[serde(skip_serializing_if = "Option::is_none")]
    log_stage_id: Option<u32>,
}

#[derive(Serialize)]
struct TaskJson<'a> {
    task_id: u32,
    causes_ms: Ordered<Ms>,
    declines: Vec<DeclineJson<'a>>,
}

#[derive(Serialize)]
struct DeclineJson<'a> {
    time_ms: Ms,
    executor: &'a str,
    allowed: &'static str,
    waited_ms: Ms,
    wait_ms: Ms,
}

#[derive(Serialize)]
struct AdviceJson<'a> {
    topic: &'a str,
    finding: &'a str,
    remedy: &'a str,
    settings: Settings,
    measure: &'a str,
    before: Number,
    after: Number,
    #[serde(skip_serializing_if = "Option::is_none")]
    range_ms: Option<[Ms; 2]>,
}

fn activities(times: Activities) -> Ordered<Ms> {
    Ordered(Activity::ALL.map(|activity| (activity.name(), times[activity])).into())
}

impl Serialize for ExplainResult {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (explanation, trace) = (&self.explanation, &self.run.trace);
        let jobs = explanation.jobs.iter().map(|job| {
            let path = job.path.iter().map(|step| StepJson {
                from_ms: step.from,
                to_ms: step.to,
                stage_id: step.task_set.map(|set| trace.task_sets[set].stage.0),
                task_id: step.task.map(|task| task.0),
                causes_ms: super::causes(&step.causes),
                log_stage_id: step.task_set.and_then(|set| self.run.log_stage_id(trace.task_sets[set].stage)),
            });
            let log_job_id = self.run.log_job_id(job.job);
            let behind = job.behind_jobs.iter().map(|(other, ms)| (self.run.shown_job_id(*other), *ms));
            JobJson {
                job_id: job.job.0,
                name: &self.run.job(job.job).name,
                answer: &job.headline,
                causes_ms: super::causes(&job.causes),
                path: path.collect(),
                behind_jobs_ms: job.behind_jobs.iter().map(|(other, ms)| (other.0, *ms)).collect(),
                behind_pools_ms: job.behind_pools.iter().map(|(pool, ms)| (pool.as_str(), *ms)).collect(),
                log_job_id,
                behind_log_jobs_ms: log_job_id.map(|_| behind.collect()),
            }
        });
        let task = explanation.task.as_ref().map(|task| {
            let declines = task.declines.iter().map(|offer| DeclineJson {
                time_ms: offer.time,
                executor: &trace.executors[offer.executor].name,
                allowed: offer.allowed.name(),
                waited_ms: offer.waited,
                wait_ms: offer.wait,
            });
            TaskJson { task_id: task.task.0, causes_ms: super::causes(&task.causes), declines: declines.collect() }
        });
        let advice = explanation.advice.iter().map(|advice| AdviceJson {
            topic: advice.topic,
            finding: &advice.finding,
            remedy: &advice.remedy,
            settings: super::settings(&advice.changes),
            measure: &advice.measure,
            before: Number(advice.before),
            after: Number(advice.after),
            range_ms: advice.likely,
        });
        let own = Json {
            causes_ms: super::causes(&explanation.causes),
            running_ms: explanation.running.map(|running| activities(running.on_path)),
            task_time_ms: explanation.running.map(|running| activities(running.all_tasks)),
            jobs: jobs.collect(),
            task,
            advice: advice.collect(),
            log: self.origin.replay.as_ref(),
            query: explanation.query.as_ref().map(|query| super::queries::walk(&self.run, query)),
        };
        own.serialize(serializer)
    }
}
