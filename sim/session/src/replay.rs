//! An event log beside its plain replay. A replay that is far off makes every answer doubtful. One that is close shows
//! only that the log was understood, and nothing of how tasks would fare under other settings.

use std::sync::Arc;

use stagesim_engine::Trace;
use stagesim_model::{Model, Ms, Problem, Recording, RunTimes};

/// Errors in busy time past which a replay is [`Fit::Rough`] and [`Fit::Doubtful`].
const ROUGH: f64 = 0.08;
const DOUBTFUL: f64 = 0.10;

#[derive(Debug)]
pub struct Replay {
    pub recording: Arc<Recording>,
    pub recorded: RunTimes,
    pub replayed: RunTimes,
    /// Whether the session has other settings than the log.
    pub predicts: bool,
    pub assumptions: Vec<String>,
    /// What was damaged or missing in the log.
    pub warnings: Vec<Problem>,
    /// Where the replay departs from the log. Empty if it is [`Fit::Close`].
    pub discrepancies: Vec<Discrepancy>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Fit {
    Close,
    Rough,
    Doubtful,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Discrepancy {
    /// Other seeds give busy times as far apart as this, and the recorded one is among them.
    Luck {
        low: Ms,
        high: Ms,
    },
    /// Jobs that fail on one side and succeed on the other.
    Outcomes {
        jobs: usize,
    },
    Attempts {
        recorded: usize,
        replayed: usize,
    },
    /// Summed over all attempts.
    TaskTime {
        recorded: Ms,
        replayed: Ms,
    },
    /// The tasks are as many and as long as in the log, so they differ in when they start.
    Waits,
    /// The job that is furthest off in the direction of the error, by its id in the Spark UI.
    Job {
        id: u64,
        recorded: Ms,
        replayed: Ms,
    },
}

impl Fit {
    /// By the error in busy time.
    pub fn of(error: f64) -> Self {
        match error.abs() {
            error if error > DOUBTFUL => Self::Doubtful,
            error if error > ROUGH => Self::Rough,
            _ => Self::Close,
        }
    }
}

impl Replay {
    /// `model` and `plain` are the log's run with nothing changed.
    pub fn new(
        recording: Arc<Recording>,
        model: &Model,
        plain: &Trace,
        predicts: bool,
        assumptions: Vec<String>,
        warnings: Vec<Problem>,
    ) -> Self {
        let (recorded, replayed, discrepancies) =
            (recording.figures(), stagesim_study::run_times(model, plain), Vec::new());
        let mut replay = Self { recording, recorded, replayed, predicts, assumptions, warnings, discrepancies };
        if replay.fit() != Fit::Close {
            replay.discrepancies = replay.departures(model, plain);
        }
        replay
    }

    /// How much longer `simulated` is: 0.1 is a tenth more.
    pub fn difference(simulated: Ms, recorded: Ms) -> f64 {
        (simulated as f64 - recorded as f64) / recorded.max(1) as f64
    }

    pub fn busy_error(&self) -> f64 {
        Self::difference(self.replayed.busy, self.recorded.busy)
    }

    pub fn fit(&self) -> Fit {
        Fit::of(self.busy_error())
    }

    fn departures(&self, model: &Model, plain: &Trace) -> Vec<Discrepancy> {
        let pairs = plain.jobs.iter().filter_map(|job| Some((job, model.recorded_job(job.spec)?)));
        let pairs = pairs.filter(|(_, recorded)| !recorded.unfinished);
        let jobs = pairs.clone().filter(|(job, recorded)| job.failure.is_some() != recorded.failure.is_some()).count();
        let outcomes = (jobs > 0).then_some(Discrepancy::Outcomes { jobs });

        let durations =
            pairs.map(|(job, log)| (log.id, log.finish.saturating_sub(log.submit), job.finish - job.submit));
        let sign = self.busy_error().signum() as i64;
        let worst = durations.max_by_key(|&(_, recorded, replayed)| sign * (replayed as i64 - recorded as i64));
        let worst = worst.filter(|_| self.recorded.jobs > 1);
        let job = worst.map(|(id, recorded, replayed)| Discrepancy::Job { id, recorded, replayed });
        [outcomes.or_else(|| self.tasks_differ(plain)), job].into_iter().flatten().collect()
    }

    /// An imported scenario has no recorded tasks to tell by.
    fn tasks_differ(&self, plain: &Trace) -> Option<Discrepancy> {
        let tasks = Some(&self.recording.tasks).filter(|tasks| !tasks.is_empty())?;
        // Less than half of the error cannot be its main cause.
        let explains = |replayed, recorded| Self::difference(replayed, recorded) / self.busy_error() > 0.5;
        let recorded = tasks.iter().map(|task| task.finish.saturating_sub(task.launch)).sum();
        let replayed = plain.tasks.iter().map(|task| task.finish - task.launch).sum();
        Some(if explains(plain.tasks.len() as u64, tasks.len() as u64) {
            Discrepancy::Attempts { recorded: tasks.len(), replayed: plain.tasks.len() }
        } else if explains(replayed, recorded) {
            Discrepancy::TaskTime { recorded, replayed }
        } else {
            Discrepancy::Waits
        })
    }
}
