//! An event log's recorded figures beside the simulated ones, and how far to trust a prediction.

use stagesim_model::units::show_duration;
use stagesim_model::{Ms, RunTimes};

use super::signed_percent;
use crate::document::{Block, Cell, Section, Table};
use crate::{Replay, text};

fn difference(simulated: Ms, recorded: Ms) -> f64 {
    (simulated as f64 - recorded as f64) / recorded.max(1) as f64
}

impl Replay<'_> {
    /// The answer of `run`.
    pub(super) fn headline(&self, run: RunTimes) -> String {
        let jobs = text::counted(self.recorded.jobs, "job");
        let [simulated, recorded] = [run.makespan, self.recorded.makespan].map(show_duration);
        let change = signed_percent(difference(run.makespan, self.recorded.makespan));
        match self.predicts {
            true => format!(
                "With these settings the log's {jobs} would take {simulated}, against {recorded} as recorded ({change})."
            ),
            false => {
                format!("The replay of the log's {jobs} takes {simulated}, against {recorded} as recorded ({change}).")
            }
        }
    }

    pub(super) fn trust(&self) -> String {
        let errors = [(self.replayed.busy, self.recorded.busy), (self.replayed.mean_job, self.recorded.mean_job)];
        let [busy, mean] = errors.map(|(replayed, recorded)| signed_percent(difference(replayed, recorded)));
        format!(
            "The error of the plain replay, with nothing changed, is {busy} in busy time and {mean} in mean job time."
        )
    }

    /// `run` is the single run that the report is about, if there is one.
    pub(super) fn sections<'a>(&self, run: Option<RunTimes>) -> [Section<'a>; 2] {
        let times = |figures: RunTimes| [figures.makespan, figures.busy, figures.mean_job];
        let predicted = run.filter(|_| self.predicts).map(times);
        let rows = ["Makespan", "Busy time", "Mean job time"].into_iter().enumerate().map(|(index, name)| {
            let recorded = times(self.recorded)[index];
            let beside = |time: Ms| {
                let change = difference(time, recorded);
                [Cell::duration(time), Cell::figure(signed_percent(change), change)]
            };
            let predicted = predicted.map_or([Cell::blank(), Cell::blank()], |times| beside(times[index]));
            [[Cell::words(name), Cell::duration(recorded)], beside(times(self.replayed)[index]), predicted].concat()
        });
        let header = ["Figure", "Recorded", "Replayed", "Error", "Predicted", "Change"];
        let mut table = Table::new(header, rows).without_blank_columns();
        table.note = Some("Busy time is the time in which some job is running.".into());
        [
            Section::new("Recorded and simulated", [Block::Table(table)]),
            Section::new("Assumptions", [Block::List(self.assumptions.clone())]),
        ]
    }
}
