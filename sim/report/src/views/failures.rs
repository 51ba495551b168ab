//! Jobs that fail, in the simulation or in the event log, and why.

use stagesim_engine::{JobFailure, JobId};
use stagesim_study::failure_words;

use crate::document::{Block, Section};
use crate::{Origin, Run, text};

/// Why a job fails in the simulation, with the reason that Spark gave for the stage's tasks.
pub(super) fn reason(run: &Run, id: JobId) -> Option<String> {
    let failure = run.trace.jobs[id].failure?;
    let of_tasks = match failure {
        JobFailure::TaskFailures(stage) | JobFailure::BarrierFailed(stage) => {
            run.model.log_stage(run.trace.stages[stage].rdd).and_then(|stage| stage.task_failure.as_deref())
        }
        _ => None,
    };
    let quoted = of_tasks.map_or(String::new(), |reason| format!(" ({})", spark_s(reason)));
    Some(failure_words(&run.model, &run.trace, failure) + &quoted)
}

/// Why it failed in the log, if that is known.
pub(super) fn recorded_reason(run: &Run, id: JobId) -> Option<String> {
    run.recorded_job(id)?.failure.as_deref().filter(|reason| !reason.is_empty()).map(spark_s)
}

fn spark_s(reason: &str) -> String {
    format!("Spark said \"{}\"", text::clipped(reason, 300))
}

/// A run's failed jobs, by which side they fail on.
pub(super) struct Failures<'a> {
    run: &'a Run,
    predicts: bool,
    /// In the simulation alone.
    new: Vec<JobId>,
    /// In the log, whether or not they do again.
    recorded: Vec<JobId>,
}

impl<'a> Failures<'a> {
    pub(super) fn of(origin: &Origin, run: &'a Run) -> Self {
        let (mut new, mut recorded) = (Vec::new(), Vec::new());
        for (id, job) in run.trace.jobs.entries() {
            match run.recorded_job(id) {
                _ if run.job(id).endless => {}
                Some(log) if log.failure.is_some() => recorded.push(id),
                _ => new.extend(job.failure.map(|_| id)),
            }
        }
        Self { run, predicts: origin.replay.as_ref().is_some_and(|replay| replay.predicts), new, recorded }
    }

    /// Whether the settings make jobs fail that succeeded, so that the run's times say nothing of its speed.
    pub(super) fn are_predicted(&self) -> bool {
        self.predicts && !self.new.is_empty()
    }

    /// To go before all else.
    pub(super) fn sentences(&self) -> Vec<String> {
        let run = self.run;
        let (verb, place) = match (self.predicts, run.model.recording.is_some()) {
            (true, _) => ("would fail", "with these settings "),
            (false, true) => ("failed", "in the replay, but not in the log, "),
            (false, false) => ("failed", ""),
        };
        let new = self.new.first().map(|first| self.sentence(place, &self.new, verb, reason(run, *first)));
        let why = |id: JobId| recorded_reason(run, id).or_else(|| reason(run, id));
        let recorded =
            self.recorded.first().map(|first| self.sentence("in the log, ", &self.recorded, "failed", why(*first)));
        new.into_iter().chain(recorded).collect()
    }

    fn sentence(&self, place: &str, jobs: &[JobId], verb: &str, why: Option<String>) -> String {
        let why = why.map_or(String::new(), |why| format!(": {why}"));
        let (first, all) = (self.name(jobs[0]), self.run.trace.jobs.len());
        text::capitalised(&match (jobs.len(), all) {
            (_, 1) => format!("{place}the job {verb}{why}."),
            (1, _) => format!("{place}{first} {verb}{why}."),
            (some, _) => {
                let (some, all) = (text::thousands(some as u64), text::counted(all, "job"));
                format!("{place}{some} of the {all} {verb}. The first is {first}{why}.")
            }
        })
    }

    fn name(&self, id: JobId) -> String {
        format!(
            "job {}",
            self.run.log_job_id(id).map_or_else(|| text::name(&self.run.job(id).name), |id| id.to_string())
        )
    }

    /// Empty if the sentences have said it all.
    pub(super) fn section<'s>(&self) -> Section<'s> {
        const LISTED: usize = 5;
        let (run, count) = (self.run, self.new.len() + self.recorded.len());
        let line = |id: &JobId| {
            let in_log = recorded_reason(run, *id).map(|why| format!("in the log, {why}"));
            let simulated = reason(run, *id).unwrap_or("it succeeds in the simulation".into());
            let why: Vec<String> = [simulated].into_iter().chain(in_log).collect();
            format!("{}: {}", text::capitalised(&self.name(*id)), why.join("; "))
        };
        let mut lines: Vec<String> = self.new.iter().chain(&self.recorded).take(LISTED).map(line).collect();
        lines.extend((count > LISTED).then(|| format!("and {} more, in jobs.csv", count - LISTED)));
        Section::new("Failed jobs", (count > 1 || !self.recorded.is_empty()).then_some(Block::List(lines)))
    }
}
