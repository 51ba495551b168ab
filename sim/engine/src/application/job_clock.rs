//! The time that jobs have taken so far, from which an agent's rewards come. Endless jobs are left out.

use stagesim_model::Ms;

#[derive(Clone, Copy, Default)]
pub(crate) struct JobClock {
    /// Summed over the jobs, the running ones too.
    pub total_ms: u64,
    /// From the first submission to the last instant at which a job ran.
    pub makespan_ms: Ms,
    running: u64,
    first_submission: Option<Ms>,
    now: Ms,
}

impl JobClock {
    /// The clock at a later time, if no job comes or goes before it.
    pub(crate) fn at(mut self, now: Ms) -> Self {
        if let Some(first) = self.first_submission.filter(|_| self.running > 0) {
            self.total_ms = self.total_ms.saturating_add(self.running.saturating_mul(now - self.now));
            self.makespan_ms = now - first;
        }
        Self { now, ..self }
    }

    pub(super) fn job_submitted(&mut self, now: Ms) {
        *self = Self { running: self.running + 1, ..self.at(now) };
        self.first_submission.get_or_insert(now);
    }

    pub(super) fn job_ended(&mut self, now: Ms) {
        *self = Self { running: self.running - 1, ..self.at(now) };
    }
}
