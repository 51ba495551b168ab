//! The jobs to replay, mended where the driver dropped their start or end.

use std::collections::{BTreeMap, BTreeSet};

use stagesim_model::text::counted;
use stagesim_model::{IdVec, JobIndex, Ms, Problem};

use super::queries::{self, Client};
use crate::damage::Damage;
use crate::facts::{self, Facts, Origin, Stage, StageNo};

#[derive(Debug)]
pub(super) struct Job {
    pub id: u64,
    pub name: String,
    /// No later than that of any job with a higher id.
    pub submit: Ms,
    /// As the log has it.
    pub stamped: Ms,
    /// Where the log stops, if it is unfinished.
    pub end: Ms,
    pub failure: Option<String>,
    pub unfinished: bool,
    /// In ascending order, so the last is the one that it ends with.
    pub stages: Vec<StageNo>,
    pub origin: Origin,
    /// Known where the application is a Thrift or Connect server.
    pub client: Option<Client>,
}

/// Those that finished, and those that ran beside them and never did, in the order of their ids.
pub(super) fn select(facts: &Facts, damage: &mut Damage) -> Result<IdVec<JobIndex, Job>, Problem> {
    let adopted = adopt_orphan_stages(facts);
    let logged = facts.jobs.iter().filter(|(id, _)| !adopted.contains_key(id));
    let last_submission = facts.jobs.values().filter_map(|job| job.submitted).max();
    let mut jobs = Vec::new();
    for (&id, job) in logged.chain(&adopted) {
        let stages = || job.stages.iter().filter_map(|stage| facts.stages.get(stage));
        let Some(submit) = job.submitted.or_else(|| stages().filter_map(start).min()) else {
            damage.traceless_jobs += 1;
            continue;
        };
        let end = job.ended.or_else(|| {
            // If the log goes on past its last stage, the job did end. If that stage never completed, it takes more.
            let last = facts.stages.get(job.stages.last()?)?;
            let signs =
                [facts.application_ended.is_some(), last_submission >= last_sign(last), last.completed.is_some()];
            last_sign(last).filter(|_| signs.into_iter().filter(|sign| *sign).count() >= 2)
        });
        damage.mended_jobs += u64::from(end.is_some() && (job.submitted.is_none() || job.ended.is_none()));
        jobs.push(Job {
            id,
            name: job.name.clone(),
            submit,
            stamped: submit,
            end: end.unwrap_or(facts.last_event).max(submit),
            failure: job.failure.clone(),
            unfinished: end.is_none(),
            stages: job.stages.clone(),
            origin: job.origin.clone(),
            client: None,
        });
    }
    let Some(last_end) = jobs.iter().filter(|job| !job.unfinished).map(|job| job.end).max() else {
        return Err(none_finished(jobs.len() as u64, damage));
    };
    let count = jobs.len();
    jobs.retain(|job| !job.unfinished || job.submit < last_end);
    damage.late_unfinished_jobs = (count - jobs.len()) as u64;
    damage.endless_jobs = jobs.iter().filter(|job| job.unfinished).count() as u64;
    let mut jobs = in_the_order_of_ids(jobs, |id| facts.jobs.contains_key(&id));
    queries::find_clients(facts, &mut jobs);
    Ok(jobs.into())
}

/// FIFO ranks by id. Spark takes the id on the caller's thread and stamps the time later, so a job was submitted by the
/// time that any later id was stamped. A job whose id is not `is_logged` goes by its time.
fn in_the_order_of_ids(mut jobs: Vec<Job>, is_logged: impl Fn(u64) -> bool) -> Vec<Job> {
    jobs.sort_by_key(|job| job.id);
    let mut next = Ms::MAX;
    for job in jobs.iter_mut().rev().filter(|job| is_logged(job.id)) {
        job.submit = job.submit.min(next);
        next = job.submit;
    }
    jobs.sort_by_key(|job| job.submit);
    jobs
}

fn none_finished(unfinished: u64, damage: &Damage) -> Problem {
    let (detail, fix) = if unfinished > 0 {
        (
            format!(", only {} still running where it stops", counted(unfinished, "job")),
            "try again when a job has ended",
        )
    } else if damage.bad_lines > 0 {
        (format!(", and {} with no readable event", counted(damage.bad_lines, "line")), "use the log as Spark wrote it")
    } else if damage.compacted {
        (", since compaction removes them".into(), "use the log as it was before compaction")
    } else if damage.traceless_jobs > 0 {
        (" with a start time".into(), "use a whole log from Spark 1.5 or later")
    } else {
        (String::new(), "use the log of an application that ran a job to its end")
    };
    Problem::new(format!("the log holds no finished job{detail}"), fix)
}

fn start(stage: &Stage) -> Option<Ms> {
    let submitted = stage.first_attempt.and_then(|attempt| attempt.submitted);
    submitted.or_else(|| stage.tasks.iter().map(|task| task.launch).min())
}

/// When the stage completed, or else when the last of its tasks in the log did.
fn last_sign(stage: &Stage) -> Option<Ms> {
    stage.completed.or_else(|| stage.tasks.iter().map(|task| task.finish).max())
}

/// Stages that ran for no known job belong to one whose start was dropped: the one that ends right after them, if any.
fn adopt_orphan_stages(facts: &Facts) -> BTreeMap<u64, facts::Job> {
    const LONGEST_WRAP_UP: Ms = 5000;
    let startless = facts.jobs.iter().filter(|(_, job)| job.stages.is_empty() && job.submitted.is_none());
    let mut ends: BTreeSet<(Ms, u64)> = startless.filter_map(|(id, job)| Some((job.ended?, *id))).collect();
    let mut unused_id = facts.jobs.keys().next().copied().unwrap_or(0);
    let mut adopted = BTreeMap::new();
    for (done, stages) in orphan_families(facts) {
        let end =
            ends.range((done, 0)..(done + LONGEST_WRAP_UP, 0)).next().copied().inspect(|end| _ = ends.remove(end));
        while facts.jobs.contains_key(&unused_id) || adopted.contains_key(&unused_id) {
            unused_id = unused_id.wrapping_add(1);
        }
        let last = &facts.stages[&stages[stages.len() - 1]];
        let failure = end.and_then(|(_, id)| facts.jobs[&id].failure.clone());
        let (name, origin, ended) = (last.name.clone(), last.origin.clone(), end.map(|(time, _)| time));
        adopted.insert(
            end.map_or(unused_id, |(_, id)| id),
            facts::Job { submitted: None, ended, failure, name, stages, origin },
        );
    }
    adopted
}

/// Each stage that no job lists, with its ancestors of that kind, by the time that it was done.
fn orphan_families(facts: &Facts) -> Vec<(Ms, Vec<StageNo>)> {
    let mut orphans: BTreeSet<StageNo> = facts.stages.keys().copied().collect();
    for stage in facts.jobs.values().flat_map(|job| &job.stages) {
        orphans.remove(stage);
    }
    let mut families = Vec::new();
    while let Some(last) = orphans.pop_last() {
        let mut stages = vec![last];
        let mut visited = 0;
        while let Some(&stage) = stages.get(visited) {
            stages.extend(facts.parents(stage).iter().filter(|parent| orphans.remove(parent)));
            visited += 1;
        }
        stages.sort_unstable();
        families.extend(last_sign(&facts.stages[&last]).map(|done| (done, stages)));
    }
    families.sort();
    families
}
