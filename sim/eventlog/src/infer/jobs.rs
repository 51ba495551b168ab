//! The jobs to replay: those that finished, mended where the driver dropped their start or end.

use std::collections::BTreeSet;

use stagesim_model::text::counted;
use stagesim_model::{IdVec, JobIndex, Ms, Problem};

use crate::damage::Damage;
use crate::facts::{self, Facts, Origin, Stage, StageNo};

#[derive(Debug)]
pub(super) struct Job {
    pub id: u64,
    pub name: String,
    pub submit: Ms,
    pub end: Ms,
    pub failed: bool,
    /// In ascending order, so the last is the one that it ends with.
    pub stages: Vec<StageNo>,
    pub origin: Origin,
}

/// In the order of their submission.
pub(super) fn finished(facts: &mut Facts, damage: &mut Damage) -> Result<IdVec<JobIndex, Job>, Problem> {
    adopt_orphan_stages(facts);
    let last_submission = facts.jobs.values().filter_map(|job| job.submitted).max();
    let (mut jobs, mut unfinished) = (Vec::new(), Vec::new());
    for (id, job) in std::mem::take(&mut facts.jobs) {
        let stages = || job.stages.iter().filter_map(|stage| facts.stages.get(stage));
        let submit = job.submitted.or_else(|| stages().filter_map(start).min());
        let end = job.ended.or_else(|| {
            // If the log goes on past its last stage, the job did end. If that stage never completed, it takes more.
            let last = facts.stages.get(job.stages.last()?)?;
            let signs = [facts.application_ended, last_submission >= last_sign(last), last.completed.is_some()];
            last_sign(last).filter(|_| signs.into_iter().filter(|sign| *sign).count() >= 2)
        });
        match (submit, end) {
            (Some(submit), Some(end)) => {
                damage.mended_jobs += u64::from(job.submitted.is_none() || job.ended.is_none());
                let facts::Job { name, failed, stages, origin, .. } = job;
                jobs.push(Job { id, name, submit, end: end.max(submit), failed, stages, origin });
            }
            (Some(submit), None) => unfinished.push(submit),
            (None, _) => damage.traceless_jobs += 1,
        }
    }
    let Some(last_end) = jobs.iter().map(|job| job.end).max() else {
        return Err(none_finished(unfinished.len() as u64, damage));
    };
    damage.unfinished_jobs = unfinished.len() as u64;
    damage.unfinished_rivals = unfinished.iter().filter(|submit| **submit < last_end).count() as u64;
    jobs.sort_by_key(|job| (job.submit, job.id));
    Ok(jobs.into())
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
fn adopt_orphan_stages(facts: &mut Facts) {
    const LONGEST_WRAP_UP: Ms = 5000;
    let startless = facts.jobs.iter().filter(|(_, job)| job.stages.is_empty() && job.submitted.is_none());
    let mut ends: BTreeSet<(Ms, u64)> = startless.filter_map(|(id, job)| Some((job.ended?, *id))).collect();
    let mut unused_id = facts.jobs.keys().next().copied().unwrap_or(0);
    for (done, stages) in orphan_families(facts) {
        let end =
            ends.range((done, 0)..(done + LONGEST_WRAP_UP, 0)).next().copied().inspect(|end| _ = ends.remove(end));
        while facts.jobs.contains_key(&unused_id) {
            unused_id = unused_id.wrapping_add(1);
        }
        let last = &facts.stages[&stages[stages.len() - 1]];
        let job = facts.jobs.entry(end.map_or(unused_id, |(_, id)| id)).or_default();
        (job.name, job.origin, job.stages) = (last.name.clone(), last.origin.clone(), stages);
    }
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
